/* One client's frame: plan the changes to each of its lists, and write those that fit. */
#include "sync/snapshot.h"

#include <stdlib.h>

enum {
    PREFETCHED = 160, /* of a longer list, the processor finds the rest by itself */
    HASH_EVERY_SECONDS = 2,
    HASH_EVERY_FRAMES = 16, /* without a tick */

};

static const rt_layer *layer_at(const rt_snapshot *snapshot, uint32_t index)
{
    return &snapshot->encoder->shape.layers.items[index];
}

static const rt_entity_cache *cache_whole(rt_snapshot *snapshot, uint32_t index, uint32_t slot)
{
    rt_entity_cache *cache = &snapshot->encoder->caches[index][slot];
    if (cache->whole_capture != snapshot->encoder->captures) {
        rt_writer *pieces = &snapshot->encoder->pieces;
        const rt_layer *layer = layer_at(snapshot, index);
        cache->whole_capture = snapshot->encoder->captures;
        cache->whole.start = (uint32_t)rt_written(pieces).size * 8;
        cache->hash = rt_layer_hash(pieces, &snapshot->tables[layer->type], layer, slot);
        cache->whole.bits = (uint32_t)pieces->bits - cache->whole.start;
        if (snapshot->meter)
            rt_meter_note_whole(snapshot->meter, &snapshot->tables[layer->type], layer, index, slot,
                                cache->whole.start);
    }
    return cache;
}

static rt_piece write_catch_up(rt_snapshot *snapshot, uint32_t index, uint32_t slot, uint32_t since)
{
    rt_writer *pieces = &snapshot->encoder->pieces;
    const rt_layer *layer = layer_at(snapshot, index);
    const uint32_t *changed_at =
        snapshot->layers[index].leaf_changed_at + (size_t)slot * layer->leaf_count;
    uint32_t start = (uint32_t)pieces->bits;
    /* While frames were skipped the entity may have been hidden, and so may what was edited then.
     */
    bool always_seen = snapshot->layers[index].shared || since >= snapshot->encoder->skipped_at;
    rt_edit_log **logs = always_seen ? snapshot->layers[index].logs : NULL;
    for (uint32_t leaf = 0; leaf < layer->leaf_count; leaf++) {
        const rt_edit_log *log = logs ? logs[(size_t)slot * layer->leaf_count + leaf] : NULL;
        if (!rt_write_flag(pieces, changed_at[leaf] > since))
            continue;
        size_t leaf_start = pieces->bits;
        if (!(rt_is_sequence(layer->leaves[leaf].type) && rt_edit_log_write(pieces, log, since)))
            rt_leaf_write(pieces, &snapshot->tables[layer->type], layer, slot, leaf);
        if (snapshot->meter)
            rt_meter_note(snapshot->meter, index, leaf, leaf_start, pieces->bits);
    }
    return (rt_piece){start, (uint32_t)pieces->bits - start};
}

/* Clients that lack the same leaves get the same bits, unless those may be edits from a log. */
static rt_piece cache_catch_up(rt_snapshot *snapshot, uint32_t index, uint32_t slot, uint32_t since)
{
    rt_entity_cache *cache = &snapshot->encoder->caches[index][slot];
    if (cache->catch_up_capture == snapshot->encoder->captures &&
        since - cache->first_since < cache->since_count)
        return cache->catch_up;
    const rt_layer_state *state = &snapshot->layers[index];
    uint32_t leaves = layer_at(snapshot, index)->leaf_count;
    uint32_t first = 0;
    uint32_t end = UINT32_MAX;
    for (uint32_t leaf = 0; leaf < leaves; leaf++) {
        uint32_t changed_at = state->leaf_changed_at[(size_t)slot * leaves + leaf];
        first = changed_at <= since ? RT_MAX(first, changed_at) : first;
        end = changed_at > since ? RT_MIN(end, changed_at) : end;
    }
    cache->catch_up_capture = snapshot->encoder->captures;
    cache->first_since = first;
    cache->since_count = state->logs ? 0 : end - first;
    return cache->catch_up = write_catch_up(snapshot, index, slot, since);
}

