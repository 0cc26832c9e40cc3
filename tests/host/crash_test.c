/* A worker dies at each of its outputs in turn, in the middle of one thing that a room does. */
#include "host/node.h"

enum { MOST_OUTPUTS = 24, WORKERS = 2 };

typedef struct scene {
    pace pace;
    rt_transport transport;
    uint32_t victim, outputs;
} scene;

static void play_each(void (*play)(scene at))
{
    uint32_t crashes = 0;
    for (EACH_PACE(pace))
        for (EACH_TRANSPORT(transport))
            for (uint32_t victim = 1; victim <= WORKERS; victim++)
                for (uint32_t outputs = 1; outputs <= MOST_OUTPUTS; outputs++) {
                    start_node(outputs, pace, WORKERS, "");
                    follow_segments();
                    play((scene){pace, transport, victim, outputs});
                    crashes += world.sim->crashes;
                    world.sim->workers[victim].outputs_to_live = 0;
                    run_ms(50);
                    expect_true_listing();
                    expect_whole_recordings();
                }
    assert_true(crashes >= MOST_OUTPUTS);
}

static void doom(scene at)
{
    world.sim->workers[at.victim].outputs_to_live = at.outputs;
}

static rt_client_desc named(const char *name, scene at)
{
    return (rt_client_desc){.name = name, .transport = at.transport, .conditions = {.rtt_ms = 10}};
}

static void exchange(player *who)
{
    send_up(who);
    order(who, Deed_count, 2);
    send_up(who);
}

static void expect_to_play(player *who, const char *name)
{
    const char *detail;
    RUN_UNTIL(is_playing(who) || rt_client_status(who->client) == RT_STATUS_CLOSED, 15000);
    rt_reason reason = rt_client_reason(who->client, &detail);
    require(!reason, "%s was dropped as %s: %s", name, rt_reason_name(reason), detail);
    exchange(who);
    expect_all_delivered(who);
    assert_int_equal(seats_named(name), 1);
}

static void create_and_join(scene at)
{
    doom(at);
    player *first = add_player(named("first", at));
    player *second = add_player(named("second", at));
    expect_to_play(first, "first");
    expect_to_play(second, "second");
    assert_int_equal(State_of(room_of(first))->joins, 2);
}

TEST(a_death_while_a_room_is_created_and_joined_gives_each_client_one_seat)
{
    play_each(create_and_join);
}

static void move_and_join(scene at)
{
    player *who = seat_player(named("who", at));
    exchange(who);
    player *late = add_player(named("late", at));
    run_ms(at.transport == RT_TRANSPORT_UDP ? 20 : 0);
    doom(at);
    rt_sim_move(world.sim, rt_client_room(who->client), 0);
    expect_to_play(who, "who");
    expect_to_play(late, "late");
    assert_true(world.sim->chores_done == 1 && route_of(who) == 2 && route_of(late) == 2);
}

TEST(a_death_at_either_end_of_a_move_only_delays_it)
{
    play_each(move_and_join);
}

static void reload(scene at)
{
    player *who = seat_player(named("who", at));
    exchange(who);
    add_code(at.victim == 1 ? "" : "message Extra from server { flag: bool }\n", NULL);
    at.victim = route_of(who);
    doom(at);
    rt_sim_reload(world.sim, "probe");
    expect_to_play(who, "who");
    world.sim->workers[at.victim].outputs_to_live = 0;
    expect_to_play(who, "who");
    assert_true(world.sim->chores_done == 1 && stats_of(who).reloads == 1);
}

TEST(a_death_in_a_reload_only_delays_it)
{
    play_each(reload);
}

static void kick_and_close(scene at)
{
    player *boss = seat_player(named("boss", at));
    player *kicked = seat_player(named("kicked", at));
    run_ms(20);
    doom(at);
    order(boss, Deed_kick, rt_client_seat(kicked->client));
    expect_close(kicked, RT_REASON_KICKED);
    expect_to_play(boss, "boss");
    assert_int_equal(State_of(room_of(boss))->leaves, 1);
    doom(at);
    order(boss, Deed_close, 0);
    expect_close(boss, RT_REASON_ROOM_CLOSED);
    assert_int_equal(world.sim->lobby->directory.rooms.count, 0);
}

TEST(a_death_in_a_kick_or_a_close_does_not_hide_the_reason)
{
    play_each(kick_and_close);
}

