/* Players come, play and go while a seed kills workers, moves rooms, reloads and restarts.
 * With two arguments, the first seed and how many, it tries those. */
#include "host/node.h"

#include "base/random.h"

#include <inttypes.h>
#include <stdio.h>

enum { STEPS = 400, STEP_MS = 10, GUESTS = 20, HOLD_MS = 20000 };

typedef struct guest {
    player *who;
    char name[16];
    uint32_t requests;
    rt_reason fate;  /* RT_REASON_NONE while it means to stay */
    bool may_escape; /* the operator's kick dies with the worker that has it */
    bool is_unsaved; /* a rollback has found it without a seat */
    uint64_t counted_us;
    uint32_t counted_tick;
} guest;

static struct {
    uint64_t seed, random;
    pace pace;
    bool lags, restarts, rolls_back, has_grown;
    rt_conditions network;
    guest guests[GUESTS];
    uint32_t guest_count, chores, crashes;
    uint64_t closed_rooms[GUESTS];
} storm;

static uint64_t first_seed = 1, seed_count = 32;

static uint32_t below(uint32_t limit)
{
    require(limit > 0, "nothing to choose from");
    return (uint32_t)rt_random_below(&storm.random, limit);
}

static bool one_in(uint32_t count)
{
    return below(count) == 0;
}

static uint32_t any_route(void)
{
    return 1 + below(world.sim->desc.workers);
}

static void add_guest(void)
{
    guest *new = &storm.guests[storm.guest_count];
    snprintf(new->name, sizeof new->name, "guest%02u", storm.guest_count++ % GUESTS);
    new->who = add_player(
        (rt_client_desc){.name = new->name,
                         .transport = (rt_transport)below(3),
                         .conditions = storm.network,
                         .options = one_in(2) ? "hold_ms=20000" : "hold_ms=20000,chatter=true"});
}

static void depart(guest *one)
{
    player *who = one->who;
    const rt_lobby_room *room = rt_lobby_find_room(world.sim->lobby, rt_client_room(who->client));
    /* A rollback would undo the other ways. */
    uint32_t way = storm.rolls_back ? 0 : below(5);
    one->fate = way < 2 ? RT_REASON_LEFT : way < 4 ? RT_REASON_KICKED : RT_REASON_ROOM_CLOSED;
    if (way < 2) {
        rt_client_leave(who->client);
    } else if (way == 2) {
        order(who, Deed_kick, rt_client_seat(who->client));
    } else if (way == 3) {
        one->may_escape = true;
        if (room)
            rt_lobby_kick(world.sim->lobby, room, rt_client_seat(who->client));
    } else {
        storm.closed_rooms[one - storm.guests] = rt_client_room(who->client);
        order(who, Deed_close, 0);
    }
}

static void play(guest *one)
{
    player *who = one->who;
    rt_status status = rt_client_status(who->client);
    if (one->fate || status == RT_STATUS_CLOSED)
        return;
    if (who->sim->transport == RT_TRANSPORT_WEBSOCKET && status == RT_STATUS_PLAYING && one_in(200))
        rt_sim_hang_up(who->sim);
    if (status == RT_STATUS_CONNECTING)
        return;
    if (one_in(6))
        send_up(who);
    if (one_in(30))
        order(who, Deed_count, 2);
    if (one_in(30))
        one->requests += Divide_ask(who->client, &(Divide){6, 3}, NULL) == RT_OK;
    if (storm.pace == TICKED && one_in(10))
        rt_client_input(who->client, &(Input){(int32_t)below(3) - 1});
    if (one_in(700))
        depart(one);
}

static void calm_workers(void)
{
    for (EACH_ROUTE(route))
        world.sim->workers[route].outputs_to_live = 0;
}

static bool is_saved(const char *name)
{
    EACH_ROOM(room)
    {
        rt_image image;
        if (rt_lobby_image(room, &image) &&
            memmem(image.checkpoint.data, image.checkpoint.size, name, strlen(name)))
            return true;
    }
    return false;
}

static void note_the_unsaved(void)
{
    for (guest *one = storm.guests; one < storm.guests + storm.guest_count; one++)
        one->is_unsaved |= seats_named(one->name) == 0 && !is_saved(one->name);
}

