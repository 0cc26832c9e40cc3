#include "replay/format.h"

#include "base/memory.h"
#include "base/random.h"

enum {
    MAGIC_BYTES = 8,
    PACKING_LEVEL = 3,
    /* The best that zstd can do is 128 KiB of one byte in four. */
    MOST_PACKING = 1 << 15,
};

static const char magic[] = "RTREPLAY";

typedef struct block_head {
    uint32_t size, frame_check, own_check;
} block_head;

void rt_part_write(rt_writer *out, const rt_part *part)
{
    rt_write_bits(out, part->kind, 8);
    if (part->kind == RT_PART_CODE)
        rt_write_u64(out, part->room);
    if (part->kind == RT_PART_MARK) {
        rt_write_varint(out, part->ticks);
        rt_write_varint(out, part->ms);
    }
    if (part->kind == RT_PART_CODE || part->kind == RT_PART_MARK)
        rt_write_u64(out, part->hash);
    if (part->kind < RT_PART_MARK)
        rt_write_blob(out, part->bytes);
}

rt_part rt_part_read(rt_reader *in)
{
    rt_part part = {.kind = (rt_part_kind)rt_read_bits(in, 8)};
    rt_reader_require(in, part.kind >= RT_PART_CODE && part.kind <= RT_PART_FAULT);
    if (part.kind == RT_PART_CODE)
        part.room = rt_read_u64(in);
    if (part.kind == RT_PART_MARK) {
        part.ticks = rt_read_bounded(in, UINT32_MAX);
        part.ms = rt_read_varint(in);
    }
    if (part.kind == RT_PART_CODE || part.kind == RT_PART_MARK)
        part.hash = rt_read_u64(in);
    if (part.kind < RT_PART_MARK)
        part.bytes = rt_read_blob(in);
    return part;
}

static uint32_t own_check_of(const block_head *head, uint64_t offset)
{
    return (uint32_t)rt_hash(offset,
                             (rt_bytes){(const uint8_t *)head, offsetof(block_head, own_check)});
}

void rt_block_write(rt_writer *out, ZSTD_CCtx *packer, uint64_t offset, rt_bytes parts)
{
    if (offset == 0) {
        rt_write_bytes(out, magic, MAGIC_BYTES);
        rt_write_bits(out, RT_REPLAY_VERSION, 32);
        offset = RT_REPLAY_HEAD_BYTES;
    }
    size_t room = ZSTD_compressBound(parts.size);
    rt_writer_reserve(out, sizeof(block_head) + room);
    uint8_t *start = out->data + out->bits / 8, *frame = start + sizeof(block_head);
    size_t size = ZSTD_compressCCtx(packer, frame, room, parts.data, parts.size, PACKING_LEVEL);
    RT_ASSERT(!ZSTD_isError(size), "out of memory");
    block_head head = {(uint32_t)size, (uint32_t)rt_hash(0, (rt_bytes){frame, size}), 0};
    head.own_check = own_check_of(&head, offset);
    memcpy(start, &head, sizeof head);
    out->bits += 8 * (sizeof head + size);
}

rt_block_state rt_block_read_head(rt_bytes file, uint32_t *version)
{
    *version = 0;
    if (file.size > 0 && memcmp(file.data, magic, RT_MIN(file.size, MAGIC_BYTES)) != 0)
        return RT_BLOCK_DAMAGED;
    if (file.size < RT_REPLAY_HEAD_BYTES)
        return RT_BLOCK_CUT;
    memcpy(version, file.data + MAGIC_BYTES, sizeof *version);
    return *version == RT_REPLAY_VERSION ? RT_BLOCK_WHOLE : RT_BLOCK_DAMAGED;
}

/* When the power fails, a file may keep a length whose bytes were never written. */
static bool is_blank(rt_bytes file, size_t offset)
{
    while (offset < file.size && file.data[offset] == 0)
        offset++;
    return offset == file.size;
}

rt_block_state rt_block_read(rt_bytes file, size_t *offset, ZSTD_DCtx *unpacker, rt_writer *parts)
{
    block_head head;
    size_t left = file.size - *offset;
    parts->bits = 0;
    if (left < sizeof head || is_blank(file, *offset))
        return RT_BLOCK_CUT;
    memcpy(&head, file.data + *offset, sizeof head);
    if (head.own_check != own_check_of(&head, *offset))
        return RT_BLOCK_DAMAGED;
    if (head.size > left - sizeof head)
        return RT_BLOCK_CUT;
    rt_bytes frame = {file.data + *offset + sizeof head, head.size};
    unsigned long long size = ZSTD_getFrameContentSize(frame.data, frame.size);
    if (head.frame_check != (uint32_t)rt_hash(0, frame) || size > RT_MAX_BLOCK_BYTES ||
        size / MOST_PACKING > frame.size)
        return RT_BLOCK_DAMAGED;
    rt_writer_reserve(parts, size);
    if (ZSTD_decompressDCtx(unpacker, parts->data, size, frame.data, frame.size) != size)
        return RT_BLOCK_DAMAGED;
    parts->bits = 8 * size;
    *offset += sizeof head + frame.size;
    return RT_BLOCK_WHOLE;
}
