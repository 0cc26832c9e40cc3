#include "testing/runner.h"

#include "base/memory.h"
#include "base/text.h"

#include <roomtick/testing.h>

#include <errno.h>
#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

/* Not 0, so that rules which call `exit` do not pass. */
enum { PASSED_STATUS = 77 };

typedef struct test {
    const char *name;
    void (*run)(void);
} test;

static RT_ARRAY(test) tests;

void rt_test_register(const char *name, void (*run)(void))
{
    RT_APPEND(tests) = (test){name, run};
}

void rt_test_fail(const char *file, int line, const char *format, ...)
{
    char text[1024];
    va_list arguments;
    va_start(arguments, format);
    rt_format_line(text, sizeof text, format, arguments);
    va_end(arguments);
    if (file)
        printf("%s:%d: ", file, line);
    puts(text);
    fflush(stdout);
    _exit(1);
}

void rt_test_compare(const char *file, int line, const char *what, double value, double expected,
                     double margin)
{
    if (value == expected || fabs(value - expected) <= margin)
        return;
    if (margin > 0)
        rt_test_fail(file, line, "%s is %.10g, not within %g of %.10g", what, value, margin,
                     expected);
    rt_test_fail(file, line, "%s is %.16g, not %.16g", what, value, expected);
}

void rt_test_compare_text(const char *file, int line, const char *what, const char *text,
                          const char *expected)
{
    if (!text)
        rt_test_fail(file, line, "%s is NULL, not \"%s\"", what, expected);
    if (strcmp(text, expected) != 0)
        rt_test_fail(file, line, "%s is \"%s\", not \"%s\"", what, text, expected);
}

static bool passes(const test *chosen, unsigned timeout_s)
{
    fflush(stdout);
    pid_t child = fork();
    if (child == 0) {
        alarm(timeout_s);
        chosen->run();
        fflush(stdout);
        _exit(PASSED_STATUS);
    }
    int status = 0;
    if (child < 0 || waitpid(child, &status, 0) < 0)
        printf("it cannot be run: %s\n", strerror(errno));
    else if (WIFSIGNALED(status) && WTERMSIG(status) == SIGALRM)
        printf("it has not ended after %u s\n", timeout_s);
    else if (WIFSIGNALED(status))
        printf("it crashed (%s)\n", strsignal(WTERMSIG(status)));
    return WIFEXITED(status) && WEXITSTATUS(status) == PASSED_STATUS;
}

bool rt_run_tests(const char *only, unsigned timeout_s)
{
    /* What a test prints must not be lost when it crashes. */
    setvbuf(stdout, NULL, _IOLBF, 0);
    unsigned passed = 0, failed = 0;
    for (uint32_t i = 0; i < tests.count; i++) {
        if (!strcasestr(tests.items[i].name, only))
            continue;
        bool has_passed = passes(&tests.items[i], timeout_s);
        printf("%s %s\n", has_passed ? "ok    " : "FAILED", tests.items[i].name);
        passed += has_passed;
        failed += !has_passed;
    }
    if (passed + failed > 0)
        printf("%u passed, %u failed\n", passed, failed);
    else
        puts(tests.count ? "No test has such a name." : "There is no RT_TEST.");
    return passed > 0 && failed == 0;
}
