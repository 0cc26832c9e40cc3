/* The rules of a game with `ready`, into whose callbacks a test can put a deed of its own. They
 * fail the test unless each `prepare` is followed by one `cancel` or one `start`. */
#ifndef RT_TESTS_READY_HEAT_RULES_H
#define RT_TESTS_READY_HEAT_RULES_H

#include "base/testing.h"
#include "heat.h"
#include "room/room.h"

typedef enum moment {
    IN_CREATE,
    IN_ADMIT,
    IN_JOIN,
    IN_LEAVE,
    IN_READY,
    IN_PREPARE,
    IN_BRIEF,
    IN_CANCEL,
    IN_START,
    IN_TICK,
    MOMENT_COUNT
} moment;

/* Each runs at the end of its callback. `seat` is the callback's, or RT_NO_SEAT. */
extern void (*deeds[MOMENT_COUNT])(rt_room *room, rt_seat seat);
/* A dropped `cancel` is the one way for two `prepare` to follow each other. */
extern bool may_lose_cancel;
extern const rt_game heat_game;

/* The schema with one part replaced. The last four are kept. */
const char *heat_schema_with(const char *part, const char *replacement);
const Lobby *lobby_in(rt_room *room);

#endif
