/* Rooms that no host runs. */
#ifndef RT_TESTS_BASE_ROOMS_H
#define RT_TESTS_BASE_ROOMS_H

#include "room/room.h"

/* As rt_room_prepare, and it runs `create`. */
static inline rt_room *create_room(rt_rules *rules, uint64_t seed, const void *options,
                                   rt_room_hooks hooks)
{
    rt_room *room = rt_room_prepare(rules, seed, options, hooks);
    rt_room_apply(room, (rt_event){.kind = RT_EVENT_CREATE});
    return room;
}

#endif
