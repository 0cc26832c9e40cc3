/* Finding a room: by code, by filter, with a password, and in place of another. */
#include "join/hall.h"

#include <ctype.h>

TEST(a_code_is_found_in_any_case_on_any_worker_and_after_a_restart)
{
    open_hall((rt_sim_desc){.seed = 1}, "seats 1..16");
    hall.conditions = bad_network;
    for (int room = 0; room < WORKERS; room++) {
        const visitor *owner = SEAT(.how = RT_JOIN_NEW, .options = "level=3");
        char code[16], typed[32];
        RT_SET_TEXT(code, code_of(owner));
        assert_int_equal(strlen(code), 9);
        assert_int_equal(room_id(SEAT(.code = code)), room_id(owner));
        for (char *at = code; *at; at++)
            *at = (char)tolower(*at);
        snprintf(typed, sizeof typed, " %.4s %s\r\n", code, code + 5);
        rt_sim_restart(hall.sim, false);
        const visitor *friend = SEAT(.code = typed, .game = "");
        assert_int_equal(room_id(friend), room_id(owner));
        assert_string_equal(code_of(friend), code_of(owner));
        assert_int_equal(((const Options *)rt_client_options(friend->client))->level, 3);
    }
    assert_contains(REFUSED(UNKNOWN_ROOM, .code = "hello"), "looks like");
    assert_contains(REFUSED(UNKNOWN_ROOM, .code = "2222-2222"), "no room with that code");
    expect_all_forgotten();
}

TEST(private_locked_and_password_rooms_take_nobody_by_chance)
{
    enum { NOTHING, CRASH, MOVE, RELOAD, RESTART, END };
    open_hall((rt_sim_desc){.seed = 2}, "seats 1..8");
    const visitor *hidden = SEAT(.is_private = true);
    const visitor *guarded = SEAT(.password = "sésame");
    const visitor *locked = SEAT(0);
    order(locked, Deed_lock, 0, true);
    assert_int_equal(room_count(), 3);
    for (int trouble = NOTHING; trouble < END; trouble++) {
        if (trouble == CRASH)
            crash_all();
        for (uint32_t i = 0; trouble == MOVE && i < 3; i++)
            rt_sim_move(hall.sim, room_id(hall.visitors.items[i]), 0);
        if (trouble == RELOAD) {
            add_edition("seats 1..9");
            rt_sim_reload(hall.sim, "meet");
        }
        if (trouble == RESTART)
            rt_sim_restart(hall.sim, false);
        for (int moment = 0; moment < 2; moment++) {
            REFUSED(UNKNOWN_ROOM, .how = RT_JOIN_EXISTING);
            REFUSED(UNKNOWN_ROOM, .how = RT_JOIN_EXISTING, .filter = "players>0");
            run_ms(1000);
        }
        const visitor *peeking = SEAT(.spectate = true);
        assert_int_equal(room_id(peeking), room_id(locked));
        leave(peeking);
        assert_contains(REFUSED(FULL, .code = code_of(locked)), "locked");
        REFUSED(WRONG_PASSWORD, .room = room_id(guarded));
        REFUSED(WRONG_PASSWORD, .room = room_id(guarded), .spectate = true);
        REFUSED(WRONG_PASSWORD, .code = code_of(guarded), .password = "Sésame");
        assert_int_equal(room_id(SEAT(.code = code_of(guarded), .password = "sésame")),
                         room_id(guarded));
        assert_int_equal(room_id(SEAT(.code = code_of(hidden))), room_id(hidden));
    }
    order(locked, Deed_lock, 0, false);
    assert_int_equal(room_id(SEAT(0)), room_id(locked));
}

TEST(a_private_room_leaves_the_hint_for_public_ones_alone)
{
    open_hall((rt_sim_desc){.seed = 3}, "");
    const visitor *open = SEAT(0);
    uint32_t hint = rt_join_hint(&(rt_join){.game = "meet"});
    for (int i = 0; i < 2 * WORKERS; i++) {
        SEAT(.is_private = i % 2, .password = i % 2 ? NULL : "x");
        assert_int_equal(rt_lobby_route(hall.sim->lobby, hint),
                         rt_lobby_find_room(hall.sim->lobby, room_id(open))->route);
    }
}

