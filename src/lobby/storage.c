/* Between the rooms' asks and the store or the backend.
 *
 * A room asks again whenever it lands on a worker. So the lobby runs each ask once, and keeps its
 * answer until the room has journalled it. Across a restart, the store's receipts do the same. */
#include "lobby/lobbying.h"

#include "base/text.h"

#include <stdlib.h>

enum { SETTLE_EVERY = 64, MAX_ANSWER_BYTES = 16 << 20 };

typedef struct rt_open_ask {
    uint64_t number;
    rt_bytes answer; /* empty until it has come */
    bool is_done;    /* the room has the answer; the entry goes when its place is needed */
} rt_open_ask;

void rt_enforce_ban(rt_lobby *lobby, const rt_store_request *request, rt_bytes bytes)
{
    if (request->verb != RT_STORE_BAN) {
        rt_forget_ban(lobby, request->player, request->game);
        return;
    }
    rt_remember_ban(lobby, request->player, request->game, request->until_ms, request->text);
    rt_memo expulsion = {RT_MEMO_EXPEL, .body = bytes};
    for (uint32_t route = 1; route <= lobby->worker_count; route++)
        rt_lobby_tell(lobby, route, expulsion);
    RT_EACH_INDEXED(rt_lobby_room, room, &lobby->directory.rooms)
        if (room->stage >= RT_ROOM_LEAVING)
            rt_tell_room(lobby, room, expulsion);
}

void rt_lobby_query(rt_lobby *lobby, const rt_store_request *request, rt_errand errand)
{
    if ((request->verb == RT_STORE_BAN || request->verb == RT_STORE_LIFT) &&
        rt_store_request_valid(request)) {
        rt_writer bytes = {0};
        rt_store_write_request(&bytes, request);
        rt_enforce_ban(lobby, request, rt_written(&bytes));
        rt_spread_ban(lobby, rt_written(&bytes));
        free(bytes.data);
    }
    bool lane = rt_store_overtakes(request);
    rt_store_status status =
        rt_store_submit(lobby->desc.store, lane, request, rt_lobby_unix_ms(lobby));
    if (status == RT_STORE_OK)
        rt_queue_push(&lobby->errands[lane], RT_BYTES_OF(errand));
    else if (errand.done)
        errand.done(&errand, &(rt_store_answer){request->verb, .status = status});
}

bool rt_lobby_collect(rt_lobby *lobby, uint64_t now_us)
{
    lobby->now_us = now_us;
    uint64_t tag;
    rt_store_answer answer;
    while (rt_store_collect(lobby->desc.store, &tag, &answer)) {
        rt_errand errand;
        memcpy(&errand, rt_queue_from(&lobby->errands[tag], 0).data, sizeof errand);
        rt_queue_drop(&lobby->errands[tag], sizeof errand);
        if (errand.done)
            errand.done(&errand, &answer);
    }
    return rt_queue_size(&lobby->errands[0]) + rt_queue_size(&lobby->errands[1]) == 0;
}

static void take_bans(const rt_errand *errand, const rt_store_answer *page)
{
    rt_lobby *lobby = errand->context;
    rt_store_request next = {RT_STORE_BANS, .count = RT_MAX_PAGE_ROWS};
    for (uint32_t i = 0; i < page->row_count; i++) {
        const rt_store_row *row = &page->rows[i];
        rt_remember_ban(lobby, row->player, row->game, row->until_ms, row->text);
        RT_SET_TEXT(next.player, row->player);
        RT_SET_TEXT(next.game, row->game);
    }
    /* A node that has lost Redis reads them all again when it is back. */
    if (page->status != RT_STORE_OK && page->status != RT_STORE_AWAY)
        lobby->desc.io.log(lobby->desc.io.context, "the bans cannot be read from the database");
    if (page->row_count == RT_MAX_PAGE_ROWS)
        rt_lobby_query(lobby, &next, *errand);
}

void rt_lobby_load_bans(rt_lobby *lobby)
{
    rt_lobby_query(lobby, &(rt_store_request){RT_STORE_BANS, .count = RT_MAX_PAGE_ROWS},
                   (rt_errand){take_bans, .context = lobby});
}

static int compare_numbers(const void *number, const void *ask)
{
    uint64_t left = *(const uint64_t *)number;
    uint64_t right = ((const rt_open_ask *)ask)->number;
    return (left > right) - (left < right);
}

/* A room tells its asks in order. */
static rt_open_ask *find_ask(const rt_lobby_room *room, uint64_t number)
{
    return room->asks.count ? bsearch(&number, room->asks.items, room->asks.count,
                                      sizeof(rt_open_ask), compare_numbers)
                            : NULL;
}

static void finish_ask(rt_lobby_room *room, rt_open_ask *ask)
{
    room->answer_bytes -= ask->answer.size;
    free((void *)ask->answer.data);
    *ask = (rt_open_ask){ask->number, .is_done = true};
}

/* A worker may have died between taking an answer and saying so; `settled` covers those. */
static void sweep_asks(rt_lobby_room *room)
{
    uint32_t kept = 0;
    for (uint32_t i = 0; i < room->asks.count; i++) {
        rt_open_ask *ask = &room->asks.items[i];
        if (ask->is_done || ask->number < room->settled)
            finish_ask(room, ask);
        else
            room->asks.items[kept++] = *ask;
    }
    room->asks.count = kept;
    /* Or the next sweep would come at once. */
    if (kept > room->asks.capacity / 2)
        room->asks.items =
            rt_array_grow(room->asks.items, &room->asks.capacity, sizeof(rt_open_ask));
}

