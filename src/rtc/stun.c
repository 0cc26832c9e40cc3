#include "rtc/stun.h"

#include "base/memory.h"
#include "rtc/big_endian.h"

#include <netinet/in.h>
#include <openssl/crypto.h>
#include <openssl/hmac.h>

enum {
    BINDING_REQUEST = 0x0001,
    BINDING_SUCCESS = 0x0101,
    MAGIC_COOKIE = 0x2112a442,
    FINGERPRINT_MASK = 0x5354554e,
    FIRST_OPTIONAL_ATTRIBUTE = 0x8000,
    ATTRIBUTE_HEAD_BYTES = 4,
    DIGEST_BYTES = 20,
    FINGERPRINT_BYTES = 4,
};

static uint32_t fingerprint_of(rt_bytes bytes)
{
    uint32_t crc = UINT32_MAX;
    for (size_t i = 0; i < bytes.size; i++) {
        crc ^= bytes.data[i];
        for (int bit = 0; bit < 8; bit++)
            crc = crc >> 1 ^ (crc & 1 ? 0xedb88320 : 0);
    }
    return ~crc ^ FINGERPRINT_MASK;
}

/* As it will be once an attribute with `value_bytes` follows the first `size` bytes. */
static void set_size(uint8_t *message, size_t size, size_t value_bytes)
{
    rt_put_big_endian(message + 2, size - RT_STUN_HEADER_BYTES + ATTRIBUTE_HEAD_BYTES + value_bytes,
                      16);
}

static bool digest_of(rt_bytes signed_part, rt_bytes password, uint8_t digest[DIGEST_BYTES])
{
    uint8_t copy[RT_MAX_STUN_BYTES];
    memcpy(copy, signed_part.data, signed_part.size);
    set_size(copy, signed_part.size, DIGEST_BYTES);
    return HMAC(EVP_sha1(), password.data, (int)password.size, copy, signed_part.size, digest,
                NULL);
}

bool rt_stun_read_request(rt_bytes packet, rt_stun_request *request)
{
    *request = (rt_stun_request){0};
    rt_reader in = rt_reader_of(packet);
    rt_reader_require(&in, packet.size <= RT_MAX_STUN_BYTES);
    rt_reader_require(&in, rt_read_big_endian(&in, 16) == BINDING_REQUEST);
    rt_reader_require(&in, rt_read_big_endian(&in, 16) + RT_STUN_HEADER_BYTES == packet.size);
    rt_reader_require(&in, rt_read_big_endian(&in, 32) == MAGIC_COOKIE);
    rt_read_span(&in, 12);
    while (rt_bits_left(&in) > 0) {
        rt_bytes before = {packet.data, in.at_bit / 8};
        uint64_t type = rt_read_big_endian(&in, 16);
        rt_bytes value = rt_read_span(&in, rt_read_big_endian(&in, 16));
        rt_read_span(&in, -value.size % 4);
        if (type == RT_STUN_FINGERPRINT) {
            rt_reader sum = rt_reader_of(value);
            return rt_reader_done(&in) && request->username.data && request->signed_part.data &&
                   rt_read_big_endian(&sum, 32) == fingerprint_of(before) && rt_reader_done(&sum);
        }
        if (request->signed_part.data)
            continue; /* anyone could have added it */
        if (type == RT_STUN_MESSAGE_INTEGRITY && value.size == DIGEST_BYTES)
            request->signed_part = before;
        else if (type == RT_STUN_USERNAME)
            request->username = request->username.data ? request->username : value;
        else
            rt_reader_require(&in, type >= FIRST_OPTIONAL_ATTRIBUTE || type == RT_STUN_PRIORITY ||
                                       type == RT_STUN_USE_CANDIDATE);
    }
    return false;
}

bool rt_stun_is_signed(const rt_stun_request *request, rt_bytes password)
{
    rt_bytes part = request->signed_part;
    uint8_t digest[DIGEST_BYTES];
    return digest_of(part, password, digest) &&
           CRYPTO_memcmp(digest, part.data + part.size + ATTRIBUTE_HEAD_BYTES, sizeof digest) == 0;
}

void rt_stun_write_attribute(rt_writer *out, rt_stun_attribute type, rt_bytes value)
{
    rt_write_big_endian(out, (uint64_t)type << 16 | value.size, 32);
    rt_write_bytes(out, value.data, value.size);
    rt_write_bits(out, 0, -value.size % 4 * 8);
}

void rt_stun_sign(rt_writer *out, rt_bytes password)
{
    uint8_t digest[DIGEST_BYTES] = {0};
    digest_of(rt_written(out), password, digest);
    rt_stun_write_attribute(out, RT_STUN_MESSAGE_INTEGRITY, RT_BYTES_OF(digest));
    uint8_t sum[FINGERPRINT_BYTES];
    set_size(out->data, out->bits / 8, sizeof sum);
    rt_put_big_endian(sum, fingerprint_of(rt_written(out)), 32);
    rt_stun_write_attribute(out, RT_STUN_FINGERPRINT, RT_BYTES_OF(sum));
}

void rt_stun_write_response(rt_writer *out, const rt_stun_request *request, const void *remote,
                            rt_bytes password)
{
    const struct sockaddr_in *four = remote;
    const struct sockaddr_in6 *six = remote;
    bool is_six = four->sin_family == AF_INET6;
    const uint8_t *mask = request->signed_part.data + 4; /* the cookie and the transaction */
    const uint8_t *port = (const uint8_t *)&four->sin_port;
    const uint8_t *host = is_six ? six->sin6_addr.s6_addr : (const uint8_t *)&four->sin_addr;
    size_t host_bytes = is_six ? 16 : 4;
    uint8_t mapped[20] = {0, is_six ? 2 : 1, port[0] ^ mask[0], port[1] ^ mask[1]};
    for (size_t i = 0; i < host_bytes; i++)
        mapped[4 + i] = host[i] ^ mask[i];

    out->bits = 0;
    rt_write_big_endian(out, BINDING_SUCCESS << 16, 32);
    rt_write_bytes(out, mask, RT_STUN_HEADER_BYTES - 4);
    rt_stun_write_attribute(out, RT_STUN_XOR_MAPPED_ADDRESS, (rt_bytes){mapped, 4 + host_bytes});
    rt_stun_sign(out, password);
}
