#include "schema/schemas.h"

TEST(a_name_is_all_that_a_game_needs)
{
    rt_schema *schema = parse("game Dots");
    assert_string_equal(schema->game, "dots");
    assert_true(schema->tick_hz == 30 && schema->min_seats == 1 && schema->max_seats == 16);
    assert_true(!schema->spectators && !schema->teams && !schema->bots && !schema->rewind_ms);
    assert_true(schema->state->size == 1 && schema->input->field_count == 0);
    assert_string_equal(schema->options->name, "Options");
    rt_schema_destroy(schema);
}

TEST(settings_and_heads_are_read)
{
    rt_schema *schema = parse(kitchen_text());
    assert_true(schema->tick_hz == 60 && schema->min_seats == 2 && schema->max_seats == 8);
    assert_true(schema->spectators == 4 && schema->teams == 2 && schema->bots == 3);
    assert_true(schema->view == RT_VIEW_RADIUS && schema->view_size[2] == 256);
    assert_true(schema->rewind_ms == 200 && schema->predicted);

    const rt_entity_type *ship = &schema->entities.items[rt_find_entity_type(schema, "Ship")];
    assert_true(ship->max == 16 && ship->priority == 2 && ship->rewind && ship->dimensions == 2);
    assert_string_equal(ship->position[1]->path, "body.at.y");

    const rt_message_type *messages = schema->messages.items;
    assert_true(messages[0].from_client && messages[0].rate_per_s == 2 && !messages[0].reply);
    assert_true(!messages[1].from_client && messages[1].unreliable);
    assert_true(messages[2].from_client && messages[2].rate_per_s == 0.5);
    assert_string_equal(messages[2].reply->name, "BuyReply");
    assert_true(messages[3].rate_per_s == RT_DEFAULT_RATE_PER_S);
    assert_int_equal(rt_find_message_type(schema, "Level"), 4);
    assert_int_equal(schema->largest_message_size, 4100);
    rt_schema_destroy(schema);

    schema = parse_game("tick none\nview zones 32 by 16");
    assert_true(schema->tick_hz == 0 && schema->view == RT_VIEW_ZONES);
    assert_true(schema->view_size[1] == 16 && schema->view_size[2] == 0);
    rt_schema_destroy(schema);
}

TEST(modifiers_and_defaults_reach_through_structs)
{
    rt_schema *schema = parse(kitchen_text());
    const rt_type *ship = schema->entities.items[0].record;
    assert_true(leaf_of(ship, "body.heading")->smooth && leaf_of(ship, "body.at.x")->predicted);
    assert_false(leaf_of(ship, "body.solid")->smooth);
    assert_int_equal(leaf_of(ship, "plan.y")->audience, RT_AUDIENCE_TEAM);
    assert_int_equal(leaf_of(ship, "pack.items")->audience, RT_AUDIENCE_OWNER);
    assert_int_equal(leaf_of(ship, "target")->audience, RT_AUDIENCE_SERVER);

    assert_true(number_at(ship, ship->initial, "hp") == 100);
    assert_true(number_at(ship, ship->initial, "body.solid") == 1);
    assert_true(number_at(ship, ship->initial, "pack.weight") == 1.5);
    assert_true(number_at(ship, ship->initial, "owner") == RT_NO_SEAT);
    assert_true(number_at(schema->state, schema->state->initial, "phase") == 1);
    assert_string_equal(member(schema->options, schema->options->initial, "title"), "Kitchen");
    const rt_type *buy = schema->messages.items[2].record;
    assert_true(number_at(buy, buy->initial, "count") == 1);
    assert_string_equal(ship->fields[0].type->fields[0].comment, "declared further down");
    rt_schema_destroy(schema);
}

