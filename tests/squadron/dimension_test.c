/* Squadron as scripted Dimension clients play it. */
#include "dimension/foreign.h"

#include "base/random.h"
#include "room/room.h"
#include "rules.h"

#include <roomtick/dimension.h>

#include <math.h>
#include <stdio.h>

extern const rt_game rt_this_game;
extern const rt_dimension_adapter rt_this_dimension_adapter;

typedef struct Flight {
    Stage *stage;
    Foreigner *ada, *bob;
} Flight;

static Stage *open_squadron(uint64_t seed)
{
    return open_stage(&rt_this_game, &rt_this_dimension_adapter, seed);
}

/* That of the newest client which has a seat. */
static uint64_t room_id(const Stage *stage)
{
    uint64_t id = 0;
    for (uint32_t i = 0; i < stage->sim->clients.count; i++) {
        const rt_client *client = stage->sim->clients.items[i]->client;
        if (client && rt_client_status(client) == RT_STATUS_PLAYING)
            id = rt_client_room(client);
    }
    return id;
}

static rt_room *room_of(const Stage *stage)
{
    rt_room *room = rt_sim_room(stage->sim, room_id(stage));
    require(room, "there is no room");
    return room;
}

static bool shows(const Foreigner *foreigner, const char *scene)
{
    return strcmp(foreigner->scene, scene) == 0;
}

static void take_off(Flight flight)
{
    enter_room(flight.ada, "create=pv");
    join_friend(flight.bob, flight.ada);
    RUN_UNTIL(flight.stage, flight.ada->count == 2);
    for (int tries = 0; State_of(room_of(flight.stage))->phase == Phase_gathering; tries++) {
        assert_true(tries < 20);
        command(flight.bob, "start=N");
    }
    RUN_UNTIL(flight.stage, State_of(room_of(flight.stage))->phase == Phase_flying);
}

static Flight begin(uint64_t seed, double loss, uint32_t jitter_ms)
{
    Flight flight = {.stage = open_squadron(seed)};
    flight.stage->loss = loss;
    flight.stage->jitter_ms = jitter_ms;
    flight.ada = connect_foreigner(flight.stage);
    flight.bob = connect_foreigner(flight.stage);
    flight.bob->clock_ahead_ms = -86400000;
    take_off(flight);
    return flight;
}

static Flight begin_calmly(void)
{
    Flight flight = begin(1, 0, 0);
    run_ms(flight.stage, 200);
    return flight;
}

/* Keeps the ships alive, whatever they do. */
static void run_safely(Stage *stage, uint32_t ms)
{
    for (uint32_t passed = 0; passed < ms; passed += 10) {
        rt_room *room = rt_sim_room(stage->sim, room_id(stage));
        if (room)
            RT_EACH(Ship, ship, room) {
                ship->y = ship->y < 40 || ship->y > 800 ? 500 : ship->y;
                RT_EACH(Bullet, bullet, room)
                    if (fabsf(bullet->x - ship->x) < 110 && fabsf(bullet->y - ship->y) < 110)
                        rt_despawn(room, bullet);
            }
        run_ms(stage, 10);
    }
}

static bool has_near(const Foreigner *foreigner, const char *prefab, float x, float y, float slack)
{
    for (uint32_t i = 0; i < foreigner->things.count; i++) {
        const Thing *thing = &foreigner->things.items[i];
        if (strncmp(thing->prefab, prefab, strlen(prefab)) == 0 && fabsf(thing->x - x) <= slack &&
            fabsf(thing->y - y) <= slack)
            return true;
    }
    return false;
}

