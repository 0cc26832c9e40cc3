/* Finding what a tick changed, by comparing the room with what clients were last told. */
#include "sync/snapshot.h"

#include "sync/edit.h"

#include <stdlib.h>

enum { KEPT_PIECES_BYTES = 4 << 20, MOST_MASKED_BYTES = 256, MOST_PREFETCHED_BYTES = 8192 };

static uint32_t *mask_plain_leaves(const rt_layer *layer, const rt_type *record)
{
    if (record->size % sizeof(uint32_t) || record->size > MOST_MASKED_BYTES)
        return NULL;
    uint32_t *mask = rt_allocate(1, record->size);
    for (uint32_t i = layer->smooth_count; i < layer->leaf_count; i++)
        memset(rt_at(mask, layer->leaves[i].offset), 0xff, layer->leaves[i].type->size);
    return mask;
}

void rt_encoder_init(rt_encoder *encoder, const rt_rules *rules)
{
    *encoder = (rt_encoder){.rules = rules};
    rt_shape_init(&encoder->shape, rules->schema);
    encoder->next = RT_NEW(rt_known_list, encoder->shape.layers.count);
    encoder->turns = RT_NEW(rt_turn, RT_MAX_LEAVES);
    encoder->caches = RT_NEW(rt_entity_cache *, encoder->shape.layers.count);
    encoder->plain_masks = RT_NEW(uint32_t *, encoder->shape.layers.count);
    for (uint32_t i = 0; i < encoder->shape.layers.count; i++) {
        const rt_layer *layer = &encoder->shape.layers.items[i];
        encoder->caches[i] = RT_NEW(rt_entity_cache, encoder->shape.tables[layer->type].max);
        encoder->plain_masks[i] =
            mask_plain_leaves(layer, encoder->shape.tables[layer->type].record);
    }
    for (uint32_t type = 0; type < rules->schema->entities.count; type++)
        encoder->has_views |= rt_has_views(rules, type);
}

void rt_encoder_free(rt_encoder *encoder)
{
    for (uint32_t i = 0; i < encoder->shape.layers.count; i++) {
        free(encoder->next[i].items);
        free(encoder->caches[i]);
        free(encoder->plain_masks[i]);
    }
    free((void *)encoder->plain_masks);
    free((void *)encoder->caches);
    rt_shape_free(&encoder->shape);
    free(encoder->next);
    free(encoder->pieces.data);
    free(encoder->section.data);
    free(encoder->changes.items);
    free(encoder->urgencies.items);
    free(encoder->costs.items);
    free(encoder->chosen.items);
    free(encoder->turns);
}

void rt_snapshot_init(rt_snapshot *snapshot, rt_encoder *encoder, const rt_room *room)
{
    const rt_shape *shape = &encoder->shape;
    *snapshot = (rt_snapshot){.encoder = encoder, .room = room, .tables = rt_tables_create(shape)};
    snapshot->alive = RT_NEW(rt_ids, shape->table_count);
    snapshot->layers = RT_NEW(rt_layer_state, shape->layers.count);
    for (uint32_t i = 0; i < shape->layers.count; i++) {
        const rt_layer *layer = &shape->layers.items[i];
        rt_layer_state *state = &snapshot->layers[i];
        size_t max = shape->tables[layer->type].max;
        state->changed_at = rt_allocate(max, (2 + layer->leaf_count) * sizeof(uint32_t) +
                                                 layer->smooth_count * sizeof(rt_motion));
        state->changed_before = state->changed_at + max;
        state->leaf_changed_at = state->changed_before + max;
        state->motions = (rt_motion *)(state->leaf_changed_at + max * layer->leaf_count);
        for (uint32_t leaf = 0; leaf < layer->leaf_count && !state->logs; leaf++)
            if (rt_is_sequence(layer->leaves[leaf].type) &&
                layer->leaves[leaf].type->size >= RT_LOGGED_VALUE_BYTES)
                state->logs = RT_NEW(rt_edit_log *, max * layer->leaf_count);
        state->shared =
            layer->audience == RT_AUDIENCE_ALL &&
            (layer->type + 1 == shape->table_count || !rt_has_views(room->rules, layer->type));
    }
}

void rt_snapshot_free(rt_snapshot *snapshot)
{
    const rt_shape *shape = &snapshot->encoder->shape;
    for (uint32_t i = 0; i < shape->layers.count; i++) {
        const rt_layer *layer = &shape->layers.items[i];
        rt_edit_log **logs = snapshot->layers[i].logs;
        for (size_t k = 0; logs && k < (size_t)shape->tables[layer->type].max * layer->leaf_count;
             k++)
            if (logs[k])
                rt_edit_log_drop(&logs[k]);
        free((void *)logs);
        free(snapshot->layers[i].changed_at);
        free(snapshot->layers[i].known.items);
        free(snapshot->layers[i].known_before.items);
    }
    for (uint32_t type = 0; type < shape->table_count; type++)
        free(snapshot->alive[type].items);
    rt_tables_destroy(shape, snapshot->tables);
    rt_meter_destroy(snapshot->meter);
    free(snapshot->alive);
    free(snapshot->layers);
}

