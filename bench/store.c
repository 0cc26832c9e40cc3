/* Measures the store on a real disk, `store EMPTY_FOLDER [SCORES]`, or on a Redis that nothing else
 * uses, `store redis://HOST:PORT [SCORES]`. There it leaves its data in the cluster "bench". */
#include "store/store.h"
#include "base/random.h"
#include "native/common.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

enum { SAMPLES = 2000, IN_FLIGHT = 4096, UPDATES = 100000, PACED_PER_SECOND = 5000 };

enum { VERB_FLOOD = 20000, VERB_SINGLES = 1000, ROOM_PLAYERS = 4, SETTLE_EVERY = 64 };

static uint64_t chance = 1, receipts;
static rt_notary notary;

static double ms_since(int64_t start_ns)
{
    return (double)(now_ns() - start_ns) / NS_PER_MS;
}

static rt_store_request about(rt_store_verb verb, uint32_t player)
{
    rt_store_request request = {.verb = verb, .game = "bench", .key = "points", .text = "Somebody"};
    unsigned long long id = rt_mix(player);
    snprintf(request.player, sizeof request.player, "guest:%016llx%016llx", id, ~id);
    return request;
}

static void submit(rt_store *store, rt_store_request request)
{
    require(rt_store_submit(store, now_ns(), &request, 0) == RT_STORE_OK, "a request was refused");
}

/* Every score moves its player, and carries a receipt that is settled later. */
static void submit_score(rt_store *store, uint32_t player)
{
    rt_store_request request = about(RT_STORE_SCORE, player);
    request.board.policy = RT_BOARD_LATEST;
    request.amount = rt_random_below(&chance, 10000000);
    request.once = (rt_once){1, 0, receipts++};
    submit(store, request);
    if (receipts % IN_FLIGHT == 0)
        submit(store, (rt_store_request){.verb = RT_STORE_SETTLE, .once = request.once});
}

static uint32_t collect(rt_store *store, int timeout_ms, durations *waits)
{
    poll(&(struct pollfd){rt_store_descriptor(store), POLLIN, 0}, 1, timeout_ms);
    uint32_t count = 0;
    uint64_t sent_ns;
    for (rt_store_answer answer; rt_store_collect(store, &sent_ns, &answer);) {
        require(answer.status <= RT_STORE_CONFLICT, rt_store_status_text(answer.status));
        count += answer.verb != RT_STORE_SETTLE;
        if (waits)
            durations_add(waits, now_ns() - (int64_t)sent_ns);
    }
    return count;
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
    for (uint32_t sent = 0, answered = 0; answered < count; answered += collect(store, -1, NULL))
        for (; sent < count && sent - answered < IN_FLIGHT; sent++)
            submit_score(store, among ? rt_random_below(&chance, among) : sent);
    printf("%-40s %.0f a second\n", name, count / ms_since(start_ns) * 1000);
}

