#include "world.h"

#include <roomtick/arrays.h>
#include <stdio.h>

enum { MOST_FOREIGNERS = 256 };

extern const rt_game rt_this_game;
extern const rt_arrays_adapter rt_this_arrays_adapter;

/* (8, 8) is a rock, and four more wall in the flask at (20, 5). */
const char meadow[] =
    "{\"width\":200,\"height\":100,\"collisions\":[1608,1019,1021,820,1220],"
    "\"doors\":[{\"x\":5,\"y\":10,\"tx\":150,\"ty\":50},{\"x\":150,\"y\":51,\"tx\":5,\"ty\":11},"
    "{\"x\":6,\"y\":10,\"tx\":150,\"ty\":90},{\"x\":7,\"y\":10,\"tx\":100,\"ty\":90}],"
    "\"checkpoints\":[{\"id\":1,\"x\":5,\"y\":5,\"w\":1,\"h\":1,\"s\":1},"
    "{\"id\":2,\"x\":10,\"y\":2,\"w\":1,\"h\":1},{\"id\":3,\"x\":100,\"y\":70,\"w\":2,\"h\":2}],"
    "\"roamingAreas\":[{\"x\":180,\"y\":5,\"width\":3,\"height\":3,\"type\":\"bat\",\"nb\":1}],"
    "\"chestAreas\":[{\"x\":100,\"y\":30,\"w\":3,\"h\":1,\"i\":[26],\"tx\":101,\"ty\":28}],"
    "\"staticChests\":[{\"x\":7,\"y\":3,\"i\":[22]},{\"x\":50,\"y\":3,\"i\":[26]}],"
    "\"staticEntities\":{\"1012\":\"rat\",\"4040\":\"goblin\",\"6100\":\"rat\",\"6102\":\"rat\","
    "\"603\":\"sword2\",\"604\":\"firepotion\",\"605\":\"burger\",\"606\":\"sword1\","
    "\"1402\":\"king\",\"1020\":\"flask\",\"1050\":\"axe\",\"18190\":\"boss\"}}";
const Tile rat_home = {12, 5}, goblin_home = {40, 20};

rt_sim *sim;
rt_arrays *arrays;
rt_room *room;

static rt_schema *schema;
static rt_dialect_stats stats;
static foreigner foreigners[MOST_FOREIGNERS];
static int foreigner_count;

static bool receive(void *context, int socket, rt_bytes text)
{
    (void)context;
    const char *letters = (const char *)text.data;
    json_t *frame = letters[0] == '[' ? json_loadb(letters, text.size, 0, NULL)
                                      : json_stringn(letters, text.size);
    require(frame, "not JSON: %.*s", (int)text.size, letters);
    json_array_append_new(foreigners[socket].frames, frame);
    if (json_integer_value(json_array_get(frame, 0)) == 1)
        foreigners[socket].id = (int)json_integer_value(json_array_get(frame, 1));
    return !foreigners[socket].is_stalled;
}

static void note_close(void *context, int socket)
{
    (void)context;
    foreigners[socket].guest = NULL;
}

static void add_game(int edition, const char *map)
{
    static rt_asset_file files[2][2];
    static rt_game games[2];
    files[edition][0] = (rt_asset_file){map ? "map" : NULL, map, map ? strlen(map) : 0};
    games[edition] = rt_this_game;
    games[edition].assets = files[edition];
    rt_error error;
    require(rt_sim_add_game(sim, &games[edition], &error) == RT_OK, "%s", error.text);
}

void open_world(const char *map, uint64_t seed)
{
    close_world(NULL);
    sim = rt_sim_create(&(rt_sim_desc){.seed = seed});
    add_game(0, map);
    rt_error error;
    schema = rt_schema_parse(rt_bytes_of_text(QUEST_SCHEMA), "quest", &error);
    rt_dialect_desc desc = {schema, &rt_this_arrays_adapter, rt_sim_client_source(sim), &stats, 0};
    arrays = rt_arrays_create(&desc, &(rt_arrays_io){NULL, receive, note_close}, &error);
    require(arrays, "%s", error.text);
}

void change_map(const char *map)
{
    add_game(1, map);
    rt_sim_reload(sim, "quest");
}

int close_world(void **state)
{
    (void)state;
    if (!sim)
        return 0;
    rt_arrays_destroy(arrays);
    rt_sim_destroy(sim);
    rt_schema_destroy(schema);
    while (foreigner_count > 0)
        json_decref(foreigners[--foreigner_count].frames);
    sim = NULL;
    room = NULL;
    return 0;
}

void run(uint32_t ms)
{
    for (uint32_t step = 0; step < ms; step += 10) {
        rt_sim_run(sim, 1000 * RT_MIN(ms - step, 10));
        rt_arrays_run(arrays);
    }
    room = NULL;
    for (uint32_t i = 0; !room && i < sim->clients.count; i++)
        if (sim->clients.items[i]->client)
            room = rt_sim_room(sim, rt_client_room(sim->clients.items[i]->client));
}

