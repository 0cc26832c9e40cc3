/* A stamp is what the reader of an answer needs of its request, which may be long gone when a
 * receipt is read: u8 verb, u8 lowest_first, i32 period. In its place, the byte RT_WHOLE_ANSWER
 * begins an answer as room/request.h encodes it. */
#include "store/orders.h"

#include "store/periods.h"
#include "store/rating.h"

#include <inttypes.h>
#include <stdio.h>

enum { PLAIN_READ, ROOM_READ, WRITE };

_Static_assert(RT_STORE_MISSING == 1 && RT_STORE_CONFLICT == 2 && RT_STORE_OVERFLOW == 3,
               "verbs.lua has these numbers");

_Static_assert(sizeof(rt_chain_head) == 48, "Redis keeps it as it is in memory");

typedef struct ordering {
    rt_orders *orders;
    rt_redis_words *words;
    const rt_job *job;
    const rt_store_request *request;
    rt_bytes premise;
} ordering;

/* A reply, taken apart. */
typedef struct outcome {
    rt_store_answer answer; /* with all after the amount as its value */
    bool lowest_first;
    rt_bytes amount;
} outcome;

static outcome split(rt_bytes reply)
{
    rt_reader in = rt_reader_of(reply);
    outcome got = {.answer.verb = rt_read_bounded(&in, RT_STORE_VERB_COUNT - 1)};
    got.lowest_first = rt_read_bits(&in, 8);
    got.answer.period = (int32_t)rt_read_bits(&in, 32);
    got.answer.status = rt_read_bounded(&in, RT_STORE_OVERFLOW);
    got.answer.version = rt_read_u64(&in);
    got.answer.rank = rt_read_u64(&in);
    got.answer.total = rt_read_u64(&in);
    got.amount = rt_read_blob(&in);
    got.answer.value = rt_read_rest(&in);
    if (!rt_reader_ok(&in))
        got.answer.status = RT_STORE_FAILED;
    return got;
}

static int64_t flip(bool lowest_first, int64_t number)
{
    return lowest_first ? number : ~number;
}

static bool is_about_board(rt_store_verb verb)
{
    return verb >= RT_STORE_SCORE && verb <= RT_STORE_AROUND;
}

static int32_t period_of(const ordering *at)
{
    return is_about_board(at->request->verb)
               ? rt_period_of(at->request->board, (int64_t)at->job->unix_ms)
               : 0;
}

/* Each of these adds a verb's arguments, and gives the name of its function. */

static const char *order_record(const ordering *at)
{
    const rt_store_request *request = at->request;
    rt_words_key(at->words, RT_KEY_RECORD, request->game, request->key, request->player);
    if (request->verb == RT_STORE_READ)
        return "read";
    if (request->if_version)
        rt_words_number(at->words, (int64_t)request->version);
    else
        rt_words_end(at->words);
    rt_words_key(at->words, RT_KEY_DELETIONS);
    rt_words_text(at->words, request->game);
    if (request->verb == RT_STORE_DELETE)
        return "delete";
    rt_words_add(at->words, request->value);
    return "write";
}

static const char *order_counter(const ordering *at)
{
    const rt_store_request *request = at->request;
    rt_words_key(at->words, RT_KEY_COUNTERS, request->game, request->player);
    rt_words_text(at->words, request->key);
    rt_words_number(at->words, request->amount);
    if (request->verb != RT_STORE_CLAIM)
        return request->verb == RT_STORE_ADD ? "add" : "spend";
    rt_words_key(at->words, RT_KEY_CLAIM, request->game, request->key, request->player);
    rt_words_number(at->words, (int64_t)(at->job->unix_ms + request->until_ms));
    rt_words_number(at->words, (int64_t)request->until_ms + RT_CLAIM_SPARE_MS);
    return "claim";
}

