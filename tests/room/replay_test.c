/* A checkpoint and its journal make the room again. */
#include "base/random.h"
#include "base/rooms.h"
#include "room/image.h"
#include "room/scramble_game.h"
#include "room/story.h"

#include <stdio.h>

static void assert_same_room(rt_room *room, rt_room *copy)
{
    assert_int_equal(rt_room_hash(copy), rt_room_hash(room));
    assert_true(copy->players == room->players && copy->bots == room->bots &&
                copy->spectators == room->spectators);
    for (rt_seat seat = 0; seat < (rt_seat)rt_all_seats(room->schema); seat++) {
        rt_outbox *outbox = &copy->seats[seat].outbox;
        assert_true(rt_outbox_restart(outbox, room->seats[seat].outbox.confirmed));
        assert_int_equal(outbox->count, room->seats[seat].outbox.count);
        rt_bytes expected = rt_queue_from(&room->seats[seat].outbox.queue, 0);
        assert_int_equal(rt_queue_size(&outbox->queue), expected.size);
        assert_memory_equal(rt_queue_from(&outbox->queue, 0).data, expected.data, expected.size);
    }
}

static void restore_at_random_moments(bool ticks, uint64_t seed)
{
    rt_rules *rules = scramble_rules(ticks);
    rt_room *room = create_room(rules, seed, NULL, (rt_room_hooks){0});
    uint64_t random = seed;
    for (int round = 0; round < 40; round++) {
        if (rt_random_below(&random, 2))
            rt_room_checkpoint(room);
        rt_room *copy = restore_copy(room);
        assert_same_room(room, copy);
        for (uint32_t left = rt_random_below(&random, 100); left > 0; left--) {
            uint64_t same_random = random;
            scramble_event(room, &random);
            scramble_event(copy, &same_random);
            if (left % 16 == 0)
                confirm_posts(room, (rt_seat)rt_random_below(&random, 8));
        }
        assert_same_room(room, copy);
        rt_room_destroy(copy);
    }
    assert_null(room->close_detail);
    rt_room_destroy(room);
    rt_rules_destroy(rules);
}

TEST(a_room_restored_at_any_moment_is_the_same_and_goes_on_the_same)
{
    for (uint64_t seed = 1; seed <= 24; seed++)
        restore_at_random_moments(seed % 3, seed);
}

TEST(a_long_run_with_floats_and_trigonometry_has_this_hash_on_every_machine)
{
    rt_rules *rules = scramble_rules(true);
    rt_room *room = create_room(rules, 1, NULL, (rt_room_hooks){0});
    uint64_t random = 1;
    while (room->tick < 10000) {
        scramble_event(room, &random);
        confirm_posts(room, (rt_seat)(room->tick % 8));
        if (rt_room_needs_checkpoint(room))
            rt_room_checkpoint(room);
        assert_true(room->tick - room->checkpoint_tick < 30);
        assert_true(room->journal.bits / 8 < room->checkpoint.bits / 4 + 400);
    }
    assert_int_equal(rt_room_hash(room), 0x00269997d42c0203);
    rt_room_destroy(room);
    rt_rules_destroy(rules);
}

static const char tiny[] = "game tiny\nseats 1\nstate { n: int 0..9 }\ninput { on: bool }\n"
                           "entity Dot max 1 { x: float }\nmessage Hi from client { n: int 0..9 }";

TEST(a_slots_teleport_mark_survives_a_checkpoint_between_two_entities)
{
    rt_room *room = open_room(tiny, "", NULL);
    void *dot = rt_spawn(room, 0, RT_NO_SEAT);
    rt_teleport(room, dot);
    rt_despawn(room, dot);
    rt_room_checkpoint(room);
    rt_room *copy = restore_copy(room);
    rt_spawn(room, 0, RT_NO_SEAT);
    rt_spawn(copy, 0, RT_NO_SEAT);
    assert_same_room(room, copy);
    rt_room_destroy(copy);
}

TEST(padding_is_no_part_of_a_checkpoint)
{
    rt_room *room = open_room("game gaps", "entity Dot max 200 { on: bool; x: float }", NULL);
    for (uint32_t slot = 0; slot < 200; slot++)
        *(float *)rt_at(rt_spawn(room, 0, RT_NO_SEAT), sizeof(rt_entity) + 4) = (float)slot;
    rt_despawn(room, rt_pool_item(&room->pools[0], 5));
    uint64_t hash = rt_room_hash(room);
    memset(rt_at(rt_next(room, 0, NULL), sizeof(rt_entity) + 1), 0xff, 3);
    rt_room_checkpoint(room);
    assert_int_equal(rt_checkpoint_hash(rt_written(&room->checkpoint)), hash);
    rt_room *copy = restore_copy(room);
    assert_int_equal(rt_count(copy, 0), 199);
    assert_memory_equal(rt_pool_item(&copy->pools[0], 6), rt_pool_item(&room->pools[0], 6),
                        194 * (size_t)room->pools[0].size);
    rt_room_destroy(copy);
}

TEST(an_image_is_these_bytes_and_no_fewer)
{
    rt_writer out = {0};
    rt_image image = {1, 2, 3, rt_bytes_of_text("s"), rt_bytes_of_text("cc"), {0}};
    rt_image_write(&out, &image);
    assert_int_equal(out.bits, 30 * 8);
    assert_memory_equal(out.data, "\1\0\0\0\0\0\0\0\2\0\0\0\0\0\0\0\3\0\0\0\0\0\0\0\1s\2cc", 30);
    for (size_t size = 0; size <= 31; size++)
        assert_int_equal(rt_image_read((rt_bytes){out.data, size}, &image), size == 30);
    assert_true(image.origin == 3 && image.checkpoint.size == 2);
    free(out.data);
}

