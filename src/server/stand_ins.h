/* A gateway's clients, each of which stands in for a foreign one. They reach the workers over
 * trunks, and other nodes over UDP, and resume like any client when a worker dies or a room moves.
 */
#ifndef RT_SERVER_STAND_INS_H
#define RT_SERVER_STAND_INS_H

#include "dialects/dialect.h"
#include "link/noise.h"

typedef struct rt_stand_ins rt_stand_ins;

/* Trunks are watched by the poller, with the socket as the event's data. `key` is the server's
 * public one. */
rt_stand_ins *rt_stand_ins_create(int poller, uint32_t workers, const rt_schema *schema,
                                  const uint8_t key[RT_KEY_BYTES]);
rt_client_source rt_stand_ins_source(rt_stand_ins *all);

/* In place of that worker's last one. */
void rt_stand_ins_adopt_trunk(rt_stand_ins *all, uint32_t route, int socket);
/* False if the socket is no trunk. */
bool rt_stand_ins_service(rt_stand_ins *all, int socket);

/* Sets the time that the source tells. */
void rt_stand_ins_set_time(rt_stand_ins *all, uint64_t now_us);
/* Updates the clients that are due, and writes to the trunks. */
void rt_stand_ins_run(rt_stand_ins *all);
uint64_t rt_stand_ins_deadline(const rt_stand_ins *all);

#endif
