/* A room as bytes. One walk over the room both saves and loads it, so the two cannot drift apart.
 *
 *   byte     format version, 2
 *   u64      the schema's hash
 *   u64      the events so far
 *   u64      the room's age in ms
 *   varint   its tick
 *   ...      its other numbers, options, state, pools, seats, timers, zone links, charter, progress
 *            and asks, and with `ledger` its minutes, in the order of the functions below
 *   blob     what `save` gave
 *   ...      the people's outboxes
 *   u32      how many bytes came before the outboxes
 *
 * Everything takes whole bytes, and counts are varints. A record of scalars is its memory with the
 * padding zeroed; any other is an RT_EXACT value. Outboxes shrink as clients confirm, which is no
 * event, so the room's hash is of what comes before them. docs/checkpoints.md has every field. */
#include "room/parts.h"

#include <math.h>
#include <stdlib.h>

enum {
    FORMAT_VERSION = 2,
    SPARE_BYTES = 65536,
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
    return count(file, value, 1);
}

static void raw(archive *file, void *bytes, size_t size)
{
    if (file->in)
        rt_read_bytes(file->in, bytes, size);
    else
        rt_write_bytes(file->out, bytes, size);
}

/* Padding may hold anything, and a bool must hold 0 or 1. */
static void copy_masked(uint8_t *restrict to, const uint8_t *restrict from, const rt_type *type,
                        size_t count)
{
    const uint8_t *restrict mask = type->mask;
    for (size_t size = type->size; count > 0; count--, to += size, from += size)
        for (size_t at = 0; at < size; at++)
            to[at] = from[at] & mask[at];
}

/* Of records that lie one after another, and whose type has a mask. */
static void plain_records(archive *file, const rt_type *type, void *values, size_t count)
{
    size_t size = count * type->size;
    if (file->out) {
        rt_writer_reserve(file->out, size);
        copy_masked(file->out->data + file->out->bits / 8, values, type, count);
        file->out->bits += 8 * size;
        return;
    }
    rt_bytes bytes = rt_read_span(file->in, size);
    if (rt_reader_ok(file->in))
        copy_masked(values, bytes.data, type, count);
}

