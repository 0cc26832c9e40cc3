/* Squadron's rules, in a bare room. */
#include "base/testing.h"

#include "base/rooms.h"
#include "room/room.h"
#include "rules.h"

#include <math.h>

extern const rt_game rt_this_game;

static void forbid_log(void *context, const char *line)
{
    (void)context;
    fail_msg("the room logged: %s", line);
}

static void run(rt_room *room, int32_t ticks)
{
    for (int32_t i = 0; i < ticks; i++)
        rt_room_apply(room, (rt_event){.kind = RT_EVENT_TICK});
}

static void start(rt_room *room)
{
    ((const Rules *)rt_this_game.rules)->on_Start(room, 0, &(Start){0});
}

static rt_room *board(rt_seat pilots)
{
    rt_error error;
    rt_rules *rules = rt_rules_create(&rt_this_game, &error);
    require(rules, "%s", error.text);
    rt_room *room = create_room(rules, 1, NULL, (rt_room_hooks){.log = forbid_log});
    rt_writer bytes = {0};
    rt_write_joiner(&bytes, &(rt_joiner){.team = RT_NO_TEAM});
    for (rt_seat seat = 0; seat < pilots; seat++)
        assert_true(rt_room_apply(room, (rt_event){RT_EVENT_JOIN, seat, 0, rt_written(&bytes)}));
    free(bytes.data);
    start(room);
    return room;
}

static rt_room *take_off(rt_seat pilots)
{
    rt_room *room = board(pilots);
    RT_EACH(Pilot, pilot, room)
        pilot->aboard = true;
    run(room, 1);
    assert_int_equal(State_of(room)->phase, Phase_flying);
    return room;
}

static void close_room(rt_room *room)
{
    rt_rules *rules = room->rules;
    rt_room_destroy(room);
    rt_rules_destroy(rules);
}

static Input *input_of(rt_room *room, rt_seat seat)
{
    return (Input *)Input_of(room, seat);
}

static Enemy *add_enemy(rt_room *room, float x, float y)
{
    Enemy *enemy = Enemy_spawn(room, RT_NO_SEAT);
    enemy->x = x;
    enemy->y = y;
    return enemy;
}

/* Gives the size of the laser that came of it, or -1. */
static Size fire(rt_room *room, int32_t held_ticks, Size claim)
{
    *input_of(room, 0) = (Input){.fire = true, .claim = claim};
    run(room, held_ticks);
    input_of(room, 0)->fire = false;
    run(room, 1);
    RT_EACH(Laser, laser, room)
        if (laser->x == Ship_of(room, 0)->x + 50)
            return laser->size;
    return -1;
}

TEST(the_level_waits_for_everyone_but_not_for_ever)
{
    rt_room *room = board(2);
    assert_false(rt_room_takes_players(room));
    assert_string_equal(Pilot_of(room, 1)->name, "Pilot 2");
    assert_true(Ship_of(room, 1)->x == 100 && Ship_of(room, 1)->y == 300);
    Pilot_of(room, 0)->aboard = true;
    start(room);
    run(room, 299);
    assert_true(State_of(room)->phase == Phase_boarding && Ship_count(room) == 2);
    run(room, 1);
    assert_int_equal(State_of(room)->phase, Phase_flying);
    close_room(room);
}

TEST(a_ship_flies_600_a_second_and_stays_on_screen)
{
    rt_room *room = take_off(1);
    *input_of(room, 0) = (Input){.dx = 1, .dy = -1};
    run(room, 60);
    const Ship *ship = Ship_of(room, 0);
    assert_true(fabsf(ship->x - 700) < 0.1F && ship->y == 0 && ship->dx == 1 && ship->dy == 0);
    close_room(room);
}

TEST(the_charge_decides_the_size)
{
    static const int32_t cases[][2] = {{1, Size_small},   {23, Size_small}, {24, Size_medium},
                                       {59, Size_medium}, {60, Size_large}, {95, Size_large},
                                       {96, Size_full},   {150, Size_full}};
    for (size_t i = 0; i < RT_LENGTH(cases); i++) {
        rt_room *room = take_off(1);
        assert_int_equal(fire(room, cases[i][0], Size_small), cases[i][1]);
        close_room(room);
    }
}

