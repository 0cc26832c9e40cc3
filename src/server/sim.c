#include "server/sim_parts.h"

#include "base/random.h"
#include "client/core.h"

#include <stdlib.h>

enum { NETWORK_AT = 8 }; /* in an address, after the client and its port */

typedef enum errand { DATA, OPEN, SHUT } errand;

/* What a client does reaches the host after the client's update has returned. */
typedef struct parcel {
    errand errand;
    uint32_t client;
    int stream;
    uint32_t port, place;
    rt_transport transport;
} parcel;

static void wake(rt_sim_client *client)
{
    if (!client->poll_us)
        rt_heap_set(&client->sim->alarms, &client->alarm, client->sim->now_us);
}

static bool passes(rt_sim_client *client, bool to_server, rt_bytes bytes)
{
    bool is_stream = client->transport == RT_TRANSPORT_WEBSOCKET;
    if (is_stream && client->is_cut)
        return false;
    bool passed = !client->sim->filter || client->sim->filter(client, to_server, bytes);
    client->is_cut = !passed;
    return passed;
}

static rt_address address_of(const rt_sim *sim, uint32_t index, uint32_t port)
{
    rt_address address = {0};
    memcpy(address.bytes, &index, sizeof index);
    memcpy(address.bytes + sizeof index, &port, sizeof port);
    memcpy(address.bytes + NETWORK_AT, &sim->clients.items[index]->network, sizeof(uint32_t));
    return address;
}

uint64_t rt_sim_network_of(const void *address)
{
    uint32_t network;
    memcpy(&network, (const char *)address + NETWORK_AT, sizeof network);
    return network;
}

rt_address rt_sim_address(const rt_sim_client *client)
{
    return address_of(client->sim, client->index, client->port);
}

/* ---- The host's side. ---- */

static void deliver(rt_sim_client *client, rt_transport transport, rt_bytes bytes)
{
    if (client->transport == transport && passes(client, false, bytes)) {
        rt_client_wire_data(client->client, client->sim->now_us, 0, bytes);
        wake(client);
    }
}

void rt_sim_send_datagram(void *context, const rt_address *to, rt_bytes bytes)
{
    rt_sim *sim = context;
    uint32_t index;
    memcpy(&index, to->bytes, sizeof index);
    rt_address present =
        index < sim->clients.count ? rt_sim_address(sim->clients.items[index]) : (rt_address){0};
    if (index < sim->clients.count && memcmp(&present, to, sizeof present) == 0)
        deliver(sim->clients.items[index], RT_TRANSPORT_UDP, bytes);
    else if (sim->stray)
        sim->stray(sim, to, bytes);
}

static rt_sim_client *holder_of(const rt_sim *sim, int stream)
{
    rt_sim_client *client = sim->clients.items[sim->streams.items[stream].client];
    return client->transport == RT_TRANSPORT_WEBSOCKET && client->stream == stream ? client : NULL;
}

bool rt_sim_send_stream(rt_sim *sim, int stream, rt_bytes bytes)
{
    rt_sim_client *client = holder_of(sim, stream);
    if (!client)
        return true;
    deliver(client, RT_TRANSPORT_WEBSOCKET, bytes);
    client->is_blocked = client->stalled;
    return !client->stalled;
}

void rt_sim_close_stream(rt_sim *sim, int stream)
{
    rt_sim_client *client = holder_of(sim, stream);
    sim->streams.items[stream].peer = NULL;
    if (client && !client->is_cut) {
        rt_client_wire_failed(client->client, sim->now_us, "the server hung up");
        wake(client);
    }
}

/* ---- The clients' side ---- */

static void post(rt_sim_client *client, errand errand, rt_bytes bytes)
{
    parcel head = {errand,       client->index, client->stream,
                   client->port, client->place, client->transport};
    rt_queue_push_blob(&client->sim->to_server, RT_BYTES_OF(head), bytes);
}

static void open_wire(void *context, rt_transport transport, uint32_t path, uint32_t place)
{
    (void)path;
    rt_sim_client *client = context;
    client->place = place;
    client->transport = transport;
    client->is_cut = client->is_blocked = false;
    client->port++;
    if (transport == RT_TRANSPORT_UDP)
        return;
    client->stream = (int)client->sim->streams.count;
    RT_APPEND(client->sim->streams) = (rt_sim_stream){.client = client->index};
    if (passes(client, true, (rt_bytes){0}))
        post(client, OPEN, (rt_bytes){0});
}

