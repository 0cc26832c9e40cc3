#include "server/worker.h"

#include "base/heap.h"
#include "base/text.h"
#include "net/channel.h"
#include "net/datagrams.h"
#include "net/files.h"
#include "net/idlers.h"
#include "net/now.h"
#include "net/streams.h"
#include "server/log.h"
#include "server/pace.h"
#include "server/saved_room.h"
#include "server/trunk_ends.h"
#include "server/vault_file.h"
#include "server/worker_rtc.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/epoll.h>
#include <unistd.h>

enum {
    BATCH = 256,
    /* A wake-up costs more than a packet. So above this rate the worker stops waking for each, and
     * naps until its next deadline, or until about a socket buffer's worth has gathered. */
    BUSY_PACKETS_PER_S = 400,
    PACKETS_PER_NAP = 160,
    LONGEST_NAP_US = 8500,
    LONGEST_TURN_US = 4000, /* of running what is due, before the sockets get a look */
    ANSWERS_TURN_US = 100,  /* of taking the store's answers, before ticks get a look */
    GOODBYE_US = 500000,
};

typedef struct loaded_code {
    uint64_t code;
    const rt_game *game;
    bool is_retired;
} loaded_code;

typedef struct worker {
    const rt_worker_desc *desc;
    rt_host *host;
    RT_ARRAY(loaded_code) codes;
    rt_datagrams *datagrams;
    rt_streams *streams;
    rt_trunk_ends trunks;
    rt_worker_rtc webrtc;
    rt_channel channel;
    uint64_t trimmed_bytes; /* of the vault */
    int poller;
    uint64_t now_us, tidy_us, stop_us;
    uint64_t reading_us; /* how long the sockets take after a nap, on average */
    rt_pace packets;
    bool has_more;  /* the last look at the sockets left something there */
    bool has_memos; /* that are read and not yet taken */
} worker;

static void send_datagram(void *context, const rt_address *to, rt_bytes bytes)
{
    rt_datagrams_send(((worker *)context)->datagrams, to, bytes);
}

static bool send_stream(void *context, int stream, rt_bytes bytes)
{
    worker *self = context;
    return rt_is_line(stream) ? rt_line_send(&self->trunks, stream, bytes)
                              : rt_streams_send(self->streams, stream, bytes);
}

static void close_stream(void *context, int stream)
{
    worker *self = context;
    if (rt_is_line(stream))
        rt_line_close(&self->trunks, stream);
    else
        rt_streams_close(self->streams, stream);
}

/* With the supervisor gone, it falls to the worker to save its rooms. */
static void tell(void *context, const rt_memo *memo)
{
    worker *self = context;
    if (!self->channel.has_ended)
        rt_memo_push(&self->channel.out, memo);
    else if (memo->kind == RT_MEMO_EVICTED)
        rt_save_room(self->desc->data_dir, memo->room, memo->body, RT_SAVED_AT_STOP);
}

/* A worker that cannot journal must not go on. Its successor gets a new vault. */
static void keep(void *context, rt_bytes bytes)
{
    const worker *self = context;
    if (rt_write_all(self->desc->vault, bytes))
        return;
    /* A vault's end only moves forward, so it meets any limit on files' size in time. That is no
     * room's fault, and a kill blames none. */
    RT_ASSERT(errno == EFBIG && self->trimmed_bytes > 0, "the worker's vault takes no more");
    rt_log_line("worker %u makes way, as its vault has reached `ulimit -f`",
                self->desc->host.route);
    raise(SIGKILL);
}

static void on_datagram(void *context, const rt_address *from, rt_bytes bytes)
{
    worker *self = context;
    if (rt_is_rtc_datagram(bytes) && self->webrtc.rtc)
        rt_rtc_datagram(self->webrtc.rtc, from, bytes);
    else
        rt_host_datagram(self->host, self->now_us, from, bytes);
}

static void on_batch(void *context, const rt_bytes *packets, uint32_t count)
{
    rt_host_expect_datagrams(((worker *)context)->host, packets, count);
}

static void *on_opened(void *context, int socket, uint64_t network)
{
    worker *self = context;
    rt_peer *peer = rt_host_stream_opened(self->host, self->now_us, socket);
    if (peer)
        rt_host_stream_from_within(peer, network, rt_streams_places_left(self->streams, socket));
    return peer;
}

static void on_data(void *context, void *peer, rt_bytes bytes)
{
    rt_host_stream_data(peer, ((worker *)context)->now_us, bytes);
}

static void on_writable(void *peer)
{
    rt_host_stream_writable(peer);
}

static void on_closed(void *peer)
{
    rt_host_stream_closed(peer);
}

static loaded_code *find_code(const worker *self, uint64_t code)
{
    for (uint32_t i = 0; i < self->codes.count; i++)
        if (self->codes.items[i].code == code)
            return &self->codes.items[i];
    return NULL;
}

