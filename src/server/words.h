/* Reading what an operator or a URL says, and putting text into JSON. */
#ifndef RT_SERVER_WORDS_H
#define RT_SERVER_WORDS_H

#include <jansson.h>
#include <stdarg.h>
#include <stdint.h>

/* UINT64_MAX unless it is all digits, and fits. */
uint64_t rt_number_in(const char *text);
/* As much of the text as is UTF-8. */
json_t *rt_json_text(const char *text);
/* Such as "2030-01-31T23:59:59Z". */
json_t *rt_json_time(uint64_t unix_ms);
/* One printable line, cut if it is long. */
json_t *rt_json_line(const char *format, va_list arguments);

#endif