static void plan_update(rt_snapshot *snapshot, rt_change *change, uint32_t slot, rt_known *known)
{
    const rt_layer_state *state = &snapshot->layers[change->layer];
    bool one_behind = state->changed_before[slot] <= known->since;
    /* The client had it right until then, so that is when its wait began. */
    if (one_behind)
        known->since = state->changed_at[slot] - 1;
    if (one_behind && state->changed_at[slot] == snapshot->tick) {
        change->kind = RT_CHANGE_DELTA;
        change->body = snapshot->encoder->caches[change->layer][slot].delta;
    } else {
        change->kind = RT_CHANGE_CATCH_UP;
        change->body = cache_catch_up(snapshot, change->layer, slot, known->since);
    }
}

/* How many entities, from the first, are in both lists alike and need nothing. Most do. */
static uint32_t settled_run(const rt_known *old, const rt_id *visible, uint32_t most,
                            const uint32_t *changed_at, uint32_t mask, uint32_t first_slot)
{
    uint32_t run = 0;
    while (run < most && old[run].id == visible[run] && !old[run].waiting &&
           changed_at[(visible[run] & mask) - first_slot] <= old[run].since)
        run++;
    return run;
}

/* Adds to the encoder's changes, and leaves the list as it would be without them in `next`. Gives
 * the length of the client's old list. */
static uint32_t plan_layer(rt_snapshot *snapshot, uint32_t index, rt_known_list old, rt_ids visible)
{
    rt_encoder *encoder = snapshot->encoder;
    const rt_table *table = &snapshot->tables[layer_at(snapshot, index)->type];
    const uint32_t *changed_at = snapshot->layers[index].changed_at;
    uint32_t mask = encoder->shape.slot_mask;
    rt_known_list next = encoder->next[index];
    next.count = 0;
    while (next.capacity <= visible.count)
        next.items = rt_array_grow(next.items, &next.capacity, sizeof *next.items);
    uint32_t at = 0;
    uint32_t rank = 0;
    for (uint32_t i = 0; i <= visible.count; i++) {
        if (at < old.count && i < visible.count) {
            uint32_t run = settled_run(old.items + at, visible.items + i,
                                       RT_MIN(old.count - at, visible.count - i), changed_at, mask,
                                       table->shape->first_slot);
            if (run > 0)
                memcpy(next.items + next.count, old.items + at, run * sizeof *old.items);
            next.count += run;
            at += run;
            i += run;
            rank += run;
        }
        rt_id id = i < visible.count ? visible.items[i] : 0;
        uint32_t slot = (id & mask) - table->shape->first_slot;
        if (id && table->ids[slot] != id)
            continue; /* despawned by a callback after the views were made */
        for (; at < old.count && old.items[at].id != id &&
               (!id || (old.items[at].id & mask) <= (id & mask));
             at++)
            if (!old.items[at].waiting)
                RT_APPEND(encoder->changes) =
                    (rt_change){.kind = RT_CHANGE_REMOVE, .layer = index, .place = rank++};
        if (!id)
            break;
        bool is_listed = at < old.count && old.items[at].id == id;
        rt_known known = is_listed ? old.items[at++] : (rt_known){id, snapshot->tick, true};
        if (known.waiting) {
            rt_piece whole = cache_whole(snapshot, index, slot)->whole;
            RT_APPEND(encoder->changes) =
                (rt_change){RT_CHANGE_ARRIVE, index, slot, next.count, whole, false};
        } else if (changed_at[slot] > known.since) {
            rt_change *change = &RT_APPEND(encoder->changes);
            *change = (rt_change){.layer = index, .place = rank, .next_index = next.count};
            plan_update(snapshot, change, slot, &known);
        }
        rank += !known.waiting;
        next.items[next.count++] = known;
    }
    encoder->next[index] = next;
    return rank;
}

