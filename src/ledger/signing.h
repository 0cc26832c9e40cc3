/* The ledger's one hash (BLAKE2b-256), one signature (Ed25519 of a hash), and one text for bytes
 * (URL-safe base64 without padding). */
#ifndef RT_LEDGER_SIGNING_H
#define RT_LEDGER_SIGNING_H

#include "base/bits.h"
#include "base/memory.h"

#include <roomtick/common.h>

enum { RT_HASH_BYTES = 32, RT_SEED_BYTES = 32, RT_PUBLIC_KEY_BYTES = 32, RT_SIGNATURE_BYTES = 64 };

/* As libsodium lays out a secret key. */
typedef struct rt_signing_key {
    uint8_t seed[RT_SEED_BYTES], public_key[RT_PUBLIC_KEY_BYTES];
} rt_signing_key;

/* A NULL seed is drawn at random. */
void rt_signing_key_init(rt_signing_key *key, const uint8_t *seed);
void rt_sign_hash(const rt_signing_key *key, const uint8_t hash[RT_HASH_BYTES],
                  uint8_t signature[RT_SIGNATURE_BYTES]);
bool rt_has_signed(const uint8_t public_key[RT_PUBLIC_KEY_BYTES], const uint8_t hash[RT_HASH_BYTES],
                   const uint8_t signature[RT_SIGNATURE_BYTES]);

/* Of several rt_bytes, joined. `hash` may be one of them. */
#define RT_HASH_PARTS(hash, ...)                           \
    rt_hash_parts((hash), (const rt_bytes[]){__VA_ARGS__}, \
                  sizeof((const rt_bytes[]){__VA_ARGS__}) / sizeof(rt_bytes))
void rt_hash_parts(uint8_t hash[RT_HASH_BYTES], const rt_bytes *parts, size_t count);

/* With its zero. */
#define RT_BASE64_BYTES(size) (((size)*4 + 2) / 3 + 1)
/* Gives `text` back. */
char *rt_to_base64(rt_bytes bytes, char *text);
/* False unless it holds just so many bytes. */
bool rt_from_base64(rt_bytes text, void *bytes, size_t size);
/* Replaces what `out` holds. */
bool rt_decode_base64(rt_bytes text, rt_writer *out);

#endif
