/* A channel that falls silent is in doubt: datagrams go by both carriers, and the client's by the
 * WebSocket. If it answers again it is used again after a wait, and if not it is closed and the
 * client is invited anew. Each failure doubles both waits, so that a bad path cannot flap. */
#include "server/peer_channel.h"

#include "server/hosting.h"

#include <stdlib.h>

enum {
    OPEN_WITHIN_US = 10000000,
    /* On top of the round trip. A browser may hold an acknowledgement for 200 ms. */
    SILENCE_US = 300000,
    SILENCE_DATAGRAMS = 4,
    STALL_US = 1000000,
    DEAD_US = 5000000,
    FIRST_WAIT_US = 1000000,
    MOST_DOUBLINGS = 8,
    FORGIVEN_US = 60000000,
    KEEP_WEBSOCKET_ALIVE_US = 10000000, /* or a proxy would close it */
};

typedef struct rt_peer_channel {
    rt_rtc_channel *handle; /* NULL between two */
    bool is_open, awaits_offer;
    uint32_t failures;
    uint32_t unanswered;    /* datagrams, since the last acknowledgement */
    uint64_t unanswered_us; /* when the first of them went */
    uint64_t answered_us;
    /* When it may be used, or RT_NEVER until it answers. Between two: when to invite the client. */
    uint64_t due_us;
    uint64_t wrapped_us;
} rt_peer_channel;

static bool uses_channel(const rt_peer *peer)
{
    return peer->link.tunnel && peer->link.tunnel->uses_channel;
}

const char *rt_peer_transport_name(const rt_peer *peer)
{
    return peer->udp ? "udp" : uses_channel(peer) ? "webrtc" : "websocket";
}

static void choose_carrier(rt_peer *peer, bool channel)
{
    if (channel == uses_channel(peer))
        return;
    peer->host->stats->webrtc_connections += channel ? 1 : -1;
    rt_link_choose_carrier(&peer->link, channel, peer->host->now_us);
    peer->link.report_now = true;
}

static uint64_t wait_us(const rt_peer_channel *channel)
{
    return (uint64_t)FIRST_WAIT_US << RT_MIN(channel->failures - 1, MOST_DOUBLINGS);
}

static void doubt(rt_peer *peer)
{
    peer->channel->due_us = RT_NEVER;
    if (!uses_channel(peer))
        return;
    peer->channel->failures++;
    peer->host->stats->webrtc_fallbacks++;
    choose_carrier(peer, false);
}

static void give_up(rt_peer *peer)
{
    rt_peer_channel *channel = peer->channel;
    doubt(peer);
    peer->host->desc.channels->close(channel->handle);
    /* Where none opens, UDP is most likely blocked for good. */
    *channel = (rt_peer_channel){.failures = channel->failures + (channel->is_open ? 1 : 3)};
    channel->due_us = peer->host->now_us + wait_us(channel);
}

void rt_peer_end_channel(rt_peer *peer)
{
    if (!peer->channel)
        return;
    choose_carrier(peer, false);
    if (peer->channel->handle)
        peer->host->desc.channels->close(peer->channel->handle);
    free(peer->channel);
    peer->channel = NULL;
}

/* Without a tick there is no stream of updates for a loss to hold up. */
static bool deserves_channel(const rt_peer *peer)
{
    const rt_channel_io *io = peer->host->desc.channels;
    return io && peer->stream >= 0 && peer->room->room->schema->tick_hz > 0 &&
           io->may_be_reached(io->context, peer->stream, peer->network);
}

static void put_signal(rt_peer *peer, rt_bytes answer)
{
    rt_put_notice(&peer->link, (rt_notice){RT_NOTICE_CHANNEL, .bytes = answer});
}

static bool invite(rt_peer *peer)
{
    const rt_channel_io *io = peer->host->desc.channels;
    bool may = io->may_invite(io->context);
    if (may)
        put_signal(peer, rt_bytes_of_text(""));
    return may;
}

bool rt_peer_take_offer(rt_peer *peer, rt_bytes body)
{
    rt_host *host = peer->host;
    rt_notice offer;
    if (!rt_read_notice(body, &offer) || offer.kind != RT_NOTICE_CHANNEL ||
        !(peer->channel ? peer->channel->awaits_offer : peer->is_invited && deserves_channel(peer)))
        return false;
    if (!peer->channel)
        peer->channel = RT_NEW(rt_peer_channel, 1);
    rt_peer_channel *channel = peer->channel;
    const rt_channel_io *io = host->desc.channels;
    host->body.bits = 0;
    channel->handle = io->open(io->context, peer, peer->network, offer.bytes, &host->body);
    channel->awaits_offer = false;
    channel->answered_us = host->now_us;
    channel->due_us = channel->handle ? host->now_us : RT_NEVER;
    if (channel->handle)
        put_signal(peer, rt_written(&host->body));
    return true;
}

