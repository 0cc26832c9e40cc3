/* The datagrams that need no connection, which the supervisor answers as well as a host. */
#ifndef RT_SERVER_USHER_H
#define RT_SERVER_USHER_H

#include "lobby/lobby.h"
#include "server/host.h"

enum { RT_COOKIE_EPOCH_US = 10000000 };

/* 0 for bytes that are too few to be any. */
uint8_t rt_packet_kind_of(rt_bytes packet);

void rt_make_cookie(const uint8_t seed[RT_KEY_BYTES], const rt_address *from, uint64_t epoch,
                    uint8_t cookie[RT_TAG_BYTES]);
/* Sends the client to the host with this route and seed. */
rt_gate_packet rt_make_gate(const rt_key_pair *key, uint32_t route,
                            const uint8_t seed[RT_KEY_BYTES], uint64_t now_us,
                            const rt_address *from, const rt_knock_packet *knock);
/* From the lasting key, so that it still holds after a restart. */
rt_reset_packet rt_make_reset(const rt_key_pair *key, const uint8_t id[RT_CONNECTION_ID_BYTES]);

typedef struct rt_usher {
    const rt_key_pair *key;
    const rt_lobby *lobby;
    uint8_t seeds[RT_ROUTES][RT_KEY_BYTES]; /* of the hosts */
    void (*send)(void *context, const rt_address *to, rt_bytes bytes);
    void *context;
} rt_usher;

/* Takes a datagram whose route names no host. False if it was meaningless. */
bool rt_usher_datagram(const rt_usher *usher, uint64_t now_us, const rt_address *from,
                       rt_bytes bytes);
/* Tells a dead host's UDP clients to dial again, and clears what its board says of the present. */
void rt_usher_clear_board(const rt_usher *usher, rt_board *board);

#endif
