/* The input is a client's JSON array. One that is taken must be in range, and must read the same
 * once it has been written out again. */
#include "dialects/arrays_codec.h"
#include "schema/value.h"

#include <stdlib.h>

static const char source[] =
    "game fuzz\n"
    "enum Colour { r, g, b }\n"
    "struct Point { x: float -1..1 step 1/4; rest: list max 2 of int -5..5 }\n"
    "entity Thing max 1 {}\n"
    "message Empty from client number 0 {}\n"
    "message Tail from client number 1 { a: int 0..9; b: list max 3 of ref Thing }\n"
    "message Words from client number 2 { a: text max 3; b: bytes max 2; c: bool }\n"
    "message Nest from client number 3 { a: Point; b: map max 2 of Colour to Point; c: float }\n";

static void try_text(const rt_schema *schema, rt_bytes text)
{
    void *message = rt_allocate(2, schema->largest_message_size);
    void *back = rt_allocate(2, schema->largest_message_size);
    uint32_t type;
    if (rt_array_read(schema, text, &type, message) == RT_ARRAY_GOOD) {
        const rt_message_type *kind = &schema->messages.items[type];
        RT_ASSERT(!rt_value_mend(kind->record, message), "what was read is in range");
        rt_writer out = {0};
        rt_array_write(&out, kind, message);
        RT_ASSERT(rt_array_read(schema, rt_written(&out), &type, back) == RT_ARRAY_GOOD &&
                      rt_value_same(kind->record, message, back),
                  "it reads the same again");
        free(out.data);
    }
    free(back);
    free(message);
}

/* The library that parses JSON gives the fuzzer no guidance, so each input also spells a text in
 * whole tokens. */
static void try_tokens(const rt_schema *schema, rt_bytes input)
{
    static const char *const tokens[] = {"0,",
                                         "1,",
                                         "2,",
                                         "3,",
                                         "-5,",
                                         "0.25,",
                                         "1e99,",
                                         "true,",
                                         "null,",
                                         "\"\",",
                                         "\"a\\u00e9\\u0000z\",",
                                         "[",
                                         "],"};
    rt_writer text = {0};
    rt_write_bits(&text, '[', 8);
    for (size_t i = 0; i <= input.size; i++) {
        const char *token = i < input.size ? tokens[input.data[i] % RT_LENGTH(tokens)] : "]";
        if (*token == ']' && text.data[text.bits / 8 - 1] == ',')
            text.bits -= 8;
        rt_write_bytes(&text, token, strlen(token));
    }
    try_text(schema, rt_written(&text));
    free(text.data);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static rt_schema *schema;
    if (!schema)
        schema = rt_schema_parse(rt_bytes_of_text(source), "fuzz", NULL);
    try_text(schema, (rt_bytes){data, size});
    try_tokens(schema, (rt_bytes){data, size});
    return 0;
}
