#include "base/random.h"
#include "store/asking.h"
#include "store/rating.h"
#include "support/redis.h"

#include <stdio.h>

enum { PLAYERS = 6000, SLOTS = 12, DAY_MS = 86400000 };

/* Every test runs on SQLite, and then on this. */
static test_redis redis;

static rt_store *open_empty(void)
{
    if (redis.pid)
        tell_redis(&redis, "FLUSHALL");
    return open_store((rt_store_desc){
        .redis = redis.pid ? &redis.address : NULL, .node = "a", .notary = test_notary()});
}

typedef struct slot {
    uint64_t version, highest_version, value;
    int64_t counter;
} slot;

static void check_slot(slot *own, const rt_store_request *request, rt_store_answer answer)
{
    int64_t sum;
    if (request->verb == RT_STORE_ADD) {
        bool overflows = __builtin_add_overflow(own->counter, request->amount, &sum);
        assert_int_equal(answer.status, overflows ? RT_STORE_OVERFLOW : RT_STORE_OK);
        own->counter = overflows ? own->counter : sum;
        assert_int_equal(answer.amount, own->counter);
        return;
    }
    if (request->verb != RT_STORE_READ && request->if_version && request->version != own->version) {
        assert_int_equal(answer.status, RT_STORE_CONFLICT);
    } else if (request->verb == RT_STORE_WRITE) {
        assert_int_equal(answer.status, RT_STORE_OK);
        assert_true(answer.version > own->highest_version);
        own->version = own->highest_version = answer.version;
        memcpy(&own->value, request->value.data, sizeof own->value);
    } else {
        assert_int_equal(answer.status, own->version ? RT_STORE_OK : RT_STORE_MISSING);
        own->version = request->verb == RT_STORE_DELETE ? 0 : own->version;
        if (own->version)
            assert_memory_equal(answer.value.data, &own->value, sizeof own->value);
    }
    assert_int_equal(answer.version, own->version);
}

TEST(records_and_counters_follow_a_model_though_writes_are_repeated)
{
    rt_store *store = open_empty();
    slot model[SLOTS] = {0};
    uint64_t random = 1;
    for (uint64_t number = 0; number < 1500; number++) {
        uint32_t at = rt_random_below(&random, SLOTS);
        uint64_t value = rt_random_next(&random);
        rt_store_request request = {.verb = rt_random_below(&random, RT_STORE_ADD + 1),
                                    .once = {UINT64_MAX, 3, number},
                                    .game = {at % 2 ? 'a' : 'b'},
                                    .key = {at / 2 % 2 ? 'k' : 'K'},
                                    .player = {"\0p'"[at / 4]},
                                    .value = RT_BYTES_OF(value),
                                    .amount = (int64_t)value,
                                    .if_version = value & 1,
                                    .version = value & 2 ? model[at].version : value >> 62};
        rt_store_answer first = ask(store, request);
        check_slot(&model[at], &request, first);
        rt_store_answer again = ask(store, request);
        assert_true(again.status == first.status && again.version == first.version &&
                    again.amount == first.amount);
    }
    rt_store_close(store);
}

TEST(receipts_last_until_they_are_settled_or_the_room_ends)
{
    rt_store *store = open_empty();
#define ADD_ONCE(...) \
    ask(store, REQUEST(ADD, .key = "n", .amount = 1, .once = {__VA_ARGS__})).amount
    assert_int_equal(ADD_ONCE(1, 0, 0), 1);
    assert_int_equal(ADD_ONCE(1, 0, 1), 2);
    assert_int_equal(ADD_ONCE(1, 1, 1), 3);
    assert_int_equal(ADD_ONCE(2, 0, 0), 4);
    ask(store, REQUEST(SETTLE, .once = {1, 1, 1}));
    assert_int_equal(ADD_ONCE(1, 0, 1), 2);
    assert_int_equal(ADD_ONCE(1, 0, 0), 5);
    ask(store, REQUEST(END, .once = {1}));
    assert_int_equal(ADD_ONCE(1, 1, 1), 6);
    assert_int_equal(ADD_ONCE(2, 0, 0), 4);
    rt_store_close(store);
}

