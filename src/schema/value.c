/* Copying, comparing and mending values. */
#include "schema/value.h"

#include "base/text.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

enum { SMALL_RECORD_BYTES = 256 };

void rt_scalar_set_code(const rt_type *type, void *value, uint32_t code)
{
    if (type->kind == RT_KIND_FLOAT || type->kind == RT_KIND_REF) {
        memcpy(value, &code, sizeof code);
        return;
    }
    double number = fmin(type->low + code * type->step, type->high);
    /* -0.3 + 3 * 0.1 just misses the zero that rules compare with. */
    rt_scalar_set_number(type, value, fabs(number) < type->step * 1e-6 ? 0 : number);
}

double rt_scalar_number(const rt_type *type, const void *value)
{
    switch (type->kind) {
    case RT_KIND_BOOL:
        return *(const uint8_t *)value != 0;
    case RT_KIND_INT:
    case RT_KIND_ENUM:
        return *(const int32_t *)value;
    case RT_KIND_REF:
        return *(const rt_id *)value;
    default:
        return *(const float *)value;
    }
}

void rt_scalar_set_number(const rt_type *type, void *value, double number)
{
    switch (type->kind) {
    case RT_KIND_BOOL:
        *(bool *)value = number != 0;
        break;
    case RT_KIND_INT:
    case RT_KIND_ENUM:
        *(int32_t *)value = (int32_t)fmin(fmax(floor(number + 0.5), INT32_MIN), INT32_MAX);
        break;
    case RT_KIND_REF:
        *(rt_id *)value = (rt_id)fmin(fmax(number, 0), UINT32_MAX);
        break;
    default:
        *(float *)value = (float)number;
    }
}

size_t rt_value_used_bytes(const rt_type *type, const void *value)
{
    if (type->kind == RT_KIND_TEXT)
        return strnlen(value, type->capacity) + 1;
    if (rt_is_scalar(type) || type->kind == RT_KIND_STRUCT)
        return type->size;
    return (size_t)((char *)rt_item(type, value, rt_item_count(type, value)) - (const char *)value);
}

void rt_value_copy(const rt_type *type, void *to, const void *from)
{
    if (type->kind != RT_KIND_STRUCT || type->mask || type->size <= SMALL_RECORD_BYTES) {
        memmove(to, from, rt_value_used_bytes(type, from));
        return;
    }
    /* An entity's id is no leaf. */
    memmove(to, from, sizeof(rt_id));
    for (const rt_leaf *leaf = type->leaves; leaf < type->leaves + type->leaf_count; leaf++)
        rt_value_copy(leaf->type, rt_at(to, leaf->offset), rt_at(from, leaf->offset));
}

void rt_value_reset(const rt_type *type, void *value)
{
    if (type->kind == RT_KIND_STRUCT) {
        memcpy(value, type->initial, type->size);
        return;
    }
    memset(value, 0, type->size);
    if (type->kind == RT_KIND_INT || type->kind == RT_KIND_QUANTISED)
        rt_value_mend(type, value);
}

static size_t same_bytes(const char *a, const char *b, size_t most)
{
    enum { LONG = 2048, SHORT = 64, WORD = 8 };
    size_t at = 0;
    for (size_t step = LONG; RT_FAVOURS_SPEED && step >= SHORT; step /= LONG / SHORT)
        while (most - at >= step && memcmp(a + at, b + at, step) == 0)
            at += step;
    while (RT_FAVOURS_SPEED && most - at >= WORD && memcmp(a + at, b + at, WORD) == 0)
        at += WORD;
    while (at < most && a[at] == b[at])
        at++;
    return at;
}

uint32_t rt_same_items(const rt_type *type, const void *a, const void *b, uint32_t most)
{
    size_t size = rt_item_size(type);
    for (size_t run = 0;; run++) {
        run += same_bytes(rt_at(a, run * size), rt_at(b, run * size), (most - run) * size) / size;
        if (run == most || !type->item ||
            !rt_value_same(type->item, rt_at(a, run * size), rt_at(b, run * size)))
            return (uint32_t)run;
    }
}

bool rt_value_same(const rt_type *type, const void *a, const void *b)
{
    if (rt_is_scalar(type))
        return rt_scalar_code(type, a) == rt_scalar_code(type, b);
    if (type->kind == RT_KIND_TEXT)
        return strncmp(a, b, type->capacity) == 0;
    if (type->kind == RT_KIND_STRUCT) {
        for (const rt_leaf *leaf = type->leaves; leaf < type->leaves + type->leaf_count; leaf++)
            if (!rt_value_same(leaf->type, rt_at(a, leaf->offset), rt_at(b, leaf->offset)))
                return false;
        return true;
    }
    uint32_t count = rt_item_count(type, a);
    return count == rt_item_count(type, b) &&
           rt_same_items(type, rt_item(type, a, 0), rt_item(type, b, 0), count) == count;
}

