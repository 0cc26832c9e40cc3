/* Whatever happens in a room, each mirror holds what its seat may see, and nothing else. */
#include "sync/mutate.h"
#include "sync/stage.h"

#define TYPES                                                                        \
    "seats 1..5\nspectators 1\nteams 2\n"                                            \
    "enum Suit { clubs, hearts, spades }\n"                                          \
    "struct Point { x, y: float -3..3 step 0.1 }\n"                                  \
    "struct Pack { label: text max 3; at: Point; ranks: list max 4 of int -2..2 }\n" \
    "entity Crate max 70 {  load: int 0..999; note: text max 9 team }\n"

#define EVERY_TYPE                                                                   \
    "on: bool; wide: int -2147483648..2147483647; suit: Suit; exact: float\n"        \
    "part: float 0..1 step 1/8; turn: angle bits 3; crate: ref Crate\n"              \
    "name: text max 12; raw: bytes max 300; pack: Pack; packs: list max 5 of Pack\n" \
    "rows: list max 3 of list max 40 of bool; stock: map max 6 of Suit to Pack\n"    \
    "scores: map max 20 of text max 2 to int 0..9; links: map max 4 of ref Crate to bytes max 3\n"

#define PRIVATE_FIELDS "hand: list max 70 of Suit owner; plan: Pack team; luck: float server\n"

static const char ticking[] =
    "game every\ntick 8\nview radius 20\n" TYPES "state { " EVERY_TYPE
    "wind: angle bits 20 smooth; seed: int 0..99 server }\n"
    "entity Hero max 6 { " EVERY_TYPE PRIVATE_FIELDS
    "at: Point smooth; aim: angle bits 2 smooth owner; far: float -65536..65536 step 1/64 smooth "
    "}\n"
    "entity Mite max 12 near x, y priority 2 { x, y: float 0..50 step 1/16 smooth\n"
    "spin: angle bits 8 smooth team\n" PRIVATE_FIELDS "}\n";

static const char tickless[] =
    "game every\ntick none\nview zones 10 by 10\n" TYPES "state { " EVERY_TYPE "}\n"
    "entity Hero max 6 { " EVERY_TYPE PRIVATE_FIELDS "}\n"
    "entity Mite max 12 near x, y { x, y: int 0..40\n" PRIVATE_FIELDS "}\n";

enum { MITE = 2, TICKS_PER_MANNER = 13, TICKS = 200 };

/* ---- A room in which anything may happen ---- */

static uint64_t manner_of(const rt_room *room, rt_id id)
{
    return rt_mix(id | (uint64_t)((room->tick + id) / TICKS_PER_MANNER) << 32);
}

static bool is_resting(const rt_room *room, rt_id id)
{
    return manner_of(room, id) % 3 == 0;
}

typedef struct chaos {
    uint64_t random;
    /* With an observer, what it may not see is drawn from `secret`, and stays hidden. */
    rt_seat observer;
    uint64_t secret;
} chaos;

static chaos *running;

static uint32_t draw(uint32_t limit)
{
    return rt_random_below(&running->random, limit);
}

/* A third of the unowned mites stay in the fog. */
static bool sees_mite(rt_room *room, rt_seat seat, const void *entity)
{
    (void)room, (void)seat;
    return ((const rt_entity *)entity)->owner != RT_NO_SEAT || rt_mix(*(const rt_id *)entity) % 3;
}

/* Unowned mites stay in the fog, or too far from the owned ones, from which seats look. */
static void keep_apart(rt_room *room, rt_entity *mite)
{
    float *x = (float *)(mite + 1);
    if (mite->owner != RT_NO_SEAT)
        *x = rt_clamp(*x, 0, 20);
    else if (sees_mite(room, 0, mite))
        *x = rt_clamp(*x, 45, 50);
}

