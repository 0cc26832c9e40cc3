/* The supervisor's HTTP server. It is given sockets; it does not listen. */
#ifndef RT_SERVER_HTTP_H
#define RT_SERVER_HTTP_H

#include "server/node.h"

typedef struct rt_http rt_http;

enum { RT_MAX_BODY_BYTES = 65536, RT_MAX_WILDCARDS = 4 };

/* A HEAD counts as a GET, and is sent no body. */
typedef enum rt_method { RT_GET, RT_POST, RT_OPTIONS } rt_method;

/* It is good only during the call that it is given to. */
typedef struct rt_http_request {
    uint64_t id; /* never 0 */
    rt_method method;
    const char *path;                    /* decoded, and without its query */
    const char *parts[RT_MAX_WILDCARDS]; /* what the route's wildcards stood for; then NULL */
    rt_bytes body;                       /* of a POST, with a zero byte after it */
    struct lws *connection;
} rt_http_request;

typedef struct rt_page {
    unsigned status;
    const char *type; /* which must outlive the answer */
    char *body;       /* released with free() */
    size_t size;
} rt_page;

/* Its wait also ends when `watched`, which it borrows, is readable. NULL if libwebsockets cannot
 * start. */
rt_http *rt_http_create(rt_node *node, int watched);
void rt_http_destroy(rt_http *http);
void rt_http_adopt(rt_http *http, int socket);
/* Sleeps until something happens, and serves it. */
void rt_http_wait(rt_http *http);

/* Once for each request, at once or within two minutes. It takes the body, and is harmless if the
 * client has gone. */
void rt_http_answer(rt_http *http, uint64_t request, rt_page page);

/* The same, with the first `size` bytes of an open file, which it takes. */
void rt_http_answer_file(rt_http *http, uint64_t request, const char *type, int file, size_t size);
/* Before the answer. `name` is in lower case. Control characters in the value become spaces, and
 * all that is added must fit in 4 KiB. Without a cache-control, nothing may be cached. */
void rt_http_add_header(rt_http *http, uint64_t request, const char *name, const char *value);

/* Answers with server-sent events. The stream has the request's id, and lasts until either side
 * closes it. `closed` is then called, but never from inside one of these calls, and not by
 * rt_http_destroy. False if too many are open; the request has then been refused. */
typedef void rt_feed_closed(rt_node *node, uint64_t feed);
bool rt_http_open_feed(rt_http *http, const rt_http_request *request, rt_feed_closed *closed);
enum { RT_MAX_FEEDS = 64, RT_MAX_FEED_BACKLOG_BYTES = 1 << 20 };
/* A browser gives `number` as Last-Event-ID when it connects again. A reader that is more than
 * RT_MAX_FEED_BACKLOG_BYTES behind is closed. Harmless if the feed has gone. */
void rt_http_send_numbered_event(rt_http *http, uint64_t feed, uint64_t number, const char *data);
/* What still waits to be sent. */
size_t rt_http_feed_backlog(const rt_http *http, uint64_t feed);

/* The decoded value in the query, or NULL. Release with free(). */
char *rt_http_argument(const rt_http_request *request, const char *name);
/* The same for the query's whole NAME=VALUE at this place. */
char *rt_http_query_pair(const rt_http_request *request, uint32_t place);
/* `name` is in lower case, without its colon. NULL if it is absent. Release with free(). */
char *rt_http_header(const rt_http_request *request, const char *name);
/* The client's, as rt_network_of gives it, or as a trusted proxy tells it. */
uint64_t rt_http_network(const rt_http_request *request);
rt_subnet rt_http_address(const rt_http_request *request);
/* Whether it has this bearer token, in a time that says nothing of how nearly. */
bool rt_http_bears(const rt_http_request *request, const char *token);
/* Whether it comes from this machine, or through a trusted proxy's TLS. */
bool rt_http_is_confidential(const rt_http_request *request);

#endif
