/* The native client's signer, apart from the HTTP that signs it in. */
#ifndef RT_LEDGER_SIGNER_H
#define RT_LEDGER_SIGNER_H

#include "base/queue.h"
#include "ledger/statement.h"

#include <roomtick/wallet.h>

struct rt_signer {
    rt_signing_key match_key;
    char message[RT_MAX_GRANT_BYTES], signature[RT_SUI_SIGNATURE_TEXT_BYTES];
    /* These two are the server's answer. */
    char token[RT_WALLET_TOKEN_BYTES];
    uint8_t voucher[RT_VOUCHER_BYTES];

    uint64_t room;      /* that has been sent the grant */
    uint32_t rollbacks; /* of that room, by then */
    uint8_t running_hash[RT_HASH_BYTES];
    uint64_t due_us;
    rt_queue mentions; /* as blobs */
};

/* Draws a match key, and signs a grant with what the server has said of it. */
rt_signer *rt_signer_create(const rt_signing_key *wallet, rt_grant grant);

#endif
