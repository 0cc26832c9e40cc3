/* Answering a JOIN: with the seat that its ticket names, or as the lobby says. */
#include "server/hosting.h"

#include "base/text.h"
#include "lobby/room_code.h"
#include "room/minutes.h"

#include <stdlib.h>
#include <strings.h>

enum { MAX_NOTICES_BYTES = 16 << 20 };

/* What the lobby has said of a JOIN. */
typedef struct admission {
    rt_bytes body, token, joiner;
    rt_join join;
    bool is_last_try;
} admission;

static const char replaced_detail[] = "another client has claimed the seat";

static rt_bytes public_options(rt_host *host, const rt_room *room)
{
    const rt_type *record = room->schema->options;
    host->body.bits = 0;
    for (const rt_leaf *leaf = record->leaves; leaf < record->leaves + record->leaf_count; leaf++)
        rt_value_write(&host->body, leaf->type,
                       rt_at(leaf->audience == RT_AUDIENCE_SERVER ? record->initial : room->options,
                             leaf->offset),
                       RT_EXACT);
    return rt_written(&host->body);
}

static void seat_peer(rt_peer *peer, rt_hosted_room *hosted, rt_claim claim, const rt_join *join,
                      rt_seated seated)
{
    const rt_schema *schema = hosted->room->schema;
    peer->stage = RT_PEER_SEATED;
    peer->room = hosted;
    peer->seat = claim.seat;
    peer->released_post = seated.server_goes_on;
    peer->inbox.confirmed = seated.server_has;
    hosted->seats[claim.seat].peer = peer;
    hosted->seats[claim.seat].absent_until_us = 0;
    rt_link_set_tick(&peer->link, schema->tick_hz);
    if (rt_keeps_ledger(hosted->room))
        rt_host_tell(peer->host,
                     (rt_memo){RT_MEMO_PAYER, .room = claim.room, .number = (uint32_t)claim.seat,
                               .network = peer->network});

    seated.room = claim.room;
    seated.seat = claim.seat;
    seated.hold_ms = hosted->room->hold_ms;
    seated.route = peer->host->desc.route;
    seated.epoch = hosted->room->epoch;
    seated.code = hosted->game->code;
    char code[RT_ROOM_CODE_BYTES + 1];
    rt_room_code_write((uint32_t)claim.room, code);
    seated.room_code = rt_bytes_of_text(code);
    seated.schema = rt_bytes_of_text(join->schema_hash == schema->hash ? "" : schema->text);
    seated.options = public_options(peer->host, hosted->room);
    rt_ticket_write(peer->host->desc.key.secret, claim, seated.ticket);
    rt_put_seated(&peer->link, &seated);
    rt_tell_spare_nodes(peer);
    peer->frame_end = peer->link.put_bytes - rt_link_unsent_bytes(&peer->link);
    rt_peer_schedule(peer);
}

static rt_claim claim_of(const rt_hosted_room *hosted, rt_seat seat)
{
    const rt_seat_state *state = &hosted->room->seats[seat];
    return (rt_claim){hosted->by_id.key, seat, rt_stay_of(state->serial, state->nonce)};
}

/* `turn` is the one that this client has had, or 0 if it is new to the seat. */
static void resume(rt_peer *peer, rt_hosted_room *hosted, rt_seat index, const rt_join *join,
                   uint32_t turn, rt_bytes token)
{
    rt_seat_state *seat = &hosted->room->seats[index];
    rt_outbox *outbox = &seat->outbox;
    /* A ticket that was saved a while ago has missed some confirmations. */
    bool is_behind = (int32_t)(join->last_post - outbox->confirmed) < 0;
    uint32_t last_post =
        is_behind || join->epoch != hosted->room->epoch ? outbox->confirmed : join->last_post;
    if (*join->game && strcasecmp(join->game, hosted->room->schema->game) != 0)
        rt_peer_dismiss(peer, RT_REASON_BAD_TICKET, "the ticket is for another game");
    else if (peer->host->is_in_cluster && (int32_t)(join->epoch - hosted->room->epoch) > 0)
        rt_peer_dismiss(peer, RT_REASON_TIMEOUT, "another node has taken the room over");
    else if (turn && turn < seat->turn)
        rt_peer_dismiss(peer, RT_REASON_REPLACED, replaced_detail);
    else if (!rt_outbox_restart(outbox, last_post))
        rt_peer_dismiss(peer, RT_REASON_BAD_TICKET,
                        "the ticket counts messages that were not sent");
    if (peer->stage == RT_PEER_CLOSING)
        return;
    /* Of one client's two connections, the newer may be the dead one: TIMEOUT lets it dial again.
     */
    rt_hosted_seat *kept = &hosted->seats[index];
    if (kept->peer && turn)
        rt_peer_dismiss(kept->peer, RT_REASON_TIMEOUT, "the client has connected again");
    else if (kept->peer)
        rt_peer_dismiss(kept->peer, RT_REASON_REPLACED, replaced_detail);
    uint32_t serial = seat->serial;
    if (turn != seat->turn)
        rt_room_apply(hosted->room,
                      (rt_event){RT_EVENT_CLAIM, index, RT_MAX(turn, seat->turn + 1ULL), {0}});
    if (seat->serial != serial) {
        rt_peer_dismiss(peer, RT_REASON_KICKED, "");
        return;
    }
    peer->host->stats->resumes++;
    seat_peer(peer, hosted, claim_of(hosted, index), join,
              (rt_seated){.turn = seat->turn,
                          .server_has = seat->received,
                          .server_goes_on = last_post,
                          .player = rt_bytes_of_text(seat->player),
                          .token = token});
    rt_peer_note_delay(peer, kept->heard_us);
    if (seat->away)
        rt_hosted_room_apply(hosted, (rt_event){.kind = RT_EVENT_BACK, .seat = index});
    rt_hosted_room_wake(hosted);
}