TEST(values_lie_where_the_compiler_puts_them)
{
    typedef struct {
        rt_entity head;
        bool a;
        char b[3];
        bool c;
        struct {
            uint32_t count;
            uint8_t items[5];
        } d;
        bool e;
        struct {
            uint32_t count;
            struct {
                char key[2];
                float value;
            } items[3];
        } f;
        bool g;
    } sample;
    rt_schema *schema = parse_game("entity E max 1 { a: bool; b: text max 2; c: bool\n"
                                   "d: bytes max 5; e: bool\n"
                                   "f: map max 3 of text max 1 to float; g: bool }");
    const rt_type *record = schema->entities.items[0].record;
    const size_t offsets[] = {
        offsetof(sample, a), offsetof(sample, b),        offsetof(sample, c),
        offsetof(sample, d), offsetof(sample, e),        offsetof(sample, f),
        offsetof(sample, g), offsetof(rt_entity, owner), offsetof(rt_entity, team)};
    assert_int_equal(record->field_count, RT_LENGTH(offsets));
    for (size_t i = 0; i < RT_LENGTH(offsets); i++)
        assert_int_equal(record->fields[i].offset, offsets[i]);
    assert_int_equal(record->size, sizeof(sample));
    rt_schema_destroy(schema);
}

TEST(an_id_names_a_type_and_a_slot)
{
    rt_schema *schema = parse_game("entity A max 3 {}\nentity B max 2 {}");
    uint32_t type;
    uint32_t slot;
    assert_int_equal(schema->slot_bits, 3);
    assert_true(rt_split_id(schema, 1 << 3 | 4, &type, &slot) && type == 1 && slot == 1);
    assert_false(rt_split_id(schema, 1 << 3 | 5, &type, &slot));
    assert_false(rt_split_id(schema, 2, &type, &slot));
    rt_schema_destroy(schema);
}

TEST(an_error_shows_the_place_and_the_fix)
{
    rt_error error;
    assert_null(rt_schema_parse(rt_bytes_of_text("game g\r\n\r\nstate {\r\n\thp: int\r\n}"),
                                "dots.schema", &error));
    assert_string_equal(error.text,
                        "dots.schema:4:6: `hp` has no range, so its size on the wire is unknown\n"
                        " hp: int\n"
                        "     ^^^ write for example `int 0..100`");
}

