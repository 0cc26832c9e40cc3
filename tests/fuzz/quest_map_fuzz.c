/* Any file is refused with a sentence, or gives a map on which every place is where it may be. */
#include "../../games/quest/rules.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void insist(bool condition)
{
    if (!condition)
        abort();
}

static void check(const Map *map)
{
    const Area whole = {{0, 0}, map->chart.width, map->chart.height};
    Tile start = {0, 0};
    for (uint32_t i = 0; i < map->chart.checkpoints.count; i++)
        insist(count_free(map, area_of(&map->chart.checkpoints.items[i]), 0, &start) == 1);
    insist(is_free(map, start));
    for (uint32_t i = 0; i < map->chart.doors.count; i++)
        insist(is_free(map, map->chart.doors.items[i].to));
    for (int32_t i = 0; i < map->lair_count; i++)
        insist(is_mob(map->lairs[i].kind) && is_inside(whole, map->lairs[i].area.at));
    for (int32_t i = 0; i < map->chest_count; i++)
        insist(map->chests[i].item_count > 0 && is_item(map->chests[i].items[0]));
    for (int32_t i = 0; i < map->fixture_count; i++) {
        const Fixture *fixture = &map->fixtures[i];
        insist(is_inside(whole, fixture->at));
        insist(fixture->kind != CHEST || fixture->chest < map->chest_count);
        Way way = find_way(map, start, fixture->at, 1, SHORT_SEARCH, &(Route){0});
        insist(way.steps < 0 || is_free(map, way.end));
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    rt_error error = {""};
    Map *map = parse_map("map", size ? data : (const uint8_t *)"", size, &error);
    insist(map || error.text[0]);
    if (map)
        check(map);
    free(map);
    return 0;
}
