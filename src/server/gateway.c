#include "server/gateway.h"

#include "base/heap.h"
#include "base/text.h"
#include "net/now.h"
#include "server/stand_ins.h"
#include "server/trunk.h"

#include <errno.h>
#include <malloc.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/socket.h>

enum {
    BATCH = 256,
    /* Turns are this far apart, so that many clients' packets and timers share a wake-up. */
    TURN_US = 2000,
    /* A client's tables have room for the whole world, and most of them is never touched. Fresh
     * pages then cost nothing, where the heap's would have to be cleared. */
    OWN_PAGES_FROM_BYTES = 16384,
};

typedef struct gateway {
    const rt_gateway_desc *desc;
    const rt_front *kind;
    void *front;
    rt_stand_ins *stand_ins;
    int poller;
    bool is_over;
} gateway;

static void read_chute(gateway *self, uint32_t events)
{
    rt_preamble label;
    for (int socket; (socket = rt_take_socket(self->desc->chute, &label)) >= 0;)
        rt_stand_ins_adopt_trunk(self->stand_ins, label.bytes[offsetof(rt_trunk_label, route)],
                                 socket);
    self->is_over = events & (EPOLLRDHUP | EPOLLHUP);
}

/* True if something is left. */
static bool read_sockets(gateway *self)
{
    struct epoll_event events[BATCH];
    int count = epoll_wait(self->poller, events, BATCH, 0);
    bool has_more = count == BATCH;
    for (int i = 0; i < count; i++) {
        int socket = (int)events[i].data.u64;
        if (socket == self->desc->chute)
            read_chute(self, events[i].events);
        else if (!rt_stand_ins_service(self->stand_ins, socket))
            has_more |= self->kind->service(self->front, socket, events[i].events);
    }
    return has_more;
}

static void wait_for_work(const gateway *self, uint64_t next_turn_us, uint64_t deadline_us)
{
    self->desc->board->is_waiting = true;
    struct timespec until = rt_timespec_of(next_turn_us);
    clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, NULL);
    uint64_t now_us = rt_now_us();
    struct timespec timeout = rt_timespec_of(deadline_us - now_us);
    if (deadline_us > now_us)
        ppoll(&(struct pollfd){self->poller, POLLIN, 0}, 1,
              deadline_us == RT_NEVER ? NULL : &timeout, NULL);
    self->desc->board->is_waiting = false;
}

static void take_turn(gateway *self)
{
    uint64_t now_us = rt_now_us();
    rt_stand_ins_set_time(self->stand_ins, now_us);
    bool has_more = read_sockets(self);
    rt_stand_ins_run(self->stand_ins);
    uint64_t front_us = self->kind->run(self->front, now_us);
    uint64_t stand_ins_us = rt_stand_ins_deadline(self->stand_ins);
    self->desc->board->beat += 2;
    if (!has_more && !self->is_over)
        wait_for_work(self, now_us + TURN_US, RT_MIN(front_us, stand_ins_us));
}

static bool start(gateway *self, rt_error *error)
{
    const rt_gateway_desc *desc = self->desc;
    const rt_game *game = rt_library_open(desc->library, error);
    const rt_schema *schema =
        game ? rt_schema_parse(rt_bytes_of_text(game->schema), "schema", error) : NULL;
    if (!schema)
        return false;
    self->poller = epoll_create1(EPOLL_CLOEXEC);
    if (self->poller < 0)
        return rt_fail(error, RT_ERROR_SYSTEM, "%s", strerror(errno)) == RT_OK;
    rt_watch_file(self->poller, EPOLL_CTL_ADD, desc->chute, EPOLLIN | EPOLLRDHUP,
                  (uint64_t)desc->chute);
    self->stand_ins = rt_stand_ins_create(self->poller, desc->workers, schema, desc->public_key);
    rt_stand_ins_set_time(self->stand_ins, rt_now_us());
    const void *adapter = desc->port->adapter || desc->library->linked
                              ? desc->port->adapter
                              : rt_library_find(game, self->kind->adapter_symbol);
    rt_dialect_desc dialect = {schema, adapter, rt_stand_ins_source(self->stand_ins),
                               &desc->board->stats, desc->listeners->port};
    self->front = self->kind->create(desc, &dialect, self->poller, error);
    return self->front != NULL;
}

int rt_gateway_run(const rt_gateway_desc *desc)
{
    gateway self = {desc, .kind = desc->port->dialect == RT_DIALECT_DIMENSION ? &rt_dimension_front
                                                                              : &rt_arrays_front};
    mallopt(M_MMAP_THRESHOLD, OWN_PAGES_FROM_BYTES);
    if (!start(&self, &desc->board->failure))
        return 1;
    desc->board->beat = 1; /* and odd from now on, so never 0 */
    send(desc->chute, "", 1, MSG_NOSIGNAL);
    while (!self.is_over)
        take_turn(&self);
    /* Their seats would otherwise be held for players who can never come back. */
    self.kind->close(self.front);
    rt_stand_ins_run(self.stand_ins);
    return 0;
}
