/* Sui's Ed25519 keys, addresses and personal messages.
 *
 *   address    BLAKE2b-256(00, public key), shown as 0x and 64 hex digits
 *   digest     BLAKE2b-256(03 00 00, varint length, message)
 *   signature  00, Ed25519 of the digest, public key; shown as base64
 *   secret     Bech32 of (00, private key), with the prefix suiprivkey */
#ifndef RT_LEDGER_SUI_H
#define RT_LEDGER_SUI_H

#include "ledger/signing.h"
#include "room/batch.h"

enum {
    RT_ADDRESS_TEXT_BYTES = 67, /* these two with their zero */
    RT_SUI_SIGNATURE_TEXT_BYTES = 133,
};

/* NULL for a player who is no wallet. */
static inline const char *rt_address_of_player(const char *player)
{
    size_t size = strlen(RT_WALLET_PREFIX);
    return strncmp(player, RT_WALLET_PREFIX, size) == 0 ? player + size : NULL;
}

typedef enum rt_sui_verdict {
    RT_SUI_GOOD,
    RT_SUI_UNREADABLE, /* not base64 of 97 bytes, or another scheme's */
    RT_SUI_WRONG_SIGNATURE,
    RT_SUI_WRONG_ADDRESS, /* a good signature, by another wallet's key */
} rt_sui_verdict;

void rt_sui_address(const uint8_t public_key[RT_PUBLIC_KEY_BYTES],
                    char address[RT_ADDRESS_TEXT_BYTES]);
/* Takes either letter case, and gives the lower. False unless it is 0x and 64 hex digits. */
bool rt_sui_read_address(rt_bytes text, char address[RT_ADDRESS_TEXT_BYTES]);

void rt_sui_sign(const rt_signing_key *wallet, rt_bytes message,
                 char signature[RT_SUI_SIGNATURE_TEXT_BYTES]);
rt_sui_verdict rt_sui_verify(const char *address, rt_bytes message, rt_bytes signature);

/* Blanks around it, a byte order mark and letter case do not count. */
rt_result rt_sui_read_secret(const char *text, rt_signing_key *wallet, rt_error *error);

#endif
