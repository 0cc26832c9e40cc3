/* Keeps the `.replay` files of one folder under a size, by deleting the oldest finished ones. */
#ifndef RT_REPLAY_QUOTA_H
#define RT_REPLAY_QUOTA_H

#include "base/memory.h"

#include <stdbool.h>

/* Set the first four members; the rest start as zero. */
typedef struct rt_quota {
    const char *folder;
    uint64_t limit_bytes;
    bool (*is_in_use)(void *context, const char *name);
    void *context;

    uint64_t used_bytes, listed_us;
    RT_ARRAY(struct rt_finished_file) finished; /* the oldest first */
    uint32_t deleted_count;
} rt_quota;

/* Makes room for that many more bytes, and counts them as used. False if there can be none. */
bool rt_quota_take(rt_quota *quota, uint64_t bytes);
/* Says that a file of that size is no longer in use. */
void rt_quota_finish(rt_quota *quota, const char *name, uint64_t bytes);
void rt_quota_release(rt_quota *quota);

#endif
