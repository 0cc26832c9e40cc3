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
    client->encoded.bits = 0;
    rt_write_varint(&client->encoded, rt_post_tag(type, false));
    rt_value_write(&client->encoded, record, value, RT_WIRE);
    return RT_OK;
}

static bool is_unreliable(const rt_schema *schema, rt_bytes post)
{
    rt_reader in = rt_reader_of(post);
    return schema->messages.items[rt_read_varint(&in) / 2].unreliable;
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

    rt_bytes post = rt_written(&client->encoded);
    bool unreliable = is_unreliable(client->theirs ? client->theirs : schema, post);
    if (unreliable && client->connection.stage == RT_LINK_SEATED)
        rt_link_put_loose(&client->connection.link, RT_UNIT_LOOSE_POST, post);
    if (!unreliable && !rt_outbox_push(&client->outbox, post))
        return rt_fail(&client->error, RT_ERROR_FULL, "%d MiB of messages are waiting already",
                       RT_MAX_OUTBOX_BYTES >> 20);
    if (number)
        *number =
            unreliable ? 0 : client->outbox.confirmed + client->outbox.count - client->number_base;
    return RT_OK;
}

void rt_posts_translate(rt_client *client)
{
    if (client->theirs == client->ours)
        return;
    rt_outbox early = client->outbox;
    client->outbox = (rt_outbox){0};
    for (size_t at = 0; at < rt_queue_size(&early.queue);) {
        rt_reader in = rt_reader_of(rt_queue_blob(&early.queue, &at));
        uint32_t type = (uint32_t)rt_read_varint(&in) / 2;
        rt_value_read(&in, client->ours->messages.items[type].record, client->message, RT_WIRE);
        if (encode(client, type) != RT_OK ||
            !rt_outbox_push(&client->outbox, rt_written(&client->encoded)))
            rt_client_close(client, RT_REASON_INCOMPATIBLE,
                            "the waiting messages do not fit the server's schema");
    }
    free(early.queue.data);
}

/* As the program knows it; 0 for a message of an earlier client in this seat. */
static uint32_t read_number(const rt_client *client, rt_reader *in)
{
    uint32_t number = rt_read_bounded(in, UINT32_MAX);
    return number && (int32_t)(number - client->number_base) > 0 ? number - client->number_base : 0;
}

static bool deliver_refusal(rt_client *client, rt_reader *in)
{
    char detail[RT_MAX_DETAIL_BYTES + 1];
    uint32_t number = read_number(client, in);
    rt_reason reason = (rt_reason)rt_read_bounded(in, 255);
    rt_read_text(in, detail, sizeof detail);
    rt_text_make_printable(detail);
    if (rt_reader_done(in) && client->on.refusal)
        client->on.refusal(client, number, reason, detail);
    return rt_reader_done(in);
}

bool rt_posts_deliver(rt_client *client, rt_bytes post)
{
    rt_reader in = rt_reader_of(post);
    uint32_t tag = rt_read_bounded(&in, 2 * client->theirs->messages.count);
    if (tag == RT_POST_REFUSAL)
        return deliver_refusal(client, &in);
    bool is_reply = tag % 2 == 0;
    int32_t type = (int32_t)(tag - 1) / 2;
    const rt_message_type *declared = &client->theirs->messages.items[type];
    const rt_type *theirs = is_reply ? declared->reply : declared->record;
    if (!theirs || declared->from_client != is_reply)
        return false;
    uint32_t number = is_reply ? read_number(client, &in) : 0;
    rt_value_read(&in, theirs, client->incoming, RT_WIRE);
    if (!rt_reader_done(&in))
        return false;

    const void *value = client->incoming;
    if (client->theirs != client->ours) {
        type = rt_find_message_type(client->ours, declared->record->name);
        if (type < 0)
            return true;
        declared = &client->ours->messages.items[type];
        const rt_type *ours = is_reply ? declared->reply : declared->record;
        rt_value_reset(ours, client->delivered);
        rt_value_convert(ours, client->delivered, theirs, value);
        value = client->delivered;
    }
    if (!is_reply && client->on.message)
        client->on.message(client, (uint32_t)type, value);
    if (is_reply && number && client->on.reply)
        client->on.reply(client, number, (uint32_t)type, value);
    return true;
}
