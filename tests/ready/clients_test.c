/* Readying up, as real clients meet it on the simulator. */
#include "base/loops.h"
#include "ready/heat_rules.h"

#include "base/text.h"
#include "client/core.h"
#include "server/sim.h"

#include <stdio.h>

enum { TICK_HZ = 20, COUNTDOWN_MS = 2000, WAIT_MS = 3000, MOST_PEOPLE = 16 };

typedef struct person {
    rt_sim_client *sim;
    rt_client *client;
    bool is_slow; /* it does not answer a Course */
    uint32_t courses, refusals;
    int32_t round, start_tick; /* of its last Course; as it saw the match begin */
    char refusal[RT_MAX_DETAIL_BYTES + 1];
} person;

static rt_sim *sim;
static rt_game game;
static person people[MOST_PEOPLE];
static uint64_t room_id;

static void run_ms(uint64_t duration_ms)
{
    rt_sim_run(sim, duration_ms * 1000);
}

static int end_sim(void **state)
{
    (void)state;
    uint64_t unrepeatable = 0;
    for (uint32_t route = 1; sim && route <= sim->desc.workers; route++)
        unrepeatable += sim->workers[route].board->stats.unrepeatable_rooms;
    if (sim)
        rt_sim_destroy(sim);
    sim = NULL;
    memset(people, 0, sizeof people);
    memset(deeds, 0, sizeof deeds);
    assert_int_equal(unrepeatable, 0);
    return 0;
}

static void start_sim(const char *schema)
{
    end_sim(NULL);
    sim = rt_sim_create(&(rt_sim_desc){.seed = 1, .workers = 2, .checks_determinism = true});
    game = (rt_game){RT_GAME_ABI, schema, heat_game.rules};
    rt_error error;
    require(rt_sim_add_game(sim, &game, &error) == RT_OK, "%s", error.text);
}

static rt_room *room(void)
{
    rt_room *found = rt_sim_room(sim, room_id);
    require(found, "the room is %s", "gone");
    return found;
}

static Stage stage(void)
{
    return lobby_in(room())->stage;
}

static void confirm(const person *who, int32_t round)
{
    assert_int_equal(Loaded_post(who->client, &(Loaded){round}), RT_OK);
}

static void take_course(rt_client *client, uint32_t type, const void *message)
{
    person *who = rt_client_user(client);
    assert_int_equal(type, Course_TYPE);
    who->courses++;
    who->round = ((const Course *)message)->round;
    if (!who->is_slow && rt_client_seat(client) < 3)
        confirm(who, who->round);
}

static void take_change(rt_client *client, uint32_t type, const void *entity, uint64_t fields)
{
    const Lobby *lobby = entity;
    if (type == Lobby_TYPE && fields & Lobby_stage_CHANGED && lobby->stage == Stage_playing)
        ((person *)rt_client_user(client))->start_tick = lobby->start_tick;
}

static void take_refusal(rt_client *client, uint32_t number, rt_reason reason, const char *detail)
{
    (void)number, (void)reason;
    person *who = rt_client_user(client);
    who->refusals++;
    RT_SET_TEXT(who->refusal, detail);
}

static person *dial(rt_client_desc desc)
{
    require(sim->clients.count < MOST_PEOPLE, "too many %s", "people");
    person *who = &people[sim->clients.count];
    desc.schema = desc.schema ? desc.schema : game.schema;
    desc.on = (rt_client_callbacks){
        .message = take_course, .change = take_change, .refusal = take_refusal};
    desc.user = who;
    rt_error error;
    who->sim = rt_sim_connect(sim, &desc, &error);
    require(who->sim, "%s", error.text);
    who->client = who->sim->client;
    return who;
}

static person *await_seat(person *who)
{
    RUN_UNTIL(rt_client_status(who->client) == RT_STATUS_PLAYING, 30000);
    room_id = rt_client_room(who->client);
    return who;
}

