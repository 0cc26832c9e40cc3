/* Running a room in time: its ticks, its timers, its held seats, and the frames after each change.
 *
 * A period is cut into slices on a grid that all rooms of one rate share. Each room ticks in one
 * of them, so the host wakes a few times a period however many rooms there are, and no tick's time
 * depends on the one before it. */
#include "server/hosting.h"

#include <stdio.h>
#include <stdlib.h>

enum { SLICES = 4, MAX_CATCH_UP_US = 250000 };

static uint64_t slice_time_us(uint64_t slice, uint32_t tick_hz)
{
    return slice * (1000000 / SLICES) / tick_hz;
}

static void plan_tick(rt_hosted_room *hosted, uint64_t slice)
{
    hosted->next_slice = slice;
    hosted->tick_due_us = slice_time_us(slice, hosted->room->schema->tick_hz);
}

static void list(rt_hosted_room *hosted, bool closed)
{
    const rt_room *room = hosted->room;
    rt_host *host = hosted->host;
    rt_listing listing = hosted->entry.listing;
    listing.players = (uint16_t)(room->players - room->bots);
    listing.bots = (uint16_t)room->bots;
    listing.spectators = (uint16_t)room->spectators;
    listing.locked = room->locked;
    listing.closed = closed;
    listing.open[0] =
        !room->close_detail && !room->locked && listing.players < room->schema->max_seats;
    listing.open[1] = !room->close_detail && room->spectators < room->schema->spectators;
    if (hosted->entry.by_id.key && memcmp(&listing, &hosted->entry.listing, sizeof listing) == 0)
        return;
    rt_directory_set(&host->directory, &hosted->entry, &listing);
    if (host->desc.io.list_room)
        host->desc.io.list_room(host->desc.io.context, &listing);
}

static void schedule(rt_hosted_room *hosted)
{
    const rt_room *room = hosted->room;
    uint64_t due = RT_MIN(hosted->tick_due_us, hosted->hold_ends_us);
    uint64_t timer_ms = rt_heap_next_due(&room->timers.heap);
    if (room->schema->tick_hz == 0 && timer_ms != RT_NEVER)
        due = RT_MIN(due, hosted->born_us + timer_ms * 1000);
    if (hosted->changed)
        due = hosted->host->now_us;
    if (!hosted->alarm.place || due != hosted->alarm.due)
        rt_heap_set(&hosted->host->room_alarms, &hosted->alarm, due);
}

static void on_unseat(void *context, rt_seat seat, rt_reason reason, const char *detail)
{
    rt_hosted_room *hosted = context;
    rt_host *host = hosted->host;
    rt_seat_state *state = &hosted->room->seats[seat];
    rt_peer *peer = hosted->seats[seat].peer;
    if (peer) {
        if (reason != RT_REASON_TOO_SLOW)
            rt_mail_feed_all(&state->outbox, &peer->link);
        rt_peer_dismiss(peer, reason, detail);
    }
    if (reason != RT_REASON_TIMEOUT && reason != RT_REASON_LEFT)
        host->departures[host->departure_count++ % RT_REMEMBERED_DEPARTURES] =
            (rt_departure){hosted->entry.listing.id, state->serial, reason};
    free(hosted->seats[seat].spent_us);
    hosted->seats[seat] = (rt_hosted_seat){0};
}

static void on_log(void *context, const char *text)
{
    const rt_hosted_room *hosted = context;
    const rt_host_io *io = &hosted->host->desc.io;
    char line[1200];
    snprintf(line, sizeof line, "%s room %llu: %s", hosted->game->rules->schema->game,
             (unsigned long long)hosted->entry.listing.id, text);
    if (io->log)
        io->log(io->context, line);
}

