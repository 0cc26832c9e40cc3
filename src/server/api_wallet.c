/* Signing in with a wallet: a challenge, and a token for whoever signs it first. */
#include "server/desk.h"

#include "ledger/record.h"
#include "net/now.h"

#include <sodium.h>
#include <stdlib.h>

/* For each network, as for new guests. Each try costs the supervisor a signature check. */
enum { SIGN_IN_BURST = 1000, SIGN_IN_EVERY_US = 100000 };

void rt_serve_challenge(rt_node *node, const rt_http_request *request)
{
    rt_grant grant;
    rt_challenge(&node->desk->notary, rt_unix_ms(), &grant);
    rt_http_answer(
        node->http, request->id,
        rt_json_page(json_pack("{so so so}", "server", rt_base64_json(RT_BYTES_OF(grant.server)),
                               "ledger", rt_base64_json(RT_BYTES_OF(grant.ledger)), "challenge",
                               rt_base64_json(RT_BYTES_OF(grant.challenge)))));
}

static rt_page welcome(const rt_notary *notary, const rt_grant *grant)
{
    char player[RT_MAX_PLAYER_BYTES + 1], token[RT_WALLET_TOKEN_BYTES];
    uint8_t voucher[RT_VOUCHER_BYTES];
    snprintf(player, sizeof player, RT_WALLET_PREFIX "%s", grant->address);
    rt_mint_wallet_token(notary->server.secret, grant->address, rt_unix_ms(), token);
    rt_vouch(notary, player, grant->match_key, voucher);
    return rt_json_page(json_pack("{ss ss so}", "player", player, "token", token, "voucher",
                                  rt_base64_json(RT_BYTES_OF(voucher))));
}

static void take_claim(const rt_errand *errand, const rt_store_answer *answer)
{
    rt_node *node = errand->context;
    rt_notary *notary = &node->desk->notary;
    rt_desk_query query = rt_desk_answered(errand);
    rt_page page;
    if (answer->status == RT_STORE_OK) {
        notary->counts[RT_COUNT_SIGN_INS]++;
        page = welcome(notary, &query.grant);
    } else if (answer->status == RT_STORE_CONFLICT) {
        notary->counts[RT_COUNT_REUSED_CHALLENGES]++;
        page = rt_error_page(403, "the challenge has been used; ask for a new one");
    } else {
        page =
            rt_error_page(503, "nobody can sign in now: %s", rt_store_status_text(answer->status));
    }
    rt_http_answer(node->http, query.request, page);
}

static bool may_try(rt_node *node, uint64_t network)
{
    rt_desk *desk = node->desk;
    if (network == RT_THIS_MACHINE)
        return true;
    if (!desk->sign_ins) {
        rt_limiter_desc limits = {SIGN_IN_BURST, .interval_us = SIGN_IN_EVERY_US};
        randombytes_buf(&limits.seed, sizeof limits.seed);
        desk->sign_ins = rt_limiter_create(&limits);
    }
    return rt_limiter_take(desk->sign_ins, network, rt_now_us());
}

/* With a status of 0 if the grant holds. */
static rt_page check(rt_node *node, const rt_http_request *request, rt_grant *grant)
{
    if (!may_try(node, rt_http_network(request)))
        return rt_error_page(429, "too many sign in from this network; try again soon");
    json_t *body = json_loadb((const char *)request->body.data, request->body.size, 0, NULL);
    const json_t *message = json_object_get(body, "message");
    const json_t *signature = json_object_get(body, "signature");
    const char *refusal = rt_sign_in_refusal(&node->desk->notary, rt_json_bytes(message),
                                             rt_json_bytes(signature), rt_unix_ms(), grant);
    bool is_whole = json_is_string(message) && json_is_string(signature);
    json_decref(body);
    if (!is_whole)
        return rt_error_page(400, "send JSON with the texts `message` and `signature`");
    return refusal ? rt_error_page(403, "%s", refusal) : (rt_page){0};
}

void rt_serve_sign_in(rt_node *node, const rt_http_request *request)
{
    rt_desk_query query = {.request = request->id};
    rt_page refusal = check(node, request, &query.grant);
    if (refusal.status) {
        rt_http_answer(node->http, request->id, refusal);
        return;
    }
    /* It outlasts the challenge by enough for nodes whose clocks differ. */
    rt_store_request claim = {RT_STORE_CLAIM, .until_ms = 2ULL * RT_CHALLENGE_LIFE_MS};
    rt_to_base64(RT_BYTES_OF(query.grant.challenge), claim.key);
    rt_desk_ask(node, &query, &claim, take_claim);
}
