/* Leaderboards in SQLite, whose B-trees cannot say how many rows come before one.
 *
 * Three levels of buckets do. A bucket counts the scores from its own place up to the next bucket's
 * on its level, and always starts where one on the level below does. A rank is then a short walk
 * along each level and along the scores themselves. It is all in the database, so it commits and
 * rolls back with the scores, and nothing is loaded at the start. */
#include "store/periods.h"
#include "store/sql.h"

enum { LEVELS = 3, SCORES = -1, PRUNED_AT_ONCE = 5000 };

/* A bucket splits above this, and joins the one before it below a quarter of this. */
static const int64_t bucket_limits[LEVELS] = {96, 96 * 24, 96 * 24 * 24};

/* The order of a board. `sort` is the score, with its bits flipped where the highest leads. */
typedef struct place {
    int64_t sort, arrival;
} place;

static const place top = {INT64_MIN, 0}, bottom = {INT64_MAX, INT64_MAX};

typedef struct bucket {
    place start;
    int64_t count;
    int64_t before; /* how many scores lead it */
} bucket;

typedef struct board {
    rt_database *database;
    int64_t id; /* 0 until its first score */
    int64_t total, arrivals;
    bool lowest_first;
} board;

#define AT_PLACE "board = ?1 AND sort = ?2 AND arrival = ?3"
#define FROM_PLACE "board = ?1 AND (sort, arrival) >= (?2, ?3)"
#define PLACE_OF(board, place) (board)->id, (place).sort, (place).arrival

static bool precedes(place a, place b)
{
    return a.sort != b.sort ? a.sort < b.sort : a.arrival < b.arrival;
}

/* A score to its `sort`, and back. */
static int64_t flip(const board *ranks, int64_t number)
{
    return ranks->lowest_first ? number : ~number;
}

static place place_in(sqlite3_stmt *row)
{
    return (place){sqlite3_column_int64(row, 0), sqlite3_column_int64(row, 1)};
}

/* The last bucket or score from `within` on that is not past `target`, and that at most `most`
 * scores lead. */
static bucket walk(const board *ranks, int64_t level, bucket within, place target, int64_t most)
{
    sqlite3_stmt *row =
        level == SCORES
            ? rt_sql(ranks->database,
                     "SELECT sort, arrival FROM scores WHERE " FROM_PLACE " ORDER BY sort, arrival",
                     "iii", PLACE_OF(ranks, within.start))
            : rt_sql(ranks->database,
                     "SELECT sort, arrival, count FROM buckets WHERE " FROM_PLACE
                     " AND level = ?4 ORDER BY sort, arrival",
                     "iiii", PLACE_OF(ranks, within.start), level);
    bucket found = {within.start, 0, within.before};
    for (; row; row = rt_sql_next(ranks->database, row)) {
        bucket next = {place_in(row), level == SCORES ? 1 : sqlite3_column_int64(row, 2),
                       found.before + found.count};
        if (precedes(target, next.start) || next.before > most)
            break;
        found = next;
    }
    return found;
}

/* The bucket on each level; the last of `path` stands for the whole board. */
static void descend(const board *ranks, place target, int64_t most, bucket path[LEVELS + 1])
{
    path[LEVELS] = (bucket){.start = top};
    for (int level = LEVELS - 1; level >= 0; level--)
        path[level] = walk(ranks, level, path[level + 1], target, most);
}

static bucket find_score(const board *ranks, place target, int64_t most)
{
    bucket path[LEVELS + 1];
    descend(ranks, target, most, path);
    return walk(ranks, SCORES, path[0], target, most);
}

/* How many scores are at `target` or lead it. */
static int64_t rank_of(const board *ranks, place target)
{
    bucket last = find_score(ranks, target, INT64_MAX);
    return last.before + last.count;
}

/* Writes the bucket, as two if it has outgrown its level. */
static void save_bucket(const board *ranks, int64_t level, bucket whole)
{
    if (whole.count > bucket_limits[level]) {
        bucket half = walk(ranks, level - 1, whole, bottom, whole.before + whole.count / 2);
        int64_t kept = half.before - whole.before;
        if (kept > 0) {
            half.count = whole.count - kept;
            whole.count = kept;
            save_bucket(ranks, level, half);
        }
    }
    rt_sql(ranks->database,
           "INSERT INTO buckets VALUES (?1, ?4, ?2, ?3, ?5)"
           " ON CONFLICT (board, level, sort, arrival) DO UPDATE SET count = ?5",
           "iiiii", PLACE_OF(ranks, whole.start), level, whole.count);
}

