/* Messages, requests and their answers, between the program's structs and posts. */
#include "client/core.h"

#include "base/text.h"

#include <stdlib.h>

/* Encodes `client->message`, which is of our type, in the best schema known. */
static rt_result encode(rt_client *client, uint32_t type)
{
    const rt_type *record = client->ours->messages.items[type].record;
    const void *value = client->message;
    if (client->theirs && client->theirs != client->ours) {
        int32_t found = rt_find_message_type(client->theirs, record->name);
        if (found < 0)
            return rt_fail(&client->error, RT_ERROR_INVALID, "the server has no %s", record->name);
        type = (uint32_t)found;
        const rt_type *theirs = client->theirs->messages.items[type].record;
        rt_value_reset(theirs, client->converted);
        rt_value_convert(theirs, client->converted, record, value);
        record = theirs;
        value = client->converted;
    }
    rt_post_write(&client->encoded, &(rt_post_head){rt_post_tag(type, false), 0, record}, value);
    return RT_OK;
}

static bool is_unreliable(const rt_schema *schema, rt_bytes post)
{
    rt_reader in = rt_reader_of(post);
    return schema->messages.items[rt_read_varint(&in) / 2].unreliable;
}

rt_result rt_posts_put(rt_client *client, bool reliable, bool awaits_answer, uint32_t *number)
{
    rt_bytes post = rt_written(&client->encoded);
    if (!reliable && client->connection.stage == RT_LINK_SEATED)
        rt_link_put_loose(&client->connection.link, RT_UNIT_LOOSE_POST, post);
    if (reliable && !rt_outbox_push(&client->outbox, post))
        return rt_fail(&client->error, RT_ERROR_FULL, "%d MiB of messages are waiting already",
                       RT_MAX_OUTBOX_BYTES >> 20);
    uint32_t ours =
        reliable ? client->outbox.confirmed + client->outbox.count - client->number_base : 0;
    if (awaits_answer)
        rt_queue_push(&client->requests, RT_BYTES_OF(ours));
    if (number)
        *number = ours;
    return RT_OK;
}

rt_result rt_client_send(rt_client *client, uint32_t type, const void *message, uint32_t *number)
{
    const rt_schema *schema = client->ours;
    if (client->reason != RT_REASON_NONE || client->leaving)
        return rt_fail(&client->error, RT_ERROR_CLOSED, "the client has left its room");
    if (!schema || type >= schema->messages.count || !schema->messages.items[type].from_client)
        return rt_fail(&client->error, RT_ERROR_INVALID, "clients have no such message");
    const rt_type *record = schema->messages.items[type].record;
    if (!client->message)
        client->message = rt_allocate(1, schema->largest_message_size);
    rt_value_copy(record, client->message, message);
    const rt_leaf *wrong = rt_record_mend(record, client->message);
    if (wrong)
        return rt_fail(&client->error, RT_ERROR_INVALID, "%s.%s is outside what its type allows",
                       record->name, wrong->path);
    if (encode(client, type) != RT_OK)
        return RT_ERROR_INVALID;

    bool unreliable =
        is_unreliable(client->theirs ? client->theirs : schema, rt_written(&client->encoded));
    return rt_posts_put(client, !unreliable, schema->messages.items[type].reply, number);
}

void rt_posts_translate(rt_client *client, const rt_schema *old)
{
    rt_outbox early = client->outbox;
    client->outbox = (rt_outbox){.confirmed = early.confirmed};
    for (size_t at = 0; at < rt_queue_size(&early.queue);) {
        rt_reader in = rt_reader_of(rt_queue_blob(&early.queue, &at));
        uint64_t tag = rt_read_varint(&in);
        if (tag == RT_DEED_TAG) {
            static const uint8_t lost[] = {RT_DEED_TAG, RT_DEED_LOST};
            rt_outbox_push(&client->outbox, RT_BYTES_OF(lost));
            continue;
        }
        const rt_type *record = old->messages.items[tag / 2].record;
        uint32_t type = (uint32_t)rt_find_message_type(client->ours, record->name);
        rt_seating_decode(&in, record, client->ours->messages.items[type].record, client->message);
        if (encode(client, type) != RT_OK ||
            !rt_outbox_push(&client->outbox, rt_written(&client->encoded)))
            rt_client_close(client, RT_REASON_INCOMPATIBLE,
                            "the waiting messages do not fit the server's schema");
    }
    free(early.queue.data);
}

