/* A client's life, its update, and the calls that only look something up. */
#include "client/core.h"

#include "base/text.h"

#include <stdlib.h>

/* The core is also built for browsers, where it has neither libsodium nor printf. */
static const char hex_digits[] = "0123456789abcdef";
enum { TICKET_AND_NUMBER_BYTES = RT_TICKET_BYTES + 2 * sizeof(uint32_t) };

/* The ticket's text ends with the number of the last post and its epoch, so that a client which
 * takes over the seat is not given again what this one has had. */
void rt_client_write_ticket(rt_client *client)
{
    uint8_t bytes[TICKET_AND_NUMBER_BYTES];
    memcpy(bytes, client->ticket, RT_TICKET_BYTES);
    memcpy(bytes + RT_TICKET_BYTES, &client->last_post, sizeof client->last_post);
    memcpy(bytes + RT_TICKET_BYTES + 4, &client->join.epoch, sizeof client->join.epoch);
    for (size_t i = 0; i < 2 * sizeof bytes; i++)
        client->ticket_text[i] = hex_digits[bytes[i / 2] >> (i % 2 ? 0 : 4) & 15];
}

/* It may have been saved in a file. */
static bool read_ticket(rt_client *client, const char *text)
{
    uint8_t bytes[TICKET_AND_NUMBER_BYTES] = {0};
    rt_bytes word = rt_text_trimmed(rt_bytes_of_text(text));
    text = (const char *)word.data;
    size_t digits = strspn(text, "0123456789abcdefABCDEF");
    if (digits != 2 * sizeof bytes || digits != word.size)
        return false;
    for (size_t i = 0; i < digits; i++)
        bytes[i / 2] =
            (uint8_t)(bytes[i / 2] << 4 | (strchr(hex_digits, text[i] | 0x20) - hex_digits));
    memcpy(client->ticket, bytes, RT_TICKET_BYTES);
    memcpy(&client->last_post, bytes + RT_TICKET_BYTES, sizeof client->last_post);
    memcpy(&client->join.epoch, bytes + RT_TICKET_BYTES + 4, sizeof client->join.epoch);
    client->has_ticket = true;
    return true;
}

static rt_result take_schema(rt_client *client, const rt_client_desc *desc, rt_error *error)
{
    if (desc->rules) {
        client->rules = rt_rules_bind(desc->rules, error);
        client->ours = client->rules ? client->rules->schema : NULL;
    } else if (client->connection.wire.schema) {
        client->ours = (rt_schema *)client->connection.wire.schema;
    } else if (desc->schema) {
        client->ours = rt_schema_parse(rt_bytes_of_text(desc->schema), "schema", error);
    } else {
        return RT_OK;
    }
    if (!client->ours)
        return RT_ERROR_INVALID;
    if (desc->rules && desc->schema && strcmp(desc->schema, desc->rules->schema) != 0)
        return rt_fail(error, RT_ERROR_INVALID, "the rules were built from another schema");
    client->join.schema_hash = client->ours->hash;
    return RT_OK;
}

static void free_schema(rt_client *client)
{
    if (client->rules)
        rt_rules_destroy(client->rules);
    else if (!client->connection.wire.schema)
        rt_schema_destroy(client->ours);
}

