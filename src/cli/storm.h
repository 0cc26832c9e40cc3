/* `roomtick sim --storm`: random players come and go, while a seed picks their networks and all
 * that goes wrong. Then the weather clears, and nobody may be the worse for it. */
#ifndef RT_CLI_STORM_H
#define RT_CLI_STORM_H

#include "cli/load.h"
#include "server/sim.h"

typedef struct rt_storm_desc {
    const rt_game *game;
    rt_words settings; /* as --set takes them */
    const char *options;
    uint32_t clients; /* at once, at most */
    double seconds;   /* of bad weather */
    bool unchecked;   /* otherwise one seed in four checks determinism */
    bool narrates;    /* prints each trouble as it comes, and the server's log */
} rt_storm_desc;

typedef enum rt_trouble {
    RT_TROUBLE_CRASH,
    RT_TROUBLE_MOVE,
    RT_TROUBLE_RELOAD,
    RT_TROUBLE_SLOW_STORE,
    RT_TROUBLE_RESTART, /* the last of the server's */
    RT_TROUBLE_PARTITION,
    RT_TROUBLE_NEW_ADDRESS, /* or over WebSocket, a connection that breaks */
    RT_TROUBLE_HIDDEN_TAB,
    RT_TROUBLE_TAKEOVER, /* a new client with the ticket, as after a page's reload */
    RT_TROUBLE_LEAVING,
    RT_TROUBLE_KINDS,
} rt_trouble;

/* Zero is a new one. Each storm adds to it. */
typedef struct rt_storm_report {
    rt_tally tally;
    uint64_t troubles[RT_TROUBLE_KINDS];
    rt_error rejection; /* the last join that was turned away, or "" */
    rt_error failure;   /* the first of the last storm, or "" */
} rt_storm_report;

/* storm.c. False if it failed. One that takes ten seconds of CPU for a step gets SIGVTALRM. */
bool rt_storm_run(const rt_storm_desc *desc, uint64_t seed, rt_storm_report *report);

typedef struct rt_storm_series {
    uint64_t first_seed, count;
    const char *command; /* for the shell: all of the command that repeats one, but the seed */
    bool json;
} rt_storm_series;

/* storm_series.c. Runs each in a process of its own unless there is only one, prints the failures
 * and a summary, and gives the exit status. */
int rt_storm_run_series(rt_storm_desc desc, const char *game, const rt_storm_series *series);

#endif
