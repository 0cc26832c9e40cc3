/* STUN, offers, the addresses in an answer, and which socket gets a client's datagrams. */
#include "base/memory.h"
#include "base/testing.h"
#include "net/datagrams.h"
#include "rtc/caller/caller.h"
#include "rtc/candidates.h"
#include "rtc/stun.h"

#include <arpa/inet.h>
#include <poll.h>
#include <sodium.h>
#include <stdio.h>
#include <unistd.h>

static struct sockaddr_in6 address_of(const char *text, uint16_t port)
{
    struct sockaddr_in6 address = {.sin6_family = strchr(text, ':') ? AF_INET6 : AF_INET,
                                   .sin6_port = htons(port)};
    void *host = strchr(text, ':') ? (void *)&address.sin6_addr
                                   : &((struct sockaddr_in *)&address)->sin_addr;
    assert_int_equal(inet_pton(address.sin6_family, text, host), 1);
    return address;
}

static rt_bytes from_hex(const char *hex, uint8_t space[128])
{
    size_t size;
    assert_int_equal(sodium_hex2bin(space, 128, hex, strlen(hex), " ", &size, NULL), 0);
    return (rt_bytes){space, size};
}

/* RFC 5769, 2.1 to 2.3. */
TEST(stun_matches_the_published_vectors)
{
    rt_bytes password = rt_bytes_of_text("VOkJxbRl1RmTxUk/WvJxBt");
    uint8_t space[128];
    rt_stun_request request;
    assert_true(rt_stun_read_request(
        from_hex("00010058 2112a442 b7e7a701 bc34d686 fa87dfae 80220010 5354554e 20746573 7420636c "
                 "69656e74 00240004 6e0001ff 80290008 932ff9b1 51263b36 00060009 6576746a 3a683676 "
                 "59202020 00080014 9aeaa70c bfd8cb56 781ef2b5 b2d3f249 c1b571a2 80280004 e57a3bcf",
                 space),
        &request));
    assert_int_equal(request.username.size, 9);
    assert_memory_equal(request.username.data, "evtj:h6vY", 9);
    assert_true(rt_stun_is_signed(&request, password));
    assert_false(rt_stun_is_signed(&request, rt_bytes_of_text("another")));

    const char *const mapped[][2] = {{"192.0.2.1", "00200008 0001a147 e112a643"},
                                     {"2001:db8:1234:5678:11:2233:4455:6677",
                                      "00200014 0002a147 0113a9fa a5d3f179 bc25f4b5 bed2b9d9"}};
    rt_writer out = {0};
    uint8_t other[128];
    for (size_t i = 0; i < RT_LENGTH(mapped); i++) {
        struct sockaddr_in6 remote = address_of(mapped[i][0], 32853);
        rt_stun_write_response(&out, &request, &remote, password);
        rt_bytes attribute = from_hex(mapped[i][1], other);
        assert_memory_equal(out.data + RT_STUN_HEADER_BYTES, attribute.data, attribute.size);
    }
    rt_bytes response = from_hex(
        "0101003c 2112a442 b7e7a701 bc34d686 fa87dfae 8022000b 74657374 20766563 746f7220 00200008 "
        "0001a147 e112a643 00080014 2b91f599 fd9e90c3 8c7489f9 2af9ba53 f06be7d7 80280004 c07d4c96",
        other);
    out.bits = 0;
    rt_write_bytes(&out, response.data, 48);
    rt_stun_sign(&out, password);
    assert_int_equal(out.bits / 8, response.size);
    assert_memory_equal(out.data, response.data, response.size);
    free(out.data);
}

/* The caller's offer with each `from` replaced by `to`. */
static bool read_edited(const char *host, const char *from, const char *to, rt_offer *offer)
{
    static rt_writer plain, edited;
    plain.bits = edited.bits = 0;
    caller_offer(&plain, host);
    for (size_t at = 0; at < plain.bits / 8;) {
        bool matches = *from && strncmp((char *)plain.data + at, from, strlen(from)) == 0;
        rt_write_bytes(&edited, matches ? to : (char *)plain.data + at, matches ? strlen(to) : 1);
        at += matches ? strlen(from) : 1;
    }
    return rt_offer_read(rt_written(&edited), offer);
}

