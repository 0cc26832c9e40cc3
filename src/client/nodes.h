/* Which node of a cluster a client dials. After a failure it goes round: the spare nodes that the
 * server has named, and then the program's own URL. A NULL `rt_nodes` knows only that URL. */
#ifndef RT_CLIENT_NODES_H
#define RT_CLIENT_NODES_H

#include "client/wire.h"

typedef struct rt_nodes rt_nodes; /* release with free() */

/* These take the bytes of a REDIRECT and of a NODES notice. */
void rt_nodes_go_to(rt_nodes **nodes, rt_bytes url);
void rt_nodes_take_spares(rt_nodes **nodes, rt_bytes urls);
/* False once it has been round, and is back at the program's URL. */
bool rt_nodes_try_next(rt_nodes *nodes);
bool rt_nodes_is_elsewhere(const rt_nodes *nodes);
/* Before each dial. */
void rt_nodes_aim(rt_nodes *nodes, rt_wire *wire);

#endif
