#include "store/copy.h"

#include "base/text.h"
#include "net/now.h"
#include "store/layout.h"
#include "store/periods.h"
#include "store/sql.h"

#include <sodium.h>
#include <stdio.h>

enum { TIMEOUT_MS = 30000, RUN_BYTES = 512 << 10, MOST_JOINED_WORDS = 1000 };

#define TEXT(column) ((const char *)sqlite3_column_text(row, (column)))
#define NUMBER(column) ((int64_t)sqlite3_column_int64(row, (column)))

static const char copy_text[] = {
#include "store/copy.lua.inc"
    0};

typedef struct copier {
    const rt_redis_address *address;
    redisContext *redis;
    rt_redis_script script;
    rt_redis_words words;
    uint32_t last, open; /* the places of the last ended command, and of the one after it; or 0 */
    bool adds;           /* the open one takes any number of members */
    char format[64];     /* what its key holds */
    rt_database *database;
    rt_result result;
    rt_error *error;
} copier;

/* Gives the reply back, or NULL after failing the copy. */
static redisReply *checked(copier *copy, redisReply *reply)
{
    if (reply && reply->type != REDIS_REPLY_ERROR)
        return reply;
    if (copy->result == RT_OK)
        copy->result = rt_fail(copy->error, RT_ERROR_SYSTEM,
                               "the copy to Redis at %s stopped, and can be run again: %s",
                               copy->address->shown, reply ? reply->str : copy->redis->errstr);
    freeReplyObject(reply);
    return NULL;
}

static bool are_same(const rt_redis_words *words, uint32_t first, uint32_t second)
{
    rt_word_span a = words->list.items[first], b = words->list.items[second];
    return a.size == b.size &&
           memcmp(words->bytes.data + a.start, words->bytes.data + b.start, a.size) == 0;
}

/* Redis spends far more on a command than on a member, so those that add to one key become one. */
static bool join_last(copier *copy)
{
    rt_redis_words *words = &copy->words;
    uint32_t last = copy->last, open = copy->open;
    if (!last || !copy->adds || open - last > MOST_JOINED_WORDS || !are_same(words, last, open) ||
        !are_same(words, last + 1, open + 1))
        return false;
    words->list.count -= 2;
    memmove(&words->list.items[open], &words->list.items[open + 2],
            (words->list.count - open) * sizeof(rt_word_span));
    return true;
}

/* Puts the count of the last command's words before it. */
static void count_last(copier *copy, uint32_t end)
{
    if (!copy->last)
        return;
    rt_words_number(&copy->words, end - copy->last);
    rt_words_move_last(&copy->words, copy->last);
}

static void end_command(copier *copy)
{
    if (copy->open && !join_last(copy)) {
        count_last(copy, copy->open);
        copy->last = copy->open + (copy->last > 0);
    }
    copy->open = 0;
}

static void flush(copier *copy)
{
    end_command(copy);
    count_last(copy, copy->words.list.count);
    copy->last = 0;
    if (copy->result == RT_OK && copy->words.list.count)
        freeReplyObject(checked(copy, rt_words_run(&copy->words, copy->redis, &copy->script)));
    rt_words_clear(&copy->words);
}

/* Begins one; add its key and other arguments to what this gives. */
static rt_redis_words *command(copier *copy, const char *name)
{
    rt_redis_words *words = &copy->words;
    end_command(copy);
    if (words->list.count == 0) {
        rt_words_key(words, RT_KEY_FORMAT);
        rt_words_text(words, copy->format);
    }
    copy->open = words->list.count;
    copy->adds = strcmp(name, "HSET") == 0 || strcmp(name, "ZADD") == 0;
    rt_words_text(words, name);
    return words;
}

static void copy_record(copier *copy, sqlite3_stmt *row)
{
    rt_redis_words *words = command(copy, "HSET");
    rt_words_key(words, RT_KEY_RECORD, TEXT(0), TEXT(1), TEXT(2));
    rt_words_text(words, "version");
    rt_words_number(words, NUMBER(3));
    rt_words_text(words, "value");
    rt_words_add(words, rt_sql_blob(row, 4));
}

