/* The rules of Trails, in a bare room and with real clients on virtual time. */
#include "base/testing.h"

#include "base/rooms.h"
#include "room/room.h"
#include "rules.h"
#include "server/sim.h"

enum { TICK_US = 33334, SECOND_US = 1000000, RESPAWN_TICKS = 40 };

extern const rt_game rt_this_game;

/* A room logs each field that its rules set out of range, and Trails logs nothing else. */
static void forbid_log(void *context, const char *line)
{
    (void)context;
    fail_msg("the room logged: %s", line);
}

/* ---- A bare room ---- */

static void sit(rt_room *room)
{
    rt_seat seat = rt_room_free_seat(room, false);
    assert_true(rt_room_apply(room, (rt_event){RT_EVENT_JOIN, seat, 0, rt_bytes_of_text("")}));
}

static rt_room *open_room(uint64_t seed, Options options, int people)
{
    rt_error error;
    rt_rules *rules = rt_rules_create(&rt_this_game, &error);
    require(rules, "%s", error.text);
    rt_room *room = create_room(rules, seed, &options, (rt_room_hooks){.log = forbid_log});
    for (int i = 0; i < people; i++)
        sit(room);
    return room;
}

static rt_room *open_without_bots(int people)
{
    return open_room(1, (Options){.size = 200, .countdown_s = 2}, people);
}

static void close_room(rt_room *room)
{
    rt_rules *rules = room->rules;
    rt_room_destroy(room);
    rt_rules_destroy(rules);
}

static void run(rt_room *room, int ticks)
{
    for (int i = 0; i < ticks; i++)
        rt_room_apply(room, (rt_event){.kind = RT_EVENT_TICK});
}

static Bike *bike_of(rt_room *room, rt_seat seat)
{
    Bike *bike = Bike_of(room, seat);
    require(bike, "seat %d has no bike", seat);
    return bike;
}

/* Gives the seat's bike a straight trail of `cells` from the corner. */
static Bike *place(rt_room *room, rt_seat seat, Corner start, int32_t cells)
{
    Bike *bike = bike_of(room, seat);
    bike->trail.count = 1;
    bike->trail.items[0] = start;
    bike->odometer = (float)(start.odometer + cells);
    return bike;
}

static void press(rt_room *room, rt_seat seat, const char *keys)
{
    for (; *keys; keys++)
        tap((Input *)Input_of(room, seat), bike_of(room, seat), *keys == 'R' ? RIGHT : LEFT);
}

static void assert_at(const Bike *bike, int32_t x, int32_t y, Heading heading)
{
    assert_int_equal(bike_cell(bike).x, x);
    assert_int_equal(bike_cell(bike).y, y);
    assert_int_equal(bike_heading(bike), heading);
}

TEST(a_bike_may_aim_during_its_countdown_and_then_rides_by_itself)
{
    rt_room *room = open_without_bots(1);
    Bike *bike = bike_of(room, 0);
    bike->trail.items[0] = (Corner){100, 100, Heading_north, 0};
    press(room, 0, "R");
    run(room, 60);
    assert_at(bike, 100, 100, Heading_east);
    assert_int_equal(Rider_of(room, 0)->score, 0);
    run(room, 60);
    assert_at(bike, 160, 100, Heading_east);
    assert_int_equal(bike->trail.count, 1);
    assert_int_equal(Rider_of(room, 0)->score, 2);
    close_room(room);
}

TEST(taps_within_one_tick_are_made_in_order_one_a_tick)
{
    rt_room *room = open_without_bots(1);
    Bike *bike = place(room, 0, (Corner){50, 150, Heading_north, 0}, 50);
    press(room, 0, "RRLR");
    run(room, 10);
    const Corner corners[] = {{50, 99, Heading_east, 51},
                              {51, 99, Heading_south, 52},
                              {51, 100, Heading_east, 53},
                              {52, 100, Heading_south, 54}};
    assert_int_equal(bike->trail.count, 5);
    assert_memory_equal(bike->trail.items + 1, corners, sizeof corners);
    assert_at(bike_of(room, 0), 52, 106, Heading_south);
    close_room(room);
}

