/* A room as bytes. One walk over the room both saves and loads it, so the two cannot drift apart.
 *
 *   byte     format version, 2
 *   u64      the schema's hash
 *   u64      the events so far
 *   u64      the room's age in ms
 *   varint   its tick
 *   then its other numbers, its options and state, its pools, seats, timers and zone links, in the
 *   order of the functions below; zeros to the end of the byte; and what `save` gave, as a blob
 *   the people's outboxes; zeros to the end of the byte
 *   u32      how many bytes came before the outboxes
 *
 * Counts are varints, and records are RT_EXACT values. Outboxes shrink as clients confirm, which is
 * no event, so the room's hash is of what comes before them. */
#include "room/parts.h"

#include <math.h>
#include <stdlib.h>

enum {
    FORMAT_VERSION = 2,
    KEPT_JOURNAL_BYTES = 65536,
    /* With twice the checkpoint's size on top: saving then costs less than the journal it ends. */
    LEAST_JOURNAL_BYTES = 256,
    MOST_TICKLESS_EVENTS = 256,
};

/* Exactly one of `out` and `in` is set. */
typedef struct archive {
    rt_writer *out;
    rt_reader *in;

} archive;

static bool is_good(const archive *file)
{
    return !file->in || rt_reader_ok(file->in);
}

static void require(archive *file, bool condition)
{
    if (file->in)
        rt_reader_require(file->in, condition);
}

/* Each of these writes its argument and gives it back, or gives what it read. */
static uint32_t count(archive *file, uint32_t value, uint32_t highest)
{
    if (file->in)
        return rt_read_bounded(file->in, highest);
    rt_write_varint(file->out, value);
    return value;
}

static uint32_t number(archive *file, uint32_t value)
{
    return count(file, value, UINT32_MAX);
}

static bool flag(archive *file, bool value)
{
    return file->in ? rt_read_flag(file->in) : rt_write_flag(file->out, value);
}

static void raw(archive *file, void *bytes, size_t size)
{
    if (file->in)
        rt_read_bytes(file->in, bytes, size);
    else
        rt_write_bytes(file->out, bytes, size);
}

static void record(archive *file, const rt_type *type, void *value)
{
    if (file->in)
        rt_value_read(file->in, type, value, RT_EXACT);
    else
        rt_value_write(file->out, type, value, RT_EXACT);
}

/* Of a record that is always in range, which the rules rely on. State may not be, between ticks. */
static void mended_record(archive *file, const rt_type *type, void *value)
{
    record(file, type, value);
    if (file->in)
        rt_record_mend(type, value);
}

static void text(archive *file, char *value, size_t capacity)
{
    if (file->in)
        rt_read_text(file->in, value, capacity);
    else
        rt_write_blob(file->out, rt_bytes_of_text(value));
}

static void walk_pool(archive *file, const rt_schema *schema, rt_pool *pool)
{
    const rt_entity_type *type = pool->type;
    size_t floats = rt_history_floats(schema, type);
    pool->next_slot = count(file, pool->next_slot, type->max);
    for (uint32_t seat = 0; seat < schema->max_seats; seat++)
        pool->owned[seat] = number(file, pool->owned[seat]);
    /* Slots are first used in order, so an id of zero ends those that ever were. */
    uint32_t slot = 0;
    for (; slot < type->max && (pool->ids[slot] = count(file, pool->ids[slot], INT32_MAX));
         slot++) {
        require(file, rt_slot_of(schema, type, pool->ids[slot]) == slot &&
                          pool->ids[slot] >> schema->slot_bits > 0);
        if (flag(file, rt_bit(pool->teleported, slot)))
            rt_bit_set(pool->teleported, slot);
        if (!flag(file, rt_bit(pool->alive, slot)))
            continue;
        rt_entity *entity = rt_pool_item(pool, slot);
        if (file->in) {
            rt_bit_set(pool->alive, slot);
            pool->count++;
        }
        entity->id = number(file, entity->id);
        pool->born_ticks[slot] = number(file, pool->born_ticks[slot]);
        record(file, type->record, entity);
        if (!pool->history)
            continue;
        pool->first_ticks[slot] = number(file, pool->first_ticks[slot]);
        if (pool->first_ticks[slot] != UINT32_MAX)
            raw(file, pool->history + slot * floats, floats * sizeof(float));
    }
    require(file, pool->next_slot <= slot);
}

