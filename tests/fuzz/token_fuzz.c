/* Credentials, room codes, tickets and public keys. */
#include "client/core.h"
#include "lobby/room_code.h"
#include "lobby/token.h"

#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>

#define SECRET "0123456789abcdefghijklmnopqrstuv"

enum { MOST_BYTES = 1024 };

static void try_token(rt_bytes token, bool may_pass)
{
    rt_jwt_verifier *verifier =
        rt_jwt_verifier_create(&(rt_jwt_desc){rt_bytes_of_text(SECRET), .audience = "a"}, NULL);
    rt_identity who;
    if (!rt_jwt_refusal(verifier, token, 0, &who))
        RT_ASSERT(may_pass && strlen(who.player) > strlen("user:"), "only a signed token passes");
    rt_jwt_verifier_destroy(verifier);
}

static void try_as_claims(const uint8_t *data, size_t size)
{
    enum { VARIANT = sodium_base64_VARIANT_URLSAFE_NO_PADDING };
    char token[MOST_BYTES * 2] = "eyJhbGciOiJIUzI1NiJ9."; /* {"alg":"HS256"} */
    uint8_t tag[crypto_auth_hmacsha256_BYTES];
    sodium_bin2base64(token + strlen(token), MOST_BYTES * 3 / 2, data, size, VARIANT);
    size_t length = strlen(token);
    crypto_auth_hmacsha256(tag, (const uint8_t *)token, length, (const uint8_t *)SECRET);
    token[length++] = '.';
    sodium_bin2base64(token + length, sizeof token - length, tag, sizeof tag, VARIANT);
    try_token(rt_bytes_of_text(token), true);
}

static void try_as_key(const uint8_t *data, size_t size)
{
    char body[MOST_BYTES * 3 / 2], pem[MOST_BYTES * 2];
    snprintf(pem, sizeof pem, "-----BEGIN PUBLIC KEY-----%s-----END PUBLIC KEY-----",
             sodium_bin2base64(body, sizeof body, data, size, sodium_base64_VARIANT_ORIGINAL));
    rt_jwt_desc descs[] = {{.secret = {data, size}, .audience = "a"},
                           {.public_key = {data, size}, .audience = "a"},
                           {.public_key = rt_bytes_of_text(pem), .audience = "a"}};
    for (size_t i = 0; i < RT_LENGTH(descs); i++)
        rt_jwt_verifier_destroy(rt_jwt_verifier_create(&descs[i], NULL));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    rt_identity who;
    RT_ASSERT(!rt_guest_verify((uint8_t[RT_KEY_BYTES]){1}, (rt_bytes){data, size}, &who),
              "a guest's secret cannot be guessed");
    try_token((rt_bytes){data, size}, false);
    try_as_claims(data, RT_MIN(size, MOST_BYTES));
    try_as_key(data, RT_MIN(size, MOST_BYTES));
    char *text = rt_duplicate(data, size);
    uint32_t code;
    rt_room_code_read(text, &code);
    rt_client_destroy(rt_client_create(&(rt_client_desc){.ticket = text}, &(rt_wire){0}, NULL));
    free(text);
    return 0;
}