void rt_snapshot_prefetch(const rt_snapshot *snapshot)
{
    const rt_schema *schema = snapshot->room->schema;
    for (uint32_t type = 0; type < schema->entities.count; type++) {
        const rt_pool *pool = &snapshot->room->pools[type];
        const rt_table *table = &snapshot->tables[type];
        size_t bytes = (size_t)table->shape->max * pool->size;
        /* A longer one the processor follows by itself. */
        if (bytes > MOST_PREFETCHED_BYTES || pool->count < table->shape->max / 4)
            continue;
        rt_prefetch(pool->items, bytes);
        rt_prefetch(table->ids, (size_t)(table->values + bytes - (char *)table->ids));
    }
}

/* One layer of one entity, in the room and in the snapshot. */
typedef struct subject {
    const rt_layer *layer;
    const void *is;
    void *was;
    rt_track *tracks;
    rt_motion *motions;
    uint32_t *leaf_changed_at;
    rt_edit_log **logs;
} subject;

static void start_afresh(const subject *entity, uint32_t tick)
{
    const rt_layer *layer = entity->layer;
    for (uint32_t i = 0; i < layer->leaf_count; i++) {
        const rt_leaf *leaf = &layer->leaves[i];
        rt_value_copy(leaf->type, rt_at(entity->was, leaf->offset),
                      rt_at(entity->is, leaf->offset));
        entity->leaf_changed_at[i] = tick;
        if (entity->logs)
            rt_edit_log_drop(&entity->logs[i]);
        if (i < layer->smooth_count) {
            entity->tracks[i] =
                rt_track_at_rest(leaf->type, *(float *)rt_at(entity->is, leaf->offset));
            entity->motions[i] = (rt_motion){0};
        }
    }
}

/* True if any track needs a turn. */
static bool choose_turns(const subject *entity, bool teleported, rt_turn *turns)
{
    bool any = false;
    for (uint32_t i = 0; i < entity->layer->smooth_count; i++) {
        const rt_leaf *leaf = &entity->layer->leaves[i];
        float *was = rt_at(entity->was, leaf->offset);
        float is = *(const float *)rt_at(entity->is, leaf->offset);
        /* Read back whole just after half of it was written, a track would stall the processor. */
        rt_track track = entity->tracks[i];
        rt_track_advance(leaf->type, &track, 1);
        entity->tracks[i] = track;
        if (teleported) {
            turns[i] = (rt_turn){RT_TURN_JUMP, (int32_t)rt_scalar_code(leaf->type, &is)};
            entity->motions[i] = (rt_motion){0};
        } else {
            turns[i] = rt_choose_turn(leaf->type, track, &entity->motions[i], *was, is);
        }
        any |= turns[i].kind != RT_TURN_KEEP;
        *was = is;
    }
    return any;
}

static uint32_t next_changed_leaf(const subject *entity, uint32_t from)
{
    for (; from < entity->layer->leaf_count; from++) {
        const rt_leaf *leaf = &entity->layer->leaves[from];
        void *was = rt_at(entity->was, leaf->offset);
        const void *is = rt_at(entity->is, leaf->offset);
        if (leaf->type->size == 4 && memcmp(was, is, 4) == 0)
            continue;
        if (!rt_value_same(leaf->type, was, is))
            break;
    }
    return from;
}

/* Most entities have not one bit changed, which this tells in a few vector steps. */
static bool is_plainly_same(const subject *entity, const uint32_t *mask, size_t size)
{
    uint32_t differences = !mask;
    for (size_t i = 0; mask && i < size / sizeof *mask; i++)
        differences |=
            (((const uint32_t *)entity->was)[i] ^ ((const uint32_t *)entity->is)[i]) & mask[i];
    return differences == 0;
}

