/* Clients that send what they should not, or do not read. Nobody else may notice. */
#include "host/world.h"

static player *bystander, *culprit;

static void seat_both(rt_transport transport, pace pace)
{
    start_world(1, pace);
    bystander = seat_player((rt_client_desc){.transport = transport});
    culprit = seat_player((rt_client_desc){.transport = transport});
}

static void expect_bystander_unharmed(void)
{
    send_up(bystander);
    expect_all_delivered(bystander);
    assert_int_equal(stats_of(bystander).resumes, 0);
    if (room_of(bystander)->schema->tick_hz)
        assert_in_range(stats_of(bystander).longest_gap_ms, 0, 17);
}

static void post_say(uint32_t tag, uint32_t level, uint32_t speed_bits, const char *words,
                     int extra_bytes)
{
    rt_writer out = {0};
    rt_write_varint(&out, tag);
    rt_write_bits(&out, level, 3);
    rt_write_bits(&out, speed_bits, 32);
    rt_write_bits(&out, strlen(words), 4);
    rt_write_bytes(&out, words, strlen(words));
    size_t size = rt_written(&out).size + (size_t)extra_bytes;
    rt_write_bits(&out, 0, 16);
    assert_true(rt_outbox_push(&culprit->client->outbox, (rt_bytes){out.data, size}));
    free(out.data);
}

TEST(a_message_that_breaks_its_schema_is_refused_by_name_and_never_reaches_the_rules)
{
    const uint32_t say = rt_post_tag(Say_TYPE, false);
    const struct {
        uint32_t tag, level, speed_bits;
        int extra_bytes;
        const char *words, *detail;
    } cases[] = {
        {say, 6, 0, 0, "hi", "Say.level"},
        {say, 0, 0x7fc00000, 0, "hi", "Say.speed"},
        {say, 0, 0xff800000, 0, "hi", "Say.speed"},
        {say, 0, 0, 0, "\xc3(", "Say.words"},
        {say, 0, 0, -1, "hi", "Say.words"},
        {say, 0, 0, 1, "hi", "longer"},
        {RT_POST_REFUSAL, 0, 0, 0, "", "no such message"},
        {rt_post_tag(Down_TYPE, false), 0, 0, 0, "", "no such message"},
        {rt_post_tag(Divide_TYPE, true), 0, 0, 0, "", "no such message"},
        {9999, 0, 0, 0, "", "no such message"},
    };
    for (EACH_TRANSPORT(transport)) {
        seat_both(transport, TICKED);
        for (uint32_t i = 0; i < RT_LENGTH(cases); i++) {
            post_say(cases[i].tag, cases[i].level, cases[i].speed_bits, cases[i].words,
                     cases[i].extra_bytes);
            run_ms(1000);
            assert_int_equal(culprit->refused_number, i + 1);
            assert_int_equal(culprit->refusal, RT_REASON_MALFORMED);
            assert_contains(culprit->refusal_detail, cases[i].detail);
        }
        assert_int_equal(world.says, 0);
        assert_int_equal(world.sim->stats->refused_messages, RT_LENGTH(cases));
        post_say(say, 5, 0, "hi", 0);
        RUN_UNTIL(world.says == 1, 100);
        expect_bystander_unharmed();
    }
}

TEST(the_library_itself_sends_no_value_that_is_out_of_range)
{
    seat_both(RT_TRANSPORT_UDP, TICKED);
    assert_int_equal(Say_post(culprit->client, &(Say){.level = 6}), RT_ERROR_INVALID);
    assert_contains(rt_client_error(culprit->client), "Say.level");
    assert_int_equal(rt_client_send(culprit->client, Down_TYPE, &(Down){1}, NULL),
                     RT_ERROR_INVALID);
}

TEST(messages_beyond_the_rate_are_refused_for_that_seat_alone)
{
    for (EACH_PACE(pace)) {
        seat_both(RT_TRANSPORT_UDP, pace);
        for (int i = 0; i < 100; i++) {
            Say_post(culprit->client, &(Say){0});
            run_ms(100);
        }
        assert_in_range(world.says, 10, 11);
        assert_int_equal(culprit->refusals, 100 - world.says);
        assert_int_equal(culprit->refusal, RT_REASON_TOO_FREQUENT);
        assert_contains(culprit->refusal_detail, "Say");

        Say_post(bystander->client, &(Say){0});
        expect_bystander_unharmed();
    }
}

