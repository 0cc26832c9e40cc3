#include "base/memory.h"
#include "base/random.h"
#include "base/testing.h"
#include "lobby/matchmaker.h"

enum { MONSTER = 1, HUNTER = 2, FEW = 7 };

#define MAKER(shape, ...) \
    rt_matchmaker_create(&(rt_matchmaker_desc){shape, RT_LENGTH(shape), __VA_ARGS__}, NULL)
#define ADD(...) assert_int_equal(rt_matchmaker_add(maker, &(rt_party){__VA_ARGS__}, NULL), RT_OK)
#define PASS(now_ms) rt_matchmaker_pass(maker, (now_ms), NULL, 0, &matches)

static const rt_team_shape duel[] = {{1}, {1}}, fives[] = {{5}, {5}};
static const rt_team_shape hunt[] = {{1, MONSTER}, {4, HUNTER}};
static const rt_match *matches;

static int team_of(const rt_match *match, uint64_t id)
{
    for (uint32_t i = 0; i < match->party_count; i++)
        if (match->parties[i].party.id == id)
            return (int)match->parties[i].team;
    return -1;
}

TEST(the_window_widens_with_waiting_up_to_its_limit)
{
    rt_matchmaker *maker = MAKER(duel, .max_window = 500);
    ADD(1, 1, 1000);
    ADD(2, 1, 1200, .since_ms = 3000);
    ADD(3, 1, 5000);
    ADD(4, 1, 5501);
    assert_int_equal(PASS(3999), 0);
    assert_int_equal(PASS(4000), 1);
    assert_int_equal(matches->rating, 1100);
    assert_int_equal(PASS(UINT64_MAX), 0);
    rt_matchmaker_destroy(maker);
}

TEST(the_longest_wait_goes_first_and_the_cancelled_never)
{
    for (int32_t rating = 990; rating <= 1010; rating += 10) {
        rt_matchmaker *maker = MAKER(duel, .max_parties = 4);
        ADD(1, 1, rating, .since_ms = 30);
        ADD(2, 1, rating, .since_ms = 20);
        ADD(3, 1, 1000, .since_ms = 10);
        ADD(4, 1, 1000);
        assert_int_equal(rt_matchmaker_add(maker, &(rt_party){4, 1}, NULL), RT_ERROR_INVALID);
        assert_int_equal(rt_matchmaker_add(maker, &(rt_party){5, 2}, NULL), RT_ERROR_INVALID);
        assert_int_equal(rt_matchmaker_add(maker, &(rt_party){5, 1}, NULL), RT_ERROR_FULL);
        assert_true(rt_matchmaker_cancel(maker, 4));
        assert_false(rt_matchmaker_cancel(maker, 4));
        assert_int_equal(PASS(30), 1);
        assert_true(team_of(matches, 3) == 0 && team_of(matches, 2) == 1);
        rt_matchmaker_destroy(maker);
    }
}

TEST(a_flexible_player_takes_the_role_that_is_lacking)
{
    for (int lacking = MONSTER; lacking <= HUNTER; lacking++) {
        rt_matchmaker *maker = MAKER(hunt);
        ADD(1, 1, .roles = MONSTER | HUNTER);
        ADD(2, 3, .roles = HUNTER);
        assert_int_equal(PASS(0), 0);
        ADD(3, 1, .roles = (MONSTER | HUNTER) ^ lacking);
        assert_int_equal(PASS(0), 1);
        assert_int_equal(team_of(matches, 1), lacking == HUNTER);
        rt_matchmaker_destroy(maker);
    }
}

TEST(a_free_for_all_starts_full_at_once_or_short_after_a_wait)
{
    static const rt_team_shape eight[] = {{1}, {1}, {1}, {1}, {1}, {1}, {1}, {1}};
    rt_matchmaker *maker = MAKER(eight, .min_teams = 2);
    for (uint64_t id = 0; id < 11; id++)
        ADD(id, 1);
    assert_true(PASS(0) == 1 && matches->party_count == 8);
    assert_int_equal(PASS(9999), 0);
    assert_true(PASS(10000) == 1 && matches->party_count == 3 && !matches->wants_bots);
    ADD(99, 1);
    assert_int_equal(PASS(99000), 0);
    rt_matchmaker_destroy(maker);
}

TEST(parties_that_cannot_fill_teams_get_bots)
{
    rt_matchmaker *maker = MAKER(fives, .bots_after_ms = 500);
    for (uint64_t id = 0; id < 5; id++)
        ADD(id, 3);
    assert_int_equal(PASS(499), 0);
    assert_int_equal(PASS(500), 3);
    assert_true(matches->wants_bots && team_of(matches, 0) + team_of(matches, 1) == 1);
    assert_int_equal(matches[2].party_count, 1);
    rt_matchmaker_destroy(maker);
}

TEST(vacancies_are_filled_first_by_those_who_fit)
{
    rt_matchmaker *maker = MAKER(hunt);
    ADD(1, 4, 1000, HUNTER);
    ADD(2, 1, 1000, MONSTER);
    ADD(3, 2, 1000, HUNTER);
    ADD(4, 2, 1000, HUNTER);
    ADD(5, 1, 1000, HUNTER);
    rt_vacancy vacancies[] = {{7, 1, 3, 1050}, {8, 0, 1, 2000}, {9, 55, 1, 1000}};
    assert_int_equal(rt_matchmaker_pass(maker, 0, vacancies, 3, &matches), 3);
    assert_true(matches[0].room == 7 && team_of(&matches[0], 3) == 1);
    assert_true(matches[1].room == 7 && team_of(&matches[1], 5) == 1);
    assert_true(matches[2].room == 0 && team_of(&matches[2], 2) == 0);
    rt_matchmaker_destroy(maker);
}

