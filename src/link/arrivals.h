/* Which numbered packets have come, so that each counts once. */
#ifndef RT_LINK_ARRIVALS_H
#define RT_LINK_ARRIVALS_H

#include <stdbool.h>
#include <stdint.h>

enum { RT_ARRIVALS_BITS = 64 };

/* Zero has seen none. */
typedef struct rt_arrivals {
    uint64_t expected; /* one more than the highest number */
    uint64_t seen;     /* bit n: `expected - 1 - n` has come */
} rt_arrivals;

/* False also for one that is too late to tell. */
static inline bool rt_arrivals_is_new(const rt_arrivals *arrivals, uint64_t number)
{
    uint64_t age = arrivals->expected - 1 - number;
    return number >= arrivals->expected || (age < RT_ARRIVALS_BITS && !(arrivals->seen >> age & 1));
}

/* It must be new. */
static inline void rt_arrivals_add(rt_arrivals *arrivals, uint64_t number)
{
    if (number >= arrivals->expected) {
        uint64_t shift = number + 1 - arrivals->expected;
        arrivals->seen = shift < RT_ARRIVALS_BITS ? arrivals->seen << shift : 0;
        arrivals->expected = number + 1;
    }
    arrivals->seen |= (uint64_t)1 << (arrivals->expected - 1 - number);
}

#endif
