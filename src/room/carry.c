/* The old checkpoint is restored under rules without code, and the new room is built from that
 * room part by part. Each function that gives false has said why. */
#include "room/carry.h"

#include "base/text.h"
#include "room/carry_parts.h"
#include "room/parts.h"
#include "schema/compat.h"

#include <stdio.h>
#include <stdlib.h>

static const char ids_change[] = "and ids change with a `max` or the types of entity";

/* ---- What is in the way of the room as a whole ---- */

static void keep_first(void *context, const char *sentence)
{
    rt_error *first = context;
    if (!first->text[0])
        RT_SET_TEXT(first->text, sentence);
}

static uint32_t count_people(const rt_room *room)
{
    return room->players - room->bots + room->spectators;
}

static bool settings_fit(const rt_carrier *carrier, bool for_clients)
{
    const rt_room *from = carrier->from;
    const rt_schema *old = from->schema;
    const rt_schema *schema = carrier->to->schema;
    if (strcmp(old->game, schema->game) != 0)
        return rt_carry_refuse(carrier, NULL, "it is a room of `%s`, not of `%s`", old->game,
                               schema->game);
    if (old->tick_hz != schema->tick_hz)
        return rt_carry_refuse(carrier, NULL, "its `tick` would change");
    if (from->spectators > 0 && old->max_seats != schema->max_seats)
        return rt_carry_refuse(carrier, NULL, "its spectators' seats would move with `seats`");
    if (old->lasting_s && !schema->lasting_s && count_people(from) == 0)
        return rt_carry_refuse(carrier, NULL, "it is empty, and would end without `lasting`");
    if (from->links.count > 0 && schema->view == RT_VIEW_ZONES)
        for (size_t side = 0; side < RT_LENGTH(schema->view_size); side++)
            if (old->view_size[side] != schema->view_size[side])
                return rt_carry_refuse(carrier, NULL, "its linked zones would change their size");
    rt_error breakage = {""};
    if (for_clients && count_people(from) > 0 &&
        rt_schema_breakages(schema, old, keep_first, &breakage) > 0)
        return rt_carry_refuse(carrier, NULL, "its clients could not play on: %s", breakage.text);
    return true;
}

/* ---- Entities ---- */

static bool plan_moves(const rt_carrier *carrier)
{
    for (uint32_t type = 0; type < carrier->from->schema->entities.count; type++) {
        const rt_pool *from = &carrier->from->pools[type];
        int32_t found = rt_find_entity_type(carrier->to->schema, from->type->record->name);
        if (found < 0)
            continue;
        rt_pool *to = &carrier->to->pools[found];
        if (from->count > to->type->max)
            return rt_carry_refuse(carrier, NULL, "%u of `%s` are alive, which is over `max %u`",
                                   from->count, to->type->record->name, to->type->max);
        carrier->moves[type] = (rt_pool_move){to, RT_NEW(uint32_t, from->type->max)};
        rt_carry_slots(carrier, type);
    }
    return true;
}

static bool carry_record(const rt_carrier *carrier, uint32_t index, const rt_type *to_type,
                         void *to, const rt_type *from_type, const void *from)
{
    return rt_carry_value(carrier, &(rt_place){NULL, to_type->name, index}, to_type, to, from_type,
                          from);
}

/* The hash is of the old schema's fields. */
static rt_custody carry_custody(rt_custody custody, rt_id id)
{
    custody.id = id;
    custody.hash = 0;
    return custody;
}

static bool carry_pool(const rt_carrier *carrier, uint32_t type)
{
    const rt_pool *from = &carrier->from->pools[type];
    rt_pool *to = carrier->moves[type].to;
    uint32_t seats = RT_MIN(carrier->from->schema->max_seats, carrier->to->schema->max_seats);
    for (uint32_t seat = 0; seat < seats; seat++)
        to->owned[seat] = rt_carry_id(carrier, from->owned[seat]);
    to->has_views = from->has_views;
    RT_EACH_BIT(old, from->alive, from->words) {
        uint32_t slot = carrier->moves[type].slots[old];
        rt_entity *entity = rt_pool_item(to, slot);
        rt_value_reset(to->type->record, entity);
        entity->id = to->ids[slot];
        to->born_ticks[slot] = from->born_ticks[old];
        if (!carry_record(carrier, old + 1, to->type->record, entity, from->type->record,
                          rt_pool_item(from, old)))
            return false;
        rt_carry_history(carrier->to, to, slot, carrier->from, from, old);
        if (to->custody && from->custody && from->custody[old].id == from->ids[old])
            to->custody[slot] = carry_custody(from->custody[old], entity->id);
    }
    return true;
}

