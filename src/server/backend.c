#include "server/backend.h"

#include "base/queue.h"
#include "base/text.h"
#include "net/now.h"

#include <ctype.h>
#include <curl/curl.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

enum { DEFAULT_LIMIT_MS = 10000, MAX_HELD_BYTES = 64 << 20, MAX_SECRET_BYTES = 4096 };

typedef struct call {
    rt_store_request request; /* with its own copy of the body */
    uint64_t due_us;
    CURL *transfer;
    struct curl_slist *headers;
    rt_queue reply; /* or why there is none */
    long status;    /* 0 if it failed */
} call;

struct rt_backend {
    char *base, *authorization;
    uint32_t limit_ms;
    CURLM *transfers;
    int descriptor;
    pthread_t thread;
    bool has_thread;

    uint32_t held_calls; /* the caller's */
    size_t held_bytes;

    call *running[RT_BACKEND_CALLS_AT_ONCE]; /* the thread's */
    uint32_t running_count;

    pthread_mutex_t lock;
    rt_queue waiting, finished; /* of pointers to calls */
    bool stopping;
};

bool rt_backend_path_is_safe(const char *path)
{
    if (*path != '/' || strstr(path, "..") || strstr(path, "//"))
        return false;
    const char *query = strchrnul(path, '?');
    for (const char *at = path; *at; at++) {
        if (!isalnum((unsigned char)*at) && !strchr("-._~/?!$&'()*+,;=:%", *at))
            return false;
        if ((unsigned char)*at > '~')
            return false;
        if (*at != '%')
            continue;
        if (!isxdigit((unsigned char)at[1]) || !isxdigit((unsigned char)at[2]))
            return false;
        int byte = (int)strtol((char[]){at[1], at[2], '\0'}, NULL, 16);
        /* C0 and C1 start the overlong spellings of a dot and a slash. */
        if (byte < ' ' || byte == 0x7f || byte == '.' ||
            (at < query && strchr("/\\@%\xc0\xc1", byte)))
            return false;
    }
    return true;
}

static void push(rt_queue *queue, call *one)
{
    rt_queue_push(queue, (rt_bytes){(const uint8_t *)&one, sizeof(call *)});
}

static call *take(rt_backend *backend, rt_queue *queue)
{
    call *first = NULL;
    pthread_mutex_lock(&backend->lock);
    if (rt_queue_size(queue) > 0) {
        memcpy((void *)&first, rt_queue_from(queue, 0).data, sizeof(call *));
        rt_queue_drop(queue, sizeof(call *));
    }
    pthread_mutex_unlock(&backend->lock);
    return first;
}

/* ---- On the thread ---- */

/* NOLINTNEXTLINE(readability-non-const-parameter): libcurl gives the type */
static size_t take_bytes(char *bytes, size_t size, size_t count, void *context)
{
    call *one = context;
    if (rt_queue_size(&one->reply) + size * count > RT_MAX_BACKEND_BODY_BYTES)
        return 0;
    rt_queue_push(&one->reply, (rt_bytes){(const uint8_t *)bytes, size * count});
    return size * count;
}

__attribute__((format(printf, 2, 3))) static void add_header(call *one, const char *format, ...)
{
    char line[MAX_SECRET_BYTES + 64];
    va_list arguments;
    va_start(arguments, format);
    rt_format_line(line, sizeof line, format, arguments);
    va_end(arguments);
    one->headers = curl_slist_append(one->headers, line);
    RT_ASSERT(one->headers, "out of memory");
}

static void prepare(const rt_backend *backend, call *one, long limit_ms)
{
    const rt_store_request *request = &one->request;
    CURL *transfer = one->transfer = curl_easy_init();
    char *url;
    RT_ASSERT(transfer && asprintf(&url, "%s%s", backend->base, request->text) > 0,
              "out of memory");
    curl_easy_setopt(transfer, CURLOPT_URL, url);
    free(url);
    add_header(one, "Idempotency-Key: %" PRIu64 "-%" PRIu32 "-%" PRIu64, request->once.room,
               request->once.epoch, request->once.number);
    add_header(one, "Roomtick-Game: %s", request->game);
    add_header(one, "Roomtick-Room: %" PRIu64, request->once.room);
    if (backend->authorization)
        add_header(one, "Authorization: Bearer %s", backend->authorization);
    if (request->amount) {
        add_header(one, "Content-Type: application/json");
        add_header(one, "Expect:");
        curl_easy_setopt(transfer, CURLOPT_POSTFIELDSIZE, (long)request->value.size);
        curl_easy_setopt(transfer, CURLOPT_POSTFIELDS, (const char *)request->value.data);
    }
    curl_easy_setopt(transfer, CURLOPT_HTTPHEADER, one->headers);
    curl_easy_setopt(transfer, CURLOPT_USERAGENT, "Roomtick");
    curl_easy_setopt(transfer, CURLOPT_PROTOCOLS_STR, "http,https");
    curl_easy_setopt(transfer, CURLOPT_PROXY, "");
    curl_easy_setopt(transfer, CURLOPT_TIMEOUT_MS, limit_ms);
    curl_easy_setopt(transfer, CURLOPT_NOSIGNAL, 1L);
    /* Or a call that times out would wait for its name's look-up, and all others with it. */
    curl_easy_setopt(transfer, CURLOPT_QUICK_EXIT, 1L);
    curl_easy_setopt(transfer, CURLOPT_WRITEFUNCTION, take_bytes);
    curl_easy_setopt(transfer, CURLOPT_WRITEDATA, one);
}