TEST(the_wall_ends_a_ride_and_a_new_one_follows)
{
    rt_room *room = open_without_bots(1);
    place(room, 0, (Corner){100, 95, Heading_north, 0}, 0);
    run(room, 94);
    assert_at(bike_of(room, 0), 100, 1, Heading_north);
    press(room, 0, "L"); /* a cell too late */
    run(room, 1);
    assert_null(Bike_of(room, 0));
    assert_int_equal(Rider_of(room, 0)->score, 0);
    assert_int_equal(Rider_of(room, 0)->best, 3);
    run(room, RESPAWN_TICKS);
    assert_int_equal((int)bike_of(room, 0)->odometer, -60);
    close_room(room);
}

TEST(a_trail_ends_a_ride_and_its_owner_scores)
{
    rt_room *room = open_without_bots(2);
    place(room, 0, (Corner){80, 100, Heading_east, 0}, 35);
    place(room, 1, (Corner){100, 145, Heading_north, 0}, 40);
    run(room, 4);
    assert_non_null(Bike_of(room, 1));
    run(room, 1);
    assert_null(Bike_of(room, 1));
    assert_non_null(Bike_of(room, 0));
    assert_int_equal(Rider_of(room, 0)->score, 10);
    close_room(room);
}

TEST(ones_own_trail_ends_a_ride_and_scores_nothing)
{
    rt_room *room = open_without_bots(1);
    place(room, 0, (Corner){50, 150, Heading_north, 0}, 40);
    press(room, 0, "RRR");
    run(room, 3);
    assert_non_null(Bike_of(room, 0));
    run(room, 1);
    assert_null(Bike_of(room, 0));
    assert_int_equal(Rider_of(room, 0)->best, 0);
    close_room(room);
}

TEST(head_on_both_crash_whether_they_meet_in_a_cell_or_between_two)
{
    for (int32_t gap = 4; gap <= 5; gap++) {
        rt_room *room = open_without_bots(2);
        place(room, 0, (Corner){60, 100, Heading_east, 0}, 40);
        place(room, 1, (Corner){140 + gap, 100, Heading_west, 0}, 40);
        run(room, 3);
        assert_int_equal(Bike_count(room), 0);
        RT_EACH(Rider, rider, room) {
            assert_int_equal(rider->score, 0);
            assert_int_equal(rider->best, 10);
        }
        close_room(room);
    }
}

TEST(a_new_bike_neither_hits_nor_is_hit)
{
    rt_room *room = open_without_bots(2);
    place(room, 0, (Corner){60, 100, Heading_east, 0}, 35);
    place(room, 1, (Corner){100, 100, Heading_south, 0}, -10);
    run(room, 20);
    assert_at(bike_of(room, 0), 115, 100, Heading_east);
    place(room, 1, (Corner){90, 100 - SHIELD_CELLS, Heading_south, 0}, 0);
    run(room, SHIELD_CELLS + 5);
    assert_at(bike_of(room, 1), 90, 105, Heading_south);
    close_room(room);
}

TEST(a_full_trail_loses_its_oldest_corner)
{
    rt_room *room = open_without_bots(1);
    Bike *bike = place(room, 0, (Corner){10, 190, Heading_north, 0}, 0);
    for (int i = 0; i < 220; i++) {
        press(room, 0, i % 2 ? "L" : "R");
        run(room, 1);
    }
    assert_int_equal(bike_of(room, 0)->trail.count, 200);
    assert_int_equal(bike->trail.items[0].odometer, 21);
    assert_at(bike, 120, 80, Heading_north);
    close_room(room);
}

TEST(the_odometer_and_the_score_stop_at_the_ends_of_their_ranges)
{
    rt_room *room = open_without_bots(1);
    place(room, 0, (Corner){100, 100, Heading_east, MAX_ODOMETER - 40}, 0);
    Rider_of(room, 0)->score = 999999;
    run(room, 39);
    assert_int_equal(Rider_of(room, 0)->score, 999999);
    run(room, 1);
    assert_null(Bike_of(room, 0));
    close_room(room);
}

