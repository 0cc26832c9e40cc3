/* The two clocks: inputs just in time, and a picture that moves evenly. */
#include "client/stage.h"
#include "duel.h"

#include <stdio.h>

static const double stride = TARGET_SPEED * FRAME_US / 1e6; /* of the target in a frame */

/* How long before their ticks inputs reached the server. */
typedef struct margins {
    double least_ms, mean_ms, late_percent;
} margins;

static margins measure_margins(rt_sim_client *player, uint32_t seconds)
{
    margins found = {.least_ms = INFINITY};
    uint32_t count = 0;
    for (uint32_t frame = 0; frame < seconds * FRAMES_PER_S; frame++) {
        uint32_t before = stage_peer(player)->inputs.last_tick;
        float aim = (float)rt_random_below(&stage.random, 100000);
        rt_client_input(player->client, &(Input){.aim_x = aim});
        stage_frames(1);
        const rt_peer *peer = stage_peer(player);
        if (peer->inputs.last_tick == before)
            continue;
        const rt_room *room = stage_room();
        double ticks = (double)peer->inputs.last_tick - room->tick - 1;
        double margin_ms = (double)(peer->room->tick_due_us - stage.sim->now_us) / 1000 +
                           ticks * 1000 / room->schema->tick_hz;
        found.least_ms = fmin(found.least_ms, margin_ms);
        found.mean_ms += margin_ms;
        found.late_percent += 100 * (margin_ms < 0);
        count++;
    }
    require(count > 0, "no input arrived");
    return (margins){found.least_ms, found.mean_ms / count, found.late_percent / count};
}

static rt_sim_client *settled_player(uint32_t tick_hz, rt_conditions conditions)
{
    char setting[16];
    snprintf(setting, sizeof setting, "tick %u", tick_hz);
    stage_open(&duel_game, tick_hz + conditions.rtt_ms, "tick 30", setting);
    rt_sim_client *player = stage_join(conditions);
    stage_frames(12 * FRAMES_PER_S);
    return player;
}

static void assert_just_in_time(rt_sim_client *player, uint32_t seconds)
{
    margins found = measure_margins(player, seconds);
    require_between(found.late_percent, 0, 0);
    require_between(found.mean_ms, 0, 55);
}

TEST(inputs_arrive_just_before_their_tick)
{
    static const uint32_t rates[] = {5, 20, 30, 60, 128};
    static const rt_conditions networks[] = {
        {0, 0, 0, 0}, {50, 10, 0, 0}, {200, 0, 0, 0}, {200, 50, 0, 0}, {800, 0, 0, 0}};
    for (size_t rate = 0; rate < RT_LENGTH(rates); rate++)
        for (const rt_conditions *net = networks; net < networks + RT_LENGTH(networks); net++) {
            rt_sim_client *player = settled_player(rates[rate], *net);
            measure_margins(player, 15);
            margins found = measure_margins(player, 20);
            print_message("%3u Hz, round trip %3u, jitter %2u: margin %5.1f ms, least %5.1f, "
                          "%.1f%% late; delay %.0f ms\n",
                          rates[rate], net->rtt_ms, net->jitter_ms, found.mean_ms, found.least_ms,
                          found.late_percent, stats_of(player).delay_ms);
            require_between(found.late_percent, 0, 1);
            require_between(found.mean_ms, 0, 45 + 1.5 * net->jitter_ms);
        }
}

TEST(a_program_that_sleeps_until_the_deadline_is_in_time_and_seldom_woken)
{
    stage_open(&duel_game, 1, NULL, NULL);
    rt_sim_client *player = stage_join((rt_conditions){.rtt_ms = 100});
    player->poll_us = 0;
    stage_frames(12 * FRAMES_PER_S);
    uint32_t corrections = stats_of(player).corrections;
    measure_margins(player, 10);
    assert_int_equal(stats_of(player).corrections, corrections);
    require_between(player->client->clock.margin_us, 0, 5000);

    /* Also while both clocks wait for a silent server. */
    uint64_t end_us = stage.sim->now_us + 2000000;
    uint32_t updates = 0;
    for (uint64_t now_us = stage.sim->now_us; now_us < end_us; updates++) {
        rt_client_update(player->client, now_us);
        now_us = RT_MAX(rt_client_deadline(player->client), now_us + 1);
    }
    require_between(updates, 20, 200);
}

TEST(a_clock_that_drifts_is_followed)
{
    for (int sign = -1; sign <= 1; sign += 2) {
        stage_open(&duel_game, 1, NULL, NULL);
        rt_sim_client *player = stage_join((rt_conditions){.rtt_ms = 100});
        /* To the client this is a server whose crystal is 0.2% off: 180 ms by the end. */
        player->client->clock.period_us *= 1 + sign * 0.002;
        stage_frames(20 * FRAMES_PER_S);
        assert_just_in_time(player, 70);
    }
}

TEST(a_change_of_round_trip_is_followed)
{
    rt_sim_client *player = settled_player(30, (rt_conditions){.rtt_ms = 40});
    rt_client_set_conditions(player->client, &(rt_conditions){.rtt_ms = 340});
    measure_margins(player, 4);
    assert_just_in_time(player, 10);
    rt_client_set_conditions(player->client, &(rt_conditions){.rtt_ms = 40});
    require_between(measure_margins(player, 10).late_percent, 0, 0);
    assert_just_in_time(player, 10);
}

