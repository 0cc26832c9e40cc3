/* A host runs rooms for connections, and does no I/O: bytes and the time go in, bytes and a
 * deadline come out. A worker drives one from sockets, and the simulator on virtual time. */
#ifndef RT_SERVER_HOST_H
#define RT_SERVER_HOST_H

#include "link/noise.h"
#include "lobby/directory.h"
#include "net/address.h"

#include <roomtick/game.h>

enum {
    RT_MAX_CONNECTIONS = 60000,
    RT_MAX_ROOMS = 30000,
    RT_DEFAULT_BUDGET_BYTES_PER_S = 256 * 1024,
    RT_LATENESS_BUCKETS = 14,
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
    void (*list_room)(void *context, const rt_listing *listing); /* may be NULL */
    void (*log)(void *context, const char *line);                /* may be NULL */
} rt_host_io;

/* The upper ends of all but the last bucket. */
extern const uint32_t rt_lateness_bounds_us[RT_LATENESS_BUCKETS - 1];

typedef struct rt_host_stats {
    uint64_t connections, rooms;
    uint64_t ticks, skipped_ticks, frames, skipped_frames;
    uint64_t dropped_packets; /* forged, repeated or meaningless */
    uint64_t refused_messages, resyncs, resumes;
    uint64_t lateness[RT_LATENESS_BUCKETS], lateness_sum_us;
} rt_host_stats;

typedef struct rt_host_desc {
    rt_key_pair key;
    uint8_t
        seed[RT_KEY_BYTES]; /* secret, and new at each start: rooms' seeds and ids come from it */
    uint32_t budget_bytes_per_s; /* of frames, for each client */
    rt_host_stats *stats;        /* where to count; must outlive the host */
    rt_host_io io;
} rt_host_desc;

rt_host *rt_host_create(const rt_host_desc *desc);
void rt_host_destroy(rt_host *host);

/* Games are numbered as they are added. `game` must outlive the host. */
rt_result rt_host_add_game(rt_host *host, const rt_game *game, rt_error *error);
const char *rt_host_game_name(const rt_host *host, uint32_t game);
/* "GAME.OPTION=VALUE": the default for new rooms. */
rt_result rt_host_set_option(rt_host *host, const char *setting, rt_error *error);

#include <roomtick/server.h>
rt_result rt_load_games(rt_host *host, const rt_server_desc *desc, rt_error *error);
void rt_host_datagram(rt_host *host, uint64_t now_us, const rt_address *from, rt_bytes bytes);

/* `stream` is the caller's name for a WebSocket. The peer lasts until either side closes it. */
rt_peer *rt_host_stream_opened(rt_host *host, uint64_t now_us, int stream);
void rt_host_stream_data(rt_peer *peer, uint64_t now_us, rt_bytes bytes);
void rt_host_stream_writable(rt_peer *peer);
void rt_host_stream_closed(rt_peer *peer);

/* Does one thing that is due by now, such as a room's tick; false if nothing is. */
bool rt_host_run(rt_host *host, uint64_t now_us);
uint64_t rt_host_deadline(const rt_host *host);

/* Closes every room and takes no more joins. Run on until no connections are left, or for a while.
 */
void rt_host_shut_down(rt_host *host, uint64_t now_us);

/* NULL if there is none. */
rt_room *rt_host_room(const rt_host *host, uint64_t id);
/* In no order; start with NULL. */
rt_room *rt_host_next_room(const rt_host *host, const rt_room *after);

#endif
