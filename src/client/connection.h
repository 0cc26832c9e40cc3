/* A client's link to the server, and how it gets one. */
#ifndef RT_CLIENT_CONNECTION_H
#define RT_CLIENT_CONNECTION_H

#include "client/dialer.h"
#include "client/nodes.h"
#include "client/shaper.h"
#include "link/units.h"

typedef enum rt_link_stage {
    RT_LINK_DOWN, /* waiting to dial */
    RT_LINK_DIALING,
    RT_LINK_JOINING,
    RT_LINK_SEATED,
} rt_link_stage;

typedef struct rt_connection {
    rt_wire wire;
    rt_link_stage stage;
    rt_transport transport;
    uint32_t way;   /* which transport and address is being tried, or last worked */
    uint32_t place; /* what it dials: see units.h */
    uint32_t attempts, refusals, redirects; /* since it was last seated */
    uint64_t dial_us, give_up_us, maintained_us;
    uint64_t farewell_us;  /* until when it dials to repeat a goodbye that was not answered */
    uint32_t known_rtt_us; /* of the last link; 0 for none */
    bool failed, blocked;
    bool fell_silent; /* which is how it has failed */
    bool is_heard;    /* the lobby has left this link waiting */
    bool redirected;  /* it has failed only in that it must dial again */
    char failure[RT_MAX_DETAIL_BYTES + 1];
    rt_nodes *nodes; /* NULL until the server names another */
    rt_link link;
    rt_dialer dialer;
    rt_writer packet;
    rt_conditions conditions;
    rt_shaper incoming, outgoing;
} rt_connection;

void rt_connection_receive_held(rt_client *client);
/* Dials, or gives up a connection that has failed or fallen silent. */
void rt_connection_maintain(rt_client *client);
void rt_connection_flush(rt_client *client);
void rt_connection_shut(rt_client *client);
void rt_connection_free(rt_client *client);
uint64_t rt_connection_deadline(const rt_client *client);

/* Whether it is on UDP. */
bool rt_has_datagrams(const rt_client *client);

#endif
