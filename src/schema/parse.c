/* A schema's declarations. A first pass reads the settings and notes the names; a second reads
 * the bodies, so that order does not matter. */
#include "schema/parser.h"

#include "base/random.h"
#include "base/text.h"
#include "schema/value.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

enum { DEFAULT_TICK_HZ = 30, DEFAULT_SEATS = 16, DEFAULT_REWIND_MS = 500 };

enum setting {
    GAME,
    TICK,
    SEATS,
    SPECTATORS,
    TEAMS,
    BOTS,
    VIEW,
    REWIND,
    LASTING,
    HOLD,
    MATCH,
    READY,
    LEDGER,
    LEADERBOARD, /* this and the next may be repeated */
    ASSET,
    SETTING_COUNT
};
static const char *const setting_words[SETTING_COUNT] = {
    "game",    "tick", "seats", "spectators", "teams",  "bots",        "view", "rewind",
    "lasting", "hold", "match", "ready",      "ledger", "leaderboard", "asset"};
static const char *const declaration_words[RT_DECLARE_COUNT] = {
    "enum", "struct", "entity", "message", "request", "state", "input", "options"};
/* The first three are in the order of their kinds. */
static const char *const generated_names[] = {"State", "Input", "Options", "Step", "Rules"};

static uint32_t find_word(const rt_token *token, const char *const *words, uint32_t count)
{
    uint32_t index = 0;
    while (index < count && !rt_token_is(token, words[index]))
        index++;
    return index;
}

const char *rt_keep_text(rt_parser *parser, const char *text, size_t size)
{
    return rt_arena_keep(&parser->schema->arena, rt_duplicate(text, size));
}

void rt_end_line(rt_parser *parser)
{
    const rt_token *token = rt_peek(&parser->tokens);
    if (token->kind > RT_TOKEN_NEWLINE)
        rt_tokens_fail(&parser->tokens, token, "remove it, or start a new line",
                       "`%.*s` does not belong here", RT_TOKEN_TEXT(token));
    /* The first pass takes such a line for more of the declaration above it. */
    rt_skip_newlines(&parser->tokens);
    token = rt_peek(&parser->tokens);
    if (rt_token_is(token, "{") || rt_token_is(token, "reply"))
        rt_tokens_lint(&parser->tokens, token, "remove it; only a `request` has one `reply`",
                       "`%.*s` belongs to no declaration", RT_TOKEN_TEXT(token));
}

float rt_take_positive(rt_tokens *tokens, const char *fix)
{
    const rt_token *token = rt_peek(tokens);
    double number = rt_take_number(tokens, fix);
    if (number < 1e-6 || number > 1e9)
        rt_tokens_fail(tokens, token, fix, "this must lie between 0.000001 and 1000000000");
    return tokens->failed ? 1 : (float)number;
}

const char *rt_keep_lower_case(rt_parser *parser, const rt_token *word)
{
    char *name = rt_arena_keep(&parser->schema->arena, rt_duplicate(word->text, word->size));
    for (char *at = name; *at; at++)
        *at = (char)tolower((uint8_t)*at);
    return name;
}

static void parse_seats(rt_tokens *tokens, rt_schema *schema)
{
    static const char fix[] = "write for example `seats 2..8`";
    schema->min_seats = schema->max_seats = rt_take_count(tokens, 1, RT_MAX_SEATS, fix);
    if (rt_accept(tokens, ".."))
        schema->max_seats = rt_take_count(tokens, schema->min_seats, RT_MAX_SEATS, fix);
}

static void parse_view(rt_tokens *tokens, rt_schema *schema)
{
    static const char fix[] = "write for example `view radius 256` or `view zones 32 by 16`";
    float *size = schema->view_size;
    if (rt_accept(tokens, "zones")) {
        schema->view = RT_VIEW_ZONES;
        size[0] = rt_take_positive(tokens, fix);
        rt_expect(tokens, "by", fix);
        size[1] = rt_take_positive(tokens, fix);
        size[2] = rt_accept(tokens, "by") ? rt_take_positive(tokens, fix) : 0;
    } else {
        rt_expect(tokens, "radius", fix);
        schema->view = RT_VIEW_RADIUS;
        size[0] = size[1] = size[2] = rt_take_positive(tokens, fix);
    }
}

