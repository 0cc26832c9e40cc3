/* Answering a JOIN that a host could not: with a room, another worker, a wait, or a reason. */
#include "lobby/question.h"

#include "base/text.h"

#include <sodium.h>
#include <stdlib.h>

enum { MAX_PARKED_BYTES = 4 << 20 };

rt_lobby_room *rt_refuse(const rt_question *asked, rt_reason reason, const char *detail)
{
    rt_lobby_tell(asked->lobby, asked->route,
                  (rt_memo){RT_MEMO_REFUSE, .key = asked->memo->key, .number = reason,
                            .body = rt_bytes_of_text(detail)});
    return NULL;
}

void rt_tell_room(rt_lobby *lobby, const rt_lobby_room *room, rt_memo memo)
{
    memo.room = room->entry.listing.id;
    if (room->stage <= RT_ROOM_RUNNING)
        rt_lobby_tell(lobby, room->route, memo);
    else
        rt_memo_push(&room->transit->parked, &memo);
}

static rt_bytes write_admission(const rt_question *asked)
{
    rt_writer *out = &asked->lobby->scratch;
    rt_joiner joiner = {.team = asked->booking ? asked->booking->team : RT_NO_TEAM};
    RT_SET_TEXT(joiner.name, *asked->identity.name ? asked->identity.name : asked->join.name);
    RT_SET_TEXT(joiner.player, asked->identity.player);
    rt_text_make_printable(joiner.name);
    out->bits = 0;
    rt_write_blob(out, asked->memo->body);
    rt_write_blob(out, rt_bytes_of_text(asked->new_token));
    rt_write_joiner(out, &joiner);
    return rt_written(out);
}

bool rt_park(const rt_question *asked, rt_queue *parked)
{
    rt_memo ask = *asked->memo;
    ask.room = 0;
    ask.number = asked->route;
    if (rt_queue_size(parked) >= MAX_PARKED_BYTES)
        return false;
    rt_memo_push(parked, &ask);
    return true;
}

static void send_to(const rt_question *asked, rt_lobby_room *room, bool is_last_try)
{
    uint64_t key = asked->memo->key;
    if (!rt_is_here(room)) {
        rt_pass_to_owner(asked, room);
    } else if (room->stage >= RT_ROOM_LEAVING) {
        /* One that is left out times out, and asks again. */
        rt_park(asked, &room->transit->parked);
    } else if (room->route != asked->route) {
        rt_lobby_tell(asked->lobby, asked->route,
                      (rt_memo){RT_MEMO_REDIRECT, .key = key, .number = room->route});
    } else {
        rt_tell_room(asked->lobby, room,
                     (rt_memo){RT_MEMO_ADMIT, is_last_try ? RT_MEMO_IS_LAST_TRY : 0, .key = key,
                               .body = write_admission(asked)});
    }
}

static void answer_ticket(const rt_question *asked)
{
    rt_claim claim;
    if (!rt_ticket_read(asked->lobby->desc.key.secret, asked->join.ticket, &claim)) {
        rt_refuse(asked, RT_REASON_BAD_TICKET, "the ticket is not from this server");
        return;
    }
    rt_lobby_room *room = rt_lobby_find_anywhere(asked->lobby, claim.room);
    /* A host that lacked the seat may only have lacked the room. */
    bool is_seat_gone =
        asked->memo->room && room && room->stage == RT_ROOM_RUNNING && room->route == asked->route;
    if (room && !is_seat_gone) {
        send_to(asked, room, false);
        return;
    }
    if (!room && rt_pass_ticket_on(asked))
        return;
    rt_reason reason = rt_why_gone(asked->lobby, claim.room, &claim);
    rt_refuse(asked, reason ? reason : RT_REASON_BAD_TICKET,
              reason == RT_REASON_CRASHED        ? "the game kept failing in this room"
              : reason == RT_REASON_INCOMPATIBLE ? "the room does not fit the game's new code"
              : reason                           ? "this happened while the client was away"
                                                 : "the seat has been given up");
}

void *rt_wanted_options(const rt_question *asked)
{
    const rt_type *record = asked->edition->schema->options;
    void *options = rt_duplicate(asked->edition->options, record->size);
    char *text = rt_duplicate(asked->join.options.data, asked->join.options.size);
    rt_error error;
    bool fits = rt_record_assign(record, options, text, false, &error) == RT_OK;
    free(text);
    if (!fits)
        rt_refuse(asked, RT_REASON_REJECTED, error.text);
    if (fits && rt_check_content(asked, asked->edition, options) &&
        rt_check_ledger_share(asked, asked->edition, options))
        return options;
    free(options);
    return NULL;
}

bool rt_check_content(const rt_question *asked, const rt_edition *edition, const void *options)
{
    const char *content = rt_content_in(edition->schema, options);
    /* A tool without a schema loads nothing. */
    bool fits =
        !*content || asked->join.is_tool || strcmp(content, asked->texts[RT_JOIN_CONTENT]) == 0;
    if (!fits)
        rt_refuse(asked, RT_REASON_OUTDATED, "the game's content has changed; update the game");
    return fits;
}

