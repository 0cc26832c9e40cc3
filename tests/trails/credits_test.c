/* The rules of Ranked Trails, with real clients and storage on virtual time. */
#include "base/testing.h"

#include "lobby/lobby.h"
#include "rules.h"
#include "server/sim.h"

#include <stdio.h>

extern const rt_game rt_this_game;

static rt_sim *sim;
static Receipt receipt;
static uint32_t refusals, scores;

static void take_message(rt_client *client, uint32_t type, const void *message)
{
    (void)client;
    scores += type == Ranked_TYPE;
    if (type == Receipt_TYPE)
        receipt = *(const Receipt *)message;
}

static void take_refusal(rt_client *client, uint32_t number, rt_reason reason, const char *detail)
{
    (void)client, (void)number, (void)reason, (void)detail;
    refusals++;
}

static int start(void **state)
{
    (void)state;
    refusals = scores = 0;
    sim = rt_sim_create(&(rt_sim_desc){.seed = 1, .checks_determinism = true});
    return rt_sim_add_game(sim, &rt_this_game, NULL) != RT_OK;
}

static int end(void **state)
{
    (void)state;
    rt_sim_destroy(sim);
    return 0;
}

static void run_ms(uint64_t duration_ms)
{
    rt_sim_run(sim, duration_ms * 1000);
}

/* In a room of their own. Wallet 0 is a guest. */
static rt_client *join(int wallet, const char *options)
{
    char address[RT_ADDRESS_TEXT_BYTES], token[RT_WALLET_TOKEN_BYTES];
    snprintf(address, sizeof address, "0x%064d", wallet);
    rt_mint_wallet_token(sim->key.secret, address, RT_SIM_UNIX_MS, token);
    rt_client_desc desc = {.schema = TRAILS_SCHEMA,
                           .options = options,
                           .how = RT_JOIN_NEW,
                           .token = wallet ? token : NULL,
                           .on = {.message = take_message, .refusal = take_refusal}};
    rt_client *client = rt_sim_connect(sim, &desc, NULL)->client;
    run_ms(500);
    return client;
}

static int32_t credits_of(const rt_client *client)
{
    const Purse *purse = Purse_mine(client);
    require(purse, "the client has no purse");
    return purse->credits;
}

static rt_client *join_with_credits(int wallet)
{
    rt_client *client = join(wallet, "ranked=true");
    Refill_post(client, &(Refill){0});
    run_ms(300);
    assert_int_equal(credits_of(client), 5);
    return client;
}

static PlayerState state_of(const rt_client *client)
{
    const PlayerState *state = PlayerState_mine(client);
    require(state, "the client has no player state");
    return *state;
}

static PlayerState ride_to_crash(rt_client *client)
{
    Pay_post(client, &(Pay){0});
    for (run_ms(300); Bike_mine(client);)
        run_ms(100);
    run_ms(300);
    return state_of(client);
}

static void take_total(const rt_errand *errand, const rt_store_answer *answer)
{
    *(uint64_t *)errand->context = answer->total;
}

static uint64_t count_ranked(const char *board)
{
    uint64_t total = UINT64_MAX;
    rt_store_request request = {RT_STORE_PAGE, .game = "trails", .count = 1};
    RT_SET_TEXT(request.key, board);
    rt_lobby_query(sim->lobby, &request, (rt_errand){take_total, .context = &total});
    rt_lobby_collect(sim->lobby, sim->now_us);
    return total;
}

static int64_t unix_ms(Moment moment)
{
    return moment.day * 86400000LL + moment.ms;
}

TEST(only_wallets_play_and_only_in_the_one_arena)
{
    assert_int_equal(rt_client_reason(join(0, "ranked=true"), NULL), RT_REASON_REJECTED);
    assert_int_equal(rt_client_reason(join(1, "ranked=true,bots=0"), NULL), RT_REASON_REJECTED);
    rt_client *unranked = join(1, "");
    Pay_post(unranked, &(Pay){0});
    Refill_post(unranked, &(Refill){0});
    run_ms(300);
    assert_int_equal(refusals, 2);
}

TEST(without_a_credit_there_is_no_ride)
{
    rt_client *ada = join(1, "ranked=true");
    Pay_post(ada, &(Pay){0});
    run_ms(300);
    assert_int_equal(receipt.verdict, Verdict_no_credit);
    assert_int_equal(credits_of(ada), 0);
    assert_null(Bike_mine(ada));
}

TEST(the_faucet_runs_once_a_minute_for_a_wallet_in_any_room)
{
    rt_client_leave(join_with_credits(1));
    rt_client *again = join(1, "ranked=true");
    Refill_post(again, &(Refill){0});
    run_ms(300);
    assert_int_equal(receipt.verdict, Verdict_too_soon);
    assert_in_range(receipt.wait_s, 58, 60);
    assert_int_equal(credits_of(again), 5);
    rt_client_leave(again);
    run_ms(receipt.wait_s * 1000ULL);
    again = join(1, "ranked=true");
    Refill_post(again, &(Refill){0});
    run_ms(300);
    assert_int_equal(credits_of(again), 10);
}

TEST(each_round_is_paid_once_scored_once_and_has_a_new_state)
{
    rt_client *ada = join_with_credits(1);
    Pay_post(ada, &(Pay){0});
    PlayerState first = ride_to_crash(ada);
    assert_int_equal(refusals, 1);
    assert_int_equal(credits_of(ada), 4);
    assert_true(first.exploded && first.sequence > SHIELD_CELLS);
    assert_int_equal(abs(first.velocity.x) + abs(first.velocity.y), CELLS_PER_S);
    assert_in_range(unix_ms(first.created) - RT_SIM_UNIX_MS, 1000, 3000);
    assert_in_range(unix_ms(first.updated) - unix_ms(first.created) - first.sequence * 1000 / 30,
                    1900, 2100);
    run_ms(2000);
    assert_null(Bike_mine(ada));

    PlayerState second = ride_to_crash(ada);
    assert_true(second.id != first.id && unix_ms(second.created) > unix_ms(first.updated));
    assert_int_equal(credits_of(ada), 3);
    assert_int_equal(scores, 2);
    assert_int_equal(count_ranked("ranked"), 1);
    assert_int_equal(count_ranked("survival"), 0);
}

TEST(a_round_that_is_left_has_no_score)
{
    rt_client *ada = join_with_credits(1);
    Pay_post(ada, &(Pay){0});
    run_ms(3300);
    assert_true(!state_of(ada).exploded && Rider_mine(ada)->score > 0);
    rt_client_leave(ada);
    run_ms(500);
    assert_int_equal(count_ranked("ranked") + count_ranked("survival"), 0);
    assert_int_equal(credits_of(join(1, "ranked=true")), 4);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(only_wallets_play_and_only_in_the_one_arena, start, end),
        cmocka_unit_test_setup_teardown(without_a_credit_there_is_no_ride, start, end),
        cmocka_unit_test_setup_teardown(the_faucet_runs_once_a_minute_for_a_wallet_in_any_room,
                                        start, end),
        cmocka_unit_test_setup_teardown(each_round_is_paid_once_scored_once_and_has_a_new_state,
                                        start, end),
        cmocka_unit_test_setup_teardown(a_round_that_is_left_has_no_score, start, end),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
