/* flood_datagrams PORT junk|knock|hello PER_SECOND SECONDS SOURCE...
 *
 * Floods a port of 127.0.0.1 from these IPv4 addresses of this machine, and prints what came of it.
 * Each HELLO is new and sound, so the server does all its work, and none is followed up. */
#include "base/random.h"
#include "client/dialer.h"
#include "net/now.h"

#include <arpa/inet.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { FIRST_SOURCE = 5, MAX_SOURCES = 256, KNOCK_EVERY_US = 1000000, TURN_US = 2000 };

typedef struct source {
    int socket;
    rt_dialer knocking;
    rt_gate_packet gate;
    uint64_t knock_us;
} source;

static const rt_wire any_key;
static uint64_t sent, answered, welcomed;

static void open_source(source *self, const char *address, uint16_t port)
{
    struct sockaddr_in from = {.sin_family = AF_INET};
    struct sockaddr_in to = {AF_INET, htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
    self->socket = socket(AF_INET, SOCK_DGRAM | SOCK_NONBLOCK, 0);
    RT_ASSERT(inet_pton(AF_INET, address, &from.sin_addr) == 1 &&
                  bind(self->socket, (struct sockaddr *)&from, sizeof from) == 0 &&
                  connect(self->socket, (struct sockaddr *)&to, sizeof to) == 0,
              "a source must be an address of this machine");
    rt_dialer_start(&self->knocking, &any_key, 1);
}

static bool put(const source *self, rt_bytes bytes)
{
    return send(self->socket, bytes.data, bytes.size, 0) >= 0;
}

static void take_answers(source *self)
{
    uint8_t packet[RT_MAX_DATAGRAM_BYTES];
    while (recv(self->socket, packet, sizeof packet, 0) > 0) {
        answered++;
        welcomed += packet[0] == RT_PACKET_WELCOME;
        if (packet[0] == RT_PACKET_GATE)
            memcpy(&self->gate, packet, sizeof self->gate);
    }
}

/* Of any kind and size, for the supervisor and the first worker by turns. */
static bool send_junk(source *self)
{
    static uint64_t random = 1;
    uint64_t words[180];
    for (size_t i = 0; i < RT_LENGTH(words); i++)
        words[i] = rt_random_next(&random);
    ((uint8_t *)words)[1] = sent % 2;
    return put(self, (rt_bytes){(uint8_t *)words, rt_random_next(&random) % sizeof words});
}

static bool send_knock(source *self)
{
    self->knocking.knock.route = sent % 2;
    return put(self, RT_BYTES_OF(self->knocking.knock));
}

static bool send_hello(source *self)
{
    if (!self->gate.kind || rt_now_us() >= self->knock_us) {
        self->knock_us = rt_now_us() + KNOCK_EVERY_US;
        put(self, RT_BYTES_OF(self->knocking.knock));
    }
    rt_dialer dialer = self->knocking;
    rt_dialer_receive(&dialer, &any_key, 0, RT_BYTES_OF(self->gate));
    return dialer.stage == RT_DIAL_GREETING && put(self, RT_BYTES_OF(dialer.hello));
}

int main(int argc, char **argv)
{
    static source sources[MAX_SOURCES];
    int count = argc - FIRST_SOURCE;
    RT_ASSERT(count > 0 && count <= MAX_SOURCES, "the usage is at the top of its source");
    for (int i = 0; i < count; i++)
        open_source(&sources[i], argv[FIRST_SOURCE + i], (uint16_t)strtoul(argv[1], NULL, 10));
    bool (*send_one)(source *) = strcmp(argv[2], "junk") == 0    ? send_junk
                                 : strcmp(argv[2], "knock") == 0 ? send_knock
                                                                 : send_hello;
    uint64_t per_s = strtoul(argv[3], NULL, 10);
    uint64_t duration_us = strtoul(argv[4], NULL, 10) * 1000000;
    uint64_t began_us = rt_now_us();
    for (uint64_t turn = 0, age_us; (age_us = rt_now_us() - began_us) < duration_us;) {
        if (turn * 1000000 > age_us * per_s) {
            usleep(TURN_US);
            continue;
        }
        source *next = &sources[turn++ % (uint64_t)count];
        take_answers(next);
        sent += send_one(next);
    }
    printf("{\"sent\":%" PRIu64 ",\"answered\":%" PRIu64 ",\"welcomed\":%" PRIu64 "}\n", sent,
           answered, welcomed);
    return 0;
}
