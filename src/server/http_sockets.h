/* Serves the HTTP server's sockets one at a time, as epoll names them. A pass of the library's own
 * loop visits every connection, so thousands of idle ones would slow each turn of the supervisor.
 * That loop runs only once a second, for its timeouts, and for requests that came pipelined. */
#ifndef RT_SERVER_HTTP_SOCKETS_H
#define RT_SERVER_HTTP_SOCKETS_H

#include <libwebsockets.h>
#include <stdbool.h>

typedef struct rt_http_sockets rt_http_sockets;

typedef enum rt_http_phase {
    RT_HTTP_LISTENING,
    RT_HTTP_ANSWERING, /* what else it sends is left unread */
    RT_HTTP_CLOSING,   /* it gets no more writeable callbacks */
} rt_http_phase;

/* Borrows both. NULL, with errno, on failure. Destroy it after the context; NULL is harmless. */
rt_http_sockets *rt_http_sockets_create(struct lws_context *context, int watched);
void rt_http_sockets_destroy(rt_http_sockets *sockets);

/* For one that the library has adopted. It starts as LISTENING. */
void rt_http_sockets_add(rt_http_sockets *sockets, struct lws *connection);
/* Before its socket is taken from the library, or else when the library ends it. False if it was
 * not there. */
bool rt_http_sockets_remove(rt_http_sockets *sockets, const struct lws *connection, int socket);

/* These two do nothing for a connection that is not there. */
void rt_http_sockets_set_phase(rt_http_sockets *sockets, struct lws *connection,
                               rt_http_phase phase);
/* In place of lws_callback_on_writable. */
void rt_http_sockets_want_write(rt_http_sockets *sockets, struct lws *connection);

/* Waits until `watched` is readable or a socket needs something, and serves those that do. */
void rt_http_sockets_serve(rt_http_sockets *sockets);

#endif
