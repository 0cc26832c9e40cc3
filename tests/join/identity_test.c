/* Who a visitor is, and who is kept out. */
#include "join/hall.h"

#include <jwt.h>

#define SECRET "0123456789abcdefghijklmnopqrstuv"

static rt_jwt_verifier *verifier;

/* Good until the next call. A NULL secret leaves it unsigned. */
static const char *vouch(const char *subject, const char *audience, long seconds,
                         const char *secret)
{
    static char token[1024];
    jwt_t *claims;
    assert_int_equal(jwt_new(&claims), 0);
    jwt_add_grant(claims, "sub", subject);
    jwt_add_grant(claims, "aud", audience);
    jwt_add_grant(claims, "name", "Åsa");
    jwt_add_grant_int(claims, "exp",
                      (long)(RT_SIM_UNIX_MS / 1000 + hall.sim->now_us / 1000000) + seconds);
    if (secret)
        jwt_set_alg(claims, JWT_ALG_HS256, (const uint8_t *)secret, (int)strlen(secret));
    char *text = jwt_encode_str(claims);
    RT_SET_TEXT(token, text);
    free(text);
    jwt_free(claims);
    return token;
}

TEST(a_guest_s_token_gives_the_same_player_later_and_after_a_restart)
{
    open_hall((rt_sim_desc){.seed = 1}, "");
    hall.conditions = bad_network;
    const visitor *first = SEAT(0);
    assert_int_equal(strncmp(player_of(first), "guest:", 6), 0);
    assert_int_equal(strlen(token_of(first)), RT_GUEST_SECRET_BYTES);
    assert_string_equal(rt_player(room_of(first), rt_client_seat(first->client)), player_of(first));
    assert_string_not_equal(player_of(SEAT(0)), player_of(first));
    leave(first);
    for (int rolls_back = 0; rolls_back < 2; rolls_back++) {
        const visitor *again = SEAT(.token = token_of(first));
        assert_string_equal(player_of(again), player_of(first));
        assert_string_equal(token_of(again), token_of(first));
        rt_sim_restart(hall.sim, rolls_back);
        assert_string_not_equal(player_of(SEAT(0)), player_of(first));
    }
    char saved[128];
    snprintf(saved, sizeof saved, "\xef\xbb\xbf %s\r\n\r\n", token_of(first));
    assert_string_equal(player_of(SEAT(.token = saved)), player_of(first));
    assert_int_equal(strlen(token_of(SEAT(.token = "\xef\xbb\xbf\r\n"))), RT_GUEST_SECRET_BYTES);
    expect_all_forgotten();
}

TEST(a_guest_s_token_survives_a_death_at_any_moment_of_the_first_join)
{
    for (uint32_t outputs = 1; outputs < 40; outputs++) {
        open_hall((rt_sim_desc){.seed = outputs, .workers = 1}, "");
        hall.sim->workers[1].outputs_to_live = outputs / 2 + 1;
        const visitor *first = SEAT(.transport = RT_TRANSPORT_UDP + outputs % 2);
        assert_int_equal(seats_of(player_of(first)), 1);
        assert_string_equal(player_of(SEAT(.token = token_of(first))), player_of(first));
    }
}

TEST(a_public_id_is_neither_a_token_nor_a_ticket)
{
    open_hall((rt_sim_desc){.seed = 2}, "");
    const visitor *owner = SEAT(0);
    char changed[RT_GUEST_SECRET_BYTES + 1];
    RT_SET_TEXT(changed, token_of(owner));
    changed[3] = changed[3] == 'a' ? 'b' : 'a';
    REFUSED(UNAUTHORIZED, .token = player_of(owner));
    REFUSED(UNAUTHORIZED, .token = changed);
    assert_contains(REFUSED(UNAUTHORIZED, .token = vouch("ann", "meet", 60, SECRET)),
                    "no tokens from a backend");
    SEAT(.instead_of = player_of(owner));
    /* Even the true token gives a seat of its own. */
    assert_int_not_equal(rt_client_seat(SEAT(.token = token_of(owner))->client),
                         rt_client_seat(owner->client));
    assert_true(is_playing(owner));
}

