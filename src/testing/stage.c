/* A room under test: its life, its time and its storage. */
#include "testing/stage.h"

#include "room/deed.h"
#include "room/determinism.h"

#include <stdio.h>
#include <stdlib.h>

enum { MOST_ANSWERS_AT_ONCE = 4 * RT_MAX_ASKS };
/* Noon on Monday 1 January 2024, so that no short test crosses into another period of a board. */
static const uint64_t created_unix_ms = 1704110400000;

rt_test_stage *rt_stage_of(const rt_room *room)
{
    return room->hooks.context;
}

static void print_log(void *context, const char *line)
{
    (void)context;
    printf("log: %s\n", line);
}

static void take_last_posts(void *context, rt_seat seat, rt_reason reason, const char *detail)
{
    (void)reason, (void)detail;
    rt_stage_deliver(context, seat);
}

static void answer_ask(rt_test_stage *stage, uint32_t index)
{
    rt_room *room = stage->room;
    const rt_pending_ask *ask = rt_ask_at(&room->asks, index);
    uint64_t number = ask->number, unix_ms = created_unix_ms + room->time_ms;
    rt_store_request request;
    rt_store_rows rows = {0};
    rt_store_answer answer = {.status = RT_STORE_INVALID};
    rt_error error;
    if (!stage->store)
        stage->store = rt_store_open(&(rt_store_desc){0}, &error);
    RT_TEST_REQUIRE(stage->store, "%s", error.text);
    if (rt_store_read_request(ask->request, &request, &rows)) {
        request.once = (rt_once){0};
        answer.verb = request.verb;
        if (request.verb == RT_STORE_CALL) {
            answer.status = RT_STORE_FAILED;
            answer.value = rt_bytes_of_text("a test has no backend");
        } else if (rt_store_submit(stage->store, number, &request, unix_ms) == RT_STORE_OK) {
            rt_store_collect(stage->store, &number, &answer);
        }
    }
    rt_writer out = {0};
    rt_store_write_answer(&out, &answer);
    rt_room_apply(room, (rt_event){RT_EVENT_ANSWER, 0, number, rt_written(&out)});
    free(out.data);
    free(rows.items);
}

/* Without these, the host's role would pass to whoever joined or came back last. */
static void keep_host_lively(rt_room *room)
{
    static const uint8_t pulse[] = {RT_DEED_TAG, RT_DEED_PULSE};
    rt_seat host = room->schema->has_host ? rt_host_seat(room) : RT_NO_SEAT;
    if (host != RT_NO_SEAT && !room->seats[host].away && !room->close_detail &&
        (uint32_t)room->time_ms - room->seats[host].pulse_ms >= RT_QUIET_MS / 2)
        rt_room_apply(room, (rt_event){RT_EVENT_MESSAGE, host, 0, {pulse, sizeof pulse}});
}

static void follow_up(rt_test_stage *stage)
{
    rt_room *room = stage->room;
    rt_seat seats = (rt_seat)rt_all_seats(room->schema);
    for (rt_seat seat = 0; seat < seats; seat++)
        if (room->seats[seat].away && stage->seats[seat].hold_ends_ms <= room->time_ms)
            rt_room_apply(room, (rt_event){RT_EVENT_LEAVE, seat, RT_REASON_TIMEOUT, {0}});
    keep_host_lively(room);
    for (int i = 0; i < MOST_ANSWERS_AT_ONCE && !room->closed && rt_ask_count(&room->asks); i++)
        answer_ask(stage, 0);
    if (room->close_detail)
        rt_room_apply(room, (rt_event){.kind = RT_EVENT_CLOSE, .number = RT_REASON_ROOM_CLOSED});
    for (rt_seat seat = 0; seat < seats; seat++)
        rt_stage_deliver(stage, seat);
}

static void check_repeats(rt_room *room)
{
    rt_error difference;
    RT_TEST_REQUIRE(rt_room_is_repeatable(room, &difference), "the rules are not deterministic: %s",
                    difference.text);
    rt_room_checkpoint(room);
}

/* The test may have changed the room since the last call, and the second run must start there. */
static void begin_call(rt_test_stage *stage)
{
    rt_room_checkpoint(stage->room);
}

