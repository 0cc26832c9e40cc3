#undef NDEBUG
#include "trap.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

static volatile int endless = 1;

static int descend(const volatile char *above)
{
    volatile char frame[1024] = {above[0]};
    return endless ? descend(frame) + frame[1] : 0;
}

static void fail(rt_room *room, Fault fault)
{
    volatile int *volatile nowhere = NULL;
    State_of(room)->total += 1000;
    assert(fault != Fault_assertion);
    if (fault == Fault_segfault)
        *nowhere = 1; /* NOLINT(clang-analyzer-core.NullDereference) */
    if (fault == Fault_exit)
        exit(0);
    if (fault == Fault_overflow)
        descend("");
    for (volatile char *at = (char *)State_of(room); fault == Fault_scribble && endless; at++)
        *at = 'x';
    while (endless)
        continue;
}

static void fail_in(rt_room *room, Place place)
{
    const State *state = State_of(room);
    if (state->place == place)
        fail(room, state->fault);
}

static void create(rt_room *room)
{
    State_of(room)->place = Options_of(room)->place;
    fail_in(room, Place_create);
}

static void join(rt_room *room, rt_seat seat)
{
    (void)seat;
    fail_in(room, Place_join);
}

static void tick(rt_room *room)
{
    if (rt_tick(room) == (uint32_t)State_of(room)->due)
        fail_in(room, Place_tick);
    fail_in(room, Place_every_tick);
    State_of(room)->ticks++;
}

static void ring(rt_room *room, int32_t tag, uint32_t subject)
{
    (void)tag, (void)subject;
    fail_in(room, Place_timer);
}

static void save(rt_room *room)
{
    fail_in(room, Place_save);
}

static void load(rt_room *room, const void *bytes, size_t size)
{
    (void)room, (void)bytes, (void)size;
}

static void spring(rt_room *room, rt_seat seat, const Spring *request, SpringReply *reply)
{
    (void)seat, (void)reply;
    if (strcmp(request->word, "I mean it") != 0)
        return;
    State *state = State_of(room);
    state->place = request->place;
    state->fault = request->fault;
    state->due = (int32_t)rt_tick(room) + 3;
    rt_after(room, 100, 0, 0);
    fail_in(room, Place_message);
}

static void add(rt_room *room, rt_seat seat, const Add *request, AddReply *reply)
{
    (void)seat;
    reply->total = State_of(room)->total += request->amount;
}

static void finish(rt_room *room, rt_seat seat, const Finish *message)
{
    (void)seat;
    if (strcmp(message->word, "I mean it") == 0)
        rt_close(room, "the match is over");
}

RT_GAME(.create = create, .join = join, .tick = tick, .timer = ring, .save = save, .load = load,
        .on_Spring = spring, .on_Add = add, .on_Finish = finish)
