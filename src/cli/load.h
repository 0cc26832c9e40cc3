/* What `bots` and `sim` share: their flags, and the summary that they print. */
#ifndef RT_CLI_LOAD_H
#define RT_CLI_LOAD_H

#include "cli/cli.h"

#include <roomtick/client.h>

typedef struct rt_load {
    double clients, seconds, seed;
    const char *transport, *net, *options;
    bool json;
} rt_load;

enum { RT_LOAD_FLAG_COUNT = 7 };

/* Sets the defaults, and fills the first RT_LOAD_FLAG_COUNT flags. */
void rt_load_flags(rt_load *load, rt_flag *flags);
/* Exits with one line for a wrong --transport or --net. */
rt_client_desc rt_load_desc(const rt_load *load);

/* Follows the numbers of the reliable messages that one client is given. Zero is a new one. */
typedef struct rt_mail_count {
    uint64_t received, skipped, repeated;
    uint32_t last, rollbacks;
} rt_mail_count;

/* `count` must outlive the client. */
void rt_count_mail(rt_client_desc *desc, rt_mail_count *count);

typedef struct rt_tally {
    uint64_t joined, failed, dropped, resumed, desyncs, hashes_checked;
    uint64_t client_ticks, bytes_down, bytes_up, longest_gap_ms;
    uint64_t rollbacks, messages_sent, messages_received, messages_lost, messages_repeated;
    char first_failure[RT_MAX_DETAIL_BYTES + 32];
    bool is_simulated; /* only then are the rest known */
    uint64_t crashes, moves, state_hash;
} rt_tally;

/* For a client whose mail was counted. */
void rt_tally_add(rt_tally *tally, const rt_client *client);
/* Gives the exit status: a failure if any client could not join, or lost the state or a message. */
int rt_tally_print(const rt_tally *tally, bool json);

#endif
