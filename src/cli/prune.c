/* roomtick prune */
#include "cli/stored.h"
#include "net/now.h"
#include "store/store.h"

#include <inttypes.h>
#include <poll.h>
#include <stdio.h>
#include <unistd.h>

enum { ANSWER_WAIT_MS = 30000 };

static rt_store_answer prune_some(rt_store *store, int64_t days)
{
    rt_store_answer answer = {.status = RT_STORE_AWAY};
    uint64_t tag;
    rt_store_submit(store, 0, &(rt_store_request){RT_STORE_PRUNE, .amount = days}, rt_unix_ms());
    poll(&(struct pollfd){rt_store_descriptor(store), POLLIN, 0}, 1, ANSWER_WAIT_MS);
    rt_store_collect(store, &tag, &answer);
    return answer;
}

int rt_command_prune(char **words)
{
    rt_stored_flags given = {0};
    double days = -1;
    rt_flag flags[1 + RT_STORED_FLAG_COUNT] = {
        {"--days", "N", "Keep those that ended in the last N days", .number = &days, .high = 36500},
    };
    rt_describe_stored_flags(&given, flags + 1);
    const rt_usage usage = {
        .synopsis = "prune --days N",
        .summary = "Deletes the daily and weekly leaderboards of the past. Servers may be running.",
        .flags = flags,
        .flag_count = RT_LENGTH(flags),
    };
    rt_parse_flags(&usage, words);
    bool in_redis = given.redis_url || given.password_file || given.cluster;
    if (days < 0)
        return rt_complain(RT_EXIT_USAGE, "say how many days to keep, as in --days 90");
    if (in_redis && given.data_dir)
        return rt_complain(RT_EXIT_USAGE, "give either --data or --redis");
    rt_redis_address address = in_redis ? rt_stored_redis(&given) : (rt_redis_address){0};
    rt_store_desc desc = {in_redis ? NULL : rt_stored_folder(&given),
                          .redis = in_redis ? &address : NULL, .node = "prune"};
    rt_error error;
    rt_store *store = rt_store_open(&desc, &error);
    if (!store)
        return rt_complain(RT_EXIT_FAILURE, "%s", error.text);
    uint64_t dropped = 0;
    rt_store_answer answer;
    do {
        uint64_t start_us = rt_now_us();
        answer = prune_some(store, (int64_t)days);
        dropped += answer.total;
        usleep(answer.amount ? rt_now_us() - start_us : 0); /* a running server's turn to write */
    } while (answer.amount);
    rt_store_close(store);
    if (answer.status != RT_STORE_OK)
        return rt_complain(RT_EXIT_FAILURE, "%s", rt_store_status_text(answer.status));
    printf("past leaderboards deleted: %" PRIu64 "\n", dropped);
    return 0;
}
