/* Walks the client's types beside the server's. Each pair of enums or structs is visited once for
 * each direction, however many paths lead to it. */
#include "schema/compat.h"

#include "base/random.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    PATH_BYTES = (RT_MAX_NESTING + 2) * (RT_MAX_NAME_BYTES + 1),
    /* A hostile schema can pair each of its types with each of the other's. */
    PAIRS_PER_TYPE = 8,
    MAX_NAME_COMPARISONS = 1 << 27,
};

typedef struct pair {
    const rt_type *server, *client;
    bool upward;
} pair;

typedef struct comparison {
    rt_breakage_fn *report;
    void *context;
    uint32_t breakages;
    bool upward;   /* the client sends what is being compared */
    pair *visited; /* a hash table, never more than half full */
    uint32_t visited_size, visited_count;
    uint32_t name_comparisons;
    bool gave_up;
    char path[PATH_BYTES];
} comparison;

__attribute__((format(printf, 2, 3))) static void breaks(comparison *walk, const char *format, ...)
{
    char sentence[PATH_BYTES + 200];
    int size = snprintf(sentence, sizeof sentence, "`%s` ", walk->path);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(sentence + size, sizeof sentence - (size_t)size, format, arguments);
    va_end(arguments);
    walk->breakages++;
    walk->report(walk->context, sentence);
}

static void set_path(comparison *walk, size_t at, const char *name)
{
    snprintf(walk->path + at, sizeof walk->path - at, "%s%s", at ? "." : "", name);
}

static uint32_t name_count(const rt_type *type)
{
    return type->kind == RT_KIND_ENUM ? type->highest + 1 : type->field_count;
}

static bool is_first_visit(comparison *walk, const rt_type *server, const rt_type *client)
{
    if (walk->gave_up)
        return false;
    uint64_t hash = rt_mix(rt_mix((uintptr_t)server) + (uintptr_t)client);
    pair *place;
    while ((place = &walk->visited[hash++ % walk->visited_size])->server)
        if (place->server == server && place->client == client && place->upward == walk->upward)
            return false;
    *place = (pair){server, client, walk->upward};
    walk->name_comparisons += name_count(server) * name_count(client);
    walk->gave_up = ++walk->visited_count > walk->visited_size / 2 ||
                    walk->name_comparisons > MAX_NAME_COMPARISONS;
    if (walk->gave_up)
        breaks(walk, "cannot be compared: too many types have changed places");
    return !walk->gave_up;
}

static bool is_number(const rt_type *type)
{
    return type->kind == RT_KIND_INT || type->kind == RT_KIND_QUANTISED ||
           type->kind == RT_KIND_FLOAT;
}

static void compare_types(comparison *walk, const rt_type *server, const rt_type *client);

static void compare_fields(comparison *walk, const rt_type *server, const rt_type *client)
{
    size_t path_size = strlen(walk->path);
    for (uint32_t i = 0; i < client->field_count; i++) {
        const rt_field *field = &client->fields[i];
        if (field->audience == RT_AUDIENCE_SERVER)
            continue;
        const rt_field *match = rt_find_field(server, field->name);
        set_path(walk, path_size, field->name);
        if (!match)
            breaks(walk, "is missing on the server");
        else if (match->audience != RT_AUDIENCE_SERVER)
            compare_types(walk, match->type, field->type);
        else if (strcmp(server->name, "Options") != 0)
            breaks(walk, "is no longer sent: the server keeps it to itself");
    }
    walk->path[path_size] = '\0';
}

static void compare_range(comparison *walk, const rt_type *server, const rt_type *client)
{
    if (!walk->upward || server->kind == RT_KIND_FLOAT)
        return;
    if (client->kind == RT_KIND_FLOAT || client->low < server->low || client->high > server->high)
        breaks(walk, "takes only %.10g..%.10g on the server, and the client may send more",
               server->low, server->high);
}

