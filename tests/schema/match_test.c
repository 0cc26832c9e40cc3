/* The settings for what surrounds a match: `match`, `ready`, `leaderboard` and `listed`. */
#include "schema/compat.h"
#include "schema/schemas.h"

TEST(a_match_sets_the_seats_and_the_teams)
{
    rt_schema *schema = parse_game("match 1 hunter vs 4 runner, bots after 20s, backfill");
    assert_true(schema->min_seats == 5 && schema->max_seats == 5 && schema->teams == 2);
    assert_true(schema->backfill && schema->bots_after_s == 20 && schema->team_plans[1].size == 4);
    assert_string_equal(schema->team_plans[0].role, "hunter");
    rt_schema_destroy(schema);
    schema = parse_game("match 2 vs 2 vs 2\nseats 3..6\nteams 3");
    assert_true(schema->min_seats == 3 && schema->planned_teams == 3 && !schema->backfill);
    rt_schema_destroy(schema);
    schema = parse_game("seats 2..8\nmatch backfill");
    assert_true(schema->max_seats == 8 && schema->teams == 0 && schema->backfill);
    rt_schema_destroy(schema);
}

TEST(ready_declares_its_types_after_those_of_the_game)
{
    rt_schema *schema = parse_game("ready 5s\nseats 6\nentity Pawn max 1 {}");
    assert_true(schema->countdown_s == 5 && schema->loading_s == 10);
    assert_int_equal(rt_find_entity_type(schema, "Lobby"), 1);
    assert_int_equal(schema->entities.items[rt_find_entity_type(schema, "Member")].max, 6);
    assert_true(rt_find_message_type(schema, "Loaded") == 1 && schema->messages.count == 2);
    assert_null(strstr(schema->text, "Lobby"));
    rt_schema_destroy(schema);
    for (int teams = 0; teams < 2; teams++) {
        schema =
            parse_game(teams ? "struct LOADOUT { hat: bool }\nready 1s, wait 2s\nteams 2"
                             : "struct Loadout { hat: bool }\nready 1s, wait 2s # no line end");
        assert_true(rt_find_message_type(schema, "Choose") == 2 && schema->loading_s == 2);
        assert_int_equal(leaf_of(schema->entities.items[1].record, "loadout.hat")->audience,
                         teams ? RT_AUDIENCE_TEAM : RT_AUDIENCE_ALL);
        rt_schema_destroy(schema);
    }
    rt_schema_destroy(parse_game("entity Lobby max 1 {}\nenum Loadout { a }"));
}

TEST(a_leaderboard_has_a_policy_an_order_and_a_span)
{
    rt_schema *schema = parse_game("leaderboard Survival\nleaderboard laps weekly lowest sum");
    const rt_leaderboard_type *plain = rt_find_leaderboard(schema, "SURVIVAL");
    const rt_leaderboard_type *laps = rt_find_leaderboard(schema, "laps");
    assert_string_equal(plain->name, "survival");
    assert_true(plain->policy == RT_BOARD_BEST && !plain->lowest_first && plain->span == 0);
    assert_true(laps->policy == RT_BOARD_SUM && laps->lowest_first &&
                laps->span == RT_BOARD_WEEKLY);
    rt_schema_destroy(schema);
}

