/* A post is one message as it travels between a seat and its client.
 *
 *   varint tag   0: a refusal; 1 + 2 * type: a message; 2 + 2 * type: the reply to a request
 *   message      its record
 *   reply        varint number of the request, then the reply's record
 *   refusal      varint number (0 for an unreliable message), varint reason, blob detail
 * A refusal for RT_REASON_NONE says that a deed is done, and ends with a varint id. From a client,
 * tag 0 is a deed: see deed.h.
 *
 * Reliable posts are numbered from 1 in each direction. The numbers belong to the seat. */
#ifndef RT_ROOM_POST_H
#define RT_ROOM_POST_H

#include "base/queue.h"
#include "schema/value.h"

enum {
    RT_POST_REFUSAL = 0,
    RT_MAX_POST_BYTES = RT_MAX_MESSAGE_BYTES + 2048,
    RT_MAX_OUTBOX_BYTES = 8 << 20,
};

static inline uint32_t rt_post_tag(uint32_t type, bool is_reply)
{
    return 1 + 2 * type + is_reply;
}

static inline uint32_t rt_post_tags(const rt_schema *schema)
{
    return rt_post_tag(schema->messages.count, false);
}

/* What follows the tag, which is one of the schema's. NULL for a refusal. */
const rt_type *rt_post_record(const rt_schema *schema, uint32_t tag);

typedef struct rt_post_head {
    uint32_t tag;
    uint32_t number;       /* of a reply's request */
    const rt_type *record; /* NULL for a refusal, whose rest is not read */
} rt_post_head;

/* Each replaces what `out` holds. */
void rt_post_write(rt_writer *out, const rt_post_head *head, const void *value);
void rt_post_write_refusal(rt_writer *out, uint32_t number, rt_reason reason, rt_bytes detail);
/* Decodes a post into `value`, which has the schema's `largest_message_size`. */
bool rt_post_read(const rt_schema *schema, rt_bytes post, rt_post_head *head, void *value);

/* The posts that the other side has not confirmed, as blobs. Zero is empty. */
typedef struct rt_outbox {
    rt_queue queue;
    uint32_t confirmed; /* the number of the post before the first */
    uint32_t count;
    /* How far the present connection has got: whole posts, their bytes, and part of the next. */
    uint32_t sent;
    uint32_t sent_bytes, part_bytes;
} rt_outbox;

/* False, and nothing is added, when it would hold more than RT_MAX_OUTBOX_BYTES. */
bool rt_outbox_push(rt_outbox *outbox, rt_bytes post);
/* Drops the posts up to `number`. False if that one has not been sent. */
bool rt_outbox_confirm(rt_outbox *outbox, uint32_t number);
/* For a new connection whose other end has the posts up to `number`. False if it cannot have. */
bool rt_outbox_restart(rt_outbox *outbox, uint32_t number);

#endif
