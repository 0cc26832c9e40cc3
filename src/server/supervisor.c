/* The supervisor runs no game code. It holds the port, serves HTTP, runs the lobby and hands each
 * WebSocket to a worker, so that neither a download nor a slow request can delay a tick. */
#include "base/heap.h"
#include "base/text.h"
#include "lobby/cluster.h"
#include "net/now.h"
#include "net/url.h"
#include "server/admin.h"
#include "server/desk.h"
#include "server/doorman.h"
#include "server/http.h"
#include "server/inspection.h"
#include "server/key_file.h"
#include "server/log.h"
#include "server/pace.h"
#include "server/saved_room.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/file.h>
#include <sys/signalfd.h>
#include <sys/timerfd.h>
#include <unistd.h>

enum {
    BATCH = 64,
    /* A wake-up costs more than a join. So while they come thick and fast, they are taken together.
     */
    BUSY_ARRIVALS_PER_S = 500,
    BUSY_TURN_US = 2000,
    DEFAULT_HANG_MS = 1000,
    DEFAULT_QUOTA_MIB = 1024,
    CATCH_UP_US = 10000000,
    HAND_OVER_US = 60000000,
    LEAVE_US = 5000000,
    DEFAULT_MOST_BUSY_US = 800000,
    LOCK_TRIES = 300,
    LOCK_PAUSE_US = 10000
};

typedef struct supervisor {
    rt_node node;
    int signals, timer;
    int stopper; /* the signal that came */
    uint64_t look_us, timer_us;
    rt_pace arrivals; /* of WebSockets and datagrams */
    bool has_more;    /* the last turn left something waiting */
    rt_doorman doorman;
} supervisor;

static rt_result system_failure(rt_error *error)
{
    return rt_fail(error, RT_ERROR_SYSTEM, "the server cannot start: %s", strerror(errno));
}

static void send_datagram(void *context, const rt_address *to, rt_bytes bytes)
{
    rt_datagrams_send(((rt_node *)context)->datagrams, to, bytes);
}

static void take_reply(void *context, rt_once call, const rt_store_answer *answer)
{
    rt_lobby_answer(((rt_node *)context)->lobby, call.room, call.number, answer);
}

static void call_backend(void *context, const rt_store_request *request)
{
    rt_node *node = context;
    const char *refusal =
        node->backend ? rt_backend_call(node->backend, request) : "the server has no --backend";
    if (refusal)
        take_reply(
            node, request->once,
            &(rt_store_answer){RT_STORE_CALL, RT_STORE_FAILED, .value = rt_bytes_of_text(refusal)});
}

/* Those of no task are the lobby's own. */
static void chore_done(void *context, uint64_t task, uint64_t room, const char *failure)
{
    if (task)
        rt_admin_chore_done(context, task, room, failure);
}

static void on_datagram(void *context, const rt_address *from, rt_bytes bytes)
{
    rt_node *node = context;
    if (!node->stopping)
        node->dropped_packets += !rt_usher_datagram(&node->usher, node->now_us, from, bytes);
}

static void on_socket(void *context, int socket, bool is_websocket, uint32_t place)
{
    supervisor *self = context;
    self->arrivals.count += is_websocket;
    if (is_websocket)
        rt_crew_pass_socket(&self->node, rt_lobby_route(self->node.lobby, place),
                            (rt_passing){.socket = socket});
    else
        rt_http_adopt(self->node.http, socket);
}