/* The supervisor has seen it load in a scratch process. If it fails here, its rooms are refused. */
static void add_code(worker *self, const rt_library *library)
{
    rt_error error;
    const rt_game *game = rt_library_open(library, &error);
    if (game && rt_host_add_code(self->host, library->code, game, &error) == RT_OK) {
        RT_APPEND(self->codes) = (loaded_code){library->code, game, false};
        return;
    }
    rt_library_close(game);
    rt_log_line("worker %u cannot load a game: %s", self->desc->host.route, error.text);
}

/* Retired code that a room still runs, unknown to the lobby, waits for the next such memo. */
static void take_code(worker *self, const rt_memo *memo)
{
    loaded_code *known = find_code(self, memo->key);
    if (known)
        known->is_retired = memo->body.size == 0;
    else if (memo->body.size > 0)
        add_code(self, &(rt_library){memo->key, memo->body, NULL});
    for (uint32_t i = self->codes.count; i-- > 0;)
        if (self->codes.items[i].is_retired &&
            rt_host_remove_code(self->host, self->codes.items[i].code)) {
            rt_library_close(self->codes.items[i].game);
            self->codes.items[i] = self->codes.items[--self->codes.count];
        }
}

static void take_memo(worker *self, const rt_memo *memo)
{
    rt_board *board = self->desc->host.board;
    if (memo->kind == RT_MEMO_CODE) {
        board->is_waiting = true;
        take_code(self, memo);
        board->is_waiting = false;
        return;
    }
    if (memo->kind == RT_MEMO_STOP)
        self->stop_us = self->now_us + GOODBYE_US;
    rt_host_take(self->host, self->now_us, memo);
}

/* A database that has stalled answers thousands of asks at once, and a tick must not wait for all.
 */
static void take_memos(worker *self)
{
    uint64_t end_us = rt_now_us() + ANSWERS_TURN_US;
    rt_memo memo;
    for (size_t size; (size = rt_memo_peek(&self->channel.in, &memo));
         rt_queue_drop(&self->channel.in, size)) {
        self->has_memos =
            memo.kind == RT_MEMO_ANSWER && !self->channel.has_ended && rt_now_us() > end_us;
        if (self->has_memos)
            return;
        take_memo(self, &memo);
    }
}

static void read_channel(worker *self)
{
    rt_channel_read(&self->channel);
    take_memos(self);
    if (!self->channel.has_ended || self->stop_us != RT_NEVER)
        return;
    epoll_ctl(self->poller, EPOLL_CTL_DEL, self->desc->chute, NULL);
    take_memo(self, &(rt_memo){.kind = RT_MEMO_STOP});
    self->desc->host.board->is_waiting = true;
    rt_sync_saved_rooms(self->desc->data_dir);
}

static void take_sockets(worker *self)
{
    int socket;
    rt_preamble request;
    for (int i = 0; i < BATCH && (socket = rt_take_socket(self->desc->chute, &request)) >= 0; i++) {
        rt_bytes preamble = {request.bytes, request.size};
        if (!rt_trunk_ends_adopt(&self->trunks, socket, preamble))
            rt_streams_adopt(self->streams, socket, preamble);
        /* Its refusal must go out before more take the spare files. */
        if (rt_streams_places_left(self->streams, socket) == 0) {
            self->has_more = true;
            return;
        }
    }
}

static void flush_memos(worker *self)
{
    if (rt_channel_flush(&self->channel))
        rt_vault_trim(self->desc->vault, &self->trimmed_bytes,
                      rt_host_spent_vault_bytes(self->host));
}

static bool is_udp(const worker *self, int socket)
{
    for (uint32_t i = 0; i < self->desc->listeners->count; i++)
        if (self->desc->listeners->udp[self->desc->host.route][i] == socket)
            return true;
    return false;
}

static void read_sockets(worker *self)
{
    struct epoll_event events[BATCH];
    int count = epoll_wait(self->poller, events, BATCH, 0);
    self->has_more = count == BATCH;
    uint64_t began_us = self->now_us = rt_now_us();
    if (self->has_memos)
        take_memos(self);
    for (int i = 0; i < count; i++) {
        int socket = (int)events[i].data.u64;
        bool more = is_udp(self, socket);
        if (events[i].data.u64 & RT_CHANNEL_SOCKET_TAG) {
            bool is_full;
            self->packets.count += rt_worker_rtc_read(&self->webrtc, socket, &is_full);
            self->has_more |= is_full;
        } else if (socket == self->channel.socket) {
            read_channel(self);
        } else if (socket == self->desc->chute) {
            take_sockets(self);
        } else if (!more) {
            self->packets.count++;
            if (!rt_trunk_ends_service(&self->trunks, self->now_us, socket))
                self->has_more |= rt_streams_service(self->streams, socket, events[i].events);
        }
        for (uint64_t start_us = self->now_us;
             more && self->now_us < start_us + LONGEST_TURN_US / 2;) {
            self->packets.count +=
                rt_datagrams_receive(self->datagrams, socket, on_datagram, self, &more);
            self->now_us = rt_now_us();
        }
        self->has_more |= more;
    }
    rt_datagrams_flush(self->datagrams);
    flush_memos(self);
    self->now_us = rt_now_us();
    self->reading_us = (7 * self->reading_us + self->now_us - began_us) / 8;
}

