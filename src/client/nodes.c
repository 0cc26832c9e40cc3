#include "client/nodes.h"

#include "link/units.h"

typedef char node_url[RT_MAX_NODE_URL_BYTES + 1];

struct rt_nodes {
    node_url wanted;                         /* "" is the program's own */
    node_url spares[RT_MAX_SPARE_NODES + 1]; /* ended by "" */
    uint32_t next_spare;
    bool is_aimed;
};

static void want(rt_nodes *nodes, rt_bytes url)
{
    url.size = RT_MIN(url.size, RT_MAX_NODE_URL_BYTES);
    memcpy(nodes->wanted, url.data, url.size);
    nodes->wanted[url.size] = '\0';
    nodes->is_aimed = false;
}

static rt_nodes *made(rt_nodes **nodes)
{
    if (!*nodes) {
        *nodes = RT_NEW(rt_nodes, 1);
        (*nodes)->is_aimed = true;
    }
    return *nodes;
}

void rt_nodes_go_to(rt_nodes **nodes, rt_bytes url)
{
    if (url.size > 0)
        want(made(nodes), url);
}

void rt_nodes_take_spares(rt_nodes **nodes, rt_bytes urls)
{
    rt_nodes *known = made(nodes);
    rt_reader in = rt_reader_of(urls);
    known->next_spare = 0;
    for (int i = 0; i < RT_MAX_SPARE_NODES; i++)
        rt_read_text(&in, known->spares[i], sizeof known->spares[i]);
}

bool rt_nodes_try_next(rt_nodes *nodes)
{
    if (!nodes)
        return false;
    want(nodes, rt_bytes_of_text(nodes->spares[nodes->next_spare]));
    nodes->next_spare = *nodes->wanted ? nodes->next_spare + 1 : 0;
    return *nodes->wanted;
}

bool rt_nodes_is_elsewhere(const rt_nodes *nodes)
{
    return nodes && *nodes->wanted;
}

/* If no URL is of use, the wire stays as it was. */
void rt_nodes_aim(rt_nodes *nodes, rt_wire *wire)
{
    while (nodes && !nodes->is_aimed && wire->aim) {
        nodes->is_aimed = true;
        if (!wire->aim(wire->context, nodes->wanted, wire) && *nodes->wanted)
            rt_nodes_try_next(nodes);
    }
}
