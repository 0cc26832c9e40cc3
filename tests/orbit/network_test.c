/* Orbit through real clients that have its rules linked in, on virtual time. */
#include "staging.h"

#include "server/sim.h"

enum { FRAME_US = 16667, FRAMES_PER_S = 60 };

static const rt_conditions bad_network = {.rtt_ms = 200, .loss_percent = 5};

typedef struct Player {
    rt_sim_client *simulated;
    rt_client *client;
    int own_shots, confirmed_shots, lost_shots, kills;
    rt_id launched_as;
    Kill last_kill;
} Player;

static rt_sim *sim;
static rt_transport transport;
static Player players[4];
static int player_count;

static bool is_own_shot(const rt_client *client, uint32_t type, const void *entity)
{
    return type == Shot_TYPE && ((const Shot *)entity)->owner == rt_client_seat(client);
}

static void on_spawn(rt_client *client, uint32_t type, const void *entity)
{
    ((Player *)rt_client_user(client))->own_shots += is_own_shot(client, type, entity);
}

static void on_despawn(rt_client *client, uint32_t type, const void *entity)
{
    bool is_unconfirmed = type == Shot_TYPE && ((const Shot *)entity)->id > INT32_MAX;
    ((Player *)rt_client_user(client))->lost_shots += is_unconfirmed;
}

static void on_confirm(rt_client *client, uint32_t type, const void *entity, rt_id launched_as)
{
    Player *player = rt_client_user(client);
    player->confirmed_shots += is_own_shot(client, type, entity);
    player->launched_as = launched_as;
}

static void on_message(rt_client *client, uint32_t type, const void *message)
{
    Player *player = rt_client_user(client);
    if (type == Kill_TYPE) {
        player->kills++;
        player->last_kill = *(const Kill *)message;
    }
}

static void start(uint64_t seed)
{
    if (sim)
        rt_sim_destroy(sim);
    sim = rt_sim_create(&(rt_sim_desc){.seed = seed});
    player_count = 0;
    transport = RT_TRANSPORT_UDP;
    rt_error error;
    require(rt_sim_add_game(sim, &rt_this_game, &error) == RT_OK, "%s", error.text);
}

static void run_frames(int frames)
{
    rt_sim_run(sim, (uint64_t)frames * FRAME_US);
}

static void run_seconds(int seconds)
{
    run_frames(seconds * FRAMES_PER_S);
}

static Player *enter(rt_client_desc desc)
{
    Player *player = &players[player_count++];
    desc.schema = ORBIT_SCHEMA;
    desc.rules = &rt_this_game;
    desc.transport = transport;
    desc.user = player;
    desc.on = (rt_client_callbacks){
        .spawn = on_spawn, .despawn = on_despawn, .confirm = on_confirm, .message = on_message};
    rt_error error;
    *player = (Player){.simulated = rt_sim_connect(sim, &desc, &error)};
    require(player->simulated, "%s", error.text);
    player->client = player->simulated->client;
    player->simulated->poll_us = FRAME_US;
    return player;
}

static Player *join(const char *name, const char *options, rt_conditions conditions)
{
    Player *player =
        enter((rt_client_desc){.name = name, .options = options, .conditions = conditions});
    run_seconds(4);
    assert_int_equal(rt_client_status(player->client), RT_STATUS_PLAYING);
    return player;
}

static rt_room *room_of(const Player *player)
{
    rt_room *room = rt_sim_room(sim, rt_client_room(player->client));
    require(room, "the player's room is gone");
    return room;
}

static Ship *true_ship(const Player *player)
{
    return ship_of(room_of(player), rt_client_seat(player->client));
}

static const Ship *seen_ship(const Player *viewer, rt_id id)
{
    const Ship *ship = Ship_seen(viewer->client, id);
    require(ship, "ship %u is not on show", id);
    return ship;
}

static const Ship *own_ship(const Player *player)
{
    return seen_ship(player, true_ship(player)->id);
}

static void hold(const Player *player, Input input)
{
    rt_client_input(player->client, &input);
}

/* ---- Prediction ---- */

