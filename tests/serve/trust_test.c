/* What the server takes on trust: proxies' addresses and headers, and paths to the backend. */
#include "base/memory.h"
#include "base/random.h"
#include "net/address.h"
#include "net/files.h"
#include "server/backend.h"
#include "server/trust.h"

#include <arpa/inet.h>
#include <poll.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include <cmocka.h>

static struct sockaddr_in6 peer_at(const char *text)
{
    struct sockaddr_in6 six = {.sin6_family = AF_INET6};
    struct sockaddr_in four = {.sin_family = AF_INET};
    if (inet_pton(AF_INET, text, &four.sin_addr) == 1)
        memcpy(&six, &four, sizeof four);
    else
        assert_int_equal(inet_pton(AF_INET6, text, &six.sin6_addr), 1);
    return six;
}

static bool trusts(const char *subnet_text, const char *peer_text)
{
    rt_subnet subnet;
    struct sockaddr_in6 peer = peer_at(peer_text);
    assert_true(rt_subnet_read(subnet_text, &subnet));
    return rt_is_proxy(&(rt_proxies){&subnet, .count = 1}, &peer);
}

static void a_subnet_holds_the_addresses_that_share_its_bits(void **state)
{
    (void)state;
    assert_true(trusts("10.0.0.7", "::ffff:10.0.0.7") && !trusts("10.0.0.7", "10.0.0.6"));
    assert_true(trusts("2001:db8::/33", "2001:db8:7fff::1"));
    assert_false(trusts("2001:db8::/33", "2001:db8:8000::1") || trusts("0.0.0.0/0", "2001:db8::1"));
    assert_true(trusts("10.0.0.7", "::1") && trusts("10.0.0.7", "127.0.0.2"));
    assert_false(trusts("10.0.0.7", "::2"));
    uint64_t random = 1;
    for (int i = 0; i < 1000; i++) {
        uint32_t bits = rt_random_next(&random) % 33;
        uint32_t flipped = rt_random_next(&random) % 32;
        char subnet[32];
        (void)snprintf(subnet, sizeof subnet, "10.200.3.77/%u", bits);
        char peer[INET_ADDRSTRLEN];
        inet_ntop(AF_INET, &(uint32_t){htonl(0x0ac8034d ^ 0x80000000U >> flipped)}, peer,
                  sizeof peer);
        assert_int_equal(trusts(subnet, peer), flipped >= bits);
    }
    const char *wrong[] = {"",
                           "proxy",
                           "10.0.0",
                           "10.0.0.0/",
                           "10.0.0.0/33",
                           "10.0.0.0/-1",
                           "10.0.0.0/8x",
                           "::/129",
                           "::/4294967296"};
    for (size_t i = 0; i < RT_LENGTH(wrong); i++)
        assert_false(rt_subnet_read(wrong[i], &(rt_subnet){0}));
}

static uint64_t forwarded_network(const char *header)
{
    rt_subnet address = rt_forwarded_address(header);
    return rt_subnet_network(&address);
}

static void only_the_last_forwarded_address_counts(void **state)
{
    (void)state;
    const char *cases[][2] = {
        {"192.0.2.9", "192.0.2.9"},
        {"127.0.0.1, 10.0.0.1,192.0.2.9 \t", "192.0.2.9"},
        {"192.0.2.9:4711", "192.0.2.9"},
        {"::FFFF:192.0.2.9", "192.0.2.9"},
        {"x, [2001:db8::1]:80", "2001:db8::2"},
        {"2001:DB8::1", "2001:db8::ffff"},
    };
    for (size_t i = 0; i < RT_LENGTH(cases); i++) {
        struct sockaddr_in6 peer = peer_at(cases[i][1]);
        assert_int_equal(forwarded_network(cases[i][0]), rt_network_of(&peer));
    }
    const char *unknown[] = {"", "unknown", "127.0.0.1, unix:", "127.0.0.1,", "[", "[]", "::"};
    for (size_t i = 0; i < RT_LENGTH(unknown); i++)
        assert_int_equal(forwarded_network(unknown[i]), RT_UNKNOWN_NETWORK);
}

static void a_path_cannot_leave_the_backend(void **state)
{
    (void)state;
    const char *safe[] = {"/", "/v1.2/user:7/a%20b", "/%C3%A9",
                          "/find?mail=a%40b&to=%2F&rate=5%25"};
    const char *unsafe[] = {"",        "x",     ".evil",  ":1/",     "/..",    "/a/..;/b", "//x",
                            "/a//b",   "/@x",   "/a\\b",  "/a\tb",   "/\x7f",  "/é",       "/a#b",
                            "/%2e",    "/.%2E", "/a%2fb", "/a%5Cb",  "/%252e", "/%00",     "/?%0a",
                            "/%c0%ae", "/%",    "/%2",    "/%u002e", "/?a=%2e"};
    for (size_t i = 0; i < RT_LENGTH(safe); i++)
        assert_true(rt_backend_path_is_safe(safe[i]));
    for (size_t i = 0; i < RT_LENGTH(unsafe); i++)
        if (rt_backend_path_is_safe(unsafe[i]))
            fail_msg("%s", unsafe[i]);
}

