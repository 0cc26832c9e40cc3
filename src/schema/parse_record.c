/* The fields between braces: their modifiers, their defaults and their places in memory. */
#include "schema/parser.h"

#include "schema/value.h"

#include <stdio.h>
#include <strings.h>

enum { MAX_LEAVES_IN_SCHEMA = 65536 };

/* Lower-case words that C or C++ keeps for itself. */
static const char reserved[] =
    " alignas alignof and and_eq asm assert auto bitand bitor bool break case catch char class "
    "compl concept const consteval constexpr constinit continue decltype default delete do double "
    "else enum errno explicit export extern false float for friend goto if inline int linux long "
    "mutable namespace new noexcept not not_eq nullptr operator or or_eq private protected public "
    "register requires restrict return short signed sizeof static struct switch template this "
    "throw true try typedef typeid typename typeof union unix unsigned using virtual void volatile "
    "while xor xor_eq NULL char8_t char16_t char32_t co_await co_return co_yield const_cast "
    "dynamic_cast reinterpret_cast static_assert static_cast thread_local typeof_unqual wchar_t ";

typedef struct record_draft {
    rt_declaration_kind kind;
    rt_fields fields;
    const rt_token *defaults[RT_MAX_FIELDS]; /* the first token after each `=` */
} record_draft;

static bool can_be_smooth(const rt_type *type)
{
    return type->kind == RT_KIND_QUANTISED || type->kind == RT_KIND_ANGLE;
}

static rt_leaf nested_leaf(rt_parser *parser, rt_leaf outer, const rt_leaf *inner)
{
    size_t size = strlen(outer.path) + strlen(inner->path) + 2;
    char *path = RT_ARENA_NEW(&parser->schema->arena, char, size);
    snprintf(path, size, "%s.%s", outer.path, inner->path);
    outer.path = path;
    outer.type = inner->type;
    outer.offset += inner->offset;
    outer.smooth &= can_be_smooth(inner->type);
    return outer;
}

static void find_leaves(rt_parser *parser, rt_type *record)
{
    rt_leaf *leaves = RT_ARENA_NEW(&parser->schema->arena, rt_leaf, record->leaf_count);
    char *initial = RT_ARENA_NEW(&parser->schema->arena, char, record->size);
    record->leaves = leaves;
    record->initial = initial;
    for (uint32_t i = 0; i < record->field_count; i++) {
        const rt_field *field = &record->fields[i];
        rt_leaf leaf = {
            field->name,
            field->type,
            field->offset,
            i,
            field->audience,
            field->smooth,
            field->predicted,
            !field->readonly && !field->built_in && field->audience != RT_AUDIENCE_SERVER};
        if (field->type->kind != RT_KIND_STRUCT)
            *leaves++ = leaf;
        for (uint32_t k = 0; k < field->type->leaf_count; k++)
            *leaves++ = nested_leaf(parser, leaf, &field->type->leaves[k]);
        rt_value_reset(field->type, initial + field->offset);
        if (field->built_in || field->implied)
            rt_scalar_set_code(field->type, initial + field->offset, 0);
    }
}

static void find_mask(rt_parser *parser, rt_type *record, uint32_t start)
{
    for (uint32_t i = 0; i < record->leaf_count; i++)
        if (!rt_is_scalar(record->leaves[i].type))
            return;
    uint8_t *mask = RT_ARENA_NEW(&parser->schema->arena, uint8_t, record->size);
    memset(mask, 0xff, RT_MIN(start, record->size));
    for (const rt_leaf *leaf = record->leaves; leaf < record->leaves + record->leaf_count; leaf++)
        memset(mask + leaf->offset, leaf->type->kind == RT_KIND_BOOL ? 1 : 0xff, leaf->type->size);
    record->mask = mask;
}

