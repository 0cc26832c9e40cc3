/* The queues on either side of the store's thread, and the commits in groups between them. */
#include "store/store.h"

#include "base/text.h"
#include "net/now.h"
#include "store/database.h"
#include "store/remote.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

enum {
    GROUP_REQUESTS = 2048,
    GROUP_BYTES = 8 << 20,        /* of requests and answers together */
    UNCOLLECTED_BYTES = 16 << 20, /* above this, the thread waits for the caller */
    LOCK_RETRY_US = 5000,
    REDIAL_US = 20000,
};

typedef struct job_list {
    rt_job *first, *last;
} job_list;

struct rt_store {
    rt_store_desc desc;
    int descriptor;
    pthread_t thread;

    /* The caller's. */
    uint64_t last_serial;
    uint32_t request_count;
    size_t request_bytes;
    rt_writer encoded;
    rt_job *collected;
    rt_store_rows collected_rows;

    /* Shared, under the mutex, which nobody holds across I/O. */
    pthread_mutex_t mutex;
    pthread_cond_t changed;
    job_list submitted, answered;
    size_t answered_bytes;
    uint64_t close_by_us; /* 0 until it closes */

    /* The thread's. */
    rt_database *database; /* this or `remote` */
    rt_remote *remote;
    job_list taken;
    uint32_t singly; /* how many are left of a failed group, which each get a commit of their own */
    rt_writer answer;
    rt_store_rows request_rows;
};

static void append(job_list *to, job_list more)
{
    if (!more.first)
        return;
    *(to->first ? &to->last->next : &to->first) = more.first;
    to->last = more.last;
}

static rt_job *take_first(job_list *list)
{
    rt_job *first = list->first;
    if (first) {
        list->first = first->next;
        first->next = NULL;
    }
    return first;
}

static void free_job(rt_job *done)
{
    if (!done)
        return;
    rt_drafts_free(&done->drafts);
    free((void *)done->answer.data);
    free(done);
}

static void free_jobs(job_list *list)
{
    while (list->first)
        free_job(take_first(list));
}

static void publish(rt_store *store, job_list *from, uint32_t count)
{
    if (count == 0)
        return;
    pthread_mutex_lock(&store->mutex);
    if (!store->answered.first && store->descriptor >= 0)
        eventfd_write(store->descriptor, 1);
    for (; count > 0 && from->first; count--) {
        rt_job *done = take_first(from);
        store->answered_bytes += done->answer.size;
        append(&store->answered, (job_list){done, done});
    }
    pthread_mutex_unlock(&store->mutex);
}

/* Runs the first of the taken jobs in one transaction, and says how many. A group that starts with
 * a read ends before any write, so that it needs no lock and waits for no disk. */
static uint32_t run_group(rt_store *store)
{
    bool writes = rt_store_verb_writes(store->taken.first->verb), good = true;
    uint32_t count = 0, most = store->singly ? 1 : GROUP_REQUESTS;
    size_t bytes = 0;
    rt_database_begin(store->database, writes);
    for (rt_job *at = store->taken.first; at && good && count < most && bytes < GROUP_BYTES;
         at = at->next) {
        if (!writes && rt_store_verb_writes(at->verb))
            break;
        rt_store_request request = rt_job_request(at, &store->request_rows);
        good = rt_database_answer(store->database, &request, at->unix_ms, &store->answer);
        rt_job_answer(at, &store->answer);
        bytes += at->request_bytes + at->answer.size;
        count++;
    }
    return count;
}

/* Answers some of the taken jobs, or else prepares another try. */
static void advance_database(rt_store *store)
{
    rt_job *first = store->taken.first;
    uint32_t count = run_group(store);
    rt_store_status status = rt_database_commit(store->database);
    if (status == RT_STORE_LOCKED && rt_now_us() < first->give_up_us) {
        usleep(LOCK_RETRY_US);
        return;
    }
    if (status != RT_STORE_OK && status != RT_STORE_LOCKED && !store->singly) {
        store->singly = count;
        return;
    }
    if (status != RT_STORE_OK) {
        rt_job_fail(first, status, &store->answer);
        count = 1;
    }
    store->singly -= store->singly > 0;
    publish(store, &store->taken, count);
}

/* Under the mutex. */
static void take_submitted(rt_store *store)
{
    append(&store->taken, store->submitted);
    store->submitted.first = NULL;
}

/* Fails what must not wait for Redis, and what the store's closing cannot wait for. */
static void bear_absence(rt_store *store)
{
    pthread_mutex_lock(&store->mutex);
    take_submitted(store);
    bool gives_up = store->close_by_us && rt_now_us() >= store->close_by_us;
    pthread_mutex_unlock(&store->mutex);
    job_list waiting = {0}, failed = {0};
    uint32_t count = 0;
    for (rt_job *job; (job = take_first(&store->taken));) {
        bool fails = job->overtakes || gives_up;
        if (fails)
            rt_job_fail(job, RT_STORE_AWAY, &store->answer);
        append(fails ? &failed : &waiting, (job_list){job, job});
        count += fails;
    }
    store->taken = waiting;
    publish(store, &failed, count);
    usleep(REDIAL_US);
}

static void advance_remote(rt_store *store)
{
    uint32_t count;
    bool is_there = rt_remote_advance(store->remote, store->taken.first, &count);
    publish(store, &store->taken, count);
    if (!is_there)
        bear_absence(store);
}

/* False when the store is closing and nothing is left. */
static bool wait_for_jobs(rt_store *store)
{
    pthread_mutex_lock(&store->mutex);
    while (!store->close_by_us && (store->answered_bytes > UNCOLLECTED_BYTES ||
                                   !(store->submitted.first || store->taken.first)))
        pthread_cond_wait(&store->changed, &store->mutex);
    take_submitted(store);
    if (store->close_by_us)
        free_jobs(&store->answered);
    pthread_mutex_unlock(&store->mutex);
    return store->taken.first;
}

