/* One connection: what it says, what it is sent, and how it ends. */
#include "server/hosting.h"

#include "server/peer_channel.h"
#include "server/survey.h"

#include <stdlib.h>

enum {
    MAX_UNIT_BYTES = 16384,
    JOIN_WITHIN_US = 10000000,
    TICKED_SILENCE_US = 5000000,
    CLOSING_SILENCE_US = 3000000,
    OUTAGE_US = 1200000,
    STUCK_US = RT_SILENCE_US + 5000000,
    RESYNC_EVERY_US = 1000000,
    /* In bytes of a stream. It is sixteen full outboxes, so that no honest upload reaches it. */
    MAX_WORK_PER_S = 128 << 20,
    DATAGRAM_WORK = 1024,
    UNIT_WORK = 1024,
    DISTANT_ALARM_US = 1000000,
    MAX_BURST_PACKETS = 32,
    MAX_BURST_CHUNKS = 16,
    BETWEEN_BURSTS_US = 500,
};

rt_peer *rt_peer_create(rt_host *host, bool datagrams)
{
    rt_peer *peer = RT_NEW(rt_peer, 1);
    *peer = (rt_peer){
        .host = host, .stream = -1, .began_us = host->now_us, .progress_us = host->now_us};
    peer->budget.bytes_per_s = host->desc.budget_bytes_per_s;
    peer->place = host->peers.count;
    RT_APPEND(host->peers) = peer;
    rt_link_init(&peer->link, datagrams, MAX_UNIT_BYTES, host->now_us);
    peer->link.report_now = false; /* the client speaks first */
    host->stats->connections++;
    rt_peer_note_on_board(peer);
    return peer;
}

void rt_peer_note_on_board(const rt_peer *peer)
{
    rt_board *board = peer->host->desc.board;
    board->note_count = peer->host->peers.count;
    if (peer->place >= RT_MAX_CONNECTIONS)
        return;
    rt_udp_note *note = &board->notes[peer->place];
    if (peer->udp) {
        note->address = peer->udp->address;
        memcpy(note->id, peer->udp->seal.id, sizeof note->id);
    } else if (note->id[0]) {
        *note = (rt_udp_note){0};
    }
}

static void leave_seat(rt_peer *peer)
{
    rt_stop_asking(peer);
    if (!peer->room)
        return;
    rt_hosted_seat *seat = &peer->room->seats[peer->seat];
    seat->peer = NULL;
    seat->heard_us = peer->link.heard_us;
    rt_viewer_reset(&peer->room->snapshot, &peer->viewer);
    peer->room = NULL;
}

void rt_peer_free(rt_peer *peer)
{
    rt_host *host = peer->host;
    leave_seat(peer);
    rt_peer_end_channel(peer);
    if (peer->stream >= 0)
        host->desc.io.close_stream(host->desc.io.context, peer->stream);
    if (peer->udp)
        rt_udp_peer_free(host, peer->udp);
    peer->udp = NULL;
    rt_tenants_remove(&host->tenants, &peer->tenant);
    rt_tenants_remove(&host->strangers, &peer->stranger);
    rt_heap_set(&host->peer_alarms, &peer->alarm, RT_NEVER);
    host->peers.items[peer->place] = host->peers.items[--host->peers.count];
    host->peers.items[peer->place]->place = peer->place;
    rt_peer_note_on_board(host->peers.items[peer->place]);
    host->stats->connections--;
    rt_link_free(&peer->link);
    free(peer->inbox.parts.data);
    free(peer->inputs.queue.data);
    free(peer->inputs.hashes);
    free(peer);
}

/* False if it has had its last words already. */
static bool start_closing(rt_peer *peer)
{
    leave_seat(peer);
    if (peer->stage >= RT_PEER_CLOSING)
        return false;
    peer->stage = RT_PEER_CLOSING;
    rt_peer_end_channel(peer);
    peer->progress_us = peer->host->now_us;
    return true;
}

void rt_peer_dismiss(rt_peer *peer, rt_reason reason, const char *detail)
{
    if (!start_closing(peer))
        return;
    rt_put_close(&peer->link, reason, detail);
    rt_peer_schedule(peer);
}

void rt_peer_redirect_to(rt_peer *peer, uint32_t route, rt_bytes url)
{
    if (!start_closing(peer))
        return;
    peer->host->stats->redirects++;
    rt_put_notice(&peer->link, (rt_notice){RT_NOTICE_REDIRECT, route, url});
    rt_peer_schedule(peer);
}

void rt_peer_redirect(rt_peer *peer, uint32_t route)
{
    rt_peer_redirect_to(peer, route, rt_bytes_of_text(""));
}

