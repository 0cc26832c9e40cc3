/* A schema as one C header: its types, typed forms of the engine's calls, and RT_GAME. */
#include "schema/generator.h"

#include <ctype.h>

enum { NOTE_COLUMN = 32, LINE_WIDTH = 100 };

/* Notes a name that the header defines, and gives it back. */
static const char *claim(rt_generator *out, const rt_type *owner, const char *member,
                         const char *text)
{
    RT_APPEND(out->names) = (rt_generated_name){.text = text, .owner = owner, .member = member};
    return text;
}

/* `Owner_suffix` */
static const char *name_of(rt_generator *out, const rt_type *owner, const char *suffix)
{
    return claim(out, owner, NULL, rt_format(out, "%s_%s", owner->name, suffix));
}

/* `Owner_member` and the suffix */
static const char *member_name(rt_generator *out, const rt_type *owner, const char *member,
                               const char *suffix)
{
    return claim(out, owner, member, rt_format(out, "%s_%s%s", owner->name, member, suffix));
}

static const char *simple_type(const rt_type *type)
{
    switch (type->kind) {
    case RT_KIND_BOOL:
        return "bool";
    case RT_KIND_INT:
        return "int32_t";
    case RT_KIND_QUANTISED:
    case RT_KIND_ANGLE:
    case RT_KIND_FLOAT:
        return "float";
    case RT_KIND_REF:
        return "rt_id";
    case RT_KIND_TEXT:
        return "char";
    default:
        return type->name;
    }
}

static const char *sequence(rt_generator *out, const char *items, const char *name)
{
    return rt_format(out, "struct { uint32_t count; %s; } %s", items, name);
}

/* Declares `name`, which may end in an array's size. */
static const char *declaration(rt_generator *out, const rt_type *type, const char *name)
{
    if (type->kind == RT_KIND_TEXT)
        return rt_format(out, "char %s[%u]", name, type->size);
    if (simple_type(type))
        return rt_format(out, "%s %s", simple_type(type), name);
    if (type->kind == RT_KIND_STRUCT)
        return rt_format(out, "struct { %s; %s; } %s",
                         declaration(out, type->fields[0].type, "key"),
                         declaration(out, type->fields[1].type, "value"), name);
    const char *items = rt_format(out, "items[%u]", type->capacity);
    return sequence(
        out, type->item ? declaration(out, type->item, items) : rt_format(out, "uint8_t %s", items),
        name);
}

static void emit_member(rt_generator *out, const char *member, const char *note)
{
    int width = RT_MAX((int)strlen(member) + 6, NOTE_COLUMN);
    if (!*note)
        rt_emit(out, "    %s;\n", member);
    else if (width + strlen(note) + 6 > LINE_WIDTH)
        rt_emit(out, "    /* %s */\n    %s;\n", note, member);
    else
        rt_emit(out, "    %-*s/* %s */\n", width - 4, rt_format(out, "%s;", member), note);
}

static void emit_call(rt_generator *out, const char *result, const char *name,
                      const char *parameters, const char *body)
{
    rt_emit(out, "static inline %s%s(%s)\n{\n    %s;\n}\n", result, name, parameters, body);
}

/* A function that gives the engine's `call` as a pointer to the record. */
static void emit_getter(rt_generator *out, const char *qualifier, const rt_type *record,
                        const char *suffix, const char *parameters, const char *call)
{
    const char *result = rt_format(out, "%s%s *", qualifier, record->name);
    emit_call(out, result, name_of(out, record, suffix), parameters,
              rt_format(out, "return (%s)%s", result, call));
}

static void emit_map_types(rt_generator *out, const rt_type *record, const rt_field *field)
{
    const rt_type *value = field->type->item->fields[1].type;
    const char *member = declaration(out, value, "value");
    if (!simple_type(value)) {
        const char *name = member_name(out, record, field->name, "_Value");
        rt_emit(out, "typedef %s;\n", declaration(out, value, name));
        member = rt_format(out, "%s value", name);
    }
    rt_emit(out, "typedef struct { %s; %s; } %s;\n",
            declaration(out, field->type->item->fields[0].type, "key"), member,
            member_name(out, record, field->name, "_Entry"));
}

