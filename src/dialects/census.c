#include "dialects/census.h"

#include "base/heap.h"

#include <stdlib.h>

enum { RETRY_US = 1000000 };

static int by_room(const void *a, const void *b)
{
    uint64_t first = ((const rt_headcount *)a)->room;
    uint64_t second = ((const rt_headcount *)b)->room;
    return (first > second) - (first < second);
}

static void take_list(rt_client *watcher, const rt_room_info *rooms, uint32_t count)
{
    enum { TAKEN = UINT32_MAX };
    rt_census *census = rt_client_user(watcher);
    rt_headcount *listed = RT_NEW(rt_headcount, count + 1);
    census->everyone = 0;
    for (uint32_t i = 0; i < count; i++) {
        listed[i] = (rt_headcount){rooms[i].id, rooms[i].players};
        census->everyone += rooms[i].players;
    }
    qsort(listed, count, sizeof *listed, by_room);
    uint32_t kept = 0;
    for (uint32_t i = 0; i < census->rooms.count; i++) {
        rt_headcount *now =
            bsearch(&census->rooms.items[i], listed, count, sizeof *listed, by_room);
        if (now) {
            census->rooms.items[kept++] = *now;
            now->people = TAKEN;
        }
    }
    census->rooms.count = kept;
    for (uint32_t i = 0; i < count; i++)
        if (listed[i].people != TAKEN)
            RT_APPEND(census->rooms) = listed[i];
    free(listed);
}

static void check_watcher(rt_client *watcher)
{
    rt_census *census = rt_client_user(watcher);
    const rt_client_source *clients = &census->desc->clients;
    if (rt_client_status(watcher) != RT_STATUS_CLOSED)
        return;
    clients->release(clients->context, watcher);
    census->watcher = NULL;
    census->due_us = clients->now_us(clients->context) + RETRY_US;
}

void rt_census_run(rt_census *census)
{
    const rt_client_source *clients = &census->desc->clients;
    if (clients->now_us(clients->context) < census->due_us)
        return;
    rt_client_desc desc = {.schema = census->desc->schema->text,
                           .how = RT_WATCH_ROOMS,
                           .on.rooms = take_list,
                           .user = census};
    census->watcher =
        clients->connect(clients->context, &desc, RT_THIS_MACHINE, check_watcher, NULL);
    census->due_us = RT_NEVER;
}

void rt_census_free(rt_census *census)
{
    if (census->watcher)
        census->desc->clients.release(census->desc->clients.context, census->watcher);
    free(census->rooms.items);
}

uint32_t rt_census_people(const rt_census *census, uint64_t room)
{
    for (uint32_t i = 0; i < census->rooms.count; i++)
        if (census->rooms.items[i].room == room)
            return census->rooms.items[i].people;
    return 0;
}
