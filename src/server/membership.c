/* The supervisor's part in a cluster: between the lobby and the registry, and what operators see.
 */
#include "cluster/registry.h"

#include "base/text.h"
#include "server/key_file.h"
#include "server/log.h"
#include "server/pages.h"

#include <errno.h>
#include <inttypes.h>
#include <sodium.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <unistd.h>

typedef struct rt_membership {
    rt_redis_address address;
    rt_cluster_secrets secrets;
    uint64_t id;
    char name[RT_NODE_ID_DIGITS + 1];
    rt_registry *registry;
} rt_membership;

void rt_node_url(const rt_node *node, char url[RT_MAX_NODE_URL_BYTES + 1])
{
    const rt_server_desc *desc = node->desc;
    rt_url own = {"localhost", .port = node->listeners.port};
    if (desc->advertised_url)
        rt_url_parse(&own, desc->advertised_url, NULL);
    else if (node->listeners.wildcard)
        gethostname(own.host, sizeof own.host - 1);
    else if (desc->host)
        RT_SET_TEXT(own.host, desc->host);
    snprintf(url, RT_MAX_NODE_URL_BYTES + 1, strchr(own.host, ':') ? "%s://[%s]:%u" : "%s://%s:%u",
             own.tls ? "https" : "http", own.host, own.port);
}

static rt_result check_desc(const rt_server_desc *desc, rt_error *error)
{
    rt_url url;
    size_t size = desc->region ? strlen(desc->region) : 0;
    if (size > RT_MAX_REGION_BYTES || (size && rt_text_valid_bytes(desc->region, size) != size))
        return rt_fail(error, RT_ERROR_INVALID, "a region's name is text of at most %d bytes",
                       RT_MAX_REGION_BYTES);
    if (desc->cluster && !desc->redis_url)
        return rt_fail(error, RT_ERROR_INVALID, "a cluster needs its Redis: give --redis URL");
    return desc->advertised_url ? rt_url_parse(&url, desc->advertised_url, error) : RT_OK;
}

rt_result rt_greet_cluster(rt_node *node, rt_store_desc *store, rt_error *error)
{
    const rt_server_desc *desc = node->desc;
    rt_result result = check_desc(desc, error);
    if (result != RT_OK || !desc->redis_url)
        return result;
    rt_membership *self = node->membership = RT_NEW(rt_membership, 1);
    rt_cluster_secrets *secrets = &self->secrets;
    rt_error warning = {""};
    memcpy(secrets->key, node->key.secret, sizeof secrets->key);
    rt_key_from_text(secrets->admin_token, node->admin_token, strlen(node->admin_token));
    if ((result = rt_redis_parse(&self->address, desc->redis_url, desc->cluster, error)) != RT_OK ||
        (result = rt_registry_greet(&self->address, secrets, &warning, error)) != RT_OK ||
        (result = rt_adopt_secrets(node->data_dir, secrets->key, secrets->admin_token, error)) !=
            RT_OK)
        return result;
    if (*warning.text)
        rt_log_line("%s", warning.text);
    rt_key_pair_init(&node->key, secrets->key);
    rt_key_to_text(secrets->admin_token, node->admin_token);
    randombytes_buf(&self->id, sizeof self->id);
    self->id |= 1;
    snprintf(self->name, sizeof self->name, "%016" PRIx64, self->id);
    store->redis = &self->address;
    store->node = self->name;
    return RT_OK;
}

rt_result rt_join_cluster(rt_node *node, rt_error *error)
{
    rt_membership *self = node->membership;
    if (!self)
        return RT_OK;
    self->registry = rt_registry_open(&self->address, self->id, &self->secrets);
    if (!self->registry)
        return rt_fail(error, RT_ERROR_SYSTEM, "the server cannot start: %s", strerror(errno));
    char url[RT_MAX_NODE_URL_BYTES + 1];
    rt_node_url(node, url);
    rt_lobby_join_cluster(node->lobby, &(rt_cluster_desc){self->id, url, node->desc->region,
                                                          rt_registry_order, self->registry});
    rt_watch_file(node->poller, EPOLL_CTL_ADD, rt_registry_descriptor(self->registry), EPOLLIN,
                  rt_tag(RT_SOURCE_REGISTRY, 0));
    return RT_OK;
}

void rt_serve_cluster(rt_node *node)
{
    rt_registry_collect(node->membership->registry, node->lobby, rt_log_line);
}

void rt_flush_cluster(rt_node *node)
{
    if (node->membership)
        rt_registry_flush(node->membership->registry);
}

void rt_free_membership(rt_node *node)
{
    if (!node->membership)
        return;
    rt_registry_close(node->membership->registry);
    sodium_memzero(node->membership, sizeof *node->membership);
    free(node->membership);
}

/* Not while Redis is away, or a balancer would drop every node at once, and with it those who
 * resume. */
bool rt_node_is_ready(const rt_node *node)
{
    return !node->stopping && !rt_lobby_is_draining(node->lobby, 0);
}

static json_t *describe(const rt_node_card *card, bool is_self)
{
    uint64_t thousandths = card->load_us / card->workers / 1000;
    char id[RT_NODE_ID_DIGITS + 1];
    snprintf(id, sizeof id, "%016" PRIx64, card->id);
    return json_pack("{ss ss ss sI sI sf sb sb}", "id", id, "url", card->url, "region",
                     card->region, "rooms", (json_int_t)card->rooms, "players",
                     (json_int_t)card->players, "load", (double)thousandths / 1000, "draining",
                     card->is_draining, "self", is_self);
}

json_t *rt_cluster_nodes(const rt_node *node)
{
    rt_node_card self;
    rt_lobby_describe_node(node->lobby, &self);
    rt_node_url(node, self.url);
    json_t *all = json_pack("[o]", describe(&self, true));
    const rt_node_card *other;
    for (uint32_t i = 0; (other = rt_lobby_node(node->lobby, i)); i++)
        if (other->id != self.id)
            json_array_append_new(all, describe(other, false));
    return all;
}

void rt_cluster_write_metrics(const rt_node *node, FILE *out)
{
    rt_cluster_stats stats = rt_lobby_cluster_stats(node->lobby);
    uint32_t nodes = 0;
    if (!node->membership)
        return;
    while (rt_lobby_node(node->lobby, nodes))
        nodes++;
    rt_write_metric(out, "cluster_nodes", "Nodes that have a lease.", nodes);
    rt_write_metric(out, "cluster_cut_off",
                    "1 while this node is without Redis, or catching up with it.",
                    stats.is_cut_off);
    rt_write_metric(out, "cluster_rooms_elsewhere", "Other nodes' rooms.", stats.rooms_abroad);
    rt_write_metric(out, "cluster_waiting_asks",
                    "Rooms' storage requests that wait for Redis to have their journal.",
                    stats.held_asks);
    rt_write_metric(out, "cluster_orders_total", "Commands sent to Redis, apart from storage.",
                    stats.orders);
    rt_write_metric(out, "cluster_order_bytes_total", "Their cards, checkpoints and journals.",
                    stats.order_bytes);
    rt_write_metric(out, "cluster_rooms_taken_total", "Rooms that came from other nodes.",
                    stats.rooms_taken);
    rt_write_metric(out, "cluster_rooms_handed_over_total", "Rooms that were moved to other nodes.",
                    stats.rooms_handed_over);
    rt_write_metric(out, "cluster_rooms_lost_total",
                    "Rooms that others took over while this node was cut off.", stats.rooms_lost);
}
