#include "base/testing.h"
#include "lobby/token.h"

#include <jwt.h>
#include <sodium.h>
#include <stdio.h>

#define SECRET "0123456789abcdefghijklmnopqrstuv"
#define HS256 "{'alg':'HS256','typ':'JWT'}"
#define GOOD "'aud':'game','sub':'ann','exp':2000"
#define RSA "-algorithm RSA -pkeyopt rsa_keygen_bits:"
#define CURVE "-algorithm EC -pkeyopt ec_paramgen_curve:"

enum { NOW_MS = 1000000, TEXT_BYTES = 4096 };

static rt_identity who;

TEST(a_guest_keeps_one_id_and_no_changed_secret_passes)
{
    const uint8_t key[RT_KEY_BYTES] = {1}, other_key[RT_KEY_BYTES] = {2};
    char secret[RT_GUEST_SECRET_BYTES + 1];
    rt_identity minted, second;
    rt_guest_mint(key, NULL, secret, &second);
    rt_guest_mint(key, NULL, secret, &minted);
    assert_string_not_equal(minted.player, second.player);
    rt_bytes bytes = rt_bytes_of_text(secret);
    assert_true(rt_guest_verify(key, bytes, &who));
    assert_string_equal(who.player, minted.player);
    assert_false(rt_guest_verify(other_key, bytes, &who));
    assert_false(rt_guest_verify(key, (rt_bytes){bytes.data, bytes.size - 1}, &who));
    for (size_t bit = 0; bit < bytes.size * 8; bit++) {
        secret[bit / 8] ^= 1 << bit % 8;
        assert_false(rt_guest_verify(key, bytes, &who));
        secret[bit / 8] ^= 1 << bit % 8;
    }
    rt_guest_mint(key, (uint8_t[RT_GUEST_RANDOM_BYTES]){0}, secret, &minted);
    assert_string_equal(minted.player, "guest:23a85d3c1f38ba2b38a59a5bb03f5cb0");
}

static void append_part(char *token, const void *bytes, size_t size)
{
    sodium_bin2base64(token + strlen(token), TEXT_BYTES - strlen(token), bytes, size,
                      sodium_base64_VARIANT_URLSAFE_NO_PADDING);
}

/* Signs without libjwt. The JSON has single quotes for double ones. A NULL secret signs nothing. */
static const char *make_token(const char *header, const char *claims, const char *secret)
{
    static char token[TEXT_BYTES];
    memset(token, 0, sizeof token);
    for (int i = 0; i < 2; i++) {
        char json[1024];
        snprintf(json, sizeof json, "%s", i ? claims : header);
        for (char *quote; (quote = strchr(json, '\''));)
            *quote = '"';
        append_part(token, json, strlen(json));
        token[strlen(token)] = '.';
    }
    if (secret) {
        crypto_auth_hmacsha256_state hmac;
        uint8_t tag[crypto_auth_hmacsha256_BYTES];
        crypto_auth_hmacsha256_init(&hmac, (const uint8_t *)secret, strlen(secret));
        crypto_auth_hmacsha256_update(&hmac, (const uint8_t *)token, strlen(token) - 1);
        crypto_auth_hmacsha256_final(&hmac, tag);
        append_part(token, tag, sizeof tag);
    }
    return token;
}

static const char *verdict(const char *secret, const char *public_key, const char *token)
{
    static rt_error error;
    rt_jwt_verifier *verifier = rt_jwt_verifier_create(
        &(rt_jwt_desc){rt_bytes_of_text(secret), rt_bytes_of_text(public_key), "game"}, &error);
    if (!verifier)
        return error.text;
    const char *refusal = rt_jwt_refusal(verifier, rt_bytes_of_text(token), NOW_MS, &who);
    rt_jwt_verifier_destroy(verifier);
    return refusal ? refusal : "accepted";
}