static bool is_after(uint32_t post, uint32_t other)
{
    return (int32_t)(post - other) > 0;
}

void rt_posts_renumber(rt_client *client, uint32_t server_has)
{
    /* The numbers of posts that the room had confirmed and has lost are free again. */
    if (!client->was_seated || is_after(client->outbox.confirmed, server_has)) {
        client->number_base += server_has - client->outbox.confirmed;
        client->outbox.confirmed = server_has;
    }
    client->last_lost = server_has - client->number_base;
}

static uint32_t *open_requests(const rt_client *client, size_t *count)
{
    rt_bytes all = rt_queue_from(&client->requests, 0);
    *count = all.size / sizeof(uint32_t);
    return (uint32_t *)all.data;
}

/* False if it is not open: a room that was rolled back runs what it had not confirmed again. */
static bool close_request(rt_client *client, uint32_t number)
{
    size_t count;
    uint32_t *numbers = open_requests(client, &count);
    size_t index = 0;
    while (index < count && is_after(number, numbers[index]))
        index++;
    if (index == count || numbers[index] != number)
        return false;
    memmove(numbers + 1, numbers, index * sizeof *numbers);
    rt_queue_drop(&client->requests, sizeof *numbers);
    return true;
}

void rt_posts_refuse_lost(rt_client *client)
{
    for (;;) {
        size_t count;
        const uint32_t *numbers = open_requests(client, &count);
        uint32_t first = count ? numbers[0] : 0;
        if (!count || is_after(first, client->last_lost))
            return;
        rt_queue_drop(&client->requests, sizeof first);
        if (client->on.refusal)
            client->on.refusal(client, first, RT_REASON_CRASHED,
                               "the room was rolled back, and lost this request or its reply");
    }
}

static bool deliver_refusal(rt_client *client, rt_bytes refusal)
{
    char detail[RT_MAX_DETAIL_BYTES + 1];
    rt_reader in = rt_reader_of(refusal);
    rt_read_varint(&in);
    uint32_t post = rt_read_bounded(&in, UINT32_MAX);
    rt_reason reason = (rt_reason)rt_read_bounded(&in, 255);
    rt_read_text(&in, detail, sizeof detail);
    rt_text_make_printable(detail);
    uint32_t number = post && is_after(post, client->number_base) ? post - client->number_base : 0;
    rt_id id = reason ? 0 : (rt_id)rt_read_varint(&in);
    bool was_open = close_request(client, number);
    if (rt_reader_done(&in) && reason && client->on.refusal)
        client->on.refusal(client, number, reason, detail);
    if (!reason && was_open && client->on.done)
        client->on.done(client, number, id);
    return rt_reader_done(&in);
}

bool rt_posts_deliver(rt_client *client, rt_bytes post)
{
    rt_post_head head;
    if (!rt_post_read(client->theirs, post, &head, client->incoming))
        return false;
    if (!head.record)
        return deliver_refusal(client, post);
    bool is_reply = head.tag % 2 == 0;
    int32_t type = (int32_t)(head.tag - 1) / 2;
    const rt_message_type *declared = &client->theirs->messages.items[type];
    if (!is_reply && !rt_reaches_clients(declared))
        return false;
    uint32_t number = head.number - client->number_base;
    if (is_reply && !close_request(client, number))
        return true;

    const void *value = client->incoming;
    if (client->theirs != client->ours) {
        type = rt_find_message_type(client->ours, declared->record->name);
        if (type < 0)
            return true;
        declared = &client->ours->messages.items[type];
        if (!is_reply && !rt_reaches_clients(declared))
            return true;
        const rt_type *ours = is_reply ? declared->reply : declared->record;
        rt_value_reset(ours, client->delivered);
        rt_value_convert(ours, client->delivered, head.record, value);
        value = client->delivered;
    }
    if (!is_reply && client->on.message)
        client->on.message(client, (uint32_t)type, value);
    if (is_reply && client->on.reply)
        client->on.reply(client, number, (uint32_t)type, value);
    return true;
}
