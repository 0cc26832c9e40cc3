/* The requests that rooms make of the store, for the game "bench" and its key "points". They are
 * all made in January 1970, so a daily board's day is long past. */
#ifndef BENCH_STORE_REQUESTS_H
#define BENCH_STORE_REQUESTS_H

#include "native/common.h"
#include "store/store.h"

typedef struct request_kind {
    const char *name;
    rt_store_verb verb;
    uint32_t rows; /* of a page */
    rt_board_span span;
} request_kind;

/* One for each verb. The last has no name. */
extern const request_kind request_kinds[];

/* Gives it a notary, with the key of the folder's server. */
rt_store *open_store(rt_store_desc desc);
rt_store_request about(rt_store_verb verb, uint32_t player);
void submit(rt_store *store, rt_store_request request);
/* As a room asks: a write has a receipt, and its share of settling them. A page starts at the rank
 * or index `player`. */
void submit_typical(rt_store *store, const request_kind *kind, uint32_t player);
/* Gives the number of answers, and adds how long each took to `waits`, unless that is NULL. */
uint32_t collect(rt_store *store, int timeout_ms, durations *waits);
/* Many at once, until all are answered: for players drawn from the first `among`, or with 0 for
 * each player in turn. */
void ask_many(rt_store *store, const request_kind *kind, uint32_t count, uint32_t among);

#endif
