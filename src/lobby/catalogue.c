#include "lobby/catalogue.h"

#include "lobby/lobbying.h"
#include "lobby/room_code.h"
#include "replay/room_json.h"
#include "room/facts.h"

#include <stdlib.h>

static json_t *public_fields(const rt_type *record, const void *value, bool listed_only)
{
    json_t *object = json_object();
    for (const rt_field *field = record->fields; field < record->fields + record->field_count;
         field++)
        if (listed_only ? field->listed || field->built_in : field->audience != RT_AUDIENCE_SERVER)
            json_object_set_new(object, field->name,
                                rt_value_json(field->type, rt_at(value, field->offset)));
    return object;
}

static json_t *read_listed(rt_reader *in, const rt_type *record)
{
    if (!rt_has_listed_fields(record))
        return json_object();
    void *value = rt_duplicate(record->initial, record->size);
    if (in->size > 0)
        rt_read_listed(in, record, value);
    json_t *object = public_fields(record, value, true);
    free(value);
    return object;
}

static json_t *read_entities(rt_reader *in, const rt_schema *schema)
{
    json_t *all = json_object();
    for (uint32_t type = 0; type < schema->entities.count; type++) {
        const rt_type *record = schema->entities.items[type].record;
        if (!rt_has_listed_fields(record))
            continue;
        json_t *entities = json_array();
        while (rt_read_flag(in))
            json_array_append_new(entities, read_listed(in, record));
        json_object_set_new(all, record->name, entities);
    }
    return all;
}

json_t *rt_describe_room(const rt_lobby_room *room, bool in_full)
{
    const rt_listing *listing = &room->entry.listing;
    const rt_schema *schema = room->edition->schema;
    char code[RT_ROOM_CODE_BYTES + 1];
    rt_room_code_write((uint32_t)listing->id, code);
    rt_reader facts = rt_reader_of(room->facts);
    json_t *object = json_pack(
        "{sI ss ss si si si si sb sb sb so so}", "id", (json_int_t)listing->id, "code", code,
        "game", schema->game, "players", listing->players, "bots", listing->bots, "spectators",
        listing->spectators, "seats", listing->seats, "locked", listing->locked, "open",
        rt_takes_players(room), "password", rt_has_password(room), "options",
        public_fields(schema->options, room->options, false), "state",
        read_listed(&facts, schema->state));
    if (in_full)
        json_object_set_new(object, "entities", read_entities(&facts, schema));
    return object;
}

rt_bytes rt_summary_of(rt_lobby_room *room)
{
    if (!room->summary.data) {
        json_t *object = rt_describe_room(room, false);
        char *text = json_dumps(object, JSON_COMPACT | RT_JSON_FLOATS);
        RT_ASSERT(text, "out of memory");
        room->summary = rt_bytes_of_text(text);
        json_decref(object);
    }
    return room->summary;
}

void rt_forget_summary(rt_lobby_room *room)
{
    free((void *)room->summary.data);
    room->summary = (rt_bytes){0};
}
