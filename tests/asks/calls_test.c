/* Each call of <roomtick/storage.h>, from the rules to the store and back. */
#include "asks/node.h"

#include "base/text.h"

#include <stdio.h>

enum { MIB = 1 << 20, MOST_ROWS = 8, DAY_MS = 86400000 };

/* What the `answer` callback was last given, with copies of what it points to. */
typedef struct heard_answer {
    rt_answer answer;
    uint32_t count;
    char error[256], player[RT_MAX_PLAYER_BYTES + 1], key[RT_MAX_KEY_BYTES + 1], body[64];
    char ranks[256]; /* as "1:Ada=30 2:Bo=20 " */
    rt_rank rows[MOST_ROWS];
    union {
        Profile profile;
        Save save;
    };
} heard_answer;

static heard_answer heard;
static void (*deed)(rt_room *room, rt_seat from);
static rt_ask asked;
static rt_client *ada, *bo, *cy;

static void answer(rt_room *room, const rt_answer *given)
{
    (void)room;
    heard.answer = *given;
    heard.count++;
    RT_SET_TEXT(heard.error, given->error);
    RT_SET_TEXT(heard.player, given->player);
    RT_SET_TEXT(heard.key, given->key);
    RT_SET_TEXT(heard.body, given->body);
    if (given->record)
        memcpy(&heard.save, given->record,
               strcmp(given->key, "save") == 0 ? sizeof(Save) : sizeof(Profile));
    heard.ranks[0] = '\0';
    for (uint32_t i = 0; i < RT_MIN(given->row_count, MOST_ROWS); i++) {
        const rt_rank *row = &given->rows[i];
        size_t size = strlen(heard.ranks);
        heard.rows[i] = *row;
        snprintf(heard.ranks + size, sizeof heard.ranks - size, "%d:%s=%d ", (int)row->rank,
                 row->name, (int)row->score);
    }
}

static void act(rt_room *room, rt_seat from, const Act *message)
{
    (void)message;
    deed(room, from);
}

static const Rules rules = {.answer = answer, .on_Act = act};

/* The arguments of the next call. */
typedef struct call {
    enum {
        READ,
        WRITE,
        READ_SAVE,
        WRITE_SAVE,
        DELETE,
        ADD,
        SCORE,
        PAGE,
        AROUND,
        RATE,
        BAN,
        BACKEND
    } verb;
    const char *key, *text;
    const char *player; /* the sender, unless given */
    int64_t amount;
    uint64_t version;
    uint32_t count;
} call;

static call next;

static rt_ask make_call(rt_room *room, rt_seat from)
{
    static Save save;
    const char *player = next.player ? next.player : rt_player(room, from);
    switch (next.verb) {
    case READ:
        return RT_READ(room, Profile, player, next.key, 7);
    case WRITE:
        return RT_WRITE(room, Profile, player, next.key,
                        (&(Profile){(int32_t)next.amount, "onward"}), next.version, 7);
    case READ_SAVE:
        return RT_READ(room, Save, player, "save", 7);
    case WRITE_SAVE:
        save.data.count = MIB;
        save.data.items[MIB - 1] = (uint8_t)next.amount;
        return RT_WRITE(room, Save, player, "save", &save, RT_ANY_VERSION, 7);
    case DELETE:
        return rt_delete_record(room, player, next.key, next.version, 7);
    case ADD:
        return rt_add_to_counter(room, player, next.key, next.amount, 7);
    case SCORE:
        return rt_submit_score(room, next.key, from, next.amount, 7);
    case PAGE:
        return rt_read_ranks(room, next.key, (uint64_t)next.amount, next.count, 7);
    case AROUND:
        return rt_read_ranks_around(room, next.key, player, next.count, 7);
    case RATE:
        return rt_rate_teams(room, (int32_t)next.amount, 7);
    case BAN:
        return rt_ban(room, from, next.count, next.text, 7);
    default:
        return rt_call_backend(room, next.key, next.text, 7);
    }
}

