/* A room's batches become records, and records a chain that the server signs. This does no I/O,
 * and runs on the store's thread. docs/ledger.md has the format of a record. */
#ifndef RT_LEDGER_CHAIN_H
#define RT_LEDGER_CHAIN_H

#include "ledger/notary.h"
#include "room/batch.h"

/* The chain's last record. Zero is an empty chain. */
typedef struct rt_chain_head {
    uint64_t index; /* from 1 */
    uint8_t hash[RT_HASH_BYTES];
    uint64_t bytes; /* of all records so far */
} rt_chain_head;

/* A record that has no place in the chain yet. */
typedef struct rt_draft {
    char player[RT_MAX_PLAYER_BYTES + 1]; /* empty for one about the room */
    rt_writer event;
} rt_draft;

/* Zero is empty. */
typedef RT_ARRAY(rt_draft) rt_drafts;

/* Replaces `drafts` with those of a batch from room/batch.h. It checks the players' signatures,
 * which is slow, and leaves out and counts the wrong ones. False for a malformed batch. */
bool rt_draft_batch(rt_notary *notary, const char *game, uint64_t room, rt_bytes batch,
                    uint64_t unix_ms, rt_drafts *drafts);
void rt_drafts_free(rt_drafts *drafts);

/* Appends to `record` the one that follows `head`, and moves `head` on to it. If another writer got
 * there first, the same draft can be sealed again. */
void rt_seal_draft(const rt_notary *notary, const rt_draft *draft, rt_chain_head *head,
                   rt_writer *record);

#endif