static void shut_wire(void *context)
{
    rt_sim_client *client = context;
    if (client->transport == RT_TRANSPORT_WEBSOCKET && !client->is_cut)
        post(client, SHUT, (rt_bytes){0});
    client->transport = RT_TRANSPORT_ANY;
}

static bool send_wire(void *context, int32_t path, rt_bytes bytes)
{
    (void)path;
    rt_sim_client *client = context;
    if (client->transport != RT_TRANSPORT_ANY && passes(client, true, bytes))
        post(client, DATA, bytes);
    return true;
}

static void hand_to_host(rt_sim *sim, const parcel *head, rt_bytes bytes)
{
    if (head->transport == RT_TRANSPORT_UDP) {
        rt_address from = address_of(sim, head->client, head->port);
        uint32_t route = bytes.size > 1 && bytes.data[1] <= sim->desc.workers ? bytes.data[1] : 0;
        if (route)
            rt_host_datagram(sim->workers[route].host, sim->now_us, &from, bytes);
        else
            sim->stats->dropped_packets +=
                !rt_usher_datagram(&sim->usher, sim->now_us, &from, bytes);
        return;
    }
    rt_sim_stream *stream = &sim->streams.items[head->stream];
    if (head->errand == OPEN) {
        stream->route = rt_lobby_route(sim->lobby, head->place);
        stream->peer =
            rt_host_stream_opened(sim->workers[stream->route].host, sim->now_us, head->stream);
        rt_host_stream_from(stream->peer, sim->clients.items[head->client]->network);
        rt_sim_client *client = holder_of(sim, head->stream);
        if (client) {
            rt_client_wire_opened(client->client, sim->now_us);
            wake(client);
        }
    } else if (stream->peer && head->errand == DATA) {
        rt_host_stream_data(stream->peer, sim->now_us, bytes);
    } else if (stream->peer) {
        rt_host_stream_closed(stream->peer);
        stream->peer = NULL;
    }
}

void rt_sim_hang_up(rt_sim_client *client)
{
    shut_wire(client);
    rt_client_wire_failed(client->client, client->sim->now_us, "the connection broke");
}

void rt_sim_destroy_client(rt_sim_client *client)
{
    rt_client_destroy(client->client);
    client->client = NULL;
}

rt_sim_client *rt_sim_connect(rt_sim *sim, const rt_client_desc *desc, rt_error *error)
{
    rt_sim_client *client = RT_NEW(rt_sim_client, 1);
    rt_wire wire = {.context = client, .paths = 1, .has_key = true};
    wire.nonce = rt_mix(sim->desc.seed + rt_mix(sim->clients.count + 1));
    wire.has_udp = desc->transport != RT_TRANSPORT_WEBSOCKET;
    wire.has_websocket = desc->transport != RT_TRANSPORT_UDP;
    wire.open = open_wire;
    wire.shut = shut_wire;
    wire.send = send_wire;
    memcpy(wire.key, sim->key.public_key, sizeof wire.key);
    client->client = rt_client_create(desc, &wire, error);
    if (!client->client) {
        free(client);
        return NULL;
    }
    client->sim = sim;
    client->alarm.order = client->index = sim->clients.count;
    client->autoplay.random = rt_random_next(&sim->random);
    client->client->connection.incoming.random = rt_random_next(&sim->random);
    client->client->connection.outgoing.random = rt_random_next(&sim->random);
    RT_APPEND(sim->clients) = client;
    return client;
}

static rt_client *connect_stand_in(void *context, const rt_client_desc *desc, uint64_t network,
                                   rt_updated_callback *updated, rt_error *error)
{
    rt_client_desc whole = *desc;
    whole.transport = RT_TRANSPORT_WEBSOCKET;
    rt_sim_client *client = rt_sim_connect(context, &whole, error);
    if (!client)
        return NULL;
    client->network = (uint32_t)network;
    client->updated = updated;
    wake(client);
    return client->client;
}

static void wake_stand_in(void *context, rt_client *client)
{
    (void)context;
    wake(rt_client_wire_context(client));
}

static void release_stand_in(void *context, rt_client *client)
{
    ((rt_sim_client *)rt_client_wire_context(client))->updated = NULL;
    rt_client_abandon(client);
    wake_stand_in(context, client);
}

