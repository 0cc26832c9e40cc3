/* Who holds the places of something scarce, such as open files, by network. It tells whose turn it
 * is to make way, so that a flood from some networks costs only those. Calls take O(log n). */
#ifndef RT_BASE_TENANTS_H
#define RT_BASE_TENANTS_H

#include "base/heap.h"
#include "base/index.h"

#include <stdbool.h>

typedef struct rt_tenant rt_tenant;

/* Zero, but for `seed`. */
typedef struct rt_tenants {
    uint64_t seed; /* a secret */
    uint32_t count, serial;
    rt_index networks;
    rt_heap by_size;
} rt_tenants;

/* All must have been removed. */
void rt_tenants_free(rt_tenants *tenants);

/* `owner` is the caller's name for it: a pointer, or a socket. */
rt_tenant *rt_tenants_add(rt_tenants *tenants, uint64_t network, intptr_t owner);
/* These two do nothing for NULL, which the first leaves behind. */
void rt_tenants_remove(rt_tenants *tenants, rt_tenant **tenant);
/* It counts as the newest. */
void rt_tenants_renew(rt_tenants *tenants, rt_tenant *tenant);

/* The owner of the oldest, in the network that has the most. There must be one. */
intptr_t rt_tenants_first_to_go(const rt_tenants *tenants);
/* Whether the network holds half as many places as are still free, which for one alone is a third
 * of all. One that holds none never does. */
bool rt_tenants_has_its_share(const rt_tenants *tenants, uint64_t network, uint32_t free_places);

#endif
