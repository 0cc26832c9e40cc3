#include "lobby/token.h"

#include "base/text.h"

#include <jansson.h>
#include <jwt.h>
#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

#define BASE64_URL sodium_base64_VARIANT_URLSAFE_NO_PADDING
#define PEM_START "-----BEGIN PUBLIC KEY-----"
#define PEM_END "-----END PUBLIC KEY-----"
#define USER_PREFIX "user:"
#define WHITE_SPACE " \t\r\n"

enum {
    GUEST_BYTES = RT_GUEST_RANDOM_BYTES + RT_TAG_BYTES,
    MIN_SECRET_BYTES = 32,
    MIN_DISTINCT_BYTES = 8,
    MAX_KEY_BYTES = 4096,
    PEM_LINE_BYTES = 48, /* before base64 */
};

void rt_guest_mint(const uint8_t key[RT_KEY_BYTES], const uint8_t *random,
                   char secret[RT_GUEST_SECRET_BYTES + 1], rt_identity *identity)
{
    uint8_t bytes[GUEST_BYTES], id[16];
    if (random)
        memcpy(bytes, random, RT_GUEST_RANDOM_BYTES);
    else
        randombytes_buf(bytes, RT_GUEST_RANDOM_BYTES);
    rt_sign(key, 'G', (rt_bytes){bytes, RT_GUEST_RANDOM_BYTES}, bytes + RT_GUEST_RANDOM_BYTES);
    sodium_bin2base64(secret, RT_GUEST_SECRET_BYTES + 1, bytes, sizeof bytes, BASE64_URL);
    /* Without the key, so that a secret signed afresh by another key names the same guest. */
    crypto_generichash(id, sizeof id, bytes, RT_GUEST_RANDOM_BYTES, NULL, 0);
    *identity = (rt_identity){.player = "guest:"};
    sodium_bin2hex(identity->player + strlen(identity->player), sizeof id * 2 + 1, id, sizeof id);
}

bool rt_guest_verify(const uint8_t key[RT_KEY_BYTES], rt_bytes secret, rt_identity *identity)
{
    uint8_t bytes[GUEST_BYTES];
    char expected[RT_GUEST_SECRET_BYTES + 1];
    rt_identity claimed;
    if (secret.size != RT_GUEST_SECRET_BYTES ||
        sodium_base642bin(bytes, sizeof bytes, (const char *)secret.data, secret.size, NULL, NULL,
                          NULL, BASE64_URL) != 0)
        return false;
    rt_guest_mint(key, bytes, expected, &claimed);
    if (sodium_memcmp(expected, secret.data, secret.size) != 0)
        return false;
    *identity = claimed;
    return true;
}

struct rt_jwt_verifier {
    rt_writer key;
    jwt_alg_t first_algorithm, last_algorithm;
    char *audience, *issuer;
};

static bool starts_with(rt_bytes bytes, const char *start, size_t size)
{
    return bytes.size >= size && memcmp(bytes.data, start, size) == 0;
}

static const char *find(rt_bytes bytes, const char *text)
{
    return bytes.size ? memmem(bytes.data, bytes.size, text, strlen(text)) : NULL;
}

static const char *use_secret(rt_jwt_verifier *verifier, rt_bytes secret)
{
    if (find(secret, "-----BEGIN") || find(secret, "\"kty\"") || starts_with(secret, "ssh-", 4))
        return "the JWT secret is a key file; give its public key, as PEM, in place of a secret";
    bool seen[256] = {0};
    int distinct = 0;
    for (size_t i = 0; i < secret.size; i++) {
        distinct += !seen[secret.data[i]];
        seen[secret.data[i]] = true;
    }
    if (secret.size < MIN_SECRET_BYTES || distinct < MIN_DISTINCT_BYTES)
        return "the JWT secret could be guessed; use at least 32 random bytes, such as those of "
               "`openssl rand -hex 32`";
    rt_write_bytes(&verifier->key, secret.data, secret.size);
    verifier->first_algorithm = JWT_ALG_HS256;
    verifier->last_algorithm = JWT_ALG_HS512;
    return NULL;
}

