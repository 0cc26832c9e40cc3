/* `roomtick test` runs these, without sockets or waiting. */
#include "mygame.h"

#include <roomtick/testing.h>

RT_TEST(four_in_a_column_win_and_the_loser_starts_the_next_round)
{
    rt_room *room = RT_TEST_ROOM();
    rt_seat ada = rt_test_join(room, "Ada");
    rt_seat bob = rt_test_join(room, "Bob");
    for (int i = 0; i < 3; i++) {
        RT_EXPECT(RT_TEST_SEND(room, ada, Drop, .column = 0));
        RT_EXPECT(RT_TEST_SEND(room, bob, Drop, .column = 1));
    }
    RT_TEST_SEND(room, ada, Drop, .column = 0);
    RT_EXPECT_EQUAL(State_of(room)->phase, Phase_won);
    RT_EXPECT_EQUAL(Player_of(room, ada)->wins, 1);

    rt_test_wait(room, 3000);
    RT_EXPECT_EQUAL(Disc_count(room), 0);
    RT_EXPECT_EQUAL(State_of(room)->turn, bob);
}

RT_TEST(a_player_waits_for_the_bot)
{
    rt_room *room = RT_TEST_ROOM();
    rt_seat ada = rt_test_join(room, "Ada");
    RT_TEST_SEND(room, ada, Drop, .column = 3);
    RT_EXPECT(!RT_TEST_SEND(room, ada, Drop, .column = 3));
    RT_EXPECT_TEXT(rt_test_refusal(room), "It is not your turn.");

    rt_test_wait(room, 1000);
    RT_EXPECT_EQUAL(Disc_count(room), 2);
    RT_EXPECT(RT_TEST_SEND(room, ada, Drop, .column = 3));
}
