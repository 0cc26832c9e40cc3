#include "server/log.h"

#include "base/memory.h"
#include "base/text.h"
#include "net/files.h"

#include <limits.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

enum { MAX_MESSAGE_BYTES = 3 * PATH_MAX };

static bool logs_json;

/* It neither allocates nor takes a lock: a process may log that it has run out of memory, and may
 * have been forked while another thread held the time zone's lock. */
static size_t write_as_json(char *line, const char *message)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    char *at = line + sprintf(line, "{\"unix_ms\":%lld,\"pid\":%d,\"message\":\"",
                              now.tv_sec * 1000LL + now.tv_nsec / 1000000, (int)getpid());
    for (; *message; message++) {
        if (*message == '"' || *message == '\\')
            *at++ = '\\';
        *at++ = *message;
    }
    return (size_t)(stpcpy(at, "\"}\n") - line);
}

static void write_line(int file, const char *format, va_list arguments)
{
    char message[MAX_MESSAGE_BYTES];
    char line[2 * MAX_MESSAGE_BYTES + 128];
    rt_format_line(message, sizeof message, format, arguments);
    size_t size = logs_json ? write_as_json(line, message) : (size_t)sprintf(line, "%s\n", message);
    rt_write_all(file, (rt_bytes){(const uint8_t *)line, size});
}

void rt_log_line(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    write_line(STDERR_FILENO, format, arguments);
    va_end(arguments);
}

void rt_log_line_to(int file, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    write_line(file, format, arguments);
    va_end(arguments);
}

static void log_panic(const char *message)
{
    rt_log_line("roomtick: %s", message);
}

void rt_log_start(bool as_json)
{
    rt_panic_printer = log_panic;
    logs_json = as_json;
}

void rt_log_for(void *context, const char *line)
{
    (void)context;
    rt_log_line("%s", line);
}
