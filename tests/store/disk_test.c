#include "net/files.h"
#include "store/asking.h"

#include <signal.h>
#include <sqlite3.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#define ADD_ONE REQUEST(ADD, .key = "n", .amount = 1)
#define ON_DISK(...) open_store((rt_store_desc){.folder = folder, __VA_ARGS__})

static char folder[64], path[96];
static const uint8_t large[RT_MAX_RECORD_BYTES];

static int make_folder(__attribute__((unused)) void **state)
{
    snprintf(folder, sizeof folder, "/tmp/roomtick-store-XXXXXX");
    snprintf(path, sizeof path, "%s/roomtick.db", mkdtemp(folder));
    return 0;
}

static int remove_folder(__attribute__((unused)) void **state)
{
    static const char *const endings[] = {"", "-wal", "-shm"};
    for (size_t i = 0; i < RT_LENGTH(endings); i++) {
        char name[128];
        snprintf(name, sizeof name, "%s%s", path, endings[i]);
        unlink(name);
    }
    return rmdir(folder);
}

static sqlite3 *connect_and(const char *sql)
{
    sqlite3 *other = NULL;
    assert_int_equal(sqlite3_open(path, &other), SQLITE_OK);
    assert_int_equal(sqlite3_exec(other, sql, NULL, NULL, NULL), SQLITE_OK);
    return other;
}

static void assert_refused_untouched(const char *why)
{
    rt_bytes before, after;
    rt_error error;
    require(rt_read_file(path, 1 << 24, &before), "no file");
    assert_null(rt_store_open(&(rt_store_desc){.folder = folder}, &error));
    assert_contains(error.text, path);
    assert_contains(error.text, why);
    require(rt_read_file(path, 1 << 24, &after), "no file");
    assert_int_equal(before.size, after.size);
    assert_memory_equal(before.data, after.data, before.size);
    free((void *)before.data);
    free((void *)after.data);
}

