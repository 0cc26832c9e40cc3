/* A host's life, its games, and the memos that it is given. */
#include "server/hosting.h"

#include "base/text.h"

#include "server/survey.h"

#include <sodium.h>
#include <stdlib.h>

rt_host *rt_host_create(const rt_host_desc *desc)
{
    rt_host *host = RT_NEW(rt_host, 1);
    host->desc = *desc;
    host->stats = &desc->board->stats;
    host->relay_us = RT_NEVER;
    /* An answer that was meant for an earlier host must find nobody. */
    host->last_ask = rt_hash(0, RT_BYTES_OF(desc->seed));
    if (desc->budget_bytes_per_s == 0)
        host->desc.budget_bytes_per_s = RT_DEFAULT_BUDGET_BYTES_PER_S;
    rt_shares_init(host);
    return host;
}

static void free_game(rt_hosted_game *game)
{
    rt_encoder_free(&game->encoder);
    rt_rules_destroy(game->rules);
    free(game->input);
    free(game);
}

void rt_host_destroy(rt_host *host)
{
    while (host->peers.count > 0)
        rt_peer_free(host->peers.items[host->peers.count - 1]);
    RT_EACH_INDEXED(rt_hosted_room, hosted, &host->rooms)
        rt_hosted_room_free(hosted);
    for (uint32_t i = 0; i < host->games.count; i++)
        free_game(host->games.items[i]);
    rt_shares_free(host);
    free((void *)host->games.items);
    free((void *)host->peers.items);
    free((void *)host->rooms.buckets);
    free((void *)host->asking.buckets);
    free((void *)host->udp_peers.buckets);
    rt_forget_hellos(host, RT_NEVER);
    free((void *)host->used_hellos.buckets);
    free((void *)host->room_alarms.items);
    free((void *)host->peer_alarms.items);
    free(host->unrelayed.items);
    free((void *)host->neighbours.data);
    free(host->body.data);
    free(host->packet.data);
    free(host->record.data);
    sodium_memzero(&host->desc, sizeof host->desc);
    free(host);
}

rt_hosted_game *rt_host_find_game(const rt_host *host, uint64_t code)
{
    for (uint32_t i = 0; i < host->games.count; i++)
        if (host->games.items[i]->code == code)
            return host->games.items[i];
    return NULL;
}

rt_result rt_host_add_code(rt_host *host, uint64_t code, const rt_game *game, rt_error *error)
{
    if (rt_host_find_game(host, code))
        return RT_OK;
    rt_rules *rules = rt_rules_create(game, error);
    if (!rules)
        return RT_ERROR_INVALID;
    const rt_schema *schema = rules->schema;
    rules->watch = &host->desc.board->watch;
    rt_hosted_game *hosted = RT_NEW(rt_hosted_game, 1);
    *hosted = (rt_hosted_game){.rules = rules, .code = code};
    hosted->input = rt_allocate(1, schema->input->size);
    hosted->most_post_bytes = RT_POST_PART_BYTES;
    for (uint32_t type = 0; type < schema->messages.count; type++)
        if (schema->messages.items[type].from_client)
            hosted->most_post_bytes =
                RT_MAX(hosted->most_post_bytes,
                       (uint32_t)(schema->messages.items[type].record->max_bits / 8 + 8));
    rt_encoder_init(&hosted->encoder, rules);
    RT_APPEND(host->games) = hosted;
    return RT_OK;
}

bool rt_host_remove_code(rt_host *host, uint64_t code)
{
    RT_EACH_INDEXED(rt_hosted_room, hosted, &host->rooms)
        if (hosted->game->code == code)
            return false;
    for (uint32_t i = host->games.count; i-- > 0;)
        if (host->games.items[i]->code == code) {
            free_game(host->games.items[i]);
            host->games.items[i] = host->games.items[--host->games.count];
        }
    return true;
}

void rt_host_tell(const rt_host *host, rt_memo memo)
{
    host->desc.io.tell(host->desc.io.context, &memo);
}

static void stop(rt_host *host, bool closing)
{
    host->stopping = true;
    host->closing = closing;
    RT_EACH_INDEXED(rt_hosted_room, hosted, &host->rooms)
        if (closing && !hosted->room->schema->lasting_s)
            rt_hosted_room_close(hosted, RT_REASON_SHUTDOWN);
        else
            rt_evict_room(hosted, 0, (rt_bytes){0});
    for (uint32_t i = 0; i < host->peers.count; i++)
        rt_peer_see_off(host->peers.items[i]);
}

static void unseat(rt_hosted_room *hosted, uint64_t seat, rt_reason reason, const char *detail)
{
    if (seat >= rt_all_seats(hosted->room->schema))
        return;
    if (hosted->seats[seat].peer)
        rt_peer_dismiss(hosted->seats[seat].peer, reason, detail);
    rt_hosted_room_apply(hosted, (rt_event){RT_EVENT_LEAVE, (rt_seat)seat, reason, {0}});
}

static void vacate(rt_hosted_room *hosted, uint64_t seat, uint64_t stay)
{
    const rt_seat_state *state =
        seat < rt_all_seats(hosted->room->schema) ? &hosted->room->seats[seat] : NULL;
    if (state && rt_stay_of(state->serial, state->nonce) == stay)
        unseat(hosted, seat, RT_REASON_LEFT, "the player has gone to another room");
}