rt_type *rt_lay_out(rt_parser *parser, rt_fields fields, uint32_t start, const rt_token *token)
{
    rt_type *record = RT_ARENA_NEW(&parser->schema->arena, rt_type, 1);
    *record =
        (rt_type){.kind = RT_KIND_STRUCT, .align = start ? 4 : 1, .field_count = fields.count};
    record->fields = rt_arena_keep(&parser->schema->arena, fields.items);
    uint64_t size = start;
    for (uint32_t i = 0; i < fields.count; i++) {
        const rt_type *type = fields.items[i].type;
        if (!fields.items[i].built_in) {
            size = (size + type->align - 1) / type->align * type->align;
            fields.items[i].offset = (uint32_t)size;
            size += type->size;
        }
        record->align = RT_MAX(record->align, type->align);
        record->depth = RT_MAX(record->depth, type->depth + 1);
        record->max_bits += type->max_bits;
        record->leaf_count += type->kind == RT_KIND_STRUCT ? type->leaf_count : 1;
    }
    size = RT_MAX((size + record->align - 1) / record->align * record->align, 1);
    parser->total_bytes += size;
    parser->total_leaves += record->leaf_count;
    if (parser->total_bytes > RT_MAX_STATE_BYTES)
        rt_tokens_fail(&parser->tokens, token, "lower a `max`",
                       "one of each of the schema's types takes more than %d MiB",
                       RT_MAX_STATE_BYTES >> 20);
    if (record->leaf_count > RT_MAX_LEAVES || parser->total_leaves > MAX_LEAVES_IN_SCHEMA)
        rt_tokens_fail(&parser->tokens, token, "use a list",
                       "nested structs give at most %d fields to a type and %d to a schema",
                       RT_MAX_LEAVES, MAX_LEAVES_IN_SCHEMA);
    if (parser->tokens.failed) {
        *record = (rt_type){.kind = RT_KIND_STRUCT, .align = 1};
        size = 1;
    }
    record->size = (uint32_t)size;
    find_leaves(parser, record);
    find_mask(parser, record, start);
    return record;
}

static bool is_reserved(const rt_token *word)
{
    char spaced[48];
    snprintf(spaced, sizeof spaced, " %.*s ", RT_TOKEN_TEXT(word));
    return strstr(reserved, spaced);
}

static void add_field(rt_parser *parser, record_draft *draft, const rt_token *word)
{
    rt_tokens *tokens = &parser->tokens;
    if (!RT_IS_TERSE && is_reserved(word))
        rt_tokens_fail(tokens, word, "choose another name", "`%.*s` is a word of C or C++",
                       RT_TOKEN_TEXT(word));
    bool is_entity = draft->kind == RT_DECLARE_ENTITY;
    if (is_entity &&
        (rt_token_is(word, "id") || rt_token_is(word, "owner") || rt_token_is(word, "team")))
        rt_tokens_lint(tokens, word, "remove it, or choose another name",
                       "every entity already has `%.*s`", RT_TOKEN_TEXT(word));
    for (uint32_t i = 0; i < draft->fields.count; i++)
        if (rt_token_is(word, draft->fields.items[i].name))
            rt_tokens_fail(tokens, word, "rename one", "there is already a field `%s`",
                           draft->fields.items[i].name);
    uint32_t most = RT_MAX_FIELDS - (is_entity ? 2 : 0);
    if (draft->fields.count == most)
        rt_tokens_fail(tokens, word, "move some into a struct", "at most %u fields fit here", most);
    if (!tokens->failed)
        RT_APPEND(draft->fields) = (rt_field){.name = rt_keep_text(parser, word->text, word->size)};
}

static bool has_smooth_leaf(const rt_type *type)
{
    for (uint32_t i = 0; i < type->leaf_count; i++)
        if (can_be_smooth(type->leaves[i].type))
            return true;
    return can_be_smooth(type);
}

