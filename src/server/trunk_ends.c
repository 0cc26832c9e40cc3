#include "server/trunk_ends.h"

#include <stdlib.h>

enum { LINE_MASK = (1 << RT_LINE_BITS) - 1 };

typedef struct line {
    rt_indexed by_stream;
    rt_peer *peer;
} line;

static int stream_of(uint32_t gateway, uint32_t number)
{
    return (int)(1U << 30 | gateway << RT_LINE_BITS | (number & LINE_MASK));
}

static uint32_t gateway_of(uint64_t stream)
{
    return (uint32_t)(stream >> RT_LINE_BITS) % RT_MAX_GATEWAYS;
}

static void forget(rt_trunk_ends *ends, line *gone)
{
    rt_index_remove(&ends->lines, &gone->by_stream);
    free(gone);
}

static void drop_trunk(rt_trunk_ends *ends, uint32_t gateway)
{
    RT_EACH_INDEXED(line, each, &ends->lines)
        if (gateway_of(each->by_stream.key) == gateway) {
            rt_host_stream_closed(each->peer);
            forget(ends, each);
        }
    rt_channel_close(ends->trunks[gateway]);
    free(ends->trunks[gateway]);
    ends->trunks[gateway] = NULL;
}

bool rt_trunk_ends_adopt(rt_trunk_ends *ends, int socket, rt_bytes preamble)
{
    rt_trunk_label label;
    if (preamble.size != sizeof label || preamble.data[0] != 0)
        return false;
    memcpy(&label, preamble.data, sizeof label);
    if (ends->trunks[label.gateway])
        drop_trunk(ends, label.gateway);
    ends->trunks[label.gateway] = RT_NEW(rt_channel, 1);
    rt_channel_open(ends->trunks[label.gateway], socket, ends->poller, (uint64_t)socket);
    ends->count = RT_MAX(ends->count, label.gateway + 1U);
    return true;
}

static void open_line(rt_trunk_ends *ends, uint64_t now_us, int stream, rt_bytes body)
{
    rt_peer *peer = rt_host_stream_opened(ends->host, now_us, stream);
    if (!peer) {
        rt_line_close(ends, stream);
        return;
    }
    rt_reader in = rt_reader_of(body);
    rt_host_stream_from(peer, rt_read_u64(&in));
    line *opened = RT_NEW(line, 1);
    *opened = (line){{.key = (uint64_t)stream}, peer};
    rt_index_add(&ends->lines, &opened->by_stream);
}

static void read_trunk(rt_trunk_ends *ends, uint64_t now_us, uint32_t gateway)
{
    rt_channel *trunk = ends->trunks[gateway];
    rt_channel_read(trunk);
    size_t taken = 0;
    rt_line_event event;
    for (rt_bytes body; rt_trunk_next(trunk, &taken, &event, &body);) {
        int stream = stream_of(gateway, event.line);
        line *known = (line *)rt_index_find(&ends->lines, (uint64_t)stream);
        if (!known && event.kind == RT_LINE_OPENS) {
            open_line(ends, now_us, stream, body);
        } else if (known && event.kind == RT_LINE_DATA) {
            rt_host_stream_data(known->peer, now_us, body);
        } else if (known) {
            rt_host_stream_closed(known->peer);
            forget(ends, known);
        }
    }
    rt_queue_drop(&trunk->in, taken);
    if (trunk->has_ended)
        drop_trunk(ends, gateway);
}

bool rt_trunk_ends_service(rt_trunk_ends *ends, uint64_t now_us, int socket)
{
    for (uint32_t gateway = 0; gateway < ends->count; gateway++)
        if (ends->trunks[gateway] && ends->trunks[gateway]->socket == socket) {
            read_trunk(ends, now_us, gateway);
            return true;
        }
    return false;
}

bool rt_line_send(rt_trunk_ends *ends, int stream, rt_bytes bytes)
{
    uint32_t gateway = gateway_of((uint64_t)stream);
    rt_channel *trunk = ends->trunks[gateway];
    rt_trunk_put(trunk, (uint32_t)stream & LINE_MASK, RT_LINE_DATA, bytes);
    ends->is_congested[gateway] |= rt_queue_size(&trunk->out) > RT_CONGESTED_TRUNK_BYTES;
    return !ends->is_congested[gateway];
}

void rt_line_close(rt_trunk_ends *ends, int stream)
{
    line *known = (line *)rt_index_find(&ends->lines, (uint64_t)stream);
    if (known)
        forget(ends, known);
    rt_trunk_put(ends->trunks[gateway_of((uint64_t)stream)], (uint32_t)stream & LINE_MASK,
                 RT_LINE_CLOSES, rt_bytes_of_text(""));
}

void rt_trunk_ends_flush(rt_trunk_ends *ends)
{
    for (uint32_t gateway = 0; gateway < ends->count; gateway++) {
        if (!ends->trunks[gateway] || !rt_channel_flush(ends->trunks[gateway]) ||
            !ends->is_congested[gateway])
            continue;
        ends->is_congested[gateway] = false;
        RT_EACH_INDEXED(line, each, &ends->lines)
            if (gateway_of(each->by_stream.key) == gateway)
                rt_host_stream_writable(each->peer);
    }
}