/* `failed_room` is one that had no seat for it, or 0. */
static void ask_lobby(rt_peer *peer, rt_bytes body, uint64_t failed_room)
{
    rt_host *host = peer->host;
    peer->stage = RT_PEER_ASKING;
    peer->by_ask.key = ++host->last_ask;
    rt_index_add(&host->asking, &peer->by_ask);
    rt_host_tell(host, (rt_memo){RT_MEMO_ASK, .room = failed_room, .key = peer->by_ask.key,
                                 .network = peer->network, .body = body});
}

static void end_asking(rt_peer *peer)
{
    rt_index_remove(&peer->host->asking, &peer->by_ask);
    peer->stage = RT_PEER_NEW;
    peer->began_us = peer->is_left_waiting ? peer->host->now_us : peer->began_us;
    peer->is_left_waiting = false;
}

void rt_stop_asking(rt_peer *peer)
{
    if (peer->stage != RT_PEER_ASKING)
        return;
    rt_host_tell(peer->host, (rt_memo){RT_MEMO_HUNG_UP, .key = peer->by_ask.key});
    end_asking(peer);
}

/* `sent_to` is the room that the lobby has said is here, or 0. */
static void honour_ticket(rt_peer *peer, const rt_join *join, rt_bytes body, uint64_t sent_to)
{
    rt_claim claim;
    bool genuine = rt_ticket_read(peer->host->desc.key.secret, join->ticket, &claim);
    rt_hosted_room *hosted = genuine ? rt_host_find_room(peer->host, claim.room) : NULL;
    if (hosted && (uint32_t)claim.seat < rt_all_seats(hosted->room->schema) &&
        hosted->room->seats[claim.seat].occupant == RT_PERSON &&
        claim_of(hosted, claim.seat).stay == claim.stay)
        resume(peer, hosted, claim.seat, join, join->turn, (rt_bytes){0});
    else
        ask_lobby(peer, body, hosted ? claim.room : sent_to);
}

static rt_seat seat_with_nonce(const rt_room *room, uint64_t nonce)
{
    for (uint32_t seat = 0; seat < rt_all_seats(room->schema); seat++)
        if (room->seats[seat].occupant == RT_PERSON && room->seats[seat].nonce == nonce)
            return (rt_seat)seat;
    return RT_NO_SEAT;
}

/* Where the joiner would sit, in the team that the lobby chose or else in any. */
static rt_seat find_seat(const rt_room *room, bool spectator, rt_joiner *joiner)
{
    if (rt_room_seat_for(room, spectator, joiner->team) == RT_NO_SEAT)
        joiner->team = RT_NO_TEAM;
    return rt_room_seat_for(room, spectator, joiner->team);
}

static void apply_joiner(rt_hosted_room *hosted, rt_event event, const rt_joiner *joiner)
{
    rt_writer out = {0};
    rt_write_joiner(&out, joiner);
    event.bytes = rt_written(&out);
    rt_hosted_room_apply(hosted, event);
    free(out.data);
}

/* False if the lobby should try another room. */
static bool join_room(rt_peer *peer, rt_hosted_room *hosted, const admission *given)
{
    const rt_room *room = hosted->room;
    const rt_join *join = &given->join;
    rt_joiner joiner;
    rt_read_joiner(given->joiner, &joiner);
    rt_seat seat = seat_with_nonce(room, join->nonce);
    if (seat != RT_NO_SEAT) {
        /* A lobby that has started since has made another guest than the one that sits there. */
        bool is_same = strcmp(rt_player(room, seat), joiner.player) == 0;
        resume(peer, hosted, seat, join, 1, is_same ? given->token : (rt_bytes){0});
        return true;
    }
    seat = find_seat(room, join->spectate, &joiner);
    if (seat != RT_NO_SEAT && room->rules->room.admit) {
        apply_joiner(hosted, (rt_event){RT_EVENT_APPLY, seat, .number = join->nonce}, &joiner);
        if (room->rejection) {
            rt_peer_dismiss(peer, RT_REASON_REJECTED, room->rejection);
            return true;
        }
        seat = find_seat(room, join->spectate, &joiner);
    }
    if (seat == RT_NO_SEAT && given->is_last_try && room->close_detail)
        rt_peer_dismiss(peer, RT_REASON_ROOM_CLOSED, room->close_detail);
    else if (seat == RT_NO_SEAT && given->is_last_try)
        rt_peer_dismiss(peer, RT_REASON_FULL,
                        join->spectate || rt_room_takes_players(room) ? "the room has no free seat"
                        : room->locked                                ? "the room is locked"
                                       : "the room's match has begun");
    if (seat == RT_NO_SEAT)
        return given->is_last_try;
    /* Seated first, so that what `join` sends or decides reaches this client. */
    rt_claim claim = {hosted->by_id.key, seat, rt_stay_of(room->last_serial + 1, join->nonce)};
    seat_peer(
        peer, hosted, claim, join,
        (rt_seated){.turn = 1, .player = rt_bytes_of_text(joiner.player), .token = given->token});
    apply_joiner(hosted, (rt_event){RT_EVENT_JOIN, seat, .number = join->nonce}, &joiner);
    return true;
}

