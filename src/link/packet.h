/* The datagrams. In those from a client, byte 1 is the route: the worker that should get
 * them, counted from 1, or 0 for the supervisor.
 *
 *   KNOCK    client  1, route, version, nonce (8), start of the wanted key (4), hint (2),
 *                    zeros up to 64
 *   GATE     server  2, version, nonce (8), cookie (16), the server's key (32), route
 *   HELLO    client  3, route, cookie (16), Noise message 1 with 8 zeros as its payload
 *   WELCOME  server  4, Noise message 2 with the connection's id (7) and reset token (16)
 *   REFUSE   server  5, cookie (16), reason
 *   RESET    server  6, the reset token of the unknown id that it was sent
 *   sealed   client  128 + counter's bits 8-14, id (7), counter's bits 0-7, ciphertext and tag
 *   sealed   server  128 + counter's bits 8-14, counter's bits 0-7, ciphertext and tag
 *
 * No answer is larger than its request, and the server keeps nothing until a cookie has shown that
 * the client's address is its own. The Noise prologue is "roomtick", the version and the cookie. */
#ifndef RT_LINK_PACKET_H
#define RT_LINK_PACKET_H

#include "link/link.h"
#include "link/noise.h"

#include <roomtick/common.h>

typedef enum rt_packet_kind {
    RT_PACKET_KNOCK = 1,
    RT_PACKET_GATE,
    RT_PACKET_HELLO,
    RT_PACKET_WELCOME,
    RT_PACKET_REFUSE,
    RT_PACKET_RESET,
    RT_PACKET_SEALED = 128,
} rt_packet_kind;

enum { RT_CONNECTION_ID_BYTES = 7, RT_NONCE_BYTES = 8, RT_HELLO_PADDING_BYTES = 8 };

typedef struct rt_knock_packet {
    uint8_t kind, route, version, nonce[RT_NONCE_BYTES], key_start[4], hint[2], padding[47];
} rt_knock_packet;

typedef struct rt_gate_packet {
    uint8_t kind, version, nonce[RT_NONCE_BYTES], cookie[RT_TAG_BYTES], key[RT_KEY_BYTES], route;
} rt_gate_packet;

typedef struct rt_hello_packet {
    uint8_t kind, route, cookie[RT_TAG_BYTES],
        noise[RT_NOISE_OVERHEAD_BYTES + RT_HELLO_PADDING_BYTES];
} rt_hello_packet;

typedef struct rt_welcome {
    uint8_t id[RT_CONNECTION_ID_BYTES], reset_token[RT_TAG_BYTES];
} rt_welcome;

typedef struct rt_welcome_packet {
    uint8_t kind, noise[RT_NOISE_OVERHEAD_BYTES + sizeof(rt_welcome)];
} rt_welcome_packet;

typedef struct rt_refuse_packet {
    uint8_t kind, cookie[RT_TAG_BYTES], reason;
} rt_refuse_packet;

typedef struct rt_reset_packet {
    uint8_t kind, token[RT_TAG_BYTES];
} rt_reset_packet;

void rt_handshake_start(rt_noise *noise, const uint8_t cookie[RT_TAG_BYTES],
                        const uint8_t server_key[RT_KEY_BYTES]);

/* One end's keys and counters. */
typedef struct rt_seal {
    uint8_t send_key[RT_KEY_BYTES], receive_key[RT_KEY_BYTES];
    uint8_t id[RT_CONNECTION_ID_BYTES];
    bool is_client;
    uint64_t sent;
    rt_arrivals arrivals;
} rt_seal;

/* Empties `out` and leaves room for the header. Append the plaintext, then seal. */
void rt_seal_begin(const rt_seal *seal, rt_writer *out);
rt_bytes rt_seal_end(rt_seal *seal, rt_writer *out);

typedef enum rt_opened { RT_OPENED_NOT, RT_OPENED_LATE, RT_OPENED_NEWEST } rt_opened;

/* Gives RT_OPENED_NOT for a forged or repeated packet. Keeps the link's `incoming_loss`. */
rt_opened rt_seal_open(rt_seal *seal, rt_link *link, rt_bytes packet,
                       uint8_t space[RT_MAX_DATAGRAM_BYTES], rt_bytes *plain);

#endif
