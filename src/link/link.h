/* One connection's traffic as units, the same over both transports. No I/O, and no encryption.
 *
 *   unit      varint of 16 * size + kind, then `size` bytes
 *
 * Over WebSocket the binary messages, joined, are one stream of units. A datagram's plaintext is:
 *
 *   byte      which parts follow: 1 acknowledgement, 2 loose units, 4 data
 *             the acknowledgement and the data are those of stream.h; the stream holds units
 *   blob      loose units, which are never sent again
 *
 * Each end sends a REPORT about twice a second, when it sends anyway, and after long silence:
 *
 *   u16 own time, u16 the peer's last such time, u16 how long ago that came (65535: never), all in
 *   256 microseconds; byte: the loss of the peer's datagrams, in 256ths
 *
 * An end that has missed a keep-alive reports twice a second, and such a report is answered.
 *
 * Tunnels. A WebSocket's link can turn into one of datagrams, for good, and lose nothing: the
 * stream's offsets go on from the bytes of the plain units. Each datagram then goes as a DATAGRAM
 * unit on the WebSocket, as a message on a WebRTC channel, or both, and starts with:
 *
 *   u16       its number's low 15 bits, + 32768 while the channel is the carrier
 *
 * The server opens the tunnel and chooses the carrier; the client follows its newest datagram. */
#ifndef RT_LINK_LINK_H
#define RT_LINK_LINK_H

#include "link/arrivals.h"
#include "link/stream.h"

enum {
    RT_PROTOCOL_VERSION = 1,
    RT_MAX_DATAGRAM_BYTES = 1200,
    RT_MAX_WEBSOCKET_WRITE_BYTES = 32768,
    RT_MAX_PLAINTEXT_BYTES = 1175,
    RT_MAX_TUNNELLED_BYTES = 1130, /* with a SACK it fits one of a browser's SCTP packets */
    RT_MAX_LOOSE_BYTES = 1050,     /* one unit's body */
    RT_KEEP_ALIVE_US = 5000000,
    RT_SILENCE_US = 15000000, /* after which a connection to a room without a tick is dead */
};

/* Browsers have no UDP, so their build leaves out what only that needs. */
#ifdef __wasm__
enum { RT_HAS_UDP = false };
#else
enum { RT_HAS_UDP = true };
#endif

/* docs/protocol.md has each one's body. */
typedef enum rt_unit_kind {
    RT_UNIT_FRAME,
    RT_UNIT_INPUT,
    RT_UNIT_POST, /* a reliable post, or its last part */
    RT_UNIT_POST_PART,
    RT_UNIT_LOOSE_POST,
    RT_UNIT_CONFIRM,
    RT_UNIT_REPORT,
    RT_UNIT_CORRECTION,
    RT_UNIT_JOIN,
    RT_UNIT_SEATED,
    RT_UNIT_CLOSE,
    RT_UNIT_RESYNC,
    RT_UNIT_CHALLENGE,
    RT_UNIT_RESPONSE,
    RT_UNIT_NOTICE,
    RT_UNIT_DATAGRAM,
} rt_unit_kind;

typedef struct rt_unit {
    rt_unit_kind kind;
    rt_bytes body;
    bool loose; /* it came outside the stream */
} rt_unit;

/* False stops the reading. It may put units, but must not free the link. */
typedef bool rt_unit_handler(void *context, const rt_unit *unit);

typedef struct rt_tunnel {
    rt_queue wrapped; /* what the WebSocket is still to take */
    rt_queue partial; /* the start of an incoming unit of the datagrams' stream */
    rt_arrivals arrivals;
    uint32_t sent;
    bool follows, uses_channel;
} rt_tunnel;

typedef struct rt_link {
    rt_stream *stream; /* NULL over WebSocket, until a tunnel opens */
    rt_tunnel *tunnel;
    rt_queue outgoing, loose;
    rt_queue partial;   /* the start of an incoming unit */
    uint32_t put_bytes; /* ever; it wraps */
    uint32_t bulk_end;  /* `put_bytes` after the last large piece of a post */
    uint32_t max_unit_bytes;
    uint32_t taken_bytes; /* of plain units from the WebSocket; it wraps */

    rt_path path;
    uint32_t least_rtt_us, latest_rtt_us; /* 0 until measured */
    float incoming_loss;                  /* see rt_link_count */
    uint64_t heard_us, spoke_us, reported_us, peer_report_us;
    uint16_t peer_time;
    bool report_now;
    bool expects_tunnel; /* a client sets it with its offer */
} rt_link;

void rt_link_init(rt_link *link, bool datagrams, uint32_t max_unit_bytes, uint64_t now_us);
void rt_link_free(rt_link *link);
/* Lets acknowledgements wait for the packets that go each tick anyway. */
void rt_link_set_tick(rt_link *link, uint32_t tick_hz);

void rt_link_put(rt_link *link, rt_unit_kind kind, rt_bytes body);
/* May be lost, and is dropped here if much is waiting. At most RT_MAX_LOOSE_BYTES. */
void rt_link_put_loose(rt_link *link, rt_unit_kind kind, rt_bytes body);

/* What was put and has not gone out once yet. */
static inline uint32_t rt_link_unsent_bytes(const rt_link *link)
{
    return link->stream ? link->put_bytes - link->stream->sent
                        : (uint32_t)rt_queue_size(&link->outgoing);
}

/* Reads a datagram's plaintext or a piece of the WebSocket's stream. False if that breaks the
 * protocol or the handler stopped. */
bool rt_link_receive(rt_link *link, rt_bytes bytes, uint64_t now_us, rt_unit_handler *handle,
                     void *context);

/* Adds a new packet to the `arrivals`, and what it shows to `incoming_loss`. */
void rt_link_count(rt_link *link, rt_arrivals *arrivals, uint64_t number);

/* These four are for tunnels. Opening one twice does nothing. */
void rt_link_open_tunnel(rt_link *link);
void rt_link_choose_carrier(rt_link *link, bool channel, uint64_t now_us);
/* Has the WebSocket carry a datagram, unless much is waiting. */
void rt_link_wrap(rt_link *link, rt_bytes datagram);
/* Like rt_link_receive. It is lost unless a datagram has come by the WebSocket before. */
bool rt_link_receive_from_channel(rt_link *link, rt_bytes datagram, uint64_t now_us,
                                  rt_unit_handler *handle, void *context);

/* Appends the next datagram's plaintext; false if none is due. */
bool rt_link_write_datagram(rt_link *link, rt_writer *out, uint64_t now_us);
/* Appends a plaintext that holds one loose unit and nothing else. */
void rt_write_lone_unit(rt_writer *out, rt_unit_kind kind, rt_bytes body);

/* Over WebSocket: what to send next, at most `most` bytes. Say how much went with rt_link_sent. */
rt_bytes rt_link_pending(rt_link *link, size_t most, uint64_t now_us);
void rt_link_sent(rt_link *link, size_t size, uint64_t now_us);

/* When there is next something to send; 0 for now. */
uint64_t rt_link_deadline(const rt_link *link);

#endif