/* `peer` is NULL if it has gone meanwhile. */
static void take_admission(rt_host *host, rt_peer *peer, const rt_memo *memo)
{
    admission given = {.is_last_try = memo->flags & RT_MEMO_IS_LAST_TRY};
    rt_reader in = rt_reader_of(memo->body);
    given.body = rt_read_blob(&in);
    given.token = rt_read_blob(&in);
    given.joiner = rt_read_rest(&in);
    rt_read_join(given.body, &given.join);
    rt_hosted_room *hosted = rt_host_find_room(host, memo->room);
    if (given.join.ticket.size > 0) {
        if (peer)
            honour_ticket(peer, &given.join, given.body, memo->room);
    } else if (!peer || (hosted && join_room(peer, hosted, &given))) {
        rt_host_tell(host, (rt_memo){RT_MEMO_ARRIVED, .key = given.join.nonce,
                                     .number = peer && peer->room});
        /* It was made for this client. Any others that were booked into it go elsewhere. */
        if (hosted && hosted->room->last_serial == 0 && !rt_is_matched(hosted->room))
            rt_hosted_room_close(hosted, RT_REASON_ROOM_CLOSED);
    } else {
        if (hosted)
            rt_hosted_room_list(hosted);
        ask_lobby(peer, given.body, memo->room);
    }
}

static void notify(rt_peer *peer, rt_bytes notices)
{
    if (!peer->is_left_waiting)
        rt_tell_spare_nodes(peer);
    peer->is_left_waiting = true;
    if (rt_queue_size(&peer->link.outgoing) == 0)
        peer->progress_us = peer->host->now_us;
    if (rt_queue_size(&peer->link.outgoing) > MAX_NOTICES_BYTES) {
        rt_peer_dismiss(peer, RT_REASON_TOO_SLOW, "the client does not read what it is sent");
        return;
    }
    for (rt_reader in = rt_reader_of(notices); rt_bits_left(&in) > 0;)
        rt_link_put(&peer->link, RT_UNIT_NOTICE, rt_read_blob(&in));
    rt_peer_schedule(peer);
}

void rt_take_answer(rt_host *host, const rt_memo *memo)
{
    rt_indexed *found = rt_index_find(&host->asking, memo->key);
    rt_peer *peer = found ? RT_CONTAINER(found, rt_peer, by_ask) : NULL;
    if (peer && memo->kind != RT_MEMO_NOTIFY)
        end_asking(peer);
    if (memo->kind == RT_MEMO_ADMIT) {
        take_admission(host, peer, memo);
    } else if (!peer && memo->kind == RT_MEMO_NOTIFY) {
        /* Its JOIN may have been parked in the lobby when it hung up. */
        rt_host_tell(host, (rt_memo){RT_MEMO_HUNG_UP, .key = memo->key});
    } else if (memo->kind == RT_MEMO_NOTIFY) {
        notify(peer, memo->body);
    } else if (peer && memo->kind == RT_MEMO_REDIRECT) {
        rt_tell_spare_nodes(peer);
        rt_peer_redirect_to(peer, (uint32_t)memo->number, memo->body);
    } else if (peer) {
        rt_error detail;
        rt_fail(&detail, RT_ERROR_INVALID, "%.*s", (int)memo->body.size, memo->body.data);
        rt_peer_dismiss(peer, (rt_reason)memo->number, detail.text);
    }
}

void rt_admit(rt_peer *peer, rt_bytes body)
{
    rt_join join;
    if (!rt_read_join(body, &join))
        rt_peer_dismiss(peer, RT_REASON_MALFORMED,
                        "the JOIN is wrong, or one of its texts is too long");
    else if (join.version != RT_PROTOCOL_VERSION)
        rt_peer_dismiss(peer, RT_REASON_INCOMPATIBLE, "the server speaks another protocol version");
    else if (peer->host->stopping)
        rt_peer_see_off(peer);
    else if (join.ticket.size > 0)
        honour_ticket(peer, &join, body, 0);
    else
        ask_lobby(peer, body, 0);
}
