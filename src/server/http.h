/* The supervisor's HTTP server. It is given sockets; it does not listen. */
#ifndef RT_SERVER_HTTP_H
#define RT_SERVER_HTTP_H

#include "server/pages.h"

typedef struct rt_http rt_http;

/* Its wait also ends when `watched` is readable. NULL if libwebsockets cannot start. */
rt_http *rt_http_create(const rt_node *node, int watched);
void rt_http_destroy(rt_http *http);
void rt_http_adopt(rt_http *http, int socket);
/* Sleeps until something happens, and serves it. */
void rt_http_wait(rt_http *http);

#endif
