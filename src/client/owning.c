/* What the program writes in the entities that it owns, and in the state as the host.
 *
 * It writes straight into the view, which frames leave alone until the term ends. Once a tick the
 * view is compared with what was last sent. Motion goes loosely and always whole, so that any write
 * can replace those before it; where it comes to rest, and all other fields, go reliably. */
#include "client/core.h"

#include "base/bitset.h"
#include "base/text.h"

enum { MOST_WAITING_BYTES = 64 * 1024 };
enum { MOVED = 1, CHANGED = 2, RESTS = 4 };

static void *last_sent(const rt_view_table *table, uint32_t slot)
{
    return rt_view_value(table, table->max + slot);
}

rt_seat rt_client_host(const rt_client *client)
{
    const rt_schema *schema = client->mirror.shape.schema;
    return schema && schema->has_host
               ? *rt_host_in(schema, client->mirror.tables[schema->entities.count].values)
               : RT_NO_SEAT;
}

/* Whoever watches a replay from a player's seat has had no turn in it. */
static bool plays(const rt_client *client)
{
    return client->join.turn && (uint32_t)client->seat < client->theirs->max_seats;
}

bool rt_owning_is_active(const rt_client *client)
{
    return client->status == RT_STATUS_PLAYING && client->theirs->has_host && plays(client) &&
           client->mirror.shape.schema == client->theirs && !client->said_goodbye;
}

void rt_owning_follow_term(rt_client *client, uint32_t index, uint32_t slot)
{
    rt_view_table *table = &client->view.tables[index];
    rt_entity *value = rt_view_value(table, slot);
    bool is_state = table->record == client->ours->state;
    if ((is_state ? rt_client_host(client) : value->owner) != client->seat || !plays(client))
        return;
    rt_view_load_predicted(client, index, slot, value);
    rt_value_copy(table->record, last_sent(table, slot), value);
    rt_bit_set(table->predicted, slot);
}

static void begin_deed(rt_client *client, rt_deed_verb verb, uint32_t number)
{
    client->encoded.bits = 0;
    rt_write_bits(&client->encoded, RT_DEED_TAG | verb << 8, 16);
    if (verb != RT_DEED_PULSE)
        rt_write_varint(&client->encoded, number);
}

static rt_result post_deed(rt_client *client, bool reliable, uint32_t *number)
{
    if (client->encoded.data[1] != RT_DEED_PULSE)
        rt_note_update(client, (rt_bytes){0});
    return rt_posts_put(client, reliable, number, number);
}

/* Writes the smooth leaves and those that differ from `sent`, which they replace; and says which
 * kinds differed. Without `sent` it writes all. */
static int write_leaves(rt_client *client, uint32_t index, void *value, void *sent)
{
    const rt_view_table *table = &client->view.tables[index];
    const rt_type *theirs = client->mirror.shape.tables[index].record;
    unsigned place_bits = rt_bits_for(theirs->leaf_count);
    int news = 0;
    for (uint32_t k = 0; k < table->pairs.count; k++) {
        const rt_leaf_pair *pair = &table->pairs.items[k];
        const rt_type *type = pair->ours->type;
        void *leaf = rt_at(value, pair->ours->offset);
        if (!pair->is_local)
            continue;
        if (sent) {
            rt_value_mend(type, leaf);
            if (!rt_value_same(type, leaf, rt_at(sent, pair->ours->offset)))
                news |= pair->theirs->smooth ? MOVED : CHANGED;
            else if (!pair->theirs->smooth)
                continue;
            rt_value_copy(type, rt_at(sent, pair->ours->offset), leaf);
        }
        rt_value_convert(pair->theirs->type, client->view.scratch, type, leaf);
        rt_write_bits(&client->encoded, pair->place + 1, place_bits);
        rt_value_write(&client->encoded, pair->theirs->type, client->view.scratch, RT_WIRE);
    }
    rt_write_bits(&client->encoded, 0, place_bits);
    return news;
}

/* Adds nothing, and gives 0, if it has no news. */
static int add_write(rt_client *client, uint32_t index, uint32_t slot, bool is_last)
{
    const rt_view_table *table = &client->view.tables[index];
    rt_writer *out = &client->encoded;
    size_t start = out->bits;
    bool is_state = table->record == client->ours->state;
    const rt_table *told = &client->mirror.tables[index];
    const rt_type *theirs = told->shape->record;
    const uint8_t *term =
        rt_at(rt_table_value(told, slot), theirs->fields[rt_term_field(theirs, is_state)].offset);
    rt_write_flag(out, true);
    rt_write_varint(out, is_state ? 0 : told->ids[slot]);
    rt_write_bits(out, *term, 8);
    int news = write_leaves(client, index, rt_view_value(table, slot), last_sent(table, slot));

    uint64_t *moving = table->predicted + table->words;
    if (news == MOVED && !is_last) {
        rt_bit_set(moving, slot);
    } else if (news || rt_bit(moving, slot)) {
        rt_bit_clear(moving, slot);
        news |= RESTS;
    } else {
        out->bits = start;
    }
    return news;
}