TEST(a_filter_picks_the_fullest_room_that_passes)
{
    open_hall((rt_sim_desc){.seed = 4}, "");
    const visitor *rooms[] = {SEAT(.options = "mode=teams, level=2, title=Größe"),
                              SEAT(.options = "level=7, speed=2.5")};
    SEAT(.room = room_id(rooms[1]));
    order(rooms[0], Deed_round, 0, 5);
    run_ms(600);
    static const struct {
        const char *filter;
        int room;
    } cases[] = {
        {"mode=teams", 0},
        {" MODE = Teams ,\r\n", 0},
        {"mode!=teams", 1},
        {"level<=2", 0},
        {"level>2", 1},
        {"level<100", 1},
        {"level>7", -1},
        {"speed=2.5", 1},
        {"speed<1.1", 0},
        {"title=Größe", 0},
        {"title!=", 0},
        {"title=größe", -1},
        {"round>=5", 0},
        {"round<5", 1},
        {"players=1", 0},
        {"players>2", -1},
        {"bots=0, spectators=0", 1},
        {"round=5, level=7", -1},
    };
    for (size_t i = 0; i < RT_LENGTH(cases); i++) {
        const visitor *who = VISIT(.how = RT_JOIN_EXISTING, .filter = cases[i].filter);
        RUN_UNTIL(is_playing(who) || is_closed(who), 1000);
        require(room_id(who) == (cases[i].room < 0 ? 0 : room_id(rooms[cases[i].room])),
                "\"%s\" gave the wrong room", cases[i].filter);
        rt_client_leave(who->client);
        expect_close(who, cases[i].room < 0 ? RT_REASON_UNKNOWN_ROOM : RT_REASON_LEFT);
    }
}

TEST(a_room_that_is_made_for_a_filter_passes_it)
{
    open_hall((rt_sim_desc){.seed = 5}, "");
    const Options *made =
        rt_options(room_of(SEAT(.filter = "mode=teams, round<3", .options = "level=4")));
    assert_true(made->mode == Mode_teams && made->level == 4);
    assert_contains(REFUSED(UNKNOWN_ROOM, .filter = "level>5"), "would not pass");
    SEAT(.filter = "level>5", .options = "level=6");
    assert_int_equal(room_count(), 2);
    /* Those who come together are counted before they arrive. */
    for (int i = 0; i < 12; i++)
        VISIT(.filter = "level=9, players<2");
    run_ms(1000);
    assert_int_equal(room_count(), 2 + 6);
}

TEST(what_makes_no_sense_is_refused_in_words_and_makes_no_room)
{
    static const struct {
        rt_client_desc desc;
        const char *detail;
    } cases[] = {
        {{.filter = "secret=7"}, "`secret` is not an option"},
        {{.filter = "hidden=0"}, "`hidden` is not an option"},
        {{.filter = "level"}, "write the filter like"},
        {{.filter = "level=>2"}, "write the filter like"},
        {{.filter = "level=12"}, "in the filter, `level`"},
        {{.filter = "mode=duo"}, "in the filter, `mode`"},
        {{.filter = "players<many"}, "takes a number"},
        {{.options = "secret=1"}, "secret"},
        {{.roles = "runner, hunteer"}, "no such role"},
        {{.how = RT_JOIN_QUEUE, .roles = "cook"}, "no such role"},
        {{.how = RT_JOIN_QUEUE, .options = "level=10"}, "level"},
        {{.how = RT_JOIN_QUEUE, .password = "x"}, "the queue chooses"},
        {{.how = RT_JOIN_QUEUE, .is_private = true}, "the queue chooses"},
        {{.how = RT_JOIN_QUEUE, .filter = "level=1"}, "the queue chooses"},
        {{.how = RT_JOIN_QUEUE, .spectate = true}, "do not queue"},
        {{.how = RT_JOIN_QUEUE, .party = "us"}, "a size of 2"},
        {{.how = RT_JOIN_QUEUE, .party_size = 2}, "needs a name"},
        {{.how = RT_JOIN_QUEUE, .party = "us", .party_size = 5}, "larger than any team"},
        {{.party = "us", .party_size = 2}, "for the queue"},
        {{.how = RT_JOIN_NEW, .code = "2222-2222"}, "cannot be chosen"},
        {{.how = RT_WATCH_ROOMS, .filter = "level=1"}, "all the public rooms"},
    };
    open_hall((rt_sim_desc){.seed = 6}, "match 1 hunter vs 4 runner");
    for (size_t i = 0; i < RT_LENGTH(cases); i++)
        assert_contains(expect_refusal(cases[i].desc, RT_REASON_REJECTED), cases[i].detail);
    assert_int_equal(room_count() + hall.sim->lobby->lines.count, 0);
    open_hall((rt_sim_desc){.seed = 6}, "seats 1..4\nlasting 1s");
    assert_contains(REFUSED(REJECTED, .how = RT_JOIN_QUEUE), "lasting");
    assert_contains(REFUSED(REJECTED, .is_private = true), "lasting");
}

