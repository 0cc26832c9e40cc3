/* The client core's platform in WebAssembly: JavaScript has the socket, the clock and the game's
 * steps. One instance holds one client. web/src/core.ts declares the other side of every call. */
#include "client/core.h"

#include "base/bitset.h"

#define FROM_HOST(name) __attribute__((import_module("host"), import_name(#name)))
#define TO_HOST(name) __attribute__((export_name(#name)))

FROM_HOST(open)
void host_open(void *context, rt_transport transport, uint32_t path, uint32_t place);
FROM_HOST(aim) bool host_aim(void *context, const char *url, rt_wire *wire);
FROM_HOST(shut) void host_shut(void *context);
FROM_HOST(send) bool host_send(const void *bytes, size_t size, int32_t path);
FROM_HOST(spawn) void host_spawn(rt_client *from, uint32_t type, const void *entity);
FROM_HOST(despawn) void host_despawn(rt_client *from, uint32_t type, const void *entity);
FROM_HOST(confirm) void host_confirm(rt_client *from, uint32_t type, const void *entity, rt_id was);
FROM_HOST(change) void host_change(uint32_t type, const void *entity, uint32_t low, uint32_t high);
FROM_HOST(state) void host_state(const void *state, uint32_t low, uint32_t high);
FROM_HOST(message) void host_message(rt_client *from, uint32_t type, const void *message);
FROM_HOST(reply) void host_reply(rt_client *from, uint32_t number, uint32_t type, const void *body);
FROM_HOST(refusal) void host_refusal(rt_client *from, uint32_t number, rt_reason, const char *why);
FROM_HOST(reload) void host_reload(rt_client *from);
FROM_HOST(prediction) void host_prediction(rt_client *from, bool predicts);
FROM_HOST(rollback) void host_rollback(rt_client *from);
FROM_HOST(waiting) void host_waiting(rt_client *from, uint32_t people);
FROM_HOST(done) void host_done(rt_client *from, uint32_t number, rt_id id);
FROM_HOST(gather) void host_gather(int32_t type, void *value);
FROM_HOST(hidden) bool host_hidden(void);
FROM_HOST(listed) void host_listed(const char *json);
FROM_HOST(step)
void host_step(uint32_t type, void *entity, const void *input, float dt, uint32_t tick);

static rt_client *client;
static rt_error error;
static const rt_step *running_step;
static double deadline_ms;

/* Several numbers as one result, good until the next. */
#define NUMBERS(...) numbers((const double[]){__VA_ARGS__}, sizeof((const double[]){__VA_ARGS__}))
static const double *numbers(const double *values, size_t size)
{
    static double kept[16];
    return memcpy(kept, values, size);
}

static double address(const void *pointer)
{
    return (uintptr_t)pointer;
}

/* The core wants a clock that is above zero. */
static uint64_t microseconds(double ms)
{
    return (uint64_t)(ms * 1000) + 1;
}

TO_HOST(resize) void *resize(void *memory, size_t size)
{
    return rt_reallocate(memory, size);
}

/* ---- The client's life ---- */

static bool send_bytes(void *context, int32_t path, rt_bytes bytes)
{
    (void)context;
    return host_send(bytes.data, bytes.size, path);
}

/* A 64-bit number would cross as a BigInt, which is slow. */
static void tell_change(rt_client *from, uint32_t type, const void *entity, uint64_t fields)
{
    (void)from;
    host_change(type, entity, (uint32_t)fields, (uint32_t)(fields >> 32));
}

static void tell_state(rt_client *from, const void *state, uint64_t fields)
{
    (void)from;
    host_state(state, (uint32_t)fields, (uint32_t)(fields >> 32));
}

/* NULL ends the list. */
static void tell_rooms(rt_client *from, const rt_room_info *rooms, uint32_t count)
{
    (void)from;
    for (uint32_t i = 0; i < count; i++)
        host_listed(rooms[i].json);
    host_listed(NULL);
}

