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
    rt_sign(desc->seed, 'K', rt_bytes_of_text(""), lobby->index_seed);
    lobby->watching_networks.seed = lobby->lines_networks.seed =
        rt_lobby_hash(lobby, 'T', rt_bytes_of_text(""));
    lobby->pass_us = lobby->news_us = RT_NEVER;
    return lobby;
}

void rt_lobby_destroy(rt_lobby *lobby)
{
    rt_drop_waiters(lobby, 0);
    rt_drop_watchers(lobby, 0);
    rt_expire_bookings(lobby, RT_NEVER);
    rt_identity_free(lobby);
    RT_EACH_INDEXED(rt_lobby_room, room, &lobby->directory.rooms)
        rt_free_room(room);
    RT_EACH_INDEXED(rt_lobby_room, room, &lobby->directory.abroad)
        rt_free_room(room);
    rt_cluster_free(lobby);
    rt_editions_free(lobby);
    const rt_index indexes[] = {
        lobby->directory.rooms, lobby->directory.abroad, lobby->codes,   lobby->bookings,
        lobby->lines,           lobby->parties,          lobby->waiters, lobby->waiting_nonces,
        lobby->waiting_players, lobby->watchers};
    for (size_t i = 0; i < RT_LENGTH(indexes); i++)
        free((void *)indexes[i].buckets);
    free(lobby->errands[0].data);
    free(lobby->errands[1].data);
    rt_tenants_free(&lobby->watching_networks);
    rt_tenants_free(&lobby->lines_networks);
    rt_limiter_destroy(lobby->ledger_shares);
    free(lobby->awaiting_rooms.data);
    free(lobby->chores.data);
    free(lobby->scratch.data);
    sodium_memzero(&lobby->desc, sizeof lobby->desc);
    free(lobby);
}

void rt_lobby_tell(const rt_lobby *lobby, uint32_t route, rt_memo memo)
{
    if (!rt_answer_abroad(lobby, route, &memo))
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

uint64_t rt_index_key(const rt_lobby *lobby, rt_bytes bytes)
{
    uint64_t key;
    crypto_shorthash((uint8_t *)&key, bytes.data, bytes.size, lobby->index_seed);
    return key;
}

uint64_t rt_player_key(const rt_lobby *lobby, const char *player, const char *game)
{
    const uint64_t keys[] = {rt_index_key(lobby, rt_bytes_of_text(player)),
                             rt_index_key(lobby, rt_bytes_of_text(game))};
    return rt_index_key(lobby, RT_BYTES_OF(keys));
}

void rt_lobby_set_calendar(rt_lobby *lobby, uint64_t now_us, uint64_t unix_ms)
{
    lobby->now_us = now_us;
    lobby->calendar_offset_ms = unix_ms - now_us / 1000;
}

const rt_directory *rt_lobby_directory(const rt_lobby *lobby)
{
    return &lobby->directory;
}

rt_lobby_room *rt_lobby_find_room(const rt_lobby *lobby, uint64_t id)
{
    return (rt_lobby_room *)rt_directory_find(&lobby->directory, id);
}

rt_lobby_room *rt_lobby_find_anywhere(const rt_lobby *lobby, uint64_t id)
{
    rt_lobby_room *room = rt_lobby_find_room(lobby, id);
    return room ? room : (rt_lobby_room *)rt_index_find(&lobby->directory.abroad, id);
}

void rt_lobby_take(rt_lobby *lobby, uint64_t now_us, uint32_t route, const rt_memo *memo)
{
    lobby->now_us = now_us;
    rt_lobby_room *room = rt_lobby_find_room(lobby, memo->room);
    if (memo->kind == RT_MEMO_ASK) {
        rt_answer_ask(lobby, route, memo);
    } else if (memo->kind == RT_MEMO_ARRIVED) {
        rt_note_arrival(lobby, memo->key, memo->number);
    } else if (memo->kind == RT_MEMO_HUNG_UP) {
        rt_leave_queue(lobby, memo->key);
        rt_stop_watching(lobby, memo->key);
        rt_hang_up_abroad(lobby, memo->key);
    } else if (room && room->route == route) {
        rt_take_room_memo(lobby, room, memo);
    }
}

void rt_lobby_run(rt_lobby *lobby, uint64_t now_us)
{
    lobby->now_us = now_us;
    if (!lobby->stopping) {
        rt_run_chores(lobby);
        rt_expire_bookings(lobby, now_us);
        if (now_us >= lobby->pass_us)
            rt_match_waiters(lobby);
        if (now_us >= lobby->news_us)
            rt_send_news(lobby);
    }
    rt_run_cluster(lobby);
}

uint64_t rt_lobby_deadline(const rt_lobby *lobby)
{
    uint64_t chores_us = rt_chores_due_us(lobby);
    uint64_t bookings_us = rt_bookings_due_us(lobby);
    uint64_t waiters_us = RT_MIN(lobby->pass_us, lobby->news_us);
    uint64_t cluster_us = rt_cluster_due_us(lobby);
    return lobby->stopping ? cluster_us
                           : RT_MIN(RT_MIN(chores_us, bookings_us), RT_MIN(waiters_us, cluster_us));
}

void rt_lobby_record_game(rt_lobby *lobby, uint32_t game)
{
    lobby->games.items[game].recorded = true;
}

void rt_lobby_record_room(rt_lobby *lobby, rt_lobby_room *room)
{
    room->recorded = true;
    rt_note_card(lobby, room);
    rt_lobby_tell(lobby, room->route, (rt_memo){RT_MEMO_RECORD, .room = room->entry.listing.id});
}

void rt_lobby_close_room(rt_lobby *lobby, const rt_lobby_room *room)
{
    rt_tell_room(lobby, room, (rt_memo){.kind = RT_MEMO_CLOSE});
}

void rt_lobby_kick(rt_lobby *lobby, const rt_lobby_room *room, rt_seat seat)
{
    rt_tell_room(lobby, room, (rt_memo){RT_MEMO_KICK, .number = (uint32_t)seat});
}

void rt_lobby_stop(rt_lobby *lobby, bool closing)
{
    lobby->stopping = true;
    for (uint32_t route = 1; route <= lobby->worker_count; route++)
        rt_lobby_tell(lobby, route, (rt_memo){RT_MEMO_STOP, .number = closing});
}
