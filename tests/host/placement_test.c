/* Which room a join gets and which worker a room gets, and what a worker's vault holds on to. */
#include "host/node.h"

static uint64_t rooms_on(uint32_t route)
{
    return world.sim->workers[route].host->rooms.count;
}

static uint64_t redirects(void)
{
    uint64_t count = 0;
    for (EACH_ROUTE(route))
        count += world.sim->workers[route].board->stats.redirects;
    return count;
}

TEST(forty_joins_at_once_make_ten_full_rooms_across_the_workers)
{
    for (EACH_PACE(pace))
        for (uint64_t seed = 1; seed <= 4; seed++) {
            start_node(seed, pace, MOST_WORKERS, "");
            for (uint32_t i = 0; i < 40; i++)
                add_player((rt_client_desc){
                    .transport = 1 + i % 2,
                    .conditions = seed % 2 ? awful_network : (rt_conditions){.jitter_ms = 5}});
            for (const player *who = world.players; who < world.players + 40; who++)
                RUN_UNTIL(is_playing(who), 15000);
            for (const player *who = world.players; who < world.players + 40; who++)
                assert_int_equal(rt_seat_count(room_of(who)), 4);
            for (EACH_ROUTE(route))
                assert_in_range(rooms_on(route), 2, 3);
            expect_true_listing();
        }
}

TEST(joins_that_come_one_by_one_are_seldom_redirected)
{
    for (EACH_TRANSPORT(transport)) {
        start_node(1, TICKED, MOST_WORKERS, "");
        for (uint32_t i = 0; i < 38; i++)
            seat_player((rt_client_desc){.transport = transport});
        uint64_t room = rt_client_room(world.players[37].client);
        seat_player((rt_client_desc){.transport = transport, .room = room});
        seat_player((rt_client_desc){.transport = transport,
                                     .ticket = rt_client_ticket(world.players[9].client)});
        assert_in_range(redirects(), 0, 2);
        for (EACH_ROUTE(route))
            assert_in_range(rooms_on(route), 2, 3);
    }
}

TEST(a_worker_that_is_measured_to_be_busy_gets_fewer_rooms)
{
    start_node(1, TICKED, 2, "");
    /* About what four full rooms weigh. */
    rt_lobby_note_load(world.sim->lobby, 1, 11000);
    for (uint32_t i = 0; i < 32; i++)
        seat_player((rt_client_desc){0});
    assert_true(rooms_on(1) == 2 && rooms_on(2) == 6);
}

TEST(a_drained_worker_gets_no_rooms_and_the_last_one_keeps_its_own)
{
    start_node(1, TICKED, 2, "");
    rt_lobby_drain(world.sim->lobby, 1, true);
    for (uint32_t i = 0; i < 12; i++)
        seat_player((rt_client_desc){0});
    assert_int_equal(rooms_on(2), 3);
    rt_sim_move(world.sim, rt_client_room(world.players[0].client), 0);
    rt_lobby_drain(world.sim->lobby, 2, true);
    expect_close(add_player((rt_client_desc){0}), RT_REASON_FULL);
    assert_true(world.sim->chores_failed == 1 && rooms_on(2) == 3);

    rt_lobby_drain(world.sim->lobby, 1, false);
    EACH_ROOM(room)
    rt_sim_move(world.sim, room->entry.listing.id, 0);
    run_ms(100);
    assert_true(world.sim->chores_done == 3 && rooms_on(1) == 3);
    for (const player *who = world.players; who < world.players + 12; who++)
        assert_true(is_playing(who) && stats_of(who).longest_gap_ms < 40);
    expect_true_listing();
}

TEST(a_client_whose_new_room_goes_before_it_arrives_gets_another)
{
    for (Deed deed = Deed_close; deed <= Deed_lock; deed++) {
        start_node(1, TICKED, 2, "");
        rt_lobby_drain(world.sim->lobby, 2, true);
        player *slow = add_player(
            (rt_client_desc){.transport = RT_TRANSPORT_WEBSOCKET, .conditions = {.rtt_ms = 400}});
        run_ms(10);
        rt_lobby_drain(world.sim->lobby, 2, false);
        rt_lobby_drain(world.sim->lobby, 1, true);
        RUN_UNTIL(rooms_on(2) == 1, 1000);
        order(seat_player((rt_client_desc){0}), deed, 0);
        RUN_UNTIL(is_playing(slow), 3000);
    }
}

TEST(a_client_whose_connection_breaks_while_the_lobby_makes_its_room_gets_in)
{
    start_node(1, TICKED, 1, "");
    hold_memos();
    player *who = add_player((rt_client_desc){.transport = RT_TRANSPORT_WEBSOCKET});
    run_ms(10);
    rt_sim_hang_up(who->sim);
    run_ms(0);
    release_memos();
    RUN_UNTIL(is_playing(who), 3000);
    expect_true_listing();
}

