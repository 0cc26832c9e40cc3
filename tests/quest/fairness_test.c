/* The server decides: what a foreign client cannot get by saying so, or by keeping silent. */
#include "world.h"

#include <stdio.h>

TEST(gear_is_not_taken_from_hello_unless_the_operator_says_so)
{
    open_world(meadow, 1);
    foreigner *ada = dial();
    say(ada, "[0,\"Ada\",26,63]");
    assert_int_equal(count_heard(ada, "[13,%d,21] [13,%d,60]", ada->id, ada->id), 1);
    assert_int_equal(hero_of(ada)->max_hp, 80);

    ((Options *)room->options)->trust_gear = true;
    foreigner *bob = dial();
    say(bob, "[0,\"Bob\",26,37]");
    assert_int_equal(hero_of(bob)->max_hp, 230);
    assert_int_equal(hero_of(bob)->weapon, SWORD);
}

TEST(a_move_takes_its_time_and_a_teleport_needs_a_door_in_reach)
{
    open_world(meadow, 1);
    foreigner *ada = arrive();
    say(ada, "[15,60,60]");
    say(ada, "[15,5,11]");
    assert_at(hero_of(ada)->at, 5, 5);
    expect_nothing(ada);
    for (int i = 0; i < 20; i++) {
        tell(ada, "[4,5,90]");
        run(60);
    }
    assert_at(hero_of(ada)->at, 5, 15);
    say(ada, "[15,150,50]");
    assert_at(hero_of(ada)->at, 150, 50);
}

TEST(reports_cannot_outrun_the_clock_for_long)
{
    open_world(meadow, 1);
    foreigner *ada = arrive();
    int32_t walked = 0;
    for (int i = 0; i < 100; i++) {
        Tile before = hero_of(ada)->at;
        tell(ada, "[4,%d,2]", before.x < 20 ? 35 : 5);
        say(ada, "[21]");
        walked += steps_between(before, hero_of(ada)->at);
    }
    assert_in_range(walked, MOST_STEPS, MOST_STEPS + 100 * SOON_MS / STEP_MS + 1);
}

TEST(nothing_is_hit_taken_or_claimed_from_beyond_a_screen_or_through_a_wall)
{
    open_world(meadow, 1);
    foreigner *ada = arrive();
    Mob *goblin = mob_from(goblin_home);
    say(ada, "[8,%d]", goblin->id);
    say(ada, "[6,%d]", goblin->id);
    say(ada, "[12,%d]", id_at(50, 5));
    say(ada, "[12,%d]", id_at(20, 5));
    say(ada, "[25,%d]", id_at(50, 3));
    say(ada, "[26,3]");
    expect_nothing(ada);
    assert_int_equal(hero_of(ada)->weapon, SWORD);
    assert_int_equal(hero_of(ada)->checkpoint, -1);
    assert_non_null(thing_at((Tile){20, 5}));

    put(hero_of(ada), (Tile){goblin_home.x - SCREEN_WIDTH, goblin_home.y - SCREEN_HEIGHT});
    hero_of(ada)->weapon = AXE;
    say(ada, "[8,%d]", goblin->id);
    expect(ada, "[7,%d,%d] [16,%d,#]", goblin->id, ada->id, goblin->id);
}

TEST(swings_count_at_their_own_rate)
{
    open_world(meadow, 1);
    foreigner *ada = arrive();
    Mob *rat = mob_from(rat_home);
    rat->hp = rat->max_hp = 700;
    hero_of(ada)->hp = hero_of(ada)->max_hp = 230;
    for (int i = 0; i < 80; i++) {
        tell(ada, "[8,%d]", rat->id);
        tell(ada, "[9,%d]", rat->id);
        run(100);
    }
    assert_int_equal(count_heard(ada, "[16,"), 11);
    assert_int_equal(rat->swings, 11);
}