TEST(limits_are_exact)
{
    rt_store *store = open_empty();
    uint8_t *large = RT_NEW(uint8_t, RT_MAX_RECORD_BYTES + RT_RECORD_SPARE_BYTES + 1);
    rt_store_request request =
        REQUEST(WRITE, .value = {large, RT_MAX_RECORD_BYTES + RT_RECORD_SPARE_BYTES});
    assert_int_equal(ask(store, request).status, RT_STORE_INVALID);
    memset(request.key, 'k', RT_MAX_KEY_BYTES);
    memset(request.player, 'p', RT_MAX_PLAYER_BYTES);
    assert_int_equal(ask(store, request).version, 1);
    request.value.size++;
    assert_int_equal(ask(store, request).status, RT_STORE_INVALID);
    request.verb = RT_STORE_READ;
    request.value.size = 0;
    assert_int_equal(ask(store, request).value.size, RT_MAX_RECORD_BYTES + RT_RECORD_SPARE_BYTES);
    request.key[RT_MAX_KEY_BYTES] = 'k';
    assert_int_equal(ask(store, request).status, RT_STORE_INVALID);
    assert_int_equal(ask(store, REQUEST(READ, .key = "\xff")).status, RT_STORE_INVALID);
    assert_int_equal(ask(store, REQUEST(PAGE, .key = "b", .count = 101)).status, RT_STORE_INVALID);
    ask(store, REQUEST(WRITE, .key = "empty"));
    assert_int_equal(ask(store, REQUEST(READ, .key = "empty")).status, RT_STORE_OK);
    free(large);
    rt_store_close(store);
}

typedef struct board_model {
    rt_store *store;
    rt_leaderboard board;
    rt_cursor scores[PLAYERS];
    uint64_t arrivals, total;
} board_model;

static uint64_t rank_in(const board_model *model, uint32_t player)
{
    rt_cursor own = model->scores[player];
    uint64_t rank = 1;
    for (const rt_cursor *other = model->scores; other < model->scores + PLAYERS; other++)
        rank += other->arrival && (other->score == own.score
                                       ? other->arrival < own.arrival
                                       : (other->score < own.score) == model->board.lowest_first);
    return rank;
}

static rt_store_answer ask_board(board_model *model, uint32_t player, rt_store_request request)
{
    request.board = model->board;
    snprintf(request.player, sizeof request.player, "%u", player);
    return ask(model->store, request);
}

static void score(board_model *model, uint32_t player, int64_t amount)
{
    rt_store_answer answer = ask_board(model, player, REQUEST(SCORE, .key = "b", .amount = amount));
    rt_cursor *own = &model->scores[player];
    if (own->arrival && model->board.policy == RT_BOARD_SUM)
        amount += own->score;
    if (own->arrival && model->board.policy == RT_BOARD_BEST)
        amount =
            model->board.lowest_first ? RT_MIN(amount, own->score) : RT_MAX(amount, own->score);
    model->total += !own->arrival;
    if (!own->arrival || own->score != amount)
        *own = (rt_cursor){amount, ++model->arrivals};
    assert_int_equal(answer.amount, amount);
    assert_int_equal(answer.total, model->total);
    if (player % 16 == 0)
        assert_int_equal(answer.rank, rank_in(model, player));
}

static void check_page(const board_model *model, rt_store_answer page, uint64_t first,
                       uint64_t most)
{
    assert_int_equal(page.row_count, RT_MIN(most, model->total + 1 - first));
    for (uint32_t i = 0; i < page.row_count; i++) {
        uint32_t player = strtoul(page.rows[i].player, NULL, 10);
        assert_int_equal(page.rows[i].rank, first + i);
        assert_int_equal(page.rows[i].amount, model->scores[player].score);
        if (i % 25 == 0)
            assert_int_equal(rank_in(model, player), first + i);
    }
}