static void name_board(const ordering *at)
{
    const rt_store_request *request = at->request;
    rt_words_key(at->words, RT_KEY_BOARD, request->game, request->key,
                 (int64_t)request->board.lowest_first, (int64_t)request->board.span,
                 (int64_t)period_of(at));
    if (request->verb != RT_STORE_PAGE)
        rt_words_text(at->words, request->player);
}

static const char *order_score(const ordering *at)
{
    const rt_store_request *request = at->request;
    rt_leaderboard board = request->board;
    name_board(at);
    rt_words_text(at->words, board.policy == RT_BOARD_BEST     ? "best"
                             : board.policy == RT_BOARD_LATEST ? "latest"
                             : board.lowest_first              ? "sum_lowest"
                                                               : "sum_highest");
    rt_write_sortable(&at->words->bytes, flip(board.lowest_first, request->amount));
    rt_words_end(at->words);
    rt_write_scorer(&at->words->bytes, request->version, request->player, request->text);
    rt_words_end(at->words);
    if (board.span != RT_BOARD_ALL_TIME) {
        rt_words_key(at->words, RT_KEY_PERIODS, (int64_t)board.span);
        rt_words_number(at->words, period_of(at));
    }
    return "score";
}

static const char *order_ranks(const ordering *at)
{
    const rt_store_request *request = at->request;
    name_board(at);
    if (request->verb == RT_STORE_UNRANK)
        return "unrank";
    rt_words_number(at->words, request->count);
    if (request->verb == RT_STORE_AROUND)
        return "around";
    rt_words_number(at->words, (int64_t)RT_MAX(request->rank, 1) - 1);
    if (request->after.arrival) {
        rt_write_place(&at->words->bytes, flip(request->board.lowest_first, request->after.score),
                       request->after.arrival + 1);
        rt_words_end(at->words);
    }
    return "page";
}

static const char *order_prune(const ordering *at)
{
    for (rt_board_span span = RT_BOARD_DAILY; span <= RT_BOARD_WEEKLY; span++) {
        rt_words_key(at->words, RT_KEY_PERIODS, (int64_t)span);
        rt_words_number(at->words,
                        rt_first_kept_period(span, at->request->amount, (int64_t)at->job->unix_ms));
    }
    return "prune";
}

static const char *order_ratings(const ordering *at)
{
    rt_words_key(at->words, RT_KEY_RATINGS, at->request->game);
    rt_write_rating(&at->words->bytes, RT_FIRST_RATING, 0);
    rt_words_end(at->words);
    for (uint32_t i = 0; i < at->request->row_count; i++)
        rt_words_text(at->words, at->request->rows[i].player);
    return "ratings";
}

static void read_ratings(rt_reader *in, const rt_store_request *request, rt_store_rows *rows)
{
    for (uint32_t i = 0; i < request->row_count; i++) {
        int32_t rating = (int32_t)rt_read_bits(in, 32);
        RT_APPEND(*rows) = rt_rating_row(&request->rows[i], rating, rt_read_bits(in, 32));
    }
}

static void add_outcome(const ordering *at, rt_store_answer answer)
{
    answer.verb = at->request->verb;
    rt_write_bits(&at->words->bytes, RT_WHOLE_ANSWER, 8);
    rt_store_write_answer(&at->words->bytes, &answer);
    rt_words_end(at->words);
}

/* It still goes to Redis, where a fence or a receipt comes first. */
static const char *refuse(const ordering *at, rt_store_status status)
{
    add_outcome(at, (rt_store_answer){.status = status});
    return "refuse";
}

static const char *order_rate(const ordering *at)
{
    rt_store_rows *rows = &at->orders->rows;
    rt_bytes before = split(at->premise).answer.value;
    rt_reader in = rt_reader_of(before);
    rows->count = 0;
    read_ratings(&in, at->request, rows);
    if (!rt_reader_done(&in))
        return refuse(at, RT_STORE_FAILED);
    if (!rt_rate_rows(rows->items, rows->count, at->request->asymmetric))
        return refuse(at, RT_STORE_INVALID);
    add_outcome(at, (rt_store_answer){.rows = rows->items, .row_count = rows->count});
    rt_words_add(at->words, before);
    for (uint32_t i = 0; i < rows->count; i++)
        rt_write_rating(&at->words->bytes, rows->items[i].amount, rows->items[i].games);
    rt_words_end(at->words);
    order_ratings(at);
    return "rate";
}

