/* Sends what a client sent to the original server, on the original map, at the recorded times. Ids
 * differ, so each recorded one is matched to ours by the kind and the place in its SPAWN. */
#include "world.h"

#include <stdio.h>

enum {
    SPAWN = 2,
    MOVE = 4,
    LOOT_MOVE = 5,
    HIT = 8,
    TELEPORT = 15,
    POPULATION = 17,
    LIST = 19,
    WHO
};
enum { RAT = 1221, POTION = 936, ARMOR = 937, LAST_HIT_MS = 3921 };
/* The recording starts when its world is about this far into a round of regeneration. */
enum { START_MS = 1340 };

static struct {
    int recorded, ours;
} ids[256];
static size_t id_count;

static int number_at(const json_t *array, size_t index)
{
    return (int)json_integer_value(json_array_get(array, index));
}

static int ours(int recorded)
{
    for (size_t i = 0; i < id_count; i++)
        if (ids[i].recorded == recorded)
            return ids[i].ours;
    return 0;
}

static void pair(int recorded, rt_id id)
{
    ids[id_count].recorded = recorded;
    ids[id_count++].ours = (int)id;
}

static bool is_paired(rt_id id)
{
    for (size_t i = 0; i < id_count; i++)
        if (ids[i].ours == (int)id)
            return true;
    return false;
}

/* Appends each message of a frame as {"batched": ..., "message": ...}. */
static void unbatch(json_t *messages, json_t *frame)
{
    bool is_batch = json_is_array(json_array_get(frame, 0));
    for (size_t i = 0; i < (is_batch ? json_array_size(frame) : 1); i++)
        json_array_append_new(messages, json_pack("{sbsO}", "batched", is_batch, "message",
                                                  is_batch ? json_array_get(frame, i) : frame));
}

static json_t *message_at(const json_t *messages, size_t index)
{
    return json_object_get(json_array_get(messages, index), "message");
}

/* Gives the client's lines, and appends the server's messages after its `go`. */
static json_t *read_transcript(json_t *answers)
{
    char *text = shared_file("browserquest-transcript.jsonl");
    json_t *script = json_array();
    for (char *row = strtok(text, "\n"); row; row = strtok(NULL, "\n")) {
        json_t *line = json_loads(row, 0, NULL);
        json_t *frame = json_loads(json_string_value(json_object_get(line, "text")), 0, NULL);
        if (strcmp(json_string_value(json_object_get(line, "dir")), "c2s") == 0)
            json_array_append_new(script, json_pack("[OO]", json_object_get(line, "ms"), frame));
        else if (frame)
            unbatch(answers, frame);
        json_decref(frame);
        json_decref(line);
    }
    free(text);
    return script;
}

static void pair_spawn(const json_t *spawn, bool is_staged)
{
    int recorded = number_at(spawn, 1);
    int kind = number_at(spawn, 2);
    Tile at = {number_at(spawn, 3), number_at(spawn, 4)};
    if (!is_mob(kind) && !ours(recorded) && recorded != ARMOR)
        pair(recorded, (rt_id)id_at(at.x, at.y));
    RT_EACH(Mob, mob, room)
        if (!ours(recorded) && mob->kind == kind && !is_paired(mob->id) &&
            is_inside(map_of(room)->lairs[mob->lair].area, at)) {
            pair(recorded, mob->id);
            if (is_staged)
                mob->at = mob->goal = mob->home = at;
        }
}

/* The rat lasts four blows, and then leaves a fire potion. */
static void stage_blow(bool is_last)
{
    Mob *rat = Mob_get(room, (rt_id)ours(RAT));
    const Breed *breed = breed_of(rat->kind);
    rat->hp = is_last ? 1 : rat->max_hp;
    for (uint64_t luck = 1; is_last; luck++) {
        room->random = luck;
        roll_damage(room, 1, 1);
        is_last = drop_for(breed, rt_random_int(room, 0, drop_rolls(breed) - 1)) != FIRE_POTION;
        room->random = luck;
    }
}

static void send_line(foreigner *who, json_t *message)
{
    RT_EACH(Thing, thing, room)
        if (!thing->lasts && !is_paired(thing->id))
            pair(thing->kind == FIRE_POTION ? POTION : ARMOR, thing->id);
    int type = number_at(message, 0);
    bool has_tile = type == MOVE || type == LOOT_MOVE || type == TELEPORT;
    json_t *copy = json_copy(message);
    for (size_t i = has_tile ? 3 : 1; i < json_array_size(message); i++)
        if (ours(number_at(message, i)))
            json_array_set_new(copy, i, json_integer(ours(number_at(message, i))));
    char *text = json_dumps(copy, JSON_COMPACT);
    tell(who, "%s", text);
    free(text);
    json_decref(copy);
}

