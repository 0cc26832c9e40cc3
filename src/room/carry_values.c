/* Carrying ids and values over. An id holds its type's first slot and the schema's `slot_bits`, so
 * a change to one `max` can change every id. */
#include "room/carry_parts.h"

#include "base/text.h"

bool rt_carry_refuse(const rt_carrier *carrier, const rt_place *place, const char *format, ...)
{
    rt_error rest;
    va_list arguments;
    va_start(arguments, format);
    rt_format_line(rest.text, sizeof rest.text, format, arguments);
    va_end(arguments);
    rt_fail(carrier->why, RT_ERROR_INVALID, "%s%s%s", place ? rt_show_place(place).text : "",
            place ? " " : "", rest.text);
    return false;
}

/* ---- Ids ---- */

static uint32_t last_generation(const rt_schema *schema)
{
    return INT32_MAX >> schema->slot_bits;
}

/* Generations run from 1 and wrap, as in rt_spawn. */
static rt_id make_id(const rt_schema *schema, const rt_pool *pool, uint32_t slot,
                     uint32_t generation)
{
    return ((generation - 1) % last_generation(schema) + 1) << schema->slot_bits |
           (pool->type->first_slot + slot);
}

/* The id of the slot that will come round last. */
static rt_id stale_id(const rt_schema *schema, const rt_pool *pool, uint32_t slot)
{
    uint32_t generation = pool->ids[slot] >> schema->slot_bits;
    return make_id(schema, pool, slot, generation > 1 ? generation - 1 : last_generation(schema));
}

void rt_carry_slots(const rt_carrier *carrier, uint32_t type)
{
    const rt_schema *schema = carrier->to->schema;
    const rt_pool *from = &carrier->from->pools[type];
    rt_pool *to = carrier->moves[type].to;
    uint32_t kept = RT_MIN(from->type->max, to->type->max);
    for (uint32_t slot = 0; slot < kept && from->ids[slot]; slot++) {
        to->ids[slot] =
            make_id(schema, to, slot, from->ids[slot] >> carrier->from->schema->slot_bits);
        if (rt_bit(from->teleported, slot))
            rt_bit_set(to->teleported, slot);
    }
    /* Those beyond a lowered `max` come last, and take the free slots below it as a spawn would. */
    uint32_t free_slot = 0;
    RT_EACH_BIT(old, from->alive, from->words) {
        uint32_t slot = old;
        if (old >= kept) {
            while (rt_bit(to->alive, free_slot))
                free_slot++;
            slot = free_slot;
            to->ids[slot] = make_id(schema, to, slot, (to->ids[slot] >> schema->slot_bits) + 1);
            (rt_bit(from->teleported, old) ? rt_bit_set : rt_bit_clear)(to->teleported, slot);
        }
        rt_bit_set(to->alive, slot);
        carrier->moves[type].slots[old] = slot;
    }
    to->count = from->count;
    to->next_slot = RT_MIN(from->next_slot, kept);
}

rt_id rt_carry_id(const rt_carrier *carrier, rt_id id)
{
    uint32_t type;
    uint32_t slot;
    if (!rt_split_id(carrier->from->schema, id, &type, &slot) || !carrier->moves[type].to)
        return 0;
    const rt_schema *schema = carrier->to->schema;
    const rt_pool *to = carrier->moves[type].to;
    if (rt_get(carrier->from, type, id))
        return to->ids[carrier->moves[type].slots[slot]];
    if (slot >= to->type->max)
        return stale_id(schema, to, slot % to->type->max);
    rt_id carried = make_id(schema, to, slot, id >> carrier->from->schema->slot_bits);
    bool comes_alive = carried == to->ids[slot] && rt_bit(to->alive, slot);
    return comes_alive ? stale_id(schema, to, slot) : carried;
}

/* ---- Values ---- */

static bool carry_ref(const rt_carrier *carrier, const rt_place *place, const rt_type *to_type,
                      rt_id *to, const rt_type *from_type, rt_id id)
{
    if (id && strcmp(to_type->name, from_type->name) != 0)
        return rt_carry_refuse(carrier, place, "refers to a `%s`, and would to a `%s`",
                               from_type->name, to_type->name);
    *to = rt_carry_id(carrier, id);
    /* A client can send any number. It named nothing, and must not start to. */
    if (id && !*to) {
        const rt_schema *schema = carrier->to->schema;
        *to = stale_id(schema, &carrier->to->pools[rt_find_entity_type(schema, to_type->name)], 0);
    }
    return true;
}

