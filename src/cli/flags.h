/* What flags share with the other ways of giving a setting. */
#ifndef RT_CLI_FLAGS_H
#define RT_CLI_FLAGS_H

#include "cli/cli.h"

#include <roomtick/common.h>

/* `name` is without its dashes, in any letter case, and may have `_` for `-`. NULL if there is no
 * such flag; `nearest` is then the name, without dashes, that may have been meant, or NULL. */
const rt_flag *rt_find_flag(const rt_usage *usage, const char *name, const char **nearest);
/* Keeps `value`, not a copy. An error calls the setting `shown`. */
rt_result rt_set_flag(const rt_flag *flag, const char *shown, const char *value, rt_error *error);
/* As rt_parse_flags, and sets the place in `given` of each flag that it finds. */
uint32_t rt_parse_flags_noting(const rt_usage *usage, char **words, bool *given);

#endif
