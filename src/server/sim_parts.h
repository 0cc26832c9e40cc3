/* What the simulator's files call in each other. */
#ifndef RT_SERVER_SIM_PARTS_H
#define RT_SERVER_SIM_PARTS_H

#include "server/sim.h"

/* sim.c: the network, and the clients on it */
void rt_sim_send_datagram(void *context, const rt_address *to, rt_bytes bytes);
uint64_t rt_sim_network_of(const void *address);
bool rt_sim_send_stream(rt_sim *sim, int stream, rt_bytes bytes);
void rt_sim_close_stream(rt_sim *sim, int stream);

/* sim_node.c: the lobby and the workers */
void rt_sim_start_node(rt_sim *sim);
void rt_sim_free_node(rt_sim *sim);
/* Runs all that is due, and replaces the workers that have died. */
void rt_sim_settle_node(rt_sim *sim);
uint64_t rt_sim_node_deadline(const rt_sim *sim);

#endif