static void walk_view(archive *file, const rt_room *room, rt_seat_state *seat)
{
    seat->eye_kind = count(file, seat->eye_kind, RT_EYE_FIXED);
    if (seat->eye_kind != RT_EYE_NONE)
        raw(file, &seat->eye, sizeof seat->eye);
    seat->followed = number(file, seat->followed);
    if (!flag(file, seat->visible))
        return;
    if (!seat->visible)
        seat->visible = RT_NEW(rt_ids, room->schema->entities.count);
    for (uint32_t type = 0; type < room->schema->entities.count; type++) {
        const rt_entity_type *declared = room->pools[type].type;
        rt_ids *visible = &seat->visible[type];
        uint32_t total = count(file, visible->count, declared->max);
        for (uint32_t i = 0, least = 0; i < total && is_good(file); i++) {
            if (file->in)
                RT_APPEND(*visible) = 0;
            visible->items[i] = number(file, visible->items[i]);
            uint32_t slot = rt_slot_of(room->schema, declared, visible->items[i]);
            require(file, slot >= least && slot < declared->max);
            least = slot + 1;
        }
    }
}

static void walk_outbox(archive *file, rt_seat_state *seat)
{
    rt_outbox *outbox = &seat->outbox;
    seat->overflowed = flag(file, seat->overflowed);
    outbox->confirmed = number(file, outbox->confirmed);
    uint32_t size = count(file, (uint32_t)rt_queue_size(&outbox->queue), RT_MAX_OUTBOX_BYTES + 8);
    if (file->out) {
        rt_write_bytes(file->out, rt_queue_from(&outbox->queue, 0).data, size);
    } else if (size > 0 && rt_reader_require(file->in, size <= rt_bits_left(file->in) / 8)) {
        rt_read_bytes(file->in, rt_queue_extend(&outbox->queue, size), size);
        rt_reader posts = rt_reader_of(rt_queue_from(&outbox->queue, 0));
        for (; rt_bits_left(&posts) > 0; outbox->count++)
            rt_read_blob(&posts);
        require(file, rt_reader_ok(&posts));
    }
}

static void walk_seat(archive *file, rt_room *room, rt_seat index)
{
    rt_seat_state *seat = &room->seats[index];
    bool plays = (uint32_t)index < room->schema->max_seats;
    seat->occupant = count(file, seat->occupant, plays ? RT_BOT : RT_PERSON);
    if (seat->occupant == RT_NOBODY)
        return;
    if (file->in) {
        room->players += plays;
        room->spectators += !plays;
        room->bots += seat->occupant == RT_BOT;
    }
    seat->serial = number(file, seat->serial);
    seat->team = (int32_t)count(file, (uint32_t)(seat->team + 1), RT_MAX_TEAMS) - 1;
    seat->lag = count(file, seat->lag, UINT16_MAX);
    seat->received = number(file, seat->received);
    seat->away = flag(file, seat->away);
    require(file, !seat->away || seat->occupant == RT_PERSON);
    text(file, seat->name, sizeof seat->name);
    if (plays)
        mended_record(file, room->schema->input, rt_seat_input(room, index));
    walk_view(file, room, seat);
    if (seat->occupant != RT_PERSON)
        return;
    seat->turn = number(file, seat->turn);
    raw(file, &seat->nonce, sizeof seat->nonce);
}

static void walk_timers(archive *file, rt_timers *timers)
{
    timers->last_id = number(file, timers->last_id);
    uint32_t total = count(file, timers->heap.count, RT_MAX_TIMERS);
    for (uint32_t i = 0, at = 0; i < total && is_good(file); i++) {
        rt_timer_state timer = file->out ? *rt_next_timer(timers, &at) : (rt_timer_state){0};
        raw(file, &timer.alarm.due, sizeof timer.alarm.due);
        require(file, timer.alarm.due != RT_NEVER);
        timer.alarm.order = number(file, timer.alarm.order);
        timer.period_ms = number(file, timer.period_ms);
        timer.subject = number(file, timer.subject);
        timer.tag = (int32_t)number(file, (uint32_t)timer.tag);
        if (file->in)
            rt_timer_start(timers, timer);
    }
}

