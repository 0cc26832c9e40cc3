#include "server/stats.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static void a_bucket_holds_its_own_bound(void **state)
{
    (void)state;
    rt_histogram sizes = {0};
    const uint64_t values[] = {0, 16, 17, 262144, 262145};
    for (size_t i = 0; i < RT_LENGTH(values); i++)
        rt_observe(&sizes, rt_frame_bounds_bytes, values[i]);
    rt_histogram expected = {{2, 1, [RT_BUCKETS - 2] = 1, 1}, 524322};
    assert_memory_equal(&sizes, &expected, sizeof sizes);
}

static void one_stall_is_no_overload_but_two_late_seconds_are(void **state)
{
    (void)state;
    static const struct {
        uint32_t ticks, late_ms;
        bool is_behind;
    } seconds[] = {{20, 1, false},  {20, 200, false}, {20, 40, false},
                   {20, 60, false}, {20, 60, true},   {0, 0, false}};
    rt_host_stats stats = {0};
    rt_lag_watch watch = {0};
    for (size_t i = 0; i < RT_LENGTH(seconds); i++) {
        stats.ticks += seconds[i].ticks;
        stats.lateness_us.sum += 1000ULL * seconds[i].ticks * seconds[i].late_ms;
        assert_int_equal(rt_is_falling_behind(&watch, &stats), seconds[i].is_behind);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_bucket_holds_its_own_bound),
        cmocka_unit_test(one_stall_is_no_overload_but_two_late_seconds_are),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
