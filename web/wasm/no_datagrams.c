/* Takes the place of link/stream.c: a browser's link is a WebSocket, which needs no such stream. */
#include "link/stream.h"

#pragma clang diagnostic ignored "-Wunused-parameter"
/* NOLINTBEGIN(misc-unused-parameters) */

void rt_stream_free(rt_stream *stream)
{
    __builtin_unreachable();
}

void rt_stream_read_ack(rt_stream *stream, rt_reader *in, rt_queue *outgoing, uint64_t now_us)
{
    __builtin_unreachable();
}

void rt_stream_note_arrival(rt_stream *stream, uint64_t sent_us)
{
    __builtin_unreachable();
}

rt_bytes rt_stream_read_data(rt_stream *stream, rt_reader *in, const rt_path *path, uint64_t now_us)
{
    __builtin_unreachable();
}

void rt_stream_release(rt_stream *stream, rt_bytes bytes)
{
    __builtin_unreachable();
}

bool rt_stream_has_room(const rt_stream *stream, const rt_queue *outgoing)
{
    __builtin_unreachable();
}

uint64_t rt_stream_deadline(const rt_stream *stream, const rt_queue *outgoing, const rt_path *path)
{
    __builtin_unreachable();
}

/* NOLINTEND(misc-unused-parameters) */
