/* What anyone may know of a room, as JSON. */
#ifndef RT_LOBBY_CATALOGUE_H
#define RT_LOBBY_CATALOGUE_H

#include "lobby/lobby.h"

#include <jansson.h>

/* {id, code, game, players, bots, spectators, seats, locked, open, password, options, state}, where
 * `options` are those that clients may set and `state` has the `listed` fields; and `in_full`, also
 * {entities: {TYPE: [...]}}. Dump it with RT_JSON_FLOATS. */
json_t *rt_describe_room(const rt_lobby_room *room, bool in_full);

/* The same as text, and not in full. The room keeps it until rt_forget_summary, which follows each
 * change, so a list of thousands costs little more than copying it. */
rt_bytes rt_summary_of(rt_lobby_room *room);
void rt_forget_summary(rt_lobby_room *room);

#endif
