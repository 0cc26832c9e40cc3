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
    RT_ARRAY(struct rt_finished_file) finished; /* the oldest last */
} rt_quota;

/* Makes room for that many more bytes, and counts them as used. False if there can be none. */
bool rt_quota_take(rt_quota *quota, uint64_t bytes);
/* Says that files have changed otherwise, so the folder must be listed again. */
void rt_quota_recount(rt_quota *quota);
void rt_quota_release(rt_quota *quota);

#endif
