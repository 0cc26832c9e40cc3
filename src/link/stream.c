#include "link/stream.h"

#include <stdlib.h>

enum {
    OFFSET_BYTES = 3,
    LEAST_WINDOW_BYTES = 16 * 1024, /* so that a lossy radio link is not taken for a full one */
    HEADROOM_BYTES = 8 * 1024,
    MAX_FLIGHTS = 1024,
    MAX_REPEATED_BYTES = 600,
    ACK_AT_ONCE_BYTES = 4000,
    ACKED_RANGES = 16,
    MAX_TIMEOUT_US = 1000000,
};

void rt_stream_free(rt_stream *stream)
{
    free(stream->flights.items);
    free(stream->ranges.items);
    free(stream->early.data);
}

/* How far the offset on the wire lies from `near`. */
static int32_t read_distance(rt_reader *in, uint32_t near)
{
    return (int32_t)(((uint32_t)rt_read_bits(in, 24) - near) << 8) / 256;
}

static uint32_t window(const rt_stream *stream)
{
    return LEAST_WINDOW_BYTES + stream->window_growth;
}

/* ---- Acknowledgements ---- */

void rt_stream_write_ack(rt_stream *stream, rt_writer *out)
{
    uint32_t count = RT_MIN(stream->ranges.count, ACKED_RANGES);
    rt_write_bits(out, (stream->received & 0xffffff) | count << 24, 32);
    for (uint32_t i = 0, end = stream->received; i < count; end = stream->ranges.items[i++].end) {
        rt_write_varint(out, stream->ranges.items[i].start - end);
        rt_write_varint(out, stream->ranges.items[i].end - stream->ranges.items[i].start);
    }
    stream->ack_due_us = 0;
    stream->unacked_bytes = 0;
}

void rt_stream_note_arrival(rt_stream *stream, uint64_t sent_us)
{
    stream->newest_arrived_us = RT_MAX(stream->newest_arrived_us, sent_us);
}

static void mark_arrived(rt_stream *stream, rt_flight *flight)
{
    if (flight->arrived)
        return;
    /* A window that is not being used has proved nothing. */
    if (stream->flying_bytes * 2 >= window(stream)) {
        bool slow_start = !stream->slow_start_limit || window(stream) < stream->slow_start_limit;
        stream->window_growth += slow_start ? flight->size : flight->size * 1200U / window(stream);
        stream->window_growth = RT_MIN(stream->window_growth, RT_STREAM_WINDOW_BYTES);
    }
    flight->arrived = true;
    stream->flying_bytes -= flight->size;
    stream->backoff = 0;
    if (flight->sends == 1)
        rt_stream_note_arrival(stream, flight->sent_us);
}

void rt_stream_read_ack(rt_stream *stream, rt_reader *in, rt_queue *outgoing, uint64_t now_us)
{
    /* All in bytes from `acked`. */
    int64_t end = read_distance(in, stream->acked);
    int64_t start = RT_MIN(end, 0);
    uint32_t ranges = (uint32_t)rt_read_bits(in, 8);
    rt_flight *flights = stream->flights.items;
    uint32_t at = 0;
    while (rt_reader_require(in, end <= stream->sent - stream->acked)) {
        for (; at < stream->flights.count &&
               flights[at].start - stream->acked + flights[at].size <= end;
             at++)
            if (flights[at].start - stream->acked >= start)
                mark_arrived(stream, &flights[at]);
        if (ranges-- == 0)
            break;
        start = end + rt_read_bounded(in, RT_STREAM_WINDOW_BYTES);
        end = start + rt_read_bounded(in, RT_STREAM_WINDOW_BYTES);
    }

    uint32_t done = 0;
    uint32_t bytes = 0;
    while (done < stream->flights.count && flights[done].arrived)
        bytes += flights[done++].size;
    if (done == 0)
        return;
    stream->timer_us = now_us;
    stream->flights.count -= done;
    memmove(flights, flights + done, stream->flights.count * sizeof *flights);
    stream->acked += bytes;
    rt_queue_drop(outgoing, bytes);
}

/* ---- Sending ---- */

/* Enough that one in a thousand is lost for good, within reason, even if `loss` is a little low. */
static uint32_t wanted_sends(const rt_path *path)
{
    if (path->is_reliable)
        return 1;
    if (path->loss < 0.02F)
        return path->is_narrow ? 1 : 2; /* a copy would undo what its owner has saved */
    return path->loss < 0.08F ? 3 : path->loss < 0.18F ? 4 : 5;
}