static bool is_number(const rt_type *type)
{
    return rt_is_scalar(type) && type->kind != RT_KIND_ENUM && type->kind != RT_KIND_REF;
}

static bool carry_number(const rt_carrier *carrier, const rt_place *place, const rt_type *to_type,
                         void *to, const rt_type *from_type, const void *from)
{
    rt_value_convert(to_type, to, from_type, from);
    rt_value_mend(to_type, to);
    return rt_scalar_number(to_type, to) == rt_scalar_number(from_type, from) ||
           rt_carry_refuse(carrier, place, "is %s, and would become %s",
                           rt_show_value(from_type, from).text, rt_show_value(to_type, to).text);
}

static bool carry_fields(const rt_carrier *carrier, const rt_place *place, const rt_type *to_type,
                         void *to, const rt_type *from_type, const void *from)
{
    for (uint32_t i = 0; i < to_type->field_count; i++) {
        const rt_field *field = &to_type->fields[i];
        bool in_place =
            i < from_type->field_count && strcmp(from_type->fields[i].name, field->name) == 0;
        const rt_field *old =
            in_place ? &from_type->fields[i] : rt_find_field(from_type, field->name);
        if (old && !rt_carry_value(carrier, &(rt_place){place, field->name, 0}, field->type,
                                   rt_at(to, field->offset), old->type, rt_at(from, old->offset)))
            return false;
    }
    return true;
}

static bool carry_items(const rt_carrier *carrier, const rt_place *place, const rt_type *to_type,
                        void *to, const rt_type *from_type, const void *from)
{
    bool is_text = to_type->kind == RT_KIND_TEXT;
    uint32_t count =
        is_text ? (uint32_t)strnlen(from, from_type->capacity) : rt_item_count(from_type, from);
    if (count > to_type->capacity)
        return rt_carry_refuse(carrier, place, "holds %u %s, and would be cut to `max %u`", count,
                               to_type->item ? "items" : "bytes", to_type->capacity);
    if (!to_type->item) {
        rt_value_copy(from_type, to, from);
        return true;
    }
    *(uint32_t *)to = count;
    for (uint32_t i = 0; i < count; i++) {
        void *item = rt_item(to_type, to, i);
        rt_value_reset(to_type->item, item);
        if (!rt_carry_value(carrier, &(rt_place){place, NULL, i}, to_type->item, item,
                            from_type->item, rt_item(from_type, from, i)))
            return false;
    }
    /* Enums and ids, as keys, may have a new order. */
    if (to_type->kind == RT_KIND_MAP)
        rt_value_mend(to_type, to);
    return rt_item_count(to_type, to) == count ||
           rt_carry_refuse(carrier, place, "has keys, ids of despawned entities, that would merge");
}

bool rt_carry_value(const rt_carrier *carrier, const rt_place *place, const rt_type *to_type,
                    void *to, const rt_type *from_type, const void *from)
{
    if (is_number(to_type) && is_number(from_type))
        return carry_number(carrier, place, to_type, to, from_type, from);
    if (to_type->kind != from_type->kind)
        return rt_carry_refuse(carrier, place, "is %s, and would be %s; give it a new name",
                               rt_kind_name(from_type->kind), rt_kind_name(to_type->kind));
    switch (to_type->kind) {
    case RT_KIND_ENUM:
        rt_value_convert(to_type, to, from_type, from);
        return *(int32_t *)to >= 0 ||
               rt_carry_refuse(carrier, place, "is `%s`, which `%s` no longer has",
                               rt_show_value(from_type, from).text, to_type->name);
    case RT_KIND_REF:
        return carry_ref(carrier, place, to_type, to, from_type, *(const rt_id *)from);
    case RT_KIND_STRUCT:
        return carry_fields(carrier, place, to_type, to, from_type, from);
    default:
        return carry_items(carrier, place, to_type, to, from_type, from);
    }
}
