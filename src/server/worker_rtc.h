/* Joins a worker's host, its sockets and its end of WebRTC. */
#ifndef RT_SERVER_WORKER_RTC_H
#define RT_SERVER_WORKER_RTC_H

#include "net/datagrams.h"
#include "server/peer_channel.h"
#include "server/worker.h"

/* Added to a socket's number in the poller, if only one channel's datagrams come there. */
#define RT_CHANNEL_SOCKET_TAG ((uint64_t)1 << 32)

/* Set the first three. It must not move. */
typedef struct rt_worker_rtc {
    rt_datagrams *datagrams;
    const uint64_t *now_us;
    int poller;
    rt_rtc *rtc; /* NULL if there is no WebRTC */
    rt_channel_io io;
    uint64_t paid_until_us; /* by the invitations so far */
} rt_worker_rtc;

/* Gives what the host's desc needs, which is NULL if there is no WebRTC. */
const rt_channel_io *rt_worker_rtc_start(rt_worker_rtc *self, const rt_worker_desc *desc);
/* Reads a batch from a channel's socket, as rt_datagrams_receive does. */
uint32_t rt_worker_rtc_read(rt_worker_rtc *self, int socket, bool *more);

#endif
