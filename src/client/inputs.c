/* One input for each tick, sent ahead of it. input_unit.h has the layout. */
#include "client/core.h"

#include "client/input_unit.h"
#include "room/batch.h"
#include "room/room.h"

#include <math.h>
#include <stdlib.h>

enum { REPEATED_INPUTS = 4, RECEIPT_EVERY_US = 50000 };

void rt_inputs_init(rt_client *client)
{
    const rt_type *record = client->ours->input;
    rt_inputs *inputs = &client->inputs;
    inputs->wanted = rt_duplicate(record->initial, record->size);
    inputs->pressed = rt_allocate(1, record->size);
    inputs->next = rt_allocate(1, record->size);
    inputs->history_ticks = client->rules ? 512 : 1;
    inputs->history = rt_allocate(inputs->history_ticks, record->size);
}

void rt_inputs_free(rt_inputs *inputs)
{
    free(inputs->wanted);
    free(inputs->pressed);
    free(inputs->next);
    free(inputs->theirs);
    free(inputs->history);
}

static bool *flag(const void *input, const rt_leaf *leaf)
{
    return rt_at(input, leaf->offset);
}

/* Of the input in `next`. */
static void note_presses(rt_client *client)
{
    const rt_type *record = client->ours->input;
    const rt_leaf *end = record->leaves + record->leaf_count;
    rt_inputs *inputs = &client->inputs;
    if (!inputs->has_press) {
        memcpy(inputs->pressed, inputs->next, record->size);
        inputs->pressed_at = client->clock.picture;
    }
    bool had_press = inputs->has_press;
    for (const rt_leaf *leaf = record->leaves; leaf < end; leaf++)
        if (leaf->type->kind == RT_KIND_BOOL) {
            bool rose = *flag(inputs->next, leaf) && !*flag(inputs->wanted, leaf);
            *flag(inputs->pressed, leaf) = rose || (had_press && *flag(inputs->pressed, leaf));
            inputs->has_press |= rose;
        }
}

void rt_client_input(rt_client *client, const void *input)
{
    if (!client->ours)
        return;
    const rt_type *record = client->ours->input;
    rt_inputs *inputs = &client->inputs;
    memcpy(inputs->next, input, record->size);
    rt_record_mend(record, inputs->next);
    if (rt_value_same(record, inputs->next, inputs->wanted))
        return;
    note_presses(client);
    memcpy(inputs->wanted, inputs->next, record->size);
    inputs->changed_at = client->clock.picture;
    inputs->changed = true;
}

static void encode(rt_client *client, const void *input)
{
    const rt_type *theirs = client->theirs->input;
    rt_value_reset(theirs, client->inputs.theirs);
    rt_value_convert(theirs, client->inputs.theirs, client->ours->input, input);
    client->encoded.bits = 0;
    rt_value_write(&client->encoded, theirs, client->inputs.theirs, RT_WIRE);
}

static void keep_encoded(const rt_client *client, rt_sent_input *entry)
{
    entry->size = (uint32_t)rt_written(&client->encoded).size;
    if (entry->size > 0)
        memcpy(entry->bytes, client->encoded.data, entry->size);
}

/* Leaves the next input's bytes in `client->encoded`, and in `decoded` what the server will read.
 */
static void encode_next(rt_client *client, void *decoded)
{
    const rt_type *ours = client->ours->input;
    const rt_type *theirs = client->theirs->input;
    rt_inputs *inputs = &client->inputs;
    memcpy(decoded, inputs->wanted, ours->size);
    for (uint32_t i = 0; inputs->has_press && i < ours->leaf_count; i++) {
        const rt_leaf *leaf = &ours->leaves[i];
        if (leaf->type->kind == RT_KIND_BOOL)
            *flag(decoded, leaf) |= *flag(inputs->pressed, leaf);
        /* A shot is judged by the picture of the moment it was pressed, so it keeps that aim. */
        else if (client->theirs->rewind_ms && !rt_is_switch(leaf->type))
            rt_value_copy(leaf->type, rt_at(decoded, leaf->offset),
                          rt_at(inputs->pressed, leaf->offset));
    }
    encode(client, decoded);
    if (!client->rules)
        return;
    rt_reader in = rt_reader_of(rt_written(&client->encoded));
    rt_value_read(&in, theirs, inputs->theirs, RT_WIRE);
    rt_value_convert(ours, decoded, theirs, inputs->theirs);
}

static void *remembered(const rt_client *client, uint32_t tick)
{
    return client->inputs.history +
           (size_t)(tick % client->inputs.history_ticks) * client->ours->input->size;
}

const void *rt_inputs_at(rt_client *client, uint32_t tick)
{
    if (tick <= client->inputs.tick)
        return remembered(client, tick);
    encode_next(client, client->inputs.next);
    return client->inputs.next;
}

