/* An adapter that never returns from a Dismiss, and crashes on a Flood. */
#include "parlour.h"

#include <roomtick/arrays.h>
#include <stdlib.h>
#include <unistd.h>

static bool take(rt_client *client, uint32_t type, void *message)
{
    (void)client;
    (void)message;
    if (type == Flood_TYPE)
        abort();
    if (type == Dismiss_TYPE)
        for (;;)
            pause();
    return true;
}

RT_ARRAYS_ADAPTER(.take = take)
