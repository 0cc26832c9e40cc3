#include "ledger/statement.h"

rt_bytes rt_mention(rt_bytes update, uint8_t space[RT_MAX_MENTION_BYTES])
{
    if (update.size < RT_MAX_MENTION_BYTES)
        return update;
    space[0] = UINT8_MAX;
    rt_hash_parts(space + 1, &update, 1);
    return (rt_bytes){space, RT_MAX_MENTION_BYTES};
}

void rt_running_hash(const uint8_t previous[RT_HASH_BYTES], uint64_t room, rt_bytes mentions,
                     uint8_t hash[RT_HASH_BYTES])
{
    RT_HASH_PARTS(hash, rt_bytes_of_text("roomtick statement 1"), {previous, RT_HASH_BYTES},
                  RT_BYTES_OF(room), mentions);
}

bool rt_statement_holds(const rt_statement_head *head, uint64_t room, rt_bytes mentions)
{
    rt_reader in = rt_reader_of(mentions);
    while (rt_bits_left(&in) > 0)
        rt_reader_require(&in, rt_read_blob(&in).size <= RT_MAX_MENTION_BYTES);
    uint8_t hash[RT_HASH_BYTES];
    rt_running_hash(head->previous, room, mentions, hash);
    return rt_reader_ok(&in) && rt_has_signed(head->key, hash, head->signature);
}