static void emit_map_calls(rt_generator *out, const rt_type *record, const rt_field *field)
{
    const rt_type *key = field->type->item->fields[0].type;
    const rt_type *value = field->type->item->fields[1].type;
    bool by_text = key->kind == RT_KIND_TEXT;
    const char *stem = rt_format(out, "%s_%s", record->name, field->name);
    const char *result = simple_type(value) ? rt_format(out, "%s *", simple_type(value))
                                            : rt_format(out, "%s_Value *", stem);
    const char *parameters = rt_format(out, "%s *record, %s", record->name,
                                       by_text ? "const char *key" : declaration(out, key, "key"));
    const char *shape =
        rt_format(out, "const rt_map_shape shape = {%u, %u, %u};\n    ", field->type->capacity,
                  field->type->item->size, by_text ? key->size : 0);
    const char *arguments =
        rt_format(out, "(&record->%s, shape, %skey)", field->name, by_text ? "" : "&");
    for (int put = 0; put <= 1; put++) {
        const char *verb = put ? "_put" : "_find";
        emit_call(out, result, member_name(out, record, field->name, verb),
                  rt_format(out, "%s%s", put ? "" : "const ", parameters),
                  rt_format(out,
                            "%svoid *entry = rt_map%s%s;\n"
                            "    return entry ? %s((%s_Entry *)entry)->value : NULL",
                            shape, verb, arguments, value->kind == RT_KIND_TEXT ? "" : "&", stem));
    }
    emit_call(out, "bool ", member_name(out, record, field->name, "_remove"), parameters,
              rt_format(out, "%sreturn rt_map_remove%s", shape, arguments));
}

static void emit_field(rt_generator *out, const rt_type *record, const rt_field *field)
{
    RT_APPEND(out->names) = (rt_generated_name){field->name, record, field->name, true};
    const char *member = declaration(out, field->type, field->name);
    if (field->type->kind == RT_KIND_MAP)
        member = sequence(out,
                          rt_format(out, "%s_%s_Entry items[%u]", record->name, field->name,
                                    field->type->capacity),
                          field->name);
    emit_member(out, member, rt_field_note(out, record, field, false));
}

static void emit_record(rt_generator *out, const rt_type *record)
{
    const char *name = claim(out, record, NULL, record->name);
    for (uint32_t i = 0; i < record->field_count; i++)
        if (record->fields[i].type->kind == RT_KIND_MAP)
            emit_map_types(out, record, &record->fields[i]);
    rt_emit(out, "typedef struct %s {\n", name);
    if (record->field_count == 0)
        emit_member(out, "uint8_t unused", "C has no empty struct");
    else if (record->fields[record->field_count - 1].built_in)
        rt_emit(out, "    rt_id id;\n    rt_seat owner;\n    int32_t team;\n");
    for (uint32_t i = 0; i < record->field_count; i++)
        if (!record->fields[i].built_in)
            emit_field(out, record, &record->fields[i]);
    rt_emit(out, "} %s;\nstatic_assert(sizeof(%s) == %u, \"the engine's layout\");\n", name, name,
            record->size);
    for (uint32_t i = 0; i < record->field_count; i++)
        if (record->fields[i].type->kind == RT_KIND_MAP)
            emit_map_calls(out, record, &record->fields[i]);
}

static void emit_enum(rt_generator *out, const rt_type *type)
{
    rt_emit(out, "typedef int32_t %s;\nenum {\n", claim(out, type, NULL, type->name));
    const char *count = name_of(out, type, "COUNT");
    for (uint32_t i = 0; i <= type->highest; i++)
        rt_emit(out, "    %s,\n", member_name(out, type, type->names[i], ""));
    rt_emit(out, "    %s\n};\n", count);
}

static void emit_changed_bits(rt_generator *out, const rt_type *record)
{
    for (uint32_t i = 0; i < record->field_count; i++)
        rt_emit(out, "#define %s (UINT64_C(1) << %u)\n",
                member_name(out, record, record->fields[i].name, "_CHANGED"), i);
}