TEST(no_input_and_no_option_makes_the_rules_assign_out_of_range)
{
    const Options extremes[] = {{80, 12, 0}, {255, 12, 10}, {80, 0, 0}};
    for (uint64_t seed = 0; seed < RT_LENGTH(extremes); seed++) {
        rt_room *room = open_room(seed, extremes[seed], 4);
        for (int i = 0; i < 2000; i++) {
            Input *input = (Input *)Input_of(room, rt_next_seat(room, rt_random_int(room, -1, 2)));
            *input = (Input){rt_random_int(room, -1, 63), rt_random_int(room, 0, 255)};
            run(room, 1);
            RT_EACH(Bike, bike, room) {
                assert_in_range(bike_cell(bike).x, 1, extremes[seed].size - 1);
                assert_in_range(bike_cell(bike).y, 1, extremes[seed].size - 1);
            }
        }
        close_room(room);
    }
}

TEST(bots_fill_the_room_and_give_way_to_people)
{
    rt_room *room = open_room(1, (Options){200, 8, 2}, 1);
    for (uint32_t people = 1; people < Rider_MAX; people++) {
        uint32_t robots = 0;
        RT_EACH(Rider, rider, room)
            robots += rider->robot;
        assert_int_equal(robots, people < 8 ? 8 - people : 0);
        assert_int_equal(Bike_count(room), people + robots);
        sit(room);
    }
    close_room(room);
}

TEST(a_bot_rides_for_a_dropped_player_whose_old_input_then_turns_nothing)
{
    rt_room *room = open_without_bots(1);
    rt_id id = place(room, 0, (Corner){100, 100, Heading_north, 0}, 0)->id;
    press(room, 0, "L");
    run(room, 1);
    Input before = *Input_of(room, 0);
    rt_room_apply(room, (rt_event){.kind = RT_EVENT_AWAY});
    assert_true(Rider_of(room, 0)->robot);
    run(room, 150); /* the wall is 100 cells away */
    Bike *bike = bike_of(room, 0);
    assert_int_equal(bike->id, id);

    rt_room_apply(room, (rt_event){.kind = RT_EVENT_BACK});
    assert_false(Rider_of(room, 0)->robot);
    *(Input *)Input_of(room, 0) = before;
    uint32_t corners = bike->trail.count;
    run(room, 1);
    assert_int_equal(bike->trail.count, corners);
    press(room, 0, "R");
    run(room, 1);
    assert_int_equal(bike->trail.count, corners + 1);
    close_room(room);
}

TEST(bikes_spawn_with_a_clear_road_ahead)
{
    rt_room *room = open_room(2, (Options){200, 8, 0}, 1);
    int spawns = 0;
    for (int i = 0; i < 120 * CELLS_PER_S; i++) {
        run(room, 1);
        RT_EACH(Bike, bike, room)
            if (bike->odometer == 0) {
                Map map;
                survey(room, &map);
                assert_int_equal(map_at(&map, bike_cell(bike)), FREE);
                assert_true(free_run(&map, bike_cell(bike), bike_heading(bike)) >= CELLS_PER_S);
                spawns++;
            }
    }
    assert_true(spawns > 30);
    close_room(room);
}

/* ---- With clients ---- */

typedef struct Crashes {
    int count, into_others, cells;
} Crashes;

static void count_crash(rt_client *client, uint32_t type, const void *message)
{
    assert_int_equal(type, Crash_TYPE);
    const Crash *crash = message;
    Crashes *crashes = rt_client_user(client);
    crashes->count++;
    crashes->into_others += crash->into && crash->into != crash->rider;
    crashes->cells += crash->odometer;
}

static rt_sim *open_sim(uint64_t seed)
{
    rt_sim *sim = rt_sim_create(&(rt_sim_desc){.seed = seed});
    rt_error error;
    require(rt_sim_add_game(sim, &rt_this_game, &error) == RT_OK, "%s", error.text);
    return sim;
}

static rt_client *enter(rt_sim *sim, rt_client_desc desc)
{
    desc.schema = TRAILS_SCHEMA;
    rt_error error;
    rt_sim_client *joined = rt_sim_connect(sim, &desc, &error);
    require(joined, "%s", error.text);
    joined->poll_us = 16000;
    for (int i = 0; i < 300 && rt_client_status(joined->client) != RT_STATUS_PLAYING; i++)
        rt_sim_run(sim, TICK_US);
    assert_int_equal(rt_client_status(joined->client), RT_STATUS_PLAYING);
    return joined->client;
}

static rt_room *only_room(rt_sim *sim)
{
    return rt_host_next_room(sim->host, NULL);
}

