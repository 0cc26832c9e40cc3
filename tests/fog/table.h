/* A bare room of Fog, which a test sets up by hand. Seat N plays figure N, and its player is the
 * Nth letter from "a". */
#ifndef FOG_TESTS_TABLE_H
#define FOG_TESTS_TABLE_H

#include "base/testing.h"

#include "room/room.h"
#include "rules.h"

extern const rt_game rt_this_game;

/* Five people in the lobby, with bare load-outs. The test fails if the room logs anything, as it
 * does for a field that is set out of range. */
rt_room *open_lobby(uint64_t seed);
void close_room(rt_room *room);
Loadout *loadout_of(rt_room *room, rt_seat seat);
/* Readies everyone, and runs the tick that builds the match. */
void build_match(rt_room *room);
void start_match(rt_room *room);
/* Starts, and sends the five to the far corners of the map, out of each other's way. */
rt_room *start_apart(rt_room *room);
void run(rt_room *room, int32_t ticks);

Input *input_of(rt_room *room, rt_seat seat);
/* For one tick, and then one tick without. */
void press(rt_room *room, bool *button);
Figure *place(rt_room *room, rt_seat seat, Point point);
/* On open ground within reach of the prop. */
Figure *place_by(rt_room *room, rt_seat seat, const Prop *prop);
/* On the open lane between two rows of plots, so many metres from its west end. */
Point on_the_lane(float metres);

#endif
