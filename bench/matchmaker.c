/* Times one pass of the matchmaker over 10,000 waiting parties, in good cases and bad; and then the
 * lobby's whole pass over 10,000 players, with their rooms, bookings and memos. */
#include "lobby/matchmaker.h"
#include "base/memory.h"
#include "base/random.h"
#include "lobby/lobbying.h"
#include "native/common.h"

#include <stdio.h>
#include <stdlib.h>

enum { PARTIES = 10000, NOW_MS = 5000, RUNS = 9 };

typedef struct workload {
    const char *name;
    uint32_t teams, team_size;
    uint32_t roles;        /* the first teams have one each; with two, the first has one place */
    uint32_t wanted_roles; /* each party draws its bits from 1 to this */
    const char *sizes;     /* each party draws one of these digits */
    uint32_t spread;       /* of ratings */
    uint32_t vacancies;
} workload;

static const workload workloads[] = {
    {"1 against 1", 2, 1, 0, 0, "1", 2000, 0},
    {"5 against 5", 2, 5, 0, 0, "1", 2000, 0},
    {"5 against 5, parties of 1 to 5", 2, 5, 0, 0, "12345", 2000, 0},
    {"5 against 5, 2,000 vacancies", 2, 5, 0, 0, "12345", 2000, 2000},
    {"5 against 5, all parties of 3", 2, 5, 0, 0, "3", 2000, 0},
    {"5 against 5, all parties of 2 or 4", 2, 5, 0, 0, "24", 2000, 0},
    {"5 against 5, ratings far apart", 2, 5, 0, 0, "12345", 100000000, 0},
    {"5 against 5, ratings barely in reach", 2, 5, 0, 0, "12345", 1000000, 0},
    {"1 against 4, any roles", 2, 4, 2, 3, "1", 2000, 0},
    {"1 against 4, all want the same role", 2, 4, 2, 1, "1", 2000, 0},
    {"50 against 50", 2, 50, 0, 0, "1", 2000, 0},
    {"100 alone", 100, 1, 0, 0, "1", 2000, 0},
    {"25 squads of 4, parties of 1 to 4", 25, 4, 0, 0, "1234", 2000, 0},
    {"20 teams of 5, all parties of 2 or 4", 20, 5, 0, 0, "24", 50000, 0},
    {"5 roles, one that nobody wants", 5, 2, 5, 15, "12", 2000, 0},
    {"8 roles, one that nobody wants", 8, 2, 8, 127, "12", 2000, 0},
    {"5 roles, ratings barely in reach", 5, 2, 5, 31, "12", 1000000, 0},
    {"8 roles, ratings barely in reach", 8, 2, 8, 255, "12", 500000, 0},
};

static uint32_t run(const workload *load, uint64_t chance, durations *times)
{
    rt_team_shape teams[RT_MAX_MATCH_PLACES];
    for (uint32_t i = 0; i < load->teams; i++)
        teams[i] = (rt_team_shape){load->roles == 2 && i == 0 ? 1 : load->team_size,
                                   i < load->roles ? 1U << i : 0};
    rt_matchmaker *maker = rt_matchmaker_create(
        &(rt_matchmaker_desc){.teams = teams, .team_count = load->teams}, NULL);
    for (uint32_t i = 0; i < PARTIES; i++) {
        rt_party party = {.id = i};
        party.size = load->sizes[rt_random_below(&chance, strlen(load->sizes))] - '0';
        party.rating = (int32_t)rt_random_below(&chance, load->spread);
        party.roles = load->roles ? 1 + rt_random_below(&chance, load->wanted_roles) : 0;
        party.since_ms = rt_random_below(&chance, NOW_MS);
        require(rt_matchmaker_add(maker, &party, NULL) == RT_OK, "a party was refused");
    }
    static rt_vacancy vacancies[PARTIES];
    for (uint32_t i = 0; i < load->vacancies; i++)
        vacancies[i] =
            (rt_vacancy){i + 1, i % 2, 1 + i % 3, (int32_t)rt_random_below(&chance, load->spread)};
    const rt_match *matches;
    int64_t start_ns = now_ns();
    rt_matchmaker_pass(maker, NOW_MS, vacancies, load->vacancies, &matches);
    durations_add(times, now_ns() - start_ns);
    uint32_t left = 0;
    for (uint32_t id = 0; id < PARTIES; id++)
        left += rt_matchmaker_cancel(maker, id);
    rt_matchmaker_destroy(maker);
    return left;
}

/* ---- The whole lobby ---- */

static const struct {
    const char *name, *schema, *roles;
} queues[] = {
    {"lobby: 1 against 1, 5,000 new rooms", "game g\nmatch 1 vs 1\n", ""},
    {"lobby: 5 against 5, 1,000 new rooms", "game g\nmatch 5 vs 5\n", ""},
    {"lobby: no match, everyone is told so", "game g\nmatch 1 a vs 4 b\n", "b"},
};

static void queue_memo(void *context, uint32_t route, const rt_memo *memo)
{
    (void)route;
    rt_memo_push(context, memo);
}

static uint32_t run_lobby(const char *schema, const char *roles, durations *times)
{
    rt_queue memos = {0};
    rt_store *store = rt_store_open(&(rt_store_desc){0}, NULL);
    rt_lobby *lobby = rt_lobby_create(
        &(rt_lobby_desc){.store = store, .io = {.context = &memos, .tell = queue_memo}});
    rt_lobby_add_worker(lobby);
    require(rt_lobby_add_edition(lobby, 1, schema, false, NULL), "the schema was refused");
    rt_writer body = {0};
    for (uint64_t i = 1; i <= PARTIES; i++) {
        rt_join join = {RT_PROTOCOL_VERSION, "g", .nonce = i, .how = RT_JOIN_QUEUE};
        join.texts[RT_JOIN_ROLES] = rt_bytes_of_text(roles);
        body.bits = 0;
        rt_write_join(&body, &join);
        rt_lobby_take(lobby, 0, 1, &(rt_memo){RT_MEMO_ASK, .key = i, .body = rt_written(&body)});
        while (!rt_lobby_collect(lobby, 0))
            continue;
    }
    require(lobby->waiters.count == PARTIES, "a player was refused");
    rt_queue_clear(&memos);
    int64_t start_ns = now_ns();
    rt_lobby_run(lobby, NOW_MS * 1000ULL);
    durations_add(times, now_ns() - start_ns);
    uint32_t left = lobby->waiters.count;
    rt_lobby_destroy(lobby);
    rt_store_close(store);
    free(body.data);
    free(memos.data);
    return left;
}

static void report(const char *name, durations *times, uint32_t left)
{
    printf("%-40s median %6.1f ms, slowest %6.1f ms, %5u parties left\n", name,
           durations_percentile_ms(times, 50), durations_percentile_ms(times, 100), left / RUNS);
    free(times->ns);
}

int main(void)
{
    for (size_t i = 0; i < RT_LENGTH(workloads); i++) {
        durations times = {0};
        uint32_t left = 0;
        for (int seed = 0; seed < RUNS; seed++)
            left += run(&workloads[i], seed, &times);
        report(workloads[i].name, &times, left);
    }
    for (size_t i = 0; i < RT_LENGTH(queues); i++) {
        durations times = {0};
        uint32_t left = 0;
        for (int seed = 0; seed < RUNS; seed++)
            left += run_lobby(queues[i].schema, queues[i].roles, &times);
        report(queues[i].name, &times, left);
    }
}
