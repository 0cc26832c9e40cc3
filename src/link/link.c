#include "link/link.h"

#include <stdlib.h>

enum { HAS_ACK = 1, HAS_LOOSE = 2, HAS_DATA = 4 };
enum { ON_CHANNEL = 1 << 15 };

enum {
    MAX_HEAD_BYTES = 5,
    MAX_WAITING_LOOSE_BYTES = 64 * 1024,
    REPORT_EVERY_US = 500000,
    QUIET_US = 1000000,
    OVERDUE_US = RT_KEEP_ALIVE_US + QUIET_US,
    REPORT_UNIT_US = 256,
    NEVER_REPORTED = 65535,
    GUESSED_RTT_US = 150000,
    PLAIN_ACK_DELAY_US = 25000,
    MAX_ACK_DELAY_US = 120000,
};

void rt_link_init(rt_link *link, bool datagrams, uint32_t max_unit_bytes, uint64_t now_us)
{
    *link = (rt_link){.max_unit_bytes = max_unit_bytes, .heard_us = now_us, .spoke_us = now_us};
    datagrams &= RT_HAS_UDP;
    link->stream = datagrams ? RT_NEW(rt_stream, 1) : NULL;
    link->path = (rt_path){GUESSED_RTT_US, GUESSED_RTT_US / 8, PLAIN_ACK_DELAY_US,
                           .loss = datagrams ? 0.01F : 0};
    link->incoming_loss = link->path.loss;
    link->report_now = true;
}

void rt_link_free(rt_link *link)
{
    if (link->stream)
        rt_stream_free(link->stream);
    if (link->tunnel) {
        free(link->tunnel->wrapped.data);
        free(link->tunnel->partial.data);
    }
    free(link->tunnel);
    free(link->stream);
    free(link->outgoing.data);
    free(link->loose.data);
    free(link->partial.data);
    *link = (rt_link){0};
}

void rt_link_set_tick(rt_link *link, uint32_t tick_hz)
{
    link->path.ack_delay_us =
        tick_hz ? RT_MIN(1500000 / tick_hz, MAX_ACK_DELAY_US) : PLAIN_ACK_DELAY_US;
}

static uint32_t push_unit(rt_queue *queue, rt_unit_kind kind, rt_bytes body)
{
    uint8_t space[24] = {0};
    rt_writer head = {.data = space, .capacity = sizeof space};
    rt_write_varint(&head, (uint64_t)body.size << 4 | kind);
    uint8_t *to = rt_queue_extend(queue, head.bits / 8 + body.size);
    memcpy(to, space, head.bits / 8);
    if (body.size > 0)
        memcpy(to + head.bits / 8, body.data, body.size);
    return (uint32_t)(head.bits / 8 + body.size);
}

void rt_link_put(rt_link *link, rt_unit_kind kind, rt_bytes body)
{
    link->put_bytes += push_unit(&link->outgoing, kind, body);
}

void rt_link_put_loose(rt_link *link, rt_unit_kind kind, rt_bytes body)
{
    if (rt_queue_size(link->stream ? &link->loose : &link->outgoing) > MAX_WAITING_LOOSE_BYTES)
        return;
    if (link->stream)
        push_unit(&link->loose, kind, body);
    else
        rt_link_put(link, kind, body);
}

/* ---- Tunnels ---- */

void rt_link_open_tunnel(rt_link *link)
{
    if (link->tunnel)
        return;
    link->tunnel = RT_NEW(rt_tunnel, 1);
    link->tunnel->wrapped = link->outgoing;
    link->tunnel->follows = link->expects_tunnel;
    link->outgoing = (rt_queue){0};
    link->stream = RT_NEW(rt_stream, 1);
    link->stream->acked = link->stream->sent = link->put_bytes;
    link->expects_tunnel = link->path.is_reliable = link->report_now = true;
}

void rt_link_choose_carrier(rt_link *link, bool channel, uint64_t now_us)
{
    /* What the channel has not delivered goes again, without waiting out its timeouts. */
    if (link->tunnel->uses_channel && !channel)
        rt_stream_note_arrival(link->stream, now_us);
    link->tunnel->uses_channel = channel;
    link->path.is_reliable = !channel;
}

