/* The people of a room under test: what they send, and what they are sent. */
#include "testing/stage.h"

#include "base/text.h"

#include <stdio.h>
#include <stdlib.h>

void rt_stage_clear_inbox(rt_test_stage *stage, rt_seat seat)
{
    rt_queue *inbox = stage->seats[seat].inbox;
    for (uint32_t tag = 0; inbox && tag < rt_post_tags(stage->room->schema); tag++)
        free(inbox[tag].data);
    free(inbox);
    stage->seats[seat].inbox = NULL;
}

static rt_queue *inbox_of(rt_test_stage *stage, rt_seat seat, uint32_t tag)
{
    if (!stage->seats[seat].inbox)
        stage->seats[seat].inbox = RT_NEW(rt_queue, rt_post_tags(stage->room->schema));
    return &stage->seats[seat].inbox[tag];
}

static void refuse(rt_test_stage *stage, rt_bytes detail)
{
    stage->refusal = rt_arena_keep(&stage->given, rt_duplicate(detail.data, detail.size));
}

static void sort_posts(rt_test_stage *stage, rt_seat seat, const rt_queue *posts)
{
    for (size_t offset = 0; offset < rt_queue_size(posts);) {
        rt_bytes post = rt_queue_blob(posts, &offset);
        rt_reader in = rt_reader_of(post);
        uint32_t tag = (uint32_t)rt_read_varint(&in);
        if (tag != RT_POST_REFUSAL) {
            rt_queue_push_blob(inbox_of(stage, seat, tag), (rt_bytes){0}, post);
            continue;
        }
        rt_read_varint(&in); /* the number */
        bool is_done = rt_read_varint(&in) == RT_REASON_NONE;
        rt_bytes detail = rt_read_blob(&in);
        if (is_done)
            stage->done = (rt_id)rt_read_varint(&in);
        else
            refuse(stage, detail);
    }
}

void rt_stage_deliver(rt_test_stage *stage, rt_seat seat)
{
    rt_seat_state *state = &stage->room->seats[seat];
    if (state->occupant != RT_PERSON || state->away)
        return;
    sort_posts(stage, seat, &state->outbox.queue);
    rt_outbox_restart(&state->outbox, state->outbox.confirmed + state->outbox.count);
    sort_posts(stage, seat, &state->unreliable);
    rt_queue_clear(&state->unreliable);
}

/* ---- Coming and going ---- */

static rt_seat turn_away(rt_test_stage *stage, const char *why)
{
    refuse(stage, rt_bytes_of_text(why));
    return RT_NO_SEAT;
}

static rt_seat seat_person(rt_room *room, const char *name, bool is_spectator)
{
    rt_test_stage *stage = rt_stage_of(room);
    rt_joiner joiner = {.team = RT_NO_TEAM};
    RT_SET_TEXT(joiner.name, name);
    snprintf(joiner.player, sizeof joiner.player, "user:%s", joiner.name);
    stage->bytes.bits = 0;
    rt_write_joiner(&stage->bytes, &joiner);
    rt_event event = {RT_EVENT_APPLY, rt_room_free_seat(room, is_spectator), ++stage->joins,
                      rt_written(&stage->bytes)};
    if (event.seat != RT_NO_SEAT && room->rules->room.admit) {
        rt_stage_play(stage, event);
        if (room->rejection)
            return turn_away(stage, room->rejection);
        event.seat = rt_room_free_seat(room, is_spectator);
    }
    if (event.seat == RT_NO_SEAT)
        return turn_away(stage, room->close_detail ? "the room has closed"
                                : is_spectator || rt_room_takes_players(room)
                                    ? "the room has no free seat"
                                    : "the room takes no more players");
    stage->refusal = NULL;
    rt_stage_clear_inbox(stage, event.seat);
    event.kind = RT_EVENT_JOIN;
    rt_stage_play(stage, event);
    return event.seat;
}

rt_seat rt_test_join(rt_room *room, const char *name)
{
    return seat_person(room, name, false);
}

rt_seat rt_test_watch(rt_room *room, const char *name)
{
    return seat_person(room, name, true);
}

static rt_test_stage *stage_with_seat(rt_room *room, rt_seat seat)
{
    RT_TEST_REQUIRE((uint32_t)seat < rt_all_seats(room->schema),
                    "the room has no seat %d; was that join refused?", seat);
    return rt_stage_of(room);
}

static rt_test_stage *stage_with_person(rt_room *room, rt_seat seat)
{
    rt_test_stage *stage = stage_with_seat(room, seat);
    RT_TEST_REQUIRE(room->seats[seat].occupant == RT_PERSON, "no person has seat %d%s", seat,
                    room->closed ? ", as the room has closed" : "");
    stage->bytes.bits = 0;
    return stage;
}

