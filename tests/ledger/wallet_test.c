/* Sui's formats against its own vectors, and signing in. */
#include "ledger/stage.h"

#include <ctype.h>
#include <stdio.h>

static const char vectors_path[] = "../shared/systems/sui-vectors.json";
static const char secret[] =
    "suiprivkey1qzyxnjc8z79lvlsg6lz2hh69fp7m7duunfzjlnkzsd59f062855mqacydfr";
static const char address[] = "0x5e93a736d04fbb25737aa40bee40171ef79f65fae833749e3c089fe7cc2161f1";

static const char *address_of(const char *text)
{
    static rt_error error;
    rt_signing_key key;
    if (rt_sui_read_secret(text, &key, &error) == RT_OK)
        rt_sui_address(key.public_key, error.text);
    return error.text;
}

TEST(every_signature_of_the_vectors_verifies_and_is_made_again)
{
    json_t *vectors = json_load_file(vectors_path, 0, NULL);
    if (!vectors) {
        print_message("%s is absent\n", vectors_path);
        skip();
    }
    const json_t *wallets = json_object_get(vectors, "wallets");
    uint32_t checked = 0;
    for (size_t i = 0; i < json_array_size(wallets); i++) {
        const json_t *wallet = json_array_get(wallets, i);
        const json_t *other = json_array_get(wallets, (i + 1) % json_array_size(wallets));
        const json_t *signatures = json_object_get(wallet, "signatures");
        const char *own = text_in(wallet, "address");
        rt_signing_key key;
        assert_string_equal(address_of(text_in(wallet, "exported_key")), own);
        assert_int_equal(rt_sui_read_secret(text_in(wallet, "exported_key"), &key, NULL), RT_OK);
        for (size_t j = 0; j < json_array_size(signatures); j++, checked++) {
            rt_bytes message =
                rt_bytes_of_text(text_in(json_array_get(signatures, j), "message_utf8"));
            const char *expected = text_in(json_array_get(signatures, j), "signature_base64");
            rt_bytes signature = rt_bytes_of_text(expected);
            char made[RT_SUI_SIGNATURE_TEXT_BYTES];
            rt_sui_sign(&key, message, made);
            assert_string_equal(made, expected);
            assert_int_equal(rt_sui_verify(own, message, signature), RT_SUI_GOOD);
            assert_int_equal(rt_sui_verify(text_in(other, "address"), message, signature),
                             RT_SUI_WRONG_ADDRESS);
            assert_int_equal(rt_sui_verify(own, rt_bytes_of_text("else"), signature),
                             RT_SUI_WRONG_SIGNATURE);
        }
    }
    assert_int_equal(checked, 15);
    json_decref(vectors);
}

TEST(a_secret_is_read_as_people_save_it_and_any_slip_is_noticed)
{
    char text[128];
    snprintf(text, sizeof text, "\xef\xbb\xbf\t%s \r\n", secret);
    for (char *at = text + 3; *at; at++)
        *at = (char)toupper(*at);
    assert_string_equal(address_of(text), address);
    for (size_t i = strlen("suiprivkey1"); i < strlen(secret); i++) {
        RT_SET_TEXT(text, secret);
        text[i] = text[i] == 'q' ? 'p' : 'q';
        assert_contains(address_of(text), "mistyped");
        text[i] = '\0';
        assert_contains(address_of(text), "mistyped");
    }
    snprintf(text, sizeof text, "%sq", secret);
    assert_contains(address_of(text), "mistyped");
    assert_contains(address_of("abandon abandon"), "starts with suiprivkey1");
    assert_contains(address_of(NULL), "starts with suiprivkey1");
}

static const char *refusal_of(const char *message, const char *signature, uint64_t age_ms)
{
    rt_grant grant;
    const char *refusal =
        rt_sign_in_refusal(&sim->notary, rt_bytes_of_text(message), rt_bytes_of_text(signature),
                           RT_SIM_UNIX_MS + age_ms, &grant);
    return refusal ? refusal : "none";
}

