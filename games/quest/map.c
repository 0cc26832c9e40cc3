/* Reads a map. Reading goes on after a fault, with harmless values, and only the first is told. */
#include "map.h"

#include <jansson.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The assembler finds the file from the include path. */
extern const char quest_own_map[];
__asm__(".pushsection .rodata\nquest_own_map: .incbin \"../games/quest/map.json\"\n.byte 0\n"
        ".popsection");

typedef struct Reader {
    Map *map;
    rt_error *error;
    bool failed;
    const char *list; /* that is being read, or NULL */
    size_t index;
} Reader;

const Checkpoint *checkpoint_by_id(const Map *map, int32_t id)
{
    for (uint32_t i = 0; i < map->chart.checkpoints.count; i++)
        if (map->chart.checkpoints.items[i].id == id)
            return &map->chart.checkpoints.items[i];
    return NULL;
}

int32_t count_free(const Map *map, Area area, int32_t wanted, Tile *found)
{
    int32_t count = 0;
    for (int32_t y = area.at.y; y < area.at.y + area.height; y++)
        for (int32_t x = area.at.x; x < area.at.x + area.width; x++)
            if (is_free(map, (Tile){x, y}) && count++ == wanted) {
                *found = (Tile){x, y};
                return count;
            }
    return count;
}

/* `key` is within the list's present item, or "" for that item itself or the whole file. */
__attribute__((format(printf, 3, 4))) static void fail(Reader *in, const char *key,
                                                       const char *format, ...)
{
    if (in->failed)
        return;
    in->failed = true;
    char *text = in->error->text;
    size_t size = sizeof in->error->text;
    int at = in->list ? snprintf(text, size, "`%s[%zu]%s%s` ", in->list, in->index,
                                 key[0] ? "." : "", key)
             : key[0] ? snprintf(text, size, "`%s` ", key)
                      : snprintf(text, size, "the file ");
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text + at, size - (size_t)at, format, arguments);
    va_end(arguments);
    for (; *text; text++)
        *text = *text >= ' ' && *text <= '~' ? *text : '?';
}

static bool is_digits(const char *text)
{
    return text[0] && !text[strspn(text, "0123456789")];
}

/* Map editors save a property as text, so "12" is as good as 12. */
static double number_of(const json_t *value)
{
    const char *text = json_string_value(value);
    if (text)
        return is_digits(text) ? strtod(text, NULL) : -1;
    return json_is_number(value) ? json_number_value(value) : -1;
}

static int32_t whole(Reader *in, const json_t *value, const char *key, int32_t low, int32_t high)
{
    double number = number_of(value);
    if (number >= low && number <= high && number == (int32_t)number)
        return (int32_t)number;
    fail(in, key, "%s a whole number from %d to %d", value ? "must be" : "is missing: give", low,
         high);
    return low;
}

static int32_t field(Reader *in, const json_t *object, const char *key, int32_t low, int32_t high)
{
    if (!json_is_object(object))
        fail(in, "", "must be an object");
    return whole(in, json_object_get(object, key), key, low, high);
}

static bool flag(Reader *in, const json_t *object, const char *key)
{
    const json_t *value = json_object_get(object, key);
    return json_is_boolean(value) ? json_is_true(value) : value && whole(in, value, key, 0, 1);
}

static Tile tile_of(Reader *in, const json_t *object, const char *x_key, const char *y_key)
{
    int32_t x = field(in, object, x_key, 0, in->map->chart.width - 1);
    return (Tile){x, field(in, object, y_key, 0, in->map->chart.height - 1)};
}

/* A roaming area includes both its ends, so it covers `extra` 1. All are cut to the map. */
static Area rectangle(Reader *in, const json_t *object, const char *width_key,
                      const char *height_key, int32_t extra)
{
    Tile at = tile_of(in, object, "x", "y");
    int32_t width = field(in, object, width_key, 1 - extra, MOST_SIDE) + extra;
    int32_t height = field(in, object, height_key, 1 - extra, MOST_SIDE) + extra;
    Tile room = {in->map->chart.width - at.x, in->map->chart.height - at.y};
    return (Area){at, rt_min_int(width, room.x), rt_min_int(height, room.y)};
}

