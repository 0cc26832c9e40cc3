/* Datagrams on their way in: the handshake, finding their connection, and changes of address. */
#include "server/hosting.h"

#include "server/usher.h"

#include <sodium.h>
#include <stdlib.h>

enum { CHALLENGE_EVERY_US = 100000, CHALLENGE_PACKET_BYTES = 30 };

/* An address that a client's packets have begun to come from. It gets only challenges until it has
 * answered one. */
typedef struct rt_new_path {
    rt_address address;
    uint8_t challenge[RT_NONCE_BYTES];
    uint64_t challenged_us;
    bool answered;
} rt_new_path;

/* Remembered for as long as its cookie lasts, so that a recording of it opens no connection. */
typedef struct rt_used_hello {
    rt_indexed by_id;
    uint64_t expires_us;
    struct rt_used_hello *newer;
} rt_used_hello;

static void reply(rt_host *host, const rt_address *to, rt_bytes bytes)
{
    host->desc.io.send_datagram(host->desc.io.context, to, bytes);
}

static bool answer_knock(rt_host *host, const rt_address *from, const rt_knock_packet *knock)
{
    rt_gate_packet gate =
        rt_make_gate(&host->desc.key, host->desc.route, host->desc.seed, host->now_us, from, knock);
    reply(host, from, RT_BYTES_OF(gate));
    return true;
}

static void refuse_hello(rt_host *host, const rt_address *from, const rt_hello_packet *hello,
                         rt_reason reason)
{
    rt_refuse_packet refusal = {.kind = RT_PACKET_REFUSE, .reason = (uint8_t)reason};
    memcpy(refusal.cookie, hello->cookie, sizeof refusal.cookie);
    reply(host, from, RT_BYTES_OF(refusal));
}

static bool has_good_cookie(const rt_host *host, const rt_address *from,
                            const rt_hello_packet *hello)
{
    for (uint64_t age = 0; age < 2; age++) {
        uint8_t cookie[RT_TAG_BYTES];
        rt_make_cookie(host->desc.seed, from, host->now_us / RT_COOKIE_EPOCH_US - age, cookie);
        if (sodium_memcmp(cookie, hello->cookie, sizeof cookie) == 0)
            return true;
    }
    return false;
}

static uint64_t key_of(const uint8_t id[RT_CONNECTION_ID_BYTES])
{
    uint64_t key = 0;
    memcpy(&key, id, RT_CONNECTION_ID_BYTES);
    return key;
}

static bool shake_hands(rt_host *host, const rt_hello_packet *hello, rt_udp_peer *udp)
{
    rt_noise noise;
    uint8_t padding[RT_HELLO_PADDING_BYTES];
    rt_handshake_start(&noise, hello->cookie, host->desc.key.public_key);
    if (!rt_noise_read(&noise, host->desc.key.secret, RT_BYTES_OF(hello->noise), padding))
        return false;
    rt_welcome welcome;
    memcpy(welcome.id, udp->seal.id, sizeof welcome.id);
    rt_reset_packet reset = rt_make_reset(&host->desc.key, welcome.id);
    memcpy(welcome.reset_token, reset.token, sizeof reset.token);
    rt_key_pair ephemeral;
    rt_key_pair_init(&ephemeral, NULL);
    udp->welcome->kind = RT_PACKET_WELCOME;
    bool written = rt_noise_write(&noise, &ephemeral, RT_BYTES_OF(welcome), udp->welcome->noise);
    sodium_memzero(&ephemeral, sizeof ephemeral);
    rt_noise_split(&noise, udp->seal.receive_key, udp->seal.send_key);
    return written;
}

void rt_forget_hellos(rt_host *host, uint64_t now_us)
{
    for (rt_used_hello *used; (used = host->oldest_hello) && used->expires_us <= now_us;) {
        host->oldest_hello = used->newer;
        rt_index_remove(&host->used_hellos, &used->by_id);
        free(used);
    }
}

static void remember_hello(rt_host *host, uint64_t key)
{
    rt_forget_hellos(host, host->now_us);
    rt_used_hello *used = RT_NEW(rt_used_hello, 1);
    *used = (rt_used_hello){.by_id.key = key, .expires_us = host->now_us + 2 * RT_COOKIE_EPOCH_US};
    rt_index_add(&host->used_hellos, &used->by_id);
    *(host->oldest_hello ? &host->newest_hello->newer : &host->oldest_hello) = used;
    host->newest_hello = used;
}

static bool answer_hello(rt_host *host, const rt_address *from, const rt_hello_packet *hello)
{
    /* The cookie may be that of a host which has died since. */
    if (!has_good_cookie(host, from, hello)) {
        refuse_hello(host, from, hello, RT_REASON_TIMEOUT);
        return false;
    }
    /* The id follows from the HELLO, so that one sent twice finds its connection. */
    uint8_t id[RT_TAG_BYTES];
    rt_sign(host->desc.seed, 'I',
            (rt_bytes){hello->cookie, sizeof hello->cookie + sizeof hello->noise}, id);
    id[0] = (uint8_t)host->desc.route;
    rt_udp_peer *udp = (rt_udp_peer *)rt_index_find(&host->udp_peers, key_of(id));
    if (!udp && rt_index_find(&host->used_hellos, key_of(id)))
        return false;
    uint64_t network = host->desc.io.network_of(from);
    uint32_t places = RT_MAX_CONNECTIONS - RT_MIN(host->peers.count, RT_MAX_CONNECTIONS);
    if (!udp && rt_shares_refusal(host, network, places)) {
        refuse_hello(host, from, hello, RT_REASON_FULL);
        return true;
    }
    /* A refusal would end a client for good, where without one it sends its HELLO again. */
    if (!udp && !rt_shares_take_handshake(host, network))
        return false;
    if (!udp) {
        udp = RT_NEW(rt_udp_peer, 1);
        *udp = (rt_udp_peer){
            .by_id.key = key_of(id), .address = *from, .welcome = RT_NEW(rt_welcome_packet, 1)};
        memcpy(udp->seal.id, id, sizeof udp->seal.id);
        rt_index_add(&host->udp_peers, &udp->by_id);
        if (!shake_hands(host, hello, udp)) {
            rt_udp_peer_free(host, udp);
            return false;
        }
        remember_hello(host, key_of(id));
        udp->peer = rt_peer_create(host, true);
        udp->peer->blocked = true;
        udp->peer->udp = udp;
        rt_shares_enrol(udp->peer, network);
        rt_peer_note_on_board(udp->peer);
        rt_peer_schedule(udp->peer);
    }
    if (udp->welcome)
        reply(host, from, RT_BYTES_OF(*udp->welcome));
    return udp->welcome != NULL;
}

