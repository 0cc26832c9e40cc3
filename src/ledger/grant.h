/* What a wallet signs at sign-in. It proves the address to one server, and lets a match key speak
 * for it there. These are its lines, with no newline after the last:
 *
 *   Sign in to a Roomtick server, and let the match key sign my play there. This moves no coins.
 *   Address: 0x...
 *   Server: the key in the server's URL
 *   Ledger: the key that signs its ledger
 *   Match key: an Ed25519 key
 *   Challenge: the server's */
#ifndef RT_LEDGER_GRANT_H
#define RT_LEDGER_GRANT_H

#include "ledger/sui.h"

enum { RT_CHALLENGE_BYTES = 36, RT_MAX_GRANT_BYTES = 512 };

typedef struct rt_grant {
    char address[RT_ADDRESS_TEXT_BYTES];
    uint8_t server[RT_PUBLIC_KEY_BYTES], ledger[RT_PUBLIC_KEY_BYTES];
    uint8_t match_key[RT_PUBLIC_KEY_BYTES];
    uint8_t challenge[RT_CHALLENGE_BYTES];
} rt_grant;

/* The result lies in `text`, with a zero after it. */
rt_bytes rt_write_grant(const rt_grant *grant, char text[RT_MAX_GRANT_BYTES]);
/* False for any text that rt_write_grant would not give. */
bool rt_read_grant(rt_bytes text, rt_grant *grant);
/* Reads it, and says whether the player's wallet signed it for this ledger. */
bool rt_grant_holds(rt_bytes text, rt_bytes signature, const char *player,
                    const uint8_t ledger[RT_PUBLIC_KEY_BYTES], rt_grant *grant);

#endif
