/* What the doorman needs to know of an HTTP request's first bytes. libwebsockets parses them. */
#ifndef RT_SERVER_REQUEST_HEAD_H
#define RT_SERVER_REQUEST_HEAD_H

#include "base/bits.h"

typedef struct rt_request_head {
    bool is_whole; /* it has ended, or is not HTTP at all and so has no end to wait for */
    bool is_websocket;
    uint32_t place; /* the N of a WebSocket's /connect?to=N, or 0 */
} rt_request_head;

rt_request_head rt_request_head_of(rt_bytes so_far);

#endif