/* Writes the changes that are arrivals, or those that are not. */
static void write_changes(rt_writer *out, rt_snapshot *snapshot, const rt_change *first,
                          const rt_change *end, bool arrivals, uint32_t range)
{
    rt_encoder *encoder = snapshot->encoder;
    uint32_t count = 0;
    for (const rt_change *change = first; change < end; change++)
        count += !change->deferred && (change->kind == RT_CHANGE_ARRIVE) == arrivals;
    rt_write_golomb(out, count, !arrivals);
    unsigned order = rt_gap_order(range, count);
    uint32_t from = 0;
    for (const rt_change *change = first; change < end; change++) {
        if (change->deferred || (change->kind == RT_CHANGE_ARRIVE) != arrivals)
            continue;
        rt_write_golomb(out, change->place - from, order);
        from = change->place + 1;
        if (!arrivals && rt_write_flag(out, change->kind != RT_CHANGE_DELTA))
            rt_write_flag(out, change->kind == RT_CHANGE_CATCH_UP);
        if (change->kind == RT_CHANGE_REMOVE)
            continue;
        rt_known *known = &encoder->next[change->layer].items[change->next_index];
        *known = (rt_known){known->id, snapshot->tick, false};
        if (arrivals)
            rt_write_golomb(out, (known->id >> encoder->shape.schema->slot_bits) - 1, 1);
        rt_write_copy(out, &encoder->pieces, change->body.start, change->body.bits);
    }
}

static void count_changes(rt_meter *meter, const rt_change *first, const rt_change *end,
                          size_t bits)
{
    rt_meter_count_layer(meter, first->layer, bits);
    for (const rt_change *change = first; change < end; change++)
        if (!change->deferred)
            rt_meter_count_piece(meter, change->body.start, change->body.bits);
}

/* Writes the layer's changes, which start at `*at`, and swaps the new list into `known`. */
static bool write_layer(rt_writer *out, rt_snapshot *snapshot, uint32_t index, uint32_t *at,
                        uint32_t old_count, rt_known_list *known)
{
    rt_encoder *encoder = snapshot->encoder;
    uint32_t first = *at;
    bool any = false;
    for (; *at < encoder->changes.count && encoder->changes.items[*at].layer == index; ++*at)
        any |= !encoder->changes.items[*at].deferred;
    if (rt_write_flag(out, any)) {
        const rt_change *changes = encoder->changes.items;
        uint32_t max = encoder->shape.tables[layer_at(snapshot, index)->type].max;
        size_t start = out->bits;
        write_changes(out, snapshot, changes + first, changes + *at, false, old_count);
        write_changes(out, snapshot, changes + first, changes + *at, true, max);
        if (snapshot->meter)
            count_changes(snapshot->meter, changes + first, changes + *at, out->bits - start);
    }
    rt_known_list old = *known;
    *known = encoder->next[index];
    encoder->next[index] = old;
    return any;
}

void rt_encode_shared_layers(rt_snapshot *snapshot)
{
    rt_encoder *encoder = snapshot->encoder;
    snapshot->shared_bits = 0;
    for (uint32_t index = 0; index < encoder->shape.layers.count; index++) {
        rt_layer_state *state = &snapshot->layers[index];
        if (!state->shared)
            continue;
        encoder->changes.count = 0;
        uint32_t old_count = plan_layer(snapshot, index, state->known,
                                        snapshot->alive[layer_at(snapshot, index)->type]);
        rt_known_list spare = state->known_before;
        state->known_before = state->known;
        state->known = spare;
        encoder->section.bits = 0;
        write_layer(&encoder->section, snapshot, index, &(uint32_t){0}, old_count, &state->known);
        state->section =
            (rt_piece){(uint32_t)encoder->pieces.bits, (uint32_t)encoder->section.bits};
        rt_write_copy(&encoder->pieces, &encoder->section, 0, encoder->section.bits);
        snapshot->shared_bits += state->section.bits;
    }
}

static rt_known_list *list_of(const rt_snapshot *snapshot, rt_viewer *viewer, uint32_t index)
{
    if (!viewer->known)
        viewer->known = RT_NEW(rt_known_list, snapshot->encoder->shape.layers.count);
    return &viewer->known[index];
}

static void leave_step(rt_snapshot *snapshot, rt_viewer *viewer)
{
    for (uint32_t index = 0; viewer->in_step && index < snapshot->encoder->shape.layers.count;
         index++) {
        const rt_known_list *before = &snapshot->layers[index].known_before;
        for (uint32_t i = 0; i < before->count; i++) {
            rt_known_list *own = list_of(snapshot, viewer, index);
            RT_APPEND(*own) = before->items[i];
        }
    }
    viewer->in_step = false;
}

