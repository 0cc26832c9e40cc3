/* What a host needs to bring a room back: the journal's hook, the watch, tombstones, rollbacks. */
#include "base/rooms.h"
#include "room/journal.h"
#include "room/story.h"
#include "yard.h"

static rt_room *open_yard;
static rt_writer told_journal;
static rt_timer blamed_timer;

/* Every callback tells the name that the watch gives it. */
static void ran(const rt_room *room)
{
    char name[RT_CALLBACK_NAME_BYTES];
    rt_name_callback(room->schema, room->rules->watch->callback, name);
    tell("%s", name);
    if (room->hooks.journal && room->rules->watch->event != RT_NO_EVENT) {
        assert_int_equal(room->rules->watch->event, room->events - 1);
        assert_int_equal(rt_journal_count(rt_written(&told_journal), NULL), room->events - 1);
    }
}

static void on_room(rt_room *room)
{
    ran(room);
}

static void on_seat(rt_room *room, rt_seat seat)
{
    (void)seat;
    ran(room);
}

static void on_join(rt_room *room, rt_seat seat)
{
    ran(room);
    Pawn_spawn(room, seat);
}

static void on_leave(rt_room *room, rt_seat seat, rt_reason reason)
{
    (void)seat, (void)reason;
    ran(room);
}

/* One with a subject starts another, whose tag that is. */
static void on_timer(rt_room *room, int32_t tag, uint32_t subject)
{
    ran(room);
    tell("%d", tag);
    blamed_timer = room->rules->watch->timer;
    if (subject)
        rt_after(room, 1, (int32_t)subject, 0);
}

static void on_say(rt_room *room, rt_seat from, const Say *say)
{
    ran(room);
    Note_send(room, rt_to_seat(from), &(Note){say->n});
}

static void on_hint(rt_room *room, rt_seat from, const Hint *hint)
{
    (void)from, (void)hint;
    ran(room);
}

static void on_ask(rt_room *room, rt_seat from, const Ask *ask, AskReply *reply)
{
    (void)from, (void)ask, (void)reply;
    ran(room);
}

#define EVENT_CALLBACKS                                                                       \
    .create = on_room, .join = on_join, .leave = on_leave, .away = on_seat, .back = on_seat,  \
    .watch = on_seat, .tick = on_room, .timer = on_timer, .close = on_room, .on_Say = on_say, \
    .on_Hint = on_hint, .on_Ask = on_ask

static const Rules plain = {EVENT_CALLBACKS};

static rt_room *open_with_ada(const char *settings)
{
    open_yard = open_room(YARD_SCHEMA, settings, &plain);
    admit(open_yard, "ada", false);
    story();
    return open_yard;
}

/* The room as a host brings it back, had its last event crashed the rules. */
static rt_room *bury(rt_room *room, rt_timer timer)
{
    rt_writer journal = {0};
    rt_journal_bury(&journal, rt_written(&room->journal), timer);
    story();
    rt_room *back = rt_room_restore(room->rules, rt_written(&room->checkpoint),
                                    rt_written(&journal), (rt_room_hooks){0});
    require(back, "a buried journal restores its room");
    assert_int_equal(back->events, room->events);
    free(journal.data);
    /* The tombstone stays in the journal. */
    rt_room *again = restore_copy(back);
    assert_int_equal(rt_room_hash(again), rt_room_hash(back));
    rt_room_destroy(again);
    return back;
}

/* Buries an event that follows a checkpoint, so that no rules at all may run. */
static rt_room *drop(rt_room *room, rt_event event)
{
    rt_room_checkpoint(room);
    assert_true(rt_room_apply(room, event));
    rt_room *back = bury(room, 0);
    assert_story("");
    return back;
}

TEST(a_dropped_message_is_refused_under_its_number_and_the_next_one_runs)
{
    rt_room *room = open_with_ada("");
    give_message(room, 0, Say_TYPE, &(Say){.n = 1});
    rt_room_checkpoint(room);
    give_message(room, 0, Ask_TYPE, &(Ask){2});
    rt_room *back = bury(room, 0);
    assert_story("");
    give_message(back, 0, Ask_TYPE, &(Ask){2});
    assert_string_equal(take_posts(back, 0),
                        "Note 1, #2 crashed: the game failed on this message, #3 AskReply 4");
    rt_room_destroy(back);

    rt_room_checkpoint(room);
    give_message(room, 0, Hint_TYPE, &(Hint){2});
    back = bury(room, 0);
    assert_story("");
    assert_int_equal(back->seats[0].received, 2);
    rt_room_destroy(back);
}

