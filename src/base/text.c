#include "base/text.h"

#include "base/memory.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum { BLOCK_BYTES = 16, LOOK_BACK_BYTES = 3 };

/* These two take bytes in their order, and have no branch, so that a loop of them vectorises. */
static inline uint8_t wants_more(uint8_t first, uint8_t second, uint8_t third)
{
    return (first >= 0xf0) | (second >= 0xe0) | (third >= 0xc0);
}

/* From the table of well-formed sequences in the Unicode standard. */
static inline uint8_t cannot_follow(uint8_t first, uint8_t second, uint8_t third, uint8_t byte)
{
    return (wants_more(first, second, third) ^ ((byte & 0xc0) == 0x80)) | ((byte & 0xfe) == 0xc0) |
           (byte > 0xf4) | ((third == 0xe0) & (byte < 0xa0)) | ((third == 0xed) & (byte >= 0xa0)) |
           ((third == 0xf0) & (byte < 0x90)) | ((third == 0xf4) & (byte >= 0x90));
}

static inline void check_block(uint8_t wrong[restrict BLOCK_BYTES], const uint8_t *block)
{
#pragma GCC unroll 1
    for (int i = 0; i < BLOCK_BYTES; i++)
        wrong[i] |= cannot_follow(block[i - 3], block[i - 2], block[i - 1], block[i]);
}

static bool is_well_formed(const uint8_t *text, size_t size)
{
    enum { START_BYTES = 2 * BLOCK_BYTES };
    uint8_t start[LOOK_BACK_BYTES + START_BYTES] = {0};
    uint8_t wrong[BLOCK_BYTES] = {0};
    memcpy(start + LOOK_BACK_BYTES, text, RT_MIN(size, START_BYTES));
    for (size_t at = START_BYTES; at < size; at += BLOCK_BYTES)
        check_block(wrong, text + RT_MIN(at, size - BLOCK_BYTES));
    check_block(wrong, start + LOOK_BACK_BYTES);
    check_block(wrong, start + LOOK_BACK_BYTES + BLOCK_BYTES);
    return memcmp(wrong, (uint8_t[BLOCK_BYTES]){0}, BLOCK_BYTES) == 0 &&
           (size < START_BYTES || !wants_more(text[size - 3], text[size - 2], text[size - 1]));
}

size_t rt_text_valid_bytes(const char *text, size_t size)
{
    if (size == 0)
        return 0;
    size = strnlen(text, size);
    if (RT_FAVOURS_SPEED && is_well_formed((const uint8_t *)text, size))
        return size;
    size_t whole = 0;
    uint32_t last = 0;
    for (size_t at = 0; at < size; at++) {
        last = last << 8 | (uint8_t)text[at];
        if (cannot_follow(last >> 24, last >> 16, last >> 8, last))
            break;
        if (!wants_more(last >> 16, last >> 8, last))
            whole = at + 1;
    }
    return whole;
}

void rt_text_copy(char *to, size_t capacity, const char *text)
{
    size_t size = text ? rt_text_valid_bytes(text, strnlen(text, capacity - 1)) : 0;
    if (size > 0)
        memmove(to, text, size);
    to[size] = '\0';
}

rt_bytes rt_text_unmarked(rt_bytes file)
{
    bool is_marked = file.size >= 3 && memcmp(file.data, "\xef\xbb\xbf", 3) == 0;
    return is_marked ? (rt_bytes){file.data + 3, file.size - 3} : file;
}

static bool is_blank(uint8_t byte)
{
    return byte == ' ' || (byte >= '\t' && byte <= '\r');
}

rt_bytes rt_text_trimmed(rt_bytes file)
{
    file = rt_text_unmarked(file);
    while (file.size > 0 && is_blank(file.data[0]))
        file = (rt_bytes){file.data + 1, file.size - 1};
    while (file.size > 0 && is_blank(file.data[file.size - 1]))
        file.size--;
    return file;
}