/* `failure` is NULL if it has a reply. */
static void publish(rt_backend *backend, call *one, const char *failure)
{
    if (failure) {
        one->status = 0;
        rt_queue_clear(&one->reply);
        rt_queue_push(&one->reply, rt_bytes_of_text(failure));
    }
    pthread_mutex_lock(&backend->lock);
    push(&backend->finished, one);
    pthread_mutex_unlock(&backend->lock);
    eventfd_write(backend->descriptor, 1);
}

static void start_waiting_calls(rt_backend *backend)
{
    for (call *one; backend->running_count < RT_BACKEND_CALLS_AT_ONCE &&
                    (one = take(backend, &backend->waiting));) {
        uint64_t now_us = rt_now_us();
        if (one->due_us < now_us + 1000) {
            publish(backend, one, "the backend was not called, as earlier calls took too long");
            continue;
        }
        prepare(backend, one, (long)((one->due_us - now_us) / 1000));
        RT_ASSERT(curl_multi_add_handle(backend->transfers, one->transfer) == CURLM_OK,
                  "out of memory");
        backend->running[backend->running_count++] = one;
    }
}

static void end_call(rt_backend *backend, CURL *transfer, CURLcode result)
{
    call **place = backend->running;
    while ((*place)->transfer != transfer)
        place++;
    call *one = *place;
    *place = backend->running[--backend->running_count];
    curl_easy_getinfo(transfer, CURLINFO_RESPONSE_CODE, &one->status);
    curl_multi_remove_handle(backend->transfers, transfer);
    curl_easy_cleanup(transfer);
    curl_slist_free_all(one->headers);
    rt_error why;
    rt_fail(&why, RT_OK, "the call to the backend failed: %s",
            result == CURLE_OPERATION_TIMEDOUT ? "it did not answer in time"
            : result == CURLE_WRITE_ERROR      ? "its answer has over 1 MiB"
                                               : curl_easy_strerror(result));
    publish(backend, one, result == CURLE_OK && one->status ? NULL : why.text);
}

static void *run(void *context)
{
    rt_backend *backend = context;
    for (bool stopping = false; !stopping;) {
        int count;
        curl_multi_perform(backend->transfers, &count);
        for (const CURLMsg *news; (news = curl_multi_info_read(backend->transfers, &count));)
            if (news->msg == CURLMSG_DONE)
                end_call(backend, news->easy_handle, news->data.result);
        start_waiting_calls(backend);
        curl_multi_poll(backend->transfers, NULL, 0, INT32_MAX, NULL);
        pthread_mutex_lock(&backend->lock);
        stopping = backend->stopping;
        pthread_mutex_unlock(&backend->lock);
    }
    while (backend->running_count > 0)
        end_call(backend, backend->running[0]->transfer, CURLE_ABORTED_BY_CALLBACK);
    return NULL;
}

/* ---- For the caller ---- */

static const char *read_url(rt_backend *backend, const char *url)
{
    CURLU *parts = curl_url();
    char *user = NULL;
    const char *fault = NULL;
    if ((strncasecmp(url, "http://", 7) != 0 && strncasecmp(url, "https://", 8) != 0) ||
        curl_url_set(parts, CURLUPART_URL, url, 0) != CURLUE_OK)
        fault = "--backend takes a URL such as https://example.com/game";
    else if (strpbrk(url, "?#"))
        fault = "--backend takes a URL without ? or #, as paths are appended to it";
    else if (curl_url_get(parts, CURLUPART_USER, &user, 0) == CURLUE_OK)
        fault = "--backend takes a URL without a user or a password; use --backend-secret";
    curl_free(user);
    curl_url_cleanup(parts);
    size_t size = strlen(url);
    while (size > 0 && url[size - 1] == '/')
        size--;
    backend->base = rt_duplicate(url, size);
    return fault;
}

