/* The file, its format (described in docs/storage.md), statements and transactions. */
#include "base/heap.h"
#include "base/text.h"
#include "store/periods.h"
#include "store/sql.h"

#include <errno.h>
#include <stdlib.h>

enum {
    APPLICATION_ID = 0x5254434b, /* "RTCK" */
    FORMAT = 2,
    FULLY_CHECKED_BYTES = 64 << 20, /* reading every page of a larger file would delay the start */
};

static const char first_tables[] =
    "CREATE TABLE records (game TEXT, player TEXT, key TEXT, version INTEGER, value BLOB,"
    "  PRIMARY KEY (game, player, key));"
    "CREATE TABLE deletions (game TEXT PRIMARY KEY, version INTEGER) WITHOUT ROWID;"
    "CREATE TABLE counters (game TEXT, player TEXT, key TEXT, amount INTEGER,"
    "  PRIMARY KEY (game, player, key)) WITHOUT ROWID;"
    "CREATE TABLE boards (id INTEGER PRIMARY KEY, game TEXT, key TEXT, lowest_first INTEGER,"
    "  span INTEGER, period INTEGER, total INTEGER, arrivals INTEGER,"
    "  UNIQUE (game, key, lowest_first, span, period));"
    "CREATE TABLE scores (board INTEGER, sort INTEGER, arrival INTEGER, player TEXT, name TEXT,"
    "  PRIMARY KEY (board, sort, arrival), UNIQUE (board, player)) WITHOUT ROWID;"
    "CREATE TABLE buckets (board INTEGER, level INTEGER, sort INTEGER, arrival INTEGER,"
    "  count INTEGER, PRIMARY KEY (board, level, sort, arrival)) WITHOUT ROWID;"
    "CREATE TABLE ratings (game TEXT, player TEXT, rating INTEGER, games INTEGER,"
    "  PRIMARY KEY (game, player)) WITHOUT ROWID;"
    "CREATE TABLE bans (player TEXT, game TEXT, reason TEXT, until_ms INTEGER,"
    "  PRIMARY KEY (player, game)) WITHOUT ROWID;"
    "CREATE INDEX bans_by_end ON bans (until_ms);"
    "CREATE TABLE receipts (room INTEGER, number INTEGER, epoch INTEGER, made_ms INTEGER,"
    "  answer BLOB, PRIMARY KEY (room, number, epoch)) WITHOUT ROWID;";

static const char ledger_tables[] =
    "ALTER TABLE scores ADD COLUMN room INTEGER DEFAULT 0;"
    "CREATE TABLE claims (game TEXT, player TEXT, key TEXT, until_ms INTEGER,"
    "  PRIMARY KEY (game, player, key)) WITHOUT ROWID;"
    "CREATE INDEX claims_by_end ON claims (until_ms);"
    "CREATE TABLE ledger (number INTEGER PRIMARY KEY, game TEXT, room INTEGER, player TEXT,"
    "  hash BLOB, bytes INTEGER, record BLOB);"
    "CREATE INDEX ledger_by_game ON ledger (game);"
    "CREATE INDEX ledger_by_room ON ledger (room);"
    "CREATE INDEX ledger_by_player ON ledger (player);";

/* What leads from each format to the next, and how many tables there are then. */
static const struct {
    const char *sql;
    int64_t table_count;
} upgrades[FORMAT] = {{first_tables, 9}, {ledger_tables, 11}};

static const char settings[] = "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;"
                               "PRAGMA cache_size = -32768; PRAGMA temp_store = MEMORY;"
                               "PRAGMA wal_autocheckpoint = 8192;"
                               "PRAGMA journal_size_limit = 67108864;";

typedef struct statement {
    rt_indexed indexed;
    sqlite3_stmt *prepared;
} statement;

static bool lacks_space(int cause)
{
    return cause == ENOSPC || cause == EDQUOT || cause == EFBIG;
}

static bool succeeded(rt_database *database, int code)
{
    if (!database->failure && code != SQLITE_OK && code != SQLITE_ROW && code != SQLITE_DONE)
        database->failure = code == SQLITE_IOERR && lacks_space(errno) ? SQLITE_FULL : code;
    return !database->failure;
}

