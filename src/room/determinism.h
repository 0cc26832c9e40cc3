/* Finding rules that depend on more than their room and its events. */
#ifndef RT_ROOM_DETERMINISM_H
#define RT_ROOM_DETERMINISM_H

#include "room/room.h"

/* Runs the room's journal again on a restored copy. False if the copy differs; `difference` then
 * names the tick and the first field, with both values. */
bool rt_room_is_repeatable(rt_room *room, rt_error *difference);

#endif
