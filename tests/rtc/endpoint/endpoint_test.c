/* The server's end of WebRTC, against OpenSSL's own client. */
#include "base/heap.h"
#include "base/testing.h"
#include "link/link.h"
#include "rtc/caller/line.h"

#include <usrsctp.h>

#include <openssl/ec.h>
#include <openssl/evp.h>

static int close_line(__attribute__((unused)) void **state)
{
    line_close();
    return 0;
}

static void expect_only(rt_queue *messages, const char *text)
{
    size_t size = 0;
    require(rt_queue_size(messages) > 0, "\"%s\" has not come", text);
    rt_bytes message = rt_queue_blob(messages, &size);
    assert_int_equal(message.size, strlen(text));
    assert_memory_equal(message.data, text, message.size);
    assert_int_equal(size, rt_queue_size(messages));
    rt_queue_clear(messages);
}

static void expect_it_works(void)
{
    assert_true(line.is_open && line.caller.is_open);
    rt_rtc_send(line.channel, rt_bytes_of_text("down"));
    line_settle();
    caller_send(&line.caller, rt_bytes_of_text("up"));
    line_settle();
    expect_only(&line.answered, "down");
    expect_only(&line.served, "up");
}

/* The caller's next datagram, which is taken off the line. */
static size_t intercept(uint8_t datagram[RT_MAX_DTLS_BYTES])
{
    size_t size = 0;
    rt_bytes next = rt_queue_blob(&line.up, &size);
    memcpy(datagram, next.data, next.size);
    rt_queue_drop(&line.up, size);
    return next.size;
}

static void expect_every_change_dropped(uint8_t *datagram, size_t size)
{
    uint64_t before = line.dropped;
    for (size_t i = 0; i < size; i++) {
        rt_rtc_datagram(line.rtc, &line.address, (rt_bytes){datagram, i});
        datagram[i] ^= 0x10;
        rt_rtc_datagram(line.rtc, &line.address, (rt_bytes){datagram, size});
        datagram[i] ^= 0x10;
    }
    assert_int_equal(line.dropped - before, 2 * size);
    assert_int_equal(rt_queue_size(&line.down) + rt_queue_size(&line.served), 0);
}

TEST(a_channel_opens_and_carries_messages_and_acknowledgements)
{
    line_open();
    expect_it_works();
    assert_true(line.acknowledgements > 0);
    assert_int_equal(line.dropped, 0);
}

TEST(every_packet_fits_every_ipv6_path_even_behind_a_full_window)
{
    line_open();
    caller_send(&line.caller, rt_bytes_of_text("up"));
    line_settle();
    static const uint8_t largest[RT_MAX_TUNNELLED_BYTES];
    for (int i = 0; i < 100; i++)
        rt_rtc_send(line.channel, RT_BYTES_OF(largest));
    do {
        for (size_t at = 0; at < rt_queue_size(&line.down);)
            assert_in_range(rt_queue_blob(&line.down, &at).size, 1, 1280 - 40 - 8);
    } while (line_step());
    assert_int_equal(rt_queue_size(&line.answered), 100 * (2 + sizeof largest));
}

TEST(without_the_credentials_nothing_is_answered_or_claimed)
{
    line_offer(NULL);
    uint8_t check[RT_MAX_DTLS_BYTES];
    caller_check(&line.caller);
    expect_every_change_dropped(check, intercept(check));
    char *secrets[] = {line.caller.password, line.caller.username + 5,
                       strchr(line.caller.username, ':') + 1};
    for (size_t i = 0; i < RT_LENGTH(secrets); i++) {
        uint64_t before = line.dropped;
        *secrets[i] ^= 1;
        caller_check(&line.caller);
        *secrets[i] ^= 1;
        line_settle();
        assert_int_equal(line.dropped, before + 1);
    }
    assert_false(line.caller.is_checked);
    assert_int_equal(line.paths, 0);
    caller_check(&line.caller);
    line_settle();
    expect_it_works();
}

static void change_fingerprint(char *offer)
{
    char *digit = strstr(offer, "sha-256 ") + strlen("sha-256 ");
    *digit = *digit == '0' ? '1' : '0';
}

TEST(a_certificate_that_is_not_the_offers_ends_the_channel)
{
    line_offer(change_fingerprint);
    caller_check(&line.caller);
    line_settle();
    assert_true(line.caller.has_ended && !line.channel && !line.caller.is_open);
    assert_int_equal(line.dropped, 1);
}

static EVP_PKEY *rsa_key(size_t exponent)
{
    EVP_PKEY *key = NULL;
    EVP_PKEY_CTX *maker = EVP_PKEY_CTX_new_from_name(NULL, "RSA", NULL);
    EVP_PKEY_keygen_init(maker);
    EVP_PKEY_CTX_set_params(maker,
                            (OSSL_PARAM[]){OSSL_PARAM_size_t("e", &exponent), OSSL_PARAM_END});
    EVP_PKEY_generate(maker, &key);
    EVP_PKEY_CTX_free(maker);
    return key;
}

