/* A page of the ledger. The server signs which records it holds, so that one cannot be left out
 * even where a filter leaves holes in the chain. */
#ifndef RT_LEDGER_PAGE_H
#define RT_LEDGER_PAGE_H

#include "ledger/notary.h"

/* Empty or 0 is any. */
typedef struct rt_ledger_filter {
    char game[RT_MAX_NAME_BYTES + 1], player[RT_MAX_PLAYER_BYTES + 1];
    uint64_t room;
} rt_ledger_filter;

typedef struct rt_ledger_page {
    rt_ledger_filter filter;
    uint64_t after, cursor; /* it has all that match, above the one and up to the other */
    bool has_more;
    rt_bytes records; /* each: varint index, blob record */
} rt_ledger_page;

/* Appends JSON, with a line for each record. */
void rt_write_ledger_page(const rt_notary *notary, const rt_ledger_page *page, rt_writer *out);

#endif