static rt_result take_desc(rt_client *client, const rt_client_desc *desc, rt_error *error)
{
    if (take_schema(client, desc, error) != RT_OK)
        return RT_ERROR_INVALID;
    const char *game = desc->game ? desc->game : client->ours ? client->ours->game : "";

    if (desc->ticket && *desc->ticket && !read_ticket(client, desc->ticket))
        return rt_fail(error, RT_ERROR_INVALID, "this is not a ticket from rt_client_ticket");
    if (strlen(game) > RT_MAX_NAME_BYTES ||
        (!*game && !client->has_ticket && !desc->room && !desc->code))
        return rt_fail(error, RT_ERROR_INVALID,
                       "give a schema, or a game's name of at most %d bytes", RT_MAX_NAME_BYTES);
    const rt_schema *ours = client->ours;
    const char *content =
        desc->content || !ours ? desc->content : rt_content_in(ours, ours->options->initial);
    const char *texts[RT_JOIN_TEXT_COUNT] = {desc->code,  desc->filter, desc->password,
                                             desc->roles, desc->party,  desc->instead_of,
                                             content,     desc->token,  desc->region};
    rt_join *join = &client->join;
    join->options = rt_bytes_of_text(desc->options);
    for (int i = 0; i < RT_JOIN_TEXT_COUNT; i++)
        join->texts[i] = rt_bytes_of_text(texts[i]);
    if (!rt_join_texts_fit(join) || (unsigned)desc->how > RT_WATCH_ROOMS ||
        desc->party_size > RT_MAX_SEATS)
        return rt_fail(
            error, RT_ERROR_INVALID,
            "options are UTF-8 of at most %d bytes, a token of %d, and other texts of %d",
            RT_MAX_OPTIONS_TEXT_BYTES, RT_MAX_TOKEN_BYTES, RT_MAX_JOIN_TEXT_BYTES);
    for (int i = 0; i < RT_JOIN_TEXT_COUNT; i++)
        join->texts[i].data = rt_duplicate(join->texts[i].data, join->texts[i].size);
    join->how = desc->how;
    join->is_private = desc->is_private;
    join->is_tool = !ours && !desc->content;
    join->party_size = desc->party_size;
    RT_SET_TEXT(join->game, game);
    RT_SET_TEXT(join->name, desc->name);
    join->version = RT_PROTOCOL_VERSION;
    join->options.data = rt_duplicate(join->options.data, join->options.size);
    join->room = desc->room;
    join->spectate = desc->spectate;
    return RT_OK;
}

rt_client *rt_client_create(const rt_client_desc *desc, const rt_wire *wire, rt_error *error)
{
    rt_client *client = RT_NEW(rt_client, 1);
    client->on = desc->on;
    client->user = desc->user;
    client->seat = RT_NO_SEAT;
    client->connection.wire = *wire;
    if (take_desc(client, desc, error) != RT_OK) {
        free_schema(client);
        free(client);
        return NULL;
    }
    if (client->ours)
        rt_inputs_init(client);
    client->join.nonce = wire->nonce;
    client->join.ticket = (rt_bytes){client->ticket, client->has_ticket ? RT_TICKET_BYTES : 0};
    client->connection.place = rt_join_hint(&client->join);
    client->connection.conditions = desc->conditions;
    /* Where it lies in memory is seed enough for a pretended network. */
    client->connection.incoming.random = (uintptr_t)client;
    client->connection.outgoing.random = ~(uint64_t)(uintptr_t)client;
    return client;
}

void rt_client_abandon(rt_client *client)
{
    client->on = (rt_client_callbacks){0};
    rt_client_leave(client);
}

void rt_client_destroy(rt_client *client)
{
    if (!client)
        return;
    rt_connection_free(client);
    rt_predictor_free(&client->predictor);
    rt_inputs_free(&client->inputs);
    rt_view_free(&client->view, &client->mirror);
    const rt_schema *shown = client->mirror.shape.schema;
    rt_mirror_free(&client->mirror);
    rt_seating_release(client, shown);
    if (client->theirs != client->ours)
        rt_schema_destroy(client->theirs);
    free_schema(client);
    free((void *)client->join.options.data);
    for (int i = 0; i < RT_JOIN_TEXT_COUNT; i++)
        free((void *)client->join.texts[i].data);
    free(client->room_code);
    free(client->player);
    rt_waiting_free(&client->lobby);

    free(client->options);
    free(client->outbox.queue.data);
    free(client->requests.data);
    free(client->updates.data);

    free(client->inbox.parts.data);
    free(client->message);
    free(client->converted);
    free(client->incoming);
    free(client->delivered);
    free(client->encoded.data);
    free(client->waiting.data);
    free(client->correction.data);
    free(client);
}

void rt_client_close(rt_client *client, rt_reason reason, const char *detail)
{
    if (client->reason != RT_REASON_NONE)
        return;
    client->reason = reason == RT_REASON_NONE ? RT_REASON_MALFORMED : reason;
    RT_SET_TEXT(client->detail, detail);
    rt_text_make_printable(client->detail);
}

void rt_client_leave(rt_client *client)
{
    client->leaving = true;
}