TEST(bots_last_a_while_and_mostly_fall_to_each_other)
{
    rt_sim *sim = open_sim(1);
    Crashes crashes = {0};
    rt_client *player = enter(sim, (rt_client_desc){0});
    enter(sim, (rt_client_desc){.spectate = true, .on.message = count_crash, .user = &crashes});
    rt_client_leave(player);
    rt_sim_run(sim, 300ULL * SECOND_US);
    assert_in_range(crashes.cells, 8 * CELLS_PER_S * crashes.count,
                    25 * CELLS_PER_S * crashes.count);
    assert_true(crashes.into_others * 2 > crashes.count);
    rt_sim_destroy(sim);
}

TEST(a_late_joiner_sees_every_trail_whole)
{
    rt_sim *sim = open_sim(1);
    enter(sim, (rt_client_desc){0});
    rt_sim_run(sim, 20ULL * SECOND_US);
    rt_client *late = enter(sim, (rt_client_desc){.spectate = true});

    /* The picture runs up to a few ticks behind the room. */
    uint32_t corners = 0;
    RT_EACH(Bike, bike, only_room(sim)) {
        const Bike *seen = Bike_seen(late, bike->id);
        for (uint32_t i = 0; i < bike->trail.count; i++)
            if ((float)bike->trail.items[i].odometer < bike->odometer - 4) {
                require(seen && i < seen->trail.count, "a corner is missing");
                assert_memory_equal(&seen->trail.items[i], &bike->trail.items[i], sizeof(Corner));
                corners++;
            }
    }
    assert_true(corners > 40);
    rt_sim_destroy(sim);
}

/* Joins an empty arena, and waits until the bike is under way. */
static rt_client *start_riding(rt_sim *sim, rt_transport transport, rt_conditions conditions)
{
    rt_client *client = enter(sim, (rt_client_desc){.options = "bots=0,size=255,countdown_s=3",
                                                    .transport = transport,
                                                    .rules = &rt_this_game,
                                                    .conditions = conditions});
    bike_of(only_room(sim), 0)->trail.items[0] = (Corner){20, 240, Heading_north, 0};
    while (bike_of(only_room(sim), 0)->odometer < 1)
        rt_sim_run(sim, TICK_US);
    return client;
}

static void double_tap(rt_client *client, Input *input)
{
    tap(input, Bike_mine(client), RIGHT);
    tap(input, Bike_mine(client), LEFT);
    rt_client_input(client, input);
}

TEST(at_200_ms_a_turn_shows_at_once_and_where_the_server_puts_it)
{
    rt_sim *sim = open_sim(1);
    rt_client *client = start_riding(sim, RT_TRANSPORT_WEBSOCKET, (rt_conditions){.rtt_ms = 200});
    uint32_t corrections = rt_client_get_stats(client).corrections;
    double_tap(client, &(Input){.tap = -1});
    rt_sim_run(sim, 2 * TICK_US + 16000);
    Bike predicted = *Bike_mine(client);
    assert_int_equal(predicted.trail.count, 3);
    assert_int_equal(bike_of(only_room(sim), 0)->trail.count, 1);

    rt_sim_run(sim, SECOND_US);
    assert_memory_equal(&bike_of(only_room(sim), 0)->trail.items, &predicted.trail.items,
                        3 * sizeof(Corner));
    assert_int_equal(rt_client_get_stats(client).corrections, corrections);
    rt_sim_destroy(sim);
}

TEST(no_double_tap_is_lost_on_a_bad_network)
{
    for (uint64_t seed = 0; seed < 10; seed++) {
        rt_sim *sim = open_sim(seed);
        rt_client *client = start_riding(sim, seed % 2 ? RT_TRANSPORT_UDP : RT_TRANSPORT_WEBSOCKET,
                                         (rt_conditions){200, 40, seed % 2 ? 25 : 3, 5});
        Input input = {.tap = -1};
        for (int i = 0; i < 20; i++) {
            double_tap(client, &input);
            rt_sim_run(sim, 250000);
        }
        rt_sim_run(sim, 2 * SECOND_US);
        const Bike *bike = bike_of(only_room(sim), 0);
        assert_int_equal(bike->trail.count, 41);
        assert_memory_equal(Bike_mine(client)->trail.items, bike->trail.items, 41 * sizeof(Corner));
        assert_int_equal(rt_client_get_stats(client).desyncs, 0);
        rt_sim_destroy(sim);
    }
}

