/* Running this seat's entities ahead of the server, with the game's own steps.
 *
 * A steered entity runs on from exact bits, and is set back only by a CORRECTION:
 *
 *   varint tick; then for each entity: a set flag, varint id, a flag if it teleported, and its
 *   predicted leaves; then a clear flag
 *
 * Any other, such as a shot, starts again from each frame. */
#include "client/core.h"

#include "base/bitset.h"

#include <math.h>
#include <stdlib.h>

/* Doubt sinks by 1 a tick, so it grows while more than a quarter of the ticks are corrected. */
enum { DOUBT_PER_CORRECTION = 4, LEAST_DOUBT_TO_GIVE_UP = 24 };
enum { MAX_PREDICTIONS = 1024, SMOOTHING_US = 90000, RELEASE_LIFETIMES = 10 };

static const rt_view_table *table_of(const rt_client *client, const rt_prediction *prediction)
{
    return &client->view.tables[prediction->table];
}

static void *shown(const rt_client *client, const rt_prediction *prediction)
{
    return prediction->launched ? prediction->launched
                                : rt_view_value(table_of(client, prediction), prediction->slot);
}

static rt_prediction *add(rt_client *client, uint32_t table, uint32_t slot)
{
    const rt_type *record = client->view.tables[table].record;
    rt_prediction *prediction = RT_NEW(rt_prediction, 1);
    *prediction = (rt_prediction){.table = table, .slot = slot};
    prediction->state = rt_duplicate(record->initial, record->size);
    prediction->glides = RT_NEW(rt_glide, record->leaf_count);
    RT_APPEND(client->predictor.all) = prediction;
    return prediction;
}

static rt_prediction *take_out(rt_predictions *list, uint32_t index)
{
    rt_prediction *prediction = list->items[index];
    memmove((void *)(list->items + index), (void *)(list->items + index + 1),
            (--list->count - index) * sizeof *list->items);
    return prediction;
}

static void destroy(rt_prediction *prediction)
{
    free(prediction->state);
    free(prediction->launched);
    free(prediction->glides);
    free(prediction);
}

static void free_list(rt_predictions *list)
{
    for (uint32_t i = 0; i < list->count; i++)
        destroy(list->items[i]);
    free((void *)list->items);
}

void rt_predictor_free(rt_predictor *predictor)
{
    free_list(&predictor->all);
    free_list(&predictor->released);
    free(predictor->scratch);
    free(predictor->discarded);
    free(predictor->exact);
}

static int32_t find(const rt_predictor *predictor, uint32_t table, uint32_t slot)
{
    for (uint32_t i = 0; i < predictor->all.count; i++) {
        const rt_prediction *prediction = predictor->all.items[i];
        if (!prediction->launched && prediction->table == table && prediction->slot == slot)
            return (int32_t)i;
    }
    return -1;
}

/* ---- Stepping ---- */

/* A step that is run again, or only tried, launches into scratch space. */
static void *launch(const rt_step *step, uint32_t type)
{
    rt_client *client = step->context;
    rt_predictor *predictor = &client->predictor;
    if (type >= client->ours->entities.count || client->view.table_of[type] < 0)
        return NULL;
    const rt_entity_type *declared = &client->ours->entities.items[type];
    rt_entity *entity = predictor->discarded;
    uint32_t table = (uint32_t)client->view.table_of[type];
    if (predictor->launching && client->view.tables[table].predicts &&
        predictor->all.count < MAX_PREDICTIONS) {
        rt_prediction *prediction = add(client, table, 0);
        prediction->tick = prediction->launched_tick = step->tick;
        prediction->launched = rt_allocate(1, declared->record->size);
        entity = prediction->state;
    }
    rt_value_reset(declared->record, entity);
    *entity = (rt_entity){1U << 31 | ++predictor->launches, client->seat, predictor->stepping_team};
    return entity;
}

static void step_once(rt_client *client, const rt_view_table *table, void *entity, uint32_t tick)
{
    rt_step step = {1.0F / (float)client->theirs->tick_hz, tick, client->options, launch, client};
    client->predictor.stepping_team = ((rt_entity *)entity)->team;
    rt_rules_step(client->rules, table->type, entity, rt_inputs_at(client, tick), &step);
    rt_record_mend(table->record, entity);
}

/* A step reads the other leaves as the program sees them. */
static void refresh(rt_client *client, const rt_prediction *prediction)
{
    const rt_type *record = table_of(client, prediction)->record;
    for (uint32_t i = 0; !prediction->launched && i < record->leaf_count; i++) {
        const rt_leaf *leaf = &record->leaves[i];
        if (!leaf->predicted)
            rt_value_copy(leaf->type, rt_at(prediction->state, leaf->offset),
                          rt_at(shown(client, prediction), leaf->offset));
    }
}

