/* The input is how far an honest caller gets, and then steps: datagrams from its address, changes
 * to its next datagram, and SCTP packets under its keys. */
#include "base/memory.h"
#include "rtc/caller/line.h"

enum step { DATAGRAM, CHANGE, RECORD, CHUNKS, MESSAGE, DELIVER, WAIT, STEP_COUNT };
enum { MAX_STEPS = 24, SCTP_HEADER_BYTES = 12 };

/* With the header of the caller's own packets, which holds the association's tag. */
static void send_chunks(rt_bytes chunks)
{
    uint8_t packet[SCTP_HEADER_BYTES + UINT8_MAX];
    memcpy(packet, line.caller.last_header, SCTP_HEADER_BYTES);
    memcpy(packet + SCTP_HEADER_BYTES, chunks.data, chunks.size);
    caller_send_record(&line.caller, (rt_bytes){packet, SCTP_HEADER_BYTES + chunks.size});
}

static void take_step(rt_reader *in)
{
    static uint64_t now_us;
    enum step step = rt_read_bits(in, 8) % STEP_COUNT;
    size_t size = rt_read_bits(in, 8);
    rt_bytes bytes = rt_read_span(in, RT_MIN(size, rt_bits_left(in) / 8));
    bool can_send = line.caller.association.by_port.key && bytes.size > 0;
    if (step == DATAGRAM) {
        rt_rtc_datagram(line.rtc, &line.address, bytes);
    } else if (step == CHANGE && rt_queue_size(&line.up) > 0) {
        rt_bytes next = rt_queue_blob(&line.up, &(size_t){0});
        for (size_t i = 0; i + 1 < bytes.size; i += 2)
            ((uint8_t *)next.data)[(bytes.data[i] + 64 * i) % next.size] ^= bytes.data[i + 1];
    } else if (step == RECORD && can_send) {
        caller_send_record(&line.caller, bytes);
    } else if (step == CHUNKS && can_send) {
        send_chunks(bytes);
    } else if (step == MESSAGE && can_send && line.is_open) {
        caller_send(&line.caller, bytes);
        rt_rtc_send(line.channel, bytes);
    } else if (step == WAIT) {
        rt_rtc_run(line.rtc, now_us += 2 * RT_SCTP_TIMERS_EVERY_US);
    }
    line_step();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    rt_reader in = rt_reader_of((rt_bytes){data, size});
    line_offer(NULL);
    caller_check(&line.caller);
    for (uint64_t steps = rt_read_bits(&in, 8) % 12; steps > 0; steps--)
        line_step();
    for (int i = 0; i < MAX_STEPS && rt_bits_left(&in) > 0; i++)
        take_step(&in);
    line_close();
    return 0;
}
