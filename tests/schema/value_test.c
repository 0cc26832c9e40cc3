#include "base/random.h"
#include "schema/schemas.h"

#include <math.h>

typedef void property_fn(const rt_type *type, void *a, void *b, uint64_t *random);

/* Tries the property on each kind of record, with memory of just its size. */
static void for_many_values(property_fn *property)
{
    rt_schema *schema = parse(kitchen_text());
    const rt_type *records[] = {schema->state, schema->input, schema->options,
                                schema->entities.items[0].record, schema->messages.items[2].reply};
    uint64_t random = 1;
    for (size_t i = 0; i < RT_LENGTH(records); i++) {
        void *a = new_value(schema, records[i]);
        void *b = new_value(schema, records[i]);
        for (int round = 0; round < 500; round++)
            property(records[i], a, b, &random);
    }
    rt_schema_destroy(schema);
}

static void fill_with_noise(void *memory, size_t size, uint64_t *random)
{
    for (size_t i = 0; i < size; i++)
        ((uint8_t *)memory)[i] = (uint8_t)rt_random_next(random);
}

static void assert_survives(const rt_type *type, const void *value, void *back,
                            rt_precision precision)
{
    rt_writer out = {0};
    rt_value_write(&out, type, value, precision);
    assert_true(precision == RT_EXACT || out.bits <= type->max_bits);
    rt_reader in = rt_reader_of(rt_written(&out));
    rt_value_read(&in, type, back, precision);
    assert_true(rt_reader_ok(&in) && in.at_bit == out.bits);
    assert_true(rt_value_same(type, value, back));
    assert_false(rt_value_mend(type, back));

    in = rt_reader_of((rt_bytes){out.data, rt_written(&out).size - 1});
    void *cut = RT_NEW(char, type->size);
    rt_value_read(&in, type, cut, precision);
    assert_false(rt_reader_ok(&in));
    free(cut);
    free(out.data);
}

static void valid_value_survives(const rt_type *type, void *a, void *b, uint64_t *random)
{
    rt_value_randomise(type, a, random, 40);
    assert_false(rt_value_mend(type, a));
    assert_survives(type, a, b, RT_WIRE);
    assert_survives(type, a, b, RT_EXACT);
}

TEST(a_valid_value_survives_the_wire_and_a_cut_one_is_refused)
{
    for_many_values(valid_value_survives);
}

static void noise_mends(const rt_type *type, void *a, void *b, uint64_t *random)
{
    fill_with_noise(a, type->size, random);
    rt_value_mend(type, a);
    assert_false(rt_value_mend(type, a));
    assert_survives(type, a, b, RT_WIRE);
}

TEST(any_memory_mends_into_a_valid_value)
{
    for_many_values(noise_mends);
}

static void damage_is_refused_or_valid(const rt_type *type, void *a, void *b, uint64_t *random)
{
    rt_writer out = {0};
    rt_value_randomise(type, a, random, 4);
    rt_value_write(&out, type, a, RT_WIRE);
    uint32_t bit = rt_random_below(random, out.bits);
    out.data[bit / 8] ^= 1U << bit % 8;
    rt_reader in = rt_reader_of(rt_written(&out));
    rt_value_read(&in, type, b, RT_WIRE);
    assert_true(!rt_reader_ok(&in) || !rt_value_mend(type, b));
    free(out.data);
}

TEST(damaged_bytes_are_refused_or_give_a_valid_value)
{
    for_many_values(damage_is_refused_or_valid);
}

static void sameness_is_the_wires(const rt_type *type, void *a, void *b, uint64_t *random)
{
    rt_value_randomise(type, a, random, 3);
    rt_value_copy(type, b, a);
    ((uint8_t *)b)[rt_random_below(random, type->size)] ^= 1;
    rt_writer out[2] = {{0}, {0}};
    rt_value_write(&out[0], type, a, RT_WIRE);
    rt_value_write(&out[1], type, b, RT_WIRE);
    bool same = out[0].bits == out[1].bits &&
                memcmp(out[0].data, out[1].data, rt_written(&out[0]).size) == 0;
    assert_int_equal(rt_value_same(type, a, b), same);
    assert_int_equal(rt_value_same(type, b, a), same);
    free(out[0].data);
    free(out[1].data);
}

TEST(two_values_are_the_same_when_their_bits_are)
{
    for_many_values(sameness_is_the_wires);
}

TEST(a_record_has_its_golden_bytes)
{
    rt_schema *schema =
        parse_game("entity E max 1 {}\nstate { a: bool = true; b: int -2..5 = 3\n"
                   "c: float 0..1 step 1/8 = 0.5; d: ref E; e: angle bits 5 = 3.14\n"
                   "f: text max 3 = hi; g: float = 1 }");
    rt_writer out = {0};
    rt_value_write(&out, schema->state, schema->state->initial, RT_WIRE);
    assert_int_equal(out.bits, 64);
    assert_memory_equal(out.data, "\x4b\xa0hi\0\0\x80\x3f", 8);
    free(out.data);
    rt_schema_destroy(schema);
}

