/* What makes one Dimension client's datagrams dependable: timestamps, resends, pings and the filter
 * for duplicates. */
#include "dialects/dimension_parts.h"

#include "base/random.h"

enum { PROBE_US = 500000, SILENCE_US = 4000000, UNANSWERED_US = 10000000 };
enum { FIRST_WAIT_US = 250000, LEAST_WAIT_US = 100000, LONGEST_WAIT_US = 2000000 };
enum { MAX_GREETINGS = 4, MAX_WAITING = 1024 };
/* A client that measures a round trip of 600 ms discards what it is sent, and acknowledges it. */
enum { SAFE_ROUND_TRIP_MS = 450, RISKY_ROUND_TRIP_MS = 550, CLOCK_DRIFT_MS = 5 };

static uint64_t unix_ms(const rt_dimension_peer *peer)
{
    return peer->dimension->io.unix_ms_at_zero + rt_dimension_now_us(peer) / 1000;
}

void rt_dimension_link_start(rt_dimension_peer *peer)
{
    peer->link.heard_us = rt_dimension_now_us(peer);
    peer->link.probe_due_us = peer->link.heard_us + PROBE_US;
    peer->link.unanswered_us = RT_NEVER;
}

void rt_dimension_link_free(rt_dimension_peer *peer)
{
    for (uint32_t i = 0; i < peer->link.waiting.count; i++)
        free(peer->link.waiting.items[i].bytes);
    free(peer->link.waiting.items);
}

static void transmit(rt_dimension_peer *peer, rt_bytes bytes)
{
    if (peer->is_stranger && peer->link.greetings++ >= MAX_GREETINGS)
        return;
    const rt_dimension_io *io = &peer->dimension->io;
    io->send(io->context, &peer->address, bytes);
}

/* An acknowledgement names a packet by its timestamp, so no two may share one. */
uint64_t rt_dimension_send(rt_dimension_peer *peer, rt_dimension_packet packet)
{
    uint64_t now_ms = unix_ms(peer);
    packet.stamp_ms = peer->link.stamp_ms = RT_MAX(now_ms, peer->link.stamp_ms + 1);
    transmit(peer, rt_dimension_write(&peer->dimension->packet, &packet));
    return packet.stamp_ms;
}

/* The wait is as long as the client has been failing to answer, so it doubles each time. */
uint64_t rt_dimension_await(rt_dimension_peer *peer)
{
    rt_dimension_link *link = &peer->link;
    uint64_t now_us = rt_dimension_now_us(peer);
    link->unanswered_us = RT_MIN(link->unanswered_us, now_us);
    uint64_t wait_us = link->rtt_us ? LEAST_WAIT_US + link->rtt_us * 3 / 2 : FIRST_WAIT_US;
    wait_us = RT_MAX(wait_us, now_us - link->unanswered_us);
    uint64_t due_us = now_us + RT_MIN(wait_us, LONGEST_WAIT_US);
    rt_dimension_tend_by(peer, due_us);
    return due_us;
}

static void forget(rt_dimension_link *link, uint32_t index)
{
    rt_unacknowledged *item = &link->waiting.items[index];
    free(item->bytes);
    memmove(item, item + 1, (--link->waiting.count - index) * sizeof *item);
}

void rt_dimension_withdraw(rt_dimension_peer *peer, rt_topic topic)
{
    for (uint32_t i = 0; topic != RT_TOPIC_NONE && i < peer->link.waiting.count; i++)
        if (peer->link.waiting.items[i].topic == topic) {
            forget(&peer->link, i);
            peer->link.unanswered_us = RT_NEVER;
            return;
        }
}

void rt_dimension_insist(rt_dimension_peer *peer, rt_dimension_packet packet, rt_topic topic)
{
    rt_dimension_withdraw(peer, topic);
    if (peer->link.waiting.count == MAX_WAITING) {
        peer->link.has_overflowed = true;
        rt_dimension_tend_by(peer, 0);
        return;
    }
    rt_unacknowledged item = {.type = packet.type, .topic = topic};
    item.stamp_ms = rt_dimension_send(peer, packet);
    rt_bytes bytes = rt_written(&peer->dimension->packet);
    item.bytes = rt_duplicate(bytes.data, bytes.size);
    item.size = bytes.size;
    item.due_us = rt_dimension_await(peer);
    item.wait_us = item.due_us - rt_dimension_now_us(peer);
    RT_APPEND(peer->link.waiting) = item;
}

