/* Finding the rules that a replay was recorded with, and the game's page. */
#ifndef RT_CLI_REPLAY_CODE_H
#define RT_CLI_REPLAY_CODE_H

#include "cli/cli.h"
#include "cli/games.h"
#include "replay/replay.h"

/* Set the first three members; the rest start as zero. */
typedef struct rt_code_search {
    rt_words games;
    const char *data_dir;
    bool any_code;

    rt_found_games found; /* those that were named, and then the bundled ones */
    uint32_t named_count;
    uint64_t *hashes;
    RT_ARRAY(rt_rules *) rules; /* one for each of the replay's codes */
} rt_code_search;

/* Loads only what the user named, what is bundled, and what the data folder keeps by its hash. */
rt_result rt_find_code(rt_code_search *search, const rt_replay *replay, rt_error *error);
/* After rt_find_code. NULL if no game of that name has one. */
const char *rt_find_page(const rt_code_search *search, const rt_replay *replay);
void rt_code_search_free(rt_code_search *search);

#endif