static void catch_up(rt_client *client, rt_prediction *prediction)
{
    const rt_inputs *inputs = &client->inputs;
    if (prediction->tick < inputs->tick && inputs->tick - prediction->tick > inputs->history_ticks)
        prediction->tick = inputs->tick - inputs->history_ticks;
    while (prediction->tick < inputs->tick) {
        refresh(client, prediction);
        step_once(client, table_of(client, prediction), prediction->state, ++prediction->tick);
    }
}

static float difference(const rt_leaf *leaf, const void *to, const void *from)
{
    float change = *(float *)rt_at(to, leaf->offset) - *(float *)rt_at(from, leaf->offset);
    return leaf->type->kind == RT_KIND_ANGLE ? rt_wrap_angle(change + RT_PI) - RT_PI : change;
}

/* The step that is partly shown has turned out to lead from `from` to `to`. The part that has been
 * shown stays where it was, and the rest goes the new way. */
static void bend(rt_prediction *prediction, const rt_type *record, const void *from, const void *to)
{
    for (uint32_t i = 0; i < record->leaf_count; i++) {
        rt_glide *glide = &prediction->glides[i];
        if (!record->leaves[i].predicted || !record->leaves[i].smooth)
            continue;
        float move = difference(&record->leaves[i], to, from);
        glide->bend += (glide->move - move) * prediction->shown_part;
        glide->move = move;
    }
}

void rt_predict_advance(rt_client *client, bool launching)
{
    rt_predictor *predictor = &client->predictor;
    uint32_t count = predictor->all.count;
    predictor->launching = launching;
    for (uint32_t i = 0; i < count; i++) {
        rt_prediction *prediction = predictor->all.items[i];
        const rt_type *record = table_of(client, prediction)->record;
        bool is_next = prediction->tick + 1 == client->inputs.tick;
        memcpy(predictor->scratch, prediction->state, record->size);
        catch_up(client, prediction);
        if (is_next)
            bend(prediction, record, predictor->scratch, prediction->state);
        prediction->shown_part = 0;
    }
    predictor->launching = false;
    client->stats.predicted_ticks += launching && count > 0;
    predictor->doubt -= launching && predictor->doubt > 0;

    /* Each joins the list only as it is announced, so that no callback meets one that is blank. */
    uint32_t total = predictor->all.count;
    for (predictor->all.count = count; predictor->all.count < total;) {
        const rt_prediction *launched = predictor->all.items[predictor->all.count++];
        const rt_view_table *table = table_of(client, launched);
        rt_record_mend(table->record, launched->state);
        memcpy(launched->launched, launched->state, table->record->size);
        if (client->on.spawn)
            client->on.spawn(client, table->type, launched->launched);
    }
}

/* Call with the old state in the predictor's scratch, and the server's state at `tick` in place.
 * The picture then glides from the one to the other. True if they differ. */
static bool run_again(rt_client *client, rt_prediction *prediction, uint32_t tick, bool jumped)
{
    const rt_type *record = table_of(client, prediction)->record;
    uint32_t old_tick = prediction->tick;
    prediction->tick = tick;
    catch_up(client, prediction);
    /* A client that has been overtaken has nothing to glide from. */
    jumped |= prediction->tick != old_tick;
    bool differs = false;
    for (uint32_t i = 0; i < record->leaf_count; i++) {
        const rt_leaf *leaf = &record->leaves[i];
        const void *was = rt_at(client->predictor.scratch, leaf->offset);
        const void *is = rt_at(prediction->state, leaf->offset);
        if (!leaf->predicted)
            continue;
        differs |= rt_is_scalar(leaf->type) ? memcmp(was, is, leaf->type->size) != 0
                                            : !rt_value_same(leaf->type, was, is);
        if (leaf->smooth)
            prediction->glides[i].error +=
                difference(leaf, client->predictor.scratch, prediction->state);
    }
    if (jumped && differs) {
        memset(prediction->glides, 0, record->leaf_count * sizeof *prediction->glides);
        prediction->shown_part = 0;
    }
    return differs;
}

static float part_of_step(const rt_client *client, const rt_prediction *prediction)
{
    return rt_clamp((float)(client->clock.input - prediction->tick), 0, 1);
}

static void start_from_frame(rt_client *client, rt_prediction *prediction, bool jumped)
{
    memcpy(client->predictor.scratch, prediction->state,
           table_of(client, prediction)->record->size);
    rt_view_load_predicted(client, prediction->table, prediction->slot, prediction->state);
    run_again(client, prediction, client->mirror.tick, jumped);
}

