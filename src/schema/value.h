/* Values of a schema's types, in their C layout: checking, comparing, copying and coding them.
 *
 * On the wire:
 *   scalar        its code, in the type's bits; a full float is its 32 bits
 *   ref           a flag; if set, the id in 32 bits
 *   text, bytes   the length in bits_for(max) bits, then the bytes
 *   list, map     the count in bits_for(max) bits, then the items
 *   record        its leaves in order */
#ifndef RT_SCHEMA_VALUE_H
#define RT_SCHEMA_VALUE_H

#include "schema/schema.h"

typedef enum rt_precision {
    RT_WIRE,  /* quantised; reading checks every range */
    RT_EXACT, /* every scalar but a bool as its 32 bits; reading checks only sizes */
} rt_precision;

static inline void *rt_at(const void *value, size_t offset)
{
    return (char *)value + offset;
}

/* Of bytes, a list or a map. A count beyond the capacity is not believed. */
static inline uint32_t rt_item_count(const rt_type *type, const void *value)
{
    return RT_MIN(*(const uint32_t *)value, type->capacity);
}

static inline size_t rt_item_size(const rt_type *type)
{
    return type->item ? type->item->size : 1;
}

static inline void *rt_item(const rt_type *type, const void *value, uint32_t index)
{
    return rt_at(value, RT_ITEMS_OFFSET + index * rt_item_size(type));
}

/* The code of the nearest value in range, and back. */
static inline uint32_t rt_scalar_code(const rt_type *type, const void *value)
{
    switch (type->kind) {
    case RT_KIND_BOOL:
        return *(const uint8_t *)value != 0;
    case RT_KIND_INT:
    case RT_KIND_ENUM: {
        int64_t code = *(const int32_t *)value - (int64_t)type->low;
        return code < 0 ? 0 : code > type->highest ? type->highest : (uint32_t)code;
    }
    case RT_KIND_QUANTISED: {
        double code = (*(const float *)value - type->low) * type->per_step + 0.5;
        return code >= type->highest ? type->highest : code > 0 ? (uint32_t)code : 0;
    }
    case RT_KIND_ANGLE:
        return (uint32_t)(rt_wrap_angle(*(const float *)value) * type->per_step + 0.5) &
               type->highest;
    default: {
        uint32_t bits;
        memcpy(&bits, value, sizeof bits);
        return bits;
    }
    }
}

void rt_scalar_set_code(const rt_type *type, void *value, uint32_t code);
/* A scalar as a number, and back, without rounding to a step. */
double rt_scalar_number(const rt_type *type, const void *value);
void rt_scalar_set_number(const rt_type *type, void *value, double number);

/* How many of the value's first bytes mean something. */
size_t rt_value_used_bytes(const rt_type *type, const void *value);
/* Takes time for what the value holds, not for what it could. */
void rt_value_copy(const rt_type *type, void *to, const void *from);
/* Sets the defaults. */
void rt_value_reset(const rt_type *type, void *value);
/* Whether the two would be the same on the wire. */
bool rt_value_same(const rt_type *type, const void *a, const void *b);
/* How many of a sequence's items would be, from these two on. */
uint32_t rt_same_items(const rt_type *type, const void *a, const void *b, uint32_t most);
/* Orders two of a map's entries by key, like strcmp. */
int rt_entry_compare(const rt_type *map, const void *a, const void *b);

/* Brings the value into its range: clamps numbers and counts, cuts broken text, sorts a map and
 * drops repeated keys. Angles are wrapped, which is no fault. True if there was a fault. */
bool rt_value_mend(const rt_type *type, void *value);
/* Likewise for values that lie `stride` bytes apart, and far quicker than one by one. */
bool rt_values_mend(const rt_type *type, void *first, uint32_t count, size_t stride);
/* Mends a record, and gives the first leaf that needed it, or NULL. */
const rt_leaf *rt_record_mend(const rt_type *record, void *value);

void rt_value_write(rt_writer *out, const rt_type *type, const void *value, rt_precision precision);
/* Whatever the bytes, `value` stays safe to use; it is right only if the reader is still good. */
void rt_value_read(rt_reader *in, const rt_type *type, void *value, rt_precision precision);

/* Copies between two schemas' forms of a value, matching fields and enum values by name. What
 * `from` lacks stays as it was, or has its default in a list; an unknown enum value becomes -1. */
void rt_value_convert(const rt_type *to_type, void *to, const rt_type *from_type, const void *from);

/* Fills in any valid value; text, bytes, lists and maps get at most `max_items`. */
void rt_value_randomise(const rt_type *type, void *value, uint64_t *random, uint32_t max_items);

/* Set a scalar or text, or say what it takes, as in "takes 0..9". */
rt_result rt_value_parse(const rt_type *type, void *value, const char *text, size_t size,
                         rt_error *error);
rt_result rt_value_from_number(const rt_type *type, void *value, double number, rt_error *error);

/* Sets fields from text such as "speed=2.5, map=maze". With `trusted` false, `server` fields are
 * refused. On failure some may have been set. */
rt_result rt_record_assign(const rt_type *record, void *value, const char *text, bool trusted,
                           rt_error *error);

#endif
