#include "server/scratch.h"

#include "base/text.h"
#include "server/host.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

typedef struct attempt {
    const rt_library *library;
    const rt_image *image;
} attempt;

bool rt_scratch_run(rt_scratch *scratch, const rt_scratch_job *job)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return false;
    *scratch = (rt_scratch){.ended = ends[0], .findings = rt_share_memory(sizeof(rt_findings))};
    scratch->process.id =
        rt_fork((int[]){ends[1], job->files[0], job->files[1]}, 1 + job->file_count);
    if (scratch->process.id == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        int nowhere = job->is_quiet ? open("/dev/null", O_WRONLY) : -1;
        for (int file = STDOUT_FILENO; nowhere >= 0 && file <= STDERR_FILENO; file++)
            dup2(nowhere, file);
        job->run(scratch->findings, job->context);
        scratch->findings->came_through = true;
        _exit(0);
    }
    close(ends[1]);
    if (scratch->process.id > 0)
        return true;
    rt_scratch_free(scratch);
    return false;
}

rt_rules *rt_scratch_load(rt_findings *findings, const rt_library *library)
{
    const rt_game *game = rt_library_open(library, &findings->refusal);
    rt_rules *rules = game ? rt_rules_bind(game, &findings->refusal) : NULL;
    if (rules) {
        RT_SET_TEXT(findings->schema, rules->schema->text);
        rules->watch = &findings->watch;
    }
    return rt_rules_load_assets(rules, game, &findings->refusal);
}

static void try_code(rt_findings *findings, const void *context)
{
    const attempt *tried = context;
    rt_rules *rules = rt_scratch_load(findings, tried->library);
    rt_error why;
    rt_room *room = rules && tried->image ? rt_open_image(rules, tried->library->code, tried->image,
                                                          (rt_room_hooks){0}, &why)
                                          : NULL;
    if (room)
        rt_room_checkpoint(room);
    rt_room_destroy(room);
}

bool rt_scratch_start(rt_scratch *scratch, const rt_library *library, const rt_image *image)
{
    /* The worker has said once all that a room says. */
    return rt_scratch_run(scratch, &(rt_scratch_job){try_code, &(attempt){library, image},
                                                     .is_quiet = image != NULL});
}

void rt_scratch_finish(rt_scratch *scratch)
{
    rt_findings *findings = scratch->findings;
    rt_process_reap(&scratch->process, scratch->how);
    findings->schema[sizeof findings->schema - 1] = '\0';
    findings->refusal.text[sizeof findings->refusal.text - 1] = '\0';
}

rt_result rt_scratch_check_loading(const rt_scratch *scratch, const char *name, rt_error *error)
{
    if (!scratch->findings->came_through)
        return rt_fail(error, RT_ERROR_INVALID, "cannot load %s: it %s", name, scratch->how);
    const char *refusal = scratch->findings->refusal.text;
    return *refusal ? rt_fail(error, RT_ERROR_INVALID, "cannot load %s: %s", name, refusal) : RT_OK;
}

void rt_scratch_free(rt_scratch *scratch)
{
    rt_process_reap(&scratch->process, scratch->how);
    close(scratch->ended);
    munmap(scratch->findings, sizeof *scratch->findings);
}
