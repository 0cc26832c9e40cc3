/* What a host does with datagrams: the handshake, replays, and addresses that change. */
#include "host/world.h"

#include "base/random.h"

enum { MAX_RECORDED = 512 };

typedef struct datagram {
    uint8_t bytes[RT_MAX_DATAGRAM_BYTES];
    size_t size;
    rt_address address;
} datagram;

static struct {
    datagram up[MAX_RECORDED], down[MAX_RECORDED];
    uint32_t ups, downs;
    datagram answer; /* the last that went where no client is */
    size_t stray_bytes;
} seen;

static const rt_address stranger = {{200, 1, 2, 3}};
static const rt_client_desc over_udp = {.transport = RT_TRANSPORT_UDP};

static datagram datagram_of(rt_bytes bytes, rt_address address)
{
    datagram made = {.size = bytes.size, .address = address};
    memcpy(made.bytes, bytes.data, bytes.size);
    return made;
}

static rt_bytes bytes_of(const datagram *packet)
{
    return (rt_bytes){packet->bytes, packet->size};
}

static bool record(rt_sim_client *client, bool to_server, rt_bytes bytes)
{
    uint32_t *count = to_server ? &seen.ups : &seen.downs;
    if (*count < MAX_RECORDED)
        (to_server ? seen.up : seen.down)[(*count)++] = datagram_of(bytes, rt_sim_address(client));
    return true;
}

static void note_stray(rt_sim *sim, const rt_address *to, rt_bytes bytes)
{
    (void)sim;
    seen.answer = datagram_of(bytes, *to);
    seen.stray_bytes += bytes.size;
}

static void start_watching(pace pace)
{
    start_world(1, pace);
    memset(&seen, 0, sizeof seen);
    world.sim->filter = record;
    world.sim->stray = note_stray;
}

/* Gives the size of the answer, which must be no more than that of the request. */
static size_t ask(const rt_address *from, rt_bytes request)
{
    seen.stray_bytes = 0;
    rt_host_datagram(world.sim->host, world.sim->now_us, from, request);
    assert_in_range(seen.stray_bytes, 0, request.size);
    return seen.stray_bytes;
}

static datagram hello_from(const rt_address *from)
{
    rt_dialer dialer;
    rt_wire wire = {0};
    rt_dialer_start(&dialer, &wire, 1);
    assert_int_equal(ask(from, rt_dialer_due(&dialer, 1)), sizeof(rt_gate_packet));
    assert_int_equal(rt_dialer_receive(&dialer, &wire, 0, bytes_of(&seen.answer)), RT_REASON_NONE);
    return datagram_of(rt_dialer_due(&dialer, 1), *from);
}

/* Seals a plaintext of the test's making, as the client's next packet. */
static datagram sealed_by(const player *who, rt_bytes plain)
{
    rt_connection *connection = &who->client->connection;
    rt_seal_begin(&connection->dialer.seal, &connection->packet);
    rt_write_bytes(&connection->packet, plain.data, plain.size);
    return datagram_of(rt_seal_end(&connection->dialer.seal, &connection->packet),
                       rt_sim_address(who->sim));
}

TEST(noise_from_strangers_gets_no_larger_answer_and_leaves_no_state)
{
    start_watching(TICKED);
    uint64_t random = 1;
    const uint8_t kinds[] = {0, 1, 2, 3, 4, 5, 6, 7, 127, 128, 255};
    for (size_t size = 0; size <= 1300; size += size < 100 ? 1 : 100)
        for (size_t kind = 0; kind < RT_LENGTH(kinds); kind++) {
            uint8_t *bytes = rt_allocate(1, size);
            for (size_t i = 0; i < size; i++)
                bytes[i] = i ? (uint8_t)rt_random_next(&random) : kinds[kind];
            uint64_t dropped = world.sim->stats->dropped_packets;
            ask(&stranger, (rt_bytes){bytes, size});
            assert_int_equal(world.sim->stats->dropped_packets - dropped,
                             kinds[kind] != RT_PACKET_KNOCK || size < sizeof(rt_knock_packet));
            free(bytes);
        }
    assert_int_equal(world.sim->stats->connections + world.sim->host->udp_peers.count, 0);
    assert_int_equal(rt_host_deadline(world.sim->host), RT_NEVER);
}

