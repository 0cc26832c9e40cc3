/* Stored records, which any later schema can read. */
#include "replay/room_json.h"
#include "schema/schemas.h"
#include "schema/value_named.h"

#include <sodium.h>

static const char rich[] = "enum Item { rope, lamp, gem }\n"
                           "struct Slot { item: Item; worn: bool }\n"
                           "state { level: int 0..99; motto: text max 8; best: Item\n"
                           "bag: list max 3 of Item; slots: list max 2 of Slot\n"
                           "stock: map max 3 of Item to int 0..9 }";

typedef struct rich_state {
    int32_t level;
    char motto[9];
    int32_t best;
    uint32_t bag_count;
    int32_t bag[3];
    uint32_t slot_count;
    struct {
        int32_t item;
        bool worn;
    } slots[2];
    uint32_t stock_count;
    int32_t stock[3][2];
} rich_state;

static void assert_read_as(const char *declarations, const char *expected)
{
    static const rich_state stored = {
        50, "café", 2, 3, {0, 1, 2}, 1, {{1, true}}, 3, {{0, 7}, {1, 8}, {2, 9}}};
    rt_schema *old = parse_game(rich), *later = parse_game(declarations);
    assert_int_equal(old->state->size, sizeof stored);
    rt_writer out = {0};
    rt_value_write_named(&out, old->state, &stored);
    void *value = new_value(later, later->state);
    assert_true(rt_value_read_named(rt_written(&out), later->state, value));
    json_t *json = rt_value_json(later->state, value);
    char *text = json_dumps(json, JSON_COMPACT);
    for (char *at = text; (at = strchr(at, '"'));)
        *at = '\'';
    assert_string_equal(text, expected);
    free(text);
    json_decref(json);
    free(out.data);
    rt_schema_destroy(old);
    rt_schema_destroy(later);
}

TEST(fields_go_by_name_and_are_brought_into_range)
{
    assert_read_as("state { fresh: int 0..9 = 4; motto: text max 9; level: float }",
                   "{'fresh':4,'motto':'café','level':50.0}");
    assert_read_as("state { level: int 0..9; motto: text max 4 }", "{'level':9,'motto':'caf'}");
    assert_read_as("state { level: text max 4 = \"none\"; bag: bool }",
                   "{'level':'none','bag':false}");
}

TEST(enums_go_by_name_and_one_that_is_gone_never_becomes_another_item)
{
    assert_read_as("enum Item { gem, rope }\nstruct Slot { item: Item; worn: bool }\n"
                   "state { best: Item; bag: list max 3 of Item; slots: list max 2 of Slot\n"
                   "stock: map max 2 of Item to int 0..9 }",
                   "{'best':'gem','bag':['rope','gem'],'slots':[{'item':'gem','worn':true}],'stock'"
                   ":{'gem':9,'rope':7}}");
}

TEST(any_value_comes_back_and_no_part_of_one_is_taken_for_it)
{
    rt_schema *schema = parse(kitchen_text());
    uint64_t random = 1;
    for (uint32_t round = 0; round < 20; round++) {
        const rt_type *type = round % 2 ? schema->state : schema->entities.items[0].record;
        void *value = new_value(schema, type), *back = new_value(schema, type);
        rt_value_randomise(type, value, &random, 3);
        rt_writer out = {0};
        rt_value_write_named(&out, type, value);
        rt_bytes bytes = rt_written(&out);
        assert_true(rt_value_read_named(bytes, type, back) && rt_value_same(type, value, back));
        while (bytes.size-- > 0)
            assert_false(rt_value_read_named(bytes, type, back));
        free(out.data);
    }
    rt_schema_destroy(schema);
}

TEST(format_version_1_is_these_bytes)
{
    rt_schema *schema =
        parse_game("enum E { x }\nstate { n: int 0..9 = 2; e: E; l: list max 1 of bool }");
    rt_writer out = {0};
    rt_value_write_named(&out, schema->state, schema->state->initial);
    char hex[128];
    assert_string_equal(sodium_bin2hex(hex, sizeof hex, out.data, out.bits / 8),
                        "01"                     /* version */
                        "0303"                   /* three fields */
                        "016e000000000000000040" /* n */
                        "0165010178"             /* e */
                        "016c0200");             /* l */
    out.data[0] = 2;
    assert_false(
        rt_value_read_named(rt_written(&out), schema->state, new_value(schema, schema->state)));
    free(out.data);
    rt_schema_destroy(schema);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(fields_go_by_name_and_are_brought_into_range),
        cmocka_unit_test(enums_go_by_name_and_one_that_is_gone_never_becomes_another_item),
        cmocka_unit_test(any_value_comes_back_and_no_part_of_one_is_taken_for_it),
        cmocka_unit_test(format_version_1_is_these_bytes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
