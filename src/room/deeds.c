/* Judging and carrying out what clients do to the entities that they may own. */
#include "room/parts.h"

#include "base/text.h"
#include "room/deed.h"

#include <math.h>
#include <stdarg.h>
#include <stdlib.h>

/* A second's travel may arrive at once, and rounding to a step makes a path a little longer. */
#define SAVED_SECONDS 1.0
#define SPEED_TOLERANCE 1.05

typedef struct deed {
    rt_room *room;
    rt_seat from;
    uint32_t number; /* that a refusal names; 0 where the program awaits no answer */
    rt_reader in;
    void *draft;
    bool had_effect;
} deed;

/* Counts the refusal and tells the client. Gives false. */
__attribute__((format(printf, 4, 5))) static bool refuse(const deed *act, uint32_t *count,
                                                         rt_reason reason, const char *format, ...)
{
    char detail[RT_MAX_DETAIL_BYTES + 1];
    va_list arguments;
    va_start(arguments, format);
    rt_format_line(detail, sizeof detail, format, arguments);
    va_end(arguments);
    ++*count;
    rt_send_refusal(act->room, act->from, act->number, reason, rt_bytes_of_text(detail));
    return false;
}

static bool refuse_foreign(const deed *act, const rt_type *record)
{
    return refuse(act, &act->room->deed_counts.foreign, RT_REASON_REJECTED, "this %s is %s",
                  record->name, record->owning->by_host ? "the host's" : "not this seat's");
}

static void read_leaves(deed *act, const rt_type *record)
{
    for (uint64_t place; (place = rt_read_bits(&act->in, rt_bits_for(record->leaf_count)));) {
        if (!rt_reader_require(&act->in,
                               place <= record->leaf_count && record->leaves[place - 1].writable))
            return;
        const rt_leaf *leaf = &record->leaves[place - 1];
        rt_value_read(&act->in, leaf->type, rt_at(act->draft, leaf->offset), RT_WIRE);
    }
}

static bool is_allowed(const deed *act, uint32_t type, const void *was, void *wanted)
{
    rt_room *room = act->room;
    rt_allow_rule allow = room->rules->allows[type];
    if (!allow)
        return true;
    free(room->rejection);
    room->rejection = NULL;
    room->rules->watch->callback = RT_ENTITY_CALLBACKS + 8 * type + RT_ALLOW_CALLBACK;
    if (allow(room, act->from, was, wanted) && !room->rejection)
        return true;
    return refuse(act, &room->deed_counts.vetoed, RT_REASON_REJECTED, "%s",
                  room->rejection ? room->rejection : "the rules do not allow this");
}

/* The callback may have despawned it, and its slot may have gone to another. */
static bool is_still_there(rt_room *room, rt_id id)
{
    return rt_find_holding(room, id).value;
}

/* ---- Writes ---- */

/* What it will have spent, once it has moved to where the draft is. */
static double spent_after(const deed *act, const rt_holding *holding)
{
    const rt_owning *owning = holding->record->owning;
    double squares = 0;
    for (uint32_t i = 0; i < owning->dimensions; i++) {
        const rt_leaf *leaf = owning->position[i];
        double way = rt_scalar_number(leaf->type, rt_at(act->draft, leaf->offset)) -
                     rt_scalar_number(leaf->type, rt_at(holding->value, leaf->offset));
        squares += way * way;
    }
    double seconds = ((uint32_t)act->room->time_ms - holding->custody->moved_ms) / 1000.0;
    return fmax(holding->custody->spent - seconds * owning->speed * SPEED_TOLERANCE, 0) +
           sqrt(squares);
}

static bool carry_out_write(const deed *act, const rt_holding *holding, rt_id id)
{
    rt_room *room = act->room;
    const rt_type *record = holding->record;
    double spent = spent_after(act, holding);
    if (record->owning->speed > 0 &&
        spent > record->owning->speed * SAVED_SECONDS * SPEED_TOLERANCE)
        return refuse(act, &room->deed_counts.invalid, RT_REASON_REJECTED,
                      "a %s moves at most %g a second", record->name, record->owning->speed);
    /* Taken first, so that the owner hears of what the callback amends. */
    uint32_t hash = rt_hash_writable(room, record, act->draft);
    if (!is_allowed(act, holding->type, holding->value, act->draft))
        return false;
    if (is_still_there(room, id)) {
        rt_value_copy(record, holding->value, act->draft);
        holding->custody->hash = hash;
        holding->custody->spent = (float)spent;
        holding->custody->moved_ms = (uint32_t)room->time_ms;
    }
    return true;
}

