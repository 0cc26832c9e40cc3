#include "server/usher.h"

#include <sodium.h>

uint8_t rt_packet_kind_of(rt_bytes packet)
{
    if (packet.size <= 2 + RT_CONNECTION_ID_BYTES + RT_TAG_BYTES)
        return 0;
    bool is_cut = packet.data[0] == RT_PACKET_KNOCK && packet.size < sizeof(rt_knock_packet);
    return is_cut ? 0 : RT_MIN(packet.data[0], RT_PACKET_SEALED);
}

void rt_make_cookie(const uint8_t seed[RT_KEY_BYTES], const rt_address *from, uint64_t epoch,
                    uint8_t cookie[RT_TAG_BYTES])
{
    /* The KNOCK may have come to another socket than the HELLO will. */
    struct {
        rt_address address;
        uint64_t epoch;
    } signed_part = {.epoch = epoch};
    memcpy(&signed_part.address, from, RT_REMOTE_ADDRESS_BYTES);
    rt_sign(seed, 'C', RT_BYTES_OF(signed_part), cookie);
}

rt_gate_packet rt_make_gate(const rt_key_pair *key, uint32_t route,
                            const uint8_t seed[RT_KEY_BYTES], uint64_t now_us,
                            const rt_address *from, const rt_knock_packet *knock)
{
    rt_gate_packet gate = {
        .kind = RT_PACKET_GATE, .version = RT_PROTOCOL_VERSION, .route = (uint8_t)route};
    memcpy(gate.nonce, knock->nonce, sizeof gate.nonce);
    memcpy(gate.key, key->public_key, sizeof gate.key);
    rt_make_cookie(seed, from, now_us / RT_COOKIE_EPOCH_US, gate.cookie);
    return gate;
}

rt_reset_packet rt_make_reset(const rt_key_pair *key, const uint8_t id[RT_CONNECTION_ID_BYTES])
{
    rt_reset_packet reset = {.kind = RT_PACKET_RESET};
    rt_sign(key->secret, 'R', (rt_bytes){id, RT_CONNECTION_ID_BYTES}, reset.token);
    return reset;
}

static void send_reset(const rt_usher *usher, const rt_address *to, const uint8_t *id)
{
    rt_reset_packet reset = rt_make_reset(usher->key, id);
    usher->send(usher->context, to, RT_BYTES_OF(reset));
}

bool rt_usher_datagram(const rt_usher *usher, uint64_t now_us, const rt_address *from,
                       rt_bytes bytes)
{
    uint8_t kind = rt_packet_kind_of(bytes);
    if (kind == RT_PACKET_SEALED)
        send_reset(usher, from, bytes.data + 1);
    if (kind != RT_PACKET_KNOCK)
        return false;
    const rt_knock_packet *knock = (const rt_knock_packet *)bytes.data;
    uint32_t route = rt_lobby_route(usher->lobby, knock->hint[0] | (uint32_t)knock->hint[1] << 8);
    rt_gate_packet gate = rt_make_gate(usher->key, route, usher->seeds[route], now_us, from, knock);
    usher->send(usher->context, from, RT_BYTES_OF(gate));
    return true;
}

void rt_usher_clear_board(const rt_usher *usher, rt_board *board)
{
    for (uint32_t i = 0; i < RT_MIN(board->note_count, RT_MAX_CONNECTIONS); i++)
        if (!sodium_is_zero(board->notes[i].id, RT_CONNECTION_ID_BYTES))
            send_reset(usher, &board->notes[i].address, board->notes[i].id);
    board->note_count = 0;
    board->stats.connections = board->stats.webrtc_connections = board->stats.rooms = 0;
    board->watch = (rt_watch){0};
    board->is_waiting = false;
}