static void check_board(board_model *model, uint64_t *random)
{
    rt_store_request next = REQUEST(PAGE, .key = "b", .count = 100);
    for (uint64_t first = 1; first <= model->total; first += next.count) {
        rt_store_answer page = ask_board(model, 0, next);
        check_page(model, page, first, next.count);
        const rt_store_row *last = &page.rows[page.row_count - 1];
        next.after = (rt_cursor){last->amount, last->arrival};
    }
    assert_int_equal(ask_board(model, 0, next).row_count, 0);
    for (int i = 0; i < 50; i++) {
        uint64_t rank = 1 + rt_random_below(random, model->total + 1);
        check_page(model, ask_board(model, 0, REQUEST(PAGE, .key = "b", .rank = rank, .count = 3)),
                   rank, 3);
        uint32_t player = rt_random_below(random, PLAYERS);
        rt_store_answer around = ask_board(model, player, REQUEST(AROUND, .key = "b", .count = 5));
        assert_int_equal(around.status, model->scores[player].arrival ? 0 : RT_STORE_MISSING);
        if (around.status == RT_STORE_OK) {
            assert_int_equal(around.rank, rank_in(model, player));
            check_page(model, around, RT_MIN(RT_MAX(around.rank, 3) - 2, model->total - 4), 5);
        }
    }
}

TEST(boards_follow_a_model_as_they_grow_drift_and_shrink)
{
    rt_store *store = open_empty();
    static const rt_leaderboard boards[] = {{RT_BOARD_SUM},
                                            {RT_BOARD_BEST, true},
                                            {RT_BOARD_BEST, false, RT_BOARD_DAILY},
                                            {RT_BOARD_LATEST, true, RT_BOARD_WEEKLY}};
    static board_model model;
    for (uint64_t i = 0, random = 2; i < RT_LENGTH(boards); i++) {
        model = (board_model){store, boards[i]};
        /* It takes thousands to fill the upper levels of SQLite's buckets. */
        uint32_t players = redis.pid ? PLAYERS / 24 : i ? PLAYERS / 8 : PLAYERS;
        for (uint32_t step = 0; step < players * 2; step++)
            score(&model, rt_random_below(&random, players),
                  (int64_t)rt_random_below(&random, 40) - 20 + step / 500);
        check_board(&model, &random);
        for (uint32_t player = 50; player < players; player++) {
            rt_store_answer answer = ask_board(&model, player, REQUEST(UNRANK, .key = "b"));
            assert_int_equal(answer.status, model.scores[player].arrival ? 0 : RT_STORE_MISSING);
            model.total -= answer.status == RT_STORE_OK;
            model.scores[player].arrival = 0;
            if (player == players * 3 / 4 || player == players - 1)
                check_board(&model, &random);
        }
    }
    rt_store_close(store);
}

TEST(extreme_scores_rank_and_a_cursor_outlives_its_row)
{
    rt_store *store = open_empty();
#define SUM(who, points, ...)                                                     \
    ask(store, REQUEST(SCORE, .key = "b", .board = {RT_BOARD_SUM}, .player = who, \
                       .amount = points, __VA_ARGS__))
    assert_int_equal(SUM("low", INT64_MIN).rank, 1);
    assert_int_equal(SUM("high", INT64_MAX).rank, 1);
    assert_int_equal(SUM("high", 1).status, RT_STORE_OVERFLOW);
    assert_int_equal(SUM("a", 5).rank, 2);
    assert_int_equal(SUM("b", 5).rank, 3);
    assert_int_equal(SUM("a", 0, .text = "Ann").rank, 2);
    rt_store_row seen = ask(store, REQUEST(PAGE, .key = "b", .count = 2)).rows[1];
    assert_string_equal(seen.text, "Ann");
    SUM("a", 10);
    SUM("new", 99);
    rt_store_answer page =
        ask(store, REQUEST(PAGE, .key = "b", .count = 9, .after = {seen.amount, seen.arrival}));
    assert_int_equal(page.row_count, 2);
    assert_string_equal(page.rows[0].player, "b");
    assert_int_equal(page.rows[1].rank, 5);
    rt_store_close(store);
}

