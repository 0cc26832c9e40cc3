/* Each network's rates. JOINs go straight to the lobby here, as thousands of clients would be slow.
 */
#include "join/hall.h"

enum { SCHOOL = 7, PUPILS = 1000 };

static rt_reason last_refusal;
static uint64_t asks;

static void note_answer(void *context, uint32_t route, const rt_memo *memo)
{
    (void)context, (void)route;
    if (memo->kind == RT_MEMO_REFUSE && memo->key == asks)
        last_refusal = (rt_reason)memo->number;
}

static rt_reason ask(uint32_t network, rt_join join)
{
    rt_writer body = {0};
    RT_SET_TEXT(join.game, "meet");
    join.version = RT_PROTOCOL_VERSION;
    join.nonce = ++asks;
    rt_write_join(&body, &join);
    last_refusal = RT_REASON_NONE;
    hall.sim->lobby->desc.io.tell = note_answer;
    rt_lobby_take(
        hall.sim->lobby, hall.sim->now_us, 1,
        &(rt_memo){RT_MEMO_ASK, .key = asks, .network = network, .body = rt_written(&body)});
    free(body.data);
    return last_refusal;
}

static rt_join with(rt_join join, rt_join_text which, const char *text)
{
    join.texts[which] = rt_bytes_of_text(text);
    return join;
}

static uint32_t count_until_refused(uint32_t network, rt_join join, rt_reason usual)
{
    uint32_t count = 0;
    for (rt_reason reason; (reason = ask(network, join)) != RT_REASON_TOO_FREQUENT; count++)
        require(reason == usual && count < 10000, "refused as %s after %u", rt_reason_name(reason),
                count);
    return count;
}

TEST(a_school_behind_one_address_reaches_no_limit)
{
    open_hall((rt_sim_desc){.seed = 1}, "");
    const visitor *teacher = SEAT(.password = "apple");
    rt_join by_code = with((rt_join){0}, RT_JOIN_CODE, code_of(teacher));
    for (int pupil = 0; pupil < PUPILS; pupil++) {
        assert_int_equal(ask(SCHOOL, (rt_join){.how = RT_WATCH_ROOMS}), RT_REASON_NONE);
        assert_int_equal(ask(SCHOOL, with((rt_join){0}, RT_JOIN_CODE, "2222-2222")),
                         RT_REASON_UNKNOWN_ROOM);
        if (pupil % 4 == 0)
            assert_int_equal(ask(SCHOOL, with(by_code, RT_JOIN_PASSWORD, "aple")),
                             RT_REASON_WRONG_PASSWORD);
        assert_int_equal(ask(SCHOOL, with(by_code, RT_JOIN_PASSWORD, "apple")), RT_REASON_NONE);
        assert_int_equal(ask(SCHOOL, (rt_join){.is_private = true}), RT_REASON_NONE);
        assert_int_equal(ask(SCHOOL, (rt_join){.how = RT_JOIN_QUEUE}), RT_REASON_NONE);
    }
}

TEST(guests_rooms_and_watchers_in_bulk_are_slowed_for_that_network_alone)
{
    static const struct {
        rt_join join;
        uint32_t burst, per_s;
    } cases[] = {{{.how = RT_JOIN_EXISTING}, 5000, 20},
                 {{.is_private = true}, 2000, 10},
                 {{.how = RT_WATCH_ROOMS}, 5000, 50}};
    for (size_t i = 0; i < RT_LENGTH(cases); i++) {
        open_hall((rt_sim_desc){.seed = 2}, "");
        rt_reason usual = ask(SCHOOL + 1, cases[i].join);
        assert_int_equal(count_until_refused(SCHOOL, cases[i].join, usual), cases[i].burst);
        assert_int_equal(ask(SCHOOL + 1, cases[i].join), usual);
        hall.sim->now_us += 1000000;
        assert_int_equal(count_until_refused(SCHOOL, cases[i].join, usual), cases[i].per_s);
    }
}

