/* Running a room in time: its ticks, its timers, its held seats, and the frames after each change.
 *
 * A period is cut into slices on a grid that all rooms of one rate share. Each room ticks in one
 * of them, so a few rooms share each of the host's wake-ups, and no tick's time depends on the one
 * before it. */
#include "server/hosting.h"

#include "room/facts.h"
#include "room/minutes.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    SLICES = RT_SLICES,
    SLICES_AT_ONCE = 4,
    ROOMS_BEFORE_MORE_SLICES = 4,
    FACTS_PER_S = 2,
    MAX_CATCH_UP_US = 250000,
    REDIAL_WITHIN_US = 5000000, /* after a handover, or else the seat is away */
    FIRST_JOIN_WITHIN_US = 15000000,
};

static uint64_t slice_time_us(uint64_t slice, uint32_t tick_hz)
{
    return slice * (1000000 / SLICES) / tick_hz;
}

static void plan_tick(rt_hosted_room *hosted, uint64_t slice)
{
    hosted->next_slice = slice;
    hosted->tick_due_us = slice_time_us(slice, hosted->room->schema->tick_hz);
}

/* Four slices are filled in turn, and then the four that lie between those, and so on. So a few
 * rooms need few wake-ups, and of very many none waits for a long line of others. */
static uint32_t choose_slice(const rt_host *host)
{
    uint32_t best = 0;
    uint32_t best_rank = UINT32_MAX;
    for (uint32_t turn = 0; turn < SLICES; turn++) {
        uint32_t slice = 0;
        for (uint32_t bit = 1; bit < SLICES; bit *= 2)
            slice = 2 * slice + (turn / bit) % 2;
        uint32_t rooms = host->rooms_by_slice[slice];
        uint32_t round = rooms / ROOMS_BEFORE_MORE_SLICES * SLICES + turn / SLICES_AT_ONCE;
        uint32_t rank = round * ROOMS_BEFORE_MORE_SLICES + rooms % ROOMS_BEFORE_MORE_SLICES;
        best = rank < best_rank ? slice : best;
        best_rank = RT_MIN(rank, best_rank);
    }
    return best;
}

static void count_deeds(rt_host_stats *stats, rt_deed_counts *counts)
{
    stats->foreign_writes += counts->foreign;
    stats->stale_writes += counts->stale;
    stats->invalid_writes += counts->invalid;
    stats->vetoed_writes += counts->vetoed;
    stats->host_changes += counts->host_changes;
    *counts = (rt_deed_counts){0};
}

static void list(rt_hosted_room *hosted, bool counts_teams)
{
    const rt_room *room = hosted->room;
    rt_tell_asks(hosted);
    if (room->schema->has_host)
        count_deeds(hosted->host->stats, &hosted->room->deed_counts);
    rt_listing listing = {.id = hosted->by_id.key, .locked = room->locked, .closed = room->closed};
    listing.players = (uint16_t)(room->players - room->bots);
    listing.bots = (uint16_t)room->bots;
    listing.spectators = (uint16_t)room->spectators;
    listing.open[0] = rt_room_takes_players(room);
    if (!counts_teams)
        memcpy(listing.team_people, hosted->listed.team_people, sizeof listing.team_people);
    for (uint32_t seat = 0; counts_teams && room->schema->teams && seat < room->schema->max_seats;
         seat++)
        if (room->seats[seat].occupant == RT_PERSON &&
            (uint32_t)room->seats[seat].team < RT_MAX_PLANNED_TEAMS)
            listing.team_people[room->seats[seat].team]++;
    listing.open[1] = !room->close_detail;
    if (memcmp(&listing, &hosted->listed, sizeof listing) == 0)
        return;
    hosted->listed = listing;
    rt_host_tell(hosted->host,
                 (rt_memo){RT_MEMO_LISTING, .room = listing.id, .body = RT_BYTES_OF(listing)});
}

void rt_hosted_room_list(rt_hosted_room *hosted)
{
    list(hosted, true);
}

