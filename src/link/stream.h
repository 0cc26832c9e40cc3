/* A reliable byte stream in each direction, over datagrams that may be lost, doubled or reordered.
 * Offsets count bytes and wrap; the wire carries their low 24 bits.
 *
 *   acknowledgement   u24 offset up to which all has arrived; byte count; then for each range that
 *                     has arrived beyond: varint gap from the last end, varint size
 *   data              u24 offset, then bytes to the packet's end
 *
 * Small data that is not yet acknowledged rides again in the next packets, as often as the measured
 * loss calls for, so that a loss costs one packet's wait and not a round trip. */
#ifndef RT_LINK_STREAM_H
#define RT_LINK_STREAM_H

#include "base/heap.h"
#include "base/queue.h"

enum { RT_STREAM_WINDOW_BYTES = 256 * 1024, RT_STREAM_MAX_RANGES = 32 };

/* Data that first went out in one packet. */
typedef struct rt_flight {
    uint64_t sent_us; /* last */
    uint32_t start;
    uint16_t size;
    uint8_t sends;
    bool arrived;
} rt_flight;

typedef struct rt_range {
    uint32_t start, end;
} rt_range;

/* What the stream needs to know about the path. */
typedef struct rt_path {
    uint32_t rtt_us, rtt_spread_us;
    uint32_t ack_delay_us; /* how long either end waits for a packet to carry an acknowledgement */
    float loss;            /* of what this end sends */
    bool is_narrow;        /* its owner sends less than it would like to */
    bool is_reliable;      /* TCP carries the datagrams */
} rt_path;

/* Zero is a new stream. Its owner keeps the queue of outgoing bytes, which starts at `acked`. */
typedef struct rt_stream {
    uint32_t acked, sent;
    RT_ARRAY(rt_flight) flights;
    uint32_t flying_bytes, window_growth, slow_start_limit;
    uint32_t backoff;
    uint64_t
        newest_arrived_us; /* when the last-sent packet that is known to have arrived was sent */
    uint64_t timer_us;     /* of the last headway or timeout: the next timeout counts from it */
    uint64_t recovery_us;  /* losses of what was sent before this are already answered */

    uint32_t received;
    RT_ARRAY(rt_range) ranges;
    rt_queue early; /* the bytes from `received` on, with holes */
    uint32_t unacked_bytes;
    uint64_t ack_due_us; /* 0 when none is owed */
} rt_stream;

void rt_stream_free(rt_stream *stream);

void rt_stream_write_ack(rt_stream *stream, rt_writer *out);
/* Drops what has arrived from `outgoing`. Acknowledging what was never sent fails the reader. */
void rt_stream_read_ack(rt_stream *stream, rt_reader *in, rt_queue *outgoing, uint64_t now_us);

/* A packet of that time has arrived, so what is older and unacknowledged has been lost. */
void rt_stream_note_arrival(rt_stream *stream, uint64_t sent_us);

/* Writes at most `room` bytes of data, or nothing and gives false. */
bool rt_stream_write_data(rt_stream *stream, rt_writer *out, size_t room, const rt_queue *outgoing,
                          const rt_path *path, uint64_t now_us);
/* Gives the bytes that are now in order. Call rt_stream_release once they are used. */
rt_bytes rt_stream_read_data(rt_stream *stream, rt_reader *in, const rt_path *path,
                             uint64_t now_us);
void rt_stream_release(rt_stream *stream, rt_bytes bytes);

/* Whether the congestion window would take more after all that `outgoing` holds. What is sent
 * regardless may use a little beyond the window, so that it need not wait behind bulk data. */
bool rt_stream_has_room(const rt_stream *stream, const rt_queue *outgoing);

/* When there is next something to send; 0 for now. */
uint64_t rt_stream_deadline(const rt_stream *stream, const rt_queue *outgoing, const rt_path *path);

#endif