TEST(a_claim_is_granted_only_as_far_as_time_allows)
{
    rt_room *room = take_off(1);
    assert_int_equal(fire(room, 1, Size_full), Size_full);
    run(room, 10);
    assert_int_equal(fire(room, 1, Size_full), Size_small);
    run(room, 60);
    assert_int_equal(fire(room, 1, Size_full), Size_large);
    close_room(room);
}

TEST(a_ship_fires_at_most_ten_times_a_second)
{
    rt_room *room = take_off(1);
    for (int i = 0; i < 30; i++)
        fire(room, 1, Size_small);
    assert_int_equal(Laser_count(room), 10);
    close_room(room);
}

TEST(a_laser_destroys_as_many_as_its_size_and_each_is_worth_more)
{
    static const int32_t scores[Size_COUNT] = {100, 300, 600, 1000};
    for (Size size = 0; size < Size_COUNT; size++) {
        rt_room *room = take_off(2);
        for (int i = 0; i < 5; i++)
            add_enemy(room, 500 + 20 * (float)i, 140);
        fire(room, 1, size);
        run(room, 40);
        assert_true(Enemy_count(room) == 4U - (uint32_t)size && Laser_count(room) == 0);
        assert_true(Pilot_of(room, 0)->score == scores[size] && Pilot_of(room, 1)->score == 0);
        assert_int_equal(State_of(room)->score, scores[size]);
        close_room(room);
    }
}

TEST(an_enemy_shoots_at_each_ship_and_the_last_loss_ends_the_game)
{
    rt_room *room = take_off(2);
    add_enemy(room, 700, 200);
    run(room, 104);
    assert_int_equal(Bullet_count(room), 0);
    run(room, 1);
    assert_int_equal(Bullet_count(room), 2);
    run(room, 60);
    assert_int_equal(State_of(room)->phase, Phase_lost);
    assert_int_equal(Enemy_count(room) + Terrain_count(room) + Bullet_count(room), 0);
    start(room);
    assert_true(State_of(room)->phase == Phase_boarding && Ship_count(room) == 2);
    close_room(room);
}

TEST(terrain_wrecks_a_ship_and_an_enemy_does_not)
{
    rt_room *room = take_off(2);
    add_enemy(room, 120, 140);
    input_of(room, 1)->dy = 1;
    run(room, 90);
    assert_true(Ship_of(room, 0) && !Ship_of(room, 1) && Pilot_of(room, 1));
    assert_int_equal(State_of(room)->phase, Phase_flying);
    close_room(room);
}

TEST(the_level_is_won_by_outlasting_it_and_its_ground_has_no_gap)
{
    rt_room *room = take_off(1);
    Ship_of(room, 0)->y = 500;
    int32_t ticks = 0;
    for (; State_of(room)->phase == Phase_flying; ticks++) {
        float covered = 0;
        RT_EACH(Terrain, terrain, room)
            if (!terrain->hangs && terrain->x < 1000 &&
                terrain->x + ceilf(terrain->width / 128) * 128 > 1000)
                covered += 1;
        assert_in_range(covered, ticks % 60 == 1, 2);
        RT_EACH(Bullet, bullet, room)
            rt_despawn(room, bullet);
        run(room, 1);
    }
    assert_in_range(ticks, 115 * 60, 120 * 60);
    assert_true(State_of(room)->phase == Phase_won && State_of(room)->progress == 100);
    assert_int_equal(Pilot_of(room, 0)->score, 1000);
    close_room(room);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_level_waits_for_everyone_but_not_for_ever),
        cmocka_unit_test(a_ship_flies_600_a_second_and_stays_on_screen),
        cmocka_unit_test(the_charge_decides_the_size),
        cmocka_unit_test(a_claim_is_granted_only_as_far_as_time_allows),
        cmocka_unit_test(a_ship_fires_at_most_ten_times_a_second),
        cmocka_unit_test(a_laser_destroys_as_many_as_its_size_and_each_is_worth_more),
        cmocka_unit_test(an_enemy_shoots_at_each_ship_and_the_last_loss_ends_the_game),
        cmocka_unit_test(terrain_wrecks_a_ship_and_an_enemy_does_not),
        cmocka_unit_test(the_level_is_won_by_outlasting_it_and_its_ground_has_no_gap),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