TEST(a_new_connection_brings_no_new_allowance)
{
    seat_both(RT_TRANSPORT_WEBSOCKET, TICKED);
    for (int i = 0; i < 10; i++) {
        Say_post(culprit->client, &(Say){0});
        run_ms(20);
        rt_sim_hang_up(culprit->sim);
        run_ms(20);
    }
    assert_int_equal(stats_of(culprit).resumes, 10);
    assert_int_equal(world.says, 1);
}

TEST(a_client_that_keeps_to_the_rate_is_not_refused_for_what_the_network_does)
{
    for (EACH_PACE(pace))
        for (EACH_TRANSPORT(transport)) {
            seat_both(transport, pace);
            rt_client_set_conditions(
                culprit->client,
                &(rt_conditions){.rtt_ms = 80, .jitter_ms = 60, .loss_percent = 2});
            for (int second = 0; second < 40; second++) {
                world.sim->filter = second >= 10 && second < 20 ? lose_all : NULL;
                if (second == 30)
                    upload(culprit, MIB);
                Say_post(culprit->client, &(Say){0});
                run_ms(1000);
            }
            assert_int_equal(world.says, 40);
        }
}

TEST(a_flood_ends_the_flooder)
{
    for (EACH_TRANSPORT(transport))
        for (int refused = 0; refused < 2; refused++) {
            seat_both(transport, TICKED);
            for (int i = 0; i < (refused ? 2000 : 170000); i++)
                if (refused)
                    Say_post(culprit->client, &(Say){0});
                else
                    rt_link_put(&culprit->client->connection.link, RT_UNIT_RESYNC, (rt_bytes){0});
            expect_close(culprit, RT_REASON_TOO_FREQUENT);
            assert_true(world.says <= 1 && world.sim->stats->resyncs <= 1);
            expect_bystander_unharmed();
        }
}

TEST(a_full_outbox_in_small_pieces_is_no_flood)
{
    enum { PIECE_BYTES = 128 };
    seat_both(RT_TRANSPORT_WEBSOCKET, TICKED);
    for (int i = 0; i < 7; i++)
        upload(culprit, MIB);
    rt_link *link = &culprit->client->connection.link;
    rt_mail_feed_all(&culprit->client->outbox, link);
    for (rt_bytes piece; (piece = rt_link_pending(link, PIECE_BYTES, world.sim->now_us)).size;
         rt_link_sent(link, piece.size, world.sim->now_us))
        rt_host_stream_data(peer_of(culprit), world.sim->now_us, piece);
    assert_int_equal(world.uploads, 7);
}

TEST(a_unit_that_breaks_the_protocol_ends_the_connection_with_a_reason)
{
    static const uint8_t zeros[20000];
    const uint8_t input_out_of_range[] = {60, 0, 1, 0, 1, 3};
    const rt_unit units[] = {
        {.kind = RT_UNIT_FRAME},
        {.kind = RT_UNIT_JOIN},
        {.kind = 15},
        {.kind = RT_UNIT_REPORT, .body = {zeros, 3}},
        {.kind = RT_UNIT_CONFIRM},
        {.kind = RT_UNIT_INPUT, .body = RT_BYTES_OF(input_out_of_range)},
        {.kind = RT_UNIT_POST, .body = RT_BYTES_OF(zeros)},
    };
    for (EACH_TRANSPORT(transport))
        for (size_t i = 0; i < RT_LENGTH(units); i++) {
            seat_both(transport, TICKED);
            rt_link_put(&culprit->client->connection.link, units[i].kind, units[i].body);
            expect_close(culprit, RT_REASON_MALFORMED);
            assert_int_equal(world.leave_reason, RT_REASON_MALFORMED);
            expect_bystander_unharmed();
        }
}