static void restart(void)
{
    release_memos();
    bool rolls_back = storm.rolls_back && !one_in(4);
    rt_sim_restart(world.sim, rolls_back);
    if (rolls_back)
        note_the_unsaved();
    rt_lobby_record_game(world.sim->lobby, 0);
    EACH_ROOM(room)
    rt_lobby_record_room(world.sim->lobby, room);
    hold_memos();
}

static void make_trouble(void)
{
    rt_sim *sim = world.sim;
    bool has_just_crashed = sim->crashes != storm.crashes;
    storm.crashes = sim->crashes;
    for (EACH_ROUTE(route))
        if (one_in(has_just_crashed ? 8 : 150))
            sim->workers[route].outputs_to_live = 1 + below(one_in(2) ? 6 : 40);
    if (one_in(200))
        rt_sim_crash(sim, any_route());
    EACH_ROOM(room)
    if (one_in(200))
        storm.chores +=
            rt_lobby_move(sim->lobby, room->entry.listing.id, one_in(2) ? any_route() : 0, 0);
    if (one_in(200)) {
        uint32_t drained = any_route();
        for (EACH_ROUTE(route))
            rt_lobby_drain(sim->lobby, route, route == drained);
    }
    if (world.code_count < MAX_CODES && one_in(150)) {
        storm.has_grown |= one_in(2);
        add_code(!storm.has_grown ? "" : "message Extra from server { flag: bool }\n", NULL);
        storm.chores += rt_lobby_reload(sim->lobby, 0, 0);
    }
    if (storm.restarts && one_in(150))
        restart();
}

/* Without `lags`, memos wait only for the worker's next turn. */
static void run_step(void)
{
    for (int part = 0; part < 2; part++) {
        for (EACH_ROUTE(route))
            if (!storm.lags || one_in(2))
                pass_memos(route);
        if (!storm.lags)
            release_memos();
        run_ms(STEP_MS / 2);
        if (!storm.lags)
            hold_memos();
    }
}

static bool saw_its_room_closed(const guest *one)
{
    uint64_t room = rt_client_room(one->who->client);
    for (uint32_t i = 0; room && i < GUESTS; i++)
        if (storm.closed_rooms[i] == room)
            return true;
    return false;
}

static bool has_settled(const guest *one)
{
    const player *who = one->who;
    rt_room *room = rt_sim_room(world.sim, rt_client_room(who->client));
    return rt_client_status(who->client) == RT_STATUS_CLOSED ||
           (is_playing(who) && (!one->fate || one->may_escape) && !saw_its_room_closed(one) &&
            room && strcmp(rt_seat_name(room, rt_client_seat(who->client)), one->name) == 0);
}

static void expect_every_answer(const guest *one)
{
    player *who = one->who;
    RUN_UNTIL(who->replies + who->refusals >= one->requests, 30000);
    assert_true(who->refusals == 0 || who->refusal == RT_REASON_CRASHED);
    assert_int_equal(who->replies + who->refusals, one->requests);
    who->refusals = 0;
    order(who, Deed_count, 1);
    send_up(who);
    expect_all_delivered(who);
}

static void expect_fate(const guest *one)
{
    const player *who = one->who;
    const char *detail;
    rt_reason reason = rt_client_reason(who->client, &detail);
    assert_int_equal(stats_of(who).desyncs, 0);
    if (reason == RT_REASON_NONE && storm.rolls_back) {
        expect_every_answer(one);
        return;
    }
    if (reason == RT_REASON_NONE) {
        expect_all_delivered(who);
        RUN_UNTIL(who->replies == one->requests, 30000);
        assert_int_equal(pawn_of(who)->asked, one->requests);
        return;
    }
    /* Why a seat ended may be lost with the worker, or the node, that knew it. */
    bool was_due = one->fate || one->is_unsaved || saw_its_room_closed(one);
    bool may_meet_closing_room = false;
    for (uint32_t i = 0; i < GUESTS; i++)
        may_meet_closing_room |= storm.closed_rooms[i] && !who->client->was_seated;
    require(reason == one->fate || (was_due && reason == RT_REASON_BAD_TICKET) ||
                (reason == RT_REASON_ROOM_CLOSED &&
                 (saw_its_room_closed(one) ||
                  (may_meet_closing_room && strcmp(detail, "game over") == 0))),
            "%s was dropped as %s: %s", one->name, rt_reason_name(reason), detail);
}

