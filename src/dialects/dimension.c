/* Who is connected, the handshake, and where each datagram goes. */
#include "dialects/dimension_parts.h"

#include "base/random.h"
#include "base/text.h"

enum { MAX_CONNECTIONS = 4096, MAX_CONNECTIONS_OF_A_NETWORK = 64 };

rt_dimension *rt_dimension_create(const rt_dialect_desc *desc, const rt_dimension_io *io,
                                  rt_error *error)
{
    if (rt_dimension_check_schema(desc->schema, error) != RT_OK)
        return NULL;
    rt_dimension *dimension = RT_NEW(rt_dimension, 1);
    dimension->desc = *desc;
    dimension->io = *io;
    if (desc->adapter)
        dimension->adapter = *(const rt_dimension_adapter *)desc->adapter;
    dimension->message = rt_allocate(1, desc->schema->largest_message_size + 1);
    return dimension;
}

static void drop_peer(rt_dimension_peer *peer)
{
    rt_dimension *dimension = peer->dimension;
    rt_dimension_give_up_seat(peer);
    rt_picture_free(peer);
    rt_dimension_link_free(peer);
    if (peer->is_stranger)
        dimension->strangers[peer->stranger_place] = NULL;
    else
        dimension->desc.stats->connections--;
    rt_heap_set(&dimension->alarms, &peer->alarm, RT_NEVER);
    rt_index_remove(&dimension->peers, &peer->by_address);
    free(peer);
}

void rt_dimension_destroy(rt_dimension *dimension)
{
    if (!dimension)
        return;
    RT_EACH_INDEXED(rt_dimension_peer, peer, &dimension->peers)
        drop_peer(peer);
    free(dimension->peers.buckets);
    free(dimension->parties_by_room.buckets);
    free(dimension->parties_by_code.buckets);
    free(dimension->alarms.items);
    free(dimension->packet.data);
    free(dimension->fields.data);
    free(dimension->message);
    free(dimension);
}

static void greet(rt_dimension_peer *peer)
{
    rt_dimension_insist(peer, (rt_dimension_packet){.type = RT_DIMENSION_HI_CLIENT},
                        RT_TOPIC_GREETING);
}

static rt_dimension_peer *meet_stranger(rt_dimension *dimension, const rt_address *address,
                                        uint64_t key)
{
    uint32_t place = dimension->next_stranger++ % RT_MAX_DIMENSION_STRANGERS;
    if (dimension->strangers[place])
        drop_peer(dimension->strangers[place]);
    rt_dimension_peer *peer = RT_NEW(rt_dimension_peer, 1);
    dimension->strangers[place] = peer;
    peer->by_address.key = key;
    peer->dimension = dimension;
    peer->address = *address;
    peer->network = dimension->io.network_of(address);
    peer->is_stranger = true;
    peer->stranger_place = place;
    rt_index_add(&dimension->peers, &peer->by_address);
    rt_dimension_link_start(peer);
    greet(peer);
    return peer;
}

static bool has_place_for(const rt_dimension_peer *stranger)
{
    const rt_dimension *dimension = stranger->dimension;
    uint32_t neighbours = 0;
    if (stranger->network != RT_THIS_MACHINE)
        RT_EACH_INDEXED(rt_dimension_peer, peer, &dimension->peers)
            neighbours += !peer->is_stranger && peer->network == stranger->network;
    return dimension->desc.stats->connections < MAX_CONNECTIONS &&
           neighbours < MAX_CONNECTIONS_OF_A_NETWORK;
}

/* Its address may be forged, so it is sent nothing but its few greetings. */
static bool hear_stranger(rt_dimension_peer *peer, const rt_dimension_packet *packet)
{
    if (packet->type != RT_DIMENSION_VALIDATION || !rt_dimension_settle(peer, packet))
        return packet->type == RT_DIMENSION_HI_SERVER || packet->type == RT_DIMENSION_PING;
    if (!has_place_for(peer)) {
        drop_peer(peer);
        return false;
    }
    peer->is_stranger = false;
    peer->dimension->strangers[peer->stranger_place] = NULL;
    peer->dimension->desc.stats->connections++;
    rt_dimension_link_start(peer);
    rt_dimension_tend_by(peer, peer->link.probe_due_us);
    return true;
}

static bool is_step(float change)
{
    return change == 0 || change == 1 || change == -1;
}

