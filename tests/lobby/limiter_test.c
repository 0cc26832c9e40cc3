#include "base/random.h"
#include "base/testing.h"
#include "lobby/limiter.h"

enum { BURST = 3, INTERVAL_US = 1000, KEYS = 40 };

TEST(a_key_gets_its_burst_and_then_its_rate)
{
    rt_limiter *limiter = rt_limiter_create(&(rt_limiter_desc){BURST, INTERVAL_US});
    for (int i = 0; i < 9; i++)
        assert_int_equal(rt_limiter_take(limiter, 0, 0), i < BURST);
    assert_true(rt_limiter_take(limiter, 1, 0));
    assert_int_equal(rt_limiter_wait_us(limiter, 0, 400), 600);
    assert_true(rt_limiter_take(limiter, 0, 1000));
    assert_false(rt_limiter_take(limiter, 0, 1999));
    rt_limiter_destroy(limiter);
}

TEST(a_flood_neither_refills_nor_drains_a_known_bucket)
{
    rt_limiter *limiter = rt_limiter_create(&(rt_limiter_desc){BURST, INTERVAL_US, 64});
    assert_true(rt_limiter_take(limiter, 0, 0));
    for (uint64_t key = 1; key < 100000; key++)
        rt_limiter_take(limiter, key, 1);
    for (int i = 1; i < 9; i++)
        assert_int_equal(rt_limiter_take(limiter, 0, 2), i < BURST);
    rt_limiter_destroy(limiter);
}

TEST(with_room_it_is_exact_and_without_it_never_generous)
{
    for (uint32_t buckets = 0; buckets <= 8; buckets += 8) {
        rt_limiter *limiter = rt_limiter_create(&(rt_limiter_desc){BURST, INTERVAL_US, buckets});
        uint64_t full_us[KEYS] = {0}, random = 1;
        for (uint64_t now_us = 0; now_us < 1000000; now_us += rt_random_below(&random, 60)) {
            uint32_t key = rt_random_below(&random, 1 + rt_random_below(&random, KEYS));
            bool deserved = full_us[key] <= now_us + (BURST - 1) * INTERVAL_US;
            bool taken = rt_limiter_take(limiter, key, now_us);
            assert_true(buckets ? taken <= deserved : taken == deserved);
            if (taken)
                full_us[key] = (full_us[key] > now_us ? full_us[key] : now_us) + INTERVAL_US;
        }
        rt_limiter_destroy(limiter);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_key_gets_its_burst_and_then_its_rate),
        cmocka_unit_test(a_flood_neither_refills_nor_drains_a_known_bucket),
        cmocka_unit_test(with_room_it_is_exact_and_without_it_never_generous),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