static const char *order_ban(const ordering *at)
{
    const rt_store_request *request = at->request;
    rt_words_key(at->words, RT_KEY_BANS);
    rt_write_ban_name(&at->words->bytes, request->player, request->game);
    rt_words_end(at->words);
    switch (request->verb) {
    case RT_STORE_BAN:
        rt_write_ban(&at->words->bytes, request->until_ms, request->text);
        rt_words_end(at->words);
        rt_words_number(at->words, (int64_t)request->until_ms);
        return "ban";
    case RT_STORE_BANNED:
        rt_write_ban_name(&at->words->bytes, request->player, "");
        rt_words_end(at->words);
        return "banned";
    case RT_STORE_BANS:
        rt_words_number(at->words, request->count);
        return "bans";
    default:
        return "lift";
    }
}

static const char *order_receipts(const ordering *at)
{
    rt_words_key(at->words, RT_KEY_RECEIPTS, at->request->once.room);
    if (at->request->verb == RT_STORE_END)
        return "finish";
    rt_write_receipt_name(&at->words->bytes, at->request->once);
    rt_words_end(at->words);
    return "settle";
}

static void seal_records(const ordering *at)
{
    rt_orders *orders = at->orders;
    rt_writer record = {0}, event = {0}, *out = &at->words->bytes;
    for (uint32_t i = 0; i < at->job->drafts.count; i++) {
        const rt_draft *draft = &at->job->drafts.items[i];
        record.bits = event.bits = 0;
        rt_seal_draft(orders->notary, draft, &orders->head, &record);
        rt_store_write_event(&event, orders->head.index, rt_written(&record));
        if (draft->player[0])
            rt_write_key(out, at->words->prefix, RT_KEY_PLAYER_EVENTS, draft->player);
        rt_write_bits(out, 0, 8);
        rt_write_bits(out, event.bits / 8, 32);
        rt_write_bytes(out, event.data, event.bits / 8);
    }
    rt_words_end(at->words);
    free(record.data);
    free(event.data);
}

static const char *order_append(const ordering *at)
{
    if (at->job->drafting == RT_JOB_MALFORMED)
        return refuse(at, RT_STORE_INVALID);
    rt_chain_head *head = &at->orders->head;
    if (head->bytes >= at->orders->ledger_quota_bytes)
        return refuse(at, RT_STORE_LEDGER_FULL);
    add_outcome(at, (rt_store_answer){.amount = (int64_t)(head->index + at->job->drafts.count)});
    rt_words_key(at->words, RT_KEY_LEDGER);
    rt_words_key(at->words, RT_KEY_GAME_EVENTS, at->request->game);
    if (at->request->once.room)
        rt_words_key(at->words, RT_KEY_ROOM_EVENTS, at->request->once.room);
    else
        rt_words_end(at->words);
    rt_words_add(at->words, RT_BYTES_OF(*head));
    seal_records(at);
    rt_words_add(at->words, RT_BYTES_OF(*head));
    return "append";
}

static const char *order_events(const ordering *at)
{
    const rt_store_request *request = at->request;
    rt_words_key(at->words, RT_KEY_LEDGER);
    rt_words_number(at->words, (int64_t)request->rank);
    rt_words_number(at->words, request->count);
    rt_words_number(at->words, RT_MAX_SCANNED_EVENTS);
    rt_words_number(at->words, RT_EVENT_PAGE_BYTES);
    if (request->version)
        rt_words_key(at->words, RT_KEY_ROOM_EVENTS, request->version);
    if (request->player[0])
        rt_words_key(at->words, RT_KEY_PLAYER_EVENTS, request->player);
    if (request->game[0])
        rt_words_key(at->words, RT_KEY_GAME_EVENTS, request->game);
    return "events";
}