TEST(a_sign_in_holds_only_as_signed_for_this_server_and_in_time)
{
    start_node(&(rt_sim_desc){.seed = 2}, "", "");
    rt_signer *foreign = sign_in(1);
    start_node(&(rt_sim_desc){.seed = 1}, "", "");
    rt_signer *ada = sign_in(1);
    require(ada && foreign, "there is no signer");
    assert_string_equal(refusal_of(ada->message, ada->signature, RT_CHALLENGE_LIFE_MS - 1), "none");
    assert_contains(refusal_of(ada->message, ada->signature, RT_CHALLENGE_LIFE_MS), "expired");
    assert_contains(refusal_of(foreign->message, foreign->signature, 0), "not this server's");
    assert_contains(refusal_of(ada->message, foreign->signature, 0), "not of this message");
    assert_contains(refusal_of(ada->message, "AAAA", 0), "not a Sui");

    rt_signing_key other;
    char signature[RT_SUI_SIGNATURE_TEXT_BYTES];
    rt_signing_key_init(&other, NULL);
    rt_sui_sign(&other, rt_bytes_of_text(ada->message), signature);
    assert_contains(refusal_of(ada->message, signature, 0), "not that of the address");
    assert_int_equal(sim->notary.counts[RT_COUNT_WRONG_ADDRESSES], 1);
    assert_int_equal(sim->notary.counts[RT_COUNT_STALE_CHALLENGES], 2);

    for (char *at = ada->message; *at; at++) {
        *at ^= 1;
        assert_string_not_equal(refusal_of(ada->message, ada->signature, 0), "none");
        *at ^= 1;
    }
    rt_signer_destroy(ada);
    rt_signer_destroy(foreign);
}

TEST(a_token_names_its_wallet_until_it_expires_or_is_changed)
{
    const uint8_t key[RT_KEY_BYTES] = {1}, other_key[RT_KEY_BYTES] = {2};
    char token[RT_WALLET_TOKEN_BYTES], id[RT_MAX_PLAYER_BYTES + 1];
    rt_mint_wallet_token(key, address, 1000, token);
    rt_bytes bytes = rt_bytes_of_text(token);
    assert_null(rt_wallet_token_refusal(key, bytes, 999 + RT_WALLET_TOKEN_LIFE_MS, id));
    assert_string_equal(rt_address_of_player(id), address);
    assert_contains(rt_wallet_token_refusal(key, bytes, 1000 + RT_WALLET_TOKEN_LIFE_MS, id),
                    "expired");
    assert_non_null(rt_wallet_token_refusal(other_key, bytes, 1000, id));
    for (char *at = token; *at; at++) {
        *at ^= 1;
        assert_non_null(rt_wallet_token_refusal(key, bytes, 1000, id));
        *at ^= 1;
    }
}

/* Anyone can make a wallet, so it must be no way around the operator's own sign-in. */
TEST(a_server_that_takes_no_guests_takes_no_wallets)
{
    start_node(&(rt_sim_desc){.refuses_guests = true}, "", "");
    rt_signer *ada = sign_in(1);
    rt_sim_client *made =
        rt_sim_connect(sim, &(rt_client_desc){.schema = MINTED_SCHEMA, .token = ada->token}, NULL);
    run_ms(500);
    assert_int_equal(rt_client_reason(made->client, NULL), RT_REASON_UNAUTHORIZED);
    rt_signer_destroy(ada);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_signature_of_the_vectors_verifies_and_is_made_again),
        cmocka_unit_test(a_secret_is_read_as_people_save_it_and_any_slip_is_noticed),
        NODE_TEST(a_sign_in_holds_only_as_signed_for_this_server_and_in_time),
        cmocka_unit_test(a_token_names_its_wallet_until_it_expires_or_is_changed),
        NODE_TEST(a_server_that_takes_no_guests_takes_no_wallets),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
