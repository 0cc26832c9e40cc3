/* The server's log is the standard error. */
#ifndef RT_SERVER_LOG_H
#define RT_SERVER_LOG_H

#include <stdbool.h>

/* For this process and those that it forks. Call it before any other thread logs. */
void rt_log_start(bool as_json);

/* Writes one line, from any thread or process. Its text is made printable. As JSON it is
 * {"unix_ms": 1799083851042, "pid": 4711, "message": "..."}. */
__attribute__((format(printf, 1, 2))) void rt_log_line(const char *format, ...);
/* The same, as the `log` of the lobby or a host. */
void rt_log_for(void *context, const char *line);
/* The same, to another file. */
__attribute__((format(printf, 2, 3))) void rt_log_line_to(int file, const char *format, ...);

#endif