void rt_frame_skip(rt_snapshot *snapshot, rt_viewer *viewer)
{
    leave_step(snapshot, viewer);
    viewer->skipped_at = snapshot->tick;
}

/* Drops the viewer's own lists: all of them, or only those of shared layers. */
static void drop_lists(const rt_snapshot *snapshot, rt_viewer *viewer, bool all)
{
    bool any_left = false;
    for (uint32_t index = 0; viewer->known && index < snapshot->encoder->shape.layers.count;
         index++) {
        if (all || snapshot->layers[index].shared) {
            free(viewer->known[index].items);
            viewer->known[index] = (rt_known_list){0};
        } else {
            any_left = true;
        }
    }
    if (!any_left) {
        free(viewer->known);
        viewer->known = NULL;
    }
}

void rt_viewer_reset(const rt_snapshot *snapshot, rt_viewer *viewer)
{
    drop_lists(snapshot, viewer, true);
    *viewer = (rt_viewer){0};
}

static const rt_known_list *present_list(const rt_snapshot *snapshot, rt_viewer *viewer,
                                         uint32_t index)
{
    bool shares = viewer->in_step && snapshot->layers[index].shared;
    return shares ? &snapshot->layers[index].known : list_of(snapshot, viewer, index);
}

/* Of the entities that the client now holds, those whose private layer the seat may see. */
static rt_ids choose_private(rt_snapshot *snapshot, rt_viewer *viewer, rt_seat seat,
                             const rt_layer *layer)
{
    rt_encoder *encoder = snapshot->encoder;
    const rt_table *table = &snapshot->tables[layer->type];
    const rt_known_list *held = present_list(snapshot, viewer, table->shape->first_layer);
    int32_t team =
        layer->audience == RT_AUDIENCE_TEAM ? snapshot->room->seats[seat].team : RT_NO_TEAM;
    encoder->chosen.count = 0;
    for (uint32_t i = 0; i < held->count; i++) {
        const rt_entity *entity =
            rt_table_value(table, rt_table_slot(&encoder->shape, table, held->items[i].id));
        if (!held->items[i].waiting &&
            (entity->owner == seat || (team != RT_NO_TEAM && entity->team == team)))
            RT_APPEND(encoder->chosen) = held->items[i].id;
    }
    return encoder->chosen;
}

static uint32_t hash_list(rt_snapshot *snapshot, uint32_t index, const rt_known_list *list)
{
    const rt_table *table = &snapshot->tables[layer_at(snapshot, index)->type];
    uint32_t hash = 0;
    for (uint32_t i = 0; i < list->count; i++)
        hash += cache_whole(snapshot, index,
                            rt_table_slot(&snapshot->encoder->shape, table, list->items[i].id))
                    ->hash;
    return hash;
}

/* For a viewer that is in step. */
static uint32_t hash_view(rt_snapshot *snapshot, rt_viewer *viewer)
{
    uint32_t hash = 0;
    for (uint32_t index = 0; index < snapshot->encoder->shape.layers.count; index++) {
        rt_layer_state *state = &snapshot->layers[index];
        if (state->shared && state->hash_capture != snapshot->encoder->captures) {
            state->hash = hash_list(snapshot, index, &state->known);
            state->hash_capture = snapshot->encoder->captures;
        }
        hash += state->shared ? state->hash
                              : hash_list(snapshot, index, list_of(snapshot, viewer, index));
    }
    return hash;
}

static void write_head(rt_writer *out, const rt_viewer *viewer, uint32_t tick, bool hashed)
{
    uint32_t elapsed = tick - viewer->tick;
    if (!rt_write_flag(out, !viewer->started || elapsed != 1 || hashed))
        return;
    if (rt_write_flag(out, !viewer->started))
        rt_write_bits(out, tick, 32);
    else
        rt_write_golomb(out, elapsed - 1, 0);
    rt_write_flag(out, hashed);
}