TEST(honest_swings_all_count_though_the_network_bunches_them)
{
    open_world(meadow, 1);
    foreigner *ada = arrive();
    Mob *rat = mob_from(rat_home);
    rat->hp = rat->max_hp = 700;
    for (int i = 0; i < 8; i++) {
        tell(ada, "[8,%d]", rat->id);
        tell(ada, "[9,%d]", rat->id);
        run(i % 2 ? SWING_MS + 300 : SWING_MS - 300);
    }
    assert_int_equal(count_heard(ada, "[16,"), 8);
    assert_int_equal(rat->swings, 8);
}

TEST(a_silent_client_is_noticed_and_hurt_all_the_same)
{
    open_world(meadow, 1);
    foreigner *ada = arrive();
    Mob *goblin = mob_from(goblin_home);
    put(hero_of(ada), (Tile){39, 20});
    for (int wait = 0; wait < 60 && !goblin->target; wait++)
        run(20);
    run(1000 + 7 * 700 + 100);
    assert_int_equal(count_heard(ada, "[10,"), 8);
}

TEST(a_wrong_id_or_tile_changes_nothing)
{
    open_world(meadow, 1);
    foreigner *ada = arrive();
    foreigner *bob = arrive();
    int rat = (int)mob_from(rat_home)->id;
    int sword = id_at(3, 3);
    int king = id_at(2, 7);
    const int ids[] = {0, -1, 2147483647, 77777, bob->id, ada->id, king, sword, id_at(7, 3), rat};
    const int types[] = {6, 7, 8, 9, 12, 25};
    for (size_t i = 0; i < sizeof ids / sizeof *ids; i++)
        for (size_t k = 0; k < sizeof types / sizeof *types; k++) {
            int type = types[k];
            if (ids[i] != (type == 12 ? sword : type == 25 ? id_at(7, 3) : type == 9 ? 1 : rat))
                say(ada, "[%d,%d]", type, ids[i]);
        }
    const char *const tiles[] = {"8,8", "20,5", "0,5", "5,0", "200,5", "5,100", "6.5,5", "-1,1e30"};
    for (size_t i = 0; i < sizeof tiles / sizeof *tiles; i++) {
        say(ada, "[4,%s]", tiles[i]);
        say(ada, "[5,%s,%d]", tiles[i], sword);
        say(ada, "[15,%s]", tiles[i]);
    }
    say(ada, "[5,6,6,%d]", king);
    say(ada, "[26,99]");
    expect_nothing(ada);
    expect_nothing(bob);
    assert_at(hero_of(ada)->at, 5, 5);
    assert_int_equal(hero_of(ada)->hp, 80);
}

TEST(a_mob_that_cannot_reach_its_target_only_waits)
{
    open_world(meadow, 1);
    foreigner *ada = arrive();
    Mob *rat = mob_from(rat_home);
    say(ada, "[6,%d]", rat->id);
    put(hero_of(ada), (Tile){20, 5});
    run(5000);
    assert_int_equal(hero_of(ada)->hp, 80);
    assert_int_equal(rat->target, ada->id);
}

TEST(the_dead_do_nothing)
{
    open_world(meadow, 1);
    foreigner *ada = arrive();
    foreigner *bob = arrive();
    int rat = (int)mob_from(rat_home)->id;
    say(ada, "[6,%d]", rat);
    hero_of(ada)->hp = 1;
    say(ada, "[9,%d]", rat);
    run(1100);
    clear_frames();
    tell(ada, "[4,9,9]");
    tell(ada, "[8,%d]", rat);
    tell(ada, "[12,%d]", id_at(3, 3));
    tell(ada, "[25,%d]", id_at(7, 3));
    tell(ada, "[15,150,50]");
    tell(ada, "[20,%d]", rat);
    say(ada, "[11,\"boo\"]");
    expect_nothing(ada);
    expect_nothing(bob);
    assert_int_equal(mob_from(rat_home)->hp, 25);
}

TEST(who_tells_only_of_what_is_in_view_and_has_a_limit)
{
    open_world(meadow, 1);
    foreigner *ada = arrive();
    say(ada, "[20,%d,%d,123456]", mob_from((Tile){190, 90})->id, id_at(3, 3));
    expect(ada, "[2,#,61,3,3]");
    char ids[2 * 1400 + 1] = "";
    for (size_t at = 0; at + 1 < sizeof ids; at += 2)
        memcpy(ids + at, ",1", 3);
    say(ada, "[20%s]", ids);
    assert_null(ada->guest);
}

