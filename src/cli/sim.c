#include "server/sim.h"

#include "base/random.h"
#include "base/text.h"
#include "cli/flags.h"
#include "cli/games.h"
#include "cli/storm.h"
#include "server/asset_files.h"
#include "server/impure.h"
#include "server/library.h"

#include <stdio.h>
#include <stdlib.h>

enum { LAST_CALM_US = 1000000 };

typedef struct sim_flags {
    rt_load load;
    rt_client_desc client;
    rt_words settings;
    double workers, crashes, moves, storms;
    bool unchecked;
} sim_flags;

static void print_log(rt_sim *sim, const char *line)
{
    (void)sim;
    fprintf(stderr, "%s\n", line);
}

/* `is_impure` is set if the rules call what another run will not repeat. */
static const rt_game *load_game(const rt_served_game *served, const sim_flags *flags,
                                bool *is_impure, rt_error *error)
{
    rt_library library;
    if (rt_library_read(&library, served, error) != RT_OK)
        return NULL;
    char calls[400];
    *is_impure = !flags->unchecked && rt_find_impure_calls(library.bytes, calls, sizeof calls);
    if (*is_impure)
        rt_complain(0,
                    "the rules call %s, which another run will not repeat; take time and random "
                    "numbers from the room",
                    calls);
    if (!flags->unchecked && rt_find_inexact_calls(library.bytes, calls, sizeof calls))
        rt_complain(0,
                    "note: the rules call %s, whose last bit differs between machines; see rt_sin",
                    calls);
    const rt_game *game = rt_library_open_file(served->library, error);
    if (game && rt_library_add_assets(&library, game->schema, flags->settings.items,
                                      flags->settings.count, error) != RT_OK)
        game = NULL;
    game = rt_game_with_assets(game, library.bytes);
    free((void *)library.bytes.data);
    return game;
}

static rt_result add_game(rt_sim *sim, const rt_game *game, const sim_flags *flags, rt_error *error)
{
    rt_result result = rt_sim_add_game(sim, game, error);
    for (uint32_t i = 0; result == RT_OK && i < flags->settings.count; i++)
        result = rt_sim_set_option(sim, flags->settings.items[i], error);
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
        const rt_lobby_room *room = rt_sim_pick_room(sim, &random);
        bool is_crash = rt_random_below(&random, count - i) < crashes;
        crashes -= is_crash;
        if (is_crash)
            rt_sim_crash_soon(sim, room ? room->route : 1, &random);
        else if (room)
            rt_sim_move(sim, room->entry.listing.id, 0);
    }
    rt_sim_run(sim, start_us + duration_us - sim->now_us);
}

static int complain_of_rules(void)
{
    return rt_complain(RT_EXIT_FAILURE, "the rules depend on more than their room, so a crash or a "
                                        "replay would change the match");
}

static int report(const rt_sim *sim, bool json)
{
    rt_tally tally = {.is_simulated = true,
                      .crashes = sim->crashes,
                      .moves = sim->chores_done,
                      .state_hash = rt_sim_hash(sim)};
    for (uint32_t i = 0; i < sim->clients.count; i++)
        rt_tally_add(&tally, sim->clients.items[i]->client);
    int status = rt_tally_print(&tally, json);
    return rt_sim_unrepeatable_rooms(sim) ? complain_of_rules() : status;
}

static void put_quoted(FILE *out, const char *flag, const char *word)
{
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=.,/";
    const char *quote = *word && !word[strspn(word, plain)] ? "" : "'";
    fprintf(out, "%s %s", flag, quote);
    for (; *word; word++)
        if (*word == '\'')
            fputs("'\\''", out);
        else
            fputc(*word, out);
    fputs(quote, out);
}

/* Release with free(). */
static char *command_for_one_storm(const char *game, const sim_flags *flags)
{
    char *text = NULL;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    RT_ASSERT(out, "out of memory");
    put_quoted(out, "roomtick sim", game);
    fprintf(out, " --clients %.0f --seconds %.15g%s", flags->load.clients, flags->load.seconds,
            flags->unchecked ? " --unchecked" : "");
    if (flags->load.options)
        put_quoted(out, " --options", flags->load.options);
    for (uint32_t i = 0; i < flags->settings.count; i++)
        put_quoted(out, " --set", flags->settings.items[i]);
    fputs(" --storm 1 --seed", out);
    fclose(out);
    return text;
}