void rt_test_leave(rt_room *room, rt_seat seat)
{
    rt_stage_play(stage_with_person(room, seat),
                  (rt_event){RT_EVENT_LEAVE, seat, RT_REASON_LEFT, {0}});
}

void rt_test_set_away(rt_room *room, rt_seat seat, bool away)
{
    rt_test_stage *stage = stage_with_person(room, seat);
    if (room->seats[seat].away == away)
        return;
    stage->seats[seat].hold_ends_ms = room->time_ms + room->hold_ms;
    rt_stage_play(stage, (rt_event){.kind = away ? RT_EVENT_AWAY : RT_EVENT_BACK, .seat = seat});
}

/* ---- Inputs and messages ---- */

rt_test_stage *rt_stage_with_sender(rt_room *room, rt_seat seat)
{
    rt_test_stage *stage = stage_with_person(room, seat);
    RT_TEST_REQUIRE(!room->seats[seat].away, "seat %d is away, so it can send nothing", seat);
    return stage;
}

void rt_stage_check_leaf(const rt_type *record, const rt_leaf *leaf, const void *value)
{
    void *copy = rt_duplicate(rt_at(value, leaf->offset), leaf->type->size);
    bool is_wrong = rt_value_mend(leaf->type, copy);
    free(copy);
    RT_TEST_REQUIRE(!is_wrong, "%s.%s is outside its type, so no client could send it",
                    record->name, leaf->path);
}

/* The room itself fills in the fields that a relayed message's `to` adds. */
static void check_record(const rt_type *record, const void *value)
{
    for (const rt_leaf *leaf = record->leaves; leaf < record->leaves + record->leaf_count; leaf++)
        if (!record->fields[leaf->field].implied)
            rt_stage_check_leaf(record, leaf, value);
}

bool rt_stage_post(rt_test_stage *stage, rt_seat seat, bool is_reliable)
{
    stage->refusal = NULL;
    rt_stage_play(stage,
                  (rt_event){RT_EVENT_MESSAGE, seat, is_reliable, rt_written(&stage->bytes)});
    return !stage->refusal;
}

void rt_test_input(rt_room *room, rt_seat seat, const void *input)
{
    rt_test_stage *stage = rt_stage_with_sender(room, seat);
    check_record(room->schema->input, input);
    RT_TEST_REQUIRE((uint32_t)seat < room->schema->max_seats, "a spectator has no input");
    rt_value_write(&stage->bytes, room->schema->input, input, RT_WIRE);
    rt_stage_play(stage, (rt_event){RT_EVENT_INPUT, seat, 0, rt_written(&stage->bytes)});
}

static uint32_t find_message(const rt_room *room, const char *name)
{
    int32_t type = rt_find_message_type(room->schema, name);
    RT_TEST_REQUIRE(type >= 0, "the schema has no message or request %s", name);
    return (uint32_t)type;
}

bool rt_test_send(rt_room *room, rt_seat seat, const char *type, const void *message)
{
    uint32_t number = find_message(room, type);
    const rt_message_type *declared = &room->schema->messages.items[number];
    RT_TEST_REQUIRE(declared->from_client, "%s is from the server", type);
    rt_test_stage *stage = rt_stage_with_sender(room, seat);
    check_record(declared->record, message);
    rt_post_write(&stage->bytes, &(rt_post_head){rt_post_tag(number, false), 0, declared->record},
                  message);
    return rt_stage_post(stage, seat, !declared->unreliable);
}

static const void *take_post(rt_test_stage *stage, rt_seat seat, uint32_t tag)
{
    rt_queue *posts = inbox_of(stage, seat, tag);
    if (rt_queue_size(posts) == 0)
        return NULL;
    const rt_schema *schema = stage->room->schema;
    void *value = rt_arena_keep(&stage->given, rt_allocate(1, rt_post_record(schema, tag)->size));
    size_t size = 0;
    rt_post_head head;
    rt_post_read(schema, rt_queue_blob(posts, &size), &head, value);
    rt_queue_drop(posts, size);
    return value;
}

const void *rt_test_ask(rt_room *room, rt_seat seat, const char *type, const void *request)
{
    uint32_t number = find_message(room, type);
    RT_TEST_REQUIRE(room->schema->messages.items[number].reply, "%s is no request", type);
    rt_test_stage *stage = stage_with_seat(room, seat);
    rt_queue_clear(inbox_of(stage, seat, rt_post_tag(number, true)));
    rt_test_send(room, seat, type, request);
    return take_post(stage, seat, rt_post_tag(number, true));
}

const void *rt_test_receive(rt_room *room, rt_seat seat, const char *type)
{
    return take_post(stage_with_seat(room, seat), seat,
                     rt_post_tag(find_message(room, type), false));
}

const char *rt_test_refusal(const rt_room *room)
{
    return rt_stage_of(room)->refusal;
}
