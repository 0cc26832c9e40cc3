/* The queue: who is matched with whom, and what happens on the way to the room. */
#include "join/hall.h"

#define DUEL "match 1 vs 1"

/* The visitors from `first` on all play in one room, and nobody else does. */
static void expect_match(uint32_t first, uint32_t count)
{
    for (uint32_t i = first; i < first + count; i++) {
        expect_seat(hall.visitors.items[i]);
        assert_int_equal(room_id(hall.visitors.items[i]), room_id(hall.visitors.items[first]));
    }
    rt_room *room = room_of(hall.visitors.items[first]);
    assert_int_equal(room->players - room->bots, count);
    assert_true(rt_is_matched(room));
}

static void expect_together(const visitor *one, const visitor *other)
{
    expect_seat(one);
    expect_seat(other);
    assert_int_equal(room_id(one), room_id(other));
}

/* A new pair plays so many games, and has left. Ten wins put them about 330 points apart. */
static void make_rivals(const visitor **winner, const visitor **loser)
{
    *winner = VISIT(.how = RT_JOIN_QUEUE);
    *loser = VISIT(.how = RT_JOIN_QUEUE);
    expect_together(*winner, *loser);
    for (int wins = 0; wins < 10; wins++)
        order(*winner, Deed_win, 0, 0);
    leave(*winner);
    leave(*loser);
}

TEST(five_against_five_start_when_the_tenth_comes)
{
    open_hall((rt_sim_desc){.seed = 1}, "match 5 vs 5");
    hall.conditions = bad_network;
    for (int i = 0; i < 9; i++)
        QUEUE(0);
    const visitor *apart = hall.visitors.items[0];
    run_ms(60000);
    assert_true(is_waiting(apart) && apart->people == 9 && room_count() == 0);
    QUEUE(0);
    expect_match(0, 10);
    int32_t on_second_team = 0;
    for (uint32_t i = 0; i < 10; i++) {
        on_second_team += team_of(hall.visitors.items[i]);
        assert_int_equal(seats_of(player_of(hall.visitors.items[i])), 1);
    }
    assert_int_equal(on_second_team, 5);
    /* A guest who has waited long still gets the token of the player who was matched. */
    assert_string_equal(player_of(SEAT(.token = token_of(apart))), player_of(apart));
    expect_all_forgotten();
}

TEST(other_options_wait_in_another_line_and_a_match_takes_no_passer_by)
{
    open_hall((rt_sim_desc){.seed = 2}, "seats 2..3");
    const visitor *first = QUEUE(.options = "level=1, mode=teams");
    const visitor *other = QUEUE(.options = "level=2");
    const visitor *second = QUEUE(.options = "MODE=teams,level=1");
    expect_together(first, second);
    assert_true(is_waiting(other) && other->people == 1);
    assert_int_equal(((const Options *)rt_options(room_of(first)))->level, 1);
    assert_int_not_equal(room_id(SEAT(.options = "level=1, mode=teams")), room_id(first));
    assert_contains(REFUSED(FULL, .code = code_of(first)), "queue");
    SEAT(.code = code_of(first), .spectate = true);
}

TEST(a_free_for_all_starts_full_at_once_or_short_after_ten_seconds)
{
    open_hall((rt_sim_desc){.seed = 3}, "seats 3..6");
    for (int i = 0; i < 8; i++)
        QUEUE(0);
    expect_match(0, 6);
    assert_true(hall.sim->now_us < 3000000);
    run_ms(30000);
    assert_int_equal(room_count(), 1);
    QUEUE(0);
    expect_match(6, 3);
    for (int i = 0; i < 4; i++)
        QUEUE(0);
    run_ms(9000);
    assert_int_equal(room_count(), 2);
    expect_match(9, 4);
}

TEST(one_against_four_gives_each_a_role_that_they_asked_for)
{
    open_hall((rt_sim_desc){.seed = 4}, "match 1 hunter vs 4 runner");
    const visitor *hunter = QUEUE(.roles = "HUNTER");
    for (int i = 0; i < 4; i++)
        QUEUE(.roles = "runner");
    expect_match(0, 5);
    for (uint32_t i = 0; i < 5; i++)
        assert_int_equal(team_of(hall.visitors.items[i]), hall.visitors.items[i] != hunter);
    for (int i = 0; i < 5; i++)
        QUEUE(.roles = "runner");
    run_ms(20000);
    assert_int_equal(room_count(), 1);
    assert_int_equal(team_of(SEAT(.how = RT_JOIN_QUEUE, .roles = "runner, hunter")), 0);
    assert_true(is_waiting(hall.visitors.items[9]));
}

