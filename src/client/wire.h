/* The client's core does no I/O. A platform (sockets, a browser, the simulator) gives it a wire,
 * tells it what arrives, and calls rt_client_update. Times are microseconds on any steady clock
 * that is above zero. */
#ifndef RT_CLIENT_WIRE_H
#define RT_CLIENT_WIRE_H

#include "link/noise.h"

#include <roomtick/client.h>

struct rt_schema;

enum {
    RT_EVERY_PATH = -1,
    /* These two are only for a wire that `has_channel`, beside its WebSocket. */
    RT_CHANNEL_PATH = -2, /* a message on the WebRTC channel, which may be lost */
    /* Sent without bytes, it asks for a new channel, whose offer is then reported as data. Sent
     * with bytes, it is the answer. This alone is sent from rt_client_wire_data too. */
    RT_SIGNAL_PATH = -3,
};

/* The core calls these only from rt_client_update and rt_client_destroy. */
typedef struct rt_wire {
    void *context;
    bool has_udp, has_websocket, has_channel;
    uint32_t paths; /* the server's addresses: at least one */
    bool has_key;
    uint8_t key[RT_KEY_BYTES];
    uint64_t nonce; /* random, and new for each client */

    /* UDP opens every path at once. A WebSocket opens the given one, at /connect?to=PLACE, and
     * then reports back. */
    void (*open)(void *context, rt_transport transport, uint32_t path, uint32_t place);
    /* Nothing more may be reported of what was open. */
    void (*shut)(void *context);
    /* One datagram or one binary message. False if a WebSocket cannot take it yet. */
    bool (*send)(void *context, int32_t path, rt_bytes bytes);
    void (*destroy)(void *context); /* may be NULL */
    /* While nothing is open: from now on, dial this node of a cluster, or for "" the program's own
     * URL. It may change the transports and paths. False if the URL is of no use. May be NULL. */
    bool (*aim)(void *context, const char *url, struct rt_wire *wire);

    /* If not NULL, the desc's schema, parsed already: many clients share it, and it outlives them.
     */
    const struct rt_schema *schema;
} rt_wire;

/* `desc->url` is the platform's business. On failure the wire is not destroyed. */
rt_client *rt_client_create(const rt_client_desc *desc, const rt_wire *wire, rt_error *error);
void *rt_client_wire_context(const rt_client *client);

/* These run no callbacks. */
void rt_client_wire_opened(rt_client *client, uint64_t now_us);
void rt_client_wire_data(rt_client *client, uint64_t now_us, int32_t path, rt_bytes bytes);
void rt_client_wire_failed(rt_client *client, uint64_t now_us, const char *detail);

/* Dials, runs callbacks, moves the state to the present and sends. */
rt_status rt_client_update(rt_client *client, uint64_t now_us);
/* Leaves, and runs no callback from now on. */
void rt_client_abandon(rt_client *client);
/* When an update is next needed even if nothing arrives; RT_NEVER once closed. */
uint64_t rt_client_deadline(const rt_client *client);

#endif