TEST(every_mistake_is_refused_where_it_stands)
{
    static const char *const cases[][2] = {
        {"$game h", "set twice"},
        {"$entiti A {}", "no declaration starts with `entiti`"},
        {"$// note", "start a comment with #"},
        {"tick 30 $@", "byte 0x40"},
        {"tick $241", "from 1 to 240"},
        {"tick $1.5", "whole number"},
        {"tick 30 $hz", "does not belong"},
        {"tick 1/$0", "divides by zero"},
        {"tick $000000000000000000000000000000000000001", "too many digits"},
        {"seats 4..$2", "from 4 to 4096"},
        {"seats 2\n$bots 3", "more bots than seats"},
        {"teams $0", "from 1 to 256"},
        {"view $far", "`radius` is missing"},
        {"view radius $0", "must lie between"},
        {"view zones 4 $4", "`by` is missing"},
        {"rewind $1001ms", "from 1 to 1000"},
        {"lasting $0s", "from 1 to 86400"},
        {"lasting 10$ms", "`lasting 10s`"},
        {"enum $colour { red }", "capital letter"},
        {"enum $Rules { a }", "every game already has"},
        {"enum A { a }\nstruct $A { a: bool }", "declared twice"},
        {"state {}\n$state {}", "declared twice"},
        {"enum A { a, $A }", "twice"},
        {"enum A { $}", "a name is missing"},
        {"struct A ${}", "has no fields"},
        {"struct A { b: B }\nstruct B { a: list max 1 of $A }", "contains itself"},
        {"state ${ a: bool\ninput {}", "not closed"},
        {"state $a: bool", "`{` is missing"},
        {"state {} $}", "does not belong"},
        {"state {}\n${ a: nonsense }", "belongs to no declaration"},
        {"message A from client {}\n$reply { ok: bool }", "only a `request`"},
        {"state { a $bool }", "`:` is missing"},
        {"state { a: $}", "`a` has no type"},
        {"state { a: $string }", "is not a type"},
        {"state { a: bool $3 }", "should end here"},
        {"state { a, $A: bool }", "already a field"},
        {"state { $_a: bool }", "starts with a letter"},
        {"state { $abcdefghijklmnopqrstuvwxyzabcdefg: bool }", "at most 32"},
        {"state { $class: bool }", "word of C or C++"},
        {"state { $static_assert: bool }", "word of C or C++"},
        {"state { a: int $5..5 }", "range is empty"},
        {"state { a: $int 0..0.5 }", "no fractions"},
        {"state { a: $int 0..2147483648 }", "32 bits"},
        {"state { a: float 0..1 $}", "`step` is missing"},
        {"state { a: float 0..1 step $2 }", "no wider than"},
        {"state { a: float 0..9999999 step $1 }", "cannot hold steps"},
        {"state { a: angle bits $21 }", "from 2 to 20"},
        {"state { a: $text }", "has no `max`"},
        {"state { a: list max 2 $bool }", "`of` is missing"},
        {"state { a: map max 2 of $float to bool }", "a key is"},
        {"state { a: ref $State }", "not an entity"},
        {"entity E max 1 { a: $E }", "write `ref`"},
        {"state { a: $list max 9999999 of bytes max 99 }", "256 MiB"},
        {"state { a: int 0..9 = $10 }", "whole number in 0..9"},
        {"state { a: bool = $yes }", "true or false"},
        {"state { a: text max 2 = $\"abc\" }", "at most 2 bytes"},
        {"state { a: text max 2 = $\"a }", "never ends"},
        {"enum A { x, y }\nstate { a: A = $z }", "one of x, y"},
        {"state { a: bytes max 1 = $0 }", "cannot be written"},
        {"state { a: float $smooth }", "float with a step"},
        {"state { a: bool $owner }", "no meaning here"},
        {"state { a: bool $hidden }", "does not belong after a type"},
        {"entity $E { a: bool }", "has no `max`"},
        {"entity E max 1 { $owner: bool }", "every entity already has"},
        {"entity E max 1 { a: bool owner $team }", "keep one"},
        {"entity E max 1 { a: bool server $predicted }", "cannot predict"},
        {"tick none\nentity E max 1 { a: bool $predicted }", "needs a tick"},
        {"tick none\nentity E max 1 $rewind {}", "with a tick"},
        {"tick none\n$input {}", "has none"},
        {"entity E max 1 $near x, y { x, y: float }", "needs a view"},
        {"view radius 1\nentity E max 1 near $x { x: float }", "two or three"},
        {"view radius 1\nentity E max 1 near x, $z { x: float }", "`z` is not"},
        {"entity A max 1048576 {}\nentity $B max 1 {}", "at most 1048576 entities"},
        {"entity $A max 300 { a: bytes max 1048576 }", "256 MiB"},
        {"message A ${}", "`from` is missing"},
        {"message A from $me {}", "`client` or `server`"},
        {"message A from server $rate 1/s {}", "does not belong"},
        {"request A $unreliable {} reply {}", "does not belong"},
        {"request A {}\n$state {}", "`reply` is missing"},
        {"request A {} reply {}\nenum $AReply { a }", "names the reply"},
        {"$input { a: bytes max 96 }", "97 bytes on the wire"},
        {"$options { a: text max 4096 }", "limit is 4096"},
        {"message $A from client unreliable { a: bytes max 999 }", "limit is 1000"},
        {"message $A from client { a: bytes max 1050000 }", "limit is 1048576"},
    };
    for (size_t i = 0; i < RT_LENGTH(cases); i++) {
        rt_writer text = {0};
        assert_refused(append(&text, "game g\n%s", cases[i][0]), cases[i][1]);
        free(text.data);
    }
    assert_refused("$", "has no name");
    assert_refused("$\xff\xfeg", "UTF-16");
}

/* `part` takes its index, and is repeated: `most` times must pass, and once more must not. */
static void assert_limit(const char *head, const char *part, const char *tail, uint32_t most)
{
    for (uint32_t count = most; count <= most + 1; count++) {
        rt_writer text = {0};
        append(&text, "game g\n%s", head);
        for (uint32_t i = 0; i < count; i++)
            append(&text, part, i);
        append(&text, "%s", tail);
        rt_error error = {""};
        rt_schema *schema = rt_schema_parse(rt_written(&text), "t", &error);
        require((schema != NULL) == (count == most), "%u of %s: %s", count, part, error.text);
        if (schema)
            rt_schema_destroy(parse(schema->text));
        rt_schema_destroy(schema);
        free(text.data);
    }
}