static void record(archive *file, const rt_type *type, void *value)
{
    if (type->mask) {
        plain_records(file, type, value, 1);
    } else if (file->in) {
        rt_value_read(file->in, type, value, RT_EXACT);
        rt_read_bits(file->in, -file->in->at_bit % 8);
    } else {
        rt_value_write(file->out, type, value, RT_EXACT);
        rt_write_bits(file->out, 0, -file->out->bits % 8);
    }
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

/* Slots are first used in order, so the first id of zero ends those that ever were. */
static uint32_t count_used_slots(const rt_pool *pool)
{
    uint32_t low = 0;
    for (uint32_t high = pool->type->max; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        if (pool->ids[middle])
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void walk_slots(archive *file, const rt_schema *schema, rt_pool *pool)
{
    uint32_t used = count(file, count_used_slots(pool), pool->type->max);
    pool->next_slot = count(file, pool->next_slot, used);
    raw(file, pool->ids, used * sizeof *pool->ids);
    raw(file, pool->alive, (used + 7) / 8);
    raw(file, pool->teleported, (used + 7) / 8);
    if (file->out)
        return;
    bool sound = rt_bit_next(pool->alive, pool->words, used) == RT_NO_BIT;
    for (uint32_t slot = 0; slot < used; slot++) {
        rt_id id = pool->ids[slot];
        sound &= rt_slot_of(schema, pool->type, id) == slot && id >> schema->slot_bits > 0 &&
                 id <= INT32_MAX;
    }
    require(file, sound);
    for (uint32_t word = 0; word < pool->words; word++)
        pool->count += (uint32_t)__builtin_popcountll(pool->alive[word]);
}

/* Living entities in neighbouring slots. */
static void walk_run(archive *file, const rt_schema *schema, rt_pool *pool, uint32_t first,
                     uint32_t end)
{
    const rt_type *type = pool->type->record;
    raw(file, pool->born_ticks + first, (end - first) * sizeof *pool->born_ticks);
    if (type->mask)
        plain_records(file, type, rt_pool_item(pool, first), end - first);
    for (uint32_t slot = first; !type->mask && slot < end && is_good(file); slot++) {
        rt_entity *entity = rt_pool_item(pool, slot);
        raw(file, &entity->id, sizeof entity->id);
        record(file, type, entity);
    }
    if (pool->custody)
        raw(file, pool->custody + first, (end - first) * sizeof *pool->custody);
    size_t floats = rt_history_floats(schema, pool->type);
    for (uint32_t slot = first; pool->history && slot < end && is_good(file); slot++) {
        raw(file, &pool->first_ticks[slot], sizeof *pool->first_ticks);
        if (pool->first_ticks[slot] != UINT32_MAX)
            raw(file, pool->history + slot * floats, floats * sizeof(float));
    }
}

static void walk_pool(archive *file, const rt_schema *schema, rt_pool *pool)
{
    pool->has_views = flag(file, pool->has_views);
    for (uint32_t seat = 0; seat < schema->max_seats; seat++)
        pool->owned[seat] = number(file, pool->owned[seat]);
    walk_slots(file, schema, pool);
    for (uint32_t first = 0, end = 0;
         is_good(file) && (first = rt_bit_next(pool->alive, pool->words, end)) != RT_NO_BIT;) {
        for (end = first + 1; end < pool->type->max && rt_bit(pool->alive, end);)
            end += end % 64 == 0 && pool->alive[end / 64] == UINT64_MAX ? 64 : 1;
        walk_run(file, schema, pool, first, end);
    }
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
        if (file->in && total > 0 && is_good(file))
            *visible = (rt_ids){RT_NEW(rt_id, total), total, total};
        raw(file, visible->items, visible->count * sizeof(rt_id));
        for (uint32_t i = 0, least = 0; file->in && i < visible->count; i++) {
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
    if (rt_own_input(room, index))
        mended_record(file, room->schema->input, rt_own_input(room, index));
    walk_view(file, room, seat);
    if (seat->occupant != RT_PERSON)
        return;
    seat->turn = number(file, seat->turn);
    raw(file, &seat->nonce, sizeof seat->nonce);
    if (room->schema->has_host)
        seat->pulse_ms = number(file, seat->pulse_ms);
    char player[RT_MAX_PLAYER_BYTES + 1] = "";
    text(file, seat->player ? seat->player : player, sizeof player);
    if (*player)
        seat->player = rt_duplicate(player, strlen(player));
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

static void walk_progress(archive *file, const rt_schema *schema, rt_progress *progress)
{
    if (!schema->countdown_s)
        return;
    progress->stage = count(file, progress->stage, RT_STAGE_PLAYING);
    progress->round = count(file, progress->round, INT32_MAX);
    progress->start_tick = number(file, progress->start_tick);
    progress->is_prepared = flag(file, progress->is_prepared);
}

static void walk_minutes(archive *file, rt_room *room)
{
    rt_minutes *minutes = &room->minutes;
    raw(file, &minutes->due_ms, sizeof minutes->due_ms);
    minutes->lost = number(file, minutes->lost);
    minutes->has_told_rules = flag(file, minutes->has_told_rules);
    if (file->out)
        rt_write_blob(file->out, rt_written(&minutes->entries));
    else
        require(file, rt_restore_minutes(room, rt_read_blob(file->in)));
}

static void walk_asks(archive *file, rt_asks *asks)
{
    raw(file, &asks->last_number, sizeof asks->last_number);
    uint32_t total = count(file, rt_ask_count(asks), RT_MAX_ASKS);
    uint64_t before = 0;
    for (uint32_t i = 0; i < total && is_good(file); i++) {
        rt_pending_ask ask = file->out ? *rt_ask_at(asks, i) : (rt_pending_ask){0};
        raw(file, &ask.number, sizeof ask.number);
        require(file, ask.number > before && ask.number <= asks->last_number);
        before = ask.number;
        ask.tag = (int32_t)number(file, (uint32_t)ask.tag);
        ask.seat = number(file, ask.seat);
        ask.serial = number(file, ask.serial);
        if (file->out) {
            rt_write_blob(file->out, ask.request);
        } else {
            ask.request = rt_read_blob(file->in);
            rt_add_ask(asks, ask);
        }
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
        RT_CALL(room, load, room, saved.data ? saved.data : (const void *)&(max_align_t){0},
                saved.size);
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
    if (schema->has_host)
        raw(file, &room->custody, sizeof room->custody);
    for (uint32_t type = 0; type < schema->entities.count; type++)
        walk_pool(file, schema, &room->pools[type]);
    for (rt_seat seat = 0; seat < (rt_seat)rt_all_seats(schema); seat++)
        walk_seat(file, room, seat);
    walk_timers(file, &room->timers);
    walk_links(file, room);
    raw(file, &room->charter, sizeof room->charter);
    walk_progress(file, schema, &room->progress);
    walk_asks(file, &room->asks);
    if (room->schema->has_ledger)
        walk_minutes(file, room);
    walk_attached(file, room);
}

static void walk_checkpoint(archive *file, rt_room *room)
{
    walk_room(file, room);
    uint32_t hashed_bytes = (uint32_t)((file->in ? file->in->at_bit : file->out->bits) / 8);
    for (rt_seat seat = 0; seat < (rt_seat)rt_all_seats(room->schema); seat++)
        if (room->seats[seat].occupant == RT_PERSON)
            walk_outbox(file, &room->seats[seat]);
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

static void shrink(rt_writer *writer, size_t kept_bytes)
{
    if (writer->capacity <= SPARE_BYTES + 4 * kept_bytes)
        return;
    rt_writer smaller = {0};
    rt_write_bytes(&smaller, writer->data, kept_bytes);
    free(writer->data);
    *writer = smaller;
}

void rt_room_checkpoint(rt_room *room)
{
    /* One burst of large messages should not cost the room that memory for good. */
    shrink(&room->journal, 0);
    room->checkpoint.bits = room->journal.bits = 0;
    room->told_bytes = 0;
    memset(room->sent, 0, rt_post_tags(room->schema) * sizeof *room->sent);
    walk_checkpoint(&(archive){.out = &room->checkpoint}, room);
    shrink(&room->checkpoint, rt_written(&room->checkpoint).size);
}

rt_room *rt_room_restore(rt_rules *rules, rt_bytes checkpoint, rt_bytes journal,
                         rt_room_hooks hooks)
{
    /* What the journal does was told to the host when it first happened. */
    rt_room *room = rt_room_allocate(
        rules,
        (rt_room_hooks){.context = hooks.context, .id = hooks.id, .departure = hooks.departure});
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
