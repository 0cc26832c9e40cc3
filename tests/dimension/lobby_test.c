/* The handshake, the lobby and numbered messages, for a game that has no adapter. */
#include "foreign.h"

#include "parley.h"

#include <stdio.h>

static void say(rt_room *room, rt_seat from, const Say *message)
{
    Said said = {.seat = from, .tilt = message->tilt, .at = message->at};
    RT_SET_TEXT(said.text, message->text);
    Said_send(room, rt_to_all(), &said);
}

static void flood(rt_room *room, rt_seat from, const Flood *message)
{
    for (int32_t i = 0; i < message->count; i++)
        Drop_send(room, rt_to_seat(from), &(Drop){.data = {1, {7}}});
}

RT_GAME(.on_Say = say, .on_Flood = flood)

static Stage *open_parley(void)
{
    return open_stage(&rt_this_game, NULL, 1);
}

static void assert_menu(const Foreigner *foreigner, const char *code, int count)
{
    assert_string_equal(foreigner->code, code);
    assert_int_equal(foreigner->count, count);
}

/* Gives the timestamp that its HiClient has. */
static uint64_t greet_from(Stage *stage, rt_address address)
{
    static const uint8_t hello[15] = {15};
    rt_dimension_receive(stage->dimension, &address, RT_BYTES_OF(hello));
    return RT_SIM_UNIX_MS + stage->sim->now_us / 1000;
}

static void acknowledge_from(Stage *stage, rt_address address, uint64_t stamp_ms)
{
    uint8_t validation[24] = {24, [4] = VALIDATION, [13] = 9, [15] = HI_CLIENT};
    memcpy(validation + 16, &stamp_ms, sizeof stamp_ms);
    rt_dimension_receive(stage->dimension, &address, RT_BYTES_OF(validation));
}

TEST(an_address_that_has_not_acknowledged_gets_four_greetings_and_nothing_else)
{
    Stage *stage = open_parley();
    Foreigner *forged = add_foreigner(stage);
    forged->acknowledges = false;
    forged->is_pinging = true;
    for (int i = 0; i < 12; i++) {
        send_packet(forged, HI_SERVER, "", 0);
        send_packet(forged, VALIDATION, (uint8_t[9]){HI_CLIENT}, 9);
        command(forged, "create=pv");
    }
    run_ms(stage, 10000);
    assert_int_equal(forged->received[HI_CLIENT], 4);
    assert_int_equal(
        forged->received[PING] + forged->received[UPDATE] + forged->received[VALIDATION], 0);
    assert_int_equal(stage->stats.connections, 0);
    assert_int_equal(rt_dimension_deadline(stage->dimension), RT_NEVER);
    close_stage(stage);
}

TEST(a_lost_greeting_is_repeated_and_each_later_press_gets_its_own)
{
    Stage *stage = open_parley();
    Foreigner *ada = add_foreigner(stage);
    ada->losing[HI_CLIENT] = 2;
    send_packet(ada, HI_SERVER, "", 0);
    run_ms(stage, 2000);
    assert_int_equal(stage->stats.connections, 1);
    send_packet(ada, HI_SERVER, "", 0);
    repeat_last(ada);
    run_ms(stage, 2000);
    assert_int_equal(ada->received[HI_CLIENT], 2);
    close_stage(stage);
}

TEST(strangers_give_way_to_newer_ones_and_a_network_has_64_connections)
{
    Stage *stage = open_parley();
    Foreigner *ada = connect_foreigner(stage);
    uint64_t stamp_ms = 0;
    for (uint32_t port = 0; port < 3000; port++)
        stamp_ms = greet_from(stage, address_of(7, port));
    acknowledge_from(stage, address_of(7, 3000 - 1025), stamp_ms);
    assert_int_equal(stage->stats.connections, 1);
    for (uint32_t port = 3000 - 1024; port < 3000; port++)
        acknowledge_from(stage, address_of(7, port), stamp_ms);
    assert_int_equal(stage->stats.connections, 1 + 64);
    enter_room(ada, "create=pv");
    close_stage(stage);
}

TEST(bad_datagrams_are_counted_and_never_answered)
{
    Stage *stage = open_parley();
    Foreigner *ada = connect_foreigner(stage);
    static const uint8_t oversized[1025] = {15};
    static const uint8_t overstated[15] = {200};
    rt_address nobody = address_of(9, 9);
    rt_dimension_receive(stage->dimension, &nobody, RT_BYTES_OF(oversized));
    rt_dimension_receive(stage->dimension, &nobody, RT_BYTES_OF(overstated));
    rt_dimension_receive(stage->dimension, &nobody, (rt_bytes){oversized, 14});
    acknowledge_from(stage, nobody, 1);
    send_packet(ada, 99, "", 0);
    send_packet(ada, 11, oversized, 10); /* the server's own */
    send_packet(ada, DESTROY, oversized, 4);
    send_packet(ada, MOVE, oversized, 19);
    send_move(ada, 1, 0.5F, 0);
    command(ada, "join=\xff");
    assert_int_equal(stage->stats.dropped, 10);
    assert_int_equal(ada->received[VALIDATION] + ada->received[UPDATE] + stage->strays, 0);
    command(ada, "dance");
    assert_int_equal(ada->received[VALIDATION], 1);
    assert_int_equal(ada->received[UPDATE], 0);
    close_stage(stage);
}

