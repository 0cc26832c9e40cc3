/* Entities: a pool of slots for each type, and their steps. */
#include "room/parts.h"

#include <stdlib.h>

void rt_pool_init(rt_pool *pool, const rt_schema *schema, const rt_entity_type *type)
{
    *pool =
        (rt_pool){.type = type, .size = type->record->size, .words = rt_bitset_words(type->max)};
    pool->items = rt_allocate(type->max, pool->size);
    pool->ids = RT_NEW(rt_id, 3 * (size_t)type->max + schema->max_seats);
    pool->born_ticks = pool->ids + type->max;
    pool->first_ticks = pool->born_ticks + type->max;
    pool->owned = pool->first_ticks + type->max;
    pool->alive = RT_NEW(uint64_t, 2 * (size_t)pool->words);
    pool->teleported = pool->alive + pool->words;
    if (type->record->owning)
        pool->custody = RT_NEW(rt_custody, type->max);
    if (type->rewind)
        pool->history = RT_NEW(float, (size_t)type->max *rt_history_floats(schema, type));
}

void rt_pool_free(rt_pool *pool)
{
    free(pool->items);
    free(pool->ids);
    free(pool->alive);
    free(pool->history);
    free(pool->custody);
}

static rt_pool *pool_for(const rt_room *room, uint32_t type)
{
    RT_ASSERT(type < room->schema->entities.count, "give an entity's generated Name_TYPE");
    return &room->pools[type];
}

rt_pool *rt_pool_of(const rt_room *room, const void *entity, uint32_t *slot)
{
    for (rt_pool *pool = room->pools; pool < room->pools + room->schema->entities.count; pool++) {
        uintptr_t offset = (uintptr_t)entity - (uintptr_t)pool->items;
        if (offset < (uintptr_t)pool->type->max * pool->size) {
            *slot = (uint32_t)offset / pool->size;
            return rt_bit(pool->alive, *slot) ? pool : NULL;
        }
    }
    return NULL;
}

static uint32_t take_slot(rt_pool *pool)
{
    uint32_t slot = pool->next_slot;
    while (slot >= pool->type->max || rt_bit(pool->alive, slot)) {
        if (slot >= pool->type->max)
            slot = 0;
        else
            slot = pool->alive[slot / 64] == UINT64_MAX ? (slot | 63) + 1 : slot + 1;
    }
    pool->next_slot = slot + 1;
    pool->count++;
    rt_bit_set(pool->alive, slot);
    return slot;
}

void *rt_spawn(rt_room *room, uint32_t type, rt_seat owner)
{
    rt_pool *pool = pool_for(room, type);
    if (pool->count == pool->type->max)
        return NULL;
    uint32_t slot = take_slot(pool);
    /* Ids stay below 2^31; clients number what they predict from there. */
    uint32_t slot_bits = room->schema->slot_bits;
    uint32_t generation = (pool->ids[slot] >> slot_bits) % (INT32_MAX >> slot_bits) + 1;
    pool->ids[slot] = generation << slot_bits | (pool->type->first_slot + slot);
    pool->born_ticks[slot] = room->tick;
    pool->first_ticks[slot] = UINT32_MAX;

    rt_entity *entity = rt_pool_item(pool, slot);
    rt_value_reset(pool->type->record, entity);
    *entity = (rt_entity){.id = pool->ids[slot], .owner = owner, .team = rt_team(room, owner)};
    if (rt_keeps_ledger(room))
        rt_minute_spawn(room, entity->id);
    return entity;
}

void rt_despawn(rt_room *room, void *entity)
{
    uint32_t slot;
    rt_pool *pool = rt_pool_of(room, entity, &slot);
    if (pool) {
        rt_bit_clear(pool->alive, slot);
        pool->count--;
    }
}

void *rt_get(rt_room *room, uint32_t type, rt_id id)
{
    rt_pool *pool = pool_for(room, type);
    uint32_t slot = rt_slot_of(room->schema, pool->type, id);
    bool found = slot < pool->type->max && pool->ids[slot] == id && rt_bit(pool->alive, slot);
    return found ? rt_pool_item(pool, slot) : NULL;
}

void *rt_last_owned(rt_room *room, uint32_t type, rt_seat seat)
{
    bool plays = (uint32_t)seat < room->schema->max_seats;
    rt_entity *entity = plays ? rt_get(room, type, room->pools[type].owned[seat]) : NULL;
    return entity && entity->owner == seat ? entity : NULL;
}

