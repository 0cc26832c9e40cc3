/* `roomtick test` runs these, without sockets or waiting. */
#include "mygame.h"

#include <roomtick/testing.h>

static void put_on_a_gem(rt_room *room, Player *player)
{
    RT_EACH(Gem, gem, room) {
        player->x = gem->x;
        player->y = gem->y;
    }
}

RT_TEST(a_player_goes_where_they_steer_until_the_wall)
{
    rt_room *room = RT_TEST_ROOM();
    rt_seat ada = rt_test_join(room, "Ada");
    RT_TEST_INPUT(room, ada, .dx = 1);
    rt_test_wait(room, 60000);
    RT_EXPECT_EQUAL(Player_of(room, ada)->x, 584);
}

RT_TEST(the_gem_that_reaches_the_goal_wins)
{
    rt_room *room = RT_TEST_ROOM(.options = "goal=10");
    rt_seat ada = rt_test_join(room, "Ada");
    rt_seat bob = rt_test_join(room, "Bob");
    rt_test_ticks(room, 1);
    Player_of(room, ada)->score = 9;
    put_on_a_gem(room, Player_of(room, ada));
    rt_test_ticks(room, 1);

    const Won *won = RT_TEST_RECEIVE(room, bob, Won);
    RT_EXPECT(won);
    RT_EXPECT_TEXT(won->name, "Ada");
    RT_EXPECT_EQUAL(Player_of(room, ada)->score, 0);
}
