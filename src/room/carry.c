#include "room/carry.h"

#include "base/text.h"

rt_room *rt_room_carry(rt_rules *rules, rt_bytes old_schema, rt_bytes checkpoint, bool for_clients,
                       rt_room_hooks hooks, rt_error *why)
{
    (void)old_schema, (void)for_clients;
    rt_fail(why, RT_ERROR_INVALID, "its schema differs");
    return rt_room_restore(rules, checkpoint, rt_bytes_of_text(""), hooks);
}