/* Steps into a DER value with this tag, and gives its length. */
static size_t enter(rt_reader *in, unsigned tag)
{
    rt_reader_require(in, rt_read_bits(in, 8) == tag);
    size_t length = rt_read_bits(in, 8);
    if (length >= 0x80) {
        size_t count = length - 0x80;
        for (length = 0; count > 0 && rt_reader_require(in, count <= 2); count--)
            length = length << 8 | rt_read_bits(in, 8);
    }
    return rt_reader_require(in, length <= rt_bits_left(in) / 8) ? length : 0;
}

#define OID(literal) (literal), sizeof(literal) - 1
#define RSA_OID "\x06\x09\x2a\x86\x48\x86\xf7\x0d\x01\x01\x01"
#define EC_OID "\x06\x07\x2a\x86\x48\xce\x3d\x02\x01"

/* libjwt looks at a key only when a token comes, and then cannot tell a bad key from a bad token.
 * So the kind and the size are read here, from the SubjectPublicKeyInfo of RFC 5280. */
static const char *pin_algorithms(rt_jwt_verifier *verifier, rt_bytes der)
{
    enum { INTEGER = 2, BIT_STRING = 3, SEQUENCE = 0x30 };
    static const struct {
        const char *oid;
        size_t oid_bytes, coordinate_bytes;
        jwt_alg_t algorithm;
    } curves[] = {
        {OID(EC_OID "\x06\x08\x2a\x86\x48\xce\x3d\x03\x01\x07"), 32, JWT_ALG_ES256},
        {OID(EC_OID "\x06\x05\x2b\x81\x04\x00\x22"), 48, JWT_ALG_ES384},
        {OID(EC_OID "\x06\x05\x2b\x81\x04\x00\x23"), 66, JWT_ALG_ES512},
    };
    rt_reader in = rt_reader_of(der);
    enter(&in, SEQUENCE);
    rt_bytes kind = rt_read_span(&in, enter(&in, SEQUENCE));
    size_t key_bytes = enter(&in, BIT_STRING);
    if (!rt_reader_require(&in, rt_read_bits(&in, 8) == 0))
        return "the JWT public key is damaged; copy it again";
    if (starts_with(kind, OID(RSA_OID))) {
        enter(&in, SEQUENCE);
        size_t modulus_bytes = enter(&in, INTEGER); /* with a zero byte for its sign */
        verifier->first_algorithm = JWT_ALG_RS256;
        verifier->last_algorithm = JWT_ALG_RS512;
        return modulus_bytes > 2048 / 8 && modulus_bytes <= 8192 / 8 + 1
                   ? NULL
                   : "the JWT public key must have 2,048 to 8,192 bits";
    }
    for (size_t i = 0; i < RT_LENGTH(curves); i++)
        if (starts_with(kind, curves[i].oid, curves[i].oid_bytes) &&
            key_bytes >= 2 + curves[i].coordinate_bytes) {
            verifier->first_algorithm = verifier->last_algorithm = curves[i].algorithm;
            return NULL;
        }
    return "the JWT public key must be RSA, or on the curve P-256, P-384 or P-521";
}

static void write_line(rt_writer *out, const char *line)
{
    rt_write_bytes(out, line, strlen(line));
    rt_write_bits(out, '\n', 8);
}

