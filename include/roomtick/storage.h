/* What outlasts a room: records, counters, leaderboards, ratings and bans, and the operator's own
 * backend. <roomtick/game.h> includes this. docs/storage.md is the manual.
 *
 * Each call only asks. The `answer` callback gets the outcome in a later event, with the call's
 * `tag`. A write happens once, whatever befalls the room. `player` is from rt_player, or
 * RT_WHOLE_GAME for a record or a counter. A call gives 0, and no answer follows, for a bot or
 * other text that can be no player, or while the room has 4,096 asks or 16 MiB waiting. */
#ifndef ROOMTICK_STORAGE_H
#define ROOMTICK_STORAGE_H

#include <roomtick/common.h>

RT_BEGIN_C

typedef struct rt_room rt_room;
typedef uint64_t rt_ask;

#define RT_WHOLE_GAME "*"
#define RT_ANY_VERSION UINT64_MAX

typedef enum rt_outcome {
    RT_OUTCOME_DONE,
    RT_OUTCOME_MISSING,  /* no such record, or the player has no rank */
    RT_OUTCOME_CONFLICT, /* the record has another `version` by now, or a counter says no */
    RT_OUTCOME_FAILED, /* `error` says why; nothing was written, though a backend may have acted */
} rt_outcome;

typedef struct rt_rank {
    const char *player, *name;
    int64_t score;  /* or a rating */
    uint64_t rank;  /* from 1 */
    int32_t change; /* of a rating */
} rt_rank;

/* Good until the callback returns. What does not belong to the ask is zero, and text is "". */
typedef struct rt_answer {
    rt_ask ask;
    int32_t tag;
    rt_outcome outcome;
    const char *error;
    const char *player, *key;
    rt_seat seat;       /* the player's, or RT_NO_SEAT if they are not in the room */
    const void *record; /* its defaults, unless it was read */
    uint64_t version;
    int64_t amount;       /* a counter, the player's score, or the backend's HTTP status */
    uint64_t rank, total; /* the player's, and how many are on the board */
    const rt_rank *rows;
    uint32_t row_count;
    const char *body; /* the backend's, with a zero byte after it */
    size_t body_size;
    uint64_t wait_ms; /* until a counter can be topped up again */
} rt_answer;

/* ---- Records: any `struct` of the schema, up to 1 MiB, under a key of up to 64 bytes. They are
 * stored by field name, so the struct can change. ---- */

#define RT_READ(room, Type, player, key, tag) \
    rt_read_record((room), (player), (key), ((void)sizeof(Type), #Type), (tag))
/* Only if the record still has `version`, where 0 is "no record yet"; or RT_ANY_VERSION. */
#define RT_WRITE(room, Type, player, key, record, version, tag)                                \
    rt_write_record((room), (player), (key), #Type, 1 ? (record) : (const Type *)0, (version), \
                    (tag))
rt_ask rt_read_record(rt_room *room, const char *player, const char *key, const char *type,
                      int32_t tag);
rt_ask rt_write_record(rt_room *room, const char *player, const char *key, const char *type,
                       const void *record, uint64_t version, int32_t tag);
rt_ask rt_delete_record(rt_room *room, const char *player, const char *key, uint64_t version,
                        int32_t tag);

/* Atomic across rooms. Adding 0 reads it. */
rt_ask rt_add_to_counter(rt_room *room, const char *player, const char *key, int64_t amount,
                         int32_t tag);

/* Takes an amount above 0 off it, if it has that much; or else the outcome is CONFLICT. */
rt_ask rt_spend_from_counter(rt_room *room, const char *player, const char *key, int64_t amount,
                             int32_t tag);
/* Adds to it, unless any room has topped it up within `every_s`; the outcome is then CONFLICT. */
rt_ask rt_top_up_counter(rt_room *room, const char *player, const char *key, int64_t amount,
                         uint32_t every_s, int32_t tag);

/* ---- The ledger, which takes updates, new entities and scores by itself: docs/ledger.md ---- */

/* Also records the entity as it is now. It does nothing in a room that keeps no ledger. */
void rt_record_entity(rt_room *room, const void *entity);

/* ---- Leaderboards, as the schema declares them. A page has at most 100 rows. ---- */

rt_ask rt_submit_score(rt_room *room, const char *board, rt_seat seat, int64_t score, int32_t tag);
rt_ask rt_read_ranks(rt_room *room, const char *board, uint64_t first_rank, uint32_t count,
                     int32_t tag);
rt_ask rt_read_ranks_around(rt_room *room, const char *board, const char *player, uint32_t count,
                            int32_t tag);

/* ---- Ratings, by which the queue matches players. The answer's rows are the new ones. ---- */

typedef struct rt_standing {
    const char *player; /* "" for a bot */
    uint32_t team;      /* in a free-for-all, another for each player */
    uint32_t placing;   /* lower is better, and equal is a draw */
} rt_standing;

/* Of up to 1,024 players, who may have left. */
rt_ask rt_rate_match(rt_room *room, const rt_standing *standings, uint32_t count, int32_t tag);
/* Of those who are seated now. RT_NO_TEAM is a draw. */
rt_ask rt_rate_teams(rt_room *room, int32_t winning_team, int32_t tag);

/* Kicks the seat's player, and keeps them out of this game for so long; 0 is for ever. */
rt_ask rt_ban(rt_room *room, rt_seat seat, uint32_t seconds, const char *detail, int32_t tag);

/* POSTs `body`, up to 1 MiB, to `path` under the server's --backend; with a NULL body it is a GET.
 * A path starts with a slash, and has at most 200 of the characters that URLs need no escape for.
 */
rt_ask rt_call_backend(rt_room *room, const char *path, const char *body, int32_t tag);

RT_END_C
#endif
