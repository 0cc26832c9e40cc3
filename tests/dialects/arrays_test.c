/* The JSON-array dialect before a simulated node. A caller keeps what it is sent, a line each. */
#include "base/testing.h"
#include "dialects/arrays.h"
#include "parlour.h"
#include "server/sim.h"

#include <roomtick/arrays.h>
#include <stdio.h>
#include <stdlib.h>

extern const rt_game rt_this_game;

typedef struct caller {
    rt_arrays_guest *guest; /* NULL once it is closed */
    rt_queue heard;
    bool is_stalled;
} caller;

static struct {
    rt_sim *sim;
    rt_schema *schema;
    rt_arrays *arrays;
    rt_dialect_stats stats;
    caller callers[8];
    int count;
} stage;

static bool send_text(void *context, int socket, rt_bytes text)
{
    (void)context;
    assert_in_range(text.size, 1, RT_MAX_BATCH_BYTES);
    rt_queue_push(&stage.callers[socket].heard, text);
    rt_queue_push(&stage.callers[socket].heard, rt_bytes_of_text("\n"));
    return !stage.callers[socket].is_stalled;
}

static void close_socket(void *context, int socket)
{
    (void)context;
    stage.callers[socket].guest = NULL;
}

static void wait_ms(uint32_t ms)
{
    for (uint32_t step = ms > 10000 ? 500 : 1; ms >= step; ms -= step) {
        rt_sim_run(stage.sim, step * 1000ULL);
        rt_arrays_run(stage.arrays);
    }
}

static void open_stage(const rt_arrays_adapter *adapter)
{
    memset(&stage, 0, sizeof stage);
    stage.sim = rt_sim_create(&(rt_sim_desc){.seed = 1, .workers = 2});
    assert_int_equal(rt_sim_add_game(stage.sim, &rt_this_game, NULL), RT_OK);
    stage.schema = rt_schema_parse(rt_bytes_of_text(PARLOUR_SCHEMA), "parlour", NULL);
    rt_dialect_desc desc = {stage.schema, adapter, rt_sim_client_source(stage.sim), &stage.stats,
                            8000};
    stage.arrays = rt_arrays_create(&desc, &(rt_arrays_io){NULL, send_text, close_socket}, NULL);
}

static int close_stage(void **state)
{
    (void)state;
    rt_arrays_destroy(stage.arrays);
    assert_int_equal(stage.stats.connections, 0);
    rt_sim_destroy(stage.sim);
    rt_schema_destroy(stage.schema);
    for (int i = 0; i < stage.count; i++)
        free(stage.callers[i].heard.data);
    return 0;
}

static void expect(caller *who, const char *lines)
{
    wait_ms(300);
    char *heard = rt_duplicate(rt_queue_from(&who->heard, 0).data, rt_queue_size(&who->heard));
    assert_string_equal(heard, lines);
    free(heard);
    rt_queue_clear(&who->heard);
}

static caller *call(void)
{
    caller *who = &stage.callers[stage.count];
    who->guest = rt_arrays_opened(stage.arrays, stage.count++, RT_THIS_MACHINE);
    expect(who, "go\n");
    return who;
}

static void say(const caller *who, const char *text)
{
    rt_arrays_text(who->guest, rt_bytes_of_text(text), true);
}

static void expect_status(const char *wanted)
{
    wait_ms(600);
    char *status = rt_arrays_status(stage.arrays);
    assert_string_equal(status, wanted);
    free(status);
}

