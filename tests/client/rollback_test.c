/* A room that goes back to its last save, under a client that has seen more. */
#define RT_GAME_SYMBOL depot_game
#include "depot.h"

#include "client/stage.h"

static void add(rt_room *room, rt_seat from, const Add *request, AddReply *reply)
{
    (void)from;
    reply->total = State_of(room)->total += request->amount;
    reply->padding.count = (uint32_t)request->padding;
    if (request->amount == 0)
        rt_reject(room, "nothing to add");
}

RT_GAME(.on_Add = add)

enum { LARGE_BYTES = 300000, UNANSWERED = -1000 };

static struct {
    int32_t answers[16]; /* by number: the total, or the reason negated */
    uint32_t answer_count, rollbacks;
    int32_t total_at_rollback;
    int64_t passing_bytes; /* to the client, after which all is lost */
} seen;

static void answer(uint32_t number, int32_t with)
{
    require(number < RT_LENGTH(seen.answers) && seen.answers[number] == UNANSWERED,
            "%u is answered twice", number);
    seen.answers[number] = with;
    seen.answer_count++;
}

static void on_reply(rt_client *client, uint32_t number, uint32_t type, const void *reply)
{
    (void)client, (void)type;
    answer(number, ((const AddReply *)reply)->total);
}

static void on_refusal(rt_client *client, uint32_t number, rt_reason reason, const char *detail)
{
    (void)client;
    assert_contains(detail, reason == RT_REASON_CRASHED ? "rolled back" : "nothing to add");
    answer(number, -(int32_t)reason);
}

static void on_rollback(rt_client *client)
{
    seen.rollbacks++;
    seen.total_at_rollback = State_seen(client)->total;
}

static bool lose_the_rest(rt_sim_client *client, bool to_server, rt_bytes bytes)
{
    (void)client;
    return to_server || (seen.passing_bytes -= (int64_t)bytes.size) > 0;
}

static rt_sim_client *enter(const char *ticket)
{
    memset(&seen, 0, sizeof seen);
    for (size_t i = 0; i < RT_LENGTH(seen.answers); i++)
        seen.answers[i] = UNANSWERED;
    rt_sim_client *player = stage_connect((rt_client_desc){
        .schema = DEPOT_SCHEMA,
        .ticket = ticket,
        .on = {.reply = on_reply, .refusal = on_refusal, .rollback = on_rollback}});
    stage_await_play(player);
    return player;
}

static uint32_t ask(const rt_sim_client *player, int32_t amount, int32_t padding)
{
    uint32_t number = 0;
    assert_int_equal(Add_ask(player->client, &(Add){amount, padding}, &number), RT_OK);
    stage_frames(4);
    return number;
}

static void await_save(void)
{
    size_t before = stage.sim->worlds.end;
    uint64_t hash = rt_hash(0, rt_queue_from(&stage.sim->worlds, 0));
    for (int i = 0; i < 5 * FRAMES_PER_S; i++) {
        stage_frames(1);
        if (stage.sim->worlds.end != before ||
            rt_hash(0, rt_queue_from(&stage.sim->worlds, 0)) != hash)
            return;
    }
    fail_msg("the world is not saved");
}

/* Only the start of the reply arrives, and with it the confirmation. */
static uint32_t ask_in_vain(const rt_sim_client *player, int32_t amount)
{
    stage.sim->filter = lose_the_rest;
    seen.passing_bytes = LARGE_BYTES / 3;
    uint32_t number = ask(player, amount, LARGE_BYTES);
    stage_frames(10);
    assert_int_equal(player->client->outbox.count, 0);
    assert_int_equal(seen.answers[number], UNANSWERED);
    return number;
}

static void roll_back(const rt_sim_client *player)
{
    uint32_t rollbacks = seen.rollbacks;
    stage.sim->filter = NULL;
    rt_sim_restart(stage.sim, true);
    stage_frames(4 * FRAMES_PER_S);
    assert_int_equal(seen.rollbacks, rollbacks + 1);
    assert_int_equal(stats_of(player).rollbacks, seen.rollbacks);
    assert_int_equal(rt_client_status(player->client), RT_STATUS_PLAYING);
}

TEST(what_was_confirmed_and_lost_is_refused_and_the_rest_is_answered)
{
    stage_open(&depot_game, 1, NULL, NULL);
    rt_sim_client *player = enter(NULL);
    assert_int_equal(ask(player, 1, 0), 1);
    await_save();
    ask(player, 2, 0);
    uint32_t lost = ask_in_vain(player, 4);
    uint32_t unconfirmed = ask(player, 8, 0);
    uint32_t rejected = ask(player, 0, 0);
    roll_back(player);
    assert_int_equal(seen.answers[lost], -RT_REASON_CRASHED);
    assert_int_equal(seen.answers[unconfirmed], 9);
    assert_int_equal(seen.answers[rejected], -RT_REASON_REJECTED);
    assert_int_equal(ask(player, 16, 0), 6);
    assert_int_equal(seen.answers[6], 25);
    assert_int_equal(seen.answer_count, 6);
    assert_int_equal(stats_of(player).desyncs, 0);
}

TEST(a_request_that_was_saved_and_whose_reply_is_lost_is_refused_too)
{
    stage_open(&depot_game, 2, "lasting 2s", "lasting 1s");
    rt_sim_client *player = enter(NULL);
    await_save();
    uint32_t saved = ask_in_vain(player, 1);
    await_save();
    roll_back(player);
    assert_int_equal(seen.answers[saved], -RT_REASON_CRASHED);
    assert_int_equal(seen.answers[ask(player, 4, 0)], 5);
}

TEST(the_program_hears_of_it_with_the_earlier_state_on_show)
{
    stage_open(&depot_game, 3, NULL, NULL);
    rt_sim_client *player = enter(NULL);
    for (int32_t round = 1; round <= 2; round++) {
        ask(player, 1, 0);
        await_save();
        ask(player, 50, 0);
        stage_frames(FRAMES_PER_S);
        roll_back(player);
        assert_int_equal(seen.total_at_rollback, round);
        require_between(stage_room()->tick - rt_client_tick(player->client), 0, 3);
    }
    assert_int_equal(seen.answer_count, 4);
}

TEST(a_ticket_from_before_it_learns_of_it_and_a_newcomer_does_not)
{
    stage_open(&depot_game, 4, NULL, NULL);
    rt_sim_client *first = enter(NULL);
    ask(first, 1, 0);
    await_save();
    first->frozen = true;
    rt_sim_restart(stage.sim, true);
    rt_sim_client *second = enter(rt_client_ticket(first->client));
    assert_int_equal(seen.rollbacks, 1);
    assert_int_equal(ask(second, 2, 0), 1);
    assert_int_equal(seen.answers[1], 3);
    enter(NULL);
    assert_int_equal(seen.rollbacks, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_was_confirmed_and_lost_is_refused_and_the_rest_is_answered),
        cmocka_unit_test(a_request_that_was_saved_and_whose_reply_is_lost_is_refused_too),
        cmocka_unit_test(the_program_hears_of_it_with_the_earlier_state_on_show),
        cmocka_unit_test(a_ticket_from_before_it_learns_of_it_and_a_newcomer_does_not),
    };
    return stage_run(tests, RT_LENGTH(tests));
}
