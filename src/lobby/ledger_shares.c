/* What one network may add to the ledger, so that a stranger cannot use up its quota.
 *
 * Leaving a player's entries out would let them hide their moves, so a network that has had its
 * share loses its seats in such rooms instead. Once the ledger is full, nothing is added or billed.
 */
#include "lobby/question.h"

#include "room/minutes.h"

#include <stdlib.h>

enum {
    SHARES = 8,
    /* Roughly what a record has beside its entries, and an entry beside twice its body. */
    RECORD_BYTES = 500,
    ENTRY_BYTES = 8,
};

/* A share is so many of the limiter's tokens, whatever the quota, and comes back in 30 days. */
#define SHARE_TOKENS (1U << 31)
#define TOKEN_US (30 * 86400000000ULL / SHARE_TOKENS)

static const char detail[] = "this network has had its share of the ledger; try again later";

typedef struct payer {
    uint64_t network;
    uint64_t owed_bytes;    /* for batches that the store has yet to take */
    uint64_t unnamed_bytes; /* while a batch is read: since the seat's last PLAYER entry */
} payer;

struct rt_bill {
    RT_ARRAY(payer) by_seat;
    uint32_t last_seated;
};

static bool has_share_left(const rt_lobby *lobby, uint64_t network)
{
    return !lobby->ledger_shares || lobby->has_full_ledger || network == RT_THIS_MACHINE ||
           rt_limiter_wait_us(lobby->ledger_shares, network, lobby->now_us) == 0;
}

bool rt_check_ledger_share(const rt_question *asked, const rt_edition *edition, const void *options)
{
    bool may = !rt_options_keep_ledger(edition->schema, options) ||
               has_share_left(asked->lobby, asked->memo->network);
    if (!may)
        rt_refuse(asked, RT_REASON_TOO_FREQUENT, detail);
    return may;
}

void rt_note_payer(rt_lobby *lobby, rt_lobby_room *room, uint32_t seat, uint64_t network)
{
    if (!lobby->desc.ledger_quota_bytes || seat >= 2 * RT_MAX_SEATS)
        return;
    if (!room->bill)
        room->bill = RT_NEW(struct rt_bill, 1);
    while (room->bill->by_seat.count <= seat)
        RT_APPEND(room->bill->by_seat) = (payer){.network = RT_THIS_MACHINE};
    room->bill->by_seat.items[seat].network = network;
    room->bill->last_seated = seat;
}

/* What is nobody's falls to those who have played in the meantime. Failing them it falls to the
 * last who came, unless the room would run without people too. */
static void divide(const rt_lobby_room *room, uint64_t bytes)
{
    struct rt_bill *bill = room->bill;
    payer *payers = bill->by_seat.items;
    uint32_t count = 0;
    for (uint32_t seat = 0; seat < bill->by_seat.count; seat++)
        count += payers[seat].owed_bytes > 0;
    for (uint32_t seat = 0; seat < bill->by_seat.count; seat++)
        if (payers[seat].owed_bytes > 0)
            payers[seat].owed_bytes += bytes / count;
    if (count == 0 && !room->edition->schema->lasting_s)
        payers[bill->last_seated].owed_bytes = bytes;
}

void rt_bill_batch(const rt_lobby_room *room, rt_bytes batch)
{
    if (!room->bill)
        return;
    uint64_t common_bytes = 0;
    rt_reader in = rt_reader_of(batch);
    for (rt_entry entry; rt_read_entry(&in, &entry);) {
        bool is_record = entry.kind != RT_ENTRY_UPDATE && entry.kind != RT_ENTRY_UNWRITTEN &&
                         entry.kind != RT_ENTRY_SPAWN && entry.kind != RT_ENTRY_STATE;
        uint64_t bytes = 2 * entry.body.size + (is_record ? RECORD_BYTES : ENTRY_BYTES);
        if ((uint32_t)entry.seat >= room->bill->by_seat.count) {
            common_bytes += bytes;
            continue;
        }
        payer *seat = &room->bill->by_seat.items[entry.seat];
        seat->unnamed_bytes += bytes;
        if (entry.kind == RT_ENTRY_PLAYER) {
            *(entry.body.size ? &seat->owed_bytes : &common_bytes) += seat->unnamed_bytes;
            seat->unnamed_bytes = 0;
        }
    }
    divide(room, common_bytes);
}

static void charge(rt_lobby *lobby, const payer *seat)
{
    if (!lobby->ledger_shares)
        lobby->ledger_shares = rt_limiter_create(&(rt_limiter_desc){
            SHARE_TOKENS, TOKEN_US, .seed = rt_lobby_hash(lobby, 'B', rt_bytes_of_text(""))});
    double shares = (double)seat->owed_bytes * SHARES / (double)lobby->desc.ledger_quota_bytes;
    rt_limiter_charge(lobby->ledger_shares, seat->network, (uint64_t)(shares * SHARE_TOKENS),
                      lobby->now_us);
}

void rt_settle_bill(rt_lobby *lobby, const rt_lobby_room *room, bool is_stored)
{
    for (uint32_t seat = 0; room->bill && seat < room->bill->by_seat.count; seat++) {
        payer *each = &room->bill->by_seat.items[seat];
        bool pays = is_stored && each->owed_bytes > 0 && each->network != RT_THIS_MACHINE;
        if (pays)
            charge(lobby, each);
        each->owed_bytes = 0;
        if (pays && !room->entry.listing.closed && !has_share_left(lobby, each->network))
            rt_tell_room(lobby, room,
                         (rt_memo){RT_MEMO_KICK, .number = seat, .body = RT_BYTES_OF(detail)});
    }
}

void rt_free_bill(rt_lobby_room *room)
{
    if (room->bill)
        free(room->bill->by_seat.items);
    free(room->bill);
}
