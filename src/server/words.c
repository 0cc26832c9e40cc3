#include "server/words.h"

#include "base/text.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

uint64_t rt_number_in(const char *text)
{
    return *text && strspn(text, "0123456789") == strlen(text) ? strtoull(text, NULL, 10)
                                                               : UINT64_MAX;
}

json_t *rt_json_text(const char *text)
{
    return json_stringn(text, rt_text_valid_bytes(text, strlen(text)));
}

json_t *rt_json_time(uint64_t unix_ms)
{
    char text[32] = "";
    struct tm utc;
    if (gmtime_r(&(time_t){(time_t)(unix_ms / 1000)}, &utc))
        strftime(text, sizeof text, "%Y-%m-%dT%H:%M:%SZ", &utc);
    return json_string(text);
}

json_t *rt_json_line(const char *format, va_list arguments)
{
    char line[1200];
    rt_format_line(line, sizeof line, format, arguments);
    return rt_json_text(line);
}
