/* Answering a JOIN that a host could not: with a room, another worker, or a reason.
 *
 * A booking holds a place in a room while its client is on the way, so that joins which come
 * together fill rooms exactly. It is found by the JOIN's nonce, and outlasts the arrival a little,
 * so that a JOIN which is sent again goes to the same room. */
#include "lobby/lobbying.h"

#include "base/text.h"
#include "lobby/ticket.h"

#include <stdlib.h>

enum { BOOKING_US = 15000000, MAX_BOOKINGS = 1 << 20, MAX_TRIES = 4, MAX_PARKED_BYTES = 4 << 20 };

typedef struct rt_booking {
    rt_indexed by_nonce;
    struct rt_booking *newer;
    uint64_t expires_us, room;
    uint8_t tries;
    bool holds, is_spectator, crashed, made_room;
} rt_booking;

typedef struct question {
    rt_lobby *lobby;
    uint32_t route;
    const rt_memo *memo;
    rt_join join;
} question;

static uint64_t key_of(const rt_lobby *lobby, uint64_t nonce)
{
    return rt_lobby_hash(lobby, 'B', RT_BYTES_OF(nonce));
}

static rt_booking *find_booking(const rt_lobby *lobby, uint64_t nonce)
{
    return (rt_booking *)rt_index_find(&lobby->bookings, key_of(lobby, nonce));
}

static void set_hold(rt_lobby *lobby, rt_booking *booking, bool holds)
{
    rt_lobby_room *room = booking->holds != holds ? rt_lobby_find_room(lobby, booking->room) : NULL;
    booking->holds = holds;
    if (room) {
        room->coming[booking->is_spectator] += holds ? 1 : -1;
        rt_relist(lobby, room, room->entry.listing);
    }
}

void rt_expire_bookings(rt_lobby *lobby, uint64_t now_us)
{
    for (rt_booking *booking;
         (booking = lobby->oldest_booking) &&
         (booking->expires_us <= now_us || lobby->bookings.count >= MAX_BOOKINGS);) {
        lobby->oldest_booking = booking->newer;
        set_hold(lobby, booking, false);
        rt_index_remove(&lobby->bookings, &booking->by_nonce);
        free(booking);
    }
}

static rt_booking *booking_for(rt_lobby *lobby, uint64_t nonce)
{
    uint64_t key = key_of(lobby, nonce);
    rt_booking *booking = (rt_booking *)rt_index_find(&lobby->bookings, key);
    if (booking)
        return booking;
    booking = RT_NEW(rt_booking, 1);
    *booking = (rt_booking){.by_nonce.key = key, .expires_us = lobby->now_us + BOOKING_US};
    rt_index_add(&lobby->bookings, &booking->by_nonce);
    *(lobby->oldest_booking ? &lobby->newest_booking->newer : &lobby->oldest_booking) = booking;
    return lobby->newest_booking = booking;
}

void rt_note_arrival(rt_lobby *lobby, uint64_t nonce)
{
    rt_booking *booking = find_booking(lobby, nonce);
    if (booking)
        set_hold(lobby, booking, false);
}

void rt_note_seat(rt_lobby *lobby, uint64_t nonce, uint64_t room)
{
    rt_booking *booking = booking_for(lobby, nonce);
    booking->room = booking->room ? booking->room : room;
}

void rt_note_crashed_join(rt_lobby *lobby, uint64_t nonce)
{
    rt_booking *booking = booking_for(lobby, nonce);
    set_hold(lobby, booking, false);
    booking->crashed = true;
}

void rt_note_departure(rt_lobby *lobby, rt_departure departure)
{
    lobby->departures[lobby->departure_count++ % RT_REMEMBERED_DEPARTURES] = departure;
}

static rt_reason why_gone(const rt_lobby *lobby, uint64_t room, const rt_claim *claim)
{
    for (const rt_departure *gone = lobby->departures;
         gone < lobby->departures + RT_REMEMBERED_DEPARTURES; gone++)
        if (gone->room == room && (gone->is_everyone || (claim && gone->stay == claim->stay)))
            return gone->reason;
    return RT_REASON_NONE;
}

/* Gives NULL, for those that look for a room. */
static rt_lobby_room *refuse(const question *asked, rt_reason reason, const char *detail)
{
    rt_lobby_tell(asked->lobby, asked->route,
                  (rt_memo){RT_MEMO_REFUSE, .key = asked->memo->key, .number = reason,
                            .body = rt_bytes_of_text(detail)});
    return NULL;
}

static void send_to(const question *asked, rt_lobby_room *room, bool is_last_try)
{
    rt_memo answer = {RT_MEMO_ADMIT, .room = room->entry.listing.id, .key = asked->memo->key,
                      .body = asked->memo->body};
    answer.flags = is_last_try ? RT_MEMO_IS_LAST_TRY : 0;
    if (room->stage >= RT_ROOM_LEAVING) {
        /* One that is left out times out, and asks again. */
        rt_memo parked = {RT_MEMO_ASK, .key = answer.key, .number = asked->route,
                          .body = answer.body};
        if (rt_queue_size(&room->transit->parked) < MAX_PARKED_BYTES)
            rt_memo_push(&room->transit->parked, &parked);
        return;
    }
    if (room->route != asked->route)
        answer = (rt_memo){RT_MEMO_REDIRECT, .key = answer.key, .number = room->route};
    rt_lobby_tell(asked->lobby, asked->route, answer);
}

