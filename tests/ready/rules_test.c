/* Readying up under rules that misbehave, crash or change. */
#include "ready/heat_rules.h"

#include "room/carry.h"
#include "room/determinism.h"
#include "room/driver.h"
#include "room/journal.h"

enum { TICK_HZ = 20, COUNTDOWN_TICKS = 2 * TICK_HZ };

static rt_rules *rules;
static rt_room *room;

static int end_room(void **state)
{
    (void)state;
    rt_room_destroy(room);
    if (rules)
        rt_rules_destroy(rules);
    room = NULL;
    rules = NULL;
    may_lose_cancel = false;
    memset(deeds, 0, sizeof deeds);
    return 0;
}

static void open_room(const char *schema, const void *callbacks, rt_charter charter,
                      uint32_t people)
{
    end_room(NULL);
    rules = make_rules(schema, callbacks);
    room = rt_room_prepare(rules, 1, NULL, (rt_room_hooks){0});
    assert_true(rt_room_apply(room, (rt_event){RT_EVENT_CREATE, .bytes = RT_BYTES_OF(charter)}));
    while (people-- > 0)
        assert_int_not_equal(admit(room, "someone", false), RT_NO_SEAT);
}

static void open_heat(uint32_t people)
{
    open_room(HEAT_SCHEMA, heat_game.rules, (rt_charter){0}, people);
}

static void all_send(uint32_t type, const void *message)
{
    RT_EACH_SEAT(seat, room)
        give_message(room, seat, type, message);
}

static void count_down(void)
{
    all_send(Ready_TYPE, &(Ready){true});
    run_ticks(room, 1);
    all_send(Loaded_TYPE, &(Loaded){(int32_t)room->progress.round});
}

static void expect_sound_entities(void)
{
    assert_int_equal(Lobby_count(room), 1);
    assert_int_equal(lobby_in(room)->stage, room->progress.stage);
    assert_int_equal(Member_count(room), rt_seat_count(room));
    RT_EACH_SEAT(seat, room)
        assert_int_equal(Member_of(room, seat)->bot, rt_is_bot(room, seat));
}

TEST(a_matched_room_waits_ten_seconds_for_those_who_were_sent)
{
    for (int comes = 0; comes < 2; comes++) {
        open_room(HEAT_SCHEMA, heat_game.rules, (rt_charter){.expected = 3}, 2);
        all_send(Ready_TYPE, &(Ready){true});
        run_ticks(room, 10 * TICK_HZ - 3);
        assert_int_equal(lobby_in(room)->stage, Stage_lobby);
        if (comes)
            give_message(room, admit(room, "third", false), Ready_TYPE, &(Ready){true});
        run_ticks(room, comes ? 1 : 3);
        assert_int_equal(lobby_in(room)->stage, Stage_countdown);
    }
}

TEST(the_fewest_players_leave_no_side_empty)
{
    open_room("game g\nmatch 1 vs 4 vs 2\nseats 3..7", NULL, (rt_charter){0}, 7);
    uint32_t sizes[3] = {0};
    RT_EACH_SEAT(seat, room) {
        sizes[rt_team(room, seat)]++;
        assert_true(seat != 2 || (sizes[0] == 1 && sizes[1] == 1 && sizes[2] == 1));
    }
    assert_true(sizes[0] == 1 && sizes[1] == 4 && sizes[2] == 2);
}

TEST(a_new_name_reaches_the_member_and_stays_text)
{
    open_heat(1);
    rt_set_seat_name(room, 0, "a\nname that is far too long for any seat");
    rt_set_seat_name(room, 0, Member_of(room, 0)->name);
    rt_set_seat_name(room, 1, "nobody");
    assert_string_equal(Member_of(room, 0)->name, rt_seat_name(room, 0));
    assert_true(strlen(rt_seat_name(room, 0)) == 32 && !strchr(rt_seat_name(room, 0), '\n'));
    assert_int_equal(Member_count(room), 1);
}

