#include "base/heap.h"

#include <stdbool.h>

static bool earlier(const rt_heap_entry *a, const rt_heap_entry *b)
{
    return a->due != b->due ? a->due < b->due : a->alarm->order < b->alarm->order;
}

static void put(rt_heap *heap, const rt_heap_entry *entry, uint32_t place)
{
    heap->items[place - 1] = *entry;
    entry->alarm->place = place;
}

/* Moves `alarm` from the hole at `place` to where it belongs. */
static void sift(rt_heap *heap, rt_alarm *alarm, uint32_t place)
{
    const rt_heap_entry moved = {alarm->due, alarm};
    for (; place > 1 && earlier(&moved, &heap->items[place / 2 - 1]); place /= 2)
        put(heap, &heap->items[place / 2 - 1], place);
    for (uint32_t child = place * 2; child <= heap->count; place = child, child *= 2) {
        child += child < heap->count && earlier(&heap->items[child], &heap->items[child - 1]);
        if (!earlier(&heap->items[child - 1], &moved))
            break;
        put(heap, &heap->items[child - 1], place);
    }
    put(heap, &moved, place);
}

void rt_heap_set(rt_heap *heap, rt_alarm *alarm, uint64_t due)
{
    if (due != RT_NEVER) {
        alarm->due = due;
        if (!alarm->place) {
            RT_APPEND(*heap).alarm = alarm;
            alarm->place = heap->count;
        }
        sift(heap, alarm, alarm->place);
    } else if (alarm->place) {
        rt_alarm *last = heap->items[--heap->count].alarm;
        if (last != alarm)
            sift(heap, last, alarm->place);
        alarm->place = 0;
    }
}

rt_alarm *rt_heap_pop(rt_heap *heap, uint64_t now)
{
    if (heap->count == 0 || heap->items[0].due > now)
        return NULL;
    rt_alarm *first = heap->items[0].alarm;
    rt_heap_set(heap, first, RT_NEVER);
    return first;
}