/* One of the types that are acknowledged. False if no client should send it. */
static bool take_request(rt_dimension_peer *peer, const rt_dimension_packet *packet, rt_bytes bytes)
{
    rt_dimension *dimension = peer->dimension;
    const rt_schema *schema = dimension->desc.schema;
    int32_t type = rt_find_numbered_message(schema, packet->type);
    if (packet->type == RT_DIMENSION_MOVE) {
        if (!is_step(packet->dx) || !is_step(packet->dy))
            return false;
        if ((!peer->link.has_repeated && rt_dimension_could_reverse(peer, packet)) ||
            !rt_dimension_is_repeat(peer, bytes))
            rt_dimension_take_move(peer, packet);
    } else if (packet->type == RT_DIMENSION_EVENT) {
        char text[RT_MAX_DIMENSION_BYTES];
        memcpy(text, packet->tail.data, packet->tail.size);
        text[packet->tail.size] = '\0';
        if (rt_text_valid_bytes(text, packet->tail.size) != packet->tail.size)
            return false;
        if (!rt_dimension_is_repeat(peer, bytes))
            rt_dimension_take_event(peer, packet->kind, text);
    } else if (type >= 0 &&
               rt_dimension_read_fields(packet->tail, schema->messages.items[type].record,
                                        dimension->message)) {
        if (!rt_dimension_is_repeat(peer, bytes))
            rt_dimension_take_message(peer, (uint32_t)type, dimension->message);
    } else {
        return false;
    }
    return true;
}

static void acknowledge(rt_dimension_peer *peer, const rt_dimension_packet *packet)
{
    rt_dimension_send(peer, (rt_dimension_packet){.type = RT_DIMENSION_VALIDATION,
                                                  .kind = packet->type,
                                                  .other_ms = packet->stamp_ms});
}

static bool hear(rt_dimension_peer *peer, const rt_dimension_packet *packet, rt_bytes bytes)
{
    switch (packet->type) {
    case RT_DIMENSION_HI_SERVER:
        if (!rt_dimension_is_repeat(peer, bytes)) {
            greet(peer);
            rt_dimension_return_to_menu(peer);
        }
        break;
    case RT_DIMENSION_ADIOS:
        acknowledge(peer, packet);
        drop_peer(peer);
        return true;
    case RT_DIMENSION_PING:
        rt_dimension_is_repeat(peer, bytes); /* only to learn whether its network doubles packets */
        rt_dimension_take_ping(peer, packet);
        break;
    case RT_DIMENSION_VALIDATION:
        if (!rt_dimension_settle(peer, packet))
            rt_picture_settle(peer, packet);
        break;
    default:
        if (!take_request(peer, packet, bytes))
            return false;
        acknowledge(peer, packet);
    }
    peer->link.heard_us = rt_dimension_now_us(peer);
    return true;
}

static bool take_datagram(rt_dimension *dimension, const rt_address *from, rt_bytes bytes)
{
    rt_dimension_packet packet;
    if (!rt_dimension_read(bytes, &packet))
        return false;
    uint64_t key = rt_hash(dimension->io.seed, RT_BYTES_OF(*from));
    rt_dimension_peer *peer = (rt_dimension_peer *)rt_index_find(&dimension->peers, key);
    if (!peer) {
        if (packet.type == RT_DIMENSION_HI_SERVER)
            rt_dimension_is_repeat(meet_stranger(dimension, from, key), bytes);
        return packet.type == RT_DIMENSION_HI_SERVER;
    }
    if (memcmp(&peer->address, from, sizeof *from) != 0)
        return false;
    return peer->is_stranger ? hear_stranger(peer, &packet) : hear(peer, &packet, bytes);
}

void rt_dimension_receive(rt_dimension *dimension, const rt_address *from, rt_bytes bytes)
{
    if (!take_datagram(dimension, from, bytes))
        dimension->desc.stats->dropped++;
}

void rt_dimension_run(rt_dimension *dimension)
{
    uint64_t now_us = dimension->desc.clients.now_us(dimension->desc.clients.context);
    for (rt_alarm *alarm; (alarm = rt_heap_pop(&dimension->alarms, now_us));) {
        rt_dimension_peer *peer = RT_CONTAINER(alarm, rt_dimension_peer, alarm);
        if (rt_dimension_link_tend(peer))
            rt_picture_tend(peer);
        else
            drop_peer(peer);
    }
}

uint64_t rt_dimension_deadline(const rt_dimension *dimension)
{
    return rt_heap_next_due(&dimension->alarms);
}
