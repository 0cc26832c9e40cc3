#include "store/layout.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

__attribute__((format(printf, 2, 3))) static void print(rt_writer *out, const char *format, ...)
{
    char text[48];
    va_list arguments;
    va_start(arguments, format);
    int size = vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    rt_write_bytes(out, text, (size_t)size);
}

void rt_words_end(rt_redis_words *words)
{
    size_t size = words->bytes.bits / 8 - words->ended_bytes;
    RT_APPEND(words->list) = (rt_word_span){words->ended_bytes, size};
    words->ended_bytes += size;
}

void rt_words_add(rt_redis_words *words, rt_bytes word)
{
    rt_write_bytes(&words->bytes, word.data, word.size);
    rt_words_end(words);
}

void rt_words_text(rt_redis_words *words, const char *text)
{
    rt_words_add(words, rt_bytes_of_text(text));
}

void rt_words_number(rt_redis_words *words, int64_t number)
{
    print(&words->bytes, "%" PRId64, number);
    rt_words_end(words);
}

static void write_escaped(rt_writer *out, const char *text)
{
    while (*text) {
        size_t plain = strcspn(text, ":%");
        rt_write_bytes(out, text, plain);
        text += plain;
        if (*text)
            rt_write_bytes(out, *text++ == ':' ? "%3A" : "%25", 3);
    }
}

static void write_key(rt_writer *out, const char *prefix, const char *pattern, va_list arguments)
{
    rt_write_bytes(out, prefix, strlen(prefix));
    rt_write_bytes(out, "s:", 2);
    for (; *pattern; pattern++) {
        if (*pattern == '$')
            write_escaped(out, va_arg(arguments, const char *));
        else if (*pattern == '#')
            print(out, "%" PRId64, va_arg(arguments, int64_t));
        else if (*pattern == '+')
            print(out, "%" PRIu64, va_arg(arguments, uint64_t));
        else
            rt_write_bits(out, (uint8_t)*pattern, 8);
    }
}

void rt_write_key(rt_writer *out, const char *prefix, const char *pattern, ...)
{
    va_list arguments;
    va_start(arguments, pattern);
    write_key(out, prefix, pattern, arguments);
    va_end(arguments);
}

void rt_words_key(rt_redis_words *words, const char *pattern, ...)
{
    va_list arguments;
    va_start(arguments, pattern);
    write_key(&words->bytes, words->prefix, pattern, arguments);
    va_end(arguments);
    rt_words_end(words);
}

void rt_words_move_last(rt_redis_words *words, uint32_t place)
{
    rt_word_span *spans = words->list.items, last = spans[words->list.count - 1];
    memmove(spans + place + 1, spans + place, (words->list.count - 1 - place) * sizeof *spans);
    spans[place] = last;
}

redisReply *rt_words_run(rt_redis_words *words, redisContext *redis, rt_redis_script *script)
{
    rt_bytes *arguments = RT_NEW(rt_bytes, words->list.count);
    for (uint32_t i = 0; i < words->list.count; i++)
        arguments[i] =
            (rt_bytes){words->bytes.data + words->list.items[i].start, words->list.items[i].size};
    redisReply *reply = rt_redis_run(redis, script, words->list.count, arguments);
    free(arguments);
    rt_words_clear(words);
    return reply;
}

void rt_words_clear(rt_redis_words *words)
{
    words->bytes.bits = words->ended_bytes = words->list.count = 0;
}

void rt_words_free(rt_redis_words *words)
{
    free(words->bytes.data);
    free(words->list.items);
}

void rt_write_place(rt_writer *out, int64_t sort, uint64_t arrival)
{
    rt_write_sortable(out, sort);
    rt_write_u64(out, __builtin_bswap64(arrival));
}

void rt_write_scorer(rt_writer *out, uint64_t room, const char *player, const char *name)
{
    rt_write_u64(out, room);
    rt_write_ended(out, player);
    rt_write_ended(out, name);
}

void rt_write_rating(rt_writer *out, int64_t rating, uint32_t games)
{
    rt_write_bits(out, (uint32_t)rating, 32);
    rt_write_bits(out, games, 32);
}

void rt_write_ban_name(rt_writer *out, const char *player, const char *game)
{
    rt_write_ended(out, player);
    rt_write_ended(out, game);
}

void rt_write_ban(rt_writer *out, uint64_t until_ms, const char *reason)
{
    rt_write_u64(out, until_ms);
    rt_write_ended(out, reason);
}

void rt_write_receipt_name(rt_writer *out, rt_once once)
{
    print(out, "%019" PRIu64 ":%" PRIu32, once.number, once.epoch);
}