TEST(days_turn_at_midnight_and_weeks_on_monday_and_past_ones_stay)
{
    const uint64_t monday_ms = 1704067200000; /* 1 January 2024 */
    rt_store *store = open_empty();
    for (rt_board_span span = RT_BOARD_DAILY; span <= RT_BOARD_WEEKLY; span++) {
        uint64_t end_ms = monday_ms + (span == RT_BOARD_DAILY ? 1 : 7) * (uint64_t)DAY_MS;
        rt_store_request request = REQUEST(SCORE, .key = "b", .player = "a", .board.span = span);
        int32_t period = ask_at(store, monday_ms, request).period;
        request.verb = RT_STORE_AROUND;
        assert_int_equal(ask_at(store, monday_ms - 1, request).status, RT_STORE_MISSING);
        assert_int_equal(ask_at(store, end_ms - 1, request).rank, 1);
        assert_int_equal(ask_at(store, end_ms, request).status, RT_STORE_MISSING);
        request.board.period = -1;
        assert_int_equal(ask_at(store, end_ms, request).rank, 1);
        request.board.period = period;
        assert_int_equal(ask_at(store, end_ms * 2, request).rank, 1);
    }
    rt_store_close(store);
}

TEST(a_result_is_applied_once_and_bots_keep_no_rating)
{
    rt_store *store = open_empty();
    rt_store_row rows[] = {
        {"a"}, {""}, {"b", .team = 1, .placing = 1}, {"", .team = 1, .placing = 1}};
    rt_store_request request = REQUEST(RATE, .rows = rows, .row_count = 4, .once = {1});
    assert_int_equal(ask(store, request).rows[0].change, 32);
    assert_int_equal(ask(store, request).rows[2].change, -32);
    rt_store_answer read = ask(store, REQUEST(RATINGS, .rows = rows, .row_count = 3));
    assert_true(read.rows[0].amount == 1532 && read.rows[0].games == 1);
    assert_true(read.rows[1].amount == 1500 && read.rows[1].games == 0);
    assert_int_equal(read.rows[2].amount, 1468);
    rows[2].player[0] = 'a';
    assert_int_equal(ask(store, REQUEST(RATE, .rows = rows, .row_count = 3)).status,
                     RT_STORE_INVALID);
    rt_store_close(store);
}

#define ROW(name, rating, played, side, place)                                                    \
    {                                                                                             \
        .player = name, .amount = (rating), .games = (played), .team = (side), .placing = (place) \
    }

TEST(ratings_follow_placings_draws_sizes_and_experience)
{
    rt_store_row three[] = {ROW("a", 1500, 0, 9, 3), ROW("b", 1500, 0, 4, 2),
                            ROW("c", 1500, 10, 7, 1)};
    rt_rate_rows(three, 3, false);
    assert_true(three[0].amount == 1468 && three[1].amount == 1500 && three[2].amount == 1520);
    rt_store_row draw[] = {ROW("d", 1900, 0, 0, 1), ROW("e", 1500, 0, 1, 1)};
    rt_rate_rows(draw, 2, false);
    assert_true(draw[0].amount == 1874 && draw[1].amount == 1526);
    for (int asymmetric = 0; asymmetric < 2; asymmetric++) {
        rt_store_row uneven[] = {ROW("f", 1500, 0, 0, 1), ROW("g", 1500, 0, 1, 2),
                                 ROW("h", 1500, 0, 1, 2)};
        rt_rate_rows(uneven, 3, asymmetric);
        assert_int_equal(uneven[0].amount, asymmetric ? 1532 : 1543);
    }
    rt_store_row alone = ROW("a", 1500, 0, 0, 0);
    rt_rate_rows(&alone, 1, false);
    assert_true(alone.amount == 1500 && alone.games == 0);
}

TEST(bans_hold_for_their_game_and_their_time)
{
    rt_store *store = open_empty();
    ask(store, REQUEST(BAN, .player = "a", .text = "cheating"));
    ask(store, (rt_store_request){RT_STORE_BAN, .player = "a", .text = "spam", .until_ms = 100});
    ask(store, REQUEST(BAN, .player = "b", .until_ms = 50));
    rt_store_request elsewhere = {RT_STORE_BANNED, .game = "other", .player = "a"};
    assert_string_equal(ask(store, REQUEST(BANNED, .player = "a")).rows[0].text, "cheating");
    assert_string_equal(ask_at(store, 99, elsewhere).rows[0].text, "spam");
    assert_int_equal(ask_at(store, 100, elsewhere).status, RT_STORE_MISSING);
    assert_int_equal(ask(store, (rt_store_request){RT_STORE_BANS, .count = 9}).row_count, 3);
    assert_int_equal(ask_at(store, 50, (rt_store_request){RT_STORE_BANS, .count = 9}).row_count, 2);
    assert_string_equal(ask(store, REQUEST(BANS, .player = "a", .count = 1)).rows[0].player, "b");
    assert_int_equal(ask(store, REQUEST(LIFT, .player = "a")).status, RT_STORE_OK);
    assert_int_equal(ask(store, REQUEST(LIFT, .player = "a")).status, RT_STORE_MISSING);
    assert_int_equal(ask(store, REQUEST(BANNED, .player = "a")).rows[0].until_ms, 100);
    rt_store_close(store);
}

