/* What reaches the ledger from real clients, whatever befalls them and their room. */
#include "ledger/stage.h"

#include "base/random.h"
#include "lobby/lobbying.h"
#include "room/minutes.h"

static void push(const player *who, int32_t amount)
{
    rt_client_input(who->client, &(Input){amount});
}

static void push_for_ms(const player *who, uint64_t duration_ms)
{
    for (uint64_t ms = 0; ms < duration_ms; ms += 40, run_ms(40))
        push(who, 1 + (int32_t)(rt_mix(sim->now_us) % 9999));
}

static rt_room *room_of(const player *who)
{
    rt_room *room = rt_sim_room(sim, rt_client_room(who->client));
    require(room, "the room does not run");
    return room;
}

static const json_t *only(const char *kind)
{
    const json_t *all = events(kind);
    assert_int_equal(json_array_size(all), 1);
    return json_array_get(all, 0);
}

static const json_t *first_in(const json_t *event, const char *list)
{
    return json_array_get(json_object_get(event, list), 0);
}

/* What `pushed` must be after `last_tick`, by the ledger alone. */
static int64_t pushed_by_ledger(const player *who, uint32_t last_tick)
{
    const json_t *all = events("updates");
    int64_t sum = 0, standing = 0, since = 0;
    for (size_t i = 0; i < json_array_size(all); i++) {
        const json_t *event = json_array_get(all, i);
        const json_t *updates = json_object_get(event, "updates");
        for (size_t j = 0;
             !strcmp(text_in(event, "player"), who->id) && j < json_array_size(updates); j++) {
            uint8_t update[RT_INPUT_HEAD_BYTES + 2];
            int64_t tick = json_integer_value(json_array_get(json_object_get(event, "ticks"), j));
            assert_true(
                rt_from_base64(rt_json_bytes(json_array_get(updates, j)), update, sizeof update));
            assert_true(tick >= since);
            sum += standing * (tick - since);
            standing = update[RT_INPUT_HEAD_BYTES] | update[RT_INPUT_HEAD_BYTES + 1] << 8;
            since = tick;
        }
    }
    return (sum + standing * (last_tick - since)) % 1000000;
}

static void assert_ledger_explains_state(const player *who)
{
    rt_room *room = room_of(who);
    const Mover *mover = Mover_of(room, rt_client_seat(who->client));
    assert_int_equal(pushed_by_ledger(who, room->tick), mover->pushed);
}

TEST(a_match_is_recorded_from_its_rules_to_its_close)
{
    start_node(&(rt_sim_desc){.checks_determinism = true}, "", "");
    player *ada = join(1, (rt_client_desc){0});
    push_for_ms(ada, 1500);
    Finish_post(ada->client, &(Finish){42});
    run_ms(200);
    assert_int_equal(number_in(only("score"), "score"), 42);
    leave(ada);

    const json_t *all = events(NULL);
    assert_true(rt_is_event(json_array_get(all, 0), "rules"));
    assert_true(rt_is_event(json_array_get(all, json_array_size(all) - 1), "close"));
    assert_string_equal(text_in(only("rules"), "schema"), MINTED_SCHEMA);
    assert_string_equal(text_in(only("score"), "player"), ada->id);
    assert_string_equal(text_in(only("score"), "board"), "points");
    char *fields =
        json_dumps(json_object_get(first_in(only("spawn"), "entities"), "fields"), JSON_COMPACT);
    assert_string_equal(
        fields, "{\"label\":\"\\\"Zoë\\\"\\\\\",\"mass\":\"0.5\",\"pushed\":0,\"shown\":0}");
    free(fields);
    assert_true(
        number_in(json_object_get(first_in(only("state"), "entities"), "fields"), "pushed") > 0);
    rt_audit audit = audit_ledger();
    assert_true(audit.players.updates > 30);
    assert_int_equal(audit.players.signed_updates, audit.players.updates);
    assert_int_equal(audit.players.unaccepted + audit.players.breaks, 0);
}

TEST(a_room_whose_option_is_off_records_nothing)
{
    start_node(&(rt_sim_desc){0}, "", "");
    player *ada = join(1, (rt_client_desc){.options = "kept=false"});
    push_for_ms(ada, 1200);
    Finish_post(ada->client, &(Finish){42});
    leave(ada);
    assert_int_equal(json_array_size(events(NULL)), 0);
}

TEST(over_bad_datagrams_all_that_was_accepted_is_signed)
{
    start_node(&(rt_sim_desc){.seed = 3}, "", "");
    rt_conditions bad = {
        .rtt_ms = 120, .jitter_ms = 150, .loss_percent = 30, .duplicate_percent = 20};
    player *ada = join(1, (rt_client_desc){.transport = RT_TRANSPORT_UDP});
    rt_client_set_conditions(ada->client, &bad);
    push_for_ms(ada, 8000);
    run_ms(8000);
    assert_ledger_explains_state(ada);
    rt_coverage_counts counts = audit_ledger().players;
    assert_true(counts.updates > 50 && counts.unaccepted > 0);
    assert_int_equal(counts.signed_updates, counts.updates);
    assert_int_equal(counts.breaks, 0);
}

