/* For tests on virtual time. Each folder's run_ms runs its own simulation. */
#ifndef RT_TESTS_BASE_LOOPS_H
#define RT_TESTS_BASE_LOOPS_H

#include "base/testing.h"

/* The head of a `for` loop. */
#define EACH_TRANSPORT(name)              \
    rt_transport name = RT_TRANSPORT_UDP; \
    (name) <= RT_TRANSPORT_WEBSOCKET;     \
    (name)++

#define RUN_UNTIL(condition, most_ms)                                       \
    for (uint64_t waited_ms = 0; !(condition); waited_ms += 10, run_ms(10)) \
    require(waited_ms < (uint64_t)(most_ms), "still not %s after %d ms", #condition, most_ms)

#endif
