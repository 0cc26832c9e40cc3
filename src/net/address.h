#ifndef RT_NET_ADDRESS_H
#define RT_NET_ADDRESS_H

#include <stdint.h>

enum { RT_REMOTE_ADDRESS_BYTES = 28 };

/* The two ends of a datagram, the far one first. Only datagrams.c looks inside; unused bytes are
 * zero, so others may compare and copy it. */
typedef struct rt_address {
    _Alignas(4) uint8_t bytes[48];
} rt_address;

/* What rates are counted by: an IPv4 address, or an IPv6 /64. `remote` starts with a sockaddr. */
enum { RT_THIS_MACHINE = 0 };
uint64_t rt_network_of(const void *remote);

#endif
