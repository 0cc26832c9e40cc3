/* A bad network before a Redis: it loses the replies to some scripts, and delivers some scripts
 * long after their connection has broken. */
#ifndef RT_TESTS_STORE_RELAY_H
#define RT_TESTS_STORE_RELAY_H

#include "store/redis.h"

#include <pthread.h>

typedef struct relay {
    rt_redis_address address, redis; /* its own, and the one behind it */
    int listener;
    pthread_t thread;
    uint64_t random;
    uint32_t lost_replies, late_scripts;
    int late_socket;
    rt_writer late;
} relay;

void start_relay(relay *between, const rt_redis_address *redis);
/* After its client has gone. */
void stop_relay(relay *between);

#endif
