#include "store/redis.h"

#include "base/memory.h"
#include "base/text.h"

#include <ctype.h>
#include <curl/curl.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

enum { DEFAULT_PORT = 6379, OLDEST_VERSION = 6, EVALSHA_WORDS = 3 };

#define URL_FORM "redis://[USER:PASSWORD@]HOST[:PORT][/DB]"
#define URL_PART(url, part, field) copy_part((url), (part), (field), sizeof(field))
#define INFO_FIELD(info, name, field) info_field((info), "\n" name ":", (field), sizeof(field))

/* A part that is absent is empty. False if it is malformed or does not fit. */
static bool copy_part(CURLU *url, CURLUPart part, char *to, size_t capacity)
{
    char *text = NULL;
    bool is_login = part == CURLUPART_USER || part == CURLUPART_PASSWORD;
    CURLUcode code = curl_url_get(url, part, &text, is_login ? CURLU_URLDECODE : 0);
    bool fits = (size_t)snprintf(to, capacity, "%s", text ? text : "") < capacity;
    curl_free(text);
    return fits && code != CURLUE_URLDECODE;
}

static bool is_host(const char *text)
{
    for (const char *at = text; *at; at++)
        if (!isalnum((unsigned char)*at) && !strchr("-._[:]", *at))
            return false;
    return text[0];
}

static rt_result take_parts(rt_redis_address *address, CURLU *url, rt_error *error)
{
    char scheme[8], port[8], path[8], host[sizeof address->host], nothing[1];
    bool fits = URL_PART(url, CURLUPART_SCHEME, scheme);
    if (fits && (strcmp(scheme, "rediss") == 0 || strcmp(scheme, "valkeys") == 0))
        return rt_fail(error, RT_ERROR_INVALID,
                       "Roomtick does not speak TLS to Redis; use redis:// on a private network, "
                       "or through a tunnel such as stunnel");
    if (!fits || (strcmp(scheme, "redis") != 0 && strcmp(scheme, "valkey") != 0) ||
        !URL_PART(url, CURLUPART_HOST, host) || !URL_PART(url, CURLUPART_PORT, port) ||
        !URL_PART(url, CURLUPART_PATH, path) || !URL_PART(url, CURLUPART_QUERY, nothing) ||
        !URL_PART(url, CURLUPART_FRAGMENT, nothing) || !is_host(host) || strcmp(port, "0") == 0 ||
        path[0] != '/' || path[1 + strspn(path + 1, "0123456789")])
        return RT_ERROR_INVALID;

    char *password = NULL;
    bool has_both = curl_url_get(url, CURLUPART_PASSWORD, &password, 0) == CURLUE_OK;
    curl_free(password);
    if ((has_both && !URL_PART(url, CURLUPART_USER, address->user)) ||
        !URL_PART(url, has_both ? CURLUPART_PASSWORD : CURLUPART_USER, address->password))
        return RT_ERROR_INVALID;

    address->port = port[0] ? (uint16_t)strtoul(port, NULL, 10) : DEFAULT_PORT;
    address->database = (uint32_t)strtoul(path + 1, NULL, 10);
    snprintf(address->shown, sizeof address->shown, "%s:%u", host, address->port);
    host[strcspn(host, "]")] = '\0';
    RT_SET_TEXT(address->host, host + (host[0] == '['));
    return RT_OK;
}

static rt_result take_cluster(rt_redis_address *address, const char *cluster, rt_error *error)
{
    snprintf(address->prefix, sizeof address->prefix, "roomtick:%s:", cluster);
    for (char *at = address->prefix; *at; at++)
        *at = (char)tolower((unsigned char)*at);
    size_t size =
        strspn(address->prefix + strlen("roomtick:"), "abcdefghijklmnopqrstuvwxyz0123456789-_.");
    if (size == 0 || size > RT_MAX_CLUSTER_BYTES || size != strlen(cluster))
        return rt_fail(error, RT_ERROR_INVALID,
                       "a cluster's name has 1 to %d letters, digits, `-`, `_` and `.`",
                       RT_MAX_CLUSTER_BYTES);
    return RT_OK;
}

rt_result rt_redis_parse(rt_redis_address *address, const char *url, const char *cluster,
                         rt_error *error)
{
    *address = (rt_redis_address){0};
    url += strspn(url, " \t");
    size_t size = strlen(url);
    while (size && isspace((unsigned char)url[size - 1]))
        size--;
    char *trimmed = rt_duplicate(url, size);
    /* Nothing of a malformed URL is quoted, since any of it may be the password. */
    rt_result result = rt_fail(error, RT_ERROR_INVALID,
                               "Redis's URL must be " URL_FORM
                               "; in a password, write @ / ? # %% as %%40 %%2F %%3F %%23 %%25");
    CURLU *parsed = curl_url();
    if (curl_url_set(parsed, CURLUPART_URL, trimmed, CURLU_NON_SUPPORT_SCHEME) == CURLUE_OK)
        result = take_parts(address, parsed, error);
    curl_url_cleanup(parsed);
    free(trimmed);
    return result == RT_OK ? take_cluster(address, cluster ? cluster : "main", error) : result;
}

