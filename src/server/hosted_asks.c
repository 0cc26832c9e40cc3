/* A room's asks on their way to the lobby, and their answers on the way back. */
#include "server/hosting.h"

void rt_tell_asks(rt_hosted_room *hosted)
{
    const rt_asks *asks = &hosted->room->asks;
    if (hosted->told_ask == asks->last_number)
        return;
    rt_relay_room(hosted);
    uint32_t first = rt_ask_count(asks);
    while (first > 0 && rt_ask_at(asks, first - 1)->number > hosted->told_ask)
        first--;
    for (uint32_t i = first; i < rt_ask_count(asks); i++)
        rt_host_tell(hosted->host, (rt_memo){RT_MEMO_QUERY, .room = hosted->by_id.key,
                                             .number = rt_ask_at(asks, i)->number,
                                             .body = rt_ask_at(asks, i)->request});
    /* It has landed with nothing open, and a new lobby must learn that it left receipts. */
    if (rt_ask_count(asks) == 0)
        rt_host_tell(hosted->host, (rt_memo){RT_MEMO_ANSWERED, .room = hosted->by_id.key,
                                             .number = asks->last_number});
    hosted->told_ask = asks->last_number;
}

uint64_t rt_first_open_ask(const rt_hosted_room *hosted)
{
    const rt_asks *asks = &hosted->room->asks;
    return rt_ask_count(asks) ? rt_ask_at(asks, 0)->number : asks->last_number + 1;
}

void rt_note_open_asks(rt_hosted_room *hosted)
{
    hosted->open_ask_at_saves[0] = hosted->open_ask_at_saves[1];
    hosted->open_ask_at_saves[1] = rt_first_open_ask(hosted);
}

/* The store answers in order, but the one before may have been lost with a worker. The room has
 * then asked for both again, and gets them in order. */
static bool overtakes(const rt_asks *asks, const rt_memo *memo)
{
    rt_store_status status = rt_store_answer_status(memo->body);
    if (status == RT_STORE_INVALID || status == RT_STORE_BUSY)
        return false;
    bool has_passed_one = false;
    for (uint32_t i = 0; i < rt_ask_count(asks) && rt_ask_at(asks, i)->number <= memo->number;
         i++) {
        if (rt_store_request_verb(rt_ask_at(asks, i)->request) == RT_STORE_CALL)
            continue;
        if (rt_ask_at(asks, i)->number == memo->number)
            return has_passed_one;
        has_passed_one = true;
    }
    return false;
}

void rt_take_answer_to_ask(rt_hosted_room *hosted, const rt_memo *memo)
{
    if (overtakes(&hosted->room->asks, memo))
        return;
    rt_hosted_room_apply(hosted, (rt_event){RT_EVENT_ANSWER, 0, memo->number, memo->body});
    /* The newest save may not have reached the disk. */
    uint64_t settled =
        hosted->room->schema->lasting_s ? hosted->open_ask_at_saves[0] : rt_first_open_ask(hosted);
    if (hosted->host->is_in_cluster)
        settled = RT_MIN(settled, hosted->open_ask_at_relay);
    rt_host_tell(hosted->host, (rt_memo){RT_MEMO_ANSWERED, .room = memo->room, .key = settled,
                                         .number = memo->number});
}