TEST(each_limit_can_be_reached_and_not_passed)
{
    assert_limit("state {", "f%u: bool\n", "}", RT_MAX_FIELDS);
    assert_limit("entity E max 1 {", "f%u: bool\n", "}", RT_MAX_FIELDS - 2);
    assert_limit("enum E {", "v%u,", "}", RT_MAX_DECLARATIONS);
    assert_limit("", "entity E%u max 1 {}\n", "", RT_MAX_ENTITY_TYPES);
    assert_limit("", "message M%u from server {}\n", "", RT_MAX_DECLARATIONS);
    assert_limit("state { a: ", "list max 1 of ", "bool }", RT_MAX_NESTING - 1);
    assert_limit("input {", "f%u: float\n", "}", RT_MAX_INPUT_BYTES / 4);
    assert_limit("struct A { a,b,c,d,e,f,g,h: bool }\nstruct B { a,b,c,d,e,f,g,h: A }\n"
                 "struct C { a,b,c,d,e,f,g,h: B }\nstate {",
                 "f%u: C\n", "}", RT_MAX_LEAVES / 512);
    assert_limit("", "\n", "", RT_MAX_SCHEMA_BYTES - strlen("game g\n"));
    rt_schema_destroy(parse_game("message A from client { kind: bool; a: bytes max 1048576 }"));
}

static rt_schema *parse_kitchen_with(const char *start, char old, const char *replacement)
{
    rt_writer text = {0};
    append(&text, "%s", start);
    bool quoted = false;
    for (const char *at = kitchen_text(); *at; at++) {
        quoted ^= *at == '"';
        if (*at == old && !quoted)
            append(&text, "%s", replacement);
        else
            append(&text, "%c", *at);
    }
    rt_schema *schema = parse((const char *)text.data);
    free(text.data);
    return schema;
}

TEST(the_way_a_file_is_saved_changes_nothing)
{
    rt_schema *clean = parse(kitchen_text());
    rt_schema *variants[] = {
        parse_kitchen_with("", '\n', "\r\n"),
        parse_kitchen_with("", '\n', "\r"),
        parse_kitchen_with("\xef\xbb\xbf", '\n', "\n"),
        parse_kitchen_with("\n\n", '\n', " \t\n\n\n  "),
        parse_kitchen_with("# caf\xe9\n", '\n', "# a note\n"),
        parse_kitchen_with("", ' ', "\t"),
        parse(clean->text),
    };
    for (size_t i = 0; i < RT_LENGTH(variants); i++) {
        assert_string_equal(variants[i]->text, clean->text);
        assert_int_equal(variants[i]->hash, clean->hash);
        rt_schema_destroy(variants[i]);
    }
    rt_schema_destroy(clean);
}

TEST(keywords_and_uses_of_names_take_any_letter_case)
{
    rt_schema *schema = parse("GAME G\nTick 20\nEnum Phase { Lobby, Over }\n"
                              "Struct Map { a: BOOL = TRUE }\nENTITY E MAX 2\n{\n"
                              "p: phase = over; m: Map; n: map Max 1 OF Ref e To Float OWNER }");
    const rt_type *record = schema->entities.items[0].record;
    assert_true(schema->tick_hz == 20 && number_at(record, record->initial, "p") == 1);
    assert_true(number_at(record, record->initial, "m.a") == 1);
    assert_int_equal(leaf_of(record, "n")->type->kind, RT_KIND_MAP);
    assert_int_equal(leaf_of(record, "n")->audience, RT_AUDIENCE_OWNER);
    rt_schema_destroy(schema);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_name_is_all_that_a_game_needs),
        cmocka_unit_test(settings_and_heads_are_read),
        cmocka_unit_test(modifiers_and_defaults_reach_through_structs),
        cmocka_unit_test(values_lie_where_the_compiler_puts_them),
        cmocka_unit_test(an_id_names_a_type_and_a_slot),
        cmocka_unit_test(an_error_shows_the_place_and_the_fix),
        cmocka_unit_test(every_mistake_is_refused_where_it_stands),
        cmocka_unit_test(each_limit_can_be_reached_and_not_passed),
        cmocka_unit_test(the_way_a_file_is_saved_changes_nothing),
        cmocka_unit_test(keywords_and_uses_of_names_take_any_letter_case),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
