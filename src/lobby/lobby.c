/* A lobby's life, and the memos that it is given. */
#include "lobby/lobbying.h"

#include "base/text.h"

#include <inttypes.h>
#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>

rt_lobby *rt_lobby_create(const rt_lobby_desc *desc)
{
    rt_lobby *lobby = RT_NEW(rt_lobby, 1);
    lobby->desc = *desc;
    return lobby;
}

void rt_lobby_destroy(rt_lobby *lobby)
{
    rt_expire_bookings(lobby, RT_NEVER);
    RT_EACH_INDEXED(rt_lobby_room, room, &lobby->directory.rooms)
        rt_free_room(room);
    rt_editions_free(lobby);
    free((void *)lobby->directory.rooms.buckets);
    free((void *)lobby->bookings.buckets);
    free(lobby->chores.data);
    free(lobby->scratch.data);
    sodium_memzero(&lobby->desc, sizeof lobby->desc);
    free(lobby);
}

void rt_lobby_tell(const rt_lobby *lobby, uint32_t route, rt_memo memo)
{
    lobby->desc.io.tell(lobby->desc.io.context, route, &memo);
}

void rt_lobby_log(const rt_lobby *lobby, const rt_lobby_room *room, const char *format, ...)
{
    char line[1024];
    int size = snprintf(line, sizeof line, "%s room %" PRIu64 ": ", room->edition->schema->game,
                        room->entry.listing.id);
    va_list arguments;
    va_start(arguments, format);
    rt_format_line(line + size, sizeof line - (size_t)size, format, arguments);
    va_end(arguments);
    lobby->desc.io.log(lobby->desc.io.context, line);
}

uint64_t rt_lobby_hash(const rt_lobby *lobby, char label, rt_bytes bytes)
{
    uint64_t tag[2];
    rt_sign(lobby->desc.seed, label, bytes, (uint8_t *)tag);
    return tag[0];
}

const rt_directory *rt_lobby_directory(const rt_lobby *lobby)
{
    return &lobby->directory;
}

rt_lobby_room *rt_lobby_find_room(const rt_lobby *lobby, uint64_t id)
{
    return (rt_lobby_room *)rt_directory_find(&lobby->directory, id);
}

void rt_lobby_take(rt_lobby *lobby, uint64_t now_us, uint32_t route, const rt_memo *memo)
{
    lobby->now_us = now_us;
    rt_lobby_room *room = rt_lobby_find_room(lobby, memo->room);
    if (memo->kind == RT_MEMO_ASK)
        rt_answer_ask(lobby, route, memo);
    else if (memo->kind == RT_MEMO_ARRIVED)
        rt_note_arrival(lobby, memo->key);
    else if (room && room->route == route)
        rt_take_room_memo(lobby, room, memo);
}

void rt_lobby_run(rt_lobby *lobby, uint64_t now_us)
{
    lobby->now_us = now_us;
    rt_run_chores(lobby);
}

uint64_t rt_lobby_deadline(const rt_lobby *lobby)
{
    bool waits = rt_queue_size(&lobby->chores) > 0 && !lobby->chore_is_running && !lobby->stopping;
    return waits ? lobby->next_chore_us : RT_NEVER;
}

void rt_lobby_record_game(rt_lobby *lobby, uint32_t game)
{
    lobby->games.items[game].recorded = true;
}

void rt_lobby_record_room(rt_lobby *lobby, rt_lobby_room *room)
{
    room->recorded = true;
    rt_lobby_tell(lobby, room->route, (rt_memo){RT_MEMO_RECORD, .room = room->entry.listing.id});
}

bool rt_lobby_kick(rt_lobby *lobby, const rt_lobby_room *room, rt_seat seat)
{
    if (room->stage <= RT_ROOM_RUNNING)
        rt_lobby_tell(
            lobby, room->route,
            (rt_memo){RT_MEMO_KICK, .room = room->entry.listing.id, .number = (uint32_t)seat});
    return room->stage <= RT_ROOM_RUNNING;
}

void rt_lobby_stop(rt_lobby *lobby, bool closing)
{
    lobby->stopping = true;
    for (uint32_t route = 1; route <= lobby->worker_count; route++)
        rt_lobby_tell(lobby, route, (rt_memo){RT_MEMO_STOP, .number = closing});
}
