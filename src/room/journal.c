#include "room/journal.h"

enum { KIND_MASK = 15 | RT_EVENT_DROPPED, HAS_SEAT = 16, HAS_NUMBER = 32, HAS_BYTES = 64 };

_Static_assert(RT_EVENT_KINDS <= 16, "a kind takes four bits");

void rt_journal_write(rt_writer *out, const rt_event *event)
{
    rt_write_bits(out,
                  event->kind | (event->seat ? HAS_SEAT : 0) | (event->number ? HAS_NUMBER : 0) |
                      (event->bytes.size ? HAS_BYTES : 0),
                  8);
    if (event->seat)
        rt_write_varint(out, (uint32_t)event->seat);
    if (event->number)
        rt_write_varint(out, event->number);
    if (event->bytes.size)
        rt_write_blob(out, event->bytes);
}

rt_event rt_journal_read(rt_reader *in)
{
    uint32_t head = (uint32_t)rt_read_bits(in, 8);
    rt_event event = {.kind = head & KIND_MASK};
    event.seat = head & HAS_SEAT ? (rt_seat)rt_read_bounded(in, UINT32_MAX) : 0;
    event.number = head & HAS_NUMBER ? rt_read_varint(in) : 0;
    event.bytes = head & HAS_BYTES ? rt_read_blob(in) : rt_bytes_of_text("");
    return event;
}

uint64_t rt_journal_count(rt_bytes journal, rt_event *last)
{
    uint64_t count = 0;
    for (rt_reader in = rt_reader_of(journal); rt_bits_left(&in) > 0;) {
        rt_event event = rt_journal_read(&in);
        count += rt_reader_ok(&in);
        if (last && rt_reader_ok(&in))
            *last = event;
    }
    return count;
}

void rt_journal_bury(rt_writer *out, rt_bytes journal, rt_timer timer)
{
    rt_reader in = rt_reader_of(journal);
    for (uint64_t left = rt_journal_count(journal, NULL); left > 0; left--) {
        rt_event event = rt_journal_read(&in);
        if (left == 1) {
            if (event.kind == RT_EVENT_TICK || event.kind == RT_EVENT_TIME)
                event.seat = (rt_seat)timer;
            event.kind |= RT_EVENT_DROPPED;
        }
        rt_journal_write(out, &event);
    }
}