static void copy_deletion(copier *copy, sqlite3_stmt *row)
{
    rt_redis_words *words = command(copy, "HSET");
    rt_words_key(words, RT_KEY_DELETIONS);
    rt_words_text(words, TEXT(0));
    rt_words_number(words, NUMBER(1));
}

static void copy_counter(copier *copy, sqlite3_stmt *row)
{
    rt_redis_words *words = command(copy, "HSET");
    rt_words_key(words, RT_KEY_COUNTERS, TEXT(0), TEXT(1));
    rt_words_text(words, TEXT(2));
    rt_words_number(words, NUMBER(3));
}

static void copy_claim(copier *copy, sqlite3_stmt *row)
{
    rt_redis_words *words = command(copy, "SET");
    rt_words_key(words, RT_KEY_CLAIM, TEXT(0), TEXT(1), TEXT(2));
    rt_words_number(words, NUMBER(3));
    rt_words_text(words, "PX");
    rt_words_number(words, RT_MAX(NUMBER(3) - (int64_t)rt_unix_ms(), 0) + RT_CLAIM_SPARE_MS);
}

#define BOARD_COLUMNS "game, key, lowest_first, span, period"
#define BOARD_OF_ROW TEXT(0), TEXT(1), NUMBER(2), NUMBER(3), NUMBER(4)

static void copy_board(copier *copy, sqlite3_stmt *row)
{
    rt_redis_words *words = command(copy, "HSET");
    rt_words_key(words, RT_KEY_BOARD ":players", BOARD_OF_ROW);
    rt_words_text(words, "");
    rt_words_number(words, NUMBER(5));
    if (NUMBER(3) == RT_BOARD_ALL_TIME)
        return;
    rt_words_key(command(copy, "ZADD"), RT_KEY_PERIODS, NUMBER(3));
    rt_words_number(words, NUMBER(4));
    rt_words_key(words, RT_KEY_BOARD, BOARD_OF_ROW);
}

static void add_score(rt_redis_words *words, sqlite3_stmt *row)
{
    rt_write_place(&words->bytes, NUMBER(5), NUMBER(6));
    rt_write_scorer(&words->bytes, NUMBER(7), TEXT(8), TEXT(9));
    rt_words_end(words);
}

static void copy_score(copier *copy, sqlite3_stmt *row)
{
    rt_redis_words *words = command(copy, "ZADD");
    rt_words_key(words, RT_KEY_BOARD, BOARD_OF_ROW);
    rt_words_number(words, 0);
    add_score(words, row);
}

static void copy_scorer(copier *copy, sqlite3_stmt *row)
{
    rt_redis_words *words = command(copy, "HSET");
    rt_words_key(words, RT_KEY_BOARD ":players", BOARD_OF_ROW);
    rt_words_text(words, TEXT(8));
    add_score(words, row);
}

static void copy_rating(copier *copy, sqlite3_stmt *row)
{
    rt_redis_words *words = command(copy, "HSET");
    rt_words_key(words, RT_KEY_RATINGS, TEXT(0));
    rt_words_text(words, TEXT(1));
    rt_write_rating(&words->bytes, NUMBER(2), NUMBER(3));
    rt_words_end(words);
}

static void copy_ban(copier *copy, sqlite3_stmt *row)
{
    rt_redis_words *words = command(copy, "HSET");
    rt_words_key(words, RT_KEY_BANS);
    rt_write_ban_name(&words->bytes, TEXT(0), TEXT(1));
    rt_words_end(words);
    rt_write_ban(&words->bytes, NUMBER(2), TEXT(3));
    rt_words_end(words);
    for (int by_end = 0; by_end < 2; by_end++) {
        rt_words_key(command(copy, "ZADD"), by_end ? RT_KEY_BANS ":ends" : RT_KEY_BANS ":names");
        rt_words_number(words, by_end ? NUMBER(2) : 0);
        rt_write_ban_name(&words->bytes, TEXT(0), TEXT(1));
        rt_words_end(words);
    }
}

