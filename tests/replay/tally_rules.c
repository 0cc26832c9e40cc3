#include "tally.h"

#include <stdlib.h>
#include <string.h>

#ifndef STRIDE
#define STRIDE 0.125F
#endif

static void load(rt_room *room, const void *bytes, size_t size)
{
    rt_attach(room, memcpy(malloc(size), bytes, size));
}

static void create(rt_room *room)
{
    load(room, &(int32_t){0}, sizeof(int32_t));
    State_of(room)->seal.count = 3;
    memcpy(State_of(room)->seal.items, "abc", 3);
}

static void save(rt_room *room)
{
    rt_save(room, rt_attached(room), sizeof(int32_t));
}

static void release(rt_room *room)
{
    free(rt_attached(room));
}

static void join(rt_room *room, rt_seat seat)
{
    Dot *dot = Dot_spawn(room, seat);
    dot->secret = seat + 1;
    State_of(room)->last = dot->id;
}

static void steer(Dot *dot, const Input *input, const Step *step)
{
    (void)step;
    dot->x += (float)(input->speed + 1) * STRIDE;
}

static void tick(rt_room *room)
{
    State_of(room)->ticks = ++*(int32_t *)rt_attached(room);
}

static void on_poke(rt_room *room, rt_seat from, const Poke *poke)
{
    State *state = State_of(room);
    if (strcmp(poke->word, "boom") == 0)
        abort();
    state->pokes.count = state->recent.count = 1;
    state->pokes.items[0].key = from;
    state->pokes.items[0].value++;
    RT_SET_TEXT(state->recent.items[0], poke->word);
    Poked_send(room, rt_to_all(), &(Poked){from});
}

RT_GAME(.create = create, .save = save, .load = load, .release = release, .join = join,
        .tick = tick, .steer_Dot = steer, .on_Poke = on_poke)