TEST(a_dropped_join_seats_nobody_and_unseats_no_bot)
{
    rt_room *room = open_with_ada("bots 2");
    rt_room *back = drop(room, (rt_event){RT_EVENT_JOIN, 1, 0, rt_bytes_of_text("bo")});
    assert_true(rt_is_bot(back, 1) && back->players == 2);
    rt_room_destroy(back);
    back = drop(room, (rt_event){RT_EVENT_JOIN, 4, 0, rt_bytes_of_text("cy")});
    assert_int_equal(back->spectators, 0);
    rt_room_destroy(back);
}

TEST(the_engine_does_its_own_part_of_every_other_dropped_event)
{
    rt_room *room = open_with_ada("");
    admit(room, "bo", false);
    rt_room *back[9];
    back[0] = drop(room, (rt_event){.kind = RT_EVENT_AWAY, .seat = 1});
    assert_true(rt_is_away(back[0], 1));
    back[1] = drop(room, (rt_event){.kind = RT_EVENT_BACK, .seat = 1});
    assert_false(rt_is_away(back[1], 1));
    back[2] = drop(room, (rt_event){.kind = RT_EVENT_INPUT, .seat = 1, .number = 40});
    assert_int_equal(back[2]->seats[1].lag, 40);
    back[3] = drop(room, (rt_event){.kind = RT_EVENT_CLAIM, .seat = 1, .number = 5});
    assert_int_equal(back[3]->seats[1].turn, 5);
    back[4] = drop(room, (rt_event){.kind = RT_EVENT_ROLLBACK, .number = 3});
    assert_int_equal(back[4]->epoch, 3);
    back[5] = drop(
        room, (rt_event){RT_EVENT_REFUSED, 1, 2 * RT_REASON_MALFORMED + 1, rt_bytes_of_text("no")});
    assert_string_equal(take_posts(back[5], 1), "#1 malformed: no");
    back[6] = drop(room, (rt_event){.kind = RT_EVENT_TICK});
    assert_true(back[6]->tick == 1 && back[6]->time_ms == 33);
    back[7] = drop(room, (rt_event){.kind = RT_EVENT_LEAVE, .seat = 1, .number = RT_REASON_LEFT});
    assert_true(back[7]->players == 1 && rt_count(back[7], Pawn_TYPE) == 1);
    back[8] = drop(room, (rt_event){.kind = RT_EVENT_CLOSE, .number = RT_REASON_ROOM_CLOSED});
    assert_true(back[8]->closed && back[8]->players == 0);
    for (size_t i = 0; i < RT_LENGTH(back); i++)
        rt_room_destroy(back[i]);
}

TEST(a_room_takes_create_first_and_once_and_it_can_be_dropped)
{
    rt_room *room = rt_room_prepare(open_with_ada("")->rules, 1, NULL, (rt_room_hooks){0});
    assert_false(happen(room, RT_EVENT_TICK, 0, 0));
    rt_room_destroy(drop(room, (rt_event){.kind = RT_EVENT_CREATE}));
    assert_false(happen(room, RT_EVENT_CREATE, 0, 0));
    rt_room_destroy(room);
}

TEST(a_dropped_timer_call_spares_the_other_timers_and_its_own_next_call)
{
    rt_room *room = open_with_ada("tick 10");
    rt_after(room, 50, 1, 0);
    rt_timer repeating = rt_every(room, 100, 2, 0);
    rt_after(room, 100, 3, 0);
    rt_room_checkpoint(room);
    run_ticks(room, 1);
    rt_room *back = bury(room, repeating);
    run_ticks(back, 1);
    assert_story("timer, 1, timer, 3, timer, 2, tick");
    rt_room_destroy(back);
}

static rt_room *open_tickless(void)
{
    static const rt_room_rules callbacks = {.timer = on_timer};
    return open_room("game still", "tick none", &callbacks);
}

TEST(a_timer_that_the_same_event_started_is_blamed_on_its_starter)
{
    rt_room *room = open_tickless();
    rt_timer starter = rt_after(room, 10, 1, 7);
    rt_after(room, 10, 2, 0);
    rt_room_checkpoint(room);
    happen(room, RT_EVENT_TIME, 0, 30);
    assert_story("timer, 1, timer, 2, timer, 7");
    assert_int_equal(blamed_timer, starter);
    assert_int_equal(room->rules->watch->timer, 0);
    rt_room *back = bury(room, blamed_timer);
    happen(back, RT_EVENT_TIME, 0, 30);
    assert_story("timer, 2");
    rt_room_destroy(back);
}

