#include "ledger/signing.h"

#include <sodium.h>

enum { BASE64 = sodium_base64_VARIANT_URLSAFE_NO_PADDING };

_Static_assert(sizeof(rt_signing_key) == crypto_sign_SECRETKEYBYTES, "it is given to libsodium");

void rt_signing_key_init(rt_signing_key *key, const uint8_t *seed)
{
    uint8_t public_key[RT_PUBLIC_KEY_BYTES];
    RT_ASSERT(sodium_init() >= 0, "give libsodium a source of random numbers");
    if (seed)
        crypto_sign_seed_keypair(public_key, (uint8_t *)key, seed);
    else
        crypto_sign_keypair(public_key, (uint8_t *)key);
}

void rt_sign_hash(const rt_signing_key *key, const uint8_t hash[RT_HASH_BYTES],
                  uint8_t signature[RT_SIGNATURE_BYTES])
{
    crypto_sign_detached(signature, NULL, hash, RT_HASH_BYTES, (const uint8_t *)key);
}

bool rt_has_signed(const uint8_t public_key[RT_PUBLIC_KEY_BYTES], const uint8_t hash[RT_HASH_BYTES],
                   const uint8_t signature[RT_SIGNATURE_BYTES])
{
    return crypto_sign_verify_detached(signature, hash, RT_HASH_BYTES, public_key) == 0;
}

void rt_hash_parts(uint8_t hash[RT_HASH_BYTES], const rt_bytes *parts, size_t count)
{
    crypto_generichash_state state;
    crypto_generichash_init(&state, NULL, 0, RT_HASH_BYTES);
    for (size_t i = 0; i < count; i++)
        crypto_generichash_update(&state, parts[i].data, parts[i].size);
    crypto_generichash_final(&state, hash, RT_HASH_BYTES);
}

char *rt_to_base64(rt_bytes bytes, char *text)
{
    return sodium_bin2base64(text, RT_BASE64_BYTES(bytes.size), bytes.data, bytes.size, BASE64);
}

bool rt_from_base64(rt_bytes text, void *bytes, size_t size)
{
    return text.size == RT_BASE64_BYTES(size) - 1 &&
           sodium_base642bin(bytes, size, (const char *)text.data, text.size, NULL, NULL, NULL,
                             BASE64) == 0;
}

bool rt_decode_base64(rt_bytes text, rt_writer *out)
{
    size_t size = text.size * 3 / 4;
    out->bits = 0;
    rt_writer_reserve(out, size);
    out->bits = size * 8;
    return rt_from_base64(text, out->data, size);
}
