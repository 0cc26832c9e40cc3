/* The own ship and its shots, ahead of the server. */
#include "client/stage.h"
#include "duel.h"

static const rt_conditions far = {.rtt_ms = 200};
static const rt_conditions far_and_lossy = {.rtt_ms = 200, .loss_percent = 5};
static const double stride = SHIP_SPEED * FRAME_US / 1e6; /* of a ship in a frame */

static const Ship *mine(const rt_sim_client *player)
{
    const Ship *ship = Ship_mine(player->client);
    require(ship, "the player has no ship");
    return ship;
}

static Ship *on_server(rt_seat seat)
{
    Ship *ship = Ship_of(stage_room(), seat);
    require(ship, "the seat has no ship");
    return ship;
}

static rt_sim_client *settled_player(uint64_t seed, rt_conditions conditions)
{
    stage_open(&duel_game, seed, NULL, NULL);
    rt_sim_client *player = stage_join(conditions);
    stage_frames(3 * FRAMES_PER_S);
    stage.news.count = 0;
    return player;
}

/* Turns differently in every frame, and changes its push about six times a second. */
static void fly(rt_sim_client *player, uint32_t frames)
{
    Input input = {0};
    for (; frames > 0; frames--) {
        input.turn = (float)rt_random_unit(&stage.random) * 2 - 1;
        if (rt_random_below(&stage.random, 10) == 0)
            input.push = (int32_t)rt_random_below(&stage.random, 3) - 1;
        rt_client_input(player->client, &input);
        stage_frames(1);
    }
}

/* The most that the entity's x moves in one of these frames. */
static double largest_move(const rt_sim_client *player, rt_id id, uint32_t frames)
{
    double largest = 0;
    for (; frames > 0; frames--) {
        float before = Ship_seen(player->client, id)->x;
        stage_frames(1);
        largest = fmax(largest, fabsf(Ship_seen(player->client, id)->x - before));
    }
    return largest;
}

TEST(the_own_ship_answers_within_one_frame_and_does_not_leap)
{
    static const char *const rates[] = {"tick 5", "tick 30", "tick 128"};
    for (size_t rate = 0; rate < RT_LENGTH(rates); rate++) {
        stage_open(&duel_game, 1, "tick 30", rates[rate]);
        rt_sim_client *player = stage_join(far_and_lossy);
        stage_frames(6 * FRAMES_PER_S);
        for (uint32_t i = 0; i < 12; i++) {
            float before = mine(player)->x;
            rt_client_input(player->client, &(Input){.push = 1});
            stage_frames(1);
            require_between(mine(player)->x - before, 0.5 * stride, 2.2 * stride);
            stage_frames(20);
            rt_client_input(player->client, &(Input){0});
            stage_frames(90 + i);
        }
    }
}

TEST(an_undisturbed_flight_needs_no_correction_on_99_percent_of_ticks)
{
    uint32_t ticks = 0;
    uint32_t corrections = 0;
    for (uint64_t seed = 1; seed <= 10; seed++) {
        stage_open(&duel_game, seed, NULL, NULL);
        rt_sim_client *player = stage_join(far_and_lossy);
        fly(player, 60 * FRAMES_PER_S);
        ticks += stats_of(player).predicted_ticks;
        corrections += stats_of(player).corrections;
        assert_int_equal(stats_of(player).desyncs + stats_of(player).resumes, 0);
    }
    print_message("%u corrections in %u ticks\n", corrections, ticks);
    require_between(ticks, 17500, 18500);
    require_between(corrections, 10, ticks / 100.0);
}

static void shove(rt_room *room)
{
    Ship_of(room, 0)->x += 60;
}

TEST(a_shove_is_corrected_once_and_without_a_jump)
{
    rt_sim_client *player = settled_player(2, far);
    uint32_t corrections = stats_of(player).corrections;
    stage.next_tick = shove;
    require_between(largest_move(player, mine(player)->id, 90), 1, 60 / 5.0);
    require_between(mine(player)->x, 59.99, 60.01);
    assert_int_equal(stats_of(player).corrections, corrections + 1);
}

static void teleport(rt_room *room)
{
    Ship_of(room, 0)->x += 5000;
    rt_teleport(room, Ship_of(room, 0));
}

