/* Seats outlive connections. */
#include "host/world.h"

#include "base/random.h"

#include <math.h>
#include <stdio.h>

static void chat_for(player *who, int duration_ms)
{
    for (; duration_ms > 0; duration_ms -= 50) {
        send_up(who);
        order(who, Deed_count, 1);
        run_ms(50);
    }
}

static bool lose_datagrams(rt_sim_client *client, bool to_server, rt_bytes bytes)
{
    (void)to_server, (void)bytes;
    return client->transport != RT_TRANSPORT_UDP;
}

static bool lose_streams(rt_sim_client *client, bool to_server, rt_bytes bytes)
{
    return !lose_datagrams(client, to_server, bytes);
}

static bool lose_downward(rt_sim_client *client, bool to_server, rt_bytes bytes)
{
    (void)client, (void)bytes;
    return to_server;
}

static bool lose_upward(rt_sim_client *client, bool to_server, rt_bytes bytes)
{
    return !lose_downward(client, to_server, bytes);
}

TEST(a_client_resumes_by_itself_after_a_drop)
{
    for (EACH_PACE(pace))
        for (EACH_TRANSPORT(transport)) {
            start_world(1, pace);
            player *who = seat_player((rt_client_desc){.transport = transport});
            player *other = seat_player((rt_client_desc){0});
            chat_for(who, 500);
            world.sim->filter = lose_first_players;
            order(other, Deed_count, 5);
            chat_for(who, 17000);
            assert_int_equal(rt_client_status(who->client), RT_STATUS_RESUMING);
            assert_true(Pawn_seen(other->client, pawn_of(who)->id)->away);

            world.sim->filter = NULL;
            expect_all_delivered(who);
            assert_int_equal(stats_of(who).resumes, 1);
            assert_true(world.joins == 2 && world.aways == 1 && world.backs == 1);
        }
}

TEST(messages_arrive_once_and_in_order_through_any_run_of_outages)
{
    bool (*const outages[])(rt_sim_client *, bool, rt_bytes) = {
        lose_all, lose_datagrams, lose_streams, lose_downward, lose_upward, NULL};
    uint32_t resumes = 0;
    for (uint64_t seed = 1; seed <= 16; seed++) {
        start_world(seed, seed % 4 ? TICKED : TICKLESS);
        player *who = seat_player((rt_client_desc){.options = "chatter=true, hold_ms=600000",
                                                   .rules = seed % 2 ? &world.game : NULL,
                                                   .conditions = awful_network});
        uint64_t random = seed;
        for (int round = 0; round < 6; round++) {
            upload(who, 30000);
            order(who, Deed_download, 30000);
            chat_for(who, (int)rt_random_below(&random, 600));
            world.sim->filter = outages[rt_random_below(&random, RT_LENGTH(outages))];
            if (!world.sim->filter)
                rt_sim_hang_up(who->sim);
            chat_for(who, (int)rt_random_below(&random, 6000));
            world.sim->filter = NULL;
        }
        expect_all_delivered(who);
        assert_true(world.uploads == 6 && who->downloads == 6 && world.joins == 1);
        resumes += stats_of(who).resumes;
    }
    assert_true(resumes >= 16);
}

TEST(a_client_that_is_heard_but_cannot_hear_keeps_its_seat)
{
    for (EACH_PACE(pace)) {
        start_world(1, pace);
        player *who = seat_player((rt_client_desc){.transport = RT_TRANSPORT_UDP});
        world.sim->filter = lose_downward;
        chat_for(who, 25000);
        world.sim->filter = NULL;
        expect_all_delivered(who);
    }
}