static void leave(scene at)
{
    player *stayer = seat_player(named("stayer", at));
    player *leaver = seat_player(named("leaver", at));
    doom(at);
    exchange(leaver);
    rt_client_leave(leaver->client);
    expect_close(leaver, RT_REASON_LEFT);
    RUN_UNTIL(stayer->downs == 2, 5000);
    expect_to_play(stayer, "stayer");
}

TEST(a_client_that_leaves_across_a_death_delivers_its_messages_and_has_left)
{
    play_each(leave);
}

static void die_again(scene at)
{
    player *who = seat_player(named("who", at));
    player *other = seat_player((rt_client_desc){.name = "other", .options = "level=1"});
    exchange(who);
    exchange(other);
    run_ms(5);
    hold_memos();
    rt_sim_crash(world.sim, at.victim);
    run_ms(0);
    doom(at);
    release_memos();
    run_ms(0);
    expect_to_play(who, "who");
    expect_to_play(other, "other");
}

TEST(a_death_in_a_recovery_loses_nothing)
{
    play_each(die_again);
}

/* ---- Seats across deaths and rollbacks ---- */

static player *take_over(const player *old)
{
    return seat_player((rt_client_desc){.ticket = rt_client_ticket(old->client)});
}

TEST(a_replaced_client_cannot_take_its_seat_back_after_a_death)
{
    for (EACH_PACE(pace)) {
        start_node(1, pace, WORKERS, "");
        player *old = seat_player((rt_client_desc){.name = "old"});
        world.sim->filter = lose_first_players;
        player *heir = take_over(old);
        heir->sim->frozen = true;
        rt_sim_crash(world.sim, route_of(heir));
        run_ms(0);
        world.sim->filter = NULL;
        expect_close(old, RT_REASON_REPLACED);
        heir->sim->frozen = false;
        expect_to_play(heir, "old");
    }
}

static bool lose_second_players(rt_sim_client *client, bool to_server, rt_bytes bytes)
{
    (void)to_server, (void)bytes;
    return client->index != 1;
}

TEST(nor_after_a_rollback_that_forgot_both_clients)
{
    start_node(1, TICKED, WORKERS, "lasting 2s\n");
    player *first = seat_player((rt_client_desc){0});
    run_ms(2100);
    player *second = take_over(first);
    world.sim->filter = lose_second_players;
    player *third = take_over(second);
    rt_sim_restart(world.sim, true);
    RUN_UNTIL(stats_of(third).rollbacks == 1, 5000);
    world.sim->filter = NULL;
    expect_close(second, RT_REASON_REPLACED);
    assert_true(is_playing(third) && stats_of(third).resumes == 1);
}

TEST(a_ticket_from_a_future_that_was_rolled_back_takes_nobody_s_seat)
{
    for (EACH_PACE(pace)) {
        start_node(1, pace, WORKERS, "lasting 2s\n");
        player *saved = seat_player((rt_client_desc){.name = "saved"});
        exchange(saved);
        run_ms(2100);
        player *lost = seat_player((rt_client_desc){.name = "lost"});
        exchange(saved);
        expect_all_delivered(saved);
        RUN_UNTIL(saved->client->outbox.count == 0, 1500);
        world.sim->filter = lose_second_players;
        rt_sim_restart(world.sim, true);

        player *newcomer = seat_player((rt_client_desc){.name = "newcomer"});
        assert_int_equal(rt_client_room(newcomer->client), rt_client_room(lost->client));
        assert_int_equal(rt_client_seat(newcomer->client), rt_client_seat(lost->client));
        world.sim->filter = NULL;
        expect_close(lost, RT_REASON_BAD_TICKET);
        expect_to_play(newcomer, "newcomer");
        assert_int_equal(stats_of(newcomer).resumes, 0);

        RUN_UNTIL(stats_of(saved).rollbacks == 1, 15000);
        assert_int_equal(pawn_of(saved)->heard, 2);

        expect_to_play(saved, "saved");
        expect_true_listing();
    }
}

static bool lose_answers_once_seated(rt_sim_client *client, bool to_server, rt_bytes bytes)
{
    (void)client, (void)bytes;
    return to_server || seats_named("late") == 0;
}

static void crash_its_worker(const player *who)
{
    rt_sim_crash(world.sim, route_of(who));
}

static void move_its_room(const player *who)
{
    rt_sim_move(world.sim, rt_client_room(who->client), 0);
}

static void restart_the_node(const player *who)
{
    (void)who;
    rt_sim_restart(world.sim, false);
}

static void (*const upsets[])(const player *who) = {crash_its_worker, move_its_room,
                                                    restart_the_node};

