#include "sync/stage.h"
#include "base/rooms.h"

#include <math.h>
#include <stdio.h>

static void forget(stage *on, watcher *person)
{
    rt_viewer_reset(&on->snapshot, &person->viewer);
    if (person->serial)
        rt_mirror_free(&person->mirror);
    person->serial = 0;
}

stage *stage_open(const char *schema, const void *callbacks)
{
    stage *on = RT_NEW(stage, 1);
    on->room = create_room(make_rules(schema, callbacks), 1, NULL, (rt_room_hooks){0});
    assert_true(rt_all_seats(on->room->schema) <= STAGE_SEATS);
    rt_encoder_init(&on->encoder, on->room->rules);
    rt_snapshot_init(&on->snapshot, &on->encoder, on->room);
    for (int seat = 0; seat < STAGE_SEATS; seat++)
        on->watchers[seat].budget_bytes = NO_BUDGET;
    return on;
}

void stage_close(stage *on)
{
    for (int seat = 0; seat < STAGE_SEATS; seat++) {
        forget(on, &on->watchers[seat]);
        free(on->watchers[seat].frame.data);
    }
    rt_rules *rules = on->room->rules;
    rt_snapshot_free(&on->snapshot);
    rt_encoder_free(&on->encoder);
    rt_room_destroy(on->room);
    rt_rules_destroy(rules);
    free(on);
}

static void send_frame(stage *on, rt_seat seat)
{
    watcher *person = &on->watchers[seat];
    const rt_seat_state *state = &on->room->seats[seat];
    person->frame.bits = 0;
    if (person->serial != state->serial)
        forget(on, person);
    if (state->occupant != RT_PERSON)
        return;
    if (!person->serial)
        rt_mirror_init(&person->mirror, on->room->schema);
    person->serial = state->serial;
    if (person->skips) {
        rt_frame_skip(&on->snapshot, &person->viewer);
    } else if (rt_frame_write(&person->frame, &on->snapshot, &person->viewer, seat,
                              person->budget_bytes)) {
        rt_frame_outcome outcome = rt_mirror_apply(&person->mirror, rt_written(&person->frame));
        require(outcome <= RT_FRAME_VERIFIED, "seat %d, tick %u: the frame %s", seat,
                on->room->tick, outcome == RT_FRAME_DESYNCED ? "has a wrong hash" : "is malformed");
        person->verified_frames += outcome == RT_FRAME_VERIFIED;
    }
}

void stage_step(stage *on)
{
    run_ticks(on->room, 1);
    rt_snapshot_capture(&on->snapshot);
    for (rt_seat seat = 0; seat < (rt_seat)rt_all_seats(on->room->schema); seat++)
        send_frame(on, seat);
}

const char *edited(const char *schema, const char *part, const char *replacement)
{
    static char text[4096];
    const char *at = strstr(schema, part);
    require(at, "the schema has no \"%s\"", part);
    snprintf(text, sizeof text, "%.*s%s%s", (int)(at - schema), schema, replacement,
             at + strlen(part));
    return text;
}

size_t frame_bytes(const stage *on, rt_seat seat)
{
    return rt_written(&on->watchers[seat].frame).size;
}

const void *mirrored(const stage *on, rt_seat seat, rt_id id)
{
    uint32_t type;
    uint32_t slot;
    require(rt_split_id(on->room->schema, id, &type, &slot), "%u is no id", id);
    const rt_table *table = &on->watchers[seat].mirror.tables[type];
    return table->ids[slot] == id ? rt_table_value(table, slot) : NULL;
}

/* NULL unless the mirror has been told of the leaf. */
static const rt_track *track_of(const rt_mirror *mirror, uint32_t type, uint32_t slot,
                                const rt_leaf *leaf)
{
    for (uint32_t index = 0; index < mirror->shape.layers.count; index++) {
        const rt_layer *layer = &mirror->shape.layers.items[index];
        for (uint32_t i = 0; layer->type == type && i < layer->smooth_count; i++)
            for (uint32_t k = 0;
                 layer->leaves[i].offset == leaf->offset && k < mirror->known[index].count; k++)
                if (mirror->known[index].items[k] == slot)
                    return &rt_table_tracks(&mirror->tables[type], layer, slot)[i];
    }
    return NULL;
}