static const char *use_public_key(rt_jwt_verifier *verifier, rt_bytes file)
{
    if (find(file, "PRIVATE KEY-----"))
        return "the JWT public key is a private key; take its public half with "
               "`openssl pkey -pubout -in FILE`";
    if (find(file, "BEGIN CERTIFICATE"))
        return "the JWT public key is a certificate; take its key with "
               "`openssl x509 -pubkey -noout -in FILE`";
    if (find(file, "BEGIN RSA PUBLIC KEY"))
        return "the JWT public key is in the older RSA form; convert it with "
               "`openssl rsa -RSAPublicKey_in -pubout -in FILE`";
    const char *start = find(file, PEM_START), *end = find(file, PEM_END);
    if (!start || !end || end < start + strlen(PEM_START))
        return "the JWT public key must lie between the lines " PEM_START " and " PEM_END;
    if (find((rt_bytes){(const uint8_t *)end, file.data + file.size - (const uint8_t *)end},
             PEM_START))
        return "the JWT public key's file holds several keys; keep one";
    start += strlen(PEM_START);
    uint8_t der[MAX_KEY_BYTES];
    size_t size = 0;
    if (sodium_base642bin(der, sizeof der, start, end - start, WHITE_SPACE, &size, NULL,
                          sodium_base64_VARIANT_ORIGINAL) != 0)
        size = 0;

    /* Written out afresh, since OpenSSL is stricter about layout than people are. */
    write_line(&verifier->key, PEM_START);
    for (size_t at = 0; at < size; at += PEM_LINE_BYTES) {
        char line[PEM_LINE_BYTES / 3 * 4 + 1];
        write_line(&verifier->key,
                   sodium_bin2base64(line, sizeof line, der + at, RT_MIN(size - at, PEM_LINE_BYTES),
                                     sodium_base64_VARIANT_ORIGINAL));
    }
    write_line(&verifier->key, PEM_END);
    return pin_algorithms(verifier, (rt_bytes){der, size});
}

static const char *configure(rt_jwt_verifier *verifier, const rt_jwt_desc *desc)
{
    if (!desc->audience || !desc->audience[0])
        return "JWTs need an audience: the value of `aud` in tokens that are meant for this server";
    verifier->audience = rt_duplicate(desc->audience, strlen(desc->audience));
    if (desc->issuer && desc->issuer[0])
        verifier->issuer = rt_duplicate(desc->issuer, strlen(desc->issuer));
    if (!desc->secret.size == !desc->public_key.size)
        return "JWTs need either a secret or a public key, and not both";
    rt_bytes key = rt_text_trimmed(desc->secret.size ? desc->secret : desc->public_key);
    if (key.size > MAX_KEY_BYTES)
        return "the JWT key is longer than 4,096 bytes; is it the right file?";
    if ((starts_with(key, "\xff\xfe", 2) || starts_with(key, "\xfe\xff", 2)) &&
        memchr(key.data, 0, key.size))
        return "the JWT key is saved as UTF-16; save it as UTF-8";
    return desc->secret.size ? use_secret(verifier, key) : use_public_key(verifier, key);
}

rt_jwt_verifier *rt_jwt_verifier_create(const rt_jwt_desc *desc, rt_error *error)
{
    rt_jwt_verifier *verifier = RT_NEW(rt_jwt_verifier, 1);
    const char *fault = configure(verifier, desc);
    if (!fault)
        return verifier;
    rt_fail(error, RT_ERROR_INVALID, "%s", fault);
    rt_jwt_verifier_destroy(verifier);
    return NULL;
}

void rt_jwt_verifier_destroy(rt_jwt_verifier *verifier)
{
    if (!verifier)
        return;
    if (verifier->key.data)
        sodium_memzero(verifier->key.data, verifier->key.capacity);
    free(verifier->key.data);
    free(verifier->audience);
    free(verifier->issuer);
    free(verifier);
}

/* One of a token's three parts, without the dot that follows the first two. */
typedef struct part {
    uint8_t data[RT_MAX_JWT_BYTES];
    size_t size;
} part;

/* libjwt's own decoder skips what is not base64, so a token would have many spellings. */
static bool read_part(const char **at, char end, part *decoded)
{
    size_t size = strcspn(*at, ".");
    bool good =
        (*at)[size] == end && sodium_base642bin(decoded->data, sizeof decoded->data, *at, size,
                                                NULL, &decoded->size, NULL, BASE64_URL) == 0;
    *at += size + ((*at)[size] == '.');
    return good;
}

static json_t *read_object(const char **at)
{
    part decoded;
    return read_part(at, '.', &decoded)
               ? json_loadb((const char *)decoded.data, decoded.size,
                            JSON_REJECT_DUPLICATES | JSON_DECODE_INT_AS_REAL, NULL)
               : NULL;
}