static void make_trouble(uint64_t *random, const player *who)
{
    uint32_t route = 1 + rt_random_below(random, 2);
    uint32_t trouble = rt_random_below(random, 8);
    if (trouble < 2)
        sim->workers[route].outputs_to_live = 1 + rt_random_below(random, 40);
    else if (trouble == 2)
        rt_sim_move(sim, rt_client_room(who->client), route);
    else if (trouble == 3)
        sim->store_is_stalled = !sim->store_is_stalled;
    else if (trouble == 4)
        rt_sim_hang_up(who->simulated);
    else if (trouble == 5)
        rt_sim_restart(sim, false);
}

TEST(through_crashes_moves_and_resumes_each_entry_is_recorded_once)
{
    enum { ROUNDS = 24 };
    for (uint64_t seed = 1; seed <= 4; seed++) {
        uint64_t random = seed;
        start_node(&(rt_sim_desc){seed, .workers = 2}, "", "");
        player *ada = join(1, (rt_client_desc){.transport = RT_TRANSPORT_WEBSOCKET});
        for (int32_t round = 0; round < ROUNDS; round++) {
            Finish_post(ada->client, &(Finish){round});
            make_trouble(&random, ada);
            push_for_ms(ada, 400);
        }
        sim->store_is_stalled = false;
        sim->workers[1].outputs_to_live = sim->workers[2].outputs_to_live = 0;
        run_ms(4000);
        assert_true(rt_client_get_stats(ada->client).resumes > 2);
        const json_t *scores = events("score");
        assert_int_equal(json_array_size(scores), ROUNDS);
        for (size_t round = 0; round < ROUNDS; round++)
            assert_int_equal(number_in(json_array_get(scores, round), "score"), round);
        only("rules");
        only("spawn");
        rt_coverage_counts counts = audit_ledger().players;
        assert_int_equal(counts.signed_updates, counts.updates);
        assert_int_equal(counts.breaks, 0);
    }
}

TEST(a_seat_that_changes_hands_within_a_batch_keeps_its_players_apart)
{
    start_node(&(rt_sim_desc){0}, "", "");
    join(1, (rt_client_desc){0});
    player *bob = join(2, (rt_client_desc){0});
    rt_seat seat = rt_client_seat(bob->client);
    push_for_ms(bob, 120);
    leave(bob);
    player *cy = join(3, (rt_client_desc){0});
    assert_int_equal(rt_client_seat(cy->client), seat);
    push_for_ms(cy, 120);
    run_ms(2500);
    assert_ledger_explains_state(cy);
    rt_coverage_counts counts = audit_ledger().players;
    assert_int_equal(counts.signed_updates, counts.updates);
}

static void write_tokens(const player *who, int32_t first, int32_t second)
{
    RT_EACH_SEEN(Token, token, who->client) {
        ((Token *)rt_client_edit(who->client, token))->x = first;
        first = second;
    }
    run_ms(100);
}

TEST(deeds_are_recorded_as_far_as_they_were_accepted)
{
    start_node(&(rt_sim_desc){.checks_determinism = true}, "", "");
    player *ada = join(1, (rt_client_desc){0});
    for (int i = 0; i < 2; i++)
        rt_client_spawn(ada->client, Token_TYPE, NULL, NULL);
    run_ms(200);
    write_tokens(ada, 1, 2);
    write_tokens(ada, 3, 666);
    write_tokens(ada, 666, 666);
    run_ms(2500);
    rt_coverage_counts counts = audit_ledger().players;
    assert_int_equal(counts.signed_updates, counts.updates);
    assert_int_equal(counts.updates, 1 + 2 + 2);
    assert_int_equal(counts.unaccepted, 1);
    const json_t *partly = first_in(json_array_get(events("updates"), 0), "unwritten");
    assert_int_equal(number_in(partly, "update"), 4);
    const json_t *born = json_object_get(only("spawn"), "entities");
    assert_int_equal(number_in(partly, "id"), number_in(json_array_get(born, 2), "id"));
}