TEST(only_probes_are_echoed_so_the_clocks_need_not_agree)
{
    Stage *stage = open_parley();
    Foreigner *ada = connect_foreigner(stage);
    for (int64_t ahead_ms = -3600000; ahead_ms <= 3600000; ahead_ms += 3600000) {
        ada->clock_ahead_ms = ahead_ms;
        run_ms(stage, 500);
        uint32_t pings = ada->received[PING];
        uint32_t echoes = ada->echoes;
        run_ms(stage, 5000);
        assert_int_equal(ada->echoes - echoes, 10);
        assert_int_equal(ada->received[PING] - pings, 20);
        assert_int_equal(ada->latency_ms, 20);
    }
    close_stage(stage);
}

TEST(resends_back_off_and_a_client_that_only_pings_is_dropped)
{
    Stage *stage = open_parley();
    Foreigner *ada = connect_foreigner(stage);
    ada->acknowledges = false;
    command(ada, "create=pv");
    run_ms(stage, 700);
    assert_in_range(ada->received[UPDATE], 3, 4);
    run_ms(stage, 8000);
    assert_in_range(ada->received[UPDATE], 7, 9);
    assert_int_equal(stage->stats.resends, ada->received[UPDATE] - 1);
    run_ms(stage, 2000);
    assert_int_equal(stage->stats.connections, 0);
    close_stage(stage);
}

TEST(members_hear_of_a_leave_an_adios_and_four_seconds_of_silence)
{
    Stage *stage = open_parley();
    Foreigner *host = connect_foreigner(stage);
    enter_room(host, "create=pv");
    assert_int_equal(strspn(host->code, "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"), 6);
    assert_int_equal(strlen(host->code), 6);
    for (int i = 1; i < 4; i++)
        join_friend(connect_foreigner(stage), host);
    assert_menu(&stage->foreigners[1], host->code, 4);
    command(&stage->foreigners[1], "leave=x");
    assert_menu(&stage->foreigners[1], "left", 0);
    assert_int_equal(host->count, 3);
    send_packet(&stage->foreigners[2], ADIOS, "", 0);
    stage->foreigners[3].is_silent = true;
    run_ms(stage, 3400);
    assert_int_equal(host->count, 2);
    run_ms(stage, 700);
    assert_int_equal(host->count, 1);
    assert_int_equal(stage->stats.connections, 2);
    close_stage(stage);
}

TEST(public_rooms_are_found_and_private_ones_are_not)
{
    Stage *stage = open_parley();
    Foreigner *hidden = connect_foreigner(stage);
    Foreigner *host = connect_foreigner(stage);
    enter_room(hidden, "create=pv");
    enter_room(host, "create=rd");
    for (int i = 0; i < 4; i++)
        enter_room(connect_foreigner(stage), "join=rd");
    assert_int_equal(hidden->count, 1);
    assert_menu(&stage->foreigners[4], host->code, 4);
    assert_int_equal(stage->foreigners[5].count, 1);
    assert_string_not_equal(stage->foreigners[5].code, hidden->code);
    close_stage(stage);
}

TEST(a_command_that_fails_says_why)
{
    Stage *stage = open_parley();
    Foreigner *host = connect_foreigner(stage);
    Foreigner *late = connect_foreigner(stage);
    enter_room(host, "create=pv");
    for (int i = 1; i < 4; i++)
        join_friend(connect_foreigner(stage), host);
    char join[32];
    snprintf(join, sizeof join, "join=%s", host->code);
    command(late, join);
    assert_menu(late, "full", 0);
    command(host, "create=pv");
    assert_menu(host, join + 5, 4);
    command(late, "join=0000");
    assert_menu(late, "unknown_room", 0);
    command(late, "join=KM4T-9XWR");
    assert_menu(late, "unknown_room", 0);
    for (int i = 0; i < 20; i++) {
        snprintf(join, sizeof join, "join=GUES%02d", i);
        send_event(late, 1, join);
    }
    run_ms(stage, 100);
    assert_menu(late, "too_frequent", 0);
    close_stage(stage);
}