static void change_value(rt_room *room, const rt_type *record, void *value, rt_id id)
{
    bool observed = running->observer != RT_NO_SEAT;
    bool is_mite = record == room->pools[MITE].type->record;
    bool unseen = is_mite && ((rt_entity *)value)->owner == RT_NO_SEAT;
    for (uint32_t i = 0; i < record->leaf_count; i++) {
        const rt_leaf *leaf = &record->leaves[i];
        if (record->fields[leaf->field].built_in || (leaf->smooth && is_resting(room, id)))
            continue;
        bool hidden = observed && (unseen || !may_see_leaf(room, running->observer, value, leaf));
        uint64_t *random = hidden ? &running->secret : &running->random;
        void *field = rt_at(value, leaf->offset);
        if (leaf->smooth)
            drift(leaf->type, field, (hidden ? *random : 0) + manner_of(room, id) + i, room->tick);
        if (one_in(random, leaf->smooth ? 60 : rt_is_scalar(leaf->type) ? 12 : 4))
            mutate(leaf->type, field, random);
    }
    if (observed && is_mite)
        keep_apart(room, value);
}

static void change_entity(rt_room *room, const rt_type *record, rt_entity *entity)
{
    change_value(room, record, entity, entity->id);
    uint32_t choice = draw(60);
    if (choice == 0)
        rt_despawn(room, entity);
    if (choice == 1)
        rt_teleport(room, entity);
    if (choice == 2 && running->observer == RT_NO_SEAT)
        entity->owner = (rt_seat)draw(6) - 1;
    if (choice == 3 && running->observer == RT_NO_SEAT)
        entity->team = (int32_t)draw(3) - 1;
}

static void change_everything(rt_room *room)
{
    change_value(room, room->schema->state, room->state, 0);
    for (uint32_t type = 0; type < room->schema->entities.count; type++) {
        for (rt_entity *entity = NULL; (entity = rt_next(room, type, entity));)
            change_entity(room, room->pools[type].type->record, entity);
        /* A full pool makes the next spawn take the slot that has just been freed. */
        for (uint32_t left = draw(4); left > 0; left--) {
            rt_entity *entity = rt_spawn(room, type, RT_MAX((rt_seat)draw(8) - 3, RT_NO_SEAT));
            if (entity)
                change_value(room, room->pools[type].type->record, entity, entity->id);
        }
    }
}

static stage *open_chaos(const char *schema)
{
    static const struct {
        rt_room_rules room;
        rt_entity_rules entities[3];
    } rules = {{.tick = change_everything}, {[MITE] = {.sees = sees_mite}}};
    stage *on = stage_open(schema, &rules);
    admit(on->room, "first", false);
    return on;
}

static void change_seats(stage *on)
{
    rt_seat seat = (rt_seat)draw(6);
    uint32_t choice = draw(40);
    if (choice < 5)
        admit(on->room, "late", choice == 0);
    if (choice == 5 && seat > 0)
        happen(on->room, RT_EVENT_LEAVE, seat, RT_REASON_LEFT);
    if (choice == 6)
        rt_set_team(on->room, seat, (int32_t)draw(3) - 1);
    if (choice == 7)
        rt_viewer_reset(&on->snapshot, &on->watchers[seat].viewer);
}

static void change_network(watcher *person)
{
    uint32_t choice = draw(40);
    person->skips = person->skips ? choice >= 15 : choice < 2;
    if (choice == 38 || choice == 39)
        person->budget_bytes = 1U << draw(10);
    if (choice >= 32 && choice < 38)
        person->budget_bytes = NO_BUDGET;
}

/* What a frame has besides its head, its layers' flags and its hash. */
static uint64_t layer_bits(const stage *on, const rt_writer *frame)
{
    if (frame->bits == 0)
        return 0;
    rt_reader in = rt_reader_of(rt_written(frame));
    bool is_hashed = rt_frame_read_head(&in, 0).hashed;
    return frame->bits - in.at_bit - on->encoder.shape.layers.count - (is_hashed ? 32 : 0);
}

static void check_meter(const stage *on, uint64_t sent_bits)
{
    for (uint32_t index = 0; index < on->encoder.shape.layers.count; index++) {
        uint32_t leaves = on->encoder.shape.layers.items[index].leaf_count;
        uint64_t field_bits = 0;
        for (uint32_t leaf = 0; leaf < leaves; leaf++)
            field_bits += rt_meter_bits(on->snapshot.meter, index, leaf);
        assert_true(field_bits <= rt_meter_bits(on->snapshot.meter, index, leaves));
        sent_bits -= rt_meter_bits(on->snapshot.meter, index, leaves);
    }
    assert_int_equal(sent_bits, 0);
}

