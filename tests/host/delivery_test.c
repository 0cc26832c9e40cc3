/* Messages and state on bad networks, at every size, and for long enough that counters wrap. */
#include "host/world.h"

#include "base/random.h"

#include <math.h>

static uint64_t play_on_awful_network(uint64_t seed, pace pace)
{
    start_world(seed, pace);
    for (EACH_TRANSPORT(transport)) {
        rt_client_desc desc = {.transport = transport, .conditions = awful_network};
        desc.options = "chatter=true";
        desc.rules = seed % 2 ? &world.game : NULL;
        add_player(desc);
    }
    uint64_t random = seed;
    for (int step = 0; step < 100; step++) {
        for (player *who = world.players; who < world.players + 2; who++) {
            for (uint32_t count = rt_random_below(&random, 4); count > 0; count--)
                send_up(who);
            if (step % 25 == 0)
                upload(who, rt_random_below(&random, 20000));
            if (step % 10 == 0)
                order(who, Deed_count, 20);
            rt_client_input(who->client, &(Input){(int32_t)rt_random_below(&random, 3) - 1});
        }
        run_ms(50);
    }
    uint64_t trace = 0;
    for (player *who = world.players; who < world.players + 2; who++) {
        rt_client_input(who->client, &(Input){0});
        expect_all_delivered(who);
        RUN_UNTIL(Pawn_mine(who->client)->heard == (int32_t)who->ups &&
                      fabsf(Pawn_mine(who->client)->x - pawn_of(who)->x) < 0.04F,
                  5000);
        assert_true(who->downs >= 200 && stats_of(who).hashes_checked > 0);
        assert_int_equal(stats_of(who).resumes, 0);
        trace = rt_mix(trace + who->trace + stats_of(who).bytes_down + stats_of(who).bytes_up);
    }
    assert_int_equal(world.uploads, 8);
    return trace + rt_room_hash(room_of(world.players));
}

TEST(every_message_arrives_once_and_in_order_through_loss_duplicates_and_reordering)
{
    for (uint64_t seed = 1; seed <= 40; seed++)
        play_on_awful_network(seed, seed % 4 == 0 ? TICKLESS : TICKED);
}

TEST(one_seed_gives_one_run)
{
    uint64_t trace = play_on_awful_network(7, TICKED);
    assert_int_not_equal(play_on_awful_network(9, TICKED), trace);
    assert_int_equal(play_on_awful_network(7, TICKED), trace);
}

static bool insist_on_small_datagrams(rt_sim_client *client, bool to_server, rt_bytes bytes)
{
    (void)to_server;
    assert_true(client->transport != RT_TRANSPORT_UDP || bytes.size <= 1200);
    return true;
}

/* The bounds are on virtual time, so they hold on any machine. */
static void move_a_mebibyte(rt_transport transport, float loss_percent, int most_ms,
                            int longest_gap_ms)
{
    start_world(3, TICKED);
    world.sim->filter = insist_on_small_datagrams;
    player *who = seat_player((rt_client_desc){
        .transport = transport, .conditions = {.rtt_ms = 100, .loss_percent = loss_percent}});
    who->sim->poll_us = 16667;
    run_ms(2000);
    uint64_t start_us = world.sim->now_us;
    upload(who, MIB);
    RUN_UNTIL(world.uploads == 1, most_ms);

    uint64_t middle_us = world.sim->now_us;
    uint64_t frames_before = world.sim->stats->frames;
    uint32_t ticks = rt_tick(room_of(who));
    order(who, Deed_download, MIB);
    RUN_UNTIL(who->downloads == 1, most_ms);
    uint32_t frames = (uint32_t)(world.sim->stats->frames - frames_before);
    ticks = rt_tick(room_of(who)) - ticks;
    print_message("%s, %g%% loss: up %.1f s, down %.1f s, %u frames in %u ticks, gap %u ms\n",
                  transport == RT_TRANSPORT_UDP ? "UDP" : "WebSocket", loss_percent,
                  (double)(middle_us - start_us) / 1e6,
                  (double)(world.sim->now_us - middle_us) / 1e6, frames, ticks,
                  stats_of(who).longest_gap_ms);
    assert_in_range(frames, ticks * 9 / 10, ticks);
    assert_in_range(stats_of(who).longest_gap_ms, 0, longest_gap_ms);
    assert_int_equal(stats_of(who).resumes + stats_of(who).desyncs, 0);
}

