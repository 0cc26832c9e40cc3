/* Which imports of a library make its rules unrepeatable. */
#include "base/memory.h"
#include "base/random.h"
#include "base/testing.h"
#include "server/impure.h"

#include <elf.h>
#include <stdio.h>

typedef struct library {
    Elf64_Ehdr head;
    Elf64_Sym symbols[6];
    char names[40];
    Elf64_Shdr sections[2];
} library;

/* It imports time, rand, sinf and timer_x, and has a clock of its own. */
static const library sample = {
    {.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB},
     .e_shoff = offsetof(library, sections),
     .e_shnum = 2},
    {{0},
     {.st_name = 1},
     {.st_name = 6},
     {.st_name = 11},
     {.st_name = 16},
     {.st_name = 24, .st_shndx = 1}},
    "\0time\0rand\0sinf\0timer_x\0clock",
    {{.sh_type = SHT_STRTAB, .sh_offset = offsetof(library, names), .sh_size = 40},
     {.sh_type = SHT_DYNSYM,
      .sh_offset = offsetof(library, symbols),
      .sh_size = 6 * sizeof(Elf64_Sym)}},
};

TEST(only_whole_names_that_are_imported_count)
{
    char names[64];
    assert_true(rt_find_impure_calls(RT_BYTES_OF(sample), names, sizeof names));
    assert_string_equal(names, "rand, time");
    assert_true(rt_find_inexact_calls(RT_BYTES_OF(sample), names, sizeof names));
    assert_string_equal(names, "sinf");
    assert_true(rt_find_impure_calls(RT_BYTES_OF(sample), names, 10));
    assert_string_equal(names, "rand");
    assert_true(rt_find_impure_calls(RT_BYTES_OF(sample), names, 1));
    assert_string_equal(names, "");
}

TEST(a_linkers_own_file_is_understood)
{
    assert_true(drand48() < 1);
    FILE *self = fopen("/proc/self/exe", "rb");
    require(self, "the test can read itself");
    rt_writer bytes = {0};
    char part[4096];
    for (size_t size; (size = fread(part, 1, sizeof part, self)) > 0;)
        rt_write_bytes(&bytes, part, size);
    fclose(self);
    assert_true(rt_find_impure_calls(rt_written(&bytes), part, sizeof part));
    assert_contains(part, "drand48");
    free(bytes.data);
}

TEST(a_file_that_is_cut_or_damaged_is_read_within_its_bounds)
{
    char names[64];
    uint64_t random = 1;
    for (size_t round = 0; round < 10000; round++) {
        size_t size = RT_MIN(round, sizeof sample);
        uint8_t *bytes = rt_duplicate(&sample, size);
        for (int i = 0; size == sizeof sample && i < 6; i++) {
            uint64_t draw = rt_random_next(&random);
            bytes[draw % size] = draw >> 63 ? 0xff : (uint8_t)(draw >> 32);
        }
        bool found = rt_find_impure_calls((rt_bytes){bytes, size}, names, sizeof names);
        assert_int_equal(found, names[0] != '\0');
        assert_true(!found || size == sizeof sample);
        free(bytes);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_whole_names_that_are_imported_count),
        cmocka_unit_test(a_linkers_own_file_is_understood),
        cmocka_unit_test(a_file_that_is_cut_or_damaged_is_read_within_its_bounds),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
