#include "base/tenants.h"

#include "base/random.h"

#include <stdlib.h>

typedef struct tenancy {
    rt_indexed by_network;
    rt_alarm rank;
    uint32_t count;
    rt_tenant *oldest, *newest;
} tenancy;

struct rt_tenant {
    tenancy *of;
    rt_tenant *older, *newer;
    intptr_t owner;
    uint32_t serial; /* it wraps, which for a moment upsets the order of equal networks */
};

static uint64_t key_of(const rt_tenants *tenants, uint64_t network)
{
    return rt_hash(tenants->seed, RT_BYTES_OF(network));
}

static tenancy *find(const rt_tenants *tenants, uint64_t network)
{
    return (tenancy *)rt_index_find(&tenants->networks, key_of(tenants, network));
}

static void rank(rt_tenants *tenants, tenancy *network)
{
    uint64_t due = network->count == 0
                       ? RT_NEVER
                       : (uint64_t)(UINT32_MAX - network->count) << 32 | network->oldest->serial;
    rt_heap_set(&tenants->by_size, &network->rank, due);
}

static void link_in(rt_tenants *tenants, rt_tenant *tenant)
{
    tenancy *network = tenant->of;
    tenant->serial = tenants->serial++;
    tenant->older = network->newest;
    tenant->newer = NULL;
    *(network->newest ? &network->newest->newer : &network->oldest) = tenant;
    network->newest = tenant;
}

static void link_out(const rt_tenant *tenant)
{
    *(tenant->older ? &tenant->older->newer : &tenant->of->oldest) = tenant->newer;
    *(tenant->newer ? &tenant->newer->older : &tenant->of->newest) = tenant->older;
}

void rt_tenants_free(rt_tenants *tenants)
{
    free((void *)tenants->networks.buckets);
    free((void *)tenants->by_size.items);
}

rt_tenant *rt_tenants_add(rt_tenants *tenants, uint64_t network, intptr_t owner)
{
    rt_tenant *tenant = RT_NEW(rt_tenant, 1);
    *tenant = (rt_tenant){find(tenants, network), .owner = owner};
    if (!tenant->of) {
        tenant->of = RT_NEW(tenancy, 1);
        tenant->of->by_network.key = key_of(tenants, network);
        rt_index_add(&tenants->networks, &tenant->of->by_network);
    }
    link_in(tenants, tenant);
    tenants->count++;
    tenant->of->count++;
    rank(tenants, tenant->of);
    return tenant;
}

void rt_tenants_remove(rt_tenants *tenants, rt_tenant **tenant)
{
    if (!*tenant)
        return;
    tenancy *network = (*tenant)->of;
    link_out(*tenant);
    free(*tenant);
    *tenant = NULL;
    tenants->count--;
    network->count--;
    rank(tenants, network);
    if (network->count == 0) {
        rt_index_remove(&tenants->networks, &network->by_network);
        free(network);
    }
}

void rt_tenants_renew(rt_tenants *tenants, rt_tenant *tenant)
{
    if (!tenant)
        return;
    link_out(tenant);
    link_in(tenants, tenant);
    rank(tenants, tenant->of);
}

intptr_t rt_tenants_first_to_go(const rt_tenants *tenants)
{
    return RT_CONTAINER(tenants->by_size.items[0].alarm, tenancy, rank)->oldest->owner;
}

bool rt_tenants_has_its_share(const rt_tenants *tenants, uint64_t network, uint32_t free_places)
{
    const tenancy *found = find(tenants, network);
    return found && 2 * found->count >= free_places;
}
