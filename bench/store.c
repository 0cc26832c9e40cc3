/* Measures the store on a real disk: `store EMPTY_FOLDER [SCORES]`. */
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

static uint64_t chance = 1, receipts;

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
        require(answer.status == RT_STORE_OK, rt_store_status_text(answer.status));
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

static rt_store *open_store(const char *folder)
{
    rt_error error;
    rt_store *store = rt_store_open(&(rt_store_desc){.folder = folder}, &error);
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
        rt_store *store = open_store(folder);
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
    require(count > 1, "usage: store EMPTY_FOLDER [SCORES]");
    setvbuf(stdout, NULL, _IOLBF, 0);
    uint32_t scores = count > 2 ? parse_number(arguments[2], 1, 100000000) : 1000000;
    rt_store *store = open_store(arguments[1]);
    durations waits = {0};
    flood(store, "new scores", scores, 0);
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
    rt_store_close(store);
    restart(arguments[1], false, scores);
    restart(arguments[1], true, scores);
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    printf("%-40s %ld MiB\n", "peak memory", usage.ru_maxrss / 1024);
}