static void take_write(deed *act, uint32_t sequence)
{
    rt_room *room = act->room;
    rt_id id = rt_read_bounded(&act->in, INT32_MAX);
    uint32_t term = (uint32_t)rt_read_bits(&act->in, 8);
    rt_holding holding = rt_find_holding(room, id);
    const rt_type *record = holding.record;
    if (!rt_reader_require(&act->in, record) || !record)
        return;
    if (holding.value)
        rt_reconcile(room, &holding);
    rt_value_copy(record, act->draft, holding.value ? holding.value : record->initial);
    read_leaves(act, record);
    if (!rt_reader_ok(&act->in))
        return;

    /* An honest client writes on until it hears of a new term, and need not be told again. */
    if (!holding.value || term != *(uint32_t *)rt_at(holding.value, record->owning->term_offset) ||
        (holding.custody->owner == act->from && sequence <= holding.custody->sequence))
        room->deed_counts.stale++;
    else if (holding.custody->owner != act->from)
        refuse_foreign(act, record);
    else if (carry_out_write(act, &holding, id)) {
        holding.custody->sequence = sequence;
        act->had_effect = true;
        return;
    } else if (is_still_there(room, id))
        rt_start_term(room, &holding);
    rt_minute_unwritten(room, id);
}

static void take_writes(deed *act)
{
    uint32_t sequence = rt_read_bounded(&act->in, UINT32_MAX);
    while (rt_read_flag(&act->in))
        take_write(act, sequence);
}

/* ---- Spawning, despawning and handing over ---- */

static bool has_room_for(const deed *act, uint32_t type, rt_seat seat)
{
    const rt_pool *pool = &act->room->pools[type];
    const rt_type *record = pool->type->record;
    if (!record->owning->limit || seat == RT_NO_SEAT)
        return true;
    uint32_t count = 0;
    RT_EACH_BIT(slot, pool->alive, pool->words)
        count += rt_pool_item(pool, slot)->owner == seat &&
                 !(pool->custody[slot].is_hosts && pool->custody[slot].id == pool->ids[slot]);
    return count < record->owning->limit ||
           refuse(act, &act->room->deed_counts.invalid, RT_REASON_FULL,
                  "a seat owns at most %u of %s", record->owning->limit, record->name);
}

static bool has_free_slot(const deed *act, const rt_pool *pool)
{
    return pool->count < pool->type->max ||
           refuse(act, &act->room->deed_counts.invalid, RT_REASON_FULL,
                  "a room holds at most %u of %s", pool->type->max, pool->type->record->name);
}

static void spawn(deed *act)
{
    rt_room *room = act->room;
    uint32_t type = rt_read_bounded(&act->in, RT_MAX_ENTITY_TYPES);
    if (!rt_reader_require(&act->in,
                           type < room->schema->entities.count && room->pools[type].custody))
        return;
    const rt_pool *pool = &room->pools[type];
    const rt_type *record = pool->type->record;
    rt_entity *draft = act->draft;
    rt_value_reset(record, draft);
    *draft = (rt_entity){.owner = act->from, .team = rt_team(room, act->from)};
    read_leaves(act, record);
    if (!rt_reader_done(&act->in))
        return;
    if (record->owning->by_host && act->from != rt_host_seat(room)) {
        refuse_foreign(act, record);
        return;
    }
    /* The callback may take the last slot. */
    if (!has_room_for(act, type, act->from) || !has_free_slot(act, pool) ||
        !is_allowed(act, type, NULL, draft) || !has_free_slot(act, pool))
        return;
    rt_entity *entity = rt_spawn(room, type, act->from);
    draft->id = entity->id;
    rt_value_copy(record, entity, draft);
    rt_send_done(room, act->from, entity->id);
    act->had_effect = true;
}

static bool despawn(const deed *act, const rt_holding *holding, rt_id id)
{
    if (!is_allowed(act, holding->type, holding->value, NULL))
        return false;
    if (is_still_there(act->room, id))
        rt_despawn(act->room, holding->value);
    return true;
}

static bool hand_over(const deed *act, const rt_holding *holding, rt_id id, rt_seat to)
{
    rt_entity *draft = act->draft;
    rt_value_copy(holding->record, draft, holding->value);
    *(rt_seat *)rt_at(draft, holding->record->owning->asker_offset) = RT_NO_SEAT;
    /* What the host has inherited becomes its own when it takes it. */
    bool passes = to != draft->owner;
    draft->owner = to;
    if ((passes || holding->custody->is_hosts) && !has_room_for(act, holding->type, to))
        return false;
    if (passes && !is_allowed(act, holding->type, holding->value, draft))
        return false;
    if (is_still_there(act->room, id)) {
        rt_value_copy(holding->record, holding->value, draft);
        holding->custody->is_hosts = false;
    }
    return true;
}