TEST(a_row_names_the_room_that_last_changed_its_score)
{
    rt_store *store = open_empty();
    static const struct {
        int64_t amount;
        uint64_t room, kept;
    } scores[] = {{5, UINT64_MAX, UINT64_MAX}, {5, 2, UINT64_MAX}, {4, 3, UINT64_MAX}, {6, 4, 4}};
    for (size_t i = 0; i < RT_LENGTH(scores); i++) {
        ask(store, REQUEST(SCORE, .key = "b", .player = "a", .amount = scores[i].amount,
                           .version = scores[i].room));
        assert_int_equal(ask(store, REQUEST(PAGE, .key = "b", .count = 1)).rows[0].room,
                         scores[i].kept);
    }
    rt_store_close(store);
}

TEST(pruning_drops_only_periods_that_ended_long_enough_ago)
{
    const uint64_t monday_ms = 1704067200000, today_ms = monday_ms + 140 * (uint64_t)DAY_MS;
    rt_store *store = open_empty();
    for (uint64_t at_ms = monday_ms; at_ms <= today_ms; at_ms += DAY_MS)
        for (rt_board_span span = 0; span <= RT_BOARD_WEEKLY; span++)
            ask_at(store, at_ms, REQUEST(SCORE, .key = "b", .player = "a", .board.span = span));
    assert_int_equal(prune(store, INT32_MAX, today_ms), 0);
    assert_int_equal(prune(store, 8, today_ms), 132 + 18);
    assert_int_equal(prune(store, 8, today_ms), 0);
#define TOTAL(which, back)                                                                       \
    ask_at(store, today_ms,                                                                      \
           REQUEST(PAGE, .key = "b", .count = 1, .board = {.span = (which), .period = -(back)})) \
        .total
    assert_true(TOTAL(RT_BOARD_DAILY, 8) == 1 && TOTAL(RT_BOARD_DAILY, 9) == 0);
    assert_true(TOTAL(RT_BOARD_WEEKLY, 2) == 1 && TOTAL(RT_BOARD_WEEKLY, 3) == 0);
    assert_int_equal(prune(store, 0, today_ms), 8 + 2);
    for (rt_board_span span = 0; span <= RT_BOARD_WEEKLY; span++)
        assert_int_equal(TOTAL(span, 0), 1);
    rt_store_close(store);
}

static void assert_counted(rt_store_answer answer, rt_store_status status, int64_t amount)
{
    assert_int_equal(answer.status, status);
    assert_int_equal(answer.amount, amount);
}

TEST(a_claim_pays_once_while_it_stands_and_spending_never_overdraws)
{
    rt_store *store = open_empty();
    rt_store_request claim = REQUEST(CLAIM, .key = "n", .until_ms = 1000, .amount = 10);
    assert_counted(ask_at(store, 500, claim), RT_STORE_OK, 10);
    assert_counted(ask_at(store, 1499, claim), RT_STORE_CONFLICT, 10);
    assert_int_equal(ask_at(store, 600, claim).version, 900);
    assert_counted(ask_at(store, 1500, claim), RT_STORE_OK, 20);
    assert_counted(ask(store, REQUEST(SPEND, .key = "n", .amount = 21)), RT_STORE_CONFLICT, 20);
    assert_counted(ask(store, REQUEST(SPEND, .key = "n", .amount = 3)), RT_STORE_OK, 17);
    assert_counted(ask(store, REQUEST(SPEND, .key = "n", .amount = -1)), RT_STORE_INVALID, 0);
    claim.amount = INT64_MAX - 16;
    assert_counted(ask_at(store, 3000, claim), RT_STORE_OVERFLOW, 17);
    claim.amount--;
    assert_counted(ask_at(store, 3000, claim), RT_STORE_OK, INT64_MAX);
    assert_counted(ask(store, REQUEST(SPEND, .key = "n", .amount = INT64_MAX)), RT_STORE_OK, 0);
    rt_store_close(store);
}

