/* JSON arrays over WebSocket, as BrowserQuest's client speaks them. */
#ifndef RT_DIALECTS_ARRAYS_H
#define RT_DIALECTS_ARRAYS_H

#include "dialects/dialect.h"

enum {
    RT_MAX_ARRAY_CONNECTIONS = 10000,
    RT_MAX_ARRAY_BYTES = 64 * 1024,        /* of a client's message */
    RT_MAX_BATCH_BYTES = 32000,            /* a longer queue leaves as several */
    RT_MAX_ARRAY_QUEUE_BYTES = 512 * 1024, /* that wait for one client */
    RT_MAX_ARRAYS_PER_S = 500,             /* from one client */
};

typedef struct rt_arrays rt_arrays;
typedef struct rt_arrays_guest rt_arrays_guest; /* one connection */

/* These are called only from rt_arrays_run and rt_arrays_destroy. */
typedef struct rt_arrays_io {
    void *context;
    /* One text message. False asks for no more until rt_arrays_writable. It may call
     * rt_arrays_closed. */
    bool (*send)(void *context, int socket, rt_bytes text);
    /* Nothing more may be reported of the socket. */
    void (*close)(void *context, int socket);
} rt_arrays_io;

/* NULL, and why, for a game without numbered messages. */
rt_arrays *rt_arrays_create(const rt_dialect_desc *desc, const rt_arrays_io *io, rt_error *error);
void rt_arrays_destroy(rt_arrays *arrays);

rt_arrays_guest *rt_arrays_opened(rt_arrays *arrays, int socket, uint64_t network);
/* A client of the dispatcher is told where to play, by the Host header that it sent, and no more.
 */
rt_arrays_guest *rt_arrays_dispatch(rt_arrays *arrays, int socket, const char *host_header);
void rt_arrays_text(rt_arrays_guest *guest, rt_bytes piece, bool is_last);
void rt_arrays_writable(rt_arrays_guest *guest);
void rt_arrays_closed(rt_arrays_guest *guest);

/* The body of /status. Release with free(). */
char *rt_arrays_status(const rt_arrays *arrays);

/* Does all that is due. */
void rt_arrays_run(rt_arrays *arrays);
uint64_t rt_arrays_deadline(const rt_arrays *arrays);

#endif
