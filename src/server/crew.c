/* The supervisor's workers: starting them, talking to them, and replacing those that die. */
#include "server/node.h"

#include "base/text.h"
#include "net/now.h"
#include "server/admin.h"
#include "server/log.h"
#include "server/vault_file.h"
#include "server/worker.h"

#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { ORPHAN_S = 30, STILLBORN_PAUSE_US = 200000, MEASURE_EVERY_US = 1000000, TURN_NS = 500000 };
enum { TIME_NEW_ROOMS_EVERY_US = 100000 };

/* Nobody is left to notice an endless loop. */
static void on_orphaned(int signal)
{
    (void)signal;
    alarm(ORPHAN_S);
}

/* Since Linux 6.12, a process that asks for short turns need not wait out another's long one. So a
 * tick gets ahead of the database catching up, and its share of the core stays the same. */
static void ask_for_short_turns(void)
{
    struct {
        uint32_t size, policy;
        uint64_t flags;
        int32_t nice;
        uint32_t priority;
        uint64_t runtime_ns, deadline_ns, period_ns;
    } wish = {sizeof wish, SCHED_OTHER, .nice = getpriority(PRIO_PROCESS, 0),
              .runtime_ns = TURN_NS};
    if (sched_getscheduler(0) == SCHED_OTHER)
        syscall(SYS_sched_setattr, 0, &wish, 0);
}

static _Noreturn void become_worker(const rt_node *node, const rt_worker_desc *desc, bool pauses)
{
    /* A terminal that closes ends the supervisor, and the workers must live to save their rooms. */
    signal(SIGHUP, SIG_IGN);
    signal(SIGUSR2, on_orphaned);
    prctl(PR_SET_PDEATHSIG, SIGUSR2);
    prctl(PR_SET_NAME, "roomtick-worker");
    ask_for_short_turns();
    for (uint32_t route = 1; route <= node->worker_count; route++)
        if (route != desc->host.route)
            munmap(node->workers[route].board, sizeof(rt_board));
    if (pauses)
        usleep(STILLBORN_PAUSE_US);
    int status = rt_worker_run(desc);
    fflush(NULL);
    _exit(status);
}

/* If only the fork fails, that shows as the worker's death. */
static bool start_worker(rt_node *node, uint32_t route, bool pauses)
{
    rt_crew_member *worker = &node->workers[route];
    int channel[2];
    int chute[2];
    worker->vault = rt_vault_create();
    if (worker->vault < 0 || socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, channel) != 0 ||
        socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, chute) != 0)
        return false;
    rt_worker_desc desc = {{.key = node->key,
                            .route = route,
                            .budget_bytes_per_s = node->desc->budget_bytes_per_s,
                            .checks_determinism = node->desc->checks_determinism,
                            .board = worker->board},
                           &node->listeners,
                           node->libraries.items,
                           node->libraries.count,
                           node->data_dir,
                           channel[1],
                           chute[1],
                           worker->vault,
                           node->proxies,
                           node->desc};
    randombytes_buf(desc.host.seed, sizeof desc.host.seed);
    memcpy(node->usher.seeds[route], desc.host.seed, sizeof desc.host.seed);
    int kept[4 + RT_MAX_LISTENERS] = {channel[1], chute[1], worker->vault, node->data_lock};
    memcpy(kept + 4, node->listeners.udp[route], node->listeners.count * sizeof *kept);
    worker->process.id = rt_fork(kept, 4 + node->listeners.count);
    if (worker->process.id == 0)
        become_worker(node, &desc, pauses);
    if (worker->process.id < 0)
        usleep(STILLBORN_PAUSE_US);
    close(channel[1]);
    close(chute[1]);
    rt_channel_open(&worker->channel, channel[0], node->poller, rt_tag(RT_SOURCE_WORKER, route));
    worker->chute = chute[0];
    worker->is_gone = false;
    worker->used_us = 0;
    return true;
}

