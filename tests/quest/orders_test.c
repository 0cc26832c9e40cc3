/* An ordinary client only points: the server walks, fights, picks up and remembers. */
#include "world.h"

#include <stdio.h>

static ChartReply chart;
static char said[sizeof(Said)];

static void note_reply(rt_client *client, uint32_t number, uint32_t type, const void *reply)
{
    (void)client, (void)number, (void)type;
    chart = *(const ChartReply *)reply;
}

static void note_message(rt_client *client, uint32_t type, const void *message)
{
    (void)client;
    if (type == Said_TYPE)
        RT_SET_TEXT(said, ((const Said *)message)->text);
}

static rt_client *enter_as(const char *token, const char *name)
{
    rt_client_desc desc = {.schema = QUEST_SCHEMA,
                           .token = token,
                           .on = {.reply = note_reply, .message = note_message}};
    rt_client *client = rt_sim_connect(sim, &desc, NULL)->client;
    run(200);
    Enter enter = {""};
    RT_SET_TEXT(enter.name, name);
    Enter_post(client, &enter);
    run(200);
    return client;
}

static const Hero *mine(const rt_client *client)
{
    const Hero *hero = Hero_mine(client);
    require(hero, "the client has no hero");
    return hero;
}

static void take(rt_client *client, int32_t x, int32_t y)
{
    Take_post(client, &(Take){(rt_id)id_at(x, y)});
    run(2000);
}

TEST(the_chart_has_the_map)
{
    open_world(meadow, 1);
    Chart_ask(enter_as(NULL, "Ada"), &(Chart){0}, NULL);
    run(200);
    assert_int_equal(chart.width * chart.height, 20000);
    assert_int_equal(chart.blocked.items[1608 / 8], 1);
    assert_at(chart.doors.items[1].to, 5, 11);
    assert_int_equal(chart.checkpoints.count, 3);
    assert_int_equal(chart.homes.count, 6);
}

TEST(a_hero_walks_any_distance_and_its_view_follows)
{
    open_world(meadow, 1);
    rt_client *ada = enter_as(NULL, "Ada");
    Move_post(ada, &(Move){170, 2});
    run(167 * STEP_MS - 100);
    assert_int_not_equal(steps_between(mine(ada)->at, (Tile){170, 2}), 0);
    run(300);
    assert_at(mine(ada)->at, 170, 2);
    assert_null(Mob_seen(ada, mob_from(rat_home)->id));
    assert_non_null(rt_client_next(ada, Mob_TYPE, NULL));
}

TEST(a_door_takes_those_who_stop_on_it)
{
    open_world(meadow, 1);
    rt_client *ada = enter_as(NULL, "Ada");
    Move_post(ada, &(Move){5, 12});
    run(1200);
    assert_at(mine(ada)->at, 5, 12);
    Move_post(ada, &(Move){5, 10});
    run(500);
    assert_at(mine(ada)->at, 150, 50);
}

TEST(an_attack_goes_on_until_the_mob_is_dead_and_a_foreign_client_watches)
{
    open_world(meadow, 1);
    rt_client *ada = enter_as(NULL, "Ada");
    foreigner *bob = arrive();
    Mob *rat = mob_from(rat_home);
    Attack_post(ada, &(Attack){rat->id});
    run(1000);
    expect(bob, "[7,%d,%d] [7,%d,%d]", mine(ada)->id, rat->id, rat->id, mine(ada)->id);
    run(9000);
    assert_int_equal(count_heard(bob, "[3,%d]", rat->id), 1);
    assert_int_equal(mine(ada)->kills, 1);
    assert_int_equal(mine(ada)->target, 0);
    assert_true(rat->swings > 0);
    say(bob, "[11,\"<3\"]");
    assert_string_equal(said, "<3");
}

TEST(a_fierce_mob_kills_a_hero_who_may_enter_again)
{
    open_world(meadow, 1);
    rt_client *ada = enter_as(NULL, "Ada");
    put(Hero_of(room, 0), (Tile){186, 90});
    run(2000);
    assert_int_equal(mine(ada)->hp, 80);
    Move_post(ada, &(Move){187, 90});
    run(7000);
    assert_int_equal(mine(ada)->life, Life_dead);
    Enter_post(ada, &(Enter){""});
    run(SOON_MS);
    assert_int_equal(mine(ada)->hp, 80);
    assert_at(mine(ada)->at, 5, 5);
    assert_int_equal(State_seen(ada)->population, 1);
}

