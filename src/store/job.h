/* A request on its way through the store. */
#ifndef RT_STORE_JOB_H
#define RT_STORE_JOB_H

#include "ledger/chain.h"
#include "room/request.h"

#include <stdlib.h>

typedef struct rt_job {
    struct rt_job *next;
    uint64_t serial; /* from 1, in the order of submission */
    uint64_t tag, unix_ms, give_up_us;
    rt_store_verb verb;
    bool overtakes;
    /* Of an APPEND to Redis, which may have to be sealed several times. */
    enum { RT_JOB_UNDRAFTED, RT_JOB_DRAFTED, RT_JOB_MALFORMED } drafting;
    rt_drafts drafts;
    rt_bytes answer;
    size_t request_bytes;
    uint8_t request[];
} rt_job;

static inline rt_store_request rt_job_request(const rt_job *job, rt_store_rows *rows)
{
    rt_store_request request;
    rt_store_read_request((rt_bytes){job->request, job->request_bytes}, &request, rows);
    return request;
}

/* Takes what was written, and rewinds the writer. */
static inline void rt_job_answer(rt_job *job, rt_writer *answer)
{
    rt_bytes bytes = rt_written(answer);
    free((void *)job->answer.data);
    job->answer = (rt_bytes){rt_duplicate(bytes.data, bytes.size), bytes.size};
    answer->bits = 0;
}

static inline void rt_job_fail(rt_job *job, rt_store_status status, rt_writer *scratch)
{
    rt_store_write_answer(scratch, &(rt_store_answer){.verb = job->verb, .status = status});
    rt_job_answer(job, scratch);
}

/* The drafts of an APPEND; false if it is invalid. */
static inline bool rt_draft_request(rt_notary *notary, const rt_store_request *request,
                                    uint64_t unix_ms, rt_drafts *drafts)
{
    return notary && rt_draft_batch(notary, request->game, request->once.room, request->value,
                                    unix_ms, drafts);
}

#endif
