/* Values as bits. value.h has the layout. */
#include "base/text.h"
#include "schema/value.h"

/* Whether the items of bytes, a list or a map are coded just as they lie in memory. */
static bool has_bare_items(const rt_type *type, rt_precision precision)
{
    const rt_type *item = type->item;
    if (!item || precision == RT_WIRE)
        return !item;
    return item->kind == RT_KIND_STRUCT ? item->mask && !memchr(item->mask, 1, item->size)
                                        : rt_is_scalar(item) && item->kind != RT_KIND_BOOL;
}

static void write_scalar(rt_writer *out, const rt_type *type, const void *value,
                         rt_precision precision)
{
    if (precision == RT_EXACT && type->kind != RT_KIND_BOOL) {
        uint32_t bits;
        memcpy(&bits, value, sizeof bits);
        rt_write_bits(out, bits, 32);
        return;
    }
    uint32_t code = rt_scalar_code(type, value);
    if (type->kind != RT_KIND_REF || rt_write_flag(out, code != 0))
        rt_write_bits(out, code, type->bits);
}

void rt_value_write(rt_writer *out, const rt_type *type, const void *value, rt_precision precision)
{
    if (rt_is_scalar(type)) {
        write_scalar(out, type, value, precision);
    } else if (type->kind == RT_KIND_STRUCT) {
        for (const rt_leaf *leaf = type->leaves; leaf < type->leaves + type->leaf_count; leaf++)
            rt_value_write(out, leaf->type, rt_at(value, leaf->offset), precision);
    } else if (type->kind == RT_KIND_TEXT) {
        size_t size = strnlen(value, type->capacity);
        rt_write_bits(out, size, type->bits);
        rt_write_bytes(out, value, size);
    } else {
        uint32_t count = rt_item_count(type, value);
        rt_write_bits(out, count, type->bits);
        if (has_bare_items(type, precision))
            rt_write_bytes(out, rt_item(type, value, 0), count * rt_item_size(type));
        else if (RT_FAVOURS_SPEED && rt_is_scalar(type->item))
            for (uint32_t i = 0; i < count; i++)
                write_scalar(out, type->item, rt_item(type, value, i), precision);
        else
            for (uint32_t i = 0; i < count; i++)
                rt_value_write(out, type->item, rt_item(type, value, i), precision);
    }
}

static void read_scalar(rt_reader *in, const rt_type *type, void *value, rt_precision precision)
{
    if (precision == RT_EXACT && type->kind != RT_KIND_BOOL) {
        uint32_t bits = (uint32_t)rt_read_bits(in, 32);
        memcpy(value, &bits, sizeof bits);
        return;
    }
    bool present = type->kind != RT_KIND_REF || rt_read_flag(in);
    uint32_t code = present ? (uint32_t)rt_read_bits(in, type->bits) : 0;
    bool finite = type->kind != RT_KIND_FLOAT || (code >> 23 & 0xff) != 0xff;
    rt_scalar_set_code(type, value,
                       rt_reader_require(in, code <= type->highest && finite) ? code : 0);
}

static uint32_t read_length(rt_reader *in, const rt_type *type, unsigned least_item_bits)
{
    uint32_t length = (uint32_t)rt_read_bits(in, type->bits);
    bool fits = length <= type->capacity && length <= rt_bits_left(in) / least_item_bits;
    return rt_reader_require(in, fits) ? length : 0;
}

static void read_items(rt_reader *in, const rt_type *type, void *value, rt_precision precision)
{
    uint32_t count = read_length(in, type, 1);
    uint32_t read = 0;
    for (; read < count && rt_reader_ok(in); read++) {
        void *item = rt_item(type, value, read);
        rt_value_read(in, type->item, item, precision);
        if (type->kind == RT_KIND_MAP && read > 0 && precision == RT_WIRE)
            rt_reader_require(in, rt_entry_compare(type, rt_item(type, value, read - 1), item) < 0);
    }
    *(uint32_t *)value = read;
}

void rt_value_read(rt_reader *in, const rt_type *type, void *value, rt_precision precision)
{
    if (rt_is_scalar(type)) {
        read_scalar(in, type, value, precision);
    } else if (type->kind == RT_KIND_STRUCT) {
        for (const rt_leaf *leaf = type->leaves; leaf < type->leaves + type->leaf_count; leaf++)
            rt_value_read(in, leaf->type, rt_at(value, leaf->offset), precision);
    } else if (type->kind == RT_KIND_TEXT) {
        uint32_t size = read_length(in, type, 8);
        rt_read_bytes(in, value, size);
        bool valid = precision == RT_EXACT || rt_text_valid_bytes(value, size) == size;
        ((char *)value)[rt_reader_require(in, valid) ? size : 0] = '\0';
    } else if (has_bare_items(type, precision)) {
        *(uint32_t *)value = read_length(in, type, 8 * (unsigned)rt_item_size(type));
        rt_read_bytes(in, rt_item(type, value, 0), *(uint32_t *)value * rt_item_size(type));
    } else {
        read_items(in, type, value, precision);
    }
}
