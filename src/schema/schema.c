/* Finding things in a parsed schema. */
#include "schema/schema.h"

#include <stdlib.h>
#include <strings.h>

void rt_schema_destroy(rt_schema *schema)
{
    if (!schema)
        return;
    rt_arena_free(&schema->arena);
    free((void *)schema->named.items);
    free(schema->entities.items);
    free(schema->leaderboards.items);
    free(schema->messages.items);
    free(schema);
}

const rt_field *rt_find_field(const rt_type *record, const char *name)
{
    for (uint32_t i = 0; i < record->field_count; i++)
        if (strcmp(record->fields[i].name, name) == 0)
            return &record->fields[i];
    return NULL;
}

const rt_leaf *rt_find_leaf(const rt_type *record, const char *path)
{
    for (uint32_t i = 0; i < record->leaf_count; i++)
        if (strcmp(record->leaves[i].path, path) == 0)
            return &record->leaves[i];
    return NULL;
}

int32_t rt_find_enum_value(const rt_type *type, const char *name)
{
    for (uint32_t i = 0; i <= type->highest; i++)
        if (strcmp(type->names[i], name) == 0)
            return (int32_t)i;
    return -1;
}

int32_t rt_find_entity_type(const rt_schema *schema, const char *name)
{
    for (uint32_t i = 0; i < schema->entities.count; i++)
        if (strcmp(schema->entities.items[i].record->name, name) == 0)
            return (int32_t)i;
    return -1;
}

int32_t rt_find_message_type(const rt_schema *schema, const char *name)
{
    for (uint32_t i = 0; i < schema->messages.count; i++)
        if (strcmp(schema->messages.items[i].record->name, name) == 0)
            return (int32_t)i;
    return -1;
}

const char *rt_kind_name(rt_kind kind)
{
    static const char *const names[] = {"a bool",   "an int",  "an enum", "a float",
                                        "an angle", "a float", "a ref",   "text",
                                        "bytes",    "a list",  "a map",   "a struct"};
    return names[kind];
}

bool rt_split_id(const rt_schema *schema, rt_id id, uint32_t *type, uint32_t *slot)
{
    *slot = id & ((1U << schema->slot_bits) - 1);
    for (*type = 0; *type < schema->entities.count; ++*type) {
        if (*slot < schema->entities.items[*type].max)
            return id >> schema->slot_bits != 0;
        *slot -= schema->entities.items[*type].max;
    }
    return false;
}

int32_t rt_find_asset(const rt_schema *schema, const char *name)
{
    for (uint32_t i = 0; i < schema->asset_count; i++)
        if (strcasecmp(schema->assets[i], name) == 0)
            return (int32_t)i;
    return -1;
}

int32_t rt_find_numbered_message(const rt_schema *schema, int32_t number)
{
    for (uint32_t i = 0; i < schema->messages.count; i++)
        if (schema->messages.items[i].from_client && schema->messages.items[i].number == number)
            return (int32_t)i;
    return -1;
}