/* ---- What the server says ---- */

/* An input that arrives late moves its launch by a tick or two. */
static uint32_t launch_slack_ticks(const rt_client *client)
{
    return 2 + client->theirs->tick_hz / 10;
}

/* The entity was launched in one of the ticks since the last frame. */
static rt_prediction *match_launch(rt_client *client, uint32_t table)
{
    rt_prediction *best = NULL;
    int64_t least = launch_slack_ticks(client) + 1;
    for (uint32_t i = 0; i < client->predictor.all.count; i++) {
        rt_prediction *prediction = client->predictor.all.items[i];
        int64_t early = (int64_t)client->predictor.frame_tick + 1 - prediction->launched_tick;
        int64_t late = (int64_t)prediction->launched_tick - client->mirror.tick;
        int64_t distance = early > 0 ? early : RT_MAX(late, 0);
        if (prediction->launched && prediction->table == table && distance < least) {
            best = prediction;
            least = distance;
        }
    }
    return best;
}

static void copy_predicted(const rt_type *record, void *to, const void *from)
{
    for (const rt_leaf *leaf = record->leaves; leaf < record->leaves + record->leaf_count; leaf++)
        if (leaf->predicted)
            rt_value_copy(leaf->type, rt_at(to, leaf->offset), rt_at(from, leaf->offset));
}

static void release(rt_client *client, uint32_t index)
{
    rt_prediction *prediction = take_out(&client->predictor.all, index);
    const rt_view_table *table = table_of(client, prediction);
    rt_bit_clear(table->predicted, prediction->slot);
    if (!rt_bit(table->alive, prediction->slot) || prediction->jumped) {
        destroy(prediction);
        return;
    }
    memcpy(prediction->state, shown(client, prediction), table->record->size);
    RT_APPEND(client->predictor.released) = prediction;
}

static rt_id confirm(rt_client *client, rt_prediction *prediction, uint32_t slot)
{
    const rt_view_table *table = table_of(client, prediction);
    rt_entity *entity = rt_view_value(table, slot);
    rt_id launched_as = ((rt_entity *)prediction->state)->id;
    copy_predicted(table->record, entity, prediction->launched);
    free(prediction->launched);
    prediction->launched = NULL;
    prediction->slot = slot;
    *(rt_entity *)prediction->state = *entity;
    rt_bit_set(table->predicted, slot);
    start_from_frame(client, prediction, false);
    return launched_as;
}

/* One that was on show already glides forward from there. */
static void adopt(rt_client *client, uint32_t table, uint32_t slot, bool is_spawn, bool jumped)
{
    const rt_view_table *view = &client->view.tables[table];
    rt_prediction *prediction = add(client, table, slot);
    memcpy(prediction->state, rt_view_value(view, slot), view->record->size);
    prediction->tick = client->inputs.tick;
    prediction->shown_part = is_spawn ? 0 : part_of_step(client, prediction);
    rt_bit_set(view->predicted, slot);
    start_from_frame(client, prediction, is_spawn || jumped);
    if (is_spawn)
        copy_predicted(view->record, rt_view_value(view, slot), prediction->state);
}

rt_id rt_predict_follow_owner(rt_client *client, uint32_t table, uint32_t slot, bool is_spawn,
                              bool jumped)
{
    rt_predictor *predictor = &client->predictor;
    const rt_view_table *view = &client->view.tables[table];
    const rt_entity *entity = rt_view_value(view, slot);
    bool wanted = view->predicts && rt_bit(view->alive, slot) && entity->owner == client->seat;
    if (rt_bit(view->predicted, slot)) {
        uint32_t index = (uint32_t)find(predictor, table, slot);
        predictor->all.items[index]->jumped |= jumped;
        if (!wanted)
            release(client, index);
        return 0;
    }
    rt_prediction *launched = wanted && is_spawn ? match_launch(client, table) : NULL;
    if (launched)
        return confirm(client, launched, slot);
    if (wanted && predictor->all.count < MAX_PREDICTIONS)
        adopt(client, table, slot, is_spawn, jumped);
    return 0;
}

static void despawn_launch(rt_client *client, uint32_t index)
{
    const rt_prediction *prediction = client->predictor.all.items[index];
    if (client->on.despawn)
        client->on.despawn(client, table_of(client, prediction)->type, prediction->launched);
    destroy(take_out(&client->predictor.all, index));
}

void rt_predict_forget_guesses(rt_client *client)
{
    rt_predictor *predictor = &client->predictor;
    for (uint32_t i = predictor->all.count; i-- > 0;)
        if (predictor->all.items[i]->launched)
            despawn_launch(client, i);
    while (predictor->released.count > 0)
        destroy(predictor->released.items[--predictor->released.count]);
}

