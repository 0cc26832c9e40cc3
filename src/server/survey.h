/* What only a worker knows, for the operator: its connections, and what a room's bytes are spent
 * on.
 *
 * The supervisor asks with RT_MEMO_SURVEY, whose `number` is an rt_survey_kind. A host answers each
 * at once with RT_MEMO_SURVEYED and the same `key`. Its `number` is RT_SURVEY_FAILED if the room is
 * not there, or is not the one that was being measured. */
#ifndef RT_SERVER_SURVEY_H
#define RT_SERVER_SURVEY_H

#include "server/hosting.h"

#define RT_SURVEY_FAILED UINT64_MAX

enum { RT_MAX_SURVEYED_CONNECTIONS = 200, RT_MAX_SEARCH_BYTES = RT_MAX_PLAYER_BYTES };

typedef enum rt_survey_kind {
    /* The people of `room`, or with 0 all who are connected, whose name or id holds the text in
     * `body`. The answer has their number, and an rt_connection_row for the slowest of them. */
    RT_SURVEY_CONNECTIONS,
    RT_SURVEY_START_METER,
    /* The answer has the microseconds since the start, and rt_usage_rows. */
    RT_SURVEY_STOP_METER,
} rt_survey_kind;

typedef struct rt_connection_row {
    uint64_t room;
    uint32_t seat, rtt_us, connected_s;
    uint32_t state_bytes; /* ever; it wraps */
    float loss_down, loss_up;
    char transport[12]; /* "" while the seat has no connection */
    char name[RT_MAX_NAME_BYTES + 1], player[RT_MAX_PLAYER_BYTES + 1];
} rt_connection_row;

typedef struct rt_usage_row {
    uint64_t bits, count; /* a count of 0 is not known */
    bool is_up;
    char kind[15], name[160];
} rt_usage_row;

void rt_answer_survey(rt_host *host, const rt_memo *question);
/* For qsort. */
int rt_slowest_first(const void *a, const void *b);

/* ---- usage.c ---- */

typedef enum rt_usage_kind {
    RT_USAGE_WIRE_DOWN, /* these two: whole datagrams, or pieces of the WebSocket's stream */
    RT_USAGE_WIRE_UP,
    RT_USAGE_FRAMES,
    RT_USAGE_CORRECTIONS,
    RT_USAGE_INPUTS,
    RT_USAGE_KINDS,
} rt_usage_kind;

void rt_start_usage(rt_hosted_room *hosted);
/* Appends its rows, and gives what the answer's `number` is. */
uint64_t rt_stop_usage(rt_hosted_room *hosted, rt_queue *rows);

static inline bool rt_is_metered(const rt_peer *peer)
{
    return peer->room && peer->room->snapshot.meter;
}

/* These three only while it is metered. */
void rt_add_usage(const rt_peer *peer, rt_usage_kind kind, size_t bytes);
/* Before the unit is taken. */
void rt_count_unit(const rt_peer *peer, const rt_unit *unit);
/* Before the tick's messages are released to the link. */
void rt_count_posts(const rt_peer *peer);

static inline void rt_count_usage(const rt_peer *peer, rt_usage_kind kind, size_t bytes)
{
    if (rt_is_metered(peer))
        rt_add_usage(peer, kind, bytes);
}

#endif