static void need_ground(Reader *in, Area area)
{
    if (count_free(in->map, area, 0, &(Tile){0, 0}) == 0)
        fail(in, "", "covers no tile that is free of `collisions`");
}

static void block(Map *map, int32_t number)
{
    map->chart.blocked.items[number / 8] |= (uint8_t)(1 << number % 8);
}

static void read_collision(Reader *in, const json_t *item)
{
    block(in->map, whole(in, item, "", 0, in->map->chart.width * in->map->chart.height - 1));
}

static void read_door(Reader *in, const json_t *item)
{
    Door door = {.at = tile_of(in, item, "x", "y")};
    door.to = tile_of(in, item, "tx", "ty");
    door.portal = flag(in, item, "p");
    if (!is_free(in->map, door.to))
        fail(in, "tx", "and `ty` lead to a blocked tile");
    if (!RT_PUSH(in->map->chart.doors, door))
        fail(in, "", "is one too many: a map has at most %d doors", MOST_DOORS);
}

static void read_checkpoint(Reader *in, const json_t *item)
{
    int32_t id = field(in, item, "id", 0, MOST_ID);
    Area area = rectangle(in, item, "w", "h", 0);
    bool starts = flag(in, item, "s");
    need_ground(in, area);
    if (checkpoint_by_id(in->map, id))
        fail(in, "id", "is %d, as is an earlier checkpoint's", id);
    if (!RT_PUSH(in->map->chart.checkpoints,
                 (Checkpoint){id, area.at, area.width, area.height, starts}))
        fail(in, "", "is one too many: a map has at most %d checkpoints", MOST_CHECKPOINTS);
}

static void add_lair(Reader *in, const char *key, Lair lair)
{
    Tile middle = {lair.area.at.x + lair.area.width / 2, lair.area.at.y + lair.area.height / 2};
    if (!RT_PUSH(in->map->chart.homes, (Home){lair.kind, middle}))
        fail(in, key, "makes too many mobs: a map has at most %d", Mob_MAX);
    else
        in->map->lairs[in->map->lair_count++] = lair;
}

static void add_fixture(Reader *in, const char *key, Fixture fixture)
{
    if (in->map->fixture_count == MOST_FIXTURES)
        fail(in, key, "holds too much: a map has at most %d items, static chests and villagers",
             MOST_FIXTURES);
    else
        in->map->fixtures[in->map->fixture_count++] = fixture;
}

static int32_t kind_of(const json_t *name)
{
    return json_is_string(name) ? kind_named(json_string_value(name)) : 0;
}

static void read_roaming_area(Reader *in, const json_t *item)
{
    Area area = rectangle(in, item, "width", "height", 1);
    int32_t kind = kind_of(json_object_get(item, "type"));
    if (!is_mob(kind))
        fail(in, "type", "must be the name of a mob, such as \"rat\"");
    int32_t count = field(in, item, "nb", 0, Mob_MAX);
    if (count > 0)
        need_ground(in, area);
    for (int32_t i = 0; i < count; i++)
        add_lair(in, "nb", (Lair){kind, area, false});
}

static void add_chest(Reader *in, const json_t *item, Tile at, Area guarded)
{
    Chest chest = {.at = at, .guarded = guarded};
    const json_t *kinds = json_object_get(item, "i");
    if (json_array_size(kinds) < 1 || json_array_size(kinds) > MOST_IN_A_CHEST)
        fail(in, "i", "must be a list of 1 to %d kinds of item", MOST_IN_A_CHEST);
    for (size_t i = 0; i < json_array_size(kinds) && !in->failed; i++) {
        int32_t kind = whole(in, json_array_get(kinds, i), "i", CLOTH, BLUE_SWORD);
        if (!is_item(kind))
            fail(in, "i", "holds %d, which is no kind of item", kind);
        chest.items[chest.item_count++] = (uint8_t)kind;
    }
    if (!in->failed)
        in->map->chests[in->map->chest_count++] = chest;
}

