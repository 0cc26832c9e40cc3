#include "ledger/notary.h"

#include <sodium.h>
#include <stdio.h>

enum { PLAYER_BYTES = sizeof RT_WALLET_PREFIX - 1 + RT_ADDRESS_TEXT_BYTES - 1 };

typedef struct challenge {
    uint8_t expiry_ms[8], random[12], tag[RT_TAG_BYTES];
} challenge;
_Static_assert(sizeof(challenge) == RT_CHALLENGE_BYTES, "a grant holds it as it is");

typedef struct token_end {
    uint64_t expiry_ms;
    uint8_t tag[RT_TAG_BYTES];
} token_end;

void rt_notary_init(rt_notary *notary, const rt_key_pair *server)
{
    uint8_t seed[RT_SEED_BYTES];
    *notary = (rt_notary){.server = *server};
    crypto_kdf_derive_from_key(seed, sizeof seed, 1, "rtledger", server->secret);
    rt_signing_key_init(&notary->ledger, seed);
    sodium_memzero(seed, sizeof seed);
}

static void tag_challenge(const rt_notary *notary, challenge *made)
{
    rt_sign(notary->server.secret, 'Q', (rt_bytes){(const uint8_t *)made, offsetof(challenge, tag)},
            made->tag);
}

void rt_challenge(const rt_notary *notary, uint64_t unix_ms, rt_grant *grant)
{
    challenge made;
    uint64_t expiry_ms = unix_ms + RT_CHALLENGE_LIFE_MS;
    memcpy(made.expiry_ms, &expiry_ms, sizeof expiry_ms);
    randombytes_buf(made.random, sizeof made.random);
    tag_challenge(notary, &made);
    memcpy(grant->challenge, &made, sizeof made);
    memcpy(grant->server, notary->server.public_key, sizeof grant->server);
    memcpy(grant->ledger, notary->ledger.public_key, sizeof grant->ledger);
}

static bool is_ours(const rt_notary *notary, const rt_grant *grant)
{
    challenge expected;
    memcpy(&expected, grant->challenge, sizeof expected);
    tag_challenge(notary, &expected);
    return sodium_memcmp(&expected, grant->challenge, sizeof expected) == 0 &&
           memcmp(grant->server, notary->server.public_key, sizeof grant->server) == 0 &&
           memcmp(grant->ledger, notary->ledger.public_key, sizeof grant->ledger) == 0;
}

static const char *refuse(rt_notary *notary, rt_notary_count count, const char *sentence)
{
    notary->counts[count]++;
    return sentence;
}

const char *rt_sign_in_refusal(rt_notary *notary, rt_bytes message, rt_bytes signature,
                               uint64_t unix_ms, rt_grant *grant)
{
    if (!rt_read_grant(message, grant))
        return refuse(notary, RT_COUNT_UNREADABLE_SIGN_INS, "the message is not a sign-in's");
    if (!is_ours(notary, grant))
        return refuse(notary, RT_COUNT_STALE_CHALLENGES, "the challenge is not this server's");
    rt_reader expiry = rt_reader_of(RT_BYTES_OF(grant->challenge));
    if (unix_ms >= rt_read_u64(&expiry))
        return refuse(notary, RT_COUNT_STALE_CHALLENGES, "the challenge has expired");
    switch (rt_sui_verify(grant->address, message, signature)) {
    case RT_SUI_UNREADABLE:
        return refuse(notary, RT_COUNT_UNREADABLE_SIGN_INS,
                      "the signature is not a Sui Ed25519 one, in base64");
    case RT_SUI_WRONG_SIGNATURE:
        return refuse(notary, RT_COUNT_WRONG_SIGNATURES, "the signature is not of this message");
    case RT_SUI_WRONG_ADDRESS:
        return refuse(notary, RT_COUNT_WRONG_ADDRESSES,
                      "the signature's key is not that of the address");
    default:
        return NULL;
    }
}

void rt_vouch(const rt_notary *notary, const char *player,
              const uint8_t match_key[RT_PUBLIC_KEY_BYTES], uint8_t voucher[RT_VOUCHER_BYTES])
{
    uint8_t hash[RT_HASH_BYTES];
    RT_HASH_PARTS(hash, {match_key, RT_PUBLIC_KEY_BYTES}, rt_bytes_of_text(player));
    rt_sign(notary->server.secret, 'V', RT_BYTES_OF(hash), voucher);
}

static void tag_token(const uint8_t secret[RT_KEY_BYTES], const void *player, token_end *end)
{
    uint8_t hash[RT_HASH_BYTES];
    RT_HASH_PARTS(hash, {player, PLAYER_BYTES}, RT_BYTES_OF(end->expiry_ms));
    rt_sign(secret, 'W', RT_BYTES_OF(hash), end->tag);
}

void rt_mint_wallet_token(const uint8_t secret[RT_KEY_BYTES], const char *address, uint64_t unix_ms,
                          char token[RT_WALLET_TOKEN_BYTES])
{
    token_end end = {.expiry_ms = unix_ms + RT_WALLET_TOKEN_LIFE_MS};
    snprintf(token, RT_WALLET_TOKEN_BYTES, RT_WALLET_PREFIX "%s~", address);
    tag_token(secret, token, &end);
    rt_to_base64(RT_BYTES_OF(end), token + PLAYER_BYTES + 1);
}

bool rt_is_wallet_token(rt_bytes token)
{
    return token.size > PLAYER_BYTES && token.data[PLAYER_BYTES] == '~';
}

const char *rt_wallet_token_refusal(const uint8_t secret[RT_KEY_BYTES], rt_bytes token,
                                    uint64_t unix_ms, char player[RT_MAX_PLAYER_BYTES + 1])
{
    static const char foreign[] = "the wallet's token is not from this server";
    token_end given;
    if (!rt_is_wallet_token(token) ||
        !rt_from_base64((rt_bytes){token.data + PLAYER_BYTES + 1, token.size - PLAYER_BYTES - 1},
                        &given, sizeof given))
        return foreign;
    token_end expected = given;
    tag_token(secret, token.data, &expected);
    if (sodium_memcmp(&given, &expected, sizeof given) != 0)
        return foreign;
    if (unix_ms >= given.expiry_ms)
        return "the wallet's token has expired; sign in again";
    memcpy(player, token.data, PLAYER_BYTES);
    player[PLAYER_BYTES] = '\0';
    return NULL;
}