void rt_predict_again(rt_client *client)
{
    client->predictor.given_up = false;
    client->predictor.doubt = 0;
}

void rt_predict_after_frame(rt_client *client)
{
    rt_predictor *predictor = &client->predictor;
    bool resumes = client->inputs.tick == 0;
    predictor->frame_tick = client->mirror.tick;
    for (uint32_t i = 0; i < predictor->all.count;) {
        rt_prediction *prediction = predictor->all.items[i];
        const rt_view_table *table = table_of(client, prediction);
        if (prediction->launched &&
            (resumes || !table->predicts ||
             client->mirror.tick > prediction->launched_tick + launch_slack_ticks(client))) {
            despawn_launch(client, i);
            continue;
        }
        if (!prediction->launched &&
            (resumes || prediction->unchecked || !rt_is_steered(client->rules, table->type)))
            start_from_frame(client, prediction, resumes || prediction->jumped);
        for (uint32_t k = 0; prediction->jumped && k < table->record->leaf_count; k++)
            prediction->glides[k].error = 0;
        prediction->jumped = false;
        i++;
    }
}

/* `exact` has the server's layout. */
static bool correct(rt_client *client, rt_prediction *prediction, const void *exact, uint32_t tick,
                    bool jumped)
{
    const rt_view_table *table = table_of(client, prediction);
    memcpy(client->predictor.scratch, prediction->state, table->record->size);
    for (uint32_t k = 0; k < table->pairs.count; k++) {
        const rt_leaf_pair *pair = &table->pairs.items[k];
        if (pair->theirs->predicted)
            rt_value_convert(pair->ours->type, rt_at(prediction->state, pair->ours->offset),
                             pair->theirs->type, rt_at(exact, pair->theirs->offset));
    }
    prediction->unchecked = false;
    return run_again(client, prediction, tick, jumped);
}

void rt_predict_correct(rt_client *client, rt_bytes correction)
{
    rt_predictor *predictor = &client->predictor;
    rt_reader in = rt_reader_of(correction);
    uint32_t tick = rt_read_bounded(&in, UINT32_MAX);
    if (!client->rules || tick <= predictor->corrected_tick)
        return;
    predictor->corrected_tick = tick;
    for (uint32_t i = 0; i < predictor->all.count; i++)
        predictor->all.items[i]->unchecked = !predictor->all.items[i]->launched;
    bool differed = false;
    uint32_t table;
    uint32_t slot;
    for (rt_id id;
         rt_read_flag(&in) &&
         rt_split_id(client->theirs, id = rt_read_bounded(&in, INT32_MAX), &table, &slot);) {
        bool jumped = rt_read_flag(&in);
        const rt_type *theirs = client->theirs->entities.items[table].record;
        rt_read_predicted(&in, theirs, predictor->exact);
        int32_t index = find(predictor, table, slot);
        rt_prediction *prediction = index < 0 ? NULL : predictor->all.items[index];
        if (rt_reader_ok(&in) && prediction && ((rt_entity *)prediction->state)->id == id)
            differed |= correct(client, prediction, predictor->exact, tick, jumped);
    }
    client->stats.corrections += differed;
    /* The hash of new rules does not say whether their steps differ, but the corrections do: wrong
     * steps earn one each tick, and are given up after two thirds of a second. */
    predictor->doubt += differed && client->code != client->first_code ? DOUBT_PER_CORRECTION : 0;
    predictor->given_up |=
        predictor->doubt > RT_MAX(2 * client->theirs->tick_hz, LEAST_DOUBT_TO_GIVE_UP);
}

/* In the server's layout, so that the order of the fields does not matter. */
static uint32_t hash_one(rt_client *client, const rt_prediction *prediction)
{
    const rt_view_table *table = table_of(client, prediction);
    const rt_type *theirs = client->theirs->entities.items[prediction->table].record;
    if (theirs == table->record)
        return rt_predicted_hash(&client->encoded, theirs, prediction->state);
    rt_entity *exact = client->predictor.exact;
    rt_value_reset(theirs, exact);
    exact->id = ((rt_entity *)prediction->state)->id;
    for (uint32_t k = 0; k < table->pairs.count; k++) {
        const rt_leaf_pair *pair = &table->pairs.items[k];
        if (pair->theirs->predicted)
            rt_value_convert(pair->theirs->type, rt_at(exact, pair->theirs->offset),
                             pair->ours->type, rt_at(prediction->state, pair->ours->offset));
    }
    return rt_predicted_hash(&client->encoded, theirs, exact);
}

