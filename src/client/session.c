/* The units that a client and its seat exchange. Frames and posts wait in one queue, in order,
 * until the picture's time reaches them. */
#include "client/core.h"

#include "base/text.h"
#include "schema/compat.h"

#include <stdlib.h>

enum { MAX_WAITING_BYTES = 16 << 20, TICKED_REPORT_US = 1000000 };

/* What precedes each body in the queue. */
typedef struct waiting_head {
    uint32_t kind;
    uint32_t due_tick; /* the picture's */
} waiting_head;

void rt_session_join(rt_client *client)
{
    client->join.ticket = (rt_bytes){client->ticket, client->has_ticket ? RT_TICKET_BYTES : 0};
    client->join.last_post = client->last_post;
    client->said_goodbye = false;
    rt_put_join(&client->connection.link, &client->join);
}

static void refuse_schema(void *context, const char *sentence)
{
    rt_client_close(context, RT_REASON_INCOMPATIBLE, sentence);
}

static bool adopt_schema(rt_client *client, rt_bytes text)
{
    rt_error error;
    client->theirs =
        text.size ? rt_schema_parse(text, "the server's schema", &error) : client->ours;
    if (!client->theirs) {
        if (text.size)
            rt_client_close(client, RT_REASON_INCOMPATIBLE, error.text);
        return false;
    }
    if (!client->ours) {
        client->ours = client->theirs;
        rt_inputs_init(client);
    }
    if (client->ours != client->theirs &&
        rt_schema_breakages(client->theirs, client->ours, refuse_schema, client))
        return false;
    client->join.schema_hash = client->theirs->hash;
    client->inputs.theirs = rt_allocate(1, client->theirs->input->size);
    size_t ours = client->ours->largest_message_size;
    size_t theirs = client->theirs->largest_message_size;
    client->incoming = rt_allocate(1, theirs);
    if (client->ours != client->theirs) {
        client->converted = rt_allocate(1, theirs);
        client->delivered = rt_allocate(1, ours);
    }
    rt_posts_translate(client);
    rt_mirror_init(&client->mirror, client->theirs);
    rt_view_init(client);
    return true;
}

static bool take_options(rt_client *client, rt_bytes bytes)
{
    const rt_type *theirs = client->theirs->options;
    const rt_type *ours = client->ours->options;
    void *sent = rt_allocate(1, theirs->size);
    rt_reader in = rt_reader_of(bytes);
    rt_value_read(&in, theirs, sent, RT_EXACT);
    rt_value_mend(theirs, sent);
    client->options = rt_duplicate(ours->initial, ours->size);
    rt_value_convert(ours, client->options, theirs, sent);
    free(sent);
    return rt_reader_done(&in);
}

static bool take_seat(rt_client *client, rt_bytes body)
{
    rt_seated seated;
    if (!rt_read_seated(body, &seated))
        return false;
    if (!client->was_seated) {
        if (!adopt_schema(client, seated.schema) || !take_options(client, seated.options)) {
            rt_put_close(&client->connection.link, RT_REASON_LEFT, "");
            return false;
        }
        client->number_base = client->outbox.confirmed = seated.server_has;
    } else if (seated.schema.size > 0) {
        rt_client_close(client, RT_REASON_INCOMPATIBLE,
                        "the game's schema changed during the match");
        return false;
    } else {
        client->stats.resumes++;
    }
    /* What the room had confirmed and then lost in a rollback is gone, and its numbers are free. */
    if (seated.epoch != client->join.epoch &&
        (int32_t)(seated.server_has - client->outbox.confirmed) < 0) {
        client->number_base += seated.server_has - client->outbox.confirmed;
        client->outbox.confirmed = seated.server_has;
    }
    client->has_ticket = client->was_seated = true;
    client->connection.place = seated.route;
    client->code = seated.code;
    client->join.epoch = seated.epoch;
    client->join.room = seated.room;
    client->join.turn = seated.turn;
    client->seat = seated.seat;
    client->hold_ms = seated.hold_ms;
    client->last_post = seated.server_goes_on;
    memcpy(client->ticket, seated.ticket, RT_TICKET_BYTES);
    rt_client_write_ticket(client);

    rt_mail_release(&client->inbox);
    rt_queue_clear(&client->correction);
    client->inbox.confirmed = client->last_post;
    rt_inputs_restart(&client->inputs);
    client->predictor.corrected_tick = 0;
    client->connection.stage = RT_LINK_SEATED;
    rt_link_set_tick(&client->connection.link, client->theirs->tick_hz);
    rt_clock_start(&client->clock, client->theirs->tick_hz);
    return rt_outbox_restart(&client->outbox, seated.server_has);
}

static void hold(rt_client *client, rt_unit_kind kind, uint32_t due_tick, rt_bytes body)
{
    waiting_head head = {kind, due_tick};
    rt_queue_push_blob(&client->waiting, RT_BYTES_OF(head), body);
}

static bool take_frame(rt_client *client, rt_bytes body)
{
    rt_reader in = rt_reader_of(body);
    rt_frame_head head = rt_frame_read_head(&in, client->newest_tick);
    client->newest_tick = head.tick;
    bool ticks = client->theirs->tick_hz > 0;
    bool at_once = !ticks || !client->clock.has_arrivals || head.tick == 0;
    if (ticks)
        rt_clock_note_frame(&client->clock, head.tick, client->now_us);
    hold(client, RT_UNIT_FRAME, at_once ? 0 : head.tick - 1, body);

    uint32_t gap_ms = client->frame_us ? (uint32_t)((client->now_us - client->frame_us) / 1000) : 0;
    client->stats.longest_gap_ms = RT_MAX(client->stats.longest_gap_ms, gap_ms);
    client->stats.updates++;
    client->inputs.frame_bytes += (uint32_t)body.size;
    client->frame_us = client->now_us;
    return rt_reader_ok(&in);
}

