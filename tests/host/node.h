/* Checks of a whole node, and the delays between its processes that the simulator leaves out. */
#ifndef RT_TESTS_HOST_NODE_H
#define RT_TESTS_HOST_NODE_H

#include "host/world.h"
#include "lobby/lobbying.h"

enum { MOST_WORKERS = 4 };

#define EACH_ROUTE(name)               \
    uint32_t name = 1;                 \
    (name) <= world.sim->desc.workers; \
    (name)++
#define EACH_ROOM(name) RT_EACH_INDEXED(rt_lobby_room, name, &world.sim->lobby->directory.rooms)

/* From now on the lobby's memos wait to be passed on, and are lost if their worker dies. */
void hold_memos(void);
void pass_memos(uint32_t route);
/* Passes all on, and holds no more. */
void release_memos(void);

/* How many seats in all the rooms a person of this name has. */
uint32_t seats_named(const char *name);
/* Every room runs on just the worker that the lobby names, and is listed as it is. */
void expect_true_listing(void);

/* Has every room of the game recorded. A gap between a room's segments then fails the test. */
void follow_segments(void);
/* Closes the rooms, and checks that each was recorded to its end. */
void expect_whole_recordings(void);

#endif
