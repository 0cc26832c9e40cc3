#include "cli/storm.h"

#include "base/text.h"
#include "server/process.h"

#include <errno.h>
#include <inttypes.h>
#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MOST_FAILURES = 10, STORM_IS_OVER = 77 /* a status that rules are unlikely to exit with */ };

/* Rules that crash or hang then cost one seed. `report` is shared with the child. */
static bool run_apart(const rt_storm_desc *desc, uint64_t seed, rt_storm_report *report)
{
    rt_process child = {.id = rt_fork((int[1]){0}, 0)};
    if (child.id == 0) {
        rt_storm_run(desc, seed, report);
        _exit(STORM_IS_OVER);
    }
    siginfo_t end = {0};
    while (child.id > 0 && waitid(P_PID, (id_t)child.id, &end, WEXITED | WNOWAIT) < 0 &&
           errno == EINTR)
        continue;
    char how[RT_HOW_BYTES];
    rt_process_reap(&child, how);
    if (end.si_code != CLD_EXITED || end.si_status != STORM_IS_OVER)
        rt_fail(&report->failure, RT_ERROR_INVALID, "the simulation %s",
                end.si_code == CLD_KILLED && end.si_status == SIGVTALRM ? "hung" : how);
    return !report->failure.text[0];
}

static void print_summary(const char *game, uint64_t seeds, json_t *failed,
                          const rt_storm_report *report, bool json)
{
    const rt_tally *tally = &report->tally;
    const struct {
        const char *name;
        uint64_t value;
    } rows[] = {
        {"seeds", seeds},
        {"failed", json_array_size(failed)},
        {"joined", tally->joined},
        {"resumed", tally->resumed},
        {"crashes", tally->crashes},
        {"moves", report->troubles[RT_TROUBLE_MOVE]},
        {"reloads", report->troubles[RT_TROUBLE_RELOAD]},
        {"restarts", report->troubles[RT_TROUBLE_RESTART]},
        {"partitions", report->troubles[RT_TROUBLE_PARTITION]},
        {"takeovers", report->troubles[RT_TROUBLE_TAKEOVER]},
        {"hashes_checked", tally->hashes_checked},
        {"messages", tally->messages_sent + tally->messages_received},
    };
    json_t *object = json_pack("{ss}", "game", game);
    if (!json)
        printf("%s:", game);
    for (size_t i = 0; i < RT_LENGTH(rows); i++) {
        json_object_set_new(object, rows[i].name, json_integer((json_int_t)rows[i].value));
        if (!json)
            printf(" %s=%" PRIu64, rows[i].name, rows[i].value);
    }
    char hash[17];
    snprintf(hash, sizeof hash, "%016" PRIx64, tally->state_hash);
    json_object_set_new(object, "state_hash", json_string(hash));
    json_object_set(object, "failed_seeds", failed);
    if (json)
        json_dumpf(object, stdout, JSON_COMPACT);
    putchar('\n');
    fflush(stdout);
    json_decref(object);
}

int rt_storm_run_series(rt_storm_desc desc, const char *game, const rt_storm_series *series)
{
    rt_storm_report *report = rt_share_memory(sizeof *report);
    json_t *failed = json_array();
    desc.narrates = series->count == 1;
    uint64_t done = 0;
    for (; done < series->count && json_array_size(failed) < MOST_FAILURES; done++) {
        uint64_t seed = series->first_seed + done;
        if (desc.narrates ? rt_storm_run(&desc, seed, report) : run_apart(&desc, seed, report))
            continue;
        json_array_append_new(failed, json_integer((json_int_t)seed));
        rt_complain(0, "%s, seed %" PRIu64 ": %s", game, seed, report->failure.text);
        fprintf(stderr, "    %s %" PRIu64 "\n", series->command, seed);
    }
    print_summary(game, done, failed, report, series->json);
    int status = json_array_size(failed) ? RT_EXIT_FAILURE : 0;
    if (report->tally.joined == 0 && report->rejection.text[0])
        status =
            rt_complain(RT_EXIT_FAILURE, "%s: nobody got a seat: %s", game, report->rejection.text);
    json_decref(failed);
    munmap(report, sizeof *report);
    return status;
}
