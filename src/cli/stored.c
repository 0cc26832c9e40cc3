#include "cli/stored.h"

#include "server/trust.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

void rt_describe_stored_flags(rt_stored_flags *given, rt_flag flags[RT_STORED_FLAG_COUNT])
{
    const rt_flag described[RT_STORED_FLAG_COUNT] = {
        {"--data", "DIR", "The server's data folder (roomtick-data)", .text = &given->data_dir},
        {"--redis", "URL", "The cluster's Redis", .text = &given->redis_url},
        {"--redis-password", "FILE", "Its password, if the URL has none",
         .text = &given->password_file},
        {"--cluster", "NAME", "Which of its clusters (main)", .text = &given->cluster},
    };
    memcpy(flags, described, sizeof described);
}

rt_redis_address rt_stored_redis(const rt_stored_flags *given)
{
    if (!given->redis_url)
        exit(rt_complain(RT_EXIT_USAGE, "name the Redis with --redis redis://HOST:PORT"));
    rt_error error;
    char *whole = given->password_file ? rt_url_with_password(given->redis_url, "--redis-password",
                                                              given->password_file, &error)
                                       : rt_duplicate(given->redis_url, strlen(given->redis_url));
    rt_redis_address address;
    bool good = whole && rt_redis_parse(&address, whole, given->cluster, &error) == RT_OK;
    free(whole);
    if (!good)
        exit(rt_complain(RT_EXIT_USAGE, "%s", error.text));
    return address;
}

bool rt_folder_has(const char *folder, const char *name)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    return access(path, F_OK) == 0;
}

const char *rt_stored_folder(const rt_stored_flags *given)
{
    const char *folder = given->data_dir ? given->data_dir : "roomtick-data";
    if (!rt_folder_has(folder, "roomtick.db"))
        exit(rt_complain(RT_EXIT_FAILURE,
                         "cannot find %s/roomtick.db; name the server's folder with --data",
                         folder));
    return folder;
}