static void emit_room(rt_generator *out)
{
    const rt_schema *schema = out->schema;
    rt_emit(out, "\n/* ---- The room's state ---- */\n\n");
    emit_record(out, schema->state);
    emit_changed_bits(out, schema->state);
    emit_getter(out, "", schema->state, "of", "rt_room *room", "rt_state(room)");
    emit_getter(out, "const ", schema->state, "seen", "const rt_client *client",
                "rt_client_state(client)");
    if (schema->state->owning)
        emit_getter(out, "", schema->state, "edit", "rt_client *client",
                    "rt_client_edit(client, rt_client_state(client))");

    rt_emit(out, "\n/* ---- What a room is created with ---- */\n\n");
    emit_record(out, schema->options);
    emit_getter(out, "const ", schema->options, "of", "const rt_room *room", "rt_options(room)");
    emit_getter(out, "const ", schema->options, "seen", "const rt_client *client",
                "rt_client_options(client)");

    rt_emit(out, "\n/* ---- What a seat wants each tick ---- */\n\n");
    emit_record(out, schema->input);
    emit_getter(out, "const ", schema->input, "of", "const rt_room *room, rt_seat seat",
                "rt_input(room, seat)");

    rt_emit(out, "\n/* All that `steer_` and `move_` may read besides their arguments. */\n"
                 "typedef struct Step {\n"
                 "    float dt;\n"
                 "    uint32_t tick;\n"
                 "    const Options *options;\n"
                 "    void *(*launch)(const rt_step *step, uint32_t type);\n"
                 "    void *context;\n"
                 "} Step;\n"
                 "static_assert(sizeof(Step) == sizeof(rt_step), \"the engine's layout\");\n");
}

static void emit_entity(rt_generator *out, uint32_t index)
{
    /* Each call is `head`, the entity's type and `tail`. */
    static const struct {
        const char *qualifier, *suffix, *parameters, *head, *tail;
    } getters[] = {
        {"", "spawn", "rt_room *room, rt_seat owner", "rt_spawn(room", ", owner"},
        {"", "launch", "const Step *step", "step->launch((const rt_step *)step", ""},
        {"", "get", "rt_room *room, rt_id id", "rt_get(room", ", id"},
        {"", "of", "rt_room *room, rt_seat seat", "rt_owned(room", ", seat"},
        {"const ", "seen", "const rt_client *client, rt_id id", "rt_client_get(client", ", id"},
        {"const ", "mine", "const rt_client *client", "rt_client_owned(client", ""},
    };
    const rt_entity_type *entity = &out->schema->entities.items[index];
    const rt_type *record = entity->record;
    const char *type = name_of(out, record, "TYPE");
    rt_emit(out, "\n/* ---- The entity %s ---- */\n\n", record->name);
    emit_record(out, record);
    rt_emit(out, "enum { %s = %u, %s = %u };\n", type, index, name_of(out, record, "MAX"),
            entity->max);
    emit_changed_bits(out, record);
    for (size_t i = 0; i < RT_LENGTH(getters); i++)
        emit_getter(out, getters[i].qualifier, record, getters[i].suffix, getters[i].parameters,
                    rt_format(out, "%s, %s%s)", getters[i].head, type, getters[i].tail));
    emit_call(out, "uint32_t ", name_of(out, record, "count"), "const rt_room *room",
              rt_format(out, "return rt_count(room, %s)", type));
    if (!record->owning)
        return;
    emit_getter(out, "", record, "edit",
                rt_format(out, "rt_client *client, const %s *seen", record->name),
                "rt_client_edit(client, seen)");
    emit_call(out, "rt_result ", name_of(out, record, "create"),
              rt_format(out, "rt_client *client, const %s *fields, uint32_t *number", record->name),
              rt_format(out, "return rt_client_spawn(client, %s, fields, number)", type));
}

static void emit_message(rt_generator *out, uint32_t index)
{
    const rt_message_type *message = &out->schema->messages.items[index];
    const rt_type *record = message->record;
    const char *name = record->name;
    const char *type = name_of(out, record, "TYPE");
    rt_emit(out, "\n/* %s */\n", rt_message_note(out, message));
    emit_record(out, record);
    if (message->reply)
        emit_record(out, message->reply);
    rt_emit(out, "enum { %s = %u };\n", type, index);
    if (message->reply)
        emit_call(out, "rt_result ", name_of(out, record, "ask"),
                  rt_format(out, "rt_client *client, const %s *request, uint32_t *number", name),
                  rt_format(out, "return rt_client_send(client, %s, request, number)", type));
    else if (message->from_client)
        emit_call(out, "rt_result ", name_of(out, record, "post"),
                  rt_format(out, "rt_client *client, const %s *message", name),
                  rt_format(out, "return rt_client_send(client, %s, message, NULL)", type));
    if (rt_reaches_clients(message))
        emit_call(out, "void ", name_of(out, record, "send"),
                  rt_format(out, "rt_room *room, rt_to to, const %s *message", name),
                  rt_format(out, "rt_send(room, to, %s, message)", type));
}

