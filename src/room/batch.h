/* What a room sends to the ledger about once a second: a run of entries, each
 *
 *   u8 kind, varint seat + 1, varint tick, blob body
 *
 * A seat's entries belong to the player whom the next PLAYER entry for that seat names.
 *
 *   fields     up to the body's end, each: text path, u8 rt_kind, and a text for text or an enum,
 *              or else the value's 32 bits
 *   update     a deed (room/deed.h), which starts with 0; or u8 1, u32 the tick that the client
 *              meant it for, and an input */
#ifndef RT_ROOM_BATCH_H
#define RT_ROOM_BATCH_H

#include "schema/schema.h"

typedef enum rt_entry_kind {
    /* A seat's, in the order in which their records are made. */
    RT_ENTRY_SPAWN,     /* varint id, text type, fields */
    RT_ENTRY_UPDATE,    /* update */
    RT_ENTRY_UNWRITTEN, /* varints: the ids for which the update before was refused */
    RT_ENTRY_STATEMENT, /* as the client sent it: see ledger/statement.h */
    RT_ENTRY_STATE,     /* as SPAWN */
    RT_ENTRY_SCORE,     /* u64 score, text board */
    RT_ENTRY_PLAYER,    /* the player's id; empty for a bot or for no seat */
    /* The room's. */
    RT_ENTRY_RULES, /* blob schema, the options' fields */
    RT_ENTRY_ROLLBACK,
    RT_ENTRY_GAP, /* varint how many entries were lost */
    RT_ENTRY_CLOSE,
    RT_ENTRY_KINDS
} rt_entry_kind;

/* A wallet's player id is this and its address. */
#define RT_WALLET_PREFIX "sui:"

enum { RT_INPUT_MARK = 1, RT_INPUT_HEAD_BYTES = 5 };

/* What an update has before an input, in its lowest bytes. */
static inline uint64_t rt_input_head(uint32_t meant_tick)
{
    return (uint64_t)meant_tick << 8 | RT_INPUT_MARK;
}

typedef struct rt_entry {
    rt_entry_kind kind;
    rt_seat seat;
    uint32_t tick;
    rt_bytes body;
} rt_entry;

/* The body follows as a blob. */
static inline void rt_write_entry_head(rt_writer *out, const rt_entry *entry)
{
    rt_write_bits(out, entry->kind, 8);
    rt_write_varint(out, (uint32_t)(entry->seat + 1));
    rt_write_varint(out, entry->tick);
}

/* False at the end, or once the reader has failed. */
static inline bool rt_read_entry(rt_reader *in, rt_entry *entry)
{
    if (rt_bits_left(in) == 0)
        return false;
    entry->kind = (rt_entry_kind)rt_read_bounded(in, RT_ENTRY_KINDS - 1);
    entry->seat = (rt_seat)rt_read_bounded(in, 2 * RT_MAX_SEATS) - 1;
    entry->tick = rt_read_bounded(in, UINT32_MAX);
    entry->body = rt_read_blob(in);
    return rt_reader_ok(in);
}

#endif
