/* A scratch process tries game code where its failure harms nobody: whether a library loads,
 * whether a room's image runs, and what `describe` says of it. */
#ifndef RT_SERVER_SCRATCH_H
#define RT_SERVER_SCRATCH_H

#include "room/image.h"
#include "server/library.h"
#include "server/process.h"

/* What the process leaves behind. Rules may have scribbled on it. */
typedef struct rt_findings {
    rt_watch watch;
    bool came_through;
    uint32_t outcome; /* the job's own */
    rt_error refusal; /* "" if the library loaded */
    char schema[RT_MAX_SCHEMA_BYTES + 1];
} rt_findings;

typedef struct rt_scratch {
    rt_process process;
    int ended; /* readable once it has */
    rt_findings *findings;
    char how[RT_HOW_BYTES]; /* if it did not come through */
} rt_scratch;

typedef struct rt_scratch_job {
    void (*run)(rt_findings *findings, const void *context);
    const void *context;
    int files[2]; /* that stay open for it */
    uint32_t file_count;
    bool is_quiet; /* what it prints goes nowhere */
} rt_scratch_job;

/* False, with errno, if it cannot start. */
bool rt_scratch_run(rt_scratch *scratch, const rt_scratch_job *job);
/* For a job. NULL, with the findings' refusal, if the library does not load. */
rt_rules *rt_scratch_load(rt_findings *findings, const rt_library *library);
/* The job of loading the library and running `image`, which may be NULL. */
bool rt_scratch_start(rt_scratch *scratch, const rt_library *library, const rt_image *image);
/* Reaps it, so that the findings can be read. */
void rt_scratch_finish(rt_scratch *scratch);
/* After that: fails unless the library loaded. `name` is what the user calls it. */
rt_result rt_scratch_check_loading(const rt_scratch *scratch, const char *name, rt_error *error);
void rt_scratch_free(rt_scratch *scratch);

#endif