static const char *hex(const rt_writer *bytes)
{
    static char text[512];
    text[0] = '\0';
    for (size_t i = 0; i < RT_MIN(rt_written(bytes).size, sizeof text / 2 - 1); i++)
        snprintf(text + 2 * i, 3, "%02x", bytes->data[i]);
    return text;
}

static rt_room *play_tiny(void)
{
    rt_room *room = open_room(tiny, "", NULL);
    admit(room, "ada", false);
    *(int32_t *)rt_state(room) = 7;
    *(float *)rt_at(rt_spawn(room, 0, 0), sizeof(rt_entity)) = 1.5F;
    rt_after(room, 500, -1, 2);
    happen(room, RT_EVENT_MESSAGE, 0, 1);
    rt_room_checkpoint(room);
    give_input(room, 0, &(bool){true}, 200);
    run_ticks(room, 1);
    give_message(room, 0, 0, &(int32_t){5});
    happen(room, RT_EVENT_AWAY, 0, 0);
    happen(room, RT_EVENT_BACK, 0, 0);
    happen(room, RT_EVENT_TICK, RT_NO_SEAT, 0);
    happen(room, RT_EVENT_LEAVE, 0, RT_REASON_LEFT);
    happen(room, RT_EVENT_CLOSE, 0, RT_REASON_ROOM_CLOSED);
    return room;
}

TEST(format_version_2_is_these_bytes)
{
    rt_room *room = play_tiny();
    assert_string_equal(hex(&room->journal), "66c8010101"   /* input, with its lag */
                                             "00"           /* tick */
                                             "6701020105"   /* message */
                                             "0405"         /* away, back */
                                             "10ffffffff0f" /* tick, with a seat */
                                             "2301"
                                             "2903"); /* leave, close */
    assert_string_equal(hex(&room->checkpoint),
                        "02"               /* version */
                        "155771bbbc27bc53" /* schema */
                        "0300000000000000" /* events */
                        "0000000000000000" /* age */
                        "0000"             /* tick, epoch */
                        "0100000000000000" /* random */
                        "0100b0ea01"       /* serial, bots, hold */
                        "00000000"         /* four flags */
                        "00"
                        "07000000" /* options, state */
                        "0000"
                        "0101" /* views, owned; slots used, next slot */
                        "01000000"
                        "0100"     /* ids, alive, teleported */
                        "00000000" /* born */
                        "01000000"
                        "00000000"
                        "ffffffff"
                        "0000c03f" /* id, owner, team, x */
                        "0101000001"
                        "00"
                        "03616461" /* a person, serial, team, lag, received; away; name */
                        "00"
                        "000000" /* input; eye, followed, no view */
                        "01"
                        "0000000000000000" /* turn, nonce */
                        "00"               /* player */
                        "0101"
                        "f401000000000000"
                        "010002ffffffff0f" /* a timer */
                        "00"               /* links */
                        "0000000000000000000000000000000000000000000000000000000000000000"
                        "0000000000000000" /* charter */
                        "0000000000000000"
                        "00"     /* the last ask's number; none waits */
                        "00"     /* saved bytes */
                        "000021" /* its outbox holds a refusal */
                        "2000010d1c636c69656e74732068617665206e6f2073756368206d657373616765"
                        "ac000000");
    rt_room *copy = restore_copy(room);
    assert_same_room(room, copy);
    rt_room_destroy(copy);
}

static bool restores(rt_rules *rules, rt_bytes checkpoint, rt_bytes journal)
{
    rt_room *room = rt_room_restore(rules, checkpoint, journal, (rt_room_hooks){0});
    rt_room_destroy(room);
    return room;
}

TEST(bytes_that_are_cut_short_or_of_another_game_or_version_restore_nothing)
{
    rt_room *room = play_tiny();
    rt_bytes checkpoint = rt_written(&room->checkpoint);
    rt_bytes none = rt_bytes_of_text("");
    assert_true(restores(room->rules, checkpoint, none));
    for (size_t size = 0; size < checkpoint.size; size++)
        assert_false(restores(room->rules, (rt_bytes){checkpoint.data, size}, none));
    assert_false(restores(room->rules, (rt_bytes){checkpoint.data, checkpoint.size + 1}, none));
    assert_false(restores(room->rules, checkpoint, (rt_bytes){room->journal.data, 4}));
    assert_false(restores(room->rules, checkpoint, rt_bytes_of_text("\x05")));
    assert_false(restores(room->rules, checkpoint, rt_bytes_of_text("\x0f")));

    rt_rules *other = scramble_rules(true);
    assert_false(restores(other, checkpoint, none));
    rt_rules_destroy(other);
    room->checkpoint.data[0] = 1;
    assert_false(restores(room->rules, checkpoint, none));
}

TEST(a_game_built_for_another_engine_is_refused)
{
    rt_error error;
    assert_null(rt_rules_create(&(rt_game){RT_GAME_ABI + 1, tiny, NULL}, &error));
    assert_contains(error.text, "build it again");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_room_restored_at_any_moment_is_the_same_and_goes_on_the_same),
        cmocka_unit_test(a_long_run_with_floats_and_trigonometry_has_this_hash_on_every_machine),
        cmocka_unit_test(a_slots_teleport_mark_survives_a_checkpoint_between_two_entities),
        cmocka_unit_test(padding_is_no_part_of_a_checkpoint),
        cmocka_unit_test(an_image_is_these_bytes_and_no_fewer),
        cmocka_unit_test(format_version_2_is_these_bytes),
        cmocka_unit_test(bytes_that_are_cut_short_or_of_another_game_or_version_restore_nothing),
        cmocka_unit_test(a_game_built_for_another_engine_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, close_room);
}
