/* The store's connection to Redis. Waiting jobs go as one run of verbs.lua, so that they share a
 * round trip and a sync of Redis's log. */
#include "store/remote.h"

#include "base/text.h"
#include "store/orders.h"

#include <errno.h>
#include <sodium.h>
#include <unistd.h>

enum {
    /* Redis does nothing else during a run. */
    RUN_JOBS = 256,
    RUN_BYTES = 1 << 20,
    SHORTEST_RUN = 4,
    TURN_RETRY_US = 500,
    SESSION_BYTES = 12,
};

static const char verbs_text[] = {
#include "store/verbs.lua.inc"
    0};

struct rt_remote {
    rt_redis_address address;
    char node[RT_MAX_NODE_ID_BYTES + 1], session[SESSION_BYTES * 2 + 1];
    uint32_t timeout_ms;
    redisContext *redis;
    bool has_lost_one; /* which may yet deliver a run */
    rt_redis_script script;
    rt_orders orders;
    uint32_t most_jobs; /* shrinks while runs end early, so that little is sent in vain */
};

static rt_result check_format(rt_remote *remote, rt_error *error)
{
    const rt_redis_address *address = &remote->address;
    freeReplyObject(redisCommand(remote->redis, "SET %ss:" RT_KEY_FORMAT " " RT_REDIS_FORMAT " NX",
                                 address->prefix));
    redisReply *reply = redisCommand(remote->redis, "GET %ss:" RT_KEY_FORMAT, address->prefix);
    const char *format = (const char *)rt_redis_bytes(reply).data;
    rt_result result = RT_ERROR_INVALID;
    if (!reply || reply->type == REDIS_REPLY_ERROR)
        rt_fail(error, result, "cannot use Redis at %s: %s", address->shown,
                reply ? reply->str : remote->redis->errstr);
    else if (strncmp(format, RT_COPYING, strlen(RT_COPYING)) == 0)
        rt_fail(error, result,
                "a copy into %s* at %s has not finished; wait for it, or run `roomtick copy` again",
                address->prefix, address->shown);
    else if (*format && strcmp(format, RT_REDIS_FORMAT) != 0)
        rt_fail(error, result,
                "%s* at %s has format %s, and this Roomtick reads " RT_REDIS_FORMAT
                "; use a newer one",
                address->prefix, address->shown, format);
    else if (!rt_redis_load(remote->redis, &remote->script))
        rt_fail(error, result, "Redis at %s does not take scripts; allow SCRIPT LOAD and EVALSHA",
                address->shown);
    else
        result = RT_OK;
    freeReplyObject(reply);
    return result;
}

static void hang_up(rt_remote *remote)
{
    redisFree(remote->redis);
    remote->redis = NULL;
    remote->has_lost_one = true;
}

static bool dial(rt_remote *remote, rt_error *error)
{
    remote->redis = rt_redis_connect(&remote->address, remote->timeout_ms, error);
    if (remote->redis && check_format(remote, error) != RT_OK)
        hang_up(remote);
    return remote->redis;
}

rt_remote *rt_remote_open(const rt_store_desc *desc, rt_error *error)
{
    RT_ASSERT(desc->node && strlen(desc->node) <= RT_MAX_NODE_ID_BYTES,
              "a store on Redis needs a short id in `node`");
    RT_ASSERT(sodium_init() >= 0, "libsodium cannot start");
    rt_remote *remote = RT_NEW(rt_remote, 1);
    *remote = (rt_remote){*desc->redis, .timeout_ms = desc->lock_wait_ms / 2 + 1,
                          .script.text = verbs_text,
                          .orders = {.words.prefix = remote->address.prefix,
                                     .notary = desc->notary,
                                     .ledger_quota_bytes = desc->ledger_quota_bytes},
                          .most_jobs = RUN_JOBS};
    RT_SET_TEXT(remote->node, desc->node);
    uint8_t session[SESSION_BYTES];
    randombytes_buf(session, sizeof session);
    sodium_bin2hex(remote->session, sizeof remote->session, session, sizeof session);
    if (dial(remote, error))
        return remote;
    rt_remote_close(remote);
    return NULL;
}

void rt_remote_close(rt_remote *remote)
{
    if (remote->redis && !remote->has_lost_one)
        freeReplyObject(redisCommand(remote->redis, "DEL %ss:session:%s", remote->address.prefix,
                                     remote->session));
    redisFree(remote->redis);
    rt_orders_free(&remote->orders);
    sodium_memzero(&remote->address, sizeof remote->address);
    free(remote);
}

static void begin_run(rt_remote *remote, bool ends_turn)
{
    rt_redis_words *words = &remote->orders.words;
    rt_words_clear(words);
    rt_words_text(words, remote->address.prefix);
    rt_words_text(words, remote->node);
    rt_words_text(words, remote->session);
    rt_words_number(words, ends_turn);
}

