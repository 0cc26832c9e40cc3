/* What the scripts in web/tools/game ask of this program. */
#include "cli/cli.h"
#include "net/files.h"
#include "schema/generate.h"
#include "server/impure.h"
#include "server/library.h"
#include "testing/runner.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>

/* The scripts preload AddressSanitizer, which starts at the first allocation. Were that one inside
 * a library's constructor, under the C library's lock on locales, the lock would be left broken and
 * a later `strerror` or `exit` would hang. This runs before any constructor. */
static void allocate_first(void)
{
    void *volatile block = malloc(1);
    free(block);
}
__attribute__((section(".preinit_array"),
               used)) static void (*const at_start)(void) = allocate_first;

static void expect_words(char **words, uint32_t count)
{
    uint32_t given = 0;
    while (words[given])
        given++;
    if (given != count)
        exit(rt_complain(RT_EXIT_USAGE, "that is only for Roomtick's own scripts"));
}

/* The library's path is a scratch one, and would only distract. */
static void load(const char *path)
{
    rt_error error;
    if (rt_library_open_file(path, &error))
        return;
    const char *named = strstr(error.text, path);
    fprintf(stderr, "the library: %s\n", named ? named + strlen(path) + strlen(": ") : error.text);
    exit(RT_EXIT_FAILURE);
}

int rt_command_try_library(char **words)
{
    expect_words(words, 1);
    load(words[0]);
    rt_bytes file;
    if (!rt_read_file(words[0], RT_MAX_LIBRARY_BYTES, &file))
        return RT_EXIT_FAILURE;
    char names[200];
    if (rt_find_impure_calls(file, names, sizeof names))
        rt_complain(0,
                    "warning: the rules call %s, so a room cannot be recovered or replayed; take "
                    "time and random numbers from the room",
                    names);
    if (rt_find_inexact_calls(file, names, sizeof names))
        rt_complain(0,
                    "warning: the rules call %s, whose last bit differs between machines; see "
                    "rt_sin and its kin",
                    names);
    free((void *)file.data);
    return 0;
}

int rt_command_try_schema(char **words)
{
    expect_words(words, 1);
    rt_bytes source = rt_bytes_of_text(words[0]);
    rt_error error;
    rt_schema *schema = rt_schema_parse(source, "schema", &error);
    bool is_good = schema && rt_check_generated_names(schema, source, "schema", &error) == RT_OK;
    if (!is_good)
        fprintf(stderr, "%s\n", error.text);
    rt_schema_destroy(schema);
    return is_good ? 0 : RT_EXIT_FAILURE;
}

int rt_command_run_tests(char **words)
{
    expect_words(words, 3);
    load(words[0]);
    return rt_run_tests(words[1], (unsigned)strtoul(words[2], NULL, 10)) ? 0 : RT_EXIT_FAILURE;
}

int rt_command_serve_for_dev(char **words)
{
    prctl(PR_SET_PDEATHSIG, SIGINT);
    return rt_command_serve(words);
}