static void read_chest_area(Reader *in, const json_t *item)
{
    if (++in->map->chest_area_count > MOST_CHEST_AREAS)
        fail(in, "", "is one too many: a map has at most %d chest areas", MOST_CHEST_AREAS);
    Area guarded = rectangle(in, item, "w", "h", 0);
    add_chest(in, item, tile_of(in, item, "tx", "ty"), guarded);
}

static void read_static_chest(Reader *in, const json_t *item)
{
    Tile at = tile_of(in, item, "x", "y");
    add_fixture(in, "", (Fixture){CHEST, at, in->map->chest_count});
    add_chest(in, item, at, (Area){at, 0, 0});
}

/* An absent list is an empty one. */
static void read_list(Reader *in, const json_t *root, const char *key,
                      void (*read_item)(Reader *in, const json_t *item))
{
    const json_t *list = json_object_get(root, key);
    if (list && !json_is_array(list))
        fail(in, key, "must be a list");
    in->list = key;
    for (in->index = 0; in->index < json_array_size(list) && !in->failed; in->index++)
        read_item(in, json_array_get(list, in->index));
    in->list = NULL;
}

typedef struct Placing {
    long tile;
    int32_t kind;
} Placing;

static int by_tile(const void *a, const void *b)
{
    const Placing *left = a;
    const Placing *right = b;
    return left->tile != right->tile ? (int)(left->tile - right->tile) : left->kind - right->kind;
}

/* They are placed in the order of their tiles, since that of an object's keys means nothing. */
static void read_static_entities(Reader *in, json_t *entities)
{
    static const char whole_key[] = "staticEntities";
    Placing placings[Mob_MAX + MOST_FIXTURES];
    size_t count = 0;
    if (entities && !json_is_object(entities))
        fail(in, whole_key, "must be an object, from tile numbers to names");
    if (json_object_size(entities) > sizeof placings / sizeof *placings)
        fail(in, whole_key, "has more than %d entries", Mob_MAX + MOST_FIXTURES);
    int32_t width = in->map->chart.width;
    int32_t tiles = width * in->map->chart.height;
    for (void *entry = json_object_iter(entities); entry && !in->failed;
         entry = json_object_iter_next(entities, entry)) {
        const char *digits = json_object_iter_key(entry);
        char key[64];
        snprintf(key, sizeof key, "%s.%.24s", whole_key, digits);
        Placing placing = {strtol(digits, NULL, 10), kind_of(json_object_iter_value(entry))};
        if (!is_digits(digits) || placing.tile >= tiles)
            fail(in, key, "is no tile: their numbers go from 0 to %d", tiles - 1);
        if (!placing.kind || placing.kind == CHEST)
            fail(in, key, "must be the name of a mob, an item or a villager");
        placings[count++] = placing;
    }
    if (in->failed)
        return;
    qsort(placings, count, sizeof *placings, by_tile);
    for (size_t i = 0; i < count; i++) {
        Tile at = {(int32_t)placings[i].tile % width, (int32_t)placings[i].tile / width};
        if (is_mob(placings[i].kind))
            add_lair(in, whole_key, (Lair){placings[i].kind, {at, 1, 1}, true});
        else
            add_fixture(in, whole_key, (Fixture){placings[i].kind, at, 0});
    }
}

/* Only the page reads it, and can do without on a map that is too large for it. */
static void read_scenery(Reader *in, const json_t *row)
{
    ChartReply *chart = &in->map->chart;
    size_t width = (size_t)chart->width;
    size_t tiles = width * (size_t)chart->height;
    if (!json_is_string(row) || json_string_length(row) > width || in->index * width >= tiles)
        fail(in, "", "must be one of up to %d strings of up to %zu letters", chart->height, width);
    if (in->failed || tiles > sizeof chart->scenery.items)
        return;
    if (in->index == 0)
        memset(chart->scenery.items, ' ', tiles);
    chart->scenery.count = (uint32_t)tiles;
    memcpy(chart->scenery.items + in->index * width, json_string_value(row),
           json_string_length(row));
}

