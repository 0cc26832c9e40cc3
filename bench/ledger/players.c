/* Bots with wallets, which sign what they send. They print "ready" once all play, and leave when
 * the standard input ends. Arguments: URL GAME OPTIONS SECRET... */
#include "net/now.h"
#include "net/swarm.h"
#include "server/autoplay.h"

#include <roomtick/wallet.h>

#include <poll.h>
#include <stdio.h>
#include <stdlib.h>

enum { FIRST_SECRET = 4, TURN_US = 20000 };

typedef struct player {
    rt_swarm_member member;
    rt_autoplay autoplay;
    rt_signer *signer;
    bool is_leaving;
} player;

static void require(bool condition, const char *fault)
{
    if (!condition) {
        fprintf(stderr, "players: %s\n", fault);
        _Exit(1);
    }
}

static uint64_t play(rt_swarm_member *member, uint64_t now_us)
{
    player *self = (player *)member;
    if (self->is_leaving)
        return RT_NEVER;
    rt_signer_poll(self->signer, member->client);
    return rt_autoplay_step(&self->autoplay, member->client, now_us);
}

static void join(rt_swarm *swarm, player *self, char **words, const char *secret)
{
    rt_error error;
    self->signer = rt_sign_in(words[1], secret, &error);
    require(self->signer, error.text);
    self->autoplay.random = rt_now_us();
    self->member.client = rt_connect(&(rt_client_desc){.url = words[1],
                                                       .game = words[2],
                                                       .options = words[3],
                                                       .token = rt_signer_token(self->signer)},
                                     &error);
    require(self->member.client, error.text);
    rt_swarm_wake(swarm, &self->member);
    while (rt_client_status(self->member.client) == RT_STATUS_CONNECTING)
        rt_swarm_run(swarm, rt_now_us() + TURN_US / 10);
    const char *detail;
    rt_reason reason = rt_client_reason(self->member.client, &detail);
    require(reason == RT_REASON_NONE, detail);
}

int main(int count, char **words)
{
    rt_swarm swarm;
    rt_error error;
    require(count > FIRST_SECRET, "usage: players URL GAME OPTIONS SECRET...");
    require(rt_swarm_init(&swarm, play, &error) == RT_OK, error.text);
    player *players = RT_NEW(player, count - FIRST_SECRET), *end = players + count - FIRST_SECRET;
    for (player *each = players; each < end; each++)
        join(&swarm, each, words, words[FIRST_SECRET + (each - players)]);
    puts("ready");
    fflush(stdout);
    while (poll(&(struct pollfd){.events = POLLIN}, 1, 0) == 0)
        rt_swarm_run(&swarm, rt_now_us() + TURN_US);

    for (player *each = players; each < end; each++) {
        each->is_leaving = true;
        rt_signer_flush(each->signer, each->member.client);
        rt_client_leave(each->member.client);
        rt_swarm_wake(&swarm, &each->member);
    }
    for (player *each = players; each < end; each++)
        while (rt_client_status(each->member.client) != RT_STATUS_CLOSED)
            rt_swarm_run(&swarm, rt_now_us() + TURN_US);
    rt_swarm_free(&swarm);
    for (player *each = players; each < end; each++) {
        rt_client_destroy(each->member.client);
        rt_autoplay_free(&each->autoplay);
        rt_signer_destroy(each->signer);
    }
    free(players);
    return 0;
}