TEST(a_room_without_a_tick_wakes_to_send_its_batch)
{
    static const rt_game game = {
        RT_GAME_ABI,
        .schema = "game still\ntick none\nledger\nentity Pin max 4 owned { x: int 0..9 }"};
    start_node(&(rt_sim_desc){0}, "", "");
    assert_int_equal(rt_sim_add_game(sim, &game, NULL), RT_OK);
    rt_client *guest = rt_sim_connect(sim, &(rt_client_desc){.schema = game.schema}, NULL)->client;
    run_ms(5000);
    rt_client_spawn(guest, 0, NULL, NULL);
    run_ms(1100);
    assert_contains(text_in(only("updates"), "player"), "guest:");
    assert_string_equal(text_in(first_in(only("spawn"), "entities"), "type"), "Pin");
    rt_coverage_counts counts = audit_ledger().players;
    assert_int_equal(counts.updates, 1);
    assert_int_equal(counts.signed_updates, 0);
}

TEST(what_another_wallets_key_signs_is_refused_and_counted)
{
    start_node(&(rt_sim_desc){0}, "", "");
    player *ada = join(1, (rt_client_desc){0});
    run_ms(2500);
    uint64_t signed_before = audit_ledger().players.signed_updates;
    rt_signer_destroy(ada->signer);
    ada->signer = sign_in(2);
    push_for_ms(ada, 200);
    rt_signer_flush(ada->signer, ada->client);
    Statement_post(ada->client, &(Statement){{200, {RT_SAYS_UPDATES}}});
    Statement_post(ada->client, &(Statement){0});
    ada->is_silent = true;
    run_ms(2500);
    assert_int_equal(sim->notary.counts[RT_COUNT_REFUSED_STATEMENTS], 4);
    rt_coverage_counts counts = audit_ledger().players;
    assert_true(counts.updates > signed_before);
    assert_int_equal(counts.signed_updates, signed_before);
}

/* In place of a store that cannot write. */
static void refuse_batches(const player *who, uint64_t duration_ms, rt_store_status status)
{
    for (uint64_t ms = 0; ms < duration_ms; ms += 40) {
        rt_room *room = room_of(who);
        rt_writer answer = {0};
        rt_store_write_answer(&answer, &(rt_store_answer){RT_STORE_APPEND, .status = status});
        room->minutes.due_ms = 1;
        rt_room_apply(room, (rt_event){.kind = RT_EVENT_TICK});
        while (rt_ask_count(&room->asks) > 0)
            rt_room_apply(room, (rt_event){RT_EVENT_ANSWER, 0, rt_ask_at(&room->asks, 0)->number,
                                           rt_written(&answer)});
        free(answer.data);
    }
}

TEST(a_refused_batch_goes_again_and_what_finds_no_room_leaves_a_gap)
{
    static const Statement large = {{RT_MAX_STATEMENT_BYTES, {0}}};
    start_node(&(rt_sim_desc){0}, "", "");
    player *ada = join(1, (rt_client_desc){0});
    push_for_ms(ada, 400);
    refuse_batches(ada, 120, RT_STORE_DISK_FULL);
    assert_int_equal(json_array_size(events(NULL)), 0);
    run_ms(2500);
    assert_ledger_explains_state(ada);
    assert_int_equal(audit_ledger().gaps, 0);

    for (int i = 0; i < 300; i++)
        rt_minute_statement(room_of(ada), 0, &large);
    run_ms(200);
    assert_int_equal(
        number_in(only("gap"), "lost") + sim->notary.counts[RT_COUNT_REFUSED_STATEMENTS], 300);
    assert_int_equal(audit_ledger().gaps, 1);
}

TEST(what_a_full_ledger_refuses_is_one_gap_once_it_has_room_again)
{
    start_node(&(rt_sim_desc){0}, "", "");
    player *ada = join(1, (rt_client_desc){0});
    run_ms(3500);
    ada->is_silent = true;
    for (int i = 0; i < 7; i++)
        rt_record_entity(room_of(ada), Mover_of(room_of(ada), 0));
    refuse_batches(ada, 120, RT_STORE_LEDGER_FULL);
    assert_int_equal(rt_minutes_due_ms(room_of(ada)), RT_NEVER);
    Finish_post(ada->client, &(Finish){42});
    run_ms(200);
    assert_int_equal(number_in(only("gap"), "lost"), 7);
    only("state");
    assert_int_equal(audit_ledger().gaps, 1);
}

TEST(new_rules_and_a_rollback_are_on_record)
{
    start_node(&(rt_sim_desc){0}, "tick 30", "tick 30\nlasting 1s");
    player *ada = join(1, (rt_client_desc){0});
    push_for_ms(ada, 1400);
    add_code("tick 30", "tick 30\nlasting 2s");
    rt_sim_reload(sim, "minted");
    push_for_ms(ada, 400);
    run_ms(4500);
    assert_contains(text_in(json_array_get(events("rules"), 1), "schema"), "lasting 2s");
    assert_ledger_explains_state(ada);
    rt_sim_restart(sim, true);
    run_ms(3000);
    only("rollback");
    audit_ledger();
}

