#include "dialects/arrays.h"

#include "base/heap.h"
#include "base/queue.h"
#include "base/tenants.h"
#include "base/text.h"
#include "dialects/arrays_codec.h"
#include "dialects/census.h"

#include <jansson.h>
#include <roomtick/arrays.h>
#include <sodium.h>
#include <stdlib.h>

enum { SECOND_US = 1000000, FIRST_MESSAGE_S = 60, IDLE_S = 15 * 60 };

struct rt_arrays {
    rt_dialect_desc desc;
    rt_arrays_adapter adapter;
    rt_arrays_io io;
    rt_census census;
    rt_heap alarms;     /* of every guest */
    rt_tenants tenants; /* those from other machines */
    void *message;
    rt_writer text;
};

struct rt_arrays_guest {
    rt_arrays *arrays;
    rt_client *client; /* NULL if it never had one */
    int socket;        /* -1 once it has closed */
    rt_alarm alarm;
    rt_tenant *tenant;
    bool may_speak, is_blocked, is_leaving;
    rt_queue incoming;    /* the pieces of a message */
    rt_queue bare, batch; /* a blob for each message that waits */
    uint64_t batched_tick, idle_us, second_us;
    uint32_t messages; /* in this second */
    max_align_t memory[];
};

static rt_arrays_guest *guest_of(const rt_client *client)
{
    return RT_CONTAINER(rt_client_user(client), rt_arrays_guest, memory);
}

static uint64_t now_of(const rt_arrays *arrays)
{
    return arrays->desc.clients.now_us(arrays->desc.clients.context);
}

/* Without a tick, a batch leaves as soon as it can. */
static uint64_t period_us(const rt_arrays *arrays)
{
    return arrays->desc.schema->tick_hz ? SECOND_US / arrays->desc.schema->tick_hz : 1;
}

static void schedule(rt_arrays_guest *guest)
{
    uint64_t due_us = guest->idle_us;
    if (!guest->is_blocked && rt_queue_size(&guest->batch) > 0)
        due_us = RT_MIN(due_us, (guest->batched_tick + 1) * period_us(guest->arrays));
    if (guest->is_leaving || (!guest->is_blocked && rt_queue_size(&guest->bare) > 0))
        due_us = 0;
    if (!guest->alarm.place || due_us != guest->alarm.due)
        rt_heap_set(&guest->arrays->alarms, &guest->alarm, due_us);
}

static void dismiss(rt_arrays_guest *guest)
{
    guest->is_leaving = true;
    schedule(guest);
}

static void enqueue(rt_arrays_guest *guest, rt_queue *queue, rt_bytes text)
{
    size_t waiting = rt_queue_size(&guest->bare) + rt_queue_size(&guest->batch);
    guest->is_leaving |=
        text.size + 2 > RT_MAX_BATCH_BYTES || waiting + text.size > RT_MAX_ARRAY_QUEUE_BYTES;
    if (!guest->is_leaving)
        rt_queue_push_blob(queue, (rt_bytes){0}, text);
    schedule(guest);
}

/* ---- What adapters call ---- */

static rt_bytes encode(rt_arrays *arrays, uint32_t type, const void *message)
{
    const rt_schema *schema = arrays->desc.schema;
    RT_ASSERT(type < schema->messages.count && schema->messages.items[type].number >= 0,
              "give the message a `number` in the schema");
    arrays->text.bits = 0;
    rt_array_write(&arrays->text, &schema->messages.items[type], message);
    return rt_written(&arrays->text);
}

void rt_arrays_send(rt_client *client, uint32_t type, const void *message)
{
    rt_arrays_guest *guest = guest_of(client);
    enqueue(guest, &guest->batch, encode(guest->arrays, type, message));
}

void rt_arrays_send_bare(rt_client *client, uint32_t type, const void *message)
{
    rt_arrays_guest *guest = guest_of(client);
    enqueue(guest, &guest->bare, encode(guest->arrays, type, message));
}

void rt_arrays_close(rt_client *client)
{
    dismiss(guest_of(client));
}

rt_population rt_arrays_population(const rt_client *client)
{
    const rt_census *census = &guest_of(client)->arrays->census;
    uint32_t listed = rt_census_people(census, rt_client_room(client));
    return (rt_population){RT_MAX(listed, 1), census->everyone + (listed == 0)};
}

/* ---- From the room ---- */

static void pass_on(rt_client *client, uint32_t type, const void *message)
{
    if (guest_of(client)->arrays->desc.schema->messages.items[type].number >= 0)
        rt_arrays_send(client, type, message);
}

static void after_update(rt_client *client)
{
    rt_arrays_guest *guest = guest_of(client);
    rt_status status = rt_client_status(client);
    if (status == RT_STATUS_PLAYING && !guest->may_speak) {
        guest->may_speak = true;
        enqueue(guest, &guest->bare, rt_bytes_of_text("go"));
    }
    if (guest->arrays->adapter.updated && guest->may_speak)
        guest->arrays->adapter.updated(client);
    if (status == RT_STATUS_CLOSED)
        dismiss(guest);
}

