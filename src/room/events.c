/* Journalling events, running them, and running a journal again. */
#include "room/parts.h"

#include "base/text.h"
#include "room/deed.h"
#include "room/journal.h"

#include <stdlib.h>

enum { MOST_VIEW_ROUNDS = 8 };

void rt_mend_room(rt_room *room)
{
    rt_ready_mend(room);
    rt_mend_and_report(room, room->schema->state, room->state);
    rt_mend_entities(room);
    rt_mend_custody(room);
}

void rt_settle_views(rt_room *room)
{
    rt_settle_seats(room);
    rt_mend_room(room);
    /* Without a tick, what `enter_` and `exit_` did would stay unseen until some other event. */
    int rounds = room->schema->tick_hz ? 1 : MOST_VIEW_ROUNDS;
    while (rounds-- > 0 && rt_update_views(room)) {
        rt_settle_seats(room);
        rt_mend_room(room);
    }
}

static void settle(rt_room *room)
{
    rt_settle_views(room);
    rt_record_history(room);
}

static void run_tick(rt_room *room)
{
    room->tick++;
    room->time_ms = (uint64_t)room->tick * 1000 / room->schema->tick_hz;
    if (room->muted)
        rt_ready_skip_tick(room);
    else
        rt_run_timers(room, room->time_ms);
    if (!room->close_detail && !room->muted) {
        rt_ready_tick(room);
        rt_think(room);
        rt_step_entities(room);
        RT_CALL(room, tick, room);
    }
    settle(room);
}

static bool is_text(rt_bytes bytes, size_t most)
{
    return bytes.size <= most &&
           rt_text_valid_bytes((const char *)bytes.data, bytes.size) == bytes.size;
}

static bool has_seat_for_joiner(const rt_room *room, const rt_event *event, bool spectator)
{
    rt_joiner joiner;
    return rt_read_joiner(event->bytes, &joiner) && event->seat >= 0 &&
           event->seat == rt_room_seat_for(room, spectator, joiner.team);
}

static bool makes_sense(const rt_room *room, const rt_event *event)
{
    const rt_schema *schema = room->schema;
    const rt_seat_state *seat = rt_taken_seat(room, event->seat);
    bool is_person = seat && seat->occupant == RT_PERSON;
    bool plays = (uint32_t)event->seat < schema->max_seats;
    if ((room->events == 0) != (event->kind == RT_EVENT_CREATE))
        return false;
    switch (event->kind) {
    case RT_EVENT_CREATE:
        return event->bytes.size == 0 || event->bytes.size == sizeof room->charter;
    case RT_EVENT_ANSWER:
        return rt_find_ask(&room->asks, event->number) >= 0;
    case RT_EVENT_CLAIM:
        return is_person && event->number > seat->turn && event->number <= UINT32_MAX;
    case RT_EVENT_ROLLBACK:
        return event->number > room->epoch && event->number <= UINT32_MAX;
    case RT_EVENT_TICK:
        return schema->tick_hz > 0;
    case RT_EVENT_TIME:
        return schema->tick_hz == 0 && event->number >= room->time_ms &&
               event->number < RT_MAX_AGE_MS;
    case RT_EVENT_JOIN:
    case RT_EVENT_APPLY:
        return has_seat_for_joiner(room, event, !plays);
    case RT_EVENT_LEAVE:
        return is_person && event->number < RT_REASON_COUNT;
    case RT_EVENT_AWAY:
    case RT_EVENT_BACK:
        return is_person && seat->away == (event->kind == RT_EVENT_BACK);
    case RT_EVENT_INPUT:
        return is_person && plays &&
               event->number >> RT_LATENESS_SHIFT <= (rt_keeps_ledger(room) ? room->tick : 0);
    case RT_EVENT_MESSAGE:
        return is_person && event->number <= 1;
    case RT_EVENT_REFUSED:
        return is_person && event->number / 2 < RT_REASON_COUNT &&
               is_text(event->bytes, RT_MAX_DETAIL_BYTES);
    default:
        return event->kind == RT_EVENT_CLOSE && event->number < RT_REASON_COUNT;
    }
}