void rt_link_wrap(rt_link *link, rt_bytes datagram)
{
    if (rt_queue_size(&link->tunnel->wrapped) < RT_STREAM_WINDOW_BYTES)
        push_unit(&link->tunnel->wrapped, RT_UNIT_DATAGRAM, datagram);
}

/* ---- Reports ---- */

static uint64_t keep_alive_us(const rt_link *link)
{
    /* A stream that is backing off says so little that a few more losses would look like a drop. */
    if (link->stream && link->stream->backoff > 0)
        return link->spoke_us + REPORT_EVERY_US / 2;
    uint64_t probe_us = RT_MAX(link->heard_us + OVERDUE_US, link->spoke_us + REPORT_EVERY_US);
    return RT_MIN(probe_us, link->spoke_us + RT_KEEP_ALIVE_US);
}

static void report_if_due(rt_link *link, bool sending_anyway, uint64_t now_us)
{
    if (!link->report_now && now_us < keep_alive_us(link) &&
        !(sending_anyway && now_us >= link->reported_us + REPORT_EVERY_US))
        return;
    uint64_t held =
        link->peer_report_us ? (now_us - link->peer_report_us) / REPORT_UNIT_US : NEVER_REPORTED;
    uint64_t report = (now_us / REPORT_UNIT_US & 0xffff) | (uint64_t)link->peer_time << 16 |
                      RT_MIN(held, NEVER_REPORTED) << 32 |
                      (uint64_t)(link->incoming_loss * 255.9F) << 48;
    rt_link_put_loose(link, RT_UNIT_REPORT, (rt_bytes){(const uint8_t *)&report, 7});
    link->reported_us = now_us;
    link->report_now = false;
}

static void measure_rtt(rt_link *link, uint32_t rtt_us)
{
    rt_path *path = &link->path;
    if (link->latest_rtt_us == 0) {
        path->rtt_us = link->least_rtt_us = rtt_us;
        path->rtt_spread_us = rtt_us / 4;
    }
    uint32_t difference = RT_MAX(rtt_us, path->rtt_us) - RT_MIN(rtt_us, path->rtt_us);
    path->rtt_spread_us = (3 * path->rtt_spread_us + difference) / 4;
    path->rtt_us = (3 * path->rtt_us + rtt_us) / 4;
    /* It creeps up, so that a route that has become longer is not congestion for ever. */
    link->least_rtt_us = RT_MIN(link->least_rtt_us + 2000, rtt_us);
    link->latest_rtt_us = rtt_us;
}

/* An answer has been held for no time, so it is never answered in turn. */
static bool wants_answer(const rt_link *link, uint64_t held_us, uint64_t now_us)
{
    return link->peer_report_us == 0 || held_us >= OVERDUE_US ||
           (held_us >= QUIET_US && now_us >= link->spoke_us + QUIET_US);
}

static bool read_report(rt_link *link, rt_bytes body, uint64_t now_us)
{
    rt_reader in = rt_reader_of(body);
    link->peer_time = (uint16_t)rt_read_bits(&in, 16);
    uint64_t echo = rt_read_bits(&in, 16);
    uint64_t held = rt_read_bits(&in, 16);
    link->path.loss = (float)rt_read_bits(&in, 8) / 256;
    link->report_now |= wants_answer(link, held * REPORT_UNIT_US, now_us);
    link->peer_report_us = now_us;
    int16_t rtt = (int16_t)(uint16_t)(now_us / REPORT_UNIT_US - echo - held);
    if (held == NEVER_REPORTED || rtt < 0)
        return rt_reader_done(&in);
    measure_rtt(link, (uint32_t)rtt * REPORT_UNIT_US + 1);
    /* An acknowledgement of data that went twice does not say which copy arrived. An echo does. */
    uint64_t age_us = (rtt + held + 1) * REPORT_UNIT_US;
    if (link->stream && age_us < now_us)
        rt_stream_note_arrival(link->stream, now_us - age_us);
    return rt_reader_done(&in);
}

/* ---- Receiving ---- */

void rt_link_count(rt_link *link, rt_arrivals *arrivals, uint64_t number)
{
    /* An average over the last few hundred packets, or over all while there are fewer. */
    float weight = 1 / (float)((uint32_t)RT_MIN(arrivals->expected, 450) + 50);
    float loss = link->incoming_loss;
    for (uint64_t missed = arrivals->expected; missed < RT_MIN(number, arrivals->expected + 8);
         missed++)
        loss += (1 - loss) * weight;
    loss -= number < arrivals->expected ? weight : loss * weight;
    link->incoming_loss = loss < 1e-6F ? 0 : loss;
    rt_arrivals_add(arrivals, number);
}