TEST(a_server_that_stalls_and_skips_ticks_is_followed)
{
    for (uint32_t frames = 30; frames <= 120; frames += 45) {
        rt_sim_client *player = settled_player(30, (rt_conditions){.rtt_ms = 100});
        stage_stall_server(frames);
        stage_frames(10);
        assert_true(stage.sim->stats->skipped_ticks > 0);
        rt_client_input(player->client, &(Input){.push = 1});
        for (int frame = 0; frame < 2 * FRAMES_PER_S; frame++) {
            double tick = rt_client_tick(player->client);
            stage_frames(1);
            require_between(rt_client_tick(player->client) - tick, 0, 10);
        }
        assert_int_equal(Input_of(stage_room(), 0)->push, 1);
        require_between(measure_margins(player, 5).late_percent, 0, 0);
        assert_just_in_time(player, 5);
        assert_int_equal(stats_of(player).resumes, 0);
    }
}

TEST(the_delay_grows_with_jitter_and_shrinks_again)
{
    rt_sim_client *player = settled_player(30, (rt_conditions){.rtt_ms = 60});
    require_between(stats_of(player).delay_ms, 33, 55);
    rt_client_set_conditions(player->client, &(rt_conditions){.rtt_ms = 60, .jitter_ms = 120});
    stage_frames(4 * FRAMES_PER_S);
    require_between(stats_of(player).delay_ms, 90, 180);
    rt_client_set_conditions(player->client, &(rt_conditions){.rtt_ms = 60});
    stage_frames(14 * FRAMES_PER_S);
    require_between(stats_of(player).delay_ms, 33, 60);
}

static const Target *target_of(const rt_sim_client *player)
{
    const Target *target = rt_client_next(player->client, Target_TYPE, NULL);
    require(target, "the target is not seen");
    return target;
}

/* In strides. */
static double move_in_a_frame(const rt_sim_client *player)
{
    float before = target_of(player)->x;
    stage_frames(1);
    return (target_of(player)->x - before) / stride;
}

TEST(motion_is_even_from_frame_to_frame)
{
    static const uint32_t rates[] = {5, 30, 128};
    for (size_t rate = 0; rate < RT_LENGTH(rates); rate++) {
        rt_sim_client *player =
            settled_player(rates[rate], (rt_conditions){.rtt_ms = 100, .jitter_ms = 40});
        for (int frame = 0; frame < 20 * FRAMES_PER_S; frame++) {
            require_between(move_in_a_frame(player), 0.9, 1.1);
            double true_x = rt_client_tick(player->client) * TARGET_SPEED / rates[rate];
            require_between(target_of(player)->x / true_x, 0.9999, 1.0001);
        }
    }
}

TEST(a_short_gap_is_extrapolated_and_a_long_one_stops)
{
    rt_sim_client *player = settled_player(30, (rt_conditions){0});
    float last_x = ((const Target *)rt_next(stage_room(), Target_TYPE, NULL))->x;
    for (int frame = 0; frame < 60; frame++) {
        float before = target_of(player)->x;
        stage_stall_server(1);
        double moved = (target_of(player)->x - before) / stride;
        require_between(moved, frame < 8 ? 0.98 : 0, frame < 13 ? 1.02 : 0);
    }
    require_between(target_of(player)->x - last_x, 0.149 * TARGET_SPEED, 0.151 * TARGET_SPEED);
}

TEST(a_frozen_client_jumps_to_the_present)
{
    for (uint32_t seconds = 1; seconds <= 16; seconds *= 4) {
        rt_sim_client *player = settled_player(30, (rt_conditions){0});
        player->frozen = true;
        stage_frames(seconds * FRAMES_PER_S);
        player->frozen = false;
        stage_frames(seconds < 5 ? 1 : 15);
        assert_int_equal(rt_client_status(player->client), RT_STATUS_PLAYING);
        require_between(stage_room()->tick - rt_client_tick(player->client), -1, 3);
        for (int frame = 0; frame < FRAMES_PER_S; frame++)
            require_between(move_in_a_frame(player), 0.9, 1.1);
        require_between(measure_margins(player, 10).late_percent, 0, 0);
        assert_just_in_time(player, 5);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(inputs_arrive_just_before_their_tick),
        cmocka_unit_test(a_program_that_sleeps_until_the_deadline_is_in_time_and_seldom_woken),
        cmocka_unit_test(a_clock_that_drifts_is_followed),
        cmocka_unit_test(a_change_of_round_trip_is_followed),
        cmocka_unit_test(a_server_that_stalls_and_skips_ticks_is_followed),
        cmocka_unit_test(the_delay_grows_with_jitter_and_shrinks_again),
        cmocka_unit_test(motion_is_even_from_frame_to_frame),
        cmocka_unit_test(a_short_gap_is_extrapolated_and_a_long_one_stops),
        cmocka_unit_test(a_frozen_client_jumps_to_the_present),
    };
    return stage_run(tests, RT_LENGTH(tests));
}