static sqlite3_stmt *prepare(rt_database *database, const char *sql)
{
    rt_indexed *known = rt_index_find(&database->statements, (uintptr_t)sql);
    if (known)
        return RT_CONTAINER(known, statement, indexed)->prepared;
    sqlite3_stmt *prepared = NULL;
    if (!succeeded(database, sqlite3_prepare_v3(database->connection, sql, -1,
                                                SQLITE_PREPARE_PERSISTENT, &prepared, NULL)))
        return NULL;
    statement *made = RT_NEW(statement, 1);
    *made = (statement){{.key = (uintptr_t)sql}, prepared};
    rt_index_add(&database->statements, &made->indexed);
    return prepared;
}

sqlite3_stmt *rt_sql(rt_database *database, const char *sql, const char *types, ...)
{
    sqlite3_stmt *prepared = database->failure ? NULL : prepare(database, sql);
    if (!prepared)
        return NULL;
    sqlite3_reset(prepared);
    va_list arguments;
    va_start(arguments, types);
    for (int i = 0; types[i]; i++) {
        if (types[i] == 'i') {
            sqlite3_bind_int64(prepared, i + 1, va_arg(arguments, int64_t));
        } else if (types[i] == 't') {
            sqlite3_bind_text(prepared, i + 1, va_arg(arguments, const char *), -1, SQLITE_STATIC);
        } else {
            rt_bytes blob = va_arg(arguments, rt_bytes);
            const void *data = blob.size ? (const void *)blob.data : "";
            sqlite3_bind_blob(prepared, i + 1, data, (int)blob.size, SQLITE_STATIC);
        }
    }
    va_end(arguments);
    return rt_sql_next(database, prepared);
}

sqlite3_stmt *rt_sql_next(rt_database *database, sqlite3_stmt *row)
{
    errno = 0;
    int code = sqlite3_step(row);
    return succeeded(database, code) && code == SQLITE_ROW ? row : NULL;
}

void rt_sql_reset(rt_database *database)
{
    for (sqlite3_stmt *at = NULL; (at = sqlite3_next_stmt(database->connection, at));)
        if (sqlite3_stmt_busy(at))
            sqlite3_reset(at);
}

void rt_database_begin(rt_database *database, bool writes)
{
    database->failure = SQLITE_OK;
    rt_sql(database, writes ? "BEGIN IMMEDIATE" : "BEGIN", "");
}

rt_store_status rt_database_commit(rt_database *database)
{
    rt_sql_reset(database);
    rt_sql(database, "COMMIT", "");
    int failure = database->failure;
    if (!failure)
        return RT_STORE_OK;

    rt_sql_reset(database);
    sqlite3_exec(database->connection, "ROLLBACK", NULL, NULL, NULL);
    if (failure == SQLITE_BUSY || failure == SQLITE_LOCKED)
        return RT_STORE_LOCKED;
    if (failure != SQLITE_FULL)
        return RT_STORE_FAILED;
    /* The log may be what filled the disk. */
    sqlite3_wal_checkpoint_v2(database->connection, NULL, SQLITE_CHECKPOINT_TRUNCATE, NULL, NULL);
    return RT_STORE_DISK_FULL;
}

static int64_t number(rt_database *database, const char *sql)
{
    sqlite3_stmt *row = rt_sql(database, sql, "");
    return row ? sqlite3_column_int64(row, 0) : 0;
}

static void execute(rt_database *database, const char *sql)
{
    rt_sql_reset(database);
    if (!database->failure)
        succeeded(database, sqlite3_exec(database->connection, sql, NULL, NULL, NULL));
}

static bool is_empty(rt_database *database)
{
    return number(database, "SELECT count(*) FROM sqlite_master") == 0 &&
           number(database, "PRAGMA user_version") == 0;
}

static bool looks_whole(rt_database *database, int64_t format)
{
    if (number(database, "SELECT count(*) FROM sqlite_master WHERE name IN ('records', 'deletions',"
                         "'counters', 'boards', 'scores', 'buckets', 'ratings', 'bans',"
                         "'receipts', 'claims', 'ledger')") != upgrades[format - 1].table_count)
        return false;
    return number(database, "PRAGMA page_count") * number(database, "PRAGMA page_size") >
               FULLY_CHECKED_BYTES ||
           number(database, "SELECT quick_check = 'ok' FROM pragma_quick_check LIMIT 1");
}

