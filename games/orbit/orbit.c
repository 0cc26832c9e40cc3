/* The match: who flies for whom, respawns and rounds. */
#include "rules.h"

enum { SEAT_HOLD_MS = 30000, INTERVAL_MS = 8500 };
enum { SHIPS_WITH_TEAMS = 10, SHIPS_IN_FREE_FOR_ALL = 8, MOST_INVASION_PEOPLE = 6 };

static const float launch_throttle = 0.6F;

static bool is_invasion(const rt_room *room)
{
    return Options_of(room)->mode == Mode_invasion && Options_of(room)->bots;
}

/* An invasion has three bots for two people, and never too few for the three roles. */
static void call_bots(rt_room *room)
{
    const Options *options = Options_of(room);
    uint32_t people = 0;
    RT_EACH_SEAT(seat, room)
        people += !rt_is_bot(room, seat);
    if (is_invasion(room)) {
        rt_fill_with_bots(room, people + (people < 2 ? 3 : people + (people + 1) / 2));
        rt_lock(room, people >= MOST_INVASION_PEOPLE);
    } else if (options->bots) {
        rt_fill_with_bots(room, options->mode == Mode_free_for_all ? SHIPS_IN_FREE_FOR_ALL
                                                                   : SHIPS_WITH_TEAMS);
    }
}

/* After people have left, the next to start from the larger team changes sides. */
static void balance_teams(rt_room *room, const Ship *ship)
{
    if (ship->team == RT_NO_TEAM || is_invasion(room))
        return;
    int32_t lead = 0;
    RT_EACH_SEAT(seat, room)
        lead += rt_team(room, seat) == ship->team ? 1 : -1;
    if (lead > 1)
        rt_set_team(room, ship->owner, ship->team == ALLIANCE ? REBELS : ALLIANCE);
}

/* In front of the team's base, or without teams on a ring around the middle. */
static Vector starting_point(rt_room *room, int32_t team)
{
    float across = rt_random_float(room, -1, 1);
    float height = rt_random_float(room, 900, 2100);
    if (team == RT_NO_TEAM)
        return (Vector){4500 * rt_sin(across * RT_PI), height, 4500 * rt_cos(across * RT_PI)};
    return (Vector){1800 * across, height, bodies[team].at.z * 0.75F};
}

static void respawn(rt_room *room, Ship *ship)
{
    balance_teams(room, ship);
    score_of(room, ship)->side = ship->team;
    ship->at = starting_point(room, ship->team);
    ship->facing = level_towards(scaled(ship->at, -1));
    ship->throttle = launch_throttle;
    ship->velocity = scaled(nose(ship->facing), launch_throttle * TOP_SPEED);
    ship->pitch_rate = ship->yaw_rate = ship->roll_rate = 0;
    ship->hull = FULL_HULL;
    ship->shields = FULL_SHIELDS;
    ship->safe_s = SAFE_S;
    ship->respawn_s = ship->evade_s = 0;
    ship->alive = true;
    ship->armed = State_of(room)->winner == RT_NO_TEAM;
    rt_teleport(room, ship);
}

static void create(rt_room *room)
{
    State_of(room)->moon = bodies[MOON].at;
    State_of(room)->moon_radius = bodies[MOON].radius;
    for (int32_t team = ALLIANCE; team <= REBELS; team++) {
        Base *base = Base_spawn(room, RT_NO_SEAT);
        base->team = Options_of(room)->mode == Mode_free_for_all ? RT_NO_TEAM : team;
        base->at = bodies[team].at;
        base->radius = bodies[team].radius;
        base->on_moon = team == MOON_BASE;
    }
    rt_hold_seats(room, SEAT_HOLD_MS, true);
}

static void join(rt_room *room, rt_seat seat)
{
    bool is_bot = rt_is_bot(room, seat);
    if (Options_of(room)->mode == Mode_free_for_all)
        rt_set_team(room, seat, RT_NO_TEAM);
    else if (is_invasion(room))
        rt_set_team(room, seat, is_bot ? REBELS : ALLIANCE);
    Ship *ship = Ship_spawn(room, seat);
    ship->role = is_bot ? choose_role(room, ship) : Role_pilot;
    enlist(room, ship);
    respawn(room, ship);
    if (!is_bot)
        call_bots(room);
}

static void leave(rt_room *room, rt_seat seat, rt_reason reason)
{
    (void)reason;
    discharge(room, Ship_of(room, seat));
    if (!rt_is_bot(room, seat))
        call_bots(room);
}

static void end_round(rt_room *room, int32_t winner)
{
    State_of(room)->winner = winner;
    RT_EACH(Ship, ship, room)
        ship->armed = false;
    rt_despawn_all(room, Shot_TYPE);
    rt_after(room, INTERVAL_MS, 0, 0);
}

static void start_round(rt_room *room, int32_t tag, uint32_t subject)
{
    (void)tag, (void)subject;
    State_of(room)->winner = RT_NO_TEAM;
    RT_EACH(Base, base, room)
        base->health = FULL_BASE;
    RT_EACH(Ship, ship, room)
        respawn(room, ship);
}

/* Each of two ships that touch bounces off the point between them. */
static void bounce_ships(rt_room *room)
{
    RT_EACH(Ship, ship, room)
        RT_EACH(Ship, other, room)
            if (ship < other && ship->alive && other->alive &&
                distance(ship->at, other->at) < 2 * SHIP_RADIUS) {
                Body middle = {moved(ship->at, between(ship->at, other->at), 0.5F), 0};
                bounce(ship, middle);
                bounce(other, middle);
            }
}

static void tend(rt_room *room, Ship *ship)
{
    float dt = rt_dt(room);
    count_down(&ship->safe_s, dt);
    count_down(&ship->evade_s, dt);
    count_down(&ship->respawn_s, dt);
    if (ship->alive)
        recharge(ship, dt);
    else if (ship->respawn_s == 0)
        respawn(room, ship);
    ship->away = rt_is_away(room, ship->owner);
    rt_look_from(room, ship->owner, (rt_point){ship->at.x, ship->at.y, ship->at.z});
}

static void tick(rt_room *room)
{
    bounce_ships(room);
    RT_EACH(Ship, ship, room)
        tend(room, ship);
    land_shots(room);
    RT_EACH(Base, base, room)
        if (base->health == 0 && State_of(room)->winner == RT_NO_TEAM)
            end_round(room, base->team == ALLIANCE ? REBELS : ALLIANCE);
}

RT_GAME(.create = create, .join = join, .leave = leave, .tick = tick, .timer = start_round,
        .answer = take_career, .think = think, .steer_Ship = fly, .move_Shot = move_shot)
