/* Orbit's rules, in a room without a network. */
#include "staging.h"

#include "base/rooms.h"
#include "room/room.h"

#include <stdio.h>

static rt_rules *rules;
static rt_room *room;

/* The engine logs each field that the rules set outside its range. */
static void fail_on_log(void *context, const char *line)
{
    (void)context;
    fail_msg("%s", line);
}

static void open_room(Mode mode, bool bots, uint64_t seed)
{
    rt_room_destroy(room);
    room = create_room(rules, seed, &(Options){mode, bots}, (rt_room_hooks){.log = fail_on_log});
}

static Ship *join_as(const char *name, const char *player)
{
    rt_seat seat = rt_room_free_seat(room, false);
    rt_joiner joiner = {.team = RT_NO_TEAM};
    RT_SET_TEXT(joiner.name, name);
    RT_SET_TEXT(joiner.player, player);
    rt_writer out = {0};
    rt_write_joiner(&out, &joiner);
    assert_true(rt_room_apply(room, (rt_event){RT_EVENT_JOIN, seat, 0, rt_written(&out)}));
    free(out.data);
    return ship_of(room, seat);
}

static Ship *join(const char *name)
{
    return join_as(name, name);
}

static void happen(rt_event_kind kind, const Ship *ship)
{
    assert_true(rt_room_apply(room, (rt_event){.kind = kind, .seat = ship->owner}));
}

static void hold(const Ship *ship, Input input)
{
    rt_writer out = {0};
    rt_value_write(&out, rules->schema->input, &input, RT_WIRE);
    assert_true(rt_room_apply(room, (rt_event){RT_EVENT_INPUT, ship->owner, 0, rt_written(&out)}));
    free(out.data);
}

static void run(int ticks)
{
    while (ticks-- > 0)
        assert_true(rt_room_apply(room, (rt_event){.kind = RT_EVENT_TICK}));
}

/* One shot, and the time that it needs for 1,500 units. */
static void shoot(const Ship *ship)
{
    hold(ship, (Input){.fire = true});
    run(1);
    hold(ship, (Input){0});
    run(9);
}

static void line_up(Ship *shooter, Ship *target)
{
    park(room, shooter, open_space);
    park(room, target, ahead_of(open_space, 1000));
}

static void shoot_down(Ship *shooter, Ship *target)
{
    line_up(shooter, target);
    target->shields = 0;
    target->hull = 1;
    target->recharge_wait_s = RECHARGE_WAIT_S;
    shoot(shooter);
    assert_false(target->alive);
}

static int count_ships(int32_t team, int role)
{
    int count = 0;
    RT_EACH(Ship, ship, room)
        count += ship->team == team && (role < 0 || ship->role == role);
    return count;
}

/* ---- Flight ---- */

TEST(the_throttle_holds_where_it_is_left_and_sets_the_speed)
{
    open_room(Mode_teams, false, 1);
    Ship *ship = join("Ada");
    park(room, ship, (Vector){6000, 3000, 8000});
    hold(ship, (Input){.throttle = 1});
    run(2 * SECOND);
    hold(ship, (Input){0});
    run(5 * SECOND);
    assert_float_equal(ship->throttle, 1, 0);
    assert_float_equal(ship->velocity.z, -TOP_SPEED, 2);
    hold(ship, (Input){.throttle = -1});
    run(7 * SECOND);
    assert_true(length(ship->velocity) < 2);
}

TEST(the_stick_turns_the_ship_the_way_the_schema_says)
{
    open_room(Mode_teams, false, 1);
    Ship *ship = join("Ada");
    const Input sticks[] = {{.pitch = 1}, {.yaw = 1}, {.roll = 1}};
    for (int axis = 0; axis < 3; axis++) {
        park(room, ship, open_space);
        hold(ship, sticks[axis]);
        run(SECOND / 2);
        float left_wing_drop = -to_world(ship->facing, (Vector){-1, 0, 0}).y;
        const float effects[] = {nose(ship->facing).y, -nose(ship->facing).x, left_wing_drop};
        for (int effect = 0; effect < 3; effect++)
            assert_true(effect == axis ? effects[effect] > 0.5F : fabsf(effects[effect]) < 0.01F);
    }
}

