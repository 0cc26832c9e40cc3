/* Where the commands that work on stored data find it. */
#ifndef RT_CLI_STORED_H
#define RT_CLI_STORED_H

#include "cli/cli.h"
#include "store/redis.h"

typedef struct rt_stored_flags {
    const char *data_dir, *redis_url, *password_file, *cluster;
} rt_stored_flags;

enum { RT_STORED_FLAG_COUNT = 4 };

void rt_describe_stored_flags(rt_stored_flags *given, rt_flag flags[RT_STORED_FLAG_COUNT]);

/* These exit with one line for a mistake. The folder is one that has a database. */
rt_redis_address rt_stored_redis(const rt_stored_flags *given);
const char *rt_stored_folder(const rt_stored_flags *given);
bool rt_folder_has(const char *folder, const char *name);

#endif