static uint64_t bytes_of_a_swerve(rt_sim *sim, rt_client *watcher)
{
    uint64_t before = rt_client_get_stats(watcher).bytes_down;
    press(only_room(sim), 0, "RL");
    rt_sim_run(sim, 2 * TICK_US);
    return rt_client_get_stats(watcher).bytes_down - before;
}

TEST(a_corner_costs_a_few_bytes_however_long_the_trail)
{
    rt_sim *sim = open_sim(1);
    rt_client *watcher = enter(sim, (rt_client_desc){.options = "bots=0,countdown_s=0",
                                                     .transport = RT_TRANSPORT_WEBSOCKET});
    place(only_room(sim), 0, (Corner){10, 190, Heading_north, 0}, 0);
    rt_sim_run(sim, 10 * TICK_US);
    /* Past 200 corners, each also drops the oldest. */
    for (int i = 0; i < 120; i++)
        assert_in_range(bytes_of_a_swerve(sim, watcher), 10, 60);
    assert_int_equal(bike_of(only_room(sim), 0)->trail.count, 200);
    rt_sim_destroy(sim);
}

TEST(a_player_can_change_name_and_never_has_none)
{
    rt_sim *sim = open_sim(1);
    rt_client *client = enter(sim, (rt_client_desc){.name = "Zoë"});
    assert_string_equal(Rider_mine(client)->name, "Zoë");
    const char *asked_and_given[][2] = {{"<b>Ada</b>", "<b>Ada</b>"}, {"", "Rider"}};
    for (size_t i = 0; i < RT_LENGTH(asked_and_given); i++) {
        Rename rename = {0};
        RT_SET_TEXT(rename.name, asked_and_given[i][0]);
        Rename_post(client, &rename);
        rt_sim_run(sim, SECOND_US);
        assert_string_equal(Rider_mine(client)->name, asked_and_given[i][1]);
    }
    rt_sim_destroy(sim);
}

TEST(what_a_bot_scores_for_a_dropped_player_is_not_theirs)
{
    rt_room *room = open_without_bots(1);
    place(room, 0, (Corner){10, 190, Heading_north, 0}, 0);
    run(room, 2 * CELLS_PER_S);
    assert_true(rt_room_apply(room, (rt_event){.kind = RT_EVENT_AWAY}));
    run(room, CELLS_PER_S);
    assert_int_equal(Rider_of(room, 0)->score, 3);
    assert_int_equal(Rider_of(room, 0)->earned, 2);
    close_room(room);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_bike_may_aim_during_its_countdown_and_then_rides_by_itself),
        cmocka_unit_test(taps_within_one_tick_are_made_in_order_one_a_tick),
        cmocka_unit_test(the_wall_ends_a_ride_and_a_new_one_follows),
        cmocka_unit_test(a_trail_ends_a_ride_and_its_owner_scores),
        cmocka_unit_test(ones_own_trail_ends_a_ride_and_scores_nothing),
        cmocka_unit_test(head_on_both_crash_whether_they_meet_in_a_cell_or_between_two),
        cmocka_unit_test(a_new_bike_neither_hits_nor_is_hit),
        cmocka_unit_test(a_full_trail_loses_its_oldest_corner),
        cmocka_unit_test(the_odometer_and_the_score_stop_at_the_ends_of_their_ranges),
        cmocka_unit_test(no_input_and_no_option_makes_the_rules_assign_out_of_range),
        cmocka_unit_test(bots_fill_the_room_and_give_way_to_people),
        cmocka_unit_test(a_bot_rides_for_a_dropped_player_whose_old_input_then_turns_nothing),
        cmocka_unit_test(bikes_spawn_with_a_clear_road_ahead),
        cmocka_unit_test(bots_last_a_while_and_mostly_fall_to_each_other),
        cmocka_unit_test(a_late_joiner_sees_every_trail_whole),
        cmocka_unit_test(at_200_ms_a_turn_shows_at_once_and_where_the_server_puts_it),
        cmocka_unit_test(no_double_tap_is_lost_on_a_bad_network),
        cmocka_unit_test(a_corner_costs_a_few_bytes_however_long_the_trail),
        cmocka_unit_test(a_player_can_change_name_and_never_has_none),
        cmocka_unit_test(what_a_bot_scores_for_a_dropped_player_is_not_theirs),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
