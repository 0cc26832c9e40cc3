/* Recording rooms, playing them back and showing them, through files in a folder of each test's
 * own. */
#include "base/rooms.h"
#include "base/testing.h"
#include "base/text.h"
#include "link/units.h"
#include "net/files.h"
#include "replay/playback.h"
#include "replay/room_json.h"
#include "replay/show.h"
#include "studio.h"

#include <fcntl.h>
#include <float.h>
#include <ftw.h>
#include <limits.h>
#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

extern const rt_game rt_this_game;

static const rt_game chat = {
    RT_GAME_ABI, "game chat\ntick none\nseats 2\nmessage Say from client { word: text max 8 }",
    NULL};

static char folder[64], last_line[1024];
static int log_lines;
static rt_rules *rules;
static rt_recorder *recorder;

static void note_line(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    rt_format_line(last_line, sizeof last_line, format, arguments);
    va_end(arguments);
    log_lines++;
}

static void restart_recorder(uint64_t quota_bytes)
{
    rt_recorder_destroy(recorder);
    recorder = rt_recorder_create(&(rt_recorder_desc){folder, quota_bytes, note_line});
}

static int set_up(void **state)
{
    (void)state;
    RT_SET_TEXT(folder, "/tmp/roomtick-replays-XXXXXX");
    rules = rt_rules_create(&rt_this_game, NULL);
    log_lines = 0;
    bool made = mkdtemp(folder);
    restart_recorder(1 << 30);
    return !made;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
    (void)status, (void)kind, (void)walk;
    return remove(path);
}

