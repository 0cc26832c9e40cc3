/* A client that has no seat yet and may wait long for one, or that only watches the list of rooms.
 */
#include "client/core.h"

#include <stdlib.h>

static void forget_rooms(rt_waiting *waiting)
{
    while (waiting->rooms.count > 0)
        free((void *)waiting->rooms.items[--waiting->rooms.count].json);
}

void rt_waiting_free(rt_waiting *waiting)
{
    forget_rooms(waiting);
    free(waiting->rooms.items);
    free(waiting->notices.data);
}

void rt_waiting_take(rt_client *client, rt_bytes notice)
{
    client->connection.is_heard = true;
    client->status = RT_STATUS_WAITING;
    rt_queue_push_blob(&client->lobby.notices, (rt_bytes){0}, notice);
}

/* The rooms stay in the order that they came in. */
static void take_room(rt_waiting *waiting, const rt_notice *notice)
{
    rt_room_info info = {.id = notice->number};
    bool is_open = rt_read_room_info(notice->bytes, &info);
    uint32_t at = waiting->is_filling ? waiting->rooms.count : 0;
    while (at < waiting->rooms.count && waiting->rooms.items[at].id != info.id)
        at++;
    if (at == waiting->rooms.count && is_open && at < RT_MAX_LISTED_ROOMS)
        RT_APPEND(waiting->rooms) = (rt_room_info){0};
    if (at == waiting->rooms.count) {
        free((void *)info.json);
        return;
    }
    rt_room_info *place = &waiting->rooms.items[at];
    free((void *)place->json);
    if (is_open)
        *place = info;
    else
        memmove(place, place + 1, (--waiting->rooms.count - at) * sizeof *place);
}

void rt_waiting_deliver(rt_client *client)
{
    rt_waiting *waiting = &client->lobby;
    for (size_t size = 0; rt_queue_size(&waiting->notices) > 0; size = 0) {
        rt_notice notice;
        rt_read_notice(rt_queue_blob(&waiting->notices, &size), &notice);
        if (notice.kind == RT_NOTICE_LIST_BEGINS || notice.kind == RT_NOTICE_LIST_STANDS)
            waiting->is_filling = notice.kind == RT_NOTICE_LIST_BEGINS;
        if (notice.kind == RT_NOTICE_WAITING && client->on.waiting)
            client->on.waiting(client, (uint32_t)notice.number);
        else if (notice.kind == RT_NOTICE_LIST_BEGINS)
            forget_rooms(waiting);
        else if (notice.kind == RT_NOTICE_ROOM)
            take_room(waiting, &notice);
        else if (notice.kind == RT_NOTICE_LIST_STANDS && client->on.rooms)
            client->on.rooms(client, waiting->rooms.items, waiting->rooms.count);
        rt_queue_drop(&waiting->notices, size);
    }
}
