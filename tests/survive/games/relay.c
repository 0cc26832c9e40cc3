/* Built once for each EDITION, with one of the relay's schemas. */
#include "relay.h"

#include <stdlib.h>
#include <unistd.h>

#ifdef FAILS_TO_LOAD
__attribute__((constructor)) static void fail(void)
{
    abort();
}
#endif

static void send_next(rt_room *room, Station *station, int32_t echo)
{
    station->sent++;
    Down_send(room, rt_to_seat(station->owner), &(Down){station->sent, echo});
}

static void join(rt_room *room, rt_seat seat)
{
    State_of(room)->edition = EDITION;
    Station_spawn(room, seat);
}

static void relay(rt_room *room, rt_seat seat, const Up *message)
{
    State_of(room)->edition = EDITION;
    State_of(room)->total++;
    send_next(room, Station_of(room, seat), message->number);
}

#if defined(TICKLESS) || defined(FAILS_TO_CARRY)
static void save(rt_room *room)
{
    (void)room;
}
#endif

#ifdef TICKLESS
static void load(rt_room *room, const void *bytes, size_t size)
{
    (void)room, (void)bytes, (void)size;
    if (getenv("RELAY_LOADS_SLOWLY"))
        usleep(300000);
}

RT_GAME(.join = join, .save = save, .load = load, .on_Up = relay)
#else
static void tick(rt_room *room)
{
    RT_EACH(Station, station, room)
        if (rt_random_chance(room, 0.25F))
            send_next(room, station, 0);
}

#ifdef FAILS_TO_CARRY

static void load(rt_room *room, const void *bytes, size_t size)
{
    (void)room, (void)bytes, (void)size;
    abort();
}

RT_GAME(.join = join, .tick = tick, .save = save, .load = load, .on_Up = relay)
#else
RT_GAME(.join = join, .tick = tick, .on_Up = relay)
#endif
#endif