void rt_tell_facts(rt_hosted_room *hosted)
{
    if (!hosted->room->schema->has_listed_fields)
        return;
    rt_writer *facts = &hosted->host->body;
    facts->bits = 0;
    rt_write_facts(facts, hosted->room);
    uint64_t hash = rt_hash(hosted->game->code, rt_written(facts));
    if (hash != hosted->facts_hash)
        rt_host_tell(hosted->host, (rt_memo){RT_MEMO_FACTS, .room = hosted->by_id.key,
                                             .key = hosted->game->code, .body = rt_written(facts)});
    hosted->facts_hash = hash;
}

static void schedule(rt_hosted_room *hosted)
{
    const rt_room *room = hosted->room;
    uint64_t due = RT_MIN(hosted->tick_due_us, hosted->hold_ends_us);
    uint64_t timer_ms = rt_heap_next_due(&room->timers.heap);
    timer_ms = RT_MIN(timer_ms, rt_minutes_due_ms(room));
    if (room->schema->tick_hz == 0 && timer_ms != RT_NEVER)
        due = RT_MIN(due, hosted->born_us + timer_ms * 1000);
    uint64_t world_us = rt_world_due_us(hosted);
    due = RT_MIN(due, world_us);
    if (hosted->changed)
        due = hosted->host->now_us;
    if (!hosted->alarm.place || due != hosted->alarm.due)
        rt_heap_set(&hosted->host->room_alarms, &hosted->alarm, due);
}

static void on_unseat(void *context, rt_seat seat, rt_reason reason, const char *detail)
{
    rt_hosted_room *hosted = context;
    rt_seat_state *state = &hosted->room->seats[seat];
    rt_peer *peer = hosted->seats[seat].peer;
    if (peer) {
        if (reason != RT_REASON_TOO_SLOW)
            rt_mail_feed_all(&state->outbox, &peer->link);
        rt_peer_dismiss(peer, reason, detail);
    }
    free(hosted->seats[seat].spent_us);
    hosted->seats[seat] = (rt_hosted_seat){0};
}

static void on_departure(void *context, uint32_t stay, rt_reason reason)
{
    const rt_hosted_room *hosted = context;
    if (reason != RT_REASON_TIMEOUT && reason != RT_REASON_LEFT)
        rt_host_tell(hosted->host, (rt_memo){RT_MEMO_DEPARTED, .room = hosted->by_id.key,
                                             .key = stay, .number = reason});
}

static void on_log(void *context, const char *text)
{
    const rt_hosted_room *hosted = context;
    const rt_host_io *io = &hosted->host->desc.io;
    char line[1200];
    snprintf(line, sizeof line, "%s room %llu: %s", hosted->game->rules->schema->game,
             (unsigned long long)hosted->by_id.key, text);
    io->log(io->context, line);
}

rt_room_hooks rt_hooks_of(rt_hosted_room *hosted)
{
    return (rt_room_hooks){on_unseat,
                           on_log,
                           hosted,
                           .journal = rt_keep_journal,
                           .id = hosted->by_id.key,
                           .departure = on_departure};
}

rt_hosted_room *rt_hosted_room_create(rt_host *host, uint64_t id, rt_hosted_game *game)
{
    rt_hosted_room *hosted = RT_NEW(rt_hosted_room, 1);
    *hosted =
        (rt_hosted_room){.by_id.key = id, .host = host, .game = game, .saved_us = host->now_us};
    hosted->alarm.order = (uint32_t)++host->rooms_made;
    rt_index_add(&host->rooms, &hosted->by_id);
    host->stats->rooms++;
    return hosted;
}

/* The slice of its tick 0, or the time of its birth, which may lie before the clock began. The
 * lowest bit keeps it from being 0. */
uint64_t rt_hosted_room_origin(const rt_hosted_room *hosted)
{
    const rt_room *room = hosted->room;
    return (room->schema->tick_hz ? hosted->next_slice - SLICES * (uint64_t)room->tick
                                  : hosted->born_us) *
               2 +
           1;
}

