/* The HTTP server's streams of server-sent events; http.h has the calls that routes use. The
 * library holds each as a bare socket, as only then does it notice that the reader has gone. */
#ifndef RT_SERVER_FEEDS_H
#define RT_SERVER_FEEDS_H

#include "server/http.h"
#include "server/http_sockets.h"

typedef struct rt_feed {
    uint64_t id; /* 0 if the place is free */
    struct lws *connection;
    int socket;
    rt_feed_closed *closed;
    rt_queue unsent;
    bool is_closing;
} rt_feed;

typedef struct rt_feeds {
    rt_node *node;
    struct lws_vhost *host; /* whose protocol "feed" is rt_feeds_on_event */
    rt_http_sockets *sockets;
    bool is_ending;
    rt_feed places[RT_MAX_FEEDS];
} rt_feeds;

rt_feeds *rt_http_feeds(const rt_http *http);

bool rt_feeds_have_room(rt_feeds *feeds);
/* Takes the socket. `headers` are whole lines. */
bool rt_feeds_open(rt_feeds *feeds, uint64_t id, int socket, rt_bytes headers,
                   rt_feed_closed *closed);
lws_callback_function rt_feeds_on_event;

#endif
