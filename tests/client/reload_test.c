/* A room that gets new rules, or a new schema, during the match. */
#include "client/stage.h"
#include "duel.h"

static const double stride = SHIP_SPEED * FRAME_US / 1e6; /* of a ship in a frame */

static struct {
    uint32_t reloads, verdicts, painted;
    bool predicts;
    Colour colours[8];
} told;

static void on_reload(__attribute__((unused)) rt_client *client)
{
    told.reloads++;
}

static void on_prediction(__attribute__((unused)) rt_client *client, bool predicts)
{
    told.verdicts++;
    told.predicts = predicts;
}

static void on_message(__attribute__((unused)) rt_client *client, uint32_t type, const void *body)
{
    assert_int_equal(type, Painted_TYPE);
    told.colours[told.painted++ % RT_LENGTH(told.colours)] = ((const Painted *)body)->colour;
}

static rt_sim_client *flying_player(uint64_t seed)
{
    stage_open(&duel_game, seed, NULL, NULL);
    memset(&told, 0, sizeof told);
    rt_sim_client *player = stage_connect((rt_client_desc){
        .rules = &duel_game,
        .conditions.rtt_ms = 40,
        .on = {.reload = on_reload, .prediction = on_prediction, .message = on_message}});
    stage_await_play(player);
    rt_client_input(player->client, &(Input){.push = 1});
    stage_frames(3 * FRAMES_PER_S);
    stage.news.count = 0;
    return player;
}

static void reload(const rt_game *game)
{
    rt_error error;
    require(rt_sim_add_game(stage.sim, game, &error) == RT_OK, "%s", error.text);
    rt_sim_reload(stage.sim, "duel");
}

static void reload_edited(const char *from, const char *to)
{
    static char schema[SCHEMA_BYTES];
    static rt_game game;
    game = stage_edit(&duel_game, schema, from, to);
    reload(&game);
}

static void fly(const rt_sim_client *player, uint32_t frames, double least, double most)
{
    for (; frames > 0; frames--) {
        float before = Ship_mine(player->client)->x;
        stage_frames(1);
        require_between(Ship_mine(player->client)->x - before, least, most);
    }
}

static void steer_faster(Ship *ship, const Input *input, const Step *step)
{
    ship->x += (float)input->push * SHIP_SPEED * 1.2F * step->dt;
}

static const rt_game *with_steps(bool faster)
{
    static Rules rules;
    static rt_game game;
    rules = *(const Rules *)duel_game.rules;
    if (faster)
        rules.steer_Ship = steer_faster;
    game = (rt_game){duel_game.abi, duel_game.schema, &rules};
    return &game;
}

TEST(with_the_same_steps_it_goes_on_predicting)
{
    rt_sim_client *player = flying_player(1);
    uint32_t corrections = stats_of(player).corrections;
    reload(with_steps(false));
    for (int frame = 0; frame < FRAMES_PER_S; frame++) {
        const Target *target = rt_client_next(player->client, Target_TYPE, NULL);
        float before = target->x;
        fly(player, 1, 0.9 * stride, 1.1 * stride);
        require_between(target->x - before, 9, 11);
    }
    assert_int_equal(stats_of(player).corrections, corrections);
    assert_int_equal(stage.news.count, 0);

    /* Nor do the corrections of an ordinary match change its mind. */
    for (int shove = 0; shove < 40; shove++) {
        Ship_of(stage_room(), 0)->drift = 50;
        stage_frames(15);
    }
    require_between(stats_of(player).corrections - corrections, 40, 60);
    assert_true(told.reloads == 1 && told.verdicts == 0);
    assert_true(stats_of(player).reloads == 1 && stats_of(player).resumes == 0);
}

TEST(with_other_steps_it_glides_over_to_interpolation_and_can_come_back)
{
    rt_sim_client *player = flying_player(2);
    reload(with_steps(true));
    fly(player, 2 * FRAMES_PER_S, 0, 1.5 * stride);
    assert_true(told.reloads == 1 && told.verdicts == 1 && !told.predicts);
    rt_client_stats before = stats_of(player);
    uint32_t corrected_tick = player->client->predictor.corrected_tick;
    fly(player, FRAMES_PER_S, 1.15 * stride, 1.25 * stride);
    assert_int_equal(stats_of(player).predicted_ticks, before.predicted_ticks);
    assert_int_equal(player->client->predictor.corrected_tick, corrected_tick);
    assert_int_equal(stage_count(player, NEWS_DESPAWN, Ship_TYPE), 0);

    /* The simulator gives the same rules a new hash each time. */
    reload(&duel_game);
    stage_frames(1);
    rt_put_notice(&stage_peer(player)->link,
                  (rt_notice){RT_NOTICE_CODE, player->client->first_code});
    fly(player, 2 * FRAMES_PER_S, 0.8 * stride, 2.5 * stride);
    assert_true(told.verdicts == 2 && told.predicts);
    require_between(stats_of(player).predicted_ticks - before.predicted_ticks, 50, 60);
    require_between(stats_of(player).corrections - before.corrections, 0, 1);
}