static void set_input(rt_room *room, const rt_event *event)
{
    room->seats[event->seat].lag = (uint16_t)event->number;
    if (event->bytes.size == 0)
        return;
    rt_reader in = rt_reader_of(event->bytes);
    void *input = rt_seat_input(room, event->seat);
    rt_value_read(&in, room->schema->input, input, RT_WIRE);
    if (!rt_reader_done(&in))
        rt_value_reset(room->schema->input, input);
    else if (rt_keeps_ledger(room))
        rt_minute_input(room, event->seat,
                        room->tick + 1 - (uint32_t)(event->number >> RT_LATENESS_SHIFT),
                        event->bytes);
    rt_keep_own_input(room, event->seat);
}

static void set_away(rt_room *room, rt_seat seat, bool away)
{
    room->seats[seat].away = away;
    room->seats[seat].lag = 0;
    rt_value_reset(room->schema->input, rt_seat_input(room, seat));
    rt_keep_own_input(room, seat);
    if ((uint32_t)seat >= room->schema->max_seats)
        return;
    if (!away)
        rt_take_pulse(room, seat);
    rt_mend_host(room);
    if (away)
        RT_CALL(room, away, room, seat);
    else
        RT_CALL(room, back, room, seat);
}

/* What clients were sent since is unknown, so whatever had not been confirmed is let go. */
static void roll_back(rt_room *room, uint32_t epoch)
{
    room->epoch = epoch;
    for (rt_seat_state *seat = room->seats; seat < room->seats + rt_all_seats(room->schema); seat++)
        rt_outbox_restart(&seat->outbox, seat->outbox.confirmed + seat->outbox.count);
    rt_start_terms(room, RT_NO_SEAT);
    rt_ready_brief_all(room);
    rt_settle_seats(room);
}

static void take_joiner(rt_room *room, const rt_event *event)
{
    rt_joiner joiner;
    rt_read_joiner(event->bytes, &joiner);
    free(room->rejection);
    room->rejection = NULL;
    if (event->kind == RT_EVENT_APPLY)
        RT_CALL(room, admit, room,
                &(rt_applicant){joiner.name, joiner.player,
                                (uint32_t)event->seat >= room->schema->max_seats});
    else if (!room->muted)
        rt_seat_person(room, event->seat, &joiner, event->number);
}

static void create(rt_room *room, rt_bytes charter)
{
    if (charter.size > 0)
        memcpy(&room->charter, charter.data, charter.size);
    if (room->charter.wants_bots)
        room->bot_target = room->schema->max_seats;
    rt_ready_mend(room);
    RT_CALL(room, create, room);
    settle(room);
}

/* Runs an event that calls the rules, other than a tick. */
static void run_happening(rt_room *room, const rt_event *event, int32_t message_type)
{
    bool ticks = room->schema->tick_hz > 0;

    room->tick += !ticks;
    switch (event->kind) {
    case RT_EVENT_TIME:
        if (!room->muted)
            rt_run_timers(room, event->number);
        break;
    case RT_EVENT_JOIN:
    case RT_EVENT_APPLY:
        take_joiner(room, event);
        break;
    case RT_EVENT_ANSWER:
        rt_take_stored_answer(room, event->number, event->bytes);
        break;
    case RT_EVENT_LEAVE:
        rt_unseat(room, event->seat, (rt_reason)event->number);
        break;
    case RT_EVENT_MESSAGE:
        if (rt_is_deed(room->schema, event->bytes))
            rt_take_deed(room, event->seat, event->bytes, event->number);
        else if (room->muted)
            rt_send_refusal(room, event->seat,
                            event->number ? room->seats[event->seat].received : 0,
                            RT_REASON_CRASHED, rt_bytes_of_text("the game failed on this message"));
        else
            rt_handle_incoming(room, event->seat, (uint32_t)message_type, event->number);
        break;
    default:
        set_away(room, event->seat, event->kind == RT_EVENT_AWAY);
    }
    rt_settle_seats(room);
    if (ticks)
        return;
    if (!room->close_detail)
        rt_think(room);
    settle(room);
}

/* Decodes a message, or turns the event into its refusal. */
static int32_t screen_message(rt_room *room, rt_event *event, rt_error *why)
{
    rt_reason reason = RT_REASON_REJECTED;
    int32_t type = -1;
    if (room->close_detail) {
        rt_fail(why, RT_ERROR_CLOSED, "the room is closing");
    } else if ((uint32_t)event->seat >= room->schema->max_seats) {
        rt_fail(why, RT_ERROR_INVALID, "spectators cannot send messages");
    } else if (rt_is_deed(room->schema, event->bytes)) {
        type = 0;
    } else {
        reason = RT_REASON_MALFORMED;
        type = rt_read_incoming(room, event->bytes, event->number, why);
    }
    if (type < 0)
        *event = (rt_event){RT_EVENT_REFUSED, event->seat, 2 * reason + event->number,
                            rt_bytes_of_text(why->text)};
    return type;
}