TEST(a_newer_file_is_refused_with_its_log_unmerged)
{
    rt_store_close(ON_DISK());
    sqlite3 *other = connect_and("PRAGMA user_version = 3");
    sqlite3_db_config(other, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
    sqlite3_close(other);
    assert_refused_untouched("has format 3");
}

TEST(a_file_of_the_first_format_opens_whole)
{
    rt_bytes dump;
    require(rt_read_file("tests/store/format1.sql", 1 << 16, &dump), "no dump");
    sqlite3_close(connect_and((const char *)dump.data));
    free((void *)dump.data);
    rt_store *store = ON_DISK(.notary = test_notary());
    assert_memory_equal(ask(store, REQUEST(READ, .key = "profile", .player = "ann")).value.data,
                        "abc", 3);
    assert_int_equal(ask(store, REQUEST(WRITE, .key = "gone")).version, 2);
    rt_store_request add =
        REQUEST(ADD, .key = "coins", .player = "ann", .amount = 7, .once = {5, 1, 9});
    assert_int_equal(ask(store, add).amount, 7);
    add.verb = RT_STORE_CLAIM;
    add.once.number++;
    assert_int_equal(ask(store, add).amount, 14);
    assert_int_equal(
        ask(store, REQUEST(RATINGS, .rows = &(rt_store_row){"bob"}, .row_count = 1)).rows[0].amount,
        1468);
    assert_string_equal(ask(store, REQUEST(BANNED, .player = "eve")).rows[0].text, "cheating");
    assert_int_equal(
        ask(store, REQUEST(SCORE, .key = "laps", .player = "cy", .amount = 30, .version = 8)).rank,
        3);
    rt_writer batch = {0};
    assert_int_equal(ask(store, REQUEST(APPEND, .value = make_batch(&batch, 2))).amount, 2);
    rt_store_close(store);

    store = ON_DISK();
    const rt_store_row *rows = ask(store, REQUEST(PAGE, .key = "laps", .count = 3)).rows;
    assert_string_equal(rows[1].text, "Ann");
    assert_true(rows[0].amount == 40 && rows[1].room == 0 && rows[2].room == 8);
    assert_int_equal(ask(store, REQUEST(EVENTS)).total, 2);
    assert_int_equal(ask(store, REQUEST(APPEND, .value = rt_written(&batch))).status,
                     RT_STORE_INVALID);
    free(batch.data);
    rt_store_close(store);
}

TEST(a_foreign_file_or_a_missing_folder_is_refused)
{
    sqlite3_close(connect_and("CREATE TABLE recipes (name)"));
    assert_refused_untouched("another program's");
    rt_error error;
    assert_null(rt_store_open(&(rt_store_desc){.folder = path}, &error));
    assert_contains(error.text, "cannot open");
}

TEST(a_damaged_file_is_refused)
{
    rt_store_close(ON_DISK());
    rt_bytes whole;
    require(rt_read_file(path, 1 << 24, &whole), "no file");
    rt_replace_file(path, (rt_bytes){whole.data, whole.size / 2}, false);
    assert_refused_untouched("is damaged");
    memset((uint8_t *)whole.data + whole.size - 4096, 0x55, 4096);
    rt_replace_file(path, whole, false);
    assert_refused_untouched("is damaged");
    rt_replace_file(path, rt_bytes_of_text("This was never a database."), false);
    assert_refused_untouched("is damaged");
    free((void *)whole.data);
}

TEST(a_short_lock_only_delays_and_the_queue_is_bounded)
{
    rt_store *store = ON_DISK(.max_requests = 3, .max_queued_bytes = 1000, .lock_wait_ms = 60000);
    sqlite3 *other = connect_and("BEGIN IMMEDIATE");
    assert_int_equal(ask(store, REQUEST(READ, .key = "k")).status, RT_STORE_MISSING);
    assert_int_equal(ask(store, REQUEST(WRITE, .key = "k", .value = {large, 1000})).status,
                     RT_STORE_BUSY);
    for (int i = 1; i <= 3; i++)
        submit(store, i, ADD_ONE);
    assert_int_equal(ask(store, ADD_ONE).status, RT_STORE_BUSY);
    assert_false(is_readable(store, 50));
    sqlite3_close(other);
    for (int i = 1; i <= 3; i++)
        assert_int_equal(await(store, i).amount, i);
    assert_false(is_readable(store, 0));
    assert_int_equal(ask(store, ADD_ONE).amount, 4);
    rt_store_close(store);
}

TEST(a_long_lock_fails_writes_but_not_reads_and_then_passes)
{
    rt_store *store = ON_DISK(.lock_wait_ms = 50);
    ask(store, REQUEST(WRITE, .key = "k"));
    sqlite3 *other = connect_and("BEGIN EXCLUSIVE");
    rt_store_request once = REQUEST(ADD, .key = "n", .amount = 1, .once = {1});
    for (int i = 0; i < 1000; i++)
        submit(store, i, i % 2 ? REQUEST(READ, .key = "k") : once);
    for (int i = 0; i < 1000; i++)
        assert_int_equal(await(store, i).status, i % 2 ? RT_STORE_OK : RT_STORE_LOCKED);
    sqlite3_close(other);
    assert_int_equal(ask(store, once).amount, 1);
    rt_store_close(store);
}

TEST(a_full_disk_fails_only_what_does_not_fit_and_then_passes)
{
    rt_store *store = ON_DISK();
    struct rlimit usual;
    getrlimit(RLIMIT_FSIZE, &usual);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){500000, usual.rlim_max});
    rt_store_request write = REQUEST(WRITE, .key = "k", .value = RT_BYTES_OF(large));
    for (int i = 0; i < 20; i++)
        submit(store, i, i % 2 ? write : ADD_ONE);
    rt_store_answer answers[20];
    for (int i = 0; i < 20; i++)
        answers[i] = await(store, i);
    setrlimit(RLIMIT_FSIZE, &usual);
    for (int i = 0; i < 20; i++) {
        assert_int_equal(answers[i].status, i % 2 ? RT_STORE_DISK_FULL : RT_STORE_OK);
        assert_int_equal(answers[i].amount, i % 2 ? 0 : i / 2 + 1);
    }
    assert_int_equal(ask(store, write).version, 1);
    rt_store_close(store);
}

