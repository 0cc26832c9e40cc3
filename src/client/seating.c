/* Taking a seat, at first and again after each drop. Meanwhile the room may have been given new
 * rules or a new schema, or have been rolled back. */
#include "client/core.h"

#include "schema/compat.h"

#include <stdlib.h>

static void refuse_schema(void *context, const char *sentence)
{
    rt_client_close(context, RT_REASON_INCOMPATIBLE, sentence);
}

void rt_seating_release(rt_client *client, const rt_schema *schema)
{
    if (schema != client->ours && schema != client->theirs && schema != client->mirror.shape.schema)
        rt_schema_destroy((rt_schema *)schema);
}

void rt_seating_decode(rt_reader *in, const rt_type *from, const rt_type *ours, void *value)
{
    void *old = rt_duplicate(from->initial, from->size);
    rt_value_read(in, from, old, RT_WIRE);
    rt_value_reset(ours, value);
    rt_value_convert(ours, value, from, old);
    free(old);
}

/* The mirror and the view keep the old one until the first frame. */
static bool adopt_schema(rt_client *client, rt_bytes text)
{
    rt_error error;
    rt_schema *theirs =
        text.size ? rt_schema_parse(text, "the server's schema", &error) : client->ours;
    if (!theirs) {
        if (text.size)
            rt_client_close(client, RT_REASON_INCOMPATIBLE, error.text);
        return false;
    }
    if (!client->ours) {
        client->ours = theirs;
        rt_inputs_init(client);
    }
    if (rt_schema_breakages(theirs, client->ours, refuse_schema, client)) {
        rt_seating_release(client, theirs);
        return false;
    }
    const rt_schema *old = client->theirs ? client->theirs : client->ours;
    client->theirs = theirs;
    client->join.schema_hash = theirs->hash;
    rt_renew(&client->inputs.theirs, theirs->input->size);
    rt_renew(&client->incoming, theirs->largest_message_size);
    if (theirs != client->ours) {
        rt_renew(&client->converted, theirs->largest_message_size);
        rt_renew(&client->delivered, client->ours->largest_message_size);
        rt_posts_translate(client, old);
        rt_inputs_translate(client, old);
    }
    if (theirs->tick_hz != old->tick_hz)
        rt_clock_start(&client->clock, theirs->tick_hz);
    rt_seating_release(client, old);
    return true;
}

static bool take_options(rt_client *client, rt_bytes bytes)
{
    const rt_type *theirs = client->theirs->options;
    const rt_type *ours = client->ours->options;
    void *sent = rt_allocate(1, theirs->size);
    rt_reader in = rt_reader_of(bytes);
    rt_value_read(&in, theirs, sent, RT_EXACT);
    rt_value_mend(theirs, sent);
    if (!client->options)
        client->options = rt_duplicate(ours->initial, ours->size);
    rt_value_convert(ours, client->options, theirs, sent);
    free(sent);
    return rt_reader_done(&in);
}

static void take_names(rt_client *client, const rt_seated *seated)
{
    client->first_code = client->code = seated->code;
    client->room_code = rt_duplicate(seated->room_code.data, seated->room_code.size);
    client->player = rt_duplicate(seated->player.data, seated->player.size);
    rt_bytes *token = &client->join.texts[RT_JOIN_TOKEN];
    if (seated->token.size > 0) {
        free((void *)token->data);
        *token =
            (rt_bytes){rt_duplicate(seated->token.data, seated->token.size), seated->token.size};
    }
}

bool rt_seating_take(rt_client *client, rt_bytes body)
{
    rt_seated seated;
    if (!rt_read_seated(body, &seated))
        return false;
    bool is_first = !client->was_seated;
    /* A client that never heard of its seat can have missed posts only through a rollback. */
    bool rolled_back =
        client->has_ticket ? seated.epoch != client->join.epoch : seated.server_goes_on != 0;
    if (is_first || rolled_back)
        rt_posts_renumber(client, seated.server_has);
    if (!rt_outbox_restart(&client->outbox, seated.server_has) ||
        ((is_first || seated.schema.size > 0) && !adopt_schema(client, seated.schema)) ||
        !take_options(client, seated.options)) {
        rt_put_close(&client->connection.link, RT_REASON_LEFT, "");
        return false;
    }
    if (is_first)
        take_names(client, &seated);
    else
        rt_seating_take_code(client, seated.code, seated.schema.size > 0);
    if (is_first || rolled_back)
        rt_clock_start(&client->clock, client->theirs->tick_hz);
    client->stats.resumes += !is_first;
    client->stats.rollbacks += rolled_back;
    client->has_ticket = client->was_seated = client->awaits_frame = true;
    client->connection.place = seated.route;
    client->join.epoch = seated.epoch;
    client->join.room = seated.room;
    client->join.turn = seated.turn;
    client->seat = seated.seat;
    client->hold_ms = seated.hold_ms;
    client->inbox.confirmed = client->last_post = seated.server_goes_on;
    memcpy(client->ticket, seated.ticket, RT_TICKET_BYTES);
    rt_client_write_ticket(client);

    rt_mail_release(&client->inbox);
    rt_queue_clear(&client->correction);
    client->predictor.corrected_tick = 0;
    client->connection.stage = RT_LINK_SEATED;
    rt_link_set_tick(&client->connection.link, client->theirs->tick_hz);
    return true;
}

void rt_seating_take_code(rt_client *client, uint64_t code, bool with_schema)
{
    client->stats.reloads += code != client->code || with_schema;
    client->code = code;
    if (code == client->first_code)
        rt_predict_again(client);
}

static bool is_news(uint32_t *told, uint32_t count)
{
    bool differs = *told != count;
    *told = count;
    return differs;
}

void rt_seating_announce(rt_client *client)
{
    if (is_news(&client->told_rollbacks, client->stats.rollbacks)) {
        if (client->on.rollback)
            client->on.rollback(client);
        rt_posts_refuse_lost(client);
    }
    if (is_news(&client->told_reloads, client->stats.reloads) && client->on.reload)
        client->on.reload(client);
    if (is_news(&client->told_given_up, client->view.given_up) && client->on.prediction)
        client->on.prediction(client, !client->view.given_up);
}