void *rt_owned(rt_room *room, uint32_t type, rt_seat seat)
{
    rt_pool *pool = pool_for(room, type);
    void *entity = rt_last_owned(room, type, seat);
    if (entity || (uint32_t)seat >= room->schema->max_seats)
        return entity;
    RT_EACH_BIT(slot, pool->alive, pool->words)
        if (rt_pool_item(pool, slot)->owner == seat) {
            pool->owned[seat] = pool->ids[slot];
            return rt_pool_item(pool, slot);
        }
    return NULL;
}

void *rt_next(rt_room *room, uint32_t type, const void *after)
{
    rt_pool *pool = pool_for(room, type);
    uint32_t first = after ? (uint32_t)((const char *)after - pool->items) / pool->size + 1 : 0;
    uint32_t slot = rt_bit_next(pool->alive, pool->words, first);
    return slot == RT_NO_BIT ? NULL : rt_pool_item(pool, slot);
}

uint32_t rt_count(const rt_room *room, uint32_t type)
{
    return pool_for(room, type)->count;
}

void rt_teleport(rt_room *room, const void *entity)
{
    uint32_t slot;
    rt_pool *pool = rt_pool_of(room, entity, &slot);
    if (pool)
        rt_bit_set(pool->teleported, slot);
}

typedef struct launcher {
    rt_room *room;
    const rt_entity *entity;
} launcher;

static void *launch(const rt_step *step, uint32_t type)
{
    const launcher *from = step->context;
    rt_entity *launched = rt_spawn(from->room, type, from->entity->owner);
    if (launched)
        launched->team = from->entity->team;
    return launched;
}

void rt_step_entities(rt_room *room)
{
    launcher from = {.room = room};
    rt_step step = {rt_dt(room), room->tick, room->options, launch, &from};
    for (uint32_t type = 0; type < room->schema->entities.count; type++) {
        rt_pool *pool = &room->pools[type];
        if (!room->rules->entities[type].steer && !room->rules->entities[type].move)
            continue;
        RT_EACH_BIT(slot, pool->alive, pool->words) {
            rt_entity *entity = rt_pool_item(pool, slot);
            from.entity = entity;
            if (pool->born_ticks[slot] != room->tick)
                rt_rules_step(room->rules, type, entity,
                              entity->owner == RT_NO_SEAT ? NULL : rt_input(room, entity->owner),
                              &step);
        }
    }
}

void rt_refresh_owned(rt_room *room, uint32_t type)
{
    rt_pool *pool = &room->pools[type];
    RT_EACH_BIT(slot, pool->alive, pool->words) {
        rt_seat owner = rt_pool_item(pool, slot)->owner;
        if ((uint32_t)owner < room->schema->max_seats && !rt_last_owned(room, type, owner))
            pool->owned[owner] = pool->ids[slot];
    }
}

static void mend_run(rt_room *room, const rt_pool *pool, uint32_t first, uint32_t end)
{
    int32_t seats = (int32_t)room->schema->max_seats;
    int32_t teams = (int32_t)rt_team_limit(room->schema);
    for (uint32_t slot = first; slot < end; slot++) {
        rt_entity *entity = rt_pool_item(pool, slot);
        entity->id = pool->ids[slot];
        /* Clamped from below, an owner or a team that cannot be becomes none and not the last. */
        entity->owner = entity->owner < seats ? entity->owner : INT32_MIN;
        entity->team = entity->team < teams ? entity->team : INT32_MIN;
        /* Or the next person in that seat would see what was its owner's alone. */
        if (entity->owner >= 0 && room->seats[entity->owner].occupant == RT_NOBODY)
            entity->owner = RT_NO_SEAT;
    }
    rt_mend_all_and_report(room, pool->type->record, rt_pool_item(pool, first), end - first);
}

/* Neighbours are checked together, a field at a time. */
void rt_mend_entities(rt_room *room)
{
    for (rt_pool *pool = room->pools; pool < room->pools + room->schema->entities.count; pool++)
        for (uint32_t word = 0; word < pool->words; word++)
            for (uint64_t left = pool->alive[word]; left;) {
                uint64_t after = left + (left & -left);
                uint32_t end = after ? (uint32_t)__builtin_ctzll(after) : 64;
                mend_run(room, pool, 64 * word + (uint32_t)__builtin_ctzll(left), 64 * word + end);
                left &= after;
            }
}