static void send_answer(const rt_lobby *lobby, const rt_lobby_room *room, const rt_open_ask *ask)
{
    if (ask->answer.size > 0 && room->stage <= RT_ROOM_RUNNING)
        rt_lobby_tell(lobby, room->route,
                      (rt_memo){RT_MEMO_ANSWER, .room = room->entry.listing.id,
                                .number = ask->number, .body = ask->answer});
}

/* The registry says whether the room is still this node's. If so, it asks again from here on. */
static void take_fenced(rt_lobby *lobby, rt_lobby_room *room, rt_open_ask *first)
{
    for (rt_open_ask *ask = first; ask < room->asks.items + room->asks.count; ask++)
        finish_ask(room, ask);
    room->asks.count = (uint32_t)(first - room->asks.items);
    rt_ask_for_image(lobby, room);
}

void rt_lobby_answer(rt_lobby *lobby, uint64_t room, uint64_t number, const rt_store_answer *answer)
{
    rt_lobby_room *asker = rt_lobby_find_room(lobby, room);
    rt_open_ask *ask = asker ? find_ask(asker, number) : NULL;
    if (!ask || ask->is_done)
        return;
    if (answer->verb == RT_STORE_APPEND)
        rt_settle_bill(lobby, asker, answer->status == RT_STORE_OK);
    if (answer->status == RT_STORE_FENCED) {
        take_fenced(lobby, asker, ask);
        return;
    }
    bool is_too_much = answer->verb != RT_STORE_CALL && !rt_store_verb_writes(answer->verb) &&
                       asker->answer_bytes >= MAX_ANSWER_BYTES;
    if (ask->answer.size == 0) {
        rt_writer out = {0};
        rt_store_write_answer(
            &out, is_too_much ? &(rt_store_answer){answer->verb, .status = RT_STORE_BUSY} : answer);
        ask->answer = rt_written(&out);
        asker->answer_bytes += ask->answer.size;
    }
    send_answer(lobby, asker, ask);
}

static void take_stored(const rt_errand *errand, const rt_store_answer *answer)
{
    rt_lobby *lobby = errand->context;
    if (answer->status == RT_STORE_LEDGER_FULL && !lobby->has_full_ledger) {
        lobby->has_full_ledger = true;
        lobby->desc.io.log(lobby->desc.io.context,
                           "the ledger is full, and records nothing more; raise --ledger-quota");
    }
    rt_lobby_answer(lobby, errand->subject, errand->number, answer);
}

void rt_run_ask(rt_lobby *lobby, const rt_memo *ask)
{
    rt_store_request request;
    rt_store_rows rows = {0};
    rt_errand errand = {take_stored, lobby, ask->room, ask->number};
    if (!rt_store_read_request(ask->body, &request, &rows)) {
        take_stored(&errand, &(rt_store_answer){.status = RT_STORE_INVALID});
    } else if (request.verb == RT_STORE_CALL) {
        lobby->desc.io.call(lobby->desc.io.context, &request);
    } else {
        if (request.verb == RT_STORE_BAN && request.amount > 0)
            request.until_ms = rt_lobby_unix_ms(lobby) + (uint32_t)request.amount * 1000ULL;
        rt_lobby_query(lobby, &request, errand);
    }
    free(rows.items);
}

static void bill(const rt_lobby_room *room, rt_bytes body)
{
    rt_store_request request;
    rt_store_rows rows = {0};
    if (rt_store_request_verb(body) == RT_STORE_APPEND &&
        rt_store_read_request(body, &request, &rows))
        rt_bill_batch(room, request.value);
    free(rows.items);
}

void rt_take_query(rt_lobby *lobby, rt_lobby_room *room, const rt_memo *memo)
{
    const rt_open_ask *known = find_ask(room, memo->number);
    if (known) {
        send_answer(lobby, room, known);
        return;
    }
    if (room->asks.count == room->asks.capacity)
        sweep_asks(room);
    RT_APPEND(room->asks) = (rt_open_ask){.number = memo->number};
    room->has_receipts = true;
    bill(room, memo->body);
    if (!rt_hold_ask(lobby, room, *memo))
        rt_lobby_answer(
            lobby, memo->room, memo->number,
            &(rt_store_answer){rt_store_request_verb(memo->body), .status = RT_STORE_BUSY});
}

static void drop_receipts(rt_lobby *lobby, const rt_lobby_room *room, rt_store_verb verb,
                          uint64_t below)
{
    rt_writer out = {0};
    uint64_t id = room->entry.listing.id;
    rt_store_write_request(&out, &(rt_store_request){verb, .once = {id, 0, below}});
    rt_hold_ask(lobby, room, (rt_memo){RT_MEMO_QUERY, .room = id, .body = rt_written(&out)});
    free(out.data);
}

void rt_take_answered(rt_lobby *lobby, rt_lobby_room *room, const rt_memo *memo)
{
    rt_open_ask *ask = find_ask(room, memo->number);
    if (ask)
        finish_ask(room, ask);
    room->has_receipts = true;
    if (memo->key < room->settled + SETTLE_EVERY)
        return;
    room->settled = memo->key;
    drop_receipts(lobby, room, RT_STORE_SETTLE, memo->key);
}

void rt_end_asks(rt_lobby *lobby, const rt_lobby_room *room)
{
    if (room->has_receipts)
        drop_receipts(lobby, room, RT_STORE_END, 0);
}

void rt_free_asks(rt_lobby_room *room)
{
    for (uint32_t i = 0; i < room->asks.count; i++)
        finish_ask(room, &room->asks.items[i]);
    free(room->asks.items);
    memset(&room->asks, 0, sizeof room->asks);
}