TEST(orders_leave_worse_gear_lying_and_reports_are_not_for_them)
{
    open_world(meadow, 1);
    rt_client *ada = enter_as(NULL, "Ada");
    Loot_post(ada, &(Loot){(rt_id)id_at(3, 3)});
    Teleport_post(ada, &(Teleport){150, 50});
    run(SOON_MS);
    assert_at(mine(ada)->at, 5, 5);
    take(ada, 3, 3);
    take(ada, 6, 3);
    assert_at(mine(ada)->at, 6, 3);
    assert_int_equal(mine(ada)->weapon, STEEL_SWORD);
}

TEST(progress_outlasts_the_world)
{
    open_world(meadow, 1);
    rt_client *ada = enter_as(NULL, "Ada");
    take(ada, 7, 3);
    take(ada, 7, 3);
    Move_post(ada, &(Move){10, 2});
    run(1000);
    rt_client_leave(ada);
    run(500);
    assert_null(room);
    const Hero *again = mine(enter_as(rt_client_token(ada), ""));
    assert_string_equal(again->name, "Ada");
    assert_int_equal(again->armor, LEATHER);
    assert_int_equal(again->hp, 110);
    assert_at(again->at, 10, 2);
    assert_int_equal(mine(enter_as(NULL, ""))->armor, CLOTH);
}

TEST(two_tabs_keep_the_finds_of_both)
{
    open_world(meadow, 1);
    rt_client *first = enter_as(NULL, "Ada");
    rt_client *second = enter_as(rt_client_token(first), "");
    take(first, 3, 3);
    take(second, 7, 3);
    take(second, 7, 3);
    const Hero *third = mine(enter_as(rt_client_token(first), ""));
    assert_int_equal(third->weapon, STEEL_SWORD);
    assert_int_equal(third->armor, LEATHER);
}

TEST(a_slow_store_has_the_last_find_of_one_who_leaves)
{
    open_world(meadow, 1);
    rt_client *ada = enter_as(NULL, "Ada");
    sim->store_is_stalled = true;
    take(ada, 3, 3);
    take(ada, 7, 3);
    take(ada, 7, 3);
    rt_client_leave(ada);
    run(200);
    sim->store_is_stalled = false;
    run(200);
    assert_int_equal(mine(enter_as(rt_client_token(ada), ""))->armor, LEATHER);
}

TEST(a_new_map_ends_the_world_and_the_same_one_saved_again_does_not)
{
    static char resaved[2048];
    snprintf(resaved, sizeof resaved, "\r\n%s", meadow);
    const char *const maps[] = {resaved, NULL};
    for (int i = 0; i < 2; i++) {
        open_world(meadow, 1);
        rt_client *ada = enter_as(NULL, "Ada");
        take(ada, 3, 3);
        change_map(maps[i]);
        run(1000);
        assert_int_equal(rt_client_reason(ada, NULL), i ? RT_REASON_ROOM_CLOSED : RT_REASON_NONE);
        assert_int_equal(mine(enter_as(rt_client_token(ada), ""))->weapon, STEEL_SWORD);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORLD_TEST(the_chart_has_the_map),
        WORLD_TEST(a_hero_walks_any_distance_and_its_view_follows),
        WORLD_TEST(a_door_takes_those_who_stop_on_it),
        WORLD_TEST(an_attack_goes_on_until_the_mob_is_dead_and_a_foreign_client_watches),
        WORLD_TEST(a_fierce_mob_kills_a_hero_who_may_enter_again),
        WORLD_TEST(orders_leave_worse_gear_lying_and_reports_are_not_for_them),
        WORLD_TEST(progress_outlasts_the_world),
        WORLD_TEST(two_tabs_keep_the_finds_of_both),
        WORLD_TEST(a_slow_store_has_the_last_find_of_one_who_leaves),
        WORLD_TEST(a_new_map_ends_the_world_and_the_same_one_saved_again_does_not),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