static bool opens_with(EVP_PKEY *key)
{
    caller_use_key(key);
    line_offer(NULL);
    caller_check(&line.caller);
    line_settle();
    caller_use_key(EVP_EC_gen("P-256"));
    return line.caller.is_open;
}

TEST(a_certificate_may_have_a_usual_rsa_key)
{
    assert_true(opens_with(rsa_key(65537)));
}

TEST(a_long_exponent_is_refused)
{
    assert_false(opens_with(rsa_key(((size_t)1 << 31) - 1)));
}

TEST(a_large_curve_is_refused)
{
    assert_false(opens_with(EVP_EC_gen("P-521")));
}

static void cut_short(char *offer)
{
    *strstr(offer, "a=fingerprint") = '\0';
}

TEST(a_malformed_offer_is_counted)
{
    line_offer(cut_short);
    assert_null(line.channel);
    assert_int_equal(line.dropped, 1);
}

TEST(a_record_counts_once_and_only_unchanged)
{
    line_open();
    uint8_t record[RT_MAX_DTLS_BYTES];
    caller_send(&line.caller, rt_bytes_of_text("once"));
    size_t size = intercept(record);
    expect_every_change_dropped(record, size);
    uint64_t before = line.dropped;
    for (int i = 0; i < 2; i++)
        rt_rtc_datagram(line.rtc, &line.address, (rt_bytes){record, size});
    expect_only(&line.served, "once");
    assert_int_equal(line.dropped, before + 1);
}

TEST(a_channel_keeps_to_its_first_path)
{
    line_open();
    line.address.bytes[2] ^= 1;
    caller_check(&line.caller);
    caller_send(&line.caller, rt_bytes_of_text("elsewhere"));
    assert_true(line_step() && line_step());
    assert_int_equal(rt_queue_size(&line.down) + rt_queue_size(&line.served), 0);
    assert_int_equal(line.paths, 1);
    line.address.bytes[2] ^= 1;
    expect_it_works();
}

TEST(a_message_that_is_too_large_is_dropped_and_counted)
{
    line_open();
    static const uint8_t large[RT_MAX_DATAGRAM_BYTES + 1];
    caller_send(&line.caller, RT_BYTES_OF(large));
    line_settle();
    assert_int_equal(line.dropped, 1);
    expect_it_works();
}

TEST(a_lost_message_is_not_sent_again_and_holds_up_no_other)
{
    line_open();
    rt_rtc_send(line.channel, rt_bytes_of_text("lost"));
    rt_queue_clear(&line.down);
    expect_it_works();
    static uint64_t now_us;
    for (int i = 0; i < 100; i++, line_settle())
        rt_rtc_run(line.rtc, now_us += RT_SCTP_TIMERS_EVERY_US);
    expect_it_works();
}

TEST(either_end_is_told_when_the_other_closes)
{
    line_open();
    caller_close(&line.caller);
    line_settle();
    assert_null(line.channel);
    assert_int_equal(rt_rtc_run(line.rtc, 0), RT_NEVER);
    line_close();

    line_open();
    rt_rtc_close(line.channel);
    line.channel = NULL;
    line_settle();
    assert_true(line.caller.has_ended);
}

TEST(a_channel_that_is_closed_half_open_leaves_nothing_in_usrsctp)
{
    for (int steps = 0; steps < 10; steps++) {
        line_offer(NULL);
        caller_check(&line.caller);
        for (int i = 0; i < steps; i++)
            line_step();
        line_close();
    }
    struct sctpstat before;
    struct sctpstat after;
    usrsctp_get_stat(&before);
    usrsctp_handle_timers(5000);
    usrsctp_get_stat(&after);
    assert_int_equal(after.sctps_outpackets, before.sctps_outpackets);
}

#define LINE_TEST(name) cmocka_unit_test_teardown(name, close_line)

int main(void)
{
    const struct CMUnitTest tests[] = {
        LINE_TEST(a_channel_opens_and_carries_messages_and_acknowledgements),
        LINE_TEST(every_packet_fits_every_ipv6_path_even_behind_a_full_window),
        LINE_TEST(without_the_credentials_nothing_is_answered_or_claimed),
        LINE_TEST(a_certificate_that_is_not_the_offers_ends_the_channel),
        LINE_TEST(a_certificate_may_have_a_usual_rsa_key),
        LINE_TEST(a_long_exponent_is_refused),
        LINE_TEST(a_large_curve_is_refused),
        LINE_TEST(a_malformed_offer_is_counted),
        LINE_TEST(a_record_counts_once_and_only_unchanged),
        LINE_TEST(a_channel_keeps_to_its_first_path),
        LINE_TEST(a_message_that_is_too_large_is_dropped_and_counted),
        LINE_TEST(a_lost_message_is_not_sent_again_and_holds_up_no_other),
        LINE_TEST(either_end_is_told_when_the_other_closes),
        LINE_TEST(a_channel_that_is_closed_half_open_leaves_nothing_in_usrsctp),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
