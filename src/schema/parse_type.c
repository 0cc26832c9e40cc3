/* Type expressions, from `bool` to `map max 8 of text max 16 to list max 4 of Point`. */
#include "schema/parser.h"

#include <math.h>

/* Past this, a float no longer holds every step. */
static const double most_steps = 1 << 22;

static rt_type *new_type(rt_parser *parser, rt_kind kind)
{
    rt_type *type = RT_ARENA_NEW(&parser->schema->arena, rt_type, 1);
    type->kind = kind;
    type->size = type->align = kind == RT_KIND_BOOL ? 1 : 4;
    return type;
}

static rt_type *new_scalar(rt_parser *parser, rt_kind kind, double low, double high, double step)
{
    rt_type *type = new_type(parser, kind);
    bool usable = !parser->tokens.failed;
    type->low = usable ? low : 0;
    type->high = usable ? high : 1;
    type->step = usable ? step : 1;
    type->per_step = 1 / type->step;
    /* A last step that is cut short gets a code only if `high` surely rounds back to it. */
    type->highest = (uint32_t)((type->high - type->low) * type->per_step + 0.25);
    type->max_bits = type->bits = rt_bits_for(type->highest | 1);
    return type;
}

const rt_type *rt_int_type(rt_parser *parser, double low, double high)
{
    return new_scalar(parser, RT_KIND_INT, low, high, 1);
}

static bool range_follows(const rt_tokens *tokens)
{
    return rt_peek(tokens)->kind == RT_TOKEN_NUMBER || rt_token_is(rt_peek(tokens), "-");
}

static void take_range(rt_tokens *tokens, double range[2], const char *fix)
{
    const rt_token *token = rt_peek(tokens);
    range[0] = rt_take_number(tokens, fix);
    rt_expect(tokens, "..", fix);
    range[1] = rt_take_number(tokens, fix);
    if (range[0] >= range[1])
        rt_tokens_fail(tokens, token, "write the lower end first", "this range is empty");
}

static const rt_type *parse_int(rt_parser *parser, const rt_token *word, const rt_token *field)
{
    static const char fix[] = "write for example `int 0..100`";
    rt_tokens *tokens = &parser->tokens;
    if (!range_follows(tokens))
        rt_tokens_fail(tokens, word, fix, "`%.*s` has no range, so its size on the wire is unknown",
                       RT_TOKEN_TEXT(field));
    double range[2];
    take_range(tokens, range, fix);
    if (range[0] != floor(range[0]) || range[1] != floor(range[1]))
        rt_tokens_fail(tokens, word, "use `float` with a `step`",
                       "an int's range has no fractions");
    if (range[0] < INT32_MIN || range[1] > INT32_MAX)
        rt_tokens_fail(tokens, word, "stay within -2147483648..2147483647", "an int has 32 bits");
    return rt_int_type(parser, range[0], range[1]);
}

static const rt_type *parse_float(rt_parser *parser, const rt_token *word)
{
    static const char fix[] = "write for example `float 0..100 step 1/64`";
    rt_tokens *tokens = &parser->tokens;
    if (!range_follows(tokens))
        return new_scalar(parser, RT_KIND_FLOAT, 0, UINT32_MAX, 1);
    double range[2];
    take_range(tokens, range, fix);
    rt_expect(tokens, "step", fix);
    const rt_token *token = rt_peek(tokens);
    double step = rt_take_number(tokens, fix);
    double reach = fmax(fabs(range[0]), fabs(range[1]));
    if (reach > 1e30)
        rt_tokens_fail(tokens, word, "use plain `float`", "this range is too wide");
    else if (step < 1e-30 || step > range[1] - range[0])
        rt_tokens_fail(tokens, token, fix, "a step is above 0 and no wider than its range");
    else if (reach / step > most_steps)
        rt_tokens_fail(tokens, token, "use a coarser step, a smaller range or plain `float`",
                       "a 32-bit float cannot hold steps this fine at the ends of the range");
    return new_scalar(parser, RT_KIND_QUANTISED, range[0], range[1], step);
}

static const rt_type *parse_angle(rt_parser *parser)
{
    static const char fix[] = "write for example `angle bits 8`";
    rt_expect(&parser->tokens, "bits", fix);
    double codes = 1U << rt_take_count(&parser->tokens, 2, 20, fix);
    double step = 2 * 3.14159265358979323846 / codes;
    return new_scalar(parser, RT_KIND_ANGLE, 0, step * (codes - 1), step);
}

