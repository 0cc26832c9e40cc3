/* What the program sees: the mirror's entities in the program's own structs, at the picture's time.
 */
#include "client/core.h"

#include "base/bitset.h"

#include <math.h>

static bool is_state_table(const rt_client *client, uint32_t index)
{
    return index + 1 == client->mirror.shape.table_count;
}

static rt_track track_of(const rt_client *client, const rt_leaf_pair *pair, uint32_t slot)
{
    const rt_layer *layer = &client->mirror.shape.layers.items[pair->layer];
    return rt_table_tracks(&client->mirror.tables[layer->type], layer, slot)[pair->index];
}

void rt_view_interpolate(rt_client *client)
{
    const rt_mirror *mirror = &client->mirror;
    const rt_clock *clock = &client->clock;
    if (!clock->is_running)
        return;
    double ticks =
        fmin(fmax(clock->picture - mirror->tick, -1), RT_MAX_EXTRAPOLATED_US / clock->period_us);
    for (uint32_t index = 0; index < mirror->shape.table_count; index++) {
        const rt_view_table table = client->view.tables[index];
        for (uint32_t k = 0; k < table.pairs.count; k++) {
            const rt_leaf_pair *pair = &table.pairs.items[k];
            if (!pair->theirs->smooth)
                continue;
            const rt_type type = *pair->theirs->type;
            const rt_slots known = mirror->known[pair->layer];
            const rt_track *tracks = rt_table_tracks(&mirror->tables[index],
                                                     &mirror->shape.layers.items[pair->layer], 0) +
                                     pair->index;
            size_t stride = mirror->shape.tables[index].track_count;
            char *values = table.values + pair->ours->offset;
            size_t size = table.record->size;
            bool may_be_predicted = pair->is_local;
            for (uint32_t i = 0; i < known.count; i++) {
                uint32_t slot = known.items[i];
                if (!may_be_predicted || !rt_bit(table.predicted, slot))
                    *(float *)(void *)(values + slot * size) =
                        rt_track_value(&type, tracks[slot * stride], ticks);
            }
        }
    }
}

void rt_view_load_predicted(rt_client *client, uint32_t table, uint32_t slot, void *entity)
{
    const void *theirs = rt_table_value(&client->mirror.tables[table], slot);
    for (uint32_t k = 0; k < client->view.tables[table].pairs.count; k++) {
        const rt_leaf_pair *pair = &client->view.tables[table].pairs.items[k];
        void *value = rt_at(entity, pair->ours->offset);
        if (pair->is_local && pair->theirs->smooth)
            *(float *)value = rt_track_value(pair->theirs->type, track_of(client, pair, slot), 0);
        else if (pair->is_local)
            rt_value_convert(pair->ours->type, value, pair->theirs->type,
                             rt_at(theirs, pair->theirs->offset));
    }
}

/* Gives the program's bits for the fields that changed. */
static uint64_t copy_fields(rt_client *client, uint32_t index, uint32_t slot, uint64_t fields)
{
    const rt_view_table *table = &client->view.tables[index];
    const void *theirs = rt_table_value(&client->mirror.tables[index], slot);
    void *ours = rt_view_value(table, slot);
    bool predicted = rt_bit(table->predicted, slot);
    uint64_t changed = 0;
    for (uint32_t k = 0; k < table->pairs.count; k++) {
        const rt_leaf_pair *pair = &table->pairs.items[k];
        if (!(fields >> pair->theirs->field & 1) || (predicted && pair->is_local))
            continue;
        const rt_type *type = pair->ours->type;
        void *to = rt_at(ours, pair->ours->offset);
        const void *from = rt_at(theirs, pair->theirs->offset);
        if (type != pair->theirs->type) {
            rt_value_convert(type, client->view.scratch, pair->theirs->type, from);
            from = client->view.scratch;
        }
        /* A smooth leaf's value in the mirror is its default, which stands while it is hidden. */
        if (pair->theirs->smooth &&
            (pair->theirs->audience == RT_AUDIENCE_ALL || fields != RT_ALL_FIELDS))
            continue;
        /* What changed may be a part that the program's schema lacks. */
        if ((fields == RT_ALL_FIELDS || type != pair->theirs->type) &&
            (rt_is_scalar(type) ? memcmp(to, from, type->size) == 0
                                : rt_value_same(type, to, from)))
            continue;
        rt_value_copy(type, to, from);
        changed |= (uint64_t)!pair->theirs->smooth << pair->ours->field;
    }
    return changed;
}

