/* Records, counters, claims, ratings, bans and receipts, in SQLite. */
#include "store/rating.h"
#include "store/sql.h"

#define BY_KEY " WHERE game = ?1 AND player = ?2 AND key = ?3"
#define KEY_OF(request) (request)->game, (request)->player, (request)->key

static int64_t first_number(sqlite3_stmt *row)
{
    return row ? sqlite3_column_int64(row, 0) : 0;
}

static rt_store_status read_record(rt_asking *asking)
{
    sqlite3_stmt *row = rt_sql(asking->database, "SELECT version, value FROM records" BY_KEY, "ttt",
                               KEY_OF(asking->request));
    if (!row)
        return RT_STORE_MISSING;
    asking->answer.version = first_number(row);
    asking->answer.value = rt_sql_blob(row, 1);
    return RT_STORE_OK;
}

/* Puts the record's version in the answer, and says whether the request may change it. */
static bool version_fits(rt_asking *asking)
{
    asking->answer.version = first_number(rt_sql(
        asking->database, "SELECT version FROM records" BY_KEY, "ttt", KEY_OF(asking->request)));
    return !asking->request->if_version || asking->request->version == asking->answer.version;
}

static rt_store_status write_record(rt_asking *asking)
{
    const rt_store_request *request = asking->request;
    if (!version_fits(asking))
        return RT_STORE_CONFLICT;
    /* A new record starts above every deleted one, so a version from before a deletion never fits.
     */
    if (asking->answer.version == 0)
        asking->answer.version = first_number(rt_sql(
            asking->database, "SELECT version FROM deletions WHERE game = ?", "t", request->game));
    asking->answer.version++;
    rt_sql(asking->database,
           "INSERT INTO records VALUES (?1, ?2, ?3, ?4, ?5)"
           " ON CONFLICT (game, player, key) DO UPDATE SET version = ?4, value = ?5",
           "tttib", KEY_OF(request), (int64_t)asking->answer.version, request->value);
    return RT_STORE_OK;
}

static rt_store_status delete_record(rt_asking *asking)
{
    if (!version_fits(asking))
        return RT_STORE_CONFLICT;
    if (asking->answer.version == 0)
        return RT_STORE_MISSING;
    rt_sql(asking->database, "DELETE FROM records" BY_KEY, "ttt", KEY_OF(asking->request));
    rt_sql(asking->database,
           "INSERT INTO deletions VALUES (?1, ?2)"
           " ON CONFLICT (game) DO UPDATE SET version = max(version, ?2)",
           "ti", asking->request->game, (int64_t)asking->answer.version);
    asking->answer.version = 0;
    return RT_STORE_OK;
}

static int64_t read_counter(rt_asking *asking)
{
    return asking->answer.amount =
               first_number(rt_sql(asking->database, "SELECT amount FROM counters" BY_KEY, "ttt",
                                   KEY_OF(asking->request)));
}

static rt_store_status increase(rt_asking *asking, int64_t amount)
{
    int64_t sum;
    if (__builtin_add_overflow(read_counter(asking), amount, &sum))
        return RT_STORE_OVERFLOW;
    if (amount)
        rt_sql(asking->database, "REPLACE INTO counters VALUES (?, ?, ?, ?)", "ttti",
               KEY_OF(asking->request), sum);
    asking->answer.amount = sum;
    return RT_STORE_OK;
}

static rt_store_status add(rt_asking *asking)
{
    return increase(asking, asking->request->amount);
}

static rt_store_status spend(rt_asking *asking)
{
    int64_t price = asking->request->amount;
    return read_counter(asking) < price ? RT_STORE_CONFLICT : increase(asking, -price);
}

static rt_store_status claim(rt_asking *asking)
{
    const rt_store_request *request = asking->request;
    int64_t left_ms = first_number(rt_sql(asking->database, "SELECT until_ms FROM claims" BY_KEY,
                                          "ttt", KEY_OF(request))) -
                      asking->unix_ms;
    if (left_ms > 0) {
        read_counter(asking);
        asking->answer.version = left_ms;
        return RT_STORE_CONFLICT;
    }
    if (add(asking) != RT_STORE_OK)
        return RT_STORE_OVERFLOW;
    rt_sql(asking->database, "DELETE FROM claims WHERE until_ms <= ?", "i", asking->unix_ms);
    rt_sql(asking->database, "REPLACE INTO claims VALUES (?, ?, ?, ?)", "ttti", KEY_OF(request),
           asking->unix_ms + (int64_t)request->until_ms);
    return RT_STORE_OK;
}

static rt_store_status read_ratings(rt_asking *asking)
{
    for (uint32_t i = 0; i < asking->request->row_count; i++) {
        const rt_store_row *asked = &asking->request->rows[i];
        sqlite3_stmt *found = rt_sql(
            asking->database, "SELECT rating, games FROM ratings WHERE game = ? AND player = ?",
            "tt", asking->request->game, asked->player);
        RT_APPEND(asking->database->rows) =
            rt_rating_row(asked, found ? sqlite3_column_int(found, 0) : RT_FIRST_RATING,
                          found ? (uint32_t)sqlite3_column_int64(found, 1) : 0);
    }
    return RT_STORE_OK;
}

static rt_store_status rate(rt_asking *asking)
{
    read_ratings(asking);
    rt_store_row *rows = asking->database->rows.items;
    uint32_t count = asking->database->rows.count;
    if (!rt_rate_rows(rows, count, asking->request->asymmetric)) {
        asking->database->rows.count = 0;
        return RT_STORE_INVALID;
    }
    for (uint32_t i = 0; i < count; i++)
        if (rows[i].player[0])
            rt_sql(asking->database, "REPLACE INTO ratings VALUES (?, ?, ?, ?)", "ttii",
                   asking->request->game, rows[i].player, rows[i].amount, (int64_t)rows[i].games);
    return RT_STORE_OK;
}

