/* Who sits where: people, the bots that fill in for them, and spectators. */
#include "room/parts.h"

#include "base/text.h"

#include <stdlib.h>

static bool is_player(const rt_room *room, rt_seat seat)
{
    return (uint32_t)seat < room->schema->max_seats;
}

rt_seat_state *rt_taken_seat(const rt_room *room, rt_seat seat)
{
    bool taken =
        (uint32_t)seat < rt_all_seats(room->schema) && room->seats[seat].occupant != RT_NOBODY;
    return taken ? &room->seats[seat] : NULL;
}

void *rt_seat_input(const rt_room *room, rt_seat seat)
{
    uint32_t index = RT_MIN((uint32_t)seat, room->schema->max_seats);
    return rt_at(room->inputs, (size_t)index * room->schema->input->size);
}

void *rt_own_input(const rt_room *room, rt_seat seat)
{
    return room->own_inputs && is_player(room, seat)
               ? rt_at(room->own_inputs, (size_t)seat * room->schema->input->size)
               : NULL;
}

void rt_keep_own_input(rt_room *room, rt_seat seat)
{
    void *own = rt_own_input(room, seat);
    if (own)
        rt_value_copy(room->schema->input, own, rt_seat_input(room, seat));
}

const void *rt_input(const rt_room *room, rt_seat seat)
{
    return rt_seat_input(room, seat);
}

rt_seat rt_next_seat(const rt_room *room, rt_seat after)
{
    for (rt_seat seat = after + 1; is_player(room, seat); seat++)
        if (room->seats[seat].occupant != RT_NOBODY && !room->seats[seat].leaving)
            return seat;
    return RT_NO_SEAT;
}

uint32_t rt_seat_count(const rt_room *room)
{
    return room->players;
}

const char *rt_seat_name(const rt_room *room, rt_seat seat)
{
    return rt_taken_seat(room, seat) ? room->seats[seat].name : "";
}

void rt_set_seat_name(rt_room *room, rt_seat seat, const char *name)
{
    rt_seat_state *state = rt_taken_seat(room, seat);
    if (!state)
        return;
    /* `name` may lie in the seat or in its Member. */
    char copy[sizeof state->name];
    RT_SET_TEXT(copy, name);
    rt_text_make_printable(copy);
    RT_SET_TEXT(state->name, copy);
    rt_ready_seat(room, seat);
}

const char *rt_player(const rt_room *room, rt_seat seat)
{
    return rt_taken_seat(room, seat) && room->seats[seat].player ? room->seats[seat].player : "";
}

bool rt_is_bot(const rt_room *room, rt_seat seat)
{
    return rt_taken_seat(room, seat) && room->seats[seat].occupant == RT_BOT;
}

bool rt_is_away(const rt_room *room, rt_seat seat)
{
    return rt_taken_seat(room, seat) && room->seats[seat].away;
}

int32_t rt_team(const rt_room *room, rt_seat seat)
{
    return rt_taken_seat(room, seat) ? room->seats[seat].team : RT_NO_TEAM;
}

void rt_set_team(rt_room *room, rt_seat seat, int32_t team)
{
    int32_t teams = (int32_t)rt_team_limit(room->schema);
    RT_ASSERT(team >= RT_NO_TEAM && team < teams,
              "give rt_set_team a team below the schema's `teams`");
    if (!rt_taken_seat(room, seat))
        return;
    room->seats[seat].team = team;
    for (rt_pool *pool = room->pools; pool < room->pools + room->schema->entities.count; pool++)
        RT_EACH_BIT(slot, pool->alive, pool->words)
            if (rt_pool_item(pool, slot)->owner == seat)
                rt_pool_item(pool, slot)->team = team;
}

void rt_kick(rt_room *room, rt_seat seat, const char *detail)
{
    rt_seat_state *state = rt_taken_seat(room, seat);
    if (state && !state->kick_detail && !state->leaving) {
        state->kick_detail = rt_copy_detail(detail);
        room->has_kicked = true;
    }
}

void rt_fill_with_bots(rt_room *room, uint32_t seats)
{
    room->bot_target = RT_MIN(seats, room->schema->max_seats);
}

void rt_hold_seats(rt_room *room, uint32_t hold_ms, bool bot_plays)
{
    room->hold_ms = hold_ms;
    room->bot_plays = bot_plays;
}

static void occupy(rt_room *room, rt_seat seat, rt_occupant occupant, const rt_joiner *joiner)
{
    bool plays = is_player(room, seat);
    rt_seat_state *state = &room->seats[seat];
    bool has_team = (uint32_t)joiner->team < room->schema->teams;
    state->team = !plays ? RT_NO_TEAM : has_team ? joiner->team : rt_neediest_team(room);
    state->occupant = occupant;
    state->serial = ++room->last_serial;
    RT_SET_TEXT(state->name, joiner->name);
    state->player = *joiner->player ? rt_duplicate(joiner->player, strlen(joiner->player)) : NULL;
    room->players += plays;
    room->spectators += !plays;
    room->bots += occupant == RT_BOT;
    rt_ready_seat(room, seat);
    rt_take_pulse(room, seat);
    if (plays)
        RT_CALL(room, join, room, seat);
    else
        RT_CALL(room, watch, room, seat);
    rt_ready_brief(room, seat);
}

