/* One network cannot use up the ledger's quota. */
#include "ledger/stage.h"
#include "lobby/lobbying.h"

enum { QUOTA_BYTES = 1 << 20, SHARE_BYTES = QUOTA_BYTES / 8, STRANGER = 7, NEIGHBOUR = 8 };

static void start(void)
{
    start_node(&(rt_sim_desc){.seed = 1, .workers = 2}, "", "");
    sim->lobby->desc.ledger_quota_bytes = QUOTA_BYTES;
}

/* Runs until it plays, waits or is refused. */
static rt_sim_client *come_from(uint32_t network, rt_client_desc desc)
{
    desc.schema = MINTED_SCHEMA;
    rt_sim_client *who = rt_sim_connect(sim, &desc, NULL);
    who->network = network;
    while (rt_client_status(who->client) == RT_STATUS_CONNECTING)
        run_ms(10);
    return who;
}

static bool plays(const rt_sim_client *who)
{
    return rt_client_status(who->client) == RT_STATUS_PLAYING;
}

static void expect_end(const rt_sim_client *who, rt_reason reason)
{
    const char *detail = "";
    assert_int_equal(rt_client_reason(who->client, &detail), reason);
    assert_contains(detail, "share of the ledger");
}

static void expect_about_a_share(void)
{
    char *text = export_ledger((rt_ledger_filter){0}, 1000);
    size_t size = strlen(text);
    free(text);
    assert_in_range(size, SHARE_BYTES / 2, SHARE_BYTES * 5 / 4);
}

static void push_for_a_second(const rt_sim_client *who)
{
    for (int32_t push = 0; push < 25; push++, run_ms(40))
        rt_client_input(who->client, &(Input){push});
}

TEST(a_network_that_has_had_its_share_makes_way_until_some_comes_back)
{
    start();
    const rt_sim_client *stranger = come_from(STRANGER, (rt_client_desc){0});
    const rt_sim_client *neighbour = come_from(NEIGHBOUR, (rt_client_desc){0});
    for (int second = 0; plays(stranger); second++) {
        assert_true(second < 300);
        if (second == 5)
            rt_sim_crash(sim,
                         rt_lobby_find_room(sim->lobby, rt_client_room(stranger->client))->route);
        push_for_a_second(stranger);
    }
    expect_end(stranger, RT_REASON_KICKED);
    expect_about_a_share();
    assert_true(plays(neighbour));
    assert_int_equal(json_array_size(events("gap")), 0);

    const rt_client_desc ways[] = {{.how = RT_JOIN_NEW},
                                   {.how = RT_JOIN_QUEUE},
                                   {.room = rt_client_room(neighbour->client)},
                                   {.options = "kept=false", .filter = "kept=true"}};
    for (size_t i = 0; i < RT_LENGTH(ways); i++)
        expect_end(come_from(STRANGER, ways[i]), RT_REASON_TOO_FREQUENT);
    assert_true(plays(come_from(STRANGER, (rt_client_desc){.options = "kept=false"})));
    assert_true(plays(come_from(NEIGHBOUR, (rt_client_desc){0})));

    for (uint32_t i = 0; i < sim->clients.count; i++)
        rt_client_leave(sim->clients.items[i]->client);
    run_ms(5000);
    rt_sim_run(sim, 86400000000);
    assert_true(plays(come_from(STRANGER, (rt_client_desc){0})));
}

TEST(rooms_that_are_left_at_once_count_too)
{
    start();
    rt_sim_client *who;
    for (int rooms = 0; plays(who = come_from(STRANGER, (rt_client_desc){.how = RT_JOIN_NEW}));
         rooms++) {
        assert_true(rooms < 200);
        rt_client_leave(who->client);
        run_ms(50);
    }
    expect_end(who, RT_REASON_TOO_FREQUENT);
    expect_about_a_share();
}

TEST(this_machine_has_no_share)
{
    start();
    sim->lobby->desc.ledger_quota_bytes = 1024;
    const rt_sim_client *who = come_from(RT_THIS_MACHINE, (rt_client_desc){0});
    for (int second = 0; second < 3; second++)
        push_for_a_second(who);
    assert_true(plays(who));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        NODE_TEST(a_network_that_has_had_its_share_makes_way_until_some_comes_back),
        NODE_TEST(rooms_that_are_left_at_once_count_too),
        NODE_TEST(this_machine_has_no_share),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
