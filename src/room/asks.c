/* What the rules ask of storage. An ask is part of the room until its answer comes as an event, so
 * it survives whatever the room survives, and a replay needs no database. */
#include "room/parts.h"

#include "base/text.h"
#include "schema/value_named.h"

#include <stdlib.h>

/* What is too long or broken leaves the field empty, which the store refuses. Cut short, it would
 * name something else. */
#define SET_WHOLE(field, text) \
    RT_SET_TEXT((field), rt_fits_field((text), sizeof(field)) ? (text) : "")

/* ---- Those that wait ---- */

void rt_add_ask(rt_asks *asks, rt_pending_ask ask)
{
    ask.request.data = rt_duplicate(ask.request.data, ask.request.size);
    asks->bytes += ask.request.size;
    rt_queue_push(&asks->pending, RT_BYTES_OF(ask));
}

void rt_asks_free(rt_asks *asks)
{
    for (uint32_t i = 0; i < rt_ask_count(asks); i++)
        free((void *)rt_ask_at(asks, i)->request.data);
    free(asks->pending.data);
}

/* Answers come in order, but for the backend's, so this search and the move below are short. */
int32_t rt_find_ask(const rt_asks *asks, uint64_t number)
{
    uint32_t index = 0;
    while (index < rt_ask_count(asks) && rt_ask_at(asks, index)->number < number)
        index++;
    return index < rt_ask_count(asks) && rt_ask_at(asks, index)->number == number ? (int32_t)index
                                                                                  : -1;
}

static rt_pending_ask remove_ask(rt_asks *asks, uint64_t number)
{
    uint32_t index = (uint32_t)rt_find_ask(asks, number);
    rt_pending_ask removed = *rt_ask_at(asks, index);
    memmove(rt_ask_at(asks, 1), rt_ask_at(asks, 0), index * sizeof removed);
    rt_queue_drop(&asks->pending, sizeof removed);
    asks->bytes -= removed.request.size;
    return removed;
}

/* ---- Asking ---- */

/* Two seats may have one player, so the very text that rt_player gave says which was meant. Rules
 * mostly go through the seats in order. */
static void note_stay(rt_room *room, rt_pending_ask *asked, const char *player)
{
    uint32_t seats = rt_all_seats(room->schema);
    for (uint32_t step = 0; step < seats; step++) {
        uint32_t seat = (room->asks.likely_seat + step) % seats;
        if (room->seats[seat].player == player) {
            asked->seat = room->asks.likely_seat = seat;
            asked->serial = room->seats[seat].serial;
            return;
        }
    }
}

static bool has_player(rt_store_verb verb)
{
    return verb != RT_STORE_PAGE && verb != RT_STORE_RATE && verb != RT_STORE_CALL &&
           verb != RT_STORE_APPEND;
}

static rt_ask ask(rt_room *room, rt_store_request *request, const char *player, const char *key,
                  int32_t tag)
{
    rt_asks *asks = &room->asks;
    if ((has_player(request->verb) &&
         (!player || !*player || !rt_fits_field(player, sizeof request->player))) ||
        rt_ask_count(asks) == RT_MAX_ASKS)
        return 0;
    RT_SET_TEXT(request->game, room->schema->game);
    RT_SET_TEXT(request->player, player && strcmp(player, RT_WHOLE_GAME) != 0 ? player : "");
    SET_WHOLE(request->key, key);
    request->once = (rt_once){room->charter.id, room->epoch, asks->last_number + 1};
    rt_writer *out = &room->rules->encoded;
    out->bits = 0;
    rt_store_write_request(out, request);
    if (asks->bytes + out->bits / 8 > RT_MAX_ASKS_BYTES)
        return 0;
    rt_pending_ask asked = {++asks->last_number, tag, .request = rt_written(out)};
    if (*request->player)
        note_stay(room, &asked, player);
    rt_add_ask(asks, asked);
    return asked.number;
}

static const rt_type *find_struct(const rt_schema *schema, const char *name)
{
    for (uint32_t i = 0; i < schema->named.count; i++)
        if (schema->named.items[i]->kind == RT_KIND_STRUCT &&
            strcmp(schema->named.items[i]->name, name) == 0)
            return schema->named.items[i];
    return NULL;
}

static const rt_type *record_type(const rt_room *room, const char *name)
{
    const rt_type *type = find_struct(room->schema, name);
    RT_ASSERT(type, "store only a `struct` of the schema as a record");
    return type;
}

static rt_store_request versioned(rt_store_verb verb, uint64_t version)
{
    return (rt_store_request){verb, .if_version = version != RT_ANY_VERSION,
                              .version = version == RT_ANY_VERSION ? 0 : version};
}

rt_ask rt_read_record(rt_room *room, const char *player, const char *key, const char *type,
                      int32_t tag)
{
    rt_store_request request = {.verb = RT_STORE_READ};
    RT_SET_TEXT(request.text, record_type(room, type)->name);
    return ask(room, &request, player, key, tag);
}

