#ifndef RT_NET_ADDRESS_H
#define RT_NET_ADDRESS_H

#include "net/origins.h"

#include <stdbool.h>
#include <stdint.h>

enum { RT_REMOTE_ADDRESS_BYTES = 28 };

/* The two ends of a datagram, the far one first. Only datagrams.c looks inside; unused bytes are
 * zero, so others may compare and copy it. */
typedef struct rt_address {
    _Alignas(4) uint8_t bytes[48];
} rt_address;

/* What rates are counted by: an IPv4 address, or an IPv6 /64. `remote` starts with a sockaddr. */
enum { RT_THIS_MACHINE = 0, RT_UNKNOWN_NETWORK = 0xff };
uint64_t rt_network_of(const void *remote);

/* IPv4 is held as IPv6 maps it. */
typedef struct rt_subnet {
    uint8_t bytes[16];
    uint32_t bits;
} rt_subnet;

/* "ADDRESS" or "ADDRESS/BITS", in either family. */
bool rt_subnet_read(const char *text, rt_subnet *subnet);

/* Of a subnet's first address. */
uint64_t rt_subnet_network(const rt_subnet *subnet);
/* The one address of a sockaddr. */
rt_subnet rt_subnet_of(const void *remote);
/* False for an `address` of no bits, which stands for an unknown one, unless the subnet is all. */
bool rt_subnet_holds(const rt_subnet *subnet, const rt_subnet *address);

/* Who may pass on a player's requests: proxies besides this machine, whose word is taken for where
 * a request comes from, and sites' pages. */
typedef struct rt_proxies {
    rt_subnet *subnets;
    uint32_t count;
    rt_origins origins;
} rt_proxies;

bool rt_is_proxy(const rt_proxies *proxies, const void *remote);
/* The last entry of an X-Forwarded-For, which may have a port. Zeros if that is no address, whose
 * network is RT_UNKNOWN_NETWORK. */
rt_subnet rt_forwarded_address(const char *header);

#endif