static void parse_modifier(rt_parser *parser, rt_declaration_kind kind, rt_field *field)
{
    rt_tokens *tokens = &parser->tokens;
    const rt_token *word = rt_take(tokens);
    bool allowed = kind == RT_DECLARE_ENTITY;
    rt_audience audience = field->audience;
    if (rt_token_is(word, "smooth")) {
        field->smooth = true;
        allowed |= kind == RT_DECLARE_STATE;
        if (!has_smooth_leaf(field->type))
            rt_tokens_fail(tokens, word, "give it a range and a step, as `float 0..100 step 1/64`",
                           "only an angle or a float with a step can be smooth");
    } else if (rt_token_is(word, "predicted")) {
        field->predicted = true;
    } else if (rt_token_is(word, "readonly")) {
        field->readonly = true;
        allowed |= kind == RT_DECLARE_STATE;
    } else if (rt_token_is(word, "listed")) {
        field->listed = parser->schema->has_listed_fields = true;
        allowed |= kind == RT_DECLARE_STATE;
    } else if (rt_token_is(word, "owner")) {
        audience = RT_AUDIENCE_OWNER;
    } else if (rt_token_is(word, "team")) {
        audience = RT_AUDIENCE_TEAM;
    } else if (rt_token_is(word, "server")) {
        audience = RT_AUDIENCE_SERVER;
        allowed |= kind == RT_DECLARE_STATE || kind == RT_DECLARE_OPTIONS;
    } else {
        rt_tokens_fail(tokens, word,
                       "use smooth, predicted, readonly, listed, owner, team or server, or start a "
                       "new line",
                       "`%.*s` does not belong after a type", RT_TOKEN_TEXT(word));
    }
    if (!allowed)
        rt_tokens_lint(tokens, word, "put it on the entity's own field",
                       "`%.*s` has no meaning here", RT_TOKEN_TEXT(word));
    if (field->audience != RT_AUDIENCE_ALL && audience != field->audience)
        rt_tokens_lint(tokens, word, "keep one", "a field is for `owner`, `team` or `server`");
    field->audience = audience;
    if (field->listed && audience != RT_AUDIENCE_ALL)
        rt_tokens_lint(tokens, word, "keep one", "anyone can read a `listed` field");
    if (field->predicted && audience == RT_AUDIENCE_SERVER)
        rt_tokens_lint(tokens, word, "use `owner`", "a client cannot predict what it may not see");
    if ((field->smooth || field->predicted) && parser->schema->tick_hz == 0)
        rt_tokens_fail(tokens, word, "remove it, or write for example `tick 30`",
                       "`%.*s` needs a tick", RT_TOKEN_TEXT(word));
}

/* A default is checked once the record has memory to put it in. */
static void skip_default(rt_tokens *tokens)
{
    rt_token_kind kind = rt_peek(tokens)->kind;
    if (kind == RT_TOKEN_WORD || kind == RT_TOKEN_STRING)
        rt_take(tokens);
    else
        rt_take_number(tokens, "write a number, a name or \"text\"");
}

static void set_default(rt_tokens *tokens, const rt_type *type, void *value, const rt_token *token)
{
    rt_error why;
    rt_result result;
    if (token->kind == RT_TOKEN_WORD || token->kind == RT_TOKEN_STRING) {
        size_t quote = token->kind == RT_TOKEN_STRING;
        result = rt_value_parse(type, value, token->text + quote, token->size - 2 * quote, &why);
    } else {
        uint32_t resume_at = tokens->at;
        tokens->at = (uint32_t)(token - tokens->list.items);
        result = rt_value_from_number(type, value, rt_take_number(tokens, ""), &why);
        tokens->at = resume_at;
    }
    if (result != RT_OK)
        rt_tokens_lint(tokens, token, "change the default or the type", "this field %s", why.text);
}

static const char *take_comment(rt_parser *parser)
{
    const rt_token *end = rt_peek(&parser->tokens);
    if (RT_IS_TERSE || !end->comment)
        return NULL;
    size_t size = (size_t)(end->text - end->comment);
    while (size > 0 && (uint8_t)end->comment[size - 1] <= ' ')
        size--;
    return size ? rt_keep_text(parser, end->comment, size) : NULL;
}

