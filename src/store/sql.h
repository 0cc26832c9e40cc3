/* The SQLite database's parts: statements that are prepared once, and the verbs that use them. */
#ifndef RT_STORE_SQL_H
#define RT_STORE_SQL_H

#include "base/index.h"
#include "store/database.h"

#include <sqlite3.h>

struct rt_database {
    sqlite3 *connection;
    rt_index statements; /* by the address of their text */
    int failure;         /* the transaction's first; after it, statements do nothing */
    rt_store_rows rows;  /* of the answer that is being made */
    rt_writer value;     /* likewise */
    rt_notary *notary;
    uint64_t ledger_quota_bytes;
};

/* Gives the first row of a statement, or NULL if there is none. `sql` must be a literal. `types`
 * has a letter for each argument: i for int64_t, t for text, b for rt_bytes. They are borrowed
 * while rows are read. */
sqlite3_stmt *rt_sql(rt_database *database, const char *sql, const char *types, ...);
sqlite3_stmt *rt_sql_next(rt_database *database, sqlite3_stmt *row);
/* Lets go of every row. */
void rt_sql_reset(rt_database *database);

static inline rt_bytes rt_sql_blob(sqlite3_stmt *row, int column)
{
    const uint8_t *data = sqlite3_column_blob(row, column);
    return (rt_bytes){data, (size_t)sqlite3_column_bytes(row, column)};
}

#define RT_SQL_TEXT(field, row, column) \
    RT_SET_TEXT((field), (const char *)sqlite3_column_text((row), (column)))

/* One request, and its answer so far. The answer's rows go in `database->rows`. */
typedef struct rt_asking {
    rt_database *database;
    const rt_store_request *request;
    int64_t unix_ms;
    rt_store_answer answer;
} rt_asking;

/* One that gives anything but RT_STORE_OK has changed nothing. */
typedef rt_store_status rt_verb_handler(rt_asking *asking);
rt_verb_handler rt_board_score, rt_board_unrank, rt_board_page, rt_board_around, rt_board_prune;
rt_verb_handler rt_events_append, rt_events_page;

#endif
