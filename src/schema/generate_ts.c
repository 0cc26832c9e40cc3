/* A schema as one TypeScript module: its types, and the constant that a client joins with. */
#include "schema/generator.h"

#include <ctype.h>

typedef enum message_group { FROM_CLIENT, FROM_SERVER, REQUESTS } message_group;

static bool declares(const rt_schema *schema, const char *name)
{
    for (uint32_t i = 0; i < schema->named.count; i++)
        if (strcmp(schema->named.items[i]->name, name) == 0)
            return true;
    return rt_find_entity_type(schema, name) >= 0 || rt_find_message_type(schema, name) >= 0;
}

/* A game's own `Map` hides JavaScript's. */
static const char *global(rt_generator *out, const char *name)
{
    return declares(out->schema, name) ? rt_format(out, "globalThis.%s", name) : name;
}

static const char *type_text(rt_generator *out, const rt_type *type)
{
    switch (type->kind) {
    case RT_KIND_BOOL:
        return "boolean";
    case RT_KIND_TEXT:
        return "string";
    case RT_KIND_BYTES:
        return global(out, "Uint8Array");
    case RT_KIND_LIST:
        return rt_format(out, "%s[]", type_text(out, type->item));
    case RT_KIND_MAP:
        return rt_format(out, "%s<%s, %s>", global(out, "Map"),
                         type_text(out, type->item->fields[0].type),
                         type_text(out, type->item->fields[1].type));
    case RT_KIND_ENUM:
    case RT_KIND_STRUCT:
        return type->name;
    default:
        return "number";
    }
}

static void emit_enum(rt_generator *out, const rt_type *type)
{
    bool on_one_line = type->highest < 5;
    rt_emit(out, "\nexport type %s =", type->name);
    for (uint32_t i = 0; i <= type->highest; i++)
        rt_emit(out, "%s \"%s\"", !on_one_line ? "\n  |" : i ? " |" : "", type->names[i]);
    rt_emit(out, ";\n");
}

static void emit_record(rt_generator *out, const rt_type *record, const char *note)
{
    if (note)
        rt_emit(out, "\n/** %s */", note);
    rt_emit(out, "\nexport interface %s {%s", record->name, record->field_count ? "\n" : "");
    if (record->field_count && record->fields[record->field_count - 1].built_in)
        rt_emit(out, "  id: number;\n"
                     "  /** A seat, or -1 */\n  owner: number;\n"
                     "  /** A team, or -1 */\n  team: number;\n");
    for (uint32_t i = 0; i < record->field_count; i++) {
        const rt_field *field = &record->fields[i];
        if (field->built_in)
            continue;
        const char *field_note = rt_field_note(out, record, field, true);
        if (*field_note)
            rt_emit(out, "  /** %s */\n", field_note);
        rt_emit(out, "  %s%s: %s;\n", field->readonly ? "readonly " : "", field->name,
                type_text(out, field->type));
    }
    rt_emit(out, "}\n");
}

static void end_group(rt_generator *out, uint32_t members)
{
    rt_emit(out, "%s};\n", members ? "\n  " : "");
}

static void emit_messages(rt_generator *out, const char *key, message_group group)
{
    uint32_t members = 0;
    rt_emit(out, "  %s: {", key);
    for (uint32_t i = 0; i < out->schema->messages.count; i++) {
        const rt_message_type *message = &out->schema->messages.items[i];
        const char *name = message->record->name;
        if (group == FROM_SERVER
                ? !rt_reaches_clients(message)
                : !message->from_client || !message->reply != (group == FROM_CLIENT))
            continue;
        members++;
        if (message->reply)
            rt_emit(out, "\n    %s: { request: %s; reply: %s };", name, name, message->reply->name);
        else if (group == FROM_CLIENT && rt_reaches_clients(message))
            rt_emit(out, "\n    %s: %s<%s, \"from\">;", name, global(out, "Omit"), name);
        else
            rt_emit(out, "\n    %s: %s;", name, name);
    }
    end_group(out, members);
}

static const char *pascal_case(rt_generator *out, const char *name)
{
    char *pascal = rt_format(out, "%s", name);
    char *to = pascal;
    for (const char *at = name; *at; at++)
        if (*at != '_')
            *to++ = at == name || at[-1] == '_' ? (char)toupper((uint8_t)*at) : *at;
    *to = '\0';
    return pascal;
}

/* Engines store to a field that the code names several times faster than to a computed one. */
static void emit_smooth_readers(rt_generator *out, bool is_typed)
{
    uint32_t members = 0;
    for (uint32_t i = 0; i < out->schema->entities.count; i++) {
        const rt_type *record = out->schema->entities.items[i].record;
        uint32_t lines = 0;
        for (const rt_leaf *leaf = record->leaves; leaf < record->leaves + record->leaf_count;
             leaf++) {
            if (!leaf->smooth)
                continue;
            if (lines++ == 0)
                rt_emit(out, "%s    %s(entity, floats, at) {\n", members++ ? "" : "  smooth: {\n",
                        record->name);
            rt_emit(out, "      entity.%s = floats[at + %u]%s;\n", leaf->path, leaf->offset / 4,
                    is_typed ? "!" : "");
        }
        rt_emit(out, "%s", lines ? "    },\n" : "");
    }
    rt_emit(out, "%s", members ? "  },\n" : "");
}

