#include "server/admin.h"

#include "server/log.h"
#include "server/verbs.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_CALLERS = 64, MAX_REQUEST_BYTES = 1 << 20 };

typedef struct caller {
    rt_channel channel;
    rt_task task; /* with an id of 0, the place is free */
    bool is_answered;
} caller;

typedef struct rt_admin {
    int listener;
    uint64_t last_task;
    caller callers[MAX_CALLERS];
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
    for (caller *who = admin->callers; who < admin->callers + MAX_CALLERS; who++)
        if (who->task.id)
            hang_up(who);
    struct sockaddr_un address = rt_admin_address(node->data_lock);
    unlink(address.sun_path);
    close(admin->listener);
    free(admin);
}

static caller *find_caller(rt_admin *admin, uint64_t task)
{
    for (caller *who = admin->callers; who < admin->callers + MAX_CALLERS; who++)
        if (who->task.id == task)
            return who;
    return NULL;
}

static void push_json(rt_queue *out, const char *before, const json_t *value)
{
    char *text = json_dumps(value, JSON_COMPACT);
    rt_queue_push(out, rt_bytes_of_text(before));
    rt_queue_push(out, rt_bytes_of_text(text));
    free(text);
}

/* A report may be large, so the supervisor does not parse it. */
static void push_answer(rt_queue *out, const rt_task *task)
{
    push_json(out, "{\"rows\":", task->rows);
    push_json(out, ",\"errors\":", task->errors);
    if (task->report) {
        rt_queue_push(out, rt_bytes_of_text(",\"report\":"));
        rt_queue_push(out, rt_bytes_of_text(task->report));
    }
    rt_queue_push(out, rt_bytes_of_text("}"));
}

static void answer_if_done(caller *who)
{
    if (who->task.pending > 0)
        return;
    if (!who->is_answered)
        push_answer(&who->channel.out, &who->task);
    who->is_answered = true;
    if (rt_channel_flush(&who->channel))
        hang_up(who);
}

static void take_call(rt_node *node)
{
    rt_admin *admin = node->admin;
    int socket = accept4(admin->listener, NULL, NULL, SOCK_CLOEXEC);
    caller *who = find_caller(admin, 0);
    if (socket >= 0 && !who)
        close(socket);
    if (socket < 0 || !who)
        return;
    who->task = (rt_task){++admin->last_task, .rows = json_array(), .errors = json_array()};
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
        /* What ends at once must not answer before the verb is through. */
        who->task.pending++;
        rt_run_verb(node, &who->task, request);
        who->task.pending--;
        json_decref(request);
    }
    if (who->task.id)
        answer_if_done(who);
}

rt_task *rt_admin_task(rt_node *node, uint64_t task)
{
    return &find_caller(node->admin, task)->task;
}

void rt_admin_resume(rt_node *node, uint64_t task)
{
    caller *who = find_caller(node->admin, task);
    who->task.pending--;
    answer_if_done(who);
}

void rt_admin_loaded(rt_node *node, uint64_t task, const rt_edition *edition, const char *failure)
{
    caller *who = find_caller(node->admin, task);
    rt_task_loaded(node, &who->task, edition, failure);
    answer_if_done(who);
}

void rt_admin_chore_done(void *context, uint64_t task, uint64_t room, const char *failure)
{
    rt_node *node = context;
    caller *who = find_caller(node->admin, task);
    rt_task_chore_done(node, &who->task, room, failure);
    answer_if_done(who);
}
