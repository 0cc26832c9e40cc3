/* Who owns what as players come and go; the host; and relayed messages. */
#include "owned/table.h"

static const rt_conditions far = {.rtt_ms = 80};
static player *const ann = &players[0], *const bob = &players[1], *const cy = &players[2];

TEST(an_entity_is_asked_for_and_handed_over)
{
    open_table(NULL, 3, far);
    rt_id id = spawn(ann, Crate_TYPE, NULL);
    assert_true(is_done(bob, rt_client_take(bob->client, id, NULL)));
    assert_true(Crate_seen(ann->client, id)->asker == 1 && Crate_seen(ann->client, id)->owner == 0);
    assert_true(is_done(ann, rt_client_give(ann->client, id, 0, NULL)));
    assert_int_equal(Crate_seen(bob->client, id)->asker, RT_NO_SEAT);
    assert_false(is_done(ann, rt_client_give(ann->client, id, 3, NULL)));
    assert_false(is_done(ann, rt_client_give(ann->client, id, RT_NO_SEAT, NULL)));

    ((Crate *)edit(ann, Crate_TYPE, id))->weight = 42;
    assert_true(is_done(ann, rt_client_give(ann->client, id, 1, NULL)));
    assert_null(edit(ann, Crate_TYPE, id));
    ((Crate *)edit(bob, Crate_TYPE, id))->weight++;
    run_ms(300);
    assert_int_equal(Crate_seen(ann->client, id)->weight, 43);
    assert_true(is_done(bob, rt_client_despawn(bob->client, id, NULL)));
    assert_null(Crate_seen(cy->client, id));
}

TEST(what_is_free_is_taken_at_once_and_can_be_let_go)
{
    open_table(NULL, 2, far);
    rt_id id = spawn(ann, Ball_TYPE, NULL);
    rt_client_take(bob->client, id, NULL);
    for (Ball *ball; (ball = edit(ann, Ball_TYPE, id)); run_ms(10))
        ball->x += 1;
    run_ms(200);
    ((Ball *)edit(bob, Ball_TYPE, id))->x = 700;
    run_ms(400);
    assert_true(Ball_seen(ann->client, id)->x == 700 && ann->refusals == 0);
    assert_true(is_done(bob, rt_client_give(bob->client, id, RT_NO_SEAT, NULL)));
    assert_int_equal(Ball_seen(ann->client, id)->owner, RT_NO_SEAT);
}

TEST(the_role_moves_with_all_that_is_shared_and_a_late_joiner_gets_it)
{
    open_table(NULL, 3, far);
    assert_int_equal(rt_client_host(cy->client), 0);
    assert_null(State_edit(bob->client));
    for (int i = 0; i < Drone_MAX; i++)
        Drone_create(ann->client, &(Drone){.x = (float)i}, NULL);
    rt_id kart = spawn(cy, Kart_TYPE, NULL);
    rt_id crate = spawn(cy, Crate_TYPE, &(Crate){.weight = 5});
    rt_client_leave(cy->client);
    run_ms(400);
    assert_true(!Kart_seen(bob->client, kart) && edit(ann, Crate_TYPE, crate));

    RT_EACH_SEEN(Drone, drone, ann->client)
        Drone_edit(ann->client, drone)->x += 500;
    State *shared = State_edit(ann->client);
    shared->round = 9;
    shared->board.count = 20000;
    shared->board.items[19999] = 77;
    rt_client_leave(ann->client);
    run_ms(1500);
    assert_true(rt_host_seat(the_room()) == 1 && edit(bob, Crate_TYPE, crate));
    State_edit(bob->client)->round++;
    run_ms(200);

    const player *late = seat_player(3, (rt_client_desc){0});
    run_ms(500);
    assert_int_equal(rt_client_host(late->client), 1);
    assert_int_equal(State_seen(late->client)->round, 10);
    assert_int_equal(State_seen(late->client)->board.items[19999], 77);
    int count = 0;
    RT_EACH_SEEN(Drone, drone, late->client)
        assert_true(drone->x == (float)(500 + count++) && edit(bob, Drone_TYPE, drone->id));
    assert_int_equal(count, Drone_MAX);
}

TEST(a_host_that_is_hidden_frozen_or_cut_off_gives_way)
{
    open_table(NULL, 3, far);
    rt_id drone = spawn(ann, Drone_TYPE, NULL);
    run_ms(10000);
    assert_int_equal(rt_host_seat(the_room()), 0);
    rt_client_set_hidden(bob->client, true);
    run_ms(1000);
    rt_client_set_hidden(ann->client, true);
    run_ms(3300);
    assert_true(edit(cy, Drone_TYPE, drone) && !edit(ann, Drone_TYPE, drone));

    rt_client_set_hidden(ann->client, false);
    run_ms(3000);
    assert_int_equal(rt_host_seat(the_room()), 2);
    cy->sim->frozen = true;
    run_ms(3300);
    assert_non_null(edit(ann, Drone_TYPE, drone));

    assert_false(is_done(bob, rt_client_give(bob->client, 0, 1, NULL)));
    rt_client_set_hidden(bob->client, false);
    assert_true(is_done(ann, rt_client_give(ann->client, 0, 1, NULL)));
    assert_non_null(edit(bob, Drone_TYPE, drone));
    assert_int_equal(
        sim->workers[1].board->stats.host_changes + sim->workers[2].board->stats.host_changes, 3);
    run_ms(9000);
    assert_int_equal(rt_seat_count(the_room()), 2);
}

