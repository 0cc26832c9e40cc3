#include "store/relay.h"

#include "base/memory.h"
#include "base/random.h"
#include "net/files.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <stdlib.h>
#include <unistd.h>

static void deliver_late(relay *between)
{
    char ignored[4096];
    rt_write_all(between->late_socket, rt_written(&between->late));
    shutdown(between->late_socket, SHUT_WR);
    while (read(between->late_socket, ignored, sizeof ignored) > 0)
        ;
    close(between->late_socket);
    between->late.bits = 0;
    between->late_scripts++;
}

/* Passes bytes on until the connection ends or is broken, and takes over `server`. */
static void carry(relay *between, int client, int server)
{
    static uint8_t chunk[1 << 20];
    struct pollfd ends[] = {{client, POLLIN, 0}, {server, POLLIN, 0}};
    for (bool loses_reply = false; poll(ends, 2, -1) > 0;) {
        bool is_reply = ends[1].revents;
        ssize_t size = read(is_reply ? server : client, chunk, sizeof chunk);
        between->lost_replies += is_reply && loses_reply;
        if (size <= 0 || (is_reply && loses_reply))
            break;
        if (!is_reply && memmem(chunk, size, "EVALSHA", strlen("EVALSHA"))) {
            uint32_t fate = rt_random_below(&between->random, 6);
            loses_reply = fate == 0;
            if (fate == 1 && between->late.bits) {
                deliver_late(between);
            } else if (fate == 4 && !between->late.bits) {
                rt_write_bytes(&between->late, chunk, size);
                between->late_socket = server;
                return;
            }
        }
        rt_write_all(is_reply ? client : server, (rt_bytes){chunk, size});
    }
    close(server);
}

static void *serve(void *argument)
{
    relay *between = argument;
    for (int client; (client = accept(between->listener, NULL, NULL)) >= 0; close(client)) {
        setsockopt(client, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
        redisContext *redis = rt_redis_connect(&between->redis, 60000, NULL);
        RT_ASSERT(redis, "the relay needs its Redis");
        carry(between, client, redisFreeKeepFd(redis));
    }
    return NULL;
}

void start_relay(relay *between, const rt_redis_address *redis)
{
    *between = (relay){*redis, *redis, socket(AF_INET, SOCK_STREAM, 0), .random = 1};
    struct sockaddr_in at = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof at;
    RT_ASSERT(bind(between->listener, (struct sockaddr *)&at, size) == 0, "no free port");
    listen(between->listener, 8);
    getsockname(between->listener, (struct sockaddr *)&at, &size);
    between->address.port = ntohs(at.sin_port);
    pthread_create(&between->thread, NULL, serve, between);
}

void stop_relay(relay *between)
{
    shutdown(between->listener, SHUT_RDWR);
    pthread_join(between->thread, NULL);
    close(between->listener);
    if (between->late.bits)
        close(between->late_socket);
    free(between->late.data);
}
