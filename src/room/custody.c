/* Who is the host, and whose word stands on each owned entity. Both are fields like any other, so
 * clients learn of them in frames, and the rules may have written over them. */
#include "room/parts.h"

#include "room/deed.h"

/* ---- The host ---- */

rt_seat rt_host_seat(const rt_room *room)
{
    return room->schema->has_host ? *rt_host_in(room->schema, room->state) : RT_NO_SEAT;
}

bool rt_can_own(const rt_room *room, rt_seat seat)
{
    return (uint32_t)seat < room->schema->max_seats && room->seats[seat].occupant == RT_PERSON &&
           !room->seats[seat].leaving;
}

/* 0 for a seat that cannot be the host, then one that is away, one that is quiet, and the rest. */
enum { UNFIT, AWAY, QUIET, LIVELY };

static int fitness(const rt_room *room, rt_seat seat)
{
    if (!rt_can_own(room, seat))
        return UNFIT;
    if (room->seats[seat].away)
        return AWAY;
    return (uint32_t)room->time_ms - room->seats[seat].pulse_ms > RT_QUIET_MS ? QUIET : LIVELY;
}

/* Of those who are fitter than the host, the one who has been here longest. */
static void elect(rt_room *room)
{
    rt_seat *host = rt_host_in(room->schema, room->state);
    int best = fitness(room, *host);
    rt_seat chosen = RT_NO_SEAT;
    RT_EACH_SEAT(seat, room) {
        int fit = fitness(room, seat);
        if (fit > best || (fit == best && chosen != RT_NO_SEAT &&
                           room->seats[seat].serial < room->seats[chosen].serial)) {
            best = fit;
            chosen = seat;
        }
    }
    if (chosen != RT_NO_SEAT || best == UNFIT)
        *host = chosen;
}

void rt_mend_host(rt_room *room)
{
    if (room->schema->has_host && fitness(room, rt_host_seat(room)) < QUIET)
        elect(room);
}

void rt_take_pulse(rt_room *room, rt_seat seat)
{
    if (!room->schema->has_host || !rt_can_own(room, seat))
        return;
    room->seats[seat].pulse_ms = (uint32_t)room->time_ms;
    if (fitness(room, rt_host_seat(room)) < LIVELY)
        elect(room);
}

/* ---- Terms ---- */

static rt_holding holding_of_state(rt_room *room)
{
    return (rt_holding){room->schema->entities.count, room->schema->state, room->state,
                        &room->custody};
}

static rt_holding holding_at(rt_room *room, const rt_pool *pool, uint32_t slot)
{
    rt_holding holding = {(uint32_t)(pool - room->pools), pool->type->record,
                          rt_pool_item(pool, slot), &pool->custody[slot]};
    if (holding.custody->id != pool->ids[slot])
        *holding.custody = (rt_custody){.id = pool->ids[slot],
                                        .owner = rt_pool_item(pool, slot)->owner,
                                        .moved_ms = (uint32_t)room->time_ms,
                                        .is_hosts = holding.record->owning->by_host};
    return holding;
}

rt_holding rt_find_holding(rt_room *room, rt_id id)
{
    uint32_t type = room->schema->entities.count;
    uint32_t slot = 0;
    if ((id && !rt_split_id(room->schema, id, &type, &slot)) ||
        !rt_record_of(room->schema, type)->owning)
        return (rt_holding){0};
    if (id && !rt_get(room, type, id))
        return (rt_holding){.record = rt_record_of(room->schema, type)};
    return id ? holding_at(room, &room->pools[type], slot) : holding_of_state(room);
}

uint32_t rt_hash_writable(rt_room *room, const rt_type *record, const void *value)
{
    if (!room->rules->has_code)
        return 0;
    rt_writer *out = &room->rules->encoded;
    out->bits = 0;
    rt_write_flag(out, true);
    for (const rt_leaf *leaf = record->leaves; leaf < record->leaves + record->leaf_count; leaf++)
        if (leaf->writable)
            rt_value_write(out, leaf->type, rt_at(value, leaf->offset), RT_WIRE);
    return (uint32_t)rt_hash(0, rt_written(out)) | 1;
}

static void advance_term(const rt_holding *holding, uint32_t by)
{
    uint32_t *term = rt_at(holding->value, holding->record->owning->term_offset);
    *term = (*term + by) & RT_MAX_TERM;
    holding->custody->sequence = 0;
}

