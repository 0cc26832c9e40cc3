#include "room/facts.h"

bool rt_has_listed_fields(const rt_type *record)
{
    for (uint32_t i = 0; i < record->field_count; i++)
        if (record->fields[i].listed)
            return true;
    return false;
}

static void write_listed(rt_writer *out, const rt_type *record, const void *value)
{
    for (const rt_field *field = record->fields; field < record->fields + record->field_count;
         field++)
        if (field->listed || field->built_in)
            rt_value_write(out, field->type, rt_at(value, field->offset), RT_WIRE);
}

void rt_read_listed(rt_reader *in, const rt_type *record, void *value)
{
    for (const rt_field *field = record->fields; field < record->fields + record->field_count;
         field++)
        if (field->listed || field->built_in)
            rt_value_read(in, field->type, rt_at(value, field->offset), RT_WIRE);
}

void rt_write_facts(rt_writer *out, const rt_room *room)
{
    write_listed(out, room->schema->state, room->state);
    for (const rt_pool *pool = room->pools; pool < room->pools + room->schema->entities.count;
         pool++) {
        if (!rt_has_listed_fields(pool->type->record))
            continue;
        RT_EACH_BIT(slot, pool->alive, pool->words)
            if (out->bits / 8 < RT_MAX_FACTS_BYTES) {
                rt_write_flag(out, true);
                write_listed(out, pool->type->record, rt_pool_item(pool, slot));
            }
        rt_write_flag(out, false);
    }
}
