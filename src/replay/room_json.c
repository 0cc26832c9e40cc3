#include "replay/room_json.h"

#include "base/text.h"

#include <float.h>
#include <math.h>
#include <sodium.h>
#include <stdlib.h>

static json_t *text_json(const char *text, size_t capacity)
{
    return json_stringn(text, rt_text_valid_bytes(text, strnlen(text, capacity)));
}

/* `number` is a decimal but for its last bits, so it must be clear of the floats on either side. */
static bool stands_for(double number, float value)
{
    const double doubt = 1e-14;
    return fabs(number) < FLT_MAX && (float)(number * (1 - doubt)) == value &&
           (float)(number * (1 + doubt)) == value;
}

static json_t *float_json(float value)
{
    if (!isfinite(value))
        return json_null();
    if (value == 0)
        return json_real(value);
    /* The shortest decimal that is still this float. Printing each to try it is far slower. */
    double scale = pow(10, FLT_DIG - 1 - floor(log10(fabs((double)value))));
    for (int digits = FLT_DIG; digits < FLT_DECIMAL_DIG; digits++, scale *= 10) {
        double rounded = rint(value * scale) / scale;
        if (stands_for(rounded, value))
            return json_real(rounded);
    }
    return json_real(value);
}

static json_t *bytes_json(const rt_type *type, const void *value)
{
    size_t count = rt_item_count(type, value);
    size_t size = sodium_base64_encoded_len(count, sodium_base64_VARIANT_ORIGINAL);
    char *text = RT_NEW(char, size);
    sodium_bin2base64(text, size, rt_item(type, value, 0), count, sodium_base64_VARIANT_ORIGINAL);
    json_t *json = json_string(text);
    free(text);
    return json;
}

static json_t *field_json(const rt_field *field, const void *record)
{
    return rt_value_json(field->type, rt_at(record, field->offset));
}

static json_t *add_fields(json_t *object, const rt_type *type, const void *value)
{
    for (uint32_t i = 0; i < type->field_count; i++)
        json_object_set_new_nocheck(object, type->fields[i].name,
                                    field_json(&type->fields[i], value));
    return object;
}

static json_t *map_json(const rt_type *type, const void *value)
{
    json_t *object = json_object();
    for (uint32_t i = 0; i < rt_item_count(type, value); i++) {
        const void *entry = rt_item(type, value, i);
        json_t *key = field_json(&type->item->fields[0], entry);
        char *dumped =
            json_is_string(key) ? NULL : json_dumps(key, JSON_ENCODE_ANY | RT_JSON_FLOATS);
        json_object_set_new(object, dumped ? dumped : json_string_value(key),
                            field_json(&type->item->fields[1], entry));
        free(dumped);
        json_decref(key);
    }
    return object;
}

static json_t *list_json(const rt_type *type, const void *value)
{
    json_t *array = json_array();
    for (uint32_t i = 0; i < rt_item_count(type, value); i++)
        json_array_append_new(array, rt_value_json(type->item, rt_item(type, value, i)));
    return array;
}

json_t *rt_value_json(const rt_type *type, const void *value)
{
    switch (type->kind) {
    case RT_KIND_BOOL:
        return json_boolean(rt_scalar_code(type, value));
    case RT_KIND_INT:
        return json_integer(*(const int32_t *)value);
    case RT_KIND_ENUM: {
        int32_t number = *(const int32_t *)value;
        return (uint32_t)number <= type->highest ? json_string(type->names[number])
                                                 : json_integer(number);
    }
    case RT_KIND_REF:
        return *(const rt_id *)value ? json_integer(*(const rt_id *)value) : json_null();
    case RT_KIND_TEXT:
        return text_json(value, type->capacity);
    case RT_KIND_BYTES:
        return bytes_json(type, value);
    case RT_KIND_LIST:
        return list_json(type, value);
    case RT_KIND_MAP:
        return map_json(type, value);
    case RT_KIND_STRUCT:
        return add_fields(json_object(), type, value);
    default:
        return float_json(*(const float *)value);
    }
}

static json_t *seats_json(const rt_room *room)
{
    const rt_schema *schema = room->schema;
    json_t *seats = json_array();
    for (uint32_t index = 0; index < rt_all_seats(schema); index++) {
        const rt_seat_state *seat = &room->seats[index];
        if (seat->occupant == RT_NOBODY)
            continue;
        bool plays = index < schema->max_seats;
        const void *input = plays ? rt_at(room->inputs, (size_t)index * schema->input->size) : NULL;
        json_array_append_new(seats,
                              json_pack("{si so ss? sb sb sb si so*}", "seat", (int)index, "name",
                                        text_json(seat->name, sizeof seat->name), "player",
                                        seat->player, "bot", seat->occupant == RT_BOT, "spectator",
                                        !plays, "away", seat->away, "team", seat->team, "input",
                                        input ? rt_value_json(schema->input, input) : NULL));
    }
    return seats;
}

static json_t *entities_json(const rt_room *room)
{
    json_t *types = json_object();
    for (uint32_t type = 0; type < room->schema->entities.count; type++) {
        const rt_pool *pool = &room->pools[type];
        json_t *all = json_array();
        RT_EACH_BIT(slot, pool->alive, pool->words)
            json_array_append_new(all,
                                  add_fields(json_pack("{sI}", "id", (json_int_t)pool->ids[slot]),
                                             pool->type->record, rt_pool_item(pool, slot)));
        json_object_set_new(types, pool->type->record->name, all);
    }
    return types;
}

json_t *rt_room_json(const rt_room *room)
{
    const rt_schema *schema = room->schema;
    return json_pack("{ss sI sI sI sb sb so so so so}", "game", schema->game, "tick",
                     (json_int_t)room->tick, "time_ms", (json_int_t)room->time_ms, "events",
                     (json_int_t)room->events, "locked", room->locked, "closed", room->closed,
                     "options", rt_value_json(schema->options, room->options), "state",
                     rt_value_json(schema->state, room->state), "seats", seats_json(room),
                     "entities", entities_json(room));
}