TEST(five_against_five_is_as_even_as_it_can_be)
{
    rt_matchmaker *maker = MAKER(fives, .window = 1000);
    for (uint64_t round = 0, random = 1; round < 50; round++) {
        int32_t ratings[10], best = INT32_MAX, gap = 0;
        for (int id = 0; id < 10; id++) {
            ratings[id] = (int32_t)rt_random_below(&random, 1000);
            ADD(id, 1, ratings[id]);
        }
        assert_int_equal(PASS(0), 1);
        for (unsigned split = 0; split < 1024; split++) {
            int32_t sum = 0;
            for (int id = 0; id < 10; id++)
                sum += split >> id & 1 ? ratings[id] : -ratings[id];
            best = __builtin_popcount(split) == 5 ? RT_MIN(best, abs(sum)) : best;
        }
        for (int id = 0; id < 10; id++)
            gap += team_of(matches, id) ? ratings[id] : -ratings[id];
        assert_int_equal(abs(gap), best);
    }
    rt_matchmaker_destroy(maker);
}

TEST(large_and_many_teams_come_out_close)
{
    static const rt_team_shape teams[] = {{20}, {20}, {20}, {20}};
    for (uint32_t count = 2; count <= 4; count++) {
        rt_matchmaker *maker =
            rt_matchmaker_create(&(rt_matchmaker_desc){teams, count, .window = 1000}, NULL);
        int32_t sums[4] = {0};
        for (uint64_t id = 0, random = count; id < count * 20; id++)
            ADD(id, 1, (int32_t)rt_random_below(&random, 1000));
        assert_int_equal(PASS(0), 1);
        for (uint32_t i = 0; i < matches->party_count; i++)
            sums[matches->parties[i].team] += matches->parties[i].party.rating;
        for (uint32_t team = 0; team < count; team++)
            assert_in_range(abs(sums[team] / 20 - matches->rating), 0, 25);
        rt_matchmaker_destroy(maker);
    }
}

static bool fits(rt_team_shape team, const rt_party *party)
{
    return party->size && party->size <= team.size && (!team.role || team.role & party->roles);
}

/* Tries everything. Parties that are matched already have a size of 0. */
static bool could_match(rt_team_shape free[3], const rt_party *parties, int at, int anchor)
{
    if (at == FEW)
        return free[0].size + free[1].size + free[2].size == 0;
    bool possible = at != anchor && could_match(free, parties, at + 1, anchor);
    for (int team = 0; team < 3 && abs(parties[at].rating - parties[anchor].rating) <= 100; team++)
        if (!possible && fits(free[team], &parties[at])) {
            free[team].size -= parties[at].size;
            possible = could_match(free, parties, at + 1, anchor);
            free[team].size += parties[at].size;
        }
    return possible;
}

static void check_match(const rt_match *match, const rt_team_shape teams[3], rt_party *parties)
{
    rt_team_shape free[] = {teams[0], teams[1], teams[2]};
    for (uint32_t i = 0; i < match->party_count; i++) {
        rt_party *party = &parties[match->parties[i].party.id];
        assert_true(fits(free[match->parties[i].team], party));
        assert_true(abs(party->rating - match->parties[0].party.rating) <= 100);
        free[match->parties[i].team].size -= party->size;
        party->size = 0;
    }
    assert_int_equal(free[0].size + free[1].size + free[2].size, 0);
}

TEST(each_party_in_turn_gets_a_valid_match_exactly_when_one_exists)
{
    uint32_t made = 0;
    for (uint64_t round = 0, random = 5; round < 5000; round++) {
        rt_team_shape teams[3] = {0};
        uint32_t team_count = 1 + rt_random_below(&random, 3);
        for (uint32_t i = 0; i < team_count; i++) {
            teams[i].size = 1 + rt_random_below(&random, 4);
            teams[i].role = rt_random_below(&random, 3);
        }
        rt_matchmaker *maker = rt_matchmaker_create(&(rt_matchmaker_desc){teams, team_count}, NULL);
        rt_party parties[FEW];
        for (int id = 0; id < FEW; id++) {
            uint64_t bits = rt_random_next(&random);
            parties[id] =
                (rt_party){id, 1 + bits % 3, (int32_t)(bits / 9 % 4) * 50 - 50, 1 + bits / 3 % 3};
            if (rt_matchmaker_add(maker, &parties[id], NULL) != RT_OK)
                parties[id].size = 0;
        }
        uint32_t count = PASS(0), seen = 0;
        for (int id = 0; id < FEW; id++)
            if (could_match(teams, parties, 0, id)) {
                require(seen < count, "round %d missed a match", (int)round);
                assert_int_equal(matches[seen].parties[0].party.id, id);
                check_match(&matches[seen++], teams, parties);
            }
        for (int id = 0; id < FEW; id++)
            assert_int_equal(rt_matchmaker_cancel(maker, id), parties[id].size > 0);
        assert_int_equal(seen, count);
        made += count;
        rt_matchmaker_destroy(maker);
    }
    assert_true(made > 2000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_window_widens_with_waiting_up_to_its_limit),
        cmocka_unit_test(the_longest_wait_goes_first_and_the_cancelled_never),
        cmocka_unit_test(a_flexible_player_takes_the_role_that_is_lacking),
        cmocka_unit_test(a_free_for_all_starts_full_at_once_or_short_after_a_wait),
        cmocka_unit_test(parties_that_cannot_fill_teams_get_bots),
        cmocka_unit_test(vacancies_are_filled_first_by_those_who_fit),
        cmocka_unit_test(five_against_five_is_as_even_as_it_can_be),
        cmocka_unit_test(large_and_many_teams_come_out_close),
        cmocka_unit_test(each_party_in_turn_gets_a_valid_match_exactly_when_one_exists),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