/* ---- Rules that misbehave ---- */

static void scribble(rt_room *victim, rt_seat seat)
{
    (void)seat;
    int32_t deed = rt_random_int(victim, 0, 40);
    int32_t number = rt_random_int(victim, -3, 9);
    Lobby *lobby = rt_next(victim, Lobby_TYPE, NULL);
    Member *member = Member_of(victim, number);
    if (deed == 0)
        rt_despawn(victim, lobby);
    else if (deed == 1 && lobby)
        *lobby = (Lobby){.owner = number, .stage = number, .round = -number, .start_tick = number};
    else if (deed == 2)
        rt_despawn(victim, member);
    else if (deed == 3 && member)
        member->owner = rt_random_int(victim, -3, 9);
    else if (deed == 4 && member)
        member->bot = !member->bot;
    else if (deed == 5)
        Member_spawn(victim, number);
}

TEST(what_the_rules_do_to_the_lobby_is_undone_and_the_match_starts_on_time)
{
    open_heat(3);
    count_down();
    int32_t announced = lobby_in(room)->start_tick;
    deeds[IN_TICK] = scribble;
    for (uint32_t tick = 0; tick < 2000; tick++) {
        run_ticks(room, 1);
        expect_sound_entities();
    }
    assert_true(State_of(room)->started_tick == announced && State_of(room)->prepares == 1);
}

static void meddle(rt_room *victim, rt_seat seat)
{
    int32_t deed = rt_random_int(victim, 0, 400);
    if (deed < 6)
        rt_kick(victim, rt_random_int(victim, 0, 2), NULL);
    else if (deed < 12)
        rt_return_to_lobby(victim);
    else if (deed < 16)
        rt_fill_with_bots(victim, (uint32_t)deed - 12);
    else if (deed == 16)
        rt_close(victim, NULL);
    else if (seat != RT_NO_SEAT)
        scribble(victim, seat);
}

static void live_at_random(uint64_t *random)
{
    rt_seat seat = (rt_seat)rt_random_below(random, 4);
    uint64_t deed = rt_random_below(random, 40);
    if (deed < 4)
        admit(room, "someone", deed == 0);
    else if (deed < 20)
        give_message(room, seat, Ready_TYPE, &(Ready){deed > 4});
    else if (deed < 28)
        give_message(room, seat, Loaded_TYPE, &(Loaded){(int32_t)room->progress.round});
    else if (deed == 28)
        happen(room, RT_EVENT_LEAVE, seat, RT_REASON_LEFT);
    else if (deed == 29)
        happen(room, RT_EVENT_CLAIM, seat, room->seats[seat].turn + 1);
    else
        run_ticks(room, TICK_HZ);
    run_ticks(room, 1);
}

TEST(any_callback_may_kick_close_or_return_to_the_lobby)
{
    int32_t starts = 0, cancels = 0;
    for (uint64_t seed = 1; seed <= 150; seed++) {
        open_heat(2);
        room->random = seed;
        rt_room_checkpoint(room);
        for (moment each = IN_JOIN; each < IN_TICK; each++)
            deeds[each] = meddle;
        uint64_t random = seed;
        for (uint32_t step = 0; step < 150 && !room->close_detail; step++) {
            live_at_random(&random);
            expect_sound_entities();
        }
        happen(room, RT_EVENT_CLOSE, 0, RT_REASON_ROOM_CLOSED);
        rt_error difference;
        require(rt_room_is_repeatable(room, &difference), "%s", difference.text);
        starts += State_of(room)->starts;
        cancels += State_of(room)->cancels;
    }
    assert_true(starts > 50 && cancels > 50);
}

static void return_to_lobby(rt_room *starting, rt_seat seat)
{
    (void)seat;
    rt_return_to_lobby(starting);
}

