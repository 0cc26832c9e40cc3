#include "base/memory.h"
#include "base/random.h"
#include "base/testing.h"
#include "lobby/room_code.h"

TEST(every_code_reads_back_and_spells_no_word)
{
    for (uint64_t i = 0; i < 10000; i++) {
        uint32_t code = (uint32_t)rt_mix(i), read;
        char text[RT_ROOM_CODE_BYTES + 1];
        rt_room_code_write(code, text);
        assert_true(rt_room_code_read(text, &read) && read == code);
        assert_null(strpbrk(text, "AEIOUY01"));
    }
}

TEST(codes_are_read_as_people_type_them)
{
    static const char *const good[] = {"KM4T-9XWR", "km4t9xwr", " Km4t 9x-wr\r\n",
                                       "KM4T\xe2\x80\x93 9XWR\xc2\xa0"};
    static const char *const bad[] = {"", "KM4T-9XW", "KM4T-9XWRR", "KM4T-9XW0",
                                      "KM4T9XWR\xe2\x80"};
    uint32_t code;
    for (size_t i = 0; i < RT_LENGTH(good); i++)
        assert_true(rt_room_code_read(good[i], &code) && code == 0x8a1d5fec);
    for (size_t i = 0; i < RT_LENGTH(bad); i++)
        assert_false(rt_room_code_read(bad[i], &code));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_code_reads_back_and_spells_no_word),
        cmocka_unit_test(codes_are_read_as_people_type_them),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
