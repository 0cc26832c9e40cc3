/* A simulated node that runs the game `meet`, and visitors who note what the lobby tells them. */
#ifndef RT_TESTS_JOIN_HALL_H
#define RT_TESTS_JOIN_HALL_H

#include "base/loops.h"
#include "base/random.h"
#include "client/core.h"
#include "lobby/question.h"
#include "meet.h"
#include "server/sim.h"

#include <stdio.h>

enum { WORKERS = 3, MOST_EDITIONS = 8, SETTINGS_BYTES = 256, MOST_SHOWN = 64, JSON_BYTES = 400 };

typedef struct shown_room {
    rt_room_info info;
    char json[JSON_BYTES];
} shown_room;

typedef struct visitor {
    rt_sim_client *sim;
    rt_client *client;
    uint32_t people; /* in the queue, as last told */
    uint32_t lists, shown_count;
    shown_room *shown; /* the last list */
} visitor;

typedef struct edition {
    rt_game game;
    char schema[sizeof MEET_SCHEMA + SETTINGS_BYTES];
} edition;

typedef struct simulated_hall {
    rt_sim *sim;
    edition editions[MOST_EDITIONS];
    uint32_t edition_count;
    RT_ARRAY(visitor *) visitors;
    /* For visitors whose desc gives none. Without a transport, they take turns. */
    rt_conditions conditions;
    uint32_t network;
} simulated_hall;

extern simulated_hall hall;
extern const rt_conditions bad_network;

/* Ends the last one, if there is one. `settings` stand in place of the schema's `seats`. */
void open_hall(rt_sim_desc desc, const char *settings);
/* Becomes the code of new rooms. One with `ready` has no rules. */
void add_edition(const char *settings);
int close_hall(void **state);
#define HALL_TEST(name) cmocka_unit_test_teardown(name, close_hall)

/* The head of a `for` loop. */
#define EACH_ROUTE(name)              \
    uint32_t name = 1;                \
    (name) <= hall.sim->desc.workers; \
    (name)++

void run_ms(uint64_t duration_ms);

/* The first only starts to join. The others run until it plays; waits; or is refused, and give the
 * detail. The rules turn away whoever is called Mallory. */
visitor *visit(rt_client_desc desc);
visitor *seat(rt_client_desc desc);
visitor *wait_in_lobby(rt_client_desc desc);
const char *expect_refusal(rt_client_desc desc, rt_reason reason);
#define VISIT(...) visit((rt_client_desc){__VA_ARGS__})
#define SEAT(...) seat((rt_client_desc){__VA_ARGS__})
#define QUEUE(...) wait_in_lobby((rt_client_desc){.how = RT_JOIN_QUEUE, __VA_ARGS__})
#define WATCH(...) wait_in_lobby((rt_client_desc){.how = RT_WATCH_ROOMS, __VA_ARGS__})
#define REFUSED(reason, ...) expect_refusal((rt_client_desc){__VA_ARGS__}, RT_REASON_##reason)

bool is_playing(const visitor *who);
bool is_waiting(const visitor *who);
bool is_closed(const visitor *who);
void expect_seat(const visitor *who);
const char *expect_close(const visitor *who, rt_reason reason);
void leave(const visitor *who);
/* Runs until the rules have it. */
void order(const visitor *who, Deed deed, rt_seat seat, int32_t amount);

uint64_t room_id(const visitor *who);
rt_room *room_of(const visitor *who);
int32_t team_of(const visitor *who);
const char *code_of(const visitor *who);
const char *player_of(const visitor *who);
const char *token_of(const visitor *who);
uint32_t room_count(void);
/* In all rooms. */
uint32_t seats_of(const char *player);

/* As the operator does. A game of "" is every game, and 0 seconds are for ever. */
void ban(const char *player, const char *game, uint32_t seconds);
void crash_all(void);
/* Nothing gets through, either way, for a visitor that is cut off. */
void cut_off(const visitor *who, bool is_cut);
/* Everyone leaves, and then neither the lobby nor a host may hold anything of them. */
void expect_all_forgotten(void);

#endif
