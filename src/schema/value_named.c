#include "schema/value_named.h"

#include "base/text.h"

#include <float.h>
#include <math.h>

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

/* Each reader gives false for an enum's value that is gone, or an entry with such a key. */
static bool read_blob(rt_reader *in, const rt_type *type, void *value)
{
    rt_bytes blob = rt_read_blob(in);
    if (!type || !rt_reader_ok(in))
        return true;
    if (type->kind == RT_KIND_ENUM)
        return rt_value_parse(type, value, (const char *)blob.data, blob.size, NULL) == RT_OK;
    size_t size = RT_MIN(blob.size, type->capacity);
    if (type->kind == RT_KIND_TEXT) {
        memset(value, 0, type->size);
        memcpy(value, blob.data, size);
    } else {
        memcpy(rt_item(type, value, 0), blob.data, size);
        *(uint32_t *)value = (uint32_t)size;
    }
    return true;
}

static bool read_value(rt_reader *in, const rt_type *type, void *value, uint32_t depth);

/* An item that has lost its meaning is left out: as its default it would be another item. */
static void read_items(rt_reader *in, const rt_type *type, void *value, uint32_t depth)
{
    uint32_t kept = 0;
    for (uint32_t left = rt_read_bounded(in, UINT32_MAX); left > 0 && rt_reader_ok(in); left--) {
        if (!type || kept == type->capacity) {
            read_value(in, NULL, NULL, depth);
            continue;
        }
        void *item = rt_item(type, value, kept);
        rt_value_reset(type->item, item);
        kept += read_value(in, type->item, item, depth) ||
                (type->kind == RT_KIND_LIST && type->item->kind != RT_KIND_ENUM);
    }
    if (type)
        *(uint32_t *)value = kept;
}

static bool read_fields(rt_reader *in, const rt_type *type, void *value, uint32_t depth)
{
    bool has_key = true;
    for (uint32_t left = rt_read_bounded(in, UINT32_MAX); left > 0 && rt_reader_ok(in); left--) {
        char name[RT_MAX_NAME_BYTES + 1];
        rt_read_text(in, name, sizeof name);
        const rt_field *field = type ? rt_find_field(type, name) : NULL;
        if (!field)
            read_value(in, NULL, NULL, depth);
        else if (!read_value(in, field->type, rt_at(value, field->offset), depth))
            has_key &= field != type->fields;
    }
    return has_key;
}

/* With a NULL type it only moves past the value. */
static bool read_value(rt_reader *in, const rt_type *type, void *value, uint32_t depth)
{
    unsigned form = rt_read_bounded(in, FIELDS);
    if (!rt_reader_require(in, depth < MAX_DEPTH))
        return true;
    type = type && form_of(type) == form ? type : NULL;
    if (form == BLOB)
        return read_blob(in, type, value);
    if (form == FIELDS)
        return read_fields(in, type, value, depth + 1);
    if (form == ITEMS) {
        read_items(in, type, value, depth + 1);
        return true;
    }
    double number = 0;
    rt_read_bytes(in, &number, sizeof number);
    if (rt_reader_require(in, fabs(number) <= FLT_MAX) && type)
        rt_scalar_set_number(type, value, number);
    return true;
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