TEST(a_teleport_is_not_blended_for_anyone_even_under_loss)
{
    rt_sim_client *player = settled_player(3, (rt_conditions){.rtt_ms = 100, .loss_percent = 20});
    rt_sim_client *other = stage_join(far);
    rt_id id = mine(player)->id;
    for (int i = 1; i <= 19; i++) {
        stage.next_tick = teleport;
        for (int frame = 0; frame < 90; frame++) {
            stage_frames(1);
            require_between(fmodf(Ship_seen(player->client, id)->x, 5000), 0, 0);
            require_between(fmodf(Ship_seen(other->client, id)->x, 5000), 0, 0);
        }
        require_between(mine(player)->x, 5000 * i, 5000 * i);
    }
}

static void press_launch(rt_sim_client *player)
{
    rt_client_input(player->client, &(Input){.launch = true});
    rt_client_input(player->client, &(Input){0});
}

TEST(a_launch_appears_at_the_next_tick_and_is_confirmed_in_flight)
{
    rt_sim_client *player = settled_player(4, far);
    press_launch(player);
    stage_frames(3);
    rt_id launched_as = stage_only(player, NEWS_SPAWN, Shot_TYPE).id;
    assert_int_equal(Shot_count(stage_room()), 0);
    for (int frame = 0; frame < 60; frame++) {
        float before = Shot_mine(player->client)->x;
        stage_frames(1);
        const Shot *shot = Shot_mine(player->client);
        require_between((shot->x - before) / (SHOT_SPEED * FRAME_US / 1e6), 0.9, 1.1);
        assert_null(rt_client_next(player->client, Shot_TYPE, shot));
    }
    news confirmed = stage_only(player, NEWS_CONFIRM, Shot_TYPE);
    assert_int_equal(confirmed.fields, launched_as);
    assert_non_null(Shot_get(stage_room(), confirmed.id));
    assert_null(Shot_seen(player->client, launched_as));
    stage_frames(120);
    stage_only(player, NEWS_SPAWN, Shot_TYPE);
    assert_int_equal(stage_only(player, NEWS_DESPAWN, Shot_TYPE).id, confirmed.id);
}

TEST(a_refused_launch_disappears)
{
    rt_sim_client *player = settled_player(5, far);
    on_server(0)->jammed = true;
    press_launch(player);
    stage_frames(45);
    assert_int_equal(stage_only(player, NEWS_DESPAWN, Shot_TYPE).id,
                     stage_only(player, NEWS_SPAWN, Shot_TYPE).id);
    assert_int_equal(stage_count(player, NEWS_CONFIRM, Shot_TYPE), 0);
    assert_null(Shot_mine(player->client));
}

static uint32_t launches;

static void count_launches(rt_room *room)
{
    RT_EACH(Shot, shot, room)
        launches += shot->age == 1;
}

TEST(held_fire_under_loss_shows_each_shot_once)
{
    rt_sim_client *player = settled_player(6, far_and_lossy);
    launches = 0;
    stage.each_tick = count_launches;
    rt_client_input(player->client, &(Input){.launch = true, .push = 1});
    stage_frames(20 * FRAMES_PER_S);
    rt_client_input(player->client, &(Input){0});
    stage_frames(3 * FRAMES_PER_S);
    require_between(launches, 195, 205);
    assert_int_equal(stage_count(player, NEWS_SPAWN, Shot_TYPE), launches);
    assert_int_equal(stage_count(player, NEWS_CONFIRM, Shot_TYPE), launches);
    assert_int_equal(stage_count(player, NEWS_DESPAWN, Shot_TYPE), launches);
}

static void swap_ships(rt_room *room)
{
    RT_EACH(Ship, ship, room)
        ship->owner = 1 - ship->owner;
}

TEST(a_ship_is_handed_over_and_back_without_a_jump)
{
    rt_sim_client *players[2] = {settled_player(7, far), stage_join(far)};
    rt_id first = mine(players[0])->id;
    for (int round = 0; round < 4; round++) {
        for (int i = 0; i < 2; i++)
            rt_client_input(players[i]->client, &(Input){.push = 1});
        stage_frames(FRAMES_PER_S);
        stage.news.count = 0;
        stage.next_tick = swap_ships;
        require_between(largest_move(players[round / 2], first, 90), stride, 5 * stride);
        assert_int_equal(stage_count(players[0], NEWS_SPAWN, Ship_TYPE), 0);
        assert_int_equal(stage_count(players[0], NEWS_CHANGE, Ship_TYPE), 2);

        rt_sim_client *owner = players[1 - round % 2];
        assert_int_equal(mine(owner)->id, first);
        uint32_t corrections = stats_of(owner).corrections;
        fly(owner, 2 * FRAMES_PER_S);
        assert_int_equal(stats_of(owner).corrections, corrections);
        rt_client_input(owner->client, &(Input){0});
        stage_frames(FRAMES_PER_S);
        for (int i = 0; i < 2; i++)
            require_between(Ship_seen(players[i]->client, first)->x -
                                Ship_get(stage_room(), first)->x,
                            -0.1, 0.1);
    }
}

