#include "cluster/registry.h"

#include "base/text.h"
#include "net/now.h"

#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <pthread.h>
#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

enum {
    CONNECT_MS = 1000,
    RETRY_MS = 100,
    LOOK_MS = 250,
    /* Counted in looks, so that a node which was itself paused does not blame Redis. */
    SILENT_LOOKS = 8,
    READS_AT_ONCE = 64,
    MAX_UNANSWERED_BYTES = 512 << 20,
    /* hiredis moves what is left of its buffer after each write. */
    WRITE_BYTES = 256 * 1024,
};

static const char script[] = {
#include "cluster/registry.lua.inc"
    0};

/* Between the threads each is a blob: this, and then its bytes. */
typedef struct parcel {
    enum { ORDER, REACHED, LOST, OUTCOME, NEWS } what;
    uint32_t kind, verdict;
    uint32_t connection; /* for which an order was meant */
    uint64_t subject, news_bytes;
} parcel;

struct rt_registry {
    rt_redis_address address;
    rt_cluster_secrets secrets;
    char node[RT_NODE_ID_DIGITS + 1], channel[sizeof(rt_redis_address){0}.prefix + 32];
    pthread_t thread;
    int wakes_thread, wakes_owner;

    pthread_mutex_t lock;
    rt_queue orders, events;
    bool stopping;

    /* The owner's. */
    rt_queue unflushed;
    rt_writer front; /* of the order that is being added */
    uint32_t known_connection;

    /* The thread's. */
    redisContext *commands, *subscription;
    rt_redis_script script;
    uint32_t connection;
    rt_queue unsent, unanswered, found;
    bool is_writing;
    rt_error failure, told_failure;
};

/* ---- Connecting ---- */

/* The first node's value stands. */
static bool share(redisContext *redis, const rt_redis_address *address, const char *name,
                  void *value, size_t size, rt_error *error)
{
    freeReplyObject(redisCommand(redis, "SET %s%s %b NX", address->prefix, name, value, size));
    redisReply *reply = redis->err ? NULL : redisCommand(redis, "GET %s%s", address->prefix, name);
    bool is_good = rt_redis_bytes(reply).size == size;
    if (is_good)
        memcpy(value, rt_redis_bytes(reply).data, size);
    else
        rt_fail(error, RT_ERROR_SYSTEM, "Redis at %s: the cluster's %s cannot be set: %s",
                address->shown, name,
                !reply                             ? redis->errstr
                : reply->type == REDIS_REPLY_ERROR ? reply->str
                                                   : "it is missing or damaged");
    freeReplyObject(reply);
    return is_good;
}

static rt_result share_secrets(redisContext *redis, const rt_redis_address *address,
                               rt_cluster_secrets *secrets, rt_error *error)
{
    char format = '0' + RT_CLUSTER_FORMAT;
    if (!share(redis, address, "registry", &format, 1, error))
        return RT_ERROR_SYSTEM;
    if (format != '0' + RT_CLUSTER_FORMAT)
        return rt_fail(error, RT_ERROR_INVALID, "Redis at %s holds a cluster of a newer Roomtick",
                       address->shown);
    return share(redis, address, "key", secrets->key, sizeof secrets->key, error) &&
                   share(redis, address, "admin", secrets->admin_token, sizeof secrets->admin_token,
                         error)
               ? RT_OK
               : RT_ERROR_SYSTEM;
}

rt_result rt_registry_greet(const rt_redis_address *address, rt_cluster_secrets *secrets,
                            rt_error *warning, rt_error *error)
{
    redisContext *redis = rt_redis_connect(address, 5 * CONNECT_MS, error);
    if (!redis)
        return RT_ERROR_SYSTEM;
    rt_result result = rt_redis_check(redis, address, warning, error);
    if (result == RT_OK)
        result = share_secrets(redis, address, secrets, error);
    redisFree(redis);
    return result;
}

static void report(rt_registry *self, parcel head, rt_bytes bytes)
{
    rt_queue_push_blob(&self->found, RT_BYTES_OF(head), bytes);
}

static void disconnect(rt_registry *self)
{
    redisFree(self->commands);
    redisFree(self->subscription);
    self->commands = self->subscription = NULL;
    self->is_writing = false;
    rt_queue_clear(&self->unsent);
    rt_queue_clear(&self->unanswered);
}

