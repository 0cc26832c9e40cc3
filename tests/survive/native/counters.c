/* counters URL COUNT udp|ws|both: native clients of the relay that number their messages, and check
 * the numbers both ways. For each byte on the standard input, it waits until all that each client
 * has sent by then, and one more, has come back; then it prints a line of JSON. */
#include "relay.h"

#include "base/memory.h"
#include "net/now.h"
#include "net/swarm.h"

#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { SEND_EVERY_US = 40000, STEP_US = 5000 };

typedef struct counter {
    rt_swarm_member member;
    uint64_t due_us;
    int32_t sent, echoed, received, awaited;
} counter;

static unsigned out_of_order, refused;

static void on_message(rt_client *client, uint32_t type, const void *message)
{
    (void)type;
    counter *self = rt_client_user(client);
    const Down *down = message;
    out_of_order += down->number != self->received + 1;
    out_of_order += down->echo && down->echo != self->echoed + 1;
    self->received = down->number;
    self->echoed = down->echo ? down->echo : self->echoed;
}

static void on_refusal(rt_client *client, uint32_t number, rt_reason reason, const char *detail)
{
    (void)client, (void)number, (void)reason, (void)detail;
    refused++;
}

/* It goes on sending while it resumes. */
static uint64_t play(rt_swarm_member *member, uint64_t now_us)
{
    counter *self = (counter *)member;
    if (now_us >= self->due_us) {
        self->due_us = now_us + SEND_EVERY_US;
        if (rt_client_state(member->client))
            self->sent += Up_post(member->client, &(Up){self->sent + 1}) == RT_OK;
    }
    return self->due_us;
}

static void settle(rt_swarm *swarm, counter *all, const counter *end)
{
    for (counter *one = all; one < end; one++)
        one->awaited = one->sent + 1;
    for (const counter *one = all; one < end; one++)
        while (one->echoed < one->awaited &&
               rt_client_status(one->member.client) != RT_STATUS_CLOSED)
            rt_swarm_run(swarm, rt_now_us() + STEP_US);
}

static void report(const counter *all, const counter *end)
{
    printf("{\"outOfOrder\": %u, \"refused\": %u, \"clients\": [", out_of_order, refused);
    for (const counter *one = all; one < end; one++) {
        const rt_client *client = one->member.client;
        rt_client_stats stats = rt_client_get_stats(client);
        rt_reason reason = rt_client_reason(client, NULL);
        printf("%s{\"room\": %llu, \"closed\": \"%s\", \"echoed\": %d, \"received\": %d, "
               "\"resumes\": %u, \"reloads\": %u, \"rollbacks\": %u, \"desyncs\": %u}",
               one == all ? "" : ", ", (unsigned long long)rt_client_room(client),
               reason ? rt_reason_name(reason) : "", one->echoed, one->received, stats.resumes,
               stats.reloads, stats.rollbacks, stats.desyncs);
    }
    puts("]}");
    (void)fflush(stdout);
}

int main(int count, char **words)
{
    rt_swarm swarm;
    if (count != 4 || rt_swarm_init(&swarm, play, NULL) != RT_OK)
        return 2;
    size_t clients = strtoul(words[2], NULL, 10);
    counter *all = RT_NEW(counter, clients);
    for (size_t i = 0; i < clients; i++) {
        bool is_udp = strcmp(words[3], "both") == 0 ? i % 2 : strcmp(words[3], "udp") == 0;
        rt_client_desc desc = {.url = words[1],
                               .schema = RELAY_SCHEMA,
                               .transport = is_udp ? RT_TRANSPORT_UDP : RT_TRANSPORT_WEBSOCKET,
                               .on = {.message = on_message, .refusal = on_refusal},
                               .user = &all[i]};
        all[i].member.client = rt_connect(&desc, NULL);
        RT_ASSERT(all[i].member.client, "the URL is wrong");
        rt_swarm_wake(&swarm, &all[i].member);
    }
    for (char byte;;) {
        while (poll(&(struct pollfd){STDIN_FILENO, POLLIN, 0}, 1, 0) == 0)
            rt_swarm_run(&swarm, rt_now_us() + STEP_US);
        if (read(STDIN_FILENO, &byte, 1) != 1)
            break;
        settle(&swarm, all, all + clients);
        report(all, all + clients);
    }
    for (size_t i = 0; i < clients; i++)
        rt_client_destroy(all[i].member.client);
    free(all);
    rt_swarm_free(&swarm);
    return 0;
}