TEST(a_ship_bounces_off_every_body_unharmed)
{
    open_room(Mode_teams, false, 1);
    Ship *ship = join("Ada");
    for (const Body *body = bodies; body < bodies + BODY_COUNT; body++) {
        park(room, ship, ahead_of(body->at, -body->radius - 500));
        ship->throttle = 1;
        bool rebounded = false;
        for (int tick = 0; tick < 2 * SECOND; tick++) {
            run(1);
            assert_true(distance(ship->at, body->at) > body->radius);
            rebounded |= ship->velocity.z > 100;
        }
        assert_true(rebounded);
    }
    assert_int_equal(ship->hull + (int)ship->shields, FULL_HULL + FULL_SHIELDS);
}

TEST(ships_bounce_off_each_other)
{
    open_room(Mode_teams, false, 1);
    Ship *ada = join("Ada");
    Ship *bo = join("Bo");
    line_up(ada, bo);
    ada->throttle = 1;
    for (int tick = 0; tick < 3 * SECOND; tick++) {
        run(1);
        assert_true(ada->at.z - bo->at.z > SHIP_RADIUS);
    }
    assert_int_equal(bo->hull + (int)bo->shields, FULL_HULL + FULL_SHIELDS);
}

TEST(a_ship_that_flees_is_turned_back_with_its_shots_in_range)
{
    open_room(Mode_teams, false, 1);
    Ship *ship = join("Ada");
    park(room, ship, open_space);
    hold(ship, (Input){.throttle = 1, .fire = true});
    float farthest = 0;
    for (int tick = 0; tick < 90 * SECOND; tick++) {
        run(1);
        farthest = fmaxf(farthest, length(ship->at));
    }
    assert_in_range((int)farthest, BOUNDARY_RADIUS, BOUNDARY_RADIUS + 4000);
}

/* ---- Combat ---- */

TEST(a_held_trigger_fires_four_shots_a_second_from_alternate_guns)
{
    open_room(Mode_teams, false, 1);
    Ship *ship = join("Ada");
    park(room, ship, open_space);
    hold(ship, (Input){.fire = true});
    run(2 * SECOND - 1);
    assert_int_equal(Shot_count(room), 8);
    float side = 1;
    RT_EACH(Shot, shot, room) {
        side = -side;
        assert_float_equal(shot->at.x, open_space.x + 35 * side, 0.01);
        assert_float_equal(shot->velocity.z, -SHOT_SPEED, 0.01);
        assert_int_equal(shot->owner, ship->owner);
        assert_int_equal(shot->team, ship->team);
    }
    hold(ship, (Input){0});
    run(SHOT_LIFE_S * SECOND + 1);
    assert_int_equal(Shot_count(room), 0);
}

TEST(three_hits_take_the_shields_and_four_more_the_hull)
{
    open_room(Mode_teams, false, 1);
    Ship *ada = join("Ada");
    Ship *bo = join("Bo");
    line_up(ada, bo);
    const int shields[] = {50, 20, 0, 0, 0, 0, 0};
    const int hull[] = {120, 120, 120, 90, 60, 30, 0};
    for (int hit = 0; hit < 7; hit++) {
        assert_true(bo->alive);
        shoot(ada);
        assert_int_equal((int)bo->shields, shields[hit]);
        assert_int_equal(bo->hull, hull[hit]);
    }
    assert_false(bo->alive);
    assert_int_equal(score_of(room, ada)->kills, 1);
    assert_int_equal(score_of(room, bo)->deaths, 1);
}

TEST(shields_recharge_after_eleven_quiet_seconds_and_the_hull_never)
{
    open_room(Mode_teams, false, 1);
    Ship *ada = join("Ada");
    Ship *bo = join("Bo");
    line_up(ada, bo);
    for (int hit = 0; hit < 4; hit++)
        shoot(ada);
    run(10 * SECOND);
    assert_float_equal(bo->shields, 0, 0);
    run(3 * SECOND);
    assert_in_range((int)bo->shields, 33, 38);
    shoot(ada);
    float after_hit = bo->shields;
    run(10 * SECOND);
    assert_float_equal(bo->shields, after_hit, 0);
    run(6 * SECOND);
    assert_float_equal(bo->shields, FULL_SHIELDS, 0);
    assert_int_equal(bo->hull, 90);
}

