#include "server/log.h"

#include "base/text.h"
#include "net/files.h"

#include <limits.h>
#include <unistd.h>

void rt_log_line(const char *format, ...)
{
    char line[3 * PATH_MAX];
    va_list arguments;
    va_start(arguments, format);
    rt_format_line(line, sizeof line, format, arguments);
    va_end(arguments);
    size_t size = strlen(line);
    line[size] = '\n';
    rt_write_all(STDERR_FILENO, (rt_bytes){(const uint8_t *)line, size + 1});
}