static uint64_t given_up_us(const rt_stream *stream, const rt_flight *flight, const rt_path *path)
{
    uint64_t wait = path->rtt_us + 2 * path->rtt_spread_us + 1000;
    if (flight->sent_us < stream->newest_arrived_us)
        return flight->sent_us + wait + path->rtt_us / 8;
    wait += 2 * path->rtt_spread_us + path->ack_delay_us + 5000;
    /* Behind a queue everything is overdue, and sending it all again would feed that queue. */
    uint64_t from_us = stream->flying_bytes > ACK_AT_ONCE_BYTES
                           ? RT_MAX(flight->sent_us, stream->timer_us)
                           : flight->sent_us;
    return from_us + RT_MAX(wait, RT_MIN(wait << stream->backoff, MAX_TIMEOUT_US));
}

/* When the newest flight goes again although no new data has come to carry it. */
static uint64_t repeat_us(const rt_stream *stream, const rt_path *path)
{
    if (stream->flights.count == 0 || path->loss < 0.005F)
        return RT_NEVER;
    const rt_flight *last = &stream->flights.items[stream->flights.count - 1];
    bool repeats =
        !last->arrived && last->sends < wanted_sends(path) && last->size <= MAX_REPEATED_BYTES;
    return repeats ? last->sent_us + path->ack_delay_us + 2000 : RT_NEVER;
}

bool rt_stream_has_room(const rt_stream *stream, const rt_queue *outgoing)
{
    size_t unsent = rt_queue_size(outgoing) - (stream->sent - stream->acked);
    return stream->flying_bytes + unsent < window(stream) &&
           rt_queue_size(outgoing) + HEADROOM_BYTES < RT_STREAM_WINDOW_BYTES;
}

static uint32_t sendable_bytes(const rt_stream *stream, const rt_queue *outgoing)
{
    uint32_t span = stream->sent - stream->acked;
    if (stream->flying_bytes >= window(stream) + HEADROOM_BYTES ||
        stream->flights.count == MAX_FLIGHTS)
        return 0;
    return (uint32_t)RT_MIN(rt_queue_size(outgoing), RT_STREAM_WINDOW_BYTES) - span;
}

static void answer_loss(rt_stream *stream, const rt_flight *flight, uint64_t now_us)
{
    /* A timeout sends one packet. The rest follow once something later is known to have arrived. */
    if (flight->sent_us >= stream->newest_arrived_us) {
        stream->timer_us = now_us;
        if (flight == stream->flights.items)
            stream->backoff = RT_MIN(stream->backoff + 1, 6);
    }
    if (flight->sent_us < stream->recovery_us)
        return;
    stream->recovery_us = now_us;
    stream->slow_start_limit = RT_MAX(window(stream) / 10 * 7, LEAST_WINDOW_BYTES);
    stream->window_growth = stream->slow_start_limit - LEAST_WINDOW_BYTES;
}

/* The flights that the next packet carries, by index; empty for none. */
static rt_range choose_flights(rt_stream *stream, uint32_t room, const rt_queue *outgoing,
                               const rt_path *path, uint64_t now_us)
{
    uint32_t count = stream->flights.count;
    for (uint32_t i = 0; i < count; i++) {
        const rt_flight *flights = stream->flights.items;
        if (flights[i].arrived || given_up_us(stream, &flights[i], path) > now_us)
            continue;
        uint32_t end = i;
        for (; end < count && !flights[end].arrived && flights[end].size <= room; end++)
            room -= flights[end].size;
        if (end > i)
            answer_loss(stream, &flights[i], now_us);
        return (rt_range){i, end};
    }

    uint32_t first = count;
    uint32_t size = RT_MIN(sendable_bytes(stream, outgoing), room);
    if (size > 0) {
        RT_APPEND(stream->flights) = (rt_flight){.start = stream->sent, .size = (uint16_t)size};
        stream->sent += size;
        stream->flying_bytes += size;
    } else if (repeat_us(stream, path) > now_us) {
        return (rt_range){0, 0};
    }
    room = RT_MIN(room - size, MAX_REPEATED_BYTES);
    for (; first > 0; first--) {
        const rt_flight *earlier = &stream->flights.items[first - 1];
        if (earlier->arrived || earlier->sends >= wanted_sends(path) || earlier->size > room)
            break;
        room -= earlier->size;
    }
    return (rt_range){first, stream->flights.count};
}