/* By its first word, such as "LOADING". NULL is none. */
static bool is_error(const redisReply *reply, const char *code)
{
    return reply && reply->type == REDIS_REPLY_ERROR && strcspn(reply->str, " ") == strlen(code) &&
           strncmp(reply->str, code, strlen(code)) == 0;
}

static rt_result unreachable(const redisContext *redis, const rt_redis_address *address,
                             rt_error *error)
{
    bool silent = redis->err == REDIS_ERR_IO && errno == EAGAIN;
    return rt_fail(error, RT_ERROR_SYSTEM, "cannot reach Redis at %s: %s", address->shown,
                   silent                             ? "it does not answer"
                   : redis->err == REDIS_ERR_PROTOCOL ? "what answers there is not Redis"
                                                      : redis->errstr);
}

static rt_result log_in(redisContext *redis, const rt_redis_address *address, rt_error *error)
{
    redisReply *reply = address->user[0]
                            ? redisCommand(redis, "AUTH %s %s", address->user, address->password)
                            : redisCommand(redis, "AUTH %s", address->password);
    if (!reply)
        return unreachable(redis, address, error);
    rt_result result = RT_OK;
    if (reply->type == REDIS_REPLY_ERROR) /* its text may quote the password */
        result = rt_fail(error, RT_ERROR_INVALID, "Redis at %s %s", address->shown,
                         strstr(reply->str, "without any password") ? "has no password, but the "
                                                                      "URL gives one"
                         : strstr(reply->str, "max number of clients")
                             ? "has too many clients"
                             : "refuses the user or the password");
    freeReplyObject(reply);
    return result;
}

static rt_result greet(redisContext *redis, const rt_redis_address *address, rt_error *error)
{
    if ((address->user[0] || address->password[0]) && log_in(redis, address, error) != RT_OK)
        return RT_ERROR_INVALID;
    redisReply *reply = address->database ? redisCommand(redis, "SELECT %u", address->database)
                                          : redisCommand(redis, "PING");
    if (!reply)
        return unreachable(redis, address, error);
    rt_result result = RT_OK;
    if (is_error(reply, "NOAUTH"))
        result = rt_fail(error, RT_ERROR_INVALID, "Redis at %s needs a password, as in " URL_FORM,
                         address->shown);
    else if (reply->type == REDIS_REPLY_ERROR)
        result =
            rt_fail(error, RT_ERROR_INVALID, "Redis at %s says: %s", address->shown, reply->str);
    freeReplyObject(reply);
    return result;
}

redisContext *rt_redis_connect(const rt_redis_address *address, uint32_t timeout_ms,
                               rt_error *error)
{
    struct sigaction on_pipe;
    if (sigaction(SIGPIPE, NULL, &on_pipe) == 0 && on_pipe.sa_handler == SIG_DFL)
        signal(SIGPIPE, SIG_IGN);
    struct timeval timeout = {timeout_ms / 1000, timeout_ms % 1000 * 1000};
    redisContext *redis = redisConnectWithTimeout(address->host, address->port, timeout);
    RT_ASSERT(redis, "out of memory");
    if (redis->err || redisSetTimeout(redis, timeout) != REDIS_OK) {
        unreachable(redis, address, error);
    } else {
        fcntl(redis->fd, F_SETFD, FD_CLOEXEC);
        redisEnableKeepAlive(redis);
        if (greet(redis, address, error) == RT_OK)
            return redis;
    }
    redisFree(redis);
    return NULL;
}

/* Empty if it is not there. */
static const char *info_field(const redisReply *info, const char *label, char *to, size_t capacity)
{
    const char *found = strstr((const char *)rt_redis_bytes(info).data, label);
    const char *value = found ? found + strlen(label) : "";
    snprintf(to, capacity, "%.*s", (int)strcspn(value, "\r\n"), value);
    return to;
}

/* Empty if it is hidden. */
static const char *setting(redisContext *redis, const char *name, char *to, size_t capacity)
{
    redisReply *reply = redisCommand(redis, "CONFIG GET %s", name);
    bool shown = reply && reply->type == REDIS_REPLY_ARRAY && reply->elements == 2;
    rt_text_copy(to, capacity, (const char *)rt_redis_bytes(shown ? reply->element[1] : NULL).data);
    freeReplyObject(reply);
    return to;
}