/* The screen runs behind the room, so what moves may be up to 0.15 s away. */
static bool mirrors(const Foreigner *foreigner, rt_room *room, rt_seat seat)
{
    static const char *const pieces[] = {"floor_0",    "floor_1", "floor_2", "floor_middle",
                                         "floor_high", "reactor", "door"};
    bool is_same = foreigner->things.count - count_things(foreigner, "Explosion") ==
                   Ship_count(room) + Laser_count(room) + Enemy_count(room) + Bullet_count(room) +
                       Terrain_count(room);
    RT_EACH(Ship, ship, room)
        is_same &= has_near(foreigner, ship->owner == seat ? "player" : "ally", ship->x, ship->y,
                            ship->dx || ship->dy ? 90 : 1);
    RT_EACH(Laser, laser, room)
        is_same &= has_near(foreigner, "Laser", laser->x, laser->y, 150);
    RT_EACH(Enemy, enemy, room)
        is_same &= has_near(foreigner, "RedShip", enemy->x, enemy->y, 15);
    RT_EACH(Bullet, bullet, room)
        is_same &= has_near(foreigner, "Bullet", bullet->x, bullet->y, 75);
    RT_EACH(Terrain, terrain, room)
        is_same &= has_near(foreigner, pieces[terrain->piece], terrain->x, terrain->y, 8);
    return is_same && shows(foreigner, "multiplayer");
}

static void await_mirrors(Flight flight, uint32_t limit_ms)
{
    for (uint32_t ms = 0; !mirrors(flight.ada, room_of(flight.stage), 0) ||
                          !mirrors(flight.bob, room_of(flight.stage), 1);
         ms += 10) {
        require(ms < limit_ms, "the screens, with %u and %u things, never matched the room",
                flight.ada->things.count, flight.bob->things.count);
        run_safely(flight.stage, 10);
    }
}

static void fly_about(Flight flight, uint32_t taps)
{
    for (uint32_t i = 0; i < taps; i++) {
        Foreigner *pilot = i % 2 ? flight.ada : flight.bob;
        uint32_t key = rt_random_below(&flight.stage->random, 4);
        float dx = (float)((key == 0) - (key == 1));
        float dy = (float)((key == 2) - (key == 3));
        press(pilot, dx, dy);
        run_safely(flight.stage, 150);
        press(pilot, -dx, -dy);
        shoot(pilot, "medium");
        run_safely(flight.stage, 100);
    }
}

static void return_to_menu(Flight flight)
{
    RUN_UNTIL(flight.stage, shows(flight.ada, "gameOver") && flight.ada->has_fonts &&
                                shows(flight.bob, "gameOver") && flight.bob->has_fonts);
    run_ms(flight.stage, 3000);
    assert_int_equal(count_things(flight.ada, "") - count_things(flight.ada, "Explosion"), 0);
    RT_SET_TEXT(flight.ada->scene, "menu");
    RT_SET_TEXT(flight.bob->scene, "menu");
}

TEST(two_clients_go_from_the_menu_through_a_game_and_back_twice)
{
    Flight flight = begin_calmly();
    uint64_t first_room = room_id(flight.stage);
    assert_true(has_near(flight.ada, "player", 100, 150, 0) &&
                has_near(flight.ada, "ally", 100, 300, 0));
    fly_about(flight, 24);
    await_mirrors(flight, 200);
    return_to_menu(flight);
    assert_contains(flight.ada->console, "has lost");
    assert_null(rt_sim_room(flight.stage->sim, first_room));

    take_off(flight);
    State_of(room_of(flight.stage))->phase_ticks = 100 * TICKS_A_SECOND;
    return_to_menu(flight);
    assert_contains(flight.bob->console, "has won, with 2000 points");
    assert_int_equal(flight.ada->scenes, 4);
    assert_int_equal(flight.stage->stats.resends + flight.stage->stats.dropped, 0);
    close_stage(flight.stage);
}

