/* Each ask happens once and is answered once, whatever befalls its room. */
#include "asks/node.h"

#include "base/random.h"
#include "base/rooms.h"
#include "replay/playback.h"
#include "replay/recorder.h"
#include "room/determinism.h"
#include "room/driver.h"

#include <stdio.h>
#include <unistd.h>

enum { MOST_ROOMS = 128, WORKERS = 3 };

/* As the rooms' `close` left them. */
static struct {
    uint64_t id;
    int32_t asked;
} closed[MOST_ROOMS];
static const char *first_settings;

typedef struct key {
    char text[RT_MAX_KEY_BYTES + 1];
} key;

static key key_of(uint64_t room, uint32_t epoch, int32_t number)
{
    key made;
    snprintf(made.text, sizeof made.text, "%llu %u %d", (unsigned long long)room, epoch, number);
    return made;
}

/* Even asks add to the room's sum, and odd ones each to a counter of their own. */
static void ask_twice(rt_room *room)
{
    for (int32_t odd = 0; odd < 2; odd++) {
        int32_t number = State_of(room)->asked++;
        key counter = key_of(rt_room_id(room), odd ? room->epoch : 0, odd ? number : 0);
        assert_true(rt_add_to_counter(room, RT_WHOLE_GAME, counter.text, 1, number));
    }
}

static void answer(rt_room *room, const rt_answer *given)
{
    assert_int_equal(given->outcome, RT_OUTCOME_DONE);
    assert_int_equal(given->tag, State_of(room)->answered++);
    if (given->tag % 2)
        assert_int_equal(given->amount, 1);
    else if (room->epoch == 0)
        assert_int_equal(given->amount, given->tag / 2 + 1);
    if (rt_random_chance(room, 0.1F))
        ask_twice(room);
}

static void tick(rt_room *room)
{
    if (rt_random_chance(room, 0.3F))
        ask_twice(room);
}

static void seat(rt_room *room, rt_seat taken)
{
    (void)taken;
    ask_twice(room);
}

static void leave(rt_room *room, rt_seat left, rt_reason reason)
{
    (void)left, (void)reason;
    ask_twice(room);
}

static void close_room(rt_room *room)
{
    ask_twice(room);
    uint32_t index = 0;
    while (closed[index].id && closed[index].id != rt_room_id(room))
        require(++index < MOST_ROOMS - 1, "too many %s", "rooms");
    closed[index].id = rt_room_id(room);
    closed[index].asked = State_of(room)->asked;
}

static void act(rt_room *room, rt_seat from, const Act *message)
{
    (void)from, (void)message;
    rt_close(room, NULL);
}

static const Rules rules = {.create = ask_twice,
                            .join = seat,
                            .leave = leave,
                            .tick = tick,
                            .close = close_room,
                            .answer = answer,
                            .on_Act = act};

static void start(uint64_t seed, const char *setting)
{
    memset(closed, 0, sizeof closed);
    start_node(&(rt_sim_desc){.seed = seed, .workers = WORKERS});
    first_settings = setting;
    add_code("tick 20", setting, &rules);
}

static uint32_t count_receipts(uint64_t room, int32_t asked)
{
    uint32_t count = 0;
    for (uint64_t number = 1; number <= (uint64_t)asked; number++)
        count += has_receipt((rt_once){room, 0, number});
    return count;
}

/* ---- Storms ---- */

static rt_client *any_client(uint64_t *random)
{
    uint32_t recent = RT_MIN(sim->clients.count, 6);
    return sim->clients.items[sim->clients.count - 1 - rt_random_below(random, recent)]->client;
}

/* The first new code has the same schema, and the others another. */
static void reload_on_new_code(void)
{
    char settings[64];
    snprintf(settings, sizeof settings, "%s%s", first_settings,
             sim->codes.count % 2 ? "" : "\nspectators 1");
    add_code("tick 20", settings, &rules);
    rt_sim_reload(sim, "ledger");
}

static void make_trouble(uint64_t *random, bool rolls_back)
{
    uint32_t route = 1 + (uint32_t)rt_random_below(random, WORKERS);
    uint64_t trouble = rt_random_below(random, 20);
    if (trouble < 7)
        sim->workers[route].outputs_to_live =
            1 + (uint32_t)rt_random_below(random, trouble < 5 ? 12 : 60);
    else if (trouble < 10)
        rt_sim_move(sim, rt_client_room(any_client(random)), route);
    else if (trouble < 13)
        sim->store_is_stalled = !sim->store_is_stalled;
    else if (trouble == 13)
        rt_sim_restart(sim, rolls_back);
    else if (trouble == 14 && sim->codes.count < 4)
        reload_on_new_code();
    else if (trouble == 15)
        Act_post(any_client(random), &(Act){0});
    else if (trouble == 16)
        rt_client_leave(any_client(random));
    else
        rt_sim_connect(sim,
                       &(rt_client_desc){.schema = LEDGER_SCHEMA,
                                         .how = trouble % 2 ? RT_JOIN_NEW : RT_JOIN_OR_CREATE},
                       NULL);
}