static void count_ticks(guest *one)
{
    rt_room *room = rt_sim_room(world.sim, rt_client_room(one->who->client));
    if (storm.pace == TICKLESS || !room || room->close_detail)
        return;
    assert_int_equal(State_of(room)->ticks, rt_tick(room));
    if (storm.lags || storm.restarts)
        return;
    if (!one->counted_us) {
        one->counted_us = world.sim->now_us;
        one->counted_tick = rt_tick(room);
    }
    uint64_t due = (world.sim->now_us - one->counted_us) * 60 / 1000000;
    assert_in_range(rt_tick(room) - one->counted_tick, due, due + 1);
}

static uint32_t seats_of_the_departed(void)
{
    uint32_t count = 0;
    for (const guest *one = storm.guests; one < storm.guests + storm.guest_count; one++)
        if (rt_client_status(one->who->client) == RT_STATUS_CLOSED)
            count += seats_named(one->name);
    return count;
}

static void expect_calm(void)
{
    guest *end = storm.guests + storm.guest_count;
    for (guest *one = storm.guests; one < end; one++)
        RUN_UNTIL(has_settled(one), 60000);
    for (guest *one = storm.guests; one < end; one++)
        rt_client_set_conditions(one->who->client, &(rt_conditions){0});
    RUN_UNTIL(rt_queue_size(&world.sim->lobby->chores) == 0, 1000);
    for (guest *one = storm.guests; one < end; one++) {
        RUN_UNTIL(has_settled(one), 60000);
        expect_fate(one);
        count_ticks(one);
        require(seats_named(one->name) <= 1, "%s has two seats", one->name);
    }
    /* With two workers, a move may find the other one drained. */
    assert_true(world.sim->chores_failed == 0 || world.sim->desc.workers == 2);
    if (!storm.restarts)
        assert_int_equal(world.sim->chores_done + world.sim->chores_failed, storm.chores);
    EACH_ROOM(room)
    assert_int_equal(room->edition->code, world.code_count + 1);
    RUN_UNTIL(seats_of_the_departed() == 0, HOLD_MS + 30000);
    run_ms(100);
    expect_true_listing();
    if (!storm.rolls_back)
        expect_whole_recordings();
}

static void run_storm(uint64_t seed)
{
    memset(&storm, 0, sizeof storm);
    storm.seed = storm.random = seed;
    storm.pace = seed % 2 ? TICKED : TICKLESS;
    storm.network = seed & 2 ? awful_network : (rt_conditions){.rtt_ms = below(2) * 20};
    storm.lags = seed & 4;
    storm.restarts = seed & 16;
    storm.rolls_back = (seed & 24) == 24;
    start_node(seed, storm.pace, 2 + below(MOST_WORKERS - 1),
               storm.rolls_back ? "lasting 1s\n" : "");
    /* The simulator's new lobby records nothing until told, and a rollback is saved before that. */
    if (!storm.rolls_back)
        follow_segments();
    hold_memos();
    add_guest();
    for (int step = 0; step < STEPS; step++) {
        for (uint32_t i = one_in(40) ? 1 + below(4) : 0; i > 0 && storm.guest_count < GUESTS; i--)
            add_guest();
        for (guest *one = storm.guests; one < storm.guests + storm.guest_count; one++) {
            count_ticks(one);
            play(one);
        }
        make_trouble();
        run_step();
    }
    calm_workers();
    release_memos();
    expect_calm();
    storm.seed = 0;
}

TEST(nobody_is_dropped_and_nothing_is_lost_or_repeated)
{
    for (uint64_t seed = first_seed; seed < first_seed + seed_count; seed++)
        run_storm(seed);
}

int main(int count, char **arguments)
{
    if (count == 3) {
        first_seed = strtoull(arguments[1], NULL, 10);
        seed_count = strtoull(arguments[2], NULL, 10);
    }
    const struct CMUnitTest tests[] = {
        WORLD_TEST(nobody_is_dropped_and_nothing_is_lost_or_repeated),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    if (storm.seed)
        fprintf(stderr, "the seed was %" PRIu64 "\n", storm.seed);
    return failures;
}
