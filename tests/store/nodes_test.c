/* Stores that share a Redis, and a Redis that fails them. */
#include "store/asking.h"
#include "support/redis.h"

#define ADD_ONE(...) REQUEST(ADD, .key = "n", .amount = 1, __VA_ARGS__)

enum { PATIENT_MS = 60000, NODES = 3, ROUNDS = 100 };

static test_redis redis;

static int start(__attribute__((unused)) void **state)
{
    redis = start_redis(NULL);
    return 0;
}

static int stop(__attribute__((unused)) void **state)
{
    stop_redis(&redis);
    return 0;
}

TEST(only_a_rooms_owner_writes_for_it)
{
    rt_store *old = open_node(&redis.address, "old"), *heir = open_node(&redis.address, "heir");
    assert_int_equal(ask(old, ADD_ONE(.once = {UINT64_MAX, 0, 1})).amount, 1);
    tell_redis(&redis, "SET roomtick:main:owner:18446744073709551615 heir");
    rt_writer batch = {0};
    for (rt_store_verb verb = 0; verb < RT_STORE_VERB_COUNT; verb++) {
        rt_store_request request = {
            verb,        {UINT64_MAX, 0, 2}, "dots", "p", "n", .value = make_batch(&batch, 1),
            .amount = 1, .count = 1};
        assert_int_equal(ask(old, request).status == RT_STORE_FENCED, rt_store_verb_writes(verb));
    }
    free(batch.data);
    assert_int_equal(ask(heir, REQUEST(EVENTS)).total, 0);
    assert_int_equal(ask(heir, ADD_ONE(.once = {UINT64_MAX, 0, 1})).amount, 1);
    assert_int_equal(ask(heir, ADD_ONE(.once = {UINT64_MAX, 0, 2})).amount, 2);
    assert_int_equal(ask(old, ADD_ONE(.once = {7})).amount, 3);
    assert_int_equal(ask(old, ADD_ONE()).amount, 4);
    rt_store_close(old);
    rt_store_close(heir);
}

TEST(clusters_do_not_meet_and_a_newer_one_is_refused)
{
    static const char *const names[] = {"main", "main.s", "other"};
    rt_redis_address address;
    for (size_t i = 0; i < RT_LENGTH(names); i++) {
        rt_redis_parse(&address, redis.url, names[i], NULL);
        rt_store *store = open_node(&address, "a");
        assert_int_equal(ask(store, ADD_ONE(.once = {1})).amount, 1);
        assert_int_equal(ask(store, ADD_ONE()).amount, 2);
        rt_store_close(store);
    }
    tell_redis(&redis, "SET roomtick:other:s:format 2");
    rt_error error;
    assert_null(rt_store_open(&(rt_store_desc){.redis = &address, .node = "a"}, &error));
    assert_contains(error.text, "has format 2");
}

/* Each record must be the one that follows those before it. */
static void assert_one_chain(rt_store *store, uint32_t length)
{
    rt_writer batch = {0}, sealed = {0};
    rt_drafts drafts = {0};
    require(rt_draft_batch(test_notary(), "dots", 0, make_batch(&batch, 1), 0, &drafts),
            "no draft");
    rt_reader in = rt_reader_of(ask(store, REQUEST(EVENTS, .count = RT_MAX_PAGE_EVENTS)).value);
    for (rt_chain_head head = {0}; head.index < length; sealed.bits = 0) {
        rt_seal_draft(test_notary(), &drafts.items[0], &head, &sealed);
        assert_int_equal(rt_read_varint(&in), head.index);
        rt_bytes record = rt_read_blob(&in);
        assert_int_equal(record.size, sealed.bits / 8);
        assert_memory_equal(record.data, sealed.data, record.size);
    }
    assert_true(rt_reader_done(&in));
    rt_drafts_free(&drafts);
    free(batch.data);
    free(sealed.data);
}

TEST(nodes_that_race_lose_no_write)
{
    rt_store *nodes[NODES];
    for (int i = 0; i < NODES; i++)
        nodes[i] = open_node(&redis.address, (char[]){'a' + i, 0});
    tell_redis(&redis, "CONFIG SET appendfsync no");
    rt_store_row rows[] = {{"a"}, {"b", .team = 1, .placing = 1}};
    rt_writer batch = {0};
    const rt_store_request requests[] = {
        ADD_ONE(), REQUEST(RATE, .rows = rows, .row_count = 2),
        REQUEST(APPEND, .value = make_batch(&batch, 1)),
        REQUEST(SCORE, .key = "b", .player = "a", .board = {RT_BOARD_SUM}, .amount = 1)};
    for (uint32_t i = 0; i < ROUNDS * RT_LENGTH(requests) * NODES; i++)
        submit(nodes[i % NODES], i, requests[i / NODES % RT_LENGTH(requests)]);
    for (uint32_t i = 0; i < ROUNDS * RT_LENGTH(requests) * NODES; i++)
        assert_int_equal(await(nodes[i % NODES], i).status, RT_STORE_OK);
    assert_int_equal(ask(nodes[0], REQUEST(ADD, .key = "n")).amount, ROUNDS * NODES);
    assert_int_equal(ask(nodes[0], REQUEST(AROUND, .key = "b", .player = "a")).amount,
                     ROUNDS * NODES);
    assert_int_equal(ask(nodes[0], REQUEST(RATINGS, .rows = rows, .row_count = 2)).rows[1].games,
                     ROUNDS * NODES);
    assert_one_chain(nodes[0], ROUNDS * NODES);
    for (int i = 0; i < NODES; i++)
        rt_store_close(nodes[i]);
    free(batch.data);
}