static void end_call(rt_test_stage *stage)
{
    rt_room *room = stage->room;
    check_repeats(room);
    /* The rules' `close` may ask too, and nobody hears the answers. */
    while (room->closed && stage->answered_at_close < rt_ask_count(&room->asks))
        answer_ask(stage, stage->answered_at_close++);
}

static void apply(rt_test_stage *stage, rt_event event)
{
    rt_room_apply(stage->room, event);
    follow_up(stage);
    if (rt_room_needs_checkpoint(stage->room))
        check_repeats(stage->room);
}

void rt_stage_play(rt_test_stage *stage, rt_event event)
{
    begin_call(stage);
    apply(stage, event);
    end_call(stage);
}

rt_room *rt_test_room(const rt_test_desc *desc)
{
    rt_game game = *desc->game;
    game.assets = desc->assets;
    rt_error error;
    rt_rules *rules = rt_rules_create(&game, &error);
    RT_TEST_REQUIRE(rules, "%s", error.text);
    const rt_schema *schema = rules->schema;
    rt_test_stage *stage = RT_NEW(rt_test_stage, 1);
    stage->rules = rules;
    stage->seats = RT_ARENA_NEW(&stage->given, rt_stage_seat, rt_all_seats(schema));
    if (desc->after) {
        stage->store = rt_stage_of(desc->after)->store;
        rt_stage_of(desc->after)->store = NULL;
        rt_test_destroy(desc->after);
    }

    void *options =
        rt_arena_keep(&stage->given, rt_duplicate(schema->options->initial, schema->options->size));
    RT_TEST_REQUIRE(!desc->options || rt_record_assign(schema->options, options, desc->options,
                                                       true, &error) == RT_OK,
                    "%s", error.text);
    rt_room_hooks hooks = {.unseat = take_last_posts, .log = print_log, .context = stage};
    stage->room = rt_room_prepare(rules, desc->seed, options, hooks);
    rt_charter charter = {.id = 1, .created_ms = created_unix_ms};
    rt_stage_play(stage, (rt_event){.kind = RT_EVENT_CREATE, .bytes = RT_BYTES_OF(charter)});
    return stage->room;
}

void rt_test_destroy(rt_room *room)
{
    rt_test_stage *stage = rt_stage_of(room);
    for (rt_seat seat = 0; seat < (rt_seat)rt_all_seats(room->schema); seat++)
        rt_stage_clear_inbox(stage, seat);
    rt_room_destroy(room);
    rt_rules_destroy(stage->rules);
    rt_store_close(stage->store);
    rt_arena_free(&stage->given);
    free(stage->bytes.data);
    free(stage);
}

void rt_test_ticks(rt_room *room, uint32_t count)
{
    RT_TEST_REQUIRE(room->schema->tick_hz, "the game has `tick none`; use rt_test_wait");
    rt_test_stage *stage = rt_stage_of(room);
    begin_call(stage);
    while (count-- > 0 && !room->closed)
        apply(stage, (rt_event){.kind = RT_EVENT_TICK});
    end_call(stage);
}

static uint64_t next_due_ms(const rt_test_stage *stage)
{
    const rt_room *room = stage->room;
    uint64_t due_ms = rt_heap_next_due(&room->timers.heap);
    for (rt_seat seat = 0; seat < (rt_seat)rt_all_seats(room->schema); seat++)
        if (room->seats[seat].away)
            due_ms = RT_MIN(due_ms, stage->seats[seat].hold_ends_ms);
    return RT_MAX(due_ms, room->time_ms);
}

void rt_test_wait(rt_room *room, uint32_t duration_ms)
{
    uint64_t tick_hz = room->schema->tick_hz;
    if (tick_hz) {
        rt_test_ticks(room, (uint32_t)((duration_ms * tick_hz + 999) / 1000));
        return;
    }
    rt_test_stage *stage = rt_stage_of(room);
    begin_call(stage);
    uint64_t end_ms = room->time_ms + duration_ms;
    do {
        uint64_t due_ms = next_due_ms(stage);
        apply(stage, (rt_event){.kind = RT_EVENT_TIME, .number = RT_MIN(due_ms, end_ms)});
    } while (!room->closed && room->time_ms < end_ms);
    end_call(stage);
}

bool rt_test_is_closed(const rt_room *room)
{
    return room->closed;
}
