/* A trunk carries all the connections between one gateway and one worker, as lines on one stream
 * socket, so that a tick costs one write whatever their number. */
#ifndef RT_SERVER_TRUNK_H
#define RT_SERVER_TRUNK_H

#include "net/channel.h"

enum { RT_LINE_BITS = 24, RT_MAX_GATEWAYS = 32, RT_CONGESTED_TRUNK_BYTES = 4 << 20 };

/* On the socket it is followed by its body. */
typedef struct rt_line_event {
    uint32_t line; /* the gateway's number for it, below 2^RT_LINE_BITS */
    uint16_t kind;
    uint16_t size;
} rt_line_event;

enum {
    RT_LINE_OPENS, /* from the gateway; the body is the client's network, as a u64 */
    RT_LINE_DATA,
    RT_LINE_CLOSES,
};

static inline void rt_trunk_put(rt_channel *trunk, uint32_t line, uint16_t kind, rt_bytes body)
{
    rt_line_event event = {line, kind, (uint16_t)body.size};
    rt_queue_push(&trunk->out, RT_BYTES_OF(event));
    rt_queue_push(&trunk->out, body);
}

/* The next whole event after `*offset`, which moves past it. */
static inline bool rt_trunk_next(const rt_channel *trunk, size_t *offset, rt_line_event *event,
                                 rt_bytes *body)
{
    rt_bytes rest = rt_queue_from(&trunk->in, *offset);
    if (rest.size < sizeof *event)
        return false;
    memcpy(event, rest.data, sizeof *event);
    *body = (rt_bytes){rest.data + sizeof *event, event->size};
    if (rest.size < sizeof *event + event->size)
        return false;
    *offset += sizeof *event + event->size;
    return true;
}

/* What comes down a chute with each end of a trunk. No HTTP request starts with a zero. */
typedef struct rt_trunk_label {
    uint8_t zero, gateway, route;
} rt_trunk_label;

#endif
