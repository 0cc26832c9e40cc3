/* What the program is told, and that it is told once. */
#include "client/stage.h"
#include "duel.h"

static const rt_conditions lossy = {.rtt_ms = 60, .jitter_ms = 20, .loss_percent = 10};

static Crate *spawn_crate(rt_seat owner)
{
    Crate *crate = Crate_spawn(stage_room(), owner);
    require(crate, "there is no room for a crate");
    return crate;
}

/* Forgets the callbacks so far, and lets what has been done to the room arrive. */
static void let_arrive(void)
{
    stage.news.count = 0;
    stage_frames(90);
}

static rt_sim_client *open_with_player(void)
{
    stage_open(&duel_game, 1, NULL, NULL);
    rt_sim_client *player = stage_join(lossy);
    let_arrive();
    return player;
}

TEST(nothing_is_seen_before_the_first_state)
{
    stage_open(&duel_game, 1, NULL, NULL);
    rt_sim_client *player =
        stage_connect((rt_client_desc){.schema = DUEL_SCHEMA, .conditions = lossy});
    while (rt_client_status(player->client) == RT_STATUS_CONNECTING) {
        assert_null(State_seen(player->client));
        assert_null(Ship_mine(player->client));
        assert_null(Ship_seen(player->client, 1));
        rt_client_input(player->client, &(Input){.push = 1});
        stage_frames(1);
    }
    assert_non_null(State_seen(player->client));
    assert_non_null(Options_seen(player->client));
    assert_int_equal(stage_only(player, NEWS_STATE, 0).fields,
                     State_round_CHANGED | State_score_CHANGED);
    assert_null(Ship_seen(player->client, 0));
    assert_null(Ship_seen(player->client, UINT32_MAX));
    assert_null(rt_client_next(player->client, 999, NULL));
    let_arrive();
    assert_int_equal(Input_of(stage_room(), 0)->push, 1);
}

TEST(a_life_is_one_spawn_a_change_for_each_tick_and_one_despawn)
{
    rt_sim_client *player = open_with_player();
    Crate *crate = spawn_crate(0);
    crate->secret = 4;
    let_arrive();
    assert_int_equal(stage_only(player, NEWS_SPAWN, Crate_TYPE).id, crate->id);
    assert_int_equal(stage.news.count, 1);

    crate->size.height = crate->secret = 5;
    State_of(stage_room())->score = 1;
    let_arrive();
    assert_int_equal(stage_only(player, NEWS_CHANGE, Crate_TYPE).fields,
                     Crate_size_CHANGED | Crate_secret_CHANGED);
    assert_int_equal(stage_only(player, NEWS_STATE, 0).fields, State_score_CHANGED);

    crate->x = 50;
    let_arrive();
    assert_int_equal(stage.news.count, 0);

    crate->owner = RT_NO_SEAT;
    crate->colour = Colour_blue;
    let_arrive();
    assert_int_equal(stage_only(player, NEWS_CHANGE, Crate_TYPE).fields,
                     Crate_owner_CHANGED | Crate_secret_CHANGED | Crate_colour_CHANGED);
    assert_int_equal(Crate_seen(player->client, crate->id)->secret, 0);

    rt_id id = crate->id;
    rt_despawn(stage_room(), crate);
    let_arrive();
    assert_int_equal(stage_only(player, NEWS_DESPAWN, Crate_TYPE).id, id);
    assert_int_equal(stage.news.count, 1);
    assert_null(Crate_seen(player->client, id));
}

static void replace_flag(rt_room *room)
{
    Flag *old = rt_next(room, Flag_TYPE, NULL);
    float x = old ? 1000 - old->x : 0;
    rt_despawn(room, old);
    Flag_spawn(room, RT_NO_SEAT)->x = x;
}

TEST(a_reused_slot_is_a_despawn_and_a_spawn_and_never_blended)
{
    rt_sim_client *player = open_with_player();
    uint32_t first_tick = stage_room()->tick;
    stage.news.count = 0;
    stage.each_tick = replace_flag;
    for (int frame = 0; frame < 300; frame++) {
        stage_frames(1);
        RT_EACH_SEEN(Flag, flag, player->client)
            assert_true(flag->x == 0 || flag->x == 1000);
    }
    uint32_t flags = stage_room()->tick - first_tick;
    stage.each_tick = NULL;
    stage_frames(90);
    assert_int_equal(stage.news.count, 2 * flags - 1);
    for (uint32_t i = 0; i < stage.news.count; i++) {
        assert_int_equal(stage.news.items[i].kind, i % 2 ? NEWS_DESPAWN : NEWS_SPAWN);
        assert_true(i == 0 || (stage.news.items[i].id == stage.news.items[i - 1].id) == i % 2);
    }
}

static void count_up(rt_room *room)
{
    State_of(room)->round++;
    RT_EACH(Crate, crate, room)
        crate->stamp++;
}

