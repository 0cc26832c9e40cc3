/* The game's numbers, and what its files share. A ship is about 200 units wide. */
#ifndef ORBIT_RULES_H
#define ORBIT_RULES_H

#include "vector.h"

enum { ALLIANCE, REBELS };
enum { FULL_HULL = 120, FULL_SHIELDS = 80, SHOT_DAMAGE = 30, FULL_BASE = 400 };
enum { TOP_SPEED = 1500, SHOT_SPEED = 5000, SHIP_RADIUS = 90, SHOT_RADIUS = 25 };
enum { RESPAWN_S = 6, SAFE_S = 2, RECHARGE_WAIT_S = 11, EVADE_S = 2, SHOT_LIFE_S = 2 };
enum { BOUNDARY_RADIUS = 14000 };

typedef struct Body {
    Vector at;
    float radius;
} Body;

/* What ships bounce off and shots end on. A team's base has the team's number. */
enum { STATION = ALLIANCE, MOON_BASE = REBELS, MOON, BODY_COUNT };
extern const Body bodies[BODY_COUNT];

static inline bool are_enemies(int32_t team, int32_t other_team)
{
    return team == RT_NO_TEAM || team != other_team;
}

static inline void count_down(float *left_s, float dt)
{
    *left_s = *left_s > dt ? *left_s - dt : 0;
}

/* ---- flight.c: the steps, which also run ahead on the owner's client ---- */

void fly(Ship *ship, const Input *input, const Step *step);
void move_shot(Shot *shot, const Step *step);
/* Sets the pitch and yaw that bring the nose round to `goal`. */
void turn_towards(const Ship *ship, Vector goal, Input *input);
/* Puts a ship that overlaps the body back on its surface, and reflects its velocity. */
void bounce(Ship *ship, Body body);

/* ---- combat.c ---- */

/* Ends each shot that has hit something or grown old, and deals its damage. */
void land_shots(rt_room *room);
void recharge(Ship *ship, float dt);

/* ---- bots.c ---- */

Role choose_role(rt_room *room, const Ship *ship);
void think(rt_room *room, rt_seat seat, Input *input);

/* ---- scores.c ---- */

/* Names the ship as no other in the room is named, and gives it a row of the scores. */
void enlist(rt_room *room, Ship *ship);
/* A person's row stays, for as long as there is room for it. */
void discharge(rt_room *room, const Ship *ship);
Score *score_of(rt_room *room, const Ship *ship);
/* In this room's scores, and in both pilots' careers. */
void count_kill(rt_room *room, const Ship *killer, const Ship *victim);
void take_career(rt_room *room, const rt_answer *answer);

#endif