TEST(every_code_comes_back_from_its_value)
{
    rt_schema *schema =
        parse_game("state { a: float 0..1 step 0.3; b: float 0..0.7 step 0.2\n"
                   "c: float -1..1 step 0.7; d: float 4194000..4194304 step 1\n"
                   "e: float 419000.05..419430 step 0.1; f: angle bits 20; g: int -3..3 }");
    for (uint32_t i = 0; i < schema->state->field_count; i++) {
        const rt_type *type = schema->state->fields[i].type;
        void *value = new_value(schema, type);
        for (uint32_t code = 0; code <= type->highest; code++) {
            rt_scalar_set_code(type, value, code);
            require(rt_scalar_code(type, value) == code && !rt_value_mend(type, value),
                    "code %u of field %u", code, i);
        }
    }
    rt_schema_destroy(schema);
}

TEST(zero_arrives_as_zero)
{
    rt_schema *schema = parse_game("input { dx: float -0.3..0.3 step 0.1 }");
    const rt_type *type = schema->input->fields[0].type;
    float value = 0;
    rt_scalar_set_code(type, &value, rt_scalar_code(type, &value));
    assert_true(value == 0);
    rt_schema_destroy(schema);
}

TEST(mending_clamps_and_names_the_first_fault)
{
    rt_schema *schema = parse_game("state { turn: angle bits 8; hp: int 1..9\n"
                                   "x: float 2..4 step 1; f: float; name: text max 3\n"
                                   "m: map max 3 of int 0..9 to int 0..9 }");
    struct {
        float turn;
        int32_t hp;
        float x, f;
        char name[4];
        uint32_t count;
        int32_t items[6];
    } value = {-1, 99, NAN, INFINITY, "ab\xc3\xa9", 7, {5, 1, 2, 2, 5, 3}};
    assert_ptr_equal(rt_record_mend(schema->state, &value), leaf_of(schema->state, "hp"));
    assert_true(value.turn == rt_wrap_angle(-1) && value.hp == 9 && value.x == 2 && value.f == 0);
    assert_string_equal(value.name, "ab");
    assert_int_equal(value.count, 2);
    assert_memory_equal(value.items, ((int32_t[]){2, 2, 5, 1}), 16);
    rt_schema_destroy(schema);
}

TEST(many_values_are_mended_as_each_would_be)
{
    static const uint32_t edges[] = {
        0, 1, 2, 5, 6, -1U, -3U, -4U, 0x7fffffff, 0x80000000,
        /* As floats: 2 pi and its neighbours, 10 and the next, -1 and the next, and the ends. */
        0x40c90fda, 0x40c90fdb, 0x40c90fdc, 0x41200000, 0x41200001, 0xbf800000, 0xbf800001,
        0x7f7fffff, 0x7f800000, 0xff800000};
    rt_schema *schema = parse_game("enum Side { a, b }\nentity E max 1 {}\n"
                                   "state { a: bool; b: int -3..5; c: Side; d: float -1..10 step "
                                   "1/4; e: angle bits 8; f: float; g: ref E }");
    for (uint32_t leaf = 0; leaf < schema->state->leaf_count; leaf++)
        for (size_t i = 0; i < RT_LENGTH(edges) * 19; i++) {
            const rt_type *type = schema->state->leaves[leaf].type;
            uint32_t alone = edges[i / 19];
            uint32_t many[19] = {0};
            many[i % 19] = alone;
            assert_int_equal(rt_values_mend(type, many, 19, 4), rt_value_mend(type, &alone));
            assert_int_equal(many[i % 19], alone);
        }
    rt_schema_destroy(schema);
}

TEST(converting_matches_by_name)
{
    rt_schema *from = parse_game("enum E { a, b, c }\nstruct P { x: int 0..9 }\n"
                                 "state { known: E = b; unknown: E = c; n: int 0..9 = 7\n"
                                 "name: text max 9 = \"abé\"; gone: bool; list: list max 3 of P }");
    rt_schema *to = parse_game("enum E { b, a }\nstruct P { y: int 0..9 = 4; x: int 0..9 }\n"
                               "state { list: list max 2 of P; fresh: int 0..9 = 5; n: float\n"
                               "name: text max 3; unknown, known: E = a }");
    void *source = new_value(from, from->state);
    void *value = new_value(to, to->state);
    memcpy(member(from->state, source, "list"), (int32_t[]){3, 1, 2, 3}, 16);
    rt_value_convert(to->state, value, from->state, source);
    assert_true(number_at(to->state, value, "known") == 0);
    assert_true(number_at(to->state, value, "unknown") == -1);
    assert_true(number_at(to->state, value, "n") == 7 && number_at(to->state, value, "fresh") == 5);
    assert_string_equal(member(to->state, value, "name"), "ab");
    assert_memory_equal(member(to->state, value, "list"), ((int32_t[]){2, 4, 1, 4, 2}), 20);
    rt_schema_destroy(from);
    rt_schema_destroy(to);
}