TEST(a_guesser_is_slowed_and_cannot_tell_a_hit_from_a_miss_meanwhile)
{
    open_hall((rt_sim_desc){.seed = 3}, "");
    const visitor *hidden = SEAT(.is_private = true);
    const visitor *guarded = SEAT(.password = "1234");
    rt_join at_door = {.room = room_id(guarded)};
    for (uint32_t network = RT_THIS_MACHINE; network < 2; network++) {
        assert_int_equal(count_until_refused(network, with(at_door, RT_JOIN_PASSWORD, "0000"),
                                             RT_REASON_WRONG_PASSWORD),
                         300);
        assert_int_equal(ask(network, with(at_door, RT_JOIN_PASSWORD, "1234")),
                         RT_REASON_TOO_FREQUENT);
        assert_int_equal(ask(network, (rt_join){.room = room_id(hidden)}), RT_REASON_NONE);
        assert_int_equal(count_until_refused(network, (rt_join){.room = 5}, RT_REASON_UNKNOWN_ROOM),
                         2700);
        assert_int_equal(ask(network, with((rt_join){0}, RT_JOIN_CODE, code_of(hidden))),
                         RT_REASON_TOO_FREQUENT);
        assert_int_equal(ask(network, (rt_join){0}), RT_REASON_NONE);
    }
    hall.sim->now_us += 10000000;
    assert_int_equal(ask(1, with(at_door, RT_JOIN_PASSWORD, "1234")), RT_REASON_NONE);
    assert_int_equal(count_until_refused(1, (rt_join){.room = 5}, RT_REASON_UNKNOWN_ROOM), 10);
}

TEST(real_clients_are_counted_by_their_network_over_either_transport)
{
    open_hall((rt_sim_desc){.seed = 4}, "");
    const visitor *known = SEAT(0);
    rt_lobby_io io = hall.sim->lobby->desc.io;
    count_until_refused(SCHOOL, (rt_join){.room = 5}, RT_REASON_UNKNOWN_ROOM);
    hall.sim->lobby->desc.io = io;
    for (EACH_TRANSPORT(transport)) {
        hall.network = SCHOOL;
        assert_contains(REFUSED(TOO_FREQUENT, .transport = transport, .code = code_of(known)),
                        "wrong codes");
        hall.network = SCHOOL + 1;
        SEAT(.transport = transport, .code = code_of(known));
    }
}

static uint32_t open_lines(uint32_t network)
{
    char options[32];
    uint32_t lines = 0;
    do
        snprintf(options, sizeof options, "title=%u", (uint32_t)asks);
    while (ask(network, (rt_join){.how = RT_JOIN_QUEUE, .options = rt_bytes_of_text(options)}) ==
               RT_REASON_NONE &&
           ++lines);
    assert_int_equal(last_refusal, RT_REASON_FULL);
    return lines;
}

TEST(odd_options_cannot_crowd_other_networks_or_the_usual_line_out_of_the_queue)
{
    open_hall((rt_sim_desc){.seed = 5}, "match 1 vs 1");
    assert_int_equal(open_lines(SCHOOL), 1366);
    assert_int_equal(open_lines(SCHOOL + 1), 910);
    assert_int_equal(open_lines(RT_THIS_MACHINE), 4096 - 1366 - 910);
    assert_int_equal(ask(SCHOOL + 2, (rt_join){.how = RT_JOIN_QUEUE}), RT_REASON_NONE);
}

static uint32_t watch_slowly(uint32_t network)
{
    uint32_t count = 0;
    for (; ask(network, (rt_join){.how = RT_WATCH_ROOMS}) == RT_REASON_NONE; count++)
        hall.sim->now_us += 20000;
    assert_int_equal(last_refusal, RT_REASON_FULL);
    return count;
}

