/* A room's asks on their way to the lobby, and their answers on the way back. */
#include "server/hosting.h"

void rt_tell_asks(rt_hosted_room *hosted)
{
    const rt_asks *asks = &hosted->room->asks;
    uint32_t first = asks->pending.count;
    while (first > 0 && asks->pending.items[first - 1].number > hosted->told_ask)
        first--;
    for (uint32_t i = first; i < asks->pending.count; i++)
        rt_host_tell(hosted->host, (rt_memo){RT_MEMO_QUERY, .room = hosted->by_id.key,
                                             .number = asks->pending.items[i].number,
                                             .body = asks->pending.items[i].request});
    hosted->told_ask = asks->last_number;
}

static uint64_t first_open_ask(const rt_asks *asks)
{
    return asks->pending.count ? asks->pending.items[0].number : asks->last_number + 1;
}

void rt_note_open_asks(rt_hosted_room *hosted)
{
    hosted->open_ask_at_saves[0] = hosted->open_ask_at_saves[1];
    hosted->open_ask_at_saves[1] = first_open_ask(&hosted->room->asks);
}

void rt_take_answer_to_ask(rt_hosted_room *hosted, const rt_memo *memo)
{
    rt_hosted_room_apply(hosted, (rt_event){RT_EVENT_ANSWER, 0, memo->number, memo->body});
    /* The newest save may not have reached the disk. */
    uint64_t settled = hosted->room->schema->lasting_s ? hosted->open_ask_at_saves[0]
                                                       : first_open_ask(&hosted->room->asks);
    rt_host_tell(hosted->host, (rt_memo){RT_MEMO_ANSWERED, .room = memo->room, .key = settled,
                                         .number = memo->number});
}
