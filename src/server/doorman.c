#include "server/doorman.h"

#include "server/request_head.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <sys/timerfd.h>
#include <unistd.h>

enum { BATCH = 64, PATIENCE_S = 10, MAX_HEAD_BYTES = 16384 };

static const char too_large[] = "HTTP/1.1 431 Request Header Fields Too Large\r\n"
                                "content-type: text/plain\r\nconnection: close\r\n\r\n"
                                "A request's head is at most 16 KiB.\n";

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
    *doorman = (rt_doorman){.poller = epoll_create1(EPOLL_CLOEXEC),
                            .listeners = listeners,
                            .silent = rt_idlers_create()};
    doorman->timer = timerfd_create(CLOCK_MONOTONIC, TFD_NONBLOCK | TFD_CLOEXEC);
    watch(doorman, EPOLL_CTL_ADD, doorman->timer, EPOLLIN);
    watch_listeners(doorman, EPOLL_CTL_ADD, false);
    return doorman->poller >= 0 && doorman->timer >= 0;
}

static void stop_waiting(rt_doorman *doorman, int socket)
{
    watch(doorman, EPOLL_CTL_DEL, socket, 0);
    doorman->patience_s.items[socket] = 0;
    rt_idlers_remove(&doorman->silent, socket);
}

static void turn_away(rt_doorman *doorman, int socket)
{
    stop_waiting(doorman, socket);
    close(socket);
}

void rt_doorman_free(rt_doorman *doorman)
{
    for (uint32_t socket = 0; socket < doorman->patience_s.count; socket++)
        if (doorman->patience_s.items[socket])
            close((int)socket);
    free(doorman->patience_s.items);
    rt_idlers_free(&doorman->silent);
    close(doorman->timer);
    close(doorman->poller);
}

static void set_timer(rt_doorman *doorman)
{
    if (!doorman->timer_is_set && (doorman->silent.tenants.count > 0 || doorman->paused)) {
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
        if (doorman->patience_s.items[socket] && --doorman->patience_s.items[socket] == 0)
            turn_away(doorman, (int)socket);
    if (doorman->paused)
        watch_listeners(doorman, EPOLL_CTL_MOD, false);
}

/* libwebsockets would only hang up. Closing would send a reset, which can overtake the answer, so
 * the socket waits on like a silent one. It is sent nothing more. */
static void refuse_head(int socket)
{
    if (send(socket, too_large, sizeof too_large - 1, MSG_NOSIGNAL) > 0)
        shutdown(socket, SHUT_WR);
}

/* False if it has to wait on. */
static bool look(rt_doorman *doorman, int socket, uint32_t events, rt_socket_handler *handle,
                 void *context)
{
    uint8_t bytes[MAX_HEAD_BYTES];
    ssize_t size = recv(socket, bytes, sizeof bytes, MSG_PEEK);
    rt_request_head head = rt_request_head_of((rt_bytes){bytes, size > 0 ? (size_t)size : 0});
    bool has_ended =
        events & (EPOLLRDHUP | EPOLLHUP | EPOLLERR) || size == 0 || (size < 0 && errno != EAGAIN);
    if (!head.is_whole && size == MAX_HEAD_BYTES)
        refuse_head(socket);
    if (!head.is_whole && !has_ended)
        return false;
    if (rt_idlers_holds(&doorman->silent, socket))
        stop_waiting(doorman, socket);
    if (head.is_whole)
        handle(context, socket, head.is_websocket, head.place);
    else
        close(socket);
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
        if (look(doorman, socket, 0, handle, context))
            continue;
        int in_the_way = rt_idlers_in_the_way(&doorman->silent);
        if (in_the_way >= 0 && !look(doorman, in_the_way, 0, handle, context))
            turn_away(doorman, in_the_way);
        while (doorman->patience_s.count <= (uint32_t)socket)
            RT_APPEND(doorman->patience_s) = 0;
        doorman->patience_s.items[socket] = PATIENCE_S;
        rt_idlers_add(&doorman->silent, socket);
        /* By edge, as the bytes that have been looked at stay there. */
        watch(doorman, EPOLL_CTL_ADD, socket, EPOLLIN | EPOLLRDHUP | EPOLLET);
    }
    return true;
}

/* Or else it is a socket that has made way since the poll. */
static bool is_listener(const rt_doorman *doorman, int socket)
{
    for (uint32_t i = 0; i < doorman->listeners->count; i++)
        if (doorman->listeners->tcp[i] == socket)
            return true;
    return false;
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
        else if (rt_idlers_holds(&doorman->silent, socket))
            look(doorman, socket, events[i].events, handle, context);
        else if (is_listener(doorman, socket))
            has_more |= accept_some(doorman, socket, handle, context);
    }
    if (second_passed)
        pass_a_second(doorman);
    set_timer(doorman);
    return has_more;
}
