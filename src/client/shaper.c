#include "client/shaper.h"

#include "base/random.h"

#include <stdlib.h>

bool rt_shaper_is_active(const rt_shaper *shaper, const rt_conditions *conditions)
{
    return shaper->held.count > 0 || conditions->rtt_ms > 0 || conditions->jitter_ms > 0 ||
           conditions->loss_percent > 0 || conditions->duplicate_percent > 0;
}

static bool happens(rt_shaper *shaper, float percent)
{
    return rt_random_unit(&shaper->random) * 100 < percent;
}

void rt_shaper_put(rt_shaper *shaper, const rt_conditions *conditions, bool is_stream, int32_t path,
                   rt_bytes bytes, uint64_t now_us)
{
    int copies = 1 + (!is_stream && happens(shaper, conditions->duplicate_percent));
    for (; copies > 0; copies--) {
        bool lost = happens(shaper, conditions->loss_percent);
        if (lost && !is_stream)
            continue;
        uint64_t due = now_us + conditions->rtt_ms * (uint64_t)(lost ? 1500 : 500) +
                       (uint64_t)(rt_random_unit(&shaper->random) * conditions->jitter_ms * 1000);
        if (is_stream)
            due = shaper->last_due_us = RT_MAX(due, shaper->last_due_us);
        rt_held_packet *packet = rt_allocate(1, sizeof *packet + bytes.size);
        packet->alarm.order = shaper->count++;
        packet->path = path;
        packet->size = bytes.size;
        memcpy(packet->bytes, bytes.data, bytes.size);
        shaper->held_bytes += bytes.size;
        rt_heap_set(&shaper->held, &packet->alarm, due);
    }
}

const rt_held_packet *rt_shaper_peek(const rt_shaper *shaper, uint64_t now_us)
{
    if (shaper->held.count == 0 || rt_heap_next_due(&shaper->held) > now_us)
        return NULL;
    return RT_CONTAINER(shaper->held.items[0].alarm, rt_held_packet, alarm);
}

void rt_shaper_drop(rt_shaper *shaper)
{
    rt_held_packet *packet =
        RT_CONTAINER(rt_heap_pop(&shaper->held, RT_NEVER), rt_held_packet, alarm);
    shaper->held_bytes -= packet->size;
    free(packet);
}

void rt_shaper_clear(rt_shaper *shaper)
{
    while (shaper->held.count > 0)
        rt_shaper_drop(shaper);
    free((void *)shaper->held.items);
    *shaper = (rt_shaper){.random = shaper->random};
}