static person *seat(rt_client_desc desc)
{
    return await_seat(dial(desc));
}

static const char *expect_close(const person *who, rt_reason reason)
{
    RUN_UNTIL(rt_client_status(who->client) == RT_STATUS_CLOSED, 5000);
    const char *detail;
    assert_int_equal(rt_client_reason(who->client, &detail), reason);
    return detail;
}

static void be_ready(const person *who, bool ready)
{
    assert_int_equal(Ready_post(who->client, &(Ready){ready}), RT_OK);
}

static const Member *member(const person *who)
{
    return Member_of(room(), rt_client_seat(who->client));
}

/* Racer_of would leave a mark in the room, for the determinism check to find. */
static const Racer *racer(const person *who)
{
    const Racer *found = NULL;
    RT_EACH(Racer, each, room())
        found = each->owner == rt_client_seat(who->client) ? each : found;
    require(found, "the seat has no %s", "Racer");
    return found;
}

/* The second person is slow, unless the match is to start. */
static void reach(const char *schema, uint32_t count, Stage wanted)
{
    start_sim(schema);
    for (uint32_t i = 0; i < count; i++)
        seat((rt_client_desc){0});
    people[1].is_slow = wanted != Stage_playing;
    for (uint32_t i = 0; wanted != Stage_lobby && i < count; i++)
        be_ready(&people[i], true);
    RUN_UNTIL(stage() == wanted, COUNTDOWN_MS + 200);
    run_ms(200);
}

static void expect_counts(int32_t prepares, int32_t cancels, int32_t starts)
{
    const State *state = State_of(room());
    assert_int_equal(state->prepares, prepares);
    assert_int_equal(state->cancels, cancels);
    assert_int_equal(state->starts, starts);
}

TEST(a_lobby_shows_who_is_there_and_loads_nothing)
{
    start_sim(HEAT_SCHEMA);
    person *first = seat((rt_client_desc){.name = "Åse"});
    seat((rt_client_desc){.name = "Bo"});
    be_ready(first, true);
    run_ms(5000);
    const Member *seen = Member_seen(people[1].client, member(first)->id);
    assert_string_equal(seen->name, "Åse");
    assert_true(seen->ready && !seen->loaded && !seen->bot);
    assert_true(stage() == Stage_lobby && first->courses == 0 && Racer_count(room()) == 0);
    expect_counts(0, 0, 0);
}

TEST(all_start_on_the_announced_tick_whatever_their_round_trip)
{
    start_sim(HEAT_SCHEMA);
    for (uint32_t i = 0; i < 3; i++)
        seat((rt_client_desc){.conditions = {.rtt_ms = 200 * i, .loss_percent = 5},
                              .transport = i % 2 ? RT_TRANSPORT_WEBSOCKET : RT_TRANSPORT_UDP});
    for (uint32_t i = 0; i < 3; i++)
        be_ready(&people[i], true);
    RUN_UNTIL(stage() == Stage_countdown, 2000);
    int32_t announced = lobby_in(room())->start_tick;
    assert_int_equal(announced, rt_tick(room()) + COUNTDOWN_MS * TICK_HZ / 1000);
    run_ms(COUNTDOWN_MS + 1500);
    assert_int_equal(State_of(room())->started_tick, announced);
    for (uint32_t i = 0; i < 3; i++)
        assert_true(people[i].courses == 1 && people[i].start_tick == announced);
    expect_counts(1, 0, 1);
    be_ready(&people[0], false);
    RUN_UNTIL(people[0].refusals == 1, 1000);
    assert_string_equal(people[0].refusal, "the match has started");
}

