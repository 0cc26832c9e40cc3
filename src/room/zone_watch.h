/* Few entities change zone in a tick. This tells whose views of one type they can have changed, so
 * that the others are left as they are. It is no part of a room's state: a new one suspects all. */
#ifndef RT_ROOM_ZONE_WATCH_H
#define RT_ROOM_ZONE_WATCH_H

#include "room/room.h"

typedef struct rt_zone_watch rt_zone_watch;

/* Only for a type with a position, under `view zones`. The room must outlive it. */
rt_zone_watch *rt_zone_watch_create(const rt_room *room, uint32_t type);
/* NULL is harmless. */
void rt_zone_watch_destroy(rt_zone_watch *watch);

/* Finds what has changed since the last call. Then ask about every seat that is taken. */
void rt_zone_watch_look(rt_zone_watch *watch);
/* False only if the seat sees just what it saw after the look before. */
bool rt_zone_watch_suspects(rt_zone_watch *watch, rt_seat seat);
/* For a seat whose view starts afresh. */
void rt_zone_watch_forget(rt_zone_watch *watch, rt_seat seat);

#endif
