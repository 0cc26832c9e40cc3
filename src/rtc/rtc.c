#include "rtc/rtc.h"

#include "base/heap.h"
#include "net/datagrams.h"
#include "rtc/candidates.h"
#include "rtc/dtls.h"
#include "rtc/sctp.h"
#include "rtc/stun.h"

#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>

enum { UFRAG_BYTES = 6, PASSWORD_BYTES = 16, BINDING_INDICATION = 0x11 };

struct rt_rtc_channel {
    rt_indexed by_path; /* once it has one */
    rt_rtc *rtc;
    void *owner;
    rt_address path;
    int handle; /* -1 until it has a path */
    uint16_t their_sctp_port;
    bool has_failed;
    rt_association association;
    rt_dtls dtls;
    rt_indexed by_username; /* from here on, what messages do not need */
    rt_alarm resend;        /* while it shakes hands */
    char password[2 * PASSWORD_BYTES + 1];
};

struct rt_rtc {
    rt_rtc_desc desc;
    rt_whereabouts whereabouts;
    rt_dtls_server *dtls;
    rt_sctp *sctp;
    uint8_t hash_key[crypto_shorthash_KEYBYTES];
    rt_index usernames, paths;
    rt_heap resends;
    uint64_t timers_us;
    rt_writer response;
};

static uint64_t key_of(const rt_rtc *rtc, rt_bytes bytes)
{
    uint64_t key;
    crypto_shorthash((uint8_t *)&key, bytes.data, bytes.size, rtc->hash_key);
    return key;
}

static uint64_t path_key(const rt_rtc *rtc, const rt_address *path)
{
    return key_of(rtc, (rt_bytes){path->bytes, RT_REMOTE_ADDRESS_BYTES});
}

static void tell(const rt_rtc_channel *channel, rt_rtc_event event, rt_bytes message)
{
    const rt_rtc_desc *desc = &channel->rtc->desc;
    desc->event(desc->context, channel->owner, event, message);
}

/* ---- Between the layers ---- */

static void send_datagram(rt_dtls *dtls, rt_bytes datagram)
{
    const rt_rtc_channel *channel = RT_CONTAINER(dtls, rt_rtc_channel, dtls);
    channel->rtc->desc.send(channel->rtc->desc.context, &channel->path, datagram);
}

/* Both ends send an INIT (RFC 8841). This one waits for the client's, which shows that the client
 * has the last of the handshake. */
static void take_packet(rt_dtls *dtls, uint8_t *bytes, size_t size)
{
    rt_rtc_channel *channel = RT_CONTAINER(dtls, rt_rtc_channel, dtls);
    rt_sctp *sctp = channel->rtc->sctp;
    if (!channel->association.by_port.key)
        channel->has_failed = !rt_sctp_begin(sctp, &channel->association, channel->their_sctp_port);
    if (!channel->has_failed)
        rt_sctp_receive(sctp, &channel->association, bytes, size);
}

static void send_packet(rt_association *association, rt_bytes packet)
{
    rt_dtls_send(&RT_CONTAINER(association, rt_rtc_channel, association)->dtls, packet);
}

static void take_event(rt_association *association, rt_sctp_event event, rt_bytes message)
{
    static const rt_rtc_event told[] = {[RT_SCTP_OPENED] = RT_RTC_OPENED,
                                        [RT_SCTP_MESSAGE] = RT_RTC_MESSAGE,
                                        [RT_SCTP_ACKNOWLEDGED] = RT_RTC_ACKNOWLEDGED,
                                        [RT_SCTP_ENDED] = RT_RTC_ENDED};
    const rt_rtc_channel *channel = RT_CONTAINER(association, rt_rtc_channel, association);
    if (event == RT_SCTP_DROPPED)
        ++*channel->rtc->desc.dropped;
    else
        tell(channel, told[event], message);
}

/* ---- Channels ---- */

rt_rtc *rt_rtc_create(const rt_rtc_desc *desc)
{
    rt_rtc *rtc = RT_NEW(rt_rtc, 1);
    rtc->desc = *desc;
    rtc->whereabouts.advertised_host = desc->advertised_host;
    rt_whereabouts_find(&rtc->whereabouts, desc->listeners, desc->route);
    randombytes_buf(rtc->hash_key, sizeof rtc->hash_key);
    return rtc;
}

void rt_rtc_destroy(rt_rtc *rtc)
{
    rt_sctp_destroy(rtc->sctp);
    rt_dtls_server_destroy(rtc->dtls);
    free((void *)rtc->usernames.buckets);
    free((void *)rtc->paths.buckets);
    free((void *)rtc->resends.items);
    free(rtc->response.data);
    free(rtc);
}

bool rt_rtc_may_be_reached(const rt_rtc *rtc, uint64_t network)
{
    return rt_may_be_reached(&rtc->whereabouts, network);
}

static bool start_libraries(rt_rtc *rtc)
{
    if (!rtc->dtls)
        rtc->dtls = rt_dtls_server_create((rt_dtls_callbacks){send_datagram, take_packet});
    if (!rtc->sctp)
        rtc->sctp = rt_sctp_create((rt_sctp_callbacks){send_packet, take_event});
    return rtc->dtls && rtc->sctp;
}

/* `text` has room for two digits a byte, and a zero. */
static void draw_digits(char *text, size_t bytes)
{
    uint8_t drawn[PASSWORD_BYTES];
    randombytes_buf(drawn, bytes);
    sodium_bin2hex(text, 2 * bytes + 1, drawn, bytes);
}