static void expel(const rt_host *host, rt_bytes request)
{
    rt_store_request ban;
    rt_store_rows rows = {0};
    rt_store_read_request(request, &ban, &rows);
    free(rows.items);
    RT_EACH_INDEXED(rt_hosted_room, hosted, &host->rooms) {
        const rt_schema *schema = hosted->room->schema;
        for (uint32_t seat = 0;
             (!*ban.game || strcmp(ban.game, schema->game) == 0) && seat < rt_all_seats(schema);
             seat++)
            if (strcmp(rt_player(hosted->room, (rt_seat)seat), ban.player) == 0)
                unseat(hosted, seat, RT_REASON_BANNED, ban.text);
    }
}

static void take_room_memo(rt_hosted_room *hosted, const rt_memo *memo)
{
    if (memo->kind == RT_MEMO_EVICT) {
        rt_evict_room(hosted, (uint32_t)memo->number, memo->body);
    } else if (memo->kind == RT_MEMO_DISOWN) {
        rt_disown_room(hosted, 0, memo->body);
    } else if (memo->kind == RT_MEMO_RELAY) {
        rt_relay_again(hosted);
    } else if (memo->kind == RT_MEMO_RECODE) {
        rt_recode_room(hosted, memo->key);
    } else if (memo->kind == RT_MEMO_KICK) {
        unseat(hosted, memo->number, RT_REASON_KICKED,
               memo->body.size ? (const char *)memo->body.data : "by the server's operator");
    } else if (memo->kind == RT_MEMO_VACATE) {
        vacate(hosted, memo->number, memo->key);
    } else if (memo->kind == RT_MEMO_CLOSE ||
               (memo->kind == RT_MEMO_ABANDON && hosted->room->last_serial == 0)) {
        rt_hosted_room_close(hosted, RT_REASON_ROOM_CLOSED);
    } else if (memo->kind == RT_MEMO_ANSWER) {
        rt_take_answer_to_ask(hosted, memo);
    } else if (memo->kind == RT_MEMO_RECORD) {
        hosted->recorded = true;
    }
}

void rt_host_take(rt_host *host, uint64_t now_us, const rt_memo *memo)
{
    host->now_us = now_us;
    rt_hosted_room *hosted = rt_host_find_room(host, memo->room);
    switch (memo->kind) {
    case RT_MEMO_CREATE:
    case RT_MEMO_ADOPT:
        rt_start_room(host, memo);
        break;
    case RT_MEMO_ADMIT:
    case RT_MEMO_REDIRECT:
    case RT_MEMO_REFUSE:
    case RT_MEMO_NOTIFY:
        rt_take_answer(host, memo);
        break;
    case RT_MEMO_EXPEL:
        expel(host, memo->body);
        break;
    case RT_MEMO_NEIGHBOURS:
        rt_take_neighbours(host, memo->body);
        break;
    case RT_MEMO_SURVEY:
        rt_answer_survey(host, memo);
        break;
    case RT_MEMO_STOP:
        stop(host, memo->number);
        break;
    default:
        if (hosted)
            take_room_memo(hosted, memo);
    }
}

static bool serve_peer(rt_host *host)
{
    rt_alarm *alarm = rt_heap_pop(&host->peer_alarms, host->now_us);
    if (alarm)
        rt_peer_serve(RT_CONTAINER(alarm, rt_peer, alarm));
    return alarm != NULL;
}

bool rt_host_run(rt_host *host, uint64_t now_us)
{
    enum { BEHIND_US = 20000, PEERS_BETWEEN_LATE_ROOMS = 32 };
    host->now_us = now_us;
    if (rt_relay_next(host))
        return true;
    uint64_t due_us = rt_heap_next_due(&host->room_alarms);
    rt_alarm *alarm = rt_heap_pop(&host->room_alarms, now_us);
    if (!alarm)
        return serve_peer(host);
    rt_hosted_room_serve(RT_CONTAINER(alarm, rt_hosted_room, alarm));
    rt_tidy_vault(host);
    /* Under overload some room is always due, and a refusal must still get out. */
    bool is_behind = due_us > 0 && now_us > due_us + BEHIND_US;
    for (int i = 0; is_behind && i < PEERS_BETWEEN_LATE_ROOMS && serve_peer(host); i++)
        continue;
    return true;
}

uint64_t rt_host_deadline(const rt_host *host)
{
    uint64_t alarm_us =
        RT_MIN(rt_heap_next_due(&host->room_alarms), rt_heap_next_due(&host->peer_alarms));
    return RT_MIN(alarm_us, host->relay_us);
}

rt_room *rt_host_room(const rt_host *host, uint64_t id)
{
    const rt_hosted_room *hosted = rt_host_find_room(host, id);
    return hosted ? hosted->room : NULL;
}

rt_room *rt_host_next_room(const rt_host *host, const rt_room *after)
{
    const rt_indexed *next = rt_index_next(&host->rooms, after ? after->hooks.context : NULL);
    return next ? ((const rt_hosted_room *)next)->room : NULL;
}