TEST(a_client_falls_back_to_websocket_and_changes_transport_in_mid_match)
{
    start_world(1, TICKED);
    world.sim->filter = lose_datagrams;
    player *who = add_player((rt_client_desc){.options = "chatter=true"});
    chat_for(who, 2000);
    assert_true(is_playing(who));
    assert_int_equal(stats_of(who).transport, RT_TRANSPORT_WEBSOCKET);

    for (int round = 0; round < 2; round++) {
        world.sim->filter = round ? lose_datagrams : lose_streams;
        chat_for(who, 12000);
        expect_all_delivered(who);
        assert_int_equal(stats_of(who).transport,
                         round ? RT_TRANSPORT_WEBSOCKET : RT_TRANSPORT_UDP);
    }
    assert_int_equal(world.joins, 1);
}

static player *take_over(const player *earlier, rt_transport transport)
{
    player *heir = add_player(
        (rt_client_desc){.ticket = rt_client_ticket(earlier->client), .transport = transport});
    heir->ups = earlier->ups;
    heir->downs = earlier->downs;
    return heir;
}

TEST(a_saved_ticket_gives_a_new_client_the_seat_and_what_it_missed)
{
    for (EACH_TRANSPORT(before))
        for (EACH_TRANSPORT(after))
            for (int gone_ms = 0; gone_ms <= 8000; gone_ms += 8000) {
                start_world(1, TICKED);
                player *old =
                    seat_player((rt_client_desc){.options = "chatter=true", .transport = before});
                chat_for(old, 500);
                Divide_ask(old->client, &(Divide){1, 1}, NULL);
                run_ms(1);
                old->sim->frozen = true;
                run_ms((uint64_t)gone_ms);

                player *heir = take_over(old, after);
                uint32_t number;
                Divide_ask(heir->client, &(Divide){6, 3}, &number);
                chat_for(heir, 500);
                expect_all_delivered(heir);
                assert_int_equal(rt_client_seat(heir->client), rt_client_seat(old->client));
                assert_true(heir->replies == 1 && heir->reply_number == number &&
                            heir->quotient == 2);
                assert_true(world.joins == 1 && world.aways == (gone_ms > 0));
            }
}

TEST(a_live_connection_is_told_that_it_was_replaced)
{
    for (EACH_TRANSPORT(before))
        for (EACH_TRANSPORT(after)) {
            start_world(1, TICKED);
            player *old = seat_player((rt_client_desc){.transport = before});
            player *heir = take_over(old, after);
            expect_close(old, RT_REASON_REPLACED);
            chat_for(heir, 200);
            expect_all_delivered(heir);
            assert_true(world.joins == 1 && world.aways == 0 && world.sim->stats->connections == 1);
        }
}

TEST(a_client_that_never_heard_of_its_replacement_cannot_take_the_seat_back)
{
    for (EACH_TRANSPORT(transport)) {
        start_world(1, TICKED);
        player *old = seat_player((rt_client_desc){.transport = transport});
        world.sim->filter = lose_first_players;
        player *heir = take_over(old, transport);
        chat_for(heir, 5000);
        send_up(old);
        world.sim->filter = NULL;
        expect_close(old, RT_REASON_REPLACED);
        chat_for(heir, 200);
        expect_all_delivered(heir);
    }
}

TEST(a_late_join_from_an_abandoned_attempt_does_not_end_the_client)
{
    start_world(1, TICKED);
    player *who = seat_player((rt_client_desc){.options = "chatter=true"});
    rt_sim_hang_up(who->sim);
    RUN_UNTIL(stats_of(who).resumes == 1, 1000);
    chat_for(who, 500);

    /* A second wire, which carries that attempt's JOIN and is then never heard again. */
    player *ghost = add_player(
        (rt_client_desc){.transport = RT_TRANSPORT_WEBSOCKET, .conditions = {.rtt_ms = 20}});
    run_ms(0);
    rt_shaper_clear(&ghost->client->connection.outgoing);
    rt_client_set_conditions(ghost->client, &(rt_conditions){0});
    rt_put_join(&ghost->client->connection.link, &who->client->join);
    rt_connection_flush(ghost->client);
    ghost->sim->frozen = true;

    chat_for(who, 500);
    expect_all_delivered(who);
    assert_int_equal(stats_of(who).resumes, 2);
}