TEST(ids_are_all_different)
{
    open_world(NULL, 1);
    arrive();
    json_t *seen = json_object();
    for (uint32_t type = Hero_TYPE; type <= Thing_TYPE; type++)
        for (rt_entity *entity = NULL; (entity = rt_next(room, type, entity));) {
            char id[16];
            snprintf(id, sizeof id, "%u", entity->id);
            json_object_set_new(seen, id, json_true());
        }
    assert_int_equal(json_object_size(seen),
                     1 + map_of(room)->lair_count + map_of(room)->fixture_count);
    assert_null(json_object_get(seen, "0"));
    json_decref(seen);
}

TEST(every_door_links_its_zones)
{
    open_world(meadow, 1);
    foreigner *ada = arrive();
    const Tile ends[] = {{150, 50}, {150, 90}, {100, 90}, {100, 50}};
    for (int i = 0; i < 4; i++) {
        put(hero_of(ada), ends[i]);
        assert_int_equal(rt_sees(room, hero_of(ada)->owner, (rt_id)id_at(2, 7)), i < 3);
    }
}

TEST(each_arrival_is_told_once_and_each_departure_too)
{
    open_world(meadow, 1);
    foreigner *ada = arrive();
    foreigner *bob = arrive();
    say(ada, "[4,5,13]");
    say(ada, "[21]");
    expect(bob, "[4,%d,5,13]", ada->id);
    say(ada, "[15,100,90]");
    expect(bob, "[15,%d,100,90] [22,%d]", ada->id, ada->id);

    Mob *goblin = mob_from(goblin_home);
    put(hero_of(ada), (Tile){40, 23});
    say(ada, "[6,%d]", goblin->id);
    say(ada, "[4,40,40]");
    clear_frames();
    run(3000);
    expect(bob, "[22,%d] [22,%d]", ada->id, goblin->id);
}

TEST(a_mob_keeps_the_target_that_it_turns_to)
{
    open_world(meadow, 1);
    foreigner *ada = arrive();
    foreigner *bob = arrive();
    Mob *rat = mob_from(rat_home);
    say(bob, "[6,%d]", rat->id);
    say(ada, "[6,%d]", rat->id);
    clear_frames();
    say(ada, "[15,150,50]");
    assert_int_equal(count_heard(bob, "[7,%d,%d]", rat->id, bob->id), 1);
    run(2000);
    assert_int_equal(rat->target, bob->id);
}

TEST(counts_are_fresh_and_a_full_world_opens_the_next)
{
    open_world(meadow, 1);
    foreigner *ada = arrive();
    foreigner *bob = dial();
    run(500);
    assert_string_equal(heard(ada, true), "");
    say(bob, "[0,\"Bob\",21,60]");
    assert_contains(heard(ada, true), "[17,2,2]");
    hang_up(bob);
    assert_contains(heard(ada, true), "[17,1,1]");
    for (int i = 1; i < Hero_MAX; i++)
        dial();
    foreigner *last = dial();
    run(500);
    say(last, "[0,\"Last\",21,60]");
    assert_contains(heard(last, true), "[17,1,201]");
    char *status = rt_arrays_status(arrays);
    assert_string_equal(status, "[200,1,0,0,0]");
    free(status);
}

TEST(text_is_cut_and_then_escaped_once)
{
    open_world(meadow, 1);
    foreigner *ada = arrive();
    say(ada, "[11,\" <b>\\\"x\\\"</b>\\n& &amp; it's \"]");
    expect(ada, "[11,#,\"&lt;b&gt;&#34;x&#34;&lt;/b&gt; &amp; &amp;amp; it's\"]");
    say(ada, "[11,\"%059d<<\"]", 0);
    expect(ada, "[11,#,\"%059d&lt;\"]", 0);
    say(ada, "[11,\"%059d\\ud83d\\ude00\"]", 0);
    expect(ada, "[11,#,\"%059d\"]", 0);
    say(ada, "[11,\" \\t \"]");
    expect_nothing(ada);

    foreigner *bob = dial();
    say(bob, "[0,\"&&&&&&&&&&&&&&&&&&\",21,60]");
    assert_int_equal(count_heard(bob, "&amp;"), 15);
    assert_int_equal(count_heard(ada, "&amp;"), 15);
    foreigner *eve = dial();
    say(eve, "[0,\" \",21,60]");
    assert_int_equal(count_heard(eve, "\"lorem ipsum\""), 1);
}

