/* Requests as verbs.lua takes them, and its replies as answers. */
#ifndef RT_STORE_ORDERS_H
#define RT_STORE_ORDERS_H

#include "store/job.h"
#include "store/layout.h"

/* Set `words.prefix`, `notary` and the quota, and zero the rest. */
typedef struct rt_orders {
    rt_redis_words words;
    rt_notary *notary;
    uint64_t ledger_quota_bytes;
    rt_chain_head head; /* the premise of the next APPEND, which moves it on */
    rt_store_rows request_rows, rows;
    rt_writer scratch;
} rt_orders;

/* Whether the job builds on something that must be read first. This drafts an APPEND. */
bool rt_needs_premise(rt_orders *orders, rt_job *job);
/* Adds the read of that premise to the words. */
void rt_order_premise(rt_orders *orders, const rt_job *job);
/* Takes the premise of an APPEND. False if another node has the turn. */
bool rt_take_head(rt_orders *orders, rt_bytes reply);

/* Adds the job to the words. `premise` is the reply to a RATE's. */
void rt_order(rt_orders *orders, const rt_job *job, rt_bytes premise);
/* Gives the job the answer that the reply stands for. */
void rt_take_reply(rt_orders *orders, rt_job *job, rt_bytes reply);

void rt_orders_free(rt_orders *orders);

#endif