static void answer_ticket(const question *asked)
{
    rt_claim claim;
    if (!rt_ticket_read(asked->lobby->desc.key.secret, asked->join.ticket, &claim)) {
        refuse(asked, RT_REASON_BAD_TICKET, "the ticket is not from this server");
        return;
    }
    rt_lobby_room *room = rt_lobby_find_room(asked->lobby, claim.room);
    if (room && !asked->memo->room) {
        send_to(asked, room, false);
        return;
    }
    rt_reason reason = why_gone(asked->lobby, claim.room, &claim);
    refuse(asked, reason ? reason : RT_REASON_BAD_TICKET,
           reason == RT_REASON_CRASHED        ? "the game kept failing in this room"
           : reason == RT_REASON_INCOMPATIBLE ? "the room does not fit the game's new code"
           : reason                           ? "this happened while the client was away"
                                              : "the seat has been given up");
}

static rt_lobby_room *create(const question *asked, const rt_edition *edition, const void *options)
{
    if (asked->join.spectate)
        return refuse(asked, RT_REASON_UNKNOWN_ROOM, "no room has a seat for a spectator");
    uint32_t route = rt_place_room(asked->lobby, edition, asked->route);
    return route ? rt_open_room(asked->lobby, edition, options, route)
                 : refuse(asked, RT_REASON_FULL, "the server takes no more rooms");
}

static rt_lobby_room *match_or_create(const question *asked, const rt_edition *edition,
                                      rt_booking *booking)
{
    rt_lobby *lobby = asked->lobby;
    const rt_type *record = edition->schema->options;
    void *options = rt_duplicate(edition->options, record->size);
    char *text = rt_duplicate(asked->join.options.data, asked->join.options.size);
    rt_lobby_room *room = NULL;
    rt_error error;
    if (rt_record_assign(record, options, text, false, &error) != RT_OK) {
        refuse(asked, RT_REASON_REJECTED, error.text);
    } else if (!(room = (rt_lobby_room *)rt_directory_match(&lobby->directory, edition->game,
                                                            rt_match_key(lobby, edition, options),
                                                            asked->join.spectate))) {
        room = create(asked, edition, options);
        /* Its room may go by bad luck, but may also be one that never takes anybody. */
        booking->tries++;
        booking->made_room = true;
    }
    free(options);
    free(text);
    return room;
}

static rt_lobby_room *choose_room(const question *asked, rt_booking *booking)
{
    const rt_join *join = &asked->join;
    const rt_edition *edition = rt_lobby_find_game(asked->lobby, rt_bytes_of_text(join->game));
    if (!edition && (*join->game || !join->room)) {
        rt_error error;
        rt_fail(&error, RT_ERROR_INVALID, "the server has no game called \"%s\"", join->game);
        return refuse(asked, RT_REASON_UNKNOWN_GAME, error.text);
    }
    if (join->room) {
        rt_lobby_room *room = rt_lobby_find_room(asked->lobby, join->room);
        booking->tries = MAX_TRIES;
        return room && (!edition || room->edition->game == edition->game)
                   ? room
                   : refuse(asked, RT_REASON_UNKNOWN_ROOM, "the game has no room with that id");
    }
    if (booking->made_room && why_gone(asked->lobby, booking->room, NULL) == RT_REASON_CRASHED)
        return refuse(asked, RT_REASON_CRASHED, "the game failed in the new room");
    if (booking->room && booking->tries++ >= MAX_TRIES)
        return refuse(asked, RT_REASON_ROOM_CLOSED, "the room closed before it could be joined");
    return match_or_create(asked, edition, booking);
}

static void answer_newcomer(const question *asked)
{
    rt_lobby *lobby = asked->lobby;
    rt_booking *booking = booking_for(lobby, asked->join.nonce);
    if (booking->crashed) {
        refuse(asked, RT_REASON_CRASHED, "the game failed on this join");
        return;
    }
    rt_lobby_room *room = asked->memo->room ? NULL : rt_lobby_find_room(lobby, booking->room);
    if (!room) {
        set_hold(lobby, booking, false);
        room = choose_room(asked, booking);
        if (!room)
            return;
        booking->room = room->entry.listing.id;
        booking->is_spectator = asked->join.spectate;
        set_hold(lobby, booking, room->coming[booking->is_spectator] < RT_MAX_SEATS);
        bool next_fits = room->entry.listing.open[booking->is_spectator] || asked->join.room;
        lobby->hinted_routes[rt_join_hint(&asked->join)] = next_fits ? room->route : 0;
    }
    send_to(asked, room, booking->tries >= MAX_TRIES);
}

void rt_answer_ask(rt_lobby *lobby, uint32_t route, const rt_memo *ask)
{
    question asked = {.lobby = lobby, .route = route, .memo = ask};
    rt_expire_bookings(lobby, lobby->now_us);
    if (lobby->stopping || !rt_read_join(ask->body, &asked.join))
        return;
    if (asked.join.ticket.size > 0)
        answer_ticket(&asked);
    else
        answer_newcomer(&asked);
}

void rt_answer_parked(rt_lobby *lobby, rt_queue *parked)
{
    rt_queue asks = *parked;
    *parked = (rt_queue){0};
    rt_memo ask;
    for (size_t size; (size = rt_memo_peek(&asks, &ask)); rt_queue_drop(&asks, size))
        rt_answer_ask(lobby, (uint32_t)ask.number, &ask);
    free(asks.data);
}
