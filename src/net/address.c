#include "net/address.h"

#include <arpa/inet.h>
#include <stdlib.h>
#include <string.h>

enum { MAPPED_BYTES = 12 };

static struct in6_addr mapped(struct in_addr four)
{
    struct in6_addr six = {.s6_addr = {[10] = 0xff, [11] = 0xff}};
    memcpy(six.s6_addr + MAPPED_BYTES, &four, sizeof four);
    return six;
}

static struct in6_addr address_of(const void *remote)
{
    const struct sockaddr_in *four = remote;
    return four->sin_family == AF_INET6 ? ((const struct sockaddr_in6 *)remote)->sin6_addr
                                        : mapped(four->sin_addr);
}

static uint64_t network_of(struct in6_addr six)
{
    uint64_t prefix;
    uint32_t four;
    memcpy(&prefix, six.s6_addr, sizeof prefix);
    memcpy(&four, six.s6_addr + MAPPED_BYTES, sizeof four);
    if (!IN6_IS_ADDR_V4MAPPED(&six))
        return prefix || IN6_IS_ADDR_LOOPBACK(&six) ? prefix : RT_UNKNOWN_NETWORK;
    /* No IPv6 network starts with ff. */
    return ntohl(four) >> 24 == 127 ? RT_THIS_MACHINE : (uint64_t)four << 8 | 0xff;
}

uint64_t rt_network_of(const void *remote)
{
    return network_of(address_of(remote));
}

/* Gives how many bits the family has, or 0. */
static uint32_t read_address(const char *text, size_t size, struct in6_addr *six)
{
    char whole[INET6_ADDRSTRLEN] = "";
    struct in_addr four;
    if (size >= sizeof whole)
        return 0;
    memcpy(whole, text, size);
    if (inet_pton(AF_INET, whole, &four) != 1)
        return inet_pton(AF_INET6, whole, six) == 1 ? 128 : 0;
    *six = mapped(four);
    return 32;
}

bool rt_subnet_read(const char *text, rt_subnet *subnet)
{
    struct in6_addr six;
    const char *slash = strchrnul(text, '/');
    uint32_t most = read_address(text, (size_t)(slash - text), &six);
    if (!most || (*slash && (!slash[1] || slash[1 + strspn(slash + 1, "0123456789")])))
        return false;
    unsigned long bits = *slash ? strtoul(slash + 1, NULL, 10) : most;
    memcpy(subnet->bytes, &six, sizeof six);
    subnet->bits = 128 - most + (uint32_t)bits;
    return bits <= most;
}

static rt_subnet subnet_of(struct in6_addr six)
{
    rt_subnet subnet = {.bits = 128};
    memcpy(subnet.bytes, &six, sizeof six);
    return subnet;
}

rt_subnet rt_subnet_of(const void *remote)
{
    return subnet_of(address_of(remote));
}

uint64_t rt_subnet_network(const rt_subnet *subnet)
{
    struct in6_addr six;
    memcpy(&six, subnet->bytes, sizeof six);
    return network_of(six);
}

bool rt_subnet_holds(const rt_subnet *subnet, const rt_subnet *address)
{
    uint32_t whole = subnet->bits / 8, rest = subnet->bits % 8;
    return address->bits >= subnet->bits && memcmp(subnet->bytes, address->bytes, whole) == 0 &&
           (rest == 0 || (subnet->bytes[whole] ^ address->bytes[whole]) >> (8 - rest) == 0);
}

bool rt_is_proxy(const rt_proxies *proxies, const void *remote)
{
    rt_subnet address = rt_subnet_of(remote);
    for (uint32_t i = 0; i < proxies->count; i++)
        if (rt_subnet_holds(&proxies->subnets[i], &address))
            return true;
    return rt_network_of(remote) == RT_THIS_MACHINE;
}

rt_subnet rt_forwarded_address(const char *header)
{
    const char *end = header + strlen(header);
    while (end > header && strchr(" \t", end[-1]))
        end--;
    const char *start = end;
    while (start > header && !strchr(", \t", start[-1]))
        start--;
    const char *colon = strchr(start, ':');
    if (*start == '[' && strchr(start, ']'))
        end = strchr(++start, ']');
    else if (colon && !strchr(colon + 1, ':'))
        end = colon;
    struct in6_addr six;
    return read_address(start, (size_t)(end - start), &six) ? subnet_of(six) : (rt_subnet){0};
}