TEST(a_bot_holds_the_seat_until_the_player_is_back)
{
    for (int bot_plays = 0; bot_plays < 2; bot_plays++) {
        start_world(1, TICKED);
        player *who = seat_player((rt_client_desc){.options = bot_plays ? "bot_plays=true" : ""});
        rt_client_input(who->client, &(Input){1});
        run_ms(500);
        world.sim->filter = lose_all;
        RUN_UNTIL(world.aways == 1, 6000);
        float x = pawn_of(who)->x;
        run_ms(2000);
        assert_float_equal(pawn_of(who)->x, bot_plays ? x - 20 : x, 0.2);

        world.sim->filter = NULL;
        RUN_UNTIL(world.backs == 1, 10000);
        run_ms(500);
        x = pawn_of(who)->x;
        run_ms(1000);
        assert_float_equal(pawn_of(who)->x, x + 10, 0.2);
    }
}

TEST(a_hold_ends_on_time_and_its_ticket_with_it)
{
    for (EACH_PACE(pace)) {
        start_world(1, pace);
        player *who = seat_player((rt_client_desc){.options = "hold_ms=4000"});
        seat_player((rt_client_desc){.options = "hold_ms=4000"});
        world.sim->filter = lose_first_players;
        RUN_UNTIL(world.aways == 1, 16000);
        run_ms(3980);
        assert_int_equal(world.leaves, 0);
        run_ms(30);
        assert_true(world.leaves == 1 && world.leave_reason == RT_REASON_TIMEOUT);

        player *next = seat_player((rt_client_desc){.options = "hold_ms=4000"});
        assert_int_equal(rt_client_seat(next->client), rt_client_seat(who->client));
        world.sim->filter = NULL;
        assert_contains(expect_close(who, RT_REASON_BAD_TICKET), "given up");
        assert_true(is_playing(next));
    }
}

TEST(only_the_true_ticket_reclaims_a_seat)
{
    start_world(1, TICKED);
    player *who = seat_player((rt_client_desc){0});
    char ticket[RT_TICKET_TEXT_BYTES];
    /* The last digit that is changed is of the count of messages, which then lies in the future. */
    for (size_t at = 0; at <= 2 * (size_t)RT_TICKET_BYTES; at += 2) {
        RT_SET_TEXT(ticket, rt_client_ticket(who->client));
        ticket[at] = ticket[at] == '1' ? '2' : '1';
        expect_close(
            add_player((rt_client_desc){.ticket = ticket, .transport = RT_TRANSPORT_WEBSOCKET}),
            RT_REASON_BAD_TICKET);
    }
    const char *true_ticket = rt_client_ticket(who->client);
    expect_close(add_player((rt_client_desc){.ticket = true_ticket, .game = "chess"}),
                 RT_REASON_BAD_TICKET);
    rt_error error;
    assert_null(rt_sim_connect(world.sim, &(rt_client_desc){.ticket = "seat 0"}, &error));
    assert_contains(error.text, "not a ticket");
    chat_for(who, 100);
    expect_all_delivered(who);
    assert_int_equal(stats_of(who).resumes, 0);
}

TEST(a_ticket_from_a_file_may_have_blanks_around_it_and_capitals)
{
    start_world(1, TICKED);
    player *who = seat_player((rt_client_desc){0});
    char saved[100];
    snprintf(saved, sizeof saved, "\xef\xbb\xbf %s\r\n", rt_client_ticket(who->client));
    for (char *letter = saved; *letter; letter++)
        *letter = (char)(*letter >= 'a' && *letter <= 'f' ? *letter - 'a' + 'A' : *letter);
    seat_player((rt_client_desc){.ticket = saved});
    assert_int_equal(world.joins, 1);
}

TEST(a_tab_whose_timers_run_once_a_minute_keeps_its_connection)
{
    for (EACH_PACE(pace)) {
        start_world(1, pace);
        player *who = seat_player((rt_client_desc){.transport = RT_TRANSPORT_WEBSOCKET});
        who->sim->throttle_us = 60000000;
        run_ms(130000);
        assert_true(is_playing(who));
        assert_int_equal(world.aways, 0);
        assert_true(rt_tick(room_of(who)) - who->client->mirror.tick <= 3);
    }
}

