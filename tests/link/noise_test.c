/* The handshake against published vectors, and the seal on the packets that follow it. */
#include "base/testing.h"
#include "link/packet.h"

#include <jansson.h>
#include <sodium.h>

static const char vectors_path[] = "../shared/vectors/noise.json";

typedef struct field {
    uint8_t data[256];
    size_t size;
} field;

static field field_of(const json_t *object, const char *key)
{
    field value;
    const char *hex = json_string_value(json_object_get(object, key));
    require(hex, "the vector has no %s", key);
    assert_int_equal(
        sodium_hex2bin(value.data, sizeof value.data, hex, strlen(hex), NULL, &value.size, NULL),
        0);
    return value;
}

#define BYTES(field) ((rt_bytes){(field).data, (field).size})

static void check_vector(const json_t *vector)
{
    enum { CLIENT, SERVER };
    rt_key_pair lasting;
    rt_key_pair ephemeral[2];
    rt_key_pair_init(&lasting, field_of(vector, "resp_static").data);
    rt_key_pair_init(&ephemeral[CLIENT], field_of(vector, "init_ephemeral").data);
    rt_key_pair_init(&ephemeral[SERVER], field_of(vector, "resp_ephemeral").data);
    field prologues[2] = {field_of(vector, "init_prologue"), field_of(vector, "resp_prologue")};
    rt_noise ends[2];
    rt_noise_start(&ends[CLIENT], BYTES(prologues[CLIENT]),
                   field_of(vector, "init_remote_static").data);
    rt_noise_start(&ends[SERVER], BYTES(prologues[SERVER]), lasting.public_key);

    uint8_t keys[2][2][RT_KEY_BYTES]; /* by end, then by sender */
    const json_t *messages = json_object_get(vector, "messages");
    assert_true(json_array_size(messages) >= 4);
    for (size_t i = 0; i < json_array_size(messages); i++) {
        size_t from = i % 2;
        size_t to = 1 - from;
        field payload = field_of(json_array_get(messages, i), "payload");
        field expected = field_of(json_array_get(messages, i), "ciphertext");
        uint8_t made[sizeof expected.data];
        uint8_t read[sizeof expected.data];
        if (i < 2) {
            assert_true(rt_noise_write(&ends[from], &ephemeral[from], BYTES(payload), made));
            assert_true(rt_noise_read(&ends[to], to == SERVER ? lasting.secret : NULL,
                                      BYTES(expected), read));
        } else {
            rt_encrypt(keys[from][from], i / 2 - 1, (rt_bytes){0}, BYTES(payload), made);
            assert_true(
                rt_decrypt(keys[to][from], i / 2 - 1, (rt_bytes){0}, BYTES(expected), read));
        }
        assert_memory_equal(made, expected.data, expected.size);
        assert_memory_equal(read, payload.data, payload.size);
        for (size_t end = 0; i == 1 && end < 2; end++) {
            field hash = field_of(vector, "handshake_hash");
            assert_memory_equal(ends[end].hash, hash.data, RT_NOISE_HASH_BYTES);
            rt_noise_split(&ends[end], keys[end][CLIENT], keys[end][SERVER]);
        }
    }
}

TEST(the_handshake_matches_the_published_vector)
{
    json_t *file = json_load_file(vectors_path, 0, NULL);
    if (!file) {
        print_message("skipped: %s is absent\n", vectors_path);
        skip();
    }
    const json_t *vectors = json_object_get(file, "vectors");
    int checked = 0;
    for (size_t i = 0; i < json_array_size(vectors); i++) {
        const json_t *vector = json_array_get(vectors, i);
        if (strcmp(json_string_value(json_object_get(vector, "protocol_name")),
                   "Noise_NK_25519_ChaChaPoly_BLAKE2b") == 0) {
            check_vector(vector);
            checked++;
        }
    }
    json_decref(file);
    assert_true(checked > 0);
}

TEST(keys_of_low_order_and_short_messages_are_refused)
{
    static const uint8_t zeros[RT_NOISE_OVERHEAD_BYTES];
    uint8_t message[RT_NOISE_OVERHEAD_BYTES];
    rt_key_pair key;
    rt_key_pair_init(&key, NULL);
    rt_noise noise;
    rt_handshake_start(&noise, zeros, zeros);
    assert_false(rt_noise_write(&noise, &key, rt_bytes_of_text(""), message));
    for (size_t size = 0; size <= sizeof zeros; size++) {
        rt_handshake_start(&noise, zeros, key.public_key);
        assert_false(rt_noise_read(&noise, key.secret, (rt_bytes){zeros, size}, message));
    }
}

/* Seals a packet with this counter and opens it. */
static rt_opened pass(rt_seal *receiver, uint64_t counter)
{
    rt_seal sender = {.is_client = true, .sent = counter};
    rt_writer out = {0};
    rt_seal_begin(&sender, &out);
    rt_write_u64(&out, counter);
    uint8_t space[RT_MAX_DATAGRAM_BYTES];
    rt_bytes plain;
    rt_opened opened =
        rt_seal_open(receiver, &(rt_link){0}, rt_seal_end(&sender, &out), space, &plain);
    if (opened != RT_OPENED_NOT)
        assert_memory_equal(plain.data, &counter, sizeof counter);
    free(out.data);
    return opened;
}

TEST(a_packet_opens_once_if_it_is_at_most_63_late_wherever_the_counter_stands)
{
    const uint64_t starts[] = {0, (1 << 15) - 30, (1 << 16) - 30, ((uint64_t)1 << 32) - 30};
    for (size_t i = 0; i < RT_LENGTH(starts); i++) {
        rt_seal receiver = {.arrivals.expected = starts[i]};
        uint64_t newest = starts[i] + 70;
        assert_int_equal(pass(&receiver, newest), RT_OPENED_NEWEST);
        for (uint64_t late = 1; late <= 70; late++)
            assert_int_equal(pass(&receiver, newest - late),
                             late < 64 ? RT_OPENED_LATE : RT_OPENED_NOT);
        for (uint64_t late = 0; late <= 70; late++)
            assert_int_equal(pass(&receiver, newest - late), RT_OPENED_NOT);
        assert_int_equal(pass(&receiver, newest + 32000), RT_OPENED_NEWEST);
        /* Its 15 bits now stand for a counter that is still to come. */
        assert_int_equal(pass(&receiver, newest), RT_OPENED_NOT);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_handshake_matches_the_published_vector),
        cmocka_unit_test(keys_of_low_order_and_short_messages_are_refused),
        cmocka_unit_test(a_packet_opens_once_if_it_is_at_most_63_late_wherever_the_counter_stands),
    };
    return sodium_init() < 0 ? 1 : cmocka_run_group_tests(tests, NULL, NULL);
}