TEST(a_backend_vouches_for_a_player_and_a_bad_token_is_refused)
{
    open_hall((rt_sim_desc){.seed = 3, .jwt = verifier, .refuses_guests = true}, "");
    for (EACH_TRANSPORT(transport)) {
        const visitor *user = SEAT(.transport = transport, .name = "Impostor",
                                   .token = vouch("42", "meet", 60, SECRET));
        assert_string_equal(player_of(user), "user:42");
        assert_string_equal(rt_seat_name(room_of(user), rt_client_seat(user->client)), "Åsa");
        /* Its seat outlasts its token. */
        run_ms(100000);
        crash_all();
        RUN_UNTIL(rt_client_get_stats(user->client).resumes > 0 && is_playing(user), 5000);
        assert_contains(REFUSED(UNAUTHORIZED, .token = token_of(user)), "expired");
    }
    assert_contains(REFUSED(UNAUTHORIZED, .token = vouch("42", "other", 60, SECRET)), "audience");
    assert_contains(REFUSED(UNAUTHORIZED, .token = vouch("42", "meet", 60, "x" SECRET)),
                    "signature");
    REFUSED(UNAUTHORIZED, .token = vouch("42", "meet", 60, NULL));
    assert_contains(REFUSED(UNAUTHORIZED, 0), "sign in");
    REFUSED(UNAUTHORIZED, .how = RT_JOIN_QUEUE);
    assert_int_equal(room_count(), 1);
}

TEST(a_token_that_expires_in_the_queue_still_gets_its_match)
{
    open_hall((rt_sim_desc){.seed = 4, .jwt = verifier}, "match 1 vs 1");
    const visitor *early = QUEUE(.token = vouch("early", "meet", 5, SECRET));
    run_ms(60000);
    crash_all();
    run_ms(20000);
    const visitor *late = SEAT(.how = RT_JOIN_QUEUE);
    expect_seat(early);
    assert_int_equal(room_id(early), room_id(late));
    assert_string_equal(player_of(early), "user:early");
}

TEST(the_rules_turn_an_applicant_away_and_no_room_is_left_for_it)
{
    open_hall((rt_sim_desc){.seed = 5}, "");
    assert_contains(REFUSED(REJECTED, .name = "Mallory"), "guest:");
    assert_int_equal(room_count(), 0);
    const visitor *turned_away = VISIT(.name = "Mallory");
    const visitor *honest = SEAT(0);
    expect_close(turned_away, RT_REASON_REJECTED);
    assert_string_equal(
        REFUSED(REJECTED, .name = "Mallory", .code = code_of(honest), .spectate = true),
        "no peeking");
    for (int i = 0; i < 3; i++)
        assert_int_equal(room_id(SEAT(0)), room_id(honest));
    assert_int_equal(rt_count(room_of(honest), Piece_TYPE), 4);
    expect_all_forgotten();
}

TEST(a_kicked_player_is_told_why_and_may_come_back)
{
    open_hall((rt_sim_desc){.seed = 6}, "");
    const visitor *judge = SEAT(0);
    const visitor *first = SEAT(0);
    order(judge, Deed_kick, rt_client_seat(first->client), 0);
    assert_string_equal(expect_close(first, RT_REASON_KICKED), "out you go");
    REFUSED(KICKED, .ticket = rt_client_ticket(first->client));
    const visitor *again = SEAT(.token = token_of(first));
    rt_lobby_kick(hall.sim->lobby, rt_lobby_find_room(hall.sim->lobby, room_id(again)),
                  rt_client_seat(again->client));
    assert_contains(expect_close(again, RT_REASON_KICKED), "operator");
}

TEST(a_ban_by_the_rules_expels_from_every_room_keeps_out_and_ends)
{
    open_hall((rt_sim_desc){.seed = 7}, "");
    const visitor *judge = SEAT(0);
    const visitor *culprit = SEAT(0);
    const char *token = token_of(culprit);
    const visitor *elsewhere = SEAT(.token = token, .how = RT_JOIN_NEW);
    const visitor *peeking = SEAT(.token = token, .room = room_id(judge), .spectate = true);
    const visitor *queued = QUEUE(.token = token);
    order(judge, Deed_ban, rt_client_seat(culprit->client), 60);
    assert_string_equal(expect_close(elsewhere, RT_REASON_BANNED), "and stay out");
    expect_close(peeking, RT_REASON_BANNED);
    assert_string_equal(expect_close(culprit, RT_REASON_BANNED), "and stay out");
    assert_true(is_closed(queued));
    expect_close(queued, RT_REASON_BANNED);
    assert_int_equal(seats_of(player_of(culprit)), 0);
    for (int restarts = 0; restarts < 2; restarts++) {
        assert_string_equal(REFUSED(BANNED, .token = token), "and stay out");
        REFUSED(BANNED, .token = token, .code = code_of(judge));
        REFUSED(BANNED, .token = token, .room = room_id(judge), .game = "", .spectate = true);
        REFUSED(BANNED, .token = token, .how = RT_JOIN_QUEUE);
        rt_sim_restart(hall.sim, false);
    }
    run_ms(60000);
    SEAT(.token = token);
}