static void emit_rules(rt_generator *out)
{
    const rt_schema *schema = out->schema;
    rt_emit(out, "\n/* ---- The rules. Each may be NULL; <roomtick/game.h> says when it runs. "
                 "---- */\n\n"
                 "typedef struct Rules {\n"
                 "    void (*create)(rt_room *room);\n"
                 "    void (*join)(rt_room *room, rt_seat seat);\n"
                 "    void (*leave)(rt_room *room, rt_seat seat, rt_reason reason);\n"
                 "    void (*away)(rt_room *room, rt_seat seat);\n"
                 "    void (*back)(rt_room *room, rt_seat seat);\n"
                 "    void (*watch)(rt_room *room, rt_seat spectator);\n"
                 "    void (*tick)(rt_room *room);\n"
                 "    void (*timer)(rt_room *room, int32_t tag, uint32_t subject);\n"
                 "    void (*think)(rt_room *room, rt_seat seat, Input *input);\n"
                 "    void (*close)(rt_room *room);\n"
                 "    void (*save)(rt_room *room);\n"
                 "    void (*load)(rt_room *room, const void *bytes, size_t size);\n"
                 "    void (*release)(rt_room *room);\n"
                 "    void (*admit)(rt_room *room, const rt_applicant *applicant);\n"
                 "    void (*answer)(rt_room *room, const rt_answer *answer);\n"
                 "    void (*prepare)(rt_room *room);\n"
                 "    void (*brief)(rt_room *room, rt_seat seat);\n"
                 "    void (*cancel)(rt_room *room);\n"
                 "    void (*start)(rt_room *room);\n"
                 "    void (*describe)(rt_room *room);\n"
                 "    void *(*parse_asset)(const char *name, const void *bytes, size_t size,\n"
                 "                         rt_error *error);\n");
    for (uint32_t i = 0; i < schema->entities.count; i++) {
        const char *name = schema->entities.items[i].record->name;
        rt_emit(out,
                "\n    void (*steer_%s)(%s *entity, const Input *input, const Step *step);\n"
                "    void (*move_%s)(%s *entity, const Step *step);\n"
                "    bool (*sees_%s)(rt_room *room, rt_seat seat, const %s *entity);\n"
                "    void (*enter_%s)(rt_room *room, rt_seat seat, rt_id id);\n"
                "    void (*exit_%s)(rt_room *room, rt_seat seat, rt_id id);\n",
                name, name, name, name, name, name, name, name);
    }
    uint32_t handlers = 0;
    for (uint32_t i = 0; i < schema->messages.count; i++) {
        const rt_message_type *message = &schema->messages.items[i];
        const char *name = message->record->name;
        if (message->from_client)
            rt_emit(out, "%s    void (*on_%s)(rt_room *room, rt_seat from, const %s *%s);\n",
                    handlers++ ? "" : "\n", name, name,
                    message->reply ? rt_format(out, "request, %s *reply", message->reply->name)
                                   : "message");
    }
    for (uint32_t i = 0; i <= schema->entities.count; i++) {
        const char *name = rt_record_of(schema, i)->name;
        if (!rt_record_of(schema, i)->owning)
            continue;
        rt_emit(out,
                "    bool (*allow_%s)(rt_room *room, rt_seat from, const %s *was, %s *wanted);\n",
                name, name, name);
        handlers++;
    }
    rt_emit(
        out,
        "} Rules;\n"
        "static_assert(sizeof(Rules) == sizeof(rt_room_rules) + %u * sizeof(rt_entity_rules) +\n"
        "                                   %u * sizeof(rt_message_rule),\n"
        "              \"the engine's layout\");\n",
        schema->entities.count, handlers);
}

/* The optimiser reads the steps out of the constant table, and then drops it with all else that it
 * names. */