TEST(a_shot_passes_friends_and_stops_at_the_first_enemy)
{
    open_room(Mode_teams, false, 1);
    Ship *ada = join("Ada");
    Ship *far = join("Far");
    Ship *friend = join("Friend");
    Ship *near = join("Near");
    line_up(ada, near);
    park(room, friend, ahead_of(open_space, 500));
    park(room, far, ahead_of(open_space, 1190));
    shoot(ada);
    assert_int_equal((int)friend->shields, FULL_SHIELDS);
    assert_int_equal((int)near->shields, FULL_SHIELDS - SHOT_DAMAGE);
    assert_int_equal((int)far->shields, FULL_SHIELDS);
}

TEST(the_moon_gives_cover)
{
    open_room(Mode_teams, false, 1);
    Ship *ada = join("Ada");
    Ship *bo = join("Bo");
    Vector under_the_rim = moved(bodies[MOON].at, (Vector){1, 0, 0}, bodies[MOON].radius - 100);
    park(room, ada, ahead_of(under_the_rim, -2000));
    park(room, bo, ahead_of(under_the_rim, 2000));
    shoot(ada);
    run(SECOND);
    assert_int_equal(Shot_count(room), 0);
    assert_int_equal((int)bo->shields, FULL_SHIELDS);
}

TEST(a_wreck_neither_flies_nor_fires_nor_dies_again)
{
    open_room(Mode_teams, false, 1);
    Ship *ada = join("Ada");
    Ship *bo = join("Bo");
    shoot_down(ada, bo);
    Vector fell_at = bo->at;
    hold(bo, (Input){.pitch = 1, .throttle = 1, .fire = true});
    shoot(ada);
    run(3 * SECOND);
    assert_false(bo->alive);
    assert_float_equal(distance(bo->at, fell_at), 0, 0);
    assert_int_equal(Shot_count(room), 0);
    assert_int_equal(score_of(room, bo)->deaths, 1);
}

TEST(a_pilot_respawns_after_six_seconds_at_the_own_base_whole_and_briefly_safe)
{
    open_room(Mode_teams, false, 1);
    Ship *ships[] = {join("Ada"), join("Bo")};
    for (int victim = 0; victim < 2; victim++) {
        Ship *ship = ships[victim];
        Ship *enemy = ships[!victim];
        shoot_down(enemy, ship);
        int waited = 0;
        for (; !ship->alive; waited++)
            run(1);
        assert_in_range(waited, RESPAWN_S * SECOND - 10, RESPAWN_S * SECOND);
        assert_true(distance(ship->at, bodies[ship->team].at) < 3300);
        assert_true(dot(nose(ship->facing), direction(ship->at, bodies[enemy->team].at)) > 0.9F);

        float safe_s = ship->safe_s;
        line_up(enemy, ship);
        ship->safe_s = safe_s;
        shoot(enemy);
        assert_int_equal(ship->hull + (int)ship->shields, FULL_HULL + FULL_SHIELDS);
        run(SAFE_S * SECOND);
        shoot(enemy);
        assert_int_equal((int)ship->shields, FULL_SHIELDS - SHOT_DAMAGE);
    }
}

/* ---- Modes and rounds ---- */

static void shoot_at_base(Ship *ship, int body)
{
    park(room, ship, ahead_of(bodies[body].at, -2000));
    shoot(ship);
}