/* Gives NULL, or what is wrong. */
TO_HOST(create)
const char *create(const char *schema, const char *name, const char *options, const char *ticket,
                   const char *code, const char *filter, const char *password, const char *roles,
                   const char *party, const char *instead_of, const char *token,
                   const char *content, const char *region, double room, rt_join_mode how,
                   bool spectate, bool is_private, uint32_t party_size, bool predicts, double nonce)
{
    rt_game game = {.abi = RT_GAME_ABI, .schema = schema};
    rt_client_desc desc = {
        .schema = schema,
        .name = name,
        .options = options,
        .room = (uint64_t)room,
        .spectate = spectate,
        .ticket = ticket,
        .how = how,
        .code = code,
        .filter = filter,
        .password = password,
        .is_private = is_private,
        .roles = roles,
        .party = party,
        .party_size = party_size,
        .instead_of = instead_of,
        .token = token,
        .region = region,
        .content = *content ? content : NULL,
        .rules = predicts ? &game : NULL,
        .on = {.spawn = host_spawn,
               .despawn = host_despawn,
               .confirm = host_confirm,
               .change = tell_change,
               .state = tell_state,
               .message = host_message,
               .reply = host_reply,
               .refusal = host_refusal,
               .reload = host_reload,
               .prediction = host_prediction,
               .rollback = host_rollback,
               .waiting = host_waiting,
               .done = host_done,
               .rooms = tell_rooms},
    };
    rt_wire wire = {.has_websocket = true,
                    .has_channel = true,
                    .paths = 1,
                    .nonce = (uint64_t)nonce,
                    .open = host_open,
                    .aim = host_aim,
                    .shut = host_shut,
                    .send = send_bytes};
    client = rt_client_create(&desc, &wire, &error);
    return client ? NULL : error.text;
}

TO_HOST(opened) void opened(double now_ms)
{
    rt_client_wire_opened(client, microseconds(now_ms));
}

TO_HOST(received) void received(double now_ms, const uint8_t *bytes, size_t size, int32_t path)
{
    rt_client_wire_data(client, microseconds(now_ms), path, (rt_bytes){bytes, size});
}

TO_HOST(failed) void failed(double now_ms, const char *detail)
{
    rt_client_wire_failed(client, microseconds(now_ms), detail);
}

/* Has the program's objects written over what this seat owns. The state's type is -1. */
static void gather(void)
{
    for (uint32_t index = 0; index < client->mirror.shape.table_count; index++) {
        const rt_view_table *table = &client->view.tables[index];
        if (table->record && table->record->owning)
            RT_EACH_BIT(slot, table->predicted, table->words)
                host_gather(table->record == client->ours->state ? -1 : (int32_t)table->type,
                            rt_view_value(table, slot));
    }
}

TO_HOST(update) rt_status update(double now_ms)
{
    if (client->writing.due_us) {
        client->writing.is_hidden = host_hidden();
        gather();
    }
    rt_status status = rt_client_update(client, microseconds(now_ms));
    deadline_ms = (double)rt_client_deadline(client) / 1000;
    return status;
}

/* Where each update leaves the time of the next. */
TO_HOST(deadline) const double *deadline(void)
{
    return &deadline_ms;
}

TO_HOST(leave) void leave(void)
{
    rt_client_leave(client);
}

TO_HOST(input) void input(const void *wanted)
{
    rt_client_input(client, wanted);
}

/* A deed, or for a `verb` of 0 a message whose type is `subject`. Gives the result, the post's
 * number and the error's text. */
TO_HOST(post) const double *post(rt_deed_verb verb, uint32_t subject, rt_seat to, const void *value)
{
    uint32_t number = 0;
    if (verb == RT_DEED_GIVE)
        gather();
    rt_result result = verb ? rt_owning_act(client, verb, subject, to, value, &number)
                            : rt_client_send(client, subject, value, &number);
    return NUMBERS(result, number, address(rt_client_error(client)));
}

TO_HOST(setConditions) void set_conditions(uint32_t rtt_ms, uint32_t jitter_ms, float loss_percent)
{
    rt_client_set_conditions(client, &(rt_conditions){rtt_ms, jitter_ms, loss_percent, 0});
}

TO_HOST(session) const double *session(void)
{
    const char *detail;
    rt_reason reason = rt_client_reason(client, &detail);
    return NUMBERS((double)rt_client_room(client), rt_client_seat(client), rt_client_tick(client),
                   address(rt_client_ticket(client)), address(rt_client_options(client)), reason,
                   address(detail), address(rt_client_room_code(client)),
                   address(rt_client_player(client)), address(rt_client_token(client)));
}