rt_result rt_crew_start(rt_node *node, rt_error *error)
{
    node->workers = RT_NEW(rt_crew_member, node->worker_count + 1);
    for (uint32_t route = 1; route <= node->worker_count; route++)
        node->workers[route] =
            (rt_crew_member){.board = rt_share_memory(sizeof(rt_board)), .is_gone = true};
    for (uint32_t route = 1; route <= node->worker_count; route++)
        if (!start_worker(node, rt_lobby_add_worker(node->lobby), false))
            return rt_fail(error, RT_ERROR_SYSTEM, "a worker cannot start: %s", strerror(errno));
    return RT_OK;
}

static void watch_chute(const rt_node *node, uint32_t route, bool wanted)
{
    rt_crew_member *worker = &node->workers[route];
    if (wanted != worker->watches_chute)
        rt_watch_file(node->poller, wanted ? EPOLL_CTL_ADD : EPOLL_CTL_DEL, worker->chute, EPOLLOUT,
                      rt_tag(RT_SOURCE_WORKER, route));
    worker->watches_chute = wanted;
}

static void close_files(const rt_node *node, uint32_t route)
{
    rt_crew_member *worker = &node->workers[route];
    watch_chute(node, route, false);
    rt_channel_close(&worker->channel);
    close(worker->chute);
    close(worker->vault);
    worker->is_gone = true;
}

void rt_crew_free(rt_node *node)
{
    for (uint32_t route = 1; node->workers && route <= node->worker_count; route++) {
        rt_crew_member *worker = &node->workers[route];
        char how[RT_HOW_BYTES];
        rt_process_reap(&worker->process, how);
        if (!worker->is_gone)
            close_files(node, route);
        for (uint32_t i = 0; i < worker->to_pass.count; i++)
            close(worker->to_pass.items[i].socket);
        free(worker->to_pass.items);
        munmap(worker->board, sizeof(rt_board));
    }
    free(node->workers);
}

void rt_crew_tell(void *context, uint32_t route, const rt_memo *memo)
{
    rt_crew_member *worker = &((rt_node *)context)->workers[route];
    if (!worker->is_gone)
        rt_memo_push(&worker->channel.out, memo);
}

void rt_crew_pass_socket(rt_node *node, uint32_t route, rt_passing passing)
{
    RT_APPEND(node->workers[route].to_pass) = passing;
}

static void pass_sockets(const rt_node *node, uint32_t route)
{
    rt_crew_member *worker = &node->workers[route];
    rt_passing *sockets = worker->to_pass.items;
    uint32_t passed = 0;
    if (worker->to_pass.count == 0)
        return;
    /* What a dying worker does not take waits for its successor. */
    for (; passed < worker->to_pass.count; passed++) {
        const rt_passing *next = &sockets[passed];
        if (!rt_pass_socket(worker->chute, next->socket,
                            next->is_trunk ? RT_BYTES_OF(next->label) : (rt_bytes){0}))
            break;
        close(next->socket);
    }
    worker->to_pass.count -= passed;
    memmove(sockets, sockets + passed, worker->to_pass.count * sizeof *sockets);
    watch_chute(node, route, worker->to_pass.count > 0);
}

void rt_crew_flush(rt_node *node)
{
    for (uint32_t route = 1; route <= node->worker_count; route++)
        if (!node->workers[route].is_gone) {
            rt_channel_flush(&node->workers[route].channel);
            pass_sockets(node, route);
        }
}

static void replace_worker(rt_node *node, uint32_t route)
{
    rt_crew_member *worker = &node->workers[route];
    rt_board *board = worker->board;
    char how[RT_HOW_BYTES];
    pid_t id = worker->process.id;
    bool is_failure = rt_process_reap(&worker->process, how);
    uint64_t suspect = board->is_waiting ? 0 : board->watch.room;
    bool was_stillborn = board->watch.beat == 0 && is_failure;
    rt_bytes vault = rt_vault_read(worker->vault);
    close_files(node, route);
    if (!node->stopping) {
        rt_log_line("worker %u (process %d) %s; its rooms go on in a new one", route, id, how);
        node->worker_deaths++;
        rt_usher_clear_board(&node->usher, board);
        /* It has just closed as many files as this opens. */
        RT_ASSERT(start_worker(node, route, was_stillborn), "a worker cannot be replaced");
        rt_gateways_lay_trunks(node, route);
    }
    rt_lobby_recover(node->lobby, node->now_us, route, vault, suspect, is_failure);
    free((void *)vault.data);
}

