/* The course of a game: joining, spawning, crashing and scoring. */
#include "rules.h"

enum {
    RESPAWN_TICKS = 40,
    HOLD_MS = 20000,
    SPAWN_TRIES = 24,
    SPAWN_MARGIN_CELLS = 25, /* from the wall */
    AMPLE_ROAD_CELLS = 90,
    TAKEDOWN_POINTS = 10,
    MAX_SCORE = 999999,
};

/* ---- Spawning ---- */

/* Turns the start to face its longest road. It is worth the distance to the nearest bike or trail,
 * and that road's length as far as it matters. */
static int32_t aim_start(rt_room *room, const Map *map, Corner *start)
{
    Cell cell = {start->x, start->y};
    if (map_at(map, cell) != FREE)
        return 0;
    int32_t nearest = MAX_SIZE;
    int32_t longest = 0;
    for (Heading heading = 0; heading < Heading_COUNT; heading++) {
        int32_t road = free_run(map, cell, heading);
        nearest = rt_min_int(nearest, road);
        if (road > longest) {
            longest = road;
            start->heading = heading;
        }
    }
    RT_EACH(Bike, bike, room)
        nearest = rt_min_int(nearest, distance(cell, bike_cell(bike)));
    return nearest + rt_min_int(longest, AMPLE_ROAD_CELLS);
}

/* The safest of some random places. */
static Corner choose_start(rt_room *room)
{
    Map map;
    survey(room, &map);
    int32_t far = Options_of(room)->size - SPAWN_MARGIN_CELLS;
    Corner chosen = {0};
    int32_t best = -1;
    for (int32_t i = 0; i < SPAWN_TRIES; i++) {
        Corner start = {0};
        start.x = rt_random_int(room, SPAWN_MARGIN_CELLS, far);
        start.y = rt_random_int(room, SPAWN_MARGIN_CELLS, far);
        int32_t worth = aim_start(room, &map, &start);
        if (worth > best) {
            best = worth;
            chosen = start;
        }
    }
    return chosen;
}

void spawn_bike(rt_room *room, rt_seat seat)
{
    Corner start = choose_start(room);
    Bike *bike = Bike_spawn(room, seat);
    bike->trail.items[bike->trail.count++] = start;
    /* Bots need no time to get ready, but the others need a warning. */
    int32_t countdown_ticks = Options_of(room)->countdown_s * CELLS_PER_S;
    bike->odometer = (float)-(rt_is_bot(room, seat) ? countdown_ticks / 3 : countdown_ticks);
    /* Taps that came too late for the last bike are not meant for this one. */
    int32_t last_tap = Input_of(room, seat)->tap;
    bike->tap = last_tap < 0 ? 0 : last_tap;
}

/* ---- Crashing and scoring ---- */

static void award(Rider *rider, int32_t points)
{
    rider->score = rt_min_int(rider->score + points, MAX_SCORE);
    if (!rider->robot)
        rider->earned = rt_min_int(rider->earned + points, MAX_SCORE);
    if (rider->score > rider->best)
        rider->best = rider->score;
}

/* The seat whose trail or bike this one has run into, or WALL, or FREE. */
static int32_t obstacle(rt_room *room, const Map *map, const Bike *bike)
{
    Cell cell = bike_cell(bike);
    if (map_at(map, cell) == WALL || bike->odometer == MAX_ODOMETER)
        return WALL;
    if (bike->odometer <= SHIELD_CELLS)
        return FREE;
    RT_EACH(Bike, other, room)
        if (other != bike && other->odometer > 0 && distance(cell, bike_cell(other)) == 0)
            return other->owner;
    return map_at(map, cell);
}

/* This only asks, so no tick waits for the database. A bot's score is not taken. */
static void end_ride(rt_room *room, Rider *rider, bool crashed)
{
    if (pays_to_ride(room, rider->owner))
        end_round(room, rider, crashed);
    else if (crashed || rider->earned > 0)
        rt_submit_score(room, "survival", rider->owner, rider->earned, SCORE_TAG);
    rider->score = rider->earned = 0;
}

static void take_answer(rt_room *room, const rt_answer *answer)
{
    if (answer->tag != SCORE_TAG)
        settle_purse(room, answer);
    else if (answer->outcome == RT_OUTCOME_DONE && answer->seat != RT_NO_SEAT)
        Ranked_send(room, rt_to_seat(answer->seat), &(Ranked){0});
}

static void crash(rt_room *room, Bike *bike, const Rider *into)
{
    Rider *rider = Rider_of(room, bike->owner);
    Crash news = {rider->id, into ? into->id : 0, (int32_t)bike->odometer, rider->score};
    Crash_send(room, rt_to_all(), &news);
    end_ride(room, rider, true);
    rider->respawn_ticks = pays_to_ride(room, rider->owner) ? 0 : RESPAWN_TICKS;
    rt_despawn(room, bike);
}

static void tick(rt_room *room)
{
    RT_EACH(Rider, rider, room)
        if (rider->respawn_ticks > 0 && --rider->respawn_ticks == 0)
            spawn_bike(room, rider->owner);

    update_player_states(room);

    /* Every bike is judged before any is removed, so that no seat has the edge in a tie. */
    Map map;
    survey(room, &map);
    int32_t hit[Bike_MAX] = {0};
    RT_EACH(Bike, bike, room) {
        int32_t what = hit[bike->owner] = obstacle(room, &map, bike);
        if (what >= 0 && what != bike->owner)
            award(Rider_of(room, what), TAKEDOWN_POINTS);
        if (bike->odometer > 0 && (int32_t)bike->odometer % CELLS_PER_S == 0)
            award(Rider_of(room, bike->owner), 1);
    }
    RT_EACH(Bike, bike, room)
        if (hit[bike->owner] != FREE)
            crash(room, bike, hit[bike->owner] == WALL ? NULL : Rider_of(room, hit[bike->owner]));
}

/* ---- Seats ---- */

static void create(rt_room *room)
{
    rt_fill_with_bots(room, Options_of(room)->bots);
    rt_hold_seats(room, HOLD_MS, true);
}

/* The leaderboard takes the seat's. */
static void set_name(rt_room *room, Rider *rider, const char *name)
{
    RT_SET_TEXT(rider->name, name[0] ? name : "Rider");
    rt_set_seat_name(room, rider->owner, rider->name);
}

static void join(rt_room *room, rt_seat seat)
{
    Rider *rider = Rider_spawn(room, seat);
    rider->robot = rt_is_bot(room, seat);
    set_name(room, rider, rider->robot ? bot_name(seat) : rt_seat_name(room, seat));
    if (pays_to_ride(room, seat))
        open_purse(room, seat);
    else
        spawn_bike(room, seat);
}

static void leave(rt_room *room, rt_seat seat, rt_reason reason)
{
    (void)reason;
    Rider *rider = Rider_of(room, seat);
    if (rider)
        end_ride(room, rider, false);
}

static void hand_over(rt_room *room, rt_seat seat)
{
    Rider *rider = Rider_of(room, seat);
    if (rider)
        rider->robot = rt_is_away(room, seat);
}

static void rename_rider(rt_room *room, rt_seat from, const Rename *message)
{
    Rider *rider = Rider_of(room, from);
    if (rider)
        set_name(room, rider, message->name);
    else
        rt_reject(room, "a spectator has no rider to name");
}

RT_GAME(.create = create, .admit = admit_to_ranked, .join = join, .leave = leave,
        .answer = take_answer, .away = hand_over, .back = hand_over, .tick = tick, .think = think,
        .steer_Bike = ride, .on_Rename = rename_rider, .on_Pay = pay, .on_Refill = refill)