TEST(a_role_is_kept_without_the_queue_too)
{
    open_hall((rt_sim_desc){.seed = 7}, "match 1 hunter vs 4 runner");
    for (int i = 0; i < 10; i++)
        VISIT(.roles = i % 5 == 3 ? "Hunter" : "runner");
    run_ms(1000);
    assert_int_equal(room_count(), 2);
    for (uint32_t i = 0; i < 10; i++)
        assert_int_equal(team_of(hall.visitors.items[i]), i % 5 != 3);
    const visitor *hunter = hall.visitors.items[3];
    leave(hall.visitors.items[0]);
    assert_contains(REFUSED(FULL, .room = room_id(hall.visitors.items[0]), .roles = "hunter"),
                    "role");
    assert_int_not_equal(room_id(SEAT(.roles = "hunter")), room_id(hunter));
    assert_int_equal(room_count(), 3);
}

static visitor *change(const visitor *old, rt_client_desc desc)
{
    desc.instead_of = rt_client_ticket(old->client);
    desc.token = token_of(old);
    return visit(desc);
}

TEST(changing_rooms_leaves_no_ghost_even_if_the_old_connection_is_dead)
{
    enum { ALIVE, DEAD, MOVING, END };
    for (int old_one = ALIVE; old_one < END; old_one++) {
        open_hall((rt_sim_desc){.seed = 8}, "");
        hall.conditions = bad_network;
        const visitor *staying = SEAT(0);
        const visitor *old = SEAT(0);
        cut_off(old, old_one != ALIVE);
        const visitor *next = change(old, (rt_client_desc){0});
        for (int moves = 0; old_one == MOVING && moves < 20; moves++)
            rt_sim_move(hall.sim, room_id(old), 0);
        expect_seat(next);
        assert_int_not_equal(room_id(next), room_id(old));
        assert_int_equal(seats_of(player_of(old)), 1);
        assert_int_equal(rt_seat_count(room_of(staying)), 1);
        if (old_one == ALIVE)
            assert_contains(expect_close(old, RT_REASON_LEFT), "another room");
    }
}

TEST(nor_when_either_worker_dies_at_any_moment_of_the_change)
{
    for (uint32_t trial = 0; trial < 48; trial++) {
        open_hall((rt_sim_desc){.seed = trial, .workers = 2}, "");
        const visitor *staying = SEAT(0);
        const visitor *old = SEAT(0);
        cut_off(old, true);
        hall.sim->workers[1 + trial % 2].outputs_to_live = 1 + trial / 4;
        const visitor *next =
            change(old, (rt_client_desc){.transport = RT_TRANSPORT_UDP + trial / 2 % 2});
        expect_seat(next);
        run_ms(300);
        require(seats_of(player_of(old)) == 1, "trial %u left a ghost", trial);
        assert_int_equal(rt_seat_count(room_of(staying)), 1);
    }
}

