/* Data channels (RFC 8831) on usrsctp: to each client one association with one stream, whose
 * messages are binary, unordered and never sent again. Both ends have agreed on that stream
 * beforehand, so there is no opening message (RFC 8832).
 *
 * usrsctp searches its addresses and sockets one by one, so all associations share one of each.
 * They differ in the remote port, which is made up here, and changed in each packet on its way.
 * The library's state is the process's: use it from one thread. */
#ifndef RT_RTC_SCTP_H
#define RT_RTC_SCTP_H

#include "base/bits.h"
#include "base/index.h"

enum { RT_SCTP_TIMERS_EVERY_US = 50000 };

typedef struct rt_sctp rt_sctp;

/* Zero has not begun. It must not move. */
typedef struct rt_association {
    rt_indexed by_port;
    uint32_t own_tag;
    uint16_t their_port;
} rt_association;

typedef enum rt_sctp_event {
    RT_SCTP_OPENED,
    RT_SCTP_MESSAGE,
    RT_SCTP_ACKNOWLEDGED, /* packets have got through both ways */
    RT_SCTP_DROPPED,      /* something came that is no message of the channel's */
    RT_SCTP_ENDED,
} rt_sctp_event;

typedef struct rt_sctp_callbacks {
    void (*send)(rt_association *association, rt_bytes packet);
    /* Only from rt_sctp_report. It may end any association. */
    void (*event)(rt_association *association, rt_sctp_event event, rt_bytes message);
} rt_sctp_callbacks;

/* NULL if usrsctp cannot start. */
rt_sctp *rt_sctp_create(rt_sctp_callbacks callbacks);
/* Its associations must have been ended. */
void rt_sctp_destroy(rt_sctp *sctp);

/* Sends the INIT. False if there are 65,535 associations already. */
bool rt_sctp_begin(rt_sctp *sctp, rt_association *association, uint16_t their_port);
/* Aborts it, if it has begun. */
void rt_sctp_end(rt_sctp *sctp, rt_association *association);

/* Changes the packet. Its checksum is not checked, as DTLS has done better. */
void rt_sctp_receive(rt_sctp *sctp, rt_association *association, uint8_t *packet, size_t size);
/* The message is lost if too much is under way. */
void rt_sctp_send(rt_sctp *sctp, const rt_association *association, rt_bytes message);
/* Call every RT_SCTP_TIMERS_EVERY_US while there are associations. */
void rt_sctp_run_timers(uint64_t now_us);
/* Tells of what the calls above have brought. */
void rt_sctp_report(rt_sctp *sctp);

#endif