static void parse_asset(rt_parser *parser)
{
    rt_schema *schema = parser->schema;
    const rt_token *word = rt_take_name(&parser->tokens, "write for example `asset map`");
    const char *name = rt_keep_text(parser, word->text, word->size);
    if (rt_find_asset(schema, name) >= 0)
        rt_tokens_fail(&parser->tokens, word, "remove one", "`%s` is declared twice", name);
    else if (schema->asset_count == RT_MAX_ASSETS)
        rt_tokens_fail(&parser->tokens, word, "merge some", "a game has at most %d assets",
                       RT_MAX_ASSETS);
    else
        schema->assets[schema->asset_count++] = name;
}

static void parse_hold(rt_parser *parser)
{
    static const char fix[] = "write for example `hold 5s`";
    parser->schema->hold_s = rt_take_count(&parser->tokens, 1, RT_MAX_LASTING_S, fix);
    rt_expect(&parser->tokens, "s", fix);
}

static void parse_setting(rt_parser *parser, enum setting setting)
{
    static const char tick_fix[] = "write for example `tick 30`, or `tick none`";
    static const char rewind_fix[] = "write for example `rewind 250ms`";
    static const char lasting_fix[] = "write for example `lasting 10s`";
    rt_tokens *tokens = &parser->tokens;
    rt_schema *schema = parser->schema;
    switch (setting) {
    case GAME:
        schema->game =
            rt_keep_lower_case(parser, rt_take_name(tokens, "write for example `game dots`"));
        break;
    case TICK:
        schema->tick_hz =
            rt_accept(tokens, "none") ? 0 : rt_take_count(tokens, 1, RT_MAX_TICK_HZ, tick_fix);
        break;
    case SEATS:
        parse_seats(tokens, schema);
        break;
    case SPECTATORS:
        schema->spectators =
            rt_take_count(tokens, 0, RT_MAX_SEATS, "write for example `spectators 8`");
        break;
    case TEAMS:
        schema->teams = rt_take_count(tokens, 1, RT_MAX_TEAMS, "write for example `teams 2`");
        break;
    case BOTS:
        schema->bots = rt_take_count(tokens, 0, RT_MAX_SEATS, "write for example `bots 4`");
        break;
    case VIEW:
        parse_view(tokens, schema);
        break;
    case MATCH:
        rt_parse_match(parser);
        break;
    case READY:
        rt_parse_ready(parser);
        break;
    case HOLD:
    case LEDGER:
    case LEADERBOARD:
    case ASSET:
        while (RT_IS_TERSE && rt_peek(tokens)->kind > RT_TOKEN_NEWLINE)
            rt_take(tokens);
        if (!RT_IS_TERSE)
            (setting == HOLD     ? parse_hold
             : setting == ASSET  ? parse_asset
             : setting == LEDGER ? rt_parse_ledger
                                 : rt_parse_leaderboard)(parser);
        break;
    case LASTING:
        schema->lasting_s = rt_take_count(tokens, 1, RT_MAX_LASTING_S, lasting_fix);
        rt_expect(tokens, "s", lasting_fix);
        break;
    default:
        schema->rewind_ms = rt_take_count(tokens, 1, RT_MAX_REWIND_MS, rewind_fix);
        rt_expect(tokens, "ms", rewind_fix);
    }
    rt_end_line(parser);
}

