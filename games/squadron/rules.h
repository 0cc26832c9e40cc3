/* What Squadron's files share. Lengths are in pixels, and speeds in pixels a second. */
#ifndef SQUADRON_RULES_H
#define SQUADRON_RULES_H

#include "squadron.h"

enum { TICKS_A_SECOND = 60, FIELD_WIDTH = 1920, FIELD_HEIGHT = 1080 };
enum { SHIP_WIDTH = 64, SHIP_HEIGHT = 32 };
enum {
    SHIP_SPEED = 600,
    LASER_SPEED = 1000,
    ENEMY_SPEED = 100,
    BULLET_SPEED = 500,
    TERRAIN_SPEED = 50,
};

/* flight.c: the steps, which also run ahead on a pilot's client. */
void steer_ship(Ship *ship, const Input *input, const Step *step);
void move_laser(Laser *laser, const Step *step);
void move_enemy(Enemy *enemy, const Step *step);
void move_bullet(Bullet *bullet, const Step *step);
void move_terrain(Terrain *terrain, const Step *step);

/* combat.c */
void fight(rt_room *room);
void award(rt_room *room, rt_seat seat, int32_t points);

/* level.c: `tick` counts from the level's start. */
void lay_first_terrain(rt_room *room);
void unroll_level(rt_room *room, int32_t tick);
/* When the last enemy has come. */
int32_t level_ticks(const rt_room *room);

#endif
