/* The live list of rooms. */
#include "join/hall.h"

#include <jansson.h>

static const shown_room *find_shown(const visitor *watcher, uint64_t id)
{
    for (uint32_t i = 0; i < watcher->shown_count; i++)
        if (watcher->shown[i].info.id == id)
            return &watcher->shown[i];
    return NULL;
}

static bool shows_truly(const shown_room *shown, rt_room *room)
{
    json_t *object = json_loads(shown->json, 0, NULL);
    int round = -1, level = -1, locked = -1;
    assert_int_equal(json_unpack(object, "{s{si} s{si} sb}", "state", "round", &round, "options",
                                 "level", &level, "locked", &locked),
                     0);
    json_decref(object);
    const rt_room_info *info = &shown->info;
    return round == State_of(room)->round && level == ((const Options *)rt_options(room))->level &&
           locked == room->locked && info->players == room->players - room->bots &&
           info->bots == room->bots && info->spectators == room->spectators &&
           info->seats == room->schema->max_seats &&
           info->has_password == (room->charter.password[0] || room->charter.password[1]) &&
           info->is_open == (!rt_is_matched(room) && rt_room_free_seat(room, false) != RT_NO_SEAT);
}

/* By the rooms themselves, not by the lobby's record of them. */
static bool has_the_truth(const visitor *watcher)
{
    uint32_t count = 0;
    for (EACH_ROUTE(route))
        for (rt_room *room = NULL;
             (room = rt_host_next_room(hall.sim->workers[route].host, room));) {
            const shown_room *shown = find_shown(watcher, rt_room_id(room));
            require(!shown || !room->charter.is_private, "a private room is listed");
            if (!room->charter.is_private && !(shown && shows_truly(shown, room)))
                return false;
            count += shown != NULL;
        }
    return is_waiting(watcher) && watcher->lists > 0 && watcher->shown_count == count;
}

TEST(the_list_says_what_is_public_and_nothing_else)
{
    open_hall((rt_sim_desc){.seed = 1}, "");
    const visitor *watcher = WATCH(0);
    assert_int_equal(watcher->lists, 1);
    const visitor *hidden = SEAT(.is_private = true);
    order(hidden, Deed_round, 0, 3);
    leave(hidden);
    run_ms(1000);
    assert_int_equal(watcher->lists, 1);

    const visitor *owner = SEAT(.options = "title=\"<b>\"\"山\"", .password = "hunter2");
    order(owner, Deed_round, 0, 9);
    run_ms(1000);
    char expected[JSON_BYTES];
    snprintf(expected, sizeof expected,
             "{\"id\":%llu,\"code\":\"%s\",\"game\":\"meet\",\"players\":1,\"bots\":0,"
             "\"spectators\":0,\"seats\":4,\"locked\":false,\"open\":true,\"password\":true,"
             "\"options\":{\"mode\":\"solo\",\"level\":0,\"title\":\"<b>\\\"山\",\"speed\":1.0},"
             "\"state\":{\"round\":9}}",
             (unsigned long long)room_id(owner), code_of(owner));
    assert_int_equal(watcher->shown_count, 1);
    assert_string_equal(watcher->shown[0].json, expected);
    order(owner, Deed_close, 0, 0);
    RUN_UNTIL(watcher->shown_count == 0, 500);
    expect_all_forgotten();
}

TEST(a_watcher_hears_only_of_changes_and_at_most_four_times_a_second)
{
    for (EACH_TRANSPORT(transport)) {
        open_hall((rt_sim_desc){.seed = 2}, "");
        const visitor *owner = SEAT(0);
        const visitor *watcher = WATCH(.transport = transport);
        for (int score = 1; score < 10; score++) {
            order(owner, Deed_score, 0, score);
            run_ms(600);
        }
        run_ms(120000);
        assert_int_equal(watcher->lists, 1);
        uint64_t start_us = hall.sim->now_us;
        for (int i = 0; i < 20; i++)
            SEAT(0);
        assert_in_range(watcher->lists, 2, 2 + (hall.sim->now_us - start_us) / 250000);
    }
}

TEST(a_watcher_in_a_hidden_tab_keeps_its_connection)
{
    open_hall((rt_sim_desc){.seed = 3}, "");
    const visitor *watcher = WATCH(.transport = RT_TRANSPORT_WEBSOCKET);
    watcher->sim->throttle_us = 60000000;
    run_ms(300000);
    assert_int_equal(hall.sim->streams.count, 1);
    SEAT(0);
    RUN_UNTIL(has_the_truth(watcher), 500);
}

TEST(a_watcher_of_a_quiet_list_rides_out_an_outage_but_not_for_ever)
{
    for (EACH_TRANSPORT(transport)) {
        open_hall((rt_sim_desc){.seed = 4}, "");
        const visitor *gone = SEAT(0);
        const visitor *watcher = WATCH(.transport = transport);
        run_ms(120000);
        cut_off(watcher, true);
        leave(gone);
        SEAT(0);
        run_ms(40000);
        cut_off(watcher, false);
        RUN_UNTIL(has_the_truth(watcher), 15000);
        cut_off(watcher, true);
        expect_close(watcher, RT_REASON_UNREACHABLE);
        expect_all_forgotten();
    }
}

