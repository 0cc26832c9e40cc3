/* Arguments: URL udp|tcp CLIENTS. Built with WEBRTC, its WebSocket clients move to a channel. */
#include "load.h"

#include "net/now.h"
#include "webrtc.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum { JOINS_AT_ONCE = 32 };

static player players[MAX_CLIENTS];

#ifdef WEBRTC
enum { HAS_WEBRTC = true };
#else
enum { HAS_WEBRTC = false };
#endif

static uint64_t play(rt_swarm_member *member, uint64_t now_us)
{
    if (HAS_WEBRTC)
        webrtc_serve(member, now_us);
    return workload.play(member, now_us);
}

static bool lacks_channel(const rt_client *client)
{
    return HAS_WEBRTC && !webrtc_is_used(client);
}

static bool is_joining(const rt_client *client)
{
    rt_status status = rt_client_status(client);
    return status == RT_STATUS_CONNECTING || (status == RT_STATUS_PLAYING && lacks_channel(client));
}

static load_totals add_up(int count)
{
    load_totals totals = {0};
    for (const player *each = players; each < players + count; each++) {
        rt_client_stats stats = rt_client_get_stats(each->member.client);
        totals.updates += stats.updates;
        totals.bytes_down += stats.bytes_down;
        totals.checked += stats.hashes_checked;
        totals.wrong += each->wrong + stats.desyncs + stats.resumes +
                        lacks_channel(each->member.client) +
                        (rt_client_status(each->member.client) != RT_STATUS_PLAYING);
    }
    return totals;
}

static void join_all(rt_swarm *swarm, rt_client_desc *desc, int count)
{
    for (int started = 0, joined = 0; joined < count;) {
        for (; started < count && started < joined + JOINS_AT_ONCE; started++) {
            rt_error error;
            player *next = &players[started];
            desc->user = next;
            *next = (player){.member.client = rt_connect(desc, &error), .index = started};
            next->autoplay.random = (uint64_t)now_ns();
            require(next->member.client != NULL, error.text);
            if (HAS_WEBRTC)
                webrtc_attach(swarm, &next->member);
            rt_swarm_wake(swarm, &next->member);
        }
        rt_swarm_run(swarm, rt_now_us() + 2000);
        while (joined < started && !is_joining(players[joined].member.client)) {
            const char *why;
            rt_client_reason(players[joined].member.client, &why);
            require(rt_client_status(players[joined++].member.client) == RT_STATUS_PLAYING,
                    *why ? why : "a client lost its connection");
        }
    }
}

int main(int argc, char **argv)
{
    require(argc == 4, "usage: load URL udp|tcp CLIENTS");
    int count = parse_number(argv[3], 1, MAX_CLIENTS);
    rt_client_desc desc = {.url = argv[1], .schema = workload.schema, .on = workload.on};
    desc.transport = strcmp(argv[2], "udp") == 0 ? RT_TRANSPORT_UDP : RT_TRANSPORT_WEBSOCKET;
    rt_swarm swarm;
    rt_error error;
    require(rt_swarm_init(&swarm, play, &error) == RT_OK, error.text);
    join_all(&swarm, &desc, count);
    load_totals before = add_up(count);
    say_ready();

    for (int watch = watch_create();;) {
        rt_swarm_run(&swarm, rt_now_us() + 20000);
        if (watch_wait(watch, 0, (int[MAX_READY]){0}) == 0)
            continue;
        take_request();
        load_totals totals = add_up(count);
        printf("{\"updates\":%" PRIu64 ",\"bytesDown\":%" PRIu64 ",\"checked\":%" PRIu64
               ",\"wrong\":%" PRIu64 "}\n",
               totals.updates - before.updates, totals.bytes_down - before.bytes_down,
               totals.checked, totals.wrong);
    }
}