void rt_peer_see_off(rt_peer *peer)
{
    if (peer->host->closing)
        rt_peer_dismiss(peer, RT_REASON_SHUTDOWN, "");
    else
        rt_peer_redirect(peer, 0);
}

void rt_peer_expel(rt_peer *peer, rt_reason reason, const char *detail)
{
    rt_hosted_room *room = peer->room;
    rt_peer_dismiss(peer, reason, detail);
    if (room)
        rt_hosted_room_apply(room, (rt_event){RT_EVENT_LEAVE, peer->seat, reason, {0}});
}

/* ---- Receiving ---- */

static bool take_resync(rt_peer *peer)
{
    /* A first frame is dear, so a client cannot have one for every tick. */
    if (!peer->resync_us || peer->host->now_us >= peer->resync_us + RESYNC_EVERY_US) {
        peer->resync_us = peer->host->now_us;
        peer->host->stats->resyncs++;
        rt_viewer_reset(&peer->room->snapshot, &peer->viewer);
        rt_hosted_room_wake(peer->room);
    }
    return true;
}

static bool take_unit(void *context, const rt_unit *unit)
{
    rt_peer *peer = context;
    peer->work += UNIT_WORK;
    if (peer->stage >= RT_PEER_CLOSING)
        return true;
    if (unit->kind == RT_UNIT_RESPONSE) {
        rt_udp_take_response(peer, unit->body);
        return true;
    }
    if (peer->stage == RT_PEER_NEW) {
        rt_tenants_remove(&peer->host->strangers, &peer->stranger);
        if (unit->kind == RT_UNIT_JOIN)
            rt_admit(peer, unit->body);
        return unit->kind == RT_UNIT_JOIN;
    }
    if (peer->stage == RT_PEER_ASKING) {
        if (unit->kind == RT_UNIT_CLOSE)
            rt_peer_dismiss(peer, RT_REASON_LEFT, "");
        return unit->kind == RT_UNIT_CLOSE;
    }

    if (rt_is_metered(peer))
        rt_count_unit(peer, unit);
    switch (unit->kind) {
    case RT_UNIT_INPUT:
        return rt_peer_take_inputs(peer, unit->body);
    case RT_UNIT_POST:
    case RT_UNIT_POST_PART:
    case RT_UNIT_LOOSE_POST:
        return rt_peer_take_post(peer, unit);
    case RT_UNIT_CONFIRM:
        return rt_mail_read_confirm(&rt_peer_seat(peer)->outbox, unit->body);
    case RT_UNIT_RESYNC:
        return take_resync(peer);
    case RT_UNIT_NOTICE:
        return rt_peer_take_offer(peer, unit->body);
    case RT_UNIT_CLOSE:
        rt_hosted_room_apply(peer->room,
                             (rt_event){RT_EVENT_LEAVE, peer->seat, RT_REASON_LEFT, {0}});
        return true;
    default:
        return false;
    }
}

/* Whether the client's messages may have been waiting: in an outage of either direction, or behind
 * a hole or a large message. Without a tick, silence is usual between keep-alives. */
static bool was_held_up(const rt_peer *peer, bool after_loss)
{
    uint64_t silence_us = peer->host->now_us - peer->link.heard_us;
    if (silence_us > OUTAGE_US && (after_loss || peer->room->room->schema->tick_hz ||
                                   silence_us > RT_KEEP_ALIVE_US + OUTAGE_US))
        return true;
    const rt_stream *stream = peer->link.stream;
    return rt_queue_size(&peer->inbox.parts) > 0 ||
           (stream && (stream->ranges.count > 0 || stream->backoff > 0));
}

static void receive(rt_peer *peer, rt_bytes bytes, bool after_loss, bool is_from_channel)
{
    if (!peer->udp)
        rt_peer_prefetch(peer);
    uint64_t now_us = peer->host->now_us;
    const rt_stream *stream = peer->link.stream;
    /* Of a dismissed client, only acknowledgements matter. */
    if (peer->stage == RT_PEER_GONE || (peer->stage == RT_PEER_CLOSING && !stream))
        return;
    if (now_us >= peer->work_second_us + 1000000) {
        peer->work_second_us = now_us;
        peer->work = 0;
        rt_observe_link(peer->host->stats, &peer->link);
    }
    if (peer->room && was_held_up(peer, after_loss))
        rt_peer_note_delay(peer, peer->link.heard_us);
    uint32_t acked = stream ? stream->acked : 0;
    peer->work += peer->udp || is_from_channel ? DATAGRAM_WORK : bytes.size;
    size_t wire_bytes =
        bytes.size + (peer->udp ? RT_MAX_DATAGRAM_BYTES - RT_MAX_PLAINTEXT_BYTES : 0);
    peer->host->stats->received_bytes += wire_bytes;
    rt_count_usage(peer, RT_USAGE_WIRE_UP, wire_bytes);
    if (peer->work > MAX_WORK_PER_S)
        rt_peer_expel(peer, RT_REASON_TOO_FREQUENT, "the client sends too much");
    else if (!(is_from_channel ? rt_link_receive_from_channel
                               : rt_link_receive)(&peer->link, bytes, now_us, take_unit, peer))
        rt_peer_expel(peer, RT_REASON_MALFORMED,
                      "the client broke the protocol, or passed a limit of size");
    if (stream && stream->acked != acked)
        peer->progress_us = now_us;
    rt_peer_schedule(peer);
}