TEST(the_round_ends_when_a_base_falls_and_the_next_starts_afresh)
{
    open_room(Mode_teams, false, 1);
    Ship *ships[] = {join("Ada"), join("Bo")};
    for (int32_t team = ALLIANCE; team <= REBELS; team++) {
        shoot_at_base(ships[team], team);
        assert_int_equal(base_of(room, team)->health, FULL_BASE);
        shoot_at_base(ships[team], !team);
        assert_int_equal(base_of(room, !team)->health, FULL_BASE - 1);
        assert_int_equal(State_of(room)->winner, RT_NO_TEAM);

        base_of(room, !team)->health = 1;
        shoot_at_base(ships[team], !team);
        assert_int_equal(State_of(room)->winner, team);
        Ship *latecomer = join("Cy");
        hold(latecomer, (Input){.fire = true});
        hold(ships[team], (Input){.fire = true});
        run(SECOND);
        assert_int_equal(Shot_count(room), 0);
        hold(ships[team], (Input){0});
        happen(RT_EVENT_LEAVE, latecomer);

        run(8 * SECOND);
        assert_int_equal(State_of(room)->winner, RT_NO_TEAM);
        assert_int_equal(base_of(room, !team)->health, FULL_BASE);
        assert_true(ships[team]->armed && distance(ships[team]->at, bodies[team].at) < 4000);
    }
}

TEST(in_free_for_all_everyone_is_a_target_and_no_base_is)
{
    open_room(Mode_free_for_all, false, 1);
    Ship *ships[] = {join("Ada"), join("Bo"), join("Cy")};
    for (int victim = 1; victim < 3; victim++)
        shoot_down(ships[0], ships[victim]);
    shoot_at_base(ships[0], STATION);
    RT_EACH(Base, base, room)
        assert_int_equal(base->health, FULL_BASE);
    assert_int_equal(count_ships(RT_NO_TEAM, -1), 3);
}

TEST(an_invasion_has_three_rebel_bots_for_two_people)
{
    open_room(Mode_invasion, true, 1);
    const int bots[] = {0, 3, 3, 5, 6, 8, 9};
    Ship *people[7];
    for (int count = 1; count <= 6; count++) {
        people[count] = join("Ada");
        assert_int_equal(count_ships(ALLIANCE, Role_pilot), count);
        assert_int_equal(count_ships(ALLIANCE, -1), count);
        assert_int_equal(count_ships(REBELS, -1), bots[count]);
        for (int role = Role_hunter; role < Role_COUNT; role++)
            assert_true(count_ships(REBELS, role) > 0);
    }
    assert_int_equal(rt_room_free_seat(room, false), RT_NO_SEAT);
    for (int count = 6; count > 1; count--) {
        happen(RT_EVENT_LEAVE, people[count]);
        assert_int_equal(count_ships(REBELS, -1), bots[count - 1]);
        assert_int_not_equal(rt_room_free_seat(room, false), RT_NO_SEAT);
    }
}

TEST(teams_come_back_into_balance_after_people_leave)
{
    open_room(Mode_teams, false, 1);
    Ship *ships[6];
    for (int i = 0; i < 6; i++)
        ships[i] = join("Ada");
    happen(RT_EVENT_LEAVE, ships[1]);
    happen(RT_EVENT_LEAVE, ships[3]);
    shoot_down(ships[5], ships[0]);
    run(RESPAWN_S * SECOND);
    assert_int_equal(count_ships(REBELS, -1), 2);
    assert_int_equal(score_of(room, ships[0])->side, REBELS);
    happen(RT_EVENT_LEAVE, ships[5]);
    assert_int_equal(join("Bo")->team, REBELS);
}

/* ---- Names and scores ---- */

TEST(pilots_of_one_name_get_names_and_scores_of_their_own)
{
    open_room(Mode_free_for_all, false, 1);
    Ship *first = join("Ada");
    Ship *second = join("Ada");
    assert_string_equal(second->name, "Ada 2");
    shoot_down(first, second);
    assert_int_equal(score_of(room, first)->kills, 1);
    assert_int_equal(score_of(room, second)->kills, 0);
    assert_string_equal(join("")->name, "Pilot");
    for (int i = 0; i < 12; i++)
        join("éééééééééééééééé");
    assert_string_equal(join("éééééééééééééééé")->name, "éééééééé 13");
    assert_int_equal(Score_count(room), Ship_MAX);
}

