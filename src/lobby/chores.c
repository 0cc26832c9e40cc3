/* Moving rooms and carrying them over to new code, one room at a time. */
#include "lobby/lobbying.h"

enum { RETRY_US = 5000, CLIENT_REDIAL_US = 500 };

static uint32_t add_chore(rt_lobby *lobby, rt_chore chore)
{
    rt_queue_push(&lobby->chores, RT_BYTES_OF(chore));
    return 1;
}

uint32_t rt_lobby_move(rt_lobby *lobby, uint64_t room, uint32_t route, uint64_t task)
{
    return add_chore(lobby, (rt_chore){room, task, false, route});
}

uint32_t rt_lobby_reload(rt_lobby *lobby, uint32_t game, uint64_t task)
{
    uint32_t count = 0;
    RT_EACH_INDEXED(rt_lobby_room, room, &lobby->directory.rooms)
        if (room->edition->game == game && room->edition->code != rt_lobby_game(lobby, game)->code)
            count += add_chore(lobby, (rt_chore){room->entry.listing.id, task, true, 0});
    return count;
}

static const rt_chore *first_chore(const rt_lobby *lobby)
{
    return (const rt_chore *)(const void *)rt_queue_from(&lobby->chores, 0).data;
}

const rt_chore *rt_running_chore(const rt_lobby *lobby, uint64_t room)
{
    return lobby->chore_is_running && first_chore(lobby)->room == room ? first_chore(lobby) : NULL;
}

static void finish(rt_lobby *lobby, const char *failure)
{
    rt_chore chore = *first_chore(lobby);
    rt_queue_drop(&lobby->chores, sizeof chore);
    lobby->chore_is_running = lobby->chore_goes_abroad = false;
    lobby->desc.io.chore_done(lobby->desc.io.context, chore.task, chore.room, failure);
}

void rt_end_chore(rt_lobby *lobby, const rt_lobby_room *room, const char *failure)
{
    const rt_listing *listing = &room->entry.listing;
    if (!rt_running_chore(lobby, listing->id))
        return;
    lobby->next_chore_us =
        lobby->now_us + (uint64_t)(listing->players + listing->spectators) * CLIENT_REDIAL_US;
    finish(lobby, failure);
}

static void start(rt_lobby *lobby, rt_chore chore, rt_lobby_room *room)
{
    uint64_t code = rt_lobby_game(lobby, room->edition->game)->code;
    uint32_t route = chore.route ? chore.route : rt_lightest_worker(lobby, room->route);
    if (!route && !chore.recodes)
        route = rt_heir_of(lobby, room);
    lobby->chore_goes_abroad = !chore.recodes && route >= RT_ROUTES;
    if (chore.recodes ? room->edition->code == code : route == room->route) {
        finish(lobby, NULL);
    } else if (chore.recodes) {
        lobby->chore_is_running = true;
        rt_lobby_tell(lobby, room->route,
                      (rt_memo){RT_MEMO_RECODE, .room = chore.room, .key = code});
    } else if (route) {
        lobby->chore_is_running = true;
        room->stage = RT_ROOM_LEAVING;
        rt_transit_of(room)->to = route;
        rt_lobby_tell(lobby, room->route,
                      (rt_memo){RT_MEMO_EVICT, .room = chore.room,
                                .number = route < RT_ROUTES ? route : 0,
                                .body = rt_url_at(lobby, route)});
    } else {
        finish(lobby,
               lobby->cluster ? "no other worker or node takes it" : "no other worker takes rooms");
    }
}

uint64_t rt_chores_due_us(const rt_lobby *lobby)
{
    return rt_queue_size(&lobby->chores) > 0 && !lobby->chore_is_running ? lobby->next_chore_us
                                                                         : RT_NEVER;
}

void rt_run_chores(rt_lobby *lobby)
{
    while (rt_chores_due_us(lobby) <= lobby->now_us) {
        rt_chore chore = *first_chore(lobby);
        rt_lobby_room *room = rt_lobby_find_room(lobby, chore.room);
        if (!room)
            finish(lobby, NULL);
        else if (room->stage == RT_ROOM_RUNNING)
            start(lobby, chore, room);
        else
            lobby->next_chore_us = lobby->now_us + RETRY_US;
    }
}
