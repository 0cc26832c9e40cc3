/* Rules that fail, by jumping out of their callback. The test then does a supervisor's part: it
 * replaces the worker, and runs the suspect's image again for a verdict. */
#include "host/node.h"

typedef struct failure_state {
    jmp_buf *escape;
    rt_room *room;
    Rules sound, faulty;
    bool is_fluke; /* it does not fail when it is examined */
    bool defers_verdicts;
    uint32_t deaths, fault_replays;
    char log[2048];
} failure_state;

static failure_state failure;

/* What the frames that are jumped over held is never freed, as in a process that dies. */
const char *sanitizer_options(void) __asm__("__asan_default_options");
const char *sanitizer_options(void)
{
    return "detect_leaks=0";
}

static void fail_if(bool fails, rt_room *room)
{
    failure.room = room;
    if (fails && !(failure.is_fluke && room->replaying))
        longjmp(*failure.escape, 1);
}

static void create(rt_room *room)
{
    failure.sound.create(room);
    fail_if(Options_of(room)->level == 9, room);
}

static void join(rt_room *room, rt_seat seat)
{
    failure.sound.join(room, seat);
    fail_if(strcmp(rt_seat_name(room, seat), "poison") == 0, room);
}

static void timer(rt_room *room, int32_t tag, uint32_t subject)
{
    failure.sound.timer(room, tag, subject);
    fail_if(true, room);
}

static void on_say(rt_room *room, rt_seat from, const Say *say)
{
    (void)say;
    Down_send(room, rt_to_seat(from), &(Down){++Pawn_of(room, from)->told});
    fail_if(true, room);
}

static void note_line(rt_sim *sim, const char *line)
{
    (void)sim;
    strncat(failure.log, line, sizeof failure.log - strlen(failure.log) - 1);
}

static void note_replay(rt_sim *sim, const rt_memo *memo)
{
    (void)sim;
    failure.fault_replays += memo->kind == RT_MEMO_FAULT;
}

static void leave_it_grounded(void *context, const rt_image *image, uint64_t code)
{
    (void)context, (void)image, (void)code;
}

static void start_failing(pace pace)
{
    start_world(1, pace);
    failure = (failure_state){.sound = *(const Rules *)world.game.rules};
    failure.faulty = failure.sound;
    failure.faulty.create = create;
    failure.faulty.join = join;
    failure.faulty.timer = timer;
    failure.faulty.on_Say = on_say;
    add_code("", &failure.faulty);
    world.sim->log = note_line;
    world.sim->archive = note_replay;
    world.sim->lobby->desc.io.examine = leave_it_grounded;
}

static void replace_worker(void)
{
    rt_sim *sim = world.sim;
    rt_sim_worker *worker = &sim->workers[1];
    rt_memo memo;
    for (size_t size; (size = rt_memo_peek(&worker->to_lobby, &memo));
         rt_queue_drop(&worker->to_lobby, size))
        rt_lobby_take(sim->lobby, sim->now_us, 1, &memo);
    uint64_t suspect = worker->board->watch.room;
    rt_host_desc desc = worker->host->desc;
    sim->usher.seeds[1][0] = ++desc.seed[0];
    rt_usher_clear_board(&sim->usher, worker->board);
    rt_host_destroy(worker->host);
    rt_queue_clear(&worker->to_host);
    sim->host = worker->host = rt_host_create(&desc);
    rt_host_add_code(sim->host, 2, &world.codes[0].game, NULL);
    rt_lobby_recover(sim->lobby, sim->now_us, 1, rt_queue_from(&worker->vault, 0), suspect, true);
    rt_queue_clear(&worker->vault);
    worker->vault_start = 0;
    failure.deaths++;
}

static bool runs_well(rt_rules *rules, const rt_image *image)
{
    static jmp_buf escape;
    failure.escape = &escape;
    if (setjmp(escape)) {
        rt_room_destroy(failure.room);
        return false;
    }
    rt_room_destroy(rt_open_image(rules, image->code, image, (rt_room_hooks){0}, NULL));
    return true;
}

static void give_verdicts(void)
{
    static rt_watch watch;
    rt_image image;
    EACH_ROOM(room)
    if (room->stage == RT_ROOM_GROUNDED && rt_lobby_image(room, &image)) {
        rt_rules *rules = rt_rules_create(&world.codes[0].game, NULL);
        rules->watch = &watch;
        bool is_cleared = runs_well(rules, &image);
        rt_rules_destroy(rules);
        rt_lobby_verdict(world.sim->lobby, world.sim->now_us, image.room,
                         is_cleared ? NULL : &watch, "crashed");
        return;
    }
}

static void run_step(void)
{
    static jmp_buf escape;
    failure.escape = &escape;
    if (setjmp(escape))
        replace_worker();
    else
        run_ms(10);
}

static void run_failing_ms(uint32_t duration_ms)
{
    for (uint32_t ms = 0; ms < duration_ms; ms += 10) {
        run_step();
        if (!failure.defers_verdicts)
            give_verdicts();
    }
}

static void say_poison(const player *who)
{
    assert_int_equal(Say_post(who->client, &(Say){0}), RT_OK);
}

static void expect_to_play_on(player *who)
{
    send_up(who);
    order(who, Deed_count, 1);
    send_up(who);
    expect_all_delivered(who);
}

