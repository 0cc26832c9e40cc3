#include "net/datagrams.h"

#include "base/memory.h"
#include "net/listen.h"

#include <arpa/inet.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

enum { BATCH = 64, SLOT_BYTES = 1500 }; /* a browser's DTLS is larger than Roomtick's own */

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
    uint8_t bytes[SLOT_BYTES];
} slot;

typedef struct batch {
    struct mmsghdr headers[BATCH];
    slot slots[BATCH];
} batch;

struct rt_datagrams {
    batch in, out;
    uint32_t waiting;
    rt_batch_preview *preview;
    void *preview_context;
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

void rt_datagrams_preview(rt_datagrams *datagrams, rt_batch_preview *preview, void *context)
{
    datagrams->preview = preview;
    datagrams->preview_context = context;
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
    rt_bytes packets[BATCH];
    for (uint32_t i = 0; i < count; i++)
        packets[i] = (rt_bytes){in->slots[i].bytes, in->headers[i].msg_len};
    if (count > 1 && datagrams->preview)
        datagrams->preview(datagrams->preview_context, packets, count);
    for (uint32_t i = 0; i < count; i++) {
        slot *place = &in->slots[i];
        place->ends.socket = socket;
        read_local_address(&in->headers[i].msg_hdr, &place->ends);
        rt_address from;
        memcpy(&from, &place->ends, sizeof from);
        handle(context, &from, packets[i]);
        prepare(in, i);
    }
    *more = count == BATCH;
    return count;
}

static uint8_t *host_of(struct sockaddr_in6 *address)
{
    return address->sin6_family == AF_INET6 ? address->sin6_addr.s6_addr
                                            : (uint8_t *)&((struct sockaddr_in *)address)->sin_addr;
}

static size_t host_bytes(const struct sockaddr_in6 *address)
{
    return address->sin6_family == AF_INET6 ? 16 : 4;
}

static struct sockaddr_in6 bound_to(int socket)
{
    struct sockaddr_in6 bound = {0};
    getsockname(socket, (struct sockaddr *)&bound, &(socklen_t){sizeof bound});
    return bound;
}

static struct sockaddr_in6 local_end(const ends *both)
{
    static const uint8_t unknown[sizeof both->local];
    struct sockaddr_in6 local = bound_to(both->socket);
    if (memcmp(both->local, unknown, sizeof unknown) != 0)
        memcpy(host_of(&local), both->local, host_bytes(&local));
    return local;
}

static ends ends_of(const rt_address *address)
{
    ends both;
    memcpy(&both, address, sizeof both);
    return both;
}

void rt_name_local_end(const rt_address *address, char *host, size_t capacity)
{
    ends both = ends_of(address);
    struct sockaddr_in6 local = local_end(&both);
    inet_ntop(both.remote.sin6_family, host_of(&local), host, (socklen_t)capacity);
}

static int open_connected(const ends *both, struct sockaddr_in6 bound, struct sockaddr_in6 local)
{
    int opened = socket(bound.sin6_family, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (opened < 0)
        return -1;
    setsockopt(opened, SOL_SOCKET, SO_REUSEPORT, &(int){1}, sizeof(int));
    if (bound.sin6_family == AF_INET6)
        setsockopt(opened, IPPROTO_IPV6, IPV6_V6ONLY, &(int){1}, sizeof(int));
    /* The last quarter of the files is kept for connections that have no other way. */
    if ((uint32_t)opened < rt_file_limit() / 4 * 3 &&
        bind(opened, (struct sockaddr *)&bound, sizeof bound) == 0 &&
        connect(opened, (const struct sockaddr *)&both->remote, sizeof both->remote) == 0) {
        bound = bound_to(opened);
        if (memcmp(host_of(&bound), host_of(&local), host_bytes(&local)) == 0)
            return opened;
    }
    close(opened);
    return -1;
}

/* Bound as the shared socket is, the new one joins its group behind the routes, and takes nobody's
 * datagrams before it is connected. But then the kernel picks its address, which on a machine with
 * several may not be the one that the client writes to. */
int rt_open_path_socket(const rt_address *path)
{
    ends both = ends_of(path);
    struct sockaddr_in6 local = local_end(&both);
    int opened = open_connected(&both, bound_to(both.socket), local);
    return opened >= 0 ? opened : open_connected(&both, local, local);
}

bool rt_shares_path(const rt_address *path, const rt_address *from)
{
    ends first = ends_of(path);
    ends other = ends_of(from);
    return memcmp(path, from, first.socket == other.socket ? sizeof *path : sizeof first.remote) ==
           0;
}

void rt_datagrams_send(rt_datagrams *datagrams, const rt_address *to, rt_bytes bytes)
{
    ends both = ends_of(to);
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
