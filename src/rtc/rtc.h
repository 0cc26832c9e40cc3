/* A worker's end of WebRTC: ICE-lite, DTLS and SCTP for any number of data channels. Offers and
 * datagrams go in; answers, datagrams and events come out. It opens no socket itself.
 *
 * A channel has one path: the first from which a check comes with its credentials. The handshake
 * then proves that the client is there, and a client that moves needs a new channel. */
#ifndef RT_RTC_RTC_H
#define RT_RTC_RTC_H

#include "base/bits.h"
#include "net/address.h"
#include "net/listen.h"

typedef struct rt_rtc rt_rtc;
typedef struct rt_rtc_channel rt_rtc_channel;

typedef enum rt_rtc_event {
    RT_RTC_OPENED,
    RT_RTC_MESSAGE,
    RT_RTC_ACKNOWLEDGED, /* packets have got through both ways, even if the page is busy */
    RT_RTC_ENDED,        /* its owner should close it */
} rt_rtc_event;

typedef struct rt_rtc_desc {
    uint32_t route;
    const rt_listeners *listeners; /* it names the addresses of its route's sockets */
    const char *advertised_host;   /* may be NULL; must outlive it */
    uint64_t *dropped;             /* counts what was forged, repeated or meaningless */
    void *context;
    void (*send)(void *context, const rt_address *to, rt_bytes bytes);
    /* Has what comes by this path given to rt_rtc_datagram. Gives a handle, or -1 if it cannot. */
    int (*claim)(void *context, const rt_address *path);
    void (*release)(void *context, int handle);
    /* Only from rt_rtc_datagram and rt_rtc_run. It may close any channel. */
    void (*event)(void *context, void *owner, rt_rtc_event event, rt_bytes message);
} rt_rtc_desc;

/* NULL in a build without usrsctp. The libraries start with the first offer. */
rt_rtc *rt_rtc_create(const rt_rtc_desc *desc);
/* Its channels must have been closed. */
void rt_rtc_destroy(rt_rtc *rtc);

/* Whether it is worth asking a client from this network for an offer. */
bool rt_rtc_may_be_reached(const rt_rtc *rtc, uint64_t network);
/* Appends the answer to an offer as in sdp.h, or gives NULL. It is for the owner to give up on a
 * channel that does not open. */
rt_rtc_channel *rt_rtc_open(rt_rtc *rtc, void *owner, uint64_t network, rt_bytes offer,
                            rt_writer *answer);
void rt_rtc_send(rt_rtc_channel *channel, rt_bytes message);
void rt_rtc_close(rt_rtc_channel *channel);

/* Whether a datagram starts as STUN's requests or DTLS do (RFC 7983). None of Roomtick's own does.
 */
static inline bool rt_is_rtc_datagram(rt_bytes bytes)
{
    return bytes.size > 0 && (bytes.data[0] == 0 || (bytes.data[0] >= 20 && bytes.data[0] < 64));
}

void rt_rtc_datagram(rt_rtc *rtc, const rt_address *from, rt_bytes bytes);
/* Runs the timers that are due, and gives when to call it next if nothing else happens. */
uint64_t rt_rtc_run(rt_rtc *rtc, uint64_t now_us);

#endif