static void copy_receipt(copier *copy, sqlite3_stmt *row)
{
    rt_once once = {NUMBER(0), NUMBER(1), NUMBER(2)};
    rt_redis_words *words = command(copy, "HSET");
    rt_words_key(words, RT_KEY_RECEIPTS, once.room);
    rt_write_receipt_name(&words->bytes, once);
    rt_words_end(words);
    rt_write_bits(&words->bytes, RT_WHOLE_ANSWER, 8);
    rt_words_add(words, rt_sql_blob(row, 3));
    rt_words_key(command(copy, "PEXPIRE"), RT_KEY_RECEIPTS, once.room);
    rt_words_number(words, (int64_t)RT_RECEIPT_DAYS * RT_DAY_MS);
}

static void copy_event(copier *copy, sqlite3_stmt *row)
{
    rt_redis_words *words = command(copy, "HSET");
    rt_words_key(words, RT_KEY_LEDGER);
    rt_words_number(words, NUMBER(0));
    rt_store_write_event(&words->bytes, NUMBER(0), rt_sql_blob(row, 4));
    rt_words_end(words);
    enum { GAME = 1, PLAYER, ROOM };
    for (int column = GAME; column <= ROOM; column++) {
        if (column == ROOM ? !NUMBER(ROOM) : !*TEXT(column))
            continue;
        command(copy, "ZADD");
        if (column == ROOM)
            rt_words_key(words, RT_KEY_ROOM_EVENTS, (uint64_t)NUMBER(ROOM));
        else
            rt_words_key(words, column == GAME ? RT_KEY_GAME_EVENTS : RT_KEY_PLAYER_EVENTS,
                         TEXT(column));
        rt_words_number(words, NUMBER(0));
        rt_words_number(words, NUMBER(0));
    }
}

static void copy_head(copier *copy, sqlite3_stmt *row)
{
    rt_redis_words *words = command(copy, "SET");
    rt_words_key(words, RT_KEY_LEDGER ":head");
    rt_bytes hash = rt_sql_blob(row, 1);
    rt_write_u64(&words->bytes, NUMBER(0));
    rt_write_bytes(&words->bytes, hash.data, hash.size);
    rt_write_u64(&words->bytes, NUMBER(2));
    rt_words_end(words);
}

static uint64_t copy_rows(copier *copy, void (*copy_row)(copier *, sqlite3_stmt *), const char *sql)
{
    uint64_t count = 0;
    for (sqlite3_stmt *row = rt_sql(copy->database, sql, ""); row && copy->result == RT_OK;
         row = rt_sql_next(copy->database, row), count++) {
        copy_row(copy, row);
        if (copy->words.ended_bytes > RUN_BYTES)
            flush(copy);
    }
    return count;
}

static void copy_tables(copier *copy, rt_copied *copied)
{
    copied->records =
        copy_rows(copy, copy_record, "SELECT game, key, player, version, value FROM records");
    copy_rows(copy, copy_deletion, "SELECT game, version FROM deletions");
    copied->counters =
        copy_rows(copy, copy_counter, "SELECT game, player, key, amount FROM counters");
    copy_rows(copy, copy_claim, "SELECT game, key, player, until_ms FROM claims");
    copy_rows(copy, copy_board, "SELECT " BOARD_COLUMNS ", arrivals FROM boards WHERE game != ''");
    /* In the order of their ranks, which is that of the file and of a sorted set. */
    static const char scores[] = "SELECT " BOARD_COLUMNS ", sort, arrival, room, player, name"
                                 " FROM boards CROSS JOIN scores ON board = id WHERE game != ''"
                                 " ORDER BY id, sort, arrival";
    copied->scores = copy_rows(copy, copy_score, scores);
    copy_rows(copy, copy_scorer, scores);
    copied->ratings =
        copy_rows(copy, copy_rating, "SELECT game, player, rating, games FROM ratings");
    copied->bans = copy_rows(copy, copy_ban, "SELECT player, game, until_ms, reason FROM bans");
    copy_rows(copy, copy_receipt, "SELECT room, epoch, number, answer FROM receipts");
    copied->events =
        copy_rows(copy, copy_event, "SELECT number, game, player, room, record FROM ledger");
    copy_rows(copy, copy_head,
              "SELECT number, hash, bytes FROM ledger ORDER BY number DESC LIMIT 1");
}

