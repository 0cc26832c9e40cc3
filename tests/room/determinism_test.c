/* Rules that lean on a global are caught in their first tick, and told which field. */
#include "base/rooms.h"
#include "room/determinism.h"
#include "room/scramble_game.h"
#include "room/story.h"
#include "yard.h"

typedef enum fault {
    FLOAT,
    LAST_BIT,
    NESTED,
    ENUM,
    TEXT,
    COUNT,
    ITEM,
    STALE_ITEM,
    STATE,
    SPAWN,
    TELEPORT,
    RANDOM,
    TIMER,
    DELAY,
    KICK,
    TEAM,
    EYE,
    LOCK,
    NOTE,
    PUFF,
    ADDRESS,
    FAULTS
} fault;

static const char *const reports[FAULTS] = {
    "Pawn 1: speed is 1.5, and 1.25 the second time",
    "Pawn 1: speed is 1, and 1.0000001 the second time",
    "Pawn 1: at.across is 0, and 1 the second time",
    "Pawn 1: mood is calm, and cross the second time",
    "Pawn 1: name is \"a?b\", and \"\" the second time",
    "Pawn 1: path.count is 0, and 1 the second time",
    "Pawn 1: path[1] is 3, and 4 the second time",
    ("Pawn 1: path[0] is 7, and 0 the second time; if `count` was raised by hand, write the whole "
     "item"),
    "State.round is 0, and 1 the second time",
    "Shot 0 is gone, and alive the second time",
    "Pawn 1 is not teleported, and teleported the second time",
    "the room's random numbers differ the second time",
    "the number of running timers is 0, and 1 the second time",
    "timer 1: the ms at which it is due is 133, and 134 the second time",
    "seat 1 is a person's, and empty the second time",
    "seat 1: team is 0, and 1 the second time",
    "the places that seat 1 looks from differ the second time",
    "the calls that lock, close, link or fill the room differ the second time",
    "Note.n is 0, and 1 the second time",
    "Puff was sent differently the second time",
    "Note was sent differently the second time",
};

static fault chosen;
static int32_t runs; /* 0 the first time and 1 the second */

static void join(rt_room *room, rt_seat seat)
{
    Pawn_spawn(room, seat)->path.items[0] = 7;
}

static void spoil_pawn(Pawn *pawn, int32_t run)
{
    pawn->speed = chosen == FLOAT      ? 1.5F - 0.25F * (float)run
                  : chosen == LAST_BIT ? 1 + 0x1p-23F * (float)run
                                       : 0;
    pawn->at.across = chosen == NESTED && run;
    pawn->mood = chosen == ENUM && run;
    if (chosen == TEXT && !run)
        RT_SET_TEXT(pawn->name, "a\nb");
    if (chosen == ITEM || (chosen == COUNT && run))
        (void)RT_PUSH(pawn->path, 3);
    if (chosen == ITEM)
        (void)RT_PUSH(pawn->path, 3 + run);
    pawn->path.count += chosen == STALE_ITEM;
}

static void spoil_second_run(rt_room *room)
{
    if (chosen == SPAWN)
        Shot_spawn(room, RT_NO_SEAT);
    if (chosen == TELEPORT)
        rt_teleport(room, Pawn_of(room, 1));
    if (chosen == RANDOM)
        rt_random_chance(room, 1);
    if (chosen == TIMER)
        rt_after(room, 100, 0, 0);
    if (chosen == KICK)
        rt_kick(room, 1, NULL);
    if (chosen == EYE)
        rt_look_from(room, 1, (rt_point){1, 2, 3});
}

static void tick(rt_room *room)
{
    int32_t run = runs++;
    spoil_pawn(Pawn_of(room, 1), run);
    State_of(room)->round = chosen == STATE && run;
    if (chosen == DELAY)
        rt_after(room, 100 + (uint32_t)run, 0, 0);
    rt_set_team(room, 1, chosen == TEAM && run);
    rt_lock(room, chosen == LOCK && run);
    Note_send(room, rt_to_seat(chosen == ADDRESS && run), &(Note){chosen == NOTE && run});
    Puff_send(room, rt_to_all(), &(Puff){chosen == PUFF && run});
    if (run)
        spoil_second_run(room);
}

static const Rules rules = {.join = join, .tick = tick};

static rt_room *run_once(fault which)
{
    chosen = which;
    runs = 0;
    rt_room *room = open_room(YARD_SCHEMA, "", &rules);
    admit(room, "ada", false);
    admit(room, "bo", false);
    /* The room has lost this post by the check, and the copy has not. */
    Note_send(room, rt_to_all(), &(Note){9});
    rt_room_checkpoint(room);
    confirm_posts(room, 0);
    run_ticks(room, 1);
    return room;
}

TEST(each_difference_is_named_as_the_schema_spells_it)
{
    for (fault which = 0; which < FAULTS; which++) {
        rt_error why;
        assert_false(rt_room_is_repeatable(run_once(which), &why));
        assert_memory_equal(why.text, "tick 1: ", 8);
        assert_string_equal(why.text + 8, reports[which]);
    }
    assert_true(rt_room_is_repeatable(run_once(FAULTS), NULL));
}

TEST(an_event_that_cannot_happen_the_second_time_shows_why)
{
    rt_room *room = run_once(KICK);
    happen(room, RT_EVENT_AWAY, 1, 0);
    rt_error why;
    assert_false(rt_room_is_repeatable(room, &why));
    assert_contains(why.text, reports[KICK]);
}

static void score(rt_room *room)
{
    const rt_type *scores = room->schema->state->fields[0].type;
    *(uint32_t *)rt_state(room) = 3;
    ((int32_t *)rt_item(scores, rt_state(room), 2))[1] = 5 + runs++;
}

TEST(a_path_leads_through_lists_and_structs)
{
    runs = 0;
    rt_room *room =
        open_room("game scores\nstruct Score { who, points: int 0..9 }",
                  "state { scores: list max 4 of Score }", &(rt_room_rules){.tick = score});
    run_ticks(room, 1);
    rt_error why;
    assert_false(rt_room_is_repeatable(room, &why));
    assert_string_equal(why.text, "tick 1: State.scores[2].points is 5, and 6 the second time");
}

TEST(sound_rules_pass_and_are_not_disturbed)
{
    for (uint64_t seed = 1; seed <= 4; seed++) {
        rt_rules *sound = scramble_rules(seed % 2);
        rt_room *room = create_room(sound, seed, NULL, (rt_room_hooks){0});
        rt_room *unchecked = create_room(sound, seed, NULL, (rt_room_hooks){0});
        uint64_t random[2] = {seed, seed};
        for (int i = 0; i < 1000; i++) {
            scramble_event(room, &random[0]);
            scramble_event(unchecked, &random[1]);
            confirm_posts(room, i % 8);
            rt_error why;
            require(rt_room_is_repeatable(room, &why), "%s", why.text);
            if (i % 3)
                rt_room_checkpoint(room);
        }
        assert_int_equal(rt_room_hash(room), rt_room_hash(unchecked));
        rt_room_destroy(room);
        rt_room_destroy(unchecked);
        rt_rules_destroy(sound);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_difference_is_named_as_the_schema_spells_it),
        cmocka_unit_test(an_event_that_cannot_happen_the_second_time_shows_why),
        cmocka_unit_test(a_path_leads_through_lists_and_structs),
        cmocka_unit_test(sound_rules_pass_and_are_not_disturbed),
    };
    return cmocka_run_group_tests(tests, NULL, close_room);
}