static void post_writes(rt_client *client, int news)
{
    rt_outbox *outbox = &client->outbox;
    const rt_link *link = &client->connection.link;
    rt_write_flag(&client->encoded, false);
    bool could_overtake = client->writing.barrier - outbox->confirmed - 1 < outbox->count;
    /* A crowded link would drop the same entities' loose writes in every round. */
    bool fits = client->encoded.bits <= 8 * (size_t)RT_MAX_LOOSE_BYTES &&
                rt_queue_size(link->stream ? &link->loose : &link->outgoing) < MOST_WAITING_BYTES;
    if (news)
        post_deed(client, news != MOVED || could_overtake || !fits, NULL);
    if (news & CHANGED)
        client->writing.barrier = outbox->confirmed + outbox->count;
    begin_deed(client, RT_DEED_WRITE, client->writing.sequence);
}

/* With `is_last`, nothing goes loosely. */
static void send_writes(rt_client *client, bool is_last)
{
    int news = 0;
    begin_deed(client, RT_DEED_WRITE, ++client->writing.sequence);
    for (uint32_t index = 0; index < client->mirror.shape.table_count; index++) {
        const rt_view_table *table = &client->view.tables[index];
        if (!table->record || !table->record->owning)
            continue;
        RT_EACH_BIT(slot, table->predicted, table->words) {
            news |= add_write(client, index, slot, is_last);
            if (client->encoded.bits >= 8 * (size_t)RT_DEED_BATCH_BYTES) {
                post_writes(client, news);
                news = 0;
            }
        }
    }
    post_writes(client, news);
}

void rt_owning_update(rt_client *client)
{
    rt_writing *writing = &client->writing;
    const rt_clock *clock = &client->clock;
    if (!rt_owning_is_active(client) || (client->now_us < writing->due_us && !client->leaving))
        return;
    /* On the input's clock, writes arrive one to a tick. */
    writing->due_us = clock->is_running ? rt_clock_time_of(clock, clock->input_shift,
                                                           (uint32_t)(clock->input + 0.25) + 1.0)
                                        : client->now_us + 1000000 / RT_TICKLESS_WRITES_PER_S;
    writing->due_us = RT_MAX(writing->due_us, client->now_us + 1000);
    if (client->leaving || rt_queue_size(&client->outbox.queue) < MOST_WAITING_BYTES)
        send_writes(client, client->leaving);
    if (client->now_us < writing->pulse_due_us || writing->is_hidden)
        return;
    writing->pulse_due_us =
        client->now_us +
        (rt_client_host(client) == client->seat ? RT_HOST_PULSE_US : RT_GUEST_PULSE_US);
    begin_deed(client, RT_DEED_PULSE, 0);
    post_deed(client, false, NULL);
}

rt_result rt_owning_act(rt_client *client, rt_deed_verb verb, uint32_t subject, rt_seat to,
                        const void *fields, uint32_t *number)
{
    if (client->reason != RT_REASON_NONE || client->leaving)
        return rt_fail(&client->error, RT_ERROR_CLOSED, "the client has left its room");
    bool is_spawn = verb == RT_DEED_SPAWN;
    if (!client->view.tables || !client->theirs->has_host || !plays(client) ||
        (is_spawn && (subject >= client->ours->entities.count ||
                      !client->ours->entities.items[subject].record->owning)))
        return rt_fail(&client->error, RT_ERROR_INVALID, "this client cannot own that");
    bool is_current = client->mirror.shape.schema == client->theirs;
    if (verb == RT_DEED_GIVE && is_current)
        send_writes(client, true);
    if (is_spawn)
        subject = (uint32_t)client->view.table_of[subject];
    begin_deed(client, is_current ? verb : RT_DEED_LOST, subject);
    if (is_spawn)
        write_leaves(client, subject,
                     (void *)(fields ? fields : client->view.tables[subject].record->initial),
                     NULL);
    if (verb == RT_DEED_GIVE)
        rt_write_varint(&client->encoded, (uint32_t)to + 1);
    uint32_t unwanted;
    return post_deed(client, true, number ? number : &unwanted);
}

/* ---- What the program calls ---- */

void rt_client_set_hidden(rt_client *client, bool hidden)
{
    client->writing.is_hidden = hidden;
}

void *rt_client_edit(rt_client *client, const void *seen)
{
    for (uint32_t index = 0; index < client->mirror.shape.table_count; index++) {
        const rt_view_table *table = &client->view.tables[index];
        uintptr_t offset = (uintptr_t)seen - (uintptr_t)table->values;
        if (table->record && table->record->owning &&
            offset < (uintptr_t)table->max * table->record->size &&
            rt_bit(table->predicted, (uint32_t)(offset / table->record->size)))
            return (void *)seen;
    }
    return NULL;
}

rt_result rt_client_spawn(rt_client *client, uint32_t type, const void *fields, uint32_t *number)
{
    return rt_owning_act(client, RT_DEED_SPAWN, type, RT_NO_SEAT, fields, number);
}

rt_result rt_client_despawn(rt_client *client, rt_id id, uint32_t *number)
{
    return rt_owning_act(client, RT_DEED_DESPAWN, id, RT_NO_SEAT, NULL, number);
}

rt_result rt_client_take(rt_client *client, rt_id id, uint32_t *number)
{
    return rt_owning_act(client, RT_DEED_TAKE, id, RT_NO_SEAT, NULL, number);
}

rt_result rt_client_give(rt_client *client, rt_id id, rt_seat to, uint32_t *number)
{
    return rt_owning_act(client, RT_DEED_GIVE, id, to, NULL, number);
}
