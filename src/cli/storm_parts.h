/* What a storm's files share. */
#ifndef RT_CLI_STORM_PARTS_H
#define RT_CLI_STORM_PARTS_H

#include "cli/storm.h"
#include "client/core.h"

enum { RT_STORM_STEP_US = 20000 };

/* One client. The storm's players are in the order of the simulation's clients. */
typedef struct rt_storm_player {
    rt_mail_count mail;
    rt_sim_client *in_sim;
    rt_client *client; /* NULL once it has been counted and destroyed */
    rt_client_desc desc;
    char name[24];
    uint64_t room; /* as its client, or an earlier one of its seat, was told */
    uint32_t stay; /* see rt_stay_of; 0 until it has been seen in its room */
    uint64_t deaf_until_us, mute_until_us, hidden_until_us;
    uint64_t orphaned_answers; /* to earlier clients of its seat, which it passes over */
    bool is_leaving;
} rt_storm_player;

typedef struct rt_storm {
    const rt_storm_desc *desc;
    rt_storm_report *report;
    rt_sim *sim;
    uint64_t random, start_us;
    rt_conditions network; /* of most players */
    uint64_t unsent_types; /* or a message that ends the match would cut every storm short */
    uint32_t calm_steps;   /* between two troubles, on average */
    RT_ARRAY(rt_storm_player *) players;
    RT_ARRAY(rt_game *) editions;
    RT_ARRAY(rt_memo) departures; /* the stays that the rules have ended */
} rt_storm;

/* Of those that have a client. Start with NULL. */
static inline rt_storm_player *rt_storm_next(const rt_storm *storm, const rt_storm_player *after)
{
    for (uint32_t i = after ? after->in_sim->index + 1 : 0; i < storm->players.count; i++)
        if (storm->players.items[i]->client)
            return storm->players.items[i];
    return NULL;
}

/* storm.c */
__attribute__((format(printf, 2, 3))) void rt_storm_tell(const rt_storm *storm, const char *format,
                                                         ...);
/* Lets a step's time pass, and judges the clients that have closed. */
void rt_storm_step(rt_storm *storm);

/* storm_checks.c */
/* Only the first failure is kept. */
__attribute__((format(printf, 2, 3))) void rt_storm_fail(rt_storm *storm, const char *format, ...);
/* Checks and counts what the client has seen, and destroys it. */
void rt_storm_retire(rt_storm *storm, rt_storm_player *player);
/* Retires it if it has closed. */
void rt_storm_watch(rt_storm *storm, rt_storm_player *player);
/* Once nothing goes wrong any more: sees that all is well, and then that all is cleared away. */
void rt_storm_check_calm(rt_storm *storm);

#endif
