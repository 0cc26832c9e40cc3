/* SQLite and Redis give the same bytes in answer to the same requests. */
#include "base/random.h"
#include "store/asking.h"
#include "store/copy.h"
#include "store/relay.h"
#include "support/redis.h"

enum { LONGEST_BURST = 48 };

static test_redis redis;

typedef struct trial {
    rt_store *sqlite, *redis; /* the second may be NULL */
    uint64_t random, unix_ms;
    bool reads_have_rooms; /* so that they wait for Redis */
    rt_writer batch;
    rt_store_row rows[5];
    uint32_t outcomes[RT_STORE_VERB_COUNT][RT_STORE_STATUS_COUNT];
} trial;

static uint32_t below(trial *run, uint32_t bound)
{
    return rt_random_below(&run->random, bound);
}

#define ANY(run, choices) (choices)[below((run), RT_LENGTH(choices))]

/* Among them are some that would share a key if it were not escaped. */
static const char *const games[] = {"a", "a", "a", "a:b", "a%3Ab", ""};
static const char *const keys[] = {"b", "b", "b", "b:b"};
static const char *const players[] = {"", "b", "b:b", "p0", "p1", "山田", "players", "a b\r\n"};

static int64_t any_amount(trial *run)
{
    static const int64_t edges[] = {
        0, 0, 0, 0, 0, INT64_MAX, INT64_MIN, 1LL << 53, -(1LL << 32), 1LL << 32};
    return (int64_t)((uint64_t)ANY(run, edges) + below(run, 7) - 3);
}

static void add_particulars(trial *run, rt_store_request *request)
{
    switch (request->verb) {
    case RT_STORE_RATE:
    case RT_STORE_RATINGS:
        request->rows = run->rows;
        request->row_count = below(run, RT_LENGTH(run->rows));
        for (uint32_t i = 0; i < request->row_count; i++) {
            run->rows[i] = (rt_store_row){.team = below(run, 3)};
            run->rows[i].placing = below(run, 3);
            RT_SET_TEXT(run->rows[i].player, ANY(run, players));
        }
        break;
    case RT_STORE_APPEND:
        request->value =
            below(run, 9) ? make_batch(&run->batch, below(run, 3)) : rt_bytes_of_text("\xff");
        break;
    case RT_STORE_BAN:
        request->until_ms =
            below(run, 3) ? run->unix_ms + request->until_ms : below(run, 2) * (uint64_t)INT64_MAX;
        break;
    case RT_STORE_EVENTS:
        request->rank = below(run, 200);
        break;
    default:
        request->value = (rt_bytes){(const uint8_t *)&run->random, below(run, 9)};
    }
}

/* One draw to a statement, since the order within an initialiser is the compiler's. */
static rt_store_request any_request(trial *run)
{
    static const uint64_t numbers[] = {0, 0, 0, 1, 2, 3, UINT64_MAX};
    rt_store_request request = {below(run, 4) ? below(run, RT_STORE_PRUNE) : RT_STORE_SCORE};
    request.once.room = ANY(run, numbers);
    request.once.room |= run->reads_have_rooms && !rt_store_verb_writes(request.verb);
    request.once.epoch = below(run, 2);
    request.once.number = below(run, 30) * (INT64_MAX / 30);
    RT_SET_TEXT(request.game, ANY(run, games));
    RT_SET_TEXT(request.key, ANY(run, keys));
    RT_SET_TEXT(request.player, ANY(run, players));
    RT_SET_TEXT(request.text, ANY(run, players));
    request.if_version = below(run, 2);
    request.version = ANY(run, numbers);
    request.amount = any_amount(run);
    request.board.policy = below(run, RT_BOARD_SUM + 1);
    request.board.lowest_first = below(run, 2);
    request.board.span = below(run, 2) ? RT_BOARD_ALL_TIME : below(run, RT_BOARD_WEEKLY + 1);
    request.board.period = -!below(run, 4);
    request.rank = below(run, 20) ? below(run, 4) : INT64_MAX;
    request.after.score = any_amount(run);
    request.after.arrival = below(run, 2) ? below(run, 50) : 0;
    request.count = below(run, 7);
    request.until_ms = below(run, 100) * 1000000ULL;
    request.asymmetric = below(run, 2);
    add_particulars(run, &request);
    return request;
}

static void compare(trial *run, uint64_t tag)
{
    rt_writer bytes[2] = {0};
    rt_store_answer wanted = await(run->sqlite, tag),
                    got = run->redis ? await(run->redis, tag) : wanted;
    rt_store_write_answer(&bytes[0], &wanted);
    rt_store_write_answer(&bytes[1], &got);
    require(bytes[0].bits == bytes[1].bits &&
                memcmp(bytes[0].data, bytes[1].data, bytes[0].bits / 8) == 0,
            "verb %d gives status %d on SQLite and %d on Redis, and the answers differ",
            wanted.verb, wanted.status, got.status);
    run->outcomes[wanted.verb][wanted.status]++;
    free(bytes[0].data);
    free(bytes[1].data);
}