TEST(a_party_waits_for_all_its_members_and_shares_a_team)
{
    open_hall((rt_sim_desc){.seed = 5}, "match 3 vs 3");
    hall.conditions = bad_network;
    const visitor *friends[3] = {QUEUE(.party = "друзья", .party_size = 3)};
    const visitor *fickle = QUEUE(.party = "друзья", .party_size = 3);
    const visitor *pair[] = {QUEUE(.party = "pair", .party_size = 2),
                             QUEUE(.party = "pair", .party_size = 2)};
    assert_contains(REFUSED(FULL, .how = RT_JOIN_QUEUE, .party = "pair", .party_size = 2),
                    "complete");
    const visitor *alone = QUEUE(0);
    leave(fickle);
    friends[1] = QUEUE(.party = "друзья", .party_size = 3);
    run_ms(20000);
    assert_int_equal(room_count(), 0);
    friends[2] = QUEUE(.party = "друзья", .party_size = 3);
    for (int i = 0; i < 3; i++) {
        expect_together(friends[i], alone);
        expect_together(pair[i % 2], alone);
        assert_int_equal(team_of(pair[i % 2]), team_of(alone));
        assert_int_equal(team_of(friends[i]), 1 - team_of(alone));
    }
}

TEST(a_party_that_no_team_can_take_or_that_never_gathers_is_told_so)
{
    open_hall((rt_sim_desc){.seed = 6}, "match 1 hunter vs 4 runner");
    for (int both_hunt = 0; both_hunt < 2; both_hunt++) {
        const visitor *first = QUEUE(.party = "us", .party_size = 2, .roles = "hunter");
        assert_contains(REFUSED(REJECTED, .how = RT_JOIN_QUEUE, .party = "us", .party_size = 2,
                                .roles = both_hunt ? "hunter" : "runner"),
                        "role");
        expect_close(first, RT_REASON_REJECTED);
    }
    const visitor *alone = QUEUE(.party = "us", .party_size = 2);
    run_ms(115000);
    assert_true(is_waiting(alone));
    assert_contains(expect_close(alone, RT_REASON_REJECTED), "has not come");
    expect_all_forgotten();
}

TEST(results_change_ratings_and_so_later_matches_until_the_window_has_widened)
{
    open_hall((rt_sim_desc){.seed = 7}, DUEL);
    const visitor *winners[2], *losers[2];
    make_rivals(&winners[0], &losers[0]);
    make_rivals(&winners[1], &losers[1]);
    rt_sim_restart(hall.sim, false);
    const visitor *strong = QUEUE(.token = token_of(winners[0]));
    const visitor *weak = QUEUE(.token = token_of(losers[0]));
    run_ms(2000);
    const visitor *also_weak = SEAT(.how = RT_JOIN_QUEUE, .token = token_of(losers[1]));
    expect_together(weak, also_weak);
    expect_together(strong, SEAT(.how = RT_JOIN_QUEUE, .token = token_of(winners[1])));

    strong = QUEUE(.token = token_of(winners[0]));
    weak = QUEUE(.token = token_of(losers[0]));
    run_ms(5000);
    assert_true(is_waiting(strong) && is_waiting(weak));
    expect_together(strong, weak);
}

TEST(a_stalled_database_delays_a_match_by_seconds_only)
{
    open_hall((rt_sim_desc){.seed = 8}, DUEL);
    hall.sim->store_is_stalled = true;
    const visitor *first = QUEUE(0);
    QUEUE(0);
    QUEUE(0);
    RUN_UNTIL(is_playing(first), 8000);
    hall.sim->store_is_stalled = false;
    expect_together(hall.visitors.items[2], QUEUE(0));
    expect_all_forgotten();
}

TEST(bots_fill_a_match_after_the_wait_and_backfill_takes_their_places)
{
    open_hall((rt_sim_desc){.seed = 9}, "match 1 hunter vs 4 runner, backfill, bots after 20s");
    const visitor *runner = QUEUE(.roles = "runner");
    run_ms(19000);
    assert_true(is_waiting(runner));
    RUN_UNTIL(is_playing(runner), 2000);
    assert_true(room_of(runner)->bots == 4 && team_of(runner) == 1);
    rt_sim_restart(hall.sim, false);
    const visitor *hunter = QUEUE(.roles = "hunter");
    QUEUE(.party = "us", .party_size = 2);
    QUEUE(.party = "us", .party_size = 2);
    expect_match(0, 4);
    assert_true(team_of(hunter) == 0 && room_of(hunter)->bots == 1);
    const visitor *next = QUEUE(.roles = "hunter");
    run_ms(3000);
    assert_true(is_waiting(next));
    leave(hunter);
    expect_together(next, runner);
    assert_int_equal(team_of(next), 0);
    order(next, Deed_lock, 0, true);
    assert_int_not_equal(room_id(SEAT(.how = RT_JOIN_QUEUE)), room_id(runner));
}

