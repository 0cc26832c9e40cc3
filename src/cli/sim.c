#include "server/sim.h"

#include "base/random.h"
#include "base/text.h"
#include "cli/games.h"
#include "cli/load.h"
#include "server/asset_files.h"
#include "server/impure.h"
#include "server/library.h"

#include <stdio.h>
#include <stdlib.h>

/* A crash comes at one of the worker's next outputs, and so often in the middle of an event. */
enum { MOST_OUTPUTS_TO_LIVE = 40, LAST_CALM_US = 1000000 };

typedef struct sim_flags {
    rt_load load;
    rt_words settings;
    double workers, crashes, moves;
    bool unchecked;
} sim_flags;

static void print_log(rt_sim *sim, const char *line)
{
    (void)sim;
    fprintf(stderr, "%s\n", line);
}

static rt_result load_game(rt_sim *sim, const rt_served_game *served, const sim_flags *flags,
                           rt_error *error)
{
    rt_library library;
    if (rt_library_read(&library, served, error) != RT_OK)
        return RT_ERROR_INVALID;
    char calls[400];
    bool is_impure = !flags->unchecked && rt_find_impure_calls(library.bytes, calls, sizeof calls);
    if (is_impure)
        rt_complain(0,
                    "the rules call %s, which another run will not repeat; take time and random "
                    "numbers from the room",
                    calls);
    if (!flags->unchecked && rt_find_inexact_calls(library.bytes, calls, sizeof calls))
        rt_complain(0,
                    "note: the rules call %s, whose last bit differs between machines; see rt_sin",
                    calls);
    sim->stats->unrepeatable_rooms += is_impure;
    const rt_game *game = rt_library_open_file(served->library, error);
    if (game && rt_library_add_assets(&library, game->schema, flags->settings.items,
                                      flags->settings.count, error) != RT_OK)
        game = NULL;
    game = rt_game_with_assets(game, library.bytes);
    free((void *)library.bytes.data);
    rt_result result = game ? rt_sim_add_game(sim, game, error) : RT_ERROR_INVALID;
    for (uint32_t i = 0; result == RT_OK && i < flags->settings.count; i++)
        result = rt_lobby_set_option(sim->lobby, flags->settings.items[i], error);
    return result;
}

static rt_result connect_clients(rt_sim *sim, const rt_load *load, rt_client_desc desc,
                                 rt_mail_count *mail, rt_error *error)
{
    for (uint32_t i = 0; i < (uint32_t)load->clients; i++) {
        char name[24];
        snprintf(name, sizeof name, "bot %u", i + 1);
        desc.name = name;
        desc.game = rt_lobby_game(sim->lobby, 0)->schema->game;
        rt_count_mail(&desc, &mail[i]);
        rt_sim_client *client = rt_sim_connect(sim, &desc, error);
        if (!client)
            return RT_ERROR_INVALID;
        client->autoplays = true;
    }
    return RT_OK;
}

/* NULL if there are none. */
static const rt_lobby_room *pick_room(const rt_sim *sim, uint64_t *random)
{
    const rt_index *rooms = &rt_lobby_directory(sim->lobby)->rooms;
    const rt_indexed *room = rt_index_next(rooms, NULL);
    for (uint32_t skip = room ? rt_random_below(random, rooms->count) : 0; skip > 0; skip--)
        room = rt_index_next(rooms, room);
    return (const rt_lobby_room *)room;
}