TEST(an_offer_is_one_data_channel_whatever_its_line_ends_and_letter_case)
{
    const char *const same[][2] = {{"\r\n", "\n"}, {"\r\n", " \r\n\r\n"}, {"sha-256", "SHA-256"}};
    rt_offer clean;
    rt_offer offer;
    assert_true(read_edited("[::1]:8000", "", "", &clean));
    assert_string_equal(clean.host, "::1");
    assert_int_equal(clean.port, 8000);
    for (size_t i = 0; i < RT_LENGTH(same); i++) {
        assert_true(read_edited("host", same[i][0], same[i][1], &offer));
        assert_memory_equal(offer.fingerprint, clean.fingerprint, RT_FINGERPRINT_BYTES);
    }
    const char *const wrong[][2] = {
        {"v=0", "v=1"},
        {"application 9", "audio 9"},
        {"application 9", "application 0"},
        {"sha-256", "sha-1"},
        {"sha-256 ", "sha-256 00:"},
        {"actpass", "passive"},
        {"ufrag:call", "ufrag:c"},
        {"ufrag:call", "ufrag:ca:ll"},
        {"mid:0", "mid:0\ra=x"},
        {"port:5000", "port:65536"},
        {"s=-", "a=ice-lite"},
        {"a=mid", "m=application 9 UDP/DTLS/SCTP webrtc-datachannel\r\na=mid"}};
    for (size_t i = 0; i < RT_LENGTH(wrong); i++)
        require(!read_edited("host", wrong[i][0], wrong[i][1], &offer), "took %s", wrong[i][1]);
    const char *const hosts[] = {"", "a b", "a\rb", "host:0", "host:x", "[::1]8", "é"};
    for (size_t i = 0; i < RT_LENGTH(hosts); i++)
        require(!read_edited(hosts[i], "", "", &offer), "took the host %s", hosts[i]);
}

static void expect_candidates(const rt_whereabouts *node, const char *dialled, const char *client,
                              const char *wanted)
{
    rt_offer offer;
    assert_true(read_edited(dialled, "", "", &offer));
    struct sockaddr_in6 from = address_of(client, 1);
    rt_candidates all = rt_candidates_for(node, &offer, rt_network_of(&from));
    char found[400] = "";
    for (uint32_t i = 0; i < all.host_count; i++)
        sprintf(found + strlen(found), "%s ", all.hosts[i]);
    for (uint32_t i = 0; i < all.port_count; i++)
        sprintf(found + strlen(found), ":%u", all.ports[i]);
    assert_string_equal(found, wanted);
}

TEST(candidates_are_what_was_dialled_and_give_no_private_address_to_the_public)
{
    rt_whereabouts node = {.port = 7666};
    const char *const own[] = {"127.0.0.1",  "::1",     "fe80::1",    "169.254.0.1",
                               "172.17.0.2", "fd00::2", "192.0.2.10", "2001:db8::10"};
    struct sockaddr_in6 stranger = address_of("198.51.100.1", 1);
    for (size_t i = 0; i < RT_LENGTH(own); i++) {
        assert_int_equal(rt_may_be_reached(&node, rt_network_of(&stranger)), i > 4);
        struct sockaddr_in6 address = address_of(own[i], 0);
        rt_whereabouts_add(&node, &address);
    }
    const char *const cases[][3] = {
        {"203.0.113.5:7666", "198.51.100.1", "203.0.113.5 :7666"},
        {"[2001:db8::5]:8000", "2001:db8:1::1", "2001:db8::5 :7666:8000"},
        {"game.example", "198.51.100.1", "game.example 192.0.2.10 2001:db8::10 :7666"},
        {"game.example:444", "172.17.0.1", "game.example 192.0.2.10 2001:db8::10 :7666"},
        {"attic", "198.51.100.1", "attic 192.0.2.10 2001:db8::10 :7666"},
        {"attic.local", "10.0.0.7", "attic.local 192.0.2.10 2001:db8::10 172.17.0.2 fd00::2 :7666"},
        {"localhost", "::1", "127.0.0.1 ::1 192.0.2.10 2001:db8::10 172.17.0.2 fd00::2 :7666"}};
    for (size_t i = 0; i < RT_LENGTH(cases); i++)
        expect_candidates(&node, cases[i][0], cases[i][1], cases[i][2]);
    node.advertised_host = "203.0.113.5";
    expect_candidates(&node, "game.example", "198.51.100.1", "203.0.113.5 game.example :7666");
}

