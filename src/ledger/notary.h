/* The server's side of signing in, and the keys that it signs with. All follows from the server's
 * own key and nothing is remembered, so any node of a cluster can go on where another began. */
#ifndef RT_LEDGER_NOTARY_H
#define RT_LEDGER_NOTARY_H

#include "ledger/grant.h"
#include "link/noise.h"

#include <stdatomic.h>

enum {
    RT_CHALLENGE_LIFE_MS = 5 * 60 * 1000,
    RT_WALLET_TOKEN_LIFE_MS = 12 * 3600 * 1000,
    RT_WALLET_TOKEN_BYTES = 128,
    RT_VOUCHER_BYTES = RT_TAG_BYTES,
};

typedef enum rt_notary_count {
    RT_COUNT_SIGN_INS,
    RT_COUNT_UNREADABLE_SIGN_INS,
    RT_COUNT_STALE_CHALLENGES, /* expired, or another server's */
    RT_COUNT_REUSED_CHALLENGES,
    RT_COUNT_WRONG_SIGNATURES,
    RT_COUNT_WRONG_ADDRESSES,
    RT_COUNT_STATEMENTS,
    RT_COUNT_REFUSED_STATEMENTS,
    RT_COUNT_BATCHES,
    RT_COUNT_BATCHES_OVER_QUOTA,
    RT_NOTARY_COUNTS
} rt_notary_count;

/* Several threads may use one at once. */
typedef struct rt_notary {
    rt_key_pair server;
    rt_signing_key ledger;
    atomic_uint_fast64_t counts[RT_NOTARY_COUNTS];
} rt_notary;

void rt_notary_init(rt_notary *notary, const rt_key_pair *server);

/* Fills in what the server says of a grant: its two keys, and a new challenge. */
void rt_challenge(const rt_notary *notary, uint64_t unix_ms, rt_grant *grant);
/* NULL if all is well but for the challenge's one use, which the caller must claim. Otherwise it
 * counts the refusal, and gives a constant sentence. */
const char *rt_sign_in_refusal(rt_notary *notary, rt_bytes message, rt_bytes signature,
                               uint64_t unix_ms, rt_grant *grant);

/* Shows later that this player's wallet has authorised this key. */
void rt_vouch(const rt_notary *notary, const char *player,
              const uint8_t match_key[RT_PUBLIC_KEY_BYTES], uint8_t voucher[RT_VOUCHER_BYTES]);

/* What a JOIN carries: the player's id, ~, and base64 of the time of expiry and a tag. */
void rt_mint_wallet_token(const uint8_t secret[RT_KEY_BYTES], const char *address, uint64_t unix_ms,
                          char token[RT_WALLET_TOKEN_BYTES]);
bool rt_is_wallet_token(rt_bytes token);
/* NULL if it is good. Otherwise a constant sentence. */
const char *rt_wallet_token_refusal(const uint8_t secret[RT_KEY_BYTES], rt_bytes token,
                                    uint64_t unix_ms, char player[RT_MAX_PLAYER_BYTES + 1]);

#endif