static rt_ids visible_to(const rt_snapshot *snapshot, rt_seat seat, uint32_t index)
{
    uint32_t type = layer_at(snapshot, index)->type;
    const rt_ids *visible = snapshot->room->seats[seat].visible;
    return snapshot->layers[index].shared ? snapshot->alive[type]
           : visible                      ? visible[type]
                                          : (rt_ids){0};
}

void rt_viewer_prefetch(const rt_snapshot *snapshot, const rt_viewer *viewer, rt_seat seat)
{
    for (uint32_t index = 0; viewer->known && index < snapshot->encoder->shape.layers.count;
         index++) {
        rt_known_list old = viewer->known[index];
        rt_ids visible = visible_to(snapshot, seat, index);
        rt_prefetch(old.items, RT_MIN(old.count, PREFETCHED) * sizeof *old.items);
        rt_prefetch(visible.items,
                    RT_MIN(old.count, RT_MIN(visible.count, PREFETCHED)) * sizeof(rt_id));
    }
}

bool rt_frame_write(rt_writer *out, rt_snapshot *snapshot, rt_viewer *viewer, rt_seat seat,
                    uint32_t budget_bytes)
{
    rt_encoder *encoder = snapshot->encoder;
    uint32_t layers = encoder->shape.layers.count;
    uint32_t tick_hz = encoder->shape.schema->tick_hz;
    uint64_t budget_bits = viewer->started && tick_hz ? (uint64_t)budget_bytes * 8 : UINT64_MAX;
    if (snapshot->shared_bits > budget_bits >> encoder->has_views)
        leave_step(snapshot, viewer);
    encoder->skipped_at = viewer->skipped_at;

    uint32_t old_counts[3 * (RT_MAX_ENTITY_TYPES + 1)];
    encoder->changes.count = 0;
    for (uint32_t index = 0; index < layers; index++)
        if (layer_at(snapshot, index)->audience == RT_AUDIENCE_ALL &&
            !(viewer->in_step && snapshot->layers[index].shared))
            old_counts[index] = plan_layer(snapshot, index, *list_of(snapshot, viewer, index),
                                           visible_to(snapshot, seat, index));
    bool behind = rt_keep_to_budget(snapshot, seat,
                                    budget_bits - (viewer->in_step ? snapshot->shared_bits : 0));

    /* Without a tick, a client's frames are simply counted: events that it cannot see stay unseen.
     */
    uint32_t tick = tick_hz ? snapshot->tick : viewer->tick + 1;
    bool hash_is_due = tick % (tick_hz ? tick_hz * HASH_EVERY_SECONDS : HASH_EVERY_FRAMES) == 0;
    bool hashed = !behind && (!viewer->started || hash_is_due);
    size_t start = out->bits;
    write_head(out, viewer, tick, hashed);
    bool says_something = !viewer->started;
    uint32_t public_at = 0;
    for (uint32_t index = 0; index < layers; index++) {
        const rt_layer_state *state = &snapshot->layers[index];
        if (viewer->in_step && state->shared) {
            rt_write_copy(out, &encoder->pieces, state->section.start, state->section.bits);
            says_something |= state->section.bits > 1;
            continue;
        }
        rt_known_list *known = list_of(snapshot, viewer, index);
        if (layer_at(snapshot, index)->audience == RT_AUDIENCE_ALL) {
            says_something |=
                write_layer(out, snapshot, index, &public_at, old_counts[index], known);
            continue;
        }
        uint32_t private_at = encoder->changes.count;
        uint32_t public_count = private_at;
        uint32_t old_count =
            plan_layer(snapshot, index, *known,
                       choose_private(snapshot, viewer, seat, layer_at(snapshot, index)));
        says_something |= write_layer(out, snapshot, index, &private_at, old_count, known);
        encoder->changes.count = public_count;
    }
    if (snapshot->meter)
        snapshot->meter->shared_frames += viewer->in_step;
    if (!behind && !viewer->in_step) {
        drop_lists(snapshot, viewer, false);
        viewer->in_step = true;
    }
    if (hashed)
        rt_write_bits(out, hash_view(snapshot, viewer), 32);
    if (!says_something && tick_hz == 0) {
        out->bits = start;
        return false;
    }
    viewer->started = true;
    viewer->tick = tick;
    return true;
}
