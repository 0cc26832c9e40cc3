/* Running the tests that RT_TEST has registered. */
#ifndef RT_TESTING_RUNNER_H
#define RT_TESTING_RUNNER_H

#include <stdbool.h>

/* Runs those whose names hold `only`, each in a forked process, and prints a line for each. False
 * if one fails or none runs. A `timeout_s` of 0 is no limit. */
bool rt_run_tests(const char *only, unsigned timeout_s);

#endif
