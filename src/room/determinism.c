/* Two hashes tell whether the rooms agree. All the rest only puts a difference into words: each
 * `differ` function is true once it has done so. */
#include "room/determinism.h"

#include "base/text.h"
#include "room/parts.h"
#include "schema/place.h"

#include <stdio.h>
#include <stdlib.h>

typedef struct comparison {
    rt_room *first, *second;
    rt_error found;
    bool is_stale; /* what differs is a list's item that the second run never wrote */
} comparison;

static bool tell(comparison *both, const rt_place *place, const char *first, const char *second)
{
    rt_fail(&both->found, RT_ERROR_INVALID, "%s is %s, and %s the second time",
            rt_show_place(place).text, first, second);
    return true;
}

static bool things_differ(comparison *both, bool differ, const char *things)
{
    if (differ)
        rt_fail(&both->found, RT_ERROR_INVALID, "%s differ the second time", things);
    return differ;
}

static bool numbers_differ(comparison *both, const rt_place *outer, const char *name, int64_t first,
                           int64_t second)
{
    if (first == second)
        return false;
    char shown[2][24];
    snprintf(shown[0], sizeof shown[0], "%lld", (long long)first);
    snprintf(shown[1], sizeof shown[1], "%lld", (long long)second);
    return tell(both, &(rt_place){outer, name, 0}, shown[0], shown[1]);
}

static bool values_differ(comparison *both, const rt_place *place, const rt_type *type,
                          const void *first, const void *second);

static bool was_never_written(const rt_type *type, const void *item)
{
    void *blank = rt_allocate(1, type->size);
    rt_value_mend(type, blank);
    bool same = rt_value_same(type, blank, item);
    free(blank);
    return same;
}

static bool items_differ(comparison *both, const rt_place *place, const rt_type *type,
                         const void *first, const void *second)
{
    uint32_t count = rt_item_count(type, first);
    if (numbers_differ(both, place, "count", count, rt_item_count(type, second)))
        return true;
    for (uint32_t i = 0; i < count; i++) {
        const uint8_t *a = rt_item(type, first, i);
        const uint8_t *b = rt_item(type, second, i);
        const rt_place item = {place, NULL, i};
        if (type->item ? values_differ(both, &item, type->item, a, b) : *a != *b) {
            both->is_stale |= type->item ? was_never_written(type->item, b) : *b == 0;
            char shown[2][4];
            snprintf(shown[0], sizeof shown[0], "%u", *a);
            snprintf(shown[1], sizeof shown[1], "%u", *b);
            return type->item || tell(both, &item, shown[0], shown[1]);
        }
    }
    return false;
}

static bool values_differ(comparison *both, const rt_place *place, const rt_type *type,
                          const void *first, const void *second)
{
    if (type->kind == RT_KIND_STRUCT) {
        for (const rt_leaf *leaf = type->leaves; leaf < type->leaves + type->leaf_count; leaf++)
            if (values_differ(both, &(rt_place){place, leaf->path, 0}, leaf->type,
                              rt_at(first, leaf->offset), rt_at(second, leaf->offset)))
                return true;
        return false;
    }
    if (type->kind > RT_KIND_TEXT)
        return items_differ(both, place, type, first, second);
    bool same = type->size == sizeof(float) && rt_is_scalar(type)
                    ? memcmp(first, second, sizeof(float)) == 0
                    : rt_value_same(type, first, second);
    return !same &&
           tell(both, place, rt_show_value(type, first).text, rt_show_value(type, second).text);
}

static bool records_differ(comparison *both, const rt_type *record, uint32_t index,
                           const void *first, const void *second)
{
    return values_differ(both, &(rt_place){NULL, record->name, index}, record, first, second);
}

static bool pools_differ(comparison *both, const rt_pool *first, const rt_pool *second)
{
    const rt_type *record = first->type->record;
    for (uint32_t slot = 0; slot < first->type->max; slot++) {
        const rt_place place = {NULL, record->name, slot + 1};
        bool alive = rt_bit(first->alive, slot);
        if (alive != rt_bit(second->alive, slot))
            return tell(both, &place, alive ? "alive" : "gone", alive ? "gone" : "alive");
        if (numbers_differ(both, &place, "id", first->ids[slot], second->ids[slot]) ||
            (alive && records_differ(both, record, slot + 1, rt_pool_item(first, slot),
                                     rt_pool_item(second, slot))))
            return true;
        bool jumped = rt_bit(first->teleported, slot);
        if (jumped != rt_bit(second->teleported, slot))
            return tell(both, &place, jumped ? "teleported" : "not teleported",
                        jumped ? "not" : "teleported");
    }
    return false;
}

