#ifndef RT_SERVER_LOG_H
#define RT_SERVER_LOG_H

/* Writes one line to the server's log, from any thread or process. Its text is made printable. */
__attribute__((format(printf, 1, 2))) void rt_log_line(const char *format, ...);

#endif