/* ---- Ids in places whose meaning only the rules know ---- */

/* True if the number is an id that this room has given out, and that entity's id changes. */
static bool is_changed_id(const rt_carrier *carrier, uint32_t number)
{
    uint32_t type;
    uint32_t slot;
    return rt_split_id(carrier->from->schema, number, &type, &slot) &&
           number <= carrier->from->pools[type].ids[slot] && rt_carry_id(carrier, number) != number;
}

static bool saved_bytes_fit(const rt_carrier *carrier)
{
    const rt_room *from = carrier->from;
    if (from->rules->saved.bits == 0 || !carrier->to->rules->room.load)
        return true;
    for (const rt_pool *pool = from->pools; pool < from->pools + from->schema->entities.count;
         pool++)
        for (uint32_t slot = 0; slot < pool->type->max; slot++)
            if (is_changed_id(carrier, pool->ids[slot]))
                return rt_carry_refuse(carrier, NULL,
                                       "the bytes from `save` may hold the id of a `%s`, %s",
                                       pool->type->record->name, ids_change);
    return true;
}

static bool carry_timers(const rt_carrier *carrier)
{
    const rt_timers *from = &carrier->from->timers;
    carrier->to->timers.last_id = from->last_id;
    for (uint32_t i = 0, at = 0; i < from->heap.count; i++) {
        const rt_timer_state *timer = rt_next_timer(from, &at);
        if (is_changed_id(carrier, timer->subject))
            return rt_carry_refuse(carrier, NULL,
                                   "the subject of a timer with tag %d may be an entity's id, %s",
                                   timer->tag, ids_change);
        rt_timer_start(&carrier->to->timers, *timer);
    }
    return true;
}

/* ---- Seats ---- */

/* Its number must still stand for something, or every later post would be off by one. */
static void write_loss(rt_writer *out, const rt_post_head *head)
{
    char detail[RT_MAX_DETAIL_BYTES + 1];
    snprintf(detail, sizeof detail, "the game no longer has `%s`", head->record->name);
    rt_post_write_refusal(out, head->number, RT_REASON_INCOMPATIBLE, rt_bytes_of_text(detail));
}

/* Leaves the post in the new rules' `encoded`. */
static bool carry_post(const rt_carrier *carrier, const rt_place *seat, rt_bytes post)
{
    const rt_rules *old = carrier->from->rules;
    rt_rules *rules = carrier->to->rules;
    rt_writer *out = &rules->encoded;
    rt_post_head head;
    out->bits = 0;
    if (!rt_post_read(old->schema, post, &head, old->outgoing))
        return rt_carry_refuse(carrier, seat, "has a damaged message waiting");
    if (!head.record) {
        rt_write_bytes(out, post.data, post.size);
        return true;
    }
    bool is_reply = head.tag % 2 == 0;
    const char *name = old->schema->messages.items[(head.tag - 1) / 2].record->name;
    int32_t type = rt_find_message_type(rules->schema, name);
    const rt_message_type *declared = type < 0 ? NULL : &rules->schema->messages.items[type];
    if (!declared || (is_reply ? !declared->reply : !rt_reaches_clients(declared))) {
        write_loss(out, &head);
        return true;
    }
    head.tag = rt_post_tag((uint32_t)type, is_reply);
    const rt_type *record = rt_post_record(rules->schema, head.tag);
    rt_value_reset(record, rules->outgoing);
    if (!rt_carry_value(carrier, &(rt_place){seat, record->name, 0}, record, rules->outgoing,
                        head.record, old->outgoing))
        return false;
    head.record = record;
    rt_post_write(out, &head, rules->outgoing);
    return true;
}

static bool carry_outbox(const rt_carrier *carrier, const rt_place *seat, rt_outbox *to,
                         const rt_outbox *from)
{
    to->confirmed = from->confirmed;
    for (size_t at = 0; at < rt_queue_size(&from->queue);) {
        if (!carry_post(carrier, seat, rt_queue_blob(&from->queue, &at)))
            return false;
        if (!rt_outbox_push(to, rt_written(&carrier->to->rules->encoded)))
            return rt_carry_refuse(carrier, seat, "would have over %d MiB of messages waiting",
                                   RT_MAX_OUTBOX_BYTES >> 20);
    }
    return true;
}

/* An entity that was despawned since the last tick is still in view, and is owed its `exit_`,
 * unless another has been moved to its slot. */