TEST(they_do_so_at_20_percent_loss_and_their_screens_match_the_room)
{
    const char *wanted = getenv("SEEDS");
    for (uint64_t seed = 1; seed <= (wanted ? strtoull(wanted, NULL, 10) : 12); seed++) {
        Flight flight = begin(seed, 0.2, seed % 2 ? 30 : 0);
        fly_about(flight, 24);
        await_mirrors(flight, 8000);
        RT_EACH(Ship, ship, room_of(flight.stage))
            rt_despawn(room_of(flight.stage), ship);
        return_to_menu(flight);
        enter_room(flight.ada, "join=rd");
        enter_room(flight.bob, "join=rd");
        assert_true(flight.bob->count == 2 && flight.stage->stats.resends > 0);
        close_stage(flight.stage);
    }
}

TEST(a_network_that_repeats_packets_leaves_no_ghost_and_no_drift)
{
    Flight flight = begin_calmly();
    flight.stage->duplication = 0.1;
    fly_about(flight, 24);
    flight.stage->duplication = 0;
    run_safely(flight.stage, 1500);
    await_mirrors(flight, 200);
    RT_EACH(Ship, ship, room_of(flight.stage))
        assert_true(Input_of(room_of(flight.stage), ship->owner)->dx == 0 &&
                    Input_of(room_of(flight.stage), ship->owner)->dy == 0);
    close_stage(flight.stage);
}

TEST(a_scene_that_is_loaded_twice_is_filled_twice)
{
    Flight flight = {.stage = open_squadron(1)};
    flight.ada = connect_foreigner(flight.stage);
    flight.bob = connect_foreigner(flight.stage);
    enter_room(flight.ada, "create=pv");
    join_friend(flight.bob, flight.ada);
    flight.ada->acknowledges = false;
    command(flight.bob, "start=N");
    run_ms(flight.stage, 1000);
    assert_true(flight.ada->scenes > 1 && State_of(room_of(flight.stage))->phase == Phase_boarding);
    flight.ada->acknowledges = true;
    RUN_UNTIL(flight.stage, Terrain_count(room_of(flight.stage)) > 0);
    await_mirrors(flight, 2000);
    close_stage(flight.stage);
}

TEST(a_ship_answers_its_keys_within_a_round_trip_and_two_ticks)
{
    Flight flight = begin_calmly();
    press(flight.ada, 1, 0);
    run_ms(flight.stage, 20 + 35);
    assert_true(find_thing(flight.ada, "player")->dx == 1);
    shoot(flight.ada, "large");
    run_ms(flight.stage, 20 + 55);
    uint32_t id = find_thing(flight.ada, "LaserLarge")->id;
    run_ms(flight.stage, 500);
    assert_int_equal(find_thing(flight.ada, "Laser")->id, id);
    assert_int_equal(count_things(flight.bob, "LaserLarge"), 1);
    close_stage(flight.stage);
}

TEST(one_more_tap_undoes_a_lost_release)
{
    Flight flight = begin_calmly();
    for (int i = 0; i < 2; i++) {
        press(flight.ada, 1, 0);
        run_ms(flight.stage, 100);
    }
    press(flight.ada, -1, 0);
    run_ms(flight.stage, 50);
    repeat_last(flight.ada);
    run_ms(flight.stage, 300);
    assert_int_equal(Ship_of(room_of(flight.stage), 0)->dx, 0);
    await_mirrors(flight, 0);
    close_stage(flight.stage);
}

TEST(two_equal_moves_are_a_reversal_until_the_network_has_doubled_a_packet)
{
    Flight flight = begin_calmly();
    const Input *input = Input_of(room_of(flight.stage), 0);
    press(flight.ada, 1, 0);
    run_ms(flight.stage, 100);
    press(flight.ada, -1, 0);
    press(flight.ada, -1, 0);
    run_ms(flight.stage, 100);
    assert_int_equal(input->dx, -1);
    repeat_last(flight.ada);
    press(flight.ada, 1, 0);
    repeat_last(flight.ada);
    run_ms(flight.stage, 100);
    assert_int_equal(input->dx, 0);
    close_stage(flight.stage);
}