void rt_view_despawn(rt_client *client, uint32_t index, uint32_t slot)
{
    rt_view_table *table = &client->view.tables[index];
    if (client->on.despawn)
        client->on.despawn(client, table->type, rt_view_value(table, slot));
    rt_bit_clear(table->alive, slot);
    if (table->record->owning)
        rt_bit_clear(table->predicted, slot);
    rt_predict_follow_owner(client, index, slot, false, false);
}

static void despawn_if_gone(rt_client *client, const rt_touch *touch)
{
    rt_view_table *table = &client->view.tables[touch->type];
    if (!table->record || !rt_bit(table->alive, touch->slot) || is_state_table(client, touch->type))
        return;
    const rt_entity *entity = rt_view_value(table, touch->slot);
    if (entity->id != client->mirror.tables[touch->type].ids[touch->slot])
        rt_view_despawn(client, touch->type, touch->slot);
}

/* An entity's layers touch it one by one, but the program hears of it once. */
static void add_event(rt_view *view, rt_view_event event)
{
    uint32_t *place = &view->tables[event.table].event_of[event.slot];
    rt_view_event *earlier = *place < view->events.count ? &view->events.items[*place] : NULL;
    if (earlier && earlier->table == event.table && earlier->slot == event.slot) {
        earlier->fields |= event.fields;
        return;
    }
    *place = view->events.count;
    RT_APPEND(view->events) = event;
}

static void take_touch(rt_client *client, const rt_touch *touch)
{
    rt_view_table *table = &client->view.tables[touch->type];
    rt_id id = client->mirror.tables[touch->type].ids[touch->slot];
    if (!table->record || id == 0)
        return;
    bool is_state = is_state_table(client, touch->type);
    rt_view_event event = {touch->type, touch->slot, 0, !rt_bit(table->alive, touch->slot), 0};
    if (event.is_spawn) {
        rt_value_reset(table->record, rt_view_value(table, touch->slot));
        rt_bit_set(table->alive, touch->slot);
        if (!is_state)
            ((rt_entity *)rt_view_value(table, touch->slot))->id = id;
    }
    event.fields = copy_fields(client, touch->type, touch->slot, touch->fields);
    bool was_predicted = rt_bit(table->predicted, touch->slot);
    if (table->record->owning) {
        if (event.is_spawn || event.fields >> rt_term_field(table->record, is_state) & 1) {
            rt_bit_clear(table->predicted, touch->slot);
            event.fields |= copy_fields(client, touch->type, touch->slot, RT_ALL_FIELDS);
            rt_owning_follow_term(client, touch->type, touch->slot);
        }
    } else if (table->predicts || was_predicted) {
        event.launched_as = rt_predict_follow_owner(client, touch->type, touch->slot,
                                                    event.is_spawn, touch->jumped);
        if (was_predicted && !rt_bit(table->predicted, touch->slot))
            event.fields |= copy_fields(client, touch->type, touch->slot, RT_ALL_FIELDS);
    }
    if (event.is_spawn && is_state)
        event.fields =
            table->record->field_count ? UINT64_MAX >> (64 - table->record->field_count) : 0;
    if (event.fields || (event.is_spawn && !is_state))
        add_event(&client->view, event);
}