char *shared_file(const char *name)
{
    char path[128];
    snprintf(path, sizeof path, "../shared/systems/%s", name);
    FILE *file = fopen(path, "rb");
    if (!file) {
        print_message("skipped, since there is no %s\n", path);
        skip();
        abort();
    }
    enum { MOST_BYTES = 1 << 20 };
    char *text = rt_allocate(1, MOST_BYTES);
    size_t size = fread(text, 1, MOST_BYTES - 1, file);
    fclose(file);
    assert_in_range(size, 1, MOST_BYTES - 2);
    return text;
}

foreigner *dial(void)
{
    require(foreigner_count < MOST_FOREIGNERS, "too many clients");
    foreigner *who = &foreigners[foreigner_count];
    *who = (foreigner){.frames = json_array()};
    who->guest = rt_arrays_opened(arrays, foreigner_count++, RT_THIS_MACHINE);
    for (int wait = 0; wait < 50 && json_array_size(who->frames) == 0; wait++)
        run(10);
    expect(who, "\"go\"");
    return who;
}

foreigner *arrive(void)
{
    foreigner *who = dial();
    say(who, "[0,\"Ada\",21,60]");
    const char *list = strstr(heard(who, false), "[19,");
    require(list, "no LIST came");
    say(who, "[20,%s", list + 4);
    clear_frames();
    return who;
}

void hang_up(foreigner *who)
{
    rt_arrays_closed(who->guest);
    who->guest = NULL;
    run(SOON_MS);
}

#define FORMAT(text, format)                         \
    char text[8192];                                 \
    va_list arguments;                               \
    va_start(arguments, format);                     \
    vsnprintf(text, sizeof text, format, arguments); \
    va_end(arguments)

void tell(foreigner *who, const char *format, ...)
{
    FORMAT(text, format);
    require(who->guest, "closed before %s", text);
    rt_arrays_text(who->guest, rt_bytes_of_text(text), true);
}

void clear_frames(void)
{
    for (int i = 0; i < foreigner_count; i++)
        json_array_clear(foreigners[i].frames);
}

const char *heard(foreigner *who, bool all)
{
    static char text[1 << 16];
    size_t size = 0;
    for (size_t i = 0; i < json_array_size(who->frames); i++) {
        const json_t *frame = json_array_get(who->frames, i);
        bool is_batch = json_is_array(json_array_get(frame, 0));
        for (size_t k = 0; k < (is_batch ? json_array_size(frame) : 1); k++) {
            const json_t *message = is_batch ? json_array_get(frame, k) : frame;
            json_int_t type = json_integer_value(json_array_get(message, 0));
            if (!all && (type == 17 || (type == 10 && json_array_size(message) == 3)))
                continue;
            size += json_dumpb(message, text + size, sizeof text - size,
                               JSON_COMPACT | JSON_ENCODE_ANY);
            require(size < sizeof text, "too much was heard");
            text[size++] = ' ';
        }
    }
    text[size ? size - 1 : 0] = '\0';
    json_array_clear(who->frames);
    return text;
}

bool matches(const char *pattern, const char *text)
{
    for (; *pattern; pattern++) {
        size_t size =
            *pattern == '#' && *text != '#' ? strspn(text, "-0123456789") : *pattern == *text;
        if (size == 0)
            return false;
        text += size;
    }
    return *text == '\0';
}

void expect(foreigner *who, const char *format, ...)
{
    FORMAT(pattern, format);
    const char *text = heard(who, false);
    require(matches(pattern, text), "expected: %s\nbut heard: %s", pattern, text);
}

int count_heard(foreigner *who, const char *format, ...)
{
    FORMAT(part, format);
    int count = 0;
    for (const char *text = heard(who, false); (text = strstr(text, part)); text++)
        count++;
    return count;
}

Hero *hero_of(const foreigner *who)
{
    Hero *hero = Hero_get(room, (rt_id)who->id);
    require(hero, "no hero has the id %d", who->id);
    return hero;
}

Mob *mob_from(Tile home)
{
    Mob *mob = rt_next(room, Mob_TYPE, NULL);
    while (mob && steps_between(mob->home, home) > 0)
        mob = rt_next(room, Mob_TYPE, mob);
    require(mob, "no mob lives at (%d, %d)", home.x, home.y);
    return mob;
}

Thing *thing_at(Tile at)
{
    RT_EACH(Thing, thing, room)
        if (!thing->taken && steps_between(thing->at, at) == 0)
            return thing;
    return NULL;
}

int id_at(int32_t x, int32_t y)
{
    const Thing *thing = thing_at((Tile){x, y});
    require(thing, "nothing lies at (%d, %d)", x, y);
    return (int)thing->id;
}

void put(Hero *hero, Tile at)
{
    stand_at(hero, at);
    hero->credit = MOST_STEPS;
    look_around(room, hero, false);
    run(SOON_MS);
    clear_frames();
}

void assert_at(Tile at, int32_t x, int32_t y)
{
    require(at.x == x && at.y == y, "at (%d, %d), not (%d, %d)", at.x, at.y, x, y);
}
