/* The wire of a native client: UDP sockets, and a WebSocket if it was built with libwebsockets. */
#ifndef RT_NET_NATIVE_H
#define RT_NET_NATIVE_H

#include "client/wire.h"
#include "net/url.h"

enum { RT_MAX_PATHS = 4, RT_ADDRESS_TEXT_BYTES = 64, RT_MAX_TOKEN_PATH_BYTES = 1024 };

typedef struct rt_native {
    rt_client *client;
    rt_url url, own_url;    /* of the node that it dials; and as the program gave it */
    rt_transport transport; /* that the program asked for */
    char addresses[RT_MAX_PATHS][RT_ADDRESS_TEXT_BYTES];
    uint32_t paths;
    rt_transport open; /* RT_TRANSPORT_ANY for none */
    /* What to wait on: one for each path over UDP, or the WebSocket's; else -1. */
    int sockets[RT_MAX_PATHS];
    uint32_t sockets_opened; /* ever, so that a watcher knows when to look again */
    struct rt_client_websocket *websocket;
    char token_file[RT_MAX_TOKEN_PATH_BYTES]; /* to which a new guest's token is still to be
                                                 written, or "" */
} rt_native;

/* Looks the host up, and makes the wire, whose `destroy` frees `native`. Set `client` next. */
rt_result rt_native_init(rt_native *native, const rt_url *url, rt_transport transport,
                         rt_wire *wire, rt_error *error);
/* Hands what has arrived to the core. */
void rt_native_receive(rt_native *native);
/* The core's deadline, or sooner while there is something that no socket will announce. */
uint64_t rt_native_deadline(const rt_native *native);

/* From client_websocket.c, or from client_udp_only.c in its place. */
extern const bool rt_websocket_is_built;
void rt_websocket_open(rt_native *native, uint32_t path, uint32_t place);
void rt_websocket_shut(rt_native *native);
bool rt_websocket_send(rt_native *native, rt_bytes bytes);
void rt_websocket_receive(rt_native *native);
bool rt_websocket_needs_polling(const rt_native *native);

#endif