static int folded(char letter)
{
    return letter == '_' ? '-' : letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter;
}

/* Letters put in, left out, changed or swapped. Leaving out the name's start or end costs a third
 * as much, so that "secret" finds "jwt-secret" before any short name. */
static uint32_t edit_distance(const char *typed, const char *name)
{
    enum { LONGEST = 48, SLIP = 3 };
    uint8_t cost[LONGEST + 1][LONGEST + 1];
    size_t rows = strnlen(typed, LONGEST);
    size_t columns = strnlen(name, LONGEST);
    for (size_t j = 0; j <= columns; j++)
        cost[0][j] = (uint8_t)j;
    for (size_t i = 1; i <= rows; i++) {
        cost[i][0] = (uint8_t)(i * SLIP);
        for (size_t j = 1; j <= columns; j++) {
            int least = cost[i - 1][j - 1] + SLIP * (folded(typed[i - 1]) != folded(name[j - 1]));
            least = RT_MIN(least, cost[i - 1][j] + SLIP);
            least = RT_MIN(least, cost[i][j - 1] + (i == rows ? 1 : SLIP));
            if (i > 1 && j > 1 && folded(typed[i - 1]) == folded(name[j - 2]) &&
                folded(typed[i - 2]) == folded(name[j - 1]))
                least = RT_MIN(least, cost[i - 2][j - 2] + SLIP);
            cost[i][j] = (uint8_t)least;
        }
    }
    return cost[rows][columns];
}

void rt_guess_offer(rt_guess *guess, const char *name)
{
    uint32_t distance = edit_distance(guess->typed, name);
    if (!guess->nearest || distance < guess->distance)
        *guess = (rt_guess){guess->typed, name, distance};
}

void rt_text_make_printable(char *text)
{
    for (uint8_t *at = (uint8_t *)text; *at; at++) {
        if (at[0] == 0xc2 && at[1] >= 0x80 && at[1] < 0xa0) /* U+0080 to U+009F */
            at[0] = at[1] = '?';
        else if (*at < ' ' || *at == 0x7f)
            *at = '?';
    }
}

/* Line separators and changes of direction: U+2028 to U+202E, and U+2066 to U+2069. */
static bool rearranges_line(const uint8_t *at)
{
    return at[0] == 0xe2 && ((at[1] == 0x80 && at[2] >= 0xa8 && at[2] <= 0xae) ||
                             (at[1] == 0x81 && at[2] >= 0xa6 && at[2] <= 0xa9));
}

void rt_format_line(char *line, size_t capacity, const char *format, va_list arguments)
{
    vsnprintf(line, capacity, format, arguments);
    rt_text_make_printable(line);
    uint8_t *end = (uint8_t *)line + strlen(line);
    for (uint8_t *at = (uint8_t *)line;
         (at += rt_text_valid_bytes((char *)at, (size_t)(end - at))) < end;)
        *at = '?';
    for (uint8_t *at = (uint8_t *)line; at < end; at++)
        if (rearranges_line(at))
            memset(at, '?', 3);
}

rt_result rt_fail(rt_error *error, rt_result result, const char *format, ...)
{
    if (error) {
        va_list arguments;
        va_start(arguments, format);
        vsnprintf(error->text, sizeof error->text, format, arguments);
        va_end(arguments);
    }
    return result;
}

const char *rt_reason_name(rt_reason reason)
{
    static const char *const names[RT_REASON_COUNT] = {
        "none",     "left",           "kicked",       "room_closed",  "timeout",
        "too_slow", "replaced",       "shutdown",     "unknown_game", "unknown_room",
        "full",     "bad_ticket",     "incompatible", "malformed",    "too_frequent",
        "rejected", "unreachable",    "wrong_key",    "crashed",      "unauthorized",
        "banned",   "wrong_password", "outdated",     "try_again",
    };
    return (unsigned)reason < RT_REASON_COUNT ? names[reason] : "unknown";
}