static void emit_predicted_exports(rt_generator *out, const char *schema_macro)
{
    rt_emit(out,
            "#define RT_GAME_EXPORTS \\\n"
            "    extern const char rt_predicted_schema[]; \\\n"
            "    const char rt_predicted_schema[] = %s; \\\n"
            "    rt_entity_rules rt_predicted_rules(uint32_t type) \\\n"
            "    { \\\n"
            "        rt_entity_rules steps = {NULL, NULL, NULL, NULL, NULL}; \\\n",
            schema_macro);
    for (uint32_t i = 0; i < out->schema->entities.count; i++) {
        const char *name = out->schema->entities.items[i].record->name;
        if (out->schema->entities.items[i].predicted)
            rt_emit(
                out,
                "        if (type == %s_TYPE) { \\\n"
                "            steps.steer = (__typeof__(steps.steer))rt_these_rules.steer_%s; \\\n"
                "            steps.move = (__typeof__(steps.move))rt_these_rules.move_%s; \\\n"
                "        } \\\n",
                name, name, name);
    }
    rt_emit(out, "        return steps; \\\n    }\n");
}

static void emit_game_macro(rt_generator *out, const char *schema_macro)
{
    rt_emit(out, "\n#ifdef RT_PREDICT /* for browsers: only the steps of predicted entities */\n");
    emit_predicted_exports(out, schema_macro);
    rt_emit(out,
            "#else\n"
            "#define RT_GAME_EXPORTS \\\n"
            "    extern __attribute__((visibility(\"default\"))) const rt_game RT_GAME_SYMBOL; \\\n"
            "    const rt_game RT_GAME_SYMBOL = {RT_GAME_ABI, %s, &rt_these_rules, 0};\n"
            "#endif\n"
            "\n/* Ends the rules: RT_GAME(.join = join, .tick = tick)\n"
            " * C++ wants them in the order of `Rules`. */\n"
            "#define RT_GAME(...) \\\n"
            "    _Pragma(\"GCC diagnostic push\") \\\n"
            "    _Pragma(\"GCC diagnostic ignored \\\"-Wmissing-field-initializers\\\"\") \\\n"
            "    static const Rules rt_these_rules = {__VA_ARGS__}; \\\n"
            "    _Pragma(\"GCC diagnostic pop\") \\\n"
            "    RT_BEGIN_C RT_GAME_EXPORTS RT_END_C\n",
            schema_macro);
}

void rt_emit_c(rt_generator *out)
{
    const rt_schema *schema = out->schema;
    char *game = rt_format(out, "%s", schema->game);
    for (char *at = game; *at; at++)
        *at = (char)toupper((uint8_t)*at);
    const char *guard = claim(out, NULL, NULL, rt_format(out, "%s_SCHEMA_INCLUDED", game));
    const char *schema_macro = claim(out, NULL, NULL, rt_format(out, "%s_SCHEMA", game));
    claim(out, NULL, NULL, "Step");
    claim(out, NULL, NULL, "Rules");

    rt_emit(out,
            "#ifndef %s\n#define %s\n\n"
            "#include <roomtick/client.h>\n#include <roomtick/game.h>\n\n#include <assert.h>\n\n"
            "#define %s \\\n    ",
            guard, guard, schema_macro);
    rt_emit_schema_text(out, " \\\n    ");
    rt_emit(out, "\n");
    for (uint32_t i = 0; i < schema->named.count; i++) {
        const rt_type *type = schema->named.items[i];
        rt_emit(out, "\n");
        (type->kind == RT_KIND_ENUM ? emit_enum : emit_record)(out, type);
    }
    emit_room(out);
    for (uint32_t i = 0; i < schema->entities.count; i++)
        emit_entity(out, i);
    if (schema->messages.count)
        rt_emit(out, "\n/* ---- Messages and requests ---- */\n");
    for (uint32_t i = 0; i < schema->messages.count; i++)
        emit_message(out, i);
    emit_rules(out);
    emit_game_macro(out, schema_macro);
    rt_emit(out, "\n#endif\n");
}

char *rt_generate_c(const rt_schema *schema)
{
    rt_generator out = rt_generator_start(schema);
    rt_emit_c(&out);
    return rt_generator_finish(&out);
}
