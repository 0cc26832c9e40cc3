/* Lag compensation. Each entity of a `rewind` type keeps a ring of its recent ticks: for each, a
 * float that says whether it teleported, and then its smooth leaves. */
#include "room/parts.h"

static uint32_t ring_ticks(const rt_schema *schema)
{
    return (schema->rewind_ms * schema->tick_hz + 999) / 1000 + 2;
}

static uint32_t floats_per_tick(const rt_type *record)
{
    uint32_t count = 1;
    for (uint32_t i = 0; i < record->leaf_count; i++)
        count += record->leaves[i].smooth;
    return count;
}

uint32_t rt_history_floats(const rt_schema *schema, const rt_entity_type *type)
{
    return type->rewind ? ring_ticks(schema) * floats_per_tick(type->record) : 0;
}

static float *moment(const rt_room *room, const rt_pool *pool, uint32_t slot, uint32_t tick)
{
    uint32_t ticks = ring_ticks(room->schema);
    return pool->history +
           ((size_t)slot * ticks + tick % ticks) * floats_per_tick(pool->type->record);
}

void rt_record_history(rt_room *room)
{
    for (rt_pool *pool = room->pools; pool < room->pools + room->schema->entities.count; pool++) {
        if (!pool->history)
            continue;
        const rt_type *record = pool->type->record;
        size_t floats = rt_history_floats(room->schema, pool->type);
        RT_EACH_BIT(slot, pool->alive, pool->words) {
            if (pool->first_ticks[slot] == UINT32_MAX) {
                pool->first_ticks[slot] = room->tick;
                memset(pool->history + slot * floats, 0, floats * sizeof(float));
            }
            float *kept = moment(room, pool, slot, room->tick);
            *kept++ = rt_bit(pool->teleported, slot);
            for (uint32_t i = 0; i < record->leaf_count; i++)
                if (record->leaves[i].smooth)
                    *kept++ = *(float *)rt_at(rt_pool_item(pool, slot), record->leaves[i].offset);
        }
    }
}

/* Its place in a moment, or 0 if the pool keeps no history of it. */
static uint32_t column_of(const rt_pool *pool, const char *path)
{
    const rt_type *record = pool->type->record;
    for (uint32_t i = 0, column = 1; pool->history && i < record->leaf_count; i++) {
        if (record->leaves[i].smooth && strcmp(record->leaves[i].path, path) == 0)
            return column;
        column += record->leaves[i].smooth;
    }
    return 0;
}

void rt_carry_history(const rt_room *room, rt_pool *pool, uint32_t slot, const rt_room *old_room,
                      const rt_pool *old_pool, uint32_t old_slot)
{
    uint32_t first = (old_pool->history ? old_pool->first_ticks : old_pool->born_ticks)[old_slot];
    pool->first_ticks[slot] = first;
    if (!pool->history || first > room->tick)
        return;
    uint32_t ticks = RT_MIN(ring_ticks(room->schema) - 1, room->tick - first) + 1;
    const rt_type *record = pool->type->record;
    for (uint32_t age = 0; old_pool->history && age < RT_MIN(ticks, ring_ticks(old_room->schema));
         age++)
        *moment(room, pool, slot, room->tick - age) =
            *moment(old_room, old_pool, old_slot, room->tick - age);
    for (uint32_t i = 0, column = 1; i < record->leaf_count; i++) {
        if (!record->leaves[i].smooth)
            continue;
        uint32_t old_column = column_of(old_pool, record->leaves[i].path);
        float value = *(float *)rt_at(rt_pool_item(pool, slot), record->leaves[i].offset);
        for (uint32_t age = 0; age < ticks; age++) {
            if (old_column && age < ring_ticks(old_room->schema))
                value = moment(old_room, old_pool, old_slot, room->tick - age)[old_column];
            moment(room, pool, slot, room->tick - age)[column] = value;
        }
        column++;
    }
}

bool rt_rewind(const rt_room *room, rt_seat seat, const void *entity, void *seen)
{
    uint32_t slot;
    const rt_pool *pool = rt_pool_of(room, entity, &slot);
    if (!pool)
        return false;
    RT_ASSERT(pool->history, "add `rewind` to the entity's declaration in the schema");
    const rt_type *record = pool->type->record;
    memmove(seen, entity, record->size);
    uint32_t lag = rt_taken_seat(room, seat) ? room->seats[seat].lag : 0;
    if (lag == 0)
        return true;

    /* No screen can have shown the tick that is running. */
    uint32_t most = room->schema->rewind_ms * room->schema->tick_hz * RT_LAG_STEPS_PER_TICK / 1000;
    lag = RT_MAX(RT_MIN(lag, most), RT_LAG_STEPS_PER_TICK);
    uint32_t later = room->tick - RT_MIN(lag / RT_LAG_STEPS_PER_TICK, room->tick);
    if (later < pool->first_ticks[slot])
        return false;
    const float *to = moment(room, pool, slot, later);
    bool blends = later > pool->first_ticks[slot] && to[0] == 0;
    const float *from = blends ? moment(room, pool, slot, later - 1) : to;
    float back = (float)(lag % RT_LAG_STEPS_PER_TICK) / RT_LAG_STEPS_PER_TICK;
    for (const rt_leaf *leaf = record->leaves; leaf < record->leaves + record->leaf_count; leaf++) {
        if (!leaf->smooth)
            continue;
        float change = *++to - *++from;
        if (leaf->type->kind == RT_KIND_ANGLE)
            change = rt_wrap_angle(change + RT_PI) - RT_PI;
        float *value = rt_at(seen, leaf->offset);
        *value = *to - change * back;
        rt_value_mend(leaf->type, value);
    }
    return true;
}
