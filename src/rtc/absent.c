/* Takes the place of this folder in a build without usrsctp. With no endpoint, the rest is idle. */
#include "rtc/rtc.h"

#include "base/heap.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"
/* NOLINTBEGIN(misc-unused-parameters) */

rt_rtc *rt_rtc_create(const rt_rtc_desc *desc)
{
    return NULL;
}

void rt_rtc_destroy(rt_rtc *rtc)
{
}

bool rt_rtc_may_be_reached(const rt_rtc *rtc, uint64_t network)
{
    return false;
}

rt_rtc_channel *rt_rtc_open(rt_rtc *rtc, void *owner, uint64_t network, rt_bytes offer,
                            rt_writer *answer)
{
    return NULL;
}

void rt_rtc_send(rt_rtc_channel *channel, rt_bytes message)
{
}

void rt_rtc_close(rt_rtc_channel *channel)
{
}

void rt_rtc_datagram(rt_rtc *rtc, const rt_address *from, rt_bytes bytes)
{
}

uint64_t rt_rtc_run(rt_rtc *rtc, uint64_t now_us)
{
    return RT_NEVER;
}

/* NOLINTEND(misc-unused-parameters) */
