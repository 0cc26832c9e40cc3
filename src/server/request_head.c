#include "server/request_head.h"

#include "base/memory.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static const char connect_request[] = "GET /connect";

rt_request_head rt_request_head_of(rt_bytes so_far)
{
    if (so_far.size == 0 ||
        (isupper(*so_far.data) && !memmem(so_far.data, so_far.size, "\n\r\n", 3) &&
         !memmem(so_far.data, so_far.size, "\n\n", 2)))
        return (rt_request_head){0};
    char start[sizeof "GET /connect?to=4294967295"] = "";
    memcpy(start, so_far.data, RT_MIN(so_far.size, sizeof start - 1));
    size_t length = sizeof connect_request - 1;
    const char *rest = strncmp(start, connect_request, length) == 0 ? start + length : "";
    /* Without a digit first, strtoul would skip white space, and with it the head's end. */
    bool has_place = strncmp(rest, "?to=", 4) == 0 && isdigit((uint8_t)rest[4]);
    return (rt_request_head){.is_whole = true,
                             .is_websocket = *rest == ' ' || *rest == '?',
                             .place = has_place ? (uint32_t)strtoul(rest + 4, NULL, 10) : 0};
}
