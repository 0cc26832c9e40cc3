/* UTF-8 and error messages. */
#ifndef RT_BASE_TEXT_H
#define RT_BASE_TEXT_H

#include "base/bits.h"

#include <roomtick/common.h>

#include <stdarg.h>

/* How many of the first bytes are whole, well-formed characters other than zero. */
size_t rt_text_valid_bytes(const char *text, size_t size);

/* A file's text without the byte order mark that some editors put first. */
rt_bytes rt_text_unmarked(rt_bytes file);
/* And without the white space at either end: the word or the key that the file was saved to hold.
 */
rt_bytes rt_text_trimmed(rt_bytes file);

/* Finds what a user may have meant. Start with {.typed = WORD}, and offer it every name. */
typedef struct rt_guess {
    const char *typed;
    const char *nearest; /* by slips of the keys, in any letter case and with `_` for `-` */
    uint32_t distance;
} rt_guess;
void rt_guess_offer(rt_guess *guess, const char *name);

/* Replaces control characters, so that a peer's text cannot forge a line or move the cursor. */
void rt_text_make_printable(char *text);
/* Formats what may hold a peer's or a user's text, as one line of printable UTF-8 in which nothing
 * reverses what follows. */
void rt_format_line(char *line, size_t capacity, const char *format, va_list arguments);

/* Fills `error`, which may be NULL, and gives `result` back. */
__attribute__((format(printf, 3, 4))) rt_result rt_fail(rt_error *error, rt_result result,
                                                        const char *format, ...);

#endif
