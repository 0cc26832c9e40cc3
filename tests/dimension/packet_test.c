/* The Dimension protocol's bytes. */
#include "base/testing.h"

#include "dialects/dimension_packet.h"
#include "parley.h"

#include <sodium.h>
#include <stdio.h>

#define T 1798908548417U
#define TEXT(text)                                \
    {                                             \
        (const uint8_t *)(text), sizeof(text) - 1 \
    }

/* The original library reads each of these as these fields, and writes them as these bytes. */
static const struct {
    const char *hex;
    rt_dimension_packet packet;
} vectors[] = {
    {"0f0000000041154ed7a20100000000", {0, T, .id = 0}},
    {"0f0000000141154ed7a20100000000", {1, T, .id = 0}},
    {"0f0000000241154ed7a20100000000", {2, T, .id = 0}},
    {"170000000341154ed7a201000008000000000000000000", {3, T, .other_ms = 0}},
    {"170000000341154ed7a2010000080048154ed7a2010000", {3, T, .other_ms = T + 7}},
    {"290000000441154ed7a20100001a00030000000000c842000016430000803f0000803f706c61796572",
     {4, T, 3, 100, 150, 1, 1, .tail = TEXT("player")}},
    {"2a0000000441154ed7a20100001b002c0100000000f044000000000000803f000080bf72656163746f72",
     {4, T, 300, 1920, 0, 1, -1, .tail = TEXT("reactor")}},
    {"130000000541154ed7a201000004002c010000", {5, T, .id = 300}},
    {"230000000641154ed7a20100001400030000000000c8420080164300000000000080bf",
     {6, T, 3, 100, 150.5F, .dx = 0, .dy = -1}},
    {"210000000741154ed7a201000012000000000073746174653a4142313243443a32",
     {7, T, .tail = TEXT("state:AB12CD:2")}},
    {"2e0000000741154ed7a20100001f0000000000726f6f6d3a3132372e302e302e313a34303030303a414231324344",
     {7, T, .tail = TEXT("room:127.0.0.1:40000:AB12CD")}},
    {"240000000741154ed7a20100001500000000007363656e653a6d756c7469706c61796572",
     {7, T, .tail = TEXT("scene:multiplayer")}},
    {"190000000841154ed7a20100000a00016372656174653d7076",
     {8, T, .kind = 1, .tail = TEXT("create=pv")}},
    {"220000000841154ed7a20100001300036c617365723a73686f6f743d66756c6c3d33",
     {8, T, .kind = 3, .tail = TEXT("laser:shoot=full=3")}},
    {"100000000841154ed7a2010000010002", {8, T, .kind = 2}},
    {"180000000942154ed7a201000009000141154ed7a2010000", {9, T + 1, .kind = 1, .other_ms = T}},
};

static rt_bytes from_hex(const char *hex)
{
    static uint8_t bytes[2048];
    size_t size;
    assert_int_equal(sodium_hex2bin(bytes, sizeof bytes, hex, strlen(hex), " ", &size, NULL), 0);
    return (rt_bytes){bytes, size};
}

static void assert_bytes(rt_bytes actual, rt_bytes expected)
{
    assert_int_equal(actual.size, expected.size);
    assert_memory_equal(actual.data, expected.data, expected.size);
}

TEST(every_vector_is_read_and_written)
{
    rt_writer out = {0};
    assert_int_equal(RT_LENGTH(vectors), 16);
    for (size_t i = 0; i < RT_LENGTH(vectors); i++) {
        const rt_dimension_packet *expected = &vectors[i].packet;
        rt_dimension_packet read;
        assert_true(rt_dimension_read(from_hex(vectors[i].hex), &read));
        assert_true(read.type == expected->type && read.stamp_ms == expected->stamp_ms &&
                    read.id == expected->id && read.kind == expected->kind &&
                    read.other_ms == expected->other_ms);
        assert_true(read.x == expected->x && read.y == expected->y && read.dx == expected->dx &&
                    read.dy == expected->dy);
        assert_bytes(read.tail, expected->tail);
        assert_bytes(rt_dimension_write(&out, expected), from_hex(vectors[i].hex));
    }
    free(out.data);
}