/* Each fault falls somewhere in its own share of the time. */
static void run_with_faults(rt_sim *sim, const sim_flags *flags)
{
    uint64_t random = ~(uint64_t)flags->load.seed;
    uint64_t duration_us = (uint64_t)(flags->load.seconds * 1e6);
    uint64_t start_us = sim->now_us;
    uint32_t crashes = (uint32_t)flags->crashes;
    uint32_t count = crashes + (uint32_t)flags->moves;
    double share_us =
        (double)(duration_us - RT_MIN(duration_us / 4, LAST_CALM_US)) / RT_MAX(count, 1);
    for (uint32_t i = 0; i < count; i++) {
        rt_sim_run(sim,
                   start_us + (uint64_t)((i + rt_random_unit(&random)) * share_us) - sim->now_us);
        const rt_lobby_room *room = pick_room(sim, &random);
        bool is_crash = rt_random_below(&random, count - i) < crashes;
        crashes -= is_crash;
        if (is_crash)
            sim->workers[room ? room->route : 1].outputs_to_live =
                1 + rt_random_below(&random, MOST_OUTPUTS_TO_LIVE);
        else if (room)
            rt_sim_move(sim, room->entry.listing.id, 0);
    }
    rt_sim_run(sim, start_us + duration_us - sim->now_us);
}

static int report(const rt_sim *sim, bool json)
{
    rt_tally tally = {.is_simulated = true, .crashes = sim->crashes, .moves = sim->chores_done};
    for (uint32_t i = 0; i < sim->clients.count; i++)
        rt_tally_add(&tally, sim->clients.items[i]->client);
    uint64_t unrepeatable = 0;
    for (const rt_sim_worker *worker = sim->workers + 1; worker <= sim->workers + sim->desc.workers;
         worker++) {
        unrepeatable += worker->board->stats.unrepeatable_rooms;
        for (rt_room *room = rt_host_next_room(worker->host, NULL); room;
             room = rt_host_next_room(worker->host, room))
            tally.state_hash += rt_room_hash(room);
    }
    int status = rt_tally_print(&tally, json);
    return unrepeatable
               ? rt_complain(RT_EXIT_FAILURE, "the rules depend on more than their room, so a "
                                              "crash or a replay would change the match")
               : status;
}

int rt_command_sim(char **words)
{
    sim_flags given = {.workers = 2, .crashes = 1, .moves = 1};
    const rt_flag own[] = {
        {"--set", "GAME.OPTION=VALUE", "A default for new rooms; may be repeated",
         .texts = &given.settings},
        {"--workers", "N", "How many run rooms (2)", .number = &given.workers, .low = 1,
         .high = RT_MAX_WORKERS},
        {"--crashes", "N", "Of workers, at times that the seed picks (1)", .number = &given.crashes,
         .high = 1e6},
        {"--moves", "N", "Of rooms to another worker, likewise (1)", .number = &given.moves,
         .high = 1e6},
        {"--unchecked", NULL,
         "Do not run each tick twice to check that the rules are deterministic",
         .on = &given.unchecked},
    };
    rt_flag flags[RT_LOAD_FLAG_COUNT + RT_LENGTH(own)];
    rt_load_flags(&given.load, flags);
    memcpy(flags + RT_LOAD_FLAG_COUNT, own, sizeof own);
    rt_usage usage = {
        "sim GAME",
        "Runs a server and random players in one process, on virtual time. One seed gives one run.",
        1,
        1,
        flags,
        RT_LENGTH(flags)};
    rt_parse_flags(&usage, words);
    rt_client_desc desc = rt_load_desc(&given.load);

    rt_sim *sim = rt_sim_create(&(rt_sim_desc){(uint64_t)given.load.seed, (uint32_t)given.workers,
                                               .checks_determinism = !given.unchecked});
    sim->log = print_log;
    rt_mail_count *mail = RT_NEW(rt_mail_count, (size_t)given.load.clients);
    rt_found_games found = {0};
    rt_error error;
    rt_forbid_exit(true);
    bool started = rt_find_games(&found, words[0], &error) == RT_OK &&
                   load_game(sim, found.list.items, &given, &error) == RT_OK &&
                   connect_clients(sim, &given.load, desc, mail, &error) == RT_OK;
    if (started)
        run_with_faults(sim, &given);
    int status =
        started ? report(sim, given.load.json) : rt_complain(RT_EXIT_FAILURE, "%s", error.text);
    rt_sim_destroy(sim);
    rt_forbid_exit(false);
    free(mail);
    rt_found_games_free(&found);
    free((void *)given.settings.items);
    return status;
}
