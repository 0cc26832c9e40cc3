/* The machine's steady clock, and its calendar. */
#ifndef RT_NET_NOW_H
#define RT_NET_NOW_H

#include <stdint.h>
#include <time.h>

#ifdef _WIN32
#define WIN32_LEAN_AND_MEAN
#include <windows.h>

static inline uint64_t rt_now_us(void)
{
    LARGE_INTEGER now;
    LARGE_INTEGER per_s;
    QueryPerformanceCounter(&now);
    QueryPerformanceFrequency(&per_s);
    return (uint64_t)(now.QuadPart / per_s.QuadPart * 1000000 +
                      now.QuadPart % per_s.QuadPart * 1000000 / per_s.QuadPart);
}
#else
static inline uint64_t rt_now_us(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000 + (uint64_t)now.tv_nsec / 1000;
}

static inline uint64_t rt_unix_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return (uint64_t)now.tv_sec * 1000 + (uint64_t)now.tv_nsec / 1000000;
}

static inline struct timespec rt_timespec_of(uint64_t time_us)
{
    return (struct timespec){(time_t)(time_us / 1000000), (long)(time_us % 1000000 * 1000)};
}

#endif

#endif
