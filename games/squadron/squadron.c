/* A game's course: gathering, boarding, the flight and its ending. */
#include "rules.h"

#include <stdio.h>

enum { BOARDING_TICKS = 5 * TICKS_A_SECOND, SEAT_HOLD_MS = 15000, SURVIVAL_POINTS = 1000 };

static void enter(rt_room *room, Phase phase)
{
    State_of(room)->phase = phase;
    State_of(room)->phase_ticks = 0;
}

static void create(rt_room *room)
{
    rt_hold_seats(room, SEAT_HOLD_MS, false);
}

static void join(rt_room *room, rt_seat seat)
{
    Pilot *pilot = Pilot_spawn(room, seat);
    RT_SET_TEXT(pilot->name, rt_seat_name(room, seat));
    if (!pilot->name[0])
        snprintf(pilot->name, sizeof pilot->name, "Pilot %d", seat + 1);
}

static void start(rt_room *room, rt_seat from, const Start *message)
{
    (void)from, (void)message;
    State *state = State_of(room);
    if (state->phase == Phase_boarding || state->phase == Phase_flying)
        return;
    rt_lock(room, true);
    enter(room, Phase_boarding);
    state->score = state->progress = 0;
    RT_EACH(Pilot, pilot, room) {
        pilot->score = 0;
        pilot->aboard = false;
        Ship *ship = Ship_spawn(room, pilot->owner);
        ship->x = 100;
        ship->y = (float)(150 * (pilot->owner + 1));
    }
}

static void come_aboard(rt_room *room, rt_seat from, const Aboard *message)
{
    (void)message;
    Pilot_of(room, from)->aboard = true;
}

static void disband(rt_room *room, rt_seat from, const Disband *message)
{
    (void)from, (void)message;
    rt_close(room, "A pilot has ended the game.");
}

static void board(rt_room *room)
{
    bool is_everyone_aboard = true;
    RT_EACH(Pilot, pilot, room)
        is_everyone_aboard &= pilot->aboard;
    if (is_everyone_aboard || State_of(room)->phase_ticks >= BOARDING_TICKS) {
        enter(room, Phase_flying);
        lay_first_terrain(room);
    }
}

static void finish(rt_room *room, Phase ending)
{
    enter(room, ending);
    RT_EACH(Ship, ship, room)
        award(room, ship->owner, SURVIVAL_POINTS);
    RT_EACH(Pilot, pilot, room)
        if (pilot->score > 0)
            rt_submit_score(room, "score", pilot->owner, pilot->score, 0);
    static const uint32_t field[] = {Ship_TYPE, Laser_TYPE, Enemy_TYPE, Bullet_TYPE, Terrain_TYPE};
    for (size_t i = 0; i < sizeof field / sizeof *field; i++)
        rt_despawn_all(room, field[i]);
}

static void fly(rt_room *room)
{
    State *state = State_of(room);
    unroll_level(room, state->phase_ticks);
    bool is_unrolled = state->phase_ticks >= level_ticks(room);
    state->progress = is_unrolled ? 100 : 100 * state->phase_ticks / level_ticks(room);
    if (Ship_count(room) == 0)
        finish(room, Phase_lost);
    else if (is_unrolled && Enemy_count(room) == 0)
        finish(room, Phase_won);
}

static void tick(rt_room *room)
{
    State *state = State_of(room);
    if (state->phase != Phase_boarding && state->phase != Phase_flying)
        return;
    state->phase_ticks++;
    fight(room);
    if (state->phase == Phase_boarding)
        board(room);
    else
        fly(room);
}

static void tell_of_rank(rt_room *room, const rt_answer *answer)
{
    if (answer->outcome == RT_OUTCOME_DONE && answer->seat != RT_NO_SEAT)
        Ranked_send(room, rt_to_seat(answer->seat), &(Ranked){0});
}

RT_GAME(.create = create, .join = join, .tick = tick, .answer = tell_of_rank,
        .steer_Ship = steer_ship, .move_Laser = move_laser, .move_Enemy = move_enemy,
        .move_Bullet = move_bullet, .move_Terrain = move_terrain, .on_Start = start,
        .on_Aboard = come_aboard, .on_Disband = disband)