static const char *why_unfit(const redisReply *info)
{
    char field[32];
    if (*INFO_FIELD(info, "redis_version", field) && strtol(field, NULL, 10) < OLDEST_VERSION)
        return "is too old; use Redis 6 or later, or Valkey";
    if (strcmp(INFO_FIELD(info, "cluster_enabled", field), "1") == 0)
        return "is part of a Redis Cluster; use one primary, with `cluster-enabled no`";
    if (strcmp(INFO_FIELD(info, "role", field), "slave") == 0)
        return "is a replica; give its primary's address";
    if (strcmp(INFO_FIELD(info, "maxmemory", field), "0") != 0 &&
        *INFO_FIELD(info, "maxmemory_policy", field) && strcmp(field, "noeviction") != 0)
        return "deletes keys when its memory is full; set `maxmemory-policy noeviction`";
    return NULL;
}

static const char *why_not_durable(redisContext *redis, const redisReply *info)
{
    char field[32];
    if (strcmp(INFO_FIELD(info, "aof_enabled", field), "0") == 0)
        return "keeps no log, so its crash loses every write since its last snapshot; set "
               "`appendonly yes` and `appendfsync always`";
    if (!field[0] || !*INFO_FIELD(info, "maxmemory_policy", field))
        return "hides its settings; see that it has `appendonly yes`, `appendfsync always` and "
               "`maxmemory-policy noeviction`";
    if (!*setting(redis, "appendfsync", field, sizeof field))
        return "hides when it syncs its log; see that it has `appendfsync always`";
    if (strcmp(field, "always") != 0)
        return "answers before it syncs its log, so a crash can lose the last seconds of writes; "
               "set `appendfsync always`";
    if (strcmp(setting(redis, "no-appendfsync-on-rewrite", field, sizeof field), "yes") == 0)
        return "does not sync its log while it rewrites it, so a power cut then loses writes; set "
               "`no-appendfsync-on-rewrite no`";
    return NULL;
}

rt_result rt_redis_check(redisContext *redis, const rt_redis_address *address, rt_error *warning,
                         rt_error *error)
{
    redisReply *info = redisCommand(redis, "INFO");
    if (!info)
        return unreachable(redis, address, error);
    const char *unfit = why_unfit(info), *risk = why_not_durable(redis, info);
    freeReplyObject(info);
    if (redis->err)
        return unreachable(redis, address, error);
    if (unfit)
        return rt_fail(error, RT_ERROR_INVALID, "Redis at %s %s", address->shown, unfit);
    if (risk)
        return rt_fail(warning, RT_OK, "Redis at %s %s", address->shown, risk);
    return rt_fail(warning, RT_OK, "%s", "");
}

/* Redis's reply, which is a string if all is well. */
static redisReply *load(redisContext *redis, rt_redis_script *script)
{
    redisReply *reply = redisCommand(redis, "SCRIPT LOAD %s", script->text);
    if (rt_redis_bytes(reply).size)
        RT_SET_TEXT(script->sha, reply->str);
    return reply;
}

bool rt_redis_load(redisContext *redis, rt_redis_script *script)
{
    redisReply *reply = load(redis, script);
    bool loaded = rt_redis_bytes(reply).size;
    freeReplyObject(reply);
    return loaded;
}

void rt_redis_append(redisContext *redis, const rt_redis_script *script, uint32_t count,
                     const rt_bytes *arguments)
{
    const char **words = RT_NEW(const char *, EVALSHA_WORDS + count);
    size_t *sizes = RT_NEW(size_t, EVALSHA_WORDS + count);
    const char *first[EVALSHA_WORDS] = {"EVALSHA", script->sha, "0"};
    for (uint32_t i = 0; i < EVALSHA_WORDS + count; i++) {
        rt_bytes word =
            i < EVALSHA_WORDS ? rt_bytes_of_text(first[i]) : arguments[i - EVALSHA_WORDS];
        words[i] = word.size ? (const char *)word.data : "";
        sizes[i] = word.size;
    }
    redisAppendCommandArgv(redis, (int)(EVALSHA_WORDS + count), words, sizes);
    free((void *)words);
    free(sizes);
}

static redisReply *call(redisContext *redis, const rt_redis_script *script, uint32_t count,
                        const rt_bytes *arguments)
{
    void *reply = NULL;
    rt_redis_append(redis, script, count, arguments);
    return redisGetReply(redis, &reply) == REDIS_OK ? reply : NULL;
}

redisReply *rt_redis_run(redisContext *redis, rt_redis_script *script, uint32_t count,
                         const rt_bytes *arguments)
{
    if (script->sha[0]) {
        redisReply *reply = call(redis, script, count, arguments);
        if (!is_error(reply, "NOSCRIPT"))
            return reply;
        freeReplyObject(reply);
    }
    redisReply *loaded = load(redis, script);
    if (!rt_redis_bytes(loaded).size)
        return loaded;
    freeReplyObject(loaded);
    return call(redis, script, count, arguments);
}