static const char *order_turn(const ordering *at)
{
    rt_words_key(at->words, RT_KEY_LEDGER);
    return "turn";
}

typedef const char *verb_order(const ordering *at);

static verb_order *const verb_orders[RT_STORE_VERB_COUNT] = {
    [RT_STORE_READ] = order_record,   [RT_STORE_WRITE] = order_record,
    [RT_STORE_DELETE] = order_record, [RT_STORE_ADD] = order_counter,
    [RT_STORE_SPEND] = order_counter, [RT_STORE_CLAIM] = order_counter,
    [RT_STORE_SCORE] = order_score,   [RT_STORE_UNRANK] = order_ranks,
    [RT_STORE_PAGE] = order_ranks,    [RT_STORE_AROUND] = order_ranks,
    [RT_STORE_PRUNE] = order_prune,   [RT_STORE_RATINGS] = order_ratings,
    [RT_STORE_RATE] = order_rate,     [RT_STORE_BAN] = order_ban,
    [RT_STORE_LIFT] = order_ban,      [RT_STORE_BANNED] = order_ban,
    [RT_STORE_BANS] = order_ban,      [RT_STORE_SETTLE] = order_receipts,
    [RT_STORE_END] = order_receipts,  [RT_STORE_APPEND] = order_append,
    [RT_STORE_EVENTS] = order_events,
};

/* The arguments come first, since they decide the header's name and count. */
static void add_order(const ordering *at, verb_order *add_arguments, unsigned kind)
{
    const rt_store_request *request = at->request;
    uint32_t before = at->words->list.count;
    const char *name = add_arguments(at);
    char room[24] = "";
    if (kind == WRITE && request->once.room)
        snprintf(room, sizeof room, "%" PRIu64, request->once.room);
    rt_writer *out = &at->words->bytes;
    rt_write_ended(out, name);
    rt_write_ended(out, room);
    if (kind == WRITE && rt_store_keeps_receipt(request))
        rt_write_receipt_name(out, request->once);
    rt_write_bits(out, 0, 8);
    rt_write_bits(out, request->verb, 8);
    rt_write_bits(out, request->board.lowest_first, 8);
    rt_write_bits(out, (uint32_t)period_of(at), 32);
    rt_write_bits(out, kind, 8);
    rt_write_bits(out, at->words->list.count - before, 32);
    rt_write_u64(out, at->job->serial);
    rt_write_u64(out, at->job->unix_ms);
    rt_words_end(at->words);
    rt_words_move_last(at->words, before);
}

void rt_order(rt_orders *orders, const rt_job *job, rt_bytes premise)
{
    rt_store_request request = rt_job_request(job, &orders->request_rows);
    add_order(&(ordering){orders, &orders->words, job, &request, premise}, verb_orders[job->verb],
              rt_store_verb_writes(job->verb) ? WRITE
              : job->overtakes                ? PLAIN_READ
                                              : ROOM_READ);
}

bool rt_needs_premise(rt_orders *orders, rt_job *job)
{
    if (job->verb == RT_STORE_APPEND && job->drafting == RT_JOB_UNDRAFTED) {
        rt_store_request request = rt_job_request(job, &orders->request_rows);
        job->drafting = rt_draft_request(orders->notary, &request, job->unix_ms, &job->drafts)
                            ? RT_JOB_DRAFTED
                            : RT_JOB_MALFORMED;
    }
    return job->verb == RT_STORE_RATE || job->drafting == RT_JOB_DRAFTED;
}

