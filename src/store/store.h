/* Lasting data: records, counters, leaderboards, ratings, bans and the ledger (see room/request.h).
 *
 * Requests run in order on the store's own thread, and a write is answered only once it is on the
 * disk, or in Redis. Call these functions from one thread. A forked child must call none of them.
 */
#ifndef RT_STORE_STORE_H
#define RT_STORE_STORE_H

#include "ledger/chain.h"
#include "room/request.h"
#include "store/redis.h"

typedef struct rt_store rt_store;

enum { RT_LEDGER_QUOTA_BYTES = 1 << 30 };

typedef struct rt_store_desc {
    /* An existing folder, for roomtick.db. With neither this nor `redis` the data lives in memory,
     * there is no thread, and each answer can be collected as soon as its request is submitted. */
    const char *folder;
    /* With this the data lives in Redis, and `folder` is not used. A write for a room is FENCED
     * while the key PREFIX owner:ROOM holds anything but `node`. */
    const rt_redis_address *redis;
    const char *node;            /* at most RT_MAX_NODE_ID_BYTES */
    rt_notary *notary;           /* must outlive the store; without one, APPEND is INVALID */
    uint64_t ledger_quota_bytes; /* no batch is taken once the records have so many; 1 GiB */
    uint32_t lock_wait_ms;   /* how long a request waits for a lock, or a read for Redis; 5,000 */
    uint32_t max_requests;   /* submitted and not yet collected; 65,536 */
    size_t max_queued_bytes; /* of those requests; 64 MiB */
} rt_store_desc;

/* NULL, with an error that names the file or the Redis, if it is newer, damaged, foreign or out of
 * reach. */
rt_store *rt_store_open(const rt_store_desc *desc, rt_error *error);
/* Finishes what was submitted, and discards the answers. It waits `lock_wait_ms` for a Redis that
 * is away, and one last try. NULL is harmless. */
void rt_store_close(rt_store *store);

/* Never blocks. After RT_STORE_OK, exactly one answer follows, with the same `tag`. RT_STORE_BUSY
 * and RT_STORE_INVALID are themselves the answer. `unix_ms` decides periods and which bans hold. */
rt_store_status rt_store_submit(rt_store *store, uint64_t tag, const rt_store_request *request,
                                uint64_t unix_ms);
/* While Redis is away, a read that is not a room's fails as RT_STORE_AWAY, within `lock_wait_ms`,
 * and everything else waits. So answers keep their order only among requests that agree in this. */
static inline bool rt_store_overtakes(const rt_store_request *request)
{
    return !request->once.room && !rt_store_verb_writes(request->verb);
}
/* Readable while answers wait: collect until there is none, and do not read it. -1 in memory. */
int rt_store_descriptor(const rt_store *store);
/* The next answer, in the order of submission, which is good until the next call. Never blocks. */
bool rt_store_collect(rt_store *store, uint64_t *tag, rt_store_answer *answer);

#endif