TEST(every_mistake_is_refused_where_it_stands)
{
    static const char *const cases[][2] = {
        {"match $0 vs 4", ""},
        {"match 1 vs$\n", ""},
        {"match$\n", ""},
        {"match 5 vs 5 $backfill", "the name of a role"},
        {"match 1 vs 2$bots", "the name of a role"},
        {"match 5 vs 5, $refill", ""},
        {"match 5 vs 5, bots after 20$\n", ""},
        {"$match 1 vs 4\nseats 4", "5 places in 2 teams"},
        {"teams 3\n$match 1 vs 4", "5 places in 2 teams"},
        {"$match 4096 vs 1", "at most 4096 seats"},
        {"asset map\nasset $MAP", "declared twice"},
        {"asset map\n$options { map: bool }", "both an option and an asset"},
        {"message A from client number 1 {}\nmessage B from client number $1 {}", "this number"},
        {"message A from server number $65536 {}", ""},
        {"request A $number 1 {} reply {}", "does not belong"},
        {"ready $0s", ""},
        {"ready 5$ms", ""},
        {"ready 5s $wait 9s", "does not belong"},
        {"tick none\n$ready 5s", "needs a tick"},
        {"ready 5s\n$ready 6s", "set twice"},
        {"ready 5s\nentity $Lobby max 1 {}", "`ready` declares `Lobby`"},
        {"struct $MEMBER { a: bool }\nready 5s", "`ready` declares `Member`"},
        {"ready 5s\nenum $Stage { a }", "`ready` declares `Stage`"},
        {"ready 5s\nmessage $Ready from client {}", "`ready` declares `Ready`"},
        {"ready 5s\nrequest $Loaded {} reply {}", "`ready` declares `Loaded`"},
        {"ready 5s\nmessage $Choose from client {}", "`ready` declares `Choose`"},
        {"ready 5s\nenum $Loadout { a }", "the struct that each player chooses"},
        {"ready 5s\nentity $Loadout max 1 {}", "the struct that each player chooses"},
        {"ready 5s\nstate { hp: $int }", "no range"},
        {"leaderboard$\n", ""},
        {"leaderboard a\nleaderboard $A", "declared twice"},
        {"leaderboard a $monthly", "does not belong"},
        {"leaderboard a best $sum", "one of best, latest and sum"},
        {"leaderboard a daily $weekly", "one of daily and weekly"},
        {"state { a: bool listed $server }", "anyone can read"},
        {"entity E max 1 { a: bool owner $listed }", "anyone can read"},
        {"message M from server { a: bool $listed }", "no meaning here"},
    };
    for (size_t i = 0; i < RT_LENGTH(cases); i++) {
        rt_writer text = {0};
        assert_refused(append(&text, "game g\n%s", cases[i][0]), cases[i][1]);
        free(text.data);
    }
}

static void fail_on_breakage(void *context, const char *sentence)
{
    (void)context;
    fail_msg("%s", sentence);
}

TEST(the_way_a_file_is_saved_changes_nothing)
{
    rt_schema *clean =
        parse("game g\nmatch 1 a vs 2 b, backfill\nready 5s, wait 9s\nleaderboard top sum");
    static const char *const variants[] = {
        "\xef\xbb\xbfgame g\r\n\r\nmatch\t1 a vs 2 b ,backfill \r\nready 5 s,wait "
        "9s\r\nleaderboard top sum\r\n",
        "game g\rmatch 1 a vs 2 b, backfill # c\rready 5s, wait 9s\rleaderboard top sum # c",
        "GAME G\nMatch 1 a VS 2 b, Backfill\nREADY 5S, Wait 9S\nLeaderboard Top SUM",
    };
    for (size_t i = 0; i < RT_LENGTH(variants); i++) {
        rt_schema *schema = parse(variants[i]);
        assert_true(schema->backfill && schema->loading_s == 9 && schema->entities.count == 2);
        assert_string_equal(schema->leaderboards.items[0].name, "top");
        assert_int_equal(schema->leaderboards.items[0].policy, RT_BOARD_SUM);
        rt_schema_breakages(schema, clean, fail_on_breakage, NULL);
        rt_schema_destroy(schema);
    }
    rt_schema_destroy(clean);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_match_sets_the_seats_and_the_teams),
        cmocka_unit_test(ready_declares_its_types_after_those_of_the_game),
        cmocka_unit_test(a_leaderboard_has_a_policy_an_order_and_a_span),
        cmocka_unit_test(every_mistake_is_refused_where_it_stands),
        cmocka_unit_test(the_way_a_file_is_saved_changes_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
