#include "dialects/arrays_codec.h"

#include "base/text.h"
#include "schema/value.h"

#include <jansson.h>
#include <math.h>

static const rt_type byte_type = {RT_KIND_INT, .high = UINT8_MAX, .highest = UINT8_MAX};

static bool is_sequence(const rt_type *type)
{
    return type->kind == RT_KIND_BYTES || type->kind == RT_KIND_LIST || type->kind == RT_KIND_MAP;
}

static const rt_field *tail_of(const rt_type *record)
{
    const rt_field *last = record->field_count ? &record->fields[record->field_count - 1] : NULL;
    return last && last->type->kind == RT_KIND_LIST ? last : NULL;
}

/* ---- Reading. Of two verdicts, the worse stands. ---- */

static rt_array_verdict read_value(const rt_type *type, const json_t *json, void *value);

static bool is_whole(double number, uint32_t highest)
{
    return number >= 0 && number <= highest && number == floor(number);
}

static rt_array_verdict read_scalar(const rt_type *type, const json_t *json, void *value)
{
    if (type->kind == RT_KIND_BOOL ? !json_is_boolean(json) : !json_is_number(json))
        return RT_ARRAY_MALFORMED;
    double number = type->kind == RT_KIND_BOOL ? json_is_true(json) : json_number_value(json);
    if (type->kind != RT_KIND_ENUM && type->kind != RT_KIND_REF)
        return rt_value_from_number(type, value, number, NULL) == RT_OK ? RT_ARRAY_GOOD
                                                                        : RT_ARRAY_OUT_OF_RANGE;
    if (!is_whole(number, type->kind == RT_KIND_REF ? UINT32_MAX : type->highest))
        return RT_ARRAY_OUT_OF_RANGE;
    *(uint32_t *)value = (uint32_t)number;
    return RT_ARRAY_GOOD;
}

static rt_array_verdict read_byte(const json_t *json, uint8_t *byte)
{
    int32_t number = 0;
    rt_array_verdict verdict = read_scalar(&byte_type, json, &number);
    *byte = (uint8_t)number;
    return verdict;
}

static rt_array_verdict read_items(const rt_type *type, const json_t *array, size_t first,
                                   void *value)
{
    size_t count = json_array_size(array) - first;
    if (count > type->capacity)
        return RT_ARRAY_MALFORMED;
    *(uint32_t *)value = (uint32_t)count;
    rt_array_verdict worst = RT_ARRAY_GOOD;
    for (uint32_t i = 0; i < count && worst != RT_ARRAY_MALFORMED; i++) {
        const json_t *json = json_array_get(array, first + i);
        void *item = rt_item(type, value, i);
        rt_array_verdict verdict =
            type->item ? read_value(type->item, json, item) : read_byte(json, item);
        worst = RT_MAX(worst, verdict);
    }
    return worst;
}

static rt_array_verdict read_fields(const rt_type *record, const json_t *array, size_t first,
                                    void *value)
{
    const rt_field *tail = tail_of(record);
    size_t fixed = record->field_count - (tail != NULL);
    size_t given = json_array_size(array) - first;
    if (given < fixed || (given > fixed && !tail))
        return RT_ARRAY_MALFORMED;
    rt_array_verdict worst =
        tail ? read_items(tail->type, array, first + fixed, rt_at(value, tail->offset))
             : RT_ARRAY_GOOD;
    for (size_t i = 0; i < fixed && worst != RT_ARRAY_MALFORMED; i++) {
        const rt_field *field = &record->fields[i];
        rt_array_verdict verdict =
            read_value(field->type, json_array_get(array, first + i), rt_at(value, field->offset));
        worst = RT_MAX(worst, verdict);
    }
    return worst;
}

static rt_array_verdict read_value(const rt_type *type, const json_t *json, void *value)
{
    if (rt_is_scalar(type))
        return read_scalar(type, json, value);
    if (type->kind == RT_KIND_TEXT ? !json_is_string(json) : !json_is_array(json))
        return RT_ARRAY_MALFORMED;
    if (type->kind != RT_KIND_TEXT)
        return is_sequence(type) ? read_items(type, json, 0, value)
                                 : read_fields(type, json, 0, value);
    const char *text = json_string_value(json);
    size_t size = rt_text_valid_bytes(text, RT_MIN(json_string_length(json), type->capacity));
    memcpy(value, text, size);
    ((char *)value)[size] = '\0';
    return RT_ARRAY_GOOD;
}