static void declare(rt_parser *parser, rt_declaration_kind kind, const char *name,
                    const rt_token *token)
{
    uint32_t same_kind = 0;
    for (uint32_t i = 0; i < parser->declarations.count; i++) {
        const rt_declaration *other = &parser->declarations.items[i];
        same_kind += other->kind == kind;
        if (strcasecmp(other->name, name) == 0)
            rt_tokens_fail(&parser->tokens, token, "rename or remove one", "`%s` is declared twice",
                           other->name);
    }
    uint32_t most = kind == RT_DECLARE_ENTITY ? RT_MAX_ENTITY_TYPES : RT_MAX_DECLARATIONS;
    if (same_kind == most)
        rt_tokens_fail(&parser->tokens, token, "merge some", "a schema declares at most %u of `%s`",
                       most, declaration_words[kind]);
    RT_APPEND(parser->declarations) = (rt_declaration){.kind = kind, .name = name, .token = token};
}

/* Moves past the body, to the next line that starts with a keyword outside braces. */
static void skip_declaration(rt_tokens *tokens)
{
    const rt_token *open = NULL;
    while (rt_peek(tokens)->kind != RT_TOKEN_END) {
        bool new_line = rt_skip_newlines(tokens);
        const rt_token *token = rt_peek(tokens);
        if (new_line && !open && !rt_token_is(token, "{") && !rt_token_is(token, "reply"))
            return;
        if (rt_token_is(token, "{") && open)
            break;
        if (rt_token_is(token, "{") || rt_token_is(token, "}"))
            open = *token->text == '{' ? token : NULL;
        rt_take(tokens);
    }
    if (open)
        rt_tokens_fail(tokens, open, "end its fields with }; declare a struct by itself",
                       "this brace is not closed before the next one or the end");
}

static void note_declaration(rt_parser *parser, rt_declaration_kind kind, const rt_token *keyword)
{
    rt_tokens *tokens = &parser->tokens;
    if (kind >= RT_DECLARE_STATE) {
        declare(parser, kind, generated_names[kind - RT_DECLARE_STATE], keyword);
    } else {
        const rt_token *word = rt_take_name(tokens, "give it one, such as `Ship`");
        const char *name = rt_keep_text(parser, word->text, word->size);
        if (name[0] < 'A' || name[0] > 'Z')
            rt_tokens_lint(tokens, word, "start it with a capital letter",
                           "`%s` names a type in C and TypeScript", name);
        if (find_word(word, generated_names, RT_LENGTH(generated_names)) <
            RT_LENGTH(generated_names))
            rt_tokens_lint(tokens, word, "choose another name", "every game already has `%s`",
                           name);
        declare(parser, kind, name, word);
    }
    skip_declaration(tokens);
}

static void read_outline(rt_parser *parser, const rt_token *settings[SETTING_COUNT])
{
    rt_tokens *tokens = &parser->tokens;
    for (rt_skip_newlines(tokens); rt_peek(tokens)->kind != RT_TOKEN_END;
         rt_skip_newlines(tokens)) {
        const rt_token *word = rt_take(tokens);
        uint32_t setting = find_word(word, setting_words, SETTING_COUNT);
        uint32_t kind = find_word(word, declaration_words, RT_DECLARE_COUNT);
        if (kind < RT_DECLARE_COUNT) {
            note_declaration(parser, kind, word);
        } else if (setting == SETTING_COUNT) {
            rt_tokens_fail(
                tokens, word,
                "use game, tick, seats, spectators, teams, bots, view, rewind, lasting, "
                "hold, match, ready, ledger, leaderboard, asset, enum, struct, entity, state, "
                "input, options, message or request",
                "no declaration starts with `%.*s`", RT_TOKEN_TEXT(word));
        } else if (settings[setting] && setting < LEADERBOARD) {
            rt_tokens_lint(tokens, word, "remove one", "`%s` is set twice", setting_words[setting]);
        } else {
            settings[setting] = word;
            parse_setting(parser, setting);
        }
    }
    if (!settings[GAME])
        rt_tokens_fail(tokens, tokens->list.items, "start with for example `game dots`",
                       "the game has no name");
    rt_apply_match(parser, settings[MATCH], settings[SEATS], settings[TEAMS]);
    if (settings[READY] && parser->schema->tick_hz == 0)
        rt_tokens_fail(tokens, settings[READY], "write for example `tick 30`",
                       "a countdown needs a tick");
    if (parser->schema->bots > parser->schema->max_seats)
        rt_tokens_lint(tokens, settings[BOTS], "lower it, or raise `seats`",
                       "there are more bots than seats");
}

