/* Finding a room, leaving it, and its time. */
#include "host/world.h"

TEST(forty_joins_at_once_make_ten_full_rooms_of_four)
{
    for (EACH_PACE(pace)) {
        start_world(1, pace);
        for (uint32_t i = 0; i < 40; i++)
            add_player((rt_client_desc){.transport = 1 + i % 2, .conditions = {.jitter_ms = 5}});
        run_ms(500);
        assert_int_equal(world.sim->stats->rooms, 10);
        for (const player *who = world.players; who < world.players + 40; who++)
            assert_true(is_playing(who) && rt_seat_count(room_of(who)) == 4);

        rt_client_leave(world.players[17].client);
        expect_close(&world.players[17], RT_REASON_LEFT);
        assert_ptr_equal(room_of(seat_player((rt_client_desc){0})), room_of(&world.players[17]));
    }
}

TEST(options_choose_the_room_however_they_are_spelled)
{
    start_world(1, TICKED);
    assert_int_equal(rt_lobby_set_option(world.sim->lobby, "Probe.secret=7", NULL), RT_OK);
    player *plain = seat_player((rt_client_desc){0});
    player *third = seat_player((rt_client_desc){.options = "level=3"});
    assert_ptr_not_equal(room_of(plain), room_of(third));
    assert_ptr_equal(room_of(seat_player((rt_client_desc){.options = "level=0"})), room_of(plain));
    player *again =
        seat_player((rt_client_desc){.options = " chatter=false, level = 3", .game = "PROBE"});
    assert_ptr_equal(room_of(again), room_of(third));
    assert_int_equal(Options_seen(again->client)->level, 3);
    assert_true(world.secret == 7 && Options_seen(again->client)->secret == 0);

    const char *const wrong[][2] = {
        {"level=10", "level"}, {"colour=red", "colour"}, {"secret=1", "secret"}};
    for (size_t i = 0; i < RT_LENGTH(wrong); i++)
        assert_contains(
            expect_close(add_player((rt_client_desc){.options = wrong[i][0]}), RT_REASON_REJECTED),
            wrong[i][1]);
    assert_int_equal(world.sim->stats->rooms, 2);
}

TEST(a_join_that_cannot_be_granted_says_why)
{
    for (EACH_TRANSPORT(transport)) {
        start_world(1, TICKED);
        rt_client_desc desc = {.transport = transport, .game = "chess"};
        assert_contains(expect_close(add_player(desc), RT_REASON_UNKNOWN_GAME), "chess");
        desc = (rt_client_desc){.transport = transport, .room = 12345};
        expect_close(add_player(desc), RT_REASON_UNKNOWN_ROOM);
        desc = (rt_client_desc){.transport = transport, .spectate = true};
        expect_close(add_player(desc), RT_REASON_UNKNOWN_ROOM);
        desc = (rt_client_desc){.transport = transport, .options = "stillborn=true"};
        assert_string_equal(expect_close(add_player(desc), RT_REASON_ROOM_CLOSED), "never opened");
        player *newer = add_player((rt_client_desc){.transport = transport});
        newer->client->join.version++;
        assert_contains(expect_close(newer, RT_REASON_INCOMPATIBLE), "version");
        desc = (rt_client_desc){.transport = transport, .schema = "game probe\nstate { n: bool }"};
        assert_contains(expect_close(add_player(desc), RT_REASON_INCOMPATIBLE), "State.n");
        RUN_UNTIL(world.sim->stats->rooms == 0, 100);
        RUN_UNTIL(world.sim->stats->connections == 0, 4000);

        player *first = seat_player((rt_client_desc){0});
        desc = (rt_client_desc){.transport = transport, .room = rt_client_room(first->client)};
        for (int i = 0; i < 3; i++)
            seat_player(desc);
        assert_contains(expect_close(add_player(desc), RT_REASON_FULL), "no free seat");
        order(first, Deed_lock, 0);
        order(first, Deed_kick, 3);
        run_ms(100);
        assert_contains(expect_close(add_player(desc), RT_REASON_FULL), "locked");
        assert_ptr_not_equal(room_of(seat_player((rt_client_desc){0})), room_of(first));
        desc.spectate = true;
        assert_int_equal(rt_client_seat(seat_player(desc)->client), 4);
        expect_close(add_player(desc), RT_REASON_FULL);
    }
}