static int compare_text_keys(const void *a, const void *b)
{
    return strcmp(a, b);
}

static int compare_number_keys(const void *a, const void *b)
{
    int32_t left = *(const int32_t *)a;
    int32_t right = *(const int32_t *)b;
    return (left > right) - (left < right);
}

int rt_entry_compare(const rt_type *map, const void *a, const void *b)
{
    const rt_type *key = map->item->fields[0].type;
    return key->kind == RT_KIND_TEXT ? strncmp(a, b, key->capacity) : compare_number_keys(a, b);
}

/* Ties fall to the earlier entry, so that every C library's qsort keeps the same one. */
static int compare_text_places(const void *a, const void *b)
{
    const char *left = *(const char *const *)a;
    const char *right = *(const char *const *)b;
    int order = compare_text_keys(left, right);
    return order ? order : (left > right) - (left < right);
}

static int compare_number_places(const void *a, const void *b)
{
    const char *left = *(const char *const *)a;
    const char *right = *(const char *const *)b;
    int order = compare_number_keys(left, right);
    return order ? order : (left > right) - (left < right);
}

static bool sort_map(const rt_type *type, void *value)
{
    uint32_t count = rt_item_count(type, value);
    uint32_t sorted = 1;
    while (sorted < count && rt_entry_compare(type, rt_item(type, value, sorted - 1),
                                              rt_item(type, value, sorted)) < 0)
        sorted++;
    if (sorted >= count)
        return false;

    char *copy = rt_duplicate(value, rt_value_used_bytes(type, value));
    const char **places = RT_NEW(const char *, count);
    for (uint32_t i = 0; i < count; i++)
        places[i] = rt_item(type, copy, i);
    bool by_text = type->item->fields[0].type->kind == RT_KIND_TEXT;
    qsort((void *)places, count, sizeof *places,
          by_text ? compare_text_places : compare_number_places);
    uint32_t kept = 0;
    for (uint32_t i = 0; i < count; i++)
        if (i == 0 || rt_entry_compare(type, places[i - 1], places[i]) != 0)
            memcpy(rt_item(type, value, kept++), places[i], type->item->size);
    *(uint32_t *)value = kept;
    free((void *)places);
    free(copy);
    return true;
}

static bool mend_float(const rt_type *type, float *value)
{
    float was = *value;
    if (type->kind == RT_KIND_QUANTISED) {
        *value = rt_clamp(isnan(was) ? 0 : was, (float)type->low, (float)type->high);
        return *value != was;
    }
    if (!isfinite(was))
        *value = 0;
    else if (type->kind == RT_KIND_ANGLE && (was < 0 || was >= 2 * RT_PI))
        *value = rt_wrap_angle(was);
    return !isfinite(was);
}

/* Whether they are scalars that need no mending. */
static inline bool are_plainly_right(const rt_type *type, const void *first, size_t count,
                                     size_t stride)
{
    uint32_t wrong = 0;
    if (type->kind == RT_KIND_INT || type->kind == RT_KIND_ENUM) {
        uint32_t low = (uint32_t)(int32_t)type->low;
        for (size_t i = 0; i < count; i++)
            wrong |= *(const uint32_t *)rt_at(first, i * stride) - low > type->highest;
    } else if (type->kind == RT_KIND_BOOL) {
        for (size_t i = 0; i < count; i++)
            wrong |= *(const uint8_t *)rt_at(first, i * stride) > 1;
    } else if (type->kind >= RT_KIND_QUANTISED && type->kind <= RT_KIND_FLOAT) {
        bool is_any = type->kind == RT_KIND_FLOAT;
        float low = is_any ? -FLT_MAX : (float)type->low;
        float high = is_any ? FLT_MAX : type->kind == RT_KIND_ANGLE ? 6.283F : (float)type->high;
        for (size_t i = 0; i < count; i++) {
            float value = *(const float *)rt_at(first, i * stride);
            wrong |= !(value >= low) | !(value <= high);
        }
    } else {
        return type->kind == RT_KIND_REF;
    }
    return !wrong;
}

