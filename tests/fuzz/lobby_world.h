/* A game with options and listed state of each kind, for the fuzzers of the lobby. */
#ifndef RT_TESTS_FUZZ_LOBBY_WORLD_H
#define RT_TESTS_FUZZ_LOBBY_WORLD_H

#include "lobby/lobbying.h"
#include "server/sim.h"

#include <stdlib.h>

static inline rt_sim *start_lobby(void)
{
    static const rt_game game = {
        RT_GAME_ABI,
        "game g\ntick none\nspectators 1\nmatch 1 a vs 2 b, backfill, bots after 1s\n"
        "enum E { x, y }\nstruct P { u: int 0..3; v: bool }\n"
        "options { e: E; i: int -5..5; f: float 0..4 step 1/4; t: text max 5; b: bool; p: P\n"
        "  s: int 0..9 server }\n"
        "state { r: int 0..9 listed; w: text max 3 listed; l: list max 2 of P listed\n"
        "  d: bytes max 4 listed; q: P listed; h: bool }\n",
        NULL};
    rt_sim *sim = rt_sim_create(&(rt_sim_desc){.seed = 1, .workers = 2});
    RT_ASSERT(rt_sim_add_game(sim, &game, NULL) == RT_OK, "the game loads");
    return sim;
}

#endif