TEST(a_change_that_fails_or_still_waits_keeps_the_old_seat)
{
    open_hall((rt_sim_desc){.seed = 9}, "seats 2");
    const visitor *old = SEAT(0);
    const visitor *guarded = SEAT(.password = "x");
    expect_close(change(old, (rt_client_desc){.code = code_of(guarded)}), RT_REASON_WRONG_PASSWORD);
    expect_close(change(old, (rt_client_desc){.code = "2222-2222"}), RT_REASON_UNKNOWN_ROOM);
    expect_close(change(old, (rt_client_desc){.name = "Mallory"}), RT_REASON_REJECTED);
    SEAT(.code = code_of(guarded), .password = "x");
    expect_close(change(old, (rt_client_desc){.code = code_of(guarded), .password = "x"}),
                 RT_REASON_FULL);
    const visitor *queued = change(old, (rt_client_desc){.how = RT_JOIN_QUEUE});
    run_ms(30000);
    assert_true(is_playing(old) && is_waiting(queued));
    SEAT(.how = RT_JOIN_QUEUE);
    expect_seat(queued);
    expect_close(old, RT_REASON_LEFT);
    assert_int_equal(seats_of(player_of(old)), 1);
    expect_all_forgotten();
}

TEST(a_goodbye_that_meets_a_move_or_a_crash_is_said_again)
{
    for (int trial = 0; trial < 4; trial++) {
        open_hall((rt_sim_desc){.seed = 12}, "");
        const visitor *staying = SEAT(0);
        const visitor *leaver =
            SEAT(.transport = RT_TRANSPORT_UDP + trial % 2, .conditions.rtt_ms = 100);
        rt_client_leave(leaver->client);
        run_ms(10);
        if (trial / 2)
            crash_all();
        else
            rt_sim_move(hall.sim, room_id(leaver), 0);
        expect_close(leaver, RT_REASON_LEFT);
        assert_int_equal(rt_seat_count(room_of(staying)), 1);
    }
}

TEST(what_a_spectator_was_granted_seats_no_player)
{
    open_hall((rt_sim_desc){.seed = 10}, "seats 1..4");
    const visitor *matched = SEAT(.how = RT_JOIN_QUEUE);
    const visitor *peeking = SEAT(.room = room_id(matched), .spectate = true);
    leave(peeking);
    const visitor *player = VISIT(.room = room_id(matched));
    player->client->join.nonce = peeking->client->join.nonce;
    assert_contains(expect_close(player, RT_REASON_FULL), "queue");
}

TEST(a_room_whose_first_join_fails_does_not_linger)
{
    open_hall((rt_sim_desc){.seed = 11, .workers = 1}, "");
    rt_lobby *lobby = hall.sim->lobby;
    rt_booking *booking = rt_booking_for(lobby, 77);
    const rt_edition *newest = rt_lobby_game(lobby, 0);
    rt_book(
        lobby, booking,
        rt_open_room(lobby, newest, newest->options, (rt_charter){.id = rt_draw_room_id(lobby)}, 1),
        false, RT_NO_TEAM);
    run_ms(100);
    assert_int_equal(room_count(), 1);
    rt_note_crashed_join(lobby, 77);
    run_ms(100);
    assert_int_equal(room_count(), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        HALL_TEST(a_code_is_found_in_any_case_on_any_worker_and_after_a_restart),
        HALL_TEST(private_locked_and_password_rooms_take_nobody_by_chance),
        HALL_TEST(a_private_room_leaves_the_hint_for_public_ones_alone),
        HALL_TEST(a_filter_picks_the_fullest_room_that_passes),
        HALL_TEST(a_room_that_is_made_for_a_filter_passes_it),
        HALL_TEST(what_makes_no_sense_is_refused_in_words_and_makes_no_room),
        HALL_TEST(a_role_is_kept_without_the_queue_too),
        HALL_TEST(changing_rooms_leaves_no_ghost_even_if_the_old_connection_is_dead),
        HALL_TEST(nor_when_either_worker_dies_at_any_moment_of_the_change),
        HALL_TEST(a_change_that_fails_or_still_waits_keeps_the_old_seat),
        HALL_TEST(a_goodbye_that_meets_a_move_or_a_crash_is_said_again),
        HALL_TEST(what_a_spectator_was_granted_seats_no_player),
        HALL_TEST(a_room_whose_first_join_fails_does_not_linger),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
