/* What a BrowserQuest client sends and hears, message by message. */
#include "world.h"

TEST(a_newcomer_is_welcomed_and_shown_to_its_neighbours)
{
    open_world(meadow, 1);
    foreigner *ada = arrive();
    foreigner *bob = dial();
    expect_nothing(ada);
    say(bob, "[0,\"Bob\",21,60]");
    assert_contains(heard(bob, true), ",\"Bob\",5,5,80] [17,2,2] [19,");
    expect(ada, "[2,%d,1,5,5,\"Bob\",#,21,60]", bob->id);
    int rat = (int)mob_from(rat_home)->id;
    say(bob, "[20,%d,%d,%d]", id_at(2, 7), rat, ada->id);
    expect(bob, "[2,#,41,2,7] [2,%d,2,12,5,#] [2,%d,1,5,5,\"Ada\",#,21,60]", rat, ada->id);
    hang_up(bob);
    expect(ada, "[3,%d]", bob->id);
}

TEST(messages_out_of_turn_close_only_that_connection)
{
    open_world(meadow, 1);
    foreigner *ada = arrive();
    foreigner *early = dial();
    say(early, "[4,6,5]");
    assert_null(early->guest);
    const char *const wrongs[] = {"[0,\"Again\",21,60]", "[20]",  "[4,6]",
                                  "[8,\"rat\"]",         "[1,2]", "{"};
    for (size_t i = 0; i < sizeof wrongs / sizeof *wrongs; i++) {
        foreigner *wrong = arrive();
        say(wrong, "%s", wrongs[i]);
        run(SOON_MS);
        assert_null(wrong->guest);
        expect(ada, "[3,%d]", wrong->id);
    }
}

TEST(neighbours_hear_of_walks_attacks_and_finds)
{
    open_world(meadow, 1);
    foreigner *ada = arrive();
    foreigner *bob = arrive();
    int sword = id_at(3, 3);
    int rat = (int)mob_from(rat_home)->id;
    say(ada, "[4,9,9]");
    say(ada, "[7,%d]", rat);
    say(ada, "[5,3,3,%d]", sword);
    say(ada, "[12,%d]", sword);
    expect_nothing(ada);
    expect(bob, "[4,%d,9,9] [7,%d,%d] [5,%d,%d] [13,%d,61] [3,%d]", ada->id, ada->id, rat, ada->id,
           sword, ada->id, sword);
    run(RESPAWN_MS - 200);
    expect_nothing(ada);
    run(200);
    expect(ada, "[2,%d,61,3,3]", sword);
}

TEST(a_chest_gives_an_item_that_blinks_and_goes)
{
    open_world(meadow, 1);
    foreigner *ada = arrive();
    int chest = id_at(7, 3);
    say(ada, "[25,%d]", chest);
    expect(ada, "[3,%d] [2,#,22,7,3]", chest);
    int armor = id_at(7, 3);
    run(9800);
    expect_nothing(ada);
    run(300);
    expect(ada, "[24,%d]", armor);
    run(4000);
    expect(ada, "[22,%d]", armor);
    run(16000);
    expect(ada, "[2,%d,37,7,3]", chest);
    say(ada, "[25,%d]", chest);
    clear_frames();
    say(ada, "[12,%d]", id_at(7, 3));
    expect(ada, "[23,110]");
}

TEST(food_heals_the_hurt_and_time_does_too)
{
    open_world(meadow, 1);
    foreigner *ada = arrive();
    hero_of(ada)->hp = 10;
    run(2020);
    assert_string_equal(heard(ada, true), "[10,13,1]");
    say(ada, "[12,%d]", id_at(5, 3));
    expect(ada, "[10,80]");
}