static void carry_view(const rt_carrier *carrier, uint32_t type, rt_ids *to, const rt_ids *from,
                       rt_id *by_slot)
{
    const rt_pool *pool = carrier->moves[type].to;
    bool in_order = pool->type->max >= carrier->from->pools[type].type->max;
    for (uint32_t i = 0; i < from->count; i++) {
        rt_id id = rt_carry_id(carrier, from->items[i]);
        uint32_t slot = rt_slot_of(carrier->to->schema, pool->type, id);
        if (id && in_order)
            RT_APPEND(*to) = id;
        else if (id && (!by_slot[slot] || id == pool->ids[slot]))
            by_slot[slot] = id;
    }
    for (uint32_t slot = 0; !in_order && slot < pool->type->max; slot++)
        if (by_slot[slot])
            RT_APPEND(*to) = by_slot[slot];
}

static void carry_views(const rt_carrier *carrier, rt_seat_state *to, const rt_seat_state *from)
{
    to->followed = rt_carry_id(carrier, from->followed);
    if (!from->visible)
        return;
    to->visible = RT_NEW(rt_ids, carrier->to->schema->entities.count);
    for (uint32_t type = 0; type < carrier->from->schema->entities.count; type++) {
        const rt_pool *pool = carrier->moves[type].to;
        if (!pool || from->visible[type].count == 0)
            continue;
        rt_id *by_slot = RT_NEW(rt_id, pool->type->max);
        carry_view(carrier, type, &to->visible[pool - carrier->to->pools], &from->visible[type],
                   by_slot);
        free(by_slot);
    }
}

static bool seat_fits(const rt_carrier *carrier, const rt_place *place, rt_seat seat)
{
    const rt_schema *old = carrier->from->schema;
    const rt_schema *schema = carrier->to->schema;
    bool plays = (uint32_t)seat < old->max_seats;
    int32_t team = carrier->from->seats[seat].team;
    if ((uint32_t)seat >= (plays ? schema->max_seats : rt_all_seats(schema)))
        return rt_carry_refuse(carrier, place, "is taken, and is beyond the new `%s`",
                               plays ? "seats" : "spectators");
    if (team >= (int32_t)rt_team_limit(schema))
        return rt_carry_refuse(carrier, place, "is in team %d, which is beyond `teams %u`", team,
                               schema->teams);
    if (plays && team == RT_NO_TEAM && schema->teams && !old->teams)
        return rt_carry_refuse(carrier, place, "is in no team, and the game now has `teams`");
    return true;
}

static bool carry_inputs(const rt_carrier *carrier, const rt_place *outer, rt_seat seat)
{
    const rt_place place = {outer, "Input", 0};
    const rt_type *type = carrier->to->schema->input;
    const rt_type *old = carrier->from->schema->input;
    const void *input = rt_seat_input(carrier->from, seat);
    const void *old_own = rt_own_input(carrier->from, seat);
    void *own = rt_own_input(carrier->to, seat);
    return rt_carry_value(carrier, &place, type, rt_seat_input(carrier->to, seat), old, input) &&
           (!own || rt_carry_value(carrier, &place, type, own, old, old_own ? old_own : input));
}

static bool carry_seat(const rt_carrier *carrier, rt_seat seat)
{
    const rt_place place = {NULL, "seat", (uint32_t)seat + 1};
    const rt_seat_state *from = &carrier->from->seats[seat];
    if (!seat_fits(carrier, &place, seat))
        return false;
    rt_seat_state *to = &carrier->to->seats[seat];
    *to = *from;
    to->visible = NULL;
    to->player = from->player ? rt_duplicate(from->player, strlen(from->player)) : NULL;
    to->outbox = (rt_outbox){0};
    carry_views(carrier, to, from);
    return ((uint32_t)seat >= carrier->to->schema->max_seats ||
            carry_inputs(carrier, &place, seat)) &&
           carry_outbox(carrier, &place, &to->outbox, &from->outbox);
}

/* ---- The room ---- */

static void carry_numbers(rt_room *to, const rt_room *from)
{
    to->tick = from->tick;
    to->epoch = from->epoch;
    to->events = from->events;
    to->time_ms = from->time_ms;
    to->random = from->random;
    to->players = from->players;
    to->bots = from->bots;
    to->spectators = from->spectators;
    to->last_serial = from->last_serial;
    rt_fill_with_bots(to, from->bot_target);
    bool holds_anew = to->schema->hold_s && to->schema->hold_s != from->schema->hold_s;
    rt_hold_seats(to, holds_anew ? to->schema->hold_s * 1000 : from->hold_ms, from->bot_plays);
    to->locked = from->locked;
    to->teleports_shown = from->teleports_shown;
    to->closed = from->closed;
    to->charter = from->charter;
    to->custody = carry_custody(from->custody, 0);
    if (to->schema->countdown_s)
        to->progress = from->progress;
    to->asks.last_number = from->asks.last_number;
    for (uint32_t i = 0; i < rt_ask_count(&from->asks); i++)
        rt_add_ask(&to->asks, *rt_ask_at(&from->asks, i));
    if (from->close_detail)
        rt_close(to, from->close_detail);
    for (uint32_t i = 0; to->schema->view == RT_VIEW_ZONES && i < from->links.count; i++)
        RT_APPEND(to->links) = from->links.items[i];
}

