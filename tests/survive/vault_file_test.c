/* A vault that is read while its worker appends and trims. */
#include "server/vault_file.h"

#include "base/memory.h"
#include "net/files.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum { RECORD_WORDS = 1024, RECORDS = 8000, KEPT_RECORDS = 64 };

/* The log counts from 1, in words. */
static _Noreturn void work(int vault)
{
    uint64_t record[RECORD_WORDS];
    uint64_t trimmed_bytes = 0;
    for (uint64_t i = 0; i < RECORDS; i++) {
        for (uint64_t word = 0; word < RECORD_WORDS; word++)
            record[word] = i * RECORD_WORDS + word + 1;
        rt_write_all(vault, RT_BYTES_OF(record));
        rt_vault_trim(vault, &trimmed_bytes, (i - RT_MIN(i, KEPT_RECORDS)) * sizeof record);
    }
    _exit(0);
}

static void a_reader_sees_no_hole_and_disturbs_no_write(void **state)
{
    (void)state;
    int vault = rt_vault_create();
    pid_t worker = fork();
    if (worker == 0)
        work(vault);
    uint64_t last = 0;
    for (bool has_ended = false; !has_ended;) {
        has_ended = waitpid(worker, NULL, WNOHANG) != 0;
        rt_bytes log = rt_vault_read(vault);
        const uint64_t *words = (const void *)log.data;
        for (size_t i = 0; i < log.size / sizeof *words; last = words[i++])
            if (words[i] == 0 || words[i] != words[0] + i)
                fail_msg("word %zu is wrong", i);
        free((void *)log.data);
    }
    assert_int_equal(last, RECORDS * RECORD_WORDS);
    close(vault);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_reader_sees_no_hole_and_disturbs_no_write),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
