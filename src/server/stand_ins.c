#include "server/stand_ins.h"

#include "base/heap.h"
#include "base/index.h"
#include "net/native.h"
#include "net/now.h"
#include "server/log.h"
#include "server/trunk.h"

#include <sodium.h>
#include <stdlib.h>
#include <sys/epoll.h>

enum { BATCH = 256, COMPLAIN_EVERY_US = 1000000 };

typedef struct stand_in {
    rt_indexed by_line;
    rt_stand_ins *all;
    rt_client *client;
    rt_updated_callback *updated; /* NULL once it is released */
    rt_alarm alarm;
    uint64_t network;
    uint32_t route; /* of its line; 0 for none */
    bool is_opening;
    rt_wire *abroad; /* over UDP, while it dials another node of the cluster */
} stand_in;

struct rt_stand_ins {
    int poller, abroad_poller;
    uint8_t key[RT_KEY_BYTES];
    uint32_t workers, last_line;
    rt_channel *trunks; /* by route; those that are down have no socket */
    rt_index lines;
    rt_heap alarms;
    const rt_schema *schema;
    uint64_t now_us, next_complaint_us;
};

static void wake(stand_in *self)
{
    rt_heap_set(&self->all->alarms, &self->alarm, 0);
}

/* ---- The wire ---- */

static void put(const stand_in *self, uint16_t kind, rt_bytes body)
{
    rt_trunk_put(&self->all->trunks[self->route], (uint32_t)self->by_line.key, kind, body);
}

static void unplug(stand_in *self)
{
    rt_index_remove(&self->all->lines, &self->by_line);
    self->route = 0;
    self->is_opening = false;
}

/* A place that is no route is a hint that only the lobby can read. Any worker will ask it. */
static void open_line(void *context, rt_transport transport, uint32_t path, uint32_t place)
{
    stand_in *self = context;
    rt_stand_ins *all = self->all;
    if (self->abroad) {
        const rt_native *native = self->abroad->context;
        self->abroad->open(self->abroad->context, transport, path, place);
        for (path = 0; path < native->paths; path++)
            epoll_ctl(all->abroad_poller, EPOLL_CTL_ADD, native->sockets[path],
                      &(struct epoll_event){EPOLLIN, .data.ptr = self});
        return;
    }
    do
        all->last_line = (all->last_line + 1) % (1U << RT_LINE_BITS);
    while (rt_index_find(&all->lines, all->last_line));
    self->by_line.key = all->last_line;
    self->route = place >= 1 && place <= all->workers ? place : all->last_line % all->workers + 1;
    self->is_opening = true;
    rt_index_add(&all->lines, &self->by_line);
    put(self, RT_LINE_OPENS, RT_BYTES_OF(self->network));
}

static void shut_line(void *context)
{
    stand_in *self = context;
    if (self->abroad)
        self->abroad->shut(self->abroad->context);
    if (!self->route)
        return;
    put(self, RT_LINE_CLOSES, rt_bytes_of_text(""));
    unplug(self);
}

static bool send_on_line(void *context, int32_t path, rt_bytes bytes)
{
    const stand_in *self = context;
    if (self->abroad)
        return self->abroad->send(self->abroad->context, path, bytes);
    if (rt_queue_size(&self->all->trunks[self->route].out) > RT_CONGESTED_TRUNK_BYTES)
        return false;
    if (self->route)
        put(self, RT_LINE_DATA, bytes);
    return true;
}

static void come_home(stand_in *self)
{
    if (self->abroad)
        free(self->abroad->context);
    free(self->abroad);
    self->abroad = NULL;
}

static bool aim_line(void *context, const char *text, rt_wire *wire)
{
    stand_in *self = context;
    rt_url url;
    come_home(self);
    if (*text && rt_url_parse(&url, text, NULL) == RT_OK) {
        rt_native *native = RT_NEW(rt_native, 1);
        url.has_key = true;
        memcpy(url.key, self->all->key, sizeof url.key);
        self->abroad = RT_NEW(rt_wire, 1);
        if (rt_native_init(native, &url, RT_TRANSPORT_UDP, self->abroad, NULL) == RT_OK)
            native->client = self->client;
        else
            come_home(self);
    }
    wire->has_udp = self->abroad != NULL;
    wire->has_websocket = !wire->has_udp;
    return wire->has_udp || !*text;
}

static void destroy_line(void *context)
{
    come_home(context);
    free(context);
}

static void read_from_abroad(rt_stand_ins *all)
{
    struct epoll_event events[BATCH];
    for (int i = epoll_wait(all->abroad_poller, events, BATCH, 0); i-- > 0;) {
        stand_in *self = events[i].data.ptr;
        rt_native_receive(self->abroad->context);
        wake(self);
    }
    all->now_us = rt_now_us();
}

static void break_line(stand_in *self)
{
    unplug(self);
    rt_client_wire_failed(self->client, self->all->now_us, "the worker hung up");
    wake(self);
}

/* ---- Trunks. While one is down, what is put on it waits for the next. ---- */

static void drop_trunk(rt_stand_ins *all, uint32_t route)
{
    RT_EACH_INDEXED(stand_in, each, &all->lines)
        if (each->route == route)
            break_line(each);
    rt_channel_close(&all->trunks[route]);
}

void rt_stand_ins_adopt_trunk(rt_stand_ins *all, uint32_t route, int socket)
{
    rt_channel *trunk = &all->trunks[route];
    if (trunk->socket >= 0)
        drop_trunk(all, route);
    rt_queue waiting = trunk->out;
    rt_channel_open(trunk, socket, all->poller, (uint64_t)socket);
    trunk->out = waiting;
}

