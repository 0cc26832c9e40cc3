/* How the data lies in Redis (described in docs/storage.md), as the words of commands. */
#ifndef RT_STORE_LAYOUT_H
#define RT_STORE_LAYOUT_H

#include "room/request.h"
#include "store/redis.h"

#define RT_REDIS_FORMAT "1"
#define RT_COPYING "copying" /* begins the format's value until a copy is whole */

enum { RT_CLAIM_SPARE_MS = 60000, RT_WHOLE_ANSWER = 255 };

typedef struct rt_word_span {
    size_t start, size;
} rt_word_span;

/* Arguments in the making. Set `prefix`, and zero the rest. */
typedef struct rt_redis_words {
    const char *prefix;
    rt_writer bytes; /* write a word here, and then end it */
    RT_ARRAY(rt_word_span) list;
    size_t ended_bytes;
} rt_redis_words;

void rt_words_end(rt_redis_words *words);
void rt_words_add(rt_redis_words *words, rt_bytes word);
void rt_words_text(rt_redis_words *words, const char *text);
void rt_words_number(rt_redis_words *words, int64_t number);
/* Puts the last word before the one at `place`. */
void rt_words_move_last(rt_redis_words *words, uint32_t place);
/* Runs the script, as rt_redis_run does, and empties the words. */
redisReply *rt_words_run(rt_redis_words *words, redisContext *redis, rt_redis_script *script);
void rt_words_clear(rt_redis_words *words);
void rt_words_free(rt_redis_words *words);

/* The store's key that `pattern` describes. In it, $ takes a text, whose `:` and `%` are escaped,
 * # an int64_t and + a uint64_t. */
void rt_write_key(rt_writer *out, const char *prefix, const char *pattern, ...);
void rt_words_key(rt_redis_words *words, const char *pattern, ...);

#define RT_KEY_FORMAT "format"
#define RT_KEY_RECORD "record:$:$:$" /* game, key, player */
#define RT_KEY_DELETIONS "deletions"
#define RT_KEY_COUNTERS "counters:$:$" /* game, player */
#define RT_KEY_CLAIM "claim:$:$:$"     /* game, key, player */
#define RT_KEY_BOARD "board:$:$:#:#:#" /* game, key, lowest_first, span, period */
#define RT_KEY_PERIODS "periods:#"     /* span */
#define RT_KEY_RATINGS "ratings:$"     /* game */
#define RT_KEY_BANS "bans"
#define RT_KEY_RECEIPTS "receipts:+" /* room */
#define RT_KEY_LEDGER "ledger"
#define RT_KEY_GAME_EVENTS RT_KEY_LEDGER ":game:$"
#define RT_KEY_PLAYER_EVENTS RT_KEY_LEDGER ":player:$"
#define RT_KEY_ROOM_EVENTS RT_KEY_LEDGER ":room:+"

/* Eight bytes that sort as the number does. */
static inline void rt_write_sortable(rt_writer *out, int64_t number)
{
    rt_write_u64(out, __builtin_bswap64((uint64_t)number ^ (uint64_t)1 << 63));
}

static inline int64_t rt_read_sortable(rt_reader *in)
{
    return (int64_t)(__builtin_bswap64(rt_read_u64(in)) ^ (uint64_t)1 << 63);
}

/* With the zero byte after it. */
static inline void rt_write_ended(rt_writer *out, const char *text)
{
    rt_write_bytes(out, text, strlen(text) + 1);
}

/* A board's order: the score, flipped where the highest leads, and then who reached it first. */
void rt_write_place(rt_writer *out, int64_t sort, uint64_t arrival);
/* What follows the place in a board's row. */
void rt_write_scorer(rt_writer *out, uint64_t room, const char *player, const char *name);
void rt_write_rating(rt_writer *out, int64_t rating, uint32_t games);
void rt_write_ban_name(rt_writer *out, const char *player, const char *game);
void rt_write_ban(rt_writer *out, uint64_t until_ms, const char *reason);
/* Its first 19 characters are the number. */
void rt_write_receipt_name(rt_writer *out, rt_once once);

#endif