TEST(the_own_ship_answers_within_one_frame)
{
    start(1);
    Player *ada = join("Ada", "bots=false", bad_network);
    for (int attempt = 0; attempt < 12; attempt++) {
        park(room_of(ada), true_ship(ada), open_space);
        hold(ada, (Input){0});
        run_frames(2 * FRAMES_PER_S + attempt);
        assert_float_equal(own_ship(ada)->facing.x, 0, 1e-6);
        hold(ada, (Input){.pitch = 1});
        run_frames(1);
        assert_true(own_ship(ada)->facing.x > 1e-4F);
        assert_float_equal(true_ship(ada)->facing.x, 0, 0);
        hold(ada, (Input){0});
        run_seconds(1);
    }
}

/* The stick moves on every frame, as it does under a mouse. */
static Input weaving(int frame)
{
    float seconds = (float)frame / FRAMES_PER_S;
    return (Input){rt_sin(seconds * 2.3F), rt_cos(seconds * 1.1F), rt_sin(seconds * 0.7F),
                   frame / 50 % 3 - 1, frame / 40 % 2};
}

static void fly_undisturbed(rt_transport over)
{
    for (uint64_t seed = 1; seed <= 4; seed++) {
        start(seed);
        transport = over;
        Player *ada = join("Ada", "bots=false", bad_network);
        rt_client_stats before = rt_client_get_stats(ada->client);
        for (int frame = 0; frame < 60 * FRAMES_PER_S; frame++) {
            hold(ada, weaving(frame));
            run_frames(1);
        }
        rt_client_stats after = rt_client_get_stats(ada->client);
        uint32_t ticks = after.predicted_ticks - before.predicted_ticks;
        uint32_t corrections = after.corrections - before.corrections;
        print_message("seed %d: %u corrections in %u ticks\n", (int)seed, corrections, ticks);
        assert_in_range(ticks, 59 * SECOND, 61 * SECOND);
        assert_in_range(corrections, 0, ticks / 100);
        assert_int_equal(after.desyncs, 0);
    }
}

TEST(an_undisturbed_flight_over_udp_is_right_on_99_ticks_in_100)
{
    fly_undisturbed(RT_TRANSPORT_UDP);
}

TEST(an_undisturbed_flight_over_websocket_is_right_on_99_ticks_in_100)
{
    fly_undisturbed(RT_TRANSPORT_WEBSOCKET);
}

TEST(a_shot_appears_at_once_and_becomes_the_servers)
{
    start(2);
    Player *ada = join("Ada", "bots=false", bad_network);
    park(room_of(ada), true_ship(ada), open_space);
    for (int shots = 1; shots <= 20; shots++) {
        run_frames(3 * FRAMES_PER_S + shots);
        hold(ada, (Input){.fire = true});
        run_frames(FRAMES_PER_S / SECOND + 1);
        hold(ada, (Input){0});
        const Shot *shot = Shot_mine(ada->client);
        require(shot, "shot %d is not on show after one tick", shots);
        assert_int_equal(Shot_count(room_of(ada)), 0);
        rt_id launched_as = shot->id;

        run_seconds(1);
        const Shot *real = Shot_of(room_of(ada), rt_client_seat(ada->client));
        require(real, "the server did not fire shot %d", shots);
        assert_non_null(Shot_seen(ada->client, real->id));
        assert_int_equal(ada->launched_as, launched_as);
        assert_int_equal(ada->own_shots, shots);
    }
    assert_int_equal(ada->lost_shots, 0);
}

TEST(a_burst_shows_each_shot_once)
{
    start(3);
    Player *ada = join("Ada", "bots=false", bad_network);
    park(room_of(ada), true_ship(ada), open_space);
    hold(ada, (Input){.fire = true});
    run_seconds(30);
    hold(ada, (Input){0});
    run_seconds(1);
    assert_in_range(ada->own_shots, 120, 121);
    assert_int_equal(ada->confirmed_shots, ada->own_shots);
}