static uint32_t lag_of_next(const rt_client *client)
{
    const rt_inputs *inputs = &client->inputs;
    double seen = inputs->has_press ? inputs->pressed_at : inputs->changed ? inputs->changed_at : 0;
    double lag = seen > 0 ? inputs->tick + 1 - seen : client->clock.input - client->clock.picture;
    return (uint32_t)fmin(fmax(lag * RT_LAG_STEPS_PER_TICK + 0.5, 1), UINT16_MAX);
}

static void forget(rt_inputs *inputs, uint32_t index)
{
    memmove(inputs->sent + index, inputs->sent + index + 1,
            (--inputs->sent_count - index) * sizeof *inputs->sent);
}

static void make_input(rt_client *client)
{
    rt_inputs *inputs = &client->inputs;
    rt_sent_input made = {.lag = client->theirs->rewind_ms ? lag_of_next(client) : 0};
    made.tick = ++inputs->tick;
    encode_next(client, remembered(client, made.tick));
    keep_encoded(client, &made);
    uint32_t switches = rt_switches_hash(client->theirs->input, inputs->theirs);
    made.must_arrive = switches != inputs->switches;
    inputs->switches = switches;
    inputs->changed = inputs->has_press && inputs->changed_at > inputs->pressed_at;
    inputs->has_press = false;

    const rt_sent_input *last = inputs->sent_count ? &inputs->sent[inputs->sent_count - 1] : NULL;
    if (last && last->size == made.size && memcmp(last->bytes, made.bytes, made.size) == 0 &&
        abs((int32_t)(last->lag - made.lag)) < 2)
        return;
    if (inputs->sent_count == RT_REMEMBERED_INPUTS) {
        uint32_t index = 0;
        while (index < RT_REMEMBERED_INPUTS - 1 && inputs->sent[index].must_arrive)
            index++;
        if (inputs->sent[index].must_arrive) {
            index = 0;
            inputs->overflowed = true;
            inputs->overflow_end = inputs->sent[0].stream_end;
        }
        forget(inputs, index);
    }
    uint64_t head = rt_input_head(made.tick);
    rt_note_update(client, (rt_bytes){(const uint8_t *)&head, RT_INPUT_HEAD_BYTES});
    inputs->sent[inputs->sent_count++] = made;
    inputs->unsent_count = RT_MIN(inputs->unsent_count + 1, RT_REMEMBERED_INPUTS);
}

void rt_inputs_restart(rt_client *client, bool goes_on)
{
    rt_inputs *inputs = &client->inputs;
    if (!goes_on)
        inputs->tick = inputs->sent_count = 0;
    /* What waited for its tick has gone with the connection. */
    while (inputs->sent_count > RT_MAX(inputs->unsent_count, 1) &&
           inputs->sent[1].tick <= client->newest_tick)
        forget(inputs, 0);
    for (uint32_t i = 0; i < inputs->sent_count; i++)
        inputs->sent[i].must_arrive = true;
    inputs->unsent_count = inputs->sent_count;
    inputs->frame_bytes = inputs->receipted_bytes = 0;
    inputs->overflowed = false;
}

void rt_inputs_translate(rt_client *client, const rt_schema *old)
{
    rt_inputs *inputs = &client->inputs;
    for (rt_sent_input *entry = inputs->sent; entry < inputs->sent + inputs->sent_count; entry++) {
        rt_reader in = rt_reader_of((rt_bytes){entry->bytes, entry->size});
        rt_seating_decode(&in, old->input, client->ours->input, inputs->next);
        encode(client, inputs->next);
        keep_encoded(client, entry);
    }
}

static const rt_stream *stream_of(const rt_client *client)
{
    return client->connection.link.stream;
}

static bool has_arrived(const rt_stream *stream, uint32_t end)
{
    return (int32_t)(stream->acked - end) >= 0;
}

/* Datagrams repeat an entry until a frame shows that the next one's tick has passed. */
static void forget_what_is_past(rt_client *client)
{
    rt_inputs *inputs = &client->inputs;
    const rt_stream *stream = stream_of(client);
    for (uint32_t i = inputs->sent_count - inputs->unsent_count; stream && i-- > 0;) {
        rt_sent_input *entry = &inputs->sent[i];
        entry->must_arrive &= !has_arrived(stream, entry->stream_end);
        if (!entry->must_arrive && i + 1 < inputs->sent_count &&
            (i + REPEATED_INPUTS < inputs->sent_count || entry[1].tick <= client->newest_tick))
            forget(inputs, i);
    }
}

static bool owes_receipt(const rt_client *client)
{
    const rt_inputs *inputs = &client->inputs;
    return inputs->frame_bytes - inputs->receipted_bytes >= RT_RECEIPT_EVERY_BYTES &&
           client->now_us >= inputs->receipted_us + RECEIPT_EVERY_US;
}

