/* Runs a replay's events through the game's rules, in this process. */
#ifndef RT_REPLAY_PLAYBACK_H
#define RT_REPLAY_PLAYBACK_H

#include "replay/replay.h"

/* Set the first members, and then seek; the rest start as zero. */
typedef struct rt_playback {
    const rt_replay *replay;
    rt_rules *const *rules; /* one for each of the replay's codes */
    rt_room_hooks hooks;
    bool verifies; /* compares each hash, and runs an event that is known to fail too */

    rt_room *room;           /* replaced by a seek, and where the recording jumps */
    uint32_t restores;       /* how often that has happened */
    uint64_t events, hashes; /* run, and compared */
    uint32_t agreed_tick;    /* the last at which the room was known to be right */
    bool failed;             /* `error` says why */
    rt_error error;

    rt_reel reel;
    rt_reader journal;
    uint32_t keyframe; /* the last that was passed */
} rt_playback;

/* Gives the next event without running it, though the room may jump to get there. False at the end,
 * or on failure. */
bool rt_playback_peek(rt_playback *playback, rt_event *event);
bool rt_playback_step(rt_playback *playback);

/* Goes to the moment that the tick has run. Of a tick that was rolled back, that is its last run.
 * If the tick is not in the replay, goes to the next that is, or to the end. False on failure. */
bool rt_playback_seek(rt_playback *playback, uint32_t tick);
/* Goes to the first keyframe. */
bool rt_playback_rewind(rt_playback *playback);

void rt_playback_free(rt_playback *playback);

#endif