/* By the time the shot is judged, the target has flown several times its width from there. */
static void shoot_at_a_crossing_target(rt_transport over)
{
    start(4);
    transport = over;
    Player *ada = join("Ada", "bots=false", bad_network);
    Player *bo = join("Bo", "bots=false", (rt_conditions){0});
    Ship *target = true_ship(bo);
    park(room_of(ada), true_ship(ada), open_space);
    const float range = 1500;
    const float lead = TOP_SPEED * (range - 120) / SHOT_SPEED;
    for (int pass = 0; pass < 10; pass++) {
        park(room_of(bo), target, moved(ahead_of(open_space, range), (Vector){-3000, 0, 0}, 1));
        target->facing = level_towards((Vector){1, 0, 0});
        target->throttle = 1;
        target->velocity.x = TOP_SPEED;
        target->shields = FULL_SHIELDS;
        run_seconds(1);
        while (seen_ship(ada, target->id)->at.x < open_space.x - lead - 25)
            run_frames(1);
        assert_true(target->at.x - seen_ship(ada, target->id)->at.x > 2 * SHIP_RADIUS);
        hold(ada, (Input){.fire = true});
        run_frames(1);
        hold(ada, (Input){0});
        run_seconds(1);
        assert_int_equal((int)target->shields, FULL_SHIELDS - SHOT_DAMAGE);
    }
}

TEST(a_shot_that_meets_its_target_on_the_screen_hits)
{
    shoot_at_a_crossing_target(RT_TRANSPORT_UDP);
    shoot_at_a_crossing_target(RT_TRANSPORT_WEBSOCKET);
}

TEST(flight_is_the_same_at_any_frame_rate)
{
    const uint32_t frames_us[] = {4000, 100000};
    start(5);
    Player *pilots[2];
    for (int i = 0; i < 2; i++) {
        pilots[i] = join("Ada", "bots=false", (rt_conditions){0});
        pilots[i]->simulated->poll_us = frames_us[i];
        hold(pilots[i], (Input){.pitch = 1, .yaw = 0.5F, .throttle = 1});
    }
    run_seconds(2);
    for (int i = 0; i < 2; i++)
        park(room_of(pilots[i]), true_ship(pilots[i]), ahead_of(open_space, 6000.0F * (float)i));
    run_seconds(5);
    assert_true(distance(true_ship(pilots[0])->at, open_space) > 1000);
    assert_true(distance(ahead_of(true_ship(pilots[0])->at, 6000), true_ship(pilots[1])->at) <
                0.1F);
}

/* ---- What everyone sees ---- */

TEST(everyone_hears_of_a_kill_and_sees_the_respawn_as_a_jump)
{
    for (uint64_t seed = 1; seed <= 60; seed++) {
        start(seed);
        Player *ada = join("Ada", "bots=false", bad_network);
        Player *bo = join("Bo", "bots=false", bad_network);
        Ship *victim = true_ship(bo);
        park(room_of(ada), true_ship(ada), open_space);
        park(room_of(bo), victim, ahead_of(open_space, 1000));
        hold(ada, (Input){.fire = true});
        run_seconds(4);
        for (const Player *player = players; player < players + 2; player++) {
            assert_int_equal(player->kills, 1);
            assert_string_equal(player->last_kill.killer.name, "Ada");
            assert_string_equal(player->last_kill.victim.name, "Bo");
            assert_int_equal(player->last_kill.victim.side, REBELS);
            assert_false(seen_ship(player, victim->id)->alive);
        }
        for (int frame = 0; frame < 5 * FRAMES_PER_S; frame++) {
            run_frames(1);
            for (const Player *player = players; player < players + 2; player++) {
                const Ship *seen = seen_ship(player, victim->id);
                require(!seen->alive || distance(seen->at, victim->at) < 500,
                        "seed %d: player %d sees the ship %.0f from where it respawned", (int)seed,
                        (int)(player - players), distance(seen->at, victim->at));
            }
        }
        assert_true(own_ship(bo)->alive);
    }
}

static void assert_sees_true_health(const Player *player)
{
    rt_room *room = room_of(player);
    RT_EACH(Ship, ship, room) {
        assert_int_equal(seen_ship(player, ship->id)->hull, ship->hull);
        assert_float_equal(seen_ship(player, ship->id)->shields, ship->shields, 3);
    }
    RT_EACH(Base, base, room) {
        const Base *seen = Base_seen(player->client, base->id);
        assert_true(seen && seen->health == base->health);
    }
}