typedef struct receiver {
    rt_link *link;
    uint64_t now_us;
    rt_unit_handler *handle;
    void *context;
    bool is_in_datagram, failed;
} receiver;

static bool read_tunnelled(receiver to, rt_bytes datagram);

static bool take_unit(receiver *to, const rt_unit *unit, size_t size)
{
    rt_link *link = to->link;
    if (!to->is_in_datagram && unit->kind == RT_UNIT_DATAGRAM && link->expects_tunnel) {
        rt_link_open_tunnel(link);
        if (link->tunnel->arrivals.expected == 0)
            link->stream->received = link->taken_bytes;
        return read_tunnelled(*to, unit->body);
    }
    link->taken_bytes += (uint32_t)size;
    return unit->kind == RT_UNIT_REPORT ? read_report(link, unit->body, to->now_us)
                                        : to->handle(to->context, unit);
}

/* Gives the bytes that were whole units. */
static size_t read_units(receiver *to, rt_bytes bytes, bool loose)
{
    size_t used = 0;
    while (used < bytes.size && !to->failed) {
        rt_reader in = rt_reader_of((rt_bytes){bytes.data + used, bytes.size - used});
        uint64_t head = rt_read_varint(&in);
        to->failed =
            rt_reader_ok(&in) ? head >> 4 > to->link->max_unit_bytes : in.size >= MAX_HEAD_BYTES;
        rt_unit unit = {head & 15, rt_read_span(&in, (uint32_t)(head >> 4)), loose};
        if (to->failed || !rt_reader_ok(&in))
            break;
        used += in.at_bit / 8;
        to->failed = !take_unit(to, &unit, in.at_bit / 8);
    }
    return used;
}

static void read_stream(receiver *to, rt_queue *partial, rt_bytes bytes)
{
    if (rt_queue_size(partial) == 0) {
        size_t used = read_units(to, bytes, false);
        rt_queue_push(partial, (rt_bytes){bytes.data + used, to->failed ? 0 : bytes.size - used});
    } else {
        rt_queue_push(partial, bytes);
        size_t used = read_units(to, rt_queue_from(partial, 0), false);
        rt_queue_drop(partial, to->failed ? rt_queue_size(partial) : used);
    }
}

static bool read_datagram(receiver *to, rt_queue *partial, rt_reader *in)
{
    rt_link *link = to->link;
    to->is_in_datagram = true;
    link->heard_us = to->now_us;
    uint64_t parts = rt_read_bits(in, 8);
    if (parts & HAS_ACK)
        rt_stream_read_ack(link->stream, in, &link->outgoing, to->now_us);
    rt_bytes loose = parts & HAS_LOOSE ? rt_read_blob(in) : rt_bytes_of_text("");
    if (parts & HAS_DATA && rt_reader_ok(in)) {
        rt_bytes data = rt_stream_read_data(link->stream, in, &link->path, to->now_us);
        read_stream(to, partial, data);
        rt_stream_release(link->stream, data);
    }
    return rt_reader_done(in) && read_units(to, loose, true) == loose.size && !to->failed;
}

static bool read_tunnelled(receiver to, rt_bytes datagram)
{
    rt_tunnel *tunnel = to.link->tunnel;
    rt_reader in = rt_reader_of(datagram);
    uint32_t head = (uint32_t)rt_read_bits(&in, 16);
    int ahead = (int16_t)(uint16_t)((head - (uint32_t)tunnel->arrivals.expected) << 1) / 2;
    int64_t number = (int64_t)tunnel->arrivals.expected + ahead;
    if (number < 0 || !rt_arrivals_is_new(&tunnel->arrivals, (uint64_t)number))
        return true;
    rt_link_count(to.link, &tunnel->arrivals, (uint64_t)number);
    if (tunnel->follows && ahead >= 0)
        rt_link_choose_carrier(to.link, head >= ON_CHANNEL, to.now_us);
    return read_datagram(&to, &tunnel->partial, &in);
}

