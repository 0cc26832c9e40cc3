/* Rules that reach outside their room, each build in its own way. */
#include "relay.h"

#include <stdlib.h>
#include <time.h>

#if defined(USES_POINTERS) || defined(SAVES_TOO_LITTLE)
typedef struct world {
    int32_t position, speed;
} world;

static void create(rt_room *room)
{
    rt_attach(room, calloc(1, sizeof(world)));
}

static void tick(rt_room *room)
{
    world *own = rt_attached(room);
    own->speed += rt_random_int(room, 1, 3);
    own->position += own->speed;
    State_of(room)->total = own->position;
}

static void save(rt_room *room)
{
    world saved = *(world *)rt_attached(room);
#ifdef SAVES_TOO_LITTLE
    saved.speed = 0;
#endif
    rt_save(room, &saved, sizeof saved);
}

static void load(rt_room *room, const void *bytes, size_t size)
{
    create(room);
    if (size == sizeof(world))
        *(world *)rt_attached(room) = *(const world *)bytes;
}

static void release(rt_room *room)
{
    free(rt_attached(room));
}

RT_GAME(.create = create, .tick = tick, .save = save, .load = load, .release = release)
#else
static void tick(rt_room *room)
{
#if defined(USES_RAND)
    State_of(room)->total = rand() % 1000000;
#elif defined(USES_TIME)
    State_of(room)->total = (int32_t)(time(NULL) % 1000000);
#elif defined(USES_EXIT)
    (void)room;
    exit(0);
#else
    static int32_t ticks;
    State_of(room)->total = ++ticks;
#endif
}

RT_GAME(.tick = tick)
#endif