static bool carry_room(const rt_carrier *carrier, bool for_clients)
{
    rt_room *from = carrier->from;
    rt_room *to = carrier->to;
    /* Between ticks a value may be out of range, which is not the new schema's doing. */
    rt_mend_room(from);
    rt_carry_minutes(to, from);
    carry_numbers(to, from);
    bool fits = settings_fit(carrier, for_clients) && plan_moves(carrier) &&
                carry_timers(carrier) && saved_bytes_fit(carrier);
    for (rt_seat seat = 0; fits && seat < (rt_seat)rt_all_seats(from->schema); seat++)
        fits = from->seats[seat].occupant == RT_NOBODY || carry_seat(carrier, seat);
    for (uint32_t type = 0; fits && type < from->schema->entities.count; type++)
        fits = !carrier->moves[type].to || carry_pool(carrier, type);
    return fits &&
           carry_record(carrier, 0, to->schema->options, to->options, from->schema->options,
                        from->options) &&
           carry_record(carrier, 0, to->schema->state, to->state, from->schema->state, from->state);
}

static rt_room *restore(rt_rules *rules, rt_bytes checkpoint, uint64_t id, rt_error *why)
{
    rt_room *room = rt_room_restore(rules, checkpoint, (rt_bytes){0}, (rt_room_hooks){.id = id});
    if (!room)
        rt_fail(why, RT_ERROR_INVALID, "its checkpoint is damaged, or of another schema");
    return room;
}

static rt_room *convert(rt_rules *rules, rt_room *from, bool for_clients, rt_error *why)
{
    uint32_t types = from->schema->entities.count;
    rt_room *room = rt_room_allocate(rules, from->hooks);
    rt_carrier carrier = {from, room, RT_NEW(rt_pool_move, types), why};
    bool fits = carry_room(&carrier, for_clients);
    for (uint32_t type = 0; type < types; type++)
        free(carrier.moves[type].slots);
    free(carrier.moves);
    if (!fits) {
        rt_room_destroy(room);
        return NULL;
    }
    rt_room_load_attached(room, rt_written(&from->rules->saved));
    return room;
}

static rt_room *restore_and_convert(rt_rules *rules, rt_bytes old_schema, rt_bytes checkpoint,
                                    bool for_clients, uint64_t id, rt_error *why)
{
    char *text =
        rt_duplicate(old_schema.size ? (const char *)old_schema.data : "", old_schema.size);
    rt_rules *old = rt_rules_bind(&(rt_game){.abi = RT_GAME_ABI, .schema = text}, NULL);
    free(text);
    if (!old) {
        rt_fail(why, RT_ERROR_INVALID, "its old schema cannot be read");
        return NULL;
    }
    rt_room *from = restore(old, checkpoint, id, why);
    rt_room *room = from ? convert(rules, from, for_clients, why) : NULL;
    rt_room_destroy(from);
    rt_rules_destroy(old);
    return room;
}

/* Code alone can give a type a `sees_`, or take it away. */
static bool has_stale_views(const rt_room *room)
{
    for (uint32_t type = 0; type < room->schema->entities.count; type++)
        if (room->pools[type].has_views != rt_has_views(room->rules, type))
            return true;
    return false;
}

rt_room *rt_room_carry(rt_rules *rules, rt_bytes old_schema, rt_bytes checkpoint, bool for_clients,
                       rt_room_hooks hooks, rt_error *why)
{
    rt_checkpoint_head head;
    if (!rt_checkpoint_read_head(checkpoint, &head)) {
        rt_fail(why, RT_ERROR_INVALID, "its checkpoint is damaged, or of another Roomtick");
        return NULL;
    }
    bool same = head.schema_hash == rules->schema->hash;
    rt_room *room =
        same ? restore(rules, checkpoint, hooks.id, why)
             : restore_and_convert(rules, old_schema, checkpoint, for_clients, hooks.id, why);
    if (!room)
        return NULL;
    if (room->events > 0)
        rt_introduce_rules(room);
    if (room->events > 0 && !room->closed && (!same || has_stale_views(room))) {
        rt_watch_room(room, RT_NO_EVENT);
        rt_ready_mend(room);
        rt_settle_views(room);
        rt_minute_births(room);
    }
    room->hooks = hooks;
    rt_room_checkpoint(room);
    return room;
}