/* NULL if Redis is away, loading its data, or busy with another's script. */
static redisReply *finish_run(rt_remote *remote)
{
    redisReply *replies = rt_words_run(&remote->orders.words, remote->redis, &remote->script);
    if (replies && replies->type == REDIS_REPLY_ARRAY)
        return replies;
    freeReplyObject(replies);
    return NULL;
}

/* AWAY is for what passes by itself, such as a primary that has just become a replica. */
static rt_store_status status_of_error(const char *text)
{
    if (strstr(text, "OOM "))
        return RT_STORE_MEMORY_FULL;
    if (strstr(text, "MISCONF "))
        return RT_STORE_DISK_FULL;
    return strstr(text, "READONLY ") || strstr(text, "NOREPLICAS ") ? RT_STORE_AWAY
                                                                    : RT_STORE_FAILED;
}

typedef struct run {
    rt_job *jobs[RUN_JOBS];
    rt_bytes premises[RUN_JOBS];
    uint32_t count;
    redisReply *read; /* holds the premises */
    bool has_turn;
} run;

static void choose_jobs(const rt_remote *remote, rt_job *first, run *next)
{
    size_t bytes = 0;
    for (rt_job *job = first; job && next->count < remote->most_jobs && bytes < RUN_BYTES;
         job = job->next) {
        next->jobs[next->count++] = job;
        bytes += job->request_bytes;
    }
}

/* Reads what the jobs build on, and cuts the run before the first that cannot have it. */
static bool read_premises(rt_remote *remote, run *next)
{
    uint32_t needy[RUN_JOBS], count = 0;
    bool wants_turn = false;
    begin_run(remote, false);
    for (uint32_t i = 0; i < next->count; i++) {
        rt_job *job = next->jobs[i];
        if (!rt_needs_premise(&remote->orders, job) || (wants_turn && job->verb == RT_STORE_APPEND))
            continue;
        wants_turn |= job->verb == RT_STORE_APPEND;
        rt_order_premise(&remote->orders, job);
        needy[count++] = i;
    }
    if (count == 0)
        return true;
    next->read = finish_run(remote);
    for (uint32_t i = 0; next->read && i < count; i++) {
        const redisReply *reply = i < next->read->elements ? next->read->element[i] : NULL;
        rt_bytes premise = next->premises[needy[i]] = rt_redis_bytes(reply);
        bool appends = next->jobs[needy[i]]->verb == RT_STORE_APPEND;
        /* After an error the job goes all the same, and meets that error itself. */
        if (!reply || (appends && premise.size && !rt_take_head(&remote->orders, premise))) {
            next->count = needy[i];
            break;
        }
        next->has_turn |= appends;
    }
    return next->read;
}

static bool take_replies(rt_remote *remote, const run *sent, const redisReply *replies,
                         uint32_t *count)
{
    for (; *count < RT_MIN(replies->elements, sent->count); ++*count) {
        const redisReply *reply = replies->element[*count];
        rt_job *job = sent->jobs[*count];
        if (reply->type == REDIS_REPLY_STRING) {
            rt_take_reply(&remote->orders, job, rt_redis_bytes(reply));
            continue;
        }
        rt_store_status status =
            reply->type == REDIS_REPLY_ERROR ? status_of_error(reply->str) : RT_STORE_FENCED;
        if (status == RT_STORE_AWAY)
            return false;
        rt_job_fail(job, status, &remote->orders.scratch);
    }
    remote->most_jobs = *count < sent->count ? *count * 2 : remote->most_jobs * 2;
    remote->most_jobs = RT_MIN(RT_MAX(remote->most_jobs, SHORTEST_RUN), RUN_JOBS);
    return true;
}

static bool send_jobs(rt_remote *remote, const run *next, uint32_t *count)
{
    if (next->count == 0) {
        usleep(TURN_RETRY_US);
        return true;
    }
    begin_run(remote, next->has_turn);
    for (uint32_t i = 0; i < next->count; i++)
        rt_order(&remote->orders, next->jobs[i], next->premises[i]);
    redisReply *replies = finish_run(remote);
    bool went = replies && take_replies(remote, next, replies, count);
    freeReplyObject(replies);
    return went;
}

bool rt_remote_advance(rt_remote *remote, rt_job *first, uint32_t *count)
{
    *count = 0;
    bool is_new = !remote->redis;
    if (is_new && !dial(remote, NULL))
        return false;
    run next = {0};
    choose_jobs(remote, first, &next);
    bool went = read_premises(remote, &next) && send_jobs(remote, &next, count);
    bool was_silent = remote->redis->err == REDIS_ERR_IO && errno == EAGAIN;
    freeReplyObject(next.read);
    if (!went)
        hang_up(remote);
    /* An old connection may only have been closed while it was idle. */
    return went || (!is_new && !was_silent);
}
