/* Map files, and ways over them. */
#include "world.h"

#include <stdio.h>

static rt_error error;

static Map *parse(const char *text)
{
    return parse_map("map", text, text ? strlen(text) : 0, &error);
}

static Map *parse_well(const char *text)
{
    Map *map = parse(text);
    require(map, "%s", error.text);
    return map;
}

/* The test map, with one key's value replaced, or removed for NULL. */
static char *meadow_with(const char *key, const char *value)
{
    json_t *root = json_loads(meadow, 0, NULL);
    if (value)
        json_object_set_new(root, key, json_loads(value, JSON_DECODE_ANY, NULL));
    else
        json_object_del(root, key);
    char *text = json_dumps(root, 0);
    json_decref(root);
    return text;
}

static void assert_refused(const char *key, const char *value, const char *words)
{
    char *text = meadow_with(key, value);
    assert_null(parse(text));
    assert_contains(error.text, words);
    free(text);
}

TEST(a_broken_map_is_refused_with_the_key_at_fault)
{
    static const char *const cases[][3] = {
        {"width", NULL, "`width` is missing"},
        {"width", "1025", "`width` must be a whole number from 2 to 1024"},
        {"height", "99.5", "`height` must be"},
        {"height", "null", "`height` must be"},
        {"collisions", NULL, "`collisions` is missing"},
        {"collisions", "{}", "`collisions` must be a list"},
        {"collisions", "[1,20000]", "`collisions[1]` must be a whole number from 0 to 19999"},
        {"collisions", "[1005]", "`checkpoints[0]` covers no tile"},
        {"collisions", "[10150]", "`doors[0].tx` and `ty` lead to a blocked tile"},
        {"doors", "[7]", "`doors[0]` must be an object"},
        {"doors", "[{\"x\":1,\"y\":1,\"tx\":2}]", "`doors[0].ty` is missing"},
        {"checkpoints", "[]", "`checkpoints` needs a starting area"},
        {"checkpoints", "[{\"id\":1,\"x\":1,\"y\":1,\"w\":0,\"h\":1}]", "`checkpoints[0].w`"},
        {"checkpoints",
         "[{\"id\":1,\"x\":1,\"y\":1,\"w\":1,\"h\":1},{\"id\":1,\"x\":2,\"y\":1,\"w\":1,\"h\":1}]",
         "`checkpoints[1].id` is 1, as is an earlier"},
        {"roamingAreas", "[{\"x\":1,\"y\":1,\"width\":1,\"height\":1,\"type\":\"cake\",\"nb\":1}]",
         "`roamingAreas[0].type` must be the name of a mob"},
        {"roamingAreas", "[{\"x\":1,\"y\":1,\"width\":1,\"height\":1,\"type\":\"rat\",\"nb\":512}]",
         "makes too many mobs"},
        {"chestAreas", "[{\"x\":1,\"y\":1,\"w\":1,\"h\":1,\"tx\":1,\"ty\":1,\"i\":[]}]",
         "`chestAreas[0].i` must be a list"},
        {"staticChests", "[{\"x\":1,\"y\":1,\"i\":[37]}]", "`staticChests[0].i` holds 37"},
        {"staticEntities", "[]", "`staticEntities` must be an object"},
        {"staticEntities", "{\"20000\":\"rat\"}", "`staticEntities.20000` is no tile"},
        {"staticEntities", "{\"\\u001b[2J\":\"rat\"}", "`staticEntities.?[2J` is no tile"},
        {"staticEntities", "{\"5\":\"dragon\"}", "`staticEntities.5` must be the name"},
        {"scenery", "[\"mm\",3]", "`scenery[1]` must be"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        assert_refused(cases[i][0], cases[i][1], cases[i][2]);
    assert_null(parse(""));
    assert_contains(error.text, "the file is not JSON");
    assert_null(parse("[]"));
    assert_contains(error.text, "the file must be a JSON object");
    assert_null(parse("{\"width\":1024,\"height\":1024}"));
    assert_contains(error.text, "`height` times `width` is more than 262144");
}

TEST(each_list_has_its_limit)
{
    static const struct {
        const char *key;
        int most;
    } lists[] = {{"doors", MOST_DOORS},
                 {"checkpoints", MOST_CHECKPOINTS},
                 {"chestAreas", MOST_CHEST_AREAS},
                 {"staticChests", MOST_FIXTURES}};
    for (size_t i = 0; i < sizeof lists / sizeof *lists; i++) {
        json_t *list = json_array();
        for (int id = 0; id <= lists[i].most; id++)
            json_array_append_new(list, json_pack("{sisisisisisisis[i]}", "id", id, "x", 1, "y", 1,
                                                  "w", 1, "h", 1, "tx", 1, "ty", 1, "i", FLASK));
        char *value = json_dumps(list, 0);
        char words[64];
        snprintf(words, sizeof words, "`%s[%d]` ", lists[i].key, lists[i].most);
        assert_refused(lists[i].key, value, words);
        assert_contains(error.text, "a map has at most");
        free(value);
        json_decref(list);
    }
}

TEST(a_map_means_the_same_however_it_is_saved)
{
    Map *clean = parse_well(meadow);
    char marked[2048];
    snprintf(marked, sizeof marked, "\xef\xbb\xbf\r\n\t%s\r\n\r\n", meadow);
    char *quoted = meadow_with("width", "\"200\"");
    char *pointed = meadow_with("width", "200.0");
    char *shouted = meadow_with("tilesize", "16");
    *strstr(shouted, "goblin") = 'G';
    json_t *root = json_loads(meadow, 0, NULL);
    char *sorted = json_dumps(root, JSON_SORT_KEYS | JSON_INDENT(2));
    const char *const texts[] = {marked, quoted, pointed, shouted, sorted};
    for (size_t i = 0; i < sizeof texts / sizeof *texts; i++) {
        Map *map = parse_well(texts[i]);
        assert_int_equal(map->hash, clean->hash);
        free(map);
    }
    json_decref(root);
    free(sorted);
    free(quoted);
    free(pointed);
    free(shouted);
    free(clean);
}

TEST(the_original_map_has_all_its_parts)
{
    char *text = shared_file("browserquest-world.json");
    Map *map = parse_well(text);
    assert_int_equal(map->lair_count, 52 + 187);
    assert_int_equal(map->fixture_count, 13 + 23 + 23);
    assert_int_equal(map->chest_area_count, 8);
    assert_int_equal(map->chart.doors.count, 84);
    assert_int_equal(map->chart.checkpoints.count, 24);
    assert_int_equal(map->lairs[0].area.width, 14);
    free(map);
    free(text);
}

/* Steps from `from` to each tile, or -1, by the plainest search. */
static void flood(const Map *map, Tile from, int32_t *steps)
{
    static Tile queue[MOST_TILES];
    int32_t width = map->chart.width;
    memset(steps, 0xff, MOST_TILES * sizeof *steps);
    steps[from.y * width + from.x] = 0;
    queue[0] = from;
    for (int32_t head = 0, tail = 1; head < tail; head++) {
        Tile at = queue[head];
        const Tile sides[] = {
            {at.x + 1, at.y}, {at.x - 1, at.y}, {at.x, at.y + 1}, {at.x, at.y - 1}};
        for (int i = 0; i < 4; i++)
            if (is_free(map, sides[i]) && steps[sides[i].y * width + sides[i].x] < 0) {
                steps[sides[i].y * width + sides[i].x] = steps[at.y * width + at.x] + 1;
                queue[tail++] = sides[i];
            }
    }
}

TEST(a_way_is_a_shortest_one_and_keeps_off_blocked_tiles)
{
    static int32_t steps[MOST_TILES];
    open_world(NULL, 1);
    dial();
    const Map *map = map_of(room);
    Area everywhere = {{0, 0}, map->chart.width, map->chart.height};
    int found = 0;
    for (int i = 0; i < 300; i++) {
        Tile at = random_tile(room, everywhere);
        Tile to = random_tile(room, everywhere);
        flood(map, at, steps);
        Route route = {0};
        Way way = find_way(map, at, to, 0, LONG_SEARCH, &route);
        assert_int_equal(way.steps, steps[to.y * map->chart.width + to.x]);
        while (has_steps(&route)) {
            take_step(room, &route, &at, STEP_MS);
            assert_int_equal(steps[at.y * map->chart.width + at.x], route.done);
        }
        if (way.steps >= 0 && way.steps <= MOST_STEPS)
            assert_at(at, to.x, to.y);
        found += way.steps > 0;
    }
    assert_true(found > 100);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORLD_TEST(a_broken_map_is_refused_with_the_key_at_fault),
        WORLD_TEST(each_list_has_its_limit),
        WORLD_TEST(a_map_means_the_same_however_it_is_saved),
        WORLD_TEST(the_original_map_has_all_its_parts),
        WORLD_TEST(a_way_is_a_shortest_one_and_keeps_off_blocked_tiles),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
