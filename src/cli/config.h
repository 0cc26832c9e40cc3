/* A command's flags as settings that may also come from the environment and from an INI file. The
 * flag --max-load is ROOMTICK_MAX_LOAD in the first, and `max-load` in the second.
 *
 * Take the command line first, then the environment, then the file. Each counts only for what those
 * before it left unset, except that all of their values for --set count, the first source's last.
 */
#ifndef RT_CLI_CONFIG_H
#define RT_CLI_CONFIG_H

#include "cli/flags.h"

#include <stdio.h>

enum { RT_MAX_SETTINGS = 64, RT_MAX_CONFIG_BYTES = 1 << 20, RT_MAX_CONFIG_LINE_BYTES = 8192 };

typedef enum rt_config_source {
    RT_UNSET,
    RT_FROM_FILE,
    RT_FROM_ENVIRONMENT,
    RT_FROM_COMMAND_LINE
} rt_config_source;

/* Start with {.usage = ...}. */
typedef struct rt_config {
    const rt_usage *usage;
    rt_config_source sources[RT_MAX_SETTINGS]; /* by flag */
    rt_arena texts;                            /* which the flags' values point into */
} rt_config;

/* Words that are no flags count as values of `--game`. Exits as rt_parse_flags does. */
void rt_config_take_words(rt_config *config, char **words);
rt_result rt_config_take_environment(rt_config *config, char *const *variables, rt_error *error);
/* Relative paths in it start at the folder of `path`. */
rt_result rt_config_take_file(rt_config *config, const char *path, rt_bytes file, rt_error *error);

/* All that is set, as an INI file, without the password of any URL. */
void rt_config_print(const rt_config *config, FILE *out);
/* Also releases the flags' lists. */
void rt_config_free(rt_config *config);

#endif