TEST(a_score_outlasts_its_pilot_and_a_full_table_drops_the_weakest_leaver)
{
    open_room(Mode_free_for_all, false, 1);
    Ship *bo = join("Bo");
    Ship *ada = join("Ada");
    shoot_down(ada, bo);
    happen(RT_EVENT_LEAVE, ada);
    for (int i = 0; i < 100; i++) {
        char name[32];
        snprintf(name, sizeof name, "Guest %d", i);
        Ship *guest = join(name);
        score_of(room, guest)->deaths = 1;
        happen(RT_EVENT_LEAVE, guest);
    }
    const Score *kept = score_of(room, &(Ship){.name = "Ada"});
    assert_true(kept && !kept->present);
    assert_int_equal(score_of(room, bo)->deaths, 1);
    assert_string_equal(join_as("Ada", "impostor")->name, "Ada 2");
    assert_int_equal(score_of(room, join("Ada"))->kills, 1);
}

/* ---- Bots ---- */

/* An invasion in which only the bot of one role flies. */
static Ship *lone_bot(Role role)
{
    Ship *chosen = NULL;
    RT_EACH(Ship, ship, room)
        if (ship->role == role) {
            chosen = ship;
        } else if (ship->role != Role_pilot) {
            ship->alive = false;
            ship->respawn_s = RESPAWN_S;
        }
    require(chosen, "no bot has role %d", role);
    return chosen;
}

static void run_alone(Role role, int seconds)
{
    while (seconds-- > 0) {
        lone_bot(role);
        run(SECOND);
    }
}

static bool was_hit(const Ship *ship)
{
    return ship->recharge_wait_s > 0 || score_of(room, ship)->deaths > 0;
}

TEST(a_hunter_crosses_the_map_for_its_prey_and_its_kill_is_scored)
{
    open_room(Mode_invasion, true, 1);
    Ship *ada = join("Ada");
    park(room, ada, open_space);
    for (int second = 0; second < 40 && ada->alive; second++)
        run_alone(Role_hunter, 1);
    assert_int_equal(score_of(room, lone_bot(Role_hunter))->kills, 1);
}

TEST(a_defender_stays_home_until_an_enemy_comes_near)
{
    open_room(Mode_invasion, true, 1);
    Ship *ada = join("Ada");
    park(room, ada, open_space);
    run_alone(Role_defender, 25);
    assert_false(was_hit(ada));
    assert_true(distance(lone_bot(Role_defender)->at, bodies[MOON_BASE].at) < 3000);
    assert_true(length(lone_bot(Role_defender)->velocity) < 100);
    park(room, ada, moved(bodies[MOON_BASE].at, (Vector){3000, 2000, 3000}, 1));
    run_alone(Role_defender, 8);
    assert_true(was_hit(ada));
}

TEST(a_raider_shells_the_base_from_a_distance_and_dodges_when_hit)
{
    open_room(Mode_invasion, true, 1);
    Ship *ada = join("Ada");
    park(room, ada, open_space);
    run_alone(Role_raider, 30);
    Ship *raider = lone_bot(Role_raider);
    assert_false(was_hit(ada));
    assert_in_range(FULL_BASE - base_of(room, ALLIANCE)->health, 20, 38);
    assert_in_range((int)distance(raider->at, bodies[STATION].at), 2500, 4000);

    line_up(ada, raider);
    shoot(ada);
    run_alone(Role_raider, 1);
    assert_true(raider->throttle > 0.6F && fabsf(raider->pitch_rate) > 0.8F);
    assert_float_equal(raider->pitch_rate, raider->yaw_rate, 0.05);
}

TEST(shooting_down_a_bot_is_scored)
{
    open_room(Mode_invasion, true, 1);
    Ship *ada = join("Ada");
    shoot_down(ada, lone_bot(Role_defender));
    assert_int_equal(score_of(room, ada)->kills, 1);
}

TEST(a_bot_fights_for_a_dropped_pilot_and_lets_go_on_their_return)
{
    open_room(Mode_teams, false, 1);
    Ship *ada = join("Ada");
    Ship *bo = join("Bo");
    park(room, bo, open_space);
    happen(RT_EVENT_AWAY, ada);
    run(12 * SECOND);
    assert_true(ada->away && was_hit(bo));
    happen(RT_EVENT_BACK, ada);
    run(3 * SECOND);
    assert_false(ada->away);
    assert_int_equal(Shot_count(room), 0);
}

