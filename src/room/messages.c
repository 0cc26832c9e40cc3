/* Messages between the rules and the seats. */
#include "room/parts.h"

#include "base/text.h"

#include <stdlib.h>

enum { MAX_UNRELIABLE_QUEUE_BYTES = 32 * 1024 };

static void push_reliable(const rt_room *room, rt_seat_state *seat, rt_bytes post)
{
    /* Confirmations are not in the journal. What no longer fits on a replay had been confirmed, or
     * else its client cannot resume. */
    while (!rt_outbox_push(&seat->outbox, post))
        if (!room->replaying || !rt_outbox_restart(&seat->outbox, seat->outbox.confirmed + 1)) {
            seat->overflowed = true;
            return;
        }
}

static void deliver(rt_room *room, rt_seat to, rt_bytes post, bool unreliable)
{
    rt_seat_state *seat = rt_taken_seat(room, to);
    if (!seat || seat->occupant != RT_PERSON || seat->overflowed)
        return;
    if (!unreliable)
        push_reliable(room, seat, post);
    else if (!seat->away && !room->replaying &&
             rt_queue_size(&seat->unreliable) < MAX_UNRELIABLE_QUEUE_BYTES)
        rt_queue_push_blob(&seat->unreliable, (rt_bytes){0}, post);
}

/* For the determinism check, which would not find an unreliable post in any outbox. */
static void note_sent(rt_room *room, uint32_t tag, rt_to to, rt_bytes post)
{
    room->sent[tag] = rt_hash(rt_hash(room->sent[tag], RT_BYTES_OF(to)), post);
}

bool rt_is_addressed(const rt_room *room, rt_to to, rt_seat seat)
{
    switch (to.kind) {
    case RT_TO_SEAT:
        return seat == (rt_seat)to.which;
    case RT_TO_OTHERS:
        return seat != (rt_seat)to.which;
    case RT_TO_TEAM:
        return (int32_t)to.which != RT_NO_TEAM && room->seats[seat].team == (int32_t)to.which;
    case RT_TO_VIEWERS:
        return rt_sees(room, seat, to.which);
    default:
        return true;
    }
}

void rt_send(rt_room *room, rt_to to, uint32_t type, const void *message)
{
    const rt_schema *schema = room->schema;
    RT_ASSERT(
        type < schema->messages.count && rt_reaches_clients(&schema->messages.items[type]),
        "give rt_send the Name_TYPE of a message that is `from server`, or goes `to` clients");
    const rt_message_type *declared = &schema->messages.items[type];
    rt_value_copy(declared->record, room->rules->outgoing, message);
    rt_mend_and_report(room, declared->record, room->rules->outgoing);
    rt_writer *out = &room->rules->encoded;
    rt_post_write(out, &(rt_post_head){rt_post_tag(type, false), 0, declared->record},
                  room->rules->outgoing);
    note_sent(room, rt_post_tag(type, false), to, rt_written(out));
    if (room->hooks.post)
        room->hooks.post(room->hooks.context, to, rt_written(out));

    if (to.kind == RT_TO_SEAT) {
        deliver(room, (rt_seat)to.which, rt_written(out), declared->unreliable);
        return;
    }
    for (rt_seat seat = 0; seat < (rt_seat)rt_all_seats(schema); seat++)
        if (room->seats[seat].occupant == RT_PERSON && rt_is_addressed(room, to, seat))
            deliver(room, seat, rt_written(out), declared->unreliable);
}

void rt_send_refusal(rt_room *room, rt_seat seat, uint32_t number, rt_reason reason,
                     rt_bytes detail)
{
    rt_writer *out = &room->rules->encoded;
    rt_post_write_refusal(out, number, reason, detail);
    note_sent(room, RT_POST_REFUSAL, rt_to_seat(seat), rt_written(out));
    deliver(room, seat, rt_written(out), number == 0);
}

void rt_send_done(rt_room *room, rt_seat seat, rt_id id)
{
    rt_writer *out = &room->rules->encoded;
    rt_post_write_refusal(out, room->seats[seat].received, RT_REASON_NONE, rt_bytes_of_text(""));
    rt_write_varint(out, id);
    note_sent(room, RT_POST_REFUSAL, rt_to_seat(seat), rt_written(out));
    deliver(room, seat, rt_written(out), false);
}

void rt_reject(rt_room *room, const char *detail)
{
    free(room->rejection);
    room->rejection = rt_copy_detail(detail);
}

