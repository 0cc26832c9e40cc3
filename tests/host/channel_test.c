/* Moving between a WebSocket and a pretended WebRTC channel, on virtual time. */
#include "base/random.h"
#include "host/world.h"
#include "server/peer_channel.h"

enum { STEP_MS = 5 };

static struct {
    player *who;
    bool (*send_on_websocket)(void *context, int32_t path, rt_bytes bytes);
    rt_peer *peer; /* while the server has the channel */
    rt_queue upward;
    bool is_asked, is_answered, is_open, owes_acknowledgement;
    bool loses_up, loses_down;
    size_t most_bytes;
    uint32_t wishes, offers, moves;
    bool was_on_channel;
} fake;

static bool may_be_reached(void *context, int stream, uint64_t network)
{
    (void)context, (void)stream, (void)network;
    return true;
}

static bool may_invite(__attribute__((unused)) void *context)
{
    return ++fake.wishes % 3 == 0;
}

static rt_rtc_channel *open_channel(void *context, rt_peer *peer, uint64_t network, rt_bytes offer,
                                    rt_writer *answer)
{
    (void)context, (void)network;
    rt_write_bytes(answer, offer.data, offer.size);
    fake.peer = peer;
    fake.offers++;
    return (rt_rtc_channel *)&fake;
}

static void send_down(__attribute__((unused)) rt_rtc_channel *channel, rt_bytes message)
{
    assert_true(fake.is_open && message.size <= RT_MAX_TUNNELLED_BYTES);
    if (fake.loses_down || message.size > fake.most_bytes)
        return;
    rt_client_wire_data(fake.who->client, world.sim->now_us, RT_CHANNEL_PATH, message);
    fake.owes_acknowledgement = !fake.loses_up;
}

static void close_channel(__attribute__((unused)) rt_rtc_channel *channel)
{
    fake.peer = NULL;
    fake.is_open = fake.is_answered = false;
}

static bool send_up_by(void *context, int32_t path, rt_bytes bytes)
{
    if (path == RT_SIGNAL_PATH)
        *(bytes.size ? &fake.is_answered : &fake.is_asked) = true;
    else if (path != RT_CHANNEL_PATH)
        return fake.send_on_websocket(context, path, bytes);
    else if (!fake.loses_up && bytes.size <= fake.most_bytes)
        rt_queue_push_blob(&fake.upward, rt_bytes_of_text(""), bytes);
    return true;
}

static void tell_host(rt_rtc_event event, rt_bytes message)
{
    if (fake.peer && fake.is_open)
        rt_host_channel_event(fake.peer, world.sim->now_us, event, message);
}

static bool is_on_channel(void)
{
    const rt_tunnel *tunnel = fake.who->client->connection.link.tunnel;
    return tunnel && tunnel->uses_channel;
}

static void step(void)
{
    if (fake.is_asked)
        rt_client_wire_data(fake.who->client, world.sim->now_us, RT_SIGNAL_PATH,
                            rt_bytes_of_text("offer"));
    fake.is_asked = false;
    if (fake.is_answered && !fake.is_open && !fake.loses_up && !fake.loses_down) {
        fake.is_open = true;
        tell_host(RT_RTC_OPENED, (rt_bytes){0});
    }
    if (fake.owes_acknowledgement)
        tell_host(RT_RTC_ACKNOWLEDGED, (rt_bytes){0});
    fake.owes_acknowledgement = false;
    for (size_t at = 0; at < rt_queue_size(&fake.upward);)
        tell_host(RT_RTC_MESSAGE, rt_queue_blob(&fake.upward, &at));
    rt_queue_clear(&fake.upward);
    run_ms(STEP_MS);
    fake.moves += is_on_channel() != fake.was_on_channel;
    fake.was_on_channel = is_on_channel();
}

static void play_ms(uint32_t duration_ms)
{
    for (uint32_t passed_ms = 0; passed_ms < duration_ms; passed_ms += STEP_MS) {
        if (world.sim->now_us / 1000 % 50 < STEP_MS)
            send_up(fake.who);
        step();
    }
}

static void seat(uint64_t seed, pace pace, rt_conditions conditions)
{
    static const rt_channel_io io = {NULL,         may_be_reached, may_invite,
                                     open_channel, send_down,      close_channel};
    start_world(seed, pace);
    free(fake.upward.data);
    memset(&fake, 0, sizeof fake);
    fake.most_bytes = SIZE_MAX;
    world.sim->host->desc.channels = &io;
    fake.who = add_player((rt_client_desc){
        .transport = RT_TRANSPORT_WEBSOCKET, .options = "chatter=true", .conditions = conditions});
    rt_wire *wire = &fake.who->client->connection.wire;
    fake.send_on_websocket = wire->send;
    wire->send = send_up_by;
    wire->has_channel = true;
    RUN_UNTIL(is_playing(fake.who), 5000);
}

static void expect_nothing_lost(void)
{
    uint32_t downs = (uint32_t)pawn_of(fake.who)->told;
    for (int i = 0; i < 2000 &&
                    (fake.who->downs < downs || (uint32_t)pawn_of(fake.who)->heard < fake.who->ups);
         i++)
        step();
    assert_int_equal(pawn_of(fake.who)->heard, fake.who->ups);
    assert_true(fake.who->downs >= downs && is_playing(fake.who));
    assert_int_equal(stats_of(fake.who).resumes + stats_of(fake.who).desyncs + world.aways, 0);
}

static const rt_conditions distant = {.rtt_ms = 100};