TEST(entities_whose_ids_stay_are_kept_and_fly_on)
{
    rt_sim_client *player = flying_player(3);
    const Ship *ship = Ship_mine(player->client);
    const State *before = State_seen(player->client);
    reload_edited("float -1..1 step 1/128", "float -2..2 step 1/256");
    fly(player, 2 * FRAMES_PER_S, 0.8 * stride, 1.2 * stride);
    assert_ptr_equal(Ship_mine(player->client), ship);
    assert_ptr_equal(State_seen(player->client), before);
    assert_true(told.reloads == 1 && stats_of(player).resumes == 1);
    assert_int_equal(stage.news.count, 0);
}

TEST(one_that_went_during_the_change_is_despawned)
{
    rt_sim_client *player = flying_player(4);
    reload_edited("Flag max 1", "Flag max 2");
    stage_frames(1);
    rt_despawn(stage_room(), rt_next(stage_room(), Target_TYPE, NULL));
    stage_frames(FRAMES_PER_S);
    assert_int_equal(stage.news.count, 1);
    stage_only(player, NEWS_DESPAWN, Target_TYPE);
}

TEST(with_new_ids_each_is_despawned_and_spawned_and_waiting_messages_arrive)
{
    rt_sim_client *player = flying_player(5);
    rt_id old_id = Ship_mine(player->client)->id;
    reload(&later_duel_game);
    for (uint32_t i = 0; i < 6; i++) {
        uint32_t number;
        Paint paint = {(Colour)(i % 3)};
        assert_int_equal(rt_client_send(player->client, Paint_TYPE, &paint, &number), RT_OK);
        assert_int_equal(number, i + 1);
        rt_client_input(player->client, &(Input){.push = 1, .launch = i == 0});
        stage_frames(3);
        assert_non_null(Ship_mine(player->client));
    }
    stage_frames(FRAMES_PER_S);
    assert_int_equal(told.painted, 6);
    for (uint32_t i = 0; i < 6; i++)
        assert_int_equal(told.colours[i], i % 3);
    assert_int_equal(stage_only(player, NEWS_DESPAWN, Ship_TYPE).id, old_id);
    assert_int_equal(stage_only(player, NEWS_SPAWN, Ship_TYPE).id, Ship_mine(player->client)->id);
    assert_null(Ship_seen(player->client, old_id));
    assert_int_equal(stage_count(player, NEWS_SPAWN, Shot_TYPE),
                     stage_count(player, NEWS_DESPAWN, Shot_TYPE) + 1);
    assert_int_equal(State_seen(player->client)->score, 72);

    rt_client_stats before = stats_of(player);
    fly(player, FRAMES_PER_S, 0.9 * stride, 1.1 * stride);
    require_between(stats_of(player).predicted_ticks - before.predicted_ticks, 28, 32);
    assert_int_equal(stats_of(player).corrections, before.corrections);
    assert_true(told.reloads == 1 && told.verdicts == 0 && before.desyncs == 0);
}

TEST(a_field_that_is_no_longer_predicted_ends_the_prediction)
{
    rt_sim_client *player = flying_player(6);
    reload_edited("angle bits 12 smooth predicted", "angle bits 12 smooth");
    fly(player, FRAMES_PER_S, -0.25 * stride, 1.5 * stride);
    assert_int_equal(player->client->predictor.all.count, 0);
    assert_int_equal(stage_count(player, NEWS_DESPAWN, Ship_TYPE), 0);
}

TEST(a_schema_that_cannot_work_closes_the_client_by_name)
{
    rt_sim_client *player = flying_player(7);
    /* A reload passes over a room whose clients it would break, and a restart cannot. */
    reload_edited("stamp:", "seal:");
    rt_sim_restart(stage.sim, false);
    stage_frames(FRAMES_PER_S);
    const char *detail;
    assert_int_equal(rt_client_reason(player->client, &detail), RT_REASON_INCOMPATIBLE);
    assert_contains(detail, "stamp");
    assert_non_null(Ship_mine(player->client));
}

TEST(a_bot_plays_through_one_schema_after_another)
{
    stage_open(&duel_game, 8, NULL, NULL);
    rt_sim_client *bot = stage_connect((rt_client_desc){.game = "duel", .conditions.rtt_ms = 40});
    bot->autoplays = true;
    for (int round = 0; round < 3; round++) {
        stage_frames(5 * FRAMES_PER_S);
        if (round == 0)
            reload_edited("Ship max 4", "Ship max 5");
        else if (round == 1)
            reload(&later_duel_game);
    }
    assert_int_equal(rt_client_status(bot->client), RT_STATUS_PLAYING);
    assert_true(stats_of(bot).reloads == 2 && stats_of(bot).desyncs == 0);
    assert_int_equal(State_seen(bot->client)->score, 72);
    assert_non_null(Ship_mine(bot->client));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(with_the_same_steps_it_goes_on_predicting),
        cmocka_unit_test(with_other_steps_it_glides_over_to_interpolation_and_can_come_back),
        cmocka_unit_test(entities_whose_ids_stay_are_kept_and_fly_on),
        cmocka_unit_test(one_that_went_during_the_change_is_despawned),
        cmocka_unit_test(with_new_ids_each_is_despawned_and_spawned_and_waiting_messages_arrive),
        cmocka_unit_test(a_field_that_is_no_longer_predicted_ends_the_prediction),
        cmocka_unit_test(a_schema_that_cannot_work_closes_the_client_by_name),
        cmocka_unit_test(a_bot_plays_through_one_schema_after_another),
    };
    return stage_run(tests, RT_LENGTH(tests));
}
