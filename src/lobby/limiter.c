/* A bucket is one number: the time at which it will be full again. */
#include "lobby/limiter.h"

#include "base/memory.h"
#include "base/random.h"

#include <stdlib.h>

enum { OWN_BUCKETS = 7 };

typedef struct group {
    uint64_t keys[OWN_BUCKETS], full_us[OWN_BUCKETS];
    uint64_t shared_full_us; /* stands for every other key of the group */
} group;

struct rt_limiter {
    rt_limiter_desc desc;
    uint32_t group_count;
    group *groups;
};

rt_limiter *rt_limiter_create(const rt_limiter_desc *desc)
{
    RT_ASSERT(desc->burst && desc->interval_us, "give a limiter a burst and an interval");
    rt_limiter *limiter = RT_NEW(rt_limiter, 1);
    limiter->desc = *desc;
    limiter->group_count = RT_MAX((desc->buckets ? desc->buckets : 65536) / (OWN_BUCKETS + 1), 1);
    limiter->groups = RT_NEW(group, limiter->group_count);
    return limiter;
}

void rt_limiter_destroy(rt_limiter *limiter)
{
    if (limiter)
        free(limiter->groups);
    free(limiter);
}

static group *group_of(const rt_limiter *limiter, uint64_t key)
{
    return &limiter->groups[rt_hash(limiter->desc.seed, RT_BYTES_OF(key)) % limiter->group_count];
}

/* The key's own bucket if that is still filling, or else the shared one. */
static uint64_t *bucket_of(group *near, uint64_t key, uint64_t now_us)
{
    for (int i = 0; i < OWN_BUCKETS; i++)
        if (near->keys[i] == key && near->full_us[i] > now_us)
            return &near->full_us[i];
    return &near->shared_full_us;
}

uint64_t rt_limiter_wait_us(const rt_limiter *limiter, uint64_t key, uint64_t now_us)
{
    uint64_t full_us = *bucket_of(group_of(limiter, key), key, now_us);
    uint64_t allowed_us = now_us + (limiter->desc.burst - 1) * limiter->desc.interval_us;
    return full_us > allowed_us ? full_us - allowed_us : 0;
}

bool rt_limiter_take(rt_limiter *limiter, uint64_t key, uint64_t now_us)
{
    if (rt_limiter_wait_us(limiter, key, now_us))
        return false;
    rt_limiter_charge(limiter, key, 1, now_us);
    return true;
}

void rt_limiter_charge(rt_limiter *limiter, uint64_t key, uint64_t tokens, uint64_t now_us)
{
    group *near = group_of(limiter, key);
    uint64_t *bucket = bucket_of(near, key, now_us);
    /* A key that leaves the shared bucket takes that level along, since it may have caused it. */
    uint64_t full_us = RT_MAX(*bucket, now_us) + tokens * limiter->desc.interval_us;
    for (int i = 0; i < OWN_BUCKETS && bucket == &near->shared_full_us; i++)
        if (near->full_us[i] <= now_us) {
            near->keys[i] = key;
            bucket = &near->full_us[i];
        }
    *bucket = full_us;
}