/* `is_staged` also puts the hero and the mobs where the recording found them. */
static foreigner *follow(const json_t *script, const json_t *answers, bool is_staged)
{
    foreigner *who = dial();
    id_count = 0;
    for (size_t i = 0; i < json_array_size(answers); i++)
        if (number_at(message_at(answers, i), 0) == SPAWN)
            pair_spawn(message_at(answers, i), is_staged);
    if (is_staged)
        Hero_of(room, 0)->checkpoint = 2;
    run(START_MS - (uint32_t)rt_time_ms(room));
    int now_ms = 0;
    for (size_t i = 0; i < json_array_size(script); i++) {
        int ms = number_at(json_array_get(script, i), 0);
        json_t *message = json_array_get(json_array_get(script, i), 1);
        /* The script sent WHO as its LIST came, whenever that was. */
        int wait_ms = number_at(message, 0) == WHO ? SOON_MS : rt_max_int(ms - now_ms, 0);
        run((uint32_t)wait_ms);
        now_ms += wait_ms;
        if (number_at(message, 0) == HIT)
            stage_blow(ms == LAST_HIT_MS);
        send_line(who, message);
    }
    run(SOON_MS);
    return who;
}

static bool holds(const json_t *list, int id)
{
    for (size_t i = 1; i < json_array_size(list); i++)
        if (number_at(list, i) == id)
            return true;
    return false;
}

static bool is_alike(const json_t *got, const json_t *recorded)
{
    int type = number_at(recorded, 0);
    bool alike = number_at(got, 0) == type && json_array_size(got) == json_array_size(recorded);
    for (size_t i = 1; alike && i < json_array_size(got); i++) {
        /* The original's total was null, which is one of its faults. */
        json_type wanted = type == POPULATION ? JSON_INTEGER : json_array_get(recorded, i)->type;
        alike = json_array_get(got, i)->type == wanted;
        if (type == LIST)
            alike &= holds(got, ours(number_at(recorded, i)));
        if (type == SPAWN && i <= 4)
            alike &= number_at(got, i) ==
                     (i == 1 ? ours(number_at(recorded, 1)) : number_at(recorded, i));
    }
    return alike;
}

TEST(the_same_luck_gives_the_same_messages_in_the_same_order)
{
    char *map = shared_file("browserquest-world.json");
    json_t *answers = json_array();
    json_t *script = read_transcript(answers);
    open_world(map, 1);
    const foreigner *who = follow(script, answers, true);
    json_t *got = json_array();
    for (size_t i = 0; i < json_array_size(who->frames); i++)
        unbatch(got, json_array_get(who->frames, i));
    for (size_t i = 0; i < json_array_size(answers) && i < json_array_size(got); i++) {
        require(is_alike(message_at(got, i), message_at(answers, i)),
                "message %zu is %s, not like %s", i, json_dumps(message_at(got, i), 0),
                json_dumps(message_at(answers, i), 0));
        assert_ptr_equal(json_object_get(json_array_get(got, i), "batched"),
                         json_object_get(json_array_get(answers, i), "batched"));
    }
    assert_int_equal(json_array_size(got), json_array_size(answers));
    assert_true(json_array_size(got) > 70);
    json_decref(got);
    json_decref(script);
    json_decref(answers);
    free(map);
}

TEST(the_script_is_believed_wherever_it_starts)
{
    char *map = shared_file("browserquest-world.json");
    json_t *answers = json_array();
    json_t *script = read_transcript(answers);
    for (uint64_t seed = 1; seed <= 60; seed++) {
        open_world(map, seed);
        const Hero *hero = hero_of(follow(script, answers, false));
        require(hero->checkpoint == 3 && hero->kills == 1 && hero->fiery && hero->armor == LEATHER,
                "seed %d: checkpoint %d, kills %d, fiery %d, armor %d", (int)seed, hero->checkpoint,
                hero->kills, hero->fiery, hero->armor);
    }
    json_decref(script);
    json_decref(answers);
    free(map);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORLD_TEST(the_same_luck_gives_the_same_messages_in_the_same_order),
        WORLD_TEST(the_script_is_believed_wherever_it_starts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
