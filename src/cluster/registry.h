/* A node's two connections to its cluster's Redis, on a thread of their own: one for the lobby's
 * orders, and one for the news. They fail and come back together. Call these from one thread. */
#ifndef RT_CLUSTER_REGISTRY_H
#define RT_CLUSTER_REGISTRY_H

#include "lobby/cluster.h"
#include "store/redis.h"

/* What all the nodes of a cluster share. */
typedef struct rt_cluster_secrets {
    uint8_t key[RT_KEY_BYTES], admin_token[RT_KEY_BYTES];
} rt_cluster_secrets;

/* Checks the Redis, and replaces the secrets with the cluster's; its first node gives it its own.
 * With RT_OK, `warning` may hold a line for the log. It blocks. */
rt_result rt_registry_greet(const rt_redis_address *address, rt_cluster_secrets *secrets,
                            rt_error *warning, rt_error *error);

typedef struct rt_registry rt_registry;

/* A Redis that comes back empty is given the secrets again. NULL if the thread cannot start. */
rt_registry *rt_registry_open(const rt_redis_address *address, uint64_t node,
                              const rt_cluster_secrets *secrets);
void rt_registry_close(rt_registry *registry);

/* The lobby's `order`. It is sent at the next flush. */
void rt_registry_order(void *context, const rt_order *order);
void rt_registry_flush(rt_registry *registry);
/* Readable while there is something to collect. */
int rt_registry_descriptor(const rt_registry *registry);
void rt_registry_collect(rt_registry *registry, rt_lobby *lobby,
                         void (*log)(const char *format, ...));

#endif
