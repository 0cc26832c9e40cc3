/* What the two files that carry a room over share. */
#ifndef RT_ROOM_CARRY_PARTS_H
#define RT_ROOM_CARRY_PARTS_H

#include "room/room.h"
#include "schema/place.h"

/* Where the entities of one old type go. */
typedef struct rt_pool_move {
    rt_pool *to;     /* NULL if the type is gone */
    uint32_t *slots; /* by old slot, for living entities */
} rt_pool_move;

typedef struct rt_carrier {
    rt_room *from, *to;
    rt_pool_move *moves; /* by old type */
    rt_error *why;
} rt_carrier;

/* Puts the place and then the rest of the sentence in `why`, and gives false. */
__attribute__((format(printf, 3, 4))) bool
rt_carry_refuse(const rt_carrier *carrier, const rt_place *place, const char *format, ...);

/* Fills in the move of one type, and the ids and marks of its new pool, which has room for all. */
void rt_carry_slots(const rt_carrier *carrier, uint32_t type);
/* The same entity's new id. A stale id stays stale. 0 if it names no type that is left. */
rt_id rt_carry_id(const rt_carrier *carrier, rt_id id);

/* rt_value_convert that refuses to lose anything, and renumbers refs. `to` holds its defaults. */
bool rt_carry_value(const rt_carrier *carrier, const rt_place *place, const rt_type *to_type,
                    void *to, const rt_type *from_type, const void *from);

#endif