#define BANS_IN_FORCE \
    "SELECT player, game, reason, until_ms FROM bans WHERE (until_ms = 0 OR until_ms > ?3) AND "

static rt_store_status ban(rt_asking *asking)
{
    const rt_store_request *request = asking->request;
    rt_sql(asking->database, "REPLACE INTO bans VALUES (?, ?, ?, ?)", "ttti", request->player,
           request->game, request->text, (int64_t)request->until_ms);
    rt_sql(asking->database, "DELETE FROM bans WHERE until_ms BETWEEN 1 AND ?", "i",
           asking->unix_ms);
    return RT_STORE_OK;
}

static rt_store_status lift(rt_asking *asking)
{
    rt_sql(asking->database,
           "DELETE FROM bans WHERE player = ? AND game = ? AND (until_ms = 0 OR until_ms > ?)",
           "tti", asking->request->player, asking->request->game, asking->unix_ms);
    return sqlite3_changes(asking->database->connection) ? RT_STORE_OK : RT_STORE_MISSING;
}

static uint32_t gather_bans(rt_asking *asking, const char *sql, int64_t most)
{
    rt_database *database = asking->database;
    for (sqlite3_stmt *found = rt_sql(database, sql, "ttii", asking->request->player,
                                      asking->request->game, asking->unix_ms, most);
         found; found = rt_sql_next(database, found)) {
        rt_store_row row = {.until_ms = sqlite3_column_int64(found, 3)};
        RT_SQL_TEXT(row.player, found, 0);
        RT_SQL_TEXT(row.game, found, 1);
        RT_SQL_TEXT(row.text, found, 2);
        RT_APPEND(database->rows) = row;
    }
    return database->rows.count;
}

static rt_store_status find_ban(rt_asking *asking)
{
    static const char sql[] = BANS_IN_FORCE "player = ?1 AND game IN ('', ?2)"
                                            " ORDER BY until_ms > 0, until_ms DESC, game LIMIT ?4";
    return gather_bans(asking, sql, 1) ? RT_STORE_OK : RT_STORE_MISSING;
}

static rt_store_status list_bans(rt_asking *asking)
{
    gather_bans(asking, BANS_IN_FORCE "(player, game) > (?1, ?2) ORDER BY player, game LIMIT ?4",
                asking->request->count);
    return RT_STORE_OK;
}

static rt_store_status drop_receipts(rt_asking *asking)
{
    rt_once once = asking->request->once;
    int64_t last = asking->request->verb == RT_STORE_END ? INT64_MAX : (int64_t)once.number - 1;
    rt_sql(asking->database, "DELETE FROM receipts WHERE room = ? AND number <= ?", "ii",
           (int64_t)once.room, last);
    return RT_STORE_OK;
}

static rt_verb_handler *const handlers[RT_STORE_VERB_COUNT] = {
    [RT_STORE_READ] = read_record,
    [RT_STORE_WRITE] = write_record,
    [RT_STORE_DELETE] = delete_record,
    [RT_STORE_ADD] = add,
    [RT_STORE_SCORE] = rt_board_score,
    [RT_STORE_UNRANK] = rt_board_unrank,
    [RT_STORE_PAGE] = rt_board_page,
    [RT_STORE_AROUND] = rt_board_around,
    [RT_STORE_RATINGS] = read_ratings,
    [RT_STORE_RATE] = rate,
    [RT_STORE_BAN] = ban,
    [RT_STORE_LIFT] = lift,
    [RT_STORE_BANNED] = find_ban,
    [RT_STORE_BANS] = list_bans,
    [RT_STORE_SETTLE] = drop_receipts,
    [RT_STORE_END] = drop_receipts,
    [RT_STORE_SPEND] = spend,
    [RT_STORE_CLAIM] = claim,
    [RT_STORE_APPEND] = rt_events_append,
    [RT_STORE_EVENTS] = rt_events_page,
    [RT_STORE_PRUNE] = rt_board_prune,
};

#define RECEIPT_OF(once) (int64_t)(once).room, (int64_t)(once).number, (int64_t)(once).epoch

static bool answer_again(rt_database *database, rt_once once, rt_writer *out)
{
    sqlite3_stmt *receipt =
        rt_sql(database, "SELECT answer FROM receipts WHERE room = ? AND number = ? AND epoch = ?",
               "iii", RECEIPT_OF(once));
    if (receipt) {
        rt_bytes first = rt_sql_blob(receipt, 0);
        rt_write_bytes(out, first.data, first.size);
    }
    return receipt;
}

bool rt_database_answer(rt_database *database, const rt_store_request *request, uint64_t unix_ms,
                        rt_writer *out)
{
    bool once = rt_store_keeps_receipt(request);
    if (!once || !answer_again(database, request->once, out)) {
        rt_asking asking = {database, request, (int64_t)unix_ms, {.verb = request->verb}};
        database->rows.count = 0;
        asking.answer.status = handlers[request->verb](&asking);
        asking.answer.rows = database->rows.items;
        asking.answer.row_count = database->rows.count;
        size_t start = out->bits / 8;
        rt_store_write_answer(out, &asking.answer);
        if (once)
            rt_sql(database, "INSERT INTO receipts VALUES (?, ?, ?, ?, ?)", "iiiib",
                   RECEIPT_OF(request->once), asking.unix_ms,
                   (rt_bytes){out->data + start, out->bits / 8 - start});
    }
    rt_sql_reset(database);
    return !database->failure;
}
