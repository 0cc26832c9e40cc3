/* net/system.h, for Windows. Its handles have 32 significant bits, so a socket fits in an int. */
#include <winsock2.h>
#include <ws2tcpip.h>

/* Winsock counts its users, and stays loaded until the program ends. */
static inline bool rt_sockets_start(void)
{
    WSADATA about;
    return WSAStartup(MAKEWORD(2, 2), &about) == 0;
}

static inline int rt_udp_socket(int family)
{
    SOCKET opened = WSASocketW(family, SOCK_DGRAM, IPPROTO_UDP, NULL, 0,
                               WSA_FLAG_OVERLAPPED | WSA_FLAG_NO_HANDLE_INHERIT);
    if (opened == INVALID_SOCKET)
        return -1;
    ioctlsocket(opened, FIONBIO, &(u_long){1});
    /* The default of 64 KB would drop part of a burst that comes during one slow frame. */
    int buffer_bytes = 256 << 10;
    setsockopt(opened, SOL_SOCKET, SO_RCVBUF, (const char *)&buffer_bytes, sizeof buffer_bytes);
    return (int)opened;
}

static inline void rt_socket_close(int socket)
{
    closesocket(socket);
}

static inline int rt_socket_cause(void)
{
    return WSAGetLastError();
}

/* WSAEMSGSIZE is a stray datagram that was too long, and WSAENETRESET one that expired on its way.
 */
static inline bool rt_cause_passes(int cause)
{
    return cause == WSAEWOULDBLOCK || cause == WSAENOBUFS || cause == WSAEINTR ||
           cause == WSAEMSGSIZE || cause == WSAENETRESET;
}

/* The system's own messages are in the local code page, and errors here are UTF-8. */
static inline void rt_cause_text(int cause, char text[RT_CAUSE_TEXT_BYTES])
{
    if (cause == WSAECONNRESET || cause == WSAECONNREFUSED)
        snprintf(text, RT_CAUSE_TEXT_BYTES, "Connection refused");
    else
        snprintf(text, RT_CAUSE_TEXT_BYTES, "Winsock error %d", cause);
}

static inline void rt_sockets_wait(const int sockets[RT_MAX_PATHS], int timeout_ms)
{
    WSAPOLLFD watched[RT_MAX_PATHS];
    ULONG count = 0;
    for (uint32_t path = 0; path < RT_MAX_PATHS; path++)
        if (sockets[path] >= 0)
            watched[count++] = (WSAPOLLFD){.fd = sockets[path], .events = POLLRDNORM};
    if (count)
        WSAPoll(watched, count, timeout_ms);
    else
        Sleep(timeout_ms);
}

/* It is as private as its folder, such as one under %APPDATA%. */
static inline FILE *rt_create_private_file(const char *path)
{
    return fopen(path, "w");
}
