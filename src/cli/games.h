/* Turning what a user calls a game into its library and its page. */
#ifndef RT_CLI_GAMES_H
#define RT_CLI_GAMES_H

#include "base/memory.h"

#include <roomtick/server.h>

typedef struct rt_found_games {
    RT_ARRAY(rt_served_game) list;
    rt_arena paths;
} rt_found_games;

/* `name` is a library, a schema, a folder that holds one or has built one, or a bundled game; NULL
 * is every bundled game. A `web` folder beside it is its page, or `build/web` for TypeScript. */
rt_result rt_find_games(rt_found_games *found, const char *name, rt_error *error);
void rt_found_games_free(rt_found_games *found);

#endif