static void compare_types(comparison *walk, const rt_type *server, const rt_type *client)
{
    const rt_type *sender = walk->upward ? client : server;
    const rt_type *receiver = walk->upward ? server : client;
    if (is_number(sender) && is_number(receiver) && receiver->kind != RT_KIND_INT)
        sender = receiver;
    if (sender->kind != receiver->kind) {
        breaks(walk, "is %s on the server and %s in the client", rt_kind_name(server->kind),
               rt_kind_name(client->kind));
    } else if (is_number(client)) {
        compare_range(walk, server, client);
    } else if (client->kind == RT_KIND_REF) {
        if (strcmp(server->name, client->name) != 0)
            breaks(walk, "refers to `%s` on the server and to `%s` in the client", server->name,
                   client->name);
    } else if (client->kind == RT_KIND_ENUM) {
        uint32_t count = is_first_visit(walk, server, client) ? name_count(client) : 0;
        for (uint32_t i = 0; i < count; i++)
            if (rt_find_enum_value(server, client->names[i]) < 0)
                breaks(walk, "lacks the value `%s` of `%s` on the server", client->names[i],
                       client->name);
    } else if (client->kind == RT_KIND_STRUCT) {
        /* A map's entry has no name, and only one path leads to it. */
        if (!client->name || is_first_visit(walk, server, client))
            compare_fields(walk, server, client);
    } else {
        if (sender->capacity > receiver->capacity)
            breaks(walk,
                   "has `max %u` on the server and `max %u` in the client, so what the %s "
                   "sends may not fit",
                   server->capacity, client->capacity, walk->upward ? "client" : "server");
        if (client->item)
            compare_types(walk, server->item, client->item);
    }
}

/* `server` may be NULL. */
static void compare_records(comparison *walk, const rt_type *server, const rt_type *client,
                            bool upward)
{
    walk->upward = upward;
    set_path(walk, 0, client->name);
    if (server)
        compare_fields(walk, server, client);
    else
        breaks(walk, "is missing on the server");
}

static const char *role(const rt_message_type *message)
{
    return message->reply         ? "a request"
           : message->from_client ? "a message from clients"
                                  : "a message from the server";
}

static void compare_message(comparison *walk, const rt_schema *server,
                            const rt_message_type *message)
{
    int32_t index = rt_find_message_type(server, message->record->name);
    const rt_message_type *match = index < 0 ? NULL : &server->messages.items[index];
    if (match && strcmp(role(match), role(message)) != 0) {
        set_path(walk, 0, message->record->name);
        breaks(walk, "is %s on the server and %s in the client", role(match), role(message));
        return;
    }
    compare_records(walk, match ? match->record : NULL, message->record, message->from_client);
    if (match && message->relay && rt_reaches_clients(message))
        compare_records(walk, match->record, message->record, false);
    if (match && message->reply)
        compare_records(walk, match->reply, message->reply, false);
}

uint32_t rt_schema_breakages(const rt_schema *server, const rt_schema *client,
                             rt_breakage_fn *report, void *context)
{
    if (strcmp(server->text, client->text) == 0)
        return 0;
    comparison walk = {.report = report, .context = context};
    if (strcmp(server->game, client->game) != 0) {
        set_path(&walk, 0, client->game);
        breaks(&walk, "is the client's game, and the server's is `%s`", server->game);
        return walk.breakages;
    }
    walk.visited_size = 2 * PAIRS_PER_TYPE * (server->named.count + client->named.count + 1);
    walk.visited = RT_NEW(pair, walk.visited_size);
    if (server->countdown_s && !client->countdown_s) {
        set_path(&walk, 0, "Ready");
        breaks(&walk, "is missing in the client");
    }
    compare_records(&walk, server->state, client->state, false);
    compare_records(&walk, server->options, client->options, false);
    compare_records(&walk, server->input, client->input, true);
    for (uint32_t i = 0; i < client->entities.count; i++) {
        const rt_type *record = client->entities.items[i].record;
        int32_t index = rt_find_entity_type(server, record->name);
        compare_records(&walk, index < 0 ? NULL : server->entities.items[index].record, record,
                        false);
    }
    for (uint32_t i = 0; i < client->messages.count; i++)
        compare_message(&walk, server, &client->messages.items[i]);
    free(walk.visited);
    return walk.breakages;
}
