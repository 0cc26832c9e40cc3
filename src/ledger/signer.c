#include "ledger/signer.h"

#include "base/text.h"
#include "client/core.h"
#include "ledger/fetch.h"
#include "ledger/record.h"

#include <sodium.h>

enum {
    SIGN_EVERY_US = 1000000,
    MOST_AT_ONCE = 3, /* so that the grant too is within the rate of Statement */
    MOST_WAITING_BYTES = 1 << 20,
};

typedef struct statement_message {
    uint32_t count;
    uint8_t items[RT_MAX_STATEMENT_BYTES];
} statement_message;

rt_signer *rt_signer_create(const rt_signing_key *wallet, rt_grant grant)
{
    rt_signer *signer = RT_NEW(rt_signer, 1);
    rt_signing_key_init(&signer->match_key, NULL);
    rt_sui_address(wallet->public_key, grant.address);
    memcpy(grant.match_key, signer->match_key.public_key, sizeof grant.match_key);
    rt_sui_sign(wallet, rt_write_grant(&grant, signer->message), signer->signature);
    return signer;
}

void rt_signer_destroy(rt_signer *signer)
{
    if (!signer)
        return;
    free(signer->mentions.data);
    sodium_memzero(signer, sizeof *signer);
    free(signer);
}

const char *rt_signer_token(const rt_signer *signer)
{
    return signer->token;
}

/* ---- Signing in ---- */

static bool fetch_challenge(const rt_url *server, rt_grant *grant, rt_error *error)
{
    json_t *answer = rt_fetch_json(server, "/api/wallet/challenge", NULL, error);
    if (!answer)
        return false;
    bool is_whole = RT_READ_MEMBER(answer, "server", grant->server) &&
                    RT_READ_MEMBER(answer, "ledger", grant->ledger) &&
                    RT_READ_MEMBER(answer, "challenge", grant->challenge);
    json_decref(answer);
    const char *fault = !is_whole ? "the server's challenge is malformed"
                        : server->has_key && memcmp(server->key, grant->server, RT_KEY_BYTES) != 0
                            ? "the server does not have the key in the URL"
                            : NULL;
    if (fault)
        rt_fail(error, RT_ERROR_INVALID, "%s", fault);
    return !fault;
}

static bool fetch_token(const rt_url *server, rt_signer *signer, rt_error *error)
{
    json_t *body = json_pack("{ss ss}", "message", signer->message, "signature", signer->signature);
    json_t *answer = rt_fetch_json(server, "/api/wallet/sign-in", body, error);
    json_decref(body);
    if (!answer)
        return false;
    RT_SET_TEXT(signer->token, json_string_value(json_object_get(answer, "token")));
    bool is_whole = *signer->token && RT_READ_MEMBER(answer, "voucher", signer->voucher);
    json_decref(answer);
    if (!is_whole)
        rt_fail(error, RT_ERROR_INVALID, "the server's answer to the sign-in is malformed");
    return is_whole;
}

rt_signer *rt_sign_in(const char *url, const char *secret, rt_error *error)
{
    rt_url server;
    rt_signing_key wallet;
    rt_grant grant;
    rt_signer *signer = NULL;
    if (rt_url_parse(&server, url, error) == RT_OK &&
        rt_sui_read_secret(secret, &wallet, error) == RT_OK &&
        fetch_challenge(&server, &grant, error))
        signer = rt_signer_create(&wallet, grant);
    sodium_memzero(&wallet, sizeof wallet);
    if (signer && fetch_token(&server, signer, error))
        return signer;
    rt_signer_destroy(signer);
    return NULL;
}

/* ---- Statements ---- */

static void append(statement_message *message, rt_bytes bytes)
{
    memcpy(message->items + message->count, bytes.data, bytes.size);
    message->count += (uint32_t)bytes.size;
}

static bool send_grant(const rt_signer *signer, rt_client *client, uint32_t type)
{
    statement_message message = {1, {RT_SAYS_GRANT}};
    rt_writer signature = {0};
    rt_write_blob(&signature, rt_bytes_of_text(signer->signature));
    append(&message, rt_written(&signature));
    free(signature.data);
    append(&message, rt_bytes_of_text(signer->message));
    return rt_client_send(client, type, &message, NULL) == RT_OK;
}

static bool send_statement(rt_signer *signer, rt_client *client, uint32_t type)
{
    statement_message message = {1, {RT_SAYS_UPDATES}};
    rt_statement_head head;
    rt_bytes mentions = rt_queue_from(&signer->mentions, 0);
    size_t size = 0;
    while (size < mentions.size &&
           message.count + sizeof head + size + 1 + RT_MAX_MENTION_BYTES <= sizeof message.items)
        rt_queue_blob(&signer->mentions, &size);
    mentions.size = size;

    uint8_t hash[RT_HASH_BYTES];
    memcpy(head.key, signer->match_key.public_key, sizeof head.key);
    memcpy(head.voucher, signer->voucher, sizeof head.voucher);
    memcpy(head.previous, signer->running_hash, sizeof head.previous);
    rt_running_hash(head.previous, signer->room, mentions, hash);
    rt_sign_hash(&signer->match_key, hash, head.signature);
    append(&message, RT_BYTES_OF(head));
    append(&message, mentions);
    if (rt_client_send(client, type, &message, NULL) != RT_OK)
        return false;
    memcpy(signer->running_hash, hash, sizeof hash);
    rt_queue_drop(&signer->mentions, size);
    return true;
}

static void take_updates(rt_signer *signer, rt_client *client)
{
    uint8_t space[RT_MAX_MENTION_BYTES];
    for (size_t at = 0; at < rt_queue_size(&client->updates) &&
                        rt_queue_size(&signer->mentions) < MOST_WAITING_BYTES;)
        rt_queue_push_blob(&signer->mentions, (rt_bytes){0},
                           rt_mention(rt_queue_blob(&client->updates, &at), space));
    rt_queue_clear(&client->updates);
}

void rt_signer_flush(rt_signer *signer, rt_client *client)
{
    if (client->status != RT_STATUS_PLAYING || !client->ours->has_ledger ||
        (uint32_t)client->seat >= client->theirs->max_seats)
        return;
    uint32_t type = client->ours->statement_type;
    uint64_t room = rt_client_room(client);
    signer->due_us = client->now_us + SIGN_EVERY_US;
    if (room != signer->room) {
        memset(signer->running_hash, 0, sizeof signer->running_hash);
        rt_queue_clear(&signer->mentions);
    }
    /* A rollback may have undone the grant. */
    if ((room != signer->room || client->stats.rollbacks != signer->rollbacks) &&
        !send_grant(signer, client, type))
        return;
    signer->room = room;
    signer->rollbacks = client->stats.rollbacks;
    take_updates(signer, client);
    for (int i = 0; i < MOST_AT_ONCE && rt_queue_size(&signer->mentions) > 0; i++)
        if (!send_statement(signer, client, type))
            return;
}

void rt_signer_poll(rt_signer *signer, rt_client *client)
{
    if (client->now_us >= signer->due_us || rt_client_room(client) != signer->room)
        rt_signer_flush(signer, client);
}
