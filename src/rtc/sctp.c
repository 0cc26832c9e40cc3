#include "rtc/sctp.h"

#include "base/memory.h"
#include "link/link.h"
#include "rtc/big_endian.h"
#include "rtc/sdp.h"

#include <arpa/inet.h>
#include <errno.h>
#include <stdlib.h>
#include <usrsctp.h>

enum {
    HEADER_BYTES = 12,
    CHUNK_HEAD_BYTES = 4,
    INIT_CHUNK = 1,
    SACK_CHUNK = 3,
    ABORT_CHUNK = 6,
    BINARY_MESSAGE = 53,
    /* With the common header, DTLS, UDP and IPv6 it makes the 1,280 bytes that every path takes. */
    CHUNKS_BYTES = 1180,
    /* The library's congestion window never falls below four packets. The link above has a window
     * of its own, which must be the one that counts, or frames would queue here behind large
     * messages. So the library is told of larger packets, and the few that it fills are cut between
     * chunks. */
    PRETENDED_PACKET_BYTES = 6144,
    PORT_BUCKETS = 4096,
    /* A browser may hold an acknowledgement for 200 ms. */
    LEAST_TIMEOUT_MS = 300,
    MOST_TIMEOUT_MS = 1000,
    MOST_TIMEOUTS = 30,
    SACK_DELAY_MS = 150, /* long enough for the next tick's frame to carry it */
};

typedef struct news {
    uint16_t port;
    rt_sctp_event event;
    void *message; /* from malloc */
    size_t size;
} news;

struct rt_sctp {
    rt_sctp_callbacks on;
    struct socket *socket;
    rt_index associations;
    uint16_t last_port;
    RT_ARRAY(news) untold;
};

static rt_association *find(const rt_sctp *sctp, uint16_t port)
{
    return (rt_association *)rt_index_find(&sctp->associations, port);
}

/* Gives its type. */
static uint8_t skip_chunk(rt_reader *in)
{
    uint64_t head = rt_read_big_endian(in, 32);
    rt_read_span(in, RT_MAX(((head & 0xffff) + 3) / 4, 1) * 4 - CHUNK_HEAD_BYTES);
    return (uint8_t)(head >> 24);
}

/* Of the first chunks, as many as fit a packet, and at least one. */
static size_t fitting_bytes(rt_bytes chunks)
{
    size_t size = 0;
    for (rt_reader in = rt_reader_of(chunks); size < chunks.size; size = in.at_bit / 8) {
        skip_chunk(&in);
        if (size > 0 && in.at_bit / 8 > CHUNKS_BYTES)
            break;
    }
    return size;
}

static int send_packet(void *address, void *packet, size_t size, uint8_t tos, uint8_t dont_fragment)
{
    (void)tos, (void)dont_fragment;
    const rt_sctp *sctp = address;
    struct sctp_common_header header;
    memcpy(&header, packet, sizeof header);
    rt_association *association = find(sctp, ntohs(header.destination_port));
    if (!association)
        return 0;
    uint8_t *start = packet;
    if (start[HEADER_BYTES] == INIT_CHUNK)
        memcpy(&association->own_tag, start + HEADER_BYTES + CHUNK_HEAD_BYTES,
               sizeof association->own_tag);
    header.destination_port = htons(association->their_port);
    header.crc32c = 0;
    for (size_t left = size - HEADER_BYTES, taken; left > 0; left -= taken, start += taken) {
        taken = fitting_bytes((rt_bytes){start + HEADER_BYTES, left});
        memcpy(start, &header, sizeof header);
        uint32_t sum = usrsctp_crc32c(start, HEADER_BYTES + taken);
        memcpy(start + offsetof(struct sctp_common_header, crc32c), &sum, sizeof sum);
        sctp->on.send(association, (rt_bytes){start, HEADER_BYTES + taken});
    }
    return 0;
}

/* The library is in the middle of its work, so nobody is told yet. */
static int take_message(struct socket *socket, union sctp_sockstore from, void *data, size_t size,
                        struct sctp_rcvinfo info, int flags, void *context)
{
    (void)socket;
    rt_sctp *sctp = context;
    rt_sctp_event event = RT_SCTP_MESSAGE;
    if (!data)
        return 1;
    if (flags & MSG_NOTIFICATION) {
        const union sctp_notification *note = data;
        bool is_up = note->sn_header.sn_type == SCTP_ASSOC_CHANGE &&
                     note->sn_assoc_change.sac_state == SCTP_COMM_UP;
        event = is_up ? RT_SCTP_OPENED : RT_SCTP_ENDED;
    } else if (!(flags & MSG_EOR)) {
        event = RT_SCTP_ENDED; /* its last piece would look like a message */
    } else if (size > RT_MAX_DATAGRAM_BYTES || ntohl(info.rcv_ppid) != BINARY_MESSAGE) {
        event = RT_SCTP_DROPPED;
    }
    RT_APPEND(sctp->untold) = (news){ntohs(from.sconn.sconn_port), event, data, size};
    return 1;
}

