#include "room/minutes.h"

#include "base/text.h"
#include "room/parts.h"

#include <stdlib.h>

enum {
    BATCH_EVERY_MS = 1000,
    AMPLE_BATCH_BYTES = 128 << 10,
    /* For a seat's PLAYER entry, which can never be left out. */
    NAMING_BYTES = RT_MAX_PLAYER_BYTES + 16,
    /* The rest is for those, the schema, and the entries that say what became of the room. */
    MOST_ENTRIES_BYTES = RT_MAX_RECORD_BYTES - RT_MAX_SCHEMA_BYTES - (64 << 10),
};

static void hasten(rt_room *room, uint64_t within_ms)
{
    room->minutes.due_ms = RT_MIN(rt_minutes_due_ms(room), RT_MAX(room->time_ms + within_ms, 1));
}

static void write_entry(rt_room *room, rt_entry_kind kind, rt_seat seat, rt_bytes body)
{
    rt_writer *out = &room->minutes.entries;
    rt_write_entry_head(out, &(rt_entry){kind, seat, .tick = room->tick});
    rt_write_blob(out, body);
    hasten(room, rt_written(out).size > AMPLE_BATCH_BYTES ? 0 : BATCH_EVERY_MS);
}

/* ---- Whose entries they are ---- */

static void mark_named(rt_room *room, rt_seat seat)
{
    rt_bit_clear(room->minutes.unnamed, (uint32_t)(seat + 1));
    room->minutes.unnamed_count--;
}

static void name_seat(rt_room *room, rt_seat seat)
{
    mark_named(room, seat);
    write_entry(room, RT_ENTRY_PLAYER, seat, rt_bytes_of_text(rt_player(room, seat)));
}

static void name_seats(rt_room *room)
{
    if (room->minutes.unnamed_count > 0)
        RT_EACH_BIT(place, room->minutes.unnamed, rt_bitset_words(rt_all_seats(room->schema) + 1))
            name_seat(room, (rt_seat)place - 1);
}

static void mark_unnamed(rt_room *room, rt_seat seat)
{
    rt_minutes *minutes = &room->minutes;
    if (!minutes->unnamed)
        minutes->unnamed = RT_NEW(uint64_t, rt_bitset_words(rt_all_seats(room->schema) + 1));
    minutes->unnamed_count += !rt_bit(minutes->unnamed, (uint32_t)(seat + 1));
    rt_bit_set(minutes->unnamed, (uint32_t)(seat + 1));
}

void rt_minute_departure(rt_room *room, rt_seat seat)
{
    if (room->minutes.unnamed_count > 0 && rt_bit(room->minutes.unnamed, (uint32_t)(seat + 1)))
        name_seat(room, seat);
}

/* ---- Entries ---- */

static void write_text(rt_writer *out, const char *text, size_t most)
{
    rt_write_blob(
        out, (rt_bytes){(const uint8_t *)text, rt_text_valid_bytes(text, strnlen(text, most))});
}

/* The ledger is public, so it has only what every client may see. */
static void write_fields(rt_writer *out, const rt_type *record, const void *value)
{
    for (const rt_leaf *leaf = record->leaves; leaf < record->leaves + record->leaf_count; leaf++) {
        const rt_type *type = leaf->type;
        const void *at = rt_at(value, leaf->offset);
        if (leaf->audience != RT_AUDIENCE_ALL || type->kind > RT_KIND_TEXT ||
            record->fields[leaf->field].built_in)
            continue;
        rt_write_blob(out, rt_bytes_of_text(leaf->path));
        rt_write_bits(out, type->kind, 8);
        if (type->kind == RT_KIND_TEXT)
            write_text(out, at, type->capacity);
        else if (type->kind == RT_KIND_ENUM)
            rt_write_blob(out, rt_bytes_of_text(type->names[rt_scalar_code(type, at)]));
        else if (type->kind == RT_KIND_BOOL)
            rt_write_bits(out, rt_scalar_code(type, at), 32);
        else
            rt_write_bytes(out, at, sizeof(uint32_t));
    }
}

/* The records of the seats come first, as they happened first. */
static void write_room_entry(rt_room *room, rt_entry_kind kind, rt_bytes body)
{
    name_seats(room);
    write_entry(room, kind, RT_NO_SEAT, body);
}