static void walk_zone(archive *file, rt_point *zone)
{
    raw(file, zone, sizeof *zone);
    require(file, fabsf(zone->x) + fabsf(zone->y) + fabsf(zone->z) < 0x1p24F);
}

static void walk_links(archive *file, rt_room *room)
{
    uint32_t total = count(file, room->links.count, 4096);
    for (uint32_t i = 0; i < total; i++) {
        if (file->in)
            RT_APPEND(room->links) = (rt_zone_link){0};
        walk_zone(file, &room->links.items[i].from);
        walk_zone(file, &room->links.items[i].to);
    }
}

static void walk_head(archive *file, rt_checkpoint_head *head)
{
    require(file, number(file, FORMAT_VERSION) == FORMAT_VERSION);
    raw(file, &head->schema_hash, sizeof head->schema_hash);
    raw(file, &head->events, sizeof head->events);
    raw(file, &head->time_ms, sizeof head->time_ms);
    head->tick = number(file, head->tick);
    require(file, head->time_ms < RT_MAX_AGE_MS);
}

static void end_byte(archive *file)
{
    if (file->in)
        rt_read_bits(file->in, -file->in->at_bit % 8);
    else
        rt_write_bits(file->out, 0, -file->out->bits % 8);
}

void rt_save(rt_room *room, const void *bytes, size_t size)
{
    rt_writer *saved = &room->rules->saved;
    RT_ASSERT(room->rules->watch->callback == RT_ROOM_CALLBACK(save),
              "call rt_save only from `save`");
    RT_ASSERT(size <= RT_MAX_STATE_BYTES - saved->bits / 8, "save at most 256 MiB");
    rt_write_bytes(saved, bytes, size);
}

void rt_room_load_attached(rt_room *room, rt_bytes saved)
{
    rt_watch_room(room, RT_NO_EVENT);
    if (room->events > 0)
        RT_CALL(room, load, room, saved.data, saved.size);
}

rt_bytes rt_room_save_attached(rt_room *room)
{
    room->rules->saved.bits = 0;
    rt_watch_room(room, RT_NO_EVENT);
    if (room->events > 0)
        RT_CALL(room, save, room);
    room->rules->watch->callback = RT_NO_CALLBACK;
    return rt_written(&room->rules->saved);
}

static void walk_attached(archive *file, rt_room *room)
{
    end_byte(file);
    if (file->out) {
        rt_write_blob(file->out, rt_room_save_attached(room));
        return;
    }
    /* A copy is aligned for any type. */
    rt_bytes bytes = rt_read_blob(file->in);
    room->rules->saved.bits = 0;
    rt_write_bytes(&room->rules->saved, bytes.data, bytes.size);
}

static void walk_room(archive *file, rt_room *room)
{
    const rt_schema *schema = room->schema;
    rt_checkpoint_head head = {schema->hash, room->events, room->time_ms, room->tick};
    walk_head(file, &head);
    require(file, head.schema_hash == schema->hash);
    room->events = head.events;
    room->time_ms = head.time_ms;
    room->tick = head.tick;
    room->epoch = number(file, room->epoch);
    raw(file, &room->random, sizeof room->random);
    room->last_serial = number(file, room->last_serial);
    room->bot_target = count(file, room->bot_target, schema->max_seats);
    room->hold_ms = number(file, room->hold_ms);
    room->bot_plays = flag(file, room->bot_plays);
    room->locked = flag(file, room->locked);
    room->teleports_shown = flag(file, room->teleports_shown);
    if (flag(file, room->close_detail)) {
        rt_close(room, NULL);
        text(file, room->close_detail, RT_MAX_DETAIL_BYTES + 1);
        room->closed = flag(file, room->closed);
    }
    mended_record(file, schema->options, room->options);
    record(file, schema->state, room->state);
    for (uint32_t type = 0; type < schema->entities.count; type++)
        walk_pool(file, schema, &room->pools[type]);
    for (rt_seat seat = 0; seat < (rt_seat)rt_all_seats(schema); seat++)
        walk_seat(file, room, seat);
    walk_timers(file, &room->timers);
    walk_links(file, room);
    walk_attached(file, room);
}

