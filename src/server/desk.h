/* The supervisor's desk for wallets and the ledger: signing in, pages and live feeds, over HTTP. */
#ifndef RT_SERVER_DESK_H
#define RT_SERVER_DESK_H

#include "ledger/page.h"
#include "lobby/limiter.h"
#include "server/pages.h"

/* So few leave the store's queue to the games, and some live streams to the dashboard. */
enum { RT_MAX_DESK_QUERIES = 64, RT_MAX_LEDGER_FEEDS = 48 };

/* What the store owes to one request. A `request` of 0 is a free place. */
typedef struct rt_desk_query {
    uint64_t request;
    rt_grant grant;
    rt_ledger_page page;
} rt_desk_query;

typedef struct rt_ledger_feed {
    uint64_t id, network; /* an id of 0 is a free place */
    rt_ledger_filter filter;
    uint64_t cursor;
    uint64_t due_us; /* RT_NEVER while the store is asked */
} rt_ledger_feed;

typedef struct rt_desk {
    rt_notary notary;
    rt_limiter *sign_ins; /* NULL until needed */
    rt_desk_query queries[RT_MAX_DESK_QUERIES];
    rt_ledger_feed feeds[RT_MAX_LEDGER_FEEDS];
    uint64_t feeds_due_us;
} rt_desk;

/* desk.c */
rt_desk *rt_desk_create(const rt_key_pair *key);
/* After the store has closed. NULL is harmless. */
void rt_desk_destroy(rt_desk *desk);
/* Gives it a place and asks the store. `done` finds it with rt_desk_answered. Without a place, the
 * request is refused. */
void rt_desk_ask(rt_node *node, const rt_desk_query *query, const rt_store_request *request,
                 void (*done)(const rt_errand *errand, const rt_store_answer *answer));
rt_desk_query rt_desk_answered(const rt_errand *errand);
/* Prometheus text. */
void rt_write_desk_metrics(FILE *out, const rt_desk *desk);

/* api_wallet.c */
rt_route_handler rt_serve_challenge, rt_serve_sign_in;

/* api_ledger.c */
rt_route_handler rt_serve_ledger_events, rt_serve_ledger_feed;
/* Looks for news where that is due, and says when to call again. */
uint64_t rt_run_ledger_feeds(rt_node *node);

#endif
