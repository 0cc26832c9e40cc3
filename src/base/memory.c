#include "base/memory.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef __wasm__
__attribute__((import_module("host"), import_name("panic"))) void rt_tell_host(const char *message);
#else
void (*rt_panic_printer)(const char *message);
#endif

_Noreturn void rt_panic(const char *message)
{
#ifdef __wasm__
    rt_tell_host(message);
#else
    if (rt_panic_printer)
        rt_panic_printer(message);
    else
        fprintf(stderr, "roomtick: %s\n", message);
#endif
    abort();
}

void *rt_allocate(size_t count, size_t size)
{
    void *memory = calloc(RT_MAX(count, 1), RT_MAX(size, 1));
    RT_ASSERT(memory, "out of memory");
    return memory;
}

void *rt_reallocate(void *memory, size_t size)
{
    memory = realloc(memory, RT_MAX(size, 1));
    RT_ASSERT(memory, "out of memory");
    return memory;
}

void *rt_duplicate(const void *bytes, size_t size)
{
    void *copy = rt_allocate(size + 1, 1);
    return size ? memcpy(copy, bytes, size) : copy;
}

void *rt_array_grow(void *items, uint32_t *capacity, size_t item_size)
{
    *capacity = RT_MAX(4, *capacity * 2);
    return rt_reallocate(items, *capacity * item_size);
}

void *rt_arena_keep(rt_arena *arena, void *memory)
{
    RT_APPEND(arena->blocks) = memory;
    return memory;
}

void rt_arena_free(rt_arena *arena)
{
    for (uint32_t i = 0; i < arena->blocks.count; i++)
        free(arena->blocks.items[i]);
    free(arena->blocks.items);
    *arena = (rt_arena){0};
}