TEST(without_backfill_a_leaver_is_replaced_only_while_the_match_readies_up)
{
    for (int readies = 0; readies < 2; readies++) {
        open_hall((rt_sim_desc){.seed = 10}, readies ? DUEL "\nready 3s" : DUEL);
        const visitor *staying = QUEUE(0);
        const visitor *leaver = SEAT(.how = RT_JOIN_QUEUE);
        expect_together(staying, leaver);
        leave(leaver);
        const visitor *next = QUEUE(0);
        run_ms(30000);
        assert_int_equal(room_id(next), readies ? room_id(staying) : 0);
    }
}

TEST(one_player_has_one_place_in_the_queue)
{
    open_hall((rt_sim_desc){.seed = 11}, DUEL);
    const visitor *guest = SEAT(0);
    const visitor *first = QUEUE(.token = token_of(guest));
    REFUSED(REJECTED, .how = RT_JOIN_QUEUE, .token = token_of(guest), .options = "level=11");
    assert_true(is_waiting(first));
    const visitor *second = QUEUE(.token = token_of(guest));
    expect_close(first, RT_REASON_REPLACED);
    run_ms(5000);
    assert_true(is_waiting(second) && second->people == 1);
    expect_together(second, QUEUE(0));
}

TEST(a_cancel_at_any_moment_leaves_nobody_waiting_or_seated)
{
    for (uint32_t trial = 0; trial < 60; trial++) {
        open_hall((rt_sim_desc){.seed = trial, .workers = 2}, DUEL);
        const visitor *patient = QUEUE(0);
        const visitor *fickle =
            VISIT(.how = RT_JOIN_QUEUE, .transport = RT_TRANSPORT_UDP + trial % 2,
                  .conditions.rtt_ms = 60);
        run_ms(trial * 10ULL);
        leave(fickle);
        run_ms(500);
        assert_int_equal(hall.sim->lobby->waiters.count, is_waiting(patient));
        if (is_playing(patient))
            assert_int_equal(rt_seat_count(room_of(patient)), 1);
        else
            expect_together(patient, QUEUE(0));
        expect_all_forgotten();
    }
}

TEST(a_client_that_vanishes_is_soon_out_of_the_queue)
{
    for (EACH_TRANSPORT(transport)) {
        open_hall((rt_sim_desc){.seed = 12}, DUEL);
        cut_off(QUEUE(.transport = transport), true);
        RUN_UNTIL(hall.sim->lobby->waiters.count == 0,
                  transport == RT_TRANSPORT_UDP ? 7500 : 15500);
    }
}

TEST(a_party_s_member_who_never_arrives_is_replaced_from_the_queue)
{
    open_hall((rt_sim_desc){.seed = 13, .workers = 2}, "match 2 vs 2");
    rt_lobby_drain(hall.sim->lobby, 2, true);
    const visitor *friend = QUEUE(.party = "us", .party_size = 2);
    const visitor *lost = QUEUE(.party = "us", .party_size = 2);
    QUEUE(0);
    rt_lobby_drain(hall.sim->lobby, 2, false);
    rt_lobby_drain(hall.sim->lobby, 1, true);
    cut_off(lost, true);
    expect_together(friend, QUEUE(0));
    const visitor *spare = QUEUE(0);
    run_ms(10000);
    assert_true(is_waiting(spare) && rt_seat_count(room_of(friend)) == 3);
    expect_together(spare, friend);
    assert_int_equal(team_of(spare), team_of(friend));
    /* The match is whole now, and has no backfill. */
    leave(spare);
    const visitor *late = QUEUE(0);
    run_ms(20000);
    assert_true(is_waiting(late));
}

