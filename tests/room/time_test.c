/* Ticks, timers and random numbers. */
#include "base/random.h"
#include "base/rooms.h"
#include "room/story.h"
#include "yard.h"

#include <math.h>

enum { CANCELS_SUBJECT = 100, STARTS_ANOTHER };

static uint32_t rings;

static void ring(rt_room *room, int32_t tag, uint32_t subject)
{
    rings++;
    tell("%d at tick %u", tag, rt_tick(room));
    if (tag == CANCELS_SUBJECT)
        rt_cancel(room, subject);
    if (tag == STARTS_ANOTHER)
        rt_after(room, 0, STARTS_ANOTHER, 0);
}

static rt_room *open_at(const char *rate)
{
    rings = 0;
    return open_room(YARD_SCHEMA, rate, &(Rules){.timer = ring});
}

TEST(an_hour_at_60_hz_is_216000_ticks_and_a_repeating_timer_does_not_drift)
{
    rt_room *room = open_at("tick 60");
    rt_every(room, 90, 0, 0);
    run_ticks(room, 216000);
    assert_int_equal(rt_time_ms(room), 3600000);
    assert_int_equal(rings, 40000);
    assert_true(rt_dt(room) == 1.0F / 60);
}

TEST(a_timer_rings_in_the_first_tick_that_is_late_enough)
{
    rt_room *room = open_at("tick 10");
    rt_after(room, 201, 1, 0);
    rt_after(room, 200, 2, 0);
    rt_after(room, 150, 3, 0);
    rt_after(room, 200, 4, 0);
    rt_after(room, 0, 5, 0);
    run_ticks(room, 9);
    assert_story("5 at tick 1, 3 at tick 2, 2 at tick 2, 4 at tick 2, 1 at tick 3");
}

TEST(a_period_shorter_than_the_tick_rings_for_each)
{
    rt_room *room = open_at("tick 1");
    rt_every(room, 1, 0, 0);
    run_ticks(room, 3);
    assert_int_equal(rings, 3000);
}

TEST(a_timer_that_starts_another_at_once_does_not_hold_up_the_tick)
{
    rt_room *room = open_at("tick 10");
    rt_after(room, 0, STARTS_ANOTHER, 0);
    run_ticks(room, 2);
    assert_int_equal(rings, 2);
}

TEST(a_timer_may_cancel_itself_or_one_that_is_due_with_it)
{
    rt_room *room = open_at("tick 10");
    rt_timer first = rt_after(room, 50, 1, 0);
    rt_every(room, 50, CANCELS_SUBJECT, first + 1);
    rt_after(room, 50, CANCELS_SUBJECT, first + 3);
    assert_int_equal(rt_after(room, 50, 4, 0), first + 3);
    run_ticks(room, 3);
    assert_story("1 at tick 1, 100 at tick 1, 100 at tick 1");
}

static uint32_t rang_at[2000];

static void note_tick(rt_room *room, int32_t tag, uint32_t subject)
{
    (void)tag;
    assert_int_equal(rang_at[subject], 0);
    rang_at[subject] = rt_tick(room);
}

TEST(cancelling_stops_that_timer_and_no_other_even_as_ids_wrap)
{
    rt_room *room = open_room(YARD_SCHEMA, "tick 10", &(Rules){.timer = note_tick});
    room->timers.last_id = UINT32_MAX - RT_LENGTH(rang_at) / 2;
    rt_timer timers[RT_LENGTH(rang_at)];
    uint32_t expected[RT_LENGTH(rang_at)];
    uint64_t random = 1;
    for (uint32_t i = 0; i < RT_LENGTH(rang_at); i++) {
        uint32_t ticks = 1 + rt_random_below(&random, 40);
        timers[i] = rt_after(room, ticks * 100, 0, i);
        expected[i] = rt_tick(room) + ticks;
        assert_int_not_equal(timers[i], 0);
        uint32_t cancelled = i - rt_random_below(&random, RT_MIN(i + 1, 300));
        rt_cancel(room, timers[cancelled]);
        rt_cancel(room, 0);
        expected[cancelled] = rang_at[cancelled] ? expected[cancelled] : 0;
        run_ticks(room, rt_random_below(&random, 4) == 0);
    }
    run_ticks(room, 40);
    assert_memory_equal(rang_at, expected, sizeof expected);
    assert_true(room->timers.started.count < 400);
}