/* The page has the indexes `first`, `first + step` and so on. */
static void assert_events(rt_store_answer page, uint64_t first, uint64_t step, uint32_t count,
                          uint64_t reached)
{
    rt_reader in = rt_reader_of(page.value);
    for (uint32_t i = 0; i < count; i++) {
        assert_int_equal(rt_read_varint(&in), first + i * step);
        assert_true(rt_read_blob(&in).size > 0);
    }
    assert_true(rt_reader_done(&in));
    assert_int_equal(page.rank, reached);
}

TEST(the_ledger_is_one_chain_that_pages_by_any_filter)
{
    rt_store *store = open_empty();
    assert_events(ask(store, REQUEST(EVENTS, .count = 9)), 0, 0, 0, 0);
    rt_writer batch = {0};
    for (uint64_t i = 0; i < 8; i++) {
        rt_store_request append =
            REQUEST(APPEND, .value = make_batch(&batch, 3), .once = {1 + i / 2 % 2, 0, i / 2});
        assert_counted(ask(store, append), RT_STORE_OK, 3 * (1 + i / 2));
    }
    assert_counted(ask(store, REQUEST(APPEND, .value = rt_bytes_of_text("\xff"))), RT_STORE_INVALID,
                   0);
    assert_counted(ask(store, REQUEST(APPEND, .value = make_batch(&batch, 0))), RT_STORE_OK, 12);
    assert_int_equal(ask(store, REQUEST(EVENTS)).total, 12);
    assert_events(ask(store, (rt_store_request){RT_STORE_EVENTS, .rank = 2, .count = 4}), 3, 1, 4,
                  6);
    assert_events(ask(store, REQUEST(EVENTS, .rank = 8, .count = 4)), 9, 1, 4, 12);
    assert_events(ask(store, REQUEST(EVENTS, .player = "p1", .count = 9)), 2, 3, 4, 12);
    assert_events(ask(store, REQUEST(EVENTS, .player = "p0", .version = 2, .count = 9)), 4, 6, 2,
                  12);
    assert_events(
        ask(store, (rt_store_request){RT_STORE_EVENTS, .game = "x", .version = 2, .count = 9}), 0,
        0, 0, 12);

    for (int i = 0; i < RT_MAX_SCANNED_EVENTS / 50 + 1; i++)
        ask(store, REQUEST(APPEND, .value = make_batch(&batch, 50), .once = {3, 0, i}));
    assert_events(ask(store, REQUEST(EVENTS, .player = "x", .version = 3, .count = 9)), 0, 0, 0,
                  12 + RT_MAX_SCANNED_EVENTS);
    free(batch.data);
    rt_store_close(store);
}

static rt_store *open_with_quota(const char *folder, uint64_t bytes)
{
    return open_store((rt_store_desc){folder, redis.pid ? &redis.address : NULL, "a", test_notary(),
                                      .ledger_quota_bytes = bytes});
}