static int count_damaged_bots(rt_room *room)
{
    int count = 0;
    RT_EACH(Ship, ship, room)
        count += rt_is_bot(room, ship->owner) && ship->alive && ship->hull < FULL_HULL;
    return count;
}

TEST(late_joiners_and_spectators_see_the_true_health_of_bots_and_bases)
{
    start(6);
    Player *ada = join("Ada", "", (rt_conditions){0});
    rt_room *room = room_of(ada);
    for (int second = 0;
         count_damaged_bots(room) < 3 || base_of(room, ALLIANCE)->health == FULL_BASE; second++) {
        assert_true(second < 300);
        run_seconds(1);
    }
    /* A truce, so that health stands still while the newcomers look. */
    RT_EACH(Ship, ship, room) {
        ship->armed = false;
        ship->respawn_s = ship->alive ? 0 : RESPAWN_S;
    }
    RT_EACH(Shot, shot, room)
        rt_despawn(room, shot);

    enter((rt_client_desc){.name = "Bo"});
    enter((rt_client_desc){.name = "Cy"});
    enter((rt_client_desc){.spectate = true, .room = rt_client_room(ada->client)});
    run_seconds(1);
    for (const Player *player = players; player < players + 4; player++) {
        assert_ptr_equal(room_of(player), room);
        assert_sees_true_health(player);
    }
    assert_null(Ship_mine(players[3].client));
}

TEST(bots_fly_and_fire_for_all_to_see_while_the_first_player_is_gone)
{
    start(7);
    Player *ada = join("Ada", "", (rt_conditions){0});
    Player *watcher =
        enter((rt_client_desc){.spectate = true, .room = rt_client_room(ada->client)});
    rt_room *room = room_of(ada);
    ada->simulated->frozen = true;
    int shots_seen[2] = {0};
    run_seconds(1);
    for (int look = 0; look < 100; look++) {
        run_frames(10);
        RT_EACH(Ship, ship, room)
            if (ship->safe_s == 0)
                assert_true(distance(seen_ship(watcher, ship->id)->at, ship->at) < 300);
        RT_EACH_SEEN(Shot, shot, watcher->client) {
            assert_int_equal(shot->team, rt_team(room, shot->owner));
            shots_seen[shot->team]++;
        }
    }
    assert_true(shots_seen[ALLIANCE] > 50 && shots_seen[REBELS] > 50);
    assert_true(seen_ship(watcher, true_ship(ada)->id)->away);
    ada->simulated->frozen = false;
    run_seconds(3);
    assert_false(own_ship(ada)->away);
    assert_int_equal(rt_client_get_stats(watcher->client).desyncs, 0);
}

TEST(far_shots_and_the_enemys_roles_are_not_sent)
{
    start(8);
    Player *ada = join("Ada", "", (rt_conditions){0});
    rt_room *room = room_of(ada);
    RT_EACH(Ship, ship, room)
        assert_int_equal(seen_ship(ada, ship->id)->role,
                         ship->team == true_ship(ada)->team ? ship->role : Role_pilot);
    assert_non_null(rt_client_next(ada->client, Shot_TYPE, NULL));
    park(room, true_ship(ada), (Vector){-13500, 0, 0});
    run_frames(20);
    assert_true(Shot_count(room) > 0);
    assert_null(rt_client_next(ada->client, Shot_TYPE, NULL));
}

/* ---- Trust and tidiness ---- */

TEST(a_client_can_send_nothing_but_its_controls)
{
    start(9);
    Player *ada = join("Ada", "bots=false", (rt_conditions){0});
    Player *bo = join("Bo", "bots=false", (rt_conditions){0});
    assert_int_equal(rt_client_send(ada->client, Kill_TYPE, &(Kill){0}, NULL), RT_ERROR_INVALID);
    assert_int_equal(rt_client_send(ada->client, Hit_TYPE, &(Hit){0}, NULL), RT_ERROR_INVALID);
    hold(ada, (Input){.pitch = 1e30F, .yaw = NAN, .throttle = 1000});
    run_seconds(5);
    assert_true(length(true_ship(ada)->velocity) <= TOP_SPEED);
    assert_float_equal(true_ship(ada)->pitch_rate, 0.85, 0.01);
    assert_int_equal(bo->kills, 0);
}