TEST(a_crash_a_drop_or_new_code_costs_no_place_in_the_queue)
{
    enum { CRASH, HANG_UP, OUTAGE, NEW_CODE, END };
    for (int trial = 0; trial < 2 * END; trial++) {
        open_hall((rt_sim_desc){.seed = 14}, DUEL ", bots after 30s");
        const visitor *who = QUEUE(.transport = RT_TRANSPORT_UDP + trial % 2);
        run_ms(17000);
        if (trial / 2 == CRASH)
            crash_all();
        else if (trial / 2 == HANG_UP)
            rt_sim_hang_up(who->sim);
        else if (trial / 2 == NEW_CODE)
            add_edition(DUEL ", backfill, bots after 30s");
        cut_off(who, trial / 2 == OUTAGE);
        run_ms(6000);
        cut_off(who, false);
        run_ms(8000);
        require(is_playing(who), "trial %d lost its place", trial);
        assert_int_equal(room_of(who)->schema->backfill, trial / 2 == NEW_CODE);
    }
}

TEST(a_waiter_and_a_watcher_outlast_a_server_that_refuses_connections_for_a_while)
{
    open_hall((rt_sim_desc){.seed = 15}, DUEL);
    const visitor *both[] = {QUEUE(.transport = RT_TRANSPORT_WEBSOCKET),
                             WATCH(.transport = RT_TRANSPORT_WEBSOCKET)};
    run_ms(100000);
    for (int step = 0; step <= 400; step++, run_ms(50)) {
        cut_off(both[step % 2], step < 399);
        rt_sim_hang_up(both[step % 2]->sim);
    }
    expect_together(both[0], QUEUE(0));
    RUN_UNTIL(both[1]->shown_count == 1, 3000);
}

TEST(a_join_that_reaches_the_queue_after_its_connection_has_gone_is_dropped)
{
    open_hall((rt_sim_desc){.seed = 16}, DUEL);
    rt_writer body = {0};
    rt_write_join(&body, &(rt_join){RT_PROTOCOL_VERSION, "meet", .how = RT_JOIN_QUEUE});
    rt_lobby_take(hall.sim->lobby, hall.sim->now_us, 1,
                  &(rt_memo){RT_MEMO_ASK, .key = 1, .body = rt_written(&body)});
    free(body.data);
    assert_int_equal(hall.sim->lobby->waiters.count, 1);
    run_ms(1);
    assert_int_equal(hall.sim->lobby->waiters.count, 0);
}

TEST(a_death_at_any_moment_between_a_match_and_the_arrivals_keeps_it_whole)
{
    for (uint32_t trial = 0; trial < 80; trial++) {
        open_hall((rt_sim_desc){.seed = trial, .workers = 2}, "match 2 vs 2");
        const visitor *friends[] = {QUEUE(.party = "us", .party_size = 2),
                                    QUEUE(.party = "us", .party_size = 2)};
        QUEUE(0);
        hall.sim->workers[1 + trial % 2].outputs_to_live = 1 + trial / 2;
        VISIT(.how = RT_JOIN_QUEUE);
        expect_match(0, 4);
        assert_int_equal(team_of(friends[0]), team_of(friends[1]));
    }
}

TEST(so_does_a_move_a_reload_or_a_restart)
{
    enum { MOVE, RELOAD, RESTART, LOSS, END };
    for (uint32_t trial = 0; trial < 10 * END; trial++) {
        open_hall((rt_sim_desc){.seed = trial, .workers = 2}, "match 2 vs 2");
        hall.conditions.rtt_ms = 80;
        rt_lobby_drain(hall.sim->lobby, 1, true);
        for (int i = 0; i < 4; i++) {
            QUEUE(0);
            rt_lobby_drain(hall.sim->lobby, 1, false);
        }
        while (room_count() == 0 && trial >= END)
            run_ms(1);
        run_ms(trial / END * 20ULL);
        RT_EACH_INDEXED(rt_lobby_room, room, &hall.sim->lobby->directory.rooms)
            if (trial % END == MOVE)
                rt_sim_move(hall.sim, room->entry.listing.id, 0);
        if (trial % END == RELOAD) {
            add_edition("match 2 vs 2, bots after 99s");
            rt_sim_reload(hall.sim, "meet");
        } else if (trial % END >= RESTART) {
            rt_sim_restart(hall.sim, trial % END == LOSS);
        }
        run_ms(3000);
        /* A room that is lost takes its seats along. Whoever had none yet queues again. */
        for (uint32_t i = 0; trial % END == LOSS && i < 4; i++)
            assert_true(room_id(hall.visitors.items[i]) ? !is_waiting(hall.visitors.items[i])
                                                        : is_waiting(hall.visitors.items[i]));
        if (trial % END != LOSS)
            expect_match(0, 4);
    }
}