static int tear_down(void **state)
{
    (void)state;
    rt_recorder_destroy(recorder);
    recorder = NULL;
    rt_rules_destroy(rules);
    return nftw(folder, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
}

static studio start(uint64_t id)
{
    studio set = {create_room(rules, 1, NULL, (rt_room_hooks){0}), recorder, id, 0xc0de, id};
    studio_join(&set, "Ada");
    return set;
}

static void record(uint64_t id, uint32_t ticks)
{
    studio set = start(id);
    studio_play(&set, ticks);
    studio_end(&set);
}

static const char *path_of(uint64_t id)
{
    static char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s-%d.replay", folder, rules->schema->game, (int)id);
    return path;
}

static off_t size_of(uint64_t id)
{
    struct stat status;
    return stat(path_of(id), &status) == 0 ? status.st_size : -1;
}

static rt_bytes bytes_of(uint64_t id)
{
    rt_bytes file;
    require(rt_read_file(path_of(id), 1 << 20, &file), "%s is missing", path_of(id));
    return file;
}

static rt_replay *open_room(uint64_t id)
{
    rt_error error;
    rt_replay *replay = rt_replay_open(path_of(id), &error);
    require(replay, "%s", error.text);
    return replay;
}

/* Gives the hash of the room at the end. */
static uint64_t verify(const rt_replay *replay)
{
    rt_rules *each[] = {rules, rules};
    rt_playback playback = {replay, each, .verifies = true};
    rt_playback_rewind(&playback);
    while (rt_playback_step(&playback))
        continue;
    require(!playback.failed, "%s", playback.error.text);
    assert_int_equal(playback.events, replay->events);
    assert_int_equal(playback.hashes, replay->hashes);
    assert_int_equal(playback.room->tick, replay->last_tick);
    uint64_t hash = rt_room_hash(playback.room);
    rt_playback_free(&playback);
    return hash;
}

/* Ends the room, and gives its replay, which must lead to the same room. */
static rt_replay *end_and_verify(studio *set)
{
    uint64_t hash = rt_room_hash(set->room);
    studio_end(set);
    rt_replay *replay = open_room(set->id);
    assert_int_equal(verify(replay), hash);
    assert_false(replay->is_cut);
    return replay;
}

TEST(any_order_of_seeks_finds_the_room_as_it_was)
{
    enum { TICKS = 1000 };
    uint64_t hashes[TICKS + 1], random = 5;
    studio set = start(1);
    for (uint32_t tick = 1; tick <= TICKS; tick++) {
        rt_room_apply(set.room, (rt_event){.kind = RT_EVENT_TICK});
        hashes[tick] = rt_room_hash(set.room);
        studio_say(&set, "hi", false);
        if (tick % 10 == 0)
            studio_cut(&set);
    }
    rt_replay *replay = end_and_verify(&set);
    assert_int_equal(replay->keyframes.count, 4);
    rt_playback playback = {replay, &rules};
    for (int i = 0; i < 100; i++) {
        uint32_t tick = i < 3 ? 299 + i : 1 + rt_random_below(&random, TICKS);
        uint64_t events = playback.events;
        assert_true(rt_playback_seek(&playback, tick));
        assert_int_equal(rt_room_hash(playback.room), hashes[tick]);
        assert_true(playback.events - events <= 2 * 301);
    }
    struct stat status;
    stat(path_of(1), &status);
    assert_int_equal(status.st_mode & 0777, 0600);
    rt_playback_free(&playback);
    rt_replay_destroy(replay);
}

TEST(a_segment_that_comes_again_is_written_once)
{
    studio set = start(1);
    studio_play(&set, 13);
    rt_image image = studio_image(&set);
    rt_recorder_add(recorder, &image);
    rt_recorder_add(recorder, &image);
    studio_say(&set, "boom", true);
    studio_play(&set, 20);
    uint64_t events = set.room->events;
    rt_replay *replay = end_and_verify(&set);
    assert_int_equal(replay->events, events);
    assert_int_equal(replay->keyframes.count, 1);
    assert_int_equal(replay->tombstones.count, 1);
    assert_int_equal(replay->tombstones.items[0].tick, 13);
    assert_int_equal(replay->tombstones.items[0].kind, RT_EVENT_MESSAGE);
    rt_replay_destroy(replay);
}

TEST(a_late_start_a_gap_a_rollback_and_new_code_each_start_afresh)
{
    studio set = start(1);
    set.recorder = NULL;
    studio_play(&set, 20);
    set.recorder = recorder;
    studio_play(&set, 20);
    set.recorder = NULL;
    studio_play(&set, 20);
    set.recorder = recorder;
    rt_room *saved =
        rt_room_restore(rules, studio_image(&set).checkpoint, (rt_bytes){0}, (rt_room_hooks){0});
    studio_play(&set, 30);
    rt_room_destroy(set.room);
    set.room = saved;
    rt_room_apply(set.room, (rt_event){.kind = RT_EVENT_ROLLBACK, .number = 1});
    studio_play(&set, 10);
    set.code = 0xfeed;
    studio_play(&set, 10);

    rt_replay *replay = end_and_verify(&set);
    assert_int_equal(replay->first_tick, 20);
    assert_int_equal(replay->last_tick, 80);
    assert_int_equal(replay->gaps, 1);
    assert_int_equal(replay->rollbacks, 1);
    assert_int_equal(replay->codes.count, 2);
    assert_int_equal(replay->codes.items[1].first_tick, 70);
    assert_string_equal(replay->names.items[0], "Ada");
    rt_playback playback = {replay, (rt_rules *[]){rules, rules}};
    const uint32_t trips[][3] = {{0, 20, 0}, {40, 40, 0}, {50, 60, 0}, {65, 65, 1}, {85, 80, 1}};
    for (size_t i = 0; i < RT_LENGTH(trips); i++) {
        assert_true(rt_playback_seek(&playback, trips[i][0]));
        assert_int_equal(playback.room->tick, trips[i][1]);
        assert_int_equal(playback.room->epoch, trips[i][2]);
    }
    rt_playback_free(&playback);
    rt_replay_destroy(replay);
}

TEST(a_killed_node_loses_seconds_and_the_next_goes_on_with_the_file)
{
    studio set = start(1);
    for (int second = 1; second <= 30; second++) {
        studio_play(&set, 10);
        rt_replay *so_far = open_room(1);
        assert_true(so_far->is_cut && so_far->last_tick + 50 >= set.room->tick);
        rt_replay_destroy(so_far);
    }
    restart_recorder(1 << 30);
    assert_int_equal(truncate(path_of(1), size_of(1) - 3), 0);
    set.recorder = recorder;
    studio_play(&set, 20);
    rt_replay *replay = end_and_verify(&set);
    assert_int_equal(replay->first_tick, 0);
    assert_int_equal(replay->gaps, 1);
    rt_replay_destroy(replay);
}

TEST(a_room_without_a_tick_is_on_disk_at_once)
{
    rt_rules_destroy(rules);
    rules = rt_rules_create(&chat, NULL);
    studio set = start(1);
    studio_play(&set, 50);
    studio_cut(&set);
    rt_replay *replay = open_room(1);
    assert_int_equal(replay->events, set.room->events);
    assert_int_equal(replay->last_ms, 5000);
    rt_replay_destroy(replay);
    rt_replay_destroy(end_and_verify(&set));
}

TEST(every_cut_is_told_as_one_and_every_damaged_byte_is_refused)
{
    record(1, 120);
    rt_bytes file = bytes_of(1);
    uint8_t *bytes = (uint8_t *)file.data;
    uint32_t reached = 0;
    rt_error error;
    for (size_t at = 0; at < file.size; at++) {
        rt_replay *replay =
            rt_replay_adopt((rt_bytes){rt_duplicate(bytes, at), at}, "match.replay", &error);
        if (replay) {
            assert_true(replay->is_cut && replay->last_tick >= reached);
            if (replay->last_tick > reached)
                verify(replay);
            reached = replay->last_tick;
        } else {
            assert_int_equal(reached, 0);
            assert_contains(error.text, "match.replay is truncated");
        }
        rt_replay_destroy(replay);

        bytes[at] ^= 1 << at % 8;
        assert_null(rt_replay_adopt((rt_bytes){rt_duplicate(bytes, file.size), file.size},
                                    "match.replay", &error));
        assert_contains(error.text, "match.replay is ");
        assert_contains(error.text, "corrupt");
        bytes[at] ^= 1 << at % 8;
    }
    assert_true(reached >= 100);
    free(bytes);
}

TEST(a_damaged_file_is_not_recorded_over)
{
    assert_true(rt_replace_file(path_of(1), rt_bytes_of_text("somebody's notes"), false));
    record(1, 100);
    rt_bytes file = bytes_of(1);
    assert_string_equal((const char *)file.data, "somebody's notes");
    assert_int_equal(log_lines, 1);
    free((void *)file.data);
}

TEST(the_quota_takes_the_oldest_finished_files_and_then_stops_recording)
{
    studio live = start(9);
    studio_play(&live, 10);
    for (uint64_t id = 1; id <= 3; id++)
        record(id, 100);
    utimensat(AT_FDCWD, path_of(2), (struct timespec[]){{1, 0}, {1, 0}}, 0);
    utimensat(AT_FDCWD, path_of(9), (struct timespec[]){{0, 0}, {0, 0}}, 0);
    off_t quota = size_of(9) + size_of(1) + size_of(2) + size_of(3) + 300;
    restart_recorder((uint64_t)quota);
    live.recorder = recorder;
    studio_play(&live, 10);
    record(4, 20);
    assert_true(size_of(1) > 0 && size_of(2) < 0 && size_of(3) > 0 && size_of(4) > 0);
    assert_int_equal(log_lines, 0);

    studio other = start(8);
    for (int i = 0; i < 30; i++) {
        studio_play(&live, 50);
        studio_play(&other, 50);
    }
    assert_true(size_of(1) < 0 && size_of(3) < 0 && size_of(4) < 0);
    assert_true(size_of(8) + size_of(9) <= quota);
    assert_int_equal(log_lines, 1);
    assert_contains(last_line, "quota");
    studio_end(&live);
    studio_end(&other);
    rt_replay *replay = open_room(9);
    assert_true(replay->is_cut);
    verify(replay);
    rt_replay_destroy(replay);
}

TEST(a_disk_that_takes_no_more_stops_recording_with_one_line)
{
    struct rlimit before;
    getrlimit(RLIMIT_FSIZE, &before);
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){1000, before.rlim_max});
    record(1, 1000);
    setrlimit(RLIMIT_FSIZE, &before);
    assert_int_equal(log_lines, 1);
    assert_contains(last_line, path_of(1));
    rt_replay *replay = open_room(1);
    assert_true(replay->is_cut && replay->last_tick > 0);
    verify(replay);
    rt_replay_destroy(replay);
    record(2, 10);
    assert_true(size_of(2) > 0);
}