static const char *text_at(const json_t *object, const char *name)
{
    return json_string_value(json_object_get(object, name));
}

static bool is_text(const json_t *value, const char *text)
{
    return json_is_string(value) && strcmp(json_string_value(value), text) == 0;
}

static const char *signature_refusal(const rt_jwt_verifier *verifier, const json_t *header,
                                     const char *token)
{
    jwt_alg_t algorithm = verifier->first_algorithm;
    while (!is_text(json_object_get(header, "alg"), jwt_alg_str(algorithm)))
        if (algorithm++ == verifier->last_algorithm)
            return "The token is not signed with an algorithm that fits this server's key.";
    /* libjwt refuses any other type, and would make that look like a wrong signature. */
    if (text_at(header, "typ") && strcasecmp(text_at(header, "typ"), "JWT") != 0)
        return "The token's type (typ) is not JWT.";
    if (json_object_get(header, "crit"))
        return "The token depends on an extension (crit) that this server lacks.";
    jwt_t *decoded = NULL;
    rt_bytes key = rt_written(&verifier->key);
    bool good = jwt_decode(&decoded, token, key.data, (int)key.size) == 0 &&
                jwt_get_alg(decoded) == algorithm;
    jwt_free(decoded);
    return good ? NULL : "The token's signature is wrong.";
}

static bool names_audience(const json_t *claim, const char *audience)
{
    for (size_t i = 0; i < json_array_size(claim); i++)
        if (is_text(json_array_get(claim, i), audience))
            return true;
    return is_text(claim, audience);
}

static const char *claims_refusal(const rt_jwt_verifier *verifier, const json_t *claims,
                                  double now_seconds, rt_identity *identity)
{
    const json_t *expiry = json_object_get(claims, "exp"), *start = json_object_get(claims, "nbf");
    if (!json_is_number(expiry))
        return "The token has no time of expiry (exp).";
    if (now_seconds >= json_number_value(expiry) + RT_JWT_LEEWAY_SECONDS)
        return "The token has expired.";
    if (start && !json_is_number(start))
        return "The token's starting time (nbf) is not a number.";
    if (start && now_seconds < json_number_value(start) - RT_JWT_LEEWAY_SECONDS)
        return "The token is not valid yet.";
    if (!json_object_get(claims, "aud"))
        return "The token names no audience (aud).";
    if (!names_audience(json_object_get(claims, "aud"), verifier->audience))
        return "The token is meant for another audience (aud).";
    if (verifier->issuer && !is_text(json_object_get(claims, "iss"), verifier->issuer))
        return "The token comes from another issuer (iss).";
    const char *subject = text_at(claims, "sub");
    if (!subject || !subject[0])
        return "The token names no player: its subject (sub) must be a string.";
    rt_identity found = {0};
    snprintf(found.player, sizeof found.player, USER_PREFIX "%s", subject);
    rt_text_make_printable(found.player);
    if (strcmp(found.player + strlen(USER_PREFIX), subject) != 0)
        return "The token's subject (sub) is longer than 123 bytes, or holds control characters.";
    RT_SET_TEXT(found.name, text_at(claims, "name"));
    rt_text_make_printable(found.name);
    *identity = found;
    return NULL;
}

const char *rt_jwt_refusal(const rt_jwt_verifier *verifier, rt_bytes token, uint64_t unix_ms,
                           rt_identity *identity)
{
    if (token.size > RT_MAX_JWT_BYTES)
        return "The token is longer than 8,192 bytes.";
    char *text = rt_duplicate(token.size ? (const void *)token.data : "", token.size);
    const char *at = text, *refusal = "The token is not a well-formed JWT.";
    json_t *header = read_object(&at), *claims = read_object(&at);
    part signature;
    if (strlen(text) == token.size && json_is_object(header) && json_is_object(claims) &&
        read_part(&at, '\0', &signature))
        refusal = signature_refusal(verifier, header, text);
    if (!refusal)
        refusal = claims_refusal(verifier, claims, (double)unix_ms / 1000, identity);
    json_decref(header);
    json_decref(claims);
    free(text);
    return refusal;
}