static uint32_t take_capacity(rt_parser *parser, const rt_token *word, const rt_token *field,
                              const char *fix)
{
    if (!rt_accept(&parser->tokens, "max"))
        rt_tokens_fail(&parser->tokens, word, fix, "`%.*s` has no `max`, so its size is unknown",
                       RT_TOKEN_TEXT(field));
    return rt_take_count(&parser->tokens, 1, 1 << 24, fix);
}

static const rt_type *new_sequence(rt_parser *parser, rt_kind kind, uint32_t capacity,
                                   const rt_type *item, const rt_token *word)
{
    rt_type *type = new_type(parser, kind);
    uint64_t size = (RT_ITEMS_OFFSET + (uint64_t)capacity * (item ? item->size : 1) + 3) / 4 * 4;
    if (kind == RT_KIND_TEXT) {
        size = capacity + 1;
        type->align = 1;
    }
    type->depth = item ? item->depth + 1 : 0;
    if (size > RT_MAX_STATE_BYTES)
        rt_tokens_fail(&parser->tokens, word, "lower its `max`", "this takes more than %d MiB",
                       RT_MAX_STATE_BYTES >> 20);
    if (parser->tokens.failed)
        return rt_int_type(parser, 0, 1);
    type->size = (uint32_t)size;
    type->capacity = capacity;
    type->item = item;
    type->bits = rt_bits_for(capacity);
    type->max_bits = type->bits + capacity * (item ? item->max_bits : 8);
    return type;
}

static const rt_type *parse_list(rt_parser *parser, const rt_token *word, const rt_token *field)
{
    static const char fix[] = "write for example `list max 8 of int 0..9`";
    uint32_t capacity = take_capacity(parser, word, field, fix);
    rt_expect(&parser->tokens, "of", fix);
    return new_sequence(parser, RT_KIND_LIST, capacity, rt_parse_type(parser, field), word);
}

static const rt_type *parse_map(rt_parser *parser, const rt_token *word, const rt_token *field)
{
    static const char fix[] = "write for example `map max 8 of text max 16 to int 0..9`";
    uint32_t capacity = take_capacity(parser, word, field, fix);
    rt_expect(&parser->tokens, "of", fix);
    const rt_token *key_word = rt_peek(&parser->tokens);
    const rt_type *key = rt_parse_type(parser, field);
    if (key->kind != RT_KIND_INT && key->kind != RT_KIND_ENUM && key->kind != RT_KIND_REF &&
        key->kind != RT_KIND_TEXT)
        rt_tokens_fail(&parser->tokens, key_word, fix, "a key is an int, an enum, a ref or text");
    rt_expect(&parser->tokens, "to", fix);
    const rt_type *value = rt_parse_type(parser, field);
    rt_fields fields = {0};
    RT_APPEND(fields) = (rt_field){.name = "key", .type = key};
    RT_APPEND(fields) = (rt_field){.name = "value", .type = value};
    return new_sequence(parser, RT_KIND_MAP, capacity, rt_lay_out(parser, fields, 0, word), word);
}

static rt_declaration *find_declaration(rt_parser *parser, const rt_token *word)
{
    for (uint32_t i = 0; i < parser->declarations.count; i++)
        if (rt_token_is(word, parser->declarations.items[i].name))
            return &parser->declarations.items[i];
    return NULL;
}

static const rt_type *parse_ref(rt_parser *parser)
{
    const rt_token *word = rt_take_name(&parser->tokens, "write for example `ref Ship`");
    const rt_declaration *target = find_declaration(parser, word);
    rt_type *type = new_scalar(parser, RT_KIND_REF, 0, UINT32_MAX, 1);
    type->max_bits = 33;
    if (target && target->kind == RT_DECLARE_ENTITY)
        type->name = target->name;
    else
        rt_tokens_fail(&parser->tokens, word, "name a type that `entity` declares",
                       "`%.*s` is not an entity", RT_TOKEN_TEXT(word));
    return type;
}

static const rt_type *parse_enum(rt_parser *parser, const char *name)
{
    static const char fix[] = "write for example `enum Colour { red, green }`";
    rt_tokens *tokens = &parser->tokens;
    RT_ARRAY(const char *) names = {0};
    rt_skip_newlines(tokens);
    rt_expect(tokens, "{", fix);
    rt_skip_newlines(tokens);
    do {
        const rt_token *word = rt_take_name(tokens, fix);
        for (uint32_t i = 0; i < names.count; i++)
            if (rt_token_is(word, names.items[i]))
                rt_tokens_lint(tokens, word, "remove one", "`%s` is in `%s` twice", names.items[i],
                               name);
        if (names.count == RT_MAX_DECLARATIONS)
            rt_tokens_fail(tokens, word, "use an int", "an enum has at most %d values",
                           RT_MAX_DECLARATIONS);
        RT_APPEND(names) = rt_keep_text(parser, word->text, word->size);
        rt_accept(tokens, ",");
        rt_skip_newlines(tokens);
    } while (!tokens->failed && !rt_accept(tokens, "}"));
    rt_type *type = new_scalar(parser, RT_KIND_ENUM, 0, names.count - 1, 1);
    type->highest = names.count - 1;
    type->name = name;
    type->names = rt_arena_keep(&parser->schema->arena, names.items);
    return type;
}

