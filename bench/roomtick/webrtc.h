/* Gives a native WebSocket client the channel that a browser has. */
#ifndef BENCH_WEBRTC_H
#define BENCH_WEBRTC_H

#include "net/swarm.h"

/* Before the member's first turn. The server is on IPv4. */
void webrtc_attach(rt_swarm *swarm, rt_swarm_member *member);
/* Before each of its turns. */
void webrtc_serve(rt_swarm_member *member, uint64_t now_us);
bool webrtc_is_used(const rt_client *client);

#endif