TEST(a_network_gets_a_third_of_the_watchers_places_however_slowly_it_asks)
{
    open_hall((rt_sim_desc){.seed = 6}, "");
    uint64_t first = asks + 1;
    assert_int_equal(watch_slowly(SCHOOL), 6667);
    for (uint64_t key = first; key < first + 30; key++)
        rt_stop_watching(hall.sim->lobby, key);
    assert_int_equal(watch_slowly(SCHOOL), 30);
    assert_int_equal(watch_slowly(SCHOOL + 1), 4445);
    assert_int_equal(watch_slowly(RT_THIS_MACHINE), 20000 - 6667 - 4445);
    assert_int_equal(watch_slowly(SCHOOL + 2), 0);
}

TEST(a_network_is_sent_only_so_many_bytes_of_a_long_list_at_once)
{
    open_hall((rt_sim_desc){.seed = 8}, "");
    for (uint32_t room = 0; room < 2000; room++)
        ask(RT_THIS_MACHINE, (rt_join){.how = RT_JOIN_NEW});
    uint64_t count = count_until_refused(SCHOOL, (rt_join){.how = RT_WATCH_ROOMS}, RT_REASON_NONE);
    uint64_t list_bytes = rt_written(&hall.sim->lobby->games.items[0].list).size;
    assert_in_range(count * list_bytes, 256 << 20, 320 << 20);
    assert_int_equal(ask(SCHOOL + 1, (rt_join){.how = RT_WATCH_ROOMS}), RT_REASON_NONE);
}

/* Rooms that each take `room_us` of a second are asked for all at once. Gives the stretches of
 * timing until none waits. */
static uint32_t burst(uint32_t wanted, uint32_t room_us)
{
    enum { MOST_BUSY_US = 800000 };
    open_hall((rt_sim_desc){.seed = 7, .workers = 1}, "");
    rt_lobby *lobby = hall.sim->lobby;
    lobby->desc.most_busy_us = MOST_BUSY_US;
    for (uint32_t i = 0; i < wanted; i++)
        assert_int_equal(ask(RT_THIS_MACHINE, (rt_join){.how = RT_JOIN_NEW}), RT_REASON_NONE);
    assert_int_equal(room_count(), 8);
    uint32_t stretches = 0;
    for (uint32_t ticking = 0; rt_queue_size(&lobby->awaiting_rooms) > 0; ticking = room_count()) {
        assert_true(rt_lobby_wants_timing(lobby) && ++stretches < 100);
        if (stretches % 10 == 0)
            rt_lobby_note_load(lobby, 1, ticking * room_us);
        rt_lobby_note_ticking(lobby, hall.sim->now_us, (uint32_t[RT_ROUTES]){0, ticking * room_us});
    }
    return stretches;
}

TEST(a_burst_of_rooms_gets_in_only_as_far_as_the_worker_can_carry_them)
{
    assert_int_equal(burst(1000, 300), 2);
    assert_int_equal(room_count(), 1000);
    assert_int_equal(last_refusal, RT_REASON_NONE);
    for (uint32_t room_us = 3000; room_us <= 100000; room_us *= 3) {
        assert_int_equal(burst(1000, room_us), 10);
        assert_int_equal(room_count(), 800000 / room_us + 1);
        assert_int_equal(last_refusal, RT_REASON_TRY_AGAIN);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        HALL_TEST(a_school_behind_one_address_reaches_no_limit),
        HALL_TEST(guests_rooms_and_watchers_in_bulk_are_slowed_for_that_network_alone),
        HALL_TEST(a_guesser_is_slowed_and_cannot_tell_a_hit_from_a_miss_meanwhile),
        HALL_TEST(real_clients_are_counted_by_their_network_over_either_transport),
        HALL_TEST(odd_options_cannot_crowd_other_networks_or_the_usual_line_out_of_the_queue),
        HALL_TEST(a_network_gets_a_third_of_the_watchers_places_however_slowly_it_asks),
        HALL_TEST(a_network_is_sent_only_so_many_bytes_of_a_long_list_at_once),
        HALL_TEST(a_burst_of_rooms_gets_in_only_as_far_as_the_worker_can_carry_them),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