void rt_crew_serve(rt_node *node, uint32_t route)
{
    rt_channel *channel = &node->workers[route].channel;
    if (node->workers[route].is_gone)
        return;
    rt_channel_read(channel);
    rt_memo memo;
    for (size_t size; (size = rt_memo_peek(&channel->in, &memo)); rt_queue_drop(&channel->in, size))
        if (memo.kind == RT_MEMO_SURVEYED)
            rt_admin_surveyed(node, route, &memo);
        else
            rt_lobby_take(node->lobby, node->now_us, route, &memo);
    if (channel->has_ended)
        replace_worker(node, route);
}

static uint64_t used_us(pid_t process)
{
    clockid_t clock;
    struct timespec used = {0};
    if (process > 0 && clock_getcpuclockid(process, &clock) == 0)
        clock_gettime(clock, &used);
    return (uint64_t)used.tv_sec * 1000000 + (uint64_t)used.tv_nsec / 1000;
}

void rt_crew_look(rt_node *node)
{
    for (uint32_t route = 1; route <= node->worker_count; route++) {
        rt_crew_member *worker = &node->workers[route];
        rt_process_look(&worker->process, worker->board->watch.beat, worker->board->is_waiting);
    }
}

/* Of a second: how fast a count of microseconds has grown. A new process starts it again. */
static uint32_t share_us(uint64_t *before_us, uint64_t count_us, uint64_t elapsed_us)
{
    uint64_t growth_us = count_us - RT_MIN(*before_us, count_us);
    *before_us = count_us;
    return (uint32_t)(growth_us * 1000000 / elapsed_us);
}

uint64_t rt_crew_time_ticks(rt_node *node)
{
    uint64_t elapsed_us = node->now_us - node->timed_us;
    if (elapsed_us >= MEASURE_EVERY_US ||
        (elapsed_us >= TIME_NEW_ROOMS_EVERY_US && rt_lobby_wants_timing(node->lobby))) {
        uint32_t ticking_us[RT_ROUTES];
        for (uint32_t route = 1; route <= node->worker_count; route++) {
            rt_crew_member *worker = &node->workers[route];
            /* Ticks are timed by the clock, which also runs while another program has the core. */
            uint32_t ticks_us =
                share_us(&worker->timed_ticks_us, worker->board->stats.tick_us.sum, elapsed_us);
            uint32_t busy_us =
                share_us(&worker->timed_used_us, used_us(worker->process.id), elapsed_us);
            ticking_us[route] = RT_MIN(ticks_us, busy_us);
        }
        node->timed_us = node->now_us;
        rt_lobby_note_ticking(node->lobby, node->now_us, ticking_us);
    }
    return rt_lobby_wants_timing(node->lobby) ? node->timed_us + TIME_NEW_ROOMS_EVERY_US : RT_NEVER;
}

uint64_t rt_crew_measure(rt_node *node)
{
    uint64_t elapsed_us = node->now_us - node->measured_us;
    for (uint32_t route = 1; elapsed_us >= MEASURE_EVERY_US && route <= node->worker_count;
         route++) {
        rt_crew_member *worker = &node->workers[route];
        uint32_t busy_us = share_us(&worker->used_us, used_us(worker->process.id), elapsed_us);
        rt_lobby_note_load(node->lobby, route,
                           rt_is_falling_behind(&worker->lag, &worker->board->stats) ? 1000000
                                                                                     : busy_us);
        node->measured_us = node->now_us;
    }
    return node->measured_us + MEASURE_EVERY_US;
}

rt_host_stats rt_crew_stats(const rt_node *node)
{
    enum { COUNT = sizeof(rt_host_stats) / sizeof(uint64_t) };
    union {
        rt_host_stats stats;
        uint64_t counts[COUNT];
    } sum = {.stats.dropped_packets = node->dropped_packets}, one;
    for (uint32_t route = 1; route <= node->worker_count; route++) {
        one.stats = node->workers[route].board->stats;
        for (uint32_t i = 0; i < COUNT; i++)
            sum.counts[i] += one.counts[i];
    }
    return sum.stats;
}