float mirrored_smooth(const stage *on, rt_seat seat, rt_id id, const char *path, double ticks)
{
    uint32_t type;
    uint32_t slot;
    require(mirrored(on, seat, id) && rt_split_id(on->room->schema, id, &type, &slot),
            "seat %d has no entity %u", seat, id);
    const rt_leaf *leaf = rt_find_leaf(on->room->pools[type].type->record, path);
    const rt_track *track = track_of(&on->watchers[seat].mirror, type, slot, leaf);
    require(track, "seat %d has no %s", seat, path);
    return rt_track_value(leaf->type, *track, ticks);
}

bool may_see_leaf(const rt_room *room, rt_seat seat, const void *value, const rt_leaf *leaf)
{
    const rt_entity *entity = value;
    if (leaf->audience == RT_AUDIENCE_ALL || leaf->audience == RT_AUDIENCE_SERVER)
        return leaf->audience == RT_AUDIENCE_ALL;
    return entity->owner == seat ||
           (leaf->audience == RT_AUDIENCE_TEAM && entity->team != RT_NO_TEAM &&
            entity->team == rt_team(room, seat));
}

static bool follows(const rt_type *type, rt_track track, float truth, bool resting)
{
    float shown = rt_track_value(type, track, 0);
    if (resting)
        return track.velocity == 0 && track.position % RT_TRACK_STEP == 0 &&
               rt_value_same(type, &shown, &truth);
    double error = fabs((double)shown - truth);
    if (type->kind == RT_KIND_ANGLE)
        error = fmin(error, fabs(2 * M_PI - error));
    /* What is shown is rounded to a float. */
    return error <= type->step * 0.501 + fmax(fabs(type->low), fabs(type->high)) * 0x1p-23;
}

typedef struct inspection {
    const stage *on;
    rt_seat seat;
    bool complete;
} inspection;

static void check_value(inspection by, uint32_t type, uint32_t slot, const void *truth,
                        bool resting)
{
    const rt_room *room = by.on->room;
    const rt_mirror *mirror = &by.on->watchers[by.seat].mirror;
    const rt_type *record = mirror->shape.tables[type].record;
    for (const rt_leaf *leaf = record->leaves; leaf < record->leaves + record->leaf_count; leaf++) {
        if (leaf->audience == RT_AUDIENCE_ALL && !by.complete)
            continue;
        bool allowed = may_see_leaf(room, by.seat, truth, leaf);
        const void *expected = rt_at(allowed ? truth : record->initial, leaf->offset);
        const void *held = rt_at(rt_table_value(&mirror->tables[type], slot), leaf->offset);
        const rt_track *track = leaf->smooth ? track_of(mirror, type, slot, leaf) : NULL;
        bool right = leaf->smooth && allowed
                         ? track && follows(leaf->type, *track, *(const float *)expected, resting)
                         : !track && rt_value_same(leaf->type, held, expected);
        require(right, "seat %d, tick %u: %s.%s in slot %u is %s", by.seat, room->tick,
                record->name, leaf->path, slot, allowed ? "wrong" : "not hidden");
    }
}

void check_mirror(const stage *on, rt_seat seat, bool complete, resting_test *is_resting)
{
    const rt_room *room = on->room;
    inspection by = {on, seat, complete};
    uint32_t types = room->schema->entities.count;
    for (uint32_t type = 0; type < types; type++) {
        const rt_pool *pool = &room->pools[type];
        for (uint32_t slot = 0; slot < pool->type->max; slot++) {
            rt_id id = pool->ids[slot];
            rt_id visible = rt_bit(pool->alive, slot) && rt_sees(room, seat, id) ? id : 0;
            rt_id held = on->watchers[seat].mirror.tables[type].ids[slot];
            require(held == visible || (!held && !complete),
                    "seat %d, tick %u: holds %s %u in place of %u", seat, room->tick,
                    pool->type->record->name, held, visible);
            if (held)
                check_value(by, type, slot, rt_pool_item(pool, slot),
                            is_resting && is_resting(room, id));
        }
    }
    check_value(by, types, 0, room->state, false);
}