bool rt_values_mend(const rt_type *type, void *first, uint32_t count, size_t stride)
{
    bool fault = false;
    if (RT_FAVOURS_SPEED && type->kind == RT_KIND_STRUCT) {
        for (const rt_leaf *leaf = type->leaves; leaf < type->leaves + type->leaf_count; leaf++)
            fault |= rt_values_mend(leaf->type, rt_at(first, leaf->offset), count, stride);
        return fault;
    }
    /* With a stride that it knows, the compiler vectorises the test. */
    if (RT_FAVOURS_SPEED && (stride == 4 ? are_plainly_right(type, first, count, 4)
                                         : are_plainly_right(type, first, count, stride)))
        return false;
    for (uint32_t i = 0; i < count; i++)
        fault |= rt_value_mend(type, rt_at(first, i * stride));
    return fault;
}

static bool mend_sequence(const rt_type *type, void *value)
{
    uint32_t count = rt_item_count(type, value);
    bool fault = count != *(uint32_t *)value;
    *(uint32_t *)value = count;
    if (type->item)
        fault |= rt_values_mend(type->item, rt_item(type, value, 0), count, type->item->size);
    if (type->kind == RT_KIND_MAP)
        fault |= sort_map(type, value);
    return fault;
}

bool rt_value_mend(const rt_type *type, void *value)
{
    switch (type->kind) {
    case RT_KIND_BOOL:
        *(uint8_t *)value = *(uint8_t *)value != 0;
        return false;
    case RT_KIND_INT:
    case RT_KIND_ENUM: {
        int32_t was = *(int32_t *)value;
        *(int32_t *)value = (int32_t)((int64_t)type->low + rt_scalar_code(type, value));
        return *(int32_t *)value != was;
    }
    case RT_KIND_QUANTISED:
    case RT_KIND_ANGLE:
    case RT_KIND_FLOAT:
        return mend_float(type, value);
    case RT_KIND_REF:
        return false;
    case RT_KIND_TEXT: {
        char *end = rt_at(value, rt_text_valid_bytes(value, type->capacity));
        bool fault = *end != '\0';
        *end = '\0';
        return fault;
    }
    case RT_KIND_STRUCT:
        return rt_record_mend(type, value) != NULL;
    default:
        return mend_sequence(type, value);
    }
}

const rt_leaf *rt_record_mend(const rt_type *record, void *value)
{
    const rt_leaf *first = NULL;
    for (const rt_leaf *leaf = record->leaves; leaf < record->leaves + record->leaf_count; leaf++)
        if (rt_value_mend(leaf->type, rt_at(value, leaf->offset)) && !first)
            first = leaf;
    return first;
}

static void convert_items(const rt_type *to_type, void *to, const rt_type *from_type,
                          const void *from)
{
    uint32_t count = RT_MIN(rt_item_count(from_type, from), to_type->capacity);
    *(uint32_t *)to = count;
    if (!to_type->item) {
        memcpy(rt_item(to_type, to, 0), rt_item(from_type, from, 0), count);
        return;
    }
    for (uint32_t i = 0; i < count; i++) {
        void *item = rt_item(to_type, to, i);
        rt_value_reset(to_type->item, item);
        rt_value_convert(to_type->item, item, from_type->item, rt_item(from_type, from, i));
    }
    if (to_type->kind == RT_KIND_MAP)
        sort_map(to_type, to);
}

void rt_value_convert(const rt_type *to_type, void *to, const rt_type *from_type, const void *from)
{
    if (to_type == from_type) {
        rt_value_copy(to_type, to, from);
    } else if (to_type->kind == RT_KIND_ENUM && from_type->kind == RT_KIND_ENUM) {
        uint32_t value = *(const uint32_t *)from;
        *(int32_t *)to =
            value > from_type->highest ? -1 : rt_find_enum_value(to_type, from_type->names[value]);
    } else if (rt_is_scalar(to_type) && rt_is_scalar(from_type)) {
        rt_scalar_set_number(to_type, to, rt_scalar_number(from_type, from));
    } else if (to_type->kind != from_type->kind) {
        return;
    } else if (to_type->kind == RT_KIND_TEXT) {
        rt_text_copy(to, RT_MIN(to_type->size, from_type->size), from);
    } else if (to_type->kind != RT_KIND_STRUCT) {
        convert_items(to_type, to, from_type, from);
    } else {
        for (uint32_t i = 0; i < to_type->field_count; i++) {
            const rt_field *field = &to_type->fields[i];
            const rt_field *source = rt_find_field(from_type, field->name);
            if (source)
                rt_value_convert(field->type, rt_at(to, field->offset), source->type,
                                 rt_at(from, source->offset));
        }
    }
}