TEST(every_way_out_has_its_reason_and_delivers_the_last_messages)
{
    for (EACH_PACE(pace))
        for (EACH_TRANSPORT(transport))
            for (uint64_t seed = 1; seed <= 10; seed++) {
                start_world(seed, pace);
                rt_client_desc desc = {.transport = transport, .conditions = awful_network};
                player *boss = seat_player(desc);
                player *kicked = seat_player(desc);
                player *leaver = seat_player(desc);
                upload(leaver, 40000);
                rt_client_leave(leaver->client);
                expect_close(leaver, RT_REASON_LEFT);
                assert_true(world.uploads == 1 && world.leave_reason == RT_REASON_LEFT);

                order(boss, Deed_download, 40000);
                order(boss, Deed_kick, rt_client_seat(kicked->client));
                assert_string_equal(expect_close(kicked, RT_REASON_KICKED), "out you go");
                assert_int_equal(kicked->downloads, 1);

                order(boss, Deed_count, 3);
                order(boss, Deed_close, 0);
                assert_string_equal(expect_close(boss, RT_REASON_ROOM_CLOSED), "game over");
                assert_int_equal(boss->downs, 3);

                player *last = seat_player(desc);
                rt_lobby_stop(world.sim->lobby, true);
                expect_close(last, RT_REASON_SHUTDOWN);
                expect_close(add_player(desc), RT_REASON_SHUTDOWN);
                RUN_UNTIL(world.sim->stats->connections == 0, 16000);
                assert_int_equal(world.joins, world.leaves);
            }
}

TEST(a_client_that_was_away_still_learns_why_it_lost_its_seat)
{
    start_world(1, TICKED);
    player *who = seat_player((rt_client_desc){0});
    player *boss = seat_player((rt_client_desc){0});
    world.sim->filter = lose_first_players;
    run_ms(6000);
    order(boss, Deed_kick, 0);
    run_ms(100);
    world.sim->filter = NULL;
    expect_close(who, RT_REASON_KICKED);
}

TEST(a_join_that_meets_a_closing_room_moves_on_or_is_told)
{
    for (EACH_PACE(pace))
        for (uint64_t lead_ms = 0; lead_ms <= 40; lead_ms += 4) {
            start_world(1, pace);
            player *boss = seat_player((rt_client_desc){.conditions = {.rtt_ms = 60}});
            uint64_t room = rt_client_room(boss->client);
            order(boss, Deed_close, 0);
            run_ms(10 + lead_ms);
            player *any = add_player((rt_client_desc){0});
            player *picky = add_player((rt_client_desc){.room = room});
            run_ms(500);
            assert_null(rt_sim_room(world.sim, room));
            if (rt_client_room(any->client) == room)
                expect_close(any, RT_REASON_ROOM_CLOSED);
            else
                assert_true(is_playing(any));
            rt_reason reason = rt_client_reason(picky->client, NULL);
            assert_true(reason == RT_REASON_ROOM_CLOSED || reason == RT_REASON_UNKNOWN_ROOM);
            assert_int_equal(world.joins - world.leaves, is_playing(any));
            assert_int_equal(world.sim->stats->rooms, is_playing(any));
        }
}

TEST(a_client_that_goes_at_any_moment_of_its_join_leaves_no_seat)
{
    for (EACH_TRANSPORT(transport))
        for (int destroyed = 0; destroyed < 2; destroyed++)
            for (uint64_t after_ms = 0; after_ms <= 200; after_ms += 20) {
                start_world(1, TICKED);
                player *who = add_player(
                    (rt_client_desc){.transport = transport, .conditions = {.rtt_ms = 50}});
                run_ms(after_ms);
                if (destroyed)
                    rt_sim_destroy_client(who->sim);
                else
                    rt_client_leave(who->client);
                run_ms(500);
                assert_int_equal(world.joins, world.leaves);
                assert_int_equal(world.sim->stats->rooms, 0);
                RUN_UNTIL(world.sim->stats->connections == 0, 15000);
            }
}

