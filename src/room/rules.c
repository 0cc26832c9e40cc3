#include "room/rules.h"

#include "base/text.h"
#include "schema/tokens.h"

#include <stdio.h>
#include <stdlib.h>

static void bind_callbacks(rt_rules *rules, const char *table)
{
    const rt_schema *schema = rules->schema;
    memcpy(&rules->room, table, sizeof rules->room);
    table += sizeof rules->room;
    memcpy(rules->entities, table, schema->entities.count * sizeof *rules->entities);
    table += schema->entities.count * sizeof *rules->entities;
    for (uint32_t type = 0; type < schema->messages.count; type++)
        if (schema->messages.items[type].from_client) {
            memcpy(&rules->handlers[type], table, sizeof(rt_handler));
            table += sizeof(rt_handler);
        }
    for (uint32_t type = 0; rules->allows && type <= schema->entities.count; type++)
        if (rt_record_of(schema, type)->owning) {
            memcpy((void *)&rules->allows[type], table, sizeof(rt_allow_rule));
            table += sizeof(rt_allow_rule);
        }
    rules->has_code = true;
}

rt_rules *rt_rules_bind(const rt_game *game, rt_error *error)
{
    if (game->abi != RT_GAME_ABI) {
        rt_fail(error, RT_ERROR_INVALID, "the game was built for another Roomtick; build it again");
        return NULL;
    }
    rt_schema *schema = rt_schema_parse(rt_bytes_of_text(game->schema), "schema", error);
    if (!schema)
        return NULL;
    rt_rules *rules = RT_NEW(rt_rules, 1);
    rules->schema = schema;
    rules->watch = &rules->own_watch;
    rules->entities = RT_ARENA_NEW(&schema->arena, rt_entity_rules, schema->entities.count);
    rules->handlers = RT_ARENA_NEW(&schema->arena, rt_handler, schema->messages.count);
    rules->incoming = RT_ARENA_NEW(&schema->arena, char, schema->largest_message_size);
    rules->reply = RT_ARENA_NEW(&schema->arena, char, schema->largest_message_size);
    rules->outgoing = RT_ARENA_NEW(&schema->arena, char, schema->largest_message_size);
    if (!RT_IS_TERSE && schema->has_host) {
        rules->allows = RT_ARENA_NEW(&schema->arena, rt_allow_rule, schema->entities.count + 1);
        rules->draft = RT_ARENA_NEW(&schema->arena, char, schema->largest_owned_size);
    }
    if (!RT_IS_TERSE && game->rules)
        bind_callbacks(rules, game->rules);
    return rules;
}

void rt_rules_destroy(rt_rules *rules)
{
    if (!rules)
        return;
    for (uint32_t i = 0; i < rules->schema->asset_count; i++)
        free(rules->assets[i]);
    rt_schema_destroy(rules->schema);
    free(rules->encoded.data);
    free(rules->saved.data);
    free((void *)rules->reported.items);
    free(rules);
}

void rt_name_callback(const rt_schema *schema, uint32_t callback, char name[RT_CALLBACK_NAME_BYTES])
{
    static const char *const of_room[] = {
        "",        "create", "join",   "leave", "away",     "back",       "watch", "tick",
        "timer",   "think",  "close",  "save",  "load",     "release",    "admit", "answer",
        "prepare", "brief",  "cancel", "start", "describe", "parse_asset"};
    static const char *const of_entity[] = {"steer_", "move_", "sees_",
                                            "enter_", "exit_", "allow_"};
    _Static_assert(sizeof of_room == sizeof(rt_room_rules) + sizeof(void *), "name each callback");
    uint32_t entity = (callback - RT_ENTITY_CALLBACKS) / 8;
    uint32_t message = callback - RT_MESSAGE_CALLBACKS;
    const char *head = callback < RT_LENGTH(of_room) ? of_room[callback] : "";
    const char *tail = "";
    bool is_allow = callback % 8 == RT_ALLOW_CALLBACK && entity <= schema->entities.count &&
                    rt_record_of(schema, entity)->owning;
    if (is_allow || (entity < schema->entities.count && callback % 8 < RT_ALLOW_CALLBACK)) {
        head = of_entity[callback % 8];
        tail = rt_record_of(schema, entity)->name;
    } else if (message < schema->messages.count) {
        head = "on_";
        tail = schema->messages.items[message].record->name;
    }
    snprintf(name, RT_CALLBACK_NAME_BYTES, "%s%s", head, tail);
}
