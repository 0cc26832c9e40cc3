/* The Dimension dialect on its UDP sockets. */
#include "dialects/dimension.h"
#include "net/channel.h"
#include "net/datagrams.h"
#include "net/now.h"
#include "server/gateway.h"

#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>

typedef struct front {
    rt_dimension *dimension;
    rt_datagrams *datagrams;
    const char *advertised_host;
} front;

static void send_packet(void *context, const rt_address *to, rt_bytes bytes)
{
    rt_datagrams_send(((front *)context)->datagrams, to, bytes);
}

static void name_host(void *context, const rt_address *client, char host[RT_HOST_TEXT_BYTES])
{
    const front *self = context;
    if (self->advertised_host)
        snprintf(host, RT_HOST_TEXT_BYTES, "%s", self->advertised_host);
    else
        rt_name_local_end(client, host, RT_HOST_TEXT_BYTES);
}

static void *create(const rt_gateway_desc *gateway, const rt_dialect_desc *dialect, int poller,
                    rt_error *error)
{
    front *self = RT_NEW(front, 1);
    rt_dimension_io io = {self, send_packet, name_host, rt_network_of,
                          .unix_ms_at_zero = rt_unix_ms() - rt_now_us() / 1000};
    randombytes_buf(&io.seed, sizeof io.seed);
    self->dimension = rt_dimension_create(dialect, &io, error);
    if (!self->dimension) {
        free(self);
        return NULL;
    }
    self->datagrams = rt_datagrams_create();
    self->advertised_host = gateway->advertised_host;
    for (uint32_t i = 0; i < gateway->listeners->count; i++) {
        int socket = gateway->listeners->udp[0][i];
        rt_watch_file(poller, EPOLL_CTL_ADD, socket, EPOLLIN, (uint64_t)socket);
    }
    return self;
}

static void take_packet(void *context, const rt_address *from, rt_bytes bytes)
{
    rt_dimension_receive(context, from, bytes);
}

static bool service(void *context, int socket, uint32_t events)
{
    (void)events;
    const front *self = context;
    bool more;
    rt_datagrams_receive(self->datagrams, socket, take_packet, self->dimension, &more);
    return more;
}

static uint64_t run(void *context, uint64_t now_us)
{
    (void)now_us;
    const front *self = context;
    rt_dimension_run(self->dimension);
    rt_datagrams_flush(self->datagrams);
    return rt_dimension_deadline(self->dimension);
}

static void close_front(void *context)
{
    front *self = context;
    rt_dimension_destroy(self->dimension);
    rt_datagrams_flush(self->datagrams);
    rt_datagrams_destroy(self->datagrams);
    free(self);
}

const rt_front rt_dimension_front = {"rt_this_dimension_adapter", create, service, run,
                                     close_front};
