#include "room/post.h"

const rt_type *rt_post_record(const rt_schema *schema, uint32_t tag)
{
    if (tag == RT_POST_REFUSAL)
        return NULL;
    const rt_message_type *declared = &schema->messages.items[(tag - 1) / 2];
    return tag % 2 ? declared->record : declared->reply;
}

void rt_post_write(rt_writer *out, const rt_post_head *head, const void *value)
{
    out->bits = 0;
    rt_write_varint(out, head->tag);
    if (head->tag % 2 == 0)
        rt_write_varint(out, head->number);
    if (head->record)
        rt_value_write(out, head->record, value, RT_WIRE);
}

void rt_post_write_refusal(rt_writer *out, uint32_t number, rt_reason reason, rt_bytes detail)
{
    rt_post_write(out, &(rt_post_head){RT_POST_REFUSAL, number, NULL}, NULL);
    rt_write_varint(out, reason);
    rt_write_blob(out, detail);
}

bool rt_post_read(const rt_schema *schema, rt_bytes post, rt_post_head *head, void *value)
{
    rt_reader in = rt_reader_of(post);
    *head = (rt_post_head){.tag = rt_read_bounded(&in, rt_post_tags(schema) - 1)};
    head->record = rt_post_record(schema, head->tag);
    if (!head->record)
        return head->tag == RT_POST_REFUSAL && rt_reader_ok(&in);
    if (head->tag % 2 == 0)
        head->number = rt_read_bounded(&in, UINT32_MAX);
    rt_value_read(&in, head->record, value, RT_WIRE);
    return rt_reader_done(&in);
}

bool rt_outbox_push(rt_outbox *outbox, rt_bytes post)
{
    if (rt_queue_size(&outbox->queue) + post.size > RT_MAX_OUTBOX_BYTES)
        return false;
    rt_queue_push_blob(&outbox->queue, (rt_bytes){0}, post);
    outbox->count++;
    return true;
}

bool rt_outbox_confirm(rt_outbox *outbox, uint32_t number)
{
    uint32_t count = number - outbox->confirmed;
    if (count > outbox->sent)
        return (int32_t)count < 0; /* an old confirmation, overtaken by a newer one */
    size_t bytes = 0;
    for (uint32_t i = 0; i < count; i++)
        rt_queue_blob(&outbox->queue, &bytes);
    rt_queue_drop(&outbox->queue, bytes);
    outbox->confirmed = number;
    outbox->count -= count;
    outbox->sent -= count;
    outbox->sent_bytes -= (uint32_t)bytes;
    return true;
}

bool rt_outbox_restart(rt_outbox *outbox, uint32_t number)
{
    if (number - outbox->confirmed > outbox->count)
        return false;
    outbox->sent = outbox->count;
    rt_outbox_confirm(outbox, number);
    outbox->sent = outbox->sent_bytes = outbox->part_bytes = 0;
    return true;
}