TEST(load_outs_are_checked_shown_to_the_team_and_then_locked)
{
    reach(HEAT_SCHEMA, 3, Stage_lobby);
    person *runner = &people[0], *hunter = &people[1], *mate = &people[2];
    assert_true(member(runner)->team == 1 && member(hunter)->team == 0 && member(mate)->team == 1);
    Choose_post(runner->client, &(Choose){{4}});
    Choose_post(runner->client, &(Choose){{9}});
    run_ms(500);
    assert_string_equal(runner->refusal, "those boots are not yours");
    assert_int_equal(Member_seen(mate->client, member(runner)->id)->loadout.boots, 4);
    assert_int_not_equal(Member_seen(hunter->client, member(runner)->id)->loadout.boots, 4);
    for (uint32_t i = 0; i < 3; i++)
        be_ready(&people[i], true);
    RUN_UNTIL(stage() == Stage_countdown, 200);
    Choose_post(runner->client, &(Choose){{5}});
    run_ms(200);
    assert_string_equal(runner->refusal, "load-outs are locked");
    assert_true(member(runner)->loadout.boots == 4 && racer(runner)->boots == 4);
}

TEST(cancelling_goes_back_to_the_lobby_and_an_old_round_counts_for_nothing)
{
    for (Stage during = Stage_countdown; during <= Stage_loading; during++) {
        reach(HEAT_SCHEMA, 2, during);
        be_ready(&people[0], false);
        RUN_UNTIL(stage() == Stage_lobby, 200);
        run_ms(WAIT_MS + COUNTDOWN_MS);
        expect_counts(1, 1, 0);
        assert_true(member(&people[1])->ready && !member(&people[0])->loaded);
        be_ready(&people[0], true);
        RUN_UNTIL(people[1].round == 2, 500);
        confirm(&people[1], 1);
        run_ms(COUNTDOWN_MS + 100);
        assert_true(stage() == Stage_loading && !member(&people[1])->loaded);
    }
}

TEST(when_a_player_leaves_or_is_kicked_the_others_count_down_again_if_they_are_enough)
{
    for (uint32_t way = 0; way < 8; way++) {
        uint32_t count = 2 + way % 2;
        reach(HEAT_SCHEMA, count, way & 2 ? Stage_loading : Stage_countdown);
        if (way & 4)
            rt_lobby_kick(sim->lobby, rt_lobby_find_room(sim->lobby, room_id), 1);
        else
            rt_client_leave(people[1].client);
        run_ms(COUNTDOWN_MS + 500);
        expect_counts(count == 3 ? 2 : 1, 1, count == 3);
        assert_int_equal(Member_count(room()), count - 1);
    }
}

TEST(a_player_who_is_away_holds_up_the_lobby_but_not_the_countdown)
{
    reach(HEAT_SCHEMA, 2, Stage_lobby);
    be_ready(&people[1], true);
    run_ms(200);
    people[1].sim->frozen = true;
    RUN_UNTIL(rt_is_away(room(), 1), 15000);
    be_ready(&people[0], true);
    run_ms(1000);
    assert_int_equal(stage(), Stage_lobby);
    people[1].sim->frozen = false;
    RUN_UNTIL(stage() == Stage_countdown, 3000);

    for (Stage during = Stage_countdown; during <= Stage_loading; during++) {
        reach(HEAT_SCHEMA, 2, during);
        people[1].sim->frozen = true;
        RUN_UNTIL(rt_is_away(room(), 1) && stage() == Stage_playing, 15000);
        people[1].sim->frozen = false;
        RUN_UNTIL(!rt_is_away(room(), 1), 3000);
        confirm(&people[1], people[1].round);
        RUN_UNTIL(member(&people[1])->loaded, 1000);
        assert_int_equal(people[1].courses, 1);
        expect_counts(1, 0, 1);
    }
}

