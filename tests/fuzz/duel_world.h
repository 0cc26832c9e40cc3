/* What the fuzzers of the server and the client share: a simulation in which honest ends play, so
 * that made-up bytes meet connections in every state. */
#ifndef RT_TESTS_FUZZ_DUEL_WORLD_H
#define RT_TESTS_FUZZ_DUEL_WORLD_H

#include "client/core.h"
#include "duel.h"
#include "server/hosting.h"
#include "server/sim.h"

#include <math.h>

enum { MAX_STEPS = 40 };

static void join(rt_room *room, rt_seat seat)
{
    Ship_spawn(room, seat)->x = (float)seat * 40;
}

static void tick(rt_room *room)
{
    State_of(room)->clock += 0.1F;
    RT_EACH(Ship, ship, room)
        rt_rewind(room, ship->owner, ship, &(Ship){0});
    RT_EACH(Shot, shot, room)
        if (shot->y > 20)
            rt_despawn(room, shot);
}

static void steer(Ship *ship, const Input *input, const Step *step)
{
    RT_ASSERT(input->dx >= -1 && input->dx <= 1 && (uint32_t)input->stance < Stance_COUNT,
              "an input is in range");
    ship->x = rt_clamp(ship->x + (float)input->dx * step->options->speed, 0, 100);
    ship->facing = input->aim;
    Shot *shot = input->fire ? Shot_launch(step) : NULL;
    if (shot)
        shot->x = ship->x;
}

static void fly(Shot *shot, const Step *step)
{
    shot->y = rt_clamp(shot->y + 90 * step->dt, 0, 100);
}

static void on_plan(rt_room *room, rt_seat from, const Plan *plan)
{
    RT_ASSERT(plan->marks.count <= 3, "a list is within its `max`");
    Ship *ship = Ship_of(room, from);
    News news;
    memcpy(&ship->plan, &plan->marks, sizeof ship->plan);
    memcpy(&news.marks, &plan->marks, sizeof news.marks);
    ship->target = plan->target;
    News_send(room, rt_to_all(), &news);
}

static void on_wave(rt_room *room, rt_seat from, const Wave *wave)
{
    RT_ASSERT(isfinite(wave->strength), "a float is finite");
    Spark_send(room, rt_to_others(from), &(Spark){wave->strength});
}

static void on_score(rt_room *room, rt_seat from, const Score *score, ScoreReply *reply)
{
    int32_t *total = State_scores_put(State_of(room), score->who);
    if (total)
        reply->total = *total = (*total + 1) % 100;
    if (strcmp(score->who, "k") == 0)
        rt_kick(room, from, "as you wish");
}

RT_GAME(.join = join, .tick = tick, .steer_Ship = steer, .move_Shot = fly, .on_Plan = on_plan,
        .on_Wave = on_wave, .on_Score = on_score);

static const rt_game tickless_game = {RT_GAME_ABI,
                                      "game duel\ntick none\nseats 3\nspectators 1\n"
                                      "state { moves: list max 9 of int 0..8 }\n"
                                      "message Move from client rate 3/s { cell: int 0..8 }\n"
                                      "request Undo {} reply { done: bool }\n",
                                      NULL};

static inline rt_sim *start_duel(const rt_game *game)
{
    rt_sim *sim = rt_sim_create(&(rt_sim_desc){.seed = 1});
    RT_ASSERT(rt_sim_add_game(sim, game, NULL) == RT_OK, "the game loads");
    return sim;
}

static inline rt_sim_client *enter_duel(rt_sim *sim, rt_client_desc desc)
{
    desc.game = "duel";
    rt_sim_client *client = rt_sim_connect(sim, &desc, NULL);
    client->autoplays = true;
    return client;
}

/* A byte of length, and that many bytes or as many as are left. */
static inline rt_bytes take_bytes(rt_reader *in)
{
    size_t size = rt_read_bits(in, 8);
    return rt_read_span(in, RT_MIN(size, rt_bits_left(in) / 8));
}

static inline rt_bytes seal_plaintext(rt_seal *seal, rt_writer *out, rt_bytes plain)
{
    rt_seal_begin(seal, out);
    rt_write_bytes(out, plain.data, plain.size);
    return rt_seal_end(seal, out);
}

#endif