/* ---- From the foreign client ---- */

static rt_arrays_guest *add_guest(rt_arrays *arrays, int socket)
{
    rt_arrays_guest *guest = rt_allocate(1, sizeof *guest + arrays->adapter.memory_bytes);
    *guest = (rt_arrays_guest){arrays, .socket = socket,
                               .idle_us = now_of(arrays) + (uint64_t)FIRST_MESSAGE_S * SECOND_US};
    arrays->desc.stats->connections++;
    schedule(guest);
    return guest;
}

static bool is_full(const rt_arrays *arrays)
{
    return arrays->desc.stats->connections > RT_MAX_ARRAY_CONNECTIONS;
}

rt_arrays_guest *rt_arrays_opened(rt_arrays *arrays, int socket, uint64_t network)
{
    rt_arrays_guest *guest = add_guest(arrays, socket);
    const rt_client_source *clients = &arrays->desc.clients;
    rt_client_desc desc = {
        .schema = arrays->desc.schema->text, .on = arrays->adapter.on, .user = guest->memory};
    if (!is_full(arrays) &&
        !rt_tenants_has_its_share(&arrays->tenants, network,
                                  RT_MAX_ARRAY_CONNECTIONS + 1 - arrays->desc.stats->connections))
        guest->client = clients->connect(clients->context, &desc, network, after_update, NULL);
    if (guest->client && network != RT_THIS_MACHINE)
        guest->tenant = rt_tenants_add(&arrays->tenants, network, socket);
    if (!guest->client)
        dismiss(guest);
    return guest;
}

rt_arrays_guest *rt_arrays_dispatch(rt_arrays *arrays, int socket, const char *host_header)
{
    rt_arrays_guest *guest = add_guest(arrays, socket);
    /* An IPv6 address keeps its brackets, as the client puts it in a URL. */
    size_t size = *host_header == '[' ? strcspn(host_header, "]") + 1 : strcspn(host_header, ":");
    json_t *reply = is_full(arrays)
                        ? json_pack("{ss}", "status", "FULL")
                        : json_pack("{ssss%si}", "status", "OK", "host", host_header,
                                    RT_MIN(size, strlen(host_header)), "port", arrays->desc.port);
    char *text = json_dumps(reply, JSON_COMPACT);
    if (text)
        enqueue(guest, &guest->bare, rt_bytes_of_text(text));
    free(text);
    json_decref(reply);
    dismiss(guest);
    return guest;
}

static bool is_within_rate(rt_arrays_guest *guest, uint64_t now_us)
{
    if (now_us >= guest->second_us + SECOND_US) {
        guest->second_us = now_us;
        guest->messages = 0;
    }
    return ++guest->messages <= RT_MAX_ARRAYS_PER_S;
}

static rt_array_verdict take_message(rt_arrays_guest *guest, rt_bytes text)
{
    rt_arrays *arrays = guest->arrays;
    uint64_t now_us = now_of(arrays);
    uint32_t type;
    rt_array_verdict verdict =
        is_within_rate(guest, now_us)
            ? rt_array_read(arrays->desc.schema, text, &type, arrays->message)
            : RT_ARRAY_MALFORMED;
    if (verdict != RT_ARRAY_GOOD)
        return verdict;
    guest->idle_us = now_us + (uint64_t)IDLE_S * SECOND_US;
    bool goes_on =
        !arrays->adapter.take || arrays->adapter.take(guest->client, type, arrays->message);
    if (goes_on && !guest->is_leaving &&
        rt_client_send(guest->client, type, arrays->message, NULL) != RT_OK)
        dismiss(guest);
    arrays->desc.clients.wake(arrays->desc.clients.context, guest->client);
    return RT_ARRAY_GOOD;
}

void rt_arrays_text(rt_arrays_guest *guest, rt_bytes piece, bool is_last)
{
    if (guest->is_leaving)
        return;
    rt_array_verdict verdict = RT_ARRAY_GOOD;
    if (!guest->may_speak || rt_queue_size(&guest->incoming) + piece.size > RT_MAX_ARRAY_BYTES) {
        verdict = RT_ARRAY_MALFORMED;
    } else {
        rt_queue_push(&guest->incoming, piece);
        if (is_last) {
            verdict = take_message(guest, rt_queue_from(&guest->incoming, 0));
            rt_queue_clear(&guest->incoming);
        }
    }
    guest->arrays->desc.stats->dropped += verdict != RT_ARRAY_GOOD;
    if (verdict == RT_ARRAY_MALFORMED)
        dismiss(guest);
}

void rt_arrays_writable(rt_arrays_guest *guest)
{
    guest->is_blocked = false;
    schedule(guest);
}

void rt_arrays_closed(rt_arrays_guest *guest)
{
    guest->socket = -1;
    dismiss(guest);
}

/* ---- To the foreign client ---- */

static bool can_send(const rt_arrays_guest *guest, const rt_queue *queue)
{
    return guest->socket >= 0 && !guest->is_blocked && rt_queue_size(queue) > 0;
}

static void transmit(rt_arrays_guest *guest, rt_bytes text)
{
    guest->is_blocked = !guest->arrays->io.send(guest->arrays->io.context, guest->socket, text);
}