TEST(parts_that_add_up_to_more_than_any_message_are_not_kept)
{
    static const uint8_t part[RT_POST_PART_BYTES];
    seat_both(RT_TRANSPORT_UDP, TICKED);
    for (size_t size = 0; size < MIB + 2 * sizeof part; size += sizeof part)
        rt_link_put(&culprit->client->connection.link, RT_UNIT_POST_PART, RT_BYTES_OF(part));
    expect_close(culprit, RT_REASON_MALFORMED);
    expect_bystander_unharmed();
}

TEST(a_client_that_stops_reading_is_skipped_and_then_dropped)
{
    seat_both(RT_TRANSPORT_WEBSOCKET, TICKED);
    /* A real client would notice the silence and dial again. This one only goes on talking. */
    culprit->sim->stalled = culprit->sim->frozen = true;
    rt_peer *peer = peer_of(culprit);
    const uint8_t nothing_new[] = {16 + RT_UNIT_CONFIRM, 0};
    for (int second = 0; world.leaves == 0; second++) {
        assert_in_range(second, 0, 21);
        assert_in_range(rt_queue_size(&peer->link.outgoing), 0, 1000);
        rt_host_stream_data(peer, world.sim->now_us, RT_BYTES_OF(nothing_new));
        order(bystander, Deed_download, 10000);
        run_ms(1000);
    }
    assert_int_equal(world.leave_reason, RT_REASON_TOO_SLOW);
    assert_true(world.sim->stats->skipped_frames > 800);
    RUN_UNTIL(world.sim->stats->connections == 1, 4000);
    culprit->sim->stalled = culprit->sim->frozen = false;
    expect_close(culprit, RT_REASON_TOO_SLOW);
    expect_bystander_unharmed();
}

TEST(a_short_stall_skips_frames_and_loses_no_message)
{
    for (EACH_PACE(pace)) {
        seat_both(RT_TRANSPORT_WEBSOCKET, pace);
        culprit->sim->stalled = true;
        for (int i = 0; i < 20; i++) {
            send_up(bystander);
            order(bystander, Deed_count, 2);
            run_ms(50);
        }
        culprit->sim->stalled = false;
        expect_all_delivered(culprit);
        assert_int_equal(Pawn_seen(culprit->client, pawn_of(bystander)->id)->heard, 20);
        assert_true(world.sim->stats->skipped_frames > 0 && stats_of(culprit).resumes == 0);
    }
}

TEST(a_seat_with_more_than_8_mib_waiting_is_dropped)
{
    seat_both(RT_TRANSPORT_WEBSOCKET, TICKLESS);
    culprit->sim->stalled = true;
    for (uint32_t i = 1; i <= 8; i++) {
        assert_int_equal(world.leaves, 0);
        order(bystander, Deed_download, MIB);
        RUN_UNTIL(bystander->downloads == i, 1000);
    }
    culprit->sim->stalled = false;
    expect_close(culprit, RT_REASON_TOO_SLOW);
    expect_bystander_unharmed();
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORLD_TEST(a_message_that_breaks_its_schema_is_refused_by_name_and_never_reaches_the_rules),
        WORLD_TEST(the_library_itself_sends_no_value_that_is_out_of_range),
        WORLD_TEST(messages_beyond_the_rate_are_refused_for_that_seat_alone),
        WORLD_TEST(a_new_connection_brings_no_new_allowance),
        WORLD_TEST(a_client_that_keeps_to_the_rate_is_not_refused_for_what_the_network_does),
        WORLD_TEST(a_flood_ends_the_flooder),
        WORLD_TEST(a_full_outbox_in_small_pieces_is_no_flood),
        WORLD_TEST(a_unit_that_breaks_the_protocol_ends_the_connection_with_a_reason),
        WORLD_TEST(parts_that_add_up_to_more_than_any_message_are_not_kept),
        WORLD_TEST(a_client_that_stops_reading_is_skipped_and_then_dropped),
        WORLD_TEST(a_short_stall_skips_frames_and_loses_no_message),
        WORLD_TEST(a_seat_with_more_than_8_mib_waiting_is_dropped),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
