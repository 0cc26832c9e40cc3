/* The client's side of UDP: the handshake, and then opening what the server sends. */
#ifndef RT_CLIENT_DIALER_H
#define RT_CLIENT_DIALER_H

#include "client/wire.h"
#include "link/packet.h"

typedef enum rt_dial_stage { RT_DIAL_KNOCKING, RT_DIAL_GREETING, RT_DIAL_DONE } rt_dial_stage;

typedef struct rt_dialer {
    rt_dial_stage stage;
    int32_t path;    /* the first that answered */
    uint32_t rtt_us; /* if its owner knows: a packet is then sent again sooner */
    uint32_t sends;  /* in this stage */
    uint64_t resend_us;
    rt_knock_packet knock;
    rt_hello_packet hello;
    rt_noise noise;
    rt_seal seal;
    uint8_t reset_token[RT_TAG_BYTES];
} rt_dialer;

void rt_dialer_start(rt_dialer *dialer, const rt_wire *wire, uint32_t place);
/* The handshake packet to send now, or none. */
rt_bytes rt_dialer_due(rt_dialer *dialer, uint64_t now_us);
/* Takes a packet during the handshake, and gives the reason if that cannot succeed.
 * RT_REASON_TIMEOUT asks to start again. */
rt_reason rt_dialer_receive(rt_dialer *dialer, const rt_wire *wire, int32_t path, rt_bytes packet);
/* Whether the server says that it does not know this connection. */
bool rt_dialer_is_reset(const rt_dialer *dialer, rt_bytes packet);

#endif
