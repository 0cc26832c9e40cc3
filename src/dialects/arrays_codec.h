/* A numbered message as a JSON array: its number, and then its fields in order. A struct, a list or
 * a map is a nested array, but a record's last field is spread if it is a list. */
#ifndef RT_DIALECTS_ARRAYS_CODEC_H
#define RT_DIALECTS_ARRAYS_CODEC_H

#include "schema/schema.h"

typedef enum rt_array_verdict {
    RT_ARRAY_GOOD,
    RT_ARRAY_OUT_OF_RANGE, /* well formed, but a number is one that its field cannot hold */
    RT_ARRAY_MALFORMED,
} rt_array_verdict;

/* Reads a client's message into `message`, which has room for the schema's largest. Text is cut to
 * its field's `max`. */
rt_array_verdict rt_array_read(const rt_schema *schema, rt_bytes text, uint32_t *type,
                               void *message);
void rt_array_write(rt_writer *out, const rt_message_type *type, const void *message);

#endif
