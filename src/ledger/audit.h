/* Checks an export of the ledger, offline. It is a run of JSON values: pages, or each page's
 * records and then the rest of that page. */
#ifndef RT_LEDGER_AUDIT_H
#define RT_LEDGER_AUDIT_H

#include "ledger/coverage.h"

#include <stdio.h>

typedef struct rt_audit_desc {
    /* The keys that may have signed. With none, all must be by the key that signed the first. */
    const uint8_t (*keys)[RT_PUBLIC_KEY_BYTES];
    uint32_t key_count;
    bool takes_part; /* it may start late, end early, or have records without their page */
} rt_audit_desc;

typedef struct rt_audit {
    uint64_t records, first_index, last_index;
    uint8_t last_hash[RT_HASH_BYTES];
    uint8_t key[RT_PUBLIC_KEY_BYTES]; /* the first that was met */
    char filter[400];                 /* the pages', as JSON; empty without pages */
    bool is_whole;
    uint64_t scores, gaps;
    rt_coverage_counts players;
    uint64_t faulty_index; /* 0 if the fault is not one record's */
} rt_audit;

/* Stops at the first fault, which `error` then describes. It holds one page at a time, and a hash
 * of each update of the rooms that have not closed. */
rt_result rt_audit_export(FILE *in, const rt_audit_desc *desc, rt_audit *audit, rt_error *error);

#endif
