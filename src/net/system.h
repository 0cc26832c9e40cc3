/* All that the native client needs of an operating system, for POSIX and for Windows. Both have
 * getaddrinfo, connect, send and recv. A socket is an int, and -1 is none. */
#ifndef RT_NET_SYSTEM_H
#define RT_NET_SYSTEM_H

#include "net/native.h"

#include <stdio.h>

enum { RT_CAUSE_TEXT_BYTES = 128 };

static inline bool rt_sockets_start(void);
/* One that never blocks, and that other programs do not inherit. */
static inline int rt_udp_socket(int family);
static inline void rt_socket_close(int socket);
/* Why the last call on a socket failed. */
static inline int rt_socket_cause(void);
/* True if the socket is still good, and at worst a datagram is lost. */
static inline bool rt_cause_passes(int cause);
static inline void rt_cause_text(int cause, char text[RT_CAUSE_TEXT_BYTES]);
/* Sleeps until one of them has something to read. */
static inline void rt_sockets_wait(const int sockets[RT_MAX_PATHS], int timeout_ms);
/* Opens a file to write a secret in. NULL sets errno. */
static inline FILE *rt_create_private_file(const char *path);

#ifdef _WIN32
#include "net/system_windows.h"
#else
#include "net/system_posix.h"
#endif

#endif