TEST(a_packet_that_is_cut_or_misstates_its_size_is_refused)
{
    rt_dimension_packet packet;
    for (size_t i = 0; i < RT_LENGTH(vectors); i++) {
        rt_bytes whole = from_hex(vectors[i].hex);
        for (size_t size = 0; size < whole.size; size++) {
            uint8_t *cut = rt_reallocate(rt_duplicate(whole.data, size), size + !size);
            assert_false(rt_dimension_read((rt_bytes){cut, size}, &packet));
            cut[0] = (uint8_t)size;
            assert_int_equal(rt_dimension_read((rt_bytes){cut, size}, &packet),
                             size >= whole.size - vectors[i].packet.tail.size);
            free(cut);
        }
        assert_true(rt_dimension_read((rt_bytes){whole.data, 1024}, &packet));
        assert_bytes(packet.tail, vectors[i].packet.tail);
        assert_false(rt_dimension_read((rt_bytes){whole.data, 1025}, &packet));
    }
    assert_false(rt_dimension_read(from_hex("0f000000 ff 41154ed7a2010000 0000"), &packet));
    assert_false(rt_dimension_read(from_hex("10000000 00 41154ed7a2010000 0100 00"), &packet));
}

TEST(a_numbered_message_has_packed_fields)
{
    rt_schema *schema = rt_schema_parse(rt_bytes_of_text(PARLEY_SCHEMA), "schema", NULL);
    const rt_type *record = schema->messages.items[Say_TYPE].record;
    const char *hex = "01 01 fe 50c3 90eefeff 0000c842 000080bf 68c3a9";
    Say say;
    assert_true(rt_dimension_read_fields(from_hex(hex), record, &say));
    assert_true(say.loud && say.mood == Mood_cross && say.tilt == -2 && say.score == 50000 &&
                say.debt == -70000 && say.at.x == 100 && say.at.y == -1);
    assert_string_equal(say.text, "hé");
    rt_writer out = {0};
    assert_bytes(rt_dimension_write_fields(&out, record, &say), from_hex(hex));

    static const char *const wrong[] = {
        "02 01 fe 50c3 90eefeff 0000c842 000080bf",      /* no bool */
        "01 02 fe 50c3 90eefeff 0000c842 000080bf",      /* no mood */
        "01 01 80 50c3 90eefeff 0000c842 000080bf",      /* tilts too far */
        "01 01 fe ffff 90eefeff 0000c842 000080bf",      /* too high a score */
        "01 01 fe 50c3 90eefeff 0000c07f 000080bf",      /* not a number */
        "01 01 fe 50c3 90eefeff 0000c842 000080",        /* short */
        "01 01 fe 50c3 90eefeff 0000c842 000080bf 68c3", /* half a character */
        "01 01 fe 50c3 90eefeff 0000c842 000080bf 6800", /* a zero in the text */
        "01 01 fe 50c3 90eefeff 0000c842 000080bf 686868686868686868",
    };
    for (size_t i = 0; i < RT_LENGTH(wrong); i++)
        assert_false(rt_dimension_read_fields(from_hex(wrong[i]), record, &say));
    free(out.data);
    rt_schema_destroy(schema);
}

TEST(a_message_that_cannot_be_carried_is_named)
{
    static const char *const cases[][2] = {
        {"number 9 {}", "from 10 to 254"},
        {"number 255 {}", "from 10 to 254"},
        {"number 10 { a: text max 4; b: bool }", "only the last field"},
        {"number 10 { a: list max 4 of bool }", "no lists"},
        {"number 10 { a: bool; b: bytes max 1009 }", "at most 1,009 bytes"},
        {"number 10 { b: bytes max 1009 }", NULL},
        {"{ a: list max 4 of bool }", NULL},
    };
    for (size_t i = 0; i < RT_LENGTH(cases); i++) {
        char text[128];
        rt_error error;
        snprintf(text, sizeof text, "game odd\nmessage Odd from client %s\n", cases[i][0]);
        rt_schema *schema = rt_schema_parse(rt_bytes_of_text(text), "schema", &error);
        require(schema, "%s", error.text);
        assert_int_equal(rt_dimension_check_schema(schema, &error) == RT_OK, !cases[i][1]);
        if (cases[i][1]) {
            assert_contains(error.text, "`Odd`");
            assert_contains(error.text, cases[i][1]);
        }
        rt_schema_destroy(schema);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_vector_is_read_and_written),
        cmocka_unit_test(a_packet_that_is_cut_or_misstates_its_size_is_refused),
        cmocka_unit_test(a_numbered_message_has_packed_fields),
        cmocka_unit_test(a_message_that_cannot_be_carried_is_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
