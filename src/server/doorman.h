/* Accepts TCP connections and, by a look at the head of each one's first request, tells WebSockets
 * from the rest, and refuses a head that is too long. It reads nothing, so whoever gets a socket
 * sees the whole request. */
#ifndef RT_SERVER_DOORMAN_H
#define RT_SERVER_DOORMAN_H

#include "net/idlers.h"
#include "net/listen.h"

/* `place` is the N of a WebSocket's /connect?to=N, or 0. */
typedef void rt_socket_handler(void *context, int socket, bool is_websocket, uint32_t place);

typedef struct rt_doorman {
    int poller; /* readable when there is something to do */
    int timer;
    const rt_listeners *listeners;
    RT_ARRAY(uint8_t) patience_s; /* by socket: how much longer it may stay silent; 0 for none */
    rt_idlers silent;
    bool timer_is_set;
    bool paused; /* out of files */
} rt_doorman;

bool rt_doorman_init(rt_doorman *doorman, const rt_listeners *listeners);
void rt_doorman_free(rt_doorman *doorman);
/* Never blocks. The handler owns the sockets that it is given. True if more is waiting. */
bool rt_doorman_serve(rt_doorman *doorman, rt_socket_handler *handle, void *context);

#endif
