/* What a signing client tells its room, in the `body` of the message Statement.
 *
 *   grant      u8 0, blob the wallet's signature as text, and then the text of grant.h
 *   statement  u8 1, rt_statement_head, and a blob for each update: its mention
 *
 * The running hash starts as zeros. Each statement moves it on to
 *   BLAKE2b-256("roomtick statement 1", previous, u64 room, the blobs)
 * and the match key signs that. A client lists all that it has sent, as it cannot know which of
 * its datagrams came in time. */
#ifndef RT_LEDGER_STATEMENT_H
#define RT_LEDGER_STATEMENT_H

#include "ledger/notary.h"

enum { RT_SAYS_GRANT, RT_SAYS_UPDATES };
enum { RT_MAX_MENTION_BYTES = 1 + RT_HASH_BYTES };

typedef struct rt_statement_head {
    uint8_t key[RT_PUBLIC_KEY_BYTES], voucher[RT_VOUCHER_BYTES];
    uint8_t previous[RT_HASH_BYTES], signature[RT_SIGNATURE_BYTES];
} rt_statement_head;

/* An update of up to 32 bytes is its own mention. A longer one's is 255 and its hash, in `space`.
 */
rt_bytes rt_mention(rt_bytes update, uint8_t space[RT_MAX_MENTION_BYTES]);

void rt_running_hash(const uint8_t previous[RT_HASH_BYTES], uint64_t room, rt_bytes mentions,
                     uint8_t hash[RT_HASH_BYTES]);
/* Whether the mentions are well formed and its key has signed them. The voucher is not looked at.
 */
bool rt_statement_holds(const rt_statement_head *head, uint64_t room, rt_bytes mentions);

#endif
