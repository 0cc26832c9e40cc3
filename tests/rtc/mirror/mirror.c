/* mirror DEVICE DELAY_MS: a distant host, for a network namespace of a test's own. Each packet that
 * is sent into the TUN device comes out again after the delay, with its two addresses swapped. So a
 * client that dials the far address reaches this machine, and both ends are behind a NAT. */
#include "base/heap.h"
#include "base/queue.h"
#include "net/now.h"

#include <fcntl.h>
#include <linux/if.h>
#include <linux/if_tun.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { PACKET_BYTES = 2048, LEAST_PACKET_BYTES = 28, MOST_HELD_BYTES = 16 << 20 };

/* No checksum changes. */
static void swap_addresses(uint8_t *packet)
{
    bool is_six = packet[0] >> 4 == 6;
    size_t size = is_six ? 16 : 4;
    uint8_t *source = packet + (is_six ? 8 : 12);
    uint8_t kept[16];
    memcpy(kept, source, size);
    memcpy(source, source + size, size);
    memcpy(source + size, kept, size);
}

/* Gives when the next is due. */
static uint64_t release(int device, rt_queue *held)
{
    while (rt_queue_size(held) > 0) {
        size_t size = 0;
        uint64_t due_us;
        rt_bytes entry = rt_queue_blob(held, &size);
        memcpy(&due_us, entry.data, sizeof due_us);
        if (due_us > rt_now_us())
            return due_us;
        if (write(device, entry.data + sizeof due_us, entry.size - sizeof due_us) < 0)
            perror("mirror");
        rt_queue_drop(held, size);
    }
    return RT_NEVER;
}

int main(int argc, char **argv)
{
    RT_ASSERT(argc == 3, "usage: mirror DEVICE DELAY_MS");
    struct ifreq request = {.ifr_flags = IFF_TUN | IFF_NO_PI};
    snprintf(request.ifr_name, sizeof request.ifr_name, "%s", argv[1]);
    int device = open("/dev/net/tun", O_RDWR | O_NONBLOCK);
    RT_ASSERT(device >= 0 && ioctl(device, TUNSETIFF, &request) == 0, "there is no TUN device");
    uint64_t delay_us = strtoull(argv[2], NULL, 10) * 1000;
    puts("ready");
    fflush(stdout);

    rt_queue held = {0};
    struct pollfd watched[] = {{device, POLLIN, 0}, {STDIN_FILENO, POLLIN, 0}};
    while (!watched[1].revents) {
        uint64_t due_us = release(device, &held);
        uint64_t now_us = rt_now_us();
        struct timespec wait = rt_timespec_of(RT_MAX(due_us, now_us) - now_us);
        ppoll(watched, RT_LENGTH(watched), due_us == RT_NEVER ? NULL : &wait, NULL);
        uint8_t packet[PACKET_BYTES];
        for (ssize_t size; (size = read(device, packet, sizeof packet)) >= LEAST_PACKET_BYTES;) {
            due_us = rt_now_us() + delay_us;
            swap_addresses(packet);
            if (rt_queue_size(&held) < MOST_HELD_BYTES)
                rt_queue_push_blob(&held, RT_BYTES_OF(due_us), (rt_bytes){packet, (size_t)size});
        }
    }
    free(held.data);
    return 0;
}