TEST(the_start_waits_for_a_slow_loader_and_then_gives_notice)
{
    reach(HEAT_SCHEMA, 2, Stage_loading);
    confirm(&people[1], people[1].round);
    RUN_UNTIL(member(&people[1])->loaded, 100);
    int32_t loaded_tick = (int32_t)rt_tick(room());
    run_ms(1000);
    assert_in_range(State_of(room())->started_tick - loaded_tick, TICK_HZ / 2, TICK_HZ / 2 + 1);
    assert_int_equal(people[0].start_tick, State_of(room())->started_tick);
    assert_int_equal(people[1].start_tick, State_of(room())->started_tick);
}

TEST(a_bot_plays_for_a_loader_who_is_too_slow_until_they_come_in)
{
    reach(HEAT_SCHEMA, 2, Stage_loading);
    int32_t deadline = lobby_in(room())->start_tick;
    rt_client_input(people[1].client, &(Input){1});
    run_ms(WAIT_MS);
    assert_int_equal(State_of(room())->started_tick, deadline);
    assert_true(racer(&people[0])->pace == 0 && racer(&people[1])->pace == -1);
    confirm(&people[1], people[1].round);
    run_ms(500);
    assert_int_equal(racer(&people[1])->pace, 1);
}

TEST(a_page_that_is_loaded_again_is_briefed_again)
{
    for (Stage during = Stage_lobby; during <= Stage_playing; during++) {
        reach(HEAT_SCHEMA, 2, during);
        people[0].sim->frozen = true;
        person *again = dial((rt_client_desc){.ticket = rt_client_ticket(people[0].client)});
        again->is_slow = true;
        await_seat(again);
        run_ms(200);
        assert_int_equal(again->courses, during != Stage_lobby);
        assert_true(stage() == during && !member(again)->loaded);
        confirm(again, again->round);
        run_ms(200);
        assert_int_equal(member(again)->loaded, during != Stage_lobby);
    }
}

TEST(spectators_are_briefed_and_nobody_waits_for_them)
{
    reach(HEAT_SCHEMA, 2, Stage_lobby);
    people[1].is_slow = false;
    person *early = seat((rt_client_desc){.room = room_id, .spectate = true});
    be_ready(&people[0], true);
    be_ready(&people[1], true);
    RUN_UNTIL(early->courses == 1, 500);
    rt_client_leave(early->client);
    run_ms(200);
    person *late = seat((rt_client_desc){.room = room_id, .spectate = true});
    run_ms(COUNTDOWN_MS);
    assert_true(late->courses == 1 && Member_count(room()) == 2);
    expect_counts(1, 0, 1);
}

TEST(too_few_players_do_not_start_unless_bots_make_up_the_number)
{
    reach(HEAT_SCHEMA, 1, Stage_lobby);
    be_ready(&people[0], true);
    run_ms(5000);
    expect_counts(0, 0, 0);
    reach(heat_schema_with("spectators 1", "bots 3"), 1, Stage_playing);
    assert_true(Member_of(room(), 1)->bot && Racer_count(room()) == 3);
}

TEST(bots_give_way_and_the_teams_keep_their_sizes)
{
    reach(heat_schema_with("spectators 1", "bots 3"), 1, Stage_lobby);
    person *hunter = seat((rt_client_desc){.roles = "Hunter"});
    person *runner = seat((rt_client_desc){.room = room_id});
    assert_true(member(&people[0])->team == 1 && member(hunter)->team == 0 &&
                member(runner)->team == 1);
    assert_true(room()->bots == 0 && Member_count(room()) == 3 && !member(hunter)->ready);
    rt_seat freed = rt_client_seat(hunter->client);
    rt_client_leave(hunter->client);
    RUN_UNTIL(rt_is_bot(room(), freed), 500);
    assert_int_equal(rt_team(room(), freed), 0);
}

