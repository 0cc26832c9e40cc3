/* The store's requests, which come from workers, and its answers, which come from journals. */
#include "store/store.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static rt_store *store;
    static unsigned uses;
    if (uses++ % 4096 == 0) {
        rt_store_close(store);
        store = rt_store_open(&(rt_store_desc){0}, NULL);
    }
    rt_store_rows rows = {0};
    rt_store_request request;
    rt_store_answer answer;
    uint64_t tag;
    rt_store_read_answer((rt_bytes){data, size}, &answer, &rows);
    /* What a failed read leaves is a request too, and far easier to come by. */
    rt_store_read_request((rt_bytes){data, size}, &request, &rows);
    if (rt_store_submit(store, 0, &request, 1700000000000) == RT_STORE_OK)
        RT_ASSERT(rt_store_collect(store, &tag, &answer) && answer.status <= RT_STORE_INVALID,
                  "no request can make the database fail");
    free(rows.items);
    return 0;
}
