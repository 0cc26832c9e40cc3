/* The units that a client and its seat exchange. Frames and posts wait in one queue, in order,
 * until the picture's time reaches them. */
#include "client/core.h"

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

static void hold(rt_client *client, rt_unit_kind kind, uint32_t due_tick, rt_bytes body)
{
    waiting_head head = {kind, due_tick};
    rt_queue_push_blob(&client->waiting, RT_BYTES_OF(head), body);
}

static bool take_frame(rt_client *client, rt_bytes body)
{
    rt_reader in = rt_reader_of(body);
    rt_frame_head head = rt_frame_read_head(&in, client->newest_tick);
    if (client->awaits_frame)
        rt_inputs_restart(client, rt_clock_resume(&client->clock, head.tick, client->now_us));
    client->awaits_frame = false;
    client->newest_tick = head.tick;
    bool ticks = client->theirs->tick_hz > 0;
    bool at_once =
        !ticks || !client->clock.has_arrivals || client->clock.unsettled_frames || head.tick == 0;
    if (ticks)
        rt_clock_note_frame(&client->clock, head.tick, client->now_us);
    /* A first frame may lack speeds, so the picture does not look back from it. */
    hold(client, RT_UNIT_FRAME, at_once ? 0 : head.tick - !head.first, body);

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
    if (RT_HAS_UDP && unit->kind == RT_UNIT_CHALLENGE && unit->body.size == RT_NONCE_BYTES) {
        rt_link_put_loose(&client->connection.link, RT_UNIT_RESPONSE, unit->body);
        return true;
    }
    if (unit->kind == RT_UNIT_NOTICE && !client->was_seated && !unit->loose) {
        rt_waiting_take(client, unit->body);
        return true;
    }
    /* Loose units can overtake the seating. */
    if (client->connection.stage != RT_LINK_SEATED)
        return unit->loose || (unit->kind == RT_UNIT_SEATED && rt_seating_take(client, unit->body));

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
    case RT_UNIT_NOTICE: {
        rt_notice notice;
        if (rt_read_notice(unit->body, &notice) && notice.kind == RT_NOTICE_CODE)
            rt_seating_take_code(client, notice.number, false);
        return true;
    }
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
    if (client->mirror.shape.schema != client->theirs)
        rt_view_take_schema(client);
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

bool rt_session_is_moving(const rt_client *client)
{
    return client->status == RT_STATUS_PLAYING || (client->status == RT_STATUS_RESUMING &&
                                                   rt_clock_coasts(&client->clock, client->now_us));
}

/* A room that has just been restored does not know how fast things move until its next tick. So
 * a picture that still moves keeps the old frame until then. */
static bool awaits_speeds(const rt_client *client)
{
    return !client->awaits_frame && rt_clock_coasts(&client->clock, client->now_us);
}

void rt_session_deliver(rt_client *client, bool everything)
{
    while (rt_queue_size(&client->waiting) > 0) {
        waiting_head head;
        size_t size;
        rt_bytes body = first_waiting(client, &head, &size);
        if (!everything && (head.due_tick > client->clock.picture || awaits_speeds(client)) &&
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

/* A room with a tick watches the round trip, and soon counts silence as a drop. And over UDP only
 * an answer shows that the worker has died, so a client that misses frames speaks up. */
static uint64_t report_due_us(const rt_client *client)
{
    const rt_link *link = &client->connection.link;
    const rt_clock *clock = &client->clock;
    if (!client->theirs->tick_hz)
        return RT_NEVER;
    uint64_t due_us = link->reported_us + TICKED_REPORT_US;
    if (!rt_has_datagrams(client))
        return due_us;
    uint64_t spoke_us = RT_MAX(link->spoke_us, link->heard_us);
    uint64_t probe_us = spoke_us + (spoke_us - link->heard_us) / 2 +
                        (uint64_t)(1.5 * clock->period_us + clock->jitter_us);
    return RT_MIN(due_us, probe_us);
}

void rt_session_send(rt_client *client)
{
    rt_link *link = &client->connection.link;
    rt_outbox *outbox = &client->outbox;
    rt_mail_feed(outbox, outbox->confirmed + outbox->count, link);
    if (owes_goodbye(client)) {
        rt_put_close(link, RT_REASON_LEFT, "");
        client->said_goodbye = client->ever_said_goodbye = true;
    }
    link->report_now |= client->now_us >= report_due_us(client);
    rt_mail_confirm(&client->inbox, client->last_post, link, client->now_us);
}

uint64_t rt_session_deadline(const rt_client *client)
{
    const rt_clock *clock = &client->clock;
    const rt_outbox *outbox = &client->outbox;
    bool is_seated = client->connection.stage == RT_LINK_SEATED;
    if (is_seated &&
        (owes_goodbye(client) ||
         rt_mail_is_due(outbox, outbox->confirmed + outbox->count, &client->connection.link)))
        return 0;
    uint64_t deadline = is_seated && rt_has_datagrams(client) ? report_due_us(client) : RT_NEVER;
    if (rt_queue_size(&client->waiting) > 0 && awaits_speeds(client)) {
        deadline = RT_MIN(deadline, clock->heard_us + RT_COAST_US);
    } else if (rt_queue_size(&client->waiting) > 0) {
        waiting_head head;
        size_t size;
        first_waiting(client, &head, &size);
        uint64_t due_us = rt_clock_time_of(clock, clock->picture_shift, head.due_tick);
        deadline = head.due_tick ? RT_MIN(deadline, due_us) : 0;
    }
    if (rt_inputs_are_made(client))
        deadline = RT_MIN(deadline,
                          rt_clock_time_of(clock, clock->input_shift, client->inputs.tick + 1.0));
    return deadline;
}
