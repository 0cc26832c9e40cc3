#include "net/listen.h"

#include "base/memory.h"
#include "base/text.h"

#include <errno.h>
#include <linux/filter.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

enum { UDP_BUFFER_BYTES = 8 << 20, FREE_PORT_TRIES = 20, MOST_FILES = 65536 };

void rt_raise_file_limit(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) != 0)
        return;
    /* libwebsockets sizes its tables by this. */
    limit.rlim_cur = RT_MIN(limit.rlim_max, MOST_FILES);
    setrlimit(RLIMIT_NOFILE, &limit);
}

uint32_t rt_file_limit(void)
{
    struct rlimit limit = {MOST_FILES, MOST_FILES};
    getrlimit(RLIMIT_NOFILE, &limit);
    return (uint32_t)RT_MIN(limit.rlim_cur, MOST_FILES);
}

static void set_option(int socket, int level, int name, int value)
{
    setsockopt(socket, level, name, &value, sizeof value);
}

/* The port lies at the same place in both families. */
static in_port_t *port_of(struct sockaddr *address)
{
    return &((struct sockaddr_in *)address)->sin_port;
}

static bool is_wildcard(const struct sockaddr *address)
{
    if (address->sa_family == AF_INET6)
        return IN6_IS_ADDR_UNSPECIFIED(&((const struct sockaddr_in6 *)address)->sin6_addr);
    return ((const struct sockaddr_in *)address)->sin_addr.s_addr == INADDR_ANY;
}

