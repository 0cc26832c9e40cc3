/* Times one pass of the matchmaker over 10,000 waiting parties, in good cases and bad. */
#include "lobby/matchmaker.h"
#include "base/memory.h"
#include "base/random.h"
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
    uint32_t left = rt_matchmaker_waiting(maker);
    rt_matchmaker_destroy(maker);
    return left;
}

int main(void)
{
    for (size_t i = 0; i < RT_LENGTH(workloads); i++) {
        durations times = {0};
        uint32_t left = 0;
        for (int seed = 0; seed < RUNS; seed++)
            left += run(&workloads[i], seed, &times);
        printf("%-40s median %6.1f ms, slowest %6.1f ms, %5u parties left\n", workloads[i].name,
               durations_percentile_ms(&times, 50), durations_percentile_ms(&times, 100),
               left / RUNS);
        free(times.ns);
    }
}
