#include "base/random.h"
#include "cli/load.h"
#include "client/core.h"
#include "net/now.h"
#include "net/swarm.h"
#include "server/autoplay.h"

#include <inttypes.h>
#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { JOINS_AT_ONCE = 32, STEP_US = 5000, LEAVE_WITHIN_US = 2000000, REDRAW_US = 250000 };

typedef struct bot {
    rt_swarm_member member;
    rt_autoplay autoplay;
    rt_mail_count mail;
    const char *never; /* names of messages, until it knows the schema */
} bot;

static volatile sig_atomic_t is_interrupted;

static void interrupt(int signal)
{
    (void)signal;
    is_interrupted = 1;
}

static void withhold(rt_autoplay *autoplay, const rt_schema *schema, const char *names)
{
    while (*(names += strspn(names, ", "))) {
        size_t size = strcspn(names, ", ");
        char *name = rt_duplicate(names, size);
        int32_t type = rt_find_message_type(schema, name);
        if (type < 0 || !schema->messages.items[type].from_client)
            exit(rt_complain(RT_EXIT_USAGE, "--never: clients of %s have no message `%s`",
                             schema->game, name));
        autoplay->message_due_us[type] = RT_NEVER;
        free(name);
        names += size;
    }
}

static uint64_t play(rt_swarm_member *member, uint64_t now_us)
{
    bot *self = (bot *)member;
    uint64_t due_us = rt_autoplay_step(&self->autoplay, member->client, now_us);
    if (self->never && self->autoplay.message_due_us) {
        withhold(&self->autoplay, member->client->ours, self->never);
        self->never = NULL;
    }
    return due_us;
}

static uint32_t count_with(const bot *bots, uint32_t count, rt_status status)
{
    uint32_t found = 0;
    for (uint32_t i = 0; i < count; i++)
        found += rt_client_status(bots[i].member.client) == status;
    return found;
}

/* One line of a terminal, which is written over. */
typedef struct progress {
    bool is_shown;
    uint64_t due_us;
} progress;

static bool is_due(progress *line)
{
    uint64_t now_us = rt_now_us();
    if (!line->is_shown || now_us < line->due_us)
        return false;
    line->due_us = now_us + REDRAW_US;
    return true;
}

static void show_play(const bot *bots, uint32_t count, double seconds_left)
{
    uint64_t updates = 0;
    for (uint32_t i = 0; i < count; i++)
        updates += rt_client_get_stats(bots[i].member.client).updates;
    fprintf(stderr, "\r%u playing, %" PRIu64 " updates, %.0f s left\033[K",
            count - count_with(bots, count, RT_STATUS_CLOSED), updates, ceil(seconds_left));
}

/* A few at a time, as a crowd arrives; if none of the first gets in, the rest need not try. */
static rt_result join_all(rt_swarm *swarm, bot *bots, uint32_t *count, const rt_load *load,
                          rt_client_desc desc, progress *line, rt_error *error)
{
    uint64_t random = (uint64_t)load->seed;
    /* A match may need more than a few. */
    uint32_t at_once =
        desc.how == RT_JOIN_QUEUE ? UINT32_MAX : JOINS_AT_ONCE * (1 + desc.conditions.rtt_ms / 10);
    for (;;) {
        uint32_t connecting = count_with(bots, *count, RT_STATUS_CONNECTING);
        bool hopeless = *count > 0 && count_with(bots, *count, RT_STATUS_CLOSED) == *count &&
                        !rt_client_state(bots[0].member.client);
        if (is_interrupted || (connecting == 0 && (*count == (uint32_t)load->clients || hopeless)))
            return RT_OK;
        if (is_due(line))
            fprintf(stderr, "\rJoining: %u of %.0f\033[K", *count - connecting, load->clients);
        for (; connecting < at_once && *count < (uint32_t)load->clients; connecting++) {
            char name[24];
            snprintf(name, sizeof name, "bot %u", *count + 1);
            desc.name = name;
            bot *next = &bots[*count];
            next->autoplay.random = rt_random_next(&random);
            rt_count_mail(&desc, &next->mail);
            next->member.client = rt_connect(&desc, error);
            if (!next->member.client)
                return RT_ERROR_INVALID;
            rt_swarm_wake(swarm, &next->member);
            ++*count;
        }
        rt_swarm_run(swarm, rt_now_us() + STEP_US);
    }
}