void rt_seat_person(rt_room *room, rt_seat seat, const rt_joiner *joiner, uint64_t nonce)
{
    if (rt_is_bot(room, seat))
        rt_unseat(room, seat, RT_REASON_KICKED);
    room->seats[seat].nonce = nonce;
    room->seats[seat].turn = 1;
    occupy(room, seat, RT_PERSON, joiner);
}

void rt_seat_clear(rt_room *room, rt_seat seat)
{
    rt_seat_state *state = &room->seats[seat];
    for (uint32_t type = 0; state->visible && type < room->schema->entities.count; type++)
        free(state->visible[type].items);
    free(state->visible);
    free(state->kick_detail);
    free(state->player);
    free(state->outbox.queue.data);
    free(state->unreliable.data);
    *state = (rt_seat_state){0};
    rt_value_reset(room->schema->input, rt_seat_input(room, seat));
    rt_keep_own_input(room, seat);
}

static void run_leave(rt_room *room, rt_seat seat, rt_reason reason)
{
    bool plays = is_player(room, seat);
    room->seats[seat].leaving = true;
    room->players -= plays;
    room->spectators -= !plays;
    room->bots -= rt_is_bot(room, seat);
    rt_mend_host(room);
    if (plays)
        RT_CALL(room, leave, room, seat, reason);
}

static void release(rt_room *room, rt_seat seat, rt_reason reason, const char *detail)
{
    const rt_seat_state *state = &room->seats[seat];
    if (state->occupant == RT_PERSON && room->hooks.departure)
        room->hooks.departure(room->hooks.context, rt_stay_of(state->serial, state->nonce), reason);
    if (state->occupant == RT_PERSON && room->hooks.unseat)
        room->hooks.unseat(room->hooks.context, seat, reason, detail ? detail : "");
    rt_minute_departure(room, seat);
    rt_seat_clear(room, seat);
}

void rt_unseat(rt_room *room, rt_seat seat, rt_reason reason)
{
    if (is_player(room, seat) && !rt_is_bot(room, seat))
        rt_ready_cancel(room);
    run_leave(room, seat, reason);
    rt_bequeath(room, seat);
    for (rt_pool *pool = room->pools; pool < room->pools + room->schema->entities.count; pool++)
        RT_EACH_BIT(slot, pool->alive, pool->words)
            if (rt_pool_item(pool, slot)->owner == seat)
                rt_despawn(room, rt_pool_item(pool, slot));
    release(room, seat, reason, room->seats[seat].kick_detail);
    if (room->players == room->bots && room->spectators == 0 && !room->schema->lasting_s)
        rt_close(room, NULL);
}

void rt_unseat_everyone(rt_room *room, rt_reason reason)
{
    rt_seat end = (rt_seat)rt_all_seats(room->schema);
    for (rt_seat seat = 0; seat < end; seat++)
        if (rt_taken_seat(room, seat))
            run_leave(room, seat, reason);
    RT_CALL(room, close, room);
    for (rt_seat seat = 0; seat < end; seat++)
        release(room, seat, reason, room->close_detail);
}

static void carry_out_kicks(rt_room *room)
{
    /* A `leave` may kick someone else. */
    while (room->has_kicked) {
        room->has_kicked = false;
        for (rt_seat seat = 0; seat < (rt_seat)rt_all_seats(room->schema); seat++)
            if (room->seats[seat].kick_detail)
                rt_unseat(room, seat,
                          room->seats[seat].is_banned ? RT_REASON_BANNED : RT_REASON_KICKED);
    }
}

void rt_settle_seats(rt_room *room)
{
    carry_out_kicks(room);
    if (room->close_detail || room->last_serial == 0 || room->muted)
        return;
    while (room->bots > 0 && room->players > room->bot_target)
        rt_unseat(room, rt_spare_bot(room), RT_REASON_KICKED);
    while (room->players < room->bot_target && !room->close_detail)
        occupy(room, rt_first_empty_seat(room, 0, room->schema->max_seats), RT_BOT,
               &(rt_joiner){.team = RT_NO_TEAM});
    carry_out_kicks(room);
}

void rt_think(rt_room *room)
{
    if (!room->rules->room.think || (room->bots == 0 && !room->bot_plays))
        return;
    RT_EACH_SEAT(seat, room)
        if (rt_is_bot(room, seat) ||
            (room->bot_plays && (room->seats[seat].away || rt_is_loading(room, seat)))) {
            RT_CALL(room, think, room, seat, rt_seat_input(room, seat));
            rt_mend_and_report(room, room->schema->input, rt_seat_input(room, seat));
        }
}