bool rt_stream_write_data(rt_stream *stream, rt_writer *out, size_t room, const rt_queue *outgoing,
                          const rt_path *path, uint64_t now_us)
{
    if (room <= OFFSET_BYTES)
        return false;
    rt_range chosen = choose_flights(stream, (uint32_t)room - OFFSET_BYTES, outgoing, path, now_us);
    if (chosen.start == chosen.end)
        return false;
    uint32_t start = stream->flights.items[chosen.start].start;
    size_t size = 0;
    for (uint32_t i = chosen.start; i < chosen.end; i++) {
        rt_flight *flight = &stream->flights.items[i];
        flight->sent_us = now_us;
        flight->sends += flight->sends < UINT8_MAX;
        size += flight->size;
    }
    rt_write_bits(out, start & 0xffffff, 24);
    rt_write_bytes(out, rt_queue_from(outgoing, start - stream->acked).data, size);
    return true;
}

uint64_t rt_stream_deadline(const rt_stream *stream, const rt_queue *outgoing, const rt_path *path)
{
    if (sendable_bytes(stream, outgoing) > 0)
        return 0;
    uint64_t deadline =
        RT_MIN(stream->ack_due_us ? stream->ack_due_us : RT_NEVER, repeat_us(stream, path));
    for (uint32_t i = 0; i < stream->flights.count; i++)
        if (!stream->flights.items[i].arrived)
            deadline = RT_MIN(deadline, given_up_us(stream, &stream->flights.items[i], path));
    return deadline;
}

/* ---- Receiving ---- */

/* `start` and `end` count from `received`. False if there are too many holes already. */
static bool add_range(rt_stream *stream, uint32_t start, uint32_t end)
{
    uint32_t base = stream->received;
    uint32_t first = 0;
    while (first < stream->ranges.count && stream->ranges.items[first].end - base < start)
        first++;
    uint32_t last = first;
    for (; last < stream->ranges.count && stream->ranges.items[last].start - base <= end; last++) {
        start = RT_MIN(start, stream->ranges.items[last].start - base);
        end = RT_MAX(end, stream->ranges.items[last].end - base);
    }
    uint32_t after = stream->ranges.count - last;
    if (first == last) {
        if (stream->ranges.count >= RT_STREAM_MAX_RANGES && start > 0)
            return false;
        RT_APPEND(stream->ranges) = (rt_range){0};
    }
    memmove(stream->ranges.items + first + 1, stream->ranges.items + last,
            after * sizeof(rt_range));
    stream->ranges.items[first] = (rt_range){base + start, base + end};
    stream->ranges.count = first + 1 + after;
    return true;
}

static rt_bytes keep_early(rt_stream *stream, uint32_t start, rt_bytes data)
{
    rt_bytes ready = {data.data, 0};
    size_t end = start + data.size;
    if (end > RT_STREAM_WINDOW_BYTES || !add_range(stream, start, (uint32_t)end))
        return ready;
    if (end > rt_queue_size(&stream->early))
        rt_queue_extend(&stream->early, end - rt_queue_size(&stream->early));
    memcpy(stream->early.data + stream->early.start + start, data.data, data.size);
    if (start > 0)
        return ready;
    ready = (rt_bytes){rt_queue_from(&stream->early, 0).data,
                       stream->ranges.items[0].end - stream->received};
    stream->ranges.count--;
    memmove(stream->ranges.items, stream->ranges.items + 1,
            stream->ranges.count * sizeof(rt_range));
    return ready;
}

rt_bytes rt_stream_read_data(rt_stream *stream, rt_reader *in, const rt_path *path, uint64_t now_us)
{
    int32_t distance = read_distance(in, stream->received);
    rt_bytes data = rt_read_rest(in);
    size_t known = RT_MIN(distance < 0 ? (size_t)-distance : 0, data.size);
    data = (rt_bytes){data.data + known, data.size - known};

    stream->unacked_bytes += (uint32_t)data.size;
    if (stream->unacked_bytes >= ACK_AT_ONCE_BYTES)
        stream->ack_due_us = 1;
    else if (!stream->ack_due_us)
        stream->ack_due_us = now_us + path->ack_delay_us;

    if (data.size > 0 && (distance > 0 || stream->ranges.count > 0))
        data = keep_early(stream, (uint32_t)RT_MAX(distance, 0), data);
    stream->received += (uint32_t)data.size;
    return data;
}

void rt_stream_release(rt_stream *stream, rt_bytes bytes)
{
    if (rt_queue_size(&stream->early) > 0)
        rt_queue_drop(&stream->early, bytes.size);
}
