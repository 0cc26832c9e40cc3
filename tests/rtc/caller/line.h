/* A server's end of WebRTC and one caller, joined in memory. */
#ifndef RT_TESTS_RTC_LINE_H
#define RT_TESTS_RTC_LINE_H

#include "base/queue.h"
#include "rtc/caller/caller.h"
#include "rtc/rtc.h"

typedef struct test_line {
    rt_rtc *rtc;
    rt_rtc_channel *channel; /* NULL once it has ended */
    caller caller;
    rt_address address;        /* the caller's */
    rt_queue up, down;         /* datagrams under way, as blobs */
    rt_queue served, answered; /* messages that the server and the caller have had, as blobs */
    uint64_t dropped;
    uint32_t paths, acknowledgements;
    bool is_open;
} test_line;

extern test_line line;

/* Exchanges the offer and the answer. Unless it is NULL, `edit` may change the offer's text. */
void line_offer(void (*edit)(char *offer));
/* Delivers the oldest datagram each way; false if there was none. */
bool line_step(void);
void line_settle(void);
/* Offers, checks and settles. */
void line_open(void);
/* Ends the channel. The server lasts. */
void line_close(void);

#endif