TEST(each_drop_has_exactly_its_weight)
{
    for (int32_t kind = FIRST_MOB; kind <= LAST_MOB; kind++) {
        const Breed *breed = breed_of(kind);
        int32_t counts[BLUE_SWORD + 1] = {0};
        for (int32_t roll = 0; roll < drop_rolls(breed); roll++)
            counts[drop_for(breed, roll)]++;
        for (int i = 0; i < MOST_DROPS && breed->drops[i].kind; i++)
            assert_int_equal(counts[breed->drops[i].kind], breed->drops[i].weight);
    }
    assert_int_equal(drop_rolls(breed_of(kind_named("rat"))), 100);
    assert_int_equal(drop_for(breed_of(kind_named("ogre")), 104), FIRE_POTION);
}

TEST(a_client_that_never_speaks_or_never_reads_is_dropped)
{
    open_world(meadow, 1);
    foreigner *mute = dial();
    foreigner *deaf = arrive();
    deaf->is_stalled = true;
    char ids[8000] = "";
    for (int i = 0, at = 0; i < 1000; i++)
        at += snprintf(ids + at, sizeof ids - (size_t)at, ",%d", id_at(2, 7));
    for (int i = 0; i < 100 && deaf->guest; i++)
        say(deaf, "[20%s]", ids);
    assert_null(deaf->guest);
    run(60000);
    expect(mute, "\"timeout\"");
    assert_null(mute->guest);
}

TEST(a_crash_of_the_worker_loses_nothing)
{
    open_world(meadow, 1);
    foreigner *ada = arrive();
    say(ada, "[12,%d]", id_at(3, 3));
    rt_sim_crash(sim, 1);
    run(1000);
    assert_int_equal(hero_of(ada)->weapon, STEEL_SWORD);
    say(ada, "[11,\"still here\"]");
    expect(ada, "[11,%d,\"still here\"]", ada->id);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORLD_TEST(gear_is_not_taken_from_hello_unless_the_operator_says_so),
        WORLD_TEST(a_move_takes_its_time_and_a_teleport_needs_a_door_in_reach),
        WORLD_TEST(reports_cannot_outrun_the_clock_for_long),
        WORLD_TEST(nothing_is_hit_taken_or_claimed_from_beyond_a_screen_or_through_a_wall),
        WORLD_TEST(swings_count_at_their_own_rate),
        WORLD_TEST(honest_swings_all_count_though_the_network_bunches_them),
        WORLD_TEST(a_silent_client_is_noticed_and_hurt_all_the_same),
        WORLD_TEST(a_wrong_id_or_tile_changes_nothing),
        WORLD_TEST(a_mob_that_cannot_reach_its_target_only_waits),
        WORLD_TEST(the_dead_do_nothing),
        WORLD_TEST(who_tells_only_of_what_is_in_view_and_has_a_limit),
        WORLD_TEST(ids_are_all_different),
        WORLD_TEST(every_door_links_its_zones),
        WORLD_TEST(each_arrival_is_told_once_and_each_departure_too),
        WORLD_TEST(a_mob_keeps_the_target_that_it_turns_to),
        WORLD_TEST(counts_are_fresh_and_a_full_world_opens_the_next),
        WORLD_TEST(text_is_cut_and_then_escaped_once),
        WORLD_TEST(each_drop_has_exactly_its_weight),
        WORLD_TEST(a_client_that_never_speaks_or_never_reads_is_dropped),
        WORLD_TEST(a_crash_of_the_worker_loses_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
