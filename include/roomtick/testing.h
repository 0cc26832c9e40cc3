/* Testing a game's rules: a room without sockets or a clock. `roomtick test` runs each RT_TEST in
 * a game's tests folder. docs/testing.md is the manual.
 *
 * The room is the one that the rules get, so a test reads it and sets it up with their calls, such
 * as `Dot_of(room, seat)->x = 10`. Whatever a call here runs is run twice, and the test fails if
 * the rules give two results. Messages and replies last as long as the room. */
#ifndef ROOMTICK_TESTING_H
#define ROOMTICK_TESTING_H

#include <roomtick/game.h>

RT_BEGIN_C

/* ---- Tests. Each runs in a process of its own, which the first failed check ends. ---- */

#define RT_TEST(name)                                              \
    static void test_##name(void);                                 \
    __attribute__((constructor)) static void register_##name(void) \
    {                                                              \
        rt_test_register(#name, test_##name);                      \
    }                                                              \
    static void test_##name(void)

#define RT_EXPECT(condition) \
    ((condition) ? (void)0 : rt_test_fail(__FILE__, __LINE__, "%s is false", #condition))
#define RT_EXPECT_EQUAL(value, expected) \
    rt_test_compare(__FILE__, __LINE__, #value, (double)(value), (double)(expected), 0)
#define RT_EXPECT_NEAR(value, expected, margin) \
    rt_test_compare(__FILE__, __LINE__, #value, (double)(value), (double)(expected), (margin))
#define RT_EXPECT_TEXT(text, expected) \
    rt_test_compare_text(__FILE__, __LINE__, #text, (text), (expected))

/* ---- The room ---- */

typedef struct rt_test_desc {
    const rt_game *game;
    uint64_t seed;
    const char *options;         /* such as "size=32, mode=teams" */
    const rt_asset_file *assets; /* NULL, or ended by one without a name */
    rt_room *after;              /* an earlier room, which is destroyed; its storage is kept */
} rt_test_desc;

extern const rt_game RT_GAME_SYMBOL;

/* A room of this game, after `create`: RT_TEST_ROOM(), or RT_TEST_ROOM(.options = "size=32") */
#define RT_TEST_ROOM(...) rt_test_room(&(rt_test_desc){.game = &RT_GAME_SYMBOL, __VA_ARGS__})
rt_room *rt_test_room(const rt_test_desc *desc);
/* An RT_TEST need not call this. */
void rt_test_destroy(rt_room *room);

/* Both stop early if the room closes. Only the second is for a game with `tick none`. */
void rt_test_ticks(rt_room *room, uint32_t count);
void rt_test_wait(rt_room *room, uint32_t duration_ms);
bool rt_test_is_closed(const rt_room *room);

/* ---- People ---- */

/* Gives their seat, or RT_NO_SEAT if they are refused. Their `rt_player` is "user:NAME". */
rt_seat rt_test_join(rt_room *room, const char *name);
rt_seat rt_test_watch(rt_room *room, const char *name);
void rt_test_leave(rt_room *room, rt_seat seat);
/* Drops or resumes their connection. A seat that stays away past its hold is given up. */
void rt_test_set_away(rt_room *room, rt_seat seat, bool away);

/* Stands until the next: RT_TEST_INPUT(room, ada, .dx = 1). Here and below, a field that is left
 * out is zero, and one outside its range fails the test, as no client could send it. */
#define RT_TEST_INPUT(room, seat, ...) rt_test_input((room), (seat), &(Input){__VA_ARGS__})

/* False if it is refused: RT_TEST_SEND(room, ada, Chat, .text = "hi"). `rate` does not apply. */
#define RT_TEST_SEND(room, seat, Type, ...) \
    rt_test_send((room), (seat), #Type, &(Type){__VA_ARGS__})
/* Gives the request's reply, or NULL if it is refused. */
#define RT_TEST_ASK(room, seat, Type, ...) \
    ((const Type##Reply *)rt_test_ask((room), (seat), #Type, &(Type){__VA_ARGS__}))
/* Why the last join, message or change was refused, or NULL if it was not. */
const char *rt_test_refusal(const rt_room *room);

/* Takes the oldest message of this type that the seat was sent, or gives NULL. */
#define RT_TEST_RECEIVE(room, seat, Type) ((const Type *)rt_test_receive((room), (seat), #Type))

/* ---- What clients do to `owned` entities. Each gives false or NULL if it is refused. ---- */

#define RT_TEST_SPAWN(room, seat, Type, ...) \
    ((const Type *)rt_test_spawn((room), (seat), #Type, &(Type){__VA_ARGS__}))
/* Makes the entity or the state like `wanted`, a changed copy, in the fields that clients write. */
bool rt_test_write(rt_room *room, rt_seat seat, const void *held, const void *wanted);
bool rt_test_despawn(rt_room *room, rt_seat seat, const void *entity);
bool rt_test_take(rt_room *room, rt_seat seat, const void *entity);
/* Giving the state gives the host's role. */
bool rt_test_give(rt_room *room, rt_seat seat, const void *held, rt_seat to);

/* ---- What the macros call ---- */

void rt_test_register(const char *name, void (*run)(void));
/* Prints the message and exits with 1. `file` may be NULL. */
__attribute__((format(printf, 3, 4), noreturn)) void rt_test_fail(const char *file, int line,
                                                                  const char *format, ...);
void rt_test_compare(const char *file, int line, const char *what, double value, double expected,
                     double margin);
void rt_test_compare_text(const char *file, int line, const char *what, const char *text,
                          const char *expected);
void rt_test_input(rt_room *room, rt_seat seat, const void *input);
bool rt_test_send(rt_room *room, rt_seat seat, const char *type, const void *message);
const void *rt_test_ask(rt_room *room, rt_seat seat, const char *type, const void *request);
const void *rt_test_spawn(rt_room *room, rt_seat seat, const char *type, const void *fields);
const void *rt_test_receive(rt_room *room, rt_seat seat, const char *type);

RT_END_C
#endif