bool rt_link_receive(rt_link *link, rt_bytes bytes, uint64_t now_us, rt_unit_handler *handle,
                     void *context)
{
    receiver to = {link, now_us, handle, .context = context};
    if (RT_HAS_UDP && link->stream && !link->tunnel) {
        rt_reader in = rt_reader_of(bytes);
        return read_datagram(&to, &link->partial, &in);
    }
    link->heard_us = now_us;
    read_stream(&to, &link->partial, bytes);
    return !to.failed;
}

bool rt_link_receive_from_channel(rt_link *link, rt_bytes datagram, uint64_t now_us,
                                  rt_unit_handler *handle, void *context)
{
    return !link->tunnel || link->tunnel->arrivals.expected == 0 ||
           read_tunnelled((receiver){link, now_us, handle, .context = context}, datagram);
}

/* ---- Sending ---- */

static void write_loose(rt_link *link, rt_writer *out, size_t room)
{
    rt_reader units = rt_reader_of(rt_queue_from(&link->loose, 0));
    size_t size = 0;
    while (rt_bits_left(&units) > 0) {
        rt_read_span(&units, (size_t)(rt_read_varint(&units) >> 4));
        if (units.at_bit / 8 + 2 > room)
            break;
        size = units.at_bit / 8;
    }
    rt_write_blob(out, (rt_bytes){units.data, size});
    rt_queue_drop(&link->loose, size);
}

bool rt_link_write_datagram(rt_link *link, rt_writer *out, uint64_t now_us)
{
    rt_stream *stream = link->stream;
    bool is_due = rt_queue_size(&link->loose) > 0 ||
                  rt_stream_deadline(stream, &link->outgoing, &link->path) <= now_us;
    report_if_due(link, is_due, now_us);
    bool has_loose = rt_queue_size(&link->loose) > 0;
    if (!is_due && !has_loose)
        return false;

    rt_tunnel *tunnel = link->tunnel;
    size_t end = out->bits / 8 + (tunnel ? RT_MAX_TUNNELLED_BYTES : RT_MAX_PLAINTEXT_BYTES);
    if (tunnel)
        rt_write_bits(out, tunnel->sent++ % ON_CHANNEL | tunnel->uses_channel * ON_CHANNEL, 16);
    size_t start = out->bits / 8;
    rt_write_bits(out, (stream->ack_due_us ? HAS_ACK : 0) | (has_loose ? HAS_LOOSE : 0), 8);
    if (stream->ack_due_us)
        rt_stream_write_ack(stream, out);
    if (has_loose)
        write_loose(link, out, end - out->bits / 8);
    if (rt_stream_write_data(stream, out, end - out->bits / 8, &link->outgoing, &link->path,
                             now_us))
        out->data[start] |= HAS_DATA;
    link->spoke_us = now_us;
    return true;
}

void rt_write_lone_unit(rt_writer *out, rt_unit_kind kind, rt_bytes body)
{
    rt_queue unit = {0};
    push_unit(&unit, kind, body);
    rt_write_bits(out, HAS_LOOSE, 8);
    rt_write_blob(out, rt_queue_from(&unit, 0));
    free(unit.data);
}

static rt_queue *for_websocket(rt_link *link)
{
    return link->tunnel ? &link->tunnel->wrapped : &link->outgoing;
}

rt_bytes rt_link_pending(rt_link *link, size_t most, uint64_t now_us)
{
    if (!link->tunnel)
        report_if_due(link, rt_queue_size(&link->outgoing) > 0, now_us);
    rt_bytes pending = rt_queue_from(for_websocket(link), 0);
    return (rt_bytes){pending.data, RT_MIN(pending.size, most)};
}

void rt_link_sent(rt_link *link, size_t size, uint64_t now_us)
{
    rt_queue_drop(for_websocket(link), size);
    link->spoke_us = now_us;
}

uint64_t rt_link_deadline(const rt_link *link)
{
    if (link->report_now || rt_queue_size(&link->loose) > 0 ||
        ((link->tunnel || !link->stream) && rt_queue_size(for_websocket((rt_link *)link)) > 0))
        return 0;
    uint64_t deadline = keep_alive_us(link);
    if (!link->stream)
        return deadline;
    uint64_t resend = rt_stream_deadline(link->stream, &link->outgoing, &link->path);
    return RT_MIN(deadline, resend);
}
