/* Naming a part of a value, and showing it, for a sentence that a game's author will read. */
#ifndef RT_SCHEMA_PLACE_H
#define RT_SCHEMA_PLACE_H

#include "schema/value.h"

/* One step of a path such as `scores[2].points`. A walk keeps these on its stack, so a path costs
 * nothing until it is shown. */
typedef struct rt_place {
    const struct rt_place *outer;
    const char *name; /* NULL for an item */
    uint32_t index;   /* of an item; in the outermost step, 1 + an entity's slot, or 0 */
} rt_place;

/* Printable, and cut to fit. */
typedef struct rt_phrase {
    char text[160];
} rt_phrase;

/* "State.scores[2].points", or "Ship 3: position.x". */
rt_phrase rt_show_place(const rt_place *place);
/* A scalar or text as a schema would spell it; of bytes, a list or a map, its count. */
rt_phrase rt_show_value(const rt_type *type, const void *value);

#endif
