/* Reaching Redis or Valkey: its address, a blocking connection, its settings, and Lua scripts.
 * No error from here shows the password. */
#ifndef RT_STORE_REDIS_H
#define RT_STORE_REDIS_H

#include "base/bits.h"

#include <hiredis/hiredis.h>
#include <roomtick/common.h>

enum { RT_MAX_CLUSTER_BYTES = 32, RT_MAX_NODE_ID_BYTES = 64 };

typedef struct rt_redis_address {
    char host[256]; /* an IPv6 address without its brackets */
    uint16_t port;
    uint32_t database;
    char user[128], password[513];
    char prefix[sizeof "roomtick::" + RT_MAX_CLUSTER_BYTES]; /* of every key: roomtick:CLUSTER: */
    char shown[272];                                         /* HOST:PORT, for messages */
} rt_redis_address;

/* `url` is redis://[[USER:]PASSWORD@]HOST[:PORT][/DB]. `cluster` has letters, digits, `-`, `_` and
 * `.`, whose case does not count; NULL is "main". */
rt_result rt_redis_parse(rt_redis_address *address, const char *url, const char *cluster,
                         rt_error *error);

/* Connects, logs in and selects the database, or gives NULL and one line. Connecting, and each
 * later read or write, gives up after `timeout_ms`. Once its `err` is set, a connection is only
 * good for redisFree. SIGPIPE, which hiredis does not guard against, is ignored from now on. */
redisContext *rt_redis_connect(const rt_redis_address *address, uint32_t timeout_ms,
                               rt_error *error);

/* Refuses a Redis that would lose data in plain running or cannot run the scripts: one that evicts
 * keys, a replica, a Redis Cluster. With RT_OK, `warning` is empty if an acknowledged write will
 * survive a crash of Redis's machine. Otherwise it is a line for the log: what is at risk and which
 * setting mends it, or which setting is hidden. */
rt_result rt_redis_check(redisContext *redis, const rt_redis_address *address, rt_error *warning,
                         rt_error *error);

/* Set `text` alone. Each thread needs its own. A script gets ARGV, and no KEYS. */
typedef struct rt_redis_script {
    const char *text;
    char sha[41];
} rt_redis_script;

/* Runs it by its SHA, first loading it if this Redis does not know it. The reply may be an error;
 * release it with freeReplyObject. NULL if the connection has failed. */
redisReply *rt_redis_run(redisContext *redis, rt_redis_script *script, uint32_t count,
                         const rt_bytes *arguments);

/* For pipelines: load once on each new connection, append, and read with redisGetReply. */
bool rt_redis_load(redisContext *redis, rt_redis_script *script);
void rt_redis_append(redisContext *redis, const rt_redis_script *script, uint32_t count,
                     const rt_bytes *arguments);

/* Empty unless it is a string. */
static inline rt_bytes rt_redis_bytes(const redisReply *reply)
{
    bool is_string = reply && reply->type == REDIS_REPLY_STRING;
    return is_string ? (rt_bytes){(const uint8_t *)reply->str, reply->len} : rt_bytes_of_text("");
}

#endif
