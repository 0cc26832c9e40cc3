/* The ledger's records, in SQLite. */
#include "store/job.h"
#include "store/sql.h"

static rt_chain_head find_head(rt_database *database)
{
    rt_chain_head head = {0};
    sqlite3_stmt *row =
        rt_sql(database, "SELECT number, hash, bytes FROM ledger ORDER BY number DESC LIMIT 1", "");
    if (row) {
        head.index = sqlite3_column_int64(row, 0);
        rt_reader hash = rt_reader_of(rt_sql_blob(row, 1));
        rt_read_bytes(&hash, head.hash, sizeof head.hash);
        head.bytes = sqlite3_column_int64(row, 2);
    }
    return head;
}

rt_store_status rt_events_append(rt_asking *asking)
{
    rt_database *database = asking->database;
    const rt_store_request *request = asking->request;
    rt_chain_head head = find_head(database);
    if (head.bytes >= database->ledger_quota_bytes)
        return RT_STORE_LEDGER_FULL;
    rt_drafts drafts = {0};
    if (!rt_draft_request(database->notary, request, asking->unix_ms, &drafts)) {
        rt_drafts_free(&drafts);
        return RT_STORE_INVALID;
    }
    for (uint32_t i = 0; i < drafts.count; i++) {
        database->value.bits = 0;
        rt_seal_draft(database->notary, &drafts.items[i], &head, &database->value);
        rt_sql(database, "INSERT INTO ledger VALUES (?, ?, ?, ?, ?, ?, ?)", "ititbib",
               (int64_t)head.index, request->game, (int64_t)request->once.room,
               drafts.items[i].player, RT_BYTES_OF(head.hash), (int64_t)head.bytes,
               rt_written(&database->value));
    }
    rt_drafts_free(&drafts);
    asking->answer.amount = (int64_t)head.index;
    return RT_STORE_OK;
}

#define CANDIDATES(filter)                                                                     \
    "SELECT number, ?2 IN ('', game) AND ?3 IN ('', player), record FROM ledger WHERE " filter \
    " number > ?1 AND ?4 NOTNULL ORDER BY number"

rt_store_status rt_events_page(rt_asking *asking)
{
    rt_database *database = asking->database;
    const rt_store_request *request = asking->request;
    rt_store_answer *answer = &asking->answer;
    answer->total = find_head(database).index;
    answer->rank = request->rank;
    database->value.bits = 0;
    sqlite3_stmt *row = rt_sql(database,
                               request->version     ? CANDIDATES("room = ?4 AND")
                               : request->player[0] ? CANDIDATES("player = ?3 AND")
                               : request->game[0]   ? CANDIDATES("game = ?2 AND")
                                                    : CANDIDATES(""),
                               "itti", (int64_t)request->rank, request->game, request->player,
                               (int64_t)request->version);
    for (uint32_t given = 0, scanned = 0;
         row && given < request->count && scanned < RT_MAX_SCANNED_EVENTS &&
         database->value.bits / 8 < RT_EVENT_PAGE_BYTES;
         row = rt_sql_next(database, row), scanned++) {
        answer->rank = sqlite3_column_int64(row, 0);
        if (sqlite3_column_int(row, 1)) {
            rt_store_write_event(&database->value, answer->rank, rt_sql_blob(row, 2));
            given++;
        }
    }
    if (!row)
        answer->rank = answer->total;
    answer->value = rt_written(&database->value);
    return RT_STORE_OK;
}
