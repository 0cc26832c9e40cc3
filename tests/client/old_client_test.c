/* A client of duel.schema on a server of later_duel.schema. */
#include "client/stage.h"
#include "duel.h"

static const rt_conditions far = {.rtt_ms = 200};
static uint32_t messages;
static Colour painted;

static void on_message(rt_client *client, uint32_t type, const void *message)
{
    assert_non_null(client);
    assert_int_equal(type, Painted_TYPE);
    painted = ((const Painted *)message)->colour;
    messages++;
}

static rt_sim_client *connect_old(const rt_game *rules)
{
    messages = 0;
    return stage_connect((rt_client_desc){
        .schema = DUEL_SCHEMA, .rules = rules, .conditions = far, .on.message = on_message});
}

TEST(it_sees_and_sends_by_name)
{
    for (int predicts = 0; predicts < 2; predicts++) {
        stage_open(&later_duel_game, 1, NULL, NULL);
        rt_sim_client *player = connect_old(predicts ? &duel_game : NULL);
        stage_await_play(player);
        const Crate *crate = rt_client_next(player->client, Crate_TYPE, NULL);
        require(crate, "the crate is not seen");
        assert_true(crate->x == 12 && crate->y == 34);
        assert_true(crate->size.width == 3 && crate->size.height == 2);
        assert_int_equal(crate->colour, -1);

        stage.news.count = 0;
        rt_client_input(player->client, &(Input){.push = -1});
        stage_frames(2 * FRAMES_PER_S);
        require_between(Ship_mine(player->client)->x, -2.5 * SHIP_SPEED, -SHIP_SPEED);
        assert_int_equal(stage.news.count, 0);

        assert_int_equal(Paint_post(player->client, &(Paint){.colour = Colour_green}), RT_OK);
        stage_frames(FRAMES_PER_S);
        assert_true(messages == 1 && painted == Colour_green);
        assert_int_equal(State_seen(player->client)->score, 72);
        assert_int_equal(stage_only(player, NEWS_STATE, 0).fields, State_score_CHANGED);
        news change = stage_only(player, NEWS_CHANGE, Crate_TYPE);
        assert_int_equal(change.fields, Crate_colour_CHANGED);
        assert_int_equal(Crate_seen(player->client, change.id)->colour, Colour_green);
        assert_int_equal(stats_of(player).desyncs, 0);
    }
}

static void fly_and_launch(rt_sim_client *player, uint32_t frames)
{
    for (; frames > 0; frames--) {
        float turn = (float)rt_random_unit(&stage.random);
        rt_client_input(player->client, &(Input){.turn = turn, .push = 1, .launch = frames == 99});
        stage_frames(1);
    }
}

TEST(it_predicts_as_well_as_a_new_one)
{
    stage_open(&later_duel_game, 2, NULL, NULL);
    rt_sim_client *player = connect_old(&duel_game);
    fly_and_launch(player, 90);
    uint32_t corrected_tick = player->client->predictor.corrected_tick;
    fly_and_launch(player, 300);
    assert_int_equal(stats_of(player).corrections, 1);
    require_between(player->client->predictor.corrected_tick, 1, corrected_tick + 15);
    stage_only(player, NEWS_SPAWN, Shot_TYPE);
    stage_only(player, NEWS_CONFIRM, Shot_TYPE);
}

TEST(it_predicts_beside_a_predicted_field_that_it_lacks)
{
    stage_open(&later_duel_game, 2, "int 0..8", "int 0..8 predicted");
    rt_sim_client *player = connect_old(&duel_game);
    fly_and_launch(player, 300);
    require_between(stats_of(player).predicted_ticks, 130, 160);
    require_between(stage_room()->tick - player->client->predictor.corrected_tick, 0, 6);
    assert_int_equal(stats_of(player).corrections, 1);
}

TEST(it_stops_predicting_what_the_server_no_longer_checks)
{
    stage_open(&later_duel_game, 3, "angle bits 14 smooth predicted", "angle bits 14 smooth");
    rt_sim_client *player = connect_old(&duel_game);
    fly_and_launch(player, 2 * FRAMES_PER_S - 30);
    assert_int_equal(stats_of(player).predicted_ticks, 0);
    require_between(Ship_mine(player->client)->x, 1, 2 * SHIP_SPEED);
}

TEST(a_change_that_cannot_work_is_refused_by_name)
{
    static const char *const changes[][3] = {
        {"stamp:", "seal:", "stamp"},
        {"entity Flag", "entity Pole", "Flag"},
        {"white, green", "white, olive", "green"},
        {"int -2..2", "int 0..2", "push"},
        {"message Paint from", "message Daub from", "Paint"},
    };
    for (size_t i = 0; i < RT_LENGTH(changes); i++) {
        stage_open(&later_duel_game, i, changes[i][0], changes[i][1]);
        rt_sim_client *player = connect_old(i % 2 ? &duel_game : NULL);
        rt_client_set_conditions(player->client, &(rt_conditions){0});
        stage_frames(FRAMES_PER_S);
        const char *detail;
        assert_int_equal(rt_client_reason(player->client, &detail), RT_REASON_INCOMPATIBLE);
        assert_contains(detail, changes[i][2]);
        assert_int_equal(stage.news.count, 0);
        assert_int_equal(stage.sim->stats->rooms, 0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_sees_and_sends_by_name),
        cmocka_unit_test(it_predicts_as_well_as_a_new_one),
        cmocka_unit_test(it_predicts_beside_a_predicted_field_that_it_lacks),
        cmocka_unit_test(it_stops_predicting_what_the_server_no_longer_checks),
        cmocka_unit_test(a_change_that_cannot_work_is_refused_by_name),
    };
    return stage_run(tests, RT_LENGTH(tests));
}