TEST(a_join_whose_answer_was_lost_finds_the_last_seat_again)
{
    for (EACH_TRANSPORT(transport))
        for (size_t i = 0; i < RT_LENGTH(upsets); i++) {
            start_node(1, TICKED, WORKERS, "");
            for (int seat = 0; seat < 3; seat++)
                seat_player((rt_client_desc){0});
            world.sim->filter = lose_answers_once_seated;
            player *late = add_player((rt_client_desc){.name = "late", .transport = transport});
            RUN_UNTIL(seats_named("late") == 1, 1000);
            upsets[i](&world.players[0]);
            run_ms(0);
            world.sim->filter = NULL;
            expect_to_play(late, "late");
            assert_ptr_equal(room_of(late), room_of(&world.players[0]));
        }
}

TEST(a_client_that_never_heard_of_its_seat_is_told_that_a_rollback_took_its_messages)
{
    start_node(1, TICKED, WORKERS, "lasting 1s\n");
    world.sim->filter = lose_answers_once_seated;
    player *late = add_player((rt_client_desc){.name = "late", .options = "chatter=true"});
    run_ms(1500);
    rt_sim_restart(world.sim, true);
    world.sim->filter = NULL;
    expect_to_play(late, "late");
    assert_int_equal(stats_of(late).rollbacks, 1);
}

TEST(a_held_seat_still_ends)
{
    for (EACH_PACE(pace))
        for (size_t i = 0; i < RT_LENGTH(upsets); i++) {
            start_node(1, pace, WORKERS, "");
            player *gone = seat_player((rt_client_desc){.name = "gone", .options = "hold_ms=3000"});
            player *stayer = seat_player((rt_client_desc){.options = "hold_ms=3000"});
            world.sim->filter = lose_first_players;
            RUN_UNTIL(pawn_of(gone)->away, 20000);
            upsets[i](stayer);
            run_ms(2900);
            assert_int_equal(seats_named("gone"), 1);
            run_ms(200);
            assert_int_equal(seats_named("gone"), 0);
            expect_true_listing();
        }
}

TEST(a_timer_runs_once_and_on_time)
{
    for (EACH_PACE(pace))
        for (size_t i = 0; i < RT_LENGTH(upsets); i++) {
            start_node(1, pace, WORKERS, "");
            player *who = seat_player((rt_client_desc){0});
            order(who, Deed_wait, 100);
            order(who, Deed_wait, 1000);
            run_ms(500);
            upsets[i](who);
            run_ms(450);
            assert_int_equal(State_of(room_of(who))->timers, 1);
            run_ms(100);
            assert_int_equal(State_of(room_of(who))->timers, 2);
        }
}

TEST(messages_that_were_confirmed_do_not_fill_the_outbox_again_in_a_recovery)
{
    start_node(1, TICKLESS, WORKERS, "");
    player *who = seat_player((rt_client_desc){.name = "who", .transport = RT_TRANSPORT_WEBSOCKET});
    for (uint32_t count = 1; count <= 10; count++) {
        order(who, Deed_download, MIB);
        RUN_UNTIL(who->downloads == count, 1000);
        run_ms(500);
    }
    crash_its_worker(who);
    run_ms(1000);
    expect_to_play(who, "who");
    assert_int_equal(who->downloads, 10);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORLD_TEST(a_death_while_a_room_is_created_and_joined_gives_each_client_one_seat),
        WORLD_TEST(a_death_at_either_end_of_a_move_only_delays_it),
        WORLD_TEST(a_death_in_a_reload_only_delays_it),
        WORLD_TEST(a_death_in_a_kick_or_a_close_does_not_hide_the_reason),
        WORLD_TEST(a_client_that_leaves_across_a_death_delivers_its_messages_and_has_left),
        WORLD_TEST(a_death_in_a_recovery_loses_nothing),
        WORLD_TEST(a_replaced_client_cannot_take_its_seat_back_after_a_death),
        WORLD_TEST(nor_after_a_rollback_that_forgot_both_clients),
        WORLD_TEST(a_ticket_from_a_future_that_was_rolled_back_takes_nobody_s_seat),
        WORLD_TEST(a_join_whose_answer_was_lost_finds_the_last_seat_again),
        WORLD_TEST(a_client_that_never_heard_of_its_seat_is_told_that_a_rollback_took_its_messages),
        WORLD_TEST(a_held_seat_still_ends),
        WORLD_TEST(a_timer_runs_once_and_on_time),
        WORLD_TEST(messages_that_were_confirmed_do_not_fill_the_outbox_again_in_a_recovery),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