void rt_hosted_room_move_in(rt_hosted_room *hosted, rt_room *room, uint64_t origin)
{
    rt_host *host = hosted->host;
    uint32_t tick_hz = room->schema->tick_hz;
    uint64_t start = (uint64_t)((int64_t)origin >> 1);
    hosted->room = room;
    room->deed_counts = (rt_deed_counts){0}; /* its journal was counted when it first ran */
    hosted->seats = RT_NEW(rt_hosted_seat, rt_all_seats(room->schema));
    hosted->tick_due_us = hosted->hold_ends_us = RT_NEVER;
    hosted->born_us = origin ? start : host->now_us - room->time_ms * 1000;
    rt_snapshot_init(&hosted->snapshot, &hosted->game->encoder, room);
    uint64_t slice = host->now_us * tick_hz / (1000000 / SLICES) + 1;
    if (!tick_hz)
        return;
    plan_tick(hosted, origin ? start + SLICES * (uint64_t)room->tick
                             : slice + (choose_slice(host) - slice) % SLICES);
    host->rooms_by_slice[hosted->next_slice % SLICES]++;
}

static void set_absence(rt_hosted_room *hosted, rt_seat seat, uint64_t for_us)
{
    hosted->seats[seat].absent_until_us = hosted->host->now_us + for_us;
    hosted->hold_ends_us = RT_MIN(hosted->hold_ends_us, hosted->host->now_us + for_us);
}

void rt_hosted_room_await_clients(rt_hosted_room *hosted, uint64_t absent_ms)
{
    const rt_room *room = hosted->room;
    bool gave_up = absent_ms > room->hold_ms + RT_SILENCE_US / 1000ULL;
    for (rt_seat seat = 0; seat < (rt_seat)rt_all_seats(room->schema); seat++)
        if (room->seats[seat].occupant == RT_PERSON && gave_up)
            rt_room_apply(hosted->room, (rt_event){RT_EVENT_LEAVE, seat, RT_REASON_TIMEOUT, {0}});
        else if (room->seats[seat].occupant == RT_PERSON)
            set_absence(hosted, seat,
                        room->seats[seat].away ? room->hold_ms * 1000ULL : REDIAL_WITHIN_US);
    if (room->last_serial == 0)
        hosted->hold_ends_us = hosted->host->now_us + FIRST_JOIN_WITHIN_US;
    /* A room that closed just before its worker died has no tick left to end it. */
    if (room->closed)
        hosted->hold_ends_us = hosted->host->now_us;
    else
        rt_hosted_room_list(hosted);
}

void rt_hosted_room_move_out(rt_hosted_room *hosted)
{
    if (!hosted->room)
        return;
    if (hosted->room->schema->tick_hz)
        hosted->host->rooms_by_slice[hosted->next_slice % SLICES]--;
    for (uint32_t seat = 0; seat < rt_all_seats(hosted->room->schema); seat++)
        free(hosted->seats[seat].spent_us);
    free(hosted->seats);
    rt_snapshot_free(&hosted->snapshot);
    rt_room_destroy(hosted->room);
    hosted->room = NULL;
}

void rt_hosted_room_free(rt_hosted_room *hosted)
{
    rt_host *host = hosted->host;
    rt_hosted_room_move_out(hosted);
    rt_stop_keeping(hosted);
    rt_heap_set(&host->room_alarms, &hosted->alarm, RT_NEVER);
    rt_index_remove(&host->rooms, &hosted->by_id);
    host->stats->rooms--;
    free(hosted);
}

