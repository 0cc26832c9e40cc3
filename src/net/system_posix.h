/* net/system.h, for POSIX. */
#include <errno.h>
#include <fcntl.h>
#include <netdb.h>
#include <netinet/in.h>
#include <poll.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

static inline bool rt_sockets_start(void)
{
    return true;
}

static inline int rt_udp_socket(int family)
{
#ifdef SOCK_NONBLOCK
    return socket(family, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
#else
    int opened = socket(family, SOCK_DGRAM, 0);
    if (opened >= 0) {
        fcntl(opened, F_SETFL, O_NONBLOCK);
        fcntl(opened, F_SETFD, FD_CLOEXEC);
    }
    return opened;
#endif
}

static inline void rt_socket_close(int socket)
{
    close(socket);
}

static inline int rt_socket_cause(void)
{
    return errno;
}

static inline bool rt_cause_passes(int cause)
{
    return cause == EAGAIN || cause == ENOBUFS || cause == EINTR;
}

static inline void rt_cause_text(int cause, char text[RT_CAUSE_TEXT_BYTES])
{
    rt_text_copy(text, RT_CAUSE_TEXT_BYTES, strerror(cause));
}

static inline void rt_sockets_wait(const int sockets[RT_MAX_PATHS], int timeout_ms)
{
    struct pollfd watched[RT_MAX_PATHS];
    for (uint32_t path = 0; path < RT_MAX_PATHS; path++)
        watched[path] = (struct pollfd){.fd = sockets[path], .events = POLLIN};
    poll(watched, RT_MAX_PATHS, timeout_ms);
}

static inline FILE *rt_create_private_file(const char *path)
{
    int descriptor = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    FILE *file = descriptor >= 0 ? fdopen(descriptor, "w") : NULL;
    if (descriptor >= 0 && !file)
        close(descriptor);
    return file;
}
