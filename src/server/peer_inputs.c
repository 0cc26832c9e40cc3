/* A client's inputs wait here for their ticks, and its predictions are checked. The layouts are in
 * client/input_unit.h and client/predict.c. However many arrive, a tick takes one. */
#include "server/hosting.h"

#include "client/clock.h"
#include "client/input_unit.h"
#include "room/minutes.h"
#include "server/survey.h"

enum { MAX_QUEUE_BYTES = 65536, SPARE_TICKS = 8 };
enum { CLIENTS_HASH, ROOMS_HASH };

typedef struct entry_head {
    uint32_t tick, lag, switches;
} entry_head;

static uint32_t lead_ticks(const rt_schema *schema)
{
    return RT_MAX_LEAD_SECONDS * schema->tick_hz + SPARE_TICKS;
}

/* For the hashes of every tick that an input may be early for, and of a few that it is late for. */
static uint32_t ring_ticks(const rt_schema *schema)
{
    return lead_ticks(schema) + schema->tick_hz / 2;
}

static void note_hash(rt_peer *peer, uint32_t tick, int whose, uint16_t hash)
{
    rt_peer_inputs *inputs = &peer->inputs;
    rt_hash_pair *pair = &inputs->hashes[tick % ring_ticks(peer->room->room->schema)];
    if (pair->tick < tick)
        *pair = (rt_hash_pair){.tick = tick};
    /* What comes too late to be checked may be wrong. */
    if (pair->tick > tick || (!pair->known[ROOMS_HASH] && tick < peer->room->room->tick)) {
        inputs->mispredicted = true;
        return;
    }
    pair->hashes[whose] = hash;
    pair->known[whose] = true;
    if (pair->known[!whose] && pair->hashes[!whose] == hash)
        inputs->agreed_tick = RT_MAX(inputs->agreed_tick, tick);
    else if (pair->known[!whose] && tick > inputs->agreed_tick)
        inputs->mispredicted = true;
}

static int64_t nearest_tick(const rt_room *room, uint64_t low_bits)
{
    return (int64_t)room->tick + (int16_t)(uint16_t)(low_bits - room->tick);
}

static void take_entry(rt_peer *peer, rt_reader *in, int64_t newest)
{
    const rt_hosted_game *game = peer->room->game;
    const rt_schema *schema = game->rules->schema;
    rt_peer_inputs *inputs = &peer->inputs;
    int64_t tick = newest - rt_read_bounded(in, UINT32_MAX);
    uint32_t lag = schema->rewind_ms ? rt_read_bounded(in, UINT16_MAX) : 0;
    rt_bytes input = rt_read_blob(in);
    if (tick <= inputs->last_tick || rt_queue_size(&inputs->queue) > MAX_QUEUE_BYTES)
        return;
    rt_reader value = rt_reader_of(input);
    rt_value_read(&value, schema->input, game->input, RT_WIRE);
    if (!rt_reader_require(in, rt_reader_ok(in) && rt_reader_done(&value)))
        return;
    entry_head entry = {(uint32_t)tick, lag, rt_switches_hash(schema->input, game->input)};
    inputs->last_tick = entry.tick;
    rt_queue_push_blob(&inputs->queue, RT_BYTES_OF(entry), input);
}

bool rt_peer_take_inputs(rt_peer *peer, rt_bytes body)
{
    const rt_room *room = peer->room->room;
    const rt_schema *schema = room->schema;
    rt_reader in = rt_reader_of(body);
    int64_t newest = nearest_tick(room, rt_read_bits(&in, 16));
    uint32_t parts = (uint32_t)rt_read_bits(&in, 8);
    if (schema->tick_hz == 0 ||
        ((uint32_t)peer->seat >= schema->max_seats && parts != RT_INPUT_HAS_RECEIPT))
        return false;
    uint16_t hash = parts & RT_INPUT_HAS_HASH ? (uint16_t)rt_read_bits(&in, 16) : 0;
    if (parts & RT_INPUT_HAS_RECEIPT) {
        int64_t age_ticks = room->tick - nearest_tick(room, rt_read_bits(&in, 16));
        rt_peer_take_receipt(peer, (uint32_t)RT_MAX(age_ticks, 0), (uint32_t)rt_read_bits(&in, 32));
    }
    if (newest <= 0 || newest > (int64_t)room->tick + lead_ticks(schema))
        return rt_reader_ok(&in);
    if (parts & RT_INPUT_HAS_HASH && schema->predicted) {
        if (!peer->inputs.hashes)
            peer->inputs.hashes = RT_NEW(rt_hash_pair, ring_ticks(schema));
        note_hash(peer, (uint32_t)newest, CLIENTS_HASH, hash);
    }
    for (uint32_t count = parts & RT_INPUT_COUNT_MASK; count > 0 && rt_reader_ok(&in); count--)
        take_entry(peer, &in, newest);
    return rt_reader_done(&in);
}