static void run_what_is_due(worker *self)
{
    uint64_t start_us = self->now_us;
    rt_host_stats *stats = &self->desc->host.board->stats;
    while (self->now_us < start_us + LONGEST_TURN_US) {
        uint64_t began_us = self->now_us;
        uint64_t ticks = stats->ticks;
        if (!rt_host_run(self->host, began_us))
            break;
        self->now_us = rt_now_us();
        if (stats->ticks != ticks)
            rt_observe(&stats->tick_us, rt_tick_bounds_us, self->now_us - began_us);
    }
    uint64_t timers_us = self->webrtc.rtc ? rt_rtc_run(self->webrtc.rtc, self->now_us) : RT_NEVER;
    rt_datagrams_flush(self->datagrams);
    flush_memos(self);
    rt_trunk_ends_flush(&self->trunks);
    self->tidy_us = rt_streams_tidy(self->streams, self->now_us);
    self->tidy_us = RT_MIN(self->tidy_us, timers_us);
}

/* 0 for no nap. */
static uint64_t nap_length_us(worker *self)
{
    uint64_t per_s = rt_pace_per_s(&self->packets, self->now_us);
    return per_s < BUSY_PACKETS_PER_S
               ? 0
               : RT_MIN(PACKETS_PER_NAP * (uint64_t)1000000 / per_s, LONGEST_NAP_US);
}

static void wait_for_work(worker *self)
{
    uint64_t deadline = rt_host_deadline(self->host);
    deadline = RT_MIN(deadline, RT_MIN(self->tidy_us, self->stop_us));
    uint64_t nap_us = nap_length_us(self);
    if (self->has_more || self->has_memos || deadline <= self->now_us)
        return;
    /* A nap ends early by most of what reading takes, so that the tick is not late by all of it. */
    if (nap_us)
        deadline =
            RT_MIN(deadline - RT_MIN(self->reading_us * 3 / 4, (deadline - self->now_us) / 8),
                   self->now_us + nap_us);
    struct timespec timeout = rt_timespec_of(deadline - self->now_us);
    bool naps = nap_us && !self->channel.has_ended;
    struct pollfd woken_by = {naps ? self->channel.socket : self->poller,
                              naps && rt_queue_size(&self->channel.out) ? POLLIN | POLLOUT : POLLIN,
                              0};
    rt_board *board = self->desc->host.board;
    board->is_waiting = true;
    ppoll(&woken_by, 1, deadline == RT_NEVER ? NULL : &timeout, NULL);
    board->watch.room = 0;
    board->is_waiting = false;
}

static bool start(worker *self)
{
    const rt_worker_desc *desc = self->desc;
    rt_host_desc host = desc->host;
    host.io = (rt_host_io){self, send_datagram, send_stream, close_stream,
                           tell, keep,          rt_log_for,  rt_network_of};
    self->datagrams = rt_datagrams_create();
    rt_datagrams_preview(self->datagrams, on_batch, self);
    self->poller = epoll_create1(EPOLL_CLOEXEC);
    self->webrtc = (rt_worker_rtc){self->datagrams, &self->now_us, .poller = self->poller};
    host.channels = rt_worker_rtc_start(&self->webrtc, desc);
    host.most_strangers = rt_most_idlers();
    self->host = rt_host_create(&host);
    self->streams = rt_streams_create(
        self->poller, desc->proxies,
        (rt_stream_callbacks){self, on_opened, on_data, on_writable, .closed = on_closed});
    if (self->poller < 0 || !self->streams) {
        rt_log_line("worker %u cannot start: %s", host.route, strerror(errno));
        return false;
    }
    self->trunks = (rt_trunk_ends){.host = self->host, .poller = self->poller};
    rt_channel_open(&self->channel, desc->channel, self->poller, (uint64_t)desc->channel);
    for (uint32_t i = 0; i <= desc->listeners->count; i++) {
        int socket = i < desc->listeners->count ? desc->listeners->udp[host.route][i] : desc->chute;
        rt_watch_file(self->poller, EPOLL_CTL_ADD, socket, EPOLLIN, (uint64_t)socket);
    }
    for (uint32_t i = 0; i < desc->library_count; i++)
        add_code(self, &desc->libraries[i]);
    return true;
}

static bool has_work(const worker *self)
{
    return rt_queue_size(&self->channel.out) > 0 || self->stop_us == RT_NEVER ||
           (self->now_us < self->stop_us && self->desc->host.board->stats.connections > 0);
}

int rt_worker_run(const rt_worker_desc *desc)
{
    worker self = {.desc = desc, .tidy_us = RT_NEVER, .stop_us = RT_NEVER, .now_us = rt_now_us()};
    if (!start(&self))
        return 1;
    while (has_work(&self)) {
        desc->host.board->watch.beat++;
        wait_for_work(&self);
        read_sockets(&self);
        run_what_is_due(&self);
    }
    return 0;
}