static void report_status(rt_client *client)
{
    if (client->reported_status == client->status)
        return;
    client->reported_status = client->status;
    if (client->on.status)
        client->on.status(client, client->status);
}

static void play(rt_client *client)
{
    rt_connection *connection = &client->connection;
    rt_clock_move(&client->clock, &connection->link, client->now_us);
    rt_session_deliver(client, false);
    if (!rt_session_is_moving(client) || client->reason != RT_REASON_NONE)
        return;
    rt_view_interpolate(client);
    if (client->status == RT_STATUS_PLAYING) {
        rt_predict_correct(client, rt_queue_from(&client->correction, 0));
        rt_queue_clear(&client->correction);
        report_status(client);
        rt_seating_announce(client);
    }
    rt_inputs_update(client);
    rt_owning_update(client);
    rt_predict_show(client);
}

rt_status rt_client_update(rt_client *client, uint64_t now_us)
{
    if (client->status == RT_STATUS_CLOSED)
        return RT_STATUS_CLOSED;
    client->now_us = now_us;
    rt_connection_receive_held(client);
    rt_waiting_deliver(client);
    rt_connection_maintain(client);
    bool is_seated = client->connection.stage == RT_LINK_SEATED;
    if (client->reason == RT_REASON_NONE && (is_seated || rt_session_is_moving(client))) {
        play(client);
        if (is_seated)
            rt_session_send(client);
    }
    rt_connection_flush(client);
    if (client->reason != RT_REASON_NONE) {
        rt_session_deliver(client, true);
        rt_connection_shut(client);
        client->status = RT_STATUS_CLOSED;
    }
    report_status(client);
    return client->status;
}

uint64_t rt_client_deadline(const rt_client *client)
{
    if (client->status == RT_STATUS_CLOSED)
        return RT_NEVER;
    if (client->reason != RT_REASON_NONE || rt_queue_size(&client->lobby.notices) > 0 ||
        rt_is_cancelling(client))
        return 0;
    uint64_t session = rt_session_deadline(client);
    if (rt_owning_is_active(client))
        session = RT_MIN(session, client->writing.due_us);
    uint64_t connection = rt_connection_deadline(client);
    return RT_MIN(session, connection);
}

rt_status rt_client_status(const rt_client *client)
{
    return client->status;
}

rt_reason rt_client_reason(const rt_client *client, const char **detail)
{
    if (detail)
        *detail = client->detail;
    return client->reason;
}

void *rt_client_user(const rt_client *client)
{
    return client->user;
}

void *rt_client_wire_context(const rt_client *client)
{
    return client->connection.wire.context;
}

rt_seat rt_client_seat(const rt_client *client)
{
    return client->seat;
}

uint64_t rt_client_room(const rt_client *client)
{
    return client->was_seated ? client->join.room : 0;
}

const char *rt_client_room_code(const rt_client *client)
{
    return client->was_seated ? client->room_code : "";
}

const char *rt_client_player(const rt_client *client)
{
    return client->was_seated ? client->player : "";
}

const char *rt_client_token(const rt_client *client)
{
    return client->was_seated ? (const char *)client->join.texts[RT_JOIN_TOKEN].data : "";
}

const char *rt_client_ticket(const rt_client *client)
{
    return client->ticket_text;
}

const void *rt_client_options(const rt_client *client)
{
    return client->options;
}

double rt_client_tick(const rt_client *client)
{
    return client->clock.is_running ? client->clock.picture : client->mirror.tick;
}

const char *rt_client_error(const rt_client *client)
{
    return client->error.text;
}

rt_client_stats rt_client_get_stats(const rt_client *client)
{
    const rt_link *link = &client->connection.link;
    const rt_clock *clock = &client->clock;
    rt_client_stats stats = client->stats;
    stats.rtt_ms = link->latest_rtt_us ? (float)link->path.rtt_us / 1000 : 0;
    stats.loss_percent = link->incoming_loss * 100;
    stats.transport = client->connection.transport;
    if (clock->is_running)
        stats.delay_ms =
            (float)(clock->picture_shift - RT_MIN(clock->earliest[0], clock->earliest[1])) / 1000;
    return stats;
}

void rt_client_set_conditions(rt_client *client, const rt_conditions *conditions)
{
    client->connection.conditions = *conditions;
}
