/* flood_visitors URL udp|ws visit|stay|create|guess|watch COUNT PER_SECOND [GAME]
 *
 * New guests join the arena. They leave at once, unless they `stay` until all have had an answer.
 * Prints for each outcome how many had it, the longest that it took, and its last detail.
 * With a GAME they join that one, and stay until the standard input ends. */
#include "arena.h"
#include "net/now.h"
#include "net/swarm.h"

#include <inttypes.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MAX_REASONS = 64, TURN_US = 2000 };

typedef struct visitor {
    rt_swarm_member member;
    uint64_t began_us;
    bool has_answer;
} visitor;

static struct outcome {
    uint32_t count;
    uint64_t longest_us;
    char detail[256];
} outcomes[MAX_REASONS];
static uint32_t answers;
static bool stays;

static void on_status(rt_client *client, rt_status status)
{
    visitor *self = rt_client_user(client);
    if (self->has_answer || status == RT_STATUS_CONNECTING || status == RT_STATUS_RESUMING)
        return;
    const char *detail = "";
    struct outcome *had = &outcomes[rt_client_reason(client, &detail)];
    had->count++;
    had->longest_us = RT_MAX(had->longest_us, rt_now_us() - self->began_us);
    snprintf(had->detail, sizeof had->detail, "%s", detail);
    self->has_answer = self->member.wants_turn = true;
    answers++;
}

static uint64_t play(rt_swarm_member *member, uint64_t now_us)
{
    (void)now_us;
    if (((visitor *)member)->has_answer && !stays &&
        rt_client_status(member->client) == RT_STATUS_PLAYING)
        rt_client_leave(member->client);
    return RT_NEVER;
}

static void print_outcomes(void)
{
    const char *before = "{";
    for (rt_reason reason = 0; (int)reason < MAX_REASONS; reason++)
        if (outcomes[reason].count) {
            printf("%s\"%s\":{\"count\":%u,\"ms\":%" PRIu64 ",\"detail\":\"%s\"}", before,
                   reason ? rt_reason_name(reason) : "joined", outcomes[reason].count,
                   outcomes[reason].longest_us / 1000, outcomes[reason].detail);
            before = ",";
        }
    puts("}");
}

int main(int argc, char **argv)
{
    RT_ASSERT(argc == 6 || argc == 7, "the usage is at the top of its source");
    const char *game = argv[6];
    rt_client_desc desc = {
        .url = argv[1], .schema = game ? NULL : ARENA_SCHEMA, .game = game, .on.status = on_status};
    desc.transport = strcmp(argv[2], "udp") == 0 ? RT_TRANSPORT_UDP : RT_TRANSPORT_WEBSOCKET;
    stays = game || strcmp(argv[3], "stay") == 0;
    if (strcmp(argv[3], "watch") == 0)
        desc.how = RT_WATCH_ROOMS;
    if (strcmp(argv[3], "create") == 0)
        desc.how = RT_JOIN_NEW;
    if (strcmp(argv[3], "guess") == 0)
        desc.code = "km4t-9xwr";
    uint32_t count = (uint32_t)strtoul(argv[4], NULL, 10);
    uint64_t per_s = strtoul(argv[5], NULL, 10);
    rt_swarm swarm;
    rt_error error;
    RT_ASSERT(rt_swarm_init(&swarm, play, &error) == RT_OK, error.text);
    visitor *all = RT_NEW(visitor, count);
    uint64_t began_us = rt_now_us();
    for (uint32_t come = 0; answers < count; rt_swarm_run(&swarm, rt_now_us() + TURN_US))
        for (; come < count && come * 1000000ULL <= (rt_now_us() - began_us) * per_s; come++) {
            desc.user = &all[come];
            all[come] =
                (visitor){.member.client = rt_connect(&desc, &error), .began_us = rt_now_us()};
            RT_ASSERT(all[come].member.client, error.text);
            rt_swarm_wake(&swarm, &all[come].member);
        }
    print_outcomes();
    fflush(stdout);
    while (game && poll(&(struct pollfd){STDIN_FILENO, POLLIN, 0}, 1, 0) == 0)
        rt_swarm_run(&swarm, rt_now_us() + TURN_US);
    for (uint32_t i = 0; i < count; i++)
        rt_client_destroy(all[i].member.client);
    free(all);
    rt_swarm_free(&swarm);
    return 0;
}