void rt_peer_receive(rt_peer *peer, rt_bytes bytes, bool after_loss)
{
    receive(peer, bytes, after_loss, false);
}

void rt_peer_receive_from_channel(rt_peer *peer, rt_bytes datagram)
{
    receive(peer, datagram, false, true);
}

rt_peer *rt_host_stream_opened(rt_host *host, uint64_t now_us, int stream)
{
    host->now_us = now_us;
    rt_peer *peer = rt_peer_create(host, false);
    peer->stream = stream;
    if (host->peers.count > RT_MAX_CONNECTIONS)
        rt_peer_dismiss(peer, RT_REASON_FULL, rt_shares_refusal(host, RT_THIS_MACHINE, 0));
    rt_peer_schedule(peer);
    return peer;
}

void rt_host_stream_from_within(rt_peer *peer, uint64_t network, uint32_t places)
{
    if (peer->stage != RT_PEER_NEW)
        return;
    const char *refusal = rt_shares_refusal(
        peer->host, network, RT_MIN(places, RT_MAX_CONNECTIONS + 1 - peer->host->peers.count));
    if (refusal)
        rt_peer_dismiss(peer, RT_REASON_FULL, refusal);
    else
        rt_shares_enrol(peer, network);
}

void rt_host_stream_from(rt_peer *peer, uint64_t network)
{
    rt_host_stream_from_within(peer, network, RT_MAX_CONNECTIONS);
}

void rt_host_stream_data(rt_peer *peer, uint64_t now_us, rt_bytes bytes)
{
    peer->host->now_us = now_us;
    rt_peer_receive(peer, bytes, false);
}

void rt_host_stream_writable(rt_peer *peer)
{
    peer->blocked = false;
    rt_peer_schedule(peer);
}

void rt_host_stream_closed(rt_peer *peer)
{
    rt_stop_asking(peer);
    rt_peer_end_channel(peer);
    peer->stream = -1;
    peer->stage = RT_PEER_GONE;
    rt_peer_schedule(peer);
}

/* ---- Sending ---- */

static void feed_posts(rt_peer *peer)
{
    if (peer->room)
        rt_mail_feed(&rt_peer_seat(peer)->outbox, peer->released_post, &peer->link);
}

static void count_sent(const rt_peer *peer, size_t size)
{
    peer->host->stats->sent_bytes += size;
    rt_count_usage(peer, RT_USAGE_WIRE_DOWN, size);
}

/* These two give false if they stopped only to let others have a turn. */
static bool send_datagrams(rt_peer *peer)
{
    rt_host *host = peer->host;
    rt_udp_peer *udp = peer->udp;
    for (int i = 0; i < MAX_BURST_PACKETS; i++) {
        host->packet.bits = 0;
        if (udp)
            rt_seal_begin(&udp->seal, &host->packet);
        if (peer->blocked || !rt_link_write_datagram(&peer->link, &host->packet, host->now_us))
            return true;
        rt_bytes datagram =
            udp ? rt_seal_end(&udp->seal, &host->packet) : rt_written(&host->packet);
        if (udp)
            host->desc.io.send_datagram(host->desc.io.context, &udp->address, datagram);
        if (udp || rt_peer_send_tunnelled(peer, datagram))
            count_sent(peer, datagram.size);
        feed_posts(peer);
    }
    return false;
}

static bool send_stream(rt_peer *peer)
{
    rt_host *host = peer->host;
    for (int i = 0; i < MAX_BURST_CHUNKS; i++) {
        if (peer->blocked || peer->stream < 0)
            return true;
        rt_bytes pending = rt_link_pending(&peer->link, RT_MAX_WEBSOCKET_WRITE_BYTES, host->now_us);
        if (pending.size == 0)
            return true;
        peer->blocked = !host->desc.io.send_stream(host->desc.io.context, peer->stream, pending);
        if (!peer->link.tunnel)
            peer->progress_us = host->now_us;
        count_sent(peer, pending.size);
        rt_link_sent(&peer->link, pending.size, host->now_us);
        feed_posts(peer);
    }
    return false;
}