void rt_peer_apply_inputs(rt_peer *peer)
{
    rt_peer_inputs *inputs = &peer->inputs;
    rt_room *room = peer->room->room;
    /* The extra lag of a late input is for its one tick. */
    rt_event event = {RT_EVENT_INPUT, peer->seat, inputs->stated_lag, {0}};
    size_t used = 0;
    for (size_t at = 0; at < rt_queue_size(&inputs->queue);) {
        entry_head entry;
        rt_bytes blob = rt_queue_blob(&inputs->queue, &at);
        memcpy(&entry, blob.data, sizeof entry);
        if (entry.tick > room->tick + 1)
            break;
        used = at;
        uint64_t late_ticks = room->tick + 1 - entry.tick;
        event.bytes = (rt_bytes){blob.data + sizeof entry, blob.size - sizeof entry};
        event.number =
            entry.lag ? RT_MIN(entry.lag + late_ticks * RT_LAG_STEPS_PER_TICK, UINT16_MAX) : 0;
        if (rt_keeps_ledger(room))
            event.number |= late_ticks << RT_LATENESS_SHIFT;
        inputs->stated_lag = entry.lag;
        /* Of several that are late the newest counts, but no change of a switch is passed over. */
        if (entry.switches != inputs->switches &&
            (late_ticks <= lead_ticks(room->schema) || at == rt_queue_size(&inputs->queue))) {
            inputs->switches = entry.switches;
            break;
        }
    }
    if (used > 0 || event.number != rt_peer_seat(peer)->lag)
        rt_room_apply(room, event);
    if (used > 0)
        rt_queue_drop(&inputs->queue, used);
}

/* Corrections may be lost, so each names a teleport until the client has agreed on a later tick. */
static void note_teleport(rt_peer_inputs *inputs, rt_id id, uint32_t tick)
{
    inputs->teleports[inputs->teleport_count++ % RT_LENGTH(inputs->teleports)] =
        (rt_teleport_note){id, tick};
    inputs->mispredicted = true;
}

static bool has_teleported(const rt_peer_inputs *inputs, rt_id id)
{
    for (size_t i = 0; i < RT_LENGTH(inputs->teleports); i++)
        if (inputs->teleports[i].id == id && inputs->teleports[i].tick > inputs->agreed_tick)
            return true;
    return false;
}

void rt_hash_predictions(rt_hosted_room *hosted)
{
    const rt_room *room = hosted->room;
    for (uint32_t type = 0; room->schema->predicted && type < room->schema->entities.count;
         type++) {
        const rt_pool *pool = &room->pools[type];
        if (!rt_is_steered(room->rules, type))
            continue;
        RT_EACH_BIT(slot, pool->alive, pool->words) {
            const rt_entity *entity = rt_pool_item(pool, slot);
            if (entity->owner == RT_NO_SEAT)
                continue;
            rt_hosted_seat *seat = &hosted->seats[entity->owner];
            if (!seat->peer || !seat->peer->inputs.hashes)
                continue;
            seat->predicted_hash +=
                rt_predicted_hash(&hosted->host->body, pool->type->record, entity);
            if (rt_bit(pool->teleported, slot))
                note_teleport(&seat->peer->inputs, entity->id, room->tick);
        }
    }
    for (uint32_t seat = 0; room->schema->predicted && seat < room->schema->max_seats; seat++) {
        rt_peer *peer = hosted->seats[seat].peer;
        if (peer && peer->inputs.hashes)
            note_hash(peer, room->tick, ROOMS_HASH, (uint16_t)hosted->seats[seat].predicted_hash);
        hosted->seats[seat].predicted_hash = 0;
    }
}

void rt_peer_put_correction(rt_peer *peer)
{
    const rt_room *room = peer->room->room;
    rt_peer_inputs *inputs = &peer->inputs;
    if (!inputs->mispredicted || peer->host->now_us < inputs->next_correction_us)
        return;
    inputs->mispredicted = false;
    rt_writer *out = &peer->host->body;
    out->bits = 0;
    rt_write_varint(out, room->tick);
    for (uint32_t type = 0; type < room->schema->entities.count; type++) {
        const rt_pool *pool = &room->pools[type];
        if (!rt_is_steered(room->rules, type))
            continue;
        RT_EACH_BIT(slot, pool->alive, pool->words) {
            const rt_entity *entity = rt_pool_item(pool, slot);
            if (entity->owner != peer->seat)
                continue;
            rt_write_flag(out, true);
            rt_write_varint(out, entity->id);
            rt_write_flag(out,
                          rt_bit(pool->teleported, slot) || has_teleported(inputs, entity->id));
            rt_write_predicted(out, pool->type->record, entity);
        }
    }
    rt_write_flag(out, false);
    rt_bytes correction = rt_written(out);
    rt_count_usage(peer, RT_USAGE_CORRECTIONS, correction.size);
    if (correction.size <= RT_MAX_LOOSE_BYTES) {
        rt_link_put_loose(&peer->link, RT_UNIT_CORRECTION, correction);
        return;
    }
    /* A large one cannot be lost, so the next waits until this can have had its effect. Nor can a
     * client draw more than its budget by sending wrong hashes. */
    rt_link_put(&peer->link, RT_UNIT_CORRECTION, correction);
    uint64_t sending_us = correction.size * (uint64_t)1000000 / peer->budget.bytes_per_s;
    inputs->next_correction_us = peer->host->now_us + peer->link.path.rtt_us + sending_us;
}