static bool lose_all(rt_sim_client *client, bool to_server, rt_bytes bytes)
{
    return !client && to_server && bytes.size;
}

TEST(prediction_goes_on_after_a_resume)
{
    for (uint32_t seconds = 4; seconds <= 20; seconds += 16) {
        rt_sim_client *player = settled_player(8, far);
        stage.sim->filter = lose_all;
        rt_client_input(player->client, &(Input){.launch = true, .push = 1});
        stage_frames(seconds * FRAMES_PER_S);
        assert_int_equal(rt_client_status(player->client), RT_STATUS_RESUMING);
        rt_client_input(player->client, &(Input){0});
        stage.next_tick = shove;
        stage.sim->filter = NULL;
        stage_await_play(player);
        require_between(mine(player)->x - on_server(0)->x, -0.1, 0.1);
        assert_int_equal(stage_count(player, NEWS_DESPAWN, Shot_TYPE),
                         stage_count(player, NEWS_SPAWN, Shot_TYPE));

        fly(player, 2 * FRAMES_PER_S);
        uint32_t corrections = stats_of(player).corrections;
        fly(player, 5 * FRAMES_PER_S);
        assert_int_equal(stats_of(player).corrections, corrections);
        assert_int_equal(stats_of(player).resumes, 1);
        assert_int_equal(stage_count(player, NEWS_SPAWN, Ship_TYPE), 0);
    }
}

TEST(a_hitch_of_the_program_seldom_needs_a_correction)
{
    rt_sim_client *player = settled_player(9, far);
    uint32_t corrections = stats_of(player).corrections;
    for (uint32_t frames = 10; frames <= 90; frames += 40) {
        /* Long enough for the pretended network, which also stops, to hold no input. */
        rt_client_input(player->client, &(Input){.push = 1});
        stage_frames(10 * FRAMES_PER_S);
        player->frozen = true;
        stage_frames(frames);
        player->frozen = false;
        rt_client_input(player->client, &(Input){.push = -1});
        stage_frames(FRAMES_PER_S);
    }
    /* Polls drift against the ticks unseen meanwhile, so now and then the first input is late. */
    require_between(stats_of(player).corrections - corrections, 0, 1);
}

TEST(a_ship_that_the_server_does_not_steer_follows_the_server)
{
    static Rules lame_rules;
    lame_rules = *(const Rules *)duel_game.rules;
    lame_rules.steer_Ship = NULL;
    stage_open(&(rt_game){RT_GAME_ABI, DUEL_SCHEMA, &lame_rules}, 10, NULL, NULL);
    rt_sim_client *player = stage_connect((rt_client_desc){.rules = &duel_game, .conditions = far});
    rt_client_input(player->client, &(Input){.push = 1});
    stage_frames(10 * FRAMES_PER_S);
    require_between(mine(player)->x, 0, SHIP_SPEED / 2.0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_own_ship_answers_within_one_frame_and_does_not_leap),
        cmocka_unit_test(an_undisturbed_flight_needs_no_correction_on_99_percent_of_ticks),
        cmocka_unit_test(a_shove_is_corrected_once_and_without_a_jump),
        cmocka_unit_test(a_teleport_is_not_blended_for_anyone_even_under_loss),
        cmocka_unit_test(a_launch_appears_at_the_next_tick_and_is_confirmed_in_flight),
        cmocka_unit_test(a_refused_launch_disappears),
        cmocka_unit_test(held_fire_under_loss_shows_each_shot_once),
        cmocka_unit_test(a_ship_is_handed_over_and_back_without_a_jump),
        cmocka_unit_test(prediction_goes_on_after_a_resume),
        cmocka_unit_test(a_hitch_of_the_program_seldom_needs_a_correction),
        cmocka_unit_test(a_ship_that_the_server_does_not_steer_follows_the_server),
    };
    return stage_run(tests, RT_LENGTH(tests));
}