bool rt_dimension_settle(rt_dimension_peer *peer, const rt_dimension_packet *validation)
{
    rt_dimension_link *link = &peer->link;
    link->unanswered_us = RT_NEVER;
    for (uint32_t i = 0; i < link->waiting.count; i++) {
        const rt_unacknowledged *item = &link->waiting.items[i];
        if (item->type != validation->kind || item->stamp_ms != validation->other_ms)
            continue;
        if (item->topic != RT_TOPIC_REDIRECT)
            forget(link, i);
        return true;
    }
    return false;
}

/* By all its bytes: a client builds two packets in one millisecond whenever two keys move at once.
 */
bool rt_dimension_is_repeat(rt_dimension_peer *peer, rt_bytes packet)
{
    rt_dimension_link *link = &peer->link;
    uint64_t hash = rt_hash(peer->dimension->io.seed, packet);
    for (size_t i = 0; i < RT_LENGTH(link->seen); i++)
        if (link->seen[i] == hash) {
            link->has_repeated = true;
            return true;
        }
    link->seen[link->seen_count++ % RT_LENGTH(link->seen)] = hash;
    return false;
}

/* An echo that would come late is withheld, and the client keeps its last, better measure. */
static void answer_probe(rt_dimension_peer *peer, rt_dimension_packet probe)
{
    rt_dimension_link *link = &peer->link;
    probe.other_ms = unix_ms(peer);
    uint64_t transit_ms = probe.other_ms - probe.stamp_ms;
    link->least_transit_ms += CLOCK_DRIFT_MS;
    if (transit_ms - link->least_transit_ms > SILENCE_US / 1000) /* sooner, or a clock was set */
        link->least_transit_ms = transit_ms;
    if (transit_ms - link->least_transit_ms + link->rtt_us / 1000 <= SAFE_ROUND_TRIP_MS)
        transmit(peer, rt_dimension_write(&peer->dimension->packet, &probe));
}

void rt_dimension_take_ping(rt_dimension_peer *peer, const rt_dimension_packet *ping)
{
    rt_dimension_link *link = &peer->link;
    if (ping->other_ms == 0) {
        answer_probe(peer, *ping);
        return;
    }
    for (rt_probe *probe = link->probes; probe < link->probes + RT_LENGTH(link->probes); probe++) {
        if (probe->stamp_ms == 0 || probe->stamp_ms != ping->stamp_ms)
            continue;
        uint64_t rtt_us = rt_dimension_now_us(peer) - probe->sent_us + 1;
        link->rtt_us = link->rtt_us ? (3 * link->rtt_us + rtt_us + 3) / 4 : rtt_us;
        probe->stamp_ms = 0;
        if (rtt_us / 1000 >= RISKY_ROUND_TRIP_MS)
            rt_picture_distrust(peer);
    }
}

bool rt_dimension_link_tend(rt_dimension_peer *peer)
{
    rt_dimension_link *link = &peer->link;
    uint64_t now_us = rt_dimension_now_us(peer);
    if (now_us >= link->heard_us + SILENCE_US || link->has_overflowed)
        return false;
    rt_dimension_tend_by(peer, link->heard_us + SILENCE_US);
    if (!peer->is_stranger) {
        if (now_us >= link->probe_due_us) {
            uint64_t stamp_ms =
                rt_dimension_send(peer, (rt_dimension_packet){.type = RT_DIMENSION_PING});
            link->probes[link->probe_count++ % RT_LENGTH(link->probes)] =
                (rt_probe){stamp_ms, now_us};
            link->probe_due_us = now_us + PROBE_US;
        }
        rt_dimension_tend_by(peer, link->probe_due_us);
    }
    for (uint32_t i = 0; i < link->waiting.count; i++) {
        rt_unacknowledged *item = &link->waiting.items[i];
        if (now_us >= item->due_us) {
            transmit(peer, (rt_bytes){item->bytes, item->size});
            peer->dimension->desc.stats->resends++;
            item->wait_us = RT_MIN(2 * item->wait_us, LONGEST_WAIT_US);
            item->due_us = now_us + item->wait_us;
        }
        rt_dimension_tend_by(peer, item->due_us);
    }
    return link->unanswered_us == RT_NEVER || now_us < link->unanswered_us + UNANSWERED_US;
}