static void pace(rt_store *store, uint32_t among, durations *waits)
{
    int64_t start_ns = now_ns();
    uint32_t count = 4 * PACED_PER_SECOND;
    for (uint32_t sent = 0, answered = 0; answered < count; answered += collect(store, 1, waits))
        for (; sent < count && sent < ms_since(start_ns) * PACED_PER_SECOND / 1000; sent++)
            submit_score(store, rt_random_below(&chance, among));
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

/* A batch that makes one record for each player of a room. */
static rt_bytes ledger_batch(const rt_store_row *players)
{
    static rt_writer batch;
    static const uint8_t update[200];
    batch.bits = 0;
    for (uint32_t seat = 0; seat < ROOM_PLAYERS; seat++) {
        rt_write_entry_head(&batch, &(rt_entry){.kind = RT_ENTRY_UPDATE, .seat = seat});
        rt_write_blob(&batch, RT_BYTES_OF(update));
        rt_write_entry_head(&batch, &(rt_entry){.kind = RT_ENTRY_PLAYER, .seat = seat});
        rt_write_blob(&batch, rt_bytes_of_text(players[seat].player));
    }
    return rt_written(&batch);
}

/* As a room asks: a write has a receipt, and its share of settling them. */
static void submit_typical(rt_store *store, rt_store_verb verb, uint32_t rows, uint32_t among)
{
    static const uint8_t record[256];
    rt_store_row players[ROOM_PLAYERS] = {0};
    rt_store_request request = about(verb, rt_random_below(&chance, RT_MIN(among, VERB_FLOOD)));
    for (uint32_t i = 0, first = rt_random_below(&chance, among); i < ROOM_PLAYERS; i++) {
        rt_store_request other = about(verb, first + i);
        RT_SET_TEXT(players[i].player, other.player);
        players[i].team = players[i].placing = i;
    }
    request.rows = players;
    request.row_count = verb == RT_STORE_RATE || verb == RT_STORE_RATINGS ? ROOM_PLAYERS : 0;
    request.value = verb == RT_STORE_APPEND  ? ledger_batch(players)
                    : verb == RT_STORE_WRITE ? RT_BYTES_OF(record)
                                             : (rt_bytes){0};
    request.board.policy = RT_BOARD_LATEST;
    request.amount = 1 + rt_random_below(&chance, verb == RT_STORE_SPEND ? 10 : 10000000);
    request.rank = rt_random_below(&chance, RT_MIN(among, VERB_FLOOD));
    request.count = rows;
    request.until_ms = verb == RT_STORE_CLAIM;
    if (verb == RT_STORE_EVENTS)
        request.player[0] = '\0';
    if (rt_store_verb_writes(verb))
        request.once = (rt_once){1, 0, receipts++};
    submit(store, request);
    if (request.once.room && receipts % SETTLE_EVERY == 0)
        submit(store, (rt_store_request){.verb = RT_STORE_SETTLE, .once = request.once});
}

static void cost_each_verb(rt_store *store, redisContext *redis, uint32_t among)
{
    static const struct {
        const char *name;
        rt_store_verb verb;
        uint32_t rows;
    } verbs[] = {{"write 256 bytes", RT_STORE_WRITE, 0},
                 {"read them", RT_STORE_READ, 0},
                 {"delete", RT_STORE_DELETE, 0},
                 {"add", RT_STORE_ADD, 0},
                 {"spend", RT_STORE_SPEND, 0},
                 {"claim", RT_STORE_CLAIM, 0},
                 {"score", RT_STORE_SCORE, 0},
                 {"rank", RT_STORE_AROUND, 0},
                 {"page of 100", RT_STORE_PAGE, 100},
                 {"rate 4", RT_STORE_RATE, 0},
                 {"ratings of 4", RT_STORE_RATINGS, 0},
                 {"is banned", RT_STORE_BANNED, 0},
                 {"append 4 records", RT_STORE_APPEND, 0},
                 {"100 records", RT_STORE_EVENTS, 100}};
    printf("\n%-18s %-46s %s\n%-18s %10s %10s %10s %10s   %10s %10s %10s\n", "", "many at once",
           "alone", "", "a second", "commands", "Redis us", "bytes kept", "commands", "Redis us",
           "median ms");
    for (size_t i = 0; i < RT_LENGTH(verbs); i++) {
        uint32_t count = verbs[i].rows ? VERB_FLOOD / 4 : VERB_FLOOD;
        costs before = costs_so_far(redis);
        int64_t start_ns = now_ns();
        for (uint32_t sent = 0, answered = 0; answered < count;
             answered += collect(store, -1, NULL))
            for (; sent < count && sent - answered < IN_FLIGHT; sent++)
                submit_typical(store, verbs[i].verb, verbs[i].rows, among);
        double per_second = count / ms_since(start_ns) * 1000;
        costs between = costs_so_far(redis);
        durations waits = {0};
        for (uint32_t sent = 0; sent < VERB_SINGLES; sent++) {
            submit_typical(store, verbs[i].verb, verbs[i].rows, among);
            while (!collect(store, -1, &waits))
                ;
        }
        costs after = costs_so_far(redis);
        printf("%-18s %10.0f %10.1f %10.1f %10.0f   %10.1f %10.1f %10.3f\n", verbs[i].name,
               per_second, (between.commands - before.commands) / count,
               (between.cpu_us - before.cpu_us) / count, (between.bytes - before.bytes) / count,
               (after.commands - between.commands) / VERB_SINGLES,
               (after.cpu_us - between.cpu_us) / VERB_SINGLES, durations_percentile_ms(&waits, 50));
        free(waits.ns);
    }
}

static rt_store *open_store(rt_store_desc desc)
{
    rt_error error;
    rt_store *store = rt_store_open(&desc, &error);
    errno = 0;
    require(store, error.text);
    return store;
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
    rt_key_pair key;
    rt_key_pair_init(&key, NULL);
    rt_notary_init(&notary, &key);
    rt_store *store = open_store((rt_store_desc){.folder = arguments[1],
                                                 .redis = redis ? &address : NULL,
                                                 .node = "bench",
                                                 .notary = &notary});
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
