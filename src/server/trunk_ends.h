/* A worker's ends of its trunks. To the host, each line is one more stream. */
#ifndef RT_SERVER_TRUNK_ENDS_H
#define RT_SERVER_TRUNK_ENDS_H

#include "base/index.h"
#include "server/host.h"
#include "server/trunk.h"

/* Set the first two, and zero the rest. Sockets are watched with themselves as the event's data. */
typedef struct rt_trunk_ends {
    rt_host *host;
    int poller;
    rt_channel *trunks[RT_MAX_GATEWAYS];
    bool is_congested[RT_MAX_GATEWAYS];
    uint32_t count; /* none is at or past this */
    rt_index lines; /* by stream */
} rt_trunk_ends;

static inline bool rt_is_line(int stream)
{
    return stream >> 30;
}

/* False if the socket is no trunk. */
bool rt_trunk_ends_adopt(rt_trunk_ends *ends, int socket, rt_bytes preamble);
bool rt_trunk_ends_service(rt_trunk_ends *ends, uint64_t now_us, int socket);

/* As in rt_host_io. */
bool rt_line_send(rt_trunk_ends *ends, int stream, rt_bytes bytes);
void rt_line_close(rt_trunk_ends *ends, int stream);
void rt_trunk_ends_flush(rt_trunk_ends *ends);

#endif