rt_ask rt_write_record(rt_room *room, const char *player, const char *key, const char *type,
                       const void *record, uint64_t version, int32_t tag)
{
    const rt_type *declared = record_type(room, type);
    void *mended = rt_duplicate(record, declared->size);
    rt_mend_and_report(room, declared, mended);
    rt_writer value = {0};
    rt_value_write_named(&value, declared, mended);
    rt_store_request request = versioned(RT_STORE_WRITE, version);
    request.value = rt_written(&value);
    rt_ask asked = ask(room, &request, player, key, tag);
    free(value.data);
    free(mended);
    return asked;
}

rt_ask rt_delete_record(rt_room *room, const char *player, const char *key, uint64_t version,
                        int32_t tag)
{
    rt_store_request request = versioned(RT_STORE_DELETE, version);
    return ask(room, &request, player, key, tag);
}

rt_ask rt_add_to_counter(rt_room *room, const char *player, const char *key, int64_t amount,
                         int32_t tag)
{
    return ask(room, &(rt_store_request){RT_STORE_ADD, .amount = amount}, player, key, tag);
}

rt_ask rt_spend_from_counter(rt_room *room, const char *player, const char *key, int64_t amount,
                             int32_t tag)
{
    return ask(room, &(rt_store_request){RT_STORE_SPEND, .amount = amount}, player, key, tag);
}

rt_ask rt_top_up_counter(rt_room *room, const char *player, const char *key, int64_t amount,
                         uint32_t every_s, int32_t tag)
{
    rt_store_request request = {RT_STORE_CLAIM, .amount = amount, .until_ms = every_s * 1000ULL};
    return ask(room, &request, player, key, tag);
}

rt_ask rt_ask_to_append(rt_room *room, rt_bytes batch)
{
    return ask(room, &(rt_store_request){RT_STORE_APPEND, .value = batch}, NULL, "", 0);
}

static rt_ask ask_board(rt_room *room, rt_store_request *request, const char *board,
                        const char *player, int32_t tag)
{
    const rt_leaderboard_type *declared = rt_find_leaderboard(room->schema, board);
    RT_ASSERT(declared, "declare the `leaderboard` in the schema");
    request->board = rt_leaderboard_of(declared);
    return ask(room, request, player, declared->name, tag);
}

rt_ask rt_submit_score(rt_room *room, const char *board, rt_seat seat, int64_t score, int32_t tag)
{
    rt_store_request request = {RT_STORE_SCORE, .amount = score};
    RT_SET_TEXT(request.text, rt_seat_name(room, seat));
    request.version = rt_keeps_ledger(room) ? room->charter.id : 0;
    rt_ask asked = ask_board(room, &request, board, rt_player(room, seat), tag);
    if (asked && rt_keeps_ledger(room))
        rt_minute_score(room, seat, request.key, score);
    return asked;
}

rt_ask rt_read_ranks(rt_room *room, const char *board, uint64_t first_rank, uint32_t count,
                     int32_t tag)
{
    return ask_board(room, &(rt_store_request){RT_STORE_PAGE, .rank = first_rank, .count = count},
                     board, NULL, tag);
}

rt_ask rt_read_ranks_around(rt_room *room, const char *board, const char *player, uint32_t count,
                            int32_t tag)
{
    return ask_board(room, &(rt_store_request){RT_STORE_AROUND, .count = count}, board, player,
                     tag);
}

rt_ask rt_rate_match(rt_room *room, const rt_standing *standings, uint32_t count, int32_t tag)
{
    const rt_schema *schema = room->schema;
    RT_ASSERT(count <= RT_MAX_RATED_PLAYERS, "rate at most 1,024 players");
    rt_store_row *rows = RT_NEW(rt_store_row, count);
    for (uint32_t i = 0; i < count; i++) {
        SET_WHOLE(rows[i].player, standings[i].player);
        rows[i].team = standings[i].team;
        rows[i].placing = standings[i].placing;
    }
    rt_blank_repeated_players(rows, count);
    rt_store_request request = {RT_STORE_RATE, .rows = rows, .row_count = count};
    for (uint32_t team = 1; team < schema->planned_teams; team++)
        request.asymmetric |= schema->team_plans[team].size != schema->team_plans[0].size;
    rt_ask asked = ask(room, &request, NULL, "", tag);
    free(rows);
    return asked;
}

rt_ask rt_rate_teams(rt_room *room, int32_t winning_team, int32_t tag)
{
    RT_ARRAY(rt_standing) standings = {0};
    RT_EACH_SEAT(seat, room)
        if (rt_team(room, seat) != RT_NO_TEAM)
            RT_APPEND(standings) =
                (rt_standing){rt_player(room, seat), (uint32_t)rt_team(room, seat),
                              rt_team(room, seat) != winning_team};
    rt_ask asked = rt_rate_match(room, standings.items, standings.count, tag);
    free(standings.items);
    return asked;
}

