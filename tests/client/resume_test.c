/* What a player sees when its room moves to another worker, or its worker crashes. */
#include "client/stage.h"
#include "duel.h"

static const double stride = SHIP_SPEED * FRAME_US / 1e6; /* of a ship in a frame */
static const double target_stride = TARGET_SPEED * FRAME_US / 1e6;

typedef enum upset { MOVE, CRASH, RESTART, UPSET_COUNT } upset;

static void cause(upset kind, const rt_sim_client *player)
{
    uint32_t route = player->client->connection.place;
    if (kind == MOVE)
        rt_sim_move(stage.sim, rt_client_room(player->client), route % 2 + 1);
    else if (kind == CRASH)
        rt_sim_crash(stage.sim, route);
    else
        rt_sim_restart(stage.sim, false);
}

static rt_sim_client *flying_player(uint64_t seed, uint32_t rtt_ms)
{
    stage_open_with_workers(&duel_game, seed, 2);
    rt_sim_client *player = stage_join((rt_conditions){.rtt_ms = rtt_ms});
    rt_client_input(player->client, &(Input){.push = 1});
    stage_frames(4 * FRAMES_PER_S + (uint32_t)seed);
    stage.news.count = 0;
    return player;
}

static float target_x(const rt_sim_client *player)
{
    return ((const Target *)rt_client_next(player->client, Target_TYPE, NULL))->x;
}

TEST(on_loopback_nothing_stops_or_jumps)
{
    for (uint32_t round = 0; round < 4 * UPSET_COUNT; round++) {
        rt_sim_client *player = flying_player(round, 0);
        rt_client_stats before = stats_of(player);
        cause(round % UPSET_COUNT, player);
        for (int frame = 0; frame < 2 * FRAMES_PER_S; frame++) {
            float ship = Ship_mine(player->client)->x;
            float target = target_x(player);
            stage_frames(1);
            require_between(Ship_mine(player->client)->x - ship, 0.8 * stride, 1.2 * stride);
            require_between(target_x(player) - target, 0.8 * target_stride, 1.2 * target_stride);
        }
        assert_int_equal(stats_of(player).resumes, 1);
        assert_int_equal(stats_of(player).corrections, before.corrections);
        require_between(stats_of(player).delay_ms - before.delay_ms, -3, 3);
        assert_int_equal(stats_of(player).rollbacks + stats_of(player).reloads, 0);
        assert_int_equal(stage.news.count, 0);
    }
}

TEST(on_a_far_network_the_own_ship_flies_on)
{
    for (uint32_t round = 0; round < UPSET_COUNT; round++) {
        rt_sim_client *player = flying_player(round, 100);
        cause(round, player);
        for (int frame = 0; frame < 2 * FRAMES_PER_S; frame++) {
            float ship = Ship_mine(player->client)->x;
            float target = target_x(player);
            stage_frames(1);
            require_between(Ship_mine(player->client)->x - ship, 0.8 * stride, 1.2 * stride);
            require(target_x(player) >= target, "the target went back");
        }
        assert_int_equal(stats_of(player).resumes, 1);
        assert_int_equal(stage.news.count, 0);
    }
}

/* In the state, as a recovery runs ticks again. */
static void count_presses(rt_room *room)
{
    State *state = State_of(room);
    state->score += Input_of(room, 0)->launch && !state->round;
    state->round = Input_of(room, 0)->launch;
}

TEST(a_press_at_any_moment_around_it_counts_once)
{
    for (uint32_t round = 0; round < 12 * UPSET_COUNT; round++) {
        rt_sim_client *player = flying_player(round / UPSET_COUNT % 2, 30);

        stage.each_tick = count_presses;
        for (uint32_t frame = 0; frame < 50; frame++) {
            if (frame == 5)
                cause(round % UPSET_COUNT, player);
            rt_client_input(player->client, &(Input){.launch = frame == round / UPSET_COUNT});
            stage_frames(1);
        }
        int32_t presses = State_of(stage_room())->score;
        require(presses == 1, "%d presses in round %u", presses, round);
        require_between(Ship_mine(player->client)->x - Ship_of(stage_room(), 0)->x, -1, 1);
    }
}

TEST(a_client_that_sends_no_input_notices_a_crash_soon)
{
    rt_sim_client *player = flying_player(1, 0);
    rt_sim_client *watcher =
        stage_connect((rt_client_desc){.schema = DUEL_SCHEMA, .spectate = true});
    stage_frames(2 * FRAMES_PER_S);
    cause(CRASH, player);
    stage_frames(2 * FRAMES_PER_S);
    assert_int_equal(stats_of(watcher).resumes, 1);
    require_between(stats_of(watcher).longest_gap_ms, 30, 150);
}

static uint32_t to_lose[2];

static bool lose_handshakes(rt_sim_client *client, bool to_server, rt_bytes bytes)
{
    (void)client;
    if (!over_udp() || !to_server ||
        (bytes.data[0] != RT_PACKET_KNOCK && bytes.data[0] != RT_PACKET_HELLO))
        return true;
    uint32_t *left = &to_lose[bytes.data[0] == RT_PACKET_HELLO];
    return *left == 0 || (*left)-- == 0;
}

TEST(a_lost_handshake_is_sent_again_after_about_two_round_trips)
{
    rt_sim_client *player = flying_player(1, 10);
    player->poll_us = 0;
    stage_frames(3 * FRAMES_PER_S);
    stage.sim->filter = lose_handshakes;
    to_lose[0] = to_lose[1] = over_udp();
    cause(MOVE, player);
    stage_frames(FRAMES_PER_S);
    assert_int_equal(to_lose[0] + to_lose[1], 0);
    assert_int_equal(stats_of(player).resumes, 1);
    require_between(stats_of(player).longest_gap_ms, 30, 180);
}

TEST(a_crash_at_any_moment_of_the_first_join_is_ridden_out)
{
    for (uint32_t frames = 0; frames < 12; frames++) {
        stage_open(&duel_game, frames, NULL, NULL);
        rt_sim_client *player =
            stage_connect((rt_client_desc){.schema = DUEL_SCHEMA, .conditions.rtt_ms = 50});
        stage_frames(frames);
        rt_sim_crash(stage.sim, 1);
        stage_frames(FRAMES_PER_S);
        stage_await_play(player);
        assert_int_equal(Ship_count(stage_room()), 1);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(on_loopback_nothing_stops_or_jumps),
        cmocka_unit_test(on_a_far_network_the_own_ship_flies_on),
        cmocka_unit_test(a_press_at_any_moment_around_it_counts_once),
        cmocka_unit_test(a_client_that_sends_no_input_notices_a_crash_soon),
        cmocka_unit_test(a_lost_handshake_is_sent_again_after_about_two_round_trips),
        cmocka_unit_test(a_crash_at_any_moment_of_the_first_join_is_ridden_out),
    };
    return stage_run(tests, RT_LENGTH(tests));
}