TEST(a_mebibyte_goes_each_way_in_small_datagrams_while_frames_flow)
{
    move_a_mebibyte(RT_TRANSPORT_UDP, 0, 1500, 50);
    move_a_mebibyte(RT_TRANSPORT_UDP, 2, 7000, 400);
    move_a_mebibyte(RT_TRANSPORT_UDP, 25, 16000, 1500);
    move_a_mebibyte(RT_TRANSPORT_WEBSOCKET, 2, 1500, 400);
}

TEST(messages_of_every_size_near_a_boundary_arrive)
{
    const uint32_t edges[] = {8, 600, RT_MAX_PLAINTEXT_BYTES, RT_POST_PART_BYTES,
                              2 * RT_POST_PART_BYTES};
    for (EACH_TRANSPORT(transport)) {
        start_world(1, TICKLESS);
        player *who = seat_player((rt_client_desc){.transport = transport});
        for (size_t edge = 0; edge < RT_LENGTH(edges); edge++)
            for (uint32_t size = edges[edge] - 8; size <= edges[edge]; size++) {
                upload(who, size);
                order(who, Deed_download, (int32_t)size);
            }
        RUN_UNTIL(who->downloads == 9 * RT_LENGTH(edges), 2000);
        assert_int_equal(world.uploads, who->downloads);
    }
}

TEST(a_client_may_queue_8_mib_and_is_then_told)
{
    static Upload message = {.data.count = MIB};
    start_world(1, TICKED);
    player *who = add_player((rt_client_desc){0});
    for (int i = 0; i < 7; i++)
        upload(who, MIB);
    assert_int_equal(Upload_post(who->client, &message), RT_ERROR_FULL);
    assert_contains(rt_client_error(who->client), "8 MiB");
    RUN_UNTIL(world.uploads == 7, 5000);
}

TEST(unreliable_messages_may_be_lost_but_never_come_twice)
{
    const rt_conditions networks[] = {{.rtt_ms = 50, .duplicate_percent = 50}, awful_network};
    for (EACH_PACE(pace))
        for (EACH_TRANSPORT(transport))
            for (size_t lossy = 0; lossy < 2; lossy++) {
                start_world(5, pace);
                player *who = seat_player(
                    (rt_client_desc){.transport = transport, .conditions = networks[lossy]});
                for (int32_t i = 0; i < 200; i++) {
                    assert_int_equal(Blip_post(who->client, &(Blip){i}), RT_OK);
                    run_ms(20);
                }
                run_ms(1000);
                if (lossy && transport == RT_TRANSPORT_UDP) {
                    assert_in_range(world.blips, 130, 180);
                    assert_in_range(who->blops, 90, world.blips - 1);
                } else {
                    assert_int_equal(who->blops, 200);
                }
            }
}

TEST(a_request_gets_its_reply_or_its_refusal_by_number)
{
    for (EACH_PACE(pace))
        for (EACH_TRANSPORT(transport)) {
            start_world(2, pace);
            player *who =
                add_player((rt_client_desc){.transport = transport, .conditions = awful_network});
            uint32_t early;
            uint32_t wrong;
            uint32_t late;
            Divide_ask(who->client, &(Divide){84, 2}, &early);
            RUN_UNTIL(who->replies == 1, 10000);
            assert_int_equal(who->reply_number, early);
            assert_int_equal(who->quotient, 42);

            send_up(who);
            Divide_ask(who->client, &(Divide){1, 0}, &wrong);
            Divide_ask(who->client, &(Divide){9, 3}, &late);
            RUN_UNTIL(who->replies == 2, 10000);
            assert_int_equal(who->reply_number, late);
            assert_int_equal(who->refusals, 1);
            assert_int_equal(who->refused_number, wrong);
            assert_int_equal(who->refusal, RT_REASON_REJECTED);
            assert_string_equal(who->refusal_detail, "not by zero");
        }
}