TEST(numbered_messages_pass_both_ways_in_one_batch_a_tick)
{
    open_stage(NULL);
    caller *first = call();
    caller *second = call();
    say(first, "[1,\"<b>\\\"\\n\"]");
    rt_arrays_text(first->guest, rt_bytes_of_text(" [ 2.0, 5,"), false);
    say(first, "1e1,2 ]");
    say(first, "[2,7]");
    expect(first, "[[1,0,\"<b>\\\"\\n\"],[2,17,[10,2]],[2,7,[]]]\n");
    expect(second, "[[1,0,\"<b>\\\"\\n\"]]\n");
    say(second, "[3,true,1,0.25,0,[-9,9],[0,255],[[\"b\",2],[\"a\",1]]]");
    expect(second, "[[3,true,1,0.25,0,[-9,9],[0,255],[[\"a\",1],[\"b\",2]]]]\n");
    say(second, "[1,\"abcdefg\xc3\xa9\"]");
    expect(second, "[[1,1,\"abcdefg\"]]\n");
    assert_int_equal(stage.stats.dropped, 0);
}

TEST(a_number_that_does_not_fit_changes_nothing)
{
    static const char *const texts[] = {
        "[2,1.5]",
        "[2,100]",
        "[2,1,-1]",
        "[2,1e300]",
        "[2,99999999999999999999999]",
        "[3,true,2,0,0,[0,0],[],[]]",
        "[3,true,0,0,0.5,[0,0],[],[]]",
        "[3,true,0,0,0,[0,0],[256],[]]",
    };
    open_stage(NULL);
    caller *who = call();
    for (size_t i = 0; i < RT_LENGTH(texts); i++)
        say(who, texts[i]);
    say(who, "[2,1]");
    expect(who, "[[2,1,[]]]\n");
    assert_int_equal(stage.stats.dropped, RT_LENGTH(texts));
}

TEST(a_malformed_array_closes_that_one_connection)
{
    static char huge[RT_MAX_ARRAY_BYTES + 8] = "[5]";
    memset(huge + 3, ' ', RT_MAX_ARRAY_BYTES);
    const char *const texts[] = {"",
                                 "go",
                                 "[]",
                                 "{}",
                                 "5",
                                 "[-1]",
                                 "[9]",
                                 "[1.5,\"\"]",
                                 "[\"5\"]",
                                 "[[5]]",
                                 "[5]x",
                                 "[5,1]",
                                 "[1]",
                                 "[1,2]",
                                 "[1,null]",
                                 "[2]",
                                 "[2,\"1\"]",
                                 "[2,1,1,1,1,1]",
                                 "[2,[1]]",
                                 "[2,1.5,true]",
                                 "[1,\"\xff\"]",
                                 "[3,1,0,0,0,[0,0],[],[]]",
                                 "[3,true,0,0,0,[0],[],[]]",
                                 huge};
    open_stage(NULL);
    caller *bystander = call();
    for (size_t i = 0; i < RT_LENGTH(texts); i++) {
        caller *who = call();
        say(who, texts[i]);
        say(who, "[1,\"late\"]");
        expect(who, "");
        require(!who->guest, "%.20s was taken", texts[i]);
        stage.count--;
    }
    stage.count++;
    say(bystander, "[5]");
    expect(bystander, "[[1,0,\"none given\"]]\n");
    assert_int_equal(stage.stats.dropped, RT_LENGTH(texts));
    expect_status("[1]");
}

TEST(silence_ends_in_timeout)
{
    open_stage(NULL);
    caller *mute = call();
    caller *idle = call();
    say(idle, "[2,0]");
    expect(idle, "[[2,0,[]]]\n");
    wait_ms(58000);
    expect(mute, "");
    wait_ms(2000);
    expect(mute, "timeout\n");
    assert_null(mute->guest);
    wait_ms(14 * 60000 - 3000);
    expect(idle, "");
    wait_ms(3000);
    expect(idle, "timeout\n");
    expect_status("[]");
}