TEST(a_fire_potion_protects_for_fifteen_seconds)
{
    open_world(meadow, 1);
    foreigner *ada = arrive();
    foreigner *bob = arrive();
    int potion = id_at(4, 3);
    say(ada, "[12,%d]", potion);
    expect(ada, "[23,80]");
    expect(bob, "[13,%d,20] [3,%d]", ada->id, potion);
    say(ada, "[6,%d]", mob_from(rat_home)->id);
    clear_frames();
    run(14700);
    expect_nothing(ada);
    run(1100);
    expect(ada, "[10,#]");
    expect(bob, "[13,%d,21]", ada->id);
}

static void slay(foreigner *who, Mob *mob)
{
    run(SWING_MS);
    mob->hp = 1;
    clear_frames();
    say(who, "[8,%d]", mob->id);
}

TEST(a_slain_mob_comes_back_with_its_id)
{
    open_world(meadow, 1);
    foreigner *ada = arrive();
    Mob *rat = mob_from(rat_home);
    slay(ada, rat);
    assert_int_equal(count_heard(ada, "] [18,2] [3,%d]", rat->id), 1);
    run(RESPAWN_MS - 200);
    assert_int_equal(count_heard(ada, "[2,"), 0);
    run(200);
    expect(ada, "[2,%d,2,12,5,#]", rat->id);
    assert_int_equal(rat->hp, 25);
}

TEST(a_guarded_chest_needs_all_its_guards_dead_and_then_all_alive)
{
    open_world(meadow, 1);
    foreigner *ada = arrive();
    put(hero_of(ada), (Tile){101, 30});
    Mob *left = mob_from((Tile){100, 30});
    Mob *right = mob_from((Tile){102, 30});
    const Tile prize = {101, 28};
    slay(ada, left);
    assert_null(thing_at(prize));
    run(5000);
    slay(ada, right);
    assert_int_equal(count_heard(ada, ",37,101,28]"), 1);
    run(25000);
    slay(ada, left);
    assert_null(thing_at(prize));
    run(RESPAWN_MS);
    slay(ada, left);
    slay(ada, right);
    say(ada, "[25,%d]", id_at(prize.x, prize.y));
    assert_int_equal(count_heard(ada, ",26,101,28]"), 1);
}

TEST(the_dead_come_back_at_their_checkpoint_with_their_id_and_gear)
{
    open_world(meadow, 1);
    foreigner *ada = arrive();
    foreigner *bob = arrive();
    int id = ada->id;
    int rat = (int)mob_from(rat_home)->id;
    say(ada, "[26,2]");
    say(ada, "[12,%d]", id_at(3, 3));
    say(ada, "[6,%d]", rat);
    clear_frames();
    hero_of(ada)->hp = 1;
    say(ada, "[9,%d]", rat);
    expect(ada, "[10,-#] [3,%d]", id);
    expect(bob, "[3,%d]", id);
    run(1000);
    expect(bob, "[4,%d,12,5]", rat);
    say(ada, "[0,\"Ada\",21,61]");
    assert_int_equal(count_heard(ada, "[1,%d,\"Ada\",10,2,80] [19,", id), 1);
    expect(bob, "[2,%d,1,10,2,\"Ada\",#,21,61]", id);
}

TEST(a_mob_turns_on_whom_it_hates_most_and_goes_home_when_they_have_left)
{
    open_world(meadow, 1);
    foreigner *ada = arrive();
    foreigner *bob = arrive();
    foreigner *eve = arrive();
    Mob *rat = mob_from(rat_home);
    say(ada, "[6,%d]", rat->id);
    say(bob, "[6,%d]", rat->id);
    say(ada, "[6,%d]", rat->id);
    expect(eve, "[7,%d,%d] [7,%d,%d]", rat->id, ada->id, rat->id, bob->id);
    hang_up(ada);
    hang_up(bob);
    run(3800);
    expect(eve, "[3,%d] [3,%d]", ada->id, bob->id);
    run(300);
    expect(eve, "[4,%d,12,5]", rat->id);
}

