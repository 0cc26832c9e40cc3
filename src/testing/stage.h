/* What stands in for the server around a room under test. */
#ifndef RT_TESTING_STAGE_H
#define RT_TESTING_STAGE_H

#include "room/room.h"
#include "store/store.h"

#include <roomtick/testing.h>

#define RT_TEST_REQUIRE(condition, ...) ((condition) ? (void)0 : rt_test_fail(NULL, 0, __VA_ARGS__))

typedef struct rt_stage_seat {
    rt_queue *inbox; /* by post tag: the posts that the test has not taken, as blobs */
    uint64_t hold_ends_ms;
} rt_stage_seat;

typedef struct rt_test_stage {
    rt_room *room;
    rt_rules *rules;
    rt_store *store; /* opened for the first ask */
    rt_stage_seat *seats;
    uint32_t joins, writes;
    rt_id done; /* what the last deed that was carried out acted on */
    uint32_t answered_at_close;
    const char *refusal;
    rt_writer bytes; /* of the event that a call is making */
    rt_arena given;  /* all that calls have given to the test */
} rt_test_stage;

rt_test_stage *rt_stage_of(const rt_room *room);

/* Runs an event, and what a server would have follow it: answers from storage, the end of holds
 * and the room's close. Fails the test if a second run differs. */
void rt_stage_play(rt_test_stage *stage, rt_event event);

/* Fails the test unless a connected person has the seat. Empties the stage's `bytes`. */
rt_test_stage *rt_stage_with_sender(rt_room *room, rt_seat seat);
/* Fails the test if that leaf of the record's value is outside its type. */
void rt_stage_check_leaf(const rt_type *record, const rt_leaf *leaf, const void *value);
/* Sends the stage's `bytes`. False if they are refused. */
bool rt_stage_post(rt_test_stage *stage, rt_seat seat, bool is_reliable);

/* Moves what the seat has been sent to its inbox. */
void rt_stage_deliver(rt_test_stage *stage, rt_seat seat);
void rt_stage_clear_inbox(rt_test_stage *stage, rt_seat seat);

#endif