TEST(listed_facts_do_not_flicker_in_a_move_a_crash_or_a_reload)
{
    open_hall((rt_sim_desc){.seed = 5}, "");
    const visitor *owner = SEAT(0);
    order(owner, Deed_round, 0, 7);
    run_ms(1000);
    const visitor *watcher = WATCH(0);
    for (int trouble = 0; trouble < 5; trouble++) {
        if (trouble == 0) {
            rt_sim_move(hall.sim, room_id(owner), 0);
        } else if (trouble == 1) {
            crash_all();
        } else if (trouble == 2) {
            rt_sim_restart(hall.sim, false);
        } else {
            add_edition(trouble == 3 ? "" : "seats 1..6");
            rt_sim_reload(hall.sim, "meet");
        }
        for (int i = 0; i < 100; i++, run_ms(10))
            assert_contains(watcher->shown[0].json, "\"round\":7");
        assert_true(has_the_truth(watcher));
        leave(SEAT(.how = RT_JOIN_EXISTING, .filter = "round=7"));
    }
}

static visitor *draw_visitor(uint64_t *chance)
{
    return hall.visitors.items[rt_random_below(chance, hall.visitors.count)];
}

static void join_somehow(uint64_t *chance)
{
    static const rt_client_desc descs[] = {
        {0},
        {.options = "level=1"},
        {.how = RT_JOIN_NEW},
        {.is_private = true},
        {.password = "x"},
        {.spectate = true},
        {.filter = "round<50"},
        {.how = RT_JOIN_QUEUE},
        {.name = "Mallory"},
        {.how = RT_WATCH_ROOMS},
    };
    rt_client_desc desc = descs[rt_random_below(chance, RT_LENGTH(descs))];
    if (rt_random_below(chance, 4) == 0)
        desc.instead_of = rt_client_ticket(draw_visitor(chance)->client);
    visit(desc);
}

static void make_trouble(uint64_t *chance, const visitor *who)
{
    uint64_t trouble = rt_random_below(chance, 12);
    if (trouble < 4) {
        hall.sim->workers[1 + trouble % WORKERS].outputs_to_live = 1 + rt_random_below(chance, 20);
    } else if (trouble < 7) {
        rt_sim_move(hall.sim, room_id(who), 0);
    } else if (trouble < 10 && rt_client_status(who->client) != RT_STATUS_CONNECTING) {
        rt_sim_hang_up(who->sim);
    } else if (trouble == 10) {
        rt_sim_restart(hall.sim, rt_random_below(chance, 3) == 0);
    } else if (hall.edition_count < MOST_EDITIONS) {
        add_edition(hall.edition_count % 2 ? "seats 1..5" : "");
        rt_sim_reload(hall.sim, "meet");
    }
}

TEST(every_watcher_ends_with_the_truth_after_any_run_of_changes)
{
    static const Deed deeds[] = {Deed_kick,  Deed_lock,  Deed_lock,
                                 Deed_round, Deed_round, Deed_close};
    for (uint64_t seed = 1; seed <= 12; seed++) {
        uint64_t chance = seed;
        open_hall((rt_sim_desc){.seed = seed}, "");
        hall.conditions = seed % 2 ? bad_network : (rt_conditions){0};
        WATCH(0);
        WATCH(0);
        for (int step = 0; step < 120; step++, run_ms(rt_random_below(&chance, 200))) {
            const visitor *who = draw_visitor(&chance);
            uint64_t action = rt_random_below(&chance, 10);
            Deed deed = deeds[rt_random_below(&chance, RT_LENGTH(deeds))];
            if (action < 4)
                join_somehow(&chance);
            else if (action < 7 && is_playing(who))
                Order_post(who->client,
                           &(Order){deed, 1,
                                    (int32_t)rt_random_below(&chance, deed == Deed_lock ? 2 : 99)});
            else if (action == 7 && who->client->join.how != RT_WATCH_ROOMS)
                rt_client_leave(who->client);
            else if (action > 7)
                make_trouble(&chance, who);
        }
        run_ms(3000);
        for (uint32_t i = 0; i < hall.visitors.count; i++)
            if (hall.visitors.items[i]->client->join.how == RT_WATCH_ROOMS)
                RUN_UNTIL(has_the_truth(hall.visitors.items[i]), 20000);
        expect_all_forgotten();
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        HALL_TEST(the_list_says_what_is_public_and_nothing_else),
        HALL_TEST(a_watcher_hears_only_of_changes_and_at_most_four_times_a_second),
        HALL_TEST(a_watcher_in_a_hidden_tab_keeps_its_connection),
        HALL_TEST(a_watcher_of_a_quiet_list_rides_out_an_outage_but_not_for_ever),
        HALL_TEST(listed_facts_do_not_flicker_in_a_move_a_crash_or_a_reload),
        HALL_TEST(every_watcher_ends_with_the_truth_after_any_run_of_changes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
