#include "cli/load.h"

#include "client/core.h"
#include "schema/value.h"

#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

void rt_load_flags(rt_load *load, rt_flag *flags)
{
    *load = (rt_load){.clients = 8, .seconds = 10, .seed = 1, .transport = "udp", .net = ""};
    const rt_flag shared[RT_LOAD_FLAG_COUNT] = {
        {"--clients", "N", "How many play (8)", .number = &load->clients, .low = 1, .high = 30000},
        {"--seconds", "S", "For how long (10)", .number = &load->seconds, .low = 0.01, .high = 1e7,
         .fractions = true},
        {"--transport", "udp|ws|any", "How they connect (udp); any falls back to ws",
         .text = &load->transport},
        {"--net", "rtt=MS,jitter=MS,loss=%,dup=%", "A worse network", .text = &load->net},
        {"--options", "NAME=VALUE,...", "The options of the rooms that they join",
         .text = &load->options},
        {"--seed", "N", "For what they do, and for their network (1)", .number = &load->seed,
         .high = 1e15},
        {"--json", NULL, "Print one JSON object", .on = &load->json},
    };
    memcpy(flags, shared, sizeof shared);
}

/* The schema's own reader of options knows names, ranges and how to complain. */
static rt_conditions parse_conditions(const char *text)
{
    static const char declared[] =
        "game net\noptions { rtt, jitter: int 0..5000; loss, dup: float 0..100 step 0.01 }";
    rt_conditions conditions = {0};
    rt_error error;
    rt_schema *schema = rt_schema_parse(rt_bytes_of_text(declared), "", &error);
    RT_ASSERT(schema && schema->options->size == sizeof conditions,
              "keep this in step with rt_conditions");
    rt_result result = rt_record_assign(schema->options, &conditions, text, true, &error);
    rt_schema_destroy(schema);
    if (result != RT_OK)
        exit(rt_complain(RT_EXIT_USAGE, "--net: %s", error.text));
    return conditions;
}

rt_client_desc rt_load_desc(const rt_load *load)
{
    static const char *const names[] = {
        [RT_TRANSPORT_ANY] = "any", [RT_TRANSPORT_UDP] = "udp", [RT_TRANSPORT_WEBSOCKET] = "ws"};
    for (rt_transport transport = 0; transport < RT_LENGTH(names); transport++)
        if (strcasecmp(load->transport, names[transport]) == 0)
            return (rt_client_desc){.options = load->options,
                                    .transport = transport,
                                    .conditions = parse_conditions(load->net)};
    exit(rt_complain(RT_EXIT_USAGE, "--transport takes udp, ws or any, not \"%s\"",
                     load->transport));
}

static void count_post(rt_client *client)
{
    rt_mail_count *count = rt_client_user(client);
    int32_t step = (int32_t)(client->last_post - count->last);
    /* A rollback numbers afresh, and a type that a reload has added is passed over in silence. */
    bool follows = count->rollbacks == client->stats.rollbacks;
    bool knows_all = client->theirs->messages.count == client->ours->messages.count;
    count->received++;
    count->repeated += follows && step <= 0;
    count->skipped += follows && knows_all && step > 1 ? (uint32_t)step - 1 : 0;
    count->rollbacks = client->stats.rollbacks;
    if (!follows || step > 0)
        count->last = client->last_post;
}

static void on_message(rt_client *client, uint32_t type, const void *message)
{
    (void)message;
    /* A reload may have changed whether the type is reliable. */
    int32_t theirs =
        rt_find_message_type(client->theirs, client->ours->messages.items[type].record->name);
    if (!client->theirs->messages.items[theirs].unreliable)
        count_post(client);
}

static void on_reply(rt_client *client, uint32_t number, uint32_t type, const void *reply)
{
    (void)number, (void)type, (void)reply;
    count_post(client);
}

static void on_done(rt_client *client, uint32_t number, rt_id id)
{
    (void)number, (void)id;
    count_post(client);
}

static void on_refusal(rt_client *client, uint32_t number, rt_reason reason, const char *detail)
{
    (void)reason, (void)detail;
    /* The client itself refuses the requests that a rollback lost. */
    if (number == 0 || (int32_t)(number - client->last_lost) > 0)
        count_post(client);
}

void rt_count_mail(rt_client_desc *desc, rt_mail_count *count)
{
    desc->user = count;
    desc->on.message = on_message;
    desc->on.reply = on_reply;
    desc->on.done = on_done;
    desc->on.refusal = on_refusal;
}