/* Adds a name to a union of string types, unless it is empty or is there already. */
static const char *with_name(rt_generator *out, const char *names, const char *name)
{
    const char *quoted = rt_format(out, "\"%s\"", name);
    if (!*name || strstr(names, quoted))
        return names;
    return *names ? rt_format(out, "%s | %s", names, quoted) : quoted;
}

static void emit_lobby_names(rt_generator *out)
{
    const rt_schema *schema = out->schema;
    const char *listed = "", *roles = "", *boards = "";
    for (uint32_t i = 0; i < schema->state->field_count; i++)
        if (schema->state->fields[i].listed)
            listed = with_name(out, listed, schema->state->fields[i].name);
    for (uint32_t i = 0; i < schema->planned_teams; i++)
        roles = with_name(out, roles, schema->team_plans[i].role);
    for (uint32_t i = 0; i < schema->leaderboards.count; i++)
        boards = with_name(out, boards, schema->leaderboards.items[i].name);
    rt_emit(out, "  listed: %s;\n  roles: %s;\n  leaderboards: %s;\n", *listed ? listed : "never",
            *roles ? roles : "never", *boards ? boards : "never");
    const char *owned = "";
    for (uint32_t i = 0; i < schema->entities.count; i++)
        if (schema->entities.items[i].record->owning)
            owned = with_name(out, owned, schema->entities.items[i].record->name);
    if (*owned)
        rt_emit(out, "  owned: %s;\n", owned);
}

static void emit_value(rt_generator *out, bool is_typed)
{
    rt_emit(out, " = {\n  name: \"%s\",\n  schema:\n    ", out->schema->game);
    rt_emit_schema_text(out, " +\n    ");
    rt_emit(out, ",\n%s", out->schema->predicted ? "  predicted: true,\n" : "");
    emit_smooth_readers(out, is_typed);
    rt_emit(out, "};\n");
}

static void emit_game(rt_generator *out, const char *constant, const char *game_type)
{
    const rt_schema *schema = out->schema;
    rt_emit(out,
            "\nexport const %s: %s<{\n"
            "  state: State;\n  input: Input;\n  options: Options;\n  entities: {",
            constant, game_type);
    for (uint32_t i = 0; i < schema->entities.count; i++) {
        const char *name = schema->entities.items[i].record->name;
        rt_emit(out, "\n    %s: %s;", name, name);
    }
    end_group(out, schema->entities.count);
    emit_messages(out, "fromClient", FROM_CLIENT);
    emit_messages(out, "fromServer", FROM_SERVER);
    emit_messages(out, "requests", REQUESTS);
    emit_lobby_names(out);
    rt_emit(out, "}>");
    emit_value(out, true);
}

char *rt_generate_js(const rt_schema *schema)
{
    rt_generator out = rt_generator_start(schema);
    rt_emit(&out, "export const %s", pascal_case(&out, schema->game));
    emit_value(&out, false);
    return rt_generator_finish(&out);
}

char *rt_generate_ts(const rt_schema *schema)
{
    rt_generator generator = rt_generator_start(schema);
    rt_generator *out = &generator;
    const char *constant = pascal_case(out, schema->game);
    /* No name in a schema starts with an underscore. */
    bool hidden = declares(schema, "Game") || strcmp(constant, "Game") == 0;
    rt_emit(out, "import type { Game%s } from \"roomtick\";\n", hidden ? " as _Game" : "");
    for (uint32_t i = 0; i < schema->named.count; i++) {
        const rt_type *type = schema->named.items[i];
        if (type->kind == RT_KIND_ENUM)
            emit_enum(out, type);
        else
            emit_record(out, type, NULL);
    }
    emit_record(out, schema->state, "The room's state.");
    emit_record(out, schema->options, "What a room is created with.");
    emit_record(out, schema->input, "What a seat wants each tick.");
    for (uint32_t i = 0; i < schema->entities.count; i++)
        emit_record(out, schema->entities.items[i].record,
                    rt_format(out, "An entity; at most %u.", schema->entities.items[i].max));
    for (uint32_t i = 0; i < schema->messages.count; i++) {
        const rt_message_type *message = &schema->messages.items[i];
        emit_record(out, message->record, rt_message_note(out, message));
        if (message->reply)
            emit_record(out, message->reply, NULL);
    }
    emit_game(out, constant, hidden ? "_Game" : "Game");
    return rt_generator_finish(out);
}