/* Gives the socket, or the negative of errno. */
static int open_bound(const struct addrinfo *address, int type, bool shared, uint16_t *port)
{
    int opened = socket(address->ai_family, type | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (opened < 0)
        return -errno;
    bool is_six = address->ai_family == AF_INET6;
    if (is_six)
        set_option(opened, IPPROTO_IPV6, IPV6_V6ONLY, 1);
    if (type == SOCK_STREAM) {
        set_option(opened, SOL_SOCKET, SO_REUSEADDR, 1);
        /* Accepted sockets inherit it. */
        set_option(opened, IPPROTO_TCP, TCP_NODELAY, 1);
    } else {
        set_option(opened, SOL_SOCKET, SO_REUSEPORT, shared);
        set_option(opened, SOL_SOCKET, SO_RCVBUF, UDP_BUFFER_BYTES);
        set_option(opened, SOL_SOCKET, SO_SNDBUF, UDP_BUFFER_BYTES);
        /* An answer must leave from the address that the client wrote to. */
        if (is_wildcard(address->ai_addr))
            set_option(opened, is_six ? IPPROTO_IPV6 : IPPROTO_IP,
                       is_six ? IPV6_RECVPKTINFO : IP_PKTINFO, 1);
    }
    *port_of(address->ai_addr) = htons(*port);
    socklen_t size = address->ai_addrlen;
    if (bind(opened, address->ai_addr, size) != 0 ||
        getsockname(opened, address->ai_addr, &size) != 0 ||
        (type == SOCK_STREAM && listen(opened, SOMAXCONN) != 0)) {
        int cause = errno;
        close(opened);
        return -cause;
    }
    *port = ntohs(*port_of(address->ai_addr));
    return opened;
}

static void close_routes(const rt_listeners *listeners, uint32_t index, uint32_t routes)
{
    for (uint32_t route = 0; route < routes; route++)
        close(listeners->udp[route][index]);
}

void rt_write_route_letters(char *letters, uint32_t route)
{
    letters[0] = (char)('a' + route / 16);
    letters[1] = (char)('a' + route % 16);
}

/* With X at a STUN attribute: skips the `left` steps of this kind if it is the USERNAME, and else
 * moves X to the next. A filter has no loops, and gives 0 when it reads past the end. */
#define SEEK_USERNAME(left)                                                                   \
    BPF_STMT(BPF_LD | BPF_H | BPF_IND, 0), BPF_JUMP(BPF_JMP | BPF_JEQ, 6, 5 + 7 * (left), 0), \
        BPF_STMT(BPF_LD | BPF_H | BPF_IND, 2), BPF_STMT(BPF_ALU | BPF_ADD, 7),                \
        BPF_STMT(BPF_ALU | BPF_AND, ~3U), BPF_STMT(BPF_ALU | BPF_ADD | BPF_X, 0),             \
        BPF_STMT(BPF_MISC | BPF_TAX, 0)

/* Gives errno. The first is bound unshared, which shows that no other server has the port. */
static int open_routes(rt_listeners *listeners, const struct addrinfo *address)
{
    enum { STUN_STEPS = 1 + 7 * 8 + 8 };
    struct sock_filter steps[] = {BPF_STMT(BPF_LD | BPF_B | BPF_ABS, 0),
                                  BPF_JUMP(BPF_JMP | BPF_JEQ, 0, 2, 0),
                                  BPF_STMT(BPF_LD | BPF_B | BPF_ABS, 1),
                                  BPF_STMT(BPF_JMP | BPF_JA, STUN_STEPS),

                                  BPF_STMT(BPF_LDX | BPF_IMM, 20),
                                  SEEK_USERNAME(7),
                                  SEEK_USERNAME(6),
                                  SEEK_USERNAME(5),
                                  SEEK_USERNAME(4),
                                  SEEK_USERNAME(3),
                                  SEEK_USERNAME(2),
                                  SEEK_USERNAME(1),
                                  SEEK_USERNAME(0),
                                  BPF_STMT(BPF_LD | BPF_B | BPF_IND, 5),
                                  BPF_STMT(BPF_ALU | BPF_SUB, 'a'),
                                  BPF_STMT(BPF_ST, 0),
                                  BPF_STMT(BPF_LD | BPF_B | BPF_IND, 4),
                                  BPF_STMT(BPF_ALU | BPF_SUB, 'a'),
                                  BPF_STMT(BPF_ALU | BPF_MUL, 16),
                                  BPF_STMT(BPF_LDX | BPF_MEM, 0),
                                  BPF_STMT(BPF_ALU | BPF_ADD | BPF_X, 0),

                                  BPF_JUMP(BPF_JMP | BPF_JGE, listeners->routes, 0, 1),
                                  BPF_STMT(BPF_RET | BPF_K, 0),
                                  BPF_STMT(BPF_RET | BPF_A, 0)};
    struct sock_fprog steering = {RT_LENGTH(steps), steps};
    for (uint32_t route = 0; route < listeners->routes; route++) {
        int udp = open_bound(address, SOCK_DGRAM, route > 0, &listeners->port);
        if (udp < 0) {
            close_routes(listeners, listeners->count, route);
            return -udp;
        }
        set_option(udp, SOL_SOCKET, SO_REUSEPORT, 1);
        listeners->udp[route][listeners->count] = udp;
    }
    if (listeners->routes < 2 ||
        setsockopt(listeners->udp[1][listeners->count], SOL_SOCKET, SO_ATTACH_REUSEPORT_CBPF,
                   &steering, sizeof steering) == 0)
        return 0;
    int cause = errno;
    close_routes(listeners, listeners->count, listeners->routes);
    return cause;
}

static bool is_repeated(const struct addrinfo *first, const struct addrinfo *address)
{
    *port_of(address->ai_addr) = *port_of(first->ai_addr);
    for (; first != address; first = first->ai_next)
        if (first->ai_addrlen == address->ai_addrlen &&
            memcmp(first->ai_addr, address->ai_addr, first->ai_addrlen) == 0)
            return true;
    return false;
}

/* Gives errno. An address that the machine lacks counts only if it has none of them. */
static int open_all(rt_listeners *listeners, const struct addrinfo *first, uint16_t port)
{
    *listeners = (rt_listeners){
        .port = port, .routes = listeners->routes, .lacks_tcp = listeners->lacks_tcp};
    int cause = 0;
    for (const struct addrinfo *address = first; address && listeners->count < RT_MAX_LISTENERS;
         address = address->ai_next) {
        if (is_repeated(first, address))
            continue;
        int tcp =
            listeners->lacks_tcp ? -1 : open_bound(address, SOCK_STREAM, false, &listeners->port);
        int failure = tcp < 0 && !listeners->lacks_tcp ? -tcp : open_routes(listeners, address);
        if (!failure) {
            listeners->tcp[listeners->count++] = tcp;
            listeners->wildcard |= is_wildcard(address->ai_addr);
            continue;
        }
        if (tcp >= 0)
            close(tcp);
        cause = failure;
        if (cause != EADDRNOTAVAIL && cause != EAFNOSUPPORT) {
            rt_listeners_close(listeners);
            break;
        }
    }
    return listeners->count ? 0 : cause;
}

static rt_result open_port(rt_listeners *listeners, const char *host, uint16_t port,
                           rt_error *error)
{
    bool everywhere = host && strcmp(host, "::") == 0;
    struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = everywhere ? AI_PASSIVE : 0};
    struct addrinfo *found;
    int status = getaddrinfo(everywhere ? NULL : host, "0", &hints, &found);
    host = host ? host : "localhost";
    if (status != 0)
        return rt_fail(error, RT_ERROR_SYSTEM, "cannot listen on %s: %s", host,
                       gai_strerror(status));
    int cause = open_all(listeners, found, port);
    for (int i = 0; port == 0 && cause == EADDRINUSE && i < FREE_PORT_TRIES; i++)
        cause = open_all(listeners, found, port);
    freeaddrinfo(found);
    if (cause == EADDRINUSE)
        return rt_fail(error, RT_ERROR_SYSTEM,
                       "port %u is in use; stop what has it, or choose another port", port);
    return cause ? rt_fail(error, RT_ERROR_SYSTEM, "cannot listen on %s port %u: %s", host, port,
                           strerror(cause))
                 : RT_OK;
}

rt_result rt_listen(rt_listeners *listeners, const char *host, uint16_t port, uint32_t routes,
                    rt_error *error)
{
    *listeners = (rt_listeners){.routes = routes};
    return open_port(listeners, host, port, error);
}

rt_result rt_listen_for_datagrams(rt_listeners *listeners, const char *host, uint16_t port,
                                  rt_error *error)
{
    *listeners = (rt_listeners){.routes = 1, .lacks_tcp = true};
    return open_port(listeners, host, port, error);
}

void rt_listeners_close(rt_listeners *listeners)
{
    for (uint32_t i = 0; i < listeners->count; i++) {
        if (!listeners->lacks_tcp)
            close(listeners->tcp[i]);
        close_routes(listeners, i, listeners->routes);
    }
    listeners->count = 0;
}
