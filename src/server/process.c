#include "server/process.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { LOADING_HANGS = 10 };

static int ascending(const void *a, const void *b)
{
    return *(const int *)a - *(const int *)b;
}

/* SQLite shares the index of its log through a file that it maps, and does not say where. A stray
 * write there by the rules would damage the database. */
static void unmap_database(void)
{
    FILE *maps = fopen("/proc/self/maps", "re");
    if (!maps)
        return;
    char *line = NULL;
    for (size_t capacity = 0; getline(&line, &capacity, maps) > 0;) {
        void *start;
        void *end;
        if (strstr(line, "/roomtick.db-shm") && sscanf(line, "%p-%p", &start, &end) == 2)
            munmap(start, (size_t)((char *)end - (char *)start));
    }
    free(line);
    fclose(maps);
}

pid_t rt_fork(int *kept, uint32_t count)
{
    fflush(NULL);
    pid_t child = fork();
    if (child != 0)
        return child;
    qsort(kept, count, sizeof *kept, ascending);
    int next = STDERR_FILENO + 1;
    for (uint32_t i = 0; i < count; next = kept[i++] + 1)
        if (kept[i] > next)
            close_range((unsigned)next, (unsigned)kept[i] - 1, 0);
    closefrom(next);
    unmap_database();
    /* Rooms would wait while a core is dumped, and the fault's replay tells more. A limit of one
     * byte is the kernel's sign not to pipe it to a collector either. */
    setrlimit(RLIMIT_CORE, &(struct rlimit){1, 1});
    return 0;
}

void rt_process_look(rt_process *process, uint32_t beat, bool is_waiting)
{
    process->looks = is_waiting || beat != process->beat ? 0 : process->looks + 1;
    process->beat = beat;
    if (process->id > 0 && process->looks >= RT_LOOKS_PER_HANG * (beat ? 1 : LOADING_HANGS)) {
        process->hung = true;
        kill(process->id, SIGKILL);
    }
}

bool rt_process_reap(rt_process *process, char how[RT_HOW_BYTES])
{
    int status = 0;
    bool hung = process->hung;
    if (process->id > 0) {
        kill(process->id, SIGKILL);
        while (waitpid(process->id, &status, 0) < 0 && errno == EINTR)
            continue;
    }
    bool was_killed = WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL;
    if (process->id <= 0)
        snprintf(how, RT_HOW_BYTES, "could not be started");
    else if (was_killed)
        snprintf(how, RT_HOW_BYTES, hung ? "did not return in time" : "was killed");
    else if (WIFSIGNALED(status))
        snprintf(how, RT_HOW_BYTES, "crashed (%s)", strsignal(WTERMSIG(status)));
    else
        snprintf(how, RT_HOW_BYTES, "ended the process with status %d", WEXITSTATUS(status));
    *process = (rt_process){0};
    return hung || !was_killed;
}

void *rt_share_memory(size_t size)
{
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    RT_ASSERT(memory != MAP_FAILED, "out of memory");
    return memory;
}
