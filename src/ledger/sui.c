#include "ledger/sui.h"

#include "base/text.h"

#include <ctype.h>
#include <sodium.h>
#include <stdlib.h>
#include <strings.h>

#define SECRET_PREFIX "suiprivkey"

enum { ED25519 = 0, SECRET_GROUPS = 53, CHECK_GROUPS = 6 };

typedef struct serialised {
    uint8_t scheme, signature[RT_SIGNATURE_BYTES], public_key[RT_PUBLIC_KEY_BYTES];
} serialised;

void rt_sui_address(const uint8_t public_key[RT_PUBLIC_KEY_BYTES],
                    char address[RT_ADDRESS_TEXT_BYTES])
{
    uint8_t hash[RT_HASH_BYTES];
    RT_HASH_PARTS(hash, {&(uint8_t){ED25519}, 1}, {public_key, RT_PUBLIC_KEY_BYTES});
    address[0] = '0';
    address[1] = 'x';
    sodium_bin2hex(address + 2, RT_ADDRESS_TEXT_BYTES - 2, hash, sizeof hash);
}

bool rt_sui_read_address(rt_bytes text, char address[RT_ADDRESS_TEXT_BYTES])
{
    if (text.size != RT_ADDRESS_TEXT_BYTES - 1)
        return false;
    for (size_t i = 0; i < text.size; i++)
        address[i] = (char)tolower(text.data[i]);
    address[text.size] = '\0';
    return strncmp(address, "0x", 2) == 0 &&
           strspn(address + 2, "0123456789abcdef") == text.size - 2;
}

static void digest_message(rt_bytes message, uint8_t digest[RT_HASH_BYTES])
{
    enum { PERSONAL_MESSAGE_INTENT = 3 };
    rt_writer head = {0};
    rt_write_bits(&head, PERSONAL_MESSAGE_INTENT, 24);
    rt_write_varint(&head, message.size);
    RT_HASH_PARTS(digest, rt_written(&head), message);
    free(head.data);
}

void rt_sui_sign(const rt_signing_key *wallet, rt_bytes message,
                 char signature[RT_SUI_SIGNATURE_TEXT_BYTES])
{
    uint8_t digest[RT_HASH_BYTES];
    serialised made = {.scheme = ED25519};
    digest_message(message, digest);
    rt_sign_hash(wallet, digest, made.signature);
    memcpy(made.public_key, wallet->public_key, sizeof made.public_key);
    sodium_bin2base64(signature, RT_SUI_SIGNATURE_TEXT_BYTES, (const uint8_t *)&made, sizeof made,
                      sodium_base64_VARIANT_ORIGINAL);
}

rt_sui_verdict rt_sui_verify(const char *address, rt_bytes message, rt_bytes signature)
{
    serialised given;
    size_t size = 0;
    if (signature.size != RT_SUI_SIGNATURE_TEXT_BYTES - 1 ||
        sodium_base642bin((uint8_t *)&given, sizeof given, (const char *)signature.data,
                          signature.size, NULL, &size, NULL, sodium_base64_VARIANT_ORIGINAL) != 0 ||
        size != sizeof given || given.scheme != ED25519)
        return RT_SUI_UNREADABLE;
    uint8_t digest[RT_HASH_BYTES];
    digest_message(message, digest);
    if (!rt_has_signed(given.public_key, digest, given.signature))
        return RT_SUI_WRONG_SIGNATURE;
    char signer[RT_ADDRESS_TEXT_BYTES];
    rt_sui_address(given.public_key, signer);
    return strcmp(signer, address) == 0 ? RT_SUI_GOOD : RT_SUI_WRONG_ADDRESS;
}

/* One step of BIP-173's checksum. */
static uint32_t check_group(uint32_t check, uint32_t group)
{
    static const uint32_t generators[] = {0x3b6a57b2, 0x26508e6d, 0x1ea119fa, 0x3d4233dd,
                                          0x2a1462b3};
    uint32_t next = (check & 0x1ffffff) << 5 ^ group;
    for (size_t i = 0; i < RT_LENGTH(generators); i++)
        next ^= check >> (25 + i) & 1 ? generators[i] : 0;
    return next;
}

static uint32_t check_prefix(void)
{
    uint32_t check = 1;
    for (size_t i = 0; i < sizeof SECRET_PREFIX; i++)
        check = check_group(check, (uint8_t)SECRET_PREFIX[i] >> 5);
    for (const char *letter = SECRET_PREFIX; *letter; letter++)
        check = check_group(check, *letter & 31);
    return check;
}

static bool decode_groups(const char *text, uint8_t bytes[1 + RT_SEED_BYTES])
{
    static const char alphabet[] = "qpzry9x8gf2tvdw0s3jn54khce6mua7l";
    uint32_t check = check_prefix(), held = 0, held_bits = 0;
    for (size_t i = 0; i < SECRET_GROUPS + CHECK_GROUPS; i++) {
        const char *found = memchr(alphabet, tolower((uint8_t)text[i]), sizeof alphabet - 1);
        if (!found)
            return false;
        check = check_group(check, (uint32_t)(found - alphabet));
        held = held << 5 | (uint32_t)(found - alphabet);
        held_bits += 5;
        if (i < SECRET_GROUPS && held_bits >= 8) {
            held_bits -= 8;
            *bytes++ = (uint8_t)(held >> held_bits);
        }
    }
    return check == 1;
}

rt_result rt_sui_read_secret(const char *text, rt_signing_key *wallet, rt_error *error)
{
    rt_bytes secret = rt_text_trimmed(rt_bytes_of_text(text));
    text = (const char *)secret.data;
    if (strncasecmp(text, SECRET_PREFIX "1", sizeof SECRET_PREFIX) != 0)
        return rt_fail(error, RT_ERROR_INVALID,
                       "a wallet's secret starts with " SECRET_PREFIX
                       "1; export one from the wallet");
    uint8_t bytes[1 + RT_SEED_BYTES];
    const char *fault = NULL;
    if (secret.size != sizeof SECRET_PREFIX + SECRET_GROUPS + CHECK_GROUPS ||
        !decode_groups(text + sizeof SECRET_PREFIX, bytes))
        fault = "the wallet's secret is mistyped; copy it again";
    else if (bytes[0] != ED25519)
        fault = "the wallet's key is not an Ed25519 one";
    else
        rt_signing_key_init(wallet, bytes + 1);
    sodium_memzero(bytes, sizeof bytes);
    return fault ? rt_fail(error, RT_ERROR_INVALID, "%s", fault) : RT_OK;
}
