/* The words that rules, clients and servers share. */
#ifndef ROOMTICK_COMMON_H
#define ROOMTICK_COMMON_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* clang-format off */
#ifdef __cplusplus
#define RT_BEGIN_C extern "C" {
#define RT_END_C }
#else
#define RT_BEGIN_C
#define RT_END_C
#endif
/* clang-format on */

RT_BEGIN_C

#ifndef _WIN32 /* where <windows.h> takes this name */
#define RT_VERSION "0.1.0"
#endif

enum {
    RT_MAX_NAME_BYTES = 32,    /* a game's, a field's or a player's name */
    RT_MAX_PLAYER_BYTES = 128, /* a player's id */
    RT_MAX_DETAIL_BYTES = 200, /* the text that comes with a reason */
};

/* A place in a room, counted from 0. */
typedef int32_t rt_seat;
enum { RT_NO_SEAT = -1, RT_NO_TEAM = -1 };

/* Names an entity, on the server and its clients alike. 0 is no entity; a stale id finds nothing.
 */
typedef uint32_t rt_id;

/* The first members of every entity. Rules may assign to `owner` and `team`. */
typedef struct rt_entity {
    rt_id id;
    rt_seat owner;
    int32_t team;
} rt_entity;

/* Running out of memory is not a result: every size is bounded, and a failed allocation aborts. */
typedef enum rt_result {
    RT_OK,
    RT_ERROR_INVALID, /* an argument or a file is wrong */
    RT_ERROR_FULL,    /* a stated limit is reached */
    RT_ERROR_CLOSED,  /* the connection or the room has ended */
    RT_ERROR_SYSTEM,  /* the operating system refused */
} rt_result;

/* What went wrong, in words for a person. */
typedef struct rt_error {
    char text[768];
} rt_error;

/* Why a connection closed, a seat was given up or a message was refused. Sent as these numbers. */
typedef enum rt_reason {
    RT_REASON_NONE,
    RT_REASON_LEFT,         /* the client said goodbye */
    RT_REASON_KICKED,       /* by the rules, or a bot gave way to a person */
    RT_REASON_ROOM_CLOSED,  /* by the rules */
    RT_REASON_TIMEOUT,      /* the other side fell silent */
    RT_REASON_TOO_SLOW,     /* the client does not read what it is sent */
    RT_REASON_REPLACED,     /* the seat was claimed from a newer connection */
    RT_REASON_SHUTDOWN,     /* the server is stopping */
    RT_REASON_UNKNOWN_GAME, /* the server has no game of that name */
    RT_REASON_UNKNOWN_ROOM, /* no room has that id */
    RT_REASON_FULL,         /* the room or the server */
    RT_REASON_BAD_TICKET,   /* wrong, or its seat has been given up */
    RT_REASON_INCOMPATIBLE, /* the protocols or the schemas do not fit together */
    RT_REASON_MALFORMED,    /* bytes that break the protocol or the schema */
    RT_REASON_TOO_FREQUENT, /* more messages than the schema's rate allows */
    RT_REASON_REJECTED,     /* the rules refused a request */
    RT_REASON_UNREACHABLE,  /* no server answered */
    RT_REASON_WRONG_KEY,    /* the server does not hold the key in the URL */
    RT_REASON_CRASHED, /* the rules failed on this message or join, or kept failing in the room */
    RT_REASON_UNAUTHORIZED, /* the token is missing, forged or expired */
    RT_REASON_BANNED,
    RT_REASON_WRONG_PASSWORD,
    RT_REASON_OUTDATED,  /* the client's content is not the game's, so it must update */
    RT_REASON_TRY_AGAIN, /* the server is overloaded, or has lost its Redis for now */
    RT_REASON_COUNT
} rt_reason;

/* The reason as one lower-case word, such as "room_closed". */
const char *rt_reason_name(rt_reason reason);

/* Copies UTF-8 into a text field, cutting between characters if it does not fit. */
#define RT_SET_TEXT(field, text) rt_text_copy((field), sizeof(field), (text))
void rt_text_copy(char *to, size_t capacity, const char *text);

/* These give the same bits on every machine, which those of <math.h> do not. Plain arithmetic,
 * sqrtf, fabsf, floorf and fmodf are exact already. Angles are in radians. */
#define RT_PI 3.14159265358979323846F
float rt_sin(float angle);
float rt_cos(float angle);
float rt_atan2(float y, float x);
/* The same direction, from 0 up to 2 pi. */
float rt_wrap_angle(float angle);

static inline float rt_clamp(float value, float low, float high)
{
    return value < low ? low : value > high ? high : value;
}

static inline int32_t rt_min_int(int32_t a, int32_t b)
{
    return a < b ? a : b;
}

static inline int32_t rt_max_int(int32_t a, int32_t b)
{
    return a > b ? a : b;
}

RT_END_C
#endif
