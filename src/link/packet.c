#include "link/packet.h"

enum { COUNTER_RANGE = 1 << 15 };

void rt_handshake_start(rt_noise *noise, const uint8_t cookie[RT_TAG_BYTES],
                        const uint8_t server_key[RT_KEY_BYTES])
{
    uint8_t prologue[9 + RT_TAG_BYTES] = "roomtick";
    prologue[8] = RT_PROTOCOL_VERSION;
    memcpy(prologue + 9, cookie, RT_TAG_BYTES);
    rt_noise_start(noise, RT_BYTES_OF(prologue), server_key);
}

static size_t header_bytes(bool from_client)
{
    return from_client ? 2 + RT_CONNECTION_ID_BYTES : 2;
}

void rt_seal_begin(const rt_seal *seal, rt_writer *out)
{
    out->bits = 0;
    rt_writer_reserve(out, RT_MAX_DATAGRAM_BYTES);
    rt_write_bits(out, RT_PACKET_SEALED | (seal->sent >> 8 & 127), 8);
    if (seal->is_client)
        rt_write_bytes(out, seal->id, sizeof seal->id);
    rt_write_bits(out, seal->sent & 255, 8);
}

/* The header needs no tag of its own: the counter is the nonce, and the id chooses the key. */
rt_bytes rt_seal_end(rt_seal *seal, rt_writer *out)
{
    size_t header = header_bytes(seal->is_client);
    rt_bytes plain = {out->data + header, out->bits / 8 - header};
    rt_encrypt(seal->send_key, seal->sent++, (rt_bytes){0}, plain, out->data + header);
    return (rt_bytes){out->data, out->bits / 8 + RT_TAG_BYTES};
}

rt_opened rt_seal_open(rt_seal *seal, rt_link *link, rt_bytes packet,
                       uint8_t space[RT_MAX_DATAGRAM_BYTES], rt_bytes *plain)
{
    size_t header = header_bytes(!seal->is_client);
    if (packet.size <= header + RT_TAG_BYTES || packet.size > RT_MAX_DATAGRAM_BYTES)
        return RT_OPENED_NOT;
    uint64_t low = (packet.data[0] & 127U) << 8 | packet.data[header - 1];
    uint64_t expected = seal->arrivals.expected;
    uint64_t least = expected - RT_MIN(expected, RT_ARRIVALS_BITS);
    uint64_t counter = least + ((low - least) & (COUNTER_RANGE - 1));
    rt_bytes sealed = {packet.data + header, packet.size - header};
    if (!rt_arrivals_is_new(&seal->arrivals, counter) ||
        !rt_decrypt(seal->receive_key, counter, (rt_bytes){0}, sealed, space))
        return RT_OPENED_NOT;
    *plain = (rt_bytes){space, sealed.size - RT_TAG_BYTES};
    rt_link_count(link, &seal->arrivals, counter);
    return counter < expected ? RT_OPENED_LATE : RT_OPENED_NEWEST;
}