TEST(returning_to_the_lobby_before_the_start_is_a_cancel)
{
    static const moment moments[] = {IN_PREPARE, IN_BRIEF, IN_TICK};
    for (size_t i = 0; i < RT_LENGTH(moments); i++) {
        open_heat(2);
        deeds[moments[i]] = return_to_lobby;
        count_down();
        run_ticks(room, 2 * COUNTDOWN_TICKS);
        assert_true(State_of(room)->prepares == 1 && State_of(room)->cancels == 1);
        assert_true(lobby_in(room)->stage == Stage_lobby && Racer_count(room) == 0);
    }
}

/* ---- Rules that crash ---- */

static jmp_buf escape;

static void crash(rt_room *victim, rt_seat seat)
{
    (void)victim, (void)seat;
    longjmp(escape, 1);
}

/* If the event crashes, does a supervisor's part, and gives the name of the callback. */
static const char *survive(rt_event event)
{
    static char blamed[RT_CALLBACK_NAME_BYTES];
    rt_room_checkpoint(room);
    if (!setjmp(escape)) {
        assert_true(rt_room_apply(room, event));
        return "";
    }
    rt_name_callback(rules->schema, rules->watch->callback, blamed);
    rt_writer buried = {0};
    rt_journal_bury(&buried, rt_written(&room->journal), rules->watch->timer);
    rt_room *restored = rt_room_restore(rules, rt_written(&room->checkpoint), rt_written(&buried),
                                        (rt_room_hooks){0});
    free(buried.data);
    rt_room_destroy(room);
    room = restored;
    require(room, "the room is %s", "lost");
    return blamed;
}

static uint32_t count_crashes(const char *callback, uint32_t ticks)
{
    uint32_t crashes = 0;
    while (ticks-- > 0) {
        const char *blamed = survive((rt_event){.kind = RT_EVENT_TICK});
        assert_string_equal(blamed, *blamed ? callback : "");
        crashes += *blamed != 0;
    }
    return crashes;
}

static void expect_a_match_once_mended(void)
{
    memset(deeds, 0, sizeof deeds);
    assert_int_equal(lobby_in(room)->stage, Stage_lobby);
    count_down();
    run_ticks(room, COUNTDOWN_TICKS);
    assert_int_equal(State_of(room)->starts, 1);
}

TEST(a_crash_on_the_way_to_the_start_sends_everyone_back_to_the_lobby)
{
    static const char *const names[MOMENT_COUNT] = {
        [IN_PREPARE] = "prepare", [IN_BRIEF] = "brief", [IN_START] = "start"};
    for (moment each = 0; each < MOMENT_COUNT; each++) {
        if (!names[each])
            continue;
        open_heat(2);
        deeds[each] = crash;
        all_send(Ready_TYPE, &(Ready){true});
        assert_int_equal(count_crashes(names[each], 20 * TICK_HZ), 1);
        assert_int_equal(State_of(room)->cancels, each == IN_START);
        expect_a_match_once_mended();
    }
}

TEST(a_cancel_that_a_crash_put_off_runs_in_the_next_tick_or_never)
{
    for (int in_cancel = 0; in_cancel < 2; in_cancel++) {
        open_heat(2);
        count_down();
        may_lose_cancel = in_cancel;
        deeds[in_cancel ? IN_CANCEL : IN_LEAVE] = crash;
        assert_string_equal(survive((rt_event){RT_EVENT_LEAVE, 1, RT_REASON_LEFT, {0}}),
                            in_cancel ? "cancel" : "leave");
        assert_int_equal(count_crashes("cancel", 10), in_cancel);
        assert_int_equal(State_of(room)->cancels, !in_cancel);
        admit(room, "another", false);
        expect_a_match_once_mended();
    }
}

TEST(a_crash_in_admit_or_in_a_late_brief_costs_only_that_event)
{
    open_heat(2);
    deeds[IN_ADMIT] = crash;
    assert_string_equal(survive((rt_event){RT_EVENT_APPLY, 2, 7, rt_bytes_of_text("third")}),
                        "admit");
    count_down();
    deeds[IN_BRIEF] = crash;
    assert_string_equal(survive((rt_event){RT_EVENT_CLAIM, 0, 2, {0}}), "brief");
    assert_int_equal(count_crashes("", 10 * TICK_HZ), 0);
    assert_true(rt_seat_count(room) == 2 && State_of(room)->starts == 1);
}

