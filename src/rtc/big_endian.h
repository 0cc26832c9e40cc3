/* Numbers as the Internet's protocols write them. */
#ifndef RT_RTC_BIG_ENDIAN_H
#define RT_RTC_BIG_ENDIAN_H

#include "base/bits.h"

/* `bits` is a multiple of 8, from 8 to RT_MAX_BITS_AT_ONCE. */
static inline uint64_t rt_read_big_endian(rt_reader *in, unsigned bits)
{
    return __builtin_bswap64(rt_read_bits(in, bits)) >> (64 - bits);
}

static inline void rt_write_big_endian(rt_writer *out, uint64_t value, unsigned bits)
{
    rt_write_bits(out, __builtin_bswap64(value << (64 - bits)), bits);
}

static inline void rt_put_big_endian(uint8_t *at, uint64_t value, unsigned bits)
{
    uint64_t swapped = __builtin_bswap64(value << (64 - bits));
    memcpy(at, &swapped, bits / 8);
}

#endif