static void run_until(rt_swarm *swarm, const bot *bots, uint32_t count, uint64_t end_us,
                      progress *line)
{
    for (uint64_t now_us; (now_us = rt_now_us()) < end_us && !is_interrupted &&
                          count_with(bots, count, RT_STATUS_CLOSED) < count;) {
        if (is_due(line))
            show_play(bots, count, (double)(end_us - now_us) / 1e6);
        rt_swarm_run(swarm, RT_MIN(end_us, now_us + 20 * STEP_US));
    }
}

int rt_command_bots(char **words)
{
    rt_load load;
    const char *game = "trails";
    const char *token = NULL;
    const char *code = NULL;
    const char *never = NULL;
    bool queues = false;
    rt_flag flags[] = {
        [RT_LOAD_FLAG_COUNT] = {"--game", "NAME", "What they play (trails)", .text = &game},
        {"--token", "JWT", "Who they all are (each a new guest)", .text = &token},
        {"--code", "CODE", "Join the room with this code", .text = &code},
        {"--queue", NULL, "Wait to be matched", .on = &queues},
        {"--never", "MESSAGE,...", "What they do not send, such as what ends a match",
         .text = &never},
    };
    rt_load_flags(&load, flags);
    rt_usage usage = {
        "bots URL", "Real clients play any game at random, from its schema, and check its state.",
        1,          1,
        flags,      RT_LENGTH(flags)};
    rt_parse_flags(&usage, words);
    rt_client_desc desc = rt_load_desc(&load);
    desc.url = words[0];
    desc.game = game;
    desc.token = token;
    desc.code = code;
    desc.how = queues ? RT_JOIN_QUEUE : RT_JOIN_OR_CREATE;

    rt_swarm swarm;
    rt_error error;
    if (rt_swarm_init(&swarm, play, &error) != RT_OK)
        return rt_complain(RT_EXIT_FAILURE, "%s", error.text);
    /* The first signal ends the play early, with the summary. */
    struct sigaction once = {.sa_handler = interrupt, .sa_flags = SA_RESETHAND | SA_RESTART};
    sigaction(SIGINT, &once, NULL);
    sigaction(SIGTERM, &once, NULL);
    bot *bots = RT_NEW(bot, (size_t)load.clients);
    for (size_t i = 0; i < (size_t)load.clients; i++)
        bots[i].never = never;
    uint32_t count = 0;
    progress line = {.is_shown = !load.json && isatty(STDERR_FILENO)};
    rt_result result = join_all(&swarm, bots, &count, &load, desc, &line, &error);
    if (result == RT_OK)
        run_until(&swarm, bots, count, rt_now_us() + (uint64_t)(load.seconds * 1e6), &line);
    if (line.is_shown)
        fputs("\r\033[K", stderr);

    is_interrupted = 0;
    rt_tally tally = {.failed = (uint32_t)load.clients - count};
    for (uint32_t i = 0; i < count; i++) {
        rt_tally_add(&tally, bots[i].member.client);
        rt_client_leave(bots[i].member.client);
        rt_swarm_wake(&swarm, &bots[i].member);
    }
    run_until(&swarm, bots, count, rt_now_us() + LEAVE_WITHIN_US, &(progress){0});
    for (uint32_t i = 0; i < count; i++) {
        rt_client_destroy(bots[i].member.client);
        rt_autoplay_free(&bots[i].autoplay);
    }
    free(bots);
    rt_swarm_free(&swarm);
    return result == RT_OK ? rt_tally_print(&tally, load.json)
                           : rt_complain(RT_EXIT_FAILURE, "%s", error.text);
}
