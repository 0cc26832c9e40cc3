/* A server's UDP sockets, read and written in batches. */
#ifndef RT_NET_DATAGRAMS_H
#define RT_NET_DATAGRAMS_H

#include "base/bits.h"
#include "net/address.h"

typedef struct rt_datagrams rt_datagrams;
typedef void rt_datagram_handler(void *context, const rt_address *from, rt_bytes bytes);

typedef void rt_batch_preview(void *context, const rt_bytes *packets, uint32_t count);

rt_datagrams *rt_datagrams_create(void);
/* From now on it is shown each batch before the handler is given the first of it. */
void rt_datagrams_preview(rt_datagrams *datagrams, rt_batch_preview *preview, void *context);
void rt_datagrams_destroy(rt_datagrams *datagrams);

/* Reads one batch, and gives how many it held; `more` says whether it was full. */
uint32_t rt_datagrams_receive(rt_datagrams *datagrams, int socket, rt_datagram_handler *handle,
                              void *context, bool *more);
/* The address that the datagram was sent to, as text. */
void rt_name_local_end(const rt_address *address, char *host, size_t capacity);
/* A socket on the same port that gets all that comes by this path from now on, or -1. Answer by
 * `path`, so that sending stays in batches. */
int rt_open_path_socket(const rt_address *path);
/* Whether a datagram has come by the path: to the shared socket or to the path's own. */
bool rt_shares_path(const rt_address *path, const rt_address *from);
/* Sent by the next flush at the latest. What the kernel has no room for is lost. */
void rt_datagrams_send(rt_datagrams *datagrams, const rt_address *to, rt_bytes bytes);
void rt_datagrams_flush(rt_datagrams *datagrams);

#endif
