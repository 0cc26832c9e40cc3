/* The input is what a link that expects a tunnel gets by the WebSocket and by the channel. */
#include "link/link.h"

#include <stdlib.h>

static bool echo(void *link, const rt_unit *unit)
{
    rt_link_put(link, RT_UNIT_POST, unit->body);
    return unit->kind != RT_UNIT_DATAGRAM;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    rt_link link;
    rt_writer out = {0};
    uint64_t now_us = 1;
    rt_link_init(&link, false, 4096, now_us);
    link.expects_tunnel = true;
    bool is_good = true;
    for (rt_reader in = rt_reader_of((rt_bytes){data, size}); is_good && rt_bits_left(&in) > 0;) {
        uint64_t head = rt_read_bits(&in, 8);
        now_us += rt_read_bits(&in, 8) * 1000;
        rt_bytes bytes = rt_read_span(&in, RT_MIN(head / 2, rt_bits_left(&in) / 8));
        is_good = (head % 2 ? rt_link_receive_from_channel : rt_link_receive)(&link, bytes, now_us,
                                                                              echo, &link);
        for (out.bits = 0; link.tunnel && rt_link_write_datagram(&link, &out, now_us);
             out.bits = 0) {
            RT_ASSERT(out.bits / 8 <= RT_MAX_TUNNELLED_BYTES, "a datagram is too large");
            rt_link_wrap(&link, rt_written(&out));
        }
        rt_link_sent(&link, rt_link_pending(&link, SIZE_MAX, now_us).size, now_us);
    }
    rt_link_free(&link);
    free(out.data);
    return 0;
}
