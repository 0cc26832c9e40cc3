/* roomtick copy */
#include "store/copy.h"
#include "cli/stored.h"
#include "server/key_file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sodium.h>
#include <stdio.h>
#include <sys/file.h>

enum { TIMEOUT_MS = 5000 };

static rt_result check_redis(const rt_redis_address *address, rt_error *error)
{
    redisContext *redis = rt_redis_connect(address, TIMEOUT_MS, error);
    rt_error warning;
    rt_result result = redis ? rt_redis_check(redis, address, &warning, error) : RT_ERROR_SYSTEM;
    if (result == RT_OK && warning.text[0])
        rt_complain(0, "%s", warning.text);
    redisFree(redis);
    return result;
}

int rt_command_copy(char **words)
{
    rt_stored_flags given = {0};
    rt_flag flags[RT_STORED_FLAG_COUNT];
    rt_describe_stored_flags(&given, flags);
    const rt_usage usage = {
        .synopsis = "copy --redis URL",
        .summary =
            "Copies a stopped server's database and key into a cluster that has no data yet.",
        .flags = flags,
        .flag_count = RT_LENGTH(flags),
    };
    rt_parse_flags(&usage, words);
    rt_redis_address address = rt_stored_redis(&given);
    const char *folder = rt_stored_folder(&given);
    /* The lock that a server holds; it lasts until this process ends. */
    if (flock(open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC), LOCK_EX | LOCK_NB) != 0)
        return rt_complain(RT_EXIT_FAILURE, "%s: %s", folder,
                           errno == EWOULDBLOCK ? "a server is using it; stop that first, or its "
                                                  "later writes would be left behind"
                                                : strerror(errno));
    bool has_key = rt_folder_has(folder, "server.key");
    rt_key_pair key = {0};
    rt_error error;
    rt_copied copied;
    bool done = (!has_key || rt_load_key(folder, &key, &error) == RT_OK) &&
                check_redis(&address, &error) == RT_OK &&
                rt_store_copy(folder, (rt_bytes){key.secret, has_key ? sizeof key.secret : 0},
                              &address, &copied, &error) == RT_OK;
    sodium_memzero(&key, sizeof key);
    if (!done)
        return rt_complain(RT_EXIT_FAILURE, "%s", error.text);
    if (!has_key)
        rt_complain(0, "%s has no server.key, so the cluster will not know its guests", folder);
    printf("copied to %s* at %s: records %" PRIu64 ", counters %" PRIu64 ", scores %" PRIu64
           ", ratings %" PRIu64 ", bans %" PRIu64 ", ledger records %" PRIu64 "%s\n",
           address.prefix, address.shown, copied.records, copied.counters, copied.scores,
           copied.ratings, copied.bans, copied.events, has_key ? ", and the server's key" : "");
    return 0;
}