/* One line, such as `x, y: float 0..9 step 1/8 smooth = 4`. */
static void parse_fields(rt_parser *parser, record_draft *draft)
{
    static const char fix[] = "write for example `hp: int 0..100`, and end the fields with }";
    rt_tokens *tokens = &parser->tokens;
    const rt_token *word = rt_peek(tokens);
    uint32_t first = draft->fields.count;
    do
        add_field(parser, draft, rt_take_name(tokens, fix));
    while (rt_accept(tokens, ","));
    rt_expect(tokens, ":", fix);

    rt_field shared = {.type = rt_parse_type(parser, word)};
    const rt_token *initial = NULL;
    for (;;) {
        if (rt_peek(tokens)->kind == RT_TOKEN_WORD) {
            parse_modifier(parser, draft->kind, &shared);
        } else if (!initial && rt_accept(tokens, "=")) {
            initial = rt_peek(tokens);
            skip_default(tokens);
        } else {
            break;
        }
    }
    bool separated = rt_accept(tokens, ";") || rt_accept(tokens, ",");
    shared.comment = take_comment(parser);
    if (!rt_skip_newlines(tokens) && !separated && !rt_token_is(rt_peek(tokens), "}"))
        rt_tokens_lint(tokens, rt_peek(tokens), fix, "the field should end here");
    for (uint32_t i = first; i < draft->fields.count; i++) {
        shared.name = draft->fields.items[i].name;
        draft->fields.items[i] = shared;
        draft->defaults[i] = initial;
    }
}

static void add_built_in(rt_parser *parser, rt_fields *fields, const char *name, uint32_t offset,
                         uint32_t count)
{
    const rt_type *type = rt_int_type(parser, -1, count - 1);
    RT_APPEND(*fields) = (rt_field){.name = name, .type = type, .offset = offset, .built_in = true};
}

void rt_imply_fields(rt_parser *parser, rt_fields *fields, uint32_t implied, const rt_token *token)
{
    static const char *const names[] = {"term", "asker", "host", "to", "from"};
    for (uint32_t i = 0; implied >> i; i++) {
        if (!(implied >> i & 1))
            continue;
        for (uint32_t k = 0; !RT_IS_TERSE && k < fields->count; k++)
            if (strcasecmp(fields->items[k].name, names[i]) == 0)
                rt_tokens_fail(&parser->tokens, token, "choose another name for yours",
                               "`owned` or `to` gives this a field `%s` already", names[i]);
        if (fields->count >= RT_MAX_FIELDS - 2) {
            rt_tokens_fail(&parser->tokens, token, "move some into a struct",
                           "too many fields leave no room for `%s`", names[i]);
            return;
        }
        const rt_type *type =
            rt_int_type(parser, i ? -1 : 0, i ? parser->schema->max_seats - 1 : RT_MAX_TERM);
        RT_APPEND(*fields) =
            (rt_field){.name = names[i], .type = type, .readonly = true, .implied = true};
    }
}

rt_type *rt_parse_record(rt_parser *parser, rt_declaration_kind kind, const char *name,
                         uint32_t implied)
{
    rt_tokens *tokens = &parser->tokens;
    const rt_schema *schema = parser->schema;
    record_draft draft = {.kind = kind};
    rt_skip_newlines(tokens);
    const rt_token *brace = rt_peek(tokens);
    rt_expect(tokens, "{", "list the fields between { and }");
    rt_skip_newlines(tokens);
    while (!tokens->failed && !rt_accept(tokens, "}"))
        parse_fields(parser, &draft);
    if (kind == RT_DECLARE_STRUCT && draft.fields.count == 0)
        rt_tokens_fail(tokens, brace, "add one, or remove the struct", "`%s` has no fields", name);

    rt_imply_fields(parser, &draft.fields, implied, brace);
    bool is_entity = kind == RT_DECLARE_ENTITY;
    if (is_entity) {
        add_built_in(parser, &draft.fields, "owner", offsetof(rt_entity, owner), schema->max_seats);
        add_built_in(parser, &draft.fields, "team", offsetof(rt_entity, team),
                     rt_team_limit(schema));
    }
    rt_type *record = rt_lay_out(parser, draft.fields, is_entity ? sizeof(rt_entity) : 0, brace);
    record->name = name;
    for (uint32_t i = 0; i < record->field_count; i++)
        if (draft.defaults[i])
            set_default(tokens, record->fields[i].type,
                        rt_at(record->initial, record->fields[i].offset), draft.defaults[i]);
    return record;
}