TEST(each_claim_is_checked)
{
    static const char *const cases[][3] = {
        {HS256, "{'aud':[1,'x','game'],'sub':'a','exp':970.5,'nbf':1030}", "accepted"},
        {"{'alg':'HS256'}", "{'aud':'game','sub':'a','exp':1e30}", "accepted"},
        {HS256, "{'aud':'game','sub':'a'}", "no time of expiry"},
        {HS256, "{'aud':'game','sub':'a','exp':'2000'}", "no time of expiry"},
        {HS256, "{'aud':'game','sub':'a','exp':970}", "expired"},
        {HS256, "{" GOOD ",'nbf':1031}", "not valid yet"},
        {HS256, "{" GOOD ",'nbf':null}", "not a number"},
        {HS256, "{'sub':'a','exp':2000}", "no audience"},
        {HS256, "{'aud':['games'],'sub':'a','exp':2000}", "another audience"},
        {HS256, "{'aud':'game','sub':7,'exp':2000}", "names no player"},
        {HS256, "{'aud':'game','sub':'a\\nb','exp':2000}", "control characters"},
        {HS256, "{'aud':'game','exp':2000,'sub':'" SECRET SECRET SECRET SECRET "'}", "longer"},
        {HS256, "{'aud':'game','sub':'a\\u0000b','exp':2000}", "well-formed"},
        {HS256, "{" GOOD ",'sub':'bob'}", "well-formed"},
        {HS256, "[]", "well-formed"},
        {"{}", "{" GOOD "}", "algorithm"},
        {"{'alg':'hs256'}", "{" GOOD "}", "algorithm"},
        {"{'alg':'RS256'}", "{" GOOD "}", "algorithm"},
        {"{'alg':'HS512'}", "{" GOOD "}", "signature"},
        {"{'alg':'HS256','typ':'at+jwt'}", "{" GOOD "}", "(typ)"},
        {"{'alg':'HS256','crit':['b64']}", "{" GOOD "}", "(crit)"},
        {HS256, "{" GOOD ",'name':'Ann\\t\xc3\xa9" SECRET "'}", "accepted"},
    };
    for (size_t i = 0; i < RT_LENGTH(cases); i++)
        assert_contains(verdict(SECRET, NULL, make_token(cases[i][0], cases[i][1], SECRET)),
                        cases[i][2]);
    assert_string_equal(who.player, "user:ann");
    assert_string_equal(who.name, "Ann?\xc3\xa9"
                                  "0123456789abcdefghijklmnop");
}

TEST(the_issuer_the_audience_and_the_size_are_held_to)
{
    rt_jwt_desc desc = {rt_bytes_of_text(SECRET), .issuer = "us"};
    assert_null(rt_jwt_verifier_create(&desc, NULL));
    desc.audience = "game";
    rt_jwt_verifier *verifier = rt_jwt_verifier_create(&desc, NULL);
    rt_bytes token = rt_bytes_of_text(make_token(HS256, "{" GOOD ",'iss':'us'}", SECRET));
    assert_null(rt_jwt_refusal(verifier, token, NOW_MS, &who));
    token.size++;
    assert_contains(rt_jwt_refusal(verifier, token, NOW_MS, &who), "well-formed");
    token = rt_bytes_of_text(make_token(HS256, "{" GOOD "}", SECRET));
    assert_contains(rt_jwt_refusal(verifier, token, NOW_MS, &who), "issuer");
    static const uint8_t large[RT_MAX_JWT_BYTES + 1];
    assert_contains(rt_jwt_refusal(verifier, RT_BYTES_OF(large), NOW_MS, &who), "longer");
    rt_jwt_verifier_destroy(verifier);
}

TEST(secrets_are_read_as_saved_and_weak_ones_are_refused)
{
    const char *token = make_token(HS256, "{" GOOD "}", SECRET);
    assert_contains(verdict("\xef\xbb\xbf" SECRET "\r\n", NULL, token), "accepted");
    assert_contains(verdict(SECRET "x", NULL, token), "signature");
    assert_contains(verdict("password                            \n", NULL, token), "guessed");
    assert_contains(verdict("abababababababababababababababababab", NULL, token), "guessed");
    assert_contains(verdict(NULL, NULL, token), "either");
    assert_contains(verdict(NULL, SECRET, token), "BEGIN PUBLIC KEY");
    assert_contains(verdict(SECRET, NULL, make_token(HS256, "{" GOOD "}", NULL)), "signature");
    assert_contains(verdict(SECRET, NULL, make_token("{'alg':'none'}", "{" GOOD "}", NULL)),
                    "algorithm");
}

TEST(libjwt_alone_needs_no_key_and_takes_only_one_type)
{
    jwt_t *decoded = NULL;
    assert_int_equal(jwt_decode(&decoded, make_token(HS256, "{" GOOD "}", "other"), NULL, 0), 0);
    jwt_free(decoded);
    const char *typed = make_token("{'alg':'HS256','typ':'at+jwt'}", "{" GOOD "}", SECRET);
    assert_int_not_equal(jwt_decode(&decoded, typed, (const uint8_t *)SECRET, sizeof SECRET - 1),
                         0);
}

typedef struct pair {
    char private_key[TEXT_BYTES], public_key[TEXT_BYTES];
} pair;

