/* What the subcommands share. Each gets the words after its name, and gives the exit status. */
#ifndef RT_CLI_CLI_H
#define RT_CLI_CLI_H

#include "base/bits.h"
#include "base/memory.h"

enum { RT_EXIT_FAILURE = 1, RT_EXIT_USAGE = 2 };

typedef RT_ARRAY(const char *) rt_words;

/* Exactly one of `on`, `text`, `texts` and `number` receives the value. */
typedef struct rt_flag {
    const char *name;  /* "--port" */
    const char *value; /* how the help shows its value, such as "N" */
    const char *help;
    bool *on;
    const char **text;
    rt_words *texts; /* for a flag that may be repeated; release with free(texts.items) */
    double *number;
    double low, high;
    bool fractions; /* the number need not be whole */
} rt_flag;

typedef struct rt_usage {
    const char *synopsis; /* "gen SCHEMA" */
    const char *summary;
    uint32_t least_words, most_words; /* of those that are not flags */
    const rt_flag *flags;
    size_t flag_count;
} rt_usage;

/* Takes the flags out of `words` and gives how many words are left. Prints the help and exits for
 * --help; prints one line and exits with RT_EXIT_USAGE for a mistake. */
uint32_t rt_parse_flags(const rt_usage *usage, char **words);

/* Prints "roomtick: ..." as one line, and gives `status` back. */
__attribute__((format(printf, 2, 3))) int rt_complain(int status, const char *format, ...);

int rt_command_admin(char **words);
int rt_command_bots(char **words);
int rt_command_build(char **words);
int rt_command_check(char **words);
int rt_command_copy(char **words);
int rt_command_dev(char **words);
int rt_command_gen(char **words);
int rt_command_ledger(char **words);
int rt_command_new(char **words);
int rt_command_prune(char **words);
int rt_command_replay(char **words);
int rt_command_serve(char **words);
int rt_command_sim(char **words);
int rt_command_test(char **words);

/* What the scripts in web/tools/game ask of this program. The help does not list them. */
int rt_command_run_tests(char **words);     /* LIBRARY, part of a name, seconds for each */
int rt_command_serve_for_dev(char **words); /* `serve`, until the parent ends */
int rt_command_try_library(char **words);   /* LIBRARY */
int rt_command_try_schema(char **words);    /* a schema's text */

#endif