static int total_kills(void)
{
    int kills = 0;
    RT_EACH(Score, score, room)
        kills += score->kills;
    return kills;
}

TEST(one_person_alone_is_in_a_fight_within_seconds)
{
    for (uint64_t seed = 0; seed < 12; seed++) {
        open_room((Mode)(seed % Mode_COUNT), true, seed);
        join("Ada");
        int tick = 0;
        for (; Shot_count(room) == 0 && tick < 4 * SECOND; tick++)
            run(1);
        assert_true(tick < 4 * SECOND);
    }
}

TEST(long_bot_matches_stay_in_range_and_replay_to_the_same_state)
{
    for (Mode mode = 0; mode < Mode_COUNT; mode++) {
        open_room(mode, true, 7 + mode);
        happen(RT_EVENT_AWAY, join("Ada"));
        RT_EACH(Base, base, room)
            base->health = 40;
        rt_room_checkpoint(room);
        bool round_ended = false;
        for (int second = 0; second < 900; second++) {
            run(SECOND);
            round_ended |= State_of(room)->winner != RT_NO_TEAM;
        }
        print_message("mode %d: %d kills in 15 minutes\n", mode, total_kills());
        assert_true(total_kills() >= 30);
        assert_int_equal(round_ended, mode != Mode_free_for_all);

        rt_room *again = rt_room_restore(rules, rt_written(&room->checkpoint),
                                         rt_written(&room->journal), (rt_room_hooks){0});
        require(again, "the room could not be restored");
        assert_int_equal(rt_room_hash(again), rt_room_hash(room));
        rt_room_destroy(again);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_throttle_holds_where_it_is_left_and_sets_the_speed),
        cmocka_unit_test(the_stick_turns_the_ship_the_way_the_schema_says),
        cmocka_unit_test(a_ship_bounces_off_every_body_unharmed),
        cmocka_unit_test(ships_bounce_off_each_other),
        cmocka_unit_test(a_ship_that_flees_is_turned_back_with_its_shots_in_range),
        cmocka_unit_test(a_held_trigger_fires_four_shots_a_second_from_alternate_guns),
        cmocka_unit_test(three_hits_take_the_shields_and_four_more_the_hull),
        cmocka_unit_test(shields_recharge_after_eleven_quiet_seconds_and_the_hull_never),
        cmocka_unit_test(a_shot_passes_friends_and_stops_at_the_first_enemy),
        cmocka_unit_test(the_moon_gives_cover),
        cmocka_unit_test(a_wreck_neither_flies_nor_fires_nor_dies_again),
        cmocka_unit_test(a_pilot_respawns_after_six_seconds_at_the_own_base_whole_and_briefly_safe),
        cmocka_unit_test(the_round_ends_when_a_base_falls_and_the_next_starts_afresh),
        cmocka_unit_test(in_free_for_all_everyone_is_a_target_and_no_base_is),
        cmocka_unit_test(an_invasion_has_three_rebel_bots_for_two_people),
        cmocka_unit_test(teams_come_back_into_balance_after_people_leave),
        cmocka_unit_test(pilots_of_one_name_get_names_and_scores_of_their_own),
        cmocka_unit_test(a_score_outlasts_its_pilot_and_a_full_table_drops_the_weakest_leaver),
        cmocka_unit_test(a_hunter_crosses_the_map_for_its_prey_and_its_kill_is_scored),
        cmocka_unit_test(a_defender_stays_home_until_an_enemy_comes_near),
        cmocka_unit_test(a_raider_shells_the_base_from_a_distance_and_dodges_when_hit),
        cmocka_unit_test(shooting_down_a_bot_is_scored),
        cmocka_unit_test(a_bot_fights_for_a_dropped_pilot_and_lets_go_on_their_return),
        cmocka_unit_test(one_person_alone_is_in_a_fight_within_seconds),
        cmocka_unit_test(long_bot_matches_stay_in_range_and_replay_to_the_same_state),
    };
    rt_error error;
    rules = rt_rules_create(&rt_this_game, &error);
    int failed = rules ? cmocka_run_group_tests(tests, NULL, NULL) : 1;
    rt_room_destroy(room);
    rt_rules_destroy(rules);
    return failed;
}
