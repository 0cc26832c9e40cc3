/* A C game's loop at 60 frames a second, through the public header alone: it polls, and visits each
 * entity that it sees. Arguments: URL GAME udp|tcp SECONDS. */
#include "../native/common.h"

#include <roomtick/client.h>

#include <stdio.h>
#include <string.h>
#include <time.h>

enum { FRAME_NS = NS_PER_SECOND / 60, MOST_TYPES = 16 };

static double cpu_us(void)
{
    struct timespec spent;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &spent);
    return (double)spent.tv_sec * 1e6 + (double)spent.tv_nsec / 1e3;
}

static int draw(rt_client *client)
{
    require(rt_client_poll(client) == RT_STATUS_PLAYING, "the client stopped playing");
    int seen = 0;
    for (uint32_t type = 0; type < MOST_TYPES; type++)
        for (const void *entity = NULL; (entity = rt_client_next(client, type, entity));)
            seen++;
    return seen;
}

int main(int argc, char **argv)
{
    require(argc == 5, "usage: frames URL GAME udp|tcp SECONDS");
    rt_client_desc desc = {.url = argv[1], .game = argv[2]};
    desc.transport = strcmp(argv[3], "udp") == 0 ? RT_TRANSPORT_UDP : RT_TRANSPORT_WEBSOCKET;
    int frames = 60 * parse_number(argv[4], 1, 3600);
    int64_t began_ns = now_ns();
    rt_error error;
    rt_client *client = rt_connect(&desc, &error);
    require(client != NULL, error.text);
    while (rt_client_wait(client, 100) == RT_STATUS_CONNECTING)
        continue;
    double join_ms = (double)(now_ns() - began_ns) / NS_PER_MS;
    double first_bytes = (double)rt_client_get_stats(client).bytes_down;

    int seen = 0;
    double spent_us = 0;
    for (int frame = 0; frame < frames; frame++) {
        nanosleep(&(struct timespec){.tv_nsec = FRAME_NS}, NULL);
        double before_us = cpu_us();
        seen = draw(client);
        spent_us += cpu_us() - before_us;
    }
    require(rt_client_get_stats(client).desyncs == 0, "the client held wrong state");
    printf("{\"joinMs\":%f,\"firstBytes\":%.0f,\"entities\":%d,\"frameMicroseconds\":%f}\n",
           join_ms, first_bytes, seen, spent_us / frames);
    rt_client_leave(client);
    rt_client_wait(client, 100);
    rt_client_destroy(client);
}