static void weather_storm(uint64_t seed, bool lasts, bool rolls_back)
{
    start(seed, lasts ? "tick 20\nlasting 1s" : "tick 20");
    join((rt_client_desc){0});
    uint64_t random = seed;
    for (uint32_t step = 0; step < 80; step++) {
        make_trouble(&random, rolls_back);
        run_ms(rt_random_below(&random, 200));
    }
    sim->store_is_stalled = false;
    for (uint32_t route = 1; route <= WORKERS; route++)
        sim->workers[route].outputs_to_live = 0;
    run_ms(1000);
    RT_EACH_INDEXED(rt_lobby_room, listed, &sim->lobby->directory.rooms) {
        rt_room *room = rt_sim_room(sim, listed->entry.listing.id);
        require(room, "seed %d: a room does not run", (int)seed);
        assert_int_equal(State_of(room)->answered, State_of(room)->asked);
        int64_t sum = read_counter(key_of(rt_room_id(room), 0, 0).text);
        assert_in_range(sum, State_of(room)->asked / 2,
                        rolls_back ? INT32_MAX : State_of(room)->asked / 2);
    }
    for (uint32_t i = 0; closed[i].id && !rolls_back; i++) {
        /* Its worker may have died before the journal had the event. */
        if (rt_lobby_find_room(sim->lobby, closed[i].id))
            continue;
        assert_int_equal(read_counter(key_of(closed[i].id, 0, 0).text), closed[i].asked / 2);
        assert_int_equal(count_receipts(closed[i].id, closed[i].asked), 0);
    }
}

/* For a longer hunt, set STORMS. */
static uint64_t storm_count(void)
{
    const char *wanted = getenv("STORMS");
    return wanted ? strtoull(wanted, NULL, 10) : 4;
}

TEST(storms_lose_and_repeat_nothing)
{
    for (uint64_t seed = 1; seed <= storm_count(); seed++)
        weather_storm(seed, seed % 2, false);
}

TEST(storms_with_rollbacks_repeat_nothing)
{
    for (uint64_t seed = 1; seed <= storm_count(); seed++)
        weather_storm(seed, true, true);
}

TEST(the_asks_of_a_closing_room_happen_wherever_its_worker_dies)
{
    for (uint32_t outputs = 1; outputs < 24; outputs++) {
        start(outputs, "tick 20");
        rt_client *client = join((rt_client_desc){0});
        sim->workers[rt_lobby_find_room(sim->lobby, rt_client_room(client))->route]
            .outputs_to_live = outputs;
        Act_post(client, &(Act){0});
        run_ms(3000);
        assert_null(rt_lobby_find_room(sim->lobby, closed[0].id));
        assert_int_equal(read_counter(key_of(closed[0].id, 0, 0).text), closed[0].asked / 2);
    }
}

/* ---- What is kept meanwhile ---- */

TEST(receipts_and_open_asks_stay_few)
{
    for (int lasts = 0; lasts < 2; lasts++) {
        start(1, lasts ? "tick 20\nlasting 1s" : "tick 20");
        uint64_t id = rt_client_room(join((rt_client_desc){0}));
        const rt_lobby_room *listed = rt_lobby_find_room(sim->lobby, id);
        /* A world's receipts go once it has been saved twice on one worker. */
        for (uint32_t step = 0; step < 1000; step++, run_ms(200))
            if (step < 980 && (!lasts || step % 15 == 0))
                sim->workers[listed->route].outputs_to_live = 5 + step % 7;
        int32_t asked = State_of(rt_sim_room(sim, id))->asked;
        assert_true(asked > 2000 && sim->crashes > 50);
        assert_in_range(listed->asks.capacity, 1, 256);
        assert_in_range(count_receipts(id, asked), 0, 150);
    }
}

TEST(receipts_from_before_a_restart_go_with_their_room)
{
    static const Rules quiet = {.create = ask_twice};
    start(1, "tick 20");
    add_code("", "", &quiet);
    rt_client *client = join((rt_client_desc){0});
    uint64_t id = rt_client_room(client);
    assert_int_equal(count_receipts(id, 2), 2);
    rt_sim_restart(sim, false);
    run_ms(2000);
    rt_client_leave(client);
    run_ms(500);
    assert_int_equal(count_receipts(id, 2), 0);
}