TEST(a_ship_that_is_on_screen_twice_steers_once)
{
    Flight flight = begin_calmly();
    flight.ada->losing[MOVE] = 4;
    flight.ada->losing[DESTROY] = 1;
    press(flight.ada, 1, 0);
    RUN_UNTIL(flight.stage, count_things(flight.ada, "player") == 2);
    press(flight.ada, -1, 0);
    run_ms(flight.stage, 1500);
    assert_int_equal(Input_of(room_of(flight.stage), 0)->dx, 0);
    await_mirrors(flight, 0);
    close_stage(flight.stage);
}

TEST(wrong_ids_sizes_and_senders_change_nothing)
{
    Flight flight = begin_calmly();
    Foreigner *outsider = connect_foreigner(flight.stage);
    uint32_t own = find_thing(flight.ada, "player")->id;
    uint32_t ids[] = {find_thing(flight.ada, "ally")->id, find_thing(flight.ada, "floor")->id, 0,
                      4999, UINT32_MAX};
    char text[64];
    for (size_t i = 0; i < RT_LENGTH(ids); i++) {
        send_move(flight.ada, ids[i], 1, 0);
        snprintf(text, sizeof text, "laser:shoot=full=%u", ids[i]);
        send_event(flight.ada, 3, text);
    }
    send_move(flight.ada, own, 50, 0);
    send_move(flight.ada, own, 0, NAN);
    send_move(outsider, own, 1, 0);
    snprintf(text, sizeof text, "laser:shoot=full=%u", own);
    send_event(outsider, 3, text);
    snprintf(text, sizeof text, "join=%s", flight.ada->code);
    command(flight.ada, text);
    command(outsider, text);
    rt_room *room = room_of(flight.stage);
    assert_string_equal(outsider->code, "full");
    assert_true(Ship_count(room) == 2 && Laser_count(room) == 0 && flight.ada->scenes == 1);
    RT_EACH(Ship, ship, room)
        assert_true(ship->x == 100 && ship->y == (float)(150 * (ship->owner + 1)));

    rt_despawn(room, Ship_of(room, 0));
    shoot(flight.ada, "full");
    run_ms(flight.stage, 1000);
    assert_int_equal(Laser_count(room), 0);
    await_mirrors(flight, 100);
    close_stage(flight.stage);
}

TEST(ids_are_used_again)
{
    Flight flight = begin_calmly();
    rt_room *room = room_of(flight.stage);
    for (int round = 0; round < 18; round++) {
        for (int i = 0; i < 300; i++) {
            Bullet *bullet = Bullet_spawn(room, RT_NO_SEAT);
            bullet->x = 1820;
            bullet->y = 300 + (float)i;
            bullet->dx = 1;
        }
        run_safely(flight.stage, 300);
    }
    assert_int_equal(flight.ada->highest_id, 4998);
    await_mirrors(flight, 1000);
    close_stage(flight.stage);
}

TEST(a_slow_spell_that_makes_the_client_discard_packets_is_made_good)
{
    Flight flight = begin_calmly();
    flight.stage->delay_ms = 400;
    RUN_UNTIL(flight.stage, flight.ada->latency_ms >= 600);
    run_safely(flight.stage, 1500);
    flight.stage->delay_ms = 10;
    run_safely(flight.stage, 3000);
    await_mirrors(flight, 3000);
    close_stage(flight.stage);
}

TEST(a_silent_pilot_leaves_the_game_and_end_sends_the_rest_back)
{
    Flight flight = begin_calmly();
    uint64_t id = room_id(flight.stage);
    flight.bob->is_silent = true;
    run_safely(flight.stage, 4300);
    assert_true(count_things(flight.ada, "ally") == 0 && Pilot_count(room_of(flight.stage)) == 1);
    command(flight.ada, "end=x");
    assert_true(shows(flight.ada, "gameOver") && flight.ada->has_fonts);
    assert_null(rt_sim_room(flight.stage->sim, id));
    close_stage(flight.stage);
}

