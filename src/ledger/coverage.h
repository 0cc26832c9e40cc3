/* Sets what a server says it accepted against what its players signed. */
#ifndef RT_LEDGER_COVERAGE_H
#define RT_LEDGER_COVERAGE_H

#include "base/index.h"
#include "ledger/record.h"

typedef struct rt_coverage_counts {
    uint64_t updates;
    uint64_t signed_updates; /* of those: by a key that the player's wallet had authorised */
    uint64_t unaccepted;     /* signed, but never accepted */
    uint64_t breaks;         /* statements that do not go on from their key's last */
} rt_coverage_counts;

/* Zero is empty. */
typedef struct rt_coverage {
    rt_coverage_counts counts;
    rt_index rooms;
    rt_writer decoded;
} rt_coverage;

/* NULL, or a constant phrase for what no honest server would have recorded. */
const char *rt_cover_event(rt_coverage *coverage, const json_t *event,
                           const uint8_t ledger_key[RT_PUBLIC_KEY_BYTES]);
void rt_coverage_free(rt_coverage *coverage);

#endif
