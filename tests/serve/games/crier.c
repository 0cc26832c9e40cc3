#include "crier.h"

#include <time.h>

static void join(rt_room *room, rt_seat seat)
{
    rt_log(room, "%s has come to <%s>", rt_seat_name(room, seat), Options_of(room)->motto);
}

static void cry(rt_room *room, rt_seat seat, const Cry *message)
{
    (void)seat;
    rt_log(room, "somebody cries <%s>", message->text);
}

static void tick(rt_room *room)
{
    State_of(room)->ticks++;
    clock_t end = clock() + (clock_t)Options_of(room)->busy_ms * CLOCKS_PER_SEC / 1000;
    while (clock() < end)
        continue;
}

RT_GAME(.join = join, .tick = tick, .on_Cry = cry)
