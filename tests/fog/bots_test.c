/* Whole matches among bots, and the documents that describe one. */
#include "table.h"

#include <jansson.h>

enum { LONGEST_TICKS = 20 * 60 * TICK_HZ };

/* Bots play for the five, who are away. */
static rt_room *leave_to_bots(uint64_t seed, int32_t tempo)
{
    rt_room *room = open_lobby(seed);
    ((Options *)room->options)->tempo = tempo;
    RT_EACH_SEAT(seat, room)
        *loadout_of(room, seat) = random_loadout(room, rt_team(room, seat));
    start_match(room);
    RT_EACH_SEAT(seat, room)
        rt_room_apply(room, (rt_event){.kind = RT_EVENT_AWAY, .seat = seat});
    return room;
}

TEST(bots_finish_their_matches_with_escapes_and_eliminations)
{
    int32_t holds[Hold_COUNT] = {0};
    for (uint64_t seed = 0; seed < 4; seed++) {
        rt_room *room = leave_to_bots(seed, 2);
        while (!State_of(room)->verdict) {
            assert_true(rt_tick(room) < LONGEST_TICKS);
            run(room, TICK_HZ);
        }
        RT_EACH(Figure, figure, room)
            holds[figure->hold]++;
        close_room(room);
    }
    assert_int_equal(holds[Hold_escaped] + holds[Hold_lost], 16);
    assert_in_range(holds[Hold_lost], 2, 14);
}

/* ---- The documents ---- */

typedef struct Document {
    char name[80];
    rt_writer text;
    json_t *json;
} Document;

static Document documents[7];
static size_t document_count;

static void collect(void *context, rt_printing what, const char *text)
{
    (void)context;
    if (what == RT_PRINT_NAME) {
        require(document_count < RT_LENGTH(documents), "too many documents");
        RT_SET_TEXT(documents[document_count].name, text);
        document_count++;
        return;
    }
    rt_writer *out = &documents[document_count - 1].text;
    rt_write_bytes(out, "\"", what == RT_PRINT_TEXT);
    rt_write_bytes(out, text, strlen(text));
    rt_write_bytes(out, "\"", what == RT_PRINT_TEXT);
}

static void write_documents(rt_room *room)
{
    room->hooks.print = collect;
    rt_room_describe(room);
    for (Document *document = documents; document < documents + document_count; document++) {
        rt_bytes text = rt_written(&document->text);
        json_error_t error;
        document->json =
            json_loadb((const char *)text.data, text.size, JSON_REJECT_DUPLICATES, &error);
        require(document->json, "%s: %s", document->name, error.text);
    }
}

static void forget_documents(void)
{
    for (; document_count > 0; document_count--) {
        json_decref(documents[document_count - 1].json);
        free(documents[document_count - 1].text.data);
        documents[document_count - 1] = (Document){0};
    }
}

/* `path` is keys and indices, joined by dots. */
static json_t *value_at(size_t document, const char *path)
{
    char keys[80];
    RT_SET_TEXT(keys, path);
    json_t *value = documents[document].json;
    for (char *rest = keys, *key; (key = strsep(&rest, "."));)
        value = json_is_array(value) ? json_array_get(value, strtoul(key, NULL, 10))
                                     : json_object_get(value, key);
    require(value, "%s has no %s", documents[document].name, path);
    return value;
}

enum { SETUP, GAMEPLAY, PLAYER };

TEST(the_documents_have_their_names_and_fields)
{
    static const char *const fields[][32] = {
        [SETUP] = {"players.player_0.obsession",
                   "players.player_0.skin.item",
                   "players.player_4.character",
                   "players.player_4.item",
                   "players.player_4.addons.1",
                   "players.player_4.perks.3",
                   "players.player_4.offering",
                   "players.player_4.location.z",
                   "generators.6.r",
                   "basement.x",
                   "hooks.5.y",
                   "gates.1",
                   "totems.4",
                   "offerings.4",
                   "props.lockers.0",
                   "props.chests.0",
                   "props.crows.0",
                   "props.walls.0",
                   "props.mist",
                   "props.pallets.0",
                   "hatch.x",
                   "killer_items.0.location",
                   "content",
                   "map.plots.48"},
        [GAMEPLAY] = {"generators.generator_6.progress", "generators.generator_0.modifiers",
                      "hooks.hook_0.timer", "hooks.hook_0.progress", "totems.totem_4.status",
                      "pallets.pallet_0.status", "lockers.locker_0.modifiers", "walls.wall_0.timer",
                      "crows.crow_0.status", "gates.gate_1.progress", "chests.chest_0", "tick"},
        [PLAYER] = {"location.r", "action", "status", "stance"},
    };
    static const char *const kinds[] = {"setup",    "gameplay", "player_0", "player_1",
                                        "player_2", "player_3", "player_4"};
    rt_room *room = open_lobby(1);
    write_documents(room);
    assert_int_equal(document_count, 0);
    room->charter = (rt_charter){.id = 0x0123456789abcedf, .created_ms = 1578598078584};
    start_match(room);
    write_documents(room);
    for (size_t i = 0; i < RT_LENGTH(kinds); i++) {
        char name[80];
        snprintf(name, sizeof name, "1578598078584_0123456789abcedf.%s.json", kinds[i]);
        assert_string_equal(documents[i].name, name);
    }
    for (size_t document = 0; document < RT_LENGTH(fields); document++)
        for (const char *const *path = fields[document]; *path; path++)
            value_at(document, *path);
    assert_true(json_is_null(value_at(SETUP, "players.player_1.perks.0")));
    forget_documents();
    close_room(room);
}

TEST(the_documents_follow_the_match_and_the_setup_stays)
{
    rt_room *room = leave_to_bots(1, 4);
    write_documents(room);
    json_t *setup = json_incref(documents[SETUP].json);
    int32_t repairs = 0;
    for (int32_t i = 0; i < 30; i++) {
        forget_documents();
        run(room, 2 * TICK_HZ);
        write_documents(room);
        assert_true(json_equal(setup, documents[SETUP].json));
        const Figure *figure = figure_numbered(room, 1);
        assert_float_equal(json_number_value(value_at(PLAYER + 1, "location.x")), figure->x, 0.01);
        if (figure->deed != Deed_repair)
            continue;
        repairs++;
        assert_int_equal(json_integer_value(value_at(PLAYER + 1, "action")), 3);
        const char *target = json_string_value(value_at(PLAYER + 1, "target"));
        json_t *generator = json_object_get(value_at(GAMEPLAY, "generators"), target);
        assert_int_equal(json_integer_value(json_object_get(generator, "status")), 1);
    }
    assert_true(repairs > 0);
    json_decref(setup);
    forget_documents();
    close_room(room);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bots_finish_their_matches_with_escapes_and_eliminations),
        cmocka_unit_test(the_documents_have_their_names_and_fields),
        cmocka_unit_test(the_documents_follow_the_match_and_the_setup_stays),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
