/* Read-only data, such as a map: parsed once as the code loads, and shared by its rooms. */
#include "base/text.h"
#include "room/room.h"

#include <strings.h>

static rt_asset_file file_of(const rt_game *game, const char *name)
{
    for (const rt_asset_file *file = game->assets; file && file->name; file++)
        if (strcasecmp(file->name, name) == 0)
            return *file;
    return (rt_asset_file){0};
}

rt_rules *rt_rules_load_assets(rt_rules *rules, const rt_game *game, rt_error *error)
{
    for (uint32_t i = 0; rules && i < rules->schema->asset_count; i++) {
        const char *name = rules->schema->assets[i];
        rt_asset_file file = file_of(game, name);
        rt_error cause = {.text = "the rules have no `parse_asset`, or it gave nothing"};
        if (rules->room.parse_asset)
            rules->assets[i] = rules->room.parse_asset(name, file.bytes, file.size, &cause);
        if (!rules->assets[i]) {
            rt_fail(error, RT_ERROR_INVALID, "%s.%s: %s", rules->schema->game, name, cause.text);
            rt_rules_destroy(rules);
            return NULL;
        }
    }
    return rules;
}

rt_rules *rt_rules_create(const rt_game *game, rt_error *error)
{
    return rt_rules_load_assets(rt_rules_bind(game, error), game, error);
}

const void *rt_asset(const rt_room *room, const char *name)
{
    int32_t index = rt_find_asset(room->rules->schema, name);
    RT_ASSERT(index >= 0, "declare each asset in the schema, as in `asset map`");
    return room->rules->assets[index];
}