TEST(without_a_tick_the_other_timers_keep_their_own_times)
{
    rt_room *room = open_tickless();
    rt_timer first = rt_after(room, 10, 1, 0);
    rt_after(room, 20, 2, 0);
    rt_room_checkpoint(room);
    happen(room, RT_EVENT_TIME, 0, 30);
    rt_room *back = bury(room, first);
    assert_story("");
    assert_true(happen(back, RT_EVENT_TIME, 0, 30));
    assert_story("timer, 2");
    rt_room_destroy(back);
}

TEST(a_torn_last_entry_is_neither_counted_nor_buried)
{
    rt_bytes torn = rt_bytes_of_text("\x04\x47\x09"); /* away; a message without its 9 bytes */
    rt_event last;
    assert_int_equal(rt_journal_count(torn, &last), 1);
    assert_int_equal(last.kind, RT_EVENT_AWAY);
    rt_writer out = {0};
    rt_journal_bury(&out, torn, 0);
    assert_int_equal(out.bits, 8);
    assert_memory_equal(out.data, "\x84", 1);
    free(out.data);
}

static void on_journal(void *context, rt_bytes bytes)
{
    rt_write_bytes(context, bytes.data, bytes.size);
}

static void on_think(rt_room *room, rt_seat seat, Input *input)
{
    (void)seat, (void)input;
    ran(room);
}

static void steer(Pawn *pawn, const Input *input, const Step *step)
{
    (void)pawn, (void)input, (void)step;
    ran(open_yard);
}

static void fly(Shot *shot, const Step *step)
{
    (void)shot, (void)step;
    ran(open_yard);
}

static bool sees(rt_room *room, rt_seat seat, const Shot *shot)
{
    (void)seat;
    ran(room);
    return shot->age == 0;
}

static void cross(rt_room *room, rt_seat seat, rt_id id)
{
    (void)seat, (void)id;
    ran(room);
}

static void on_load(rt_room *room, const void *bytes, size_t size)
{
    assert_true(bytes && size == 0);
    rt_attach(room, room);
    ran(room);
}

TEST(the_watch_names_every_kind_of_callback)
{
    static const Rules all = {EVENT_CALLBACKS,   .think = on_think,  .save = on_room,
                              .load = on_load,   .release = on_room, .steer_Pawn = steer,
                              .move_Shot = fly,  .sees_Shot = sees,  .enter_Shot = cross,
                              .exit_Shot = cross};
    rt_room *room = open_yard = open_room(YARD_SCHEMA, "", &all);
    admit(room, "ada", false);
    Shot *shot = Shot_spawn(room, RT_NO_SEAT);
    rt_after(room, 1, 5, 0);
    run_ticks(room, 1);
    assert_story("create, join, timer, 5, steer_Pawn, move_Shot, tick, sees_Shot, enter_Shot");
    rt_hold_seats(room, 100, true);
    happen(room, RT_EVENT_AWAY, 0, 0);
    rt_despawn(room, shot);
    run_ticks(room, 1);
    happen(room, RT_EVENT_BACK, 0, 0);
    assert_story("away, think, steer_Pawn, tick, exit_Shot, back");
    give_message(room, 0, Say_TYPE, &(Say){0});
    give_message(room, 0, Hint_TYPE, &(Hint){0});
    give_message(room, 0, Ask_TYPE, &(Ask){0});
    admit(room, "bo", true);
    rt_room_checkpoint(room);
    rt_room_destroy(restore_copy(room));
    assert_story("on_Say, on_Hint, on_Ask, watch, save, load, release");
    room->hooks.unseat = NULL;
    happen(room, RT_EVENT_CLOSE, 0, RT_REASON_SHUTDOWN);
    assert_story("leave, close");

    const uint32_t none[] = {RT_NO_CALLBACK,           100,
                             RT_ENTITY_CALLBACKS + 5,  RT_ENTITY_CALLBACKS + 16,
                             RT_MESSAGE_CALLBACKS + 6, UINT32_MAX};
    for (size_t i = 0; i < RT_LENGTH(none); i++) {
        char name[RT_CALLBACK_NAME_BYTES];
        rt_name_callback(room->schema, none[i], name);
        assert_string_equal(name, "");
    }
}

