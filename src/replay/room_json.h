/* Rooms and values as JSON, from their schema alone. `server` fields are included, so this is for
 * operators, never for players. */
#ifndef RT_REPLAY_ROOM_JSON_H
#define RT_REPLAY_ROOM_JSON_H

#include "room/room.h"

#include <jansson.h>

/* Dumped with this flag, a float has no more digits than it needs. */
#define RT_JSON_FLOATS JSON_REAL_PRECISION(9)

/* An enum is its name, a ref is an id or null, bytes are base64, a map is an object, and a float
 * that is not finite is null. */
json_t *rt_value_json(const rt_type *type, const void *value);

/* {game, tick, time_ms, events, locked, closed, options, state, seats: [...], entities: {TYPE:
 * [...]}} */
json_t *rt_room_json(const rt_room *room);

#endif
