/* Changes every kind of field at random, and after each tick tells all what it holds, as JSON. */
#include "pond.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static void join(rt_room *room, rt_seat seat)
{
    Boat *boat = Boat_spawn(room, seat);
    snprintf(boat->name, sizeof boat->name, "%s", rt_seat_name(room, seat));
}

static void row(Boat *boat, const Input *input, const Step *step)
{
    boat->x = rt_clamp(boat->x + (float)input->row * 7 * step->dt, -64, 64);
}

static Spot any_spot(rt_room *room)
{
    return (Spot){rt_random_int(room, -20, 20), rt_random_int(room, -20, 20)};
}

static void change_wake(rt_room *room, Fish *fish)
{
    if (rt_random_chance(room, 0.2F))
        (void)RT_PUSH(fish->wake, any_spot(room));
    if (fish->wake.count > 0 && rt_random_chance(room, 0.1F))
        fish->wake.items[rt_random_int(room, 0, (int32_t)fish->wake.count - 1)].y =
            any_spot(room).y;
    if (fish->wake.count > 4 && rt_random_chance(room, 0.2F))
        memmove(fish->wake.items, fish->wake.items + 1, --fish->wake.count * sizeof(Spot));
    if (rt_random_chance(room, 0.1F) && !RT_PUSH(fish->scales, (uint8_t)rt_tick(room)))
        fish->scales.items[rt_random_int(room, 0, 9)]++;
}

static void swim(rt_room *room, Fish *fish)
{
    if (rt_random_chance(room, 0.05F)) {
        fish->mood = rt_random_int(room, 0, Mood_COUNT - 1);
        fish->speed = fish->mood == Mood_asleep ? 0 : rt_random_float(room, -1, 1);
        fish->weight = rt_random_float(room, -1e6F, 1e6F);
        fish->follows = fish->mood == Mood_hungry ? fish->id : 0;
    }
    fish->speed *= fish->mood == Mood_hungry ? 1.01F : 1;
    fish->x = rt_clamp(fish->x + fish->speed, 0, 200);
    fish->heading += fish->speed;
    if (rt_random_chance(room, 0.01F)) {
        fish->x = rt_random_float(room, 0, 200);
        rt_teleport(room, fish);
    }
    change_wake(room, fish);
}

__attribute__((format(printf, 2, 3))) static void say(Truth *truth, const char *format, ...)
{
    size_t used = strlen(truth->json);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(truth->json + used, sizeof truth->json - used, format, arguments);
    va_end(arguments);
}

/* Every list ends with a comma, which the test takes out. */
static void tell_truth(rt_room *room)
{
    static const char *const moods[] = {"calm", "hungry", "asleep"};
    const State *state = State_of(room);
    Truth truth = {.tick = (int32_t)rt_tick(room)};
    say(&truth, "{\"state\":{\"stirs\":%d,\"notice\":\"%s\",\"census\":[", state->stirs,
        state->notice);
    for (uint32_t i = 0; i < state->census.count; i++)
        say(&truth, "{\"key\":%d,\"value\":{\"x\":%d,\"y\":%d}},", state->census.items[i].key,
            state->census.items[i].value.x, state->census.items[i].value.y);
    say(&truth, "]},\"Boat\":[");
    RT_EACH(Boat, boat, room)
        say(&truth,
            "{\"id\":%u,\"owner\":%d,\"team\":%d,\"x\":%f,\"name\":\"%s\",\"bait\":%d,\"plan\":%d}"
            ",",
            boat->id, boat->owner, boat->team, boat->x, boat->name, boat->bait, boat->plan);
    say(&truth, "],\"Fish\":[");
    RT_EACH(Fish, fish, room) {
        say(&truth,
            "{\"id\":%u,\"owner\":%d,\"team\":%d,\"mood\":\"%s\",\"x\":%f,\"heading\":%f,"
            "\"weight\":%.17g,\"follows\":%u,\"wake\":[",
            fish->id, fish->owner, fish->team, moods[fish->mood], fish->x, fish->heading,
            fish->weight, fish->follows);
        for (uint32_t i = 0; i < fish->wake.count; i++)
            say(&truth, "{\"x\":%d,\"y\":%d},", fish->wake.items[i].x, fish->wake.items[i].y);
        say(&truth, "],\"scales\":[");
        for (uint32_t i = 0; i < fish->scales.count; i++)
            say(&truth, "%d,", fish->scales.items[i]);
        say(&truth, "]},");
    }
    say(&truth, "]}");
    Truth_send(room, rt_to_all(), &truth);
}

static void tick(rt_room *room)
{
    State *state = State_of(room);
    state->stirs++;
    int32_t key = rt_random_int(room, 0, 9);
    Spot *spot = rt_random_chance(room, 0.7F) ? State_census_put(state, key) : NULL;
    if (spot)
        *spot = any_spot(room);
    else
        State_census_remove(state, key);
    RT_EACH(Boat, boat, room) {
        boat->bait = rt_random_int(room, 0, 255);
        boat->plan = boat->luck = rt_random_int(room, 0, 255);
    }
    RT_EACH(Fish, fish, room)
        if (rt_random_chance(room, 0.02F))
            rt_despawn(room, fish);
        else
            swim(room, fish);
    Fish *fry = rt_random_chance(room, 0.3F) ? Fish_spawn(room, RT_NO_SEAT) : NULL;
    if (fry)
        fry->x = rt_random_float(room, 0, 200);
    tell_truth(room);
}

static void post(rt_room *room, rt_seat from, const Post *request, PostReply *reply)
{
    (void)from;
    if (!request->notice[0])
        rt_reject(room, "say something");
    memcpy(State_of(room)->notice, request->notice, sizeof request->notice);
    reply->length = (int32_t)strlen(request->notice);
}

RT_GAME(.join = join, .tick = tick, .steer_Boat = row, .on_Post = post)
