/* The supervisor's children: forking one, watching it for an endless loop, and reaping it. */
#ifndef RT_SERVER_PROCESS_H
#define RT_SERVER_PROCESS_H

#include "room/rules.h"

#include <sys/types.h>

enum { RT_LOOKS_PER_HANG = 4 };

typedef struct rt_process {
    pid_t id;
    uint32_t beat, looks; /* the beat last seen, and how many times running */
    bool hung;
} rt_process;

/* Like fork, but the child keeps only the standard files and those listed, which this sorts, and
 * cannot reach the database. */
pid_t rt_fork(int *kept, uint32_t count);

/* Call RT_LOOKS_PER_HANG times in the limit. Counting looks, and not time, spares a machine that
 * was paused. A beat of 0 is a process that is still loading, and it gets longer. */
void rt_process_look(rt_process *process, uint32_t beat, bool is_waiting);

/* Ends it, if it has not ended. `how` is for example "crashed (Segmentation fault)". Gives false if
 * it was killed from outside. */
enum { RT_HOW_BYTES = 80 };
bool rt_process_reap(rt_process *process, char how[RT_HOW_BYTES]);

/* Zeroed memory that a child shares. Release with munmap. */
void *rt_share_memory(size_t size);

#endif
