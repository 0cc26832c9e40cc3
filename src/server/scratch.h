/* A scratch process tries game code where its failure harms nobody: whether a library loads, and
 * whether a room's image runs. */
#ifndef RT_SERVER_SCRATCH_H
#define RT_SERVER_SCRATCH_H

#include "room/image.h"
#include "server/library.h"
#include "server/process.h"

/* What the process leaves behind. Rules may have scribbled on it. */
typedef struct rt_findings {
    rt_watch watch;
    bool came_through;
    rt_error refusal; /* "" if the library loaded */
    char schema[RT_MAX_SCHEMA_BYTES + 1];
} rt_findings;

typedef struct rt_scratch {
    rt_process process;
    int ended; /* readable once it has */
    rt_findings *findings;
    char how[RT_HOW_BYTES]; /* if it did not come through */
} rt_scratch;

/* `image` may be NULL. False, with errno, if it cannot start. */
bool rt_scratch_start(rt_scratch *scratch, const rt_library *library, const rt_image *image);
/* Reaps it, so that the findings can be read. */
void rt_scratch_finish(rt_scratch *scratch);
/* After that: fails unless the library loaded. `name` is what the user calls it. */
rt_result rt_scratch_check_loading(const rt_scratch *scratch, const char *name, rt_error *error);
void rt_scratch_free(rt_scratch *scratch);

#endif