/* ---- New code ---- */

static bool carry_to(const char *schema, const void *callbacks, bool for_clients, rt_error *why)
{
    rt_rules *next = make_rules(schema, callbacks);
    rt_room_checkpoint(room);
    rt_room *carried =
        rt_room_carry(next, rt_bytes_of_text(rules->schema->text), rt_written(&room->checkpoint),
                      for_clients, (rt_room_hooks){0}, why);
    if (!carried) {
        rt_rules_destroy(next);
        return false;
    }
    rt_room_destroy(room);
    rt_rules_destroy(rules);
    room = carried;
    rules = next;
    return true;
}

TEST(a_room_that_gains_ready_is_in_its_lobby)
{
    rt_error why;
    open_room(heat_schema_with("ready 2", "#"), NULL, (rt_charter){0}, 2);
    run_ticks(room, 5);
    assert_false(carry_to(HEAT_SCHEMA, heat_game.rules, true, &why));
    assert_contains(why.text, "`Ready` is missing in the client");
    require(carry_to(HEAT_SCHEMA, heat_game.rules, false, &why), "%s", why.text);
    expect_sound_entities();
    assert_string_equal(Member_of(room, 1)->name, "someone");
    expect_a_match_once_mended();
}

TEST(a_room_that_loses_ready_plays_and_takes_players)
{
    rt_error why;
    open_heat(2);
    count_down();
    assert_false(carry_to(heat_schema_with("ready 2", "#"), NULL, true, &why));
    require(carry_to(heat_schema_with("ready 2", "#"), NULL, false, &why), "%s", why.text);
    run_ticks(room, 2 * COUNTDOWN_TICKS);
    assert_int_equal(admit(room, "third", false), 2);
    assert_true(happen(room, RT_EVENT_LEAVE, 0, RT_REASON_LEFT));
}

TEST(a_countdown_keeps_its_tick_and_its_load_outs_under_another_schema)
{
    rt_error why;
    open_heat(2);
    give_message(room, 1, Choose_TYPE, &(Choose){{7}});
    count_down();
    int32_t announced = lobby_in(room)->start_tick;
    require(carry_to(heat_schema_with("Racer max 3", "Racer max 70"), heat_game.rules, true, &why),
            "%s", why.text);
    run_ticks(room, COUNTDOWN_TICKS);
    assert_true(State_of(room)->started_tick == announced &&
                Member_of(room, 1)->loadout.boots == 7);
}

#define ROOM_TEST(name) cmocka_unit_test_teardown(name, end_room)

int main(void)
{
    const struct CMUnitTest tests[] = {
        ROOM_TEST(a_matched_room_waits_ten_seconds_for_those_who_were_sent),
        ROOM_TEST(the_fewest_players_leave_no_side_empty),
        ROOM_TEST(a_new_name_reaches_the_member_and_stays_text),
        ROOM_TEST(what_the_rules_do_to_the_lobby_is_undone_and_the_match_starts_on_time),
        ROOM_TEST(any_callback_may_kick_close_or_return_to_the_lobby),
        ROOM_TEST(returning_to_the_lobby_before_the_start_is_a_cancel),
        ROOM_TEST(a_crash_on_the_way_to_the_start_sends_everyone_back_to_the_lobby),
        ROOM_TEST(a_cancel_that_a_crash_put_off_runs_in_the_next_tick_or_never),
        ROOM_TEST(a_crash_in_admit_or_in_a_late_brief_costs_only_that_event),
        ROOM_TEST(a_room_that_gains_ready_is_in_its_lobby),
        ROOM_TEST(a_room_that_loses_ready_plays_and_takes_players),
        ROOM_TEST(a_countdown_keeps_its_tick_and_its_load_outs_under_another_schema),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
