/* What the store's queue needs of Redis: answers to its first jobs, each of which happens once. */
#ifndef RT_STORE_REMOTE_H
#define RT_STORE_REMOTE_H

#include "store/job.h"
#include "store/store.h"

typedef struct rt_remote rt_remote;

/* Copies what it needs of `desc`, whose `lock_wait_ms` must be set. */
rt_remote *rt_remote_open(const rt_store_desc *desc, rt_error *error);
void rt_remote_close(rt_remote *remote);

/* Answers the first `count` jobs of the list, which may be none. False if Redis is away. A write
 * that has no answer yet may have happened, and must stay in its place in the list. */
bool rt_remote_advance(rt_remote *remote, rt_job *first, uint32_t *count);

#endif
