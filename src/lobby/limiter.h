/* Token buckets by key, in fixed memory.
 *
 * A bucket is forgotten only once it is full again, so no flood of other keys gives a key more than
 * its rate. Keys that find no room share a bucket with a few others, and so may get less. */
#ifndef RT_LOBBY_LIMITER_H
#define RT_LOBBY_LIMITER_H

#include <stdbool.h>
#include <stdint.h>

typedef struct rt_limiter rt_limiter;

typedef struct rt_limiter_desc {
    uint32_t burst;       /* the tokens in a full bucket */
    uint64_t interval_us; /* one token comes back in this time */
    uint32_t buckets;     /* of 16 bytes each; 65,536 */
    uint64_t seed;        /* a secret, so that nobody can choose whose bucket to share */
} rt_limiter_desc;

rt_limiter *rt_limiter_create(const rt_limiter_desc *desc);
void rt_limiter_destroy(rt_limiter *limiter);

/* Takes one token if there is one. `now_us` must not go back. */
bool rt_limiter_take(rt_limiter *limiter, uint64_t key, uint64_t now_us);
/* For what has been used already: the bucket may go into debt. */
void rt_limiter_charge(rt_limiter *limiter, uint64_t key, uint64_t tokens, uint64_t now_us);
/* How long until there is a token, without taking it: for limits that count only failures. */
uint64_t rt_limiter_wait_us(const rt_limiter *limiter, uint64_t key, uint64_t now_us);

#endif
