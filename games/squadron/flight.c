/* How everything moves, and how a ship charges and fires. */
#include "rules.h"

enum { COOL_DOWN_TICKS = 6, FULL_TICKS = 96, MUZZLE_X = 50 };
/* The network may bring two shots closer together than they were fired. */
enum { CLAIM_SLACK_TICKS = 6 };

static Size size_after(int32_t ticks)
{
    static const int32_t needs[Size_COUNT] = {0, 24, 60, FULL_TICKS};
    Size size = Size_full;
    while (ticks < needs[size])
        size--;
    return size;
}

static void fire(Ship *ship, Size claim, const Step *step)
{
    Size charged = size_after(ship->charge_ticks);
    Size possible = size_after(ship->rested_ticks + CLAIM_SLACK_TICKS);
    Size granted = rt_min_int(claim, possible);
    ship->charge_ticks = ship->rested_ticks = 0;
    Laser *laser = Laser_launch(step);
    if (!laser)
        return;
    laser->x = ship->x + MUZZLE_X;
    laser->y = ship->y;
    laser->size = rt_max_int(charged, granted);
}

/* Gives the direction in which it could go. */
static int32_t slide(float *at, int32_t direction, float limit, const Step *step)
{
    *at = rt_clamp(*at + (float)(direction * SHIP_SPEED) * step->dt, 0, limit);
    return *at == 0 || *at == limit ? 0 : direction;
}

void steer_ship(Ship *ship, const Input *input, const Step *step)
{
    ship->dx = slide(&ship->x, input->dx, FIELD_WIDTH - SHIP_WIDTH, step);
    ship->dy = slide(&ship->y, input->dy, FIELD_HEIGHT - SHIP_HEIGHT, step);
    ship->rested_ticks += ship->rested_ticks < FULL_TICKS;
    if (input->fire)
        ship->charge_ticks += ship->charge_ticks < FULL_TICKS;
    else if (ship->charge_ticks > 0 && ship->rested_ticks >= COOL_DOWN_TICKS)
        fire(ship, input->claim, step);
}

void move_laser(Laser *laser, const Step *step)
{
    laser->x += LASER_SPEED * step->dt;
}

void move_enemy(Enemy *enemy, const Step *step)
{
    enemy->x -= ENEMY_SPEED * step->dt;
}

void move_bullet(Bullet *bullet, const Step *step)
{
    bullet->x += bullet->dx * BULLET_SPEED * step->dt;
    bullet->y += bullet->dy * BULLET_SPEED * step->dt;
}

void move_terrain(Terrain *terrain, const Step *step)
{
    terrain->x -= TERRAIN_SPEED * step->dt;
}
