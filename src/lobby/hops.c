/* A JOIN goes from lobby to lobby until it reaches its room's: to the game's clerk, which books a
 * seat, and on to the room's owner, which sends the client its own URL. So the client dials only
 * once more, and finds the room and its booking there. The node that holds the connection asks
 * again until it has an answer, which the JOIN's nonce makes harmless. */
#include "lobby/clustering.h"

#include "base/text.h"
#include "lobby/room_code.h"

#include <stdlib.h>

enum { ANSWER_WITHIN_US = 500000 };

/* One whose connection is here. */
typedef struct passed_ask {
    rt_indexed by_key;
    uint32_t route;
    rt_memo ask;   /* which owns its body */
    uint64_t node; /* that has it, as far as is known */
    uint64_t again_us;
    uint64_t room; /* whose owner it was meant for, or 0 */
    uint32_t term; /* of that room, then */
} passed_ask;

/* The answers that travel, by their number in the news. */
static const rt_memo_kind answers[] = {RT_MEMO_NOTIFY, RT_MEMO_REDIRECT, RT_MEMO_REFUSE};

static passed_ask *find_passed(const rt_lobby *lobby, uint64_t key)
{
    return lobby->cluster ? (passed_ask *)rt_index_find(&lobby->cluster->passed_asks, key) : NULL;
}

static void forget(const rt_lobby *lobby, passed_ask *passed)
{
    rt_index_remove(&lobby->cluster->passed_asks, &passed->by_key);
    free((void *)passed->ask.body.data);
    free(passed);
}

static void remember(const rt_question *asked, const rt_neighbour *to)
{
    const rt_lobby *lobby = asked->lobby;
    passed_ask *passed = find_passed(lobby, asked->memo->key);
    if (!passed) {
        passed = RT_NEW(passed_ask, 1);
        *passed = (passed_ask){{.key = asked->memo->key}, asked->route, .ask = *asked->memo};
        passed->ask.body.data = rt_duplicate(passed->ask.body.data, passed->ask.body.size);
        rt_index_add(&lobby->cluster->passed_asks, &passed->by_key);
    }
    passed->ask.room = 0;
    passed->node = to ? to->card.id : 0;
    passed->again_us = lobby->now_us + (to ? ANSWER_WITHIN_US : 0);
}

/* `to` is NULL while nobody has the room. */
static void pass_to(const rt_question *asked, const rt_neighbour *to, uint64_t booked_room)
{
    rt_lobby *lobby = asked->lobby;
    rt_cluster *cluster = lobby->cluster;
    const rt_booking *booking = asked->booking;
    const rt_neighbour *origin = rt_neighbour_at(lobby, asked->route);
    to = to && to->card.id != cluster->self.id ? to : NULL;
    if (asked->route < RT_ROUTES)
        remember(asked, to);
    if (!to || (asked->route >= RT_ROUTES && !origin))
        return;
    rt_hop hop = {origin ? origin->card.id : cluster->self.id,
                  asked->memo->key,
                  asked->memo->network,
                  booked_room || asked->join.ticket.size ? 0 : asked->memo->room,
                  booked_room,
                  booking ? booking->team : RT_NO_TEAM,
                  booking ? booking->tries : 0,
                  booking && booking->place,
                  .join = asked->memo->body};
    if (hop.has_place) {
        hop.place = *booking->place;
        hop.place.since_ms = lobby->now_us / 1000 - hop.place.since_ms;
    }
    rt_send_cards(lobby);
    rt_write_hop(&cluster->news, &hop);
    rt_send_to_node(lobby, to->card.id);
}

void rt_pass_to_owner(const rt_question *asked, const rt_lobby_room *room)
{
    rt_lobby *lobby = asked->lobby;
    const rt_neighbour *owner = rt_find_neighbour(lobby, room->berth->tenure.owner);
    /* Without Redis, the owner that was last known is the best guess. */
    if (rt_is_cut_off(lobby) && owner && owner->card.id != lobby->cluster->self.id)
        rt_lobby_tell(lobby, asked->route,
                      (rt_memo){RT_MEMO_REDIRECT, .key = asked->memo->key,
                                .body = rt_bytes_of_text(owner->card.url)});
    else
        pass_to(asked, owner, asked->booking ? room->entry.listing.id : 0);
    passed_ask *passed = asked->route < RT_ROUTES ? find_passed(lobby, asked->memo->key) : NULL;
    if (passed) {
        passed->room = room->entry.listing.id;
        passed->term = room->berth->tenure.term;
    }
}

bool rt_pass_ticket_on(const rt_question *asked)
{
    const rt_lobby *lobby = asked->lobby;
    if (!lobby->cluster)
        return false;
    bool is_run_here =
        !*asked->join.game || rt_lobby_find_game(lobby, rt_bytes_of_text(asked->join.game));
    const rt_neighbour *other =
        is_run_here ? NULL : rt_find_clerk(lobby, asked->join.game, (rt_bytes){0});
    if (other || rt_is_cut_off(lobby))
        pass_to(asked, other, 0);
    return other || rt_is_cut_off(lobby);
}

