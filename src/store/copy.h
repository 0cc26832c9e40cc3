/* Copies all of a node's database into a cluster that has no data yet. */
#ifndef RT_STORE_COPY_H
#define RT_STORE_COPY_H

#include "store/redis.h"

typedef struct rt_copied {
    uint64_t records, counters, scores, ratings, bans, events;
} rt_copied;

/* `secret` becomes the cluster's key, unless it is empty. No store opens on the cluster until the
 * copy is whole, and after a failure another copy starts afresh. */
rt_result rt_store_copy(const char *folder, rt_bytes secret, const rt_redis_address *address,
                        rt_copied *copied, rt_error *error);

#endif