static void walk_checkpoint(archive *file, rt_room *room)
{
    walk_room(file, room);
    uint32_t hashed_bytes = (uint32_t)((file->in ? file->in->at_bit : file->out->bits) / 8);
    for (rt_seat seat = 0; seat < (rt_seat)rt_all_seats(room->schema); seat++)
        if (room->seats[seat].occupant == RT_PERSON)
            walk_outbox(file, &room->seats[seat]);
    end_byte(file);
    uint32_t stated = hashed_bytes;
    raw(file, &stated, sizeof stated);
    require(file, stated == hashed_bytes);
    room->checkpoint_tick = room->tick;
}

bool rt_checkpoint_read_head(rt_bytes checkpoint, rt_checkpoint_head *head)
{
    rt_reader in = rt_reader_of(checkpoint);
    *head = (rt_checkpoint_head){0};
    walk_head(&(archive){.in = &in}, head);
    return rt_reader_ok(&in);
}

uint64_t rt_checkpoint_hash(rt_bytes checkpoint)
{
    uint32_t hashed_bytes = 0;
    if (checkpoint.size >= sizeof hashed_bytes)
        memcpy(&hashed_bytes, checkpoint.data + checkpoint.size - sizeof hashed_bytes,
               sizeof hashed_bytes);
    return rt_hash(0, (rt_bytes){checkpoint.data, RT_MIN(hashed_bytes, checkpoint.size)});
}

bool rt_room_needs_checkpoint(const rt_room *room)
{
    uint32_t most_ticks = room->schema->tick_hz ? room->schema->tick_hz : MOST_TICKLESS_EVENTS;
    return room->tick - room->checkpoint_tick >= most_ticks ||
           room->journal.bits > 2 * room->checkpoint.bits + 8 * (size_t)LEAST_JOURNAL_BYTES;
}

void rt_room_checkpoint(rt_room *room)
{
    /* One burst of large messages should not cost the room that memory for good. */
    if (room->journal.capacity > KEPT_JOURNAL_BYTES) {
        free(room->journal.data);
        free(room->checkpoint.data);
        room->journal = room->checkpoint = (rt_writer){0};
    }
    room->checkpoint.bits = room->journal.bits = 0;
    room->told_bytes = 0;
    memset(room->sent, 0, rt_post_tags(room->schema) * sizeof *room->sent);
    walk_checkpoint(&(archive){.out = &room->checkpoint}, room);
}

rt_room *rt_room_restore(rt_rules *rules, rt_bytes checkpoint, rt_bytes journal,
                         rt_room_hooks hooks)
{
    /* What the journal does was told to the host when it first happened. */
    rt_room *room = rt_room_allocate(rules, (rt_room_hooks){.id = hooks.id});
    rt_reader in = rt_reader_of(checkpoint);
    walk_checkpoint(&(archive){.in = &in}, room);
    rt_write_bytes(&room->checkpoint, checkpoint.data, checkpoint.size);
    if (rt_reader_done(&in))
        rt_room_load_attached(room, rt_written(&rules->saved));
    if (!rt_reader_done(&in) || !rt_replay_journal(room, journal)) {
        rt_room_destroy(room);
        return NULL;
    }
    room->hooks = hooks;
    room->told_bytes = (uint32_t)rt_written(&room->journal).size;
    return room;
}

uint64_t rt_room_hash(rt_room *room)
{
    rt_writer out = {0};
    walk_room(&(archive){.out = &out}, room);
    uint64_t hash = rt_hash(0, rt_written(&out));
    free(out.data);
    return hash;
}