static void read_trunk(rt_stand_ins *all, uint32_t route)
{
    rt_channel *trunk = &all->trunks[route];
    rt_channel_read(trunk);
    size_t taken = 0;
    rt_line_event event;
    for (rt_bytes body; rt_trunk_next(trunk, &taken, &event, &body);) {
        stand_in *self = (stand_in *)rt_index_find(&all->lines, event.line);
        if (!self || self->route != route)
            continue;
        if (event.kind == RT_LINE_DATA) {
            rt_client_wire_data(self->client, all->now_us, 0, body);
            wake(self);
        } else {
            break_line(self);
        }
    }
    rt_queue_drop(&trunk->in, taken);
    if (trunk->has_ended)
        drop_trunk(all, route);
}

bool rt_stand_ins_service(rt_stand_ins *all, int socket)
{
    for (uint32_t route = 1; route <= all->workers; route++)
        if (all->trunks[route].socket == socket) {
            read_trunk(all, route);
            return true;
        }
    if (socket == all->abroad_poller)
        read_from_abroad(all);
    return socket == all->abroad_poller;
}

/* ---- The source ---- */

static rt_client *connect_stand_in(void *context, const rt_client_desc *desc, uint64_t network,
                                   rt_updated_callback *updated, rt_error *error)
{
    stand_in *self = RT_NEW(stand_in, 1);
    rt_wire wire = {self,      .has_websocket = true, .paths = 1,   .open = open_line,
                    shut_line, send_on_line,          destroy_line, aim_line};
    wire.has_key = true;
    memcpy(wire.key, ((const rt_stand_ins *)context)->key, sizeof wire.key);
    const rt_schema *schema = ((const rt_stand_ins *)context)->schema;
    wire.schema = desc->schema == schema->text ? schema : NULL;
    randombytes_buf(&wire.nonce, sizeof wire.nonce);
    *self = (stand_in){.all = context, .updated = updated, .network = network};
    self->client = rt_client_create(desc, &wire, error);
    if (!self->client) {
        free(self);
        return NULL;
    }
    wake(self);
    return self->client;
}

static void wake_stand_in(void *context, rt_client *client)
{
    (void)context;
    wake(rt_client_wire_context(client));
}

static void release_stand_in(void *context, rt_client *client)
{
    ((stand_in *)rt_client_wire_context(client))->updated = NULL;
    rt_client_abandon(client);
    wake_stand_in(context, client);
}

static uint64_t tell_time(void *context)
{
    return ((const rt_stand_ins *)context)->now_us;
}

rt_client_source rt_stand_ins_source(rt_stand_ins *all)
{
    return (rt_client_source){all, connect_stand_in, wake_stand_in, release_stand_in, tell_time};
}

rt_stand_ins *rt_stand_ins_create(int poller, uint32_t workers, const rt_schema *schema,
                                  const uint8_t key[RT_KEY_BYTES])
{
    rt_stand_ins *all = RT_NEW(rt_stand_ins, 1);
    *all = (rt_stand_ins){poller, epoll_create1(EPOLL_CLOEXEC), .workers = workers,
                          .trunks = RT_NEW(rt_channel, workers + 1), .schema = schema};
    memcpy(all->key, key, sizeof all->key);
    rt_watch_file(poller, EPOLL_CTL_ADD, all->abroad_poller, EPOLLIN, (uint64_t)all->abroad_poller);
    for (uint32_t route = 0; route <= workers; route++)
        all->trunks[route].socket = -1;
    return all;
}

void rt_stand_ins_set_time(rt_stand_ins *all, uint64_t now_us)
{
    all->now_us = now_us;
}

/* These protocols cannot tell their clients why, so the operator is told, once a second at most. */
static void complain(const stand_in *self)
{
    const char *detail;
    rt_reason reason = rt_client_reason(self->client, &detail);
    if (reason <= RT_REASON_ROOM_CLOSED || self->all->now_us < self->all->next_complaint_us)
        return;
    self->all->next_complaint_us = self->all->now_us + COMPLAIN_EVERY_US;
    rt_log_line("a foreign client of %s has no seat: %s%s%s", self->all->schema->game,
                rt_reason_name(reason), *detail ? "; " : "", detail);
}

static void update(stand_in *self)
{
    rt_stand_ins *all = self->all;
    rt_status status = rt_client_update(self->client, all->now_us);
    if (self->updated && status == RT_STATUS_CLOSED)
        complain(self);
    if (self->updated)
        self->updated(self->client);
    if (self->is_opening) {
        self->is_opening = false;
        rt_client_wire_opened(self->client, all->now_us);
        wake(self);
    }
    if (!self->updated && status == RT_STATUS_CLOSED) {
        rt_heap_set(&all->alarms, &self->alarm, RT_NEVER);
        rt_client_destroy(self->client);
        return;
    }
    /* If it was woken meanwhile, its turn comes after the sockets have had theirs. */
    uint64_t due_us = self->alarm.place ? 0 : rt_client_deadline(self->client);
    rt_heap_set(&all->alarms, &self->alarm, RT_MAX(due_us, all->now_us + 1));
}

void rt_stand_ins_run(rt_stand_ins *all)
{
    for (rt_alarm *alarm; (alarm = rt_heap_pop(&all->alarms, all->now_us));)
        update(RT_CONTAINER(alarm, stand_in, alarm));
    for (uint32_t route = 1; route <= all->workers; route++)
        if (all->trunks[route].socket >= 0)
            rt_channel_flush(&all->trunks[route]);
}

uint64_t rt_stand_ins_deadline(const rt_stand_ins *all)
{
    return rt_heap_next_due(&all->alarms);
}