void rt_hosted_room_close(rt_hosted_room *hosted, rt_reason reason)
{
    rt_room_apply(hosted->room, (rt_event){.kind = RT_EVENT_CLOSE, .number = reason});
    if (hosted->recorded || hosted->host->desc.checks_determinism)
        rt_end_segments(hosted);
    rt_hosted_room_list(hosted);
    rt_hosted_room_free(hosted);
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

void rt_hosted_room_age(rt_hosted_room *hosted)
{
    /* A timer that is due has its own turn next: run here, it could undo what the caller checked.
     */
    if (hosted->room->schema->tick_hz == 0)
        pass_time(hosted, rt_heap_next_due(&hosted->room->timers.heap));
}

bool rt_hosted_room_apply(rt_hosted_room *hosted, rt_event event)
{
    rt_hosted_room_age(hosted);
    bool applied = rt_room_apply(hosted->room, event);
    /* Counting visits every seat, so what a message does to the teams waits for the room's turn. */
    list(hosted, event.kind == RT_EVENT_JOIN || event.kind == RT_EVENT_LEAVE);
    rt_hosted_room_wake(hosted);
    return applied;
}

void rt_hosted_room_hold(rt_hosted_room *hosted, rt_seat seat)
{
    set_absence(hosted, seat, hosted->room->hold_ms * 1000ULL);
    rt_hosted_room_apply(hosted, (rt_event){.kind = RT_EVENT_AWAY, .seat = seat});
}

static void end_holds(rt_hosted_room *hosted)
{
    hosted->hold_ends_us = RT_NEVER;
    for (rt_seat seat = 0; seat < (rt_seat)rt_all_seats(hosted->room->schema); seat++) {
        uint64_t until_us = hosted->seats[seat].absent_until_us;
        if (until_us > hosted->host->now_us)
            hosted->hold_ends_us = RT_MIN(hosted->hold_ends_us, until_us);
        else if (until_us && hosted->room->seats[seat].away)
            rt_hosted_room_apply(hosted, (rt_event){RT_EVENT_LEAVE, seat, RT_REASON_TIMEOUT, {0}});
        else if (until_us)
            rt_hosted_room_hold(hosted, seat);
    }
}

/* All of it has left the cache since the last tick. */
static void prefetch_peers(const rt_hosted_room *hosted)
{
    enum { MOST_SEATS = 32 }; /* of more, the first would be pushed out again */
    uint32_t count = RT_MIN(hosted->room->schema->max_seats, MOST_SEATS);
    for (uint32_t seat = 0; seat < count; seat++)
        rt_prefetch(hosted->seats[seat].peer, sizeof(rt_peer));
    rt_snapshot_prefetch(&hosted->snapshot);
    for (uint32_t seat = 0; seat < count; seat++)
        if (hosted->seats[seat].peer)
            rt_peer_prefetch(hosted->seats[seat].peer);
}

static void tick(rt_hosted_room *hosted)
{
    const rt_schema *schema = hosted->room->schema;
    rt_host *host = hosted->host;
    uint64_t late_us = host->now_us - hosted->tick_due_us;
    uint64_t skipped =
        late_us > MAX_CATCH_UP_US ? (late_us - MAX_CATCH_UP_US) * schema->tick_hz / 1000000 : 0;
    rt_observe(&host->stats->lateness_us, rt_tick_bounds_us, late_us);
    host->stats->ticks++;
    host->stats->skipped_ticks += skipped;
    plan_tick(hosted, hosted->next_slice + SLICES * (1 + skipped));

    prefetch_peers(hosted);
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
    bool makes_frames = visit == rt_peer_put_frame;
    for (uint32_t seat = 0; seat < count; seat++) {
        if (seat + 3 < count)
            rt_prefetch(seats[seat + 3].peer, sizeof(rt_peer));
        if (seat + 2 < count && seats[seat + 2].peer)
            rt_peer_prefetch(seats[seat + 2].peer);
        if (makes_frames && seat + 1 < count && seats[seat + 1].peer)
            rt_viewer_prefetch(&hosted->snapshot, &seats[seat + 1].peer->viewer, (rt_seat)seat + 1);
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
    if (now_us >= hosted->hold_ends_us && (room->last_serial == 0 || room->closed)) {
        rt_hosted_room_close(hosted, RT_REASON_ROOM_CLOSED);
        return;
    }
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

    if (has_news && room->close_detail) {
        rt_hosted_room_close(hosted, RT_REASON_ROOM_CLOSED);
        return;
    }
    if (has_news &&
        (room->tick == 1 || room->tick % RT_MAX(room->schema->tick_hz / FACTS_PER_S, 1) == 0))
        rt_tell_facts(hosted);
    rt_keep_up(hosted);
    rt_hosted_room_list(hosted);
    schedule(hosted);
}
