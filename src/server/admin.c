#include "server/admin.h"

#include "replay/room_json.h"
#include "server/log.h"
#include "server/pages.h"
#include "server/verbs.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

/* The socket and HTTP each have their own places, so that neither can crowd out the other. */
enum { MAX_CALLERS = 64, MAX_REQUEST_BYTES = 1 << 20 };

typedef struct caller {
    rt_channel channel;
    rt_task task; /* with an id of 0, the place is free */
    bool is_answered;
    uint64_t http_request; /* in place of the channel, if the task is remote */
} caller;

typedef struct rt_admin {
    int listener;
    uint64_t last_task;
    caller callers[2 * MAX_CALLERS];
    rt_surveys surveys;
    rt_replay_scans replay_scans;
    rt_vitals *vitals;
} rt_admin;

struct sockaddr_un rt_admin_address(int data_folder)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "/proc/self/fd/%d/admin.sock", data_folder);
    return address;
}

void rt_admin_open(rt_node *node)
{
    rt_admin *admin = node->admin = RT_NEW(rt_admin, 1);
    admin->vitals = rt_vitals_create();
    struct sockaddr_un address = rt_admin_address(node->data_lock);
    admin->listener = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    unlink(address.sun_path);
    if (admin->listener < 0 ||
        bind(admin->listener, (const struct sockaddr *)&address, sizeof address) != 0 ||
        chmod(address.sun_path, 0600) != 0 || listen(admin->listener, MAX_CALLERS) != 0)
        rt_log_line("`roomtick admin` will not work, as %s/admin.sock cannot be made: %s",
                    node->data_dir, strerror(errno));
    else
        rt_watch_file(node->poller, EPOLL_CTL_ADD, admin->listener, EPOLLIN,
                      rt_tag(RT_SOURCE_ADMIN, MAX_CALLERS));
}

static void hang_up(caller *who)
{
    if (!who->task.is_remote)
        rt_channel_close(&who->channel);
    json_decref(who->task.rows);
    json_decref(who->task.errors);
    free(who->task.report);
    *who = (caller){0};
}

void rt_admin_close(rt_node *node)
{
    rt_admin *admin = node->admin;
    if (!admin)
        return;
    for (caller *who = admin->callers; who < admin->callers + RT_LENGTH(admin->callers); who++)
        if (who->task.id)
            hang_up(who);
    rt_surveys_free(&admin->surveys);
    rt_replay_scans_free(&admin->replay_scans);
    free(admin->vitals);
    struct sockaddr_un address = rt_admin_address(node->data_lock);
    unlink(address.sun_path);
    close(admin->listener);
    free(admin);
}

rt_surveys *rt_admin_surveys(const rt_node *node)
{
    return &node->admin->surveys;
}

rt_replay_scans *rt_admin_replay_scans(const rt_node *node)
{
    return &node->admin->replay_scans;
}

rt_vitals *rt_admin_vitals(const rt_node *node)
{
    return node->admin->vitals;
}

uint64_t rt_admin_run(rt_node *node)
{
    uint64_t surveys_us = rt_run_surveys(node);
    uint64_t vitals_us = rt_run_vitals(node);
    uint64_t scans_us = rt_run_replay_scans(node);
    return RT_MIN(RT_MIN(surveys_us, vitals_us), scans_us);
}

static caller *find_caller(rt_admin *admin, uint64_t task)
{
    caller *who = admin->callers;
    while (who->task.id != task)
        who++;
    return who;
}

/* NULL if there is no place for it. */
static caller *new_caller(rt_admin *admin, bool is_remote)
{
    caller *first = admin->callers + (is_remote ? MAX_CALLERS : 0);
    for (caller *who = first; who < first + MAX_CALLERS; who++)
        if (!who->task.id) {
            who->task = (rt_task){++admin->last_task, .is_remote = is_remote, .rows = json_array(),
                                  .errors = json_array()};
            return who;
        }
    return NULL;
}

static void push_json(rt_queue *out, const char *before, const json_t *value)
{
    char *text = json_dumps(value, JSON_COMPACT | RT_JSON_FLOATS);
    rt_queue_push(out, rt_bytes_of_text(before));
    rt_queue_push(out, rt_bytes_of_text(text));
    free(text);
}