static rt_watcher *watch(rt_show *show)
{
    rt_link link;
    rt_link_init(&link, false, 1024, 0);
    rt_put_join(&link, &(rt_join){.version = RT_PROTOCOL_VERSION});
    rt_watcher *watcher = rt_watcher_create(show);
    assert_true(rt_watcher_receive(watcher, rt_link_pending(&link, 1024, 0)));
    rt_link_free(&link);
    return watcher;
}

static void command(rt_show *show, const char *text)
{
    json_t *json = json_loads(text, 0, NULL);
    rt_show_command(show, json);
    json_decref(json);
}

/* Of the room, after the show has run for that long. */
static json_int_t ms_after(rt_show *show, uint32_t ms)
{
    for (uint32_t passed = 0; passed < ms; passed += 10)
        rt_show_advance(show, 10000);
    json_t *status = rt_show_status(show);
    json_int_t reached = json_integer_value(json_object_get(status, "ms"));
    json_decref(status);
    return reached;
}

TEST(a_show_waits_for_a_watcher_and_keeps_its_speed_with_and_without_a_tick)
{
    for (int is_tickless = 0; is_tickless < 2; is_tickless++) {
        record(1, 300);
        rt_replay *replay = open_room(1);
        rt_show *show = rt_show_create(replay, &rules, NULL);
        assert_int_equal(ms_after(show, 1000), 0);
        rt_watcher *watcher = watch(show);
        assert_in_range(ms_after(show, 2000), 1900, 2100);
        command(show, "{\"speed\": 8}");
        assert_in_range(ms_after(show, 2000), 17700, 18300);
        command(show, "{\"speed\": 0.25, \"tick\": 0}");
        assert_in_range(ms_after(show, 4000), 900, 1100);
        command(show, "{\"playing\": false}");
        assert_in_range(ms_after(show, 4000), 900, 1100);
        rt_watcher_destroy(watcher);
        rt_show_destroy(show);
        rt_replay_destroy(replay);
        rt_rules_destroy(rules);
        rules = rt_rules_create(&chat, NULL);
    }
}