/* The cookie may be a dead worker's, so the client is told to knock again. */
static void expect_to_be_sent_back(const rt_address *from, const datagram *hello)
{
    rt_refuse_packet refusal = {.kind = RT_PACKET_REFUSE, .reason = RT_REASON_TIMEOUT};
    memcpy(refusal.cookie, hello->bytes + offsetof(rt_hello_packet, cookie), sizeof refusal.cookie);
    assert_int_equal(ask(from, bytes_of(hello)), sizeof refusal);
    assert_memory_equal(seen.answer.bytes, &refusal, sizeof refusal);
}

TEST(a_cookie_holds_only_for_its_address_and_for_a_while)
{
    start_watching(TICKED);
    datagram hello = hello_from(&stranger);
    datagram late = hello_from(&stranger);
    expect_to_be_sent_back(&(rt_address){{201}}, &hello);
    for (size_t at = 2; at < hello.size; at++) {
        datagram spoilt = hello;
        spoilt.bytes[at] ^= 1;
        if (at < offsetof(rt_hello_packet, noise))
            expect_to_be_sent_back(&stranger, &spoilt);
        else
            assert_int_equal(ask(&stranger, bytes_of(&spoilt)), 0);
    }
    assert_int_equal(world.sim->stats->connections + world.sim->host->udp_peers.count, 0);

    run_ms(9000);
    assert_int_equal(ask(&stranger, bytes_of(&hello)), sizeof(rt_welcome_packet));
    datagram welcome = seen.answer;
    assert_int_equal(ask(&stranger, bytes_of(&hello)), welcome.size);
    assert_memory_equal(seen.answer.bytes, welcome.bytes, welcome.size);
    assert_int_equal(world.sim->stats->connections, 1);

    /* Until the client has used its keys, only its own packets are answered. */
    seen.stray_bytes = 0;
    run_ms(15000);
    assert_int_equal(seen.stray_bytes + world.sim->stats->connections, 0);
    expect_to_be_sent_back(&stranger, &late);
}

static void expect_replay_to_be_dropped(void)
{
    uint64_t connections = world.sim->stats->connections;
    world.sim->filter = lose_all;
    for (const datagram *packet = seen.up; packet < seen.up + seen.ups; packet++) {
        uint64_t dropped = world.sim->stats->dropped_packets;
        ask(&packet->address, bytes_of(packet));
        assert_int_equal(world.sim->stats->dropped_packets - dropped,
                         packet->bytes[0] != RT_PACKET_KNOCK);
    }
    world.sim->filter = NULL;
    assert_int_equal(world.sim->stats->connections, connections);
}

static player *record_a_visit(void)
{
    start_watching(TICKED);
    player *who = seat_player(over_udp);
    for (int32_t i = 0; i < 100; i++) {
        send_up(who);
        Blip_post(who->client, &(Blip){i});
        run_ms(20);
    }
    run_ms(100);
    return who;
}

TEST(replayed_packets_are_dropped_and_counted_during_a_visit_and_after_it)
{
    player *who = record_a_visit();
    expect_replay_to_be_dropped();
    for (const datagram *packet = seen.down; packet < seen.down + seen.downs; packet++)
        rt_client_wire_data(who->client, world.sim->now_us, 0, bytes_of(packet));
    run_ms(100);
    assert_int_equal(world.blips + who->blops, 200);
    expect_all_delivered(who);

    rt_client_leave(who->client);
    RUN_UNTIL(world.sim->stats->connections == 0, 1000);
    for (int i = 0; i < 5; i++, run_ms(5000))
        expect_replay_to_be_dropped();
    assert_int_equal(world.joins, 1);
}

TEST(a_restarted_host_drops_replays_and_its_reset_tells_the_client_at_once)
{
    player *who = record_a_visit();
    rt_sim_restart(world.sim, true);
    expect_replay_to_be_dropped();
    run_ms(200);
    assert_int_equal(rt_client_status(who->client), RT_STATUS_CLOSED);
    expect_close(who, RT_REASON_BAD_TICKET);
}