void rt_start_term(rt_room *room, const rt_holding *holding)
{
    advance_term(holding, 1);
    holding->custody->hash = rt_hash_writable(room, holding->record, holding->value);
}

/* Settles who owns the entity, and gives them. */
static rt_seat settle_owner(rt_room *room, const rt_holding *holding)
{
    const rt_owning *owning = holding->record->owning;
    rt_entity *entity = holding->value;
    rt_custody *custody = holding->custody;
    custody->is_hosts = owning->by_host || (custody->is_hosts && entity->owner == custody->owner);
    if (custody->is_hosts)
        entity->owner = rt_host_seat(room);
    rt_seat *asker = rt_at(entity, owning->asker_offset);
    if (entity->owner != custody->owner || !rt_can_own(room, *asker))
        *asker = RT_NO_SEAT;
    if (entity->owner != custody->owner)
        entity->team = rt_team(room, entity->owner);
    return entity->owner;
}

void rt_reconcile(rt_room *room, const rt_holding *holding)
{
    rt_custody *custody = holding->custody;
    bool is_state = custody == &room->custody;
    rt_seat owner = is_state ? rt_host_seat(room) : settle_owner(room, holding);
    bool has_passed = owner != custody->owner;
    room->deed_counts.host_changes +=
        is_state && has_passed && owner != RT_NO_SEAT && custody->owner != RT_NO_SEAT;
    custody->owner = owner;
    if (!holding->record->owning)
        return;
    uint32_t hash = rt_hash_writable(room, holding->record, holding->value);
    if (has_passed || (custody->hash && hash != custody->hash))
        advance_term(holding, 1);
    custody->hash = hash;
}

typedef void visitor(rt_room *room, const rt_holding *holding, rt_seat seat);

static void visit_holdings(rt_room *room, visitor *visit, rt_seat seat)
{
    if (!room->schema->has_host)
        return;
    rt_mend_host(room);
    rt_holding holding = holding_of_state(room);
    visit(room, &holding, seat);
    for (rt_pool *pool = room->pools; pool < room->pools + room->schema->entities.count; pool++) {
        if (!pool->custody)
            continue;
        RT_EACH_BIT(slot, pool->alive, pool->words) {
            holding = holding_at(room, pool, slot);
            visit(room, &holding, seat);
        }
    }
}

static void mend(rt_room *room, const rt_holding *holding, rt_seat seat)
{
    (void)seat;
    rt_reconcile(room, holding);
}

void rt_mend_custody(rt_room *room)
{
    visit_holdings(room, mend, RT_NO_SEAT);
}

static void take_first_hash(rt_room *room, const rt_type *record, const void *value,
                            rt_custody *custody)
{
    if (record->owning && !custody->hash)
        custody->hash = rt_hash_writable(room, record, value);
}

void rt_introduce_rules(rt_room *room)
{
    take_first_hash(room, room->schema->state, room->state, &room->custody);
    for (rt_pool *pool = room->pools; pool < room->pools + room->schema->entities.count; pool++)
        RT_EACH_BIT(slot, pool->alive, pool->custody ? pool->words : 0)
            if (pool->custody[slot].id == pool->ids[slot])
                take_first_hash(room, pool->type->record, rt_pool_item(pool, slot),
                                &pool->custody[slot]);
}

static void overrule(rt_room *room, const rt_holding *holding, rt_seat seat)
{
    rt_reconcile(room, holding);
    /* Clients have seen the terms just after the one that a rollback returns to. */
    if (holding->record->owning && (seat == RT_NO_SEAT || holding->custody->owner == seat))
        advance_term(holding, seat == RT_NO_SEAT ? RT_MAX_TERM / 2 : 1);
}

void rt_start_terms(rt_room *room, rt_seat seat)
{
    visit_holdings(room, overrule, seat);
}

static void bequeath(rt_room *room, const rt_holding *holding, rt_seat seat)
{
    rt_reconcile(room, holding);
    if (holding->custody->owner == seat && holding->record->owning &&
        holding->record->owning->stays) {
        holding->custody->is_hosts = true;
        rt_reconcile(room, holding);
    }
}

void rt_bequeath(rt_room *room, rt_seat seat)
{
    visit_holdings(room, bequeath, seat);
}