static void skip_path(rt_tokens *tokens, char *path, size_t capacity)
{
    size_t size = 0;
    do {
        const rt_token *word = rt_take_name(tokens, "write for example `near x, y`");
        snprintf(path + size, capacity - size, "%s%.*s", size ? "." : "", RT_TOKEN_TEXT(word));
        size = strlen(path);
    } while (rt_accept(tokens, "."));
}

uint32_t rt_parse_position(rt_parser *parser, const rt_type *record, const rt_leaf *position[3])
{
    static const char fix[] = "name two or three numbers of this entity, as in `near x, y`";
    rt_tokens *tokens = &parser->tokens;
    const rt_token *first = rt_peek(tokens);
    uint32_t dimensions = 0;
    do {
        char path[RT_MAX_NESTING * (RT_MAX_NAME_BYTES + 1)];
        const rt_token *word = rt_peek(tokens);
        skip_path(tokens, path, sizeof path);
        const rt_leaf *leaf = record && !RT_IS_TERSE ? rt_find_leaf(record, path) : NULL;
        rt_kind kind = leaf ? leaf->type->kind : RT_KIND_BOOL;
        if (record && kind != RT_KIND_INT && kind != RT_KIND_QUANTISED && kind != RT_KIND_FLOAT)
            rt_tokens_lint(tokens, word, fix, "`%s` is not an int or a float of this entity", path);
        position[dimensions++] = leaf;
    } while (dimensions < 3 && rt_accept(tokens, ","));
    if (dimensions < 2)
        rt_tokens_lint(tokens, first, fix, "a position has two or three parts");
    return dimensions;
}

static void parse_entity(rt_parser *parser, const rt_declaration *declaration)
{
    static const char fix[] = "write for example `entity Ship max 16 {`";
    rt_tokens *tokens = &parser->tokens;
    rt_schema *schema = parser->schema;
    rt_entity_type entity = {.priority = 1};
    uint32_t near_at = 0;
    uint32_t owned_at;
    while (!(owned_at = rt_skip_owning(parser)) && rt_peek(tokens)->kind == RT_TOKEN_WORD) {
        const rt_token *word = rt_take(tokens);
        if (rt_token_is(word, "max")) {
            entity.max = rt_take_count(tokens, 1, RT_MAX_ENTITIES, fix);
        } else if (rt_token_is(word, "near")) {
            near_at = tokens->at;
            entity.dimensions = rt_parse_position(parser, NULL, entity.position);
            if (schema->view == RT_VIEW_ALL)
                rt_tokens_lint(tokens, word, "add for example `view radius 256`",
                               "`near` needs a view");
        } else if (rt_token_is(word, "priority")) {
            entity.priority = rt_take_positive(tokens, "write for example `priority 2`");
        } else if (rt_token_is(word, "rewind") && schema->tick_hz) {
            entity.rewind = true;
        } else {
            rt_tokens_fail(tokens, word, "use max, near, priority, owned or, with a tick, rewind",
                           "`%.*s` does not belong here", RT_TOKEN_TEXT(word));
        }
    }
    if (entity.max == 0)
        rt_tokens_fail(tokens, declaration->token,
                       owned_at ? "put it first, as in `entity Ship max 16 owned {`" : fix,
                       "`%s` has no `max`", declaration->name);
    rt_type *record = rt_parse_record(parser, RT_DECLARE_ENTITY, declaration->name,
                                      owned_at ? RT_IMPLY_TERM | RT_IMPLY_ASKER : 0);
    entity.record = record;
    rt_end_line(parser);
    rt_parse_owning(parser, owned_at, record, entity.max);
    if (near_at && !RT_IS_TERSE) {
        tokens->at = near_at;
        rt_parse_position(parser, record, entity.position);
    }
    for (uint32_t i = 0; i < entity.record->leaf_count; i++)
        entity.predicted |= entity.record->leaves[i].predicted;
    schema->predicted |= entity.predicted;

    uint64_t bytes = (uint64_t)entity.max * entity.record->size;
    for (uint32_t i = 0; i < schema->entities.count; i++) {
        entity.first_slot += schema->entities.items[i].max;
        bytes += (uint64_t)schema->entities.items[i].max * schema->entities.items[i].record->size;
    }
    if (entity.first_slot + entity.max > RT_MAX_ENTITIES || bytes > RT_MAX_STATE_BYTES)
        rt_tokens_fail(tokens, declaration->token, "lower a `max`",
                       "a room holds at most %d entities in %d MiB", RT_MAX_ENTITIES,
                       RT_MAX_STATE_BYTES >> 20);
    schema->slot_bits = rt_bits_for(entity.first_slot + entity.max - 1);
    RT_APPEND(schema->entities) = entity;
}

