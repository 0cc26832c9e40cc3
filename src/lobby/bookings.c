/* What the lobby remembers of JOINs that are on their way, and of stays that have ended. */
#include "lobby/question.h"

#include <stdlib.h>

enum { BOOKING_US = 15000000, EXPIRE_EVERY_US = 1000000, MAX_BOOKINGS = 1 << 20 };

static uint64_t key_of(const rt_lobby *lobby, uint64_t nonce)
{
    return rt_index_key(lobby, RT_BYTES_OF(nonce));
}

static void set_hold(rt_lobby *lobby, rt_booking *booking, bool holds)
{
    rt_lobby_room *room =
        booking->holds != holds ? rt_lobby_find_anywhere(lobby, booking->room) : NULL;
    booking->holds = holds;
    if (!room)
        return;
    room->coming[booking->is_spectator] += holds ? 1 : -1;
    if (booking->team != RT_NO_TEAM)
        room->coming_to_team[booking->team] += holds ? 1 : -1;
    rt_relist(lobby, room, room->entry.listing);
}

void rt_release_booking(rt_lobby *lobby, rt_booking *booking)
{
    set_hold(lobby, booking, false);
}

void rt_book(rt_lobby *lobby, rt_booking *booking, rt_lobby_room *room, bool is_spectator,
             int32_t team)
{
    set_hold(lobby, booking, false);
    booking->room = room->entry.listing.id;
    booking->is_spectator = is_spectator;
    booking->team = (int8_t)team;
    set_hold(lobby, booking, room->coming[is_spectator] < RT_MAX_SEATS);
}

void rt_expire_bookings(rt_lobby *lobby, uint64_t now_us)
{
    for (rt_booking *booking;
         (booking = lobby->oldest_booking) &&
         (booking->expires_us <= now_us || lobby->bookings.count >= MAX_BOOKINGS);) {
        lobby->oldest_booking = booking->newer;
        set_hold(lobby, booking, false);
        if (!booking->is_superseded)
            rt_index_remove(&lobby->bookings, &booking->by_nonce);
        free(booking->place);
        free(booking);
    }
}

uint64_t rt_bookings_due_us(const rt_lobby *lobby)
{
    return lobby->oldest_booking ? lobby->oldest_booking->expires_us + EXPIRE_EVERY_US : RT_NEVER;
}

static rt_booking *add_booking(rt_lobby *lobby, uint64_t key)
{
    rt_booking *booking = RT_NEW(rt_booking, 1);
    *booking = (rt_booking){
        .by_nonce.key = key, .expires_us = lobby->now_us + BOOKING_US, .team = RT_NO_TEAM};
    rt_index_add(&lobby->bookings, &booking->by_nonce);
    *(lobby->oldest_booking ? &lobby->newest_booking->newer : &lobby->oldest_booking) = booking;
    return lobby->newest_booking = booking;
}

rt_booking *rt_booking_for(rt_lobby *lobby, uint64_t nonce)
{
    uint64_t key = key_of(lobby, nonce);
    rt_booking *booking = (rt_booking *)rt_index_find(&lobby->bookings, key);
    return booking ? booking : add_booking(lobby, key);
}

rt_booking *rt_renew_booking(rt_lobby *lobby, uint64_t nonce, const rt_queue_place *place)
{
    uint64_t key = key_of(lobby, nonce);
    rt_booking *old = (rt_booking *)rt_index_find(&lobby->bookings, key);
    if (old) {
        set_hold(lobby, old, false);
        old->is_superseded = true;
        rt_index_remove(&lobby->bookings, &old->by_nonce);
    }
    rt_booking *booking = add_booking(lobby, key);
    booking->place = rt_duplicate(place, sizeof *place);
    return booking;
}

static void vacate(rt_lobby *lobby, const rt_lobby_room *room, const rt_claim *claim)
{
    rt_tell_room(lobby, room,
                 (rt_memo){RT_MEMO_VACATE, .key = claim->stay, .number = (uint32_t)claim->seat});
}

void rt_vacate_seats(rt_lobby *lobby, const rt_lobby_room *room)
{
    for (uint32_t i = 0; i < room->vacated.count; i++)
        vacate(lobby, room, &room->vacated.items[i]);
}

void rt_hand_booking_over(rt_lobby *lobby, uint64_t nonce, uint64_t room)
{
    rt_booking *booking = (rt_booking *)rt_index_find(&lobby->bookings, key_of(lobby, nonce));
    if (booking && booking->room == room)
        set_hold(lobby, booking, false);
}

void rt_give_up_seat(rt_lobby *lobby, const rt_claim *claim)
{
    rt_lobby_room *room = rt_lobby_find_anywhere(lobby, claim->room);
    if (room && !rt_is_here(room))
        rt_vacate_abroad(lobby, room, claim);
    if (!room || !rt_is_here(room))
        return;
    uint32_t at = 0;
    while (at < room->vacated.count && room->vacated.items[at].seat != claim->seat)
        at++;
    if (at == room->vacated.count)
        RT_APPEND(room->vacated) = *claim;
    room->vacated.items[at] = *claim;
    vacate(lobby, room, claim);
}

void rt_note_arrival(rt_lobby *lobby, uint64_t nonce, bool is_seated)
{
    rt_booking *booking = (rt_booking *)rt_index_find(&lobby->bookings, key_of(lobby, nonce));
    if (!booking)
        return;
    set_hold(lobby, booking, false);
    if (!is_seated)
        return;
    rt_give_up_seat(lobby, &booking->instead_of);
    rt_lobby_room *room = rt_lobby_find_room(lobby, booking->room);
    if (room && booking->place && !booking->has_arrived) {
        room->awaited -= room->awaited > 0;
        booking->place->since_ms = lobby->now_us / 1000;
    }
    booking->has_arrived = true;
}

void rt_note_seat(rt_lobby *lobby, uint64_t nonce, uint64_t room, bool is_spectator)
{
    rt_booking *booking = rt_booking_for(lobby, nonce);
    if (booking->room)
        return;
    booking->room = room;
    booking->is_spectator = is_spectator;
}

void rt_note_crashed_join(rt_lobby *lobby, uint64_t nonce)
{
    rt_booking *booking = rt_booking_for(lobby, nonce);
    set_hold(lobby, booking, false);
    booking->crashed = true;
    const rt_lobby_room *room = rt_lobby_find_room(lobby, booking->room);
    if (room && room->coming[0] == 0)
        rt_tell_room(lobby, room, (rt_memo){.kind = RT_MEMO_ABANDON});
}

void rt_note_departure(rt_lobby *lobby, rt_departure departure)
{
    lobby->departures[lobby->departure_count++ % RT_REMEMBERED_DEPARTURES] = departure;
}

rt_reason rt_why_gone(const rt_lobby *lobby, uint64_t room, const rt_claim *claim)
{
    for (const rt_departure *gone = lobby->departures;
         gone < lobby->departures + RT_REMEMBERED_DEPARTURES; gone++)
        if (gone->room == room && (gone->is_everyone || (claim && gone->stay == claim->stay)))
            return gone->reason;
    return RT_REASON_NONE;
}
