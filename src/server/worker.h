/* A worker: a process that runs game code. It drives one host from sockets and the clock. */
#ifndef RT_SERVER_WORKER_H
#define RT_SERVER_WORKER_H

#include "net/listen.h"
#include "server/host.h"
#include "server/library.h"

typedef struct rt_worker_desc {
    rt_host_desc host;             /* but for `io` */
    const rt_listeners *listeners; /* it uses the UDP sockets of its route */
    const rt_library *libraries;
    uint32_t library_count;
    const char *data_dir;
    int channel; /* for memos */
    int chute;   /* for WebSockets */
    int vault;
    rt_proxies proxies;
    const struct rt_server_desc *server; /* for what it says of WebRTC */
} rt_worker_desc;

/* Runs until it is told to stop or the supervisor has gone. Gives the status to exit with. */
int rt_worker_run(const rt_worker_desc *desc);

#endif