/* `typed` is what the user called the game, if anything. */
static int run_storms(const rt_game *game, const char *name, const char *typed,
                      const sim_flags *flags)
{
    const rt_load *load = &flags->load;
    char *command = command_for_one_storm(typed ? typed : name, flags);
    int status = rt_storm_run_series(
        (rt_storm_desc){game, flags->settings, load->options, (uint32_t)load->clients,
                        load->seconds, .unchecked = flags->unchecked},
        name,
        &(rt_storm_series){(uint64_t)load->seed, (uint64_t)flags->storms, command, load->json});
    free(command);
    return status;
}

static int simulate(const rt_served_game *served, const char *typed, const sim_flags *flags)
{
    rt_error error;
    bool is_impure;
    const rt_game *game = load_game(served, flags, &is_impure, &error);
    if (!game)
        return rt_complain(RT_EXIT_FAILURE, "%s", error.text);
    rt_sim *sim = rt_sim_create(&(rt_sim_desc){(uint64_t)flags->load.seed, (uint32_t)flags->workers,
                                               .checks_determinism = !flags->unchecked});
    sim->log = print_log;
    sim->stats->unrepeatable_rooms = is_impure;
    rt_mail_count *mail = RT_NEW(rt_mail_count, (size_t)flags->load.clients);
    int status;
    if (add_game(sim, game, flags, &error) != RT_OK ||
        connect_clients(sim, &flags->load, flags->client, mail, &error) != RT_OK) {
        status = rt_complain(RT_EXIT_FAILURE, "%s", error.text);
    } else if (flags->storms == 0) {
        run_with_faults(sim, flags);
        status = report(sim, flags->load.json);
    } else {
        status = is_impure
                     ? complain_of_rules()
                     : run_storms(game, rt_lobby_game(sim->lobby, 0)->schema->game, typed, flags);
    }
    rt_sim_destroy(sim);
    free(mail);
    return status;
}

/* Exits if `given` has one of them. */
static void refuse_what_a_storm_picks(const rt_usage *usage, const bool *given)
{
    static const char *const picked[] = {"transport", "net", "workers", "crashes", "moves"};
    for (size_t i = 0; i < RT_LENGTH(picked); i++)
        if (given[rt_find_flag(usage, picked[i], NULL) - usage->flags])
            exit(rt_complain(RT_EXIT_USAGE, "leave out --%s: with --storm, each seed picks its own",
                             picked[i]));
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
        {"--storm", "N", "Try so many seeds with every fault; without GAME, on each bundled one",
         .number = &given.storms, .low = 1, .high = 1e9},
    };
    rt_flag flags[RT_LOAD_FLAG_COUNT + RT_LENGTH(own)];
    rt_load_flags(&given.load, flags);
    memcpy(flags + RT_LOAD_FLAG_COUNT, own, sizeof own);
    rt_usage usage = {
        "sim GAME",
        "Runs a server and random players in one process, on virtual time. One seed gives one run.",
        0,
        1,
        flags,
        RT_LENGTH(flags)};
    bool was_given[RT_LENGTH(flags)] = {0};
    if (rt_parse_flags_noting(&usage, words, was_given) == 0 && given.storms == 0)
        exit(rt_complain(RT_EXIT_USAGE, "write `roomtick %s`; --help says more", usage.synopsis));
    if (given.storms > 0)
        refuse_what_a_storm_picks(&usage, was_given);
    given.client = rt_load_desc(&given.load);

    rt_found_games found = {0};
    rt_error error;
    int status = rt_find_games(&found, words[0], &error) == RT_OK
                     ? 0
                     : rt_complain(RT_EXIT_FAILURE, "%s", error.text);
    rt_forbid_exit(true);
    for (uint32_t i = 0; i < found.list.count; i++)
        status |= simulate(&found.list.items[i], words[0], &given);
    rt_forbid_exit(false);
    rt_found_games_free(&found);
    free((void *)given.settings.items);
    return status;
}