static void add_mail(rt_tally *tally, const rt_client *client, bool dropped)
{
    const rt_mail_count *count = rt_client_user(client);
    /* The base goes down by one for each message that the room had confirmed and then forgot. */
    int32_t forgotten = -(int32_t)client->number_base;
    tally->messages_sent += client->outbox.confirmed + client->outbox.count - client->number_base;
    tally->messages_received += count->received;
    tally->messages_lost +=
        count->skipped + (uint32_t)RT_MAX(forgotten, 0) + (dropped ? client->outbox.count : 0);
    tally->messages_repeated += count->repeated;
}

void rt_tally_add(rt_tally *tally, const rt_client *client)
{
    rt_client_stats stats = rt_client_get_stats(client);
    const char *detail;
    rt_reason reason = rt_client_reason(client, &detail);
    bool joined = rt_client_state(client) != NULL;
    /* A match that its rules have ended has dropped nobody. */
    bool dropped = joined && reason != RT_REASON_NONE && reason != RT_REASON_LEFT &&
                   reason != RT_REASON_ROOM_CLOSED;
    tally->joined += joined;
    tally->failed += !joined;
    tally->dropped += dropped;
    tally->resumed += stats.resumes;
    tally->rollbacks += stats.rollbacks;
    tally->desyncs += stats.desyncs;
    tally->hashes_checked += stats.hashes_checked;
    tally->client_ticks += stats.updates;
    tally->bytes_down += stats.bytes_down;
    tally->bytes_up += stats.bytes_up;
    tally->longest_gap_ms = RT_MAX(tally->longest_gap_ms, stats.longest_gap_ms);
    add_mail(tally, client, dropped);
    if ((!joined || dropped) && !tally->first_failure[0])
        snprintf(tally->first_failure, sizeof tally->first_failure, "%s%s%s",
                 reason ? rt_reason_name(reason) : "still connecting at the end",
                 *detail ? ": " : "", detail);
}

int rt_tally_print(const rt_tally *tally, bool json)
{
    const struct {
        const char *name;
        uint64_t value;
    } rows[] = {
        {"joined", tally->joined},
        {"failed", tally->failed},
        {"dropped", tally->dropped},
        {"resumed", tally->resumed},
        {"rollbacks", tally->rollbacks},
        {"desyncs", tally->desyncs},
        {"hashes_checked", tally->hashes_checked},
        {"messages_sent", tally->messages_sent},
        {"messages_received", tally->messages_received},
        {"messages_lost", tally->messages_lost},
        {"messages_repeated", tally->messages_repeated},
        {"client_ticks", tally->client_ticks},
        {"bytes_down", tally->bytes_down},
        {"bytes_up", tally->bytes_up},
        {"longest_gap_ms", tally->longest_gap_ms},
        {"crashes", tally->crashes},
        {"moves", tally->moves},
    };
    json_t *object = json_object();
    for (size_t i = 0; i < RT_LENGTH(rows) - (tally->is_simulated ? 0 : 2); i++) {
        json_object_set_new(object, rows[i].name, json_integer((json_int_t)rows[i].value));
        if (!json)
            printf("%-19s%llu\n", rows[i].name, (unsigned long long)rows[i].value);
    }
    char hash[17];
    snprintf(hash, sizeof hash, "%016llx", (unsigned long long)tally->state_hash);
    if (tally->is_simulated)
        json_object_set_new(object, "state_hash", json_string(hash));
    if (tally->is_simulated && !json)
        printf("%-19s%s\n", "state_hash", hash);
    if (json) {
        json_dumpf(object, stdout, JSON_COMPACT);
        putchar('\n');
    } else if (tally->client_ticks) {
        printf("\nEach update cost %.1f bytes down and %.1f up.\n",
               (double)tally->bytes_down / (double)tally->client_ticks,
               (double)tally->bytes_up / (double)tally->client_ticks);
    }
    json_decref(object);
    if (tally->first_failure[0])
        rt_complain(0, "%llu could not join and %llu were dropped; the first: %s",
                    (unsigned long long)tally->failed, (unsigned long long)tally->dropped,
                    tally->first_failure);
    return tally->failed || tally->dropped || tally->desyncs || tally->messages_lost ||
                   tally->messages_repeated
               ? RT_EXIT_FAILURE
               : 0;
}
