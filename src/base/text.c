#include "base/text.h"

#include "base/memory.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

/* The length of the character at `text`, or 0 if it is zero, cut short or ill-formed. */
static size_t character_bytes(const uint8_t *text, size_t size)
{
    static const uint32_t lowest[] = {0, 0, 0x80, 0x800, 0x10000};
    if (text[0] < 0x80)
        return text[0] != 0;
    size_t length = text[0] >= 0xf0 ? 4 : text[0] >= 0xe0 ? 3 : 2;
    if (text[0] < 0xc0 || text[0] > 0xf4 || length > size)
        return 0;
    uint32_t code = text[0] & (0x7fU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((text[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (text[i] & 0x3fU);
    }
    bool surrogate = code >= 0xd800 && code <= 0xdfff;
    return code >= lowest[length] && code <= 0x10ffff && !surrogate ? length : 0;
}

size_t rt_text_valid_bytes(const char *text, size_t size)
{
    size_t at = 0;
    while (at < size) {
        size_t length = character_bytes((const uint8_t *)text + at, size - at);
        if (length == 0)
            break;
        at += length;
    }
    return at;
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
    for (uint8_t *at = (uint8_t *)line; at < end;) {
        size_t length = character_bytes(at, (size_t)(end - at));
        if (length == 0 || rearranges_line(at))
            memset(at, '?', RT_MAX(length, 1));
        at += RT_MAX(length, 1);
    }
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
