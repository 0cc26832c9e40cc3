#include "server/http_sockets.h"

#include "base/memory.h"
#include "net/now.h"
#include "net/websocket.h"

#include <stdlib.h>
#include <sys/epoll.h>
#include <unistd.h>

enum {
    BATCH = 64,
    PASS_EVERY_US = 1000000,
    WRITE_ROUNDS = 2, /* for a short answer, and for the library to turn to the next request */
};

typedef struct place {
    struct lws *connection;
    /* A closed socket stays in the poller while a new child process holds a copy, and its events
     * must not reach the next one with that number. */
    uint32_t generation;
    uint32_t events; /* that the poller watches */
    rt_http_phase phase;
    bool is_due, has_spoken_early;
} place;

struct rt_http_sockets {
    struct lws_context *context;
    int poller;
    uint32_t count;
    uint64_t pass_us;
    bool has_stirred; /* some connection, since the last pass */
    RT_ARRAY(place) by_socket;
    RT_ARRAY(int) due; /* for a writeable callback */
};

rt_http_sockets *rt_http_sockets_create(struct lws_context *context, int watched)
{
    rt_http_sockets *sockets = RT_NEW(rt_http_sockets, 1);
    *sockets = (rt_http_sockets){context, .poller = epoll_create1(EPOLL_CLOEXEC)};
    if (epoll_ctl(sockets->poller, EPOLL_CTL_ADD, watched,
                  &(struct epoll_event){.events = EPOLLIN, .data.u64 = UINT64_MAX}) == 0)
        return sockets;
    rt_http_sockets_destroy(sockets);
    return NULL;
}

void rt_http_sockets_destroy(rt_http_sockets *sockets)
{
    if (!sockets)
        return;
    close(sockets->poller);
    free(sockets->by_socket.items);
    free(sockets->due.items);
    free(sockets);
}

/* NULL unless it has a connection. A callback may move it. */
static place *place_of(const rt_http_sockets *sockets, int socket)
{
    bool is_there =
        (uint32_t)socket < sockets->by_socket.count && sockets->by_socket.items[socket].connection;
    return is_there ? &sockets->by_socket.items[socket] : NULL;
}

static bool is_listening(const place *own)
{
    return own->phase == RT_HTTP_LISTENING && !lws_partial_buffered(own->connection);
}

static void watch(const rt_http_sockets *sockets, int socket, int operation)
{
    place *own = place_of(sockets, socket);
    if (!own)
        return;
    uint32_t events = (own->has_spoken_early ? 0 : EPOLLIN) |
                      (lws_partial_buffered(own->connection) ? EPOLLOUT : 0);
    if (operation != EPOLL_CTL_MOD || events != own->events)
        epoll_ctl(sockets->poller, operation, socket,
                  &(struct epoll_event){events, {.u64 = (uint64_t)own->generation << 32 | socket}});
    own->events = events;
}

void rt_http_sockets_add(rt_http_sockets *sockets, struct lws *connection)
{
    int socket = lws_get_socket_fd(connection);
    while (sockets->by_socket.count <= (uint32_t)socket)
        RT_APPEND(sockets->by_socket) = (place){0};
    place *own = &sockets->by_socket.items[socket];
    *own = (place){connection, .generation = own->generation + 1};
    watch(sockets, socket, EPOLL_CTL_ADD);
    if (sockets->count++ == 0)
        sockets->pass_us = rt_now_us() + PASS_EVERY_US;
}

bool rt_http_sockets_remove(rt_http_sockets *sockets, const struct lws *connection, int socket)
{
    place *own = place_of(sockets, socket);
    if (!own || own->connection != connection)
        return false;
    epoll_ctl(sockets->poller, EPOLL_CTL_DEL, socket, NULL);
    own->connection = NULL;
    sockets->count--;
    return true;
}

static void make_due(rt_http_sockets *sockets, int socket)
{
    place *own = place_of(sockets, socket);
    if (!own || own->is_due)
        return;
    own->is_due = sockets->has_stirred = true;
    RT_APPEND(sockets->due) = socket;
}

void rt_http_sockets_set_phase(rt_http_sockets *sockets, struct lws *connection,
                               rt_http_phase phase)
{
    int socket = lws_get_socket_fd(connection);
    place *own = place_of(sockets, socket);
    if (!own)
        return;
    own->phase = phase;
    make_due(sockets, socket);
}

void rt_http_sockets_want_write(rt_http_sockets *sockets, struct lws *connection)
{
    make_due(sockets, lws_get_socket_fd(connection));
}

/* While the library holds bytes back, the poller says when to go on. */
static void offer_write(rt_http_sockets *sockets, int socket)
{
    place *own = place_of(sockets, socket);
    if (!own || !own->is_due)
        return;
    own->is_due = false;
    own->has_spoken_early &= !is_listening(own);
    if (own->phase != RT_HTTP_CLOSING && !lws_partial_buffered(own->connection)) {
        lws_callback_on_writable(own->connection);
        rt_websocket_service(sockets->context, socket, POLLOUT);
    }
    watch(sockets, socket, EPOLL_CTL_MOD);
}

static void offer_writes(rt_http_sockets *sockets)
{
    uint32_t count = sockets->due.count;
    if (count == 0)
        return;
    for (uint32_t i = 0; i < count; i++)
        offer_write(sockets, sockets->due.items[i]);
    sockets->due.count -= count;
    memmove(sockets->due.items, sockets->due.items + count, sockets->due.count * sizeof(int));
}

static void take_event(rt_http_sockets *sockets, const struct epoll_event *event)
{
    int socket = (int)(uint32_t)event->data.u64;
    place *own = place_of(sockets, socket);
    if (!own || own->generation != event->data.u64 >> 32)
        return;
    if (event->events & (EPOLLHUP | EPOLLERR))
        rt_websocket_service(sockets->context, socket, POLLHUP);
    else if (event->events & EPOLLOUT)
        rt_websocket_service(sockets->context, socket, POLLOUT);
    else if (is_listening(own))
        rt_websocket_service(sockets->context, socket, POLLIN);
    else
        own->has_spoken_early = true;
    make_due(sockets, socket);
}

/* One that waits behind a stalled answer must not keep the supervisor awake. */
static bool holds_unread_requests(const rt_http_sockets *sockets)
{
    return sockets->has_stirred && lws_service_adjust_timeout(sockets->context, 1, 0) == 0;
}

static int patience_ms(const rt_http_sockets *sockets)
{
    if (sockets->due.count > 0 || holds_unread_requests(sockets))
        return 0;
    if (sockets->count == 0)
        return -1;
    uint64_t now_us = rt_now_us();
    return (int)((sockets->pass_us - RT_MIN(now_us, sockets->pass_us) + 999) / 1000);
}

void rt_http_sockets_serve(rt_http_sockets *sockets)
{
    struct epoll_event events[BATCH];
    int count = epoll_wait(sockets->poller, events, BATCH, patience_ms(sockets));
    for (int i = 0; i < count; i++)
        take_event(sockets, &events[i]);
    if (sockets->count > 0 && (rt_now_us() >= sockets->pass_us || holds_unread_requests(sockets))) {
        sockets->pass_us = rt_now_us() + PASS_EVERY_US;
        sockets->has_stirred = false;
        lws_service(sockets->context, -1);
    }
    for (int round = 0; round < WRITE_ROUNDS; round++)
        offer_writes(sockets);
}
