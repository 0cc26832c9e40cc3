#include "schema/value_named.h"

#include "base/text.h"

enum { FORMAT_VERSION = 1, MAX_DEPTH = 4 * RT_MAX_NESTING };
enum { NUMBER, BLOB, ITEMS, FIELDS };

static unsigned form_of(const rt_type *type)
{
    if (type->kind == RT_KIND_ENUM || type->kind == RT_KIND_TEXT || type->kind == RT_KIND_BYTES)
        return BLOB;
    return rt_is_scalar(type) ? NUMBER : type->item ? ITEMS : FIELDS;
}

static rt_bytes blob_of(const rt_type *type, const void *value)
{
    if (type->kind == RT_KIND_ENUM)
        return rt_bytes_of_text(type->names[rt_scalar_code(type, value)]);
    return type->kind == RT_KIND_TEXT
               ? (rt_bytes){value, strnlen(value, type->capacity)}
               : (rt_bytes){rt_item(type, value, 0), rt_item_count(type, value)};
}

static void write_value(rt_writer *out, const rt_type *type, const void *value)
{
    unsigned form = form_of(type);
    rt_write_bits(out, form, 8);
    if (form == NUMBER) {
        rt_write_bytes(out, &(double){rt_scalar_number(type, value)}, sizeof(double));
    } else if (form == BLOB) {
        rt_write_blob(out, blob_of(type, value));
    } else if (form == ITEMS) {
        rt_write_varint(out, rt_item_count(type, value));
        for (uint32_t i = 0; i < rt_item_count(type, value); i++)
            write_value(out, type->item, rt_item(type, value, i));
    } else {
        rt_write_varint(out, type->field_count);
        for (const rt_field *field = type->fields; field < type->fields + type->field_count;
             field++) {
            rt_write_blob(out, rt_bytes_of_text(field->name));
            write_value(out, field->type, rt_at(value, field->offset));
        }
    }
}

void rt_value_write_named(rt_writer *out, const rt_type *type, const void *value)
{
    rt_write_bits(out, FORMAT_VERSION, 8);
    write_value(out, type, value);
}

static void read_blob(rt_reader *in, const rt_type *type, void *value)
{
    rt_bytes blob = rt_read_blob(in);
    if (!type || !rt_reader_ok(in))
        return;
    size_t size = RT_MIN(blob.size, type->capacity);
    if (type->kind == RT_KIND_ENUM) {
        rt_value_parse(type, value, (const char *)blob.data, blob.size, NULL);
    } else if (type->kind == RT_KIND_TEXT) {
        memcpy(value, blob.data, size);
        ((char *)value)[size] = '\0';
    } else {
        memcpy(rt_item(type, value, 0), blob.data, size);
        *(uint32_t *)value = (uint32_t)size;
    }
}

/* With a NULL type it only moves past the value. */
static void read_value(rt_reader *in, const rt_type *type, void *value, uint32_t depth)
{
    unsigned form = rt_read_bounded(in, FIELDS);
    type = type && form_of(type) == form ? type : NULL;
    if (form == NUMBER) {
        double number;
        rt_read_bytes(in, &number, sizeof number);
        if (type &&
            rt_reader_require(in, number >= -0x1p128 + 0x1p104 && number <= 0x1p128 - 0x1p104))
            rt_scalar_set_number(type, value, number);
        return;
    }
    if (form == BLOB) {
        read_blob(in, type, value);
        return;
    }
    uint32_t count = rt_read_bounded(in, UINT32_MAX);
    for (uint32_t i = 0; i < count && rt_reader_require(in, depth < MAX_DEPTH); i++) {
        char name[RT_MAX_NAME_BYTES + 1];
        const rt_field *field = NULL;
        if (form == FIELDS) {
            rt_read_text(in, name, sizeof name);
            field = type ? rt_find_field(type, name) : NULL;
            read_value(in, field ? field->type : NULL, field ? rt_at(value, field->offset) : NULL,
                       depth + 1);
        } else if (type && i < type->capacity) {
            *(uint32_t *)value = i + 1;
            rt_value_reset(type->item, rt_item(type, value, i));
            read_value(in, type->item, rt_item(type, value, i), depth + 1);
        } else {
            read_value(in, NULL, NULL, depth + 1);
        }
    }
}

bool rt_value_read_named(rt_bytes bytes, const rt_type *type, void *value)
{
    rt_reader in = rt_reader_of(bytes);
    rt_value_reset(type, value);
    rt_reader_require(&in, rt_read_bits(&in, 8) == FORMAT_VERSION);
    read_value(&in, type, value, 0);
    rt_value_mend(type, value);
    return rt_reader_done(&in);
}
