/* `roomtick test` runs these, without sockets or waiting. They play the pages' part, and check what
 * the schema allows them. */
#include "mygame.h"

#include <roomtick/testing.h>

RT_TEST(a_note_must_be_taken_before_it_is_moved)
{
    rt_room *room = RT_TEST_ROOM();
    rt_seat ada = rt_test_join(room, "Ada");
    rt_seat bob = rt_test_join(room, "Bob");
    const Note *note = RT_TEST_SPAWN(room, ada, Note, .x = 10, .text = "Hello");
    Note moved = *note;
    moved.x = 50;
    RT_EXPECT(!rt_test_write(room, bob, note, &moved));

    RT_EXPECT(rt_test_take(room, bob, note));
    RT_EXPECT(rt_test_write(room, bob, note, &moved));
    RT_EXPECT_EQUAL(note->x, 50);
}

RT_TEST(notes_stay_when_their_writer_leaves_and_cursors_go)
{
    rt_room *room = RT_TEST_ROOM();
    rt_seat ada = rt_test_join(room, "Ada");
    rt_test_join(room, "Bob");
    RT_TEST_SPAWN(room, ada, Cursor, .name = "Ada");
    RT_TEST_SPAWN(room, ada, Note, .text = "Goodbye");
    rt_test_leave(room, ada);
    RT_EXPECT_EQUAL(Note_count(room), 1);
    RT_EXPECT_EQUAL(Cursor_count(room), 0);
}