void rt_order_premise(rt_orders *orders, const rt_job *job)
{
    rt_store_request request = rt_job_request(job, &orders->request_rows);
    add_order(&(ordering){orders, &orders->words, job, &request, {0}},
              job->verb == RT_STORE_RATE ? order_ratings : order_turn, PLAIN_READ);
}

bool rt_take_head(rt_orders *orders, rt_bytes reply)
{
    rt_store_answer answer = split(reply).answer;
    rt_reader in = rt_reader_of(answer.value);
    rt_read_bytes(&in, &orders->head, sizeof orders->head);
    return answer.status == RT_STORE_OK;
}

static void read_ended(rt_reader *in, char *text, size_t capacity)
{
    size_t left = rt_bits_left(in) / 8;
    size_t size = left ? strnlen((const char *)in->data + in->at_bit / 8, left) : 0;
    if (rt_reader_require(in, size < capacity && size < left))
        rt_read_bytes(in, text, size + 1);
}

static void read_scores(rt_reader *in, bool lowest_first, rt_store_rows *rows)
{
    for (uint64_t rank = rt_bits_left(in) ? rt_read_u64(in) : 0; rt_bits_left(in);) {
        rt_store_row row = {.amount = flip(lowest_first, rt_read_sortable(in)), .rank = ++rank};
        row.arrival = __builtin_bswap64(rt_read_u64(in));
        row.room = rt_read_u64(in);
        read_ended(in, row.player, sizeof row.player);
        read_ended(in, row.text, sizeof row.text);
        RT_APPEND(*rows) = row;
    }
}

static void read_bans(rt_reader *in, rt_store_rows *rows)
{
    while (rt_bits_left(in)) {
        rt_store_row row = {0};
        read_ended(in, row.player, sizeof row.player);
        read_ended(in, row.game, sizeof row.game);
        row.until_ms = rt_read_u64(in);
        read_ended(in, row.text, sizeof row.text);
        RT_APPEND(*rows) = row;
    }
}

static int64_t read_amount(const outcome *got)
{
    rt_reader in = rt_reader_of(got->amount);
    if (got->amount.size && is_about_board(got->answer.verb))
        return flip(got->lowest_first, rt_read_sortable(&in));
    char digits[24] = "";
    rt_read_bytes(&in, digits, RT_MIN(got->amount.size, sizeof digits - 1));
    return strtoll(digits, NULL, 10);
}

void rt_take_reply(rt_orders *orders, rt_job *job, rt_bytes reply)
{
    if (reply.size > 1 && reply.data[0] == RT_WHOLE_ANSWER) {
        rt_write_bytes(&orders->scratch, reply.data + 1, reply.size - 1);
        rt_job_answer(job, &orders->scratch);
        return;
    }
    outcome got = split(reply);
    rt_store_answer answer = got.answer;
    rt_reader in = rt_reader_of(answer.value);
    rt_store_rows *rows = &orders->rows;
    rows->count = 0;
    if (is_about_board(answer.verb)) {
        read_scores(&in, got.lowest_first, rows);
    } else if (answer.verb == RT_STORE_BANNED || answer.verb == RT_STORE_BANS) {
        read_bans(&in, rows);
    } else if (answer.verb == RT_STORE_RATINGS) {
        rt_store_request request = rt_job_request(job, &orders->request_rows);
        read_ratings(&in, &request, rows);
    }
    if (!rt_reader_ok(&in) || answer.status == RT_STORE_FAILED) {
        rt_job_fail(job, RT_STORE_FAILED, &orders->scratch);
        return;
    }
    answer.amount = read_amount(&got);
    answer.value = rt_read_rest(&in);
    answer.rows = rows->items;
    answer.row_count = rows->count;
    rt_store_write_answer(&orders->scratch, &answer);
    rt_job_answer(job, &orders->scratch);
}

void rt_orders_free(rt_orders *orders)
{
    rt_words_free(&orders->words);
    free(orders->request_rows.items);
    free(orders->rows.items);
    free(orders->scratch.data);
}