static void lose(rt_registry *self)
{
    disconnect(self);
    if (strcmp(self->failure.text, self->told_failure.text) != 0)
        report(self, (parcel){.what = LOST}, rt_bytes_of_text(self->failure.text));
    self->told_failure = self->failure;
}

static bool fail(rt_registry *self, const char *why)
{
    rt_fail(&self->failure, RT_ERROR_SYSTEM, "Redis at %s: %s", self->address.shown, why);
    return false;
}

static bool subscribe(rt_registry *self, const char *suffix, const char *node)
{
    redisReply *reply =
        redisCommand(self->subscription, "SUBSCRIBE %s%s%s", self->channel, suffix, node);
    bool is_good = (reply && reply->type == REDIS_REPLY_ARRAY) ||
                   fail(self, reply ? reply->str : self->subscription->errstr);
    freeReplyObject(reply);
    return is_good;
}

static void stop_blocking(redisContext *redis)
{
    fcntl(redis->fd, F_SETFL, O_NONBLOCK);
    redis->flags &= ~REDIS_BLOCK;
}

static bool reach(rt_registry *self)
{
    rt_cluster_secrets shared = self->secrets;
    bool is_good =
        (self->commands = rt_redis_connect(&self->address, CONNECT_MS, &self->failure)) &&
        share_secrets(self->commands, &self->address, &shared, &self->failure) == RT_OK &&
        (sodium_memcmp(shared.key, self->secrets.key, sizeof shared.key) == 0 ||
         fail(self, "the cluster has been given another key; start this node again")) &&
        (rt_redis_load(self->commands, &self->script) ||
         fail(self, "it does not load the registry's script")) &&
        (self->subscription = rt_redis_connect(&self->address, CONNECT_MS, &self->failure)) &&
        subscribe(self, ":", self->node) && subscribe(self, "", "");
    sodium_memzero(&shared, sizeof shared);
    if (!is_good)
        return false;
    stop_blocking(self->commands);
    stop_blocking(self->subscription);
    self->told_failure.text[0] = '\0';
    report(self, (parcel){REACHED, .connection = ++self->connection}, (rt_bytes){0});
    return true;
}

/* ---- The thread ---- */

static rt_bytes next_parcel(const rt_queue *queue, size_t *at, parcel *head)
{
    rt_bytes all = rt_queue_blob(queue, at);
    memcpy(head, all.data, sizeof *head);
    return (rt_bytes){all.data + sizeof *head, all.size - sizeof *head};
}

static void append_order(rt_registry *self, parcel head, rt_bytes bytes)
{
    static const char *const names[RT_ORDER_COUNT] = {"beat",    "leave",   "list", "card", "image",
                                                      "journal", "release", "take", "end"};
    rt_bytes news = {bytes.data, head.news_bytes};
    char subject[24] = "";
    char lease_ms[12];
    rt_queue_push(&self->unanswered, RT_BYTES_OF(head));
    if (head.kind == RT_ORDER_TELL) {
        if (head.subject)
            snprintf(subject, sizeof subject, ":%016" PRIx64, head.subject);
        redisAppendCommand(self->commands, "PUBLISH %s%s %b", self->channel, subject, news.data,
                           news.size);
        return;
    }
    snprintf(subject, sizeof subject, "%" PRIu64, head.subject);
    snprintf(lease_ms, sizeof lease_ms, "%d", RT_LEASE_MS);
    const rt_bytes arguments[] = {rt_bytes_of_text(self->address.prefix),
                                  rt_bytes_of_text(self->channel),
                                  rt_bytes_of_text(self->node),
                                  rt_bytes_of_text(lease_ms),
                                  rt_bytes_of_text(names[head.kind]),
                                  rt_bytes_of_text(subject),
                                  news,
                                  {bytes.data + news.size, bytes.size - news.size}};
    rt_redis_append(self->commands, &self->script, RT_LENGTH(arguments), arguments);
}