static bool seats_differ(comparison *both, rt_seat seat)
{
    static const char *const occupants[] = {"empty", "a person's", "a bot's"};
    const rt_seat_state *first = &both->first->seats[seat];
    const rt_seat_state *second = &both->second->seats[seat];
    const rt_place place = {NULL, "seat", (uint32_t)seat + 1};
    if (first->occupant != second->occupant)
        return tell(both, &place, occupants[first->occupant], occupants[second->occupant]);
    return numbers_differ(both, &place, "team", first->team, second->team) ||
           numbers_differ(both, &place, "the id it follows", first->followed, second->followed) ||
           values_differ(both, &(rt_place){&place, "Input", 0}, both->first->schema->input,
                         rt_seat_input(both->first, seat), rt_seat_input(both->second, seat));
}

static bool views_differ(comparison *both, rt_seat seat)
{
    const rt_seat_state *first = &both->first->seats[seat];
    const rt_seat_state *second = &both->second->seats[seat];
    char things[RT_MAX_NAME_BYTES + 64];
    snprintf(things, sizeof things, "the places that seat %d looks from", seat);
    if (things_differ(both,
                      first->eye_kind != second->eye_kind || first->eye.x != second->eye.x ||
                          first->eye.y != second->eye.y || first->eye.z != second->eye.z,
                      things))
        return true;
    const rt_schema *schema = both->first->schema;
    for (uint32_t type = 0; first->visible && second->visible && type < schema->entities.count;
         type++) {
        const rt_ids *a = &first->visible[type];
        const rt_ids *b = &second->visible[type];
        if (a->count == b->count &&
            (a->count == 0 || memcmp(a->items, b->items, a->count * sizeof(rt_id)) == 0))
            continue;
        snprintf(things, sizeof things, "the %s entities that seat %d sees",
                 schema->entities.items[type].record->name, seat);
        return things_differ(both, true, things);
    }
    return false;
}

static bool timers_differ(comparison *both)
{
    const rt_timers *first = &both->first->timers;
    const rt_timers *second = &both->second->timers;
    if (numbers_differ(both, NULL, "the number of running timers", first->heap.count,
                       second->heap.count))
        return true;
    for (uint32_t i = 0, at[2] = {0}; i < first->heap.count; i++) {
        const rt_timer_state *a = rt_next_timer(first, &at[0]);
        const rt_timer_state *b = rt_next_timer(second, &at[1]);
        const rt_place place = {NULL, "timer", a->alarm.order + 1};
        if (a->alarm.order != b->alarm.order)
            return things_differ(both, true, "the timers that are running");
        if (numbers_differ(both, &place, "tag", a->tag, b->tag) ||
            numbers_differ(both, &place, "subject", a->subject, b->subject) ||
            numbers_differ(both, &place, "period_ms", a->period_ms, b->period_ms) ||
            numbers_differ(both, &place, "the ms at which it is due", (int64_t)a->alarm.due,
                           (int64_t)b->alarm.due))
            return true;
    }
    return things_differ(both, first->last_id != second->last_id, "the timers that were started");
}

static bool asks_differ(comparison *both)
{
    const rt_asks *first = &both->first->asks;
    const rt_asks *second = &both->second->asks;
    if (numbers_differ(both, NULL, "the number of asks of storage", (int64_t)first->last_number,
                       (int64_t)second->last_number))
        return true;
    for (uint32_t i = 0; i < RT_MIN(rt_ask_count(first), rt_ask_count(second)); i++) {
        const rt_pending_ask *a = rt_ask_at(first, i);
        const rt_pending_ask *b = rt_ask_at(second, i);
        if (a->tag == b->tag && a->serial == b->serial &&
            rt_hash(0, a->request) == rt_hash(0, b->request))
            continue;
        rt_store_request request = {0};
        rt_store_rows rows = {0};
        rt_store_read_request(a->request, &request, &rows);
        free(rows.items);
        rt_fail(&both->found, RT_ERROR_INVALID,
                "the ask with tag %d for `%s` differs the second time", a->tag,
                *request.key                    ? request.key
                : request.verb == RT_STORE_CALL ? request.text
                                                : request.game);
        rt_text_make_printable(both->found.text);
        return true;
    }
    return false;
}