static void announce(rt_client *client, const rt_view_event *event)
{
    const rt_view_table *table = &client->view.tables[event->table];
    const rt_client_callbacks *on = &client->on;
    const void *value = rt_view_value(table, event->slot);
    if (is_state_table(client, event->table)) {
        if (on->state)
            on->state(client, value, event->fields);
    } else if (event->launched_as) {
        if (on->confirm)
            on->confirm(client, table->type, value, event->launched_as);
    } else if (event->is_spawn) {
        if (on->spawn)
            on->spawn(client, table->type, value);
    } else if (on->change) {
        on->change(client, table->type, value, event->fields);
    }
}

/* Callbacks for what goes run before anything changes, and the others after everything has. */
void rt_view_apply_frame(rt_client *client)
{
    const rt_mirror *mirror = &client->mirror;
    if (client->view.given_up != client->predictor.given_up)
        rt_view_follow_predictor(client);
    bool any_whole = false;
    for (uint32_t i = 0; i < mirror->touches.count; i++)
        if (mirror->touches.items[i].fields == RT_ALL_FIELDS) {
            despawn_if_gone(client, &mirror->touches.items[i]);
            any_whole = true;
        }
    client->view.events.count = 0;
    for (uint32_t i = 0; i < mirror->touches.count; i++)
        take_touch(client, &mirror->touches.items[i]);
    rt_predict_after_frame(client);
    if (any_whole)
        rt_view_interpolate(client);
    for (uint32_t i = 0; i < client->view.events.count; i++)
        announce(client, &client->view.events.items[i]);
}

/* ---- What the program calls ---- */

static const rt_view_table *table_for(const rt_client *client, uint32_t type)
{
    if (!client->view.tables || type >= client->ours->entities.count ||
        client->view.table_of[type] < 0)
        return NULL;
    return &client->view.tables[client->view.table_of[type]];
}

const void *rt_client_state(const rt_client *client)
{
    const rt_view_table *table =
        client->view.tables ? &client->view.tables[client->mirror.shape.table_count - 1] : NULL;
    return table && rt_bit(table->alive, 0) ? table->values : NULL;
}

/* Launches that the server has not confirmed come after the server's own entities. */
static const void *next_launched(const rt_client *client, const rt_view_table *table,
                                 const void *after)
{
    for (uint32_t i = 0; i < client->predictor.all.count; i++) {
        const rt_prediction *prediction = client->predictor.all.items[i];
        if (!prediction->launched || &client->view.tables[prediction->table] != table)
            continue;
        if (!after)
            return prediction->launched;
        after = after == prediction->launched ? NULL : after;
    }
    return NULL;
}

const void *rt_client_next(const rt_client *client, uint32_t type, const void *after)
{
    const rt_view_table *table = table_for(client, type);
    if (!table)
        return NULL;
    uintptr_t offset = (uintptr_t)after - (uintptr_t)table->values;
    if (after && offset >= (uintptr_t)table->max * table->record->size)
        return next_launched(client, table, after);
    uint32_t slot = rt_bit_next(table->alive, table->words,
                                after ? (uint32_t)(offset / table->record->size) + 1 : 0);
    return slot == RT_NO_BIT ? next_launched(client, table, NULL) : rt_view_value(table, slot);
}

const void *rt_client_get(const rt_client *client, uint32_t type, rt_id id)
{
    const rt_view_table *table = table_for(client, type);
    if (!table)
        return NULL;
    if (id > INT32_MAX) {
        const rt_entity *launched = next_launched(client, table, NULL);
        while (launched && launched->id != id)
            launched = next_launched(client, table, launched);
        return launched;
    }
    uint32_t slot = rt_table_slot(&client->mirror.shape,
                                  &client->mirror.tables[client->view.table_of[type]], id);
    const rt_entity *entity =
        slot < table->max && rt_bit(table->alive, slot) ? rt_view_value(table, slot) : NULL;
    return entity && entity->id == id ? entity : NULL;
}

const void *rt_client_owned(const rt_client *client, uint32_t type)
{
    const rt_entity *entity = rt_client_next(client, type, NULL);
    while (entity && entity->owner != client->seat)
        entity = rt_client_next(client, type, entity);
    return entity;
}