TEST(a_show_goes_on_over_a_change_of_schema)
{
    static const rt_game later = {RT_GAME_ABI, "game tally\ntick 5\nseats 1\nentity Box max 90 {}"};
    rt_rules *each[] = {rules, rt_rules_create(&later, NULL)};
    studio set = start(1);
    studio_play(&set, 20);
    rt_room_destroy(set.room);
    set.room = create_room(each[1], 1, NULL, (rt_room_hooks){0});
    set.room->tick = 20;
    set.code++;
    rt_room_checkpoint(set.room);
    studio_play(&set, 20);
    studio_end(&set);

    rt_replay *replay = open_room(1);
    rt_show *show = rt_show_create(replay, each, NULL);
    command(show, "{\"seat\": 3}");
    rt_watcher *first = watch(show);
    ms_after(show, 3000);
    rt_bytes sent = rt_watcher_pending(first);
    assert_non_null(memmem(sent.data, sent.size, "schema changed", strlen("schema changed")));
    rt_watcher *second = watch(show);
    assert_int_equal(ms_after(show, 5000), 8000);
    command(show, "{\"tick\": 5}");
    assert_int_equal(ms_after(show, 0), 500);
    rt_watcher_destroy(first);
    rt_watcher_destroy(second);
    rt_show_destroy(show);
    rt_replay_destroy(replay);
    rt_rules_destroy(each[1]);
}

TEST(a_room_as_json_has_every_kind_of_value)
{
    studio set = start(1);
    studio_say(&set, "\"é\"", false);
    *(float *)rt_at(rt_pool_item(set.room->pools, 0), sizeof(rt_entity)) = 0.1F;
    json_t *json = rt_room_json(set.room);
    char *text = json_dumps(json, JSON_COMPACT | RT_JSON_FLOATS);
    for (char *quote = text; (quote = strchr(quote, '"'));)
        *quote = '\'';
    assert_string_equal(
        text, "{'game':'tally','tick':0,'time_ms':0,'events':3,'locked':false,'closed':false,"
              "'options':{'goal':3},'state':{'mood':'calm','ticks':0,'pokes':{'0':1},"
              "'recent':['\\'é\\''],'seal':'YWJj','last':4},'seats':[{'seat':0,'name':'Ada',"
              "'player':null,"
              "'bot':false,'spectator':false,'away':false,'team':-1,'input':{'speed':0}}],"
              "'entities':{'Dot':[{'id':4,'x':0.1,'secret':1,'owner':0,'team':-1}]}}");
    free(text);
    json_decref(json);
    rt_room_destroy(set.room);
}