static void play_chaos(const char *schema, uint64_t seed)
{
    running = &(chaos){seed, RT_NO_SEAT, 0};
    stage *on = open_chaos(schema);
    rt_room *room = on->room;
    uint64_t sent_bits = 0;
    if (seed % 2)
        on->snapshot.meter = rt_meter_create(&on->encoder.shape);
    for (int tick = 0; tick < TICKS; tick++) {
        change_seats(on);
        if (room->schema->tick_hz == 0) {
            if (draw(3))
                change_everything(room);
            happen(room, rt_is_away(room, 0) ? RT_EVENT_BACK : RT_EVENT_AWAY, 0, 0);
        }
        stage_step(on);
        for (rt_seat seat = 0; seat < (rt_seat)rt_all_seats(room->schema); seat++) {
            watcher *person = &on->watchers[seat];
            if (person->serial && !person->skips)
                check_mirror(on, seat, person->budget_bytes == NO_BUDGET || !room->schema->tick_hz,
                             is_resting);
            sent_bits += layer_bits(on, &person->frame);
            change_network(person);
        }
    }
    if (on->snapshot.meter)
        check_meter(on, sent_bits);
    assert_true(on->watchers[0].verified_frames >= 3);
    stage_close(on);
}

TEST(each_mirror_holds_what_its_seat_may_see)
{
    for (uint64_t seed = 1; seed <= 16; seed++)
        play_chaos(ticking, seed);
}

TEST(each_mirror_holds_what_its_seat_may_see_without_a_tick)
{
    for (uint64_t seed = 1; seed <= 6; seed++)
        play_chaos(tickless, seed);
}

static bool same_frame(const stage *a, const stage *b, rt_seat seat)
{
    size_t size = frame_bytes(a, seat);
    return size == frame_bytes(b, seat) &&
           (!size || memcmp(a->watchers[seat].frame.data, b->watchers[seat].frame.data, size) == 0);
}

/* Two rooms differ in every owner's, team's and server's field that seat 0 may not see, and in all
 * the fields of entities that are too far from it or in the fog. */
static void play_twins(uint64_t seed, uint32_t budget_bytes)
{
    chaos twins[2] = {{seed, 0, 100 + seed}, {seed, 0, 200 + seed}};
    stage *stages[2];
    for (int i = 0; i < 2; i++) {
        stages[i] = open_chaos(ticking);
        for (int others = 0; others < 4; others++)
            admit(stages[i]->room, "other", false);
        stages[i]->watchers[0].budget_bytes = budget_bytes;
    }
    uint32_t others_differ = 0;
    for (int tick = 0; tick < TICKS; tick++) {
        for (int i = 0; i < 2; i++) {
            running = &twins[i];
            stages[i]->watchers[0].skips = draw(10) == 0;
            stage_step(stages[i]);
        }
        require(same_frame(stages[0], stages[1], 0), "seed %d: frame %d differs", (int)seed, tick);
        others_differ += !same_frame(stages[0], stages[1], 1);
    }
    assert_true(others_differ > TICKS / 2);
    assert_true(stages[0]->watchers[0].verified_frames >= (budget_bytes == NO_BUDGET ? 8 : 1));
    stage_close(stages[0]);
    stage_close(stages[1]);
}

TEST(what_a_seat_may_not_see_changes_no_byte_of_its_frames)
{
    const uint32_t budgets[] = {NO_BUDGET, 400, 100, 8};
    for (uint64_t seed = 1; seed <= 8; seed++)
        play_twins(seed, budgets[seed % RT_LENGTH(budgets)]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_mirror_holds_what_its_seat_may_see),
        cmocka_unit_test(each_mirror_holds_what_its_seat_may_see_without_a_tick),
        cmocka_unit_test(what_a_seat_may_not_see_changes_no_byte_of_its_frames),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