int32_t rt_read_incoming(rt_room *room, rt_bytes post, bool reliable, rt_error *why)
{
    rt_reader in = rt_reader_of(post);
    uint32_t tag = rt_read_bounded(&in, 2 * room->schema->messages.count);
    const rt_message_type *declared = tag % 2 ? &room->schema->messages.items[tag / 2] : NULL;
    if (!declared || !declared->from_client || !(reliable || declared->unreliable)) {
        rt_fail(why, RT_ERROR_INVALID, "clients have no such message");
        return -1;
    }
    const rt_type *record = declared->record;
    for (const rt_leaf *leaf = record->leaves; leaf < record->leaves + record->leaf_count; leaf++) {
        rt_value_read(&in, leaf->type, rt_at(room->rules->incoming, leaf->offset), RT_WIRE);
        if (!rt_reader_ok(&in)) {
            rt_fail(why, RT_ERROR_INVALID, "%s.%.100s is missing or breaks its type", record->name,
                    leaf->path);
            return -1;
        }
    }
    if (rt_reader_done(&in))
        return (int32_t)tag / 2;
    rt_fail(why, RT_ERROR_INVALID, "%s is longer than its fields", record->name);
    return -1;
}

static void answer(rt_room *room, rt_seat from, uint32_t type)
{
    rt_rules *rules = room->rules;
    const rt_type *reply = room->schema->messages.items[type].reply;
    uint32_t number = room->seats[from].received;
    rt_value_reset(reply, rules->reply);
    if (rules->handlers[type].request)
        rules->handlers[type].request(room, from, rules->incoming, rules->reply);
    else
        rt_reject(room, "the rules have no callback for this request");
    if (room->rejection)
        return;
    rt_mend_and_report(room, reply, rules->reply);
    rt_writer *out = &rules->encoded;
    rt_post_write(out, &(rt_post_head){rt_post_tag(type, true), number, reply}, rules->reply);
    note_sent(room, rt_post_tag(type, true), rt_to_seat(from), rt_written(out));
    deliver(room, from, rt_written(out), false);
}

/* NULL if the message has no such field. */
static int32_t *incoming_int(const rt_room *room, const rt_message_type *declared, const char *name)
{
    const rt_field *field = rt_find_field(declared->record, name);
    return field ? rt_at(room->rules->incoming, field->offset) : NULL;
}

/* The seat that a message `to seat` or `to host` is for. */
static rt_seat addressee(const rt_room *room, const rt_message_type *declared)
{
    return declared->relay == RT_RELAY_SEAT ? *incoming_int(room, declared, "to")
                                            : rt_host_seat(room);
}

/* Signs the message with its sender. Gives NULL, or why it cannot be passed on. */
static const char *prepare_relay(rt_room *room, rt_seat from, const rt_message_type *declared)
{
    if (rt_reaches_clients(declared))
        *incoming_int(room, declared, "from") = from;
    if (declared->relay == RT_RELAY_SEAT && !rt_taken_seat(room, addressee(room, declared)))
        return "nobody is in that seat";
    return declared->relay == RT_RELAY_LOBBY && from != rt_host_seat(room)
               ? "only the host ends the match"
               : NULL;
}

static void relay(rt_room *room, rt_seat from, uint32_t type)
{
    const rt_message_type *declared = &room->schema->messages.items[type];
    rt_to to = rt_to_all();
    switch (declared->relay) {
    case RT_RELAY_NONE:
        return;
    case RT_RELAY_LOBBY:
        rt_return_to_lobby(room);
        return;
    case RT_RELAY_LEADERBOARD:
        rt_submit_score(room, declared->board, from, *incoming_int(room, declared, "score"), 0);
        return;
    case RT_RELAY_ALL:
        break;
    case RT_RELAY_OTHERS:
        to = rt_to_others(from);
        break;
    case RT_RELAY_TEAM:
        to = rt_to_team(rt_team(room, from));
        break;
    default:
        to = rt_to_seat(addressee(room, declared));
    }
    rt_send(room, to, type, room->rules->incoming);
}

void rt_handle_incoming(rt_room *room, rt_seat from, uint32_t type, bool reliable)
{
    const rt_message_type *declared = &room->schema->messages.items[type];
    if (room->schema->has_ledger && type == room->schema->statement_type) {
        rt_minute_statement(room, from, room->rules->incoming);
        return;
    }
    free(room->rejection);
    room->rejection = NULL;
    room->rules->watch->callback = RT_MESSAGE_CALLBACKS + type;
    const char *refusal =
        declared->relay ? prepare_relay(room, from, declared) : rt_ready_refusal(room, type);
    if (refusal)
        rt_reject(room, refusal);
    else if (declared->reply)
        answer(room, from, type);
    else if (room->rules->handlers[type].message)
        room->rules->handlers[type].message(room, from, room->rules->incoming);
    if (room->rejection)
        rt_send_refusal(room, from, reliable ? room->seats[from].received : 0, RT_REASON_REJECTED,
                        rt_bytes_of_text(room->rejection));
    else if (declared->relay)
        relay(room, from, type);
    else
        rt_ready_take(room, from, type, room->rules->incoming);
}
