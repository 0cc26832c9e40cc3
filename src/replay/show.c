#include "replay/show.h"

#include "base/text.h"
#include "link/units.h"
#include "sync/snapshot.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    TICKLESS_FRAME_HZ = 30,
    MOST_LATE_US = 250000,
    MAX_UNIT_BYTES = 16384,
    MAX_BACKLOG_BYTES = 1 << 20,
    HOLD_MS = 3600000,
};

struct rt_watcher {
    rt_show *show;
    rt_link link;
    rt_viewer viewer;
    rt_queue posts; /* as blobs, until the frame that they follow */
    rt_seat seat;   /* RT_NO_SEAT until it has joined */
    bool dismissed;
};

struct rt_show {
    rt_playback playback;
    RT_ARRAY(rt_watcher *) watchers;
    bool playing, seeking, at_end;
    double speed;
    rt_seat seat;
    uint64_t now_us;
    double frame_due_us;
    uint32_t frames;
    double room_ms; /* how far a room without a tick has been played */

    /* What frames are made from: the room, with the frames' tick, with every teleport since the
     * last frame, and with one more seat, which sees everything. */
    rt_room shown;
    rt_pool *pools;
    rt_seat_state *seats;
    rt_arena arena;
    rt_encoder encoder;
    rt_snapshot snapshot;
    uint32_t restores;
    rt_schema *unpredicted;
    rt_writer body;
};

static rt_seat all_seeing_seat(const rt_show *show)
{
    return (rt_seat)show->shown.schema->max_seats;
}

static bool is_seated(const rt_watcher *watcher)
{
    return watcher->seat != RT_NO_SEAT && !watcher->dismissed;
}

static void dismiss(rt_watcher *watcher, rt_reason reason, const char *detail)
{
    watcher->dismissed = true;
    rt_put_close(&watcher->link, reason, detail);
}

/* ---- The stage ---- */

static uint32_t count_enum_values(const rt_schema *schema)
{
    uint32_t count = 0;
    for (uint32_t i = 0; i < schema->named.count; i++)
        count += schema->named.items[i]->highest;
    return count;
}

/* A client predicts only what the server's schema says is `predicted`. The word may be a name too,
 * and then the schema does not survive its loss. */
static rt_schema *without_prediction(const rt_schema *schema)
{
    static const char word[] = " predicted";
    rt_error error;
    rt_schema *plain = rt_schema_parse(rt_bytes_of_text(schema->text), "schema", &error);
    for (const char *found = plain->text; (found = strstr(found, word));) {
        size_t at = (size_t)(found - plain->text);
        found += strlen(word);
        if (!strchr(" ;}\n", *found))
            continue;
        char *text = rt_duplicate(plain->text, strlen(plain->text));
        memset(text + at, ' ', strlen(word));
        rt_schema *trial = rt_schema_parse(rt_bytes_of_text(text), "schema", &error);
        free(text);
        if (trial && count_enum_values(trial) == count_enum_values(plain)) {
            rt_schema_destroy(plain);
            plain = trial;
            found = plain->text;
        } else {
            rt_schema_destroy(trial);
        }
    }
    return plain;
}

static void forget_frames(rt_show *show)
{
    for (uint32_t i = 0; i < show->watchers.count; i++)
        rt_viewer_reset(&show->snapshot, &show->watchers.items[i]->viewer);
    rt_snapshot_free(&show->snapshot);
}

static void strike_stage(rt_show *show)
{
    forget_frames(show);
    rt_encoder_free(&show->encoder);
    rt_schema_destroy(show->unpredicted);
    rt_arena_free(&show->arena);
    show->arena = (rt_arena){0};
}

static void build_stage(rt_show *show)
{
    const rt_room *room = show->playback.room;
    const rt_schema *schema = room->schema;
    show->shown = *room;
    show->seats = RT_ARENA_NEW(&show->arena, rt_seat_state, schema->max_seats + 1);
    show->pools = RT_ARENA_NEW(&show->arena, rt_pool, schema->entities.count);
    for (uint32_t type = 0; type < schema->entities.count; type++)
        show->pools[type].teleported =
            RT_ARENA_NEW(&show->arena, uint64_t, room->pools[type].words);
    show->unpredicted = without_prediction(schema);
    show->restores = show->playback.restores;
    rt_encoder_init(&show->encoder, room->rules);
    rt_snapshot_init(&show->snapshot, &show->encoder, &show->shown);
}