static bool only_passes_time(const rt_room *room, const rt_event *event)
{
    return event->kind == RT_EVENT_TIME && event->number < rt_heap_next_due(&room->timers.heap);
}

static void journal(rt_room *room, rt_event event, bool dropped)
{
    bool can_wait = event.kind == RT_EVENT_INPUT ||
                    (only_passes_time(room, &event) && event.number < rt_minutes_due_ms(room));
    event.kind |= dropped ? RT_EVENT_DROPPED : 0;
    rt_journal_write(&room->journal, &event);
    if (can_wait || !room->hooks.journal)
        return;
    rt_bytes all = rt_written(&room->journal);
    room->hooks.journal(room->hooks.context,
                        (rt_bytes){all.data + room->told_bytes, all.size - room->told_bytes});
    room->told_bytes = (uint32_t)all.size;
}

static void run(rt_room *room, const rt_event *event, int32_t message_type)
{
    if (event->kind == RT_EVENT_MESSAGE || event->kind == RT_EVENT_REFUSED)
        room->seats[event->seat].received += event->number % 2;
    if (room->muted && (event->kind == RT_EVENT_TICK || event->kind == RT_EVENT_TIME))
        rt_skip_timer(room, (rt_timer)event->seat);
    switch (event->kind) {
    case RT_EVENT_CREATE:
        create(room, event->bytes);
        break;
    case RT_EVENT_CLAIM:
        room->seats[event->seat].turn = (uint32_t)event->number;
        rt_start_terms(room, event->seat);
        rt_ready_brief(room, event->seat);
        rt_settle_seats(room);
        break;
    case RT_EVENT_ROLLBACK:
        roll_back(room, (uint32_t)event->number);
        break;
    case RT_EVENT_TICK:
        run_tick(room);
        break;
    case RT_EVENT_INPUT:
        set_input(room, event);
        break;
    case RT_EVENT_REFUSED:
        rt_send_refusal(room, event->seat,
                        event->number % 2 ? room->seats[event->seat].received : 0,
                        (rt_reason)(event->number / 2), event->bytes);
        break;
    case RT_EVENT_CLOSE:
        rt_close(room, NULL);
        rt_unseat_everyone(room, (rt_reason)event->number);
        room->closed = true;
        break;
    default:
        if (only_passes_time(room, event))
            room->time_ms = event->number;
        else
            run_happening(room, event, message_type);
    }
}

bool rt_room_apply(rt_room *room, rt_event event)
{
    bool dropped = event.kind & RT_EVENT_DROPPED;
    event.kind &= ~RT_EVENT_DROPPED;
    if (room->closed || !makes_sense(room, &event))
        return false;
    /* A tick's teleports stand until here so that the tick's frames can show them. */
    for (uint32_t type = 0; room->teleports_shown && type < room->schema->entities.count; type++)
        memset(room->pools[type].teleported, 0, room->pools[type].words * sizeof(uint64_t));
    room->teleports_shown = event.kind == RT_EVENT_TICK;

    rt_error why;
    rt_event_kind asked = event.kind;
    int32_t message_type = asked == RT_EVENT_MESSAGE ? screen_message(room, &event, &why) : -1;
    journal(room, event, dropped);
    rt_watch_room(room, room->events++);
    room->muted = dropped;
    run(room, &event, message_type);
    room->muted = false;
    if (rt_keeps_ledger(room))
        rt_minute_event_end(room, event.kind);
    return event.kind == asked;
}

bool rt_replay_journal(rt_room *room, rt_bytes journal)
{
    rt_reader in = rt_reader_of(journal);
    room->replaying = true;
    while (rt_bits_left(&in) > 0) {
        rt_event event = rt_journal_read(&in);
        rt_reader_require(&in, rt_reader_ok(&in) && rt_room_apply(room, event));
    }
    room->replaying = false;
    return rt_reader_ok(&in);
}
