/* One simulated match at a time, whose clients run like games at 60 frames a second. */
#ifndef RT_TESTS_CLIENT_STAGE_H
#define RT_TESTS_CLIENT_STAGE_H

#include "base/random.h"
#include "base/testing.h"
#include "client/core.h"
#include "server/hosting.h"
#include "server/sim.h"

#include <math.h>

/* A little off 1/60 s, so that frames meet ticks at every phase. */
enum { FRAME_US = 16700, FRAMES_PER_S = 60 };
enum { SCHEMA_BYTES = 4096 };
enum { SHIP_SPEED = 300, SHOT_SPEED = 500, TARGET_SPEED = 600 };

extern const rt_game duel_game, later_duel_game;

typedef enum news_kind {
    NEWS_SPAWN,
    NEWS_DESPAWN,
    NEWS_CONFIRM,
    NEWS_CHANGE,
    NEWS_STATE,
} news_kind;

/* A callback that a client has had. For a confirmation, `fields` is the id that it had before. */
typedef struct news {
    const rt_client *client;
    news_kind kind;
    uint32_t type;
    rt_id id;
    uint64_t fields;
} news;

typedef struct stage_state {
    rt_sim *sim;
    rt_transport transport; /* of the test's group */
    rt_game game;
    uint64_t random;
    RT_ARRAY(news) news;
    void (*each_tick)(rt_room *room); /* these two run in the game's `tick` */
    void (*next_tick)(rt_room *room);
} stage_state;

extern stage_state stage;

/* Ends the last match. Unless it is NULL, `from` in the game's schema is replaced by `to`. */
void stage_open(const rt_game *game, uint64_t seed, const char *from, const char *to);
void stage_open_with_workers(const rt_game *game, uint64_t seed, uint32_t workers);
/* The game with that replacement, whose text is put in `schema`. */
rt_game stage_edit(const rt_game *game, char schema[SCHEMA_BYTES], const char *from,
                   const char *to);
/* With the stage's transport, and callbacks that fill `news`. */
rt_sim_client *stage_connect(rt_client_desc desc);
/* A predicting player of the stage's game, once it plays. */
rt_sim_client *stage_join(rt_conditions conditions);
void stage_await_play(const rt_sim_client *player);
void stage_frames(uint32_t count);
/* The clients go on, and the host neither reads nor ticks. */
void stage_stall_server(uint32_t frames);
void stage_tick(rt_room *room);

rt_room *stage_room(void);
rt_peer *stage_peer(const rt_sim_client *player);
uint32_t stage_count(const rt_sim_client *player, news_kind kind, uint32_t type);
/* Fails unless there is exactly one such. */
news stage_only(const rt_sim_client *player, news_kind kind, uint32_t type);

/* Runs the tests over UDP and then over WebSocket. */
int stage_run(const struct CMUnitTest *tests, size_t count);

static inline bool over_udp(void)
{
    return stage.transport == RT_TRANSPORT_UDP;
}

static inline rt_client_stats stats_of(const rt_sim_client *player)
{
    return rt_client_get_stats(player->client);
}

#define require_between(value, low, high)                                                       \
    do {                                                                                        \
        double found_ = (value);                                                                \
        require(found_ >= (low) && found_ <= (high), "%s is %g, not in %g..%g", #value, found_, \
                (double)(low), (double)(high));                                                 \
    } while (0)

#endif