static void tell_new_rules(rt_room *room)
{
    if (room->minutes.has_told_rules)
        return;
    rt_writer body = {0};
    room->minutes.has_told_rules = true;
    rt_write_blob(&body, rt_bytes_of_text(room->schema->text));
    write_fields(&body, room->schema->options, room->options);
    write_room_entry(room, RT_ENTRY_RULES, rt_written(&body));
    free(body.data);
}

static bool has_space(const rt_minutes *minutes, size_t size)
{
    return rt_written(&minutes->entries).size + size +
               (size_t)minutes->unnamed_count * NAMING_BYTES <=
           MOST_ENTRIES_BYTES;
}

static bool minute(rt_room *room, rt_entry_kind kind, rt_seat seat, rt_bytes body)
{
    tell_new_rules(room);
    if (!has_space(&room->minutes, body.size)) {
        room->minutes.lost += room->minutes.lost < UINT32_MAX;
        hasten(room, 0);
        return false;
    }
    mark_unnamed(room, seat);
    write_entry(room, kind, seat, body);
    return true;
}

static rt_writer *start_body(rt_room *room)
{
    room->minutes.body.bits = 0;
    return &room->minutes.body;
}

void rt_minute_input(rt_room *room, rt_seat seat, uint32_t meant_tick, rt_bytes input)
{
    rt_writer *body = start_body(room);

    rt_write_bits(body, rt_input_head(meant_tick), RT_INPUT_HEAD_BYTES * 8);
    rt_write_bytes(body, input.data, input.size);
    minute(room, RT_ENTRY_UPDATE, seat, rt_written(body));
}

void rt_minute_unwritten(rt_room *room, rt_id id)
{
    if (rt_keeps_ledger(room))
        RT_APPEND(room->minutes.unwritten) = id;
}

void rt_minute_deed(rt_room *room, rt_seat seat, rt_bytes deed, bool had_effect)
{
    rt_ids *unwritten = &room->minutes.unwritten;
    if (had_effect && rt_keeps_ledger(room) && minute(room, RT_ENTRY_UPDATE, seat, deed) &&
        unwritten->count > 0) {
        rt_writer *body = start_body(room);
        for (uint32_t i = 0; i < unwritten->count; i++)
            rt_write_varint(body, unwritten->items[i]);
        minute(room, RT_ENTRY_UNWRITTEN, seat, rt_written(body));
    }
    unwritten->count = 0;
}

void rt_minute_statement(rt_room *room, rt_seat seat, const void *message)
{
    if (rt_keeps_ledger(room))
        minute(room, RT_ENTRY_STATEMENT, seat,
               (rt_bytes){rt_at(message, RT_ITEMS_OFFSET), *(const uint32_t *)message});
}

static void minute_entity(rt_room *room, rt_entry_kind kind, const rt_pool *pool, uint32_t slot)
{
    const rt_entity *entity = rt_pool_item(pool, slot);
    rt_writer *body = start_body(room);
    rt_write_varint(body, pool->ids[slot]);
    rt_write_blob(body, rt_bytes_of_text(pool->type->record->name));
    write_fields(body, pool->type->record, entity);
    minute(room, kind, rt_taken_seat(room, entity->owner) ? entity->owner : RT_NO_SEAT,
           rt_written(body));
}

void rt_minute_spawn(rt_room *room, rt_id id)
{
    RT_APPEND(room->minutes.born) = id;
}

void rt_minute_births(rt_room *room)
{
    for (uint32_t i = 0; i < room->minutes.born.count; i++) {
        uint32_t type, slot;
        rt_id id = room->minutes.born.items[i];
        if (rt_split_id(room->schema, id, &type, &slot) && rt_get(room, type, id))
            minute_entity(room, RT_ENTRY_SPAWN, &room->pools[type], slot);
    }
    room->minutes.born.count = 0;
}

void rt_record_entity(rt_room *room, const void *entity)
{
    uint32_t slot;
    const rt_pool *pool = rt_keeps_ledger(room) ? rt_pool_of(room, entity, &slot) : NULL;
    if (pool)
        minute_entity(room, RT_ENTRY_STATE, pool, slot);
}

/* Its proof should be there by the time that a player looks. */
void rt_minute_score(rt_room *room, rt_seat seat, const char *board, int64_t score)
{
    rt_writer *body = start_body(room);
    rt_write_u64(body, (uint64_t)score);
    rt_write_blob(body, rt_bytes_of_text(board));
    minute(room, RT_ENTRY_SCORE, seat, rt_written(body));
    hasten(room, 0);
}

