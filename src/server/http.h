/* The supervisor's HTTP server. It is given sockets; it does not listen. */
#ifndef RT_SERVER_HTTP_H
#define RT_SERVER_HTTP_H

#include "server/node.h"

typedef struct rt_http rt_http;

/* A GET or a HEAD. It is good only during the call that it is given to. */
typedef struct rt_http_request {
    uint64_t id;
    const char *path;
    struct lws *connection;
} rt_http_request;

typedef struct rt_page {
    unsigned status;
    const char *type;
    char *body; /* released with free() */
    size_t size;
    bool is_for_any_origin;
} rt_page;

/* Its wait also ends when `watched` is readable. NULL if libwebsockets cannot start. */
rt_http *rt_http_create(rt_node *node, int watched);
void rt_http_destroy(rt_http *http);
void rt_http_adopt(rt_http *http, int socket);
/* Sleeps until something happens, and serves it. */
void rt_http_wait(rt_http *http);

/* Once for each request, at once or within two minutes. It takes the body, and is harmless if the
 * client has gone. */
void rt_http_answer(rt_http *http, uint64_t request, rt_page page);

/* The decoded value in the query, or NULL. Release with free(). */
char *rt_http_argument(const rt_http_request *request, const char *name);
/* Whether it has this bearer token, in a time that says nothing of how nearly. */
bool rt_http_bears(const rt_http_request *request, const char *token);
/* Whether it comes from this machine, or through a trusted proxy's TLS. */
bool rt_http_is_confidential(const rt_http_request *request);

#endif
