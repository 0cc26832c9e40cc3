/* `spent OUTPUT PROGRAM [WORD...]` runs a program with its standard output in a file, and prints
 * what it and its children spent, as JSON. Node cannot ask that of a process that has ended. */
#include "../native/common.h"

#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static double ms_of(struct timeval time)
{
    return (double)time.tv_sec * 1e3 + (double)time.tv_usec / 1e3;
}

int main(int count, char **words)
{
    require(count > 2, "usage: spent OUTPUT PROGRAM [WORD...]");
    int64_t start_ns = now_ns();
    pid_t child = fork();
    if (child == 0) {
        require(freopen(words[1], "w", stdout), words[1]);
        execvp(words[2], words + 2);
        fail(words[2]);
    }
    int status = 0;
    struct rusage usage;
    require(child > 0 && wait4(child, &status, 0, &usage) == child, "cannot run the program");
    printf("{\"cpuMs\": %f, \"wallMs\": %f, \"bytes\": %ld}\n",
           ms_of(usage.ru_utime) + ms_of(usage.ru_stime), (double)(now_ns() - start_ns) / NS_PER_MS,
           usage.ru_maxrss * 1024);
    return status != 0;
}
