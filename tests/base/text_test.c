#include "base/memory.h"
#include "base/random.h"
#include "base/testing.h"
#include "base/text.h"

#include <locale.h>
#include <wchar.h>

TEST(only_well_formed_characters_count)
{
    static const struct {
        const char *text;
        size_t valid;
    } cases[] = {
        {"aé€😀", 10},
        {"\xf4\x8f\xbf\xbf", 4},  /* the last character */
        {"\xf4\x90\x80\x80", 0},  /* past it */
        {"a\xc0\xaf", 1},         /* too long a form */
        {"a\xe0\x9f\xbf", 1},     /* likewise */
        {"a\xf0\x8f\xbf\xbf", 1}, /* likewise */
        {"a\xed\xa0\x80", 1},     /* a surrogate */
        {"a\xe2\x82", 1},         /* cut short */
        {"a\x80", 1},
        {"a\xc3z", 1},
        {"a\xff", 1},
    };
    for (size_t i = 0; i < RT_LENGTH(cases); i++)
        assert_int_equal(rt_text_valid_bytes(cases[i].text, strlen(cases[i].text)), cases[i].valid);
    assert_int_equal(rt_text_valid_bytes("a\0b", 3), 1);
}

/* What the C library's decoder takes, short of what Unicode rules out. */
static size_t decodable_bytes(const char *text, size_t size)
{
    size_t at = 0;
    for (wchar_t code;;) {
        size_t length = mbrtowc(&code, text + at, size - at, &(mbstate_t){0});
        if (length == 0 || length > size - at || code > 0x10ffff || code >> 11 == 0xd800 >> 11)
            return at;
        at += length;
    }
}

TEST(a_fault_is_found_at_any_place_in_text_of_any_length)
{
    static const char *const characters[] = {"a", "é", "€", "😀", "\xed\x9f\xbf", "\xe0\xa0\x80"};
    static const char odd[] = "\x80\x8f\x90\x9f\xa0\xbf\xc0\xc1\xc2\xe0\xed\xf0\xf4\xf5z";
    assert_non_null(setlocale(LC_CTYPE, "C.UTF-8"));
    uint64_t random = 1;
    for (int round = 0; round < 50000; round++) {
        char whole[104] = "";
        size_t size = 1 + rt_random_below(&random, 100);
        for (char *end = whole; end < whole + size;)
            end = stpcpy(end, characters[rt_random_below(&random, RT_LENGTH(characters))]);
        if (round % 2)
            whole[rt_random_below(&random, size)] = odd[rt_random_below(&random, sizeof odd)];
        char *text = memcpy(malloc(size), whole, size);
        assert_int_equal(rt_text_valid_bytes(text, size), decodable_bytes(text, size));
        free(text);
    }
}

TEST(a_copy_cuts_between_characters)
{
    char field[5];
    RT_SET_TEXT(field, "ab€");
    assert_string_equal(field, "ab");
    RT_SET_TEXT(field, "a€b");
    assert_string_equal(field, "a€");
    RT_SET_TEXT(field, field + 1);
    assert_string_equal(field, "€");
    RT_SET_TEXT(field, NULL);
    assert_string_equal(field, "");
}

TEST(control_characters_are_not_printed)
{
    char text[] = "a\r\n\x1b[2J\x7f\xc2\x9b é";
    rt_text_make_printable(text);
    assert_string_equal(text, "a???[2J??? é");
}

TEST(a_failure_fills_the_error_if_there_is_one)
{
    rt_error error;
    assert_int_equal(rt_fail(NULL, RT_ERROR_FULL, "full"), RT_ERROR_FULL);
    assert_int_equal(rt_fail(&error, RT_ERROR_INVALID, "%2000d", 1), RT_ERROR_INVALID);
    assert_int_equal(strlen(error.text), sizeof error.text - 1);
}

TEST(every_reason_has_a_name)
{
    for (int reason = 0; reason < RT_REASON_COUNT; reason++)
        assert_non_null(rt_reason_name(reason));
    assert_string_equal(rt_reason_name(RT_REASON_ROOM_CLOSED), "room_closed");
    assert_string_equal(rt_reason_name(RT_REASON_WRONG_KEY), "wrong_key");
    assert_string_equal(rt_reason_name(RT_REASON_COUNT), "unknown");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_well_formed_characters_count),
        cmocka_unit_test(a_fault_is_found_at_any_place_in_text_of_any_length),
        cmocka_unit_test(a_copy_cuts_between_characters),
        cmocka_unit_test(control_characters_are_not_printed),
        cmocka_unit_test(a_failure_fills_the_error_if_there_is_one),
        cmocka_unit_test(every_reason_has_a_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