/* Each sealed datagram's key, with the 15 bits of its counter: none here gets beyond those. */
static RT_ARRAY(uint64_t) sealings;

static bool note_sealing(rt_sim_client *client, bool to_server, rt_bytes bytes)
{
    const rt_dialer *dialer = &client->client->connection.dialer;
    if (bytes.data[0] >= 128 && dialer->stage == RT_DIAL_DONE) {
        uint32_t counter =
            bytes.data[0] << 8 | bytes.data[to_server ? 1 + RT_CONNECTION_ID_BYTES : 1];
        const uint8_t *key = to_server ? dialer->seal.send_key : dialer->seal.receive_key;
        RT_APPEND(sealings) = rt_hash(counter, (rt_bytes){key, RT_KEY_BYTES});
    }
    return record(client, to_server, bytes);
}

static int ascending(const void *one, const void *other)
{
    return memcmp(one, other, sizeof(uint64_t));
}

TEST(no_key_and_nonce_are_used_twice_through_replays_crashes_moves_and_restarts)
{
    start_node(1, TICKED, 2, "");
    memset(&seen, 0, sizeof seen);
    world.sim->filter = note_sealing;
    player *who = seat_player((rt_client_desc){.transport = RT_TRANSPORT_UDP,
                                               .conditions = {.rtt_ms = 40, .loss_percent = 20}});
    for (uint32_t round = 0; round < 12; round++) {
        if (round % 3 == 0)
            rt_sim_crash(world.sim, route_of(who));
        else if (round % 3 == 1)
            rt_sim_move(world.sim, rt_client_room(who->client), 0);
        else
            rt_sim_restart(world.sim, false);
        RUN_UNTIL(stats_of(who).resumes > round && is_playing(who), 20000);
        for (uint32_t i = 0; i < seen.ups; i++)
            rt_host_datagram(world.sim->workers[route_of(who)].host, world.sim->now_us,
                             &seen.up[i].address, bytes_of(&seen.up[i]));
        send_up(who);
        expect_all_delivered(who);
        run_ms(1000);
    }
    world.sim->filter = NULL;
    assert_true(sealings.count > 700);
    qsort(sealings.items, sealings.count, sizeof *sealings.items, ascending);
    for (uint32_t i = 1; i < sealings.count; i++)
        assert_int_not_equal(sealings.items[i - 1], sealings.items[i]);
    free(sealings.items);
}

TEST(forged_packets_do_not_disturb_either_end)
{
    start_watching(TICKED);
    player *who = seat_player(over_udp);
    datagram packet = sealed_by(who, rt_bytes_of_text("\x7f rubbish"));
    for (size_t at = 0; at < packet.size; at++) {
        datagram spoilt = packet;
        spoilt.bytes[at] ^= 16;
        ask(&stranger, bytes_of(&spoilt));
        rt_client_wire_data(who->client, world.sim->now_us, 0, bytes_of(&spoilt));
        rt_client_wire_data(who->client, world.sim->now_us, 0, bytes_of(&seen.answer));
    }
    assert_int_equal(world.sim->stats->dropped_packets, packet.size);
    send_up(who);
    expect_all_delivered(who);
    assert_int_equal(stats_of(who).resumes, 0);
}

TEST(a_wrong_key_closes_the_client_before_it_says_anything)
{
    start_watching(TICKED);
    player *who = add_player((rt_client_desc){0});
    who->client->connection.wire.key[9] ^= 1;
    assert_contains(expect_close(who, RT_REASON_WRONG_KEY), "key");
    assert_int_equal(seen.ups, 1);
}

static bool claim_the_wanted_key(rt_sim_client *client, bool to_server, rt_bytes bytes)
{
    if (to_server || bytes.data[0] != RT_PACKET_GATE)
        return true;
    rt_gate_packet gate;
    memcpy(&gate, bytes.data, sizeof gate);
    memcpy(gate.key, client->client->connection.wire.key, sizeof gate.key);
    rt_client_wire_data(client->client, world.sim->now_us, 0, RT_BYTES_OF(gate));
    return true;
}