static int client_socket;
static rt_address last_sender;

static void send_datagram(__attribute__((unused)) caller *self, rt_bytes datagram)
{
    assert_int_equal(send(client_socket, datagram.data, datagram.size, 0), datagram.size);
}

static void note_sender(__attribute__((unused)) void *context, const rt_address *from,
                        __attribute__((unused)) rt_bytes bytes)
{
    last_sender = *from;
}

static void expect_at(rt_datagrams *datagrams, int socket)
{
    assert_int_equal(poll(&(struct pollfd){socket, POLLIN, 0}, 1, 10000), 1);
    assert_int_equal(rt_datagrams_receive(datagrams, socket, note_sender, NULL, &(bool){0}), 1);
}

static void dial(const char *host, uint16_t port)
{
    struct sockaddr_in6 server = address_of(host, port);
    client_socket = socket(AF_INET, SOCK_DGRAM, 0);
    assert_int_equal(connect(client_socket, (struct sockaddr *)&server, sizeof server), 0);
}

TEST(a_check_finds_its_route_and_a_path_its_socket_without_disturbing_the_routes)
{
    enum { ROUTES = 20 };
    static rt_listeners listeners;
    assert_int_equal(rt_listen(&listeners, "127.0.0.1", 0, ROUTES, NULL), RT_OK);
    rt_datagrams *datagrams = rt_datagrams_create();
    caller checker = {.send = send_datagram, .username = "..rest:call", .password = "secret"};
    int paths[ROUTES + 1];
    for (uint32_t route = 1; route <= ROUTES; route++) {
        dial("127.0.0.1", listeners.port);
        rt_write_route_letters(checker.username, route);
        caller_check(&checker);
        expect_at(datagrams, listeners.udp[route % ROUTES][0]);
        rt_address path = last_sender;
        paths[route] = rt_open_path_socket(&path);
        send_datagram(NULL, rt_bytes_of_text("\x17\xfe\xfd"));
        expect_at(datagrams, paths[route]);
        assert_true(rt_shares_path(&path, &last_sender));
        if (route % 2 == 0)
            close(paths[route - 1]);
        close(client_socket);
    }
    dial("127.0.0.1", listeners.port);
    for (uint32_t route = 0; route <= ROUTES; route++) {
        send_datagram(NULL, (rt_bytes){(uint8_t[]){128, (uint8_t)route}, 2});
        expect_at(datagrams, listeners.udp[route % ROUTES][0]);
    }
    close(client_socket);
    for (uint32_t route = 2; route <= ROUTES; route += 2)
        close(paths[route]);
    rt_datagrams_destroy(datagrams);
    rt_listeners_close(&listeners);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(stun_matches_the_published_vectors),
        cmocka_unit_test(an_offer_is_one_data_channel_whatever_its_line_ends_and_letter_case),
        cmocka_unit_test(candidates_are_what_was_dialled_and_give_no_private_address_to_the_public),
        cmocka_unit_test(
            a_check_finds_its_route_and_a_path_its_socket_without_disturbing_the_routes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
