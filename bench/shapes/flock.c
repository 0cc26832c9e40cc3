#include "flock.h"

static const float gust = 200, drag = 1, pull = 0.2F, turnover = 0.005F;

static void fly(rt_room *room, float *place, float *speed, int32_t push)
{
    float force = rt_random_float(room, -gust, gust) + gust * (float)push;
    *speed += (force - *speed * drag - *place * pull) * rt_dt(room);
    *place = rt_clamp(*place + *speed * rt_dt(room), -512, 512);
}

static void tick(rt_room *room)
{
    const Input *wind = Input_of(room, 0);
    RT_EACH(Bird, bird, room) {
        fly(room, &bird->x, &bird->speed_x, wind->push_x);
        fly(room, &bird->y, &bird->speed_y, wind->push_y);
        fly(room, &bird->z, &bird->speed_z, 0);
        bird->facing = rt_atan2(bird->speed_y, bird->speed_x);
        if (rt_random_chance(room, turnover))
            rt_despawn(room, bird);
    }
    for (Bird *bird; (bird = Bird_spawn(room, RT_NO_SEAT));) {
        bird->x = rt_random_float(room, -400, 400);
        bird->y = rt_random_float(room, -400, 400);
    }
}

RT_GAME(.tick = tick)