/* ---- Without a database ---- */

TEST(a_dropped_event_asks_nothing_and_a_dropped_answer_is_not_awaited)
{
    rt_rules *code = make_rules(LEDGER_SCHEMA, &rules);
    rt_room *room = create_room(code, 1, NULL, (rt_room_hooks){0});
    admit(room, "Ada", false);
    admit(room, "Bo", false);
    assert_true(happen(room, RT_EVENT_LEAVE | RT_EVENT_DROPPED, 1, RT_REASON_LEFT));
    assert_true(happen(room, RT_EVENT_ANSWER | RT_EVENT_DROPPED, 0, 3));
    assert_false(happen(room, RT_EVENT_ANSWER, 0, 3));
    rt_room *copy = restore_copy(room);
    assert_true(copy->asks.last_number == 6 && rt_ask_count(&copy->asks) == 5);
    assert_true(rt_ask_at(&copy->asks, 1)->number == 2 && rt_ask_at(&copy->asks, 2)->number == 4);
    rt_room_destroy(copy);
    rt_room_destroy(room);
    rt_rules_destroy(code);
}

static void ask_unrepeatably(rt_room *room)
{
    static int64_t calls;
    rt_add_to_counter(room, RT_WHOLE_GAME, "coins", ++calls, 12);
}

TEST(the_determinism_check_names_an_ask_that_differs)
{
    rt_rules *code = make_rules(LEDGER_SCHEMA, &(Rules){.tick = ask_unrepeatably});
    rt_room *room = create_room(code, 1, NULL, (rt_room_hooks){0});
    run_ticks(room, 1);
    rt_error difference;
    assert_false(rt_room_is_repeatable(room, &difference));
    assert_string_equal(difference.text,
                        "tick 1: the ask with tag 12 for `coins` differs the second time");
    rt_room_destroy(room);
    rt_rules_destroy(code);
}

static void record(rt_sim *recorded, const rt_memo *memo)
{
    rt_image image;
    if (memo->kind == RT_MEMO_SEGMENT && rt_image_read(memo->body, &image))
        rt_recorder_add(recorded->user, &image);
    if (memo->kind == RT_MEMO_ENDED)
        rt_recorder_end(recorded->user, memo->room);
}

TEST(a_replay_holds_its_answers)
{
    char folder[] = "/tmp/roomtick-asks-XXXXXX", path[128];
    require(mkdtemp(folder), "cannot make %s", folder);
    start(1, "tick 20");
    sim->user = rt_recorder_create(&(rt_recorder_desc){folder, 1 << 30, NULL});
    sim->archive = record;
    rt_lobby_record_game(sim->lobby, 0);
    rt_client *client = join((rt_client_desc){0});
    for (int turn = 0; turn < 4; turn++, run_ms(1300))
        sim->store_is_stalled = turn % 2 == 0;
    Act_post(client, &(Act){0});
    run_ms(200);
    rt_recorder_destroy(sim->user);
    end_node(NULL);

    snprintf(path, sizeof path, "%s/ledger-%llu.replay", folder, (unsigned long long)closed[0].id);
    rt_error error;
    rt_replay *replay = rt_replay_open(path, &error);
    require(replay, "%s", error.text);
    assert_int_equal(unlink(path) | rmdir(folder), 0);
    rt_rules *code = make_rules(LEDGER_SCHEMA, &rules);
    rt_playback playback = {replay, &code, .verifies = true};
    require(rt_playback_rewind(&playback), "%s", playback.error.text);
    while (rt_playback_step(&playback))
        continue;
    require(!playback.failed, "%s", playback.error.text);
    assert_true(playback.hashes >= 4 && State_of(playback.room)->answered > 20);
    rt_playback_free(&playback);
    rt_rules_destroy(code);
    rt_replay_destroy(replay);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        NODE_TEST(storms_lose_and_repeat_nothing),
        NODE_TEST(storms_with_rollbacks_repeat_nothing),
        NODE_TEST(the_asks_of_a_closing_room_happen_wherever_its_worker_dies),
        NODE_TEST(receipts_and_open_asks_stay_few),
        NODE_TEST(receipts_from_before_a_restart_go_with_their_room),
        NODE_TEST(a_dropped_event_asks_nothing_and_a_dropped_answer_is_not_awaited),
        NODE_TEST(the_determinism_check_names_an_ask_that_differs),
        NODE_TEST(a_replay_holds_its_answers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