TEST(nobody_joins_once_the_countdown_runs_but_backfill_takes_them_in_play)
{
    for (Stage during = Stage_countdown; during <= Stage_playing; during++)
        for (int backfills = 0; backfills < 2; backfills++) {
            reach(heat_schema_with("runner", backfills ? "runner, backfill" : "runner"), 2, during);
            uint64_t begun = room_id;
            person *late = dial((rt_client_desc){.room = room_id});
            if (backfills && during == Stage_playing) {
                await_seat(late);
                RUN_UNTIL(late->courses == 1 && member(late)->loaded, 500);
                continue;
            }
            expect_close(late, RT_REASON_FULL);
            assert_int_not_equal(rt_client_room(seat((rt_client_desc){0})->client), begun);
        }
}

TEST(the_queue_fills_a_match_that_then_readies_up)
{
    start_sim(HEAT_SCHEMA);
    for (uint32_t i = 0; i < 3; i++)
        dial((rt_client_desc){.how = RT_JOIN_QUEUE, .conditions.rtt_ms = 300 * i})->sim->autoplays =
            true;
    await_seat(&people[0]);
    RUN_UNTIL(stage() == Stage_playing, 10000);
    assert_true(rt_is_matched(room()) && Racer_count(room()) == 3);
    expect_counts(1, 0, 1);
}

static void end_match(rt_room *playing, rt_seat nobody)
{
    (void)nobody;
    if (lobby_in(playing)->stage == Stage_playing && State_of(playing)->starts == 1)
        rt_return_to_lobby(playing);
}

TEST(a_second_match_follows_a_return_to_the_lobby)
{
    reach(HEAT_SCHEMA, 2, Stage_lobby);
    people[1].is_slow = false;
    deeds[IN_TICK] = end_match;
    be_ready(&people[0], true);
    be_ready(&people[1], true);
    run_ms(2 * COUNTDOWN_MS + 500);
    assert_true(stage() == Stage_lobby && !member(&people[0])->ready);
    seat((rt_client_desc){.room = room_id});
    for (uint32_t i = 0; i < 3; i++)
        be_ready(&people[i], true);
    run_ms(COUNTDOWN_MS + 200);
    expect_counts(2, 0, 2);
    assert_true(people[0].courses == 2 && people[2].round == 2);
}

TEST(other_content_is_outdated_and_admit_can_say_no)
{
    reach(HEAT_SCHEMA, 1, Stage_lobby);
    expect_close(dial((rt_client_desc){.content = "older"}), RT_REASON_OUTDATED);
    expect_close(
        dial((rt_client_desc){.room = room_id, .schema = heat_schema_with("first", "older")}),
        RT_REASON_OUTDATED);
    assert_string_equal(
        expect_close(dial((rt_client_desc){.name = "unwanted"}), RT_REASON_REJECTED), "not you");
    assert_string_equal(
        expect_close(dial((rt_client_desc){.name = "unwanted", .room = room_id, .spectate = true}),
                     RT_REASON_REJECTED),
        "not even to watch");
    assert_int_equal(Member_count(room()), 1);
}

static void allow_two_cancels(rt_room *starting, rt_seat from)
{
    (void)from;
    if (lobby_in(starting)->stage != Stage_lobby && State_of(starting)->cancels == 2)
        rt_reject(starting, "no more cancelling");
}

TEST(the_rules_can_stop_a_player_who_cancels_every_countdown)
{
    reach(HEAT_SCHEMA, 2, Stage_lobby);
    people[1].is_slow = false;
    deeds[IN_READY] = allow_two_cancels;
    be_ready(&people[0], true);
    for (uint32_t turn = 0; turn < 20; turn++, run_ms(300))
        be_ready(&people[1], stage() == Stage_lobby);
    expect_counts(3, 2, 1);
}

