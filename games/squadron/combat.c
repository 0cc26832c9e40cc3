/* What hits what, the enemies' fire, and the score. */
#include "rules.h"

#include <math.h>

enum { RELOAD_TICKS = 105, KILL_POINTS = 100 };
enum { LASER_END_X = 2000, ENEMY_END_X = -100, TERRAIN_END_X = -400 };

typedef struct Box {
    float x, y, width, height;
} Box;

static bool overlap(Box a, Box b)
{
    return a.x < b.x + b.width && b.x < a.x + a.width && a.y < b.y + b.height &&
           b.y < a.y + a.height;
}

static Box box_of_ship(const Ship *ship)
{
    return (Box){ship->x, ship->y, SHIP_WIDTH, SHIP_HEIGHT};
}

static bool touches_terrain(rt_room *room, Box box)
{
    RT_EACH(Terrain, terrain, room)
        if (overlap(box, (Box){terrain->x, terrain->y, terrain->width, terrain->height}))
            return true;
    return false;
}

void award(rt_room *room, rt_seat seat, int32_t points)
{
    Pilot_of(room, seat)->score += points;
    State_of(room)->score += points;
}

static void wreck(rt_room *room, Ship *ship)
{
    Explosion_send(room, rt_to_all(), &(Explosion){ship->x, ship->y, true});
    rt_despawn(room, ship);
}

/* Each further enemy that one laser destroys is worth more. False once the laser is used up. */
static bool pierce(rt_room *room, Laser *laser)
{
    Box box = {laser->x, laser->y, (float)(32 * (laser->size + 1)),
               laser->size < Size_large ? 24 : 28};
    RT_EACH(Enemy, enemy, room) {
        if (!overlap(box, (Box){enemy->x + 16, enemy->y + 16, 32, 32}))
            continue;
        Explosion_send(room, rt_to_all(), &(Explosion){enemy->x, enemy->y, false});
        rt_despawn(room, enemy);
        award(room, laser->owner, KILL_POINTS * ++laser->kills);
        if (laser->kills > laser->size)
            return false;
    }
    return laser->x <= LASER_END_X && !touches_terrain(room, box);
}

static void shoot_at(rt_room *room, const Enemy *enemy, const Ship *ship)
{
    float dx = ship->x - enemy->x;
    float dy = ship->y - 20 - enemy->y;
    float length = sqrtf(dx * dx + dy * dy);
    Bullet *bullet = Bullet_spawn(room, RT_NO_SEAT);
    if (!bullet)
        return;
    bullet->x = enemy->x - 20;
    bullet->y = enemy->y + 32;
    bullet->dx = length > 0 ? dx / length : -1;
    bullet->dy = length > 0 ? dy / length : 0;
}

/* False once the bullet is spent. */
static bool fly_on(rt_room *room, const Bullet *bullet)
{
    Box box = {bullet->x, bullet->y, 14, 12};
    RT_EACH(Ship, ship, room)
        if (overlap(box, box_of_ship(ship))) {
            wreck(room, ship);
            return false;
        }
    return bullet->x >= 0 && bullet->x <= FIELD_WIDTH && bullet->y >= 0 &&
           bullet->y <= FIELD_HEIGHT && !touches_terrain(room, box);
}

static void tend_enemy(rt_room *room, Enemy *enemy)
{
    if (enemy->x < ENEMY_END_X) {
        rt_despawn(room, enemy);
    } else if (--enemy->reload_ticks == 0) {
        enemy->reload_ticks = RELOAD_TICKS;
        if (enemy->x >= 20) /* or its muzzle has left the field */
            RT_EACH(Ship, ship, room)
                shoot_at(room, enemy, ship);
    }
}

void fight(rt_room *room)
{
    RT_EACH(Laser, laser, room)
        if (!pierce(room, laser))
            rt_despawn(room, laser);
    RT_EACH(Bullet, bullet, room)
        if (!fly_on(room, bullet))
            rt_despawn(room, bullet);
    RT_EACH(Enemy, enemy, room)
        tend_enemy(room, enemy);
    RT_EACH(Ship, ship, room)
        if (touches_terrain(room, box_of_ship(ship)))
            wreck(room, ship);
    RT_EACH(Terrain, terrain, room)
        if (terrain->x < TERRAIN_END_X)
            rt_despawn(room, terrain);
}