TEST(a_float_as_json_is_itself_in_the_fewest_digits)
{
    static const float edges[] = {0,     -0.0F,  FLT_MAX,    FLT_MIN,      FLT_TRUE_MIN,
                                  1e10F, 0.001F, 999.99994F, 1.6183999e10F};
    uint64_t random = 1;
    for (uint32_t i = 0; i < 20000; i++) {
        uint32_t bits = rt_random_below(&random, UINT32_MAX);
        float value = i < RT_LENGTH(edges) ? edges[i] : (float)(bits >> 14) / 128;
        if (i >= RT_LENGTH(edges) && i % 2)
            memcpy(&value, &bits, sizeof value);
        json_t *json = rt_value_json(&(rt_type){.kind = RT_KIND_FLOAT}, &value);
        char *text = json_dumps(json, JSON_ENCODE_ANY | RT_JSON_FLOATS), shortest[32] = "nan";
        for (int digits = FLT_DIG; isfinite(value) && strtof(shortest, NULL) != value; digits++)
            snprintf(shortest, sizeof shortest, "%.*g", digits, value);
        assert_true(isfinite(value) ? strtof(text, NULL) == value : json_is_null(json));
        /* Above this, a short decimal may lie just halfway between two floats. */
        if (fabsf(value) < 1 << FLT_MANT_DIG)
            assert_true(strtod(text, NULL) == strtod(shortest, NULL));
        free(text);
        json_decref(json);
    }
}

/* Other versions of zstd may pack the parts differently, so the file's bytes are only read. */
TEST(the_format_keeps_its_bytes)
{
    static const char parts[] = "\x01\x07\0\0\0\0\0\0\0\xde\xc0\0\0\0\0\0\0\x01s"
                                "\x02\x01k\x03\x01j\x04\x1e\xe8\x07\x01\x02\0\0\0\0\0\0\x05\x06";
    static const char file[] =
        "RTREPLAY\x01\0\0\0"
        "\x30\x00\x00\x00\xc4\x7c\xf2\x15\x05\xb8\xbf\xfc"
        "\x28\xb5\x2f\xfd\x20\x27\x39\x01\x00"
        "\x01\x07\x00\x00\x00\x00\x00\x00\x00\xde\xc0\x00\x00\x00\x00\x00\x00\x01\x73\x02"
        "\x01\x6b\x03\x01\x6a\x04\x1e\xe8\x07\x01\x02\x00\x00\x00\x00\x00\x00\x05\x06";
    const rt_part each[] = {
        {RT_PART_CODE, .room = 7, .hash = 0xc0de, .bytes = rt_bytes_of_text("s")},
        {RT_PART_KEYFRAME, .bytes = rt_bytes_of_text("k")},
        {RT_PART_EVENTS, .bytes = rt_bytes_of_text("j")},
        {RT_PART_MARK, .ticks = 30, .ms = 1000, .hash = 0x201},
        {.kind = RT_PART_END},
        {.kind = RT_PART_FAULT}};
    rt_reel reel = {.file = {(const uint8_t *)file, sizeof file - 1}};
    rt_writer written = {0}, copied = {0};
    uint32_t version;
    assert_int_equal(rt_block_read_head(reel.file, &version), RT_BLOCK_WHOLE);
    for (size_t i = 0; i < RT_LENGTH(each); i++)
        rt_part_write(&written, &each[i]);
    for (rt_part part; rt_reel_next(&reel, &part);)
        rt_part_write(&copied, &part);
    assert_int_equal(written.bits / 8, sizeof parts - 1);
    assert_int_equal(copied.bits / 8, sizeof parts - 1);
    assert_memory_equal(written.data, parts, sizeof parts - 1);
    assert_memory_equal(copied.data, parts, sizeof parts - 1);
    rt_reel_free(&reel);
    free(written.data);
    free(copied.data);
}

#define IN_A_FOLDER(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_A_FOLDER(any_order_of_seeks_finds_the_room_as_it_was),
        IN_A_FOLDER(a_segment_that_comes_again_is_written_once),
        IN_A_FOLDER(a_late_start_a_gap_a_rollback_and_new_code_each_start_afresh),
        IN_A_FOLDER(a_killed_node_loses_seconds_and_the_next_goes_on_with_the_file),
        IN_A_FOLDER(a_room_without_a_tick_is_on_disk_at_once),
        IN_A_FOLDER(every_cut_is_told_as_one_and_every_damaged_byte_is_refused),
        IN_A_FOLDER(a_damaged_file_is_not_recorded_over),
        IN_A_FOLDER(the_quota_takes_the_oldest_finished_files_and_then_stops_recording),
        IN_A_FOLDER(a_disk_that_takes_no_more_stops_recording_with_one_line),
        IN_A_FOLDER(a_show_waits_for_a_watcher_and_keeps_its_speed_with_and_without_a_tick),
        IN_A_FOLDER(a_show_goes_on_over_a_change_of_schema),
        IN_A_FOLDER(a_room_as_json_has_every_kind_of_value),
        cmocka_unit_test(a_float_as_json_is_itself_in_the_fewest_digits),
        cmocka_unit_test(the_format_keeps_its_bytes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