/* A report may be large, so the supervisor does not parse it. */
static void push_answer(rt_queue *out, const rt_task *task)
{
    push_json(out, "{\"rows\":", task->rows);
    push_json(out, ",\"errors\":", task->errors);
    if (task->total > 0) {
        char total[32];
        snprintf(total, sizeof total, ",\"total\":%" PRIu64, task->total);
        rt_queue_push(out, rt_bytes_of_text(total));
    }
    if (task->report) {
        rt_queue_push(out, rt_bytes_of_text(",\"report\":"));
        rt_queue_push(out, rt_bytes_of_text(task->report));
    }
    rt_queue_push(out, rt_bytes_of_text("}"));
}

static void answer_if_done(const rt_node *node, caller *who)
{
    if (who->task.pending > 0)
        return;
    if (who->task.is_remote) {
        rt_queue text = {0};
        push_answer(&text, &who->task);
        unsigned status = json_array_size(who->task.errors) > 0 ? 400 : 200;
        rt_http_answer(
            node->http, who->http_request,
            (rt_page){status, "application/json", (char *)text.data, rt_queue_size(&text)});
        hang_up(who);
        return;
    }
    if (!who->is_answered)
        push_answer(&who->channel.out, &who->task);
    who->is_answered = true;
    if (rt_channel_flush(&who->channel))
        hang_up(who);
}

static void start_verb(rt_node *node, caller *who, const json_t *request)
{
    /* What ends at once must not answer before the verb is through. */
    who->task.pending++;
    rt_run_verb(node, &who->task, request);
    who->task.pending--;
}

void rt_admin_call(rt_node *node, uint64_t http_request, const json_t *request)
{
    caller *who = new_caller(node->admin, true);
    if (!who) {
        rt_http_answer(node->http, http_request,
                       rt_error_page(503, "too many verbs are under way; try again soon"));
        return;
    }
    who->http_request = http_request;
    start_verb(node, who, request);
    answer_if_done(node, who);
}

static void take_call(rt_node *node)
{
    rt_admin *admin = node->admin;
    int socket = accept4(admin->listener, NULL, NULL, SOCK_CLOEXEC);
    caller *who = socket >= 0 ? new_caller(admin, false) : NULL;
    if (socket >= 0 && !who)
        close(socket);
    if (who)
        rt_channel_open(&who->channel, socket, node->poller,
                        rt_tag(RT_SOURCE_ADMIN, (uint32_t)(who - admin->callers)));
}

void rt_admin_serve(rt_node *node, uint32_t number)
{
    if (number == MAX_CALLERS) {
        take_call(node);
        return;
    }
    caller *who = &node->admin->callers[number];
    if (who->task.id && !who->channel.has_ended) {
        rt_channel_read(&who->channel);
        rt_bytes text = rt_queue_from(&who->channel.in, 0);
        if (text.size > MAX_REQUEST_BYTES)
            hang_up(who);
        if (!who->task.id || !who->channel.has_ended)
            return;
        json_t *request = json_loadb((const char *)text.data, text.size, 0, NULL);
        start_verb(node, who, request);
        json_decref(request);
    }
    if (who->task.id)
        answer_if_done(node, who);
}

rt_task *rt_admin_task(rt_node *node, uint64_t task)
{
    return &find_caller(node->admin, task)->task;
}

void rt_admin_resume(rt_node *node, uint64_t task)
{
    caller *who = find_caller(node->admin, task);
    who->task.pending--;
    answer_if_done(node, who);
}

void rt_admin_loaded(rt_node *node, uint64_t task, const rt_edition *edition, const char *failure)
{
    caller *who = find_caller(node->admin, task);
    rt_task_loaded(node, &who->task, edition, failure);
    answer_if_done(node, who);
}

void rt_admin_chore_done(void *context, uint64_t task, uint64_t room, const char *failure)
{
    rt_node *node = context;
    caller *who = find_caller(node->admin, task);
    rt_task_chore_done(node, &who->task, room, failure);
    answer_if_done(node, who);
}