TEST(a_client_that_goes_while_the_lobby_checks_it_leaves_no_seat)
{
    /* Each round passes on what the lobby has said so far. */
    for (EACH_TRANSPORT(transport))
        for (uint32_t rounds = 0; rounds < 4; rounds++)
            for (uint32_t others = 0; others < 2; others++) {
                start_node(rounds, TICKED, 1, "");
                if (others)
                    seat_player((rt_client_desc){0});
                hold_memos();
                player *who = add_player((rt_client_desc){.name = "gone", .transport = transport});
                run_ms(10);
                for (uint32_t i = 0; i < rounds; i++, run_ms(0))
                    pass_memos(1);
                assert_true(rounds > 0 || world.joins == others);
                rt_sim_destroy_client(who->sim);
                run_ms(10);
                release_memos();
                run_ms(500);
                assert_int_equal(seats_named("gone"), 0);
                assert_int_equal(world.joins - world.leaves, others);
                assert_true(rounds > 0 || world.leaves == 0);
                RUN_UNTIL(world.sim->stats->rooms == others, 15000);
                expect_true_listing();
            }
}

TEST(a_client_whose_first_connections_are_all_cut_still_gets_in)
{
    start_node(1, TICKED, 1, "");
    player *who = add_player(
        (rt_client_desc){.transport = RT_TRANSPORT_WEBSOCKET, .conditions = {.rtt_ms = 200}});
    for (int crashes = 0; crashes < 4; crashes++) {
        RUN_UNTIL(world.sim->stats->connections == 1, 3000);
        rt_sim_crash(world.sim, 1);
        run_ms(0);
    }
    RUN_UNTIL(is_playing(who), 5000);
    assert_int_equal(rt_seat_count(room_of(who)), 1);
}

TEST(a_client_that_loses_every_room_during_its_redirect_gets_one_where_it_is)
{
    start_node(1, TICKED, 2, "");
    player *who = add_player(
        (rt_client_desc){.transport = RT_TRANSPORT_WEBSOCKET, .conditions = {.rtt_ms = 200}});
    uint32_t lost_rooms = 0;
    for (int step = 0; step < 300; step++, run_ms(10)) {
        for (EACH_ROUTE(route))
            rt_lobby_note_load(world.sim->lobby, route,
                               world.sim->workers[route].board->stats.connections ? 500000 : 0);
        EACH_ROOM(room)
        if (room->entry.listing.players == 0) {
            rt_lobby_close_room(world.sim->lobby, room);
            lost_rooms++;
        }
    }
    assert_true(is_playing(who) && lost_rooms >= 2);
}

TEST(a_room_that_closes_as_it_is_created_is_not_made_again_and_again)
{
    for (EACH_PACE(pace)) {
        start_node(1, pace, MOST_WORKERS, "");
        for (uint32_t i = 0; i < 8; i++)
            add_player((rt_client_desc){.options = "stillborn=true", .transport = 1 + i % 2});
        for (uint32_t i = 0; i < 8; i++)
            expect_close(&world.players[i], RT_REASON_ROOM_CLOSED);
        assert_in_range(world.sim->lobby->rooms_made, 1, 3 * 8);
        RUN_UNTIL(world.sim->lobby->directory.rooms.count == 0, 100);
    }
}

TEST(idle_rooms_do_not_hold_on_to_what_a_busy_one_has_written)
{
    start_world(1, TICKLESS);
    player *idle = seat_player((rt_client_desc){.options = "level=1"});
    seat_player((rt_client_desc){.options = "level=2"});
    player *busy = seat_player((rt_client_desc){.transport = RT_TRANSPORT_WEBSOCKET});
    send_up(idle);
    for (int i = 0; i < 200; i++) {
        upload(busy, 20000);
        run_ms(100);
        assert_in_range(rt_queue_size(&world.sim->workers[1].vault), 0, MIB / 2);
    }
    assert_true(world.uploads == 200 && world.sim->host->vault_bytes > 3ULL * MIB);
    rt_sim_crash(world.sim, 1);
    send_up(idle);
    run_ms(0);
    expect_all_delivered(idle);
    expect_true_listing();
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORLD_TEST(forty_joins_at_once_make_ten_full_rooms_across_the_workers),
        WORLD_TEST(joins_that_come_one_by_one_are_seldom_redirected),
        WORLD_TEST(a_worker_that_is_measured_to_be_busy_gets_fewer_rooms),
        WORLD_TEST(a_drained_worker_gets_no_rooms_and_the_last_one_keeps_its_own),
        WORLD_TEST(a_client_whose_new_room_goes_before_it_arrives_gets_another),
        WORLD_TEST(a_client_whose_connection_breaks_while_the_lobby_makes_its_room_gets_in),
        WORLD_TEST(a_client_that_goes_while_the_lobby_checks_it_leaves_no_seat),
        WORLD_TEST(a_client_whose_first_connections_are_all_cut_still_gets_in),
        WORLD_TEST(a_client_that_loses_every_room_during_its_redirect_gets_one_where_it_is),
        WORLD_TEST(a_room_that_closes_as_it_is_created_is_not_made_again_and_again),
        WORLD_TEST(idle_rooms_do_not_hold_on_to_what_a_busy_one_has_written),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
