/* Things that wait for a time, earliest first. Each embeds an rt_alarm. */
#ifndef RT_BASE_HEAP_H
#define RT_BASE_HEAP_H

#include "base/memory.h"

#define RT_NEVER UINT64_MAX

/* Zero is not set. */
typedef struct rt_alarm {
    uint64_t due;
    uint32_t order; /* of two that are due together, the lower rings first */
    uint32_t place; /* in the heap, from 1 */
} rt_alarm;

/* The time is here too, as most alarms of a large heap have left the cache. */
typedef struct rt_heap_entry {
    uint64_t due;
    rt_alarm *alarm;
} rt_heap_entry;

/* Zero is empty; release with free(heap.items). */
typedef RT_ARRAY(rt_heap_entry) rt_heap;

#define RT_CONTAINER(pointer, Type, member) \
    ((Type *)(void *)((char *)(pointer)-offsetof(Type, member)))

/* Adds or moves the alarm; RT_NEVER takes it out. */
void rt_heap_set(rt_heap *heap, rt_alarm *alarm, uint64_t due);
/* Takes out the earliest alarm if it is due by `now`. */
rt_alarm *rt_heap_pop(rt_heap *heap, uint64_t now);

static inline uint64_t rt_heap_next_due(const rt_heap *heap)
{
    return heap->count ? heap->items[0].due : RT_NEVER;
}

#endif
