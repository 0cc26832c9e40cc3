/* How often something happens, measured anew about twenty times a second. */
#ifndef RT_SERVER_PACE_H
#define RT_SERVER_PACE_H

#include <stdint.h>

/* Zero is a start. Add each event to `count`. */
typedef struct rt_pace {
    uint64_t since_us, per_s;
    uint32_t count;
} rt_pace;

/* That of the last whole stretch. */
static inline uint64_t rt_pace_per_s(rt_pace *pace, uint64_t now_us)
{
    enum { STRETCH_US = 50000 };
    if (now_us >= pace->since_us + STRETCH_US)
        *pace = (rt_pace){now_us, (uint64_t)pace->count * 1000000 / (now_us - pace->since_us), 0};
    return pace->per_s;
}

#endif
