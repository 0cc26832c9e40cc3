/* Quest on virtual time, with foreign clients that speak arrays and with ordinary ones. */
#ifndef RT_TESTS_QUEST_WORLD_H
#define RT_TESTS_QUEST_WORLD_H

#include "base/testing.h"
#include "dialects/arrays.h"
#include "rules.h"
#include "server/sim.h"

#include <jansson.h>

enum { SOON_MS = 70 }; /* for a message to reach the room, and its effects to come back */

typedef struct foreigner {
    rt_arrays_guest *guest; /* NULL once it is closed */
    json_t *frames;         /* as they came; `go` and `timeout` are strings */
    int id;
    bool is_stalled;
} foreigner;

extern rt_sim *sim;
extern rt_arrays *arrays;
extern rt_room *room; /* the first */

/* Everything starts at (5, 5), on the test map in world.c. */
extern const char meadow[];
extern const Tile rat_home, goblin_home;

/* Ends any earlier world. NULL is Quest's own map. */
void open_world(const char *map, uint64_t seed);
int close_world(void **state);
/* Gives the node new code that has this map. */
void change_map(const char *map);
void run(uint32_t ms);
/* The whole of a file in ../shared/systems, to be freed; skips the test without it. */
char *shared_file(const char *name);

/* It has had its `go`. */
foreigner *dial(void);
/* It has said hello and asked who is there, and nobody has a frame waiting. */
foreigner *arrive(void);
void hang_up(foreigner *who);
/* `tell` only sends. `say` also waits for the effects. */
__attribute__((format(printf, 2, 3))) void tell(foreigner *who, const char *format, ...);
#define say(...) (tell(__VA_ARGS__), run(SOON_MS))
void clear_frames(void);
/* Takes the messages since the last call, batched or bare, joined by spaces; without POPULATION
 * and regeneration unless `all`. Good until the next call. */
const char *heard(foreigner *who, bool all);
/* In the pattern, `#` stands for any number. */
__attribute__((format(printf, 2, 3))) void expect(foreigner *who, const char *format, ...);
bool matches(const char *pattern, const char *text);
#define expect_nothing(who) expect((who), "%s", "")
/* How often it occurs in what `heard` gives. */
__attribute__((format(printf, 2, 3))) int count_heard(foreigner *who, const char *format, ...);

Hero *hero_of(const foreigner *who);
Mob *mob_from(Tile home);
Thing *thing_at(Tile at);        /* or NULL */
int id_at(int32_t x, int32_t y); /* of the thing there */
/* As if it had walked there and rested. Clears everyone's frames. */
void put(Hero *hero, Tile at);
void assert_at(Tile at, int32_t x, int32_t y);

#define WORLD_TEST(name) cmocka_unit_test_teardown(name, close_world)

#endif