static const char *read_secret(rt_backend *backend, rt_bytes file)
{
    if (file.size == 0)
        return NULL;
    rt_bytes word = rt_text_trimmed(file);
    const uint8_t *start = word.data;
    const uint8_t *end = start + word.size;
    bool is_word = start < end && end - start <= MAX_SECRET_BYTES;
    for (const uint8_t *at = start; at < end; at++)
        is_word &= *at > ' ' && *at <= '~';
    backend->authorization = rt_duplicate(start, (size_t)(end - start));
    return is_word ? NULL
                   : "the file of --backend-secret must hold one word of ASCII, of at most 4,096 "
                     "bytes";
}

static const char *start_thread(rt_backend *backend)
{
    backend->transfers = curl_multi_init();
    backend->descriptor = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (backend->transfers && backend->descriptor >= 0) {
        curl_multi_setopt(backend->transfers, CURLMOPT_MAXCONNECTS, (long)RT_BACKEND_CALLS_AT_ONCE);
        backend->has_thread = pthread_create(&backend->thread, NULL, run, backend) == 0;
    }
    return backend->has_thread ? NULL : "the thread for the backend cannot start";
}

rt_backend *rt_backend_create(const rt_backend_desc *desc, rt_error *error)
{
    if (curl_global_init(CURL_GLOBAL_DEFAULT) != CURLE_OK) {
        rt_fail(error, RT_ERROR_SYSTEM, "libcurl cannot start");
        return NULL;
    }
    rt_backend *backend = RT_NEW(rt_backend, 1);
    *backend = (rt_backend){.limit_ms = desc->limit_ms ? desc->limit_ms : DEFAULT_LIMIT_MS,
                            .descriptor = -1,
                            .lock = PTHREAD_MUTEX_INITIALIZER};
    const char *fault = read_url(backend, desc->url);
    fault = fault ? fault : read_secret(backend, desc->secret);
    fault = fault ? fault : start_thread(backend);
    if (!fault)
        return backend;
    rt_fail(error, RT_ERROR_INVALID, "%s", fault);
    rt_backend_destroy(backend);
    return NULL;
}

static void free_call(rt_backend *backend, call *one)
{
    backend->held_calls--;
    backend->held_bytes -= one->request.value.size;
    free((void *)one->request.value.data);
    free(one->reply.data);
    free(one);
}

void rt_backend_destroy(rt_backend *backend)
{
    if (!backend)
        return;
    if (backend->has_thread) {
        pthread_mutex_lock(&backend->lock);
        backend->stopping = true;
        pthread_mutex_unlock(&backend->lock);
        curl_multi_wakeup(backend->transfers);
        pthread_join(backend->thread, NULL);
    }
    for (call *one;
         (one = take(backend, &backend->waiting)) || (one = take(backend, &backend->finished));)
        free_call(backend, one);
    curl_multi_cleanup(backend->transfers);
    if (backend->descriptor >= 0)
        close(backend->descriptor);
    free(backend->waiting.data);
    free(backend->finished.data);
    free(backend->base);
    free(backend->authorization);
    free(backend);
}

const char *rt_backend_call(rt_backend *backend, const rt_store_request *request)
{
    rt_bytes body = request->value;
    if (!rt_backend_path_is_safe(request->text))
        return "the path must start with one slash, have at most 200 of a URL's characters, and "
               "have no \"..\", \"//\" or \"@\"";
    if (body.size > RT_MAX_BACKEND_BODY_BYTES)
        return "the body has over 1 MiB";
    if (backend->held_calls == RT_MAX_BACKEND_CALLS ||
        backend->held_bytes + body.size > MAX_HELD_BYTES)
        return "too many calls wait for the backend";
    backend->held_calls++;
    backend->held_bytes += body.size;
    call *one = RT_NEW(call, 1);
    *one = (call){*request, .due_us = rt_now_us() + backend->limit_ms * 1000ULL};
    one->request.value.data = rt_duplicate(body.data, body.size);
    pthread_mutex_lock(&backend->lock);
    push(&backend->waiting, one);
    pthread_mutex_unlock(&backend->lock);
    curl_multi_wakeup(backend->transfers);
    return NULL;
}

int rt_backend_descriptor(const rt_backend *backend)
{
    return backend->descriptor;
}

void rt_backend_collect(rt_backend *backend, rt_backend_handler *handle, void *context)
{
    eventfd_read(backend->descriptor, &(eventfd_t){0});
    for (call *one; (one = take(backend, &backend->finished)); free_call(backend, one))
        handle(context, one->request.once,
               &(rt_store_answer){RT_STORE_CALL, one->status ? RT_STORE_OK : RT_STORE_FAILED,
                                  rt_queue_from(&one->reply, 0), .amount = one->status});
}