const rt_type *rt_parse_named(rt_parser *parser, rt_declaration *declaration, const rt_token *use)
{
    rt_tokens *tokens = &parser->tokens;
    if (declaration->type)
        return declaration->type;
    if (declaration->in_progress) {
        rt_tokens_fail(tokens, use, "make it an entity and use `ref`", "`%s` contains itself",
                       declaration->name);
        return rt_int_type(parser, 0, 1);
    }
    declaration->in_progress = true;
    uint32_t resume_at = tokens->at;
    tokens->at = (uint32_t)(declaration->token - tokens->list.items) + 1;
    declaration->type = declaration->kind == RT_DECLARE_ENUM
                            ? parse_enum(parser, declaration->name)
                            : rt_parse_record(parser, RT_DECLARE_STRUCT, declaration->name, 0);
    rt_end_line(parser);
    tokens->at = resume_at;
    RT_APPEND(parser->schema->named) = declaration->type;
    return declaration->type;
}

static const rt_type *parse_built_in(rt_parser *parser, const rt_token *word, const rt_token *field)
{
    if (rt_token_is(word, "bool"))
        return new_scalar(parser, RT_KIND_BOOL, 0, 1, 1);
    if (rt_token_is(word, "int"))
        return parse_int(parser, word, field);
    if (rt_token_is(word, "float"))
        return parse_float(parser, word);
    if (rt_token_is(word, "angle"))
        return parse_angle(parser);
    if (rt_token_is(word, "text"))
        return new_sequence(parser, RT_KIND_TEXT,
                            take_capacity(parser, word, field, "write for example `text max 32`"),
                            NULL, word);
    if (rt_token_is(word, "bytes"))
        return new_sequence(parser, RT_KIND_BYTES,
                            take_capacity(parser, word, field, "write for example `bytes max 256`"),
                            NULL, word);
    if (rt_token_is(word, "list"))
        return parse_list(parser, word, field);
    if (rt_token_is(word, "map"))
        return parse_map(parser, word, field);
    return rt_token_is(word, "ref") ? parse_ref(parser) : NULL;
}

static const rt_type *parse_any(rt_parser *parser, const rt_token *field)
{
    static const char fix[] =
        "use bool, int, float, angle, text, bytes, list, map, ref, or an enum or struct of yours";
    const rt_token *word = rt_take(&parser->tokens);
    rt_declaration *found = find_declaration(parser, word);
    bool is_value = found && found->kind <= RT_DECLARE_STRUCT;
    /* A game's own `Map` does not hide `map`. */
    bool exact = is_value && memcmp(found->name, word->text, word->size) == 0;
    const rt_type *type = exact ? NULL : parse_built_in(parser, word, field);
    if (type || is_value)
        return type ? type : rt_parse_named(parser, found, word);
    if (found && found->kind == RT_DECLARE_ENTITY)
        rt_tokens_fail(&parser->tokens, word, "write `ref` before it",
                       "an entity cannot lie inside a field");
    else if (word->kind == RT_TOKEN_WORD)
        rt_tokens_fail(&parser->tokens, word, fix, "`%.*s` is not a type", RT_TOKEN_TEXT(word));
    else
        rt_tokens_fail(&parser->tokens, word, fix, "`%.*s` has no type", RT_TOKEN_TEXT(field));
    return rt_int_type(parser, 0, 1);
}

const rt_type *rt_parse_type(rt_parser *parser, const rt_token *field)
{
    const rt_token *word = rt_peek(&parser->tokens);
    const rt_type *type = ++parser->depth <= RT_MAX_NESTING ? parse_any(parser, field) : NULL;
    parser->depth--;
    if (type && type->depth < RT_MAX_NESTING)
        return type;
    rt_tokens_fail(&parser->tokens, word, "flatten it", "types nest at most %d deep",
                   RT_MAX_NESTING);
    return rt_int_type(parser, 0, 1);
}