TEST(a_value_comes_back_from_a_wider_schema)
{
    rt_schema *old = parse_game("enum E { a, b, c }\nstruct P { x: int 0..9; s: text max 4 }\n"
                                "state { m: map max 3 of E to list max 2 of P; b: bytes max 5 }");
    rt_schema *wide = parse_game("enum E { d, c, b, a }\n"
                                 "struct P { s: text max 9; y: bool; x: float }\n"
                                 "state { b: bytes max 9; m: map max 4 of E to list max 3 of P }");
    void *value = new_value(old, old->state);
    void *between = new_value(wide, wide->state);
    void *back = new_value(old, old->state);
    for (uint64_t seed = 0; seed < 1000; seed++) {
        rt_value_randomise(old->state, value, &(uint64_t){seed}, 9);
        rt_value_convert(wide->state, between, old->state, value);
        assert_false(rt_value_mend(wide->state, between));
        rt_value_convert(old->state, back, wide->state, between);
        assert_true(rt_value_same(old->state, value, back));
    }
    rt_schema_destroy(old);
    rt_schema_destroy(wide);
}

TEST(options_are_set_as_people_type_them)
{
    rt_schema *schema = parse(kitchen_text());
    const rt_type *options = schema->options;
    void *value = new_value(schema, options);
    const char *text =
        " Size = 32 ,start=OVER,\r\n centre.x=-1.5, title=\"a, \"\"b\"\"\" ,cheats=true,";
    assert_int_equal(rt_record_assign(options, value, text, true, NULL), RT_OK);
    assert_true(number_at(options, value, "size") == 32 && number_at(options, value, "start") == 2);
    assert_true(number_at(options, value, "centre.x") == -1.5);
    assert_true(number_at(options, value, "cheats") == 1 &&
                number_at(options, value, "speed") == 1);
    assert_string_equal(member(options, value, "title"), "a, \"b\"");
    rt_schema_destroy(schema);
}

TEST(a_wrong_option_is_told_what_it_takes)
{
    static const char *const cases[][2] = {
        {"size=8", "`size` takes a whole number in 16..256"},
        {"size=20.5", "whole number"},
        {"size=", "whole number"},
        {"speed=fast", "`speed` takes a number in 0.5..4"},
        {"start=0", "takes one of lobby, playing, over"},
        {"title=123456789012345678901", "at most 20 bytes"},
        {"title=\xff", "takes \"text\""},
        {"title=\"open", "with its quote"},
        {"title=\"a\"size=16", "with its quote"},
        {"size", "write `size=VALUE`"},
        {"cheats=true", "no option `cheats`; use size, speed, start, title, centre.x, centre.y"},
        {"a\nforged=1", "no option `a?forged`"},
    };
    rt_schema *schema = parse(kitchen_text());
    void *value = new_value(schema, schema->options);
    for (size_t i = 0; i < RT_LENGTH(cases); i++) {
        rt_error error;
        assert_int_equal(rt_record_assign(schema->options, value, cases[i][0], false, &error),
                         RT_ERROR_INVALID);
        assert_contains(error.text, cases[i][1]);
        assert_true(rt_value_same(schema->options, value, schema->options->initial));
    }
    rt_schema_destroy(schema);
}

TEST(any_option_text_leaves_a_valid_value)
{
    static const char *const parts[] = {"size=", "speed=", "title=", "start=", "over",
                                        ",",     ",",      " ",      "\"",     "2",
                                        "0",     ".",      "-",      "é",      "\xc3"};
    rt_schema *schema = parse(kitchen_text());
    void *value = new_value(schema, schema->options);
    uint64_t random = 1;
    for (int round = 0; round < 20000; round++) {
        rt_writer text = {0};
        for (int i = 0; i <= round % 7; i++)
            append(&text, "%s", parts[rt_random_below(&random, RT_LENGTH(parts))]);
        char *exact = rt_duplicate(text.data, text.bits / 8);
        rt_record_assign(schema->options, value, exact, false, NULL);
        assert_null(rt_record_mend(schema->options, value));
        free(exact);
        free(text.data);
    }
    rt_schema_destroy(schema);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_valid_value_survives_the_wire_and_a_cut_one_is_refused),
        cmocka_unit_test(any_memory_mends_into_a_valid_value),
        cmocka_unit_test(damaged_bytes_are_refused_or_give_a_valid_value),
        cmocka_unit_test(two_values_are_the_same_when_their_bits_are),
        cmocka_unit_test(a_record_has_its_golden_bytes),
        cmocka_unit_test(every_code_comes_back_from_its_value),
        cmocka_unit_test(zero_arrives_as_zero),
        cmocka_unit_test(mending_clamps_and_names_the_first_fault),
        cmocka_unit_test(many_values_are_mended_as_each_would_be),
        cmocka_unit_test(converting_matches_by_name),
        cmocka_unit_test(a_value_comes_back_from_a_wider_schema),
        cmocka_unit_test(options_are_set_as_people_type_them),
        cmocka_unit_test(a_wrong_option_is_told_what_it_takes),
        cmocka_unit_test(any_option_text_leaves_a_valid_value),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