rt_hosted_room *rt_hosted_room_create(rt_host *host, rt_hosted_game *game, const void *options)
{
    const rt_schema *schema = game->rules->schema;
    /* The id, which is public and fits a JavaScript number, tells nothing of the seed. */
    uint64_t drawn[2];
    do {
        host->rooms_made++;
        rt_sign(host->desc.seed, 'S', RT_BYTES_OF(host->rooms_made), (uint8_t *)drawn);
        drawn[0] >>= 16;
    } while (drawn[0] == 0 || rt_directory_find(&host->directory, drawn[0]));

    rt_hosted_room *hosted = RT_NEW(rt_hosted_room, 1);
    *hosted = (rt_hosted_room){.host = host, .game = game, .born_us = host->now_us};
    hosted->tick_due_us = hosted->hold_ends_us = RT_NEVER;
    hosted->alarm.order = (uint32_t)host->rooms_made;
    hosted->entry.listing =
        (rt_listing){.id = drawn[0], .game = game->number, .seats = (uint16_t)schema->max_seats};
    hosted->entry.listing.options_hash = rt_options_hash(host, schema->options, options);
    hosted->seats = RT_NEW(rt_hosted_seat, rt_all_seats(schema));
    hosted->room = rt_room_create(game->rules, drawn[1], options,
                                  (rt_room_hooks){on_unseat, on_log, hosted, NULL, 0});
    rt_snapshot_init(&hosted->snapshot, &game->encoder, hosted->room);
    if (schema->tick_hz) {
        uint64_t slice = host->now_us * schema->tick_hz / (1000000 / SLICES) + 1;
        plan_tick(hosted, slice + (host->rooms_made - slice) % SLICES);
    }
    host->stats->rooms++;
    list(hosted, false);
    schedule(hosted);
    return hosted;
}

void rt_hosted_room_close(rt_hosted_room *hosted, rt_reason reason)
{
    rt_host *host = hosted->host;
    rt_room_apply(hosted->room, (rt_event){.kind = RT_EVENT_CLOSE, .number = reason});
    list(hosted, true);
    rt_heap_set(&host->room_alarms, &hosted->alarm, RT_NEVER);
    host->stats->rooms--;
    rt_snapshot_free(&hosted->snapshot);
    rt_room_destroy(hosted->room);
    free(hosted->seats);
    free(hosted);
}

/* Tells a room without a tick the time, up to but not including `before_ms`. */
static void pass_time(rt_hosted_room *hosted, uint64_t before_ms)
{
    uint64_t age_ms = RT_MIN((hosted->host->now_us - hosted->born_us) / 1000, before_ms - 1);
    if (age_ms > hosted->room->time_ms)
        rt_room_apply(hosted->room, (rt_event){.kind = RT_EVENT_TIME, .number = age_ms});
}

void rt_hosted_room_wake(rt_hosted_room *hosted)
{
    hosted->changed = hosted->room->schema->tick_hz == 0;
    schedule(hosted);
}

bool rt_hosted_room_apply(rt_hosted_room *hosted, rt_event event)
{
    /* A timer that is due has its own turn next: run here, it could undo what the caller checked.
     */
    if (hosted->room->schema->tick_hz == 0)
        pass_time(hosted, rt_heap_next_due(&hosted->room->timers.heap));
    bool applied = rt_room_apply(hosted->room, event);
    list(hosted, false);
    rt_hosted_room_wake(hosted);
    return applied;
}

void rt_hosted_room_hold(rt_hosted_room *hosted, rt_seat seat)
{
    uint64_t until_us = hosted->host->now_us + (uint64_t)hosted->room->hold_ms * 1000;
    hosted->seats[seat].held_until_us = until_us;
    hosted->hold_ends_us = RT_MIN(hosted->hold_ends_us, until_us);
    rt_hosted_room_apply(hosted, (rt_event){.kind = RT_EVENT_AWAY, .seat = seat});
}

