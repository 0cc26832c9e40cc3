#include "server/request_head.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static uint32_t place_in(const char *request)
{
    rt_request_head head = rt_request_head_of(rt_bytes_of_text(request));
    assert_true(head.is_whole && head.is_websocket);
    return head.place;
}

static void a_place_is_the_digits_straight_after_its_name(void **state)
{
    (void)state;
    assert_int_equal(place_in("GET /connect?to=65535 HTTP/1.1\r\n\r\n"), 65535);
    assert_int_equal(place_in("GET /connect HTTP/1.1\r\n\r\n"), 0);
    assert_int_equal(place_in("GET /connect?to=-1 HTTP/1.1\r\n\r\n"), 0);
    assert_int_equal(place_in("GET /connect?to=\n\n1"), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_place_is_the_digits_straight_after_its_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
