#include "base/text.h"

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

void rt_text_make_printable(char *text)
{
    for (uint8_t *at = (uint8_t *)text; *at; at++) {
        if (at[0] == 0xc2 && at[1] >= 0x80 && at[1] < 0xa0) /* U+0080 to U+009F */
            at[0] = at[1] = '?';
        else if (*at < ' ' || *at == 0x7f)
            *at = '?';
    }
}

void rt_format_line(char *line, size_t capacity, const char *format, va_list arguments)
{
    vsnprintf(line, capacity, format, arguments);
    rt_text_make_printable(line);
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
        "banned",   "wrong_password", "outdated",
    };
    return (unsigned)reason < RT_REASON_COUNT ? names[reason] : "unknown";
}
