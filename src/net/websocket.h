/* What both ends of a WebSocket ask of libwebsockets. */
#ifndef RT_NET_WEBSOCKET_H
#define RT_NET_WEBSOCKET_H

#include "link/link.h"

#include <libwebsockets.h>

/* Turns off the library's own pings, as the protocol has keep-alives. */
extern const lws_retry_bo_t rt_no_pings;

/* Services one socket as if poll had given `events`. A pass of the library's own loop would visit
 * every connection. */
static inline void rt_websocket_service(struct lws_context *context, int socket, short events)
{
    lws_service_fd(context,
                   &(struct lws_pollfd){.fd = socket, .events = events, .revents = events});
}

/* For the writeable callback, whose result it gives: takes the waiting bytes, if there are any, as
 * one message. What the kernel does not take is kept by the library, and shows as
 * lws_partial_buffered. */
static inline int rt_websocket_write(struct lws *websocket, rt_bytes *waiting,
                                     enum lws_write_protocol form)
{
    size_t size = waiting->size;
    if (size == 0)
        return 0;
    uint8_t padded[LWS_PRE + RT_MAX_WEBSOCKET_WRITE_BYTES];
    memcpy(padded + LWS_PRE, waiting->data, size);
    waiting->size = 0;
    return lws_write(websocket, padded + LWS_PRE, size, form) >= 0 ? 0 : -1;
}

#endif