TEST(the_operator_bans_from_one_game_or_from_all_and_lifts_it)
{
    open_hall((rt_sim_desc){.seed = 8}, "");
    const visitor *culprit = SEAT(0);
    ban(player_of(culprit), "other", 0);
    run_ms(500);
    assert_true(is_playing(culprit));
    SEAT(.token = token_of(culprit));
    ban(player_of(culprit), "", 0);
    assert_string_equal(expect_close(culprit, RT_REASON_BANNED), "by the operator");
    run_ms(86400000);
    rt_sim_restart(hall.sim, true);
    REFUSED(BANNED, .token = token_of(culprit));
    rt_store_request lift = {.verb = RT_STORE_LIFT};
    RT_SET_TEXT(lift.player, player_of(culprit));
    rt_lobby_query(hall.sim->lobby, &lift, (rt_errand){0});
    SEAT(.token = token_of(culprit));
    rt_sim_restart(hall.sim, true);
    SEAT(.token = token_of(culprit));
}

TEST(no_crash_move_or_rollback_saves_a_banned_player_s_seat)
{
    enum { CRASH, MOVE, AWAY, ROLLBACK, END };
    for (int trouble = CRASH; trouble < END; trouble++) {
        open_hall((rt_sim_desc){.seed = 9}, "seats 1..4\nlasting 1s");
        const visitor *honest = SEAT(0);
        const visitor *culprit = SEAT(0);
        run_ms(3000);
        if (trouble == MOVE) {
            rt_sim_move(hall.sim, room_id(culprit), 0);
            rt_lobby_run(hall.sim->lobby, hall.sim->now_us);
        }
        cut_off(culprit, trouble == AWAY);
        ban(player_of(culprit), "meet", 0);
        if (trouble == CRASH)
            crash_all();
        if (trouble == ROLLBACK)
            rt_sim_restart(hall.sim, true);
        run_ms(1000);
        assert_int_equal(seats_of(player_of(culprit)), 0);
        cut_off(culprit, false);
        expect_close(culprit, RT_REASON_BANNED);
        expect_seat(honest);
    }
}

TEST(names_in_any_script_arrive_whole_and_stay_text)
{
    static const char *const names[][2] = {
        {"Zoë", "Zoë"},
        {"山田太郎", "山田太郎"},
        {"مرحبا", "مرحبا"},
        {"👩‍🚀 <b>\"'\\", "👩‍🚀 <b>\"'\\"},
        {"あいうえおかきくけこさ", "あいうえおかきくけこ"},
        {"a\r\nb\x1b[2J", "a??b?[2J"},
        {"cut\xff here", "cut"},
    };
    open_hall((rt_sim_desc){.seed = 10}, "");
    for (size_t i = 0; i < RT_LENGTH(names); i++) {
        const visitor *who = SEAT(.name = names[i][0]);
        assert_string_equal(Piece_mine(who->client)->name, names[i][1]);
    }
}

int main(void)
{
    verifier =
        rt_jwt_verifier_create(&(rt_jwt_desc){rt_bytes_of_text(SECRET), .audience = "meet"}, NULL);
    const struct CMUnitTest tests[] = {
        HALL_TEST(a_guest_s_token_gives_the_same_player_later_and_after_a_restart),
        HALL_TEST(a_guest_s_token_survives_a_death_at_any_moment_of_the_first_join),
        HALL_TEST(a_public_id_is_neither_a_token_nor_a_ticket),
        HALL_TEST(a_backend_vouches_for_a_player_and_a_bad_token_is_refused),
        HALL_TEST(a_token_that_expires_in_the_queue_still_gets_its_match),
        HALL_TEST(the_rules_turn_an_applicant_away_and_no_room_is_left_for_it),
        HALL_TEST(a_kicked_player_is_told_why_and_may_come_back),
        HALL_TEST(a_ban_by_the_rules_expels_from_every_room_keeps_out_and_ends),
        HALL_TEST(the_operator_bans_from_one_game_or_from_all_and_lifts_it),
        HALL_TEST(no_crash_move_or_rollback_saves_a_banned_player_s_seat),
        HALL_TEST(names_in_any_script_arrive_whole_and_stay_text),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    rt_jwt_verifier_destroy(verifier);
    return failures;
}
