#include "base/bits.h"

#include "base/memory.h"
#include "base/text.h"

void rt_writer_reserve(rt_writer *out, size_t more_bytes)
{
    /* The spare bytes let every write, and every read by rt_write_copy, be one whole word. */
    size_t needed = out->bits / 8 + more_bytes + 16;
    if (needed <= out->capacity)
        return;
    size_t capacity = RT_MAX(needed + 48, out->capacity * 2);
    out->data = rt_reallocate(out->data, capacity);
    memset(out->data + out->capacity, 0, capacity - out->capacity);
    out->capacity = capacity;
}

void rt_write_u64(rt_writer *out, uint64_t value)
{
    rt_write_bytes(out, &value, sizeof value);
}

void rt_write_varint(rt_writer *out, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        rt_write_bits(out, (value & 0x7f) | 0x80, 8);
    rt_write_bits(out, value, 8);
}

void rt_write_bytes(rt_writer *out, const void *bytes, size_t size)
{
    if (size == 0)
        return;
    rt_writer_reserve(out, size);
    if (out->bits % 8 == 0) {
        memcpy(out->data + out->bits / 8, bytes, size);
        out->bits += size * 8;
        return;
    }
    rt_write_copy(out, &(rt_writer){.data = (uint8_t *)bytes, .capacity = size}, 0, size * 8);
}

void rt_write_blob(rt_writer *out, rt_bytes blob)
{
    rt_write_varint(out, blob.size);
    rt_write_bytes(out, blob.data, blob.size);
}

/* At least 56 bits from `at_bit` on, with zeros past the end. */
static uint64_t peek(const uint8_t *data, size_t size, size_t at_bit)
{
    size_t at = at_bit / 8;
    uint64_t word = 0;
    if (at + 8 <= size)
        memcpy(&word, data + at, 8);
    else
        for (size_t i = at; i < size; i++)
            word |= (uint64_t)data[i] << (i - at) * 8;
    return word >> at_bit % 8;
}

static uint64_t low_bits(uint64_t word, unsigned count)
{
    return word & (((uint64_t)1 << count) - 1);
}

void rt_write_copy(rt_writer *out, const rt_writer *from, size_t first, size_t count)
{
    while (count > 0) {
        unsigned taken = (unsigned)RT_MIN(count, RT_MAX_BITS_AT_ONCE);
        rt_write_bits(out, low_bits(peek(from->data, from->capacity, first), taken), taken);
        first += taken;
        count -= taken;
    }
}

uint64_t rt_read_bits(rt_reader *in, unsigned count)
{
    if (!rt_reader_require(in, count <= rt_bits_left(in)))
        return 0;
    uint64_t word = peek(in->data, in->size, in->at_bit);
    in->at_bit += count;
    return low_bits(word, count);
}

bool rt_read_flag(rt_reader *in)
{
    return rt_read_bits(in, 1);
}

uint32_t rt_read_golomb(rt_reader *in, unsigned order)
{
    uint64_t ahead = peek(in->data, in->size, in->at_bit);
    unsigned zeros = ahead ? (unsigned)__builtin_ctzll(ahead) : 64;
    if (!rt_reader_require(in, zeros + order <= 32))
        return 0;
    in->at_bit += zeros + 1;
    uint64_t shifted = (uint64_t)1 << (zeros + order) | rt_read_bits(in, zeros + order);
    uint64_t value = shifted - ((uint64_t)1 << order);
    return rt_reader_require(in, value <= UINT32_MAX) ? (uint32_t)value : 0;
}

int32_t rt_read_signed(rt_reader *in, unsigned order)
{
    uint32_t folded = rt_read_golomb(in, order);
    return (int32_t)(folded >> 1 ^ (folded & 1 ? UINT32_MAX : 0));
}

uint64_t rt_read_u64(rt_reader *in)
{
    uint64_t value;
    rt_read_bytes(in, &value, sizeof value);
    return value;
}

uint64_t rt_read_varint(rt_reader *in)
{
    uint64_t value = 0;
    for (unsigned shift = 0; rt_reader_require(in, shift < 64); shift += 7) {
        uint64_t byte = rt_read_bits(in, 8);
        value |= (byte & 0x7f) << shift;
        if (byte < 0x80)
            break;
    }
    return in->failed ? 0 : value;
}

uint32_t rt_read_bounded(rt_reader *in, uint32_t highest)
{
    uint64_t value = rt_read_varint(in);
    return rt_reader_require(in, value <= highest) ? (uint32_t)value : 0;
}

void rt_read_bytes(rt_reader *in, void *bytes, size_t size)
{
    if (size == 0)
        return;
    if (!rt_reader_require(in, size <= rt_bits_left(in) / 8)) {
        memset(bytes, 0, size);
    } else if (in->at_bit % 8 == 0) {
        memcpy(bytes, in->data + in->at_bit / 8, size);
        in->at_bit += size * 8;
    } else {
        for (size_t at = 0; at < size; at += 7) {
            size_t count = RT_MIN(size - at, 7);
            uint64_t word = rt_read_bits(in, (unsigned)count * 8);
            memcpy((uint8_t *)bytes + at, &word, count);
        }
    }
}

rt_bytes rt_read_span(rt_reader *in, size_t size)
{
    if (!rt_reader_require(in, in->at_bit % 8 == 0 && size <= rt_bits_left(in) / 8) || size == 0)
        return rt_bytes_of_text("");
    rt_bytes span = {in->data + in->at_bit / 8, size};
    in->at_bit += size * 8;
    return span;
}

rt_bytes rt_read_blob(rt_reader *in)
{
    return rt_read_span(in, rt_read_bounded(in, UINT32_MAX));
}

rt_bytes rt_read_rest(rt_reader *in)
{
    return rt_read_span(in, rt_bits_left(in) / 8);
}

void rt_read_text(rt_reader *in, char *text, size_t capacity)
{
    size_t size = rt_read_bounded(in, (uint32_t)capacity - 1);
    rt_read_bytes(in, text, size);
    text[rt_reader_require(in, rt_text_valid_bytes(text, size) == size) ? size : 0] = '\0';
}
