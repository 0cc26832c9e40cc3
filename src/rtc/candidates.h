/* Which addresses a client is told to try. docs/netcode.md has the rules. */
#ifndef RT_RTC_CANDIDATES_H
#define RT_RTC_CANDIDATES_H

#include "net/listen.h"
#include "rtc/sdp.h"

#include <netinet/in.h>

enum { RT_MAX_OWN_ADDRESSES = 32 };

typedef enum rt_scope {
    RT_SCOPE_NONE,
    RT_SCOPE_LOOPBACK,
    RT_SCOPE_PRIVATE,
    RT_SCOPE_PUBLIC
} rt_scope;

typedef struct rt_own_address {
    char text[INET6_ADDRSTRLEN];
    rt_scope scope;
} rt_own_address;

/* Where a node takes datagrams. */
typedef struct rt_whereabouts {
    const char *advertised_host; /* may be NULL */
    uint16_t port;
    rt_own_address addresses[RT_MAX_OWN_ADDRESSES];
    uint32_t count;
} rt_whereabouts;

/* `address` is a sockaddr. One that no client could use is left out, as is one too many. */
void rt_whereabouts_add(rt_whereabouts *node, const void *address);
/* Adds what the sockets of this route are bound to; for a wildcard, the machine's addresses. */
void rt_whereabouts_find(rt_whereabouts *node, const rt_listeners *listeners, uint32_t route);

/* False if a client's datagrams from that network surely cannot arrive. */
bool rt_may_be_reached(const rt_whereabouts *node, uint64_t network);
/* Borrows from both. */
rt_candidates rt_candidates_for(const rt_whereabouts *node, const rt_offer *offer,
                                uint64_t network);

#endif
