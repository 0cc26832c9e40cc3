#ifndef RT_NET_ADDRESS_H
#define RT_NET_ADDRESS_H

#include <stdint.h>

enum { RT_REMOTE_ADDRESS_BYTES = 28 };

/* The two ends of a datagram, the far one first. Only datagrams.c looks inside; unused bytes are
 * zero, so others may compare and copy it. */
typedef struct rt_address {
    _Alignas(4) uint8_t bytes[48];
} rt_address;

#endif