static bool take_post(rt_client *client, const rt_unit *unit)
{
    rt_bytes post;
    rt_mail_outcome outcome = rt_mail_take(&client->inbox, unit, RT_MAX_POST_BYTES, &post);
    if (outcome == RT_MAIL_WHOLE) {
        hold(client, RT_UNIT_POST, 0, post);
        rt_mail_release(&client->inbox);
    }
    return outcome != RT_MAIL_MALFORMED;
}

bool rt_session_receive(void *context, const rt_unit *unit)
{
    rt_client *client = context;
    if (unit->kind == RT_UNIT_CHALLENGE && unit->body.size == RT_NONCE_BYTES) {
        rt_link_put_loose(&client->connection.link, RT_UNIT_RESPONSE, unit->body);
        return true;
    }
    /* Loose units can overtake the seating. */
    if (client->connection.stage != RT_LINK_SEATED)
        return unit->loose || (unit->kind == RT_UNIT_SEATED && take_seat(client, unit->body));

    switch (unit->kind) {
    case RT_UNIT_FRAME:
        return !unit->loose && take_frame(client, unit->body);
    case RT_UNIT_POST:
    case RT_UNIT_POST_PART:
        return take_post(client, unit);
    case RT_UNIT_LOOSE_POST:
        if (client->status == RT_STATUS_PLAYING || rt_queue_size(&client->waiting) > 0)
            hold(client, RT_UNIT_LOOSE_POST, 0, unit->body);
        return true;
    case RT_UNIT_NOTICE:
        return true;
    case RT_UNIT_CONFIRM:
        return rt_mail_read_confirm(&client->outbox, unit->body);
    case RT_UNIT_CORRECTION:
        rt_queue_clear(&client->correction);
        rt_queue_push(&client->correction, unit->body);
        return true;
    default:
        return false;
    }
}

static bool apply_frame(rt_client *client, rt_bytes frame)
{
    rt_frame_outcome outcome = rt_mirror_apply(&client->mirror, frame);
    if (outcome == RT_FRAME_MALFORMED ||
        client->mirror.tables[client->theirs->entities.count].ids[0] == 0)
        return false;
    client->stats.hashes_checked += outcome != RT_FRAME_APPLIED;
    client->stats.desyncs += outcome == RT_FRAME_DESYNCED;
    if (client->connection.stage == RT_LINK_SEATED) {
        client->status = RT_STATUS_PLAYING;
        if (outcome == RT_FRAME_DESYNCED)
            rt_link_put(&client->connection.link, RT_UNIT_RESYNC, (rt_bytes){0});
    }
    rt_view_apply_frame(client);
    return true;
}

static rt_bytes first_waiting(const rt_client *client, waiting_head *head, size_t *size)
{
    *size = 0;
    rt_bytes entry = rt_queue_blob(&client->waiting, size);
    memcpy(head, entry.data, sizeof *head);
    return (rt_bytes){entry.data + sizeof *head, entry.size - sizeof *head};
}

void rt_session_deliver(rt_client *client, bool everything)
{
    while (rt_queue_size(&client->waiting) > 0) {
        waiting_head head;
        size_t size;
        rt_bytes body = first_waiting(client, &head, &size);
        if (!everything && head.due_tick > client->clock.picture &&
            rt_queue_size(&client->waiting) < MAX_WAITING_BYTES)
            return;
        if (head.kind == RT_UNIT_POST) {
            client->last_post++;
            rt_client_write_ticket(client);
        }
        if (!(head.kind == RT_UNIT_FRAME ? apply_frame(client, body)
                                         : rt_posts_deliver(client, body))) {
            rt_client_close(client, RT_REASON_MALFORMED,
                            "the server sent what its schema does not allow");
            size = rt_queue_size(&client->waiting);
        }
        rt_queue_drop(&client->waiting, size);
    }
}

static bool owes_goodbye(const rt_client *client)
{
    return client->leaving && !client->said_goodbye && client->outbox.sent == client->outbox.count;
}

void rt_session_send(rt_client *client)
{
    rt_link *link = &client->connection.link;
    rt_outbox *outbox = &client->outbox;
    rt_mail_feed(outbox, outbox->confirmed + outbox->count, link);
    if (owes_goodbye(client)) {
        rt_put_close(link, RT_REASON_LEFT, "");
        client->said_goodbye = true;
    }
    /* A room with a tick watches the round trip, and soon counts silence as a drop. */
    link->report_now |=
        client->theirs->tick_hz && client->now_us >= link->reported_us + TICKED_REPORT_US;
    rt_mail_confirm(&client->inbox, client->last_post, link, client->now_us);
}

uint64_t rt_session_deadline(const rt_client *client)
{
    const rt_clock *clock = &client->clock;
    const rt_outbox *outbox = &client->outbox;
    if (owes_goodbye(client) ||
        rt_mail_is_due(outbox, outbox->confirmed + outbox->count, &client->connection.link))
        return 0;
    uint64_t deadline = RT_NEVER;
    if (rt_queue_size(&client->waiting) > 0) {
        waiting_head head;
        size_t size;
        first_waiting(client, &head, &size);
        deadline = head.due_tick ? rt_clock_time_of(clock, clock->picture_shift, head.due_tick) : 0;
    }
    if (rt_inputs_are_made(client))
        deadline = RT_MIN(deadline,
                          rt_clock_time_of(clock, clock->input_shift, client->inputs.tick + 1.0));
    return deadline;
}
