/* Between processes on one machine: bytes that never block their sender, and passed sockets. */
#ifndef RT_NET_CHANNEL_H
#define RT_NET_CHANNEL_H

#include "base/queue.h"

/* Both ends of a stream socket keep one. `tag` is its event data in the poller. */
typedef struct rt_channel {
    int socket, poller;
    uint64_t tag;
    rt_queue in, out;
    bool has_ended; /* nothing more will come in */
    uint32_t watched;
} rt_channel;

void rt_channel_open(rt_channel *channel, int socket, int poller, uint64_t tag);
void rt_channel_close(rt_channel *channel);
/* Reads up to a few MiB, and says whether it read anything. */
bool rt_channel_read(rt_channel *channel);
/* Writes what it can, and has the poller wait for room for the rest. True if nothing is left. */
bool rt_channel_flush(rt_channel *channel);

/* What has been read from a socket already, and must go with it. */
typedef struct rt_preamble {
    size_t size;
    uint8_t bytes[20480];
} rt_preamble;

/* These use a pair of sequenced-packet sockets. Passing gives false, with errno, if it cannot be
 * done now; the sender still has to close its own copy. Taking gives -1 for none. */
bool rt_pass_socket(int chute, int socket, rt_bytes preamble);
int rt_take_socket(int chute, rt_preamble *preamble);

void rt_watch_file(int poller, int operation, int file, uint32_t events, uint64_t tag);

#endif