static void *run_thread(void *argument)
{
    rt_store *store = argument;
    while (wait_for_jobs(store))
        (store->remote ? advance_remote : advance_database)(store);
    return NULL;
}

/* Signals are the caller's to take. With SIGXFSZ blocked, a limit on file size is a full disk. */
static int start_thread(rt_store *store)
{
    store->descriptor = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (store->descriptor < 0)
        return errno;
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int failure = pthread_create(&store->thread, NULL, run_thread, store);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (failure) {
        close(store->descriptor);
        store->descriptor = -1;
    }
    return failure;
}

rt_store *rt_store_open(const rt_store_desc *desc, rt_error *error)
{
    rt_store_desc filled = *desc;
    filled.lock_wait_ms = desc->lock_wait_ms ? desc->lock_wait_ms : 5000;
    filled.ledger_quota_bytes =
        desc->ledger_quota_bytes ? desc->ledger_quota_bytes : RT_LEDGER_QUOTA_BYTES;
    filled.max_requests = desc->max_requests ? desc->max_requests : 65536;
    filled.max_queued_bytes = desc->max_queued_bytes ? desc->max_queued_bytes : 64 << 20;
    rt_remote *remote = desc->redis ? rt_remote_open(&filled, error) : NULL;
    rt_database *database = desc->redis ? NULL : rt_database_open(&filled, error);
    if (!database && !remote)
        return NULL;
    rt_store *store = RT_NEW(rt_store, 1);
    *store = (rt_store){.desc = filled,
                        .descriptor = -1,
                        .mutex = PTHREAD_MUTEX_INITIALIZER,
                        .changed = PTHREAD_COND_INITIALIZER,
                        .database = database,
                        .remote = remote};
    int failure = desc->folder || remote ? start_thread(store) : 0;
    if (!failure)
        return store;
    rt_fail(error, RT_ERROR_SYSTEM, "cannot start the store's thread: %s", strerror(failure));
    rt_store_close(store);
    return NULL;
}

void rt_store_close(rt_store *store)
{
    if (!store)
        return;
    if (store->descriptor >= 0) {
        pthread_mutex_lock(&store->mutex);
        store->close_by_us = rt_now_us() + store->desc.lock_wait_ms * (uint64_t)1000;
        pthread_cond_signal(&store->changed);
        pthread_mutex_unlock(&store->mutex);
        pthread_join(store->thread, NULL);
        close(store->descriptor);
    }
    free_jobs(&store->answered);
    if (store->remote)
        rt_remote_close(store->remote);
    else
        rt_database_close(store->database);
    free_job(store->collected);
    free(store->collected_rows.items);
    free(store->request_rows.items);
    free(store->encoded.data);
    free(store->answer.data);
    free(store);
}

rt_store_status rt_store_submit(rt_store *store, uint64_t tag, const rt_store_request *request,
                                uint64_t unix_ms)
{
    if (!rt_store_request_valid(request))
        return RT_STORE_INVALID;
    store->encoded.bits = 0;
    rt_store_write_request(&store->encoded, request);
    rt_bytes bytes = rt_written(&store->encoded);
    if (store->request_count == store->desc.max_requests ||
        store->request_bytes + bytes.size > store->desc.max_queued_bytes)
        return RT_STORE_BUSY;
    store->request_count++;
    store->request_bytes += bytes.size;

    rt_job *made = rt_allocate(1, sizeof(rt_job) + bytes.size);
    made->serial = ++store->last_serial;
    made->overtakes = rt_store_overtakes(request);
    made->tag = tag;
    made->unix_ms = unix_ms;
    made->give_up_us = rt_now_us() + store->desc.lock_wait_ms * (uint64_t)1000;
    made->verb = request->verb;
    made->request_bytes = bytes.size;
    memcpy(made->request, bytes.data, bytes.size);
    if (store->descriptor < 0) {
        store->taken = (job_list){made, made};
        while (store->taken.first)
            advance_database(store);
        return RT_STORE_OK;
    }
    pthread_mutex_lock(&store->mutex);
    append(&store->submitted, (job_list){made, made});
    pthread_mutex_unlock(&store->mutex);
    pthread_cond_signal(&store->changed);
    return RT_STORE_OK;
}

int rt_store_descriptor(const rt_store *store)
{
    return store->descriptor;
}

bool rt_store_collect(rt_store *store, uint64_t *tag, rt_store_answer *answer)
{
    free_job(store->collected);
    pthread_mutex_lock(&store->mutex);
    rt_job *done = store->collected = take_first(&store->answered);
    if (done) {
        if (store->answered_bytes > UNCOLLECTED_BYTES)
            pthread_cond_signal(&store->changed);
        store->answered_bytes -= done->answer.size;
        eventfd_t ignored;
        if (!store->answered.first && store->descriptor >= 0)
            eventfd_read(store->descriptor, &ignored);
    }
    pthread_mutex_unlock(&store->mutex);
    if (!done)
        return false;
    store->request_count--;
    store->request_bytes -= done->request_bytes;
    *tag = done->tag;
    if (!rt_store_read_answer(done->answer, answer, &store->collected_rows)) /* a damaged receipt */
        *answer = (rt_store_answer){.verb = done->verb, .status = RT_STORE_FAILED};
    if (done->verb == RT_STORE_APPEND && store->desc.notary) {
        store->desc.notary->counts[RT_COUNT_BATCHES] += answer->status == RT_STORE_OK;
        store->desc.notary->counts[RT_COUNT_BATCHES_OVER_QUOTA] +=
            answer->status == RT_STORE_LEDGER_FULL;
    }
    return true;
}