/* Writes the unit with the last `count` entries to `client->encoded`. */
static rt_bytes write_unit(rt_client *client, uint32_t count)
{
    rt_inputs *inputs = &client->inputs;
    uint32_t hash;
    bool hashed = client->status == RT_STATUS_PLAYING && rt_predict_hash(client, &hash);
    bool receipted = owes_receipt(client);
    rt_writer *out = &client->encoded;
    out->bits = 0;
    rt_write_bits(out, inputs->tick & 0xffff, 16);
    rt_write_bits(out, count | hashed * RT_INPUT_HAS_HASH | receipted * RT_INPUT_HAS_RECEIPT, 8);
    if (hashed)
        rt_write_bits(out, hash & 0xffff, 16);
    if (receipted) {
        rt_write_bits(out, client->newest_tick & 0xffff, 16);
        rt_write_bits(out, inputs->frame_bytes, 32);
        inputs->receipted_bytes = inputs->frame_bytes;
        inputs->receipted_us = client->now_us;
    }
    for (uint32_t i = inputs->sent_count - count; i < inputs->sent_count; i++) {
        const rt_sent_input *entry = &inputs->sent[i];
        rt_write_varint(out, inputs->tick - entry->tick);
        if (client->theirs->rewind_ms)
            rt_write_varint(out, entry->lag);
        rt_write_blob(out, (rt_bytes){entry->bytes, entry->size});
    }
    return rt_written(out);
}

static void send_inputs(rt_client *client)
{
    rt_inputs *inputs = &client->inputs;
    rt_link *link = &client->connection.link;
    const rt_stream *stream = stream_of(client);
    forget_what_is_past(client);
    /* A loose unit that lacks a switch must not overtake the stream's copy of it. */
    inputs->overflowed &= stream && !has_arrived(stream, inputs->overflow_end);
    bool in_order = !stream || inputs->overflowed;
    rt_bytes unit = write_unit(client, in_order ? inputs->unsent_count : inputs->sent_count);
    if (!in_order || inputs->unsent_count == 0)
        rt_link_put_loose(link, RT_UNIT_INPUT, unit);

    /* Over WebSocket nothing is repeated, so nothing may be dropped. Over UDP the stream may be
     * held up, and its copy only serves to learn when a switch has surely arrived. */
    bool is_put = false;
    for (; inputs->unsent_count > 0; inputs->unsent_count--) {
        rt_sent_input *entry = &inputs->sent[inputs->sent_count - inputs->unsent_count];
        if (!is_put && (entry->must_arrive || in_order)) {
            rt_link_put(link, RT_UNIT_INPUT, unit);
            is_put = true;
        }
        entry->stream_end = link->put_bytes;
        entry->must_arrive &= stream != NULL;
    }
}

bool rt_inputs_are_made(const rt_client *client)
{
    const rt_schema *schema = client->theirs;
    return rt_session_is_moving(client) && client->clock.is_running && !client->said_goodbye &&
           (uint32_t)client->seat < schema->max_seats &&
           (schema->input->leaf_count > 0 || schema->rewind_ms ||
            (client->rules && schema->predicted));
}

/* The server has run, or will run, the ticks up to this one with the input that stands. */
static void stand_until(rt_client *client, uint32_t tick)
{
    rt_inputs *inputs = &client->inputs;
    const rt_type *record = client->ours->input;
    memcpy(inputs->next, inputs->tick ? remembered(client, inputs->tick) : record->initial,
           record->size);
    for (uint32_t back = RT_MIN(tick - inputs->tick, inputs->history_ticks); back-- > 0;)
        memcpy(remembered(client, tick - back), inputs->next, record->size);
    inputs->tick = tick;
    rt_predict_advance(client, false);
}

static void make_inputs(rt_client *client, uint32_t due)
{
    rt_inputs *inputs = &client->inputs;
    rt_clock *clock = &client->clock;
    double too_late = due - 1;
    if (inputs->tick > 0) {
        rt_clock_note_poll(clock, clock->input - inputs->tick - 1);
        too_late = fmin(too_late, floor(clock->input - clock->margin_us / clock->period_us));
    }
    if (too_late > inputs->tick)
        stand_until(client, (uint32_t)too_late);
    while (inputs->tick < due) {
        make_input(client);
        rt_predict_advance(client, true);
    }
}

void rt_inputs_update(rt_client *client)
{
    rt_inputs *inputs = &client->inputs;
    if (!rt_inputs_are_made(client)) {
        if (client->status == RT_STATUS_PLAYING && client->theirs->tick_hz && owes_receipt(client))
            rt_link_put_loose(&client->connection.link, RT_UNIT_INPUT, write_unit(client, 0));
        return;
    }
    uint32_t due = (uint32_t)client->clock.input;
    bool is_new = due > inputs->tick;
    if (is_new)
        make_inputs(client, due);
    if (!client->awaits_frame && (is_new || inputs->unsent_count > 0))
        send_inputs(client);
}
