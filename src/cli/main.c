#include "cli/cli.h"

#include <roomtick/common.h>

#include <stdio.h>

static const struct command {
    const char *name, *summary;
    int (*run)(char **words);
} commands[] = {
    {"new", "Start a game in a new folder", rt_command_new},
    {"dev", "Serve a game, and reload it into the running rooms on each save", rt_command_dev},
    {"test", "Run a game's tests", rt_command_test},
    {"build", "Build a game's library, WebAssembly and page", rt_command_build},
    {"serve", "Serve games to browsers and native clients", rt_command_serve},
    {"admin", "List, move and reload the rooms of a running server", rt_command_admin},
    {"bots", "Play a game on a server with real clients", rt_command_bots},
    {"sim", "Run a server and its clients on virtual time", rt_command_sim},
    {"replay", "Describe, verify or watch a recorded room", rt_command_replay},
    {"gen", "Generate C and TypeScript from a schema", rt_command_gen},
    {"check", "Check a schema, and whether old clients survive it", rt_command_check},
    {"ledger", "Export a server's ledger, or verify an export offline", rt_command_ledger},
    {"copy", "Copy a data folder's stored data into Redis", rt_command_copy},
    {"prune", "Drop the leaderboards of past days and weeks", rt_command_prune},
    {"--run-tests", NULL, rt_command_run_tests},
    {"--serve-for-dev", NULL, rt_command_serve_for_dev},
    {"--try-library", NULL, rt_command_try_library},
    {"--try-schema", NULL, rt_command_try_schema},
};

static void print_help(FILE *out)
{
    fprintf(out, "Usage: roomtick COMMAND\n\n");
    for (size_t i = 0; i < RT_LENGTH(commands); i++)
        if (commands[i].summary)
            fprintf(out, "  %-8s%s\n", commands[i].name, commands[i].summary);
    fprintf(out, "\n`roomtick COMMAND --help` lists a command's flags.\n");
}

int main(int count, char **words)
{
    if (count < 2) {
        print_help(stderr);
        return RT_EXIT_USAGE;
    }
    for (size_t i = 0; i < RT_LENGTH(commands); i++)
        if (strcmp(words[1], commands[i].name) == 0)
            return commands[i].run(words + 2);
    if (strcmp(words[1], "--version") == 0)
        printf("roomtick %s\n", RT_VERSION);
    else if (strcmp(words[1], "--help") == 0 || strcmp(words[1], "-h") == 0 ||
             strcmp(words[1], "help") == 0)
        print_help(stdout);
    else
        return rt_complain(RT_EXIT_USAGE, "there is no command `%s`; --help lists them", words[1]);
    return 0;
}