static void start_library(void)
{
    static bool has_started;
    if (has_started)
        return;
    has_started = true;
    usrsctp_init_nothreads(0, send_packet, NULL);
    usrsctp_enable_crc32c_offload();
    usrsctp_tunable_set_sctp_pcbtblsize(PORT_BUCKETS);
    usrsctp_sysctl_set_sctp_sendspace(RT_STREAM_WINDOW_BYTES);
    usrsctp_sysctl_set_sctp_recvspace(RT_STREAM_WINDOW_BYTES);
    /* An association has one path, and DTLS protects it. */
    usrsctp_sysctl_set_sctp_auto_asconf(0);
    usrsctp_sysctl_set_sctp_asconf_enable(0);
    usrsctp_sysctl_set_sctp_auth_enable(0);
    usrsctp_sysctl_set_sctp_ecn_enable(0);
    usrsctp_sysctl_set_sctp_blackhole(2);
}

static struct sockaddr_conn address_of(rt_sctp *sctp, uint64_t port)
{
    return (struct sockaddr_conn){AF_CONN, htons((uint16_t)port), sctp};
}

#define SET_OPTION(socket, name, Type, ...) \
    (usrsctp_setsockopt(socket, IPPROTO_SCTP, name, &(Type){__VA_ARGS__}, sizeof(Type)) == 0)

static bool set_options(struct socket *socket)
{
    return usrsctp_set_non_blocking(socket, 1) == 0 && SET_OPTION(socket, SCTP_NODELAY, int, 1) &&
           SET_OPTION(socket, SCTP_INITMSG, struct sctp_initmsg, 1, 1, MOST_TIMEOUTS,
                      MOST_TIMEOUT_MS) &&
           SET_OPTION(socket, SCTP_RTOINFO, struct sctp_rtoinfo, .srto_initial = LEAST_TIMEOUT_MS,
                      .srto_min = LEAST_TIMEOUT_MS, .srto_max = MOST_TIMEOUT_MS) &&
           SET_OPTION(socket, SCTP_ASSOCINFO, struct sctp_assocparams,
                      .sasoc_asocmaxrxt = MOST_TIMEOUTS) &&
           SET_OPTION(socket, SCTP_PEER_ADDR_PARAMS, struct sctp_paddrparams,
                      .spp_pathmtu = PRETENDED_PACKET_BYTES, .spp_pathmaxrxt = MOST_TIMEOUTS,
                      .spp_flags = SPP_HB_DISABLE | SPP_PMTUD_DISABLE) &&
           SET_OPTION(socket, SCTP_DELAYED_SACK, struct sctp_sack_info, .sack_delay = SACK_DELAY_MS,
                      .sack_freq = 2) &&
           SET_OPTION(socket, SCTP_EVENT, struct sctp_event, .se_type = SCTP_ASSOC_CHANGE,
                      .se_on = 1);
}

rt_sctp *rt_sctp_create(rt_sctp_callbacks callbacks)
{
    start_library();
    rt_sctp *sctp = RT_NEW(rt_sctp, 1);
    sctp->on = callbacks;
    usrsctp_register_address(sctp);
    sctp->socket =
        usrsctp_socket(AF_CONN, SOCK_SEQPACKET, IPPROTO_SCTP, take_message, NULL, 0, sctp);
    struct sockaddr_conn own = address_of(sctp, RT_SCTP_PORT);
    if (sctp->socket && set_options(sctp->socket) &&
        usrsctp_bind(sctp->socket, (struct sockaddr *)&own, sizeof own) == 0)
        return sctp;
    rt_sctp_destroy(sctp);
    return NULL;
}

void rt_sctp_destroy(rt_sctp *sctp)
{
    if (!sctp)
        return;
    if (sctp->socket)
        usrsctp_close(sctp->socket);
    usrsctp_deregister_address(sctp);
    rt_sctp_report(sctp);
    free(sctp->untold.items);
    free((void *)sctp->associations.buckets);
    free(sctp);
}

