/* The input is a stored record, and also the seed and the damage for a sound one. Whatever it is,
 * reading it must give a value in range, which can be stored again. */
#include "schema/value_named.h"

#include <stdlib.h>

static const char source[] =
    "game fuzz\n"
    "enum Colour { r, g, b }\n"
    "struct Point { x: float -1..1 step 0.3; t: angle bits 5 }\n"
    "entity Thing max 1 {}\n"
    "state {\n"
    "a: bool; b: int -3..9; c: float; d: Colour; e: Point; f: ref Thing\n"
    "g: text max 6; h: bytes max 5; i: list max 3 of list max 2 of Colour\n"
    "j: map max 3 of text max 2 to map max 2 of Colour to Point\n"
    "}\n";

static void try_record(const rt_type *type, rt_bytes bytes)
{
    void *value = rt_allocate(1, type->size);
    void *back = rt_allocate(1, type->size);
    rt_value_read_named(bytes, type, value);
    RT_ASSERT(!rt_value_mend(type, value), "what was read is in range");
    rt_writer out = {0};
    rt_value_write_named(&out, type, value);
    RT_ASSERT(rt_value_read_named(rt_written(&out), type, back) && rt_value_same(type, value, back),
              "it can be stored again");
    free(out.data);
    free(back);
    free(value);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static rt_schema *schema;
    if (!schema)
        schema = rt_schema_parse(rt_bytes_of_text(source), "fuzz", NULL);
    const rt_type *type = schema->state;
    try_record(type, (rt_bytes){data, size});

    uint64_t random = size ? data[0] : 0;
    void *value = rt_duplicate(type->initial, type->size);
    rt_value_randomise(type, value, &random, 3);
    rt_writer out = {0};
    rt_value_write_named(&out, type, value);
    for (size_t at = 1; at + 1 < size; at += 2)
        out.data[data[at] % (out.bits / 8)] = data[at + 1];
    try_record(type, rt_written(&out));
    free(out.data);
    free(value);
    return 0;
}
