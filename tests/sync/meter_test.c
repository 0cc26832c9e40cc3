/* Which fields the bits of frames are put down to. */
#include "field.h"
#include "sync/stage.h"

enum { HP_BITS = 20, TICKS = 10 };

static uint64_t metered(const stage *on, const char *type, const char *path)
{
    const rt_shape *shape = &on->encoder.shape;
    for (uint32_t index = 0; index < shape->layers.count; index++) {
        const rt_layer *layer = &shape->layers.items[index];
        for (uint32_t leaf = 0; leaf < layer->leaf_count; leaf++)
            if (strcmp(shape->tables[layer->type].record->name, type) == 0 &&
                strcmp(layer->leaves[leaf].path, path) == 0)
                return rt_meter_bits(on->snapshot.meter, index, leaf);
    }
    fail_msg("there is no %s.%s", type, path);
    return 0;
}

/* Three seats, of which the last is too far from the others to see their walkers. */
static stage *open_metered(void)
{
    stage *on = stage_open(FIELD_SCHEMA, NULL);
    for (rt_seat seat = 0; seat < 3; seat++)
        Walker_spawn(on->room, admit(on->room, "", false))->x = seat < 2 ? 0 : 900;
    stage_step(on);
    on->snapshot.meter = rt_meter_create(&on->encoder.shape);
    return on;
}

TEST(a_field_counts_once_for_each_client_that_is_sent_it)
{
    stage *on = open_metered();
    Banner *banner = Banner_spawn(on->room, RT_NO_SEAT);
    stage_step(on);
    assert_int_equal(metered(on, "Banner", "hp"), 3 * HP_BITS);
    uint64_t path_bits = metered(on, "Banner", "path");
    assert_int_equal(path_bits, 3 * rt_bits_for(500));

    for (int tick = 0; tick < TICKS; tick++) {
        banner->hp++;
        RT_EACH(Walker, walker, on->room)
            walker->hp += walker->owner == 0;
        stage_step(on);
    }
    assert_int_equal(metered(on, "Banner", "hp"), 3 * HP_BITS * (1 + TICKS));
    assert_int_equal(metered(on, "Banner", "path"), path_bits);
    assert_int_equal(metered(on, "Walker", "hp"), 2 * HP_BITS * TICKS);
    assert_int_equal(metered(on, "Walker", "x"), 2 * TICKS); /* the bit that says "as before" */
    assert_int_equal(metered(on, "Flyer", "hp"), 0);
    stage_close(on);
}

TEST(a_client_that_skips_frames_is_counted_only_for_catching_up)
{
    stage *on = open_metered();
    Banner *banner = Banner_spawn(on->room, RT_NO_SEAT);
    stage_step(on);
    for (int tick = 1; tick <= TICKS; tick++) {
        on->watchers[1].skips = tick < TICKS;
        banner->hp++;
        stage_step(on);
    }
    assert_int_equal(metered(on, "Banner", "hp"), HP_BITS * (3 + 2 * TICKS + 1));
    stage_close(on);
}

TEST(what_the_budget_holds_back_is_not_counted)
{
    stage *on = open_metered();
    on->watchers[0].budget_bytes = on->watchers[1].budget_bytes = on->watchers[2].budget_bytes = 1;
    for (int i = 0; i < 50; i++)
        Banner_spawn(on->room, RT_NO_SEAT);
    stage_step(on);
    assert_int_equal(metered(on, "Banner", "hp"), 3 * HP_BITS);
    stage_close(on);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_field_counts_once_for_each_client_that_is_sent_it),
        cmocka_unit_test(a_client_that_skips_frames_is_counted_only_for_catching_up),
        cmocka_unit_test(what_the_budget_holds_back_is_not_counted),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