bool rt_predict_hash(rt_client *client, uint32_t *hash)
{
    bool any = false;
    *hash = 0;
    for (uint32_t i = 0; i < client->predictor.all.count; i++) {
        const rt_prediction *prediction = client->predictor.all.items[i];
        const rt_view_table *table = table_of(client, prediction);
        if (!prediction->launched && rt_is_steered(client->rules, table->type)) {
            *hash += hash_one(client, prediction);
            any = true;
        }
    }
    return any;
}

/* ---- Showing ---- */

/* What is left of an error after this time: close to exp(-elapsed_us / lifetime_us). */
static float fading(double elapsed_us, double lifetime_us)
{
    double lives = elapsed_us / lifetime_us;
    return (float)(1 / (1 + lives + lives * lives / 2));
}

/* The picture lies between the last step and a trial of the next with the input of this moment, so
 * the entity answers at once and not at the next tick. */
static void show(rt_client *client, rt_prediction *prediction, double elapsed_us)
{
    const rt_view_table *table = table_of(client, prediction);
    const rt_type *record = table->record;
    void *next = client->predictor.scratch;
    void *entity = shown(client, prediction);
    refresh(client, prediction);
    memcpy(next, prediction->state, record->size);
    step_once(client, table, next, prediction->tick + 1);
    bend(prediction, record, prediction->state, next);
    prediction->shown_part = part_of_step(client, prediction);

    uint64_t changed = 0;
    for (uint32_t i = 0; i < record->leaf_count; i++) {
        const rt_leaf *leaf = &record->leaves[i];
        const void *from = rt_at(prediction->state, leaf->offset);
        void *to = rt_at(entity, leaf->offset);
        rt_glide *glide = &prediction->glides[i];
        if (leaf->predicted && leaf->smooth) {
            glide->error *= fading(elapsed_us, SMOOTHING_US);
            glide->bend *= fading(elapsed_us, client->clock.period_us);
            *(float *)to = *(const float *)from + glide->move * prediction->shown_part +
                           glide->error + glide->bend;
            rt_value_mend(leaf->type, to);
        } else if (leaf->predicted) {
            changed |= (uint64_t)!rt_value_same(leaf->type, to, from) << leaf->field;
            rt_value_copy(leaf->type, to, from);
        }
    }
    if (changed && client->on.change)
        client->on.change(client, table->type, entity, changed);
}

/* Adds to the interpolated leaves what is left of their distance from `state`, where the entity was
 * last shown. False when there is no more to do. */
static bool show_released(rt_client *client, rt_prediction *prediction, double elapsed_us)
{
    const rt_view_table *table = table_of(client, prediction);
    rt_entity *entity = shown(client, prediction);
    /* One that is still steered takes as long as it was ahead, so as to pause and not go back. */
    const rt_clock *clock = &client->clock;
    double ahead_us = table->predicts ? 0 : (clock->input - clock->picture) * clock->period_us;
    double lifetime_us = fmax(ahead_us, SMOOTHING_US);
    bool begins = prediction->ended_us == 0;
    prediction->ended_us = begins ? client->now_us : prediction->ended_us;
    if (!rt_bit(table->alive, prediction->slot) || rt_bit(table->predicted, prediction->slot) ||
        entity->id != ((rt_entity *)prediction->state)->id || !client->clock.is_running ||
        (double)(client->now_us - prediction->ended_us) > RELEASE_LIFETIMES * lifetime_us)
        return false;
    for (uint32_t k = 0; k < table->pairs.count; k++) {
        const rt_leaf_pair *pair = &table->pairs.items[k];
        if (!pair->ours->predicted || !pair->theirs->smooth ||
            pair->theirs->audience != RT_AUDIENCE_ALL)
            continue;
        float *error = &prediction->glides[pair->ours - table->record->leaves].error;
        float *value = rt_at(entity, pair->ours->offset);
        *error = begins ? difference(pair->ours, prediction->state, entity)
                        : *error * fading(elapsed_us, lifetime_us);
        *value += *error;
        rt_value_mend(pair->ours->type, value);
    }
    return true;
}

void rt_predict_show(rt_client *client)
{
    rt_predictor *predictor = &client->predictor;
    double elapsed_us = (double)(client->now_us - predictor->shown_us);
    predictor->shown_us = client->now_us;
    for (uint32_t i = predictor->released.count; i-- > 0;)
        if (!show_released(client, predictor->released.items[i], elapsed_us))
            destroy(take_out(&predictor->released, i));
    for (uint32_t i = 0; i < predictor->all.count; i++)
        show(client, predictor->all.items[i], elapsed_us);
}