static const rt_lobby_room *named_room(const rt_question *asked)
{
    uint32_t code;
    if (asked->join.room)
        return rt_lobby_find_anywhere(asked->lobby, asked->join.room);
    return rt_room_code_read(asked->texts[RT_JOIN_CODE], &code)
               ? rt_find_room_by_code(asked->lobby, code)
               : NULL;
}

bool rt_pass_on(const rt_question *asked)
{
    const rt_lobby *lobby = asked->lobby;
    const rt_join *join = &asked->join;
    if (!lobby->cluster)
        return false;
    if (rt_is_cut_off(lobby)) {
        rt_refuse(asked, RT_REASON_TRY_AGAIN,
                  "the server has lost touch with its cluster; try again soon");
        return true;
    }
    if ((join->room || *asked->texts[RT_JOIN_CODE]) && (asked->edition || !*join->game)) {
        const rt_lobby_room *room = named_room(asked);
        if (room && !rt_is_here(room) && rt_may_spend(asked, RT_LIMIT_GUESSES, 0))
            pass_to(asked, rt_find_neighbour(lobby, room->berth->tenure.owner), 0);
        return room && !rt_is_here(room);
    }
    const rt_neighbour *clerk = rt_find_clerk(lobby, join->game, join->texts[RT_JOIN_REGION]);
    if (!clerk && asked->edition && join->texts[RT_JOIN_REGION].size > 0)
        rt_refuse(asked, RT_REASON_REJECTED, "no server of the game is in that region");
    else if (!clerk || clerk->card.id == lobby->cluster->self.id)
        return false;
    else if (join->how == RT_WATCH_ROOMS)
        rt_lobby_tell(lobby, asked->route,
                      (rt_memo){RT_MEMO_REDIRECT, .key = asked->memo->key,
                                .body = rt_bytes_of_text(clerk->card.url)});
    else
        pass_to(asked, clerk, 0);
    return true;
}

/* ---- Answers ---- */

static void note_answer(const rt_lobby *lobby, const rt_memo *memo, uint64_t from)
{
    passed_ask *passed = find_passed(lobby, memo->key);
    if (passed && memo->kind == RT_MEMO_NOTIFY) {
        passed->node = from;
        passed->again_us = RT_NEVER;
    } else if (passed) {
        forget(lobby, passed);
    }
}

bool rt_answer_abroad(const rt_lobby *lobby, uint32_t route, const rt_memo *memo)
{
    rt_cluster *cluster = lobby->cluster;
    uint32_t kind = 0;
    if (!cluster)
        return false;
    while (kind < RT_LENGTH(answers) && answers[kind] != memo->kind)
        kind++;
    if (route < RT_ROUTES && (kind < RT_LENGTH(answers) || memo->kind == RT_MEMO_ADMIT))
        note_answer(lobby, memo, cluster->self.id);
    const rt_neighbour *origin = route < RT_ROUTES ? NULL : rt_neighbour_at(lobby, route);
    if (!origin)
        return route >= RT_ROUTES;
    bool is_to_here = memo->kind == RT_MEMO_REDIRECT && memo->body.size == 0;
    rt_bytes body = is_to_here ? rt_bytes_of_text(cluster->self.url) : memo->body;
    rt_begin_news(&cluster->news, RT_NEWS_ANSWER);
    rt_write_u64(&cluster->news, cluster->self.id);
    rt_write_u64(&cluster->news, memo->key);
    rt_write_bits(&cluster->news, kind, 8);
    rt_write_varint(&cluster->news, memo->number);
    rt_write_bytes(&cluster->news, body.data, body.size);
    rt_send_to_node((rt_lobby *)lobby, origin->card.id);
    return true;
}

static void tell_hung_up(rt_lobby *lobby, uint64_t key, uint64_t node)
{
    rt_begin_news(&lobby->cluster->news, RT_NEWS_HUNG_UP);
    rt_write_u64(&lobby->cluster->news, key);
    if (node)
        rt_send_to_node(lobby, node);
}

void rt_hang_up_abroad(rt_lobby *lobby, uint64_t key)
{
    passed_ask *passed = find_passed(lobby, key);
    if (!passed)
        return;
    tell_hung_up(lobby, key, passed->node);
    forget(lobby, passed);
}

void rt_drop_passed_asks(rt_lobby *lobby, uint32_t route)
{
    if (!lobby->cluster)
        return;
    RT_EACH_INDEXED(passed_ask, passed, &lobby->cluster->passed_asks)
        if (!route)
            forget(lobby, passed);
        else if (passed->route == route)
            rt_hang_up_abroad(lobby, passed->by_key.key);
}