TEST(writes_wait_for_redis_in_a_bounded_queue_and_other_reads_do_not)
{
    rt_store *store = open_store((rt_store_desc){
        .redis = &redis.address, .node = "a", .max_requests = 4, .lock_wait_ms = PATIENT_MS});
    assert_int_equal(ask(store, ADD_ONE()).amount, 1);
    for (int with_data = 1; with_data >= 0; with_data--) {
        kill_redis(&redis);
        submit(store, 1, ADD_ONE());
        submit(store, 2, REQUEST(READ, .key = "k", .once = {1}));
        submit(store, 3, REQUEST(WRITE, .key = "k"));
        assert_int_equal(ask(store, REQUEST(BANNED, .player = "a")).status, RT_STORE_AWAY);
        submit(store, 4, ADD_ONE());
        assert_int_equal(ask(store, ADD_ONE()).status, RT_STORE_BUSY);
        assert_false(is_readable(store, 0));
        restart_redis(&redis, with_data);
        assert_int_equal(await(store, 1).amount, 1 + with_data);
        assert_int_equal(await(store, 2).status, RT_STORE_MISSING);
        assert_int_equal(await(store, 3).version, 1);
        assert_int_equal(await(store, 4).amount, 2 + with_data);
    }
    restart_redis(&redis, true);
    assert_int_equal(ask(store, REQUEST(READ, .key = "k")).version, 1);
    tell_redis(&redis, "SCRIPT FLUSH");
    assert_int_equal(ask(store, ADD_ONE()).amount, 3);
    rt_store_close(store);
}

/* Tries until the machine is quick enough for a store that waits so briefly. */
static rt_store *open_impatient(void)
{
    rt_store_desc desc = {.redis = &redis.address, .node = "a", .lock_wait_ms = 200};
    rt_store *store = NULL;
    for (int tries = 0; !store && tries < 600; tries++)
        store = rt_store_open(&desc, NULL);
    require(store, "Redis does not answer");
    return store;
}

TEST(a_write_that_a_frozen_redis_had_taken_happens_once_and_closing_gives_up)
{
    rt_store *store = open_impatient();
    pause_redis(&redis);
    submit(store, 1, ADD_ONE());
    assert_int_equal(ask(store, REQUEST(BANNED, .player = "a")).status, RT_STORE_AWAY);
    resume_redis(&redis);
    assert_int_equal(await(store, 1).amount, 1);
    assert_int_equal(ask(store, ADD_ONE()).amount, 2);
    pause_redis(&redis);
    submit(store, 1, ADD_ONE());
    rt_store_close(store);
}

TEST(a_full_redis_fails_writes_whole_and_one_short_of_replicas_delays_them)
{
    rt_store *store = open_node(&redis.address, "a");
    ask(store, REQUEST(WRITE, .key = "k"));
    tell_redis(&redis, "CONFIG SET maxmemory 1");
    rt_store_request score = REQUEST(SCORE, .key = "b", .player = "a", .once = {1});
    for (int i = 0; i < 9; i++)
        submit(store, i, i % 3 == 0 ? ADD_ONE() : i % 3 == 1 ? score : REQUEST(READ, .key = "k"));
    for (int i = 0; i < 9; i++)
        assert_int_equal(await(store, i).status, i % 3 < 2 ? RT_STORE_MEMORY_FULL : RT_STORE_OK);
    tell_redis(&redis, "CONFIG SET maxmemory 0");
    assert_int_equal(ask(store, score).total, 1);

    tell_redis(&redis, "CONFIG SET min-replicas-to-write 1");
    submit(store, 1, ADD_ONE());
    assert_int_equal(ask(store, REQUEST(READ, .key = "k")).status, RT_STORE_AWAY);
    tell_redis(&redis, "CONFIG SET min-replicas-to-write 0");
    assert_int_equal(await(store, 1).amount, 1);
    rt_store_close(store);
}

TEST(damaged_keys_fail_only_the_requests_that_meet_them)
{
    rt_store *store = open_node(&redis.address, "a");
    tell_redis(&redis, "SET roomtick:main:s:ratings:dots x");
    tell_redis(&redis, "ZADD roomtick:main:s:board:dots:b:0:0:0 0 x");
    tell_redis(&redis, "SET roomtick:main:s:ledger:head x");
    rt_writer batch = {0};
    submit(store, 0, REQUEST(RATE, .rows = &(rt_store_row){"a"}, .row_count = 1));
    submit(store, 1, REQUEST(PAGE, .key = "b", .count = 1));
    submit(store, 2, REQUEST(APPEND, .value = make_batch(&batch, 1)));
    submit(store, 3, ADD_ONE());
    for (int i = 0; i < 4; i++)
        assert_int_equal(await(store, i).status, i < 3 ? RT_STORE_FAILED : RT_STORE_OK);
    free(batch.data);
    rt_store_close(store);
}

#define WITH_REDIS(test) cmocka_unit_test_setup_teardown(test, start, stop)

int main(void)
{
    const struct CMUnitTest tests[] = {
        WITH_REDIS(only_a_rooms_owner_writes_for_it),
        WITH_REDIS(clusters_do_not_meet_and_a_newer_one_is_refused),
        WITH_REDIS(nodes_that_race_lose_no_write),
        WITH_REDIS(writes_wait_for_redis_in_a_bounded_queue_and_other_reads_do_not),
        WITH_REDIS(a_write_that_a_frozen_redis_had_taken_happens_once_and_closing_gives_up),
        WITH_REDIS(a_full_redis_fails_writes_whole_and_one_short_of_replicas_delays_them),
        WITH_REDIS(damaged_keys_fail_only_the_requests_that_meet_them),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
