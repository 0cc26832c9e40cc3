/* The format of a saved room. */
#include "server/saved_room.h"

#include "net/files.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { TIME_AT = 15, IMAGE_AT = 23, SUM_BYTES = 16 };

static const char golden[] = "roomtick room\n\x01"
                             "\x00\x50\x5c\x18\xa3\x01\x00\x00" /* 1,800,000,000,000 ms */
                             "\x07\0\0\0\0\0\0\0"               /* the room */
                             "\x08\x07\x06\x05\x04\x03\x02\x01" /* its code */
                             "\x09\0\0\0\0\0\0\0"               /* its origin */
                             "\x06game g\x02xy\x01z"
                             "\xf8\xb5\xd4\x18\x33\x46\x41\xa0\x4c\x9f\x4e\x4f\x41\x71\xed\xe7";
static const rt_bytes whole = {(const uint8_t *)golden, sizeof golden - 1};

static void the_golden_bytes_are_read(void **state)
{
    (void)state;
    rt_image image;
    uint64_t saved_ms;
    assert_int_equal(rt_read_saved_room(whole, &image, &saved_ms, NULL), RT_OK);
    assert_int_equal(saved_ms, 1800000000000);
    assert_true(image.room == 7 && image.code == 0x0102030405060708 && image.origin == 9);
    assert_true(image.schema.size == 6 && image.checkpoint.size == 2 && image.journal.size == 1);
    assert_memory_equal(image.schema.data, "game g", 6);
}

static void the_golden_bytes_are_written_but_for_the_time(void **state)
{
    (void)state;
    char folder[] = "/tmp/roomtick-XXXXXX";
    assert_non_null(mkdtemp(folder));
    rt_bytes image = {whole.data + IMAGE_AT, whole.size - IMAGE_AT - SUM_BYTES};
    assert_true(rt_save_room(folder, 7, image, RT_SAVED_IN_PLAY));
    char path[64];
    (void)snprintf(path, sizeof path, "%s/rooms/7.world", folder);
    rt_bytes file;
    assert_true(rt_read_file(path, whole.size, &file));
    assert_int_equal(file.size, whole.size);
    assert_memory_equal(file.data, golden, TIME_AT);
    assert_memory_equal(file.data + IMAGE_AT, image.data, image.size);
    assert_int_equal(rt_read_saved_room(file, &(rt_image){0}, &(uint64_t){0}, NULL), RT_OK);
    free((void *)file.data);

    rt_forget_saved_room(folder, 7);
    *strrchr(path, '/') = '\0';
    assert_true(rmdir(path) == 0 && rmdir(folder) == 0);
}

static void every_cut_and_every_flipped_bit_is_refused(void **state)
{
    (void)state;
    rt_image image;
    uint64_t saved_ms;
    for (size_t bit = 0; bit < 8 * whole.size; bit++) {
        uint8_t copy[sizeof golden];
        memcpy(copy, golden, sizeof copy);
        assert_int_equal(rt_read_saved_room((rt_bytes){copy, bit / 8}, &image, &saved_ms, NULL),
                         RT_ERROR_INVALID);
        copy[bit / 8] ^= 1 << bit % 8;
        assert_int_equal(rt_read_saved_room((rt_bytes){copy, whole.size}, &image, &saved_ms, NULL),
                         RT_ERROR_INVALID);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_golden_bytes_are_read),
        cmocka_unit_test(the_golden_bytes_are_written_but_for_the_time),
        cmocka_unit_test(every_cut_and_every_flipped_bit_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
