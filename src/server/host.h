/* A host runs rooms for connections, and does no I/O: bytes, memos and the time go in; bytes, memos
 * and a deadline come out. A worker drives one from sockets, and the simulator on virtual time. */
#ifndef RT_SERVER_HOST_H
#define RT_SERVER_HOST_H

#include "link/packet.h"
#include "lobby/memo.h"
#include "net/address.h"
#include "room/image.h"
#include "room/room.h"
#include "server/stats.h"

enum {
    RT_MAX_CONNECTIONS = 60000,
    RT_DEFAULT_BUDGET_BYTES_PER_S = 256 * 1024,
};

typedef struct rt_host rt_host;
typedef struct rt_peer rt_peer; /* one connection */

typedef struct rt_host_io {
    void *context;
    void (*send_datagram)(void *context, const rt_address *to, rt_bytes bytes);
    /* Takes all the bytes, as one message. False asks for no more until rt_host_stream_writable.
     * These two are called only from rt_host_run. */
    bool (*send_stream)(void *context, int stream, rt_bytes bytes);
    /* Nothing more may be reported of the stream. */
    void (*close_stream)(void *context, int stream);
    /* To the lobby, which must not answer before this returns. */
    void (*tell)(void *context, const rt_memo *memo);
    /* Appends to the vault. The bytes must be safe when this returns. */
    void (*keep)(void *context, rt_bytes bytes);
    void (*log)(void *context, const char *line);
    uint64_t (*network_of)(const void *address);
} rt_host_io;

/* Enough to tell a UDP client that its connection is gone. An id of zeros is none. */
typedef struct rt_udp_note {
    rt_address address;
    uint8_t id[RT_CONNECTION_ID_BYTES];
} rt_udp_note;

/* What a host shows to whoever outlives it. Rules can scribble on it, so it only ever gives hints.
 */
typedef struct rt_board {
    rt_host_stats stats;
    volatile rt_watch watch;
    volatile bool is_waiting; /* kept by whoever drives the host */
    uint32_t note_count;
    rt_udp_note notes[RT_MAX_CONNECTIONS]; /* by the connection's place */
} rt_board;

typedef struct rt_host_desc {
    rt_key_pair key;
    uint8_t seed[RT_KEY_BYTES]; /* secret, and new for each host: cookies and ids come from it */
    uint32_t route;
    uint32_t budget_bytes_per_s; /* of frames, for each client */
    bool checks_determinism;     /* runs everything twice, and logs a room's first difference */
    rt_board *board;             /* must outlive the host */
    rt_host_io io;
    const struct rt_channel_io *channels; /* for WebRTC; may be NULL */
    uint32_t most_strangers; /* connections that have sent no JOIN; 0 for RT_MAX_IDLERS */
} rt_host_desc;

rt_host *rt_host_create(const rt_host_desc *desc);
/* Drops its rooms and connections without a word to the rules, the lobby or the clients. */
void rt_host_destroy(rt_host *host);

/* `game` must outlive the host. */
rt_result rt_host_add_code(rt_host *host, uint64_t code, const rt_game *game, rt_error *error);
/* Forgets the code, unless a room runs it. True if its game is no longer needed. */
bool rt_host_remove_code(rt_host *host, uint64_t code);
void rt_host_take(rt_host *host, uint64_t now_us, const rt_memo *memo);

/* Starts to load what these will need, which has left the cache since the last tick. */
void rt_host_expect_datagrams(const rt_host *host, const rt_bytes *packets, uint32_t count);
void rt_host_datagram(rt_host *host, uint64_t now_us, const rt_address *from, rt_bytes bytes);

/* `stream` is the caller's name for a WebSocket. The peer lasts until either side closes it. */
rt_peer *rt_host_stream_opened(rt_host *host, uint64_t now_us, int stream);
/* Until this is called, once, it counts as from RT_THIS_MACHINE and is held to no share. */
void rt_host_stream_from(rt_peer *peer, uint64_t network);
/* The same, where the caller has only so many places left, this one included. */
void rt_host_stream_from_within(rt_peer *peer, uint64_t network, uint32_t places);
void rt_host_stream_data(rt_peer *peer, uint64_t now_us, rt_bytes bytes);
void rt_host_stream_writable(rt_peer *peer);
void rt_host_stream_closed(rt_peer *peer);

/* Does one thing that is due by now, such as a room's tick; false if nothing is. */
bool rt_host_run(rt_host *host, uint64_t now_us);
uint64_t rt_host_deadline(const rt_host *host);

/* How many of the vault's first bytes can go, once the lobby has every memo told so far. */
uint64_t rt_host_spent_vault_bytes(const rt_host *host);

/* The room that an image holds, carried over if `code` is not the image's. NULL, and why, if it
 * cannot be. */
rt_room *rt_open_image(rt_rules *rules, uint64_t code, const rt_image *image, rt_room_hooks hooks,
                       rt_error *why);

/* NULL if there is none. */
rt_room *rt_host_room(const rt_host *host, uint64_t id);
/* In no order; start with NULL. */
rt_room *rt_host_next_room(const rt_host *host, const rt_room *after);

#endif
