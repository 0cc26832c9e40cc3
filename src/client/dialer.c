#include "client/dialer.h"

#include "link/units.h"

#include <sodium.h>

enum { LEAST_RESEND_US = 10000, RESEND_US = 200000, QUICK_SENDS = 5 };

void rt_dialer_start(rt_dialer *dialer, const rt_wire *wire, uint32_t place)
{
    RT_ASSERT(sodium_init() >= 0, "libsodium cannot start");
    *dialer = (rt_dialer){.path = RT_EVERY_PATH};
    dialer->knock = (rt_knock_packet){.kind = RT_PACKET_KNOCK, .version = RT_PROTOCOL_VERSION};
    if (place < RT_ROUTES)
        dialer->knock.route = (uint8_t)place;
    else
        memcpy(dialer->knock.hint, &place, sizeof dialer->knock.hint);
    randombytes_buf(dialer->knock.nonce, sizeof dialer->knock.nonce);
    memcpy(dialer->knock.key_start, wire->key, sizeof dialer->knock.key_start);
}

rt_bytes rt_dialer_due(rt_dialer *dialer, uint64_t now_us)
{
    if (dialer->stage == RT_DIAL_DONE || now_us < dialer->resend_us)
        return (rt_bytes){0};
    uint64_t wait_us = dialer->rtt_us && dialer->sends < QUICK_SENDS
                           ? (2 * (uint64_t)dialer->rtt_us + LEAST_RESEND_US) << dialer->sends++
                           : RESEND_US;
    dialer->resend_us = now_us + RT_MIN(wait_us, RESEND_US);
    return dialer->stage == RT_DIAL_KNOCKING ? RT_BYTES_OF(dialer->knock)
                                             : RT_BYTES_OF(dialer->hello);
}

static rt_reason greet(rt_dialer *dialer, const rt_wire *wire, int32_t path,
                       const rt_gate_packet *gate)
{
    if (memcmp(gate->nonce, dialer->knock.nonce, sizeof gate->nonce) != 0)
        return RT_REASON_NONE;
    if (gate->version != RT_PROTOCOL_VERSION)
        return RT_REASON_INCOMPATIBLE;
    if (wire->has_key && memcmp(gate->key, wire->key, RT_KEY_BYTES) != 0)
        return RT_REASON_WRONG_KEY;

    dialer->hello = (rt_hello_packet){.kind = RT_PACKET_HELLO, .route = gate->route};
    memcpy(dialer->hello.cookie, gate->cookie, sizeof gate->cookie);
    rt_key_pair ephemeral;
    rt_key_pair_init(&ephemeral, NULL);
    rt_handshake_start(&dialer->noise, gate->cookie, gate->key);
    uint8_t padding[RT_HELLO_PADDING_BYTES] = {0};
    bool written =
        rt_noise_write(&dialer->noise, &ephemeral, RT_BYTES_OF(padding), dialer->hello.noise);
    sodium_memzero(&ephemeral, sizeof ephemeral);
    dialer->stage = RT_DIAL_GREETING;
    dialer->path = path;
    dialer->resend_us = dialer->sends = 0;
    return written ? RT_REASON_NONE : RT_REASON_WRONG_KEY;
}

static void finish(rt_dialer *dialer, const rt_welcome_packet *packet)
{
    rt_noise noise = dialer->noise;
    rt_welcome welcome;
    if (rt_noise_read(&noise, NULL, RT_BYTES_OF(packet->noise), (uint8_t *)&welcome)) {
        dialer->seal = (rt_seal){.is_client = true};
        rt_noise_split(&noise, dialer->seal.send_key, dialer->seal.receive_key);
        memcpy(dialer->seal.id, welcome.id, sizeof welcome.id);
        memcpy(dialer->reset_token, welcome.reset_token, sizeof welcome.reset_token);
        sodium_memzero(&dialer->noise, sizeof dialer->noise);
        dialer->stage = RT_DIAL_DONE;
    }
    sodium_memzero(&noise, sizeof noise);
}

static bool is_packet(rt_bytes packet, rt_packet_kind kind, size_t size)
{
    return packet.size == size && packet.data[0] == kind;
}

rt_reason rt_dialer_receive(rt_dialer *dialer, const rt_wire *wire, int32_t path, rt_bytes packet)
{
    if (dialer->stage == RT_DIAL_KNOCKING)
        return is_packet(packet, RT_PACKET_GATE, sizeof(rt_gate_packet))
                   ? greet(dialer, wire, path, (const rt_gate_packet *)packet.data)
                   : RT_REASON_NONE;
    if (is_packet(packet, RT_PACKET_WELCOME, sizeof(rt_welcome_packet)))
        finish(dialer, (const rt_welcome_packet *)packet.data);
    const rt_refuse_packet *refusal = (const rt_refuse_packet *)packet.data;
    bool refused = is_packet(packet, RT_PACKET_REFUSE, sizeof *refusal) &&
                   memcmp(refusal->cookie, dialer->hello.cookie, sizeof refusal->cookie) == 0;
    return refused ? refusal->reason : RT_REASON_NONE;
}

bool rt_dialer_is_reset(const rt_dialer *dialer, rt_bytes packet)
{
    return is_packet(packet, RT_PACKET_RESET, sizeof(rt_reset_packet)) &&
           sodium_memcmp(packet.data + 1, dialer->reset_token, RT_TAG_BYTES) == 0;
}
