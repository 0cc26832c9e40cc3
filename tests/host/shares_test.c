/* What one network may take of a host, and who makes way. */
#include "host/world.h"

#include "base/random.h"
#include "server/sim_parts.h"

enum { FLOODING = 7, OTHER = 8, BURST = 5000 };

static uint8_t answer[RT_MAX_DATAGRAM_BYTES];

static void note_answer(rt_sim *sim, const rt_address *to, rt_bytes bytes)
{
    (void)sim, (void)to;
    memcpy(answer, bytes.data, bytes.size);
}

/* A sound handshake that is never followed up. Gives the kind of the answer, or 0. */
static uint8_t say_hello(uint32_t network)
{
    rt_address from = {{200, 1, 2, 3}};
    memcpy(from.bytes + 2 * sizeof network, &network, sizeof network);
    assert_int_equal(rt_sim_network_of(&from), network);
    rt_dialer dialer;
    rt_wire wire = {0};
    world.sim->stray = note_answer;
    rt_dialer_start(&dialer, &wire, 1);
    rt_host_datagram(world.sim->host, world.sim->now_us, &from, rt_dialer_due(&dialer, 1));
    rt_dialer_receive(&dialer, &wire, 0, (rt_bytes){answer, sizeof(rt_gate_packet)});
    answer[0] = 0;
    rt_host_datagram(world.sim->host, world.sim->now_us, &from, rt_dialer_due(&dialer, 1));
    return answer[0];
}

static player *add_player_from(uint32_t network, rt_transport transport)
{
    player *added = add_player((rt_client_desc){.transport = transport});
    added->sim->network = network;
    return added;
}

TEST(handshakes_past_a_networks_rate_wait_and_others_do_not)
{
    start_world(1, TICKED);
    assert_int_equal(say_hello(FLOODING), RT_PACKET_WELCOME);
    for (int i = 2; i < BURST; i++)
        assert_true(rt_shares_take_handshake(world.sim->host, FLOODING));
    assert_int_equal(say_hello(FLOODING), RT_PACKET_WELCOME);
    assert_int_equal(say_hello(FLOODING), 0);
    assert_int_equal(say_hello(OTHER), RT_PACKET_WELCOME);
    assert_int_equal(say_hello(RT_THIS_MACHINE), RT_PACKET_WELCOME);
    player *neighbour = add_player_from(FLOODING, RT_TRANSPORT_UDP);
    RUN_UNTIL(is_playing(neighbour), 1000);
}

TEST(a_flood_from_many_networks_leaves_handshakes_for_one_that_has_none_unfinished)
{
    start_world(1, TICKED);
    for (uint32_t network = 100; network < 103; network++) {
        assert_int_equal(say_hello(network), RT_PACKET_WELCOME);
        while (rt_shares_take_handshake(world.sim->host, network))
            continue;
    }
    assert_int_equal(say_hello(FLOODING), RT_PACKET_WELCOME);
    assert_int_equal(say_hello(FLOODING), 0);
    assert_int_equal(say_hello(OTHER), RT_PACKET_WELCOME);
}

TEST(a_network_gets_a_third_of_the_connections)
{
    static rt_tenant *others[RT_MAX_CONNECTIONS];
    for (EACH_TRANSPORT(transport)) {
        start_world(1, TICKED);
        rt_tenants *tenants = &world.sim->host->tenants;
        /* These take no places, so half of all is the same as a third would be. */
        for (int i = 1; i < RT_MAX_CONNECTIONS / 2; i++)
            others[i] = rt_tenants_add(tenants, FLOODING, 0);
        player *last = add_player_from(FLOODING, transport);
        RUN_UNTIL(is_playing(last), 1000);
        expect_close(add_player_from(FLOODING, transport), RT_REASON_FULL);
        player *other = add_player_from(OTHER, transport);
        RUN_UNTIL(is_playing(other), 1000);
        for (int i = 1; i < RT_MAX_CONNECTIONS / 2; i++)
            rt_tenants_remove(tenants, &others[i]);
    }
}

TEST(players_join_through_a_flood_of_handshakes_from_their_own_network_or_another)
{
    for (uint32_t network = FLOODING; network <= OTHER; network++)
        for (EACH_TRANSPORT(transport)) {
            start_world(1, TICKED);
            world.sim->host->desc.most_strangers = 8;
            player *joining = add_player_from(network, transport);
            for (int i = 0; i < 30; i++, run_ms(10))
                assert_int_equal(say_hello(FLOODING), RT_PACKET_WELCOME);
            assert_true(is_playing(joining));
            assert_int_equal(world.sim->host->strangers.count, 8);
            run_ms(15000);
            assert_int_equal(world.sim->stats->connections, 1);
        }
}

TEST(a_crowd_that_is_too_large_to_wait_at_once_all_gets_in)
{
    for (EACH_TRANSPORT(transport)) {
        start_world(1, TICKED);
        world.sim->host->desc.most_strangers = 2;
        rt_client_desc desc = {.transport = transport, .conditions = {.rtt_ms = 40}};
        player *crowd[6];
        for (size_t i = 0; i < RT_LENGTH(crowd); i++)
            crowd[i] = add_player(desc);
        for (size_t i = 0; i < RT_LENGTH(crowd); i++)
            RUN_UNTIL(is_playing(crowd[i]), 5000);
        assert_true(world.sim->stats->redirects > 0);
    }
}

TEST(the_first_to_go_is_the_oldest_of_the_largest_network)
{
    enum { PLACES = 40, NETWORKS = 5 };
    struct {
        rt_tenant *tenant;
        uint32_t network, since;
    } places[PLACES] = {0};
    uint32_t counts[NETWORKS] = {0};
    rt_tenants tenants = {0};
    uint64_t random = 1;
    for (uint32_t step = 0; step < 5000; step++) {
        uint32_t i = rt_random_next(&random) % PLACES;
        places[i].since = step;
        if (!places[i].tenant) {
            places[i].network = rt_random_next(&random) % NETWORKS;
            places[i].tenant = rt_tenants_add(&tenants, places[i].network, i);
            counts[places[i].network]++;
        } else if (step % 2) {
            rt_tenants_renew(&tenants, places[i].tenant);
        } else {
            rt_tenants_remove(&tenants, &places[i].tenant);
            counts[places[i].network]--;
        }
        for (i = 0; i < PLACES; i++) {
            if (!places[i].tenant)
                continue;
            intptr_t first = rt_tenants_first_to_go(&tenants);
            uint32_t most = counts[places[first].network];
            uint32_t own = counts[places[i].network];
            assert_true(most > own || (most == own && places[first].since <= places[i].since));
        }
    }
    for (uint32_t i = 0; i < PLACES; i++)
        rt_tenants_remove(&tenants, &places[i].tenant);
    assert_int_equal(tenants.count + tenants.networks.count + tenants.by_size.count, 0);
    rt_tenants_free(&tenants);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORLD_TEST(handshakes_past_a_networks_rate_wait_and_others_do_not),
        WORLD_TEST(a_flood_from_many_networks_leaves_handshakes_for_one_that_has_none_unfinished),
        WORLD_TEST(a_network_gets_a_third_of_the_connections),
        WORLD_TEST(players_join_through_a_flood_of_handshakes_from_their_own_network_or_another),
        WORLD_TEST(a_crowd_that_is_too_large_to_wait_at_once_all_gets_in),
        cmocka_unit_test(the_first_to_go_is_the_oldest_of_the_largest_network),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