TEST(a_mob_gives_up_fifty_tiles_from_home)
{
    open_world(meadow, 1);
    foreigner *ada = arrive();
    Mob *rat = mob_from(rat_home);
    say(ada, "[6,%d]", rat->id);
    say(ada, "[4,62,2]");
    run(8000);
    assert_int_equal(rat->target, ada->id);
    clear_frames();
    say(ada, "[4,63,2]");
    expect(ada, "[4,%d,12,5]", rat->id);
    run(12000);
    assert_at(rat->at, 12, 5);
}

TEST(a_view_moves_with_zone_or_when_the_hero_walks_out_of_it)
{
    open_world(meadow, 1);
    foreigner *ada = arrive();
    say(ada, "[21]");
    say(ada, "[4,29,2]");
    run(4000);
    expect_nothing(ada);
    say(ada, "[21]");
    assert_int_equal(count_heard(ada, "[19,"), 1);
    say(ada, "[4,84,2]");
    run(7000);
    expect_nothing(ada);
    say(ada, "[4,85,2]");
    assert_int_equal(count_heard(ada, "[19]"), 1);
}

TEST(a_crowd_that_comes_at_once_is_shown_whole)
{
    open_world(meadow, 1);
    foreigner *ada = arrive();
    foreigner *crowd[100];
    for (int i = 0; i < 100; i++)
        crowd[i] = dial();
    for (int i = 0; i < 100; i++)
        tell(crowd[i], "[0,\"Extra\",21,60]");
    run(300);
    assert_int_equal(count_heard(ada, "Extra"), 100);
    for (int i = 0; i < 100; i++)
        tell(crowd[i], "[15,100,90]");
    run(300);
    assert_int_equal(count_heard(ada, "[22,"), 100);
}

TEST(chat_stays_in_its_zone)
{
    open_world(meadow, 1);
    foreigner *ada = arrive();
    foreigner *bob = arrive();
    foreigner *eve = arrive();
    put(hero_of(eve), (Tile){5, 13});
    say(ada, "[11,\"hi\"]");
    expect(ada, "[11,%d,\"hi\"]", ada->id);
    expect(bob, "[11,%d,\"hi\"]", ada->id);
    expect_nothing(eve);
}

TEST(chat_never_comes_from_a_stranger)
{
    open_world(meadow, 1);
    foreigner *ada = arrive();
    foreigner *bob = dial();
    say(bob, "[0,\"Bob\",21,60]");
    clear_frames();
    say(ada, "[11,\"hi\"]");
    expect(bob, "[2,%d,1,5,5,\"Ada\",#,21,60] [11,%d,\"hi\"]", ada->id, ada->id);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORLD_TEST(a_newcomer_is_welcomed_and_shown_to_its_neighbours),
        WORLD_TEST(messages_out_of_turn_close_only_that_connection),
        WORLD_TEST(neighbours_hear_of_walks_attacks_and_finds),
        WORLD_TEST(a_chest_gives_an_item_that_blinks_and_goes),
        WORLD_TEST(food_heals_the_hurt_and_time_does_too),
        WORLD_TEST(a_fire_potion_protects_for_fifteen_seconds),
        WORLD_TEST(a_slain_mob_comes_back_with_its_id),
        WORLD_TEST(a_guarded_chest_needs_all_its_guards_dead_and_then_all_alive),
        WORLD_TEST(the_dead_come_back_at_their_checkpoint_with_their_id_and_gear),
        WORLD_TEST(a_mob_turns_on_whom_it_hates_most_and_goes_home_when_they_have_left),
        WORLD_TEST(a_mob_gives_up_fifty_tiles_from_home),
        WORLD_TEST(a_view_moves_with_zone_or_when_the_hero_walks_out_of_it),
        WORLD_TEST(a_crowd_that_comes_at_once_is_shown_whole),
        WORLD_TEST(chat_stays_in_its_zone),
        WORLD_TEST(chat_never_comes_from_a_stranger),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
