/* A gateway: a process that holds one dialect's port, and runs the game's adapter for it. */
#ifndef RT_SERVER_GATEWAY_H
#define RT_SERVER_GATEWAY_H

#include "dialects/dialect.h"
#include "net/listen.h"
#include "server/library.h"

/* What a gateway shows to the supervisor. */
typedef struct rt_gateway_board {
    rt_dialect_stats stats;
    volatile uint32_t beat; /* 0 until it serves */
    volatile bool is_waiting;
    rt_error failure; /* why it could not start */
} rt_gateway_board;

typedef struct rt_gateway_desc {
    const rt_dialect_port *port;
    const rt_listeners *listeners, *dispatcher;
    const rt_library *library;
    const char *advertised_host; /* may be NULL */
    rt_proxies proxies;
    uint32_t workers;
    int chute; /* trunks come down it. It is sent a byte once the gateway serves. */
    rt_gateway_board *board;
    const uint8_t *public_key;
} rt_gateway_desc;

/* Runs until the chute ends. Gives the status to exit with. */
int rt_gateway_run(const rt_gateway_desc *desc);

/* A dialect on its sockets, which it has the poller watch with themselves as the events' data. */
typedef struct rt_front {
    const char *adapter_symbol;
    void *(*create)(const rt_gateway_desc *gateway, const rt_dialect_desc *dialect, int poller,
                    rt_error *error);
    /* True if there is more to do at once. */
    bool (*service)(void *front, int socket, uint32_t events);
    /* Does what is due, and gives when the next thing is. */
    uint64_t (*run)(void *front, uint64_t now_us);
    void (*close)(void *front);
} rt_front;

extern const rt_front rt_arrays_front, rt_dimension_front;

#endif