static void queue_somehow(uint64_t *chance, char parties[][8])
{
    uint32_t size = 1 + (uint32_t)rt_random_below(chance, 2);
    char *name = parties[hall.visitors.count];
    snprintf(name, 8, "%u", hall.visitors.count);
    const char *roles =
        size == 2 ? "runner"
                  : (const char *[]){"hunter", "runner", NULL}[rt_random_below(chance, 3)];
    for (uint32_t i = 0; i < size; i++)
        VISIT(.how = RT_JOIN_QUEUE, .roles = roles, .party = size == 2 ? name : NULL,
              .party_size = size);
}

TEST(through_any_run_of_trouble_everyone_gets_one_seat_in_their_role_beside_their_party)
{
    for (uint64_t seed = 1; seed <= 10; seed++) {
        uint64_t chance = seed;
        char parties[128][8];
        open_hall((rt_sim_desc){.seed = seed},
                  "match 1 hunter vs 4 runner, backfill, bots after 5s");
        hall.conditions = seed % 2 ? bad_network : (rt_conditions){0};
        for (int step = 0; step < 50; step++, run_ms(rt_random_below(&chance, 400))) {
            uint64_t action = step ? rt_random_below(&chance, 8) : 0;
            const visitor *who =
                step ? hall.visitors.items[rt_random_below(&chance, hall.visitors.count)] : NULL;
            if (action < 4)
                queue_somehow(&chance, parties);
            else if (action == 4)
                hall.sim->workers[1 + step % WORKERS].outputs_to_live =
                    1 + rt_random_below(&chance, 20);
            else if (action == 5)
                rt_sim_move(hall.sim, room_id(who), 0);
            else if (action == 6 && rt_client_status(who->client) != RT_STATUS_CONNECTING)
                rt_sim_hang_up(who->sim);
            else if (action == 7 && who->client->join.party_size == 1)
                rt_client_leave(who->client);
        }
        for (uint32_t i = 0; i < hall.visitors.count; i++) {
            const visitor *who = hall.visitors.items[i];
            const rt_join *join = &who->client->join;
            if (who->client->leaving)
                continue;
            expect_seat(who);
            assert_int_equal(seats_of(player_of(who)), 1);
            if (join->texts[RT_JOIN_ROLES].size > 0)
                assert_int_equal(team_of(who), join->texts[RT_JOIN_ROLES].data[0] == 'r');
            if (join->party_size == 2)
                expect_together(who, hall.visitors.items[strtoul(
                                         (const char *)join->texts[RT_JOIN_PARTY].data, NULL, 10)]);
        }
        expect_all_forgotten();
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        HALL_TEST(five_against_five_start_when_the_tenth_comes),
        HALL_TEST(other_options_wait_in_another_line_and_a_match_takes_no_passer_by),
        HALL_TEST(a_free_for_all_starts_full_at_once_or_short_after_ten_seconds),
        HALL_TEST(one_against_four_gives_each_a_role_that_they_asked_for),
        HALL_TEST(a_party_waits_for_all_its_members_and_shares_a_team),
        HALL_TEST(a_party_that_no_team_can_take_or_that_never_gathers_is_told_so),
        HALL_TEST(results_change_ratings_and_so_later_matches_until_the_window_has_widened),
        HALL_TEST(a_stalled_database_delays_a_match_by_seconds_only),
        HALL_TEST(bots_fill_a_match_after_the_wait_and_backfill_takes_their_places),
        HALL_TEST(without_backfill_a_leaver_is_replaced_only_while_the_match_readies_up),
        HALL_TEST(one_player_has_one_place_in_the_queue),
        HALL_TEST(a_cancel_at_any_moment_leaves_nobody_waiting_or_seated),
        HALL_TEST(a_client_that_vanishes_is_soon_out_of_the_queue),
        HALL_TEST(a_party_s_member_who_never_arrives_is_replaced_from_the_queue),
        HALL_TEST(a_crash_a_drop_or_new_code_costs_no_place_in_the_queue),
        HALL_TEST(a_waiter_and_a_watcher_outlast_a_server_that_refuses_connections_for_a_while),
        HALL_TEST(a_join_that_reaches_the_queue_after_its_connection_has_gone_is_dropped),
        HALL_TEST(a_death_at_any_moment_between_a_match_and_the_arrivals_keeps_it_whole),
        HALL_TEST(so_does_a_move_a_reload_or_a_restart),
        HALL_TEST(
            through_any_run_of_trouble_everyone_gets_one_seat_in_their_role_beside_their_party),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