void rt_udp_peer_free(rt_host *host, rt_udp_peer *udp)
{
    rt_index_remove(&host->udp_peers, &udp->by_id);
    free(udp->welcome);
    free(udp->new_path);
    sodium_memzero(udp, sizeof *udp);
    free(udp);
}

void rt_udp_take_response(rt_peer *peer, rt_bytes body)
{
    rt_new_path *path = peer->udp ? peer->udp->new_path : NULL;
    if (path && body.size == sizeof path->challenge &&
        sodium_memcmp(body.data, path->challenge, body.size) == 0)
        path->answered = true;
}

static bool same_address(const rt_address *a, const rt_address *b)
{
    return memcmp(a, b, sizeof *a) == 0;
}

static void try_new_path(rt_host *host, rt_udp_peer *udp, const rt_address *from)
{
    if (!udp->new_path)
        udp->new_path = RT_NEW(rt_new_path, 1);
    rt_new_path *path = udp->new_path;
    if (path->answered && same_address(&path->address, from)) {
        udp->address = *from;
        rt_peer_note_on_board(udp->peer);
        *path = (rt_new_path){0};
        return;
    }
    if (path->challenged_us && host->now_us < path->challenged_us + CHALLENGE_EVERY_US)
        return;
    if (!same_address(&path->address, from)) {
        *path = (rt_new_path){.address = *from};
        randombytes_buf(path->challenge, sizeof path->challenge);
    }
    path->challenged_us = host->now_us;
    rt_seal_begin(&udp->seal, &host->packet);
    rt_write_lone_unit(&host->packet, RT_UNIT_CHALLENGE, RT_BYTES_OF(path->challenge));
    reply(host, from, rt_seal_end(&udp->seal, &host->packet));
}

static bool take_sealed(rt_host *host, const rt_address *from, rt_bytes packet)
{
    rt_udp_peer *udp = (rt_udp_peer *)rt_index_find(&host->udp_peers, key_of(packet.data + 1));
    if (!udp) {
        rt_reset_packet reset = rt_make_reset(&host->desc.key, packet.data + 1);
        reply(host, from, RT_BYTES_OF(reset));
        return false;
    }
    uint8_t space[RT_MAX_DATAGRAM_BYTES];
    rt_bytes plain;
    uint64_t expected = udp->seal.arrivals.expected;
    rt_opened opened = rt_seal_open(&udp->seal, &udp->peer->link, packet, space, &plain);
    if (opened == RT_OPENED_NOT)
        return false;
    if (udp->welcome) {
        free(udp->welcome);
        udp->welcome = NULL;
        udp->peer->blocked = false;
    }
    rt_peer_receive(udp->peer, plain, udp->seal.arrivals.expected > expected + 1);
    if (opened == RT_OPENED_NEWEST && !same_address(from, &udp->address) &&
        packet.size >= CHALLENGE_PACKET_BYTES)
        try_new_path(host, udp, from);
    return true;
}

/* Each pass follows one more pointer for all of them, so that their misses overlap. */
void rt_host_expect_datagrams(const rt_host *host, const rt_bytes *packets, uint32_t count)
{
    enum { MOST = 64 };
    const rt_udp_peer *senders[MOST];
    uint32_t found = 0;
    for (const rt_bytes *packet = packets; packet < packets + RT_MIN(count, MOST); packet++) {
        if (rt_packet_kind_of(*packet) != RT_PACKET_SEALED)
            continue;
        senders[found] = (rt_udp_peer *)rt_index_find(&host->udp_peers, key_of(packet->data + 1));
        found += senders[found] != NULL;
    }
    for (uint32_t i = 0; i < found; i++)
        rt_prefetch(senders[i]->peer, sizeof(rt_peer));
    for (uint32_t i = 0; i < found; i++)
        rt_peer_prefetch(senders[i]->peer);
    for (uint32_t i = 0; i < found; i++)
        rt_prefetch(senders[i]->peer->link.stream->flights.items, 1);
}

void rt_host_datagram(rt_host *host, uint64_t now_us, const rt_address *from, rt_bytes bytes)
{
    host->now_us = now_us;
    uint8_t kind = rt_packet_kind_of(bytes);
    bool meaningful = false;
    if (kind == RT_PACKET_SEALED)
        meaningful = take_sealed(host, from, bytes);
    else if (kind == RT_PACKET_KNOCK)
        meaningful = answer_knock(host, from, (const rt_knock_packet *)bytes.data);
    else if (kind == RT_PACKET_HELLO && bytes.size == sizeof(rt_hello_packet))
        meaningful = answer_hello(host, from, (const rt_hello_packet *)bytes.data);
    host->stats->dropped_packets += !meaningful;
}