static void limit_bytes(rt_parser *parser, const rt_declaration *declaration, const rt_type *record,
                        uint32_t most_bytes, uint32_t spare_bytes)
{
    if (record->max_bits > ((uint64_t)most_bytes + spare_bytes) * 8)
        rt_tokens_fail(&parser->tokens, declaration->token, "lower a `max`, or drop a field",
                       "`%s` can take %llu bytes on the wire, and the limit is %u", record->name,
                       (unsigned long long)(record->max_bits + 7) / 8, most_bytes);
}

static void parse_message_number(rt_parser *parser, rt_message_type *message)
{
    const rt_token *token = rt_peek(&parser->tokens);
    message->number = (int32_t)rt_take_count(&parser->tokens, 0, RT_MAX_MESSAGE_NUMBER,
                                             "write for example `number 4`");
    if (!RT_IS_TERSE && message->from_client &&
        rt_find_numbered_message(parser->schema, message->number) >= 0)
        rt_tokens_lint(&parser->tokens, token, "choose another",
                       "a client's message has this number already");
}

static void parse_message_head(rt_parser *parser, rt_message_type *message, bool is_request)
{
    rt_tokens *tokens = &parser->tokens;
    static const char fix[] = "write for example `message Chat from client rate 2/s {`";
    if (!is_request) {
        rt_expect(tokens, "from", fix);
        message->from_client = rt_accept(tokens, "client");
        if (!message->from_client && !rt_accept(tokens, "server"))
            rt_tokens_fail(tokens, rt_peek(tokens), fix, "a message is from `client` or `server`");
    }
    while (rt_peek(tokens)->kind == RT_TOKEN_WORD && !rt_token_is(rt_peek(tokens), "reply")) {
        const rt_token *word = rt_take(tokens);
        if (rt_token_is(word, "unreliable") && !is_request) {
            message->unreliable = true;
        } else if (rt_token_is(word, "number") && !is_request) {
            parse_message_number(parser, message);
        } else if (rt_token_is(word, "to") && message->from_client && !is_request) {
            rt_parse_relay(parser, message);
        } else if (rt_token_is(word, "rate") && message->from_client) {
            message->rate_per_s = rt_take_positive(tokens, fix);
            rt_expect(tokens, "/", fix);
            rt_expect(tokens, "s", fix);
        } else {
            rt_tokens_fail(
                tokens, word,
                "a message can be `unreliable` or have a `number`; what clients send has a `rate`, "
                "and may go `to` others",
                "`%.*s` does not belong here", RT_TOKEN_TEXT(word));
        }
    }
}