/* ---- Batches ---- */

static void send_batch(rt_room *room)
{
    rt_minutes *minutes = &room->minutes;
    if (minutes->lost) {
        rt_write_varint(start_body(room), minutes->lost);
        write_room_entry(room, RT_ENTRY_GAP, rt_written(&minutes->body));
        minutes->lost = 0;
    }
    name_seats(room);
    if (room->closed)
        write_room_entry(room, RT_ENTRY_CLOSE, rt_bytes_of_text(""));
    if (rt_ask_to_append(room, rt_written(&minutes->entries)))
        minutes->entries.bits = minutes->due_ms = 0;
}

void rt_minute_event_end(rt_room *room, rt_event_kind kind)
{
    tell_new_rules(room);
    rt_minute_births(room);
    if (kind == RT_EVENT_ROLLBACK)
        write_room_entry(room, RT_ENTRY_ROLLBACK, rt_bytes_of_text(""));
    if (room->closed) {
        send_batch(room);
        return;
    }
    /* An input may not be in the journal yet, and an ask must never get ahead of that. */
    if (kind == RT_EVENT_INPUT || room->time_ms < rt_minutes_due_ms(room))
        return;
    room->minutes.due_ms = room->time_ms + BATCH_EVERY_MS;
    /* Half of what a room may ask stays for its rules. */
    if (rt_ask_count(&room->asks) < RT_MAX_ASKS / 2 && room->asks.bytes < RT_MAX_ASKS_BYTES / 2)
        send_batch(room);
}

/* A gap among them stands for all the entries that it tells of. */
static void lose_entries(rt_minutes *minutes, rt_bytes batch)
{
    uint64_t lost = minutes->lost;
    rt_reader in = rt_reader_of(batch);
    for (rt_entry entry; rt_read_entry(&in, &entry);) {
        rt_reader body = rt_reader_of(entry.body);
        lost += entry.kind == RT_ENTRY_GAP ? rt_read_bounded(&body, UINT32_MAX)
                                           : entry.kind != RT_ENTRY_PLAYER;
    }
    minutes->lost = (uint32_t)RT_MIN(lost, UINT32_MAX);
}

void rt_carry_minutes(rt_room *to, rt_room *from)
{
    if (from->minutes.due_ms || from->minutes.lost)
        send_batch(from);
    if (to->schema->has_ledger)
        lose_entries(&to->minutes, rt_written(&from->minutes.entries));
}

void rt_take_ledger_answer(rt_room *room, rt_bytes batch, rt_store_status status)
{
    rt_minutes *minutes = &room->minutes;
    if (status == RT_STORE_OK || !rt_keeps_ledger(room))
        return;
    /* A full ledger would refuse the gap too, so that waits for the room's next entry. */
    if (status != RT_STORE_LEDGER_FULL)
        hasten(room, BATCH_EVERY_MS);
    if (status == RT_STORE_LEDGER_FULL || status == RT_STORE_INVALID ||
        !has_space(minutes, batch.size)) {
        lose_entries(minutes, batch);
        return;
    }

    rt_writer later = minutes->entries;
    minutes->entries = (rt_writer){0};
    rt_write_bytes(&minutes->entries, batch.data, batch.size);
    rt_write_bytes(&minutes->entries, later.data, rt_written(&later).size);
    free(later.data);
}

bool rt_restore_minutes(rt_room *room, rt_bytes entries)
{
    rt_reader in = rt_reader_of(entries);
    rt_write_bytes(&room->minutes.entries, entries.data, entries.size);
    for (rt_entry entry; rt_read_entry(&in, &entry);) {
        if (!rt_reader_require(&in, entry.seat < (rt_seat)rt_all_seats(room->schema)) ||
            entry.kind > RT_ENTRY_PLAYER)
            continue;
        mark_unnamed(room, entry.seat);
        if (entry.kind == RT_ENTRY_PLAYER)
            mark_named(room, entry.seat);
    }
    return rt_reader_ok(&in);
}

void rt_minutes_free(rt_minutes *minutes)
{
    free(minutes->entries.data);
    free(minutes->body.data);
    free(minutes->unnamed);
    free(minutes->born.items);
    free(minutes->unwritten.items);
}
