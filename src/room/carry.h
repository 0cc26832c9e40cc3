/* Carrying a room over to other code, by the names in the two schemas. */
#ifndef RT_ROOM_CARRY_H
#define RT_ROOM_CARRY_H

#include "room/room.h"

/* A new room under `rules`, with its own checkpoint, from a checkpoint that was made under the
 * schema `old_schema`. NULL, and a sentence that names what is in the way, if something that the
 * new schema still declares would be lost or changed. With `for_clients` it is also in the way if
 * people are seated and clients of the old schema could not play on. */
rt_room *rt_room_carry(rt_rules *rules, rt_bytes old_schema, rt_bytes checkpoint, bool for_clients,
                       rt_room_hooks hooks, rt_error *why);

#endif