TEST(entries_that_cannot_leave_before_new_rules_come_are_a_gap)
{
    start_node(&(rt_sim_desc){0}, "", "");
    player *ada = join(1, (rt_client_desc){0});
    run_ms(3500);
    ada->is_silent = sim->store_is_stalled = true;
    rt_room *room = room_of(ada);
    while (rt_add_to_counter(room, RT_WHOLE_GAME, "waiting", 1, 0))
        continue;
    for (int i = 0; i < 3; i++)
        rt_record_entity(room, Mover_of(room, 0));
    add_code("tick 30", "tick 30\nlasting 2s");
    rt_sim_reload(sim, "minted");
    run_ms(500);
    sim->store_is_stalled = false;
    run_ms(2500);
    assert_int_equal(json_array_size(events("rules")), 2);
    assert_int_equal(number_in(only("gap"), "lost"), 3);
}

/* The tick in which the other player first sees each of ada's inputs, as she also scores. */
static void note_arrivals(const char *options, rt_transport transport, uint32_t ticks[],
                          size_t count)
{
    start_node(&(rt_sim_desc){.seed = 9}, "", "");
    rt_client_desc desc = {.options = options, .transport = transport, .conditions.rtt_ms = 60};
    player *ada = join(1, desc);
    const player *bob = join(2, desc);
    run_ms(1000);
    for (size_t i = 0; i < count; i++) {
        uint32_t sent_at = room_of(ada)->tick;
        sim->store_is_stalled = i > count / 2;
        push(ada, (int32_t)i + 1);
        Finish_post(ada->client, &(Finish){(int32_t)i});
        const Mover *seen = rt_client_get(bob->client, Mover_TYPE, Mover_of(room_of(ada), 0)->id);
        while (seen->shown != (int32_t)i + 1)
            run_ms(1);
        ticks[i] = room_of(ada)->tick - sent_at;
    }
    sim->store_is_stalled = false;
}

TEST(an_update_reaches_others_in_as_many_ticks_as_without_the_ledger)
{
    enum { UPDATES = 30 };
    for (rt_transport transport = RT_TRANSPORT_UDP; transport <= RT_TRANSPORT_WEBSOCKET;
         transport++) {
        uint32_t off[UPDATES], on[UPDATES];
        note_arrivals("kept=false", transport, off, UPDATES);
        note_arrivals("kept=true", transport, on, UPDATES);
        run_ms(1500);
        assert_int_equal(json_array_size(events("score")), UPDATES);
        assert_memory_equal(on, off, sizeof on);
    }
}

static const char *fault_of(const char *schema)
{
    static rt_error error;
    rt_schema *parsed = rt_schema_parse(rt_bytes_of_text(schema), "test", &error);
    rt_schema_destroy(parsed);
    return parsed ? "none" : error.text;
}

TEST(a_mistaken_ledger_line_says_how_to_mend_it)
{
    assert_string_equal(fault_of("\xef\xbb\xbfgame a\r\nready 5s\r\n\tLedger # all rooms"), "none");
    assert_contains(fault_of("game a\nledger when on"), "`on` is not a bool of the options");
    assert_contains(fault_of("game a\nledger when on\noptions { on: int 0..1 }"), "not a bool");
    assert_contains(fault_of("game a\nledger when"), "`ledger when ranked`");
    assert_contains(fault_of("game a\nledger\nledger"), "set twice");
    assert_contains(fault_of("game a\nledger\nstruct Statement { x: bool }"),
                    "declares `Statement`");
    assert_contains(fault_of("game a\nledger\nmessage Statement from client {}"),
                    "declares `Statement`");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        NODE_TEST(a_match_is_recorded_from_its_rules_to_its_close),
        NODE_TEST(a_room_whose_option_is_off_records_nothing),
        NODE_TEST(over_bad_datagrams_all_that_was_accepted_is_signed),
        NODE_TEST(through_crashes_moves_and_resumes_each_entry_is_recorded_once),
        NODE_TEST(a_seat_that_changes_hands_within_a_batch_keeps_its_players_apart),
        NODE_TEST(deeds_are_recorded_as_far_as_they_were_accepted),
        NODE_TEST(a_room_without_a_tick_wakes_to_send_its_batch),
        NODE_TEST(what_another_wallets_key_signs_is_refused_and_counted),
        NODE_TEST(a_refused_batch_goes_again_and_what_finds_no_room_leaves_a_gap),
        NODE_TEST(what_a_full_ledger_refuses_is_one_gap_once_it_has_room_again),
        NODE_TEST(new_rules_and_a_rollback_are_on_record),
        NODE_TEST(entries_that_cannot_leave_before_new_rules_come_are_a_gap),
        NODE_TEST(an_update_reaches_others_in_as_many_ticks_as_without_the_ledger),
        cmocka_unit_test(a_mistaken_ledger_line_says_how_to_mend_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
