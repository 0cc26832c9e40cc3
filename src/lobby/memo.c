#include "lobby/memo.h"

void rt_memo_push(rt_queue *queue, const rt_memo *memo)
{
    rt_queue_push(queue, RT_BYTES_OF(*memo));
    if (memo->body.size > 0)
        rt_queue_push(queue, memo->body);
}

size_t rt_memo_peek(const rt_queue *queue, rt_memo *memo)
{
    rt_bytes bytes = rt_queue_from(queue, 0);
    if (bytes.size < sizeof *memo)
        return 0;
    memcpy(memo, bytes.data, sizeof *memo);
    memo->body.data = bytes.data + sizeof *memo;
    return memo->body.size <= bytes.size - sizeof *memo ? sizeof *memo + memo->body.size : 0;
}