static void play(trial *run, uint32_t bursts)
{
    for (; bursts > 0; bursts--) {
        uint64_t sent = 0;
        for (uint32_t left = below(run, LONGEST_BURST); left > 0; left--) {
            rt_store_request request = any_request(run);
            run->unix_ms += below(run, 200000);
            if (rt_store_submit(run->sqlite, sent, &request, run->unix_ms) != RT_STORE_OK)
                continue;
            if (run->redis)
                assert_int_equal(rt_store_submit(run->redis, sent, &request, run->unix_ms),
                                 RT_STORE_OK);
            sent++;
        }
        for (uint64_t tag = 0; tag < sent; tag++)
            compare(run, tag);
    }
}

static trial begin(uint64_t seed, const char *folder)
{
    tell_redis(&redis, "FLUSHALL");
    return (trial){open_store((rt_store_desc){folder, .notary = test_notary()}), .random = seed,
                   .unix_ms = 4000000000000};
}

static void end(trial *run)
{
    if (run->redis)
        assert_int_equal(prune(run->sqlite, 1, run->unix_ms), prune(run->redis, 1, run->unix_ms));
    rt_store_close(run->sqlite);
    rt_store_close(run->redis);
    free(run->batch.data);
}

TEST(every_verb_agrees)
{
    trial run = begin(1, NULL);
    run.redis = open_node(&redis.address, "a");
    play(&run, 400);
    for (rt_store_verb verb = 0; verb < RT_STORE_PRUNE; verb++)
        assert_true(run.outcomes[verb][RT_STORE_OK] > 0 || verb == RT_STORE_CALL);
    assert_true(run.outcomes[RT_STORE_SCORE][RT_STORE_OVERFLOW] > 0);
    assert_true(run.outcomes[RT_STORE_CLAIM][RT_STORE_CONFLICT] > 0);
    end(&run);
}

TEST(they_agree_though_replies_are_lost_and_requests_come_late)
{
    relay between;
    start_relay(&between, &redis.address);
    trial run = begin(2, NULL);
    run.reads_have_rooms = true;
    run.redis = open_node(&between.address, "a");
    play(&run, 100);
    end(&run);
    stop_relay(&between);
    assert_true(between.lost_replies > 0 && between.late_scripts > 0);
}

TEST(they_agree_after_a_copy_that_first_failed_halfway)
{
    char folder[] = "/tmp/roomtick-store-XXXXXX";
    trial run = begin(3, mkdtemp(folder));
    play(&run, 100);
    static const uint8_t large[RT_MAX_RECORD_BYTES];
    rt_store_request write = REQUEST(WRITE, .value = RT_BYTES_OF(large));
    for (write.key[0] = 'a'; write.key[0] < 'i'; write.key[0]++)
        ask(run.sqlite, write);

    rt_copied copied;
    rt_error error;
    tell_redis(&redis, "CONFIG SET maxmemory 6mb");
    assert_int_not_equal(
        rt_store_copy(folder, rt_bytes_of_text("k"), &redis.address, &copied, &error), RT_OK);
    assert_contains(error.text, "can be run again");
    assert_null(rt_store_open(&(rt_store_desc){.redis = &redis.address, .node = "a"}, &error));
    assert_contains(error.text, "has not finished");
    tell_redis(&redis, "CONFIG SET maxmemory 0");
    assert_int_equal(ask(run.sqlite, REQUEST(DELETE, .key = "a")).status, RT_STORE_OK);
    assert_int_equal(rt_store_copy(folder, rt_bytes_of_text("k"), &redis.address, &copied, &error),
                     RT_OK);
    assert_true(copied.records && copied.counters && copied.scores && copied.ratings &&
                copied.bans && copied.events);

    run.redis = open_node(&redis.address, "a");
    assert_int_equal(ask(run.redis, REQUEST(READ, .key = "a")).status, RT_STORE_MISSING);
    assert_int_equal(ask(run.redis, REQUEST(READ, .key = "h")).value.size, sizeof large);
    play(&run, 50);
    assert_int_not_equal(
        rt_store_copy(folder, rt_bytes_of_text("k"), &redis.address, &copied, &error), RT_OK);
    assert_contains(error.text, "nothing was changed");
    play(&run, 50);
    end(&run);
    remove_tree(folder);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_verb_agrees),
        cmocka_unit_test(they_agree_though_replies_are_lost_and_requests_come_late),
        cmocka_unit_test(they_agree_after_a_copy_that_first_failed_halfway),
    };
    redis = start_redis("appendonly no");
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    stop_redis(&redis);
    return failures;
}