TEST(a_frozen_client_keeps_its_seat_and_jumps_to_the_present)
{
    const uint64_t freezes_ms[] = {1000, 4000, 60000};
    for (EACH_TRANSPORT(transport))
        for (size_t i = 0; i < RT_LENGTH(freezes_ms); i++) {
            start_world(1, TICKED);
            player *who = seat_player(
                (rt_client_desc){.options = "chatter=true, hold_ms=90000", .transport = transport});
            run_ms(500);
            who->sim->frozen = true;
            run_ms(freezes_ms[i]);
            who->sim->frozen = false;
            run_ms(100);
            assert_true(is_playing(who));
            assert_true(fabs(rt_tick(room_of(who)) - rt_client_tick(who->client)) < 6);
            expect_all_delivered(who);
        }
}

TEST(a_program_that_stalls_while_it_joins_still_gets_in)
{
    for (EACH_TRANSPORT(transport))
        for (uint64_t stall_at_ms = 0; stall_at_ms <= 160; stall_at_ms += 40) {
            start_world(1, TICKED);
            rt_client_desc desc = {.conditions = {.rtt_ms = 50}};
            desc.transport = transport == RT_TRANSPORT_UDP ? RT_TRANSPORT_ANY : transport;
            player *who = add_player(desc);
            run_ms(stall_at_ms);
            who->sim->frozen = true;
            run_ms(20000);
            who->sim->frozen = false;
            run_ms(4000);
            assert_true(is_playing(who));
            assert_int_equal(stats_of(who).transport, transport);
        }
}

TEST(a_client_gives_up_on_a_server_that_is_gone)
{
    start_world(1, TICKED);
    player *seated = seat_player((rt_client_desc){.options = "hold_ms=1000"});
    player *newcomer = add_player((rt_client_desc){0});
    player *sleepy = add_player((rt_client_desc){0});
    sleepy->sim->poll_us = 20000000;
    world.sim->filter = lose_all;
    expect_close(seated, RT_REASON_TIMEOUT);
    assert_contains(expect_close(newcomer, RT_REASON_UNREACHABLE), "does not answer");
    expect_close(sleepy, RT_REASON_UNREACHABLE);
    assert_int_equal(world.sim->stats->rooms + world.sim->stats->connections, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORLD_TEST(a_client_resumes_by_itself_after_a_drop),
        WORLD_TEST(messages_arrive_once_and_in_order_through_any_run_of_outages),
        WORLD_TEST(a_client_that_is_heard_but_cannot_hear_keeps_its_seat),
        WORLD_TEST(a_client_falls_back_to_websocket_and_changes_transport_in_mid_match),
        WORLD_TEST(a_saved_ticket_gives_a_new_client_the_seat_and_what_it_missed),
        WORLD_TEST(a_live_connection_is_told_that_it_was_replaced),
        WORLD_TEST(a_client_that_never_heard_of_its_replacement_cannot_take_the_seat_back),
        WORLD_TEST(a_late_join_from_an_abandoned_attempt_does_not_end_the_client),
        WORLD_TEST(a_bot_holds_the_seat_until_the_player_is_back),
        WORLD_TEST(a_hold_ends_on_time_and_its_ticket_with_it),
        WORLD_TEST(only_the_true_ticket_reclaims_a_seat),
        WORLD_TEST(a_ticket_from_a_file_may_have_blanks_around_it_and_capitals),
        WORLD_TEST(a_tab_whose_timers_run_once_a_minute_keeps_its_connection),
        WORLD_TEST(a_frozen_client_keeps_its_seat_and_jumps_to_the_present),
        WORLD_TEST(a_program_that_stalls_while_it_joins_still_gets_in),
        WORLD_TEST(a_client_gives_up_on_a_server_that_is_gone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