TEST(a_room_has_up_to_65536_timers)
{
    rt_room *room = open_at("tick 10");
    rt_timer last = 0;
    for (uint32_t i = 0; i < 65536; i++)
        last = rt_after(room, 1000, 0, 0);
    assert_int_not_equal(last, 0);
    assert_int_equal(rt_after(room, 1, 0, 0), 0);
    rt_cancel(room, last);
    assert_int_not_equal(rt_every(room, 1, 0, 0), 0);
}

TEST(random_ints_cover_their_range_evenly_with_both_ends)
{
    rt_room *room = open_at("");
    uint32_t counts[5] = {0};
    uint32_t negatives = 0;
    for (int i = 0; i < 10000; i++) {
        int32_t value = rt_random_int(room, -2, 2);
        require(abs(value) <= 2, "%d is out of range", value);
        counts[value + 2]++;
        negatives += rt_random_int(room, INT32_MIN, INT32_MAX) < 0;
    }
    for (int i = 0; i < 5; i++)
        assert_in_range(counts[i], 1850, 2150);
    assert_in_range(negatives, 4800, 5200);
    assert_int_equal(rt_random_int(room, INT32_MAX, INT32_MAX), INT32_MAX);
    assert_int_equal(rt_random_int(room, 7, 3), 7);
}

TEST(random_floats_stay_below_their_upper_end_and_chances_are_fair)
{
    rt_room *room = open_at("");
    uint32_t below_middle = 0;
    uint32_t hits = 0;
    for (int i = 0; i < 10000; i++) {
        float value = rt_random_float(room, -1, 3);
        assert_true(value >= -1 && value < 3);
        below_middle += value < 1;
        assert_true(rt_random_float(room, 1, nextafterf(1, 2)) == 1);
        assert_true(isfinite(rt_random_float(room, -3e38F, 3e38F)));
        assert_true(rt_random_chance(room, 1) && !rt_random_chance(room, 0));
        hits += rt_random_chance(room, 0.1F);
    }
    assert_in_range(below_middle, 4800, 5200);
    assert_in_range(hits, 880, 1120);
    assert_true(rt_random_float(room, 5, 5) == 5);
}

TEST(the_seed_decides_the_numbers_and_the_options_reach_the_room)
{
    rt_rules *rules = open_at("")->rules;
    int32_t drawn[3];
    for (int i = 0; i < 3; i++) {
        rt_room *room = create_room(rules, i / 2, i ? &(Options){8} : NULL, (rt_room_hooks){0});
        assert_int_equal(Options_of(room)->size, i ? 8 : 3);
        drawn[i] = rt_random_int(room, 0, INT32_MAX);
        rt_room_destroy(room);
    }
    assert_true(drawn[0] == drawn[1] && drawn[1] != drawn[2]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_hour_at_60_hz_is_216000_ticks_and_a_repeating_timer_does_not_drift),
        cmocka_unit_test(a_timer_rings_in_the_first_tick_that_is_late_enough),
        cmocka_unit_test(a_period_shorter_than_the_tick_rings_for_each),
        cmocka_unit_test(a_timer_that_starts_another_at_once_does_not_hold_up_the_tick),
        cmocka_unit_test(a_timer_may_cancel_itself_or_one_that_is_due_with_it),
        cmocka_unit_test(cancelling_stops_that_timer_and_no_other_even_as_ids_wrap),
        cmocka_unit_test(a_room_has_up_to_65536_timers),
        cmocka_unit_test(random_ints_cover_their_range_evenly_with_both_ends),
        cmocka_unit_test(random_floats_stay_below_their_upper_end_and_chances_are_fair),
        cmocka_unit_test(the_seed_decides_the_numbers_and_the_options_reach_the_room),
    };
    return cmocka_run_group_tests(tests, NULL, close_room);
}
