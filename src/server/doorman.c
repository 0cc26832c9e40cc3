#include "server/doorman.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <sys/timerfd.h>
#include <unistd.h>

enum { BATCH = 64, PATIENCE_S = 10 };

static const char websocket_request[] = "GET /connect";

static void watch(const rt_doorman *doorman, int operation, int socket, uint32_t events)
{
    epoll_ctl(doorman->poller, operation, socket,
              &(struct epoll_event){.events = events, .data.fd = socket});
}

static void watch_listeners(rt_doorman *doorman, int operation, bool paused)
{
    doorman->paused = paused;
    for (uint32_t i = 0; i < doorman->listeners->count; i++)
        watch(doorman, operation, doorman->listeners->tcp[i], paused ? 0 : EPOLLIN);
}

bool rt_doorman_init(rt_doorman *doorman, const rt_listeners *listeners)
{
    *doorman = (rt_doorman){.poller = epoll_create1(EPOLL_CLOEXEC), .listeners = listeners};
    doorman->timer = timerfd_create(CLOCK_MONOTONIC, TFD_NONBLOCK | TFD_CLOEXEC);
    watch(doorman, EPOLL_CTL_ADD, doorman->timer, EPOLLIN);
    watch_listeners(doorman, EPOLL_CTL_ADD, false);
    return doorman->poller >= 0 && doorman->timer >= 0;
}

static bool is_waiting(const rt_doorman *doorman, int socket)
{
    return (uint32_t)socket < doorman->patience_s.count && doorman->patience_s.items[socket];
}

static void stop_waiting(rt_doorman *doorman, int socket)
{
    watch(doorman, EPOLL_CTL_DEL, socket, 0);
    doorman->patience_s.items[socket] = 0;
    doorman->waiting--;
}

void rt_doorman_free(rt_doorman *doorman)
{
    for (uint32_t socket = 0; socket < doorman->patience_s.count; socket++)
        if (doorman->patience_s.items[socket])
            close((int)socket);
    free(doorman->patience_s.items);
    close(doorman->timer);
    close(doorman->poller);
}

static void set_timer(rt_doorman *doorman)
{
    if (!doorman->timer_is_set && (doorman->waiting > 0 || doorman->paused)) {
        timerfd_settime(doorman->timer, 0, &(struct itimerspec){.it_value.tv_sec = 1}, NULL);
        doorman->timer_is_set = true;
    }
}

static void pass_a_second(rt_doorman *doorman)
{
    uint64_t expirations;
    if (read(doorman->timer, &expirations, sizeof expirations) < 0)
        return;
    doorman->timer_is_set = false;
    for (uint32_t socket = 0; socket < doorman->patience_s.count; socket++)
        if (doorman->patience_s.items[socket] && --doorman->patience_s.items[socket] == 0) {
            stop_waiting(doorman, (int)socket);
            close((int)socket);
        }
    if (doorman->paused)
        watch_listeners(doorman, EPOLL_CTL_MOD, false);
}

/* False if too little of the request has come to tell. */
static bool look(rt_doorman *doorman, int socket, rt_socket_handler *handle, void *context)
{
    char start[sizeof websocket_request + sizeof "?to=65535"] = "";
    size_t length = sizeof websocket_request - 1;
    ssize_t size = recv(socket, start, sizeof start - 1, MSG_PEEK);
    bool matches = size > 0 && memcmp(start, websocket_request, RT_MIN((size_t)size, length)) == 0;
    if ((size < 0 && errno == EAGAIN) || (matches && (size_t)size < sizeof start - 1))
        return false;
    if (is_waiting(doorman, socket))
        stop_waiting(doorman, socket);
    const char *rest = start + length;
    if (size <= 0)
        close(socket);
    else
        handle(context, socket, matches && (*rest == ' ' || *rest == '?'),
               strncmp(rest, "?to=", 4) == 0 ? (uint32_t)strtoul(rest + 4, NULL, 10) : 0);
    return true;
}

/* True if more may be waiting. */
static bool accept_some(rt_doorman *doorman, int listener, rt_socket_handler *handle, void *context)
{
    for (int i = 0; i < BATCH; i++) {
        int socket = accept4(listener, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
        if (socket < 0 && (errno == EMFILE || errno == ENFILE))
            watch_listeners(doorman, EPOLL_CTL_MOD, true);
        if (socket < 0)
            return false;
        if (look(doorman, socket, handle, context))
            continue;
        while (doorman->patience_s.count <= (uint32_t)socket)
            RT_APPEND(doorman->patience_s) = 0;
        doorman->patience_s.items[socket] = PATIENCE_S;
        doorman->waiting++;
        /* By edge, as the bytes that have been looked at stay there. */
        watch(doorman, EPOLL_CTL_ADD, socket, EPOLLIN | EPOLLET);
    }
    return true;
}

bool rt_doorman_serve(rt_doorman *doorman, rt_socket_handler *handle, void *context)
{
    struct epoll_event events[BATCH];
    int count = epoll_wait(doorman->poller, events, BATCH, 0);
    bool second_passed = false;
    bool has_more = count == BATCH;
    for (int i = 0; i < count; i++) {
        int socket = events[i].data.fd;
        if (socket == doorman->timer)
            second_passed = true;
        else if (is_waiting(doorman, socket))
            look(doorman, socket, handle, context);
        else
            has_more |= accept_some(doorman, socket, handle, context);
    }
    if (second_passed)
        pass_a_second(doorman);
    set_timer(doorman);
    return has_more;
}
