/* A world's map, which all its rooms share. docs/quest.md describes the file. */
#ifndef QUEST_MAP_H
#define QUEST_MAP_H

#include "kinds.h"
#include "quest.h"

enum { MOST_SIDE = 1024, MOST_TILES = 1 << 18, MOST_DOORS = 256, MOST_CHECKPOINTS = 128 };
enum { MOST_FIXTURES = 384, MOST_CHEST_AREAS = 64, MOST_IN_A_CHEST = 16, MOST_ID = 1000000 };

typedef struct Area {
    Tile at;
    int32_t width, height;
} Area;

/* Where one mob comes from. */
typedef struct Lair {
    int32_t kind;
    Area area; /* a static mob's is its tile, which may be blocked */
    bool is_static;
} Lair;

/* A villager, an item or a chest that is there from the start. */
typedef struct Fixture {
    int32_t kind;
    Tile at;
    int32_t chest;
} Fixture;

typedef struct Chest {
    Tile at;
    Area guarded; /* by the static mobs in it; empty for a static chest */
    int32_t item_count;
    uint8_t items[MOST_IN_A_CHEST];
} Chest;

typedef struct Map {
    int32_t hash;
    ChartReply chart; /* the edge at x = 0 and y = 0 is blocked */
    int32_t lair_count, fixture_count, chest_count, chest_area_count;
    Lair lairs[Mob_MAX];
    Fixture fixtures[MOST_FIXTURES];
    Chest chests[MOST_CHEST_AREAS + MOST_FIXTURES]; /* those of chest areas come first */
} Map;

/* The rules' `parse_asset`. Without `bytes` it gives Quest's own map. */
void *parse_map(const char *name, const void *bytes, size_t size, rt_error *error);

static inline bool is_free(const Map *map, Tile tile)
{
    if (tile.x < 0 || tile.x >= map->chart.width || tile.y < 0 || tile.y >= map->chart.height)
        return false;
    int32_t number = tile.y * map->chart.width + tile.x;
    return !(map->chart.blocked.items[number / 8] >> (number % 8) & 1);
}

static inline bool is_inside(Area area, Tile tile)
{
    return tile.x >= area.at.x && tile.x < area.at.x + area.width && tile.y >= area.at.y &&
           tile.y < area.at.y + area.height;
}

static inline Area area_of(const Checkpoint *checkpoint)
{
    return (Area){checkpoint->at, checkpoint->width, checkpoint->height};
}

/* NULL for an unknown id. */
const Checkpoint *checkpoint_by_id(const Map *map, int32_t id);
/* Counts the area's free tiles, row by row, and stops at the one with index `wanted`. */
int32_t count_free(const Map *map, Area area, int32_t wanted, Tile *found);

#endif