TEST(the_game_goes_on_through_a_crash_a_move_and_a_reload)
{
    Flight flight = begin_calmly();
    uint64_t id = room_id(flight.stage);
    for (uint32_t trouble = 0; trouble < 3; trouble++) {
        if (trouble == 0) {
            rt_sim_crash(flight.stage->sim, 1);
            rt_sim_crash(flight.stage->sim, 2);
        } else if (trouble == 1) {
            rt_sim_move(flight.stage->sim, id, 2);
        } else {
            rt_sim_reload(flight.stage->sim, "squadron");
        }
        press(flight.ada, 1, 0);
        run_ms(flight.stage, 400);
        press(flight.ada, -1, 0);
        run_ms(flight.stage, 600);
        await_mirrors(flight, 500);
    }
    assert_true(Ship_of(room_of(flight.stage), 0)->x > 400 && flight.ada->scenes == 1);
    close_stage(flight.stage);
}

TEST(a_browser_and_a_dimension_client_share_a_room)
{
    Stage *stage = open_squadron(1);
    rt_error error;
    rt_client_desc desc = {.rules = &rt_this_game,
                           .name = "Eve",
                           .how = RT_JOIN_NEW,
                           .is_private = true,
                           .transport = RT_TRANSPORT_WEBSOCKET};
    rt_sim_client *page = rt_sim_connect(stage->sim, &desc, &error);
    require(page, "%s", error.text);
    page->poll_us = 16000;
    rt_client *eve = page->client;
    Foreigner *ada = connect_foreigner(stage);
    char join[32];
    snprintf(join, sizeof join, "join=%s", rt_client_room_code(eve));
    enter_room(ada, join);
    assert_int_equal(ada->count, 2);
    Start_post(eve, &(Start){0});
    Aboard_post(eve, &(Aboard){0});
    run_ms(stage, 500);
    assert_int_equal(State_seen(eve)->phase, Phase_flying);

    rt_client_input(eve, &(Input){.dx = 1, .fire = true});
    press(ada, 0, 1);
    run_ms(stage, 500);
    rt_client_input(eve, &(Input){0});
    press(ada, 0, -1);
    run_ms(stage, 400);
    assert_true(mirrors(ada, room_of(stage), 1) && count_things(ada, "LaserMedium") == 1);
    assert_true(find_thing(ada, "ally")->x > 350);
    RT_EACH_SEEN(Ship, ship, eve)
        assert_true(ship->owner == 0 || ship->y > 550);
    command(ada, "end=x");
    assert_int_equal(rt_client_reason(eve, NULL), RT_REASON_ROOM_CLOSED);
    close_stage(stage);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(two_clients_go_from_the_menu_through_a_game_and_back_twice),
        cmocka_unit_test(they_do_so_at_20_percent_loss_and_their_screens_match_the_room),
        cmocka_unit_test(a_network_that_repeats_packets_leaves_no_ghost_and_no_drift),
        cmocka_unit_test(a_scene_that_is_loaded_twice_is_filled_twice),
        cmocka_unit_test(a_ship_answers_its_keys_within_a_round_trip_and_two_ticks),
        cmocka_unit_test(one_more_tap_undoes_a_lost_release),
        cmocka_unit_test(two_equal_moves_are_a_reversal_until_the_network_has_doubled_a_packet),
        cmocka_unit_test(a_ship_that_is_on_screen_twice_steers_once),
        cmocka_unit_test(wrong_ids_sizes_and_senders_change_nothing),
        cmocka_unit_test(ids_are_used_again),
        cmocka_unit_test(a_slow_spell_that_makes_the_client_discard_packets_is_made_good),
        cmocka_unit_test(a_silent_pilot_leaves_the_game_and_end_sends_the_rest_back),
        cmocka_unit_test(the_game_goes_on_through_a_crash_a_move_and_a_reload),
        cmocka_unit_test(a_browser_and_a_dimension_client_share_a_room),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