TEST(a_countdown_goes_on_through_a_crash_a_move_a_reload_and_a_restart)
{
    static rt_game longer;
    for (int trouble = 0; trouble < 4; trouble++) {
        reach(HEAT_SCHEMA, 2, Stage_countdown);
        int32_t announced = lobby_in(room())->start_tick;
        uint32_t route = rt_lobby_find_room(sim->lobby, room_id)->route;
        longer = (rt_game){RT_GAME_ABI, heat_schema_with("ready 2", "ready 9"), game.rules};
        assert_int_equal(rt_sim_add_game(sim, &longer, NULL), RT_OK);
        if (trouble == 0)
            rt_sim_crash(sim, route);
        else if (trouble == 1)
            rt_sim_move(sim, room_id, 3 - route);
        else if (trouble == 2)
            rt_sim_reload(sim, "heat");
        else
            rt_sim_restart(sim, false);
        confirm(&people[1], 1);
        run_ms(COUNTDOWN_MS + 500);
        assert_int_equal(State_of(room())->started_tick, announced);
        assert_true(people[0].courses == 1 && people[1].courses == 1);
        expect_counts(1, 0, 1);
    }
}

TEST(a_rollback_loses_no_brief)
{
    reach(heat_schema_with("spectators 1", "lasting 1s"), 2, Stage_lobby);
    be_ready(&people[1], true);
    run_ms(200);
    people[1].is_slow = false;
    people[1].sim->frozen = true;
    be_ready(&people[0], true);
    run_ms(1500);
    rt_sim_restart(sim, true);
    people[1].sim->frozen = false;
    uint32_t before = people[0].courses;
    RUN_UNTIL(stage() == Stage_playing, 10000);
    assert_true(people[0].courses == before + 1 && member(&people[0])->loaded &&
                member(&people[1])->loaded);
}

TEST(clients_that_play_by_themselves_ready_up_and_load_in_time)
{
    start_sim(heat_schema_with("ready 2", "ready 1"));
    for (uint32_t i = 0; i < 2; i++) {
        dial((rt_client_desc){0})->sim->autoplays = true;
        people[i].is_slow = true;
    }
    await_seat(&people[0]);
    RUN_UNTIL(stage() == Stage_countdown, 1000);
    run_ms(1100);
    expect_counts(1, 0, 1);
}

#define SIM_TEST(name) cmocka_unit_test_teardown(name, end_sim)

int main(void)
{
    const struct CMUnitTest tests[] = {
        SIM_TEST(a_lobby_shows_who_is_there_and_loads_nothing),
        SIM_TEST(all_start_on_the_announced_tick_whatever_their_round_trip),
        SIM_TEST(load_outs_are_checked_shown_to_the_team_and_then_locked),
        SIM_TEST(cancelling_goes_back_to_the_lobby_and_an_old_round_counts_for_nothing),
        SIM_TEST(when_a_player_leaves_or_is_kicked_the_others_count_down_again_if_they_are_enough),
        SIM_TEST(a_player_who_is_away_holds_up_the_lobby_but_not_the_countdown),
        SIM_TEST(the_start_waits_for_a_slow_loader_and_then_gives_notice),
        SIM_TEST(a_bot_plays_for_a_loader_who_is_too_slow_until_they_come_in),
        SIM_TEST(a_page_that_is_loaded_again_is_briefed_again),
        SIM_TEST(spectators_are_briefed_and_nobody_waits_for_them),
        SIM_TEST(too_few_players_do_not_start_unless_bots_make_up_the_number),
        SIM_TEST(bots_give_way_and_the_teams_keep_their_sizes),
        SIM_TEST(nobody_joins_once_the_countdown_runs_but_backfill_takes_them_in_play),
        SIM_TEST(the_queue_fills_a_match_that_then_readies_up),
        SIM_TEST(a_second_match_follows_a_return_to_the_lobby),
        SIM_TEST(other_content_is_outdated_and_admit_can_say_no),
        SIM_TEST(the_rules_can_stop_a_player_who_cancels_every_countdown),
        SIM_TEST(a_countdown_goes_on_through_a_crash_a_move_a_reload_and_a_restart),
        SIM_TEST(a_rollback_loses_no_brief),
        SIM_TEST(clients_that_play_by_themselves_ready_up_and_load_in_time),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
