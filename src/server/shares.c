/* What one network may take of a host: connections, and the time that handshakes cost. This machine
 * is held to neither, as it may be a proxy that does not tell who its clients are. */
#include "server/hosting.h"

#include "net/idlers.h"

enum {
    NETWORKS_BURST = 5000,
    NETWORKS_INTERVAL_US = 5000,
    NETWORK_BUCKETS = 8192,
    ALL_BURST = 10000,
    ALL_INTERVAL_US = 1000,
};

void rt_shares_init(rt_host *host)
{
    uint64_t seed;
    uint8_t secret[RT_TAG_BYTES];
    rt_sign(host->desc.seed, 'N', rt_bytes_of_text(""), secret);
    memcpy(&seed, secret, sizeof seed);
    host->tenants.seed = host->strangers.seed = seed;
    host->networks_handshakes = rt_limiter_create(
        &(rt_limiter_desc){NETWORKS_BURST, NETWORKS_INTERVAL_US, NETWORK_BUCKETS, seed});
    host->all_handshakes = rt_limiter_create(&(rt_limiter_desc){ALL_BURST, ALL_INTERVAL_US, 2, 0});
    if (host->desc.most_strangers == 0)
        host->desc.most_strangers = RT_MAX_IDLERS;
}

void rt_shares_free(rt_host *host)
{
    rt_tenants_free(&host->tenants);
    rt_tenants_free(&host->strangers);
    rt_limiter_destroy(host->networks_handshakes);
    rt_limiter_destroy(host->all_handshakes);
}

const char *rt_shares_refusal(const rt_host *host, uint64_t network, uint32_t places)
{
    if (places == 0)
        return "the server takes no more connections";
    return rt_tenants_has_its_share(&host->tenants, network, places)
               ? "the server takes no more connections from this network"
               : NULL;
}

bool rt_shares_take_handshake(rt_host *host, uint64_t network)
{
    /* Networks that follow their handshakes up have a bucket of their own. */
    bool has_strangers = rt_tenants_has_its_share(&host->strangers, network, 0);
    return network == RT_THIS_MACHINE ||
           (rt_limiter_wait_us(host->networks_handshakes, network, host->now_us) == 0 &&
            rt_limiter_take(host->all_handshakes, has_strangers, host->now_us) &&
            rt_limiter_take(host->networks_handshakes, network, host->now_us));
}

void rt_shares_enrol(rt_peer *peer, uint64_t network)
{
    rt_host *host = peer->host;
    if (host->strangers.count >= host->desc.most_strangers) {
        /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
        rt_peer *oldest = (rt_peer *)rt_tenants_first_to_go(&host->strangers);
        rt_tenants_remove(&host->strangers, &oldest->stranger);
        /* It may be a player in a crowd that is resuming, whom a refusal would end for good. */
        rt_peer_redirect(oldest, host->desc.route);
    }
    peer->network = network;
    peer->stranger = rt_tenants_add(&host->strangers, network, (intptr_t)peer);
    if (network != RT_THIS_MACHINE)
        peer->tenant = rt_tenants_add(&host->tenants, network, (intptr_t)peer);
}