static bool is_waiting_on_client(const rt_peer *peer)
{
    return peer->blocked || rt_queue_size(&peer->link.outgoing) > 0;
}

void rt_peer_flush(rt_peer *peer)
{
    rt_host *host = peer->host;
    if (peer->channel || !peer->is_invited)
        rt_peer_tend_channel(peer);
    feed_posts(peer);
    if (peer->room)
        rt_mail_confirm(&peer->inbox, rt_peer_seat(peer)->received, &peer->link, host->now_us);
    bool is_done = peer->stage == RT_PEER_GONE || !peer->link.stream || send_datagrams(peer);
    if (send_stream(peer) && is_done)
        rt_peer_schedule(peer);
    else
        rt_heap_set(&host->peer_alarms, &peer->alarm, host->now_us + BETWEEN_BURSTS_US);
}

/* ---- Timeouts ---- */

static uint64_t silent_us(const rt_peer *peer)
{
    /* Nothing says that a UDP client has gone, and the queue must not match it. */
    if (peer->is_left_waiting && peer->udp && is_waiting_on_client(peer))
        return RT_MAX(peer->progress_us, peer->link.heard_us) + TICKED_SILENCE_US;
    if (peer->is_left_waiting)
        return peer->link.heard_us + RT_SILENCE_US;
    if (peer->stage <= RT_PEER_ASKING)
        return peer->began_us + JOIN_WITHIN_US;
    /* A client acknowledges the last packet only once, so that alone is not worth a long wait. */
    if (peer->stage == RT_PEER_CLOSING && is_waiting_on_client(peer))
        return peer->progress_us + (rt_queue_size(&peer->link.outgoing) > RT_MAX_PLAINTEXT_BYTES
                                        ? RT_SILENCE_US
                                        : CLOSING_SILENCE_US);
    if (peer->stage >= RT_PEER_CLOSING)
        return 0;
    return peer->link.heard_us +
           (peer->room->room->schema->tick_hz ? TICKED_SILENCE_US : RT_SILENCE_US);
}

/* A client that cannot hear gives the connection up sooner than this, and so keeps its seat. */
static bool is_stuck(const rt_peer *peer)
{
    return peer->room && peer->link.heard_us >= peer->progress_us + STUCK_US;
}

static bool can_have_owed_frame(const rt_peer *peer)
{
    return peer->owes_frame && peer->room && !rt_peer_has_backlog(peer);
}

void rt_peer_schedule(rt_peer *peer)
{
    if (!is_waiting_on_client(peer))
        peer->progress_us = peer->host->now_us;
    uint64_t due = peer->blocked ? RT_NEVER : rt_link_deadline(&peer->link);
    due = RT_MIN(due, silent_us(peer));
    if (peer->room) {
        if (is_stuck(peer) ||
            rt_mail_is_due(&rt_peer_seat(peer)->outbox, peer->released_post, &peer->link))
            due = 0;
        if (can_have_owed_frame(peer))
            rt_hosted_room_wake(peer->room);
        /* The room's next tick looks at it again. */
        if (due >= peer->room->tick_due_us)
            due = RT_NEVER;
    }
    /* Each packet puts the timeouts off a little. Ringing early is harmless, so that can wait. */
    if (peer->alarm.place && due >= peer->alarm.due &&
        peer->alarm.due > peer->host->now_us + DISTANT_ALARM_US)
        return;
    peer->alarm.order = peer->place;
    rt_heap_set(&peer->host->peer_alarms, &peer->alarm, due);
}

void rt_peer_serve(rt_peer *peer)
{
    uint64_t now_us = peer->host->now_us;
    if (now_us >= silent_us(peer) && peer->stage <= RT_PEER_ASKING) {
        rt_peer_dismiss(peer, RT_REASON_TIMEOUT, "the client was not seated in time");
    } else if (now_us >= silent_us(peer)) {
        rt_hosted_room *room = peer->room;
        if (room) {
            leave_seat(peer);
            rt_hosted_room_hold(room, peer->seat);
        }
        rt_peer_free(peer);
        return;
    } else if (is_stuck(peer)) {
        rt_peer_expel(peer, RT_REASON_TOO_SLOW, "the client does not read what it is sent");
    }
    rt_peer_flush(peer);
}
