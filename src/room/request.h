/* What can be asked of the store, what it answers, and the bytes of both.
 *
 *   request  u8 verb, u8 flags (if_version, lowest_first, asymmetric), u8 policy, u8 span;
 *            varints room, epoch, number; texts game, player, key, text; varints version, amount,
 *            period, rank, after.score, after.arrival, count, until_ms; blob value; rows
 *   answer   u8 verb, u8 status; varints version, amount, rank, total, period; blob value; rows
 *   rows     a varint count; each: texts player, game, text; varints amount, rank, arrival,
 *            until_ms, games, change, team, placing
 *
 * A text is a blob of UTF-8. A signed varint holds 0, -1, 1, -2 ... as 0, 1, 2, 3 ... */
#ifndef RT_ROOM_REQUEST_H
#define RT_ROOM_REQUEST_H

#include "schema/schema.h"

enum {
    RT_MAX_KEY_BYTES = 64,
    RT_MAX_RECORD_BYTES = 1 << 20,
    RT_RECORD_SPARE_BYTES = 1024, /* for names and small fields beside a value of the full size */
    RT_MAX_PAGE_ROWS = 100,
    RT_MAX_RATED_PLAYERS = 1024,
    RT_MAX_PAGE_EVENTS = 1000,
    RT_EVENT_PAGE_BYTES = 1 << 20, /* a page of the ledger ends with the record that passes this */
    RT_MAX_SCANNED_EVENTS = 2000,  /* and after looking at this many */
};

/* The fields that each reads -> those that it answers with. Those of records, counters, boards and
 * ratings need a `game`. For records and counters, an empty `player` is the game as a whole.
 * Journals hold these numbers, so a new verb goes last. */
typedef enum rt_store_verb {
    RT_STORE_READ,    /* player, key -> value, version; or MISSING */
    RT_STORE_WRITE,   /* player, key, value, if_version -> version; or CONFLICT, version */
    RT_STORE_DELETE,  /* player, key, if_version; or MISSING; or CONFLICT, version */
    RT_STORE_ADD,     /* player, key, amount -> the counter's new amount; or OVERFLOW, amount */
    RT_STORE_SCORE,   /* key, board, player, text (a name), amount, version (the row's `room`) ->
                         amount, rank; or OVERFLOW */
    RT_STORE_UNRANK,  /* key, board, player: takes the player off the board; or MISSING */
    RT_STORE_PAGE,    /* key, board, count, and `after` or else `rank` -> rows */
    RT_STORE_AROUND,  /* key, board, count, player -> amount, rank, rows; or MISSING */
    RT_STORE_RATINGS, /* rows (player) -> rows (player, amount, games), in the same order */
    RT_STORE_RATE,    /* rows (player, team, placing), asymmetric -> the same, with `change` */
    RT_STORE_BAN,     /* player, game (empty: all), text (a reason), until_ms */
    RT_STORE_LIFT,    /* player, game (as it was banned); or MISSING */
    RT_STORE_BANNED,  /* player, game -> one row, the ban that lasts longest; or MISSING */
    RT_STORE_BANS,    /* count; player and game of the last row seen, if any -> rows */
    RT_STORE_SETTLE,  /* drops the receipts of once.room below once.number, in every epoch */
    RT_STORE_END,     /* drops every receipt of once.room */
    /* For the backend, not the store: text (a path), value, amount (1 to POST) -> amount (the HTTP
     * status), value; or FAILED, with a sentence as its value */
    RT_STORE_CALL,
    /* game, player, key, amount (above 0): takes it from the counter -> the counter's new amount;
       or CONFLICT, amount, if it has less */
    RT_STORE_SPEND,
    /* key, any game and player, until_ms (a length, below 2^48), amount: unless that claim stands,
       makes it and adds to the counter of its name -> amount; or CONFLICT, amount, version (the ms
       that the claim has left); or OVERFLOW, amount */
    RT_STORE_CLAIM,
    /* game, value (a batch of once.room, for ledger/chain.h) -> amount (the ledger's last index);
       or LEDGER_FULL */
    RT_STORE_APPEND,
    /* The ledger's records after the index `rank`: count, and as filters any of game, player and
       version (a room) -> value (each: varint index, blob record), total (the last index), rank
       (how far it has looked, which is `total` at the end) */
    RT_STORE_EVENTS,
    /* amount (days, at least 0): drops some of the daily and weekly boards that ended that long ago
       -> total (how many), amount (1 if there is more to do) */
    RT_STORE_PRUNE,
    RT_STORE_VERB_COUNT
} rt_store_verb;

typedef enum rt_store_status {
    RT_STORE_OK,
    RT_STORE_MISSING,
    RT_STORE_CONFLICT,
    RT_STORE_OVERFLOW,
    RT_STORE_INVALID, /* a field is empty, too long, out of range or not UTF-8 */
    /* After these, nothing was done and no receipt was kept: the request may be tried again. */
    RT_STORE_BUSY, /* the queue is full */
    RT_STORE_LOCKED,
    RT_STORE_DISK_FULL,
    RT_STORE_FAILED,      /* the disk refused, or the database is damaged */
    RT_STORE_FENCED,      /* the room has moved to another node */
    RT_STORE_AWAY,        /* Redis cannot be reached; only a read that is not a room's gets this */
    RT_STORE_MEMORY_FULL, /* Redis's */
    RT_STORE_LEDGER_FULL, /* it has reached its quota; unlike those above, this has a receipt */
    RT_STORE_STATUS_COUNT
} rt_store_status;

