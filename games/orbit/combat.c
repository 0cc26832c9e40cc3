/* What shots hit, and what that does. Only the server decides. */
#include "rules.h"

static const float shields_per_s = 1000.0F / 60;

/* The first thing in a shot's way during one tick. */
typedef struct Strike {
    Vector from, heading;
    float reach; /* how far the shot gets */
    Ship *ship;
    int body; /* or -1 */
} Strike;

/* Shortens the reach to the sphere, if that is in the way. */
static bool stops_at(Strike *strike, Vector centre, float radius)
{
    Vector offset = between(strike->from, centre);
    float along = dot(offset, strike->heading);
    Vector aside = moved(offset, strike->heading, -along);
    float depth_squared = radius * radius - dot(aside, aside);
    if (depth_squared < 0)
        return false;
    float depth = sqrtf(depth_squared);
    if (along + depth < 0 || along - depth > strike->reach)
        return false;
    strike->reach = along > depth ? along - depth : 0;
    return true;
}

/* Ships are taken where the shooter's screen showed them, so a shot that looks true is. */
static Strike trace(rt_room *room, const Shot *shot)
{
    Vector from = moved(shot->at, shot->velocity, -rt_dt(room));
    Strike strike = {from, direction(from, shot->at), distance(from, shot->at), NULL, -1};
    for (int body = 0; body < BODY_COUNT; body++)
        if (stops_at(&strike, bodies[body].at, bodies[body].radius))
            strike.body = body;
    RT_EACH(Ship, ship, room) {
        Ship seen;
        if (ship->alive && ship->safe_s == 0 && ship->owner != shot->owner &&
            are_enemies(shot->team, ship->team) && rt_rewind(room, shot->owner, ship, &seen) &&
            stops_at(&strike, seen.at, SHIP_RADIUS + SHOT_RADIUS))
            strike.ship = ship;
    }
    return strike;
}

static Pilot pilot_of(const Ship *ship)
{
    Pilot pilot = {.side = ship->team};
    RT_SET_TEXT(pilot.name, ship->name);
    return pilot;
}

static void destroy(rt_room *room, Ship *ship, const Ship *killer)
{
    ship->alive = false;
    ship->velocity = (Vector){0, 0, 0};
    ship->respawn_s = RESPAWN_S;
    count_kill(room, killer, ship);
    Kill_send(room, rt_to_all(), &(Kill){pilot_of(killer), pilot_of(ship), killer->id, ship->id});
}

static void damage_ship(rt_room *room, Ship *ship, const Ship *shooter)
{
    ship->recharge_wait_s = RECHARGE_WAIT_S;
    if (ship->evade_s == 0) {
        ship->evade_s = EVADE_S;
        ship->evades_left = rt_random_chance(room, 0.5F);
    }
    if (ship->shields > 0)
        ship->shields = rt_clamp(ship->shields - SHOT_DAMAGE, 0, FULL_SHIELDS);
    else
        ship->hull = ship->hull > SHOT_DAMAGE ? ship->hull - SHOT_DAMAGE : 0;
    if (ship->hull == 0)
        destroy(room, ship, shooter);
}

/* False for a body that is no base of the shot's enemies. */
static bool damage_base(rt_room *room, int body, const Shot *shot)
{
    RT_EACH(Base, base, room)
        if (base->team == body && base->team != shot->team && base->health > 0) {
            base->health--;
            return true;
        }
    return false;
}

static void land(rt_room *room, const Shot *shot, const Strike *strike)
{
    const Ship *shooter = Ship_of(room, shot->owner);
    Hit hit = {.at = moved(strike->from, strike->heading, strike->reach), .shooter = shooter->id};
    if (strike->ship) {
        hit.ship = strike->ship->id;
        hit.on_shields = strike->ship->shields > 0;
        damage_ship(room, strike->ship, shooter);
    } else if (!damage_base(room, strike->body, shot)) {
        return;
    }
    Hit_send(room, rt_to_all(), &hit);
}

void land_shots(rt_room *room)
{
    RT_EACH(Shot, shot, room) {
        Strike strike = trace(room, shot);
        bool struck = strike.ship || strike.body >= 0;
        if (struck)
            land(room, shot, &strike);
        shot->age_s += rt_dt(room);
        if (struck || shot->age_s > SHOT_LIFE_S)
            rt_despawn(room, shot);
    }
}

void recharge(Ship *ship, float dt)
{
    count_down(&ship->recharge_wait_s, dt);
    if (ship->recharge_wait_s == 0)
        ship->shields = rt_clamp(ship->shields + shields_per_s * dt, 0, FULL_SHIELDS);
}