static void read_ground(Reader *in, const json_t *root)
{
    ChartReply *chart = &in->map->chart;
    chart->width = field(in, root, "width", 2, MOST_SIDE);
    chart->height = field(in, root, "height", 2, MOST_SIDE);
    if (chart->width * chart->height > MOST_TILES) {
        fail(in, "height", "times `width` is more than %d tiles", MOST_TILES);
        chart->height = 2;
    }
    chart->blocked.count = (uint32_t)(chart->width * chart->height + 7) / 8;
    for (int32_t x = 0; x < chart->width; x++)
        block(in->map, x);
    for (int32_t y = 0; y < chart->height; y++)
        block(in->map, y * chart->width);
    if (!json_object_get(root, "collisions"))
        fail(in, "collisions", "is missing: give the list of blocked tiles");
    read_list(in, root, "collisions", read_collision);
    read_list(in, root, "scenery", read_scenery);
}

static void read_map(Reader *in, const json_t *root)
{
    read_ground(in, root);
    read_list(in, root, "doors", read_door);
    read_list(in, root, "checkpoints", read_checkpoint);
    bool has_start = false;
    for (uint32_t i = 0; i < in->map->chart.checkpoints.count; i++)
        has_start |= in->map->chart.checkpoints.items[i].starts;
    if (!has_start)
        fail(in, "checkpoints", "needs a starting area: one with \"s\": 1");
    read_list(in, root, "roamingAreas", read_roaming_area);
    read_list(in, root, "chestAreas", read_chest_area);
    read_list(in, root, "staticChests", read_static_chest);
    read_static_entities(in, json_object_get(root, "staticEntities"));
}

static uint32_t mix(uint32_t hash, int32_t value)
{
    return (hash ^ (uint32_t)value) * 16777619U;
}

static uint32_t mix_tile(uint32_t hash, Tile tile)
{
    return mix(mix(hash, tile.x), tile.y);
}

static uint32_t mix_area(uint32_t hash, Area area)
{
    return mix(mix(mix_tile(hash, area.at), area.width), area.height);
}

/* Of what a world is built from, so that saving the file differently does not end one. */
static int32_t hash_of(const Map *map)
{
    const ChartReply *chart = &map->chart;
    uint32_t hash = mix(2166136261U, chart->width);
    for (uint32_t i = 0; i < chart->blocked.count; i++)
        hash = mix(hash, chart->blocked.items[i]);
    for (uint32_t i = 0; i < chart->doors.count; i++)
        hash = mix_tile(mix_tile(hash, chart->doors.items[i].at), chart->doors.items[i].to);
    for (int32_t i = 0; i < map->lair_count; i++)
        hash = mix_area(mix(hash, map->lairs[i].kind), map->lairs[i].area);
    for (int32_t i = 0; i < map->fixture_count; i++)
        hash = mix_tile(mix(hash, map->fixtures[i].kind), map->fixtures[i].at);
    for (int32_t i = 0; i < map->chest_count; i++)
        hash = mix_area(mix_tile(hash, map->chests[i].at), map->chests[i].guarded);
    return (int32_t)(hash & INT32_MAX);
}

void *parse_map(const char *name, const void *bytes, size_t size, rt_error *error)
{
    (void)name;
    const char *text = bytes ? bytes : quest_own_map;
    size = bytes ? size : strlen(text);
    size_t mark = size >= 3 && memcmp(text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
    json_error_t fault;
    json_t *root = json_loadb(text + mark, size - mark, JSON_REJECT_DUPLICATES, &fault);
    Reader in = {.map = calloc(1, sizeof(Map)), .error = error};
    if (!in.map)
        abort();
    if (!root)
        fail(&in, "", "is not JSON in UTF-8: line %d, column %d: %s", fault.line, fault.column,
             fault.text);
    else if (!json_is_object(root))
        fail(&in, "", "must be a JSON object, with `width`, `height` and `collisions`");
    else
        read_map(&in, root);
    json_decref(root);
    if (in.failed) {
        free(in.map);
        return NULL;
    }
    in.map->hash = hash_of(in.map);
    return in.map;
}