static void become_busy(player *who)
{
    rt_client_set_conditions(who->client, &awful_network);
    for (int i = 0; i < 50; i++) {
        send_up(who);
        order(who, Deed_count, 1);
        run_ms(20);
    }
    expect_all_delivered(who);
    assert_int_equal(stats_of(who).resumes, 0);
    RUN_UNTIL(stats_of(who).rtt_ms >= 20, 5000);
    assert_in_range(stats_of(who).rtt_ms, 20, 250);
}

TEST(two_idle_days_wrap_the_packet_counter_and_lose_nothing)
{
    start_world(4, TICKLESS);
    player *who =
        seat_player((rt_client_desc){.transport = RT_TRANSPORT_UDP, .conditions = {.rtt_ms = 100}});
    const rt_seal *seal = &peer_of(who)->udp->seal;
    while (seal->sent < (1 << 15) - 10)
        run_ms(10000);
    become_busy(who);
    assert_true(seal->sent > 1 << 15 && seal->arrivals.expected > 1 << 15);
}

TEST(stream_offsets_wrap_at_24_bits)
{
    start_world(4, TICKLESS);
    player *who = seat_player((rt_client_desc){.transport = RT_TRANSPORT_UDP});
    for (uint32_t i = 1; i <= 17; i++) {
        if (i == 16)
            rt_client_set_conditions(who->client, &awful_network);
        upload(who, i < 17 ? MIB : 50000);
        order(who, Deed_download, i < 17 ? MIB : 50000);
        RUN_UNTIL(who->downloads == i, 60000);
    }
    const rt_stream *stream = peer_of(who)->link.stream;
    assert_true(stream->acked > 1 << 24 && stream->received > 1 << 24);
    become_busy(who);
}

TEST(an_hour_at_60_hz_is_216000_ticks_and_inputs_still_count)
{
    start_world(4, TICKED);
    player *who = seat_player((rt_client_desc){.transport = RT_TRANSPORT_UDP});
    uint32_t first = rt_tick(room_of(who));
    /* It walks across the second wrap of the input's 16-bit tick, and stands still otherwise. */
    const uint64_t walk_at_ms = 2 * 65536 * 1000 / 60 - 1000;
    run_ms(walk_at_ms);
    rt_client_input(who->client, &(Input){1});
    run_ms(2000);
    rt_client_input(who->client, &(Input){0});
    run_ms(3600000 - walk_at_ms - 2000);
    assert_in_range(rt_tick(room_of(who)) - first, 215999, 216001);
    assert_float_equal(pawn_of(who)->x, 532, 0.2);
    become_busy(who);
}

TEST(keep_alives_hold_an_idle_connection_for_an_hour_even_through_loss)
{
    for (EACH_TRANSPORT(transport)) {
        start_world(6, TICKLESS);
        player *calm = seat_player((rt_client_desc){.transport = transport});
        player *lossy =
            seat_player((rt_client_desc){.transport = transport, .conditions = awful_network});
        run_ms(3600000);
        assert_int_equal(world.aways + stats_of(lossy).resumes, 0);
        assert_in_range(stats_of(calm).bytes_up, 720 * 8, 730 * 40);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORLD_TEST(every_message_arrives_once_and_in_order_through_loss_duplicates_and_reordering),
        WORLD_TEST(one_seed_gives_one_run),
        WORLD_TEST(a_mebibyte_goes_each_way_in_small_datagrams_while_frames_flow),
        WORLD_TEST(messages_of_every_size_near_a_boundary_arrive),
        WORLD_TEST(a_client_may_queue_8_mib_and_is_then_told),
        WORLD_TEST(unreliable_messages_may_be_lost_but_never_come_twice),
        WORLD_TEST(a_request_gets_its_reply_or_its_refusal_by_number),
        WORLD_TEST(two_idle_days_wrap_the_packet_counter_and_lose_nothing),
        WORLD_TEST(stream_offsets_wrap_at_24_bits),
        WORLD_TEST(an_hour_at_60_hz_is_216000_ticks_and_inputs_still_count),
        WORLD_TEST(keep_alives_hold_an_idle_connection_for_an_hour_even_through_loss),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
