/* A game's schema as JSON, from which a tool can make its forms and plots. */
#include "server/verbs.h"

#include "replay/room_json.h"
#include "server/words.h"

#include <stdlib.h>

/* A struct or an enum is given by name, so that the whole is no larger than the schema. */
static json_t *type_json(const rt_type *type)
{
    static const char *const kinds[] = {
        [RT_KIND_BOOL] = "bool",   [RT_KIND_INT] = "int",         [RT_KIND_ENUM] = "enum",
        [RT_KIND_ANGLE] = "angle", [RT_KIND_QUANTISED] = "float", [RT_KIND_FLOAT] = "float",
        [RT_KIND_REF] = "ref",     [RT_KIND_TEXT] = "text",       [RT_KIND_BYTES] = "bytes",
        [RT_KIND_LIST] = "list",   [RT_KIND_MAP] = "map",         [RT_KIND_STRUCT] = "struct"};
    json_t *json = json_pack("{ss ss*}", "kind", kinds[type->kind], "name", type->name);
    if (type->kind == RT_KIND_INT || type->kind == RT_KIND_QUANTISED)
        json_object_update_new(json, json_pack("{sf sf sf}", "low", type->low, "high", type->high,
                                               "step", type->step));
    if (type->capacity)
        json_object_set_new(json, "max", json_integer(type->capacity));
    if (type->kind == RT_KIND_MAP)
        json_object_update_new(json,
                               json_pack("{so so}", "key", type_json(type->item->fields[0].type),
                                         "item", type_json(type->item->fields[1].type)));
    if (type->kind == RT_KIND_LIST)
        json_object_set_new(json, "item", type_json(type->item));
    return json;
}

static json_t *fields_json(const rt_type *record)
{
    static const char *const audiences[] = {"all", "owner", "team", "server"};
    json_t *fields = json_array();
    for (const rt_field *field = record->fields; field < record->fields + record->field_count;
         field++) {
        bool is_writable = !field->built_in && !field->implied && !field->readonly &&
                           field->audience != RT_AUDIENCE_SERVER;
        bool has_default = field->type->kind <= RT_KIND_TEXT;
        json_array_append_new(
            fields,
            json_pack("{ss so ss sb so*}", "name", field->name, "type", type_json(field->type),
                      "audience", audiences[field->audience], "writable", is_writable, "default",
                      has_default
                          ? rt_value_json(field->type, rt_at(record->initial, field->offset))
                          : NULL));
    }
    return fields;
}

static void add_named_types(json_t *json, const rt_schema *schema)
{
    json_t *enums = json_object();
    json_t *structs = json_object();
    for (uint32_t i = 0; i < schema->named.count; i++) {
        const rt_type *type = schema->named.items[i];
        bool is_enum = type->kind == RT_KIND_ENUM;
        json_t *parts = is_enum ? json_array() : fields_json(type);
        for (uint32_t value = 0; is_enum && value <= type->highest; value++)
            json_array_append_new(parts, json_string(type->names[value]));
        json_object_set_new(is_enum ? enums : structs, type->name, parts);
    }
    json_object_set_new(json, "enums", enums);
    json_object_set_new(json, "structs", structs);
}

static json_t *entities_json(const rt_schema *schema)
{
    json_t *all = json_array();
    for (uint32_t i = 0; i < schema->entities.count; i++) {
        const rt_entity_type *type = &schema->entities.items[i];
        json_t *near = json_array();
        for (uint32_t axis = 0; axis < type->dimensions; axis++)
            json_array_append_new(near, json_string(type->position[axis]->path));
        json_array_append_new(all, json_pack("{ss sb so so}", "name", type->record->name, "owned",
                                             type->record->owning != NULL, "near", near, "fields",
                                             fields_json(type->record)));
    }
    return all;
}

static json_t *messages_json(const rt_schema *schema)
{
    json_t *all = json_array();
    for (uint32_t i = 0; i < schema->messages.count; i++) {
        const rt_message_type *type = &schema->messages.items[i];
        json_array_append_new(all, json_pack("{ss sb sb so so*}", "name", type->record->name,
                                             "from_client", type->from_client, "to_client",
                                             rt_reaches_clients(type), "fields",
                                             fields_json(type->record), "reply",
                                             type->reply ? fields_json(type->reply) : NULL));
    }
    return all;
}

void rt_verb_schema(const rt_verb_call *asked)
{
    const char *word = rt_verb_word(asked, 0);
    const rt_lobby_room *room = rt_lobby_find_room(asked->node->lobby, rt_number_in(word));
    const rt_edition *edition =
        room ? room->edition : rt_lobby_find_game(asked->node->lobby, rt_bytes_of_text(word));
    if (!edition) {
        rt_task_fail(asked->task, "\"%s\" is neither a game that is being run nor a room's id",
                     word);
        return;
    }
    const rt_schema *schema = edition->schema;
    json_t *json = json_pack("{ss so si si si sb sb so so so so so so}", "game", schema->game,
                             "text", rt_json_text(schema->text), "tick_hz", schema->tick_hz,
                             "seats", schema->max_seats, "spectators", schema->spectators,
                             "lasting", schema->lasting_s > 0, "owned_state",
                             schema->state->owning != NULL, "options", fields_json(schema->options),
                             "settings", rt_value_json(schema->options, edition->options), "state",
                             fields_json(schema->state), "input", fields_json(schema->input),
                             "entities", entities_json(schema), "messages", messages_json(schema));
    add_named_types(json, schema);
    /* Enough digits for the ends of an int's range. */
    asked->task->report = json_dumps(json, JSON_COMPACT | JSON_REAL_PRECISION(12));
    json_decref(json);
}
