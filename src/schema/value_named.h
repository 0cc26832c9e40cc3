/* Values that carry their own names, so that any later schema can read them: stored records.
 *
 *   record   byte format version (1), and a value
 *   value    byte 0, and a number as a 64-bit float
 *            byte 1, and a blob: text, bytes, or the name of an enum's value
 *            byte 2, a varint count, and that many values: a list, or a map's entries
 *            byte 3, a varint count, and for each field a blob of its name and a value */
#ifndef RT_SCHEMA_VALUE_NAMED_H
#define RT_SCHEMA_VALUE_NAMED_H

#include "schema/value.h"

void rt_value_write_named(rt_writer *out, const rt_type *type, const void *value);
/* What the bytes lack, or hold as another kind, has its default; the rest is brought into range. An
 * enum's value that is gone drops out of a list of them, and takes its entry out of a map.
 * False if they are malformed or from a newer format. */
bool rt_value_read_named(rt_bytes bytes, const rt_type *type, void *value);

#endif