static bool is_overdue(const rt_lobby *lobby, const passed_ask *passed)
{
    if (passed->again_us == RT_NEVER)
        return !rt_is_cut_off(lobby) && !rt_find_neighbour(lobby, passed->node);
    const rt_lobby_room *room = rt_lobby_find_anywhere(lobby, passed->room);
    /* A term of 0 ends when the owner opens the room, and that owner has the JOIN. */
    return lobby->now_us >= passed->again_us ||
           (room && passed->term && room->berth->tenure.term != passed->term);
}

void rt_ask_again(rt_lobby *lobby)
{
    lobby->cluster->has_new_owners = false;
    rt_queue asks = {0};
    RT_EACH_INDEXED(passed_ask, passed, &lobby->cluster->passed_asks)
        if (is_overdue(lobby, passed)) {
            passed->ask.number = passed->route;
            rt_memo_push(&asks, &passed->ask);
            forget(lobby, passed);
        }
    rt_answer_parked(lobby, &asks);
}

/* ---- Hearing ---- */

static void take_booking(rt_lobby *lobby, rt_hop *hop, const rt_join *join)
{
    rt_booking *booking = rt_booking_for(lobby, join->nonce);
    if (hop->has_place && (!booking->place || booking->room != hop->room)) {
        hop->place.since_ms =
            lobby->now_us / 1000 - RT_MIN(hop->place.since_ms, lobby->now_us / 1000);
        booking = rt_renew_booking(lobby, join->nonce, &hop->place);
    }
    rt_lobby_room *room = rt_lobby_find_anywhere(lobby, hop->room);
    if (!room) {
        hop->failed_room = hop->room ? hop->room : hop->failed_room;
        return;
    }
    booking->tries = (uint8_t)hop->tries;
    if (booking->room != hop->room)
        rt_book(lobby, booking, room, join->spectate, hop->team);
    if (rt_is_here(room)) {
        RT_APPEND(room->berth->booked) = join->nonce;
        rt_note_card(lobby, room);
    }
}

static void hear_hop(rt_lobby *lobby, rt_hop *hop)
{
    rt_join join;
    const passed_ask *own = find_passed(lobby, hop->key);
    const rt_neighbour *origin = rt_find_neighbour(lobby, hop->origin);
    uint32_t route = hop->origin == lobby->cluster->self.id ? (own ? own->route : 0)
                     : origin                               ? origin->route
                                                            : 0;
    if (!rt_read_join(hop->join, &join) || join.version != RT_PROTOCOL_VERSION)
        return;
    /* Even if its client has gone, as the clerk holds the seat until this node does. */
    if (join.ticket.size == 0 && (hop->room || hop->has_place))
        take_booking(lobby, hop, &join);
    if (route)
        rt_answer_ask(lobby, route,
                      &(rt_memo){RT_MEMO_ASK, .room = hop->failed_room, .key = hop->key,
                                 .network = hop->network, .body = hop->join});
}

static void hear_answer(rt_lobby *lobby, rt_reader *in)
{
    uint64_t from = rt_read_u64(in);
    rt_memo memo = {.key = rt_read_u64(in)};
    memo.kind = answers[rt_read_bounded(in, RT_LENGTH(answers) - 1)];
    memo.number = rt_read_bounded(in, UINT8_MAX);
    memo.body = rt_read_rest(in);
    const passed_ask *passed = find_passed(lobby, memo.key);
    if (passed && rt_reader_ok(in)) {
        lobby->desc.io.tell(lobby->desc.io.context, passed->route, &memo);
        note_answer(lobby, &memo, from);
    } else if (memo.kind == RT_MEMO_NOTIFY && rt_reader_ok(in)) {
        tell_hung_up(lobby, memo.key, from);
    }
}

void rt_vacate_abroad(rt_lobby *lobby, const rt_lobby_room *room, const rt_claim *claim)
{
    rt_writer *news = &lobby->cluster->news;
    rt_begin_news(news, RT_NEWS_VACATE);
    rt_write_varint(news, claim->room);
    rt_write_varint(news, (uint32_t)claim->seat);
    rt_write_varint(news, claim->stay);
    rt_send_to_node(lobby, room->berth->tenure.owner);
}

bool rt_hear_of_ask(rt_lobby *lobby, rt_news_kind kind, rt_reader *in)
{
    rt_hop hop;
    if (kind == RT_NEWS_ASK && rt_read_hop(in, &hop)) {
        hear_hop(lobby, &hop);
    } else if (kind == RT_NEWS_ANSWER) {
        hear_answer(lobby, in);
    } else if (kind == RT_NEWS_HUNG_UP) {
        rt_leave_queue(lobby, rt_read_u64(in));
    } else if (kind == RT_NEWS_VACATE) {
        rt_claim claim = {.room = rt_read_varint(in)};
        claim.seat = (rt_seat)rt_read_bounded(in, 2 * RT_MAX_SEATS);
        claim.stay = rt_read_bounded(in, UINT32_MAX);
        if (rt_reader_ok(in) && rt_lobby_find_room(lobby, claim.room))
            rt_give_up_seat(lobby, &claim);
    }
    return rt_reader_ok(in);
}