TEST(queues_and_rates_are_bounded)
{
    enum { NOTE_BYTES = sizeof "[1,0,\"\"]," - 1 + 52 };
    open_stage(NULL);
    caller *slow = call();
    slow->is_stalled = true;
    say(slow, "[4,5000]");
    wait_ms(3000);
    assert_in_range(rt_queue_size(&slow->heard), 1, RT_MAX_BATCH_BYTES + 1);
    slow->is_stalled = false;
    rt_arrays_writable(slow->guest);
    wait_ms(300);
    assert_in_range(rt_queue_size(&slow->heard), 5000 * NOTE_BYTES, 5000 * NOTE_BYTES + 200);
    slow->is_stalled = true;
    say(slow, "[4,9999]");
    wait_ms(5000);
    assert_null(slow->guest);

    caller *fast = call();
    for (int i = 0; i < RT_MAX_ARRAYS_PER_S; i++)
        say(fast, "[4,0]");
    wait_ms(100);
    assert_non_null(fast->guest);
    say(fast, "[4,0]");
    wait_ms(100);
    assert_null(fast->guest);
}

TEST(a_connection_outlives_its_worker_and_ends_with_its_seat)
{
    open_stage(NULL);
    caller *who = call();
    for (uint32_t route = 1; route <= 2; route++) {
        say(who, "[2,3]");
        rt_sim_crash(stage.sim, route);
        expect(who, "[[2,3,[]]]\n");
    }
    say(who, "[6]");
    expect(who, "[[1,0,\"farewell\"]]\n");
    assert_null(who->guest);
}

static bool answer_counts(rt_client *client, uint32_t type, void *message)
{
    int32_t *taken = rt_client_user(client);
    rt_population population = rt_arrays_population(client);
    ++*taken;
    if (type == Say_TYPE)
        ((Say *)message)->text[0] = 'X';
    if (type == Dismiss_TYPE)
        rt_arrays_close(client);
    if (type != Count_TYPE)
        return true;
    rt_arrays_send(
        client, Counted_TYPE,
        &(Counted){*taken, {{2, {(int32_t)population.here, (int32_t)population.everywhere}}}});
    rt_arrays_send_bare(client, Said_TYPE, &(Said){0, "first"});
    return false;
}

TEST(an_adapter_changes_answers_and_counts)
{
    open_stage(&(rt_arrays_adapter){sizeof(int32_t), .worlds = 3, .take = answer_counts});
    expect_status("[0,0,0]");
    for (int i = 0; i < 3; i++)
        call();
    caller *fourth = call();
    expect_status("[3,1,0]");
    say(fourth, "[1,\"abc\"]");
    expect(fourth, "[[1,0,\"Xbc\"]]\n");
    say(fourth, "[2,50]");
    expect(fourth, "[1,0,\"first\"]\n[[2,2,[1,4]]]\n");
    say(fourth, "[6]");
    expect(fourth, "");
    rt_arrays_closed(stage.callers[0].guest);
    expect_status("[2,0,0]");
}

TEST(the_dispatcher_names_the_host_that_was_dialled)
{
    open_stage(NULL);
    stage.count = 1;
    rt_arrays_dispatch(stage.arrays, 0, "play.example:8001");
    expect(stage.callers, "{\"status\":\"OK\",\"host\":\"play.example\",\"port\":8000}\n");
    rt_arrays_dispatch(stage.arrays, 0, "[::1]:8001");
    expect(stage.callers, "{\"status\":\"OK\",\"host\":\"[::1]\",\"port\":8000}\n");
    stage.stats.connections = RT_MAX_ARRAY_CONNECTIONS;
    rt_arrays_dispatch(stage.arrays, 0, "[");
    expect(stage.callers, "{\"status\":\"FULL\"}\n");
    stage.stats.connections -= RT_MAX_ARRAY_CONNECTIONS;
}

int main(void)
{
#define STAGED(test) cmocka_unit_test_teardown(test, close_stage)
    const struct CMUnitTest tests[] = {
        STAGED(numbered_messages_pass_both_ways_in_one_batch_a_tick),
        STAGED(a_number_that_does_not_fit_changes_nothing),
        STAGED(a_malformed_array_closes_that_one_connection),
        STAGED(silence_ends_in_timeout),
        STAGED(queues_and_rates_are_bounded),
        STAGED(a_connection_outlives_its_worker_and_ends_with_its_seat),
        STAGED(an_adapter_changes_answers_and_counts),
        STAGED(the_dispatcher_names_the_host_that_was_dialled),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