/* One that is wrong frees no seat, and is no reason to refuse. */
static rt_claim seat_to_give_up(const rt_question *asked)
{
    uint8_t ticket[RT_TICKET_BYTES];
    rt_claim claim;
    bool is_good = strlen(asked->texts[RT_JOIN_INSTEAD_OF]) >= 2 * sizeof ticket &&
                   sodium_hex2bin(ticket, sizeof ticket, asked->texts[RT_JOIN_INSTEAD_OF],
                                  2 * sizeof ticket, NULL, NULL, NULL) == 0 &&
                   rt_ticket_read(asked->lobby->desc.key.secret, RT_BYTES_OF(ticket), &claim);
    return is_good ? claim : (rt_claim){0};
}

static void answer_newcomer(rt_question *asked)
{
    rt_lobby *lobby = asked->lobby;
    rt_recall_waiter(lobby, asked->join.nonce);
    rt_booking *booking = asked->booking = rt_booking_for(lobby, asked->join.nonce);
    if (booking->crashed) {
        rt_refuse(asked, RT_REASON_CRASHED, "the game failed on this join");
        return;
    }
    booking->instead_of = seat_to_give_up(asked);
    /* What was granted to a spectator is not granted to a player with the same nonce. */
    bool is_booked = !asked->memo->room && booking->is_spectator == asked->join.spectate;
    rt_lobby_room *room = is_booked ? rt_lobby_find_anywhere(lobby, booking->room) : NULL;
    if (!room)
        rt_release_booking(lobby, booking);
    if ((!room && rt_pass_on(asked)) || !rt_identify(asked) ||
        !rt_check_bans(asked, room ? room->edition : asked->edition))
        return;
    if (!room && asked->join.how == RT_JOIN_QUEUE) {
        rt_enter_queue(asked);
        return;
    }
    if (!room && (room = rt_choose_room(asked))) {
        rt_book(lobby, booking, room, asked->join.spectate, rt_team_for_roles(asked, room));
        bool next_fits = room->entry.listing.open[booking->is_spectator] || asked->join.room;
        if (rt_is_listed(room) && !rt_has_password(room))
            lobby->hinted_routes[rt_join_hint(&asked->join)] = next_fits ? room->route : 0;
    }
    if (room && rt_check_ledger_share(asked, room->edition, room->options))
        send_to(asked, room, booking->tries >= RT_MAX_JOIN_TRIES);
    else if (room)
        rt_release_booking(lobby, booking);
}

/* Why what it asks for makes no sense together, or NULL. */
static const char *contradiction_in(const rt_join *join)
{
    bool names_room = join->room || join->texts[RT_JOIN_CODE].size > 0;
    bool chooses_room = names_room || join->is_private || join->texts[RT_JOIN_PASSWORD].size > 0 ||
                        join->texts[RT_JOIN_FILTER].size > 0;
    bool has_party = join->texts[RT_JOIN_PARTY].size > 0;
    if (join->how == RT_WATCH_ROOMS)
        return chooses_room ? "the list has all the public rooms, and takes no room, code, filter "
                              "or password"
                            : NULL;
    if (join->how != RT_JOIN_QUEUE && (has_party || join->party_size > 1))
        return "a party is for the queue; elsewhere, friends share a room's code";
    if (join->how != RT_JOIN_QUEUE)
        return names_room && join->how == RT_JOIN_NEW ? "a new room's id and code cannot be chosen"
                                                      : NULL;
    if (chooses_room)
        return "the queue chooses the room, so it takes no room, code, filter, password or privacy";
    if (join->spectate)
        return "spectators do not queue";
    return has_party != (join->party_size > 1) ? "a party needs a name, and a size of 2 or more"
                                               : NULL;
}

void rt_answer_ask(rt_lobby *lobby, uint32_t route, const rt_memo *ask)
{
    rt_question asked = {.lobby = lobby, .route = route, .memo = ask};
    const rt_join *join = &asked.join;
    rt_expire_bookings(lobby, lobby->now_us);
    if (lobby->stopping || !rt_read_join(ask->body, &asked.join) ||
        join->version != RT_PROTOCOL_VERSION)
        return;
    if (join->ticket.size > 0) {
        answer_ticket(&asked);
        return;
    }
    for (size_t i = 0; i < RT_LENGTH(asked.texts); i++)
        memcpy(asked.texts[i], join->texts[i].data, join->texts[i].size);
    asked.edition = rt_lobby_find_game(lobby, rt_bytes_of_text(join->game));
    const char *contradiction = contradiction_in(join);
    if (contradiction) {
        rt_refuse(&asked, RT_REASON_REJECTED, contradiction);
    } else if (!asked.edition && (*join->game || !(join->room || *asked.texts[RT_JOIN_CODE]))) {
        rt_error error;
        rt_fail(&error, RT_ERROR_INVALID, "the server has no game called \"%s\"", join->game);
        if (!rt_pass_on(&asked))
            rt_refuse(&asked, RT_REASON_UNKNOWN_GAME, error.text);
    } else if (join->how == RT_WATCH_ROOMS) {
        rt_start_watching(&asked);
    } else {
        answer_newcomer(&asked);
    }
}

void rt_answer_parked(rt_lobby *lobby, rt_queue *parked)
{
    rt_queue memos = *parked;
    *parked = (rt_queue){0};
    rt_memo memo;
    for (size_t size; (size = rt_memo_peek(&memos, &memo)); rt_queue_drop(&memos, size)) {
        rt_lobby_room *room = rt_lobby_find_room(lobby, memo.room);
        if (memo.kind == RT_MEMO_ASK)
            rt_answer_ask(lobby, (uint32_t)memo.number, &memo);
        else if (room)
            rt_tell_room(lobby, room, memo);
    }
    free(memos.data);
}