TEST(the_ledger_stops_at_its_quota_and_goes_on_under_a_larger_one)
{
    enum { QUOTA_BYTES = 3000 };
    char folder[] = "/tmp/roomtick-quota-XXXXXX", path[64];
    require(mkdtemp(folder), "no folder");
    rt_store_close(open_empty());
    rt_writer batch = {0};
    rt_store_request append = REQUEST(APPEND, .value = make_batch(&batch, 1));
    rt_store *store = open_with_quota(folder, QUOTA_BYTES);
    for (int i = 0; i < 20; i++)
        ask(store, append);
    rt_store_close(store);

    store = open_with_quota(folder, QUOTA_BYTES);
    uint64_t refused = test_notary()->counts[RT_COUNT_BATCHES_OVER_QUOTA];
    assert_int_equal(ask(store, append).status, RT_STORE_LEDGER_FULL);
    assert_int_equal(test_notary()->counts[RT_COUNT_BATCHES_OVER_QUOTA], refused + 1);
    assert_counted(ask(store, REQUEST(ADD, .key = "k", .amount = 1)), RT_STORE_OK, 1);
    rt_store_answer page = ask(store, REQUEST(EVENTS, .count = 99));
    size_t bytes = 0;
    for (rt_reader in = rt_reader_of(page.value); rt_bits_left(&in) > 0;) {
        assert_true(bytes < QUOTA_BYTES);
        rt_read_varint(&in);
        bytes += rt_read_blob(&in).size;
    }
    assert_true(bytes >= QUOTA_BYTES);
    rt_store_close(store);

    store = open_with_quota(folder, bytes + 1);
    assert_counted(ask(store, append), RT_STORE_OK, (int64_t)page.total + 1);
    assert_int_equal(ask(store, append).status, RT_STORE_LEDGER_FULL);
    rt_store_close(store);
    free(batch.data);
    snprintf(path, sizeof path, "%s/roomtick.db", folder);
    remove(path);
    assert_int_equal(remove(folder), 0);
}

TEST(the_bytes_are_pinned)
{
    static const char request[] = "\1\1\2\1\5\6\7\4dots\1p\1k\1t\3\3\1\4\x0a\6\7\x08\1v\0";
    static const char answer[] = "\6\0\1\4\3\4\x0a\0\1\1p\1g\1t\2\2\3\4\5\1\6\7";
    rt_writer out = {0};
    rt_store_write_request(&out, &REQUEST(WRITE, .once = {5, 6, 7}, .player = "p", .key = "k",
                                          .text = "t", .value = rt_bytes_of_text("v"),
                                          .if_version = true, .version = 3, .amount = -2,
                                          .board = {RT_BOARD_SUM, false, RT_BOARD_DAILY, -1},
                                          .rank = 4, .after = {5, 6}, .count = 7, .until_ms = 8));
    assert_int_equal(out.bits / 8, sizeof request - 1);
    assert_memory_equal(out.data, request, sizeof request - 1);
    out.bits = 0;
    rt_store_row row = {"p", "g", "t", 1, 2, 3, {4}, 5, -1, 6, 7};
    rt_store_write_answer(&out,
                          &(rt_store_answer){RT_STORE_PAGE, .version = 1, 2, 3, 4, 5, &row, 1});
    assert_int_equal(out.bits / 8, sizeof answer - 1);
    assert_memory_equal(out.data, answer, sizeof answer - 1);
    free(out.data);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(records_and_counters_follow_a_model_though_writes_are_repeated),
        cmocka_unit_test(receipts_last_until_they_are_settled_or_the_room_ends),
        cmocka_unit_test(limits_are_exact),
        cmocka_unit_test(boards_follow_a_model_as_they_grow_drift_and_shrink),
        cmocka_unit_test(extreme_scores_rank_and_a_cursor_outlives_its_row),
        cmocka_unit_test(days_turn_at_midnight_and_weeks_on_monday_and_past_ones_stay),
        cmocka_unit_test(a_result_is_applied_once_and_bots_keep_no_rating),
        cmocka_unit_test(ratings_follow_placings_draws_sizes_and_experience),
        cmocka_unit_test(bans_hold_for_their_game_and_their_time),
        cmocka_unit_test(a_row_names_the_room_that_last_changed_its_score),
        cmocka_unit_test(pruning_drops_only_periods_that_ended_long_enough_ago),
        cmocka_unit_test(a_claim_pays_once_while_it_stands_and_spending_never_overdraws),
        cmocka_unit_test(the_ledger_is_one_chain_that_pages_by_any_filter),
        cmocka_unit_test(the_ledger_stops_at_its_quota_and_goes_on_under_a_larger_one),
        cmocka_unit_test(the_bytes_are_pinned),
    };
    int failures = cmocka_run_group_tests_name("SQLite", tests, NULL, NULL);
    redis = start_redis("appendonly no");
    failures += cmocka_run_group_tests_name("Redis", tests, NULL, NULL);
    stop_redis(&redis);
    return failures;
}
