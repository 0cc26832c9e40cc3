/* A simulation of the probe game, and players who note all that happens to them. */
#ifndef RT_TESTS_HOST_WORLD_H
#define RT_TESTS_HOST_WORLD_H

#include "base/loops.h"
#include "client/core.h"
#include "probe.h"
#include "server/hosting.h"
#include "server/sim.h"

enum { MAX_PLAYERS = 64, MAX_CODES = 4, MORE_SCHEMA_BYTES = 64, MIB = 1 << 20 };
typedef enum pace { TICKED, TICKLESS } pace;

typedef struct player {
    rt_sim_client *sim;
    rt_client *client;
    uint32_t ups;                     /* sent */
    uint32_t downs, downloads, blops; /* received; a Down out of turn fails the test */
    uint32_t rollbacks; /* by the last Down; each lets the Ups skip and the Downs jump once */
    uint32_t replies, reply_number, quotient;
    uint32_t refusals, refused_number;
    rt_reason refusal;
    char refusal_detail[RT_MAX_DETAIL_BYTES + 1];
    uint64_t trace; /* of every callback and its time */
} player;

typedef struct later_code {
    rt_game game;
    char schema[sizeof PROBE_SCHEMA + MORE_SCHEMA_BYTES + MORE_SCHEMA_BYTES];
} later_code;

typedef struct simulated_world {
    rt_sim *sim;
    rt_game game;
    char schema[sizeof PROBE_SCHEMA + MORE_SCHEMA_BYTES];
    later_code codes[MAX_CODES];
    uint32_t code_count;
    player players[MAX_PLAYERS];

    /* What the rules have seen, counting again what a recovery runs again. An Up out of turn or a
     * spoilt Upload fails the test. */
    uint32_t joins, leaves, aways, backs, uploads, blips, says, secret;
    rt_reason leave_reason;
} simulated_world;

extern simulated_world world;
extern const rt_conditions awful_network;

/* Ends the last world, if there is one. */
void start_world(uint64_t seed, pace pace);
void start_node(uint64_t seed, pace pace, uint32_t workers, const char *more_schema);
/* Becomes the code of new rooms. NULL keeps the rules. */
void add_code(const char *more_schema, const Rules *rules);
int end_world(void **state);
#define WORLD_TEST(name) cmocka_unit_test_teardown(name, end_world)

/* The head of a `for` loop. */
#define EACH_PACE(name) \
    pace name = TICKED; \
    (name) <= TICKLESS; \
    (name)++

void run_ms(uint64_t duration_ms);

/* The first only starts to join; the second runs until the player plays. */
player *add_player(rt_client_desc desc);
player *seat_player(rt_client_desc desc);
bool is_playing(const player *who);
/* Runs until the client has closed, and gives the detail. */
const char *expect_close(const player *who, rt_reason reason);

void send_up(player *who);
void upload(const player *who, uint32_t size);
void order(const player *who, Deed deed, int32_t amount);
/* Runs until the rules have every Up, and the player every Down that was sent by then. */
void expect_all_delivered(const player *who);

rt_room *room_of(const player *who);
Pawn *pawn_of(const player *who);
uint32_t route_of(const player *who);
rt_peer *peer_of(const player *who);
rt_client_stats stats_of(const player *who);

/* Filters for the simulation. */
bool lose_all(rt_sim_client *client, bool to_server, rt_bytes bytes);
bool lose_first_players(rt_sim_client *client, bool to_server, rt_bytes bytes);

#endif