static bool write_orders(rt_registry *self)
{
    size_t at = 0;
    while (!self->is_writing && at < RT_MIN(rt_queue_size(&self->unsent), WRITE_BYTES)) {
        parcel head;
        rt_bytes bytes = next_parcel(&self->unsent, &at, &head);
        if (head.connection == self->connection)
            append_order(self, head, bytes);
    }
    rt_queue_drop(&self->unsent, at);
    int is_done = 1;
    if (redisBufferWrite(self->commands, &is_done) != REDIS_OK)
        return fail(self, self->commands->errstr);
    self->is_writing = !is_done;
    return rt_queue_size(&self->unsent) < MAX_UNANSWERED_BYTES || fail(self, "it does not keep up");
}

static bool take_reply(rt_registry *self, const redisContext *from, const redisReply *reply)
{
    bool is_array = reply->type == REDIS_REPLY_ARRAY && reply->elements > 0;
    if (reply->type == REDIS_REPLY_ERROR)
        return fail(self, reply->str);
    if (from == self->subscription) {
        if (is_array && reply->elements == 3)
            report(self, (parcel){.what = NEWS}, rt_redis_bytes(reply->element[2]));
        return true;
    }
    parcel head;
    if (rt_queue_size(&self->unanswered) == 0)
        return fail(self, "it answers what was not asked");
    memcpy(&head, rt_queue_from(&self->unanswered, 0).data, sizeof head);
    rt_queue_drop(&self->unanswered, sizeof head);
    head.what = OUTCOME;
    head.verdict = is_array ? (uint32_t)reply->element[0]->integer : RT_VERDICT_DONE;
    report(self, head, rt_redis_bytes(is_array && reply->elements > 1 ? reply->element[1] : NULL));
    return true;
}

static bool read_replies(rt_registry *self, redisContext *redis)
{
    for (int i = 0;
         i < READS_AT_ONCE && (i == 0 || poll(&(struct pollfd){redis->fd, POLLIN, 0}, 1, 0) > 0);
         i++) {
        if (redisBufferRead(redis) != REDIS_OK)
            return fail(self, redis->errstr);
        for (void *reply;;) {
            if (redisGetReplyFromReader(redis, &reply) != REDIS_OK)
                return fail(self, redis->errstr);
            if (!reply)
                break;
            bool is_good = take_reply(self, redis, reply);
            freeReplyObject(reply);
            if (!is_good)
                return false;
        }
    }
    return true;
}

static void move_all(rt_queue *to, rt_queue *from)
{
    rt_queue_push(to, rt_queue_from(from, 0));
    rt_queue_clear(from);
}

/* False once it is to stop. */
static bool exchange(rt_registry *self)
{
    bool has_found = rt_queue_size(&self->found) > 0;
    pthread_mutex_lock(&self->lock);
    move_all(&self->events, &self->found);
    move_all(&self->unsent, &self->orders);
    bool goes_on = !self->stopping;
    pthread_mutex_unlock(&self->lock);
    if (has_found)
        eventfd_write(self->wakes_owner, 1);
    return goes_on;
}

static bool serve(rt_registry *self, uint64_t *look_us, uint32_t *silent_looks)
{
    if (!write_orders(self))
        return false;
    bool has_more = self->is_writing || rt_queue_size(&self->unsent) > 0;
    struct pollfd files[] = {{self->commands->fd, has_more ? POLLIN | POLLOUT : POLLIN, 0},
                             {self->subscription->fd, POLLIN, 0},
                             {self->wakes_thread, POLLIN, 0}};
    poll(files, RT_LENGTH(files), LOOK_MS);
    if (files[2].revents)
        eventfd_read(self->wakes_thread, &(eventfd_t){0});
    /* A node hears its own card every second, so the subscription is never quiet for long. */
    for (int i = 0; i < 2; i++)
        silent_looks[i] = files[i].revents ? 0 : silent_looks[i] + (rt_now_us() >= *look_us);
    if (rt_queue_size(&self->unanswered) == 0)
        silent_looks[0] = 0;
    if (rt_now_us() >= *look_us)
        *look_us = rt_now_us() + LOOK_MS * 1000ULL;
    if (silent_looks[0] > SILENT_LOOKS || silent_looks[1] > 2 * SILENT_LOOKS)
        return fail(self, "it does not answer");
    return (!(files[0].revents & ~POLLOUT) || read_replies(self, self->commands)) &&
           (!files[1].revents || read_replies(self, self->subscription));
}