TEST(a_late_joiner_hears_of_each_entity_and_each_later_change_once)
{
    open_with_player();
    for (int i = 0; i < Crate_MAX; i++)
        spawn_crate(RT_NO_SEAT)->noise.count = 16;
    stage.each_tick = count_up;
    stage.news.count = 0;
    rt_sim_client *late = stage_join(lossy);
    uint32_t first_updates = stage_count(late, NEWS_STATE, 0);
    int32_t first_round = State_seen(late->client)->round;
    stage_frames(30);
    stage.each_tick = NULL;
    stage_frames(90);
    int32_t rounds = State_of(stage_room())->round;
    uint32_t updates = stage_count(late, NEWS_STATE, 0);
    assert_int_equal(updates - first_updates, rounds - first_round);
    assert_int_equal(stage_count(late, NEWS_SPAWN, Crate_TYPE), Crate_MAX);
    assert_int_equal(stage_count(late, NEWS_CHANGE, Crate_TYPE), (updates - 1) * Crate_MAX);
    RT_EACH_SEEN(Crate, crate, late->client)
        assert_int_equal(crate->stamp, rounds);
}

TEST(a_resume_reports_only_what_changed_meanwhile)
{
    rt_sim_client *player = open_with_player();
    Crate *changed = spawn_crate(0);
    Crate *gone = spawn_crate(0);
    spawn_crate(0)->secret = 9;
    rt_id gone_id = gone->id;
    let_arrive();
    player->frozen = true;
    stage_frames(7 * FRAMES_PER_S);
    changed->secret = 3;
    rt_despawn(stage_room(), gone);
    rt_id new_id = spawn_crate(RT_NO_SEAT)->id;
    State_of(stage_room())->round = 2;
    player->frozen = false;
    let_arrive();
    stage_frames(5 * FRAMES_PER_S);
    assert_int_equal(stats_of(player).resumes, 1);
    assert_int_equal(stage_only(player, NEWS_SPAWN, Crate_TYPE).id, new_id);
    assert_int_equal(stage_only(player, NEWS_DESPAWN, Crate_TYPE).id, gone_id);
    assert_int_equal(stage_only(player, NEWS_CHANGE, Crate_TYPE).fields, Crate_secret_CHANGED);
    assert_int_equal(stage_only(player, NEWS_STATE, 0).fields, State_round_CHANGED);
    assert_int_equal(stage.news.count, 4);
}

TEST(a_desync_is_counted_and_repaired)
{
    rt_sim_client *player = open_with_player();
    Crate *crate = spawn_crate(RT_NO_SEAT);
    spawn_crate(RT_NO_SEAT);
    let_arrive();
    rt_mirror *mirror = &player->client->mirror;
    const rt_table *table = &mirror->tables[Crate_TYPE];
    Crate *mirrored = rt_table_value(table, rt_table_slot(&mirror->shape, table, crate->id));
    mirrored->size.width = 77;
    crate->size.height = 1; /* which carries the wrong width to the program */
    let_arrive();
    stage_frames(6 * FRAMES_PER_S);
    assert_int_equal(stats_of(player).desyncs, 1);
    assert_int_equal(stage.sim->stats->resyncs, 1);
    assert_int_equal(Crate_seen(player->client, crate->id)->size.width, 0);
    assert_int_equal(stage.news.count, 2);
    for (int i = 0; i < 2; i++)
        assert_int_equal(stage.news.items[i].fields, Crate_size_CHANGED);
}

TEST(what_leaves_the_view_and_changes_returns_whole)
{
    rt_sim_client *player = open_with_player();
    Crate *crate = spawn_crate(RT_NO_SEAT);
    crate->stamp = 8;
    let_arrive();
    crate->x = 4000;
    let_arrive();
    assert_int_equal(stage_only(player, NEWS_DESPAWN, Crate_TYPE).id, crate->id);
    crate->colour = Colour_green;
    crate->secret = 6;
    let_arrive();
    assert_int_equal(stage.news.count, 0);
    crate->x = 25;
    let_arrive();
    assert_int_equal(stage_only(player, NEWS_SPAWN, Crate_TYPE).id, crate->id);
    assert_int_equal(stage.news.count, 1);
    const Crate *seen = Crate_seen(player->client, crate->id);
    assert_true(seen->x == 25 && seen->colour == Colour_green && seen->stamp == 8);
    assert_int_equal(seen->secret, 0);
}

TEST(a_predicted_field_is_reported_when_predicted_and_not_again)
{
    stage_open(&duel_game, 1, NULL, NULL);
    rt_sim_client *player = stage_join((rt_conditions){.rtt_ms = 200});
    stage_frames(5 * FRAMES_PER_S);
    rt_client_input(player->client, &(Input){.launch = true});
    rt_client_input(player->client, &(Input){0});
    stage.news.count = 0;
    stage_frames(10);
    assert_int_equal(stage_count(player, NEWS_CHANGE, Ship_TYPE), 4); /* `reload` from 3 to 0 */
    stage_frames(60);
    assert_int_equal(stage_count(player, NEWS_CHANGE, Ship_TYPE), 4);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(nothing_is_seen_before_the_first_state),
        cmocka_unit_test(a_life_is_one_spawn_a_change_for_each_tick_and_one_despawn),
        cmocka_unit_test(a_reused_slot_is_a_despawn_and_a_spawn_and_never_blended),
        cmocka_unit_test(a_late_joiner_hears_of_each_entity_and_each_later_change_once),
        cmocka_unit_test(a_resume_reports_only_what_changed_meanwhile),
        cmocka_unit_test(a_desync_is_counted_and_repaired),
        cmocka_unit_test(what_leaves_the_view_and_changes_returns_whole),
        cmocka_unit_test(a_predicted_field_is_reported_when_predicted_and_not_again),
    };
    return stage_run(tests, RT_LENGTH(tests));
}