TEST(a_server_that_only_claims_the_key_gets_no_connection)
{
    start_world(1, TICKED);
    world.sim->filter = claim_the_wanted_key;
    player *who = add_player(over_udp);
    rt_key_pair other;
    rt_key_pair_init(&other, NULL);
    memcpy(who->client->connection.wire.key, other.public_key, RT_KEY_BYTES);
    expect_close(who, RT_REASON_UNREACHABLE);
    assert_int_equal(world.sim->stats->connections + world.joins, 0);
}

TEST(a_new_source_port_keeps_the_connection_and_loses_no_message)
{
    for (EACH_PACE(pace))
        for (uint64_t seed = 1; seed <= 5; seed++) {
            start_world(seed, pace);
            player *who = seat_player((rt_client_desc){
                .transport = RT_TRANSPORT_UDP, .conditions = {.rtt_ms = 60, .loss_percent = 5}});
            for (int step = 0; step < 100; step++) {
                who->sim->port += step % 40 == 10;
                send_up(who);
                order(who, Deed_count, 1);
                run_ms(30);
            }
            expect_all_delivered(who);
            assert_int_equal(stats_of(who).resumes + world.aways, 0);
        }
}

TEST(an_address_that_does_not_answer_gets_only_small_challenges)
{
    start_watching(TICKED);
    player *who = seat_player(over_udp);
    order(who, Deed_download, 100000);
    size_t challenged_bytes = 0;
    for (int step = 0; step < 20; step++) {
        const uint8_t shortest[] = {0};
        const uint8_t wrong_response[] = {2, 10, 0x80 | RT_UNIT_RESPONSE, 1, 1, 2, 3, 4, 5, 6,
                                          7, 8};
        datagram packet =
            sealed_by(who, step % 2 ? RT_BYTES_OF(wrong_response) : RT_BYTES_OF(shortest));
        challenged_bytes += ask(&stranger, bytes_of(&packet));
        seen.stray_bytes = 0;
        run_ms(110);
        assert_int_equal(seen.stray_bytes, 0);
    }
    assert_true(challenged_bytes > 0);
    assert_int_equal(who->downloads, 1);
}

TEST(acknowledging_what_was_never_sent_ends_only_that_client)
{
    const uint8_t beyond[] = {1, 0, 0, 0x40, 0};
    const uint8_t range_beyond[] = {1, 0, 0, 0, 1, 0xff, 0xff, 3, 1};
    const uint8_t unsent_post[] = {2, 2, 16 + RT_UNIT_CONFIRM, 99};
    const rt_bytes lies[] = {RT_BYTES_OF(beyond), RT_BYTES_OF(range_beyond),
                             RT_BYTES_OF(unsent_post)};
    for (size_t i = 0; i < RT_LENGTH(lies); i++) {
        start_watching(TICKED);
        player *honest = seat_player(over_udp);
        player *liar = seat_player(over_udp);
        datagram packet = sealed_by(liar, lies[i]);
        ask(&packet.address, bytes_of(&packet));
        expect_close(liar, RT_REASON_MALFORMED);
        send_up(honest);
        expect_all_delivered(honest);
        assert_int_equal(world.leaves, 1);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORLD_TEST(noise_from_strangers_gets_no_larger_answer_and_leaves_no_state),
        WORLD_TEST(a_cookie_holds_only_for_its_address_and_for_a_while),
        WORLD_TEST(replayed_packets_are_dropped_and_counted_during_a_visit_and_after_it),
        WORLD_TEST(a_restarted_host_drops_replays_and_its_reset_tells_the_client_at_once),
        WORLD_TEST(no_key_and_nonce_are_used_twice_through_replays_crashes_moves_and_restarts),
        WORLD_TEST(forged_packets_do_not_disturb_either_end),
        WORLD_TEST(a_wrong_key_closes_the_client_before_it_says_anything),
        WORLD_TEST(a_server_that_only_claims_the_key_gets_no_connection),
        WORLD_TEST(a_new_source_port_keeps_the_connection_and_loses_no_message),
        WORLD_TEST(an_address_that_does_not_answer_gets_only_small_challenges),
        WORLD_TEST(acknowledging_what_was_never_sent_ends_only_that_client),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
