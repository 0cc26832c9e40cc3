/* Where the commands that work on stored data find it. */
#ifndef RT_CLI_STORED_H
#define RT_CLI_STORED_H

#include "cli/cli.h"
#include "store/redis.h"

typedef struct rt_stored_flags {
    const char *data_dir, *redis_url, *password_file, *cluster;
} rt_stored_flags;

/* Four entries of an array of rt_flag. */
#define RT_STORED_FLAGS(given)                                                                \
    {"--data", "DIR", "The server's data folder (roomtick-data)", .text = &(given).data_dir}, \
        {"--redis", "URL", "The cluster's Redis", .text = &(given).redis_url},                \
        {"--redis-password", "FILE", "Its password, if the URL has none",                     \
         .text = &(given).password_file},                                                     \
    {                                                                                         \
        "--cluster", "NAME", "Which of its clusters (main)", .text = &(given).cluster         \
    }

/* These exit with one line for a mistake. The folder is one that has a database. */
rt_redis_address rt_stored_redis(const rt_stored_flags *given);
const char *rt_stored_folder(const rt_stored_flags *given);
bool rt_folder_has(const char *folder, const char *name);

#endif