TO_HOST(stats) const double *stats(void)
{
    rt_client_stats all = rt_client_get_stats(client);
    return NUMBERS(all.rtt_ms, all.loss_percent, (double)all.bytes_down, (double)all.bytes_up,
                   all.updates, all.corrections, all.predicted_ticks, all.desyncs,
                   all.hashes_checked, all.resumes, all.delay_ms, all.longest_gap_ms, all.reloads,
                   all.rollbacks);
}

TO_HOST(updates) const double *take_updates(void)
{
    size_t size = client->updates.end;
    client->updates.end = 0;
    return NUMBERS(address(client->updates.data), size);
}

TO_HOST(reasonName) const char *reason_name(rt_reason reason)
{
    return rt_reason_name(reason);
}

/* ---- Prediction ---- */

/* A callback is not told its type, but an id names it, unless it is that of a launch. */
static uint32_t type_of(const rt_entity *entity)
{
    uint32_t table = 0;
    uint32_t slot;
    if (entity->id <= INT32_MAX) {
        rt_split_id(client->mirror.shape.schema, entity->id, &table, &slot);
    } else {
        rt_prediction *const *launch = client->predictor.all.items;
        while (((const rt_entity *)(*launch)->state)->id != entity->id)
            launch++;
        table = (*launch)->table;
    }
    return client->view.tables[table].type;
}

static void steer(void *entity, const void *wanted, const rt_step *step)
{
    running_step = step;
    host_step(type_of(entity), entity, wanted, step->dt, step->tick);
}

static void move(void *entity, const rt_step *step)
{
    steer(entity, NULL, step);
}

TO_HOST(bindSteps) void bind_steps(uint32_t type, bool steers, bool moves)
{
    client->rules->entities[type].steer = steers ? steer : NULL;
    client->rules->entities[type].move = moves ? move : NULL;
    rt_predict_again(client);
}

TO_HOST(launch) void *launch(uint32_t type)
{
    return running_step->launch(running_step, type);
}

/* ---- The schema's layout, so that JavaScript needs no parser ---- */

TO_HOST(describeSchema) const double *describe_schema(void)
{
    const rt_schema *schema = client->ours;
    return NUMBERS(address(schema->state), address(schema->input), address(schema->options),
                   schema->entities.count, schema->messages.count);
}

TO_HOST(entityRecord) const rt_type *entity_record(uint32_t type)
{
    return client->ours->entities.items[type].record;
}

TO_HOST(describeMessage) const double *describe_message(uint32_t type)
{
    const rt_message_type *message = &client->ours->messages.items[type];
    return NUMBERS(address(message->record), address(message->reply), message->from_client,
                   rt_reaches_clients(message));
}

TO_HOST(describeType) const double *describe_type(const rt_type *type)
{
    return NUMBERS(type->kind, address(type->name), type->size, type->low, type->high,
                   type->capacity, address(type->item), type->field_count,
                   type->kind == RT_KIND_ENUM ? type->highest + 1 : 0, address(type->names));
}

TO_HOST(describeField) const double *describe_field(const rt_type *record, uint32_t index)
{
    const rt_field *field = &record->fields[index];
    return NUMBERS(address(field->name), address(field->type), field->offset,
                   field->readonly || field->built_in);
}

TO_HOST(reset) void reset(const rt_type *type, void *value)
{
    rt_value_reset(type, value);
}

/* The leaves that change without a callback, in either schema's opinion. Gives the path, the offset
 * and whether the client's own schema calls it smooth; all 0 after the last. */
TO_HOST(describeSmooth) const double *describe_smooth(const rt_type *record, uint32_t index)
{
    for (uint32_t t = 0; t < client->mirror.shape.table_count; t++) {
        const rt_view_table *table = &client->view.tables[t];
        for (uint32_t i = 0; table->record == record && i < table->pairs.count; i++) {
            const rt_leaf *ours = table->pairs.items[i].ours;
            if ((ours->smooth || table->pairs.items[i].theirs->smooth) && index-- == 0)
                return NUMBERS(address(ours->path), ours->offset, ours->smooth);
        }
    }
    return NUMBERS(0, 0, 0);
}
