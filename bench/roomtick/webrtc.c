#include "webrtc.h"

#include "../native/common.h"
#include "client/core.h"
#include "net/native.h"
#include "net/now.h"
#include "rtc/caller/caller.h"

#include <arpa/inet.h>
#include <sys/epoll.h>

enum { CHECK_EVERY_US = 2500000 }; /* as Chromium does */

typedef struct attachment {
    rt_indexed by_native;
    caller caller;
    rt_client *client;
    int socket;
    bool is_asked;
    uint64_t check_us;
} attachment;

static rt_index attachments;
static bool (*send_on_websocket)(void *context, int32_t path, rt_bytes bytes);

static attachment *attachment_of(void *native)
{
    return (attachment *)rt_index_find(&attachments, (uintptr_t)native);
}

static void send_datagram(caller *self, rt_bytes datagram)
{
    send(RT_CONTAINER(self, attachment, caller)->socket, datagram.data, datagram.size, 0);
}

static void take_message(caller *self, rt_bytes message)
{
    rt_client_wire_data(RT_CONTAINER(self, attachment, caller)->client, rt_now_us(),
                        RT_CHANNEL_PATH, message);
}

static bool send_by(void *native, int32_t path, rt_bytes bytes)
{
    attachment *self = attachment_of(native);
    if (path == RT_CHANNEL_PATH) {
        caller_send(&self->caller, bytes);
    } else if (path != RT_SIGNAL_PATH) {
        return send_on_websocket(native, path, bytes);
    } else if (bytes.size == 0) {
        self->is_asked = true;
    } else {
        caller_take_answer(&self->caller, bytes);
        self->check_us = 0;
    }
    return true;
}

void webrtc_attach(rt_swarm *swarm, rt_swarm_member *member)
{
    rt_wire *wire = &member->client->connection.wire;
    const rt_native *native = wire->context;
    send_on_websocket = wire->send;
    wire->send = send_by;
    wire->has_channel = true;

    attachment *self = RT_NEW(attachment, 1);
    *self = (attachment){.by_native.key = (uintptr_t)native,
                         .caller = {.send = send_datagram, .message = take_message},
                         .client = member->client,
                         .socket = socket(AF_INET, SOCK_DGRAM | SOCK_NONBLOCK, 0),
                         .check_us = RT_NEVER};
    rt_index_add(&attachments, &self->by_native);
    struct sockaddr_in server = {.sin_family = AF_INET, .sin_port = htons(native->url.port)};
    require(inet_pton(AF_INET, native->addresses[0], &server.sin_addr) == 1 &&
                connect(self->socket, (struct sockaddr *)&server, sizeof server) == 0,
            "a client has no UDP socket");
    epoll_ctl(swarm->poller, EPOLL_CTL_ADD, self->socket,
              &(struct epoll_event){.events = EPOLLIN, .data.ptr = member});
}

void webrtc_serve(rt_swarm_member *member, uint64_t now_us)
{
    static uint64_t timers_us;
    attachment *self = attachment_of(rt_client_wire_context(member->client));
    if (self->caller.is_open && now_us >= timers_us) {
        timers_us = now_us + RT_SCTP_TIMERS_EVERY_US;
        rt_sctp_run_timers(now_us);
    }
    if (self->is_asked) {
        self->is_asked = false;
        rt_writer offer = {0};
        caller_offer(&offer, "127.0.0.1");
        caller_close(&self->caller);
        rt_client_wire_data(self->client, now_us, RT_SIGNAL_PATH, rt_written(&offer));
        free(offer.data);
    }
    if (now_us >= self->check_us) {
        self->check_us = now_us + CHECK_EVERY_US;
        caller_check(&self->caller);
    }
    uint8_t datagram[RT_MAX_DTLS_BYTES];
    for (ssize_t size; (size = recv(self->socket, datagram, sizeof datagram, 0)) > 0;)
        caller_receive(&self->caller, (rt_bytes){datagram, (size_t)size});
}

bool webrtc_is_used(const rt_client *client)
{
    const rt_tunnel *tunnel = client->connection.link.tunnel;
    return tunnel && tunnel->uses_channel;
}