rt_rtc_channel *rt_rtc_open(rt_rtc *rtc, void *owner, uint64_t network, rt_bytes offer,
                            rt_writer *answer)
{
    rt_offer read;
    bool is_offer = rt_offer_read(offer, &read);
    *rtc->desc.dropped += !is_offer;
    if (!is_offer || !start_libraries(rtc))
        return NULL;
    rt_rtc_channel *channel = RT_NEW(rt_rtc_channel, 1);
    *channel = (rt_rtc_channel){.rtc = rtc,
                                .owner = owner,
                                .handle = -1,
                                .their_sctp_port = read.sctp_port,
                                .dtls.server = rtc->dtls};
    memcpy(channel->dtls.fingerprint, read.fingerprint, sizeof read.fingerprint);
    draw_digits(channel->password, PASSWORD_BYTES);

    char ufrag[RT_ROUTE_LETTERS + 2 * UFRAG_BYTES + 1];
    rt_write_route_letters(ufrag, rtc->desc.route);
    draw_digits(ufrag + RT_ROUTE_LETTERS, UFRAG_BYTES);
    char username[sizeof ufrag + RT_MAX_UFRAG_BYTES + 1];
    snprintf(username, sizeof username, "%s:%.*s", ufrag, (int)read.ufrag.size, read.ufrag.data);
    channel->by_username.key = key_of(rtc, rt_bytes_of_text(username));
    rt_index_add(&rtc->usernames, &channel->by_username);

    rt_answer_write(answer, &read,
                    &(rt_answer_desc){ufrag, channel->password,
                                      rt_dtls_server_fingerprint(rtc->dtls),
                                      rt_candidates_for(&rtc->whereabouts, &read, network)});
    return channel;
}

void rt_rtc_send(rt_rtc_channel *channel, rt_bytes message)
{
    rt_prefetch(channel, offsetof(rt_rtc_channel, by_username));
    rt_sctp_send(channel->rtc->sctp, &channel->association, message);
}

void rt_rtc_close(rt_rtc_channel *channel)
{
    rt_rtc *rtc = channel->rtc;
    rt_sctp_end(rtc->sctp, &channel->association);
    rt_dtls_close(&channel->dtls);
    rt_heap_set(&rtc->resends, &channel->resend, RT_NEVER);
    rt_index_remove(&rtc->usernames, &channel->by_username);
    if (channel->handle >= 0) {
        rt_index_remove(&rtc->paths, &channel->by_path);
        rtc->desc.release(rtc->desc.context, channel->handle);
    }
    free(channel);
}

/* ---- Datagrams ---- */

static bool take_path(rt_rtc_channel *channel, const rt_address *from)
{
    rt_rtc *rtc = channel->rtc;
    channel->handle = rtc->desc.claim(rtc->desc.context, from);
    if (channel->handle < 0)
        return false;
    channel->path = *from;
    channel->by_path.key = path_key(rtc, from);
    rt_index_add(&rtc->paths, &channel->by_path);
    rt_heap_set(&rtc->resends, &channel->resend, rtc->timers_us);
    return true;
}

/* `holder` has the path that it came by. Errors are not answered, as anyone can forge a sender. */
static bool answer_check(rt_rtc *rtc, const rt_rtc_channel *holder, const rt_address *from,
                         rt_bytes bytes)
{
    rt_stun_request request;
    if (!rt_stun_read_request(bytes, &request))
        return holder && bytes.size >= RT_STUN_HEADER_BYTES && bytes.data[1] == BINDING_INDICATION;
    rt_indexed *found = rt_index_find(&rtc->usernames, key_of(rtc, request.username));
    if (!found)
        return false;
    rt_rtc_channel *channel = RT_CONTAINER(found, rt_rtc_channel, by_username);
    rt_bytes password = rt_bytes_of_text(channel->password);
    if (!rt_stun_is_signed(&request, password))
        return false;
    bool is_own = channel->handle < 0 ? !holder && take_path(channel, from)
                                      : holder == channel && rt_shares_path(&channel->path, from);
    if (is_own) {
        rt_stun_write_response(&rtc->response, &request, from->bytes, password);
        rtc->desc.send(rtc->desc.context, &channel->path, rt_written(&rtc->response));
    }
    return true;
}

void rt_rtc_datagram(rt_rtc *rtc, const rt_address *from, rt_bytes bytes)
{
    rt_rtc_channel *channel = (rt_rtc_channel *)rt_index_find(&rtc->paths, path_key(rtc, from));
    if (!channel || bytes.size == 0 || bytes.data[0] == 0) {
        *rtc->desc.dropped += !answer_check(rtc, channel, from, bytes);
        return;
    }
    rt_prefetch(channel, offsetof(rt_rtc_channel, by_username));
    rt_dtls_outcome outcome = rt_dtls_receive(&channel->dtls, bytes);
    *rtc->desc.dropped += outcome == RT_DTLS_DROPPED || outcome == RT_DTLS_FAILED;
    if (outcome >= RT_DTLS_FAILED || channel->has_failed)
        tell(channel, RT_RTC_ENDED, (rt_bytes){0});
    rt_sctp_report(rtc->sctp);
}

uint64_t rt_rtc_run(rt_rtc *rtc, uint64_t now_us)
{
    if (rtc->paths.count == 0)
        return RT_NEVER;
    if (now_us < rtc->timers_us)
        return rtc->timers_us;
    rtc->timers_us = now_us + RT_SCTP_TIMERS_EVERY_US;
    for (rt_alarm *alarm; (alarm = rt_heap_pop(&rtc->resends, now_us));) {
        rt_dtls *dtls = &RT_CONTAINER(alarm, rt_rtc_channel, resend)->dtls;
        rt_dtls_resend(dtls);
        rt_heap_set(&rtc->resends, alarm, dtls->has_keys ? RT_NEVER : rtc->timers_us);
    }
    rt_sctp_run_timers(now_us);
    rt_sctp_report(rtc->sctp);
    return rtc->timers_us;
}
