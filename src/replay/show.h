/* A replay as clients see it: a room that they join as usual, and in which they can do nothing.
 * No I/O, and no clock.
 *
 * Clients cannot follow a tick that stops or goes back, so frames have a steady tick of their own.
 * A pause repeats the state, a seek is a first frame, and a speed above 1 puts several of the
 * room's ticks in one frame. Below 1 the show's clock is slowed, and clients must slow theirs
 * alike. */
#ifndef RT_REPLAY_SHOW_H
#define RT_REPLAY_SHOW_H

#include "link/link.h"
#include "replay/playback.h"

#include <jansson.h>

typedef struct rt_show rt_show;
typedef struct rt_watcher rt_watcher;

/* Borrows both. It starts at the first tick, and plays whenever somebody watches. */
rt_show *rt_show_create(const rt_replay *replay, rt_rules *const *rules, rt_error *error);
/* After its watchers. */
void rt_show_destroy(rt_show *show);

/* Says that time has passed, and gives how many microseconds may pass before the next call. */
uint64_t rt_show_advance(rt_show *show, uint64_t elapsed_us);

/* Takes any of {tick, playing, speed, seat}; anything else in it is ignored. A speed is 0.25, 0.5,
 * 1, 2, 4 or 8. The seat is the one through which later watchers see; -1 sees every entity. */
void rt_show_command(rt_show *show, const json_t *command);
/* web/replay/controls.js has its members. */
json_t *rt_show_status(const rt_show *show);

rt_watcher *rt_watcher_create(rt_show *show);
void rt_watcher_destroy(rt_watcher *watcher);
/* Takes a piece of the client's stream. False once the connection should be closed. */
bool rt_watcher_receive(rt_watcher *watcher, rt_bytes bytes);
/* What to send next, at most one WebSocket message. Say how much went with rt_watcher_sent. */
rt_bytes rt_watcher_pending(rt_watcher *watcher);
void rt_watcher_sent(rt_watcher *watcher, size_t size);

#endif
