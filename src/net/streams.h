/* A worker's or a gateway's WebSockets. They arrive as sockets whose request is unanswered, and are
 * watched by the worker's own poller, with the socket as the event's data. */
#ifndef RT_NET_STREAMS_H
#define RT_NET_STREAMS_H

#include "base/bits.h"
#include "net/address.h"

typedef struct rt_streams rt_streams;

/* `opened` gives the owner that the others are called with. */
typedef struct rt_stream_callbacks {
    void *context;
    void *(*opened)(void *context, int socket, uint64_t network);
    void (*data)(void *context, void *owner, rt_bytes bytes);
    void (*writable)(void *owner);
    void (*closed)(void *owner); /* may be called from inside rt_streams_send */
    /* With these, in place of `data`, messages are text both ways, and binary ones are ignored. */
    void (*text)(void *owner, rt_bytes piece, bool is_last);
    char *(*page)(void *context,
                  const char *path); /* JSON from malloc for a GET, or NULL for none */
} rt_stream_callbacks;

/* They last as long as the process. NULL if libwebsockets cannot start. */
rt_streams *rt_streams_create(int poller, rt_proxies proxies, rt_stream_callbacks callbacks);

/* `request` is what somebody else has read from the socket, if anything. */
void rt_streams_adopt(rt_streams *streams, int socket, rt_bytes request);
/* How many more the open files have room for, this one included. */
uint32_t rt_streams_places_left(const rt_streams *streams, int socket);
/* True if there may be more to read at once. */
bool rt_streams_service(rt_streams *streams, int socket, uint32_t events);
/* Takes at most 32 KiB. False asks for no more until `writable`. */
bool rt_streams_send(rt_streams *streams, int socket, rt_bytes bytes);
/* Its owner hears no more of it. */
void rt_streams_close(rt_streams *streams, int socket);

/* Inside `opened`: the request's Host header. */
void rt_streams_copy_host(const rt_streams *streams, int socket, char *host, int capacity);

/* Times out those that are opening or closing. Gives when to call it next, if nothing else happens.
 */
uint64_t rt_streams_tidy(rt_streams *streams, uint64_t now_us);

/* Where any request comes from, while the library has its headers. Only a proxy's headers count. */
typedef struct rt_origin {
    rt_subnet address;
    uint64_t network;
    bool is_confidential; /* it never left this machine, or came to the proxy over TLS */
} rt_origin;

struct lws;
rt_origin rt_origin_of(struct lws *connection, const rt_proxies *proxies);

/* False if it comes from the page of a site that is not allowed. */
bool rt_is_from_allowed_page(struct lws *connection, const rt_proxies *proxies);

#endif