TEST(an_empty_world_keeps_what_stays_for_its_next_host)
{
    open_table(NULL, 1, far);
    rt_id crate = spawn(ann, Crate_TYPE, &(Crate){.weight = 5});
    rt_id drone = spawn(ann, Drone_TYPE, NULL);
    rt_client_leave(ann->client);
    run_ms(500);
    assert_int_equal(rt_host_seat(the_room()), RT_NO_SEAT);
    rt_sim_restart(sim, false);
    run_ms(500);
    seat_player(1, (rt_client_desc){0});
    assert_int_equal(((Crate *)edit(bob, Crate_TYPE, crate))->weight, 5);
    assert_non_null(edit(bob, Drone_TYPE, drone));
}

static void assert_heard(uint32_t type, uint32_t by_ann, uint32_t by_bob, uint32_t by_cy)
{
    assert_int_equal(ann->messages[type], by_ann);
    assert_int_equal(bob->messages[type], by_bob);
    assert_int_equal(cy->messages[type], by_cy);
}

TEST(messages_go_where_the_schema_says_under_the_senders_true_seat)
{
    open_table(NULL, 3, far);
    Shout_post(bob->client, &(Shout){.text = "hi", .from = 2});
    Wave_post(bob->client, &(Wave){0});
    Plead_post(bob->client, &(Plead){0});
    Whisper_post(bob->client, &(Whisper){.to = 2});
    Whisper_post(bob->client, &(Whisper){.to = 3});
    Score_post(bob->client, &(Score){500});
    run_ms(400);
    assert_heard(Shout_TYPE, 1, 1, 1);
    assert_heard(Wave_TYPE, 1, 0, 1);
    assert_heard(Plead_TYPE, 1, 0, 0);
    assert_heard(Whisper_TYPE, 0, 0, 1);
    assert_heard(Score_TYPE, 0, 0, 0);
    assert_true(cy->shout.from == 1 && strcmp(cy->shout.text, "hi") == 0);
    assert_string_equal(bob->detail, "nobody is in that seat");
    assert_int_equal(the_room()->asks.last_number, 1);
}

TEST(players_ready_up_and_only_the_host_ends_the_match)
{
    static const rt_game race = {
        .abi = RT_GAME_ABI, .schema = "game race\nready 1s\nmessage End from client to lobby {}"};
    open_table(&race, 2, far);
    const rt_schema *schema = the_room()->schema;
    for (int i = 0; i < 2; i++) {
        rt_client_send(players[i].client, rt_ready_type(schema), &(bool){true}, NULL);
        run_ms(300);
    }
    for (int i = 0; i < 2; i++)
        rt_client_send(players[i].client, rt_ready_type(schema) + 1, &(int32_t){1}, NULL);
    rt_client_send(bob->client, 0, "", NULL);
    run_ms(1500);
    assert_true(rt_room_stage_of(the_room()) == RT_STAGE_PLAYING && bob->refusals == 1);
    rt_client_send(ann->client, 0, "", NULL);
    run_ms(300);
    assert_int_equal(rt_room_stage_of(the_room()), RT_STAGE_LOBBY);
}

TEST(a_wrong_declaration_is_explained)
{
    static const char *const cases[][2] = {
        {"entity A owned max 2 {}", "put it first"},
        {"entity A max 2 owned priority 2 {}", "all else goes before"},
        {"entity A max 2 owned by host stays {}", "`stays` does not belong here"},
        {"entity A max 2 owned limit 3 {}", "limit 1"},
        {"entity A max 2 owned speed 5 x, z { x: int 0..9 }", "`z` is not an int or a float"},
        {"entity A max 2 owned { x: int 0..9 predicted }", "nothing to predict"},
        {"entity A max 2 owned { Term: bool }", "a field `term` already"},
        {"entity A max 2 owned { b: bytes max 600000 }", "at most 512 KiB"},
        {"state { host: bool }\nentity A max 2 owned {}", "a field `host` already"},
        {"state owned {}", "only the host can own the state"},
        {"message M from client to nobody {}", "cannot go there"},
        {"message M from server to all {}", "`to` does not belong here"},
        {"message M from client to team {}", "no teams"},
        {"message M from client to lobby {}", "no lobby"},
        {"message M from client to leaderboard b { score: int 0..9 }", "no leaderboard `b`"},
        {"leaderboard b\nmessage M from client to leaderboard b {}", "an int called `score`"},
    };
    for (size_t i = 0; i < RT_LENGTH(cases); i++) {
        char source[200] = "game g\n";
        rt_text_copy(source + strlen(source), sizeof source - strlen(source), cases[i][0]);
        rt_error error;
        assert_null(rt_schema_parse(rt_bytes_of_text(source), "g.schema", &error));
        assert_contains(error.text, cases[i][1]);
    }
}

int main(void)
{
#define CASE(name) cmocka_unit_test_teardown(name, close_table)
    const struct CMUnitTest tests[] = {
        CASE(an_entity_is_asked_for_and_handed_over),
        CASE(what_is_free_is_taken_at_once_and_can_be_let_go),
        CASE(the_role_moves_with_all_that_is_shared_and_a_late_joiner_gets_it),
        CASE(a_host_that_is_hidden_frozen_or_cut_off_gives_way),
        CASE(an_empty_world_keeps_what_stays_for_its_next_host),
        CASE(messages_go_where_the_schema_says_under_the_senders_true_seat),
        CASE(players_ready_up_and_only_the_host_ends_the_match),
        cmocka_unit_test(a_wrong_declaration_is_explained),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