/* Gives the new score's rank. */
static int64_t insert_score(board *ranks, place at, const rt_store_request *request)
{
    rt_sql(ranks->database, "INSERT INTO scores VALUES (?, ?, ?, ?, ?, ?)", "iiitti",
           PLACE_OF(ranks, at), request->player, request->text, (int64_t)request->version);
    bucket path[LEVELS + 1];
    descend(ranks, at, INT64_MAX, path);
    for (int level = 0; level < LEVELS; level++) {
        path[level].count++;
        save_bucket(ranks, level, path[level]);
    }
    ranks->total++;
    return walk(ranks, SCORES, path[0], at, INT64_MAX).before + 1;
}

static void remove_score(board *ranks, place at)
{
    rt_sql(ranks->database, "DELETE FROM scores WHERE " AT_PLACE, "iii", PLACE_OF(ranks, at));
    bucket path[LEVELS + 1];
    descend(ranks, at, INT64_MAX, path);
    for (int64_t level = 0; level < LEVELS; level++) {
        bucket own = path[level];
        own.count--;
        if (own.count < bucket_limits[level] / 4 && precedes(path[level + 1].start, own.start)) {
            rt_sql(ranks->database, "DELETE FROM buckets WHERE " AT_PLACE " AND level = ?4", "iiii",
                   PLACE_OF(ranks, own.start), level);
            int64_t count = own.count;
            own = walk(ranks, level, path[level + 1], own.start, INT64_MAX);
            own.count += count;
        }
        save_bucket(ranks, level, own);
    }
    ranks->total--;
}

#define NAME_OF(asking)                                                                         \
    (asking)->request->game, (asking)->request->key,                                            \
        (int64_t)(asking)->request->board.lowest_first, (int64_t)(asking)->request->board.span, \
        (int64_t)(asking)->answer.period

static board find_board(rt_asking *asking)
{
    board ranks = {asking->database, .lowest_first = asking->request->board.lowest_first};
    asking->answer.period = rt_period_of(asking->request->board, asking->unix_ms);
    sqlite3_stmt *row = rt_sql(ranks.database,
                               "SELECT id, total, arrivals FROM boards WHERE game = ? AND key = ?"
                               " AND lowest_first = ? AND span = ? AND period = ?",
                               "ttiii", NAME_OF(asking));
    if (row) {
        ranks.id = sqlite3_column_int64(row, 0);
        ranks.total = sqlite3_column_int64(row, 1);
        ranks.arrivals = sqlite3_column_int64(row, 2);
    }
    asking->answer.total = ranks.total;
    return ranks;
}

static void save_board(rt_asking *asking, const board *ranks)
{
    rt_sql(ranks->database, "UPDATE boards SET total = ?, arrivals = ? WHERE id = ?", "iii",
           ranks->total, ranks->arrivals, ranks->id);
    asking->answer.total = ranks->total;
}

static bool find_player(const board *ranks, const char *player, place *at)
{
    sqlite3_stmt *row =
        rt_sql(ranks->database, "SELECT sort, arrival FROM scores WHERE board = ? AND player = ?",
               "it", ranks->id, player);
    if (row)
        *at = place_in(row);
    return row;
}

rt_store_status rt_board_score(rt_asking *asking)
{
    const rt_store_request *request = asking->request;
    board ranks = find_board(asking);
    if (!ranks.id) {
        rt_sql(ranks.database, "INSERT INTO boards VALUES (NULL, ?, ?, ?, ?, ?, 0, 0)", "ttiii",
               NAME_OF(asking));
        ranks.id = sqlite3_last_insert_rowid(ranks.database->connection);
    }
    place old = top;
    bool ranked = find_player(&ranks, request->player, &old);
    int64_t score = request->amount;
    if (ranked && request->board.policy == RT_BOARD_SUM &&
        __builtin_add_overflow(flip(&ranks, old.sort), request->amount, &score)) {
        asking->answer.amount = flip(&ranks, old.sort);
        return RT_STORE_OVERFLOW;
    }
    if (ranked && request->board.policy == RT_BOARD_BEST && flip(&ranks, score) > old.sort)
        score = flip(&ranks, old.sort);
    asking->answer.amount = score;

    if (ranked && flip(&ranks, score) == old.sort) {
        rt_sql(ranks.database, "UPDATE scores SET name = ?4 WHERE " AT_PLACE " AND name != ?4",
               "iiit", PLACE_OF(&ranks, old), request->text);
        asking->answer.rank = rank_of(&ranks, old);
        return RT_STORE_OK;
    }
    if (ranked)
        remove_score(&ranks, old);
    place at = {flip(&ranks, score), ++ranks.arrivals};
    asking->answer.rank = insert_score(&ranks, at, request);
    save_board(asking, &ranks);
    return RT_STORE_OK;
}