static void count_failure(void *context, rt_once call, const rt_store_answer *answer)
{
    uint32_t *counts = context;
    assert_int_equal(answer->status, RT_STORE_FAILED);
    assert_true(answer->value.size > 0);
    counts[0]++;
    counts[call.number]++;
}

static void a_silent_backend_fails_each_call_once_and_the_queue_is_bounded(void **state)
{
    (void)state;
    struct sockaddr_in6 address = peer_at("127.0.0.1");
    int silent = socket(AF_INET, SOCK_STREAM, 0);
    assert_true(silent >= 0 && bind(silent, (struct sockaddr *)&address, sizeof address) == 0 &&
                listen(silent, 512) == 0 &&
                getsockname(silent, (struct sockaddr *)&address, &(socklen_t){sizeof address}) ==
                    0);
    char url[32];
    (void)snprintf(url, sizeof url, "http://127.0.0.1:%u", ntohs(address.sin6_port));
    rt_backend *backend = rt_backend_create(&(rt_backend_desc){url, .limit_ms = 50}, NULL);
    rt_store_request call = {RT_STORE_CALL, .game = "game", .text = "/"};
    for (call.once.number = 1; !rt_backend_call(backend, &call); call.once.number++)
        assert_true(call.once.number <= RT_MAX_BACKEND_CALLS);
    assert_int_equal(call.once.number, RT_MAX_BACKEND_CALLS + 1);

    static uint32_t counts[1 + RT_MAX_BACKEND_CALLS];
    while (counts[0] < RT_MAX_BACKEND_CALLS) {
        poll(&(struct pollfd){rt_backend_descriptor(backend), POLLIN, 0}, 1, -1);
        rt_backend_collect(backend, count_failure, counts);
    }
    for (uint32_t number = 1; number <= RT_MAX_BACKEND_CALLS; number++)
        assert_int_equal(counts[number], 1);
    assert_null(rt_backend_call(backend, &call));
    rt_backend_destroy(backend);
    close(silent);
}

static void an_origin_is_allowed_by_scheme_host_and_port(void **state)
{
    (void)state;
    static const struct {
        const char *pattern, *origin;
        bool is_allowed;
    } cases[] = {
        {"HTTPS://Example.com:443/", "https://example.com", true},
        {"https://example.com", "https://example.com:8443", false},
        {"https://example.com", "http://example.com:443", false},
        {"https://example.com", "https://my-example.com", false},
        {"https://*.example.com", "https://a.b.example.com", true},
        {"https://*.example.com", "https://example.com", false},
        {"https://*.example.com", "https://badexample.com", false},
        {"http://localhost:*", "http://localhost:5173", true},
        {"http://[::1]:81", "http://[::1]:81", true},
        {"capacitor://localhost", "capacitor://localhost", true},
        {"*", "null", true},
        {"https://example.com", "https://own.example:7666", true},
        {"https://example.com", "https://own.example", false},
    };
    for (size_t i = 0; i < RT_LENGTH(cases); i++) {
        assert_true(rt_is_origin_pattern(cases[i].pattern));
        assert_int_equal(rt_origins_allow((rt_origins){&cases[i].pattern, 1}, cases[i].origin,
                                          "own.example:7666"),
                         cases[i].is_allowed);
    }
    static const char *const wrong[] = {
        "",           "example.com", "https://",        "https://*",
        "https://*.", "https://a/b", "https://a:99999", "https://a:",
        "https://a b"};
    for (size_t i = 0; i < RT_LENGTH(wrong); i++)
        assert_false(rt_is_origin_pattern(wrong[i]));
}

static void a_password_from_a_file_goes_into_the_url_escaped(void **state)
{
    (void)state;
    char path[] = "/tmp/roomtick-password-XXXXXX";
    int file = mkstemp(path);
    assert_true(rt_write_all(file, rt_bytes_of_text("\xef\xbb\xbfp@ss w/rd%\r\n")));
    rt_error error;
    char *url = rt_url_with_password("redis://me@host:7/2", "--flag", path, &error);
    assert_int_equal(strcasecmp(url, "redis://me:p%40ss%20w%2frd%25@host:7/2"), 0);
    free(url);
    assert_true(rt_write_all(file, rt_bytes_of_text("more")));
    assert_null(rt_url_with_password("redis://host", "--flag", path, &error));
    assert_string_equal(error.text, "the file of --flag must hold one line");
    close(file);
    unlink(path);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_subnet_holds_the_addresses_that_share_its_bits),
        cmocka_unit_test(only_the_last_forwarded_address_counts),
        cmocka_unit_test(an_origin_is_allowed_by_scheme_host_and_port),
        cmocka_unit_test(a_password_from_a_file_goes_into_the_url_escaped),
        cmocka_unit_test(a_path_cannot_leave_the_backend),
        cmocka_unit_test(a_silent_backend_fails_each_call_once_and_the_queue_is_bounded),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
