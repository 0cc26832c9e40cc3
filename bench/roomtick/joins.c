/* The joins workload: one client keeps each arena room open, while others come as new guests, get
 * their first state and leave. Arguments: URL udp|tcp ROOMS AT_ONCE. */
#include "../native/common.h"
#include "arena.h"
#include "net/now.h"
#include "net/swarm.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

typedef struct {
    rt_swarm_member member;
    bool has_state;
} visitor;

static uint64_t joins, wrong;

static bool sees_whole_room(const rt_client *client)
{
    int seen = 0;
    RT_EACH_SEEN(Mover, mover, client)
        seen += mover->kind == (int32_t)(mover->id % 4);
    return seen == Mover_MAX && Mover_mine(client);
}

static void leave_at_first_state(rt_client *client, rt_status status)
{
    visitor *self = rt_client_user(client);
    if (status != RT_STATUS_PLAYING)
        return;
    self->has_state = sees_whole_room(client);
    self->member.wants_turn = true;
    rt_client_leave(client);
}

static uint64_t wait_for_packets(rt_swarm_member *member, uint64_t now_us)
{
    (void)member;
    (void)now_us;
    return RT_NEVER;
}

static void arrive(rt_swarm *swarm, visitor *self, rt_client_desc desc)
{
    rt_error error;
    desc.user = self;
    *self = (visitor){.member.client = rt_connect(&desc, &error)};
    require(self->member.client != NULL, error.text);
    rt_swarm_wake(swarm, &self->member);
}

static void replace_if_gone(rt_swarm *swarm, visitor *self, const rt_client_desc *desc)
{
    rt_client *client = self->member.client;
    if (rt_client_status(client) != RT_STATUS_CLOSED)
        return;
    if (self->has_state && rt_client_reason(client, NULL) == RT_REASON_LEFT)
        joins++;
    else
        wrong++;
    rt_client_destroy(client);
    arrive(swarm, self, *desc);
}

int main(int argc, char **argv)
{
    require(argc == 5, "usage: joins_load URL udp|tcp ROOMS AT_ONCE");
    int rooms = parse_number(argv[3], 1, MAX_CLIENTS);
    int at_once = parse_number(argv[4], 1, MAX_CLIENTS);
    rt_client_desc desc = {.url = argv[1], .schema = ARENA_SCHEMA, .how = RT_JOIN_NEW};
    desc.transport = strcmp(argv[2], "udp") == 0 ? RT_TRANSPORT_UDP : RT_TRANSPORT_WEBSOCKET;
    rt_swarm swarm;
    rt_error error;
    require(rt_swarm_init(&swarm, wait_for_packets, &error) == RT_OK, error.text);

    static visitor keepers[MAX_CLIENTS];
    for (visitor *keeper = keepers; keeper < keepers + rooms; keeper++) {
        arrive(&swarm, keeper, desc);
        while (rt_client_status(keeper->member.client) == RT_STATUS_CONNECTING)
            rt_swarm_run(&swarm, rt_now_us() + 1000);
        require(rt_client_status(keeper->member.client) == RT_STATUS_PLAYING, "no room was made");
    }

    static visitor visitors[MAX_CLIENTS];
    desc.how = RT_JOIN_OR_CREATE;
    desc.on.status = leave_at_first_state;
    for (int i = 0; i < at_once; i++)
        arrive(&swarm, &visitors[i], desc);
    say_ready();
    for (int watch = watch_create();;) {
        rt_swarm_run(&swarm, rt_now_us() + 500);
        for (int i = 0; i < at_once; i++)
            replace_if_gone(&swarm, &visitors[i], &desc);
        if (watch_wait(watch, 0, (int[MAX_READY]){0}) == 0)
            continue;
        take_request();
        printf("{\"joins\":%" PRIu64 ",\"wrong\":%" PRIu64 "}\n", joins, wrong);
    }
}
