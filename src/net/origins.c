#include "net/origins.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define LETTERS_AND_DIGITS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"

enum { ANY_PORT = -1 };

typedef struct site {
    const char *scheme, *host;
    size_t scheme_size, host_size;
    long port;
    bool is_any_subdomain; /* `host` then starts at its dot */
} site;

static bool are_same(const char *a, size_t a_size, const char *b, size_t b_size)
{
    return a_size == b_size && strncasecmp(a, b, a_size) == 0;
}

/* "HOST[:PORT]", for a site that has its scheme. */
static bool read_host(const char *text, site *read)
{
    read->is_any_subdomain = strncmp(text, "*.", 2) == 0;
    read->host = text += read->is_any_subdomain;
    if (*text == '[' && text[1 + strspn(text + 1, "0123456789abcdefABCDEF:.")] == ']')
        text = strchr(text, ']') + 1;
    else
        text += strspn(text, LETTERS_AND_DIGITS ".-_");
    read->host_size = (size_t)(text - read->host);
    read->port = are_same(read->scheme, read->scheme_size, "https", 5) ? 443 : 80;
    if (strncmp(text, ":*", 2) == 0) {
        read->port = ANY_PORT;
        text += 2;
    } else if (*text == ':' && text[1] >= '0' && text[1] <= '9') {
        char *end;
        read->port = strtol(text + 1, &end, 10);
        text = end;
    }
    return read->host_size > read->is_any_subdomain && read->port <= UINT16_MAX &&
           !text[*text == '/'];
}

static bool read_site(const char *text, site *read)
{
    *read = (site){text, .scheme_size = strspn(text, LETTERS_AND_DIGITS "+.-")};
    return read->scheme_size > 0 && strncmp(text + read->scheme_size, "://", 3) == 0 &&
           read_host(text + read->scheme_size + 3, read);
}

static bool covers(const site *pattern, const site *origin)
{
    size_t skipped = pattern->is_any_subdomain && origin->host_size > pattern->host_size
                         ? origin->host_size - pattern->host_size
                         : 0;
    return are_same(pattern->scheme, pattern->scheme_size, origin->scheme, origin->scheme_size) &&
           are_same(pattern->host, pattern->host_size, origin->host + skipped,
                    origin->host_size - skipped) &&
           (pattern->port == ANY_PORT || pattern->port == origin->port);
}

bool rt_is_origin_pattern(const char *text)
{
    return strcmp(text, "*") == 0 || read_site(text, &(site){0});
}

bool rt_origins_allow(rt_origins origins, const char *origin, const char *host)
{
    site asking;
    bool is_site = read_site(origin, &asking);
    site allowed = asking;
    if (origins.count == 0 || (is_site && read_host(host, &allowed) && covers(&allowed, &asking)))
        return true;
    for (uint32_t i = 0; i < origins.count; i++)
        if (strcmp(origins.patterns[i], "*") == 0 ||
            (is_site && read_site(origins.patterns[i], &allowed) && covers(&allowed, &asking)))
            return true;
    return false;
}
