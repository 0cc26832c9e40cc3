/* The JSON-array dialect on its WebSockets, with /status and the dispatcher's port. */
#include "base/heap.h"
#include "base/text.h"
#include "dialects/arrays.h"
#include "net/channel.h"
#include "net/streams.h"
#include "server/doorman.h"
#include "server/gateway.h"

#include <errno.h>
#include <netinet/in.h>
#include <stdlib.h>
#include <sys/epoll.h>

enum { MAX_HOST_BYTES = 300 };

typedef struct front {
    const rt_gateway_desc *gateway;
    rt_arrays *arrays;
    rt_streams *streams;
    rt_doorman doormen[2]; /* of the game's port, and the dispatcher's */
} front;

static bool send_text(void *context, int socket, rt_bytes text)
{
    return rt_streams_send(((front *)context)->streams, socket, text);
}

static void close_socket(void *context, int socket)
{
    rt_streams_close(((front *)context)->streams, socket);
}

static void *on_opened(void *context, int socket, uint64_t network)
{
    const front *self = context;
    struct sockaddr_in6 local = {0}; /* the port lies at the same place in both families */
    getsockname(socket, (struct sockaddr *)&local, &(socklen_t){sizeof local});
    if (ntohs(local.sin6_port) == self->gateway->listeners->port)
        return rt_arrays_opened(self->arrays, socket, network);
    char dialled[MAX_HOST_BYTES];
    rt_streams_copy_host(self->streams, socket, dialled, sizeof dialled);
    const char *advertised = self->gateway->advertised_host;
    return rt_arrays_dispatch(self->arrays, socket, advertised ? advertised : dialled);
}

static void on_text(void *guest, rt_bytes piece, bool is_last)
{
    rt_arrays_text(guest, piece, is_last);
}

static void on_writable(void *guest)
{
    rt_arrays_writable(guest);
}

static void on_closed(void *guest)
{
    rt_arrays_closed(guest);
}

static char *make_page(void *context, const char *path)
{
    return strcmp(path, "/status") == 0 ? rt_arrays_status(((front *)context)->arrays) : NULL;
}

static void *create(const rt_gateway_desc *gateway, const rt_dialect_desc *dialect, int poller,
                    rt_error *error)
{
    front *self = RT_NEW(front, 1);
    *self = (front){gateway, .arrays = rt_arrays_create(
                                 dialect, &(rt_arrays_io){self, send_text, close_socket}, error)};
    if (!self->arrays) {
        free(self);
        return NULL;
    }
    self->streams = rt_streams_create(
        poller, gateway->proxies,
        (rt_stream_callbacks){self, on_opened, NULL, on_writable, on_closed, on_text, make_page});
    bool is_ready = self->streams && rt_doorman_init(&self->doormen[0], gateway->listeners) &&
                    rt_doorman_init(&self->doormen[1], gateway->dispatcher);
    if (!is_ready) {
        rt_fail(error, RT_ERROR_SYSTEM, "%s", strerror(errno));
        return NULL;
    }
    for (size_t i = 0; i < RT_LENGTH(self->doormen); i++)
        rt_watch_file(poller, EPOLL_CTL_ADD, self->doormen[i].poller, EPOLLIN,
                      (uint64_t)self->doormen[i].poller);
    return self;
}

static void adopt(void *context, int socket, bool is_websocket, uint32_t place)
{
    (void)is_websocket;
    (void)place;
    rt_streams_adopt(context, socket, (rt_bytes){0});
}

static bool service(void *context, int socket, uint32_t events)
{
    front *self = context;
    for (size_t i = 0; i < RT_LENGTH(self->doormen); i++)
        if (socket == self->doormen[i].poller)
            return rt_doorman_serve(&self->doormen[i], adopt, self->streams);
    return rt_streams_service(self->streams, socket, events);
}

static uint64_t run(void *context, uint64_t now_us)
{
    front *self = context;
    rt_arrays_run(self->arrays);
    uint64_t tidy_us = rt_streams_tidy(self->streams, now_us);
    uint64_t arrays_us = rt_arrays_deadline(self->arrays);
    return RT_MIN(tidy_us, arrays_us);
}

static void close_front(void *context)
{
    rt_arrays_destroy(((front *)context)->arrays);
}

const rt_front rt_arrays_front = {"rt_this_arrays_adapter", create, service, run, close_front};
