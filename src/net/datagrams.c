#include "net/datagrams.h"

#include "base/memory.h"
#include "link/link.h"

#include <arpa/inet.h>
#include <stdlib.h>
#include <sys/socket.h>

enum { BATCH = 64 };

typedef struct ends {
    struct sockaddr_in6 remote; /* or a sockaddr_in */
    uint8_t local[16];          /* zero unless the socket is bound to every address */
    int socket;
} ends;

_Static_assert(sizeof(ends) == sizeof(rt_address), "an rt_address holds the ends");
_Static_assert(offsetof(ends, local) == RT_REMOTE_ADDRESS_BYTES, "the far end comes first");

typedef struct slot {
    ends ends;
    struct iovec vector;
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(struct in6_pktinfo))];
    uint8_t bytes[RT_MAX_DATAGRAM_BYTES + 1];
} slot;

typedef struct batch {
    struct mmsghdr headers[BATCH];
    slot slots[BATCH];
} batch;

struct rt_datagrams {
    batch in, out;
    uint32_t waiting;
};

static void prepare(batch *group, uint32_t i)
{
    slot *place = &group->slots[i];
    place->ends = (ends){0};
    place->vector = (struct iovec){place->bytes, sizeof place->bytes};
    group->headers[i].msg_hdr = (struct msghdr){.msg_name = &place->ends.remote,
                                                .msg_namelen = sizeof place->ends.remote,
                                                .msg_iov = &place->vector,
                                                .msg_iovlen = 1,
                                                .msg_control = place->control,
                                                .msg_controllen = sizeof place->control};
}

rt_datagrams *rt_datagrams_create(void)
{
    rt_datagrams *datagrams = RT_NEW(rt_datagrams, 1);
    for (uint32_t i = 0; i < BATCH; i++) {
        prepare(&datagrams->in, i);
        prepare(&datagrams->out, i);
    }
    return datagrams;
}

void rt_datagrams_destroy(rt_datagrams *datagrams)
{
    free(datagrams);
}

static void read_local_address(struct msghdr *header, ends *both)
{
    const struct cmsghdr *control = CMSG_FIRSTHDR(header);
    if (control && control->cmsg_level == IPPROTO_IP && control->cmsg_type == IP_PKTINFO)
        memcpy(both->local, CMSG_DATA(control) + offsetof(struct in_pktinfo, ipi_spec_dst), 4);
    else if (control && control->cmsg_level == IPPROTO_IPV6 && control->cmsg_type == IPV6_PKTINFO)
        memcpy(both->local, CMSG_DATA(control) + offsetof(struct in6_pktinfo, ipi6_addr), 16);
}

static void write_local_address(struct msghdr *header, const ends *both)
{
    static const uint8_t unknown[sizeof both->local];
    header->msg_controllen = 0;
    if (memcmp(both->local, unknown, sizeof unknown) == 0)
        return;
    bool is_six = both->remote.sin6_family == AF_INET6;
    size_t size = is_six ? sizeof(struct in6_pktinfo) : sizeof(struct in_pktinfo);
    header->msg_controllen = CMSG_SPACE(size);
    struct cmsghdr *control = memset(header->msg_control, 0, CMSG_SPACE(size));
    control->cmsg_len = CMSG_LEN(size);
    control->cmsg_level = is_six ? IPPROTO_IPV6 : IPPROTO_IP;
    control->cmsg_type = is_six ? IPV6_PKTINFO : IP_PKTINFO;
    memcpy(CMSG_DATA(control) + (is_six ? offsetof(struct in6_pktinfo, ipi6_addr)
                                        : offsetof(struct in_pktinfo, ipi_spec_dst)),
           both->local, is_six ? 16 : 4);
}

uint32_t rt_datagrams_receive(rt_datagrams *datagrams, int socket, rt_datagram_handler *handle,
                              void *context, bool *more)
{
    batch *in = &datagrams->in;
    int received = recvmmsg(socket, in->headers, BATCH, MSG_DONTWAIT, NULL);
    uint32_t count = (uint32_t)RT_MAX(received, 0);
    for (uint32_t i = 0; i < count; i++) {
        slot *place = &in->slots[i];
        place->ends.socket = socket;
        read_local_address(&in->headers[i].msg_hdr, &place->ends);
        rt_address from;
        memcpy(&from, &place->ends, sizeof from);
        handle(context, &from, (rt_bytes){place->bytes, in->headers[i].msg_len});
        prepare(in, i);
    }
    *more = count == BATCH;
    return count;
}

void rt_name_local_end(const rt_address *address, char *host, size_t capacity)
{
    static const uint8_t unknown[sizeof((ends *)0)->local];
    ends both;
    memcpy(&both, address, sizeof both);
    struct sockaddr_in6 bound = {0};
    getsockname(both.socket, (struct sockaddr *)&bound, &(socklen_t){sizeof bound});
    bool is_six = both.remote.sin6_family == AF_INET6;
    const void *bound_to =
        is_six ? (void *)&bound.sin6_addr : &((struct sockaddr_in *)&bound)->sin_addr;
    inet_ntop(both.remote.sin6_family,
              memcmp(both.local, unknown, sizeof unknown) != 0 ? both.local : bound_to, host,
              (socklen_t)capacity);
}

void rt_datagrams_send(rt_datagrams *datagrams, const rt_address *to, rt_bytes bytes)
{
    ends both;
    memcpy(&both, to, sizeof both);
    batch *out = &datagrams->out;
    if (datagrams->waiting == BATCH || out->slots[0].ends.socket != both.socket)
        rt_datagrams_flush(datagrams);
    slot *place = &out->slots[datagrams->waiting];
    struct msghdr *header = &out->headers[datagrams->waiting++].msg_hdr;
    place->ends = both;
    place->vector.iov_len = bytes.size;
    memcpy(place->bytes, bytes.data, bytes.size);
    header->msg_namelen = both.remote.sin6_family == AF_INET6 ? sizeof(struct sockaddr_in6)
                                                              : sizeof(struct sockaddr_in);
    write_local_address(header, &both);
}

void rt_datagrams_flush(rt_datagrams *datagrams)
{
    batch *out = &datagrams->out;
    /* One that the kernel refuses must not take the rest with it. */
    for (uint32_t at = 0; at < datagrams->waiting;) {
        int sent = sendmmsg(out->slots[0].ends.socket, out->headers + at, datagrams->waiting - at,
                            MSG_DONTWAIT);
        at += (uint32_t)RT_MAX(sent, 1);
    }
    datagrams->waiting = 0;
}