static void parse_message(rt_parser *parser, const rt_declaration *declaration)
{
    /* For lengths, and for a few small fields beside a payload of the full size. */
    enum { SPARE_BYTES = 1024 };
    rt_tokens *tokens = &parser->tokens;
    rt_schema *schema = parser->schema;
    bool is_request = declaration->kind == RT_DECLARE_REQUEST;
    rt_message_type message = {
        .from_client = true, .number = -1, .rate_per_s = RT_DEFAULT_RATE_PER_S};
    parse_message_head(parser, &message, is_request);
    uint32_t implied = message.from_client && rt_reaches_clients(&message) ? RT_IMPLY_FROM : 0;
    implied |= message.relay == RT_RELAY_SEAT ? RT_IMPLY_TO : 0;
    message.record = rt_parse_record(parser, declaration->kind, declaration->name, implied);
    if (!RT_IS_TERSE)
        rt_check_relay(parser, &message, declaration->token);
    limit_bytes(parser, declaration, message.record, RT_MAX_MESSAGE_BYTES, SPARE_BYTES);
    if (message.unreliable)
        limit_bytes(parser, declaration, message.record, RT_MAX_UNRELIABLE_BYTES, 0);
    schema->largest_message_size = RT_MAX(schema->largest_message_size, message.record->size);
    if (is_request) {
        char name[RT_MAX_NAME_BYTES + sizeof "Reply"];
        snprintf(name, sizeof name, "%s%s", declaration->name, "Reply");
        for (uint32_t i = 0; i < parser->declarations.count; i++)
            if (strcasecmp(parser->declarations.items[i].name, name) == 0)
                rt_tokens_lint(tokens, parser->declarations.items[i].token, "choose another name",
                               "`%s` names the reply to `%s`", name, declaration->name);
        rt_skip_newlines(tokens);
        rt_expect(tokens, "reply", "follow a request's fields with `reply { ... }`");
        message.reply =
            rt_parse_record(parser, declaration->kind, rt_keep_text(parser, name, strlen(name)), 0);
        limit_bytes(parser, declaration, message.reply, RT_MAX_MESSAGE_BYTES, SPARE_BYTES);
        schema->largest_message_size = RT_MAX(schema->largest_message_size, message.reply->size);
    }
    rt_end_line(parser);
    RT_APPEND(schema->messages) = message;
}

static const rt_type **singleton(rt_schema *schema, rt_declaration_kind kind)
{
    return kind == RT_DECLARE_STATE   ? &schema->state
           : kind == RT_DECLARE_INPUT ? &schema->input
                                      : &schema->options;
}

static void parse_singleton(rt_parser *parser, const rt_declaration *declaration)
{
    bool is_state = declaration->kind == RT_DECLARE_STATE;
    uint32_t owned_at = is_state ? rt_skip_owning(parser) : 0;
    uint32_t implied = is_state && parser->schema->has_host ? RT_IMPLY_HOST : 0;
    rt_type *record = rt_parse_record(parser, declaration->kind, declaration->name,
                                      implied | (owned_at ? RT_IMPLY_TERM : 0));
    rt_end_line(parser);
    rt_parse_owning(parser, owned_at, record, 0);
    *singleton(parser->schema, declaration->kind) = record;
    if (declaration->kind == RT_DECLARE_OPTIONS)
        limit_bytes(parser, declaration, record, RT_MAX_OPTIONS_BYTES, 0);
    for (uint32_t i = 0;
         !RT_IS_TERSE && declaration->kind == RT_DECLARE_OPTIONS && i < record->field_count; i++)
        if (rt_find_asset(parser->schema, record->fields[i].name) >= 0)
            rt_tokens_lint(&parser->tokens, declaration->token, "rename one",
                           "`%s` is both an option and an asset", record->fields[i].name);
    if (declaration->kind != RT_DECLARE_INPUT)
        return;
    limit_bytes(parser, declaration, record, RT_MAX_INPUT_BYTES, 0);
    if (parser->schema->tick_hz == 0)
        rt_tokens_lint(&parser->tokens, declaration->token, "use `message Move from client`",
                       "an input is read once a tick, and this game has none");
}

