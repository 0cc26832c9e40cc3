/* Which sites' pages may use the server. A browser names the site in the header Origin. */
#ifndef RT_NET_ORIGINS_H
#define RT_NET_ORIGINS_H

#include <stdbool.h>
#include <stdint.h>

/* With none, any may. */
typedef struct rt_origins {
    const char *const *patterns;
    uint32_t count;
} rt_origins;

/* "*", or "SCHEME://HOST[:PORT]" in any letter case, where HOST may start with "*." and PORT may be
 * "*". A slash may follow. */
bool rt_is_origin_pattern(const char *text);

/* `host` is the request's Host header: the server's own pages are always allowed. */
bool rt_origins_allow(rt_origins origins, const char *origin, const char *host);

#endif