static bool is_silent(const rt_peer *peer)
{
    const rt_peer_channel *channel = peer->channel;
    const rt_path *path = &peer->link.path;
    return channel->unanswered >= SILENCE_DATAGRAMS &&
           peer->host->now_us >
               channel->unanswered_us + SILENCE_US + path->rtt_us + 2 * path->rtt_spread_us;
}

/* As on a path that passes only small packets. */
static bool is_stalled(const rt_peer *peer)
{
    return uses_channel(peer) &&
           peer->link.heard_us > peer->progress_us + STALL_US + 4ULL * peer->link.path.rtt_us;
}

static void watch(rt_peer *peer)
{
    rt_peer_channel *channel = peer->channel;
    uint64_t now_us = peer->host->now_us;
    if (is_silent(peer) && now_us > channel->answered_us + DEAD_US)
        give_up(peer);
    else if (is_silent(peer) || is_stalled(peer))
        doubt(peer);
    else if (uses_channel(peer) && now_us > channel->due_us + FORGIVEN_US)
        channel->failures = 0;
}

void rt_peer_tend_channel(rt_peer *peer)
{
    rt_peer_channel *channel = peer->channel;
    uint64_t now_us = peer->host->now_us;
    if (!channel) {
        /* Not with the first frame: a browser takes a moment to start WebRTC, and the join would
         * wait. */
        if (!peer->is_invited && peer->room && peer->viewer.started && !peer->sending_first_frame)
            peer->is_invited = !deserves_channel(peer) || invite(peer);
    } else if (channel->is_open) {
        watch(peer);
    } else if (channel->handle && now_us > channel->answered_us + OPEN_WITHIN_US) {
        give_up(peer);
    } else if (!channel->handle && !channel->awaits_offer && now_us >= channel->due_us) {
        channel->awaits_offer = invite(peer);
    }
}

bool rt_peer_send_tunnelled(rt_peer *peer, rt_bytes datagram)
{
    rt_peer_channel *channel = peer->channel;
    uint64_t now_us = peer->host->now_us;
    /* Until the client has answered through the tunnel, the channel could overtake plain units. */
    if (!channel || !channel->is_open || peer->link.tunnel->arrivals.expected == 0) {
        rt_link_wrap(&peer->link, datagram);
        return false;
    }
    if (channel->unanswered++ == 0)
        channel->unanswered_us = now_us;
    peer->host->desc.channels->send(channel->handle, datagram);
    if (!uses_channel(peer) || now_us >= channel->wrapped_us + KEEP_WEBSOCKET_ALIVE_US) {
        channel->wrapped_us = now_us;
        rt_link_wrap(&peer->link, datagram);
    }
    return true;
}

static void take_acknowledgement(rt_peer *peer)
{
    rt_peer_channel *channel = peer->channel;
    uint64_t now_us = peer->host->now_us;
    if (channel->unanswered == 0)
        return;
    channel->unanswered = 0;
    channel->answered_us = now_us;
    if (channel->due_us == RT_NEVER)
        channel->due_us = now_us + (channel->failures ? wait_us(channel) : 0);
    if (now_us >= channel->due_us)
        choose_carrier(peer, true);
}

void rt_host_channel_event(rt_peer *peer, uint64_t now_us, rt_rtc_event event, rt_bytes message)
{
    rt_prefetch(peer, sizeof *peer);
    rt_peer_channel *channel = peer->channel;
    rt_prefetch(peer->link.tunnel, sizeof *peer->link.tunnel);
    rt_peer_prefetch(peer);
    peer->host->now_us = now_us;
    if (event == RT_RTC_ACKNOWLEDGED) {
        take_acknowledgement(peer);
    } else if (event == RT_RTC_MESSAGE && channel->is_open) {
        rt_peer_receive_from_channel(peer, message);
    } else if (event == RT_RTC_OPENED) {
        channel->is_open = true;
        channel->answered_us = now_us;
        rt_link_open_tunnel(&peer->link);
        rt_peer_schedule(peer);
    } else if (event == RT_RTC_ENDED) {
        choose_carrier(peer, false); /* no fallback is counted: it is how a closing page sounds */
        give_up(peer);
        rt_peer_schedule(peer);
    }
}