/* Counts the store's keys, but for the format's, and may delete them. */
static uint64_t sweep(copier *copy, bool deletes)
{
    const char *prefix = copy->address->prefix;
    char cursor[32] = "0";
    uint64_t count = 0;
    do {
        redisReply *page = checked(
            copy, redisCommand(copy->redis, "SCAN %s MATCH %ss:* COUNT 1000", cursor, prefix));
        if (!page)
            break;
        RT_SET_TEXT(cursor, page->element[0]->str);
        for (size_t i = 0; i < page->element[1]->elements; i++) {
            const redisReply *key = page->element[1]->element[i];
            if (strcmp(key->str + strlen(prefix), "s:" RT_KEY_FORMAT) == 0)
                continue;
            count++;
            if (deletes)
                rt_words_add(command(copy, "UNLINK"), rt_redis_bytes(key));
        }
        freeReplyObject(page);
        flush(copy);
    } while (strcmp(cursor, "0") != 0);
    return count;
}

static void set_format(copier *copy, const char *format)
{
    rt_words_key(command(copy, "SET"), RT_KEY_FORMAT);
    rt_words_text(&copy->words, format);
    flush(copy);
    RT_SET_TEXT(copy->format, format);
}

static void claim_cluster(copier *copy, rt_bytes secret)
{
    const char *prefix = copy->address->prefix;
    redisReply *found = checked(
        copy, redisCommand(copy->redis, "MGET %ss:" RT_KEY_FORMAT " %skey", prefix, prefix));
    if (!found)
        return;
    RT_SET_TEXT(copy->format, (const char *)rt_redis_bytes(found->element[0]).data);
    rt_bytes key = rt_redis_bytes(found->element[1]);
    bool has_other_key = key.size && (key.size != secret.size ||
                                      sodium_memcmp(key.data, secret.data, key.size) != 0);
    freeReplyObject(found);
    bool was_cut_short = strncmp(copy->format, RT_COPYING, strlen(RT_COPYING)) == 0;
    if (!was_cut_short && (copy->format[0] || has_other_key || sweep(copy, false)))
        copy->result = rt_fail(copy->error, RT_ERROR_INVALID,
                               "Redis at %s already has a cluster in %s*, and nothing was changed; "
                               "copy before its first node starts, or name another with --cluster",
                               copy->address->shown, prefix);
    char mark[sizeof copy->format];
    snprintf(mark, sizeof mark, RT_COPYING " %08x%08x", randombytes_random(), randombytes_random());
    set_format(copy, mark);
    if (was_cut_short)
        sweep(copy, true);
}

static void copy_all(copier *copy, const char *folder, rt_bytes secret, rt_copied *copied)
{
    claim_cluster(copy, secret);
    rt_database_begin(copy->database, false);
    copy_tables(copy, copied);
    rt_store_status status = rt_database_commit(copy->database);
    if (status != RT_STORE_OK && copy->result == RT_OK)
        copy->result = rt_fail(copy->error, RT_ERROR_SYSTEM, "cannot read %s/roomtick.db: %s",
                               folder, rt_store_status_text(status));
    if (secret.size) {
        rt_redis_words *words = command(copy, "SET");
        rt_write_bytes(&words->bytes, words->prefix, strlen(words->prefix));
        rt_words_text(words, "key");
        rt_words_add(words, secret);
    }
    set_format(copy, RT_REDIS_FORMAT);
}

rt_result rt_store_copy(const char *folder, rt_bytes secret, const rt_redis_address *address,
                        rt_copied *copied, rt_error *error)
{
    RT_ASSERT(sodium_init() >= 0, "libsodium cannot start");
    copier copy = {address, rt_redis_connect(address, TIMEOUT_MS, error), .script.text = copy_text,
                   .words.prefix = address->prefix, .error = error};
    if (!copy.redis)
        return RT_ERROR_SYSTEM;
    copy.database =
        rt_database_open(&(rt_store_desc){.folder = folder, .lock_wait_ms = TIMEOUT_MS}, error);
    if (copy.database) {
        copy_all(&copy, folder, secret, copied);
        rt_database_close(copy.database);
    } else {
        copy.result = RT_ERROR_INVALID;
    }
    rt_words_free(&copy.words);
    redisFree(copy.redis);
    return copy.result;
}