static void send_bare(rt_arrays_guest *guest)
{
    while (can_send(guest, &guest->bare)) {
        size_t size = 0;
        transmit(guest, rt_queue_blob(&guest->bare, &size));
        rt_queue_drop(&guest->bare, size);
    }
}

static void send_batches(rt_arrays_guest *guest)
{
    rt_writer *out = &guest->arrays->text;
    while (can_send(guest, &guest->batch)) {
        size_t taken = 0;
        out->bits = 0;
        for (size_t end = 0; taken < rt_queue_size(&guest->batch); taken = end) {
            rt_bytes message = rt_queue_blob(&guest->batch, &end);
            if (out->bits / 8 + message.size + 2 > RT_MAX_BATCH_BYTES)
                break;
            rt_write_bits(out, taken ? ',' : '[', 8);
            rt_write_bytes(out, message.data, message.size);
        }
        rt_write_bits(out, ']', 8);
        rt_queue_drop(&guest->batch, taken);
        transmit(guest, rt_written(out));
    }
}

static void remove_guest(rt_arrays_guest *guest)
{
    rt_arrays *arrays = guest->arrays;
    if (guest->client && arrays->adapter.release)
        arrays->adapter.release(guest->client);
    if (guest->client)
        arrays->desc.clients.release(arrays->desc.clients.context, guest->client);
    if (guest->socket >= 0)
        arrays->io.close(arrays->io.context, guest->socket);
    rt_heap_set(&arrays->alarms, &guest->alarm, RT_NEVER);
    rt_tenants_remove(&arrays->tenants, &guest->tenant);
    arrays->desc.stats->connections--;
    free(guest->incoming.data);
    free(guest->bare.data);
    free(guest->batch.data);
    free(guest);
}

static void serve(rt_arrays_guest *guest, uint64_t now_us)
{
    if (now_us >= guest->idle_us) {
        enqueue(guest, &guest->bare, rt_bytes_of_text("timeout"));
        guest->is_leaving = true;
    }
    send_bare(guest);
    uint64_t tick = now_us / period_us(guest->arrays);
    if (can_send(guest, &guest->batch) && (tick > guest->batched_tick || guest->is_leaving)) {
        guest->batched_tick = tick;
        send_batches(guest);
    }
    if (guest->is_leaving)
        remove_guest(guest);
    else
        schedule(guest);
}

void rt_arrays_run(rt_arrays *arrays)
{
    uint64_t now_us = now_of(arrays);
    rt_census_run(&arrays->census);
    for (rt_alarm *alarm; (alarm = rt_heap_pop(&arrays->alarms, now_us));)
        serve(RT_CONTAINER(alarm, rt_arrays_guest, alarm), now_us);
}

uint64_t rt_arrays_deadline(const rt_arrays *arrays)
{
    return RT_MIN(rt_heap_next_due(&arrays->alarms), arrays->census.due_us);
}

char *rt_arrays_status(const rt_arrays *arrays)
{
    const rt_census *census = &arrays->census;
    json_t *counts = json_array();
    for (uint32_t i = 0; i < RT_MAX(census->rooms.count, arrays->adapter.worlds); i++)
        json_array_append_new(
            counts, json_integer(i < census->rooms.count ? census->rooms.items[i].people : 0));
    char *text = json_dumps(counts, JSON_COMPACT);
    RT_ASSERT(text, "out of memory");
    json_decref(counts);
    return text;
}

rt_arrays *rt_arrays_create(const rt_dialect_desc *desc, const rt_arrays_io *io, rt_error *error)
{
    const rt_schema *schema = desc->schema;
    bool has_numbers = false;
    for (uint32_t i = 0; i < schema->messages.count; i++)
        has_numbers |= schema->messages.items[i].number >= 0;
    if (!has_numbers) {
        rt_fail(error, RT_ERROR_INVALID,
                "%s has no message to send as an array; write for example "
                "`message Chat from client number 11 {`",
                schema->game);
        return NULL;
    }
    rt_arrays *arrays = RT_NEW(rt_arrays, 1);
    *arrays = (rt_arrays){*desc, .io = *io, .census.desc = &arrays->desc,
                          .message = rt_allocate(1, schema->largest_message_size)};
    randombytes_buf(&arrays->tenants.seed, sizeof arrays->tenants.seed);
    if (desc->adapter)
        arrays->adapter = *(const rt_arrays_adapter *)desc->adapter;
    if (!arrays->adapter.on.message)
        arrays->adapter.on.message = pass_on;
    return arrays;
}

void rt_arrays_destroy(rt_arrays *arrays)
{
    for (rt_alarm *alarm; (alarm = rt_heap_pop(&arrays->alarms, RT_NEVER - 1));)
        remove_guest(RT_CONTAINER(alarm, rt_arrays_guest, alarm));
    rt_census_free(&arrays->census);
    rt_tenants_free(&arrays->tenants);
    free((void *)arrays->alarms.items);
    free(arrays->message);
    free(arrays->text.data);
    free(arrays);
}