rt_array_verdict rt_array_read(const rt_schema *schema, rt_bytes text, uint32_t *type,
                               void *message)
{
    json_t *array = json_loadb((const char *)text.data, text.size,
                               JSON_DECODE_INT_AS_REAL | JSON_ALLOW_NUL, NULL);
    const json_t *head = json_array_get(array, 0);
    double number = json_is_number(head) ? json_number_value(head) : -1;
    int32_t found = is_whole(number, RT_MAX_MESSAGE_NUMBER)
                        ? rt_find_numbered_message(schema, (int32_t)number)
                        : -1;
    rt_array_verdict verdict = RT_ARRAY_MALFORMED;
    if (found >= 0) {
        const rt_type *record = schema->messages.items[found].record;
        *type = (uint32_t)found;
        verdict = read_fields(record, array, 1, message);
        if (verdict == RT_ARRAY_GOOD)
            rt_value_mend(record, message); /* which sorts its maps */
    }
    json_decref(array);
    return verdict;
}

/* ---- Writing. Each value comes after a comma or an opening bracket. ---- */

static void write_char(rt_writer *out, char character)
{
    rt_write_bits(out, (uint8_t)character, 8);
}

static void write_comma(rt_writer *out)
{
    if (out->data[out->bits / 8 - 1] != '[')
        write_char(out, ',');
}

/* Most of what is sent is small whole numbers, on which printf would spend most of the time. */
static void write_whole(rt_writer *out, int64_t number)
{
    char digits[24];
    char *first = digits + sizeof digits;
    uint64_t rest = (uint64_t)(number < 0 ? -number : number);
    do
        *--first = (char)('0' + rest % 10);
    while ((rest /= 10) > 0);
    if (number < 0)
        *--first = '-';
    rt_write_bytes(out, first, (size_t)(digits + sizeof digits - first));
}

static int append(const char *bytes, size_t size, void *out)
{
    rt_write_bytes(out, bytes, size);
    return 0;
}

static void write_json(rt_writer *out, json_t *json)
{
    json_dump_callback(json ? json : json_null(), append, out,
                       JSON_ENCODE_ANY | JSON_REAL_PRECISION(9));
    json_decref(json);
}

static void write_value(rt_writer *out, const rt_type *type, const void *value);

static void write_items(rt_writer *out, const rt_type *type, const void *value)
{
    for (uint32_t i = 0; i < rt_item_count(type, value); i++) {
        const uint8_t *item = rt_item(type, value, i);
        if (type->item)
            write_value(out, type->item, item);
        else
            write_value(out, &byte_type, &(int32_t){*item});
    }
}

static void write_fields(rt_writer *out, const rt_type *record, const void *value)
{
    const rt_field *tail = tail_of(record);
    for (uint32_t i = 0; i < record->field_count; i++) {
        const rt_field *field = &record->fields[i];
        (field == tail ? write_items : write_value)(out, field->type, rt_at(value, field->offset));
    }
}

static void write_value(rt_writer *out, const rt_type *type, const void *value)
{
    write_comma(out);
    switch (type->kind) {
    case RT_KIND_BOOL:
        write_json(out, json_boolean(rt_scalar_code(type, value)));
        break;
    case RT_KIND_INT:
    case RT_KIND_ENUM:
        write_whole(out, *(const int32_t *)value);
        break;
    case RT_KIND_REF:
        write_whole(out, *(const rt_id *)value);
        break;
    case RT_KIND_QUANTISED:
    case RT_KIND_ANGLE:
    case RT_KIND_FLOAT:
        write_json(out, json_real(*(const float *)value));
        break;
    case RT_KIND_TEXT:
        write_json(out, json_stringn(value, rt_text_valid_bytes(value, type->capacity)));
        break;
    default:
        write_char(out, '[');
        (is_sequence(type) ? write_items : write_fields)(out, type, value);
        write_char(out, ']');
    }
}

void rt_array_write(rt_writer *out, const rt_message_type *type, const void *message)
{
    write_char(out, '[');
    write_whole(out, type->number);
    write_fields(out, type->record, message);
    write_char(out, ']');
}