TEST(the_redirect_is_repeated_until_it_is_followed_and_end_frees_everyone)
{
    Stage *stage = open_parley();
    Foreigner *ada = connect_foreigner(stage);
    Foreigner *bob = connect_foreigner(stage);
    enter_room(ada, "create=pv");
    join_friend(bob, ada);
    char redirect[64];
    snprintf(redirect, sizeof redirect, "room:127.0.0.1:8581:%s", ada->code);
    uint32_t updates = ada->received[UPDATE];
    ada->latency_ms = 600; /* it acknowledges and discards */
    ada->is_pinging = false;
    command(bob, "start=N");
    assert_string_equal(bob->redirect, redirect);
    assert_true(ada->received[UPDATE] >= updates + 2 && !ada->redirect[0]);
    ada->is_pinging = true;
    RUN_UNTIL(stage, ada->redirect[0]);
    updates = ada->received[UPDATE];
    command(ada, "leave=x");
    run_ms(stage, 5000);
    assert_int_equal(ada->received[UPDATE], updates);

    command(bob, "end=x");
    assert_menu(ada, "room_closed", 0);
    snprintf(redirect, sizeof redirect, "join=%s", strrchr(bob->redirect, ':') + 1);
    command(bob, redirect);
    assert_menu(bob, "unknown_room", 0);
    enter_room(ada, "join=rd");
    close_stage(stage);
}

TEST(a_redirect_that_is_followed_needs_no_acknowledgement)
{
    Stage *stage = open_parley();
    Foreigner *ada = connect_foreigner(stage);
    enter_room(ada, "create=pv");
    ada->acknowledges = false;
    command(ada, "start=N");
    run_ms(stage, 15000);
    assert_int_equal(ada->received[UPDATE], 2);
    assert_int_equal(stage->stats.connections, 1);
    close_stage(stage);
}

TEST(numbered_messages_pass_both_ways_once)
{
    Stage *stage = open_parley();
    Foreigner *ada = connect_foreigner(stage);
    Foreigner *bob = connect_foreigner(stage);
    ada->knows_custom_types = bob->knows_custom_types = true;
    enter_room(ada, "join=rd");
    enter_room(bob, "join=rd");
    uint32_t acknowledged = bob->received[VALIDATION];
    ada->losing[11] = 1;
    send_packet(bob, 10, "\1\0\xfe\0\0\0\0\0\0\0\0\xc8\x42\0\0\0\0hi", 19);
    run_ms(stage, 50);
    repeat_last(bob);
    run_ms(stage, 1000);
    assert_int_equal(bob->received[VALIDATION], acknowledged + 2);
    assert_true(ada->received[11] == 1 && bob->received[11] == 1);
    assert_int_equal(ada->last_size, 15 + 12);
    assert_memory_equal(ada->last + 15, "\1\xfe\0\0\xc8\x42\0\0\0\0hi", 12);
    close_stage(stage);
}

TEST(a_client_that_is_owed_too_much_is_dropped)
{
    Stage *stage = open_parley();
    Foreigner *ada = connect_foreigner(stage);
    ada->knows_custom_types = true;
    enter_room(ada, "join=rd");
    send_packet(ada, 12, &(uint16_t){1000}, 2);
    run_ms(stage, 1000);
    assert_true(ada->received[254] == 1000 && ada->last[15] == 7 && stage->stats.connections == 1);
    ada->acknowledges = false;
    send_packet(ada, 12, &(uint16_t){1100}, 2);
    run_ms(stage, 1000);
    assert_int_equal(stage->stats.connections, 0);
    close_stage(stage);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_address_that_has_not_acknowledged_gets_four_greetings_and_nothing_else),
        cmocka_unit_test(a_lost_greeting_is_repeated_and_each_later_press_gets_its_own),
        cmocka_unit_test(strangers_give_way_to_newer_ones_and_a_network_has_64_connections),
        cmocka_unit_test(bad_datagrams_are_counted_and_never_answered),
        cmocka_unit_test(only_probes_are_echoed_so_the_clocks_need_not_agree),
        cmocka_unit_test(resends_back_off_and_a_client_that_only_pings_is_dropped),
        cmocka_unit_test(members_hear_of_a_leave_an_adios_and_four_seconds_of_silence),
        cmocka_unit_test(public_rooms_are_found_and_private_ones_are_not),
        cmocka_unit_test(a_command_that_fails_says_why),
        cmocka_unit_test(the_redirect_is_repeated_until_it_is_followed_and_end_frees_everyone),
        cmocka_unit_test(a_redirect_that_is_followed_needs_no_acknowledgement),
        cmocka_unit_test(numbered_messages_pass_both_ways_once),
        cmocka_unit_test(a_client_that_is_owed_too_much_is_dropped),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
