/* A replay file.
 *
 *   8 bytes  "RTREPLAY"
 *   u32      format version, 1
 *   then blocks:
 *     u32    the size of its frame
 *     u32    rt_hash(0, the frame), its low half
 *     u32    rt_hash(the block's offset in the file, those 8 bytes), its low half
 *            a zstd frame that states its content's size, and holds whole parts
 *
 * Each part is a byte for its kind, and then:
 *   1 CODE      u64 room, u64 the library's hash, blob schema; a KEYFRAME follows
 *   2 KEYFRAME  blob checkpoint
 *   3 EVENTS    blob journal
 *   4 MARK      varint ticks and varint ms since the last MARK or KEYFRAME, u64 the room's hash
 *   5 END       the recording is whole; if the room is opened again, a CODE follows
 *   6 FAULT     as END, and the last event is one that crashed or hung the rules
 *
 * A block's size has a check of its own, so a file that ends early can be told from a damaged one.
 */
#ifndef RT_REPLAY_FORMAT_H
#define RT_REPLAY_FORMAT_H

#include "base/bits.h"

#include <zstd.h>

enum {
    RT_REPLAY_VERSION = 1,
    RT_REPLAY_HEAD_BYTES = 12,
    RT_MAX_BLOCK_BYTES = 1 << 30, /* unpacked */
};
#define RT_MAX_REPLAY_BYTES ((size_t)1 << 31)

typedef enum rt_part_kind {
    RT_PART_CODE = 1,
    RT_PART_KEYFRAME,
    RT_PART_EVENTS,
    RT_PART_MARK,
    RT_PART_END,
    RT_PART_FAULT,
} rt_part_kind;

typedef struct rt_part {
    rt_part_kind kind;
    uint32_t ticks;
    uint64_t room, hash, ms;
    rt_bytes bytes;
} rt_part;

void rt_part_write(rt_writer *out, const rt_part *part);
/* The part borrows from the reader. */
rt_part rt_part_read(rt_reader *in);

/* Appends a block that will stand at `offset` in its file. At 0, the file's head comes first. */
void rt_block_write(rt_writer *out, ZSTD_CCtx *packer, uint64_t offset, rt_bytes parts);

typedef enum rt_block_state { RT_BLOCK_WHOLE, RT_BLOCK_CUT, RT_BLOCK_DAMAGED } rt_block_state;

/* Checks the file's head. `version` is 0 unless it is that of a replay, of whatever version. */
rt_block_state rt_block_read_head(rt_bytes file, uint32_t *version);
/* Unpacks the block at `*offset` into `parts`; if it is whole, moves `*offset` past it. */
rt_block_state rt_block_read(rt_bytes file, size_t *offset, ZSTD_DCtx *unpacker, rt_writer *parts);

#endif