static void read_bodies(rt_parser *parser)
{
    rt_tokens *tokens = &parser->tokens;
    /* The state comes in a second round, when it is known whether there is a host. */
    uint32_t count = parser->declarations.count;
    for (uint32_t i = 0; i < 2 * count && !tokens->failed; i++) {
        rt_declaration *declaration = &parser->declarations.items[i < count ? i : i - count];
        if ((declaration->kind == RT_DECLARE_STATE) != (i >= count))
            continue;
        tokens->at = (uint32_t)(declaration->token - tokens->list.items) + 1;
        if (declaration->kind <= RT_DECLARE_STRUCT)
            rt_parse_named(parser, declaration, declaration->token);
        else if (declaration->kind == RT_DECLARE_ENTITY)
            parse_entity(parser, declaration);
        else if (declaration->kind <= RT_DECLARE_REQUEST)
            parse_message(parser, declaration);
        else
            parse_singleton(parser, declaration);
    }
    for (rt_declaration_kind kind = RT_DECLARE_STATE; kind < RT_DECLARE_COUNT; kind++) {
        if (*singleton(parser->schema, kind))
            continue;
        rt_fields fields = {0};
        if (kind == RT_DECLARE_STATE && parser->schema->has_host)
            rt_imply_fields(parser, &fields, RT_IMPLY_HOST, tokens->list.items);
        rt_type *empty = rt_lay_out(parser, fields, 0, tokens->list.items);
        empty->name = generated_names[kind - RT_DECLARE_STATE];
        *singleton(parser->schema, kind) = empty;
    }
}

static void start_parser(rt_parser *parser, rt_bytes source, const char *file, rt_error *error)
{
    rt_schema *schema = RT_NEW(rt_schema, 1);
    schema->tick_hz = DEFAULT_TICK_HZ;
    schema->min_seats = 1;
    schema->max_seats = DEFAULT_SEATS;
    schema->rewind_ms = DEFAULT_REWIND_MS;
    *parser = (rt_parser){.tokens = rt_tokenise(source, file, error), .schema = schema};
    const rt_token *settings[SETTING_COUNT] = {0};
    read_outline(parser, settings);
}

static void end_parser(rt_parser *parser)
{
    free(parser->tokens.list.items);
    free(parser->declarations.items);
}

rt_schema *rt_schema_parse(rt_bytes source, const char *file, rt_error *error)
{
    rt_parser parser;
    start_parser(&parser, source, file, error);
    char *fuller = !RT_IS_TERSE && parser.schema->has_ledger && !parser.tokens.failed
                       ? rt_add_ledger_declarations(&parser, source)
                       : NULL;
    if (fuller) {
        rt_schema_destroy(parser.schema);
        end_parser(&parser);
        source = (rt_bytes){(const uint8_t *)fuller, source.size + strlen(fuller + source.size)};
        start_parser(&parser, source, file, error);
    }
    char *text =
        RT_IS_TERSE ? rt_duplicate(source.data, source.size) : rt_tokens_text(&parser.tokens);
    char *extended = parser.schema->countdown_s && !parser.tokens.failed
                         ? rt_add_ready_declarations(&parser, source)
                         : NULL;
    if (extended) {
        rt_schema_destroy(parser.schema);
        end_parser(&parser);
        start_parser(
            &parser,
            (rt_bytes){(const uint8_t *)extended, source.size + strlen(extended + source.size)},
            file, error);
    }
    read_bodies(&parser);
    if (!RT_IS_TERSE && parser.schema->has_ledger && !parser.tokens.failed)
        rt_apply_ledger(&parser);

    rt_schema *schema = parser.schema;
    schema->text = rt_arena_keep(&schema->arena, text);
    schema->hash = rt_hash(0, rt_bytes_of_text(text));
    bool rewinds = false;
    for (uint32_t i = 0; i < schema->entities.count; i++)
        rewinds |= schema->entities.items[i].rewind;
    schema->rewind_ms *= rewinds;
    if (parser.tokens.failed) {
        if (RT_IS_TERSE)
            rt_fail(error, RT_ERROR_INVALID, "%s cannot be read; `roomtick check` says why", file);
        rt_schema_destroy(schema);
        schema = NULL;
    }
    end_parser(&parser);
    free(extended);
    free(fuller);
    return schema;
}
