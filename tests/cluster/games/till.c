#include "till.h"

static void tick(rt_room *room)
{
    State_of(room)->ticks++;
}

static void count(rt_room *room, rt_seat seat, const Count *message)
{
    (void)seat;
    State_of(room)->asked += message->amount;
    rt_add_to_counter(room, RT_WHOLE_GAME, "total", message->amount, message->amount);
}

static void answer(rt_room *room, const rt_answer *given)
{
    State *state = State_of(room);
    state->answered += given->tag;
    state->failures += given->outcome != RT_OUTCOME_DONE;
    state->total = (int32_t)given->amount;
}

static void set_motto(rt_room *room, rt_seat seat, const Motto *message)
{
    (void)seat;
    RT_SET_TEXT(State_of(room)->motto, message->text);
}

RT_GAME(.tick = tick, .answer = answer, .on_Count = count, .on_Motto = set_motto)