/* Everybody's next frame is a first one. */
static void restart_frames(rt_show *show)
{
    const rt_room *room = show->playback.room;
    show->restores = show->playback.restores;
    show->room_ms = (double)room->time_ms;
    if (room->rules == show->shown.rules) {
        forget_frames(show);
        show->shown = *room;
        rt_snapshot_init(&show->snapshot, &show->encoder, &show->shown);
        return;
    }
    for (uint32_t i = 0; room->schema->hash != show->shown.schema->hash && i < show->watchers.count;
         i++)
        if (is_seated(show->watchers.items[i]))
            dismiss(show->watchers.items[i], RT_REASON_INCOMPATIBLE,
                    "the game's schema changed here");
    strike_stage(show);
    build_stage(show);
}

/* ---- Playing ---- */

static void take_post(void *context, rt_to to, rt_bytes post)
{
    rt_show *show = context;
    for (uint32_t i = 0; !show->seeking && i < show->watchers.count; i++) {
        rt_watcher *watcher = show->watchers.items[i];
        if (is_seated(watcher) && rt_queue_size(&watcher->posts) < MAX_BACKLOG_BYTES &&
            (watcher->seat == all_seeing_seat(show)
                 ? to.kind != RT_TO_SEAT
                 : rt_is_addressed(show->playback.room, to, watcher->seat)))
            rt_queue_push_blob(&watcher->posts, (rt_bytes){0}, post);
    }
}

static void gather_teleports(rt_show *show)
{
    const rt_room *room = show->playback.room;
    for (uint32_t type = 0; type < room->schema->entities.count; type++)
        for (uint32_t word = 0; word < room->pools[type].words; word++)
            show->pools[type].teleported[word] |= room->pools[type].teleported[word];
}

static void play_one_frame(rt_show *show)
{
    double speed = fmax(show->speed, 1);
    show->room_ms += speed * 1000 / TICKLESS_FRAME_HZ;
    rt_event next;
    for (uint32_t ticks = 0; ticks < speed; ticks += next.kind == RT_EVENT_TICK) {
        show->at_end = !rt_playback_peek(&show->playback, &next);
        if (show->playback.room && show->restores != show->playback.restores)
            restart_frames(show);
        next.kind &= ~RT_EVENT_DROPPED;
        if (show->at_end || (next.kind == RT_EVENT_TIME && (double)next.number > show->room_ms))
            break;
        rt_playback_step(&show->playback);
        if (next.kind == RT_EVENT_TICK)
            gather_teleports(show);
    }
    show->playing = !show->at_end;
}

static void capture(rt_show *show)
{
    const rt_room *room = show->playback.room;
    show->shown = *room;
    show->shown.tick = show->frames;
    show->shown.pools = show->pools;
    show->shown.seats = show->seats;
    for (uint32_t type = 0; type < room->schema->entities.count; type++) {
        uint64_t *teleported = show->pools[type].teleported;
        show->pools[type] = room->pools[type];
        show->pools[type].teleported = teleported;
    }
    rt_snapshot_capture(&show->snapshot);
    for (uint32_t type = 0; type < room->schema->entities.count; type++)
        memset(show->pools[type].teleported, 0, room->pools[type].words * sizeof(uint64_t));
}

static void put_frame(rt_show *show, rt_watcher *watcher)
{
    const rt_seat_state *seats = show->playback.room->seats;
    bool is_taken =
        watcher->seat != all_seeing_seat(show) && seats[watcher->seat].occupant != RT_NOBODY;
    show->seats[watcher->seat] =
        is_taken ? seats[watcher->seat]
                 : (rt_seat_state){.team = RT_NO_TEAM, .visible = show->snapshot.alive};
    if (rt_link_unsent_bytes(&watcher->link) > MAX_BACKLOG_BYTES) {
        rt_frame_skip(&show->snapshot, &watcher->viewer);
        return;
    }
    show->body.bits = 0;
    if (rt_frame_write(&show->body, &show->snapshot, &watcher->viewer, watcher->seat, UINT32_MAX))
        rt_link_put(&watcher->link, RT_UNIT_FRAME, rt_written(&show->body));
    /* Loose posts have no numbers, which a seek would upset; a stream loses none of them. */
    for (size_t at = 0; at < rt_queue_size(&watcher->posts);)
        rt_link_put(&watcher->link, RT_UNIT_LOOSE_POST, rt_queue_blob(&watcher->posts, &at));
    rt_queue_clear(&watcher->posts);
}