TEST(after_a_stall_a_room_catches_up_by_a_quarter_second_at_most)
{
    const uint64_t stalls_ms[][2] = {{100, 6}, {10000, 16}};
    for (size_t i = 0; i < RT_LENGTH(stalls_ms); i++) {
        start_world(1, TICKED);
        player *who = seat_player((rt_client_desc){0});
        uint32_t before = rt_tick(room_of(who));
        world.sim->now_us += stalls_ms[i][0] * 1000;
        run_ms(0);
        uint32_t caught_up = rt_tick(room_of(who)) - before;
        assert_in_range(caught_up, stalls_ms[i][1] - 1, stalls_ms[i][1]);
        assert_int_equal(caught_up + world.sim->stats->skipped_ticks, stalls_ms[i][0] * 60 / 1000);
        run_ms(1000);
        assert_int_equal(rt_tick(room_of(who)) - before - caught_up, 60);
        send_up(who);
        expect_all_delivered(who);
    }
}

static uint32_t slices_in_use(const rt_host *host, uint32_t most_rooms)
{
    uint32_t used = 0;
    for (uint32_t slice = 0; slice < RT_SLICES; slice++) {
        assert_in_range(host->rooms_by_slice[slice], 0, most_rooms);
        used += host->rooms_by_slice[slice] > 0;
    }
    return used;
}

TEST(a_few_rooms_share_four_slices_and_more_spread_out)
{
    start_world(1, TICKED);
    player *players[20];
    for (size_t i = 0; i < RT_LENGTH(players); i++) {
        players[i] = seat_player((rt_client_desc){.how = RT_JOIN_NEW});
        assert_int_equal(slices_in_use(peer_of(players[0])->host, 4),
                         i < 16 ? RT_MIN(i + 1, 4) : i - 11);
    }
    const rt_host *host = peer_of(players[0])->host;
    for (size_t i = 0; i < RT_LENGTH(players); i++)
        rt_client_leave(players[i]->client);
    run_ms(1000);
    assert_int_equal(slices_in_use(host, 0), 0);
}

TEST(a_room_without_a_tick_sleeps_until_an_event_or_a_timer)
{
    start_world(1, TICKLESS);
    player *who = seat_player((rt_client_desc){0});
    run_ms(1000);
    uint64_t frames = world.sim->stats->frames;
    run_ms(60000);
    assert_int_equal(rt_heap_next_due(&world.sim->host->room_alarms), RT_NEVER);
    assert_true(world.sim->stats->frames == frames && world.sim->stats->ticks == 0);

    order(who, Deed_wait, 0);
    order(who, Deed_wait, 90000);
    run_ms(89999);
    assert_int_equal(State_seen(who->client)->timers, 1);
    run_ms(2);
    assert_int_equal(State_seen(who->client)->timers, 2);
    assert_int_equal(rt_heap_next_due(&world.sim->host->room_alarms), RT_NEVER);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORLD_TEST(forty_joins_at_once_make_ten_full_rooms_of_four),
        WORLD_TEST(options_choose_the_room_however_they_are_spelled),
        WORLD_TEST(a_join_that_cannot_be_granted_says_why),
        WORLD_TEST(every_way_out_has_its_reason_and_delivers_the_last_messages),
        WORLD_TEST(a_client_that_was_away_still_learns_why_it_lost_its_seat),
        WORLD_TEST(a_join_that_meets_a_closing_room_moves_on_or_is_told),
        WORLD_TEST(a_client_that_goes_at_any_moment_of_its_join_leaves_no_seat),
        WORLD_TEST(after_a_stall_a_room_catches_up_by_a_quarter_second_at_most),
        WORLD_TEST(a_few_rooms_share_four_slices_and_more_spread_out),
        WORLD_TEST(a_room_without_a_tick_sleeps_until_an_event_or_a_timer),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
