/* Redis's URL, and replies that were made from damaged keys. */
#include "store/orders.h"

#include <stdio.h>

static void parse_url(const uint8_t *data, size_t size)
{
    char url[1024];
    snprintf(url, sizeof url, "redis://%.*s", (int)size, size ? (const char *)data : "");
    rt_redis_address address;
    if (rt_redis_parse(&address, url, NULL, NULL) == RT_OK)
        RT_ASSERT(address.host[0] && address.port && !strchr(address.shown, '@'),
                  "an address has a host and a port, and shows no more");
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    parse_url(data, size);
    rt_orders orders = {.words.prefix = ""};
    rt_job *job = RT_NEW(rt_job, 1);
    rt_take_head(&orders, (rt_bytes){data, size});
    rt_take_reply(&orders, job, (rt_bytes){data, size});
    rt_store_answer answer;
    rt_store_read_answer(job->answer, &answer, &orders.rows);
    free((void *)job->answer.data);
    free(job);
    rt_orders_free(&orders);
    return 0;
}