TEST(a_message_that_fails_is_dropped_and_its_sender_is_told)
{
    for (EACH_PACE(pace))
        for (EACH_TRANSPORT(transport)) {
            start_failing(pace);
            player *sender = seat_player((rt_client_desc){.transport = transport});
            player *mate = seat_player((rt_client_desc){0});
            player *neighbour = seat_player((rt_client_desc){.options = "level=1"});
            send_up(sender);
            say_poison(sender);
            send_up(sender);
            run_failing_ms(500);
            assert_true(failure.deaths == 1 && failure.fault_replays == 1);
            assert_contains(failure.log, "`on_Say` crashed");
            assert_true(sender->refusals == 1 && sender->refused_number == 2);
            assert_true(sender->refusal == RT_REASON_CRASHED && sender->downs == 0);
            sender->refusals = 0;

            /* The tombstone outlasts the next worker too. */
            rt_sim_crash(world.sim, 1);
            run_failing_ms(500);
            assert_true(failure.deaths == 1 && failure.fault_replays == 1);
            expect_to_play_on(sender);
            expect_to_play_on(mate);
            expect_to_play_on(neighbour);
            expect_true_listing();
        }
}

TEST(a_timer_that_fails_is_dropped_once)
{
    for (EACH_PACE(pace)) {
        start_failing(pace);
        player *who = seat_player((rt_client_desc){0});
        order(who, Deed_wait, 100);
        run_failing_ms(1000);
        assert_true(failure.deaths == 1 && State_of(room_of(who))->timers == 0);
        assert_contains(failure.log, "`timer` crashed");
        expect_to_play_on(who);
    }
}

TEST(three_faults_within_a_minute_close_the_room_and_no_other)
{
    for (int is_fluke = 0; is_fluke < 2; is_fluke++) {
        start_failing(TICKLESS);
        failure.is_fluke = is_fluke;
        player *sender = seat_player((rt_client_desc){0});
        player *neighbour = seat_player((rt_client_desc){.options = "level=1"});
        const uint32_t pauses_ms[] = {2000, 60000, 2000, 2000, 500};
        for (size_t i = 0; i < RT_LENGTH(pauses_ms); i++) {
            assert_true(is_playing(sender));
            say_poison(sender);
            run_failing_ms(pauses_ms[i]);
        }
        expect_close(sender, RT_REASON_CRASHED);
        assert_contains(failure.log, "keeps failing");
        /* An event that is not to blame takes effect. */
        assert_true(sender->downs == (is_fluke ? 4 : 0) && sender->refusals == 4 - sender->downs);
        assert_int_equal(failure.fault_replays, is_fluke ? 0 : 5);
        expect_to_play_on(neighbour);
        expect_true_listing();
    }
}

TEST(a_join_or_a_create_that_fails_is_refused_after_one_death)
{
    const rt_client_desc wrong[] = {
        {.name = "poison"}, {.name = "poison", .options = "level=1"}, {.options = "level=9"}};
    for (EACH_PACE(pace))
        for (EACH_TRANSPORT(transport))
            for (size_t i = 0; i < RT_LENGTH(wrong); i++) {
                start_failing(pace);
                player *seated = seat_player((rt_client_desc){0});
                rt_client_desc desc = wrong[i];
                desc.transport = transport;
                player *refused = add_player(desc);
                run_failing_ms(1000);
                assert_int_equal(failure.deaths, 1);
                expect_close(refused, RT_REASON_CRASHED);
                assert_int_equal(State_of(room_of(seated))->joins, 1);
                expect_to_play_on(seated);
                RUN_UNTIL(world.sim->lobby->directory.rooms.count == 1, 15000);
                expect_true_listing();
            }
}

TEST(joins_that_wait_for_a_verdict_get_their_answer)
{
    for (int closes = 0; closes < 2; closes++) {
        start_failing(TICKED);
        player *sender = seat_player((rt_client_desc){0});
        uint64_t room = rt_client_room(sender->client);
        failure.defers_verdicts = true;
        say_poison(sender);
        run_failing_ms(100);
        player *any = add_player((rt_client_desc){0});
        player *picky = add_player((rt_client_desc){.room = room});
        run_failing_ms(500);
        assert_false(is_playing(sender) || is_playing(any) || is_playing(picky));
        if (closes)
            rt_lobby_verdict(world.sim->lobby, world.sim->now_us, room,
                             &(rt_watch){.event = RT_NO_EVENT}, "crashed");
        else
            give_verdicts();
        run_ms(50);
        assert_true(is_playing(any) && (rt_client_room(any->client) == room) == !closes);
        assert_int_equal(rt_client_reason(sender->client, NULL), closes ? RT_REASON_CRASHED : 0);
        assert_int_equal(rt_client_reason(picky->client, NULL),
                         closes ? RT_REASON_UNKNOWN_ROOM : 0);
        assert_true(closes || (is_playing(sender) && is_playing(picky)));
        expect_true_listing();
    }
}

TEST(an_event_that_clients_have_seen_is_never_dropped)
{
    start_failing(TICKED);
    player *who = seat_player((rt_client_desc){0});
    failure.defers_verdicts = true;
    say_poison(who);
    run_failing_ms(100);
    rt_lobby_verdict(world.sim->lobby, world.sim->now_us, rt_client_room(who->client),
                     &(rt_watch){.event = 1}, "crashed");
    expect_close(who, RT_REASON_CRASHED);
    assert_contains(failure.log, "do not repeat");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORLD_TEST(a_message_that_fails_is_dropped_and_its_sender_is_told),
        WORLD_TEST(a_timer_that_fails_is_dropped_once),
        WORLD_TEST(three_faults_within_a_minute_close_the_room_and_no_other),
        WORLD_TEST(a_join_or_a_create_that_fails_is_refused_after_one_death),
        WORLD_TEST(joins_that_wait_for_a_verdict_get_their_answer),
        WORLD_TEST(an_event_that_clients_have_seen_is_never_dropped),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
