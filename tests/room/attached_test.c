/* A game that keeps a linked list of ropes outside its state. A sanitiser finds any that leak. */
#include "room/carry.h"
#include "room/determinism.h"
#include "room/story.h"

#define ROPES "game ropes\nstate { total: int 0..1000000 }\n"

typedef struct rope {
    struct rope *next;
    double length;
} rope;

typedef struct world {
    rope *first;
    int untidy; /* never saved */
} world;

static int worlds;
static bool uses_untidy;

static world *attach_world(rt_room *room)
{
    worlds++;
    rt_attach(room, RT_NEW(world, 1));
    return rt_attached(room);
}

static void create(rt_room *room)
{
    attach_world(room);
}

static void tick(rt_room *room)
{
    world *all = rt_attached(room);
    rope *added = RT_NEW(rope, 1);
    *added = (rope){all->first, rt_random_int(room, 1, 9) + (uses_untidy ? all->untidy++ : 0)};
    all->first = added;
    int32_t *total = rt_state(room);
    *total = 0;
    for (rope *each = added->next; each; each = each->next)
        *total = *total / 2 + (int32_t)each->length;
}

static void save(rt_room *room)
{
    const world *all = rt_attached(room);
    for (const rope *each = all->first; each; each = each->next)
        rt_save(room, &each->length, sizeof each->length);
}

static void load(rt_room *room, const void *bytes, size_t size)
{
    rope **end = &attach_world(room)->first;
    for (size_t i = 0; i < size / sizeof(double); i++, end = &(*end)->next) {
        *end = RT_NEW(rope, 1);
        (*end)->length = ((const double *)bytes)[i];
    }
}

static void release(rt_room *room)
{
    world *all = rt_attached(room);
    while (all->first) {
        rope *gone = all->first;
        all->first = gone->next;
        free(gone);
    }
    free(all);
    worlds--;
}

static const struct {
    rt_room_rules room;
    rt_entity_rules entities[2];
} ropes = {{.create = create, .tick = tick, .save = save, .load = load, .release = release}, {{0}}};

TEST(pointers_survive_checkpoints_and_journals_and_each_copy_is_released)
{
    rt_room *room = open_room(ROPES, "", &ropes);
    for (uint32_t round = 0; round < 20; round++) {
        rt_room *copy = restore_copy(room);
        assert_ptr_not_equal(rt_attached(copy), rt_attached(room));
        run_ticks(room, round % 4);
        run_ticks(copy, round % 4);
        assert_int_equal(rt_room_hash(copy), rt_room_hash(room));
        assert_true(rt_room_is_repeatable(room, NULL));
        rt_room_destroy(copy);
        if (round % 3 == 0)
            rt_room_checkpoint(room);
    }
    assert_true(*(int32_t *)rt_state(room) > 0);
    assert_null(rt_room_restore(room->rules, rt_written(&room->checkpoint),
                                rt_bytes_of_text("\x05"), (rt_room_hooks){0}));
    close_room(NULL);
    assert_int_equal(worlds, 0);
}

TEST(what_save_leaves_out_is_found)
{
    rt_room *room = open_room(ROPES, "", &ropes);
    uses_untidy = true;
    run_ticks(room, 1);
    rt_room_checkpoint(room);
    run_ticks(room, 1);
    rt_error why;
    assert_false(rt_room_is_repeatable(room, &why));
    uses_untidy = false;
    assert_string_equal(why.text, "tick 2: the bytes that `save` gave differ the second time");
}

/* What is in the way, or "" after the two rooms have gone on alike. */
static const char *carry_to(rt_room *room, const char *schema)
{
    static rt_error why;
    why.text[0] = '\0';
    rt_rules *rules = make_rules(schema, &ropes);
    rt_room_checkpoint(room);
    rt_room *carried =
        rt_room_carry(rules, rt_bytes_of_text(room->schema->text), rt_written(&room->checkpoint),
                      false, (rt_room_hooks){0}, &why);
    if (carried) {
        run_ticks(room, 2);
        run_ticks(carried, 2);
        assert_int_equal(*(int32_t *)rt_state(carried), *(int32_t *)rt_state(room));
    }
    rt_room_destroy(carried);
    rt_rules_destroy(rules);
    return why.text;
}

TEST(saved_bytes_go_to_new_code_unless_they_may_hold_an_id_that_changes)
{
    rt_room *room = open_room(ROPES, "entity Knot max 4 {}", &ropes);
    run_ticks(room, 5);
    assert_string_equal(carry_to(room, ROPES "entity Knot max 4 {}"), "");
    assert_string_equal(carry_to(room, ROPES "entity Knot max 40 {}"), "");
    rt_spawn(room, 0, RT_NO_SEAT);
    assert_string_equal(carry_to(room, ROPES "entity Knot max 4 { tight: bool }"), "");
    assert_contains(carry_to(room, ROPES "entity Knot max 40 {}"),
                    "the bytes from `save` may hold the id of a `Knot`");
    assert_int_equal(worlds, 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(pointers_survive_checkpoints_and_journals_and_each_copy_is_released),
        cmocka_unit_test(what_save_leaves_out_is_found),
        cmocka_unit_test(saved_bytes_go_to_new_code_unless_they_may_hold_an_id_that_changes),
    };
    return cmocka_run_group_tests(tests, NULL, close_room);
}