TEST(the_move_to_the_channel_leaves_no_gap)
{
    seat(1, TICKED, distant);
    play_ms(2000);
    assert_true(is_on_channel());
    assert_string_equal(rt_peer_transport_name(peer_of(fake.who)), "webrtc");
    assert_int_equal(world.sim->stats->webrtc_connections, 1);
    assert_in_range(stats_of(fake.who).longest_gap_ms, 16, 17 + STEP_MS);
    expect_nothing_lost();
    rt_client_leave(fake.who->client);
    for (int i = 0; i < 100; i++)
        step();
    assert_int_equal(rt_client_reason(fake.who->client, NULL), RT_REASON_LEFT);
    assert_int_equal(world.sim->stats->webrtc_connections + world.sim->stats->connections, 0);
    assert_null(fake.peer);
}

TEST(a_block_in_either_direction_costs_well_under_a_second)
{
    for (int lost = 1; lost <= 3; lost++) {
        seat((uint64_t)lost, TICKED, distant);
        play_ms(2000);
        fake.loses_up = lost & 1;
        fake.loses_down = lost & 2;
        play_ms(700);
        assert_false(is_on_channel());
        assert_string_equal(rt_peer_transport_name(peer_of(fake.who)), "websocket");
        play_ms(6000);
        assert_null(fake.peer);
        assert_in_range(stats_of(fake.who).longest_gap_ms, 16, 700);
        fake.loses_up = fake.loses_down = false;
        play_ms(3000);
        assert_true(is_on_channel());
        assert_int_equal(fake.moves, 3);
        assert_int_equal(world.sim->stats->webrtc_fallbacks, 1);
        expect_nothing_lost();
    }
}

TEST(a_channel_that_never_opens_is_closed_and_tried_ever_more_rarely)
{
    seat(1, TICKED, distant);
    fake.loses_up = true;
    play_ms(9000);
    assert_non_null(fake.peer);
    play_ms(2000);
    assert_null(fake.peer);
    play_ms(109000);
    assert_int_equal(fake.offers, 3);
    assert_null(peer_of(fake.who)->link.tunnel);
    expect_nothing_lost();
}

TEST(a_path_that_comes_and_goes_does_not_flap)
{
    seat(1, TICKED, distant);
    play_ms(2000);
    for (int second = 0; second < 60; second++) {
        fake.loses_down = second % 3 == 0;
        play_ms(1000);
    }
    assert_in_range(fake.moves, 2, 4);
    expect_nothing_lost();
}

TEST(a_path_that_passes_only_small_datagrams_is_left)
{
    seat(1, TICKED, distant);
    play_ms(2000);
    fake.most_bytes = 900;
    order(fake.who, Deed_download, 20000);
    play_ms(3000);
    assert_int_equal(fake.who->downloads, 1);
    upload(fake.who, 20000);
    play_ms(8000);
    assert_int_equal(world.uploads, 1);
    expect_nothing_lost();
}

TEST(a_hidden_or_busy_page_keeps_its_channel)
{
    seat(1, TICKED, distant);
    play_ms(2000);
    fake.who->sim->frozen = true;
    play_ms(1800);
    fake.who->sim->frozen = false;
    fake.who->sim->throttle_us = 1000000;
    play_ms(10000);
    assert_int_equal(world.sim->stats->webrtc_fallbacks, 0);
    expect_nothing_lost();
}

TEST(a_room_without_a_tick_asks_for_no_channel_and_takes_no_offer)
{
    seat(1, TICKLESS, distant);
    play_ms(1000);
    assert_int_equal(fake.offers, 0);
    fake.is_asked = true;
    step();
    expect_close(fake.who, RT_REASON_MALFORMED);
    assert_int_equal(fake.offers, 0);
}

TEST(a_second_offer_breaks_the_protocol)
{
    seat(1, TICKED, distant);
    play_ms(2000);
    fake.is_asked = true;
    for (int i = 0; i < 100; i++)
        step();
    expect_close(fake.who, RT_REASON_MALFORMED);
    assert_int_equal(fake.offers, 1);
}

TEST(no_message_is_lost_or_repeated_whatever_happens_to_the_channel)
{
    for (uint64_t seed = 1; seed <= 8; seed++) {
        seat(seed, TICKED, (rt_conditions){80, 30, 5, 5});
        uint64_t random = seed;
        uint32_t blips = 0;
        for (uint32_t round = 0; round < 10; round++, blips++) {
            uint64_t choice = rt_random_next(&random);
            upload(fake.who, (uint32_t)(choice >> 8) % 30000);
            Blip_post(fake.who->client, &(Blip){0});
            play_ms(1100 + (uint32_t)(choice >> 32) % 1000);
            fake.loses_up = choice % 5 == 0;
            fake.loses_down = choice % 7 == 0;
            if (choice % 6 == 1)
                tell_host(RT_RTC_ENDED, (rt_bytes){0});
        }
        expect_nothing_lost();
        assert_true(fake.moves > 0 && world.blips <= blips);
        assert_int_equal(world.uploads, 10);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORLD_TEST(the_move_to_the_channel_leaves_no_gap),
        WORLD_TEST(a_block_in_either_direction_costs_well_under_a_second),
        WORLD_TEST(a_channel_that_never_opens_is_closed_and_tried_ever_more_rarely),
        WORLD_TEST(a_path_that_comes_and_goes_does_not_flap),
        WORLD_TEST(a_path_that_passes_only_small_datagrams_is_left),
        WORLD_TEST(a_hidden_or_busy_page_keeps_its_channel),
        WORLD_TEST(a_room_without_a_tick_asks_for_no_channel_and_takes_no_offer),
        WORLD_TEST(a_second_offer_breaks_the_protocol),
        WORLD_TEST(no_message_is_lost_or_repeated_whatever_happens_to_the_channel),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
