/* Finding calls in a game's library that make its rules unrepeatable. Running a tick twice misses
 * some of them: `time` gives the same second both times. */
#ifndef RT_SERVER_IMPURE_H
#define RT_SERVER_IMPURE_H

#include "base/bits.h"

/* True if the library, a 64-bit ELF file, imports a clock, a source of random numbers or the like.
 * `names` receives them as "rand, time", as many as fit; `capacity` is at least 1. Any bytes are
 * safe, and those that are no such file import nothing. */
bool rt_find_impure_calls(rt_bytes library, char *names, size_t capacity);

/* Likewise for `sinf` and its kin. They repeat on one machine, but their last bit differs between
 * machines and in the browser, so they deserve a remark and no refusal. */
bool rt_find_inexact_calls(rt_bytes library, char *names, size_t capacity);

#endif