static void end_holds(rt_hosted_room *hosted)
{
    hosted->hold_ends_us = RT_NEVER;
    for (rt_seat seat = 0; seat < (rt_seat)rt_all_seats(hosted->room->schema); seat++) {
        if (!hosted->room->seats[seat].away)
            continue;
        if (hosted->seats[seat].held_until_us <= hosted->host->now_us)
            rt_hosted_room_apply(hosted, (rt_event){RT_EVENT_LEAVE, seat, RT_REASON_TIMEOUT, {0}});
        else
            hosted->hold_ends_us = RT_MIN(hosted->hold_ends_us, hosted->seats[seat].held_until_us);
    }
}

static void count_lateness(rt_host_stats *stats, uint64_t late_us)
{
    uint32_t bucket = 0;
    while (bucket < RT_LATENESS_BUCKETS - 1 && late_us > rt_lateness_bounds_us[bucket])
        bucket++;
    stats->lateness[bucket]++;
    stats->lateness_sum_us += late_us;
    stats->ticks++;
}

static void tick(rt_hosted_room *hosted)
{
    const rt_schema *schema = hosted->room->schema;
    rt_host *host = hosted->host;
    uint64_t late_us = host->now_us - hosted->tick_due_us;
    uint64_t skipped =
        late_us > MAX_CATCH_UP_US ? (late_us - MAX_CATCH_UP_US) * schema->tick_hz / 1000000 : 0;
    count_lateness(host->stats, late_us);
    host->stats->skipped_ticks += skipped;
    plan_tick(hosted, hosted->next_slice + SLICES * (1 + skipped));

    for (uint32_t seat = 0; seat < schema->max_seats; seat++)
        if (hosted->seats[seat].peer)
            rt_peer_apply_inputs(hosted->seats[seat].peer);
    rt_room_apply(hosted->room, (rt_event){.kind = RT_EVENT_TICK});
    rt_hash_predictions(hosted);
}

static void for_each_peer(rt_hosted_room *hosted, void (*visit)(rt_peer *peer))
{
    const rt_hosted_seat *seats = hosted->seats;
    uint32_t count = rt_all_seats(hosted->room->schema);
    for (uint32_t seat = 0; seat < count; seat++) {
        if (seat + 2 < count)
            rt_prefetch(seats[seat + 2].peer, sizeof(rt_peer));
        if (seat + 1 < count && seats[seat + 1].peer)
            rt_peer_prefetch(seats[seat + 1].peer);
        if (seats[seat].peer)
            visit(seats[seat].peer);
    }
}

/* No event may run between the capture and the last frame. All frames are made before any is sent,
 * as the kernel's work would push the encoder's tables out of the cache. */
static void send_frames(rt_hosted_room *hosted)
{
    rt_seat seats = (rt_seat)rt_all_seats(hosted->room->schema);
    hosted->changed = false;
    rt_snapshot_capture(&hosted->snapshot);
    for_each_peer(hosted, rt_peer_put_frame);
    for_each_peer(hosted, rt_peer_flush);
    for (rt_seat seat = 0; seat < seats; seat++)
        if (hosted->room->seats[seat].overflowed)
            rt_hosted_room_apply(hosted, (rt_event){RT_EVENT_LEAVE, seat, RT_REASON_TOO_SLOW, {0}});
}

void rt_hosted_room_serve(rt_hosted_room *hosted)
{
    rt_room *room = hosted->room;
    uint64_t now_us = hosted->host->now_us;
    if (now_us >= hosted->hold_ends_us)
        end_holds(hosted);
    bool has_news = hosted->changed;
    if (now_us >= hosted->tick_due_us) {
        tick(hosted);
        has_news = true;
    } else if (room->schema->tick_hz == 0) {
        uint32_t events = room->tick;
        pass_time(hosted, RT_NEVER);
        has_news |= room->tick != events;
    }
    if (has_news)
        send_frames(hosted);
    if (rt_room_needs_checkpoint(room))
        rt_room_checkpoint(room);
    if (has_news && room->close_detail) {
        rt_hosted_room_close(hosted, RT_REASON_ROOM_CLOSED);
        return;
    }
    list(hosted, false);
    schedule(hosted);
}