static void serve_source(supervisor *self, rt_source source, uint32_t number)
{
    rt_node *node = &self->node;
    struct signalfd_siginfo signal;
    bool more;
    switch (source) {
    case RT_SOURCE_SIGNALS:
        if (read(self->signals, &signal, sizeof signal) > 0 && !self->stopper)
            self->stopper = (int)signal.ssi_signo;
        break;
    case RT_SOURCE_TIMER:
        self->timer_us = 0;
        break;
    case RT_SOURCE_DOOR:
        self->has_more |= rt_doorman_serve(&self->doorman, on_socket, self);
        break;
    case RT_SOURCE_DATAGRAMS:
        self->arrivals.count +=
            rt_datagrams_receive(node->datagrams, (int)number, on_datagram, node, &more);
        self->has_more |= more;
        break;
    case RT_SOURCE_WORKER:
        rt_crew_serve(node, number);
        break;
    case RT_SOURCE_GATEWAY:
        rt_gateways_replace(node, number);
        break;
    case RT_SOURCE_STORE:
        rt_lobby_collect(node->lobby, node->now_us);
        break;
    case RT_SOURCE_BACKEND:
        rt_backend_collect(node->backend, take_reply, node);
        break;
    case RT_SOURCE_REGISTRY:
        rt_serve_cluster(node);
        break;
    case RT_SOURCE_INSPECTION:
        rt_end_inspection(node, (int)number);
        break;
    case RT_SOURCE_TRIAL:
        rt_end_trial(node, (int)number);
        break;
    default:
        rt_admin_serve(node, number);
    }
}

/* With no rooms or gateways there is nothing to watch over, and the supervisor sleeps. */
static void keep_time(supervisor *self)
{
    rt_node *node = &self->node;
    if (node->now_us >= self->look_us) {
        rt_crew_look(node);
        rt_gateways_look(node);
        rt_look_at_trials(node);
        rt_look_at_inspections(node);
        self->look_us = RT_NEVER;
    }
    uint64_t hang_us = (node->desc->hang_ms ? node->desc->hang_ms : DEFAULT_HANG_MS) * 1000ULL;
    if (self->look_us == RT_NEVER &&
        (rt_lobby_directory(node->lobby)->rooms.count || node->gateway_count ||
         node->trials.count || node->inspections.count || node->stopping))
        self->look_us = node->now_us + hang_us / RT_LOOKS_PER_HANG;
    uint64_t measure_us = rt_crew_measure(node);
    rt_lobby_run(node->lobby, node->now_us);
    uint64_t timing_us = rt_crew_time_ticks(node);
    uint64_t feeds_us = rt_run_ledger_feeds(node);
    uint64_t admin_us = rt_admin_run(node);
    uint64_t due_us = RT_MIN(rt_lobby_deadline(node->lobby), timing_us);
    due_us = RT_MIN(due_us, RT_MIN(admin_us, feeds_us));
    if (self->look_us != RT_NEVER)
        due_us = RT_MIN(due_us, RT_MIN(self->look_us, measure_us));
    if (due_us != self->timer_us)
        timerfd_settime(self->timer, TFD_TIMER_ABSTIME,
                        &(struct itimerspec){
                            .it_value = rt_timespec_of(due_us == RT_NEVER ? 0 : RT_MAX(due_us, 1))},
                        NULL);
    self->timer_us = due_us;
}

static void nap_if_busy(supervisor *self)
{
    uint64_t began_us = self->node.now_us;
    bool is_busy = rt_pace_per_s(&self->arrivals, began_us) >= BUSY_ARRIVALS_PER_S;
    struct timespec until = rt_timespec_of(began_us + BUSY_TURN_US);
    if (is_busy && !self->has_more)
        clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, NULL);
}

static void take_turn(supervisor *self)
{
    rt_node *node = &self->node;
    keep_time(self);
    rt_crew_flush(node);
    rt_flush_cluster(node);
    rt_datagrams_flush(node->datagrams);
    nap_if_busy(self);
    rt_http_wait(node->http);
    struct epoll_event events[BATCH];
    int count = epoll_wait(node->poller, events, BATCH, 0);
    self->has_more = count == BATCH;
    node->now_us = rt_now_us();
    rt_lobby_set_calendar(node->lobby, node->now_us, rt_unix_ms());
    for (int i = 0; i < count; i++)
        serve_source(self, (rt_source)(events[i].data.u64 >> 32), (uint32_t)events[i].data.u64);
}

/* False if the time ran out. Only a cluster has these to wait for, and its beats keep the turns
 * short. */
static bool take_turns_while(supervisor *self, bool (*holds)(const rt_lobby *), uint64_t most_us)
{
    uint64_t end_us = rt_now_us() + most_us;
    while (holds(self->node.lobby) && self->node.now_us < end_us)
        take_turn(self);
    return !holds(self->node.lobby);
}