rt_ask rt_ban(rt_room *room, rt_seat seat, uint32_t seconds, const char *detail, int32_t tag)
{
    /* A room has no clock, so the lobby turns the length into an end. */
    rt_store_request request = {RT_STORE_BAN, .amount = seconds};
    RT_SET_TEXT(request.text, detail);
    rt_kick(room, seat, detail);
    if (*rt_player(room, seat))
        room->seats[seat].is_banned = true;
    return ask(room, &request, rt_player(room, seat), "", tag);
}

rt_ask rt_call_backend(rt_room *room, const char *path, const char *body, int32_t tag)
{
    rt_store_request request = {RT_STORE_CALL, .value = rt_bytes_of_text(body),
                                .amount = body != NULL};
    SET_WHOLE(request.text, path);
    return ask(room, &request, NULL, "", tag);
}

/* ---- Answers ---- */

static rt_seat seat_by_now(const rt_room *room, const rt_pending_ask *asked, const char *player)
{
    const rt_seat_state *stay = rt_taken_seat(room, (rt_seat)asked->seat);
    if (stay && stay->serial == asked->serial)
        return (rt_seat)asked->seat;
    for (rt_seat seat = 0; *player && seat < (rt_seat)rt_all_seats(room->schema); seat++)
        if (room->seats[seat].player && strcmp(room->seats[seat].player, player) == 0)
            return seat;
    return RT_NO_SEAT;
}

static void fail(rt_answer *answer, const char *error)
{
    answer->outcome = RT_OUTCOME_FAILED;
    answer->error = error;
}

static void tell_rules(rt_room *room, rt_answer answer, const rt_store_request *request,
                       const rt_store_answer *stored)
{
    const rt_type *type =
        request->verb == RT_STORE_READ ? find_struct(room->schema, request->text) : NULL;
    void *record = type ? rt_duplicate(type->initial, type->size) : NULL;
    if (type && answer.outcome == RT_OUTCOME_DONE &&
        !rt_value_read_named(stored->value, type, record)) {
        rt_value_reset(type, record);
        fail(&answer, "the record is damaged, or from a newer Roomtick");
    }
    char *body =
        rt_duplicate(stored->value.data, request->verb == RT_STORE_CALL ? stored->value.size : 0);
    if (request->verb == RT_STORE_CALL && answer.outcome == RT_OUTCOME_FAILED && *body)
        answer.error = body;
    else if (request->verb == RT_STORE_CALL)
        answer.body = body, answer.body_size = stored->value.size;
    rt_rank *rows = RT_NEW(rt_rank, stored->row_count);
    for (uint32_t i = 0; i < stored->row_count; i++) {
        const rt_store_row *row = &stored->rows[i];
        rows[i] = (rt_rank){row->player, row->text, row->amount, row->rank, row->change};
    }
    answer.record = record;
    answer.rows = rows;
    answer.row_count = stored->row_count;
    /* New code may have dropped the struct, and with it all that would look at this answer. */
    if (type || request->verb != RT_STORE_READ)
        RT_CALL(room, answer, room, &answer);
    free(rows);
    free(body);
    free(record);
}

void rt_take_stored_answer(rt_room *room, uint64_t number, rt_bytes bytes)
{
    rt_pending_ask asked = remove_ask(&room->asks, number);
    rt_store_request request;
    rt_store_answer stored;
    rt_store_rows rows[2] = {0};
    if (!rt_store_read_request(asked.request, &request, &rows[0]))
        request = (rt_store_request){.verb = RT_STORE_WRITE};
    if (!rt_store_read_answer(bytes, &stored, &rows[1]))
        stored = (rt_store_answer){.status = RT_STORE_FAILED};
    rt_answer answer = {number,
                        asked.tag,
                        .error = "",
                        .player = *request.player || !has_player(request.verb) ? request.player
                                                                               : RT_WHOLE_GAME,
                        .key = request.key,
                        .seat = seat_by_now(room, &asked, request.player),
                        .version = stored.version,
                        .amount = stored.amount,
                        .rank = stored.rank,
                        .total = stored.total,
                        .body = ""};
    answer.outcome = stored.status == RT_STORE_MISSING    ? RT_OUTCOME_MISSING
                     : stored.status == RT_STORE_CONFLICT ? RT_OUTCOME_CONFLICT
                                                          : RT_OUTCOME_DONE;
    if (stored.status > RT_STORE_CONFLICT)
        fail(&answer, rt_store_status_text(stored.status));
    if (request.verb == RT_STORE_CLAIM)
        answer.wait_ms = stored.version, answer.version = 0;
    if (request.verb == RT_STORE_APPEND)
        rt_take_ledger_answer(room, request.value, stored.status);
    else
        tell_rules(room, answer, &request, &stored);
    free(rows[0].items);
    free(rows[1].items);
    free((void *)asked.request.data);
}
