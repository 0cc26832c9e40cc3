/* A server's sockets: TCP and UDP on one port number, on each address of a host. Each route
 * has its own UDP sockets, to which the kernel steers datagrams by their second byte, and
 * STUN by the first letters of its USERNAME, which must be among its first nine attributes. */
#ifndef RT_NET_LISTEN_H
#define RT_NET_LISTEN_H

#include <roomtick/common.h>

enum { RT_MAX_LISTENERS = 4, RT_MAX_LISTENING_ROUTES = 256 };

typedef struct rt_listeners {
    int tcp[RT_MAX_LISTENERS], udp[RT_MAX_LISTENING_ROUTES][RT_MAX_LISTENERS];
    uint32_t count, routes;
    uint16_t port;
    bool wildcard, lacks_tcp;
} rt_listeners;

/* A NULL host is loopback and "::" is every address, both in each family that the machine has.
 * Port 0 takes a free one. Route 0 also gets the datagrams of routes that do not exist. Closing one
 * socket would renumber the others, so hold them all until the end. */
rt_result rt_listen(rt_listeners *listeners, const char *host, uint16_t port, uint32_t routes,
                    rt_error *error);
/* One route, and no TCP. */
rt_result rt_listen_for_datagrams(rt_listeners *listeners, const char *host, uint16_t port,
                                  rt_error *error);
void rt_listeners_close(rt_listeners *listeners);

enum { RT_ROUTE_LETTERS = 2 };
void rt_write_route_letters(char *letters, uint32_t route);

void rt_raise_file_limit(void);
/* How many files this process may have open. */
uint32_t rt_file_limit(void);

#endif