static pair make_pair(const char *options)
{
    pair made = {0};
    char command[256];
    snprintf(command, sizeof command,
             "key=$(openssl genpkey %s 2>/dev/null) && echo \"$key\" && "
             "echo \"$key\" | openssl pkey -pubout",
             options);
    FILE *output = popen(command, "r");
    require(output && fread(made.private_key, 1, TEXT_BYTES - 1, output), "openssl is needed");
    pclose(output);
    char *second = strstr(made.private_key, "-----BEGIN PUBLIC");
    require(second, "openssl gave no public key");
    snprintf(made.public_key, TEXT_BYTES, "%s", second);
    *second = '\0';
    return made;
}

static char *sign(jwt_alg_t algorithm, const char *key)
{
    jwt_t *token = NULL;
    jwt_new(&token);
    jwt_add_grants_json(token, "{\"aud\":\"game\",\"sub\":\"ann\",\"exp\":2000}");
    jwt_set_alg(token, algorithm, (const uint8_t *)key, (int)strlen(key));
    char *text = jwt_encode_str(token);
    require(text, "cannot sign");
    jwt_free(token);
    return text;
}

static void check_tampering(const char *secret, const char *public_key, char *token)
{
    assert_contains(verdict(secret, public_key, token), "accepted");
    for (char *at = token + strlen(token) - 1; at > token; at -= RT_MIN(at - token, 23)) {
        *at ^= 1;
        assert_string_not_equal(verdict(secret, public_key, token), "accepted");
        *at ^= 1;
    }
    char *signature = strrchr(token, '.') + 1, first = *signature;
    *signature = '\0';
    assert_contains(verdict(secret, public_key, token), "signature");
    *signature = first;
    for (size_t size = strlen(token); size > 0; size -= RT_MIN(size, 7)) {
        token[size - 1] = '\0';
        assert_string_not_equal(verdict(secret, public_key, token), "accepted");
    }
    free(token);
}

TEST(each_algorithm_verifies_with_its_own_kind_of_key_alone)
{
    pair rsa = make_pair(RSA "2048");
    pair curves[] = {make_pair(CURVE "P-256"), make_pair(CURVE "P-384"), make_pair(CURVE "P-521")};
    for (int i = 0; i < 3; i++) {
        check_tampering(SECRET, NULL, sign(JWT_ALG_HS256 + i, SECRET));
        check_tampering(NULL, rsa.public_key, sign(JWT_ALG_RS256 + i, rsa.private_key));
        char *token = sign(JWT_ALG_ES256 + i, curves[i].private_key);
        assert_contains(verdict(NULL, rsa.public_key, token), "algorithm");
        assert_contains(verdict(NULL, curves[(i + 1) % 3].public_key, token), "algorithm");
        check_tampering(NULL, curves[i].public_key, token);
    }
    const char *confused = make_token(HS256, "{" GOOD "}", rsa.public_key);
    assert_contains(verdict(NULL, rsa.public_key, confused), "algorithm");
    assert_contains(verdict(rsa.public_key, NULL, confused), "is a key file");
}

TEST(public_keys_are_read_as_saved_and_wrong_ones_are_refused)
{
    pair good = make_pair(CURVE "P-256");
    char *token = sign(JWT_ALG_ES256, good.private_key);
    static const char *const line_ends[] = {"\r\n", "\n\n\t", " ", ""};
    for (size_t i = 0; i < RT_LENGTH(line_ends); i++) {
        char saved[TEXT_BYTES] = "\xef\xbb\xbf", *end = saved + 3;
        for (const char *at = good.public_key; *at; at++)
            end = stpcpy(end, *at == '\n' ? line_ends[i] : (char[]){*at, 0});
        assert_contains(verdict(NULL, saved, token), "accepted");
    }
    assert_contains(verdict(NULL, good.private_key, token), "is a private key");
    assert_contains(verdict(NULL, make_pair(CURVE "P-256").public_key, token), "signature");
    assert_contains(verdict(NULL, make_pair(RSA "1024").public_key, token), "2,048");
    assert_contains(verdict(NULL, make_pair("-algorithm ed25519").public_key, token),
                    "must be RSA");
    memset(good.public_key + 70, ' ', 8);
    assert_contains(verdict(NULL, good.public_key, token), "damaged");
    free(token);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_guest_keeps_one_id_and_no_changed_secret_passes),
        cmocka_unit_test(each_claim_is_checked),
        cmocka_unit_test(libjwt_alone_needs_no_key_and_takes_only_one_type),
        cmocka_unit_test(the_issuer_the_audience_and_the_size_are_held_to),
        cmocka_unit_test(secrets_are_read_as_saved_and_weak_ones_are_refused),
        cmocka_unit_test(each_algorithm_verifies_with_its_own_kind_of_key_alone),
        cmocka_unit_test(public_keys_are_read_as_saved_and_wrong_ones_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
