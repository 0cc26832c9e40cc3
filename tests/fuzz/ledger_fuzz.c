/* All that the ledger reads: batches, grants, tokens, secrets and exports. Whatever batch it takes
 * must give records that verify. */
#include "ledger/audit.h"
#include "ledger/chain.h"

#include <stdlib.h>

static bool audit(rt_bytes text)
{
    rt_audit found;
    FILE *in = fmemopen((void *)text.data, text.size, "r");
    rt_result result = rt_audit_export(in, &(rt_audit_desc){.takes_part = true}, &found, NULL);
    fclose(in);
    return result == RT_OK;
}

static void append(rt_notary *notary, rt_bytes batch)
{
    rt_drafts drafts = {0};
    rt_chain_head head = {0};
    rt_writer records = {0};
    bool is_batch = rt_draft_batch(notary, "game", 7, batch, 1700000000000, &drafts);
    for (uint32_t i = 0; is_batch && i < RT_MIN(drafts.count, 4); i++)
        rt_seal_draft(notary, &drafts.items[i], &head, &records);
    RT_ASSERT(!head.index || audit(rt_written(&records)), "the ledger's own records must verify");
    rt_drafts_free(&drafts);
    free(records.data);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static rt_notary notary;
    static bool is_ready;
    if (!is_ready)
        rt_notary_init(&notary, &(rt_key_pair){0});
    is_ready = true;
    rt_bytes bytes = {data, size};
    char player[RT_MAX_PLAYER_BYTES + 1], *text = rt_duplicate(data, size);
    append(&notary, bytes);
    rt_read_grant(bytes, &(rt_grant){0});
    rt_sui_verify("", bytes, bytes);
    rt_sui_read_secret(text, &(rt_signing_key){0}, NULL);
    rt_wallet_token_refusal(notary.server.secret, bytes, 0, player);
    if (size > 0)
        audit(bytes);
    json_t *event = json_loadb(text, size, 0, NULL);
    rt_coverage coverage = {0};
    rt_cover_event(&coverage, event, notary.ledger.public_key);
    rt_coverage_free(&coverage);
    json_decref(event);
    free(text);
    return 0;
}