static uint64_t tell_time(void *context)
{
    return ((const rt_sim *)context)->now_us;
}

rt_client_source rt_sim_client_source(rt_sim *sim)
{
    return (rt_client_source){sim, connect_stand_in, wake_stand_in, release_stand_in, tell_time};
}

/* ---- Time ---- */

static void update(rt_sim *sim, rt_sim_client *client)
{
    if (client->frozen || !client->client)
        return;
    uint64_t due = client->autoplays
                       ? rt_autoplay_step(&client->autoplay, client->client, sim->now_us)
                       : RT_NEVER;
    rt_client_update(client->client, sim->now_us);
    if (client->updated)
        client->updated(client->client);
    /* A wake from one of its own callbacks stands. */
    if (client->alarm.place)
        due = client->alarm.due;
    uint64_t deadline = rt_client_deadline(client->client);
    due = RT_MAX(RT_MIN(due, deadline), sim->now_us + 1);
    uint32_t period_us = client->poll_us ? client->poll_us : client->throttle_us;
    rt_heap_set(&sim->alarms, &client->alarm, period_us ? sim->now_us + period_us : due);
}

static void settle(rt_sim *sim)
{
    for (bool busy = true; busy;) {
        while (rt_queue_size(&sim->to_server) > 0) {
            parcel head;
            size_t size = 0;
            rt_bytes blob = rt_queue_blob(&sim->to_server, &size);
            memcpy(&head, blob.data, sizeof head);
            hand_to_host(sim, &head, (rt_bytes){blob.data + sizeof head, blob.size - sizeof head});
            rt_queue_drop(&sim->to_server, size);
        }
        rt_sim_settle_node(sim);
        rt_alarm *alarm = rt_heap_pop(&sim->alarms, sim->now_us);
        if (alarm)
            update(sim, RT_CONTAINER(alarm, rt_sim_client, alarm));
        busy = alarm != NULL;
    }
}

void rt_sim_run(rt_sim *sim, uint64_t duration_us)
{
    for (uint32_t i = 0; i < sim->clients.count; i++) {
        rt_sim_client *client = sim->clients.items[i];
        if (!(client->poll_us || client->throttle_us) || !client->alarm.place)
            rt_heap_set(&sim->alarms, &client->alarm, sim->now_us);
        if (client->is_blocked && !client->stalled && sim->streams.items[client->stream].peer)
            rt_host_stream_writable(sim->streams.items[client->stream].peer);
        client->is_blocked &= client->stalled;
    }
    uint64_t end_us = sim->now_us + duration_us;
    for (settle(sim); sim->now_us < end_us; settle(sim)) {
        uint64_t host_us = rt_sim_node_deadline(sim);
        sim->now_us = RT_MAX(RT_MIN(RT_MIN(host_us, rt_heap_next_due(&sim->alarms)), end_us),
                             sim->now_us + 1);
    }
}

rt_sim *rt_sim_create(const rt_sim_desc *desc)
{
    rt_sim *sim = RT_NEW(rt_sim, 1);
    *sim = (rt_sim){.desc = *desc, .now_us = 1000000, .random = desc->seed};
    sim->desc.workers = RT_MAX(desc->workers, 1);
    uint8_t secret[RT_KEY_BYTES] = {0};
    memcpy(secret, &desc->seed, sizeof desc->seed);
    rt_key_pair_init(&sim->key, secret);
    rt_notary_init(&sim->notary, &sim->key);
    sim->store = rt_store_open(&(rt_store_desc){.notary = &sim->notary}, NULL);
    rt_sim_start_node(sim);
    return sim;
}

void rt_sim_destroy(rt_sim *sim)
{
    sim->filter = NULL;
    rt_sim_free_node(sim);
    rt_store_close(sim->store);
    free(sim->codes.items);
    free((void *)sim->settings.items);
    free(sim->examined.items);
    free(sim->worlds.data);
    for (uint32_t i = 0; i < sim->clients.count; i++) {
        rt_client_destroy(sim->clients.items[i]->client);
        rt_autoplay_free(&sim->clients.items[i]->autoplay);
        free(sim->clients.items[i]);
    }
    free((void *)sim->clients.items);
    free(sim->streams.items);
    free((void *)sim->alarms.items);
    free(sim->to_server.data);
    free(sim);
}