TEST(large_answers_wait_for_their_caller_and_closing_finishes_the_queue)
{
    rt_store *store = ON_DISK();
    ask(store, REQUEST(WRITE, .key = "k", .value = RT_BYTES_OF(large)));
    for (int i = 0; i < 100; i++)
        submit(store, i, REQUEST(READ, .key = "k"));
    submit(store, 100, ADD_ONE);
    for (int i = 0; i < 50; i++)
        assert_int_equal(await(store, i).value.size, sizeof large);
    rt_store_close(store);
    store = ON_DISK();
    assert_int_equal(ask(store, ADD_ONE).amount, 2);
    rt_store_close(store);
}

static rt_store_request numbered(uint64_t number)
{
    return REQUEST(SCORE, .key = "b", .player = "p", .board = {RT_BOARD_SUM}, .amount = 1,
                   .once = {1, 0, number});
}

static _Noreturn void write_until_killed(int report)
{
    alarm(60);
    rt_store *store = ON_DISK();
    for (uint64_t answered = 0, sent = 0;;) {
        for (; sent < answered + 50; sent++)
            submit(store, sent, numbered(sent));
        if (await(store, answered).amount != (int64_t)answered + 1)
            _exit(1);
        answered++;
        rt_write_all(report, RT_BYTES_OF(answered));
    }
}

TEST(acknowledged_writes_survive_a_kill_and_repeats_count_once)
{
    uint64_t acknowledged = 0;
    for (uint64_t round = 1; round <= 4; round++) {
        int ends[2], status;
        assert_int_equal(pipe(ends), 0);
        pid_t child = fork();
        require(child >= 0, "cannot fork");
        if (child == 0)
            write_until_killed(ends[1]);
        close(ends[1]);
        for (uint64_t last = acknowledged + 130; read(ends[0], &acknowledged, 8) == 8;)
            if (acknowledged == last)
                kill(child, SIGKILL);
        close(ends[0]);
        waitpid(child, &status, 0);
        assert_true(WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL);
        rt_store *store = ON_DISK();
        assert_in_range(ask(store, REQUEST(AROUND, .key = "b", .player = "p")).amount, acknowledged,
                        acknowledged + 51);
        rt_store_close(store);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(a_newer_file_is_refused_with_its_log_unmerged, make_folder,
                                        remove_folder),
        cmocka_unit_test_setup_teardown(a_file_of_the_first_format_opens_whole, make_folder,
                                        remove_folder),
        cmocka_unit_test_setup_teardown(a_foreign_file_or_a_missing_folder_is_refused, make_folder,
                                        remove_folder),
        cmocka_unit_test_setup_teardown(a_damaged_file_is_refused, make_folder, remove_folder),
        cmocka_unit_test_setup_teardown(a_short_lock_only_delays_and_the_queue_is_bounded,
                                        make_folder, remove_folder),
        cmocka_unit_test_setup_teardown(a_long_lock_fails_writes_but_not_reads_and_then_passes,
                                        make_folder, remove_folder),
        cmocka_unit_test_setup_teardown(a_full_disk_fails_only_what_does_not_fit_and_then_passes,
                                        make_folder, remove_folder),
        cmocka_unit_test_setup_teardown(
            large_answers_wait_for_their_caller_and_closing_finishes_the_queue, make_folder,
            remove_folder),
        cmocka_unit_test_setup_teardown(acknowledged_writes_survive_a_kill_and_repeats_count_once,
                                        make_folder, remove_folder),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
