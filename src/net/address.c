#include "net/address.h"

#include <netinet/in.h>
#include <string.h>

uint64_t rt_network_of(const void *remote)
{
    const struct sockaddr_in *four = remote;
    const struct in6_addr *six = &((const struct sockaddr_in6 *)remote)->sin6_addr;
    uint32_t address = four->sin_addr.s_addr;
    uint64_t prefix;
    if (four->sin_family == AF_INET6 && IN6_IS_ADDR_V4MAPPED(six)) {
        memcpy(&address, six->s6_addr + 12, sizeof address);
    } else if (four->sin_family == AF_INET6) {
        memcpy(&prefix, six->s6_addr, sizeof prefix);
        return prefix;
    }
    /* No IPv6 network starts with ff. */
    return ntohl(address) >> 24 == 127 ? RT_THIS_MACHINE : (uint64_t)address << 8 | 0xff;
}
