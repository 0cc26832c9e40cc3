#include "server/inspection.h"

#include "base/text.h"
#include "lobby/vault.h"
#include "net/files.h"
#include "server/vault_file.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

enum { AT_ONCE = 2, MOST_IN_ALL = 16, TRIES = 5, RETRY_PAUSE_US = 20000, NICENESS = 5 };

typedef struct rt_inspection {
    rt_report_order order;
    rt_report_handler *done;
    uint64_t asker;
    uint32_t tries;
    bool is_running;
    const rt_edition *edition; /* this and the rest, while it runs */
    rt_scratch scratch;
    int output;
} rt_inspection;

/* ---- In the scratch process, which has a copy of the node and ends without freeing ---- */

typedef struct subject {
    const rt_node *node;
    const rt_lobby_room *room;
    const rt_inspection *inspection;
} subject;

static bool find_image(const subject *of, rt_image *image)
{
    const rt_lobby_room *room = of->room;
    if (room->stage != RT_ROOM_LEAVING && rt_lobby_image(room, image))
        return true;
    rt_salvage salvage = rt_salvage_open(rt_vault_read(of->node->workers[room->route].vault));
    return rt_salvage_find(&salvage, room->entry.listing.id, image);
}

static rt_room *open_room(const subject *of, const rt_image *image, rt_findings *findings)
{
    const rt_library *library = rt_find_library(of->node, image->code);
    library = library ? library : rt_find_library(of->node, of->room->edition->code);
    rt_rules *rules = rt_scratch_load(findings, library);
    return rules
               ? rt_open_image(rules, library->code, image, (rt_room_hooks){0}, &findings->refusal)
               : NULL;
}

static void make_report(rt_findings *findings, const void *context)
{
    const subject *of = context;
    setpriority(PRIO_PROCESS, 0, NICENESS);
    rt_image image;
    if (!find_image(of, &image)) {
        rt_fail(&findings->refusal, RT_OK, "the room is starting or moving; try again");
        findings->outcome = RT_REPORT_BUSY;
        usleep(RETRY_PAUSE_US << of->inspection->tries);
        return;
    }
    rt_room *room = open_room(of, &image, findings);
    FILE *out = room ? fdopen(of->inspection->output, "w") : NULL;
    if (!out)
        return;
    findings->outcome = rt_write_report(out, room, &of->inspection->order, &findings->refusal);
    if (findings->outcome == RT_REPORT_MADE && (fflush(out) != 0 || ferror(out))) {
        rt_fail(&findings->refusal, RT_OK, "the report cannot be kept: %s", strerror(errno));
        findings->outcome = RT_REPORT_FAILED;
    }
}

/* ---- In the supervisor ---- */

static char *copy_of(const char *text)
{
    return rt_duplicate(text, strlen(text));
}

static void finish(rt_node *node, uint32_t index, rt_report_outcome outcome, char *text)
{
    rt_inspection *place = &node->inspections.items[index];
    rt_inspection finished = *place;
    memmove(place, place + 1, (--node->inspections.count - index) * sizeof *place);
    finished.done(node, finished.asker, outcome, text);
}

static bool start(rt_node *node, rt_inspection *inspection, const rt_lobby_room *room)
{
    inspection->output = memfd_create("roomtick-report", MFD_CLOEXEC);
    if (inspection->output < 0)
        return false;
    const rt_crew_member *worker = &node->workers[room->route];
    subject of = {node, room, inspection};
    if (!rt_scratch_run(&inspection->scratch, &(rt_scratch_job){make_report,
                                                                &of,
                                                                {inspection->output, worker->vault},
                                                                .file_count = 2,
                                                                .is_quiet = true})) {
        close(inspection->output);
        return false;
    }
    inspection->is_running = true;
    inspection->edition = room->edition;
    rt_watch_file(node->poller, EPOLL_CTL_ADD, inspection->scratch.ended, EPOLLIN,
                  rt_tag(RT_SOURCE_INSPECTION, (uint32_t)inspection->scratch.ended));
    return true;
}

