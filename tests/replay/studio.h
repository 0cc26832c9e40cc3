/* Plays a room of any game at random, and hands its segments to a recorder as a server would. */
#ifndef RT_TESTS_REPLAY_STUDIO_H
#define RT_TESTS_REPLAY_STUDIO_H

#include "replay/recorder.h"
#include "room/room.h"

typedef struct studio {
    rt_room *room;
    rt_recorder *recorder; /* while NULL, segments are lost */
    uint64_t id, code, random;
} studio;

rt_image studio_image(const studio *set);
/* Records the segment so far, and starts the next. */
void studio_cut(studio *set);
void studio_join(studio *set, const char *name);
/* Sends the game's first message, which must be one of text. */
void studio_say(studio *set, const char *word, bool dropped);
/* Each field of each person's input changes on one tick in ten. Without a tick, a step is 100 ms in
 * which the first person says something. */
void studio_play(studio *set, uint32_t steps);
/* Records the room to its end, and destroys it. */
void studio_end(studio *set);

#endif