static void announce(const rt_node *node)
{
    char key[RT_KEY_TEXT_BYTES];
    char url[RT_MAX_NODE_URL_BYTES + sizeof "#key=" + sizeof key];
    rt_key_to_text(node->key.public_key, key);
    rt_node_url(node, url);
    snprintf(url + strlen(url), sizeof url - strlen(url), "#key=%s", key);
    node->desc->ready(url, node->desc->user);
}

/* The workers of a supervisor that died hold the lock until they have saved their rooms. */
static rt_result lock_data(rt_node *node, rt_error *error)
{
    node->data_lock = open(node->data_dir, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    for (int i = 0; node->data_lock >= 0 && i < LOCK_TRIES; i++) {
        if (flock(node->data_lock, LOCK_EX | LOCK_NB) == 0)
            return RT_OK;
        if (errno != EWOULDBLOCK)
            break;
        usleep(LOCK_PAUSE_US);
    }
    return rt_fail(error, RT_ERROR_SYSTEM, "%s: %s", node->data_dir,
                   errno == EWOULDBLOCK
                       ? "another server is using it; give this one its own with --data"
                       : strerror(errno));
}

static rt_result start_lobby(rt_node *node, rt_error *error)
{
    uint64_t quota_bytes = (uint64_t)node->desc->ledger_quota_mib << 20;
    rt_store_desc store = {.folder = node->data_dir,
                           .ledger_quota_bytes = quota_bytes ? quota_bytes : RT_LEDGER_QUOTA_BYTES};
    rt_result result = rt_greet_cluster(node, &store, error);
    if (result != RT_OK)
        return result;
    float max_load = node->desc->max_load;
    node->desk = rt_desk_create(&node->key);
    store.notary = &node->desk->notary;
    node->store = rt_store_open(&store, error);
    if (!node->store)
        return RT_ERROR_SYSTEM;
    rt_lobby_desc lobby = {node->key,
                           .store = node->store,
                           .jwt = node->jwt,
                           .refuses_guests = node->desc->refuses_guests,
                           .most_busy_us = max_load >= 1  ? 0
                                           : max_load > 0 ? (uint32_t)(max_load * 1e6F)
                                                          : DEFAULT_MOST_BUSY_US,
                           .ledger_quota_bytes = store.ledger_quota_bytes,
                           .io = {node, rt_crew_tell, rt_archive_with_code, rt_examine_room,
                                  chore_done, rt_log_for, call_backend}};
    randombytes_buf(lobby.seed, sizeof lobby.seed);
    node->lobby = rt_lobby_create(&lobby);
    sodium_memzero(&lobby, sizeof lobby);
    node->usher = (rt_usher){&node->key, node->lobby, .send = send_datagram, .context = node};
    rt_lobby_set_calendar(node->lobby, node->now_us, rt_unix_ms());
    rt_lobby_load_bans(node->lobby);
    while (!rt_lobby_collect(node->lobby, node->now_us))
        poll(&(struct pollfd){rt_store_descriptor(node->store), POLLIN, 0}, 1, -1);
    return rt_load_games(node, error);
}

static bool is_resuming(const rt_node *node)
{
    RT_EACH_INDEXED(rt_lobby_room, room, &rt_lobby_directory(node->lobby)->rooms)
        if (room->from_disk)
            return true;
    return false;
}

/* Only once the saved rooms are listed, or a newcomer would start a second world beside its own. */
static void open_doors(supervisor *self)
{
    rt_node *node = &self->node;
    while (is_resuming(node) && !self->stopper)
        take_turn(self);
    for (uint32_t route = 1; route <= node->worker_count; route++)
        rt_gateways_lay_trunks(node, route);
    rt_watch_file(node->poller, EPOLL_CTL_ADD, self->doorman.poller, EPOLLIN,
                  rt_tag(RT_SOURCE_DOOR, 0));
    for (const int *socket = node->listeners.udp[0];
         socket < node->listeners.udp[0] + node->listeners.count; socket++)
        rt_watch_file(node->poller, EPOLL_CTL_ADD, *socket, EPOLLIN,
                      rt_tag(RT_SOURCE_DATAGRAMS, (uint32_t)*socket));
}

static rt_result start(supervisor *self, const sigset_t *stoppers, rt_error *error)
{
    rt_node *node = &self->node;
    const rt_server_desc *desc = node->desc;
    uint16_t port = desc->any_port ? 0 : desc->port ? desc->port : RT_DEFAULT_PORT;
    rt_result result;
    if ((result = rt_load_trust(node, error)) != RT_OK ||
        (result = rt_load_key(node->data_dir, &node->key, error)) != RT_OK ||
        (result = rt_load_admin_token(node->data_dir, node->admin_token, error)) != RT_OK ||
        (result = lock_data(node, error)) != RT_OK ||
        (result = start_lobby(node, error)) != RT_OK ||
        (result = rt_listen(&node->listeners, desc->host, port, node->worker_count + 1, error)) !=
            RT_OK)
        return result;
    node->poller = epoll_create1(EPOLL_CLOEXEC);
    if (node->poller < 0)
        return system_failure(error);
    if ((result = rt_crew_start(node, error)) != RT_OK)
        return result;

    self->signals = signalfd(-1, stoppers, SFD_NONBLOCK | SFD_CLOEXEC);
    self->timer = timerfd_create(CLOCK_MONOTONIC, TFD_NONBLOCK | TFD_CLOEXEC);
    uint64_t quota_mib = desc->replay_quota_mib ? desc->replay_quota_mib : DEFAULT_QUOTA_MIB;
    if (!rt_doorman_init(&self->doorman, &node->listeners) || self->signals < 0 ||
        self->timer < 0 || !(node->archive = rt_archive_create(node->data_dir, quota_mib << 20)) ||
        !(node->http = rt_http_create(node, node->poller)))
        return system_failure(error);
    rt_watch_file(node->poller, EPOLL_CTL_ADD, self->signals, EPOLLIN,
                  rt_tag(RT_SOURCE_SIGNALS, 0));
    rt_watch_file(node->poller, EPOLL_CTL_ADD, self->timer, EPOLLIN, rt_tag(RT_SOURCE_TIMER, 0));
    rt_watch_file(node->poller, EPOLL_CTL_ADD, rt_store_descriptor(node->store), EPOLLIN,
                  rt_tag(RT_SOURCE_STORE, 0));
    if (node->backend)
        rt_watch_file(node->poller, EPOLL_CTL_ADD, rt_backend_descriptor(node->backend), EPOLLIN,
                      rt_tag(RT_SOURCE_BACKEND, 0));
    if ((result = rt_gateways_start(node, error)) != RT_OK)
        return result;
    rt_admin_open(node);
    if ((result = rt_join_cluster(node, error)) != RT_OK)
        return result;
    if (!take_turns_while(self, rt_lobby_is_catching_up, CATCH_UP_US))
        return rt_fail(error, RT_ERROR_SYSTEM, "the cluster's directory cannot be read from Redis");
    rt_resume_saved_rooms(node->data_dir, node->lobby);
    open_doors(self);
    return RT_OK;
}

static rt_result save_rooms(const rt_node *node, rt_error *error)
{
    uint32_t saved = 0;
    uint32_t lost = 0;
    rt_writer out = {0};
    RT_EACH_INDEXED(rt_lobby_room, room, &rt_lobby_directory(node->lobby)->rooms) {
        rt_image image;
        if (room->from_disk || !rt_lobby_image(room, &image))
            continue;
        out.bits = 0;
        rt_image_write(&out, &image);
        ++*(rt_save_room(node->data_dir, image.room, rt_written(&out), RT_SAVED_AT_STOP) ? &saved
                                                                                         : &lost);
    }
    free(out.data);
    if (saved > 0) {
        rt_sync_saved_rooms(node->data_dir);
        rt_log_line("saved %u room%s for the next start", saved, saved == 1 ? "" : "s");
    }
    return lost ? rt_fail(error, RT_ERROR_SYSTEM, "%u of the rooms could not be saved", lost)
                : RT_OK;
}

static rt_result stop(supervisor *self, rt_error *error)
{
    rt_node *node = &self->node;
    if (node->membership && self->stopper == SIGTERM) {
        rt_lobby_drain_node(node->lobby, 0);
        take_turns_while(self, rt_lobby_is_handing_over, HAND_OVER_US);
    }
    node->stopping = true;
    epoll_ctl(node->poller, EPOLL_CTL_DEL, self->doorman.poller, NULL);
    rt_gateways_stop(node);
    rt_lobby_stop(node->lobby, self->stopper == SIGINT);
    for (uint32_t route = 1; route <= node->worker_count; route++)
        while (!node->workers[route].is_gone)
            take_turn(self);
    uint32_t rooms = rt_lobby_directory(node->lobby)->rooms.count;
    rt_lobby_leave_cluster(node->lobby);
    take_turns_while(self, rt_lobby_is_leaving, LEAVE_US);
    rooms -= rt_lobby_directory(node->lobby)->rooms.count;
    if (rooms > 0)
        rt_log_line("left %u room%s in Redis for the next node", rooms, rooms == 1 ? "" : "s");
    rt_archive_destroy(node->archive);
    node->archive = NULL;
    return save_rooms(node, error);
}

static void clean_up(supervisor *self)
{
    rt_node *node = &self->node;
    rt_admin_close(node);
    rt_http_destroy(node->http);
    if (self->doorman.listeners)
        rt_doorman_free(&self->doorman);
    rt_free_inspections(node);
    rt_gateways_free(node);
    rt_crew_free(node);
    rt_free_games(node);
    rt_archive_destroy(node->archive);
    if (node->lobby)
        rt_lobby_destroy(node->lobby);
    rt_store_close(node->store);
    rt_desk_destroy(node->desk);
    rt_free_membership(node);
    rt_free_trust(node);
    rt_datagrams_destroy(node->datagrams);
    rt_listeners_close(&node->listeners);
    const int files[] = {self->signals, self->timer, node->poller, node->data_lock};
    for (size_t i = 0; i < RT_LENGTH(files); i++)
        if (files[i] >= 0)
            close(files[i]);
    sodium_memzero(self, sizeof *self);
    free(self);
}

static uint32_t count_cores(void)
{
    cpu_set_t cores;
    return sched_getaffinity(0, sizeof cores, &cores) == 0 ? (uint32_t)CPU_COUNT(&cores) : 1;
}

rt_result rt_serve(const rt_server_desc *desc, rt_error *error)
{
    rt_log_start(desc->logs_json);
    if (desc->game_count == 0 || desc->game_count > RT_MAX_GAMES)
        return rt_fail(error, RT_ERROR_INVALID, "a server runs from 1 to %d games", RT_MAX_GAMES);
    if (desc->workers > RT_MAX_WORKERS)
        return rt_fail(error, RT_ERROR_INVALID, "a server has at most %d workers", RT_MAX_WORKERS);
    supervisor *self = RT_NEW(supervisor, 1);
    *self = (supervisor){.signals = -1, .timer = -1, .look_us = RT_NEVER};
    self->node = (rt_node){desc,
                           desc->data_dir ? desc->data_dir : "roomtick-data",
                           -1,
                           -1,
                           rt_now_us(),
                           .datagrams = rt_datagrams_create(),
                           .worker_count = desc->workers ? desc->workers
                                                         : RT_MIN(count_cores(), RT_MAX_WORKERS)};
    rt_raise_file_limit();

    /* Workers inherit the mask: a Ctrl-C reaches them too, and they must outlast it. A file that
     * reaches its size limit must fail like a full disk. */
    sigset_t stoppers;
    sigset_t before;
    sigemptyset(&stoppers);
    sigaddset(&stoppers, SIGINT);
    sigaddset(&stoppers, SIGTERM);
    sigset_t blocked = stoppers;
    sigaddset(&blocked, SIGXFSZ);
    pthread_sigmask(SIG_BLOCK, &blocked, &before);
    rt_result result = start(self, &stoppers, error);
    if (result == RT_OK) {
        if (desc->ready)
            announce(&self->node);
        while (!self->stopper)
            take_turn(self);
        result = stop(self, error);
    }
    clean_up(self);
    /* A second Ctrl-C asked for what has now happened. */
    while (sigtimedwait(&blocked, NULL, &(struct timespec){0}) > 0)
        continue;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return result;
}
