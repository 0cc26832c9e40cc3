#include "cli/cli.h"

#include <roomtick/common.h>

#include <stdio.h>

static const struct command {
    const char *name, *summary;
    int (*run)(char **words);
} commands[] = {
    {"serve", "Serve games to browsers and native clients", rt_command_serve},
    {"admin", "List, move and reload the rooms of a running server", rt_command_admin},
    {"bots", "Play a game on a server with real clients", rt_command_bots},
    {"sim", "Run a server and its clients on virtual time", rt_command_sim},
    {"replay", "Describe, verify or watch a recorded room", rt_command_replay},
    {"gen", "Generate C and TypeScript from a schema", rt_command_gen},
    {"check", "Check a schema, and whether old clients survive it", rt_command_check},
    {"ledger", "Verify an exported ledger", rt_command_ledger},
    {"copy", "Copy stored data between a data folder and Redis", rt_command_copy},
};

static void print_help(FILE *out)
{
    fprintf(out, "Usage: roomtick COMMAND\n\n");
    for (size_t i = 0; i < RT_LENGTH(commands); i++)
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
        if (commands[i].run && strcmp(words[1], commands[i].name) == 0)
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