rt_store_status rt_board_unrank(rt_asking *asking)
{
    board ranks = find_board(asking);
    place at;
    if (!find_player(&ranks, asking->request->player, &at))
        return RT_STORE_MISSING;
    remove_score(&ranks, at);
    save_board(asking, &ranks);
    return RT_STORE_OK;
}

static void gather_page(const board *ranks, int64_t skipped, int64_t count)
{
    if (skipped >= ranks->total || count == 0)
        return;
    place first = find_score(ranks, bottom, skipped).start;
    for (sqlite3_stmt *found = rt_sql(ranks->database,
                                      "SELECT sort, arrival, player, name, room FROM scores"
                                      " WHERE " FROM_PLACE " ORDER BY sort, arrival LIMIT ?4",
                                      "iiii", PLACE_OF(ranks, first), count);
         found; found = rt_sql_next(ranks->database, found)) {
        place at = place_in(found);
        rt_store_row row = {.amount = flip(ranks, at.sort),
                            .rank = ++skipped,
                            .arrival = at.arrival,
                            .room = sqlite3_column_int64(found, 4)};
        RT_SQL_TEXT(row.player, found, 2);
        RT_SQL_TEXT(row.text, found, 3);
        RT_APPEND(ranks->database->rows) = row;
    }
}

rt_store_status rt_board_page(rt_asking *asking)
{
    const rt_store_request *request = asking->request;
    board ranks = find_board(asking);
    place after = {flip(&ranks, request->after.score), (int64_t)request->after.arrival};
    int64_t skipped =
        after.arrival ? rank_of(&ranks, after) : (int64_t)RT_MAX(request->rank, 1) - 1;
    gather_page(&ranks, skipped, request->count);
    return RT_STORE_OK;
}

rt_store_status rt_board_around(rt_asking *asking)
{
    board ranks = find_board(asking);
    place at;
    if (!find_player(&ranks, asking->request->player, &at))
        return RT_STORE_MISSING;
    int64_t rank = rank_of(&ranks, at), count = asking->request->count;
    asking->answer.amount = flip(&ranks, at.sort);
    asking->answer.rank = rank;
    int64_t skipped = RT_MIN(rank - 1 - count / 2, ranks.total - count);
    gather_page(&ranks, RT_MAX(skipped, 0), count);
    return RT_STORE_OK;
}

/* Old boards lose their names at once, and then their scores a few at a time, so that other writes
 * do not wait long. */
rt_store_status rt_board_prune(rt_asking *asking)
{
    rt_database *database = asking->database;
    for (rt_board_span span = RT_BOARD_DAILY; span <= RT_BOARD_WEEKLY; span++) {
        rt_sql(database,
               "UPDATE boards SET game = '', key = id WHERE span = ? AND period < ? AND game != ''",
               "ii", (int64_t)span,
               (int64_t)rt_first_kept_period(span, asking->request->amount, asking->unix_ms));
        asking->answer.total += sqlite3_changes(database->connection);
    }
    sqlite3_stmt *unnamed = rt_sql(database, "SELECT id FROM boards WHERE game = ''", "");
    if (!unnamed)
        return RT_STORE_OK;
    int64_t id = sqlite3_column_int64(unnamed, 0);
    rt_sql(database,
           "DELETE FROM scores WHERE board = ?1 AND (sort, arrival) IN"
           " (SELECT sort, arrival FROM scores WHERE board = ?1 ORDER BY sort, arrival LIMIT ?2)",
           "ii", id, (int64_t)PRUNED_AT_ONCE);
    if (sqlite3_changes(database->connection) < PRUNED_AT_ONCE) {
        rt_sql(database, "DELETE FROM buckets WHERE board = ?", "i", id);
        rt_sql(database, "DELETE FROM boards WHERE id = ?", "i", id);
    }
    asking->answer.amount = 1;
    return RT_STORE_OK;
}
