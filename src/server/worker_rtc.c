#include "server/worker_rtc.h"

#include "base/memory.h"
#include "net/channel.h"
#include "server/trunk_ends.h"

#include <roomtick/server.h>

#include <sys/epoll.h>
#include <unistd.h>

/* A handshake takes about 2 ms of the thread that ticks, and after a crash all want one. */
enum { INVITE_EVERY_US = 20000, INVITES_AT_ONCE = 2 };

static void send_datagram(void *context, const rt_address *to, rt_bytes bytes)
{
    rt_datagrams_send(((rt_worker_rtc *)context)->datagrams, to, bytes);
}

static int claim(void *context, const rt_address *path)
{
    int socket = rt_open_path_socket(path);
    if (socket >= 0)
        rt_watch_file(((rt_worker_rtc *)context)->poller, EPOLL_CTL_ADD, socket, EPOLLIN,
                      RT_CHANNEL_SOCKET_TAG | (uint64_t)socket);
    return socket;
}

static void release(void *context, int socket)
{
    epoll_ctl(((rt_worker_rtc *)context)->poller, EPOLL_CTL_DEL, socket, NULL);
    close(socket);
}

static void take_event(void *context, void *peer, rt_rtc_event event, rt_bytes message)
{
    rt_host_channel_event(peer, *((rt_worker_rtc *)context)->now_us, event, message);
}

static bool may_be_reached(void *context, int stream, uint64_t network)
{
    return !rt_is_line(stream) && rt_rtc_may_be_reached(((rt_worker_rtc *)context)->rtc, network);
}

static bool may_invite(void *context)
{
    rt_worker_rtc *self = context;
    uint64_t paid_until_us = RT_MAX(self->paid_until_us, *self->now_us) + INVITE_EVERY_US;
    bool may = paid_until_us <= *self->now_us + INVITES_AT_ONCE * INVITE_EVERY_US;
    self->paid_until_us = may ? paid_until_us : self->paid_until_us;
    return may;
}

static rt_rtc_channel *open_channel(void *context, rt_peer *peer, uint64_t network, rt_bytes offer,
                                    rt_writer *answer)
{
    return rt_rtc_open(((rt_worker_rtc *)context)->rtc, peer, network, offer, answer);
}

const rt_channel_io *rt_worker_rtc_start(rt_worker_rtc *self, const rt_worker_desc *desc)
{
    if (desc->server->refuses_webrtc)
        return NULL;
    self->rtc = rt_rtc_create(&(rt_rtc_desc){
        desc->host.route, desc->listeners, desc->server->advertised_host,
        &desc->host.board->stats.dropped_packets, self, send_datagram, claim, release, take_event});
    self->io =
        (rt_channel_io){self, may_be_reached, may_invite, open_channel, rt_rtc_send, rt_rtc_close};
    return self->rtc ? &self->io : NULL;
}

static void take_datagram(void *rtc, const rt_address *from, rt_bytes bytes)
{
    rt_rtc_datagram(rtc, from, bytes);
}

uint32_t rt_worker_rtc_read(rt_worker_rtc *self, int socket, bool *more)
{
    return rt_datagrams_receive(self->datagrams, socket, take_datagram, self->rtc, more);
}