/* Only reads. */
static rt_result check(rt_database *database, const char *path, rt_error *error)
{
    bool empty = is_empty(database);
    bool ours = number(database, "PRAGMA application_id") == APPLICATION_ID;
    int64_t format = number(database, "PRAGMA user_version");
    if (!database->failure && !empty && !ours)
        return rt_fail(error, RT_ERROR_INVALID,
                       "%s is another program's database; choose another data folder", path);
    if (format > FORMAT)
        return rt_fail(error, RT_ERROR_INVALID,
                       "%s has format %lld, and this Roomtick reads up to %d; use a newer one",
                       path, (long long)format, FORMAT);
    if (!empty && (format < 1 || !looks_whole(database, format)))
        succeeded(database, SQLITE_CORRUPT);
    if (database->failure == SQLITE_CORRUPT || database->failure == SQLITE_NOTADB)
        return rt_fail(error, RT_ERROR_INVALID,
                       "%s is damaged; restore it from a backup, or move it away to start afresh",
                       path);
    return RT_OK;
}

static void upgrade(rt_database *database)
{
    execute(database, "BEGIN IMMEDIATE");
    /* Another process may have come first. */
    for (int64_t format = number(database, "PRAGMA user_version"); format < FORMAT; format++) {
        char *marks = sqlite3_mprintf("PRAGMA application_id = %d; PRAGMA user_version = %d",
                                      APPLICATION_ID, (int)format + 1);
        execute(database, upgrades[format].sql);
        execute(database, marks);
        sqlite3_free(marks);
    }
    execute(database, "COMMIT");
}

static rt_result start(rt_database *database, const char *path, uint32_t lock_wait_ms,
                       rt_error *error)
{
    int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX;
    succeeded(database, sqlite3_open_v2(path, &database->connection, flags, NULL));
    sqlite3 *connection = database->connection;
    sqlite3_busy_timeout(connection, (int)lock_wait_ms);
    /* Closing would otherwise copy the log into a file that was refused. */
    sqlite3_db_config(connection, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
    if (check(database, path, error) != RT_OK)
        return RT_ERROR_INVALID;
    if (sqlite3_db_readonly(connection, "main") == 1)
        succeeded(database, SQLITE_READONLY);
    execute(database, settings);
    if (number(database, "PRAGMA user_version") < FORMAT)
        upgrade(database);
    if (database->failure)
        return rt_fail(error, RT_ERROR_SYSTEM, "cannot open %s: %s", path,
                       sqlite3_errstr(database->failure));
    sqlite3_db_config(connection, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 0, NULL);
    sqlite3_busy_timeout(connection, 0);

    /* A room that was lost with its node never ends. If this fails, the next start does it. */
    rt_sql_reset(database);
    rt_database_begin(database, true);
    rt_sql(database, "DELETE FROM receipts WHERE made_ms < (SELECT max(made_ms) FROM receipts) - ?",
           "i", (int64_t)RT_RECEIPT_DAYS * RT_DAY_MS);
    rt_database_commit(database);
    return RT_OK;
}

rt_database *rt_database_open(const rt_store_desc *desc, rt_error *error)
{
    const char *folder = desc->folder;
    rt_database *database = RT_NEW(rt_database, 1);
    database->notary = desc->notary;
    database->ledger_quota_bytes = desc->ledger_quota_bytes;
    /* SQLite may take a name that starts with "file:" for a URI. */
    char *path = folder ? sqlite3_mprintf("%s%s/roomtick.db",
                                          strncmp(folder, "file:", 5) == 0 ? "./" : "", folder)
                        : NULL;
    rt_result result = start(database, folder ? path : ":memory:", desc->lock_wait_ms, error);
    sqlite3_free(path);
    if (result == RT_OK)
        return database;
    rt_database_close(database);
    return NULL;
}

void rt_database_close(rt_database *database)
{
    for (rt_indexed *at = rt_index_next(&database->statements, NULL), *next; at; at = next) {
        next = rt_index_next(&database->statements, at);
        statement *known = RT_CONTAINER(at, statement, indexed);
        sqlite3_finalize(known->prepared);
        free(known);
    }
    sqlite3_close(database->connection);
    free((void *)database->statements.buckets);
    free(database->rows.items);
    free(database->value.data);
    free(database);
}