bool rt_sctp_begin(rt_sctp *sctp, rt_association *association, uint16_t their_port)
{
    if (sctp->associations.count == UINT16_MAX)
        return false;
    while (++sctp->last_port == 0 || find(sctp, sctp->last_port))
        continue;
    *association = (rt_association){.by_port.key = sctp->last_port, .their_port = their_port};
    rt_index_add(&sctp->associations, &association->by_port);
    struct sockaddr_conn to = address_of(sctp, sctp->last_port);
    return usrsctp_connect(sctp->socket, (struct sockaddr *)&to, sizeof to) == 0 ||
           errno == EINPROGRESS;
}

/* By address, as the library's table of ids is too small for thousands. Sending to one that has
 * ended would begin another, which its owner aborts as soon as it is told. */
static bool send_with(rt_sctp *sctp, const rt_association *association, uint16_t flags,
                      rt_bytes message)
{
    struct sockaddr_conn to = address_of(sctp, association->by_port.key);
    struct sctp_sendv_spa how = {SCTP_SEND_SNDINFO_VALID | SCTP_SEND_PRINFO_VALID,
                                 {.snd_flags = flags, .snd_ppid = htonl(BINARY_MESSAGE)},
                                 .sendv_prinfo = {SCTP_PR_SCTP_RTX, 0}};
    return usrsctp_sendv(sctp->socket, message.data, message.size, (struct sockaddr *)&to, 1, &how,
                         sizeof how, SCTP_SENDV_SPA, 0) >= 0;
}

void rt_sctp_send(rt_sctp *sctp, const rt_association *association, rt_bytes message)
{
    send_with(sctp, association, SCTP_UNORDERED, message);
}

static void feed(rt_sctp *sctp, const rt_association *association, uint8_t *packet, size_t size)
{
    rt_put_big_endian(packet, association->by_port.key << 16 | RT_SCTP_PORT, 32);
    usrsctp_conninput(sctp, packet, size, 0);
}

void rt_sctp_end(rt_sctp *sctp, rt_association *association)
{
    if (!association->by_port.key)
        return;
    /* The library lets only the other end abort one that is not up yet. */
    if (!send_with(sctp, association, SCTP_ABORT, rt_bytes_of_text(""))) {
        uint8_t packet[] = {[HEADER_BYTES] = ABORT_CHUNK, 0, 0, CHUNK_HEAD_BYTES};
        memcpy(packet + offsetof(struct sctp_common_header, verification_tag),
               &association->own_tag, sizeof association->own_tag);
        feed(sctp, association, packet, sizeof packet);
    }
    rt_index_remove(&sctp->associations, &association->by_port);
    *association = (rt_association){0};
}

static bool has_acknowledgement(rt_bytes chunks)
{
    for (rt_reader in = rt_reader_of(chunks); rt_bits_left(&in) > 0;)
        if (skip_chunk(&in) == SACK_CHUNK)
            return true;
    return false;
}

void rt_sctp_receive(rt_sctp *sctp, rt_association *association, uint8_t *packet, size_t size)
{
    uint16_t port = (uint16_t)association->by_port.key;
    if (size < HEADER_BYTES + CHUNK_HEAD_BYTES) {
        RT_APPEND(sctp->untold) = (news){port, .event = RT_SCTP_DROPPED};
        return;
    }
    if (has_acknowledgement((rt_bytes){packet + HEADER_BYTES, size - HEADER_BYTES}))
        RT_APPEND(sctp->untold) = (news){port, .event = RT_SCTP_ACKNOWLEDGED};
    feed(sctp, association, packet, size);
}

void rt_sctp_run_timers(uint64_t now_us)
{
    static uint64_t last_ms;
    uint64_t now_ms = now_us / 1000;
    /* After a time without associations, the timers that are set now are new. */
    uint64_t elapsed_ms = RT_MIN(now_ms - last_ms, 2 * RT_SCTP_TIMERS_EVERY_US / 1000);
    last_ms = now_ms;
    usrsctp_handle_timers((uint32_t)elapsed_ms);
}

void rt_sctp_report(rt_sctp *sctp)
{
    for (uint32_t i = 0; i < sctp->untold.count; i++) {
        news next = sctp->untold.items[i];
        rt_association *association = find(sctp, next.port);
        if (association)
            sctp->on.event(association, next.event, (rt_bytes){next.message, next.size});
        free(next.message);
    }
    sctp->untold.count = 0;
}
