/* A WebRTC channel beside a peer's WebSocket. The peer and its link stay the same (see "Tunnels" in
 * link/link.h); the host invites the client, watches the channel, and chooses the carrier. */
#ifndef RT_SERVER_PEER_CHANNEL_H
#define RT_SERVER_PEER_CHANNEL_H

#include "rtc/rtc.h"
#include "server/host.h"

/* Whoever drives a host gives it these. Most do as their namesakes in rtc/rtc.h. */
typedef struct rt_channel_io {
    void *context;
    bool (*may_be_reached)(void *context, int stream, uint64_t network);
    /* False while as many have been invited as there is time to shake hands with. */
    bool (*may_invite)(void *context);
    rt_rtc_channel *(*open)(void *context, rt_peer *peer, uint64_t network, rt_bytes offer,
                            rt_writer *answer);
    void (*send)(rt_rtc_channel *channel, rt_bytes message);
    /* Nothing more may be reported of it. */
    void (*close)(rt_rtc_channel *channel);
} rt_channel_io;

void rt_host_channel_event(rt_peer *peer, uint64_t now_us, rt_rtc_event event, rt_bytes message);

/* What carries its updates now: "udp", "websocket" or "webrtc". */
const char *rt_peer_transport_name(const rt_peer *peer);

/* ---- Between peer.c and peer_channel.c ---- */

/* Before each flush, which a room with a tick does on every tick. */
void rt_peer_tend_channel(rt_peer *peer);
/* False if it is not an offer that was asked for. */
bool rt_peer_take_offer(rt_peer *peer, rt_bytes notice);
/* True if the channel has carried it, alone or not. */
bool rt_peer_send_tunnelled(rt_peer *peer, rt_bytes datagram);
/* From now on only the WebSocket carries anything. */
void rt_peer_end_channel(rt_peer *peer);

void rt_peer_receive_from_channel(rt_peer *peer, rt_bytes datagram);

#endif
