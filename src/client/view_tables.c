/* The view's tables: made for the server's schema, and made again when that changes. */
#include "client/core.h"

#include "base/bitset.h"

static void pair_leaves(rt_client *client, uint32_t index)
{
    const rt_shape *shape = &client->mirror.shape;
    const rt_table_shape *theirs = &shape->tables[index];
    rt_view_table *table = &client->view.tables[index];
    for (uint32_t layer = theirs->first_layer; layer < theirs->first_layer + theirs->layer_count;
         layer++)
        for (uint32_t i = 0; i < shape->layers.items[layer].leaf_count; i++) {
            const rt_leaf *leaf = &shape->layers.items[layer].leaves[i];
            const rt_leaf *ours = rt_find_leaf(table->record, leaf->path);
            bool is_float =
                ours && ours->type->kind >= RT_KIND_QUANTISED && ours->type->kind <= RT_KIND_FLOAT;
            if (ours && (is_float || !leaf->smooth))
                RT_APPEND(table->pairs) = (rt_leaf_pair){
                    leaf,
                    ours,
                    layer,
                    i,
                    (uint32_t)(rt_find_leaf(theirs->record, leaf->path) - theirs->record->leaves),
                    table->record->owning ? ours->writable && leaf->writable : ours->predicted};
        }
}

/* What the server does not count as predicted it would never correct. */
static bool can_predict(const rt_client *client, const rt_view_table *table)
{
    for (uint32_t k = 0; k < table->pairs.count; k++)
        if (table->pairs.items[k].ours->predicted && !table->pairs.items[k].theirs->predicted)
            return false;
    return client->rules && client->theirs->tick_hz && !client->view.given_up &&
           client->ours->entities.items[table->type].predicted;
}

static void init_tables(rt_client *client)
{
    const rt_shape *shape = &client->mirror.shape;
    const rt_schema *ours = client->ours;
    rt_view *view = &client->view;
    view->tables = RT_NEW(rt_view_table, shape->table_count);
    view->table_of = RT_NEW(int32_t, ours->entities.count);
    memset(view->table_of, 0xff, ours->entities.count * sizeof *view->table_of);
    size_t largest = 0;
    for (uint32_t index = 0; index < shape->table_count; index++) {
        rt_view_table *table = &view->tables[index];
        largest = RT_MAX(largest, shape->tables[index].record->size);
        bool is_state = index + 1 == shape->table_count;
        int32_t type = is_state ? 0 : rt_find_entity_type(ours, shape->tables[index].record->name);
        if (type < 0)
            continue;
        if (!is_state)
            view->table_of[type] = (int32_t)index;
        table->type = (uint32_t)type;
        table->record = is_state ? ours->state : ours->entities.items[type].record;
        table->max = shape->tables[index].max;
        table->words = rt_bitset_words(table->max);
        table->values =
            rt_allocate((size_t)table->max << !!table->record->owning, table->record->size);
        table->alive = RT_NEW(uint64_t, 3 * (size_t)table->words);
        table->predicted = table->alive + table->words;
        table->event_of = RT_NEW(uint32_t, table->max);
        pair_leaves(client, index);
        table->predicts = !is_state && can_predict(client, table);
        largest = RT_MAX(largest, table->record->size);
    }
    view->scratch = rt_allocate(1, largest);
    rt_renew(&client->predictor.scratch, client->rules ? largest : 0);
    rt_renew(&client->predictor.exact, client->rules ? largest : 0);
    rt_renew(&client->predictor.discarded, client->rules ? largest : 0);
}

void rt_view_free(rt_view *view, const rt_mirror *mirror)
{
    for (uint32_t index = 0; index < mirror->shape.table_count; index++) {
        free(view->tables[index].values);
        free(view->tables[index].alive);
        free(view->tables[index].event_of);
        free(view->tables[index].pairs.items);
    }
    free(view->tables);
    free(view->table_of);
    free(view->scratch);
    free(view->events.items);
}

void rt_view_follow_predictor(rt_client *client)
{
    client->view.given_up = client->predictor.given_up;
    for (uint32_t index = 0; index + 1 < client->mirror.shape.table_count; index++) {
        rt_view_table *table = &client->view.tables[index];
        if (!table->record)
            continue;
        table->predicts = can_predict(client, table);
        RT_EACH_BIT(slot, table->alive, table->words)
            RT_APPEND(client->mirror.touches) = (rt_touch){.type = index, .slot = slot};
    }
}

static bool keeps_its_ids(const rt_schema *old, const rt_schema *next, uint32_t type)
{
    if (type >= next->entities.count || old->slot_bits != next->slot_bits)
        return false;
    const rt_entity_type *was = &old->entities.items[type];
    const rt_entity_type *is = &next->entities.items[type];
    return was->first_slot == is->first_slot && was->max == is->max &&
           strcmp(was->record->name, is->record->name) == 0;
}

/* The values stay where they are, as the program may have noted their addresses. */
static void hand_over(rt_view_table *to, rt_view_table *from)
{
    rt_view_table fresh = *to;
    to->values = from->values;
    to->alive = from->alive;
    to->predicted = from->predicted;
    from->values = fresh.values;
    from->alive = fresh.alive;
}

void rt_view_take_schema(rt_client *client)
{
    const rt_schema *old = client->mirror.shape.schema;
    uint32_t old_types = old ? old->entities.count : 0;
    rt_predict_forget_guesses(client);
    for (uint32_t type = 0; type < old_types; type++) {
        const rt_view_table *table = &client->view.tables[type];
        if (!keeps_its_ids(old, client->theirs, type))
            RT_EACH_BIT(slot, table->alive, table->words)
                rt_view_despawn(client, type, slot);
    }

    rt_view old_view = client->view;
    rt_mirror old_mirror = client->mirror;
    rt_mirror *mirror = &client->mirror;
    rt_mirror_init(mirror, client->theirs);
    client->view = (rt_view){.given_up = old_view.given_up};
    init_tables(client);
    for (uint32_t type = 0; type < old_types; type++) {
        if (!old_view.tables[type].record || !keeps_its_ids(old, client->theirs, type))
            continue;
        rt_view_table *table = &client->view.tables[type];
        hand_over(table, &old_view.tables[type]);
        /* The first frame forgets these, and so despawns those that it does not bring again. */
        RT_EACH_BIT(slot, table->alive, table->words)
            RT_APPEND(mirror->known[mirror->shape.tables[type].first_layer]) = slot;
    }
    if (old)
        hand_over(&client->view.tables[client->theirs->entities.count],
                  &old_view.tables[old_types]);
    rt_view_free(&old_view, &old_mirror);
    rt_mirror_free(&old_mirror);
    rt_seating_release(client, old);
}