static void start_the_first(rt_node *node)
{
    for (uint32_t i = 0; i < RT_MIN(node->inspections.count, AT_ONCE);) {
        rt_inspection *inspection = &node->inspections.items[i];
        const rt_lobby_room *room = rt_lobby_find_room(node->lobby, inspection->order.room);
        if (inspection->is_running || (room && !node->stopping && start(node, inspection, room)))
            i++;
        else if (!room)
            finish(node, i, RT_REPORT_MISSING, copy_of("no room has this id"));
        else
            finish(
                node, i, RT_REPORT_BUSY,
                copy_of(node->stopping ? "the server is stopping" : "no process can be started"));
    }
}

void rt_inspect(rt_node *node, rt_report_order order, rt_report_handler *done, uint64_t asker)
{
    if (node->inspections.count == MOST_IN_ALL) {
        done(node, asker, RT_REPORT_BUSY, copy_of("too many rooms are being read; try again soon"));
        return;
    }
    RT_APPEND(node->inspections) = (rt_inspection){order, done, .asker = asker};
    start_the_first(node);
}

static char *read_output(int output)
{
    struct stat status;
    if (fstat(output, &status) != 0 || status.st_size > RT_MAX_REPORT_BYTES)
        return NULL;
    char *text = RT_NEW(char, (size_t)status.st_size + 1);
    if (rt_read_all(output, 0, text, (size_t)status.st_size))
        return text;
    free(text);
    return NULL;
}

static rt_report_outcome read_outcome(const rt_inspection *inspection, char **text)
{
    const rt_findings *findings = inspection->scratch.findings;
    rt_report_outcome outcome = RT_REPORT_FAILED;
    rt_error why = findings->refusal;
    if (!findings->came_through) {
        char callback[RT_CALLBACK_NAME_BYTES];
        rt_name_callback(inspection->edition->schema, findings->watch.callback, callback);
        rt_fail(&why, RT_OK, "on a copy of the room, `%s` %s", *callback ? callback : "loading",
                inspection->scratch.how);
    } else if (findings->outcome == RT_REPORT_MADE) {
        *text = read_output(inspection->output);
        if (*text)
            return RT_REPORT_MADE;
        rt_fail(&why, RT_OK, "the JSON has over %d MiB", RT_MAX_REPORT_BYTES >> 20);
    } else if (findings->outcome <= RT_REPORT_BUSY) {
        outcome = (rt_report_outcome)findings->outcome;
    }
    *text = copy_of(why.text);
    return outcome;
}

static void stop(const rt_node *node, rt_inspection *inspection)
{
    epoll_ctl(node->poller, EPOLL_CTL_DEL, inspection->scratch.ended, NULL);
    rt_scratch_free(&inspection->scratch);
    close(inspection->output);
    inspection->is_running = false;
}

void rt_end_inspection(rt_node *node, int ended)
{
    for (uint32_t i = 0; i < node->inspections.count; i++) {
        rt_inspection *inspection = &node->inspections.items[i];
        if (!inspection->is_running || inspection->scratch.ended != ended)
            continue;
        rt_scratch_finish(&inspection->scratch);
        char *text;
        rt_report_outcome outcome = read_outcome(inspection, &text);
        stop(node, inspection);
        if (outcome == RT_REPORT_BUSY && ++inspection->tries < TRIES)
            free(text);
        else
            finish(node, i, outcome, text);
        break;
    }
    start_the_first(node);
}

void rt_look_at_inspections(rt_node *node)
{
    for (uint32_t i = 0; i < node->inspections.count; i++)
        if (node->inspections.items[i].is_running)
            rt_process_look(&node->inspections.items[i].scratch.process, 0, false);
}

void rt_free_inspections(rt_node *node)
{
    for (uint32_t i = 0; i < node->inspections.count; i++)
        if (node->inspections.items[i].is_running)
            stop(node, &node->inspections.items[i]);
    free(node->inspections.items);
}