TEST(the_hook_gets_each_byte_of_the_journal_once_and_before_the_rules_run)
{
    rt_room *room = create_room(open_with_ada("")->rules, 1, NULL, (rt_room_hooks){0});
    rt_room_checkpoint(room);
    room->hooks = (rt_room_hooks){.journal = on_journal, .context = &told_journal, .id = 77};
    admit(room, "ada", false);
    size_t before_input = told_journal.bits;
    give_input(room, 0, &(Input){1}, 0);
    assert_int_equal(told_journal.bits, before_input);
    run_ticks(room, 2);
    give_message(room, 0, Say_TYPE, &(Say){0});
    assert_false(happen(room, RT_EVENT_MESSAGE, 0, 1));
    assert_false(happen(room, RT_EVENT_BACK, 0, 0));
    assert_story("create, join, tick, tick, on_Say");
    assert_int_equal(room->rules->watch->room, 77);

    /* What a restored room runs again has been told already. */
    rt_room *copy = rt_room_restore(room->rules, rt_written(&room->checkpoint),
                                    rt_written(&told_journal), room->hooks);
    require(copy, "the hook's bytes are a journal");
    run_ticks(copy, 1);
    assert_int_equal(told_journal.bits, copy->journal.bits);
    assert_memory_equal(told_journal.data, copy->journal.data, told_journal.bits / 8);

    give_input(copy, 0, &(Input){-1}, 0);
    rt_room_checkpoint(copy);
    told_journal.bits = 0;
    happen(copy, RT_EVENT_CLAIM, 0, 2);
    assert_int_equal(rt_journal_count(rt_written(&told_journal), NULL), 1);
    rt_room_destroy(copy);
    rt_room_destroy(room);
    free(told_journal.data);
}

TEST(a_rollback_raises_the_epoch_and_lets_waiting_posts_go)
{
    rt_room *room = open_with_ada("");
    give_message(room, 0, Say_TYPE, &(Say){.n = 1});
    assert_false(happen(room, RT_EVENT_ROLLBACK, 0, 0));
    assert_true(happen(room, RT_EVENT_ROLLBACK, 0, 2));
    assert_false(happen(room, RT_EVENT_ROLLBACK, 0, 2));
    give_message(room, 0, Say_TYPE, &(Say){.n = 2});
    for (int checkpoints = 0; checkpoints < 2; checkpoints++) {
        rt_room *copy = restore_copy(room);
        assert_true(copy->epoch == 2 && copy->seats[0].outbox.confirmed == 1);
        assert_string_equal(take_posts(copy, 0), "Note 2");
        rt_room_destroy(copy);
        rt_room_checkpoint(room);
    }
}

TEST(only_a_later_turn_claims_a_seat)
{
    rt_room *room = open_with_ada("");
    assert_false(happen(room, RT_EVENT_CLAIM, 0, 1));
    assert_false(happen(room, RT_EVENT_CLAIM, 1, 2));
    assert_true(happen(room, RT_EVENT_CLAIM, 0, 2));
    assert_false(happen(room, RT_EVENT_CLAIM, 0, 2));
    assert_story("");
}

TEST(a_lasting_room_stays_open_when_it_is_empty)
{
    rt_room *room = open_with_ada("lasting 10s");
    assert_int_equal(room->schema->lasting_s, 10);
    happen(room, RT_EVENT_LEAVE, 0, RT_REASON_LEFT);
    story();
    run_ticks(room, 1);
    assert_story("tick");
    assert_int_equal(admit(room, "bo", false), 0);

    room = open_with_ada("");
    happen(room, RT_EVENT_LEAVE, 0, RT_REASON_LEFT);
    assert_non_null(room->close_detail);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_dropped_message_is_refused_under_its_number_and_the_next_one_runs),
        cmocka_unit_test(a_dropped_join_seats_nobody_and_unseats_no_bot),
        cmocka_unit_test(the_engine_does_its_own_part_of_every_other_dropped_event),
        cmocka_unit_test(a_room_takes_create_first_and_once_and_it_can_be_dropped),
        cmocka_unit_test(a_dropped_timer_call_spares_the_other_timers_and_its_own_next_call),
        cmocka_unit_test(a_timer_that_the_same_event_started_is_blamed_on_its_starter),
        cmocka_unit_test(without_a_tick_the_other_timers_keep_their_own_times),
        cmocka_unit_test(a_torn_last_entry_is_neither_counted_nor_buried),
        cmocka_unit_test(the_watch_names_every_kind_of_callback),
        cmocka_unit_test(the_hook_gets_each_byte_of_the_journal_once_and_before_the_rules_run),
        cmocka_unit_test(a_rollback_raises_the_epoch_and_lets_waiting_posts_go),
        cmocka_unit_test(only_a_later_turn_claims_a_seat),
        cmocka_unit_test(a_lasting_room_stays_open_when_it_is_empty),
    };
    return cmocka_run_group_tests(tests, NULL, close_room);
}
