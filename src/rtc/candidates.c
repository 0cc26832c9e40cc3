#include "rtc/candidates.h"

#include "base/memory.h"
#include "net/address.h"

#include <arpa/inet.h>
#include <ifaddrs.h>
#include <net/if.h>
#include <strings.h>

enum { FIRST_UNPRIVILEGED_PORT = 1024 }; /* browsers refuse candidates below it */

static rt_scope scope_of_four(uint32_t address)
{
    if (address >> 24 == 127)
        return RT_SCOPE_LOOPBACK;
    if (address == 0 || address >> 16 == 0xa9fe)
        return RT_SCOPE_NONE;
    bool is_private = address >> 24 == 10 || address >> 20 == 0xac1 || address >> 16 == 0xc0a8 ||
                      address >> 22 == 0x191; /* the last is 100.64/10, of carriers and VPNs */
    return is_private ? RT_SCOPE_PRIVATE : RT_SCOPE_PUBLIC;
}

static rt_scope scope_of_six(uint8_t first_byte)
{
    return first_byte >> 5 == 1      ? RT_SCOPE_PUBLIC
           : first_byte >> 1 == 0x7e ? RT_SCOPE_PRIVATE
                                     : RT_SCOPE_NONE;
}

/* See rt_network_of. */
static rt_scope scope_of_network(uint64_t network)
{
    if (network == RT_THIS_MACHINE)
        return RT_SCOPE_LOOPBACK;
    return (uint8_t)network == 0xff ? scope_of_four(ntohl((uint32_t)(network >> 8)))
                                    : scope_of_six((uint8_t)network);
}

void rt_whereabouts_add(rt_whereabouts *node, const void *address)
{
    const struct sockaddr_in *four = address;
    rt_scope scope = scope_of_network(rt_network_of(address));
    if (scope == RT_SCOPE_NONE || node->count == RT_MAX_OWN_ADDRESSES)
        return;
    rt_own_address *own = &node->addresses[node->count++];
    own->scope = scope;
    inet_ntop(four->sin_family,
              four->sin_family == AF_INET6
                  ? (const void *)&((const struct sockaddr_in6 *)address)->sin6_addr
                  : &four->sin_addr,
              own->text, sizeof own->text);
}

void rt_whereabouts_find(rt_whereabouts *node, const rt_listeners *listeners, uint32_t route)
{
    struct ifaddrs *all = NULL;
    if (listeners->wildcard && getifaddrs(&all) != 0)
        all = NULL;
    node->port = listeners->port;
    for (uint32_t i = 0; i < listeners->count; i++) {
        struct sockaddr_in6 bound = {0};
        getsockname(listeners->udp[route][i], (struct sockaddr *)&bound,
                    &(socklen_t){sizeof bound});
        rt_whereabouts_add(node, &bound);
        for (const struct ifaddrs *each = all; each; each = each->ifa_next)
            if (each->ifa_addr && each->ifa_addr->sa_family == bound.sin6_family &&
                each->ifa_flags & IFF_RUNNING)
                rt_whereabouts_add(node, each->ifa_addr);
    }
    if (all)
        freeifaddrs(all);
}

bool rt_may_be_reached(const rt_whereabouts *node, uint64_t network)
{
    bool may = node->advertised_host || network == RT_THIS_MACHINE;
    for (uint32_t i = 0; i < node->count; i++)
        may |= node->addresses[i].scope != RT_SCOPE_LOOPBACK;
    return may;
}

static void add_host(rt_candidates *all, const char *host)
{
    for (uint32_t i = 0; i < all->host_count; i++)
        if (strcasecmp(all->hosts[i], host) == 0)
            return;
    if (all->host_count < RT_MAX_CANDIDATE_HOSTS)
        all->hosts[all->host_count++] = host;
}

static void add_scope(rt_candidates *all, const rt_whereabouts *node, rt_scope scope)
{
    for (uint32_t i = 0; i < node->count; i++)
        if (node->addresses[i].scope == scope)
            add_host(all, node->addresses[i].text);
}

static bool ends_with_label(const char *name, const char *label)
{
    const char *dot = strrchr(name, '.');
    return strcasecmp(dot ? dot + 1 : name, label) == 0;
}

static bool is_local_name(const char *name)
{
    static const char *const endings[] = {"local", "lan", "home", "internal", "arpa"};
    bool is_local = !strchr(name, '.');
    for (size_t i = 0; i < RT_LENGTH(endings); i++)
        is_local |= ends_with_label(name, endings[i]);
    return is_local;
}

rt_candidates rt_candidates_for(const rt_whereabouts *node, const rt_offer *offer, uint64_t network)
{
    rt_candidates all = {.ports = {node->port, offer->port}, .port_count = 1};
    /* A container's port may be published under another number. */
    all.port_count += offer->port != node->port && offer->port >= FIRST_UNPRIVILEGED_PORT;
    if (node->advertised_host)
        add_host(&all, node->advertised_host);
    if (ends_with_label(offer->host, "localhost")) {
        add_host(&all, "127.0.0.1");
        add_host(&all, "::1");
    } else {
        add_host(&all, offer->host);
    }
    /* Not every browser resolves a name. But a private address in a public page's answer would give
     * away the node's network, and have the browser ask the player for leave to use theirs. */
    struct in_addr four;
    bool is_name = !strchr(offer->host, ':') && inet_pton(AF_INET, offer->host, &four) != 1;
    if (is_name && !node->advertised_host)
        add_scope(&all, node, RT_SCOPE_PUBLIC);
    rt_scope client = scope_of_network(network);
    if (is_name && is_local_name(offer->host) &&
        (client == RT_SCOPE_PRIVATE || client == RT_SCOPE_LOOPBACK))
        add_scope(&all, node, RT_SCOPE_PRIVATE);
    return all;
}