/* True if it wrote a delta. */
static bool write_delta(const rt_snapshot *snapshot, uint32_t index, const subject *entity,
                        bool teleported)
{
    rt_encoder *encoder = snapshot->encoder;
    rt_meter *meter = snapshot->meter;
    uint32_t tick = snapshot->tick;
    const rt_layer *layer = entity->layer;
    bool is_same = is_plainly_same(entity, encoder->plain_masks[index],
                                   encoder->shape.tables[layer->type].record->size);
    bool turned = choose_turns(entity, teleported, encoder->turns);
    uint32_t changed = is_same ? layer->leaf_count : next_changed_leaf(entity, layer->smooth_count);
    if (!turned && changed == layer->leaf_count)
        return false;

    rt_writer *out = &encoder->pieces;
    for (uint32_t i = 0; i < layer->smooth_count; i++) {
        size_t start = out->bits;
        rt_turn_write(out, layer->leaves[i].type, &entity->tracks[i], encoder->turns[i]);
        if (meter)
            rt_meter_note(meter, index, i, start, out->bits);
        if (encoder->turns[i].kind != RT_TURN_KEEP)
            entity->leaf_changed_at[i] = tick;
    }
    for (uint32_t from = layer->smooth_count; rt_write_flag(out, changed < layer->leaf_count);) {
        const rt_leaf *leaf = &layer->leaves[changed];
        rt_write_bits(out, changed - from, rt_bits_for(layer->leaf_count - 1 - from));
        size_t start = out->bits;
        rt_edit_write(out, leaf->type, rt_at(entity->was, leaf->offset),
                      rt_at(entity->is, leaf->offset));
        rt_value_copy(leaf->type, rt_at(entity->was, leaf->offset),
                      rt_at(entity->is, leaf->offset));
        if (meter)
            rt_meter_note(meter, index, changed, start, out->bits);
        if (entity->logs && rt_is_sequence(leaf->type))
            rt_edit_log_add(&entity->logs[changed], tick, entity->leaf_changed_at[changed], out,
                            start,
                            rt_value_used_bytes(leaf->type, rt_at(entity->is, leaf->offset)));
        entity->leaf_changed_at[changed] = tick;
        from = changed + 1;
        changed = next_changed_leaf(entity, from);
    }
    return true;
}

static void capture_entity(rt_snapshot *snapshot, rt_table *table, uint32_t slot, rt_id id,
                           const void *value, bool teleported)
{
    rt_encoder *encoder = snapshot->encoder;
    bool is_new = table->ids[slot] != id;
    table->ids[slot] = id;
    for (uint32_t i = table->shape->first_layer;
         i < table->shape->first_layer + table->shape->layer_count; i++) {
        const rt_layer *layer = &encoder->shape.layers.items[i];
        rt_layer_state *state = &snapshot->layers[i];
        subject entity = {layer,
                          value,
                          rt_table_value(table, slot),
                          rt_table_tracks(table, layer, slot),
                          state->motions + (size_t)slot * layer->smooth_count,
                          state->leaf_changed_at + (size_t)slot * layer->leaf_count,
                          state->logs ? state->logs + (size_t)slot * layer->leaf_count : NULL};
        uint32_t start = (uint32_t)encoder->pieces.bits;
        if (is_new)
            start_afresh(&entity, snapshot->tick);
        else if (!write_delta(snapshot, i, &entity, teleported))
            continue;
        encoder->caches[i][slot].delta = (rt_piece){start, (uint32_t)encoder->pieces.bits - start};
        state->changed_before[slot] = state->changed_at[slot];
        state->changed_at[slot] = snapshot->tick;
    }
}

void rt_snapshot_capture(rt_snapshot *snapshot)
{
    const rt_room *room = snapshot->room;
    rt_encoder *encoder = snapshot->encoder;
    snapshot->tick = room->schema->tick_hz ? room->tick : snapshot->tick + 1;
    encoder->captures++;
    if (encoder->pieces.capacity > KEPT_PIECES_BYTES) {
        free(encoder->pieces.data);
        encoder->pieces = (rt_writer){0};
    }
    encoder->pieces.bits = 0;
    if (snapshot->meter)
        rt_meter_begin_capture(snapshot->meter);

    uint32_t types = room->schema->entities.count;
    for (uint32_t type = 0; type < types; type++) {
        const rt_pool *pool = &room->pools[type];
        rt_table *table = &snapshot->tables[type];
        rt_ids *alive = &snapshot->alive[type];
        for (uint32_t i = 0; i < alive->count; i++) {
            uint32_t slot = rt_table_slot(&encoder->shape, table, alive->items[i]);
            if (!rt_bit(pool->alive, slot)) {
                table->ids[slot] = 0;
                snapshot->layers[table->shape->first_layer].changed_at[slot] = snapshot->tick;
            }
        }
        alive->count = 0;
        RT_EACH_BIT(slot, pool->alive, pool->words) {
            RT_APPEND(*alive) = pool->ids[slot];
            capture_entity(snapshot, table, slot, pool->ids[slot], rt_pool_item(pool, slot),
                           rt_bit(pool->teleported, slot));
        }
    }
    rt_id state_id = encoder->shape.slot_mask + 1;
    snapshot->alive[types].count = 0;
    RT_APPEND(snapshot->alive[types]) = state_id;
    capture_entity(snapshot, &snapshot->tables[types], 0, state_id, room->state, false);
    rt_encode_shared_layers(snapshot);
    if (snapshot->meter)
        rt_meter_end_capture(snapshot->meter);
}