/* A write that repeats these does nothing, and gets the first answer again. Room 0 opts out. */
typedef struct rt_once {
    uint64_t room;
    uint32_t epoch;
    uint64_t number; /* below 2^63 */
} rt_once;

/* A game, a key, `lowest_first`, `span` and a period name one table of ranks. */
typedef struct rt_leaderboard {
    rt_board_policy policy;
    bool lowest_first;
    rt_board_span span;
    /* 0 is the current one and -1 the one before. Above 0, as answers give it, it counts UTC days
     * or ISO weeks from 1 January 1970. */
    int32_t period;
} rt_leaderboard;

static inline rt_leaderboard rt_leaderboard_of(const rt_leaderboard_type *declared)
{
    return (rt_leaderboard){declared->policy, declared->lowest_first, declared->span, 0};
}

/* A row's `amount` and `arrival`. An arrival of 0 is no cursor. */
typedef struct rt_cursor {
    int64_t score;
    uint64_t arrival;
} rt_cursor;

/* A score, a rating or a ban. */
typedef struct rt_store_row {
    char player[RT_MAX_PLAYER_BYTES + 1]; /* to RATE, empty is a bot */
    char game[RT_MAX_NAME_BYTES + 1];     /* of a ban */
    char text[RT_MAX_DETAIL_BYTES + 1];   /* a score's name, or a ban's reason */
    int64_t amount;                       /* the score or the rating */
    uint64_t rank, arrival;               /* both from 1; of equal scores, the earlier leads */
    union {
        uint64_t until_ms;
        uint64_t room; /* where the score last changed, or 0 */
    };
    uint32_t games;
    int32_t change;
    uint32_t team, placing; /* as in store/rating.h */
} rt_store_row;

typedef struct rt_store_request {
    rt_store_verb verb;
    rt_once once;
    char game[RT_MAX_NAME_BYTES + 1], player[RT_MAX_PLAYER_BYTES + 1];
    char key[RT_MAX_KEY_BYTES + 1]; /* records, counters and boards each have their own keys */
    char text[RT_MAX_DETAIL_BYTES + 1];
    rt_bytes value;
    bool if_version;
    uint64_t version; /* 0 is "no record". A key never has the same version twice. */
    int64_t amount;   /* adding 0 reads a counter */
    rt_leaderboard board;
    uint64_t rank; /* the page's first; 0 is the top too */
    rt_cursor after;
    uint32_t count;    /* at most RT_MAX_PAGE_ROWS, or RT_MAX_PAGE_EVENTS */
    uint64_t until_ms; /* Unix time; 0 is for ever */
    bool asymmetric;   /* as in store/rating.h */
    const rt_store_row *rows;
    uint32_t row_count;
} rt_store_request;

typedef struct rt_store_answer {
    rt_store_verb verb;
    rt_store_status status;
    rt_bytes value;
    uint64_t version;
    int64_t amount;
    uint64_t rank;
    uint64_t total; /* how many the board ranks; every verb of boards gives this and `period` */
    int32_t period;
    const rt_store_row *rows;
    uint32_t row_count;
} rt_store_answer;

/* Room for decoded rows. Zero is empty; release with free(rows.items). */
typedef RT_ARRAY(rt_store_row) rt_store_rows;

/* `out` must stand between two bytes. */
void rt_store_write_request(rt_writer *out, const rt_store_request *request);
void rt_store_write_answer(rt_writer *out, const rt_store_answer *answer);
/* One record of the value that EVENTS gives. */
void rt_store_write_event(rt_writer *out, uint64_t index, rt_bytes record);
/* The result borrows from `bytes` and from `rows`, which is emptied first. False if malformed. */
bool rt_store_read_request(rt_bytes bytes, rt_store_request *request, rt_store_rows *rows);
bool rt_store_read_answer(rt_bytes bytes, rt_store_answer *answer, rt_store_rows *rows);

/* These read no more than they give. */
static inline rt_store_verb rt_store_request_verb(rt_bytes request)
{
    return request.size > 0 ? request.data[0] : RT_STORE_VERB_COUNT;
}

static inline rt_store_status rt_store_answer_status(rt_bytes answer)
{
    return answer.size > 1 ? answer.data[1] : RT_STORE_FAILED;
}

/* Whether it is UTF-8 and, with its zero, at most `capacity` bytes. NULL is not. */
bool rt_fits_field(const char *text, size_t capacity);
/* Whether it has what its verb needs, within the limits. */
bool rt_store_request_valid(const rt_store_request *request);
/* Makes a bot of each row whose player an earlier row has. True if there was one. */
bool rt_blank_repeated_players(rt_store_row *rows, uint32_t count);
bool rt_store_verb_writes(rt_store_verb verb);
/* Whether its answer is kept, for a repeat to get. */
bool rt_store_keeps_receipt(const rt_store_request *request);
/* For a person, such as "the disk is full". */
const char *rt_store_status_text(rt_store_status status);

#endif
