#include "sync/meter.h"

#include <stdlib.h>

rt_meter *rt_meter_create(const rt_shape *shape)
{
    rt_meter *meter = RT_NEW(rt_meter, 1);
    meter->first_account = RT_NEW(uint32_t, shape->layers.count + 1);
    for (uint32_t layer = 0; layer < shape->layers.count; layer++) {
        meter->account_count += shape->layers.items[layer].leaf_count + 1;
        meter->first_account[layer + 1] = meter->account_count;
    }
    meter->counting = meter->sent_bits = RT_NEW(uint64_t, meter->account_count);
    meter->shared_bits = RT_NEW(uint64_t, meter->account_count);
    return meter;
}

void rt_meter_destroy(rt_meter *meter)
{
    if (!meter)
        return;
    free(meter->first_account);
    free(meter->sent_bits);
    free(meter->shared_bits);
    free(meter->spans.items);
    free(meter->scratch.data);
    free(meter->extra);
    free(meter);
}

static uint64_t bits_of(const rt_meter *meter, uint32_t account)
{
    return meter->sent_bits[account] + meter->shared_bits[account] * meter->shared_frames;
}

uint64_t rt_meter_bits(const rt_meter *meter, uint32_t layer, uint32_t leaf)
{
    return bits_of(meter, meter->first_account[layer] + leaf);
}

void rt_meter_begin_capture(rt_meter *meter)
{
    for (uint32_t account = 0; account < meter->account_count; account++) {
        meter->sent_bits[account] = bits_of(meter, account);
        meter->shared_bits[account] = 0;
    }
    meter->shared_frames = 0;
    meter->spans.count = 0;
    meter->counting = meter->shared_bits;
}

void rt_meter_end_capture(rt_meter *meter)
{
    meter->counting = meter->sent_bits;
}

void rt_meter_note(rt_meter *meter, uint32_t layer, uint32_t leaf, size_t start, size_t end)
{
    RT_APPEND(meter->spans) = (rt_meter_span){(uint32_t)start, (uint32_t)(end - start),
                                              meter->first_account[layer] + leaf};
}

void rt_meter_note_whole(rt_meter *meter, const rt_table *table, const rt_layer *layer,
                         uint32_t index, uint32_t slot, size_t start)
{
    for (uint32_t leaf = 0; leaf < layer->leaf_count; leaf++) {
        meter->scratch.bits = 0;
        rt_leaf_write(&meter->scratch, table, layer, slot, leaf);
        rt_meter_note(meter, index, leaf, start, start + meter->scratch.bits);
        start += meter->scratch.bits;
    }
}

void rt_meter_count_piece(rt_meter *meter, uint32_t start, uint32_t bits)
{
    const rt_meter_span *spans = meter->spans.items;
    uint32_t first = 0;
    for (uint32_t end = meter->spans.count; first < end;) {
        uint32_t middle = first + (end - first) / 2;
        if (spans[middle].start < start)
            first = middle + 1;
        else
            end = middle;
    }
    for (uint32_t i = first; i < meter->spans.count && spans[i].start - start < bits; i++)
        meter->counting[spans[i].account] += spans[i].bits;
}

void rt_meter_count_layer(rt_meter *meter, uint32_t layer, size_t bits)
{
    meter->counting[meter->first_account[layer + 1] - 1] += bits;
}
