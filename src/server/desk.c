#include "server/desk.h"

#include "base/heap.h"

#include <sodium.h>
#include <stdlib.h>

rt_desk *rt_desk_create(const rt_key_pair *key)
{
    rt_desk *desk = RT_NEW(rt_desk, 1);
    rt_notary_init(&desk->notary, key);
    desk->feeds_due_us = RT_NEVER;
    return desk;
}

void rt_desk_destroy(rt_desk *desk)
{
    if (!desk)
        return;
    if (desk->sign_ins)
        rt_limiter_destroy(desk->sign_ins);
    sodium_memzero(&desk->notary, sizeof desk->notary);
    free(desk);
}

void rt_desk_ask(rt_node *node, const rt_desk_query *query, const rt_store_request *request,
                 void (*done)(const rt_errand *errand, const rt_store_answer *answer))
{
    for (uint32_t place = 0; place < RT_MAX_DESK_QUERIES; place++)
        if (!node->desk->queries[place].request) {
            node->desk->queries[place] = *query;
            rt_lobby_query(node->lobby, request, (rt_errand){done, node, .number = place});
            return;
        }
    rt_http_answer(node->http, query->request,
                   rt_error_page(503, "too many ask at once; try again soon"));
}

rt_desk_query rt_desk_answered(const rt_errand *errand)
{
    rt_desk_query *place = &((rt_node *)errand->context)->desk->queries[errand->number];
    rt_desk_query query = *place;
    place->request = 0;
    return query;
}

void rt_write_desk_metrics(FILE *out, const rt_desk *desk)
{
    static const struct {
        const char *name, *help;
        const char *outcomes[RT_NOTARY_COUNTS];
    } families[] = {
        {"roomtick_wallet_sign_ins_total",
         "Tries to sign in with a wallet.",
         {[RT_COUNT_SIGN_INS] = "accepted",
          [RT_COUNT_UNREADABLE_SIGN_INS] = "malformed",
          [RT_COUNT_STALE_CHALLENGES] = "stale_challenge",
          [RT_COUNT_REUSED_CHALLENGES] = "reused_challenge",
          [RT_COUNT_WRONG_SIGNATURES] = "wrong_signature",
          [RT_COUNT_WRONG_ADDRESSES] = "wrong_address"}},
        {"roomtick_ledger_statements_total",
         "What players have signed for the ledger.",
         {[RT_COUNT_STATEMENTS] = "accepted", [RT_COUNT_REFUSED_STATEMENTS] = "refused"}},
        {"roomtick_ledger_batches_total",
         "What rooms have sent to the ledger.",
         {[RT_COUNT_BATCHES] = "stored", [RT_COUNT_BATCHES_OVER_QUOTA] = "over_quota"}},
    };
    for (size_t i = 0; i < RT_LENGTH(families); i++) {
        const char *name = families[i].name;
        fprintf(out, "# HELP %s %s\n# TYPE %s counter\n", name, families[i].help, name);
        for (size_t count = 0; count < RT_NOTARY_COUNTS; count++)
            if (families[i].outcomes[count])
                fprintf(out, "%s{outcome=\"%s\"} %llu\n", name, families[i].outcomes[count],
                        (unsigned long long)desk->notary.counts[count]);
    }
}
