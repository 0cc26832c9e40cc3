/* A server or a client whose kernel takes only part of most large writes to TCP, or none of them.
 * `serve FOLDER` prints its URL; `play URL` has messages repeated, and compares them. At the end
 * each prints how many writes were cut short. */
#include "parrot.h"

#include <roomtick/server.h>

#include <errno.h>
#include <netinet/in.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

/* A new connection has room for its handshake, whatever the kernel. */
enum { ALWAYS_FITS_BYTES = 1000, MESSAGES = 24 };

static atomic_uint *short_writes; /* shared with the workers */

/* False if it takes nothing. */
static bool take_part(int file, size_t *size)
{
    static unsigned turn;
    int protocol = 0;
    if (*size <= ALWAYS_FITS_BYTES ||
        getsockopt(file, SOL_SOCKET, SO_PROTOCOL, &protocol, &(socklen_t){sizeof protocol}) != 0 ||
        protocol != IPPROTO_TCP || ++turn % 5 == 0)
        return true;
    ++*short_writes;
    *size = 1 + (size_t)turn * 7919 % (*size - 1);
    errno = EAGAIN;
    return turn % 5 != 2;
}

/* libwebsockets calls the first of these, and OpenSSL the second.
 * NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */
ssize_t send(int file, const void *bytes, size_t size, int flags)
{
    return take_part(file, &size) ? syscall(SYS_sendto, file, bytes, size, flags, NULL, 0) : -1;
}

ssize_t write(int file, const void *bytes, size_t size)
{
    return take_part(file, &size) ? syscall(SYS_write, file, bytes, size) : -1;
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */

static void tick(rt_room *room)
{
    State_of(room)->ticks++;
}

static void repeat(rt_room *room, rt_seat seat, const Say *message)
{
    rt_send(room, rt_to_seat(seat), Repeat_TYPE, message);
}

RT_GAME(.tick = tick, .on_Say = repeat)

static void tell_url(const char *url, void *user)
{
    (void)user;
    puts(url);
    (void)fflush(stdout);
}

static int serve(const char *folder)
{
    return rt_serve(&(rt_server_desc){.games = &(rt_served_game){.game = &rt_this_game},
                                      .game_count = 1,
                                      .host = "127.0.0.1",
                                      .any_port = true,
                                      .hang_ms = 60000,
                                      .data_dir = folder,
                                      .ready = tell_url},
                    NULL);
}

static const Say *nth_message(uint32_t number)
{
    static Say message;
    message.words.count = (number + 1) * 48271 % sizeof message.words.items;
    for (uint32_t i = 0; i < message.words.count; i++)
        message.words.items[i] = (uint8_t)((i + number) * 2654435761U >> 24);
    return &message;
}

static uint32_t heard, spoilt;

static void hear(rt_client *client, uint32_t type, const void *message)
{
    (void)client, (void)type;
    const Say *said = nth_message(heard++);
    spoilt += memcmp(message, said, sizeof said->words.count + said->words.count) != 0;
}

static int play(const char *url)
{
    rt_client *client = rt_connect(&(rt_client_desc){.url = url,
                                                     .schema = PARROT_SCHEMA,
                                                     .transport = RT_TRANSPORT_WEBSOCKET,
                                                     .on.message = hear},
                                   NULL);
    if (!client)
        return 1;
    while (rt_client_wait(client, 100) == RT_STATUS_CONNECTING)
        continue;
    for (uint32_t number = 0; number < MESSAGES; number++)
        Say_post(client, nth_message(number));
    while (heard < MESSAGES && rt_client_wait(client, 100) == RT_STATUS_PLAYING)
        continue;
    rt_client_stats stats = rt_client_get_stats(client);
    printf("{\"heard\":%u,\"spoilt\":%u,\"desyncs\":%u,\"resumes\":%u}\n", heard, spoilt,
           stats.desyncs, stats.resumes);
    rt_client_destroy(client);
    return 0;
}

int main(int count, char **words)
{
    short_writes =
        mmap(NULL, sizeof *short_writes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (count != 3 || short_writes == MAP_FAILED)
        return 2;
    int status = strcmp(words[1], "serve") == 0 ? serve(words[2]) : play(words[2]);
    printf("%u\n", *short_writes);
    return status;
}