TEST(a_pilot_who_leaves_leaves_no_ghost_and_an_empty_room_ends)
{
    start(10);
    Player *ada = join("Ada", "bots=false", (rt_conditions){0});
    Player *bo = join("Bo", "bots=false", (rt_conditions){0});
    Player *cy = join("Cy", "mode=free_for_all", (rt_conditions){0});
    assert_ptr_not_equal(room_of(cy), room_of(ada));
    rt_id ship = true_ship(bo)->id;
    hold(bo, (Input){.fire = true});
    run_seconds(1);
    rt_client_leave(bo->client);
    run_seconds(1);
    assert_null(Ship_seen(ada->client, ship));
    assert_int_equal(Shot_count(room_of(ada)), 0);
    rt_client_leave(ada->client);
    rt_client_leave(cy->client);
    run_seconds(2);
    assert_null(rt_host_next_room(sim->host, NULL));
}

static void shoot_down(const Player *shooter, const Player *target)
{
    rt_room *room = room_of(shooter);
    Ship *prey = true_ship(target);
    park(room, true_ship(shooter), open_space);
    park(room, prey, ahead_of(open_space, 1000));
    prey->shields = 0;
    prey->hull = 1;
    prey->recharge_wait_s = RECHARGE_WAIT_S;
    hold(shooter, (Input){.fire = true});
    run_seconds(2);
    assert_false(prey->alive);
}

static void assert_career(const Player *player, int32_t kills, int32_t deaths)
{
    const Score *seen =
        Score_seen(player->client, score_of(room_of(player), true_ship(player))->id);
    require(seen, "the pilot does not see their own row");
    assert_int_equal(seen->career_kills, kills);
    assert_int_equal(seen->career_deaths, deaths);
}

TEST(a_career_follows_its_player_into_another_room_and_bots_have_none)
{
    start(11);
    Player *ada = join("Ada", "bots=false", (rt_conditions){0});
    Player *bo = join("Bo", "bots=false", (rt_conditions){0});
    assert_career(ada, 0, 0);
    sim->store_is_stalled = true;
    shoot_down(ada, bo);
    assert_int_equal(score_of(room_of(ada), true_ship(ada))->kills, 1);
    assert_career(ada, 0, 0);
    sim->store_is_stalled = false;
    run_seconds(1);
    assert_career(ada, 1, 0);
    assert_career(bo, 0, 1);

    Player *again = enter((rt_client_desc){.name = "Lovelace",
                                           .token = rt_client_token(ada->client),
                                           .instead_of = rt_client_ticket(ada->client)});
    run_seconds(1);
    assert_career(again, 1, 0);
    RT_EACH(Score, score, room_of(again))
        assert_int_equal(score->career_kills, strcmp(score->name, "Lovelace") == 0 ? 1 : -1);
    assert_int_equal(Score_count(room_of(again)), 10);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_own_ship_answers_within_one_frame),
        cmocka_unit_test(an_undisturbed_flight_over_udp_is_right_on_99_ticks_in_100),
        cmocka_unit_test(an_undisturbed_flight_over_websocket_is_right_on_99_ticks_in_100),
        cmocka_unit_test(a_shot_appears_at_once_and_becomes_the_servers),
        cmocka_unit_test(a_burst_shows_each_shot_once),
        cmocka_unit_test(a_shot_that_meets_its_target_on_the_screen_hits),
        cmocka_unit_test(flight_is_the_same_at_any_frame_rate),
        cmocka_unit_test(everyone_hears_of_a_kill_and_sees_the_respawn_as_a_jump),
        cmocka_unit_test(late_joiners_and_spectators_see_the_true_health_of_bots_and_bases),
        cmocka_unit_test(bots_fly_and_fire_for_all_to_see_while_the_first_player_is_gone),
        cmocka_unit_test(far_shots_and_the_enemys_roles_are_not_sent),
        cmocka_unit_test(a_client_can_send_nothing_but_its_controls),
        cmocka_unit_test(a_pilot_who_leaves_leaves_no_ghost_and_an_empty_room_ends),
        cmocka_unit_test(a_career_follows_its_player_into_another_room_and_bots_have_none),
    };
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    rt_sim_destroy(sim);
    return failed;
}