static bool saved_bytes_differ(comparison *both)
{
    uint64_t first = rt_hash(0, rt_room_save_attached(both->first));
    return things_differ(both, first != rt_hash(0, rt_room_save_attached(both->second)),
                         "the bytes that `save` gave");
}

/* Causes come before what they may have caused, where that can be told. */
static void describe(comparison *both)
{
    const rt_room *first = both->first;
    const rt_room *second = both->second;
    const rt_schema *schema = first->schema;
    rt_seat seats = (rt_seat)rt_all_seats(schema);
    bool told = false;
    for (rt_seat seat = 0; !told && seat < seats; seat++)
        told = seats_differ(both, seat);
    told = told || records_differ(both, schema->state, 0, first->state, second->state);
    for (uint32_t type = 0; !told && type < schema->entities.count; type++)
        told = pools_differ(both, &first->pools[type], &second->pools[type]);
    for (rt_seat seat = 0; !told && seat < seats; seat++)
        told = views_differ(both, seat);
    if (told || timers_differ(both) || asks_differ(both) || saved_bytes_differ(both) ||
        records_differ(both, schema->options, 0, first->options, second->options) ||
        things_differ(both, first->random != second->random, "the room's random numbers"))
        return;
    things_differ(both, true, "the calls that lock, close, link or fill the room");
}

/* Names the field if both are the same kind of message. */
static bool posts_differ(comparison *both, rt_bytes first, rt_bytes second)
{
    rt_rules *rules = both->first->rules;
    rt_post_head heads[2];
    return rt_post_read(rules->schema, first, &heads[0], rules->incoming) &&
           rt_post_read(rules->schema, second, &heads[1], rules->outgoing) && heads[0].record &&
           heads[0].record == heads[1].record &&
           records_differ(both, heads[0].record, 0, rules->incoming, rules->outgoing);
}

/* The copy has had no confirmations, so its outbox starts earlier. */
static bool outboxes_differ(comparison *both, const rt_outbox *first, const rt_outbox *second)
{
    uint32_t extra = first->confirmed - second->confirmed;
    size_t at[2] = {0};
    for (uint32_t i = 0; i < second->count && (i < extra || i - extra < first->count); i++) {
        rt_bytes post = rt_queue_blob(&second->queue, &at[1]);
        if (i >= extra && posts_differ(both, rt_queue_blob(&first->queue, &at[0]), post))
            return true;
    }
    return false;
}

static bool messages_differ(comparison *both)
{
    const rt_schema *schema = both->first->schema;
    uint32_t tag = 0;
    while (tag < rt_post_tags(schema) && both->first->sent[tag] == both->second->sent[tag])
        tag++;
    if (tag == rt_post_tags(schema))
        return false;
    for (rt_seat seat = 0; seat < (rt_seat)rt_all_seats(schema); seat++)
        if (outboxes_differ(both, &both->first->seats[seat].outbox,
                            &both->second->seats[seat].outbox))
            return true;
    rt_fail(&both->found, RT_ERROR_INVALID, "%s was sent differently the second time",
            tag == RT_POST_REFUSAL ? "a refusal" : rt_post_record(schema, tag)->name);
    return true;
}

bool rt_room_is_repeatable(rt_room *room, rt_error *difference)
{
    comparison both = {.first = room};
    both.second = rt_room_restore(room->rules, rt_written(&room->checkpoint), (rt_bytes){0},
                                  (rt_room_hooks){.id = room->hooks.id});
    RT_ASSERT(both.second, "a room's own checkpoint can be restored");
    /* An event that makes no sense the second time ends the run, and the rooms then differ. */
    rt_replay_journal(both.second, rt_written(&room->journal));
    bool same = rt_room_hash(room) == rt_room_hash(both.second);
    if (!same)
        describe(&both);
    same = same && !messages_differ(&both);
    rt_room_destroy(both.second);
    if (!same)
        rt_fail(difference, RT_ERROR_INVALID, "tick %u: %s%s", room->tick, both.found.text,
                both.is_stale ? "; if `count` was raised by hand, write the whole item" : "");
    return same;
}