static void run_frame(rt_show *show)
{
    bool is_watched = false;
    for (uint32_t i = 0; i < show->watchers.count; i++)
        is_watched |= is_seated(show->watchers.items[i]);
    if (is_watched && show->playing)
        play_one_frame(show);
    if (!is_watched || !show->playback.room)
        return;
    capture(show);
    for (uint32_t i = 0; i < show->watchers.count; i++)
        if (is_seated(show->watchers.items[i]))
            put_frame(show, show->watchers.items[i]);
}

static double pace(const rt_show *show)
{
    return fmin(show->speed, 1);
}

static void count_frame(rt_show *show)
{
    uint32_t hz = show->shown.schema->tick_hz;
    show->frame_due_us += 1e6 / (hz ? hz : TICKLESS_FRAME_HZ);
    show->frames++;
}

uint64_t rt_show_advance(rt_show *show, uint64_t elapsed_us)
{
    show->now_us += (uint64_t)((double)elapsed_us * pace(show));
    double now_us = (double)show->now_us;
    /* After a long seek, what was missed is not made up for. */
    if (now_us > show->frame_due_us + MOST_LATE_US && show->playback.room) {
        while (show->frame_due_us + MOST_LATE_US < now_us)
            count_frame(show);
        restart_frames(show);
    }
    while (show->frame_due_us <= now_us) {
        count_frame(show);
        run_frame(show);
    }
    return (uint64_t)ceil((show->frame_due_us - now_us) / pace(show));
}

static void seek(rt_show *show, uint32_t tick)
{
    show->seeking = true;
    show->at_end = !rt_playback_seek(&show->playback, tick);
    show->seeking = false;
    for (uint32_t i = 0; i < show->watchers.count; i++)
        rt_queue_clear(&show->watchers.items[i]->posts);
    if (show->playback.room)
        restart_frames(show);
}

void rt_show_command(rt_show *show, const json_t *command)
{
    const json_t *tick = json_object_get(command, "tick");
    const json_t *playing = json_object_get(command, "playing");
    const json_t *seat = json_object_get(command, "seat");
    double speed = json_number_value(json_object_get(command, "speed"));
    if (json_is_number(tick))
        seek(show, (uint32_t)fmin(fmax(json_number_value(tick), 0), UINT32_MAX));
    if (json_is_true(playing) && show->at_end)
        seek(show, show->playback.replay->first_tick);
    if (json_is_boolean(playing))
        show->playing = json_is_true(playing);
    if (speed >= 0.25 && speed <= 8)
        show->speed = exp2(round(log2(speed)));
    if (json_is_integer(seat) && json_integer_value(seat) >= RT_NO_SEAT &&
        json_integer_value(seat) < all_seeing_seat(show))
        show->seat = (rt_seat)json_integer_value(seat);
}

json_t *rt_show_status(const rt_show *show)
{
    const rt_replay *replay = show->playback.replay;
    const rt_room *room = show->playback.room;
    json_t *seats = json_array();
    for (uint32_t seat = 0; room && seat < room->schema->max_seats; seat++)
        if (room->seats[seat].occupant != RT_NOBODY)
            json_array_append_new(seats, json_pack("{si ss sb}", "seat", (int)seat, "name",
                                                   room->seats[seat].name, "bot",
                                                   room->seats[seat].occupant == RT_BOT));
    char schema[20];
    snprintf(schema, sizeof schema, "%016" PRIx64, show->shown.schema->hash);
    const char *ending = show->playback.failed   ? show->playback.error.text
                         : replay->ends_in_fault ? "The next event crashed or hung the game."
                         : replay->is_cut        ? "The file is truncated here."
                                                 : "";
    return json_pack("{ss ss sI sI sI si sI sI sb sf sf si so ss}", "game", replay->game, "schema",
                     schema, "tick", (json_int_t)(room ? room->tick : 0), "firstTick",
                     (json_int_t)replay->first_tick, "lastTick", (json_int_t)replay->last_tick,
                     "tickHz", (int)replay->tick_hz, "ms", (json_int_t)(room ? room->time_ms : 0),
                     "lastMs", (json_int_t)replay->last_ms, "playing", show->playing, "speed",
                     show->speed, "pace", pace(show), "seat", show->seat, "seats", seats, "note",
                     show->at_end ? ending : "");
}

rt_show *rt_show_create(const rt_replay *replay, rt_rules *const *rules, rt_error *error)
{
    rt_show *show = RT_NEW(rt_show, 1);
    *show = (rt_show){.playback = {replay, rules, .hooks = {.post = take_post, .context = show}},
                      .playing = true,
                      .speed = 1,
                      .seat = RT_NO_SEAT};
    if (!rt_playback_seek(&show->playback, replay->first_tick)) {
        rt_fail(error, RT_ERROR_INVALID, "%s", show->playback.error.text);
        rt_playback_free(&show->playback);
        free(show);
        return NULL;
    }
    show->room_ms = (double)show->playback.room->time_ms;
    build_stage(show);
    return show;
}