static void *run(void *context)
{
    rt_registry *self = context;
    uint64_t look_us = 0;
    uint32_t silent_looks[2] = {0};
    while (exchange(self)) {
        bool was_reached = self->subscription;
        if (was_reached ? serve(self, &look_us, silent_looks) : reach(self))
            continue;
        lose(self);
        silent_looks[0] = silent_looks[1] = 0;
        exchange(self);
        poll(NULL, 0, RETRY_MS);
    }
    disconnect(self);
    return NULL;
}

/* ---- The owner ---- */

static void destroy(rt_registry *registry)
{
    const rt_queue queues[] = {registry->orders, registry->events,     registry->unflushed,
                               registry->unsent, registry->unanswered, registry->found};
    for (size_t i = 0; i < RT_LENGTH(queues); i++)
        free(queues[i].data);
    close(registry->wakes_thread);
    close(registry->wakes_owner);
    free(registry->front.data);
    sodium_memzero(registry, sizeof *registry);
    free(registry);
}

rt_registry *rt_registry_open(const rt_redis_address *address, uint64_t node,
                              const rt_cluster_secrets *secrets)
{
    rt_registry *registry = RT_NEW(rt_registry, 1);
    *registry = (rt_registry){*address,
                              *secrets,
                              .wakes_thread = eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC),
                              .wakes_owner = eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC),
                              .lock = PTHREAD_MUTEX_INITIALIZER,
                              .script.text = script};
    snprintf(registry->node, sizeof registry->node, "%016" PRIx64, node);
    /* All of a Redis's databases share its channels. */
    snprintf(registry->channel, sizeof registry->channel, "%snews:%u", address->prefix,
             address->database);
    if (registry->wakes_thread >= 0 && registry->wakes_owner >= 0 &&
        pthread_create(&registry->thread, NULL, run, registry) == 0)
        return registry;
    destroy(registry);
    return NULL;
}

void rt_registry_close(rt_registry *registry)
{
    if (!registry)
        return;
    pthread_mutex_lock(&registry->lock);
    registry->stopping = true;
    pthread_mutex_unlock(&registry->lock);
    eventfd_write(registry->wakes_thread, 1);
    pthread_join(registry->thread, NULL);
    destroy(registry);
}

void rt_registry_order(void *context, const rt_order *order)
{
    rt_registry *registry = context;
    parcel head = {ORDER,          order->kind,     0, registry->known_connection,
                   order->subject, order->news.size};
    rt_writer *front = &registry->front;
    front->bits = 0;
    rt_write_bytes(front, &head, sizeof head);
    rt_write_bytes(front, order->news.data, order->news.size);
    rt_queue_push_blob(&registry->unflushed, rt_written(front), order->more);
}

void rt_registry_flush(rt_registry *registry)
{
    if (!registry || rt_queue_size(&registry->unflushed) == 0)
        return;
    pthread_mutex_lock(&registry->lock);
    move_all(&registry->orders, &registry->unflushed);
    pthread_mutex_unlock(&registry->lock);
    eventfd_write(registry->wakes_thread, 1);
}

int rt_registry_descriptor(const rt_registry *registry)
{
    return registry->wakes_owner;
}

static void take_event(rt_registry *registry, rt_lobby *lobby, parcel head, rt_bytes bytes,
                       void (*log)(const char *format, ...))
{
    if (head.what == OUTCOME) {
        rt_lobby_take_outcome(lobby,
                              &(rt_order_outcome){head.kind, head.subject, head.verdict, bytes});
    } else if (head.what == NEWS) {
        rt_lobby_hear(lobby, bytes);
    } else {
        registry->known_connection = head.connection;
        rt_lobby_reach_registry(lobby, head.what == REACHED);
    }
    if (head.what == LOST)
        log("%.*s; matches go on, and new joins are told to try again", (int)bytes.size,
            bytes.data);
}

void rt_registry_collect(rt_registry *registry, rt_lobby *lobby,
                         void (*log)(const char *format, ...))
{
    eventfd_read(registry->wakes_owner, &(eventfd_t){0});
    pthread_mutex_lock(&registry->lock);
    rt_queue events = registry->events;
    registry->events = (rt_queue){0};
    pthread_mutex_unlock(&registry->lock);
    for (size_t at = 0; at < rt_queue_size(&events);) {
        parcel head;
        rt_bytes bytes = next_parcel(&events, &at, &head);
        take_event(registry, lobby, head, bytes, log);
    }
    free(events.data);
}
