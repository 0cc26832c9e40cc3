/* What the store's queue needs of a database: transactions, and the answer to a request. */
#ifndef RT_STORE_DATABASE_H
#define RT_STORE_DATABASE_H

#include "store/store.h"

typedef struct rt_database rt_database;

/* Takes `folder`, `notary` and `lock_wait_ms`. It brings a file of an older format up to date. */
rt_database *rt_database_open(const rt_store_desc *desc, rt_error *error);
void rt_database_close(rt_database *database);

/* A failure is sticky, and comes out at the commit. Nothing here waits for a lock. */
void rt_database_begin(rt_database *database, bool writes);
/* Appends the answer to a valid request. False once the transaction has failed. */
bool rt_database_answer(rt_database *database, const rt_store_request *request, uint64_t unix_ms,
                        rt_writer *out);
/* Anything but RT_STORE_OK has undone the whole transaction, and its answers are void. */
rt_store_status rt_database_commit(rt_database *database);

#endif
