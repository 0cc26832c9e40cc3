/* The arena and crowd workloads. A crowd's side is the value of CROWD. */
#ifdef CROWD
#include "crowd.h"
enum { SIDE = CROWD, SEATS = 500 };
#else
#include "arena.h"
enum { SIDE = 1024, SEATS = 16 };
#endif

static const float units_per_s = 6;

static void turn(Mover *mover, int32_t heading, float dt)
{
    mover->heading = heading & 255;
    float angle = (float)mover->heading * (RT_PI / 128);
    mover->stride_x = rt_cos(angle) * units_per_s * dt;
    mover->stride_y = rt_sin(angle) * units_per_s * dt;
}

static void create(rt_room *room)
{
    for (int32_t i = 0; i < Mover_MAX; i++) {
        Mover *mover = Mover_spawn(room, RT_NO_SEAT);
        mover->x = rt_random_float(room, 0, SIDE);
        mover->y = rt_random_float(room, 0, SIDE);
        mover->kind = i % 4;
        mover->is_seats = i < SEATS;
        turn(mover, rt_random_int(room, 0, 255), rt_dt(room));
    }
}

static void join(rt_room *room, rt_seat seat)
{
    RT_EACH(Mover, mover, room)
        if (mover->is_seats && mover->owner == RT_NO_SEAT) {
            mover->owner = seat;
            return;
        }
}

static void leave(rt_room *room, rt_seat seat, rt_reason reason)
{
    (void)reason;
    Mover_of(room, seat)->owner = RT_NO_SEAT;
}

static void steer(Mover *mover, const Input *input, const Step *step)
{
    if (input->heading != mover->asked)
        turn(mover, input->heading, step->dt);
    mover->asked = input->heading;
}

static void move(Mover *mover, const Step *step)
{
    mover->x += mover->stride_x;
    mover->y += mover->stride_y;
    if (mover->x < 0 || mover->x > SIDE) {
        mover->x = mover->x < 0 ? -mover->x : 2 * SIDE - mover->x;
        turn(mover, 128 - mover->heading, step->dt);
    }
    if (mover->y < 0 || mover->y > SIDE) {
        mover->y = mover->y < 0 ? -mover->y : 2 * SIDE - mover->y;
        turn(mover, -mover->heading, step->dt);
    }
}

static void tick(rt_room *room)
{
    RT_EACH(Mover, mover, room) {
        if (!mover->is_seats && rt_random_chance(room, 0.05F))
            turn(mover, rt_random_int(room, 0, 255), rt_dt(room));
        if (rt_random_chance(room, 0.01F))
            mover->hp = rt_random_int(room, 0, 100);
    }
}

RT_GAME(.create = create, .join = join, .leave = leave, .tick = tick, .steer_Mover = steer,
        .move_Mover = move)