void rt_show_destroy(rt_show *show)
{
    if (!show)
        return;
    strike_stage(show);
    rt_playback_free(&show->playback);
    free((void *)show->watchers.items);
    free(show->body.data);
    free(show);
}

/* ---- Watchers ---- */

rt_watcher *rt_watcher_create(rt_show *show)
{
    rt_watcher *watcher = RT_NEW(rt_watcher, 1);
    *watcher = (rt_watcher){.show = show, .seat = RT_NO_SEAT};
    rt_link_init(&watcher->link, false, MAX_UNIT_BYTES, show->now_us);
    watcher->link.report_now = false; /* the client speaks first */
    RT_APPEND(show->watchers) = watcher;
    return watcher;
}

void rt_watcher_destroy(rt_watcher *watcher)
{
    rt_show *show = watcher->show;
    for (uint32_t i = 0; i < show->watchers.count; i++)
        if (show->watchers.items[i] == watcher)
            show->watchers.items[i] = show->watchers.items[--show->watchers.count];
    rt_viewer_reset(&show->snapshot, &watcher->viewer);
    rt_link_free(&watcher->link);
    free(watcher->posts.data);
    free(watcher);
}

static void seat_watcher(rt_watcher *watcher, const rt_join *join)
{
    rt_show *show = watcher->show;
    const rt_room *room = show->playback.room;
    /* A ticket holds only its seat, which a client that lost its connection must have again. */
    uint32_t seat = (uint32_t)show->seat;
    if (join->turn && join->ticket.size == RT_TICKET_BYTES)
        memcpy(&seat, join->ticket.data, sizeof seat);
    watcher->seat = (rt_seat)RT_MIN(seat, room->schema->max_seats);

    const rt_type *options = room->schema->options;
    show->body.bits = 0;
    for (const rt_leaf *leaf = options->leaves; leaf < options->leaves + options->leaf_count;
         leaf++) {
        const void *values =
            leaf->audience == RT_AUDIENCE_SERVER ? options->initial : room->options;
        rt_value_write(&show->body, leaf->type, rt_at(values, leaf->offset), RT_EXACT);
    }
    const rt_schema *schema = show->unpredicted;
    rt_seated seated = {.room = show->playback.replay->room,
                        .seat = watcher->seat,
                        .turn = 0, /* which tells the client that the seat is not its own */
                        .hold_ms = HOLD_MS,
                        .schema =
                            rt_bytes_of_text(join->schema_hash == schema->hash ? "" : schema->text),
                        .options = rt_written(&show->body)};
    memcpy(seated.ticket, &watcher->seat, sizeof watcher->seat);
    rt_link_set_tick(&watcher->link, schema->tick_hz);
    rt_put_seated(&watcher->link, &seated);
}

static bool take_unit(void *context, const rt_unit *unit)
{
    rt_watcher *watcher = context;
    rt_show *show = watcher->show;
    rt_join join;
    if (unit->kind == RT_UNIT_RESYNC)
        rt_viewer_reset(&show->snapshot, &watcher->viewer);
    if (watcher->seat != RT_NO_SEAT || watcher->dismissed)
        return unit->kind != RT_UNIT_CLOSE;
    if (unit->kind != RT_UNIT_JOIN || !rt_read_join(unit->body, &join) || !show->playback.room)
        return false;
    if (join.version != RT_PROTOCOL_VERSION)
        dismiss(watcher, RT_REASON_INCOMPATIBLE, "the server speaks another protocol version");
    else if (*join.game && strcmp(join.game, show->playback.replay->game) != 0)
        dismiss(watcher, RT_REASON_UNKNOWN_GAME, "this is a replay of another game");
    else
        seat_watcher(watcher, &join);
    return true;
}

bool rt_watcher_receive(rt_watcher *watcher, rt_bytes bytes)
{
    return rt_link_receive(&watcher->link, bytes, watcher->show->now_us, take_unit, watcher);
}

rt_bytes rt_watcher_pending(rt_watcher *watcher)
{
    return rt_link_pending(&watcher->link, RT_MAX_WEBSOCKET_WRITE_BYTES, watcher->show->now_us);
}

void rt_watcher_sent(rt_watcher *watcher, size_t size)
{
    rt_link_sent(&watcher->link, size, watcher->show->now_us);
}
