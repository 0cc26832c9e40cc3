/* Measures the store on a real disk, `store EMPTY_FOLDER [SCORES]`, or on a Redis that nothing else
 * uses, `store redis://HOST:PORT [SCORES]`. There it leaves its data in the cluster "bench". */
#include "base/random.h"
#include "store_requests.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

enum { SAMPLES = 2000, UPDATES = 100000, PACED_PER_SECOND = 5000 };

enum { VERB_FLOOD = 20000, VERB_SINGLES = 1000 };

static const request_kind score = {.verb = RT_STORE_SCORE};
static uint64_t chance = 2;

static double ms_since(int64_t start_ns)
{
    return (double)(now_ns() - start_ns) / NS_PER_MS;
}

static void report(const char *name, durations *waits)
{
    printf("%-40s median %.3f ms, 99%% %.3f ms\n", name, durations_percentile_ms(waits, 50),
           durations_percentile_ms(waits, 99));
    waits->count = 0;
}

static void flood(rt_store *store, const char *name, uint32_t count, uint32_t among)
{
    int64_t start_ns = now_ns();
    ask_many(store, &score, count, among);
    printf("%-40s %.0f a second\n", name, count / ms_since(start_ns) * 1000);
}

static void pace(rt_store *store, uint32_t among, durations *waits)
{
    int64_t start_ns = now_ns();
    uint32_t count = 4 * PACED_PER_SECOND;
    for (uint32_t sent = 0, answered = 0; answered < count; answered += collect(store, 1, waits))
        for (; sent < count && sent < ms_since(start_ns) * PACED_PER_SECOND / 1000; sent++)
            submit_typical(store, &score, rt_random_below(&chance, among));
    report("wait at 5,000 changed scores a second", waits);
}

static void sample(rt_store *store, rt_store_verb verb, uint32_t rows, uint32_t among,
                   durations *waits)
{
    rt_store_request request = about(verb, rt_random_below(&chance, among));
    request.rank = rt_random_below(&chance, among);
    request.count = rows;
    submit(store, request);
    collect(store, -1, waits);
}

/* What Redis has spent since it started. */
typedef struct costs {
    double commands, cpu_us, bytes;
} costs;

static double info_number(const redisReply *info, const char *label)
{
    const char *found = strstr((const char *)rt_redis_bytes(info).data, label);
    require(found, "Redis does not show its costs");
    return strtod(found + strlen(label), NULL);
}

static costs costs_so_far(redisContext *redis)
{
    redisReply *info = redisCommand(redis, "INFO");
    costs spent = {info_number(info, "total_commands_processed:"),
                   1e6 * (info_number(info, "used_cpu_sys:") + info_number(info, "used_cpu_user:")),
                   info_number(info, "used_memory:")};
    freeReplyObject(info);
    return spent;
}

static void cost_each_verb(rt_store *store, redisContext *redis, uint32_t among)
{
    printf("\n%-18s %-46s %s\n%-18s %10s %10s %10s %10s   %10s %10s %10s\n", "", "many at once",
           "alone", "", "a second", "commands", "Redis us", "bytes kept", "commands", "Redis us",
           "median ms");
    among = RT_MIN(among, VERB_FLOOD);
    for (const request_kind *kind = request_kinds; kind->name; kind++) {
        uint32_t count = kind->rows ? VERB_FLOOD / 4 : VERB_FLOOD;
        costs before = costs_so_far(redis);
        int64_t start_ns = now_ns();
        ask_many(store, kind, count, among);
        double per_second = count / ms_since(start_ns) * 1000;
        costs between = costs_so_far(redis);
        durations waits = {0};
        for (uint32_t sent = 0; sent < VERB_SINGLES; sent++) {
            submit_typical(store, kind, rt_random_below(&chance, among));
            while (!collect(store, -1, &waits))
                ;
        }
        costs after = costs_so_far(redis);
        printf("%-18s %10.0f %10.1f %10.1f %10.0f   %10.1f %10.1f %10.3f\n", kind->name, per_second,
               (between.commands - before.commands) / count,
               (between.cpu_us - before.cpu_us) / count, (between.bytes - before.bytes) / count,
               (after.commands - between.commands) / VERB_SINGLES,
               (after.cpu_us - between.cpu_us) / VERB_SINGLES, durations_percentile_ms(&waits, 50));
        free(waits.ns);
    }
}

static void restart(const char *folder, bool cold, uint32_t scores)
{
    char path[4096];
    snprintf(path, sizeof path, "%s/roomtick.db", folder);
    durations starts = {0}, ranks = {0};
    for (int i = 0; i < 9; i++) {
        int file = open(path, O_RDONLY);
        if (cold)
            posix_fadvise(file, 0, 0, POSIX_FADV_DONTNEED);
        close(file);
        int64_t start_ns = now_ns();
        rt_store *store = open_store((rt_store_desc){.folder = folder});
        durations_add(&starts, now_ns() - start_ns);
        sample(store, RT_STORE_AROUND, 0, scores, &ranks);
        rt_store_close(store);
    }
    report(cold ? "start, file not in the system's cache" : "start", &starts);
    report("  and the first rank", &ranks);
    free(starts.ns);
    free(ranks.ns);
}

int main(int count, char **arguments)
{
    require(count > 1, "usage: store EMPTY_FOLDER|REDIS_URL [SCORES]");
    setvbuf(stdout, NULL, _IOLBF, 0);
    uint32_t scores = count > 2 ? parse_number(arguments[2], 1, 100000000) : 1000000;
    rt_redis_address address;
    rt_error error;
    redisContext *redis = NULL;
    if (strstr(arguments[1], "://")) {
        require(rt_redis_parse(&address, arguments[1], "bench", &error) == RT_OK, error.text);
        redis = rt_redis_connect(&address, 60000, &error);
        require(redis, error.text);
    }
    rt_store *store = open_store(
        (rt_store_desc){.folder = arguments[1], .redis = redis ? &address : NULL, .node = "bench"});
    durations waits = {0};
    flood(store, "new scores", scores, 0);
    if (redis)
        printf("%-40s %.0f MiB\n", "Redis's memory", costs_so_far(redis).bytes / (1 << 20));
    flood(store, "changed scores", UPDATES, scores);
    pace(store, scores, &waits);
    static const struct {
        const char *name;
        rt_store_verb verb;
        uint32_t rows;
    } reads[] = {{"a player's rank", RT_STORE_AROUND, 0},
                 {"11 around a player", RT_STORE_AROUND, 11},
                 {"a page of 100", RT_STORE_PAGE, 100}};
    for (size_t read = 0; read < RT_LENGTH(reads); read++) {
        for (int i = 0; i < SAMPLES; i++)
            sample(store, reads[read].verb, reads[read].rows, scores, &waits);
        report(reads[read].name, &waits);
    }
    free(waits.ns);
    if (redis)
        cost_each_verb(store, redis, scores);
    rt_store_close(store);
    for (int cold = 0; !redis && cold < 2; cold++)
        restart(arguments[1], cold, scores);
    redisFree(redis);
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    printf("%-40s %ld MiB\n", "peak memory", usage.ru_maxrss / 1024);
}
