/* client URL [TOKEN_FILE]: drives its dot to the right wall, and prints how that went as JSON. */
#include "dots.h"

#include <stdio.h>

enum { WALL = 512 };

extern const rt_game rt_this_game;

int main(int count, char **words)
{
    rt_client_desc desc = {.url = count > 1 ? words[1] : NULL,
                           .token_file = count > 2 ? words[2] : NULL,
                           .name = "Zoë",
                           .rules = &rt_this_game};
    rt_error error;
    rt_client *client = rt_connect(&desc, &error);
    if (!client) {
        fprintf(stderr, "%s\n", error.text);
        return 1;
    }
    bool has_arrived = false;
    while (rt_client_wait(client, 100) != RT_STATUS_CLOSED) {
        const Dot *dot = Dot_mine(client);
        rt_client_input(client, &(Input){.dx = 1});
        rt_client_stats stats = rt_client_get_stats(client);
        if (has_arrived || !dot || dot->x < WALL || stats.hashes_checked == 0)
            continue;
        has_arrived = true;
        printf("{\"name\":\"%s\",\"player\":\"%s\",\"udp\":%d,\"predicted\":%u,\"desyncs\":%u}\n",
               dot->name, rt_client_player(client), stats.transport == RT_TRANSPORT_UDP,
               stats.predicted_ticks, stats.desyncs);
        rt_client_leave(client);
    }
    const char *detail;
    rt_reason reason = rt_client_reason(client, &detail);
    if (reason != RT_REASON_LEFT)
        fprintf(stderr, "%s: %s\n", rt_reason_name(reason), detail);
    rt_client_destroy(client);
    return reason != RT_REASON_LEFT;
}