static bool take(const deed *act, const rt_holding *holding, rt_id id)
{
    const rt_owning *owning = holding->record->owning;
    rt_seat owner = holding->custody->owner;
    if (owning->is_free || owner == RT_NO_SEAT || owner == act->from)
        return hand_over(act, holding, id, act->from);
    *(rt_seat *)rt_at(holding->value, owning->asker_offset) = act->from;
    return true;
}

static bool can_receive(const deed *act, rt_seat to)
{
    return rt_can_own(act->room, to) || refuse(act, &act->room->deed_counts.invalid,
                                               RT_REASON_REJECTED, "no player is in seat %d", to);
}

static bool give_role(const deed *act, rt_seat to)
{
    rt_room *room = act->room;
    if (act->from != rt_host_seat(room))
        return refuse(act, &room->deed_counts.foreign, RT_REASON_REJECTED,
                      "only the host gives the role away");
    if (!can_receive(act, to))
        return false;
    *rt_host_in(room->schema, room->state) = to;
    return true;
}

static bool act_on_entity(const deed *act, rt_deed_verb verb, rt_id id, rt_seat to)
{
    rt_room *room = act->room;
    rt_holding holding = id ? rt_find_holding(room, id) : (rt_holding){0};
    if (!holding.value)
        return refuse(act, holding.record ? &room->deed_counts.stale : &room->deed_counts.foreign,
                      RT_REASON_REJECTED, "%s",
                      holding.record ? "the entity is gone" : "clients cannot own this");
    rt_reconcile(room, &holding);
    const rt_owning *owning = holding.record->owning;
    if ((verb != RT_DEED_TAKE && holding.custody->owner != act->from) ||
        (verb != RT_DEED_DESPAWN && owning->by_host))
        return refuse_foreign(act, holding.record);
    if (verb == RT_DEED_DESPAWN)
        return despawn(act, &holding, id);
    if (verb == RT_DEED_TAKE)
        return take(act, &holding, id);
    return ((to == RT_NO_SEAT && owning->is_free) || can_receive(act, to)) &&
           hand_over(act, &holding, id, to);
}

static void act_by_id(deed *act, rt_deed_verb verb)
{
    rt_id id = rt_read_bounded(&act->in, UINT32_MAX);
    rt_seat to = verb == RT_DEED_GIVE ? (rt_seat)rt_read_bounded(&act->in, INT32_MAX) - 1 : 0;
    act->had_effect =
        rt_reader_done(&act->in) &&
        (verb == RT_DEED_GIVE && id == 0 ? give_role(act, to) : act_on_entity(act, verb, id, to));
    if (act->had_effect)
        rt_send_done(act->room, act->from, id);
}

/* There is no telling what it would have written, so the client takes all the room's values. */
static void refuse_unread(const deed *act, rt_deed_verb verb)
{
    uint32_t uncounted = 0;
    if (act->room->muted)
        refuse(act, &uncounted, RT_REASON_CRASHED, "the game failed on this change");
    else if (verb == RT_DEED_LOST)
        refuse(act, &uncounted, RT_REASON_INCOMPATIBLE, "the schema changed under this change");
    else if (verb == RT_DEED_EXCESS)
        refuse(act, &uncounted, RT_REASON_TOO_FREQUENT, "the client changes too much at once");
    else
        refuse(act, &act->room->deed_counts.invalid, RT_REASON_MALFORMED,
               "the change breaks the schema");
    rt_start_terms(act->room, act->from);
}

void rt_take_deed(rt_room *room, rt_seat from, rt_bytes post, bool reliable)
{
    deed act = {room, from, 0, rt_reader_of(post), .draft = room->rules->draft};
    rt_deed_verb verb = (rt_deed_verb)(rt_read_bits(&act.in, 16) >> 8);
    if (reliable && verb != RT_DEED_WRITE)
        act.number = room->seats[from].received;
    if (!rt_reader_require(&act.in, !room->muted && verb <= RT_DEED_GIVE &&
                                        (reliable || verb <= RT_DEED_WRITE))) {
        refuse_unread(&act, verb);
        return;
    }
    if (verb == RT_DEED_PULSE)
        rt_take_pulse(room, from);
    else if (verb == RT_DEED_WRITE)
        take_writes(&act);
    else if (verb == RT_DEED_SPAWN)
        spawn(&act);
    else
        act_by_id(&act, verb);
    rt_minute_deed(room, from, post, act.had_effect);
    if (!rt_reader_done(&act.in))
        refuse_unread(&act, verb);
}