static void note_call(rt_room *room, rt_seat from)
{
    asked = make_call(room, from);
}

static void send_call(rt_client *client, call made)
{
    next = made;
    deed = note_call;
    assert_int_equal(Act_post(client, &(Act){0}), RT_OK);
    run_ms(100);
}

static rt_outcome ask(rt_client *client, call made)
{
    uint32_t before = heard.count;
    send_call(client, made);
    assert_true(asked && heard.count == before + 1 && heard.answer.ask == asked &&
                heard.answer.tag == 7);
    assert_int_equal(*heard.error != 0, heard.answer.outcome == RT_OUTCOME_FAILED);
    return heard.answer.outcome;
}

#define DONE(client, ...) assert_int_equal(ask(client, (call){__VA_ARGS__}), RT_OUTCOME_DONE)
#define GIVES(outcome, client, ...) \
    assert_int_equal(ask(client, (call){__VA_ARGS__}), RT_OUTCOME_##outcome)

static void start(void)
{
    start_node(&(rt_sim_desc){.seed = 1, .workers = 2});
    add_code("", "", &rules);
    heard.count = 0;
    ada = join((rt_client_desc){.name = "Ada"});
    bo = join((rt_client_desc){.name = "Bo"});
    cy = join((rt_client_desc){.name = "Cy"});
}

static void pass_days(uint64_t days)
{
    rt_lobby_set_calendar(sim->lobby, sim->now_us, RT_SIM_UNIX_MS + days * DAY_MS);
}

TEST(a_record_is_read_written_and_deleted_by_its_version)
{
    start();
    GIVES(MISSING, bo, READ, "profile");
    assert_true(heard.profile.level == 1 && heard.answer.version == 0 && heard.answer.seat == 1);
    assert_string_equal(heard.player, rt_client_player(bo));
    assert_string_equal(heard.key, "profile");
    DONE(bo, WRITE, "profile", .amount = 500);
    uint64_t version = heard.answer.version;
    GIVES(CONFLICT, bo, WRITE, "profile", .amount = 6);
    assert_int_equal(heard.answer.version, version);
    DONE(ada, READ, "profile", .player = rt_client_player(bo));
    assert_true(heard.profile.level == 99 && heard.answer.version == version &&
                heard.answer.seat == 1);
    assert_string_equal(heard.profile.motto, "onward");
    GIVES(MISSING, ada, READ, "profile");
    DONE(bo, WRITE, "profile", .amount = 7, .version = version);
    GIVES(CONFLICT, bo, DELETE, "profile", .version = version);
    DONE(bo, DELETE, "profile", .version = RT_ANY_VERSION);
    GIVES(MISSING, bo, DELETE, "profile", .version = RT_ANY_VERSION);
}

TEST(a_record_is_read_by_its_names_under_a_later_schema)
{
    start();
    DONE(ada, WRITE, "profile", .amount = 50);
    add_code("level", "fame", &rules);
    rt_client *later = join((rt_client_desc){.token = rt_client_token(ada), .how = RT_JOIN_NEW});
    DONE(later, READ, "profile");
    assert_int_equal(heard.profile.level, 1);
    assert_string_equal(heard.profile.motto, "onward");
}

TEST(a_record_holds_a_whole_mebibyte)
{
    start();
    DONE(ada, WRITE_SAVE, .amount = 42);
    DONE(ada, READ_SAVE);
    assert_true(heard.save.data.count == MIB && heard.save.data.items[MIB - 1] == 42);
}

TEST(a_key_or_a_player_that_is_too_long_or_broken_is_never_cut_short)
{
    char longest[RT_MAX_PLAYER_BYTES + 2] = "";
    memset(longest, 'k', sizeof longest - 1);
    const char *key = longest + sizeof longest - 1 - RT_MAX_KEY_BYTES;
    start();
    DONE(ada, ADD, key, .amount = 1);
    GIVES(FAILED, ada, ADD, key - 1, .amount = 1);
    GIVES(FAILED, ada, ADD, "k\xff", .amount = 1);
    GIVES(FAILED, ada, READ, NULL);
    assert_int_equal(heard.profile.level, 1);
    const char *const players[] = {longest, "user:\xff", ""};
    for (size_t i = 0; i < RT_LENGTH(players); i++) {
        send_call(ada, (call){ADD, "k", .player = players[i]});
        assert_int_equal(asked, 0);
    }
    assert_int_equal(heard.count, 4);
}

TEST(a_counter_is_shared_by_rooms_and_never_wraps)
{
    start();
    rt_client *elsewhere = join((rt_client_desc){.how = RT_JOIN_NEW});
    DONE(ada, ADD, "games", .player = RT_WHOLE_GAME, .amount = 5);
    DONE(elsewhere, ADD, "games", .player = RT_WHOLE_GAME, .amount = -2);
    assert_true(heard.answer.amount == 3 && heard.answer.seat == RT_NO_SEAT);
    assert_string_equal(heard.player, RT_WHOLE_GAME);
    GIVES(FAILED, ada, ADD, "games", .player = RT_WHOLE_GAME, .amount = INT64_MAX);
    assert_int_equal(read_counter("games"), 3);
    DONE(ada, ADD, "games");
    assert_int_equal(heard.answer.amount, 0);
}

TEST(an_answer_names_the_seat_that_asked_or_where_its_player_is_by_then)
{
    start();
    rt_client_leave(cy);
    run_ms(100);
    rt_client *twin = join((rt_client_desc){.token = rt_client_token(bo)});
    DONE(twin, ADD, "k");
    assert_int_equal(heard.answer.seat, 2);
    rt_client *const leavers[] = {twin, bo};
    for (size_t i = 0; i < RT_LENGTH(leavers); i++) {
        sim->store_is_stalled = true;
        send_call(leavers[i], (call){ADD, .key = "k"});
        rt_client_leave(leavers[i]);
        run_ms(100);
        join((rt_client_desc){0});
        sim->store_is_stalled = false;
        run_ms(100);
        assert_int_equal(heard.answer.seat, i == 0 ? 1 : RT_NO_SEAT);
    }
}

TEST(each_board_keeps_scores_by_its_policy_and_order)
{
    static const char *const boards[][2] = {{"PEAK", "1:Ada=30 2:Bo=20 "},
                                            {"last", "1:Bo=20 2:Ada=15 "},
                                            {"total", "1:Ada=55 2:Bo=20 "},
                                            {"lap", "1:Ada=10 2:Bo=20 "}};
    start();
    for (size_t i = 0; i < RT_LENGTH(boards); i++) {
        DONE(bo, SCORE, boards[i][0], .amount = 20);
        DONE(ada, SCORE, boards[i][0], .amount = 10);
        DONE(ada, SCORE, boards[i][0], .amount = 30);
        DONE(ada, SCORE, boards[i][0], .amount = 15);
        assert_true(heard.answer.rank == (i == 1 ? 2 : 1) && heard.answer.total == 2);
        DONE(cy, PAGE, boards[i][0], .amount = 1, .count = 10);
        assert_string_equal(heard.ranks, boards[i][1]);
    }
    GIVES(MISSING, cy, AROUND, "peak", .count = 3);
    GIVES(FAILED, cy, PAGE, "peak", .count = 101);
}

TEST(daily_and_weekly_boards_start_afresh)
{
    start();
    DONE(ada, SCORE, "today", .amount = 9);
    DONE(ada, SCORE, "week", .amount = 9);
    pass_days(6);
    GIVES(MISSING, ada, AROUND, "today", .count = 1);
    DONE(ada, SCORE, "week", .amount = 1);
    assert_int_equal(heard.answer.amount, 10);
    pass_days(7);
    DONE(ada, SCORE, "week", .amount = 1);
    assert_int_equal(heard.answer.amount, 1);
}

TEST(equal_scores_keep_their_ranks_and_no_page_holds_a_player_twice)
{
    start();
    DONE(bo, SCORE, "peak", .amount = 5);
    DONE(ada, SCORE, "peak", .amount = 5);
    DONE(cy, SCORE, "peak", .amount = 5);
    DONE(bo, SCORE, "peak", .amount = 5);
    DONE(ada, PAGE, "peak", .amount = 1, .count = 2);
    assert_string_equal(heard.ranks, "1:Bo=5 2:Ada=5 ");
    DONE(cy, SCORE, "peak", .amount = 6);
    DONE(ada, PAGE, "peak", .amount = 2, .count = 100);
    assert_string_equal(heard.ranks, "2:Bo=5 3:Ada=5 ");
    DONE(bo, AROUND, "peak", .count = 3);
    assert_string_equal(heard.ranks, "1:Cy=6 2:Bo=5 3:Ada=5 ");
    assert_true(heard.answer.rank == 2 && heard.answer.amount == 5 && heard.answer.total == 3);
}

static void rate_a_player_twice(rt_room *room, rt_seat from)
{
    const rt_standing standings[] = {{rt_player(room, from), 0, 1},
                                     {"user:gone", 1, 2},
                                     {rt_player(room, from), 2, 3},
                                     {"", 3, 4}};
    rt_rate_match(room, standings, RT_LENGTH(standings), 7);
}

TEST(a_result_moves_ratings)
{
    start();
    DONE(ada, RATE, .amount = RT_NO_TEAM);
    assert_true(heard.answer.row_count == 3 && heard.rows[0].change == 0);
    int64_t first = heard.rows[0].score;
    DONE(ada, RATE, .amount = 1);
    const rt_room *room = rt_sim_room(sim, rt_client_room(ada));
    for (rt_seat seat = 0; seat < 3; seat++) {
        assert_true(rt_team(room, seat) == 1 ? heard.rows[seat].change > 0
                                             : heard.rows[seat].change < 0);
        assert_int_equal(heard.rows[seat].score, first + heard.rows[seat].change);
    }
    deed = rate_a_player_twice;
    Act_post(ada, &(Act){0});
    run_ms(100);
    assert_true(heard.answer.outcome == RT_OUTCOME_DONE && heard.answer.row_count == 4);
    assert_true(heard.rows[0].change > 0 && heard.rows[2].change == 0);
}

static void expect_banned(const rt_client *client)
{
    const char *detail;
    assert_int_equal(rt_client_status(client), RT_STATUS_CLOSED);
    assert_int_equal(rt_client_reason(client, &detail), RT_REASON_BANNED);
    assert_contains(detail, "cheating");
}

TEST(a_ban_reaches_every_room_and_lasts_its_time_through_a_restart)
{
    start();
    rt_client_desc as_bo = {.token = rt_client_token(bo), .how = RT_JOIN_NEW};
    rt_client *elsewhere = join(as_bo);
    DONE(bo, BAN, .text = "cheating", .count = 3600);
    DONE(cy, BAN, .text = "cheating");
    expect_banned(bo);
    expect_banned(elsewhere);
    rt_sim_restart(sim, false);
    expect_banned(join(as_bo));
    pass_days(1);
    assert_int_equal(rt_client_status(join(as_bo)), RT_STATUS_PLAYING);
    expect_banned(join((rt_client_desc){.token = rt_client_token(cy)}));
}

static struct {
    uint32_t count;
    rt_once once;
    bool is_post;
    char line[128];
} backend;

static void take_call(rt_sim *caller, const rt_store_request *request)
{
    (void)caller;
    backend.count++;
    backend.once = request->once;
    backend.is_post = request->amount;
    snprintf(backend.line, sizeof backend.line, "%s %.*s", request->text, (int)request->value.size,
             request->value.data);
}

TEST(the_backend_is_called_once_and_other_asks_do_not_wait_for_it)
{
    start();
    GIVES(FAILED, ada, BACKEND, "/shop");
    assert_string_equal(heard.error, "a simulation has no backend");
    sim->call = take_call;
    send_call(ada, (call){BACKEND, "/buy", .text = "{}"});
    assert_string_equal(backend.line, "/buy {}");
    DONE(ada, ADD, "k");
    run_ms(1000); /* for a checkpoint, as these rules do not repeat themselves */
    rt_sim_crash(sim, rt_lobby_find_room(sim->lobby, backend.once.room)->route);
    run_ms(500);
    assert_true(backend.count == 1 && backend.is_post && heard.answer.ask != backend.once.number);

    rt_once first = backend.once;
    rt_sim_restart(sim, false);
    run_ms(500);
    assert_true(backend.count == 2 && backend.once.number == first.number &&
                backend.once.epoch == first.epoch);
    uint32_t before = heard.count;
    for (int times = 0; times < 2; times++, run_ms(100))
        rt_lobby_answer(
            sim->lobby, first.room, first.number,
            &(rt_store_answer){RT_STORE_CALL, .amount = 402, .value = rt_bytes_of_text("poor")});
    assert_true(heard.count == before + 1 && heard.answer.amount == 402 &&
                heard.answer.body_size == 4);
    assert_string_equal(heard.body, "poor");
}

TEST(a_refusal_does_not_wait_for_the_asks_before_it)
{
    start();
    sim->store_is_stalled = true;
    send_call(ada, (call){ADD, .key = "k"});
    GIVES(FAILED, ada, ADD, .key = "");
    sim->store_is_stalled = false;
    run_ms(100);
    assert_true(heard.count == 2 && heard.answer.outcome == RT_OUTCOME_DONE);
}

static void ask_until_refused(rt_room *room, rt_seat from)
{
    for (asked = 0; make_call(room, from);)
        asked++;
}

TEST(a_room_holds_4096_asks_or_16_mebibytes_and_ticks_on_while_the_store_stalls)
{
    for (int large = 0; large < 2; large++) {
        start();
        sim->store_is_stalled = true;
        next = (call){large ? WRITE_SAVE : ADD, "k", .player = RT_WHOLE_GAME, .amount = 1};
        deed = ask_until_refused;
        Act_post(ada, &(Act){0});
        uint32_t tick = rt_tick(rt_sim_room(sim, rt_client_room(ada)));
        run_ms(1000);
        assert_int_equal(rt_tick(rt_sim_room(sim, rt_client_room(ada))), tick + 20);
        assert_true(asked == (large ? 15 : 4096) && heard.count == 0);
        sim->store_is_stalled = false;
        run_ms(100);
        assert_int_equal(heard.count, asked);
        assert_int_equal(read_counter("k"), large ? 0 : 4096);
        DONE(ada, ADD, "k");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        NODE_TEST(a_record_is_read_written_and_deleted_by_its_version),
        NODE_TEST(a_record_is_read_by_its_names_under_a_later_schema),
        NODE_TEST(a_record_holds_a_whole_mebibyte),
        NODE_TEST(a_key_or_a_player_that_is_too_long_or_broken_is_never_cut_short),
        NODE_TEST(a_counter_is_shared_by_rooms_and_never_wraps),
        NODE_TEST(an_answer_names_the_seat_that_asked_or_where_its_player_is_by_then),
        NODE_TEST(each_board_keeps_scores_by_its_policy_and_order),
        NODE_TEST(daily_and_weekly_boards_start_afresh),
        NODE_TEST(equal_scores_keep_their_ranks_and_no_page_holds_a_player_twice),
        NODE_TEST(a_result_moves_ratings),
        NODE_TEST(a_ban_reaches_every_room_and_lasts_its_time_through_a_restart),
        NODE_TEST(the_backend_is_called_once_and_other_asks_do_not_wait_for_it),
        NODE_TEST(a_refusal_does_not_wait_for_the_asks_before_it),
        NODE_TEST(a_room_holds_4096_asks_or_16_mebibytes_and_ticks_on_while_the_store_stalls),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
