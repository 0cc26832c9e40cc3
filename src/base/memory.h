/* Allocation that cannot fail, and the assertion for a programmer's mistake. */
#ifndef RT_BASE_MEMORY_H
#define RT_BASE_MEMORY_H

#include <stddef.h>
#include <stdint.h>

#define RT_LENGTH(array) (sizeof(array) / sizeof((array)[0]))
#define RT_MIN(a, b) ((a) < (b) ? (a) : (b))
#define RT_MAX(a, b) ((a) > (b) ? (a) : (b))

/* A browser's download is kept small, so it goes without short cuts that only save time. */
#ifdef __wasm__
enum { RT_FAVOURS_SPEED = 0 };
#else
enum { RT_FAVOURS_SPEED = 1 };
#endif

/* `fix` tells the programmer what to do differently. */
#define RT_ASSERT(condition, fix) ((condition) ? (void)0 : rt_panic(fix))
_Noreturn void rt_panic(const char *message);
/* If it is set, a panic's message goes there in place of the standard error. Not in WebAssembly. */
extern void (*rt_panic_printer)(const char *message);

/* Zeroed. Release with free(). */
__attribute__((returns_nonnull)) void *rt_allocate(size_t count, size_t size);
#define RT_NEW(Type, count) ((Type *)rt_allocate((count), sizeof(Type)))
__attribute__((returns_nonnull)) void *rt_reallocate(void *memory, size_t size);
/* A copy with a zero byte after it. */
__attribute__((returns_nonnull)) void *rt_duplicate(const void *bytes, size_t size);

/* Starts to load memory that is about to be used. Between two ticks most of it has left the cache,
 * and lines that are asked for together arrive together. NULL is harmless. */
static inline void rt_prefetch(const void *memory, size_t size)
{
    for (size_t at = 0; memory && at < size; at += 64)
        __builtin_prefetch((const char *)memory + at, 1);
}

/* A growable array. Zero is empty; release with free(array.items). */
#define RT_ARRAY(Type)            \
    struct {                      \
        Type *items;              \
        uint32_t count, capacity; \
    }
/* The new last item, as an lvalue. Earlier items may move. */
#define RT_APPEND(array)                                                                 \
    (*((array).items = rt_array_reserve((array).items, (array).count, &(array).capacity, \
                                        sizeof *(array).items),                          \
       &(array).items[(array).count++]))
__attribute__((returns_nonnull)) void *rt_array_grow(void *items, uint32_t *capacity,
                                                     size_t item_size);
static inline void *rt_array_reserve(void *items, uint32_t count, uint32_t *capacity,
                                     size_t item_size)
{
    return items && count < *capacity ? items : rt_array_grow(items, capacity, item_size);
}

/* Many allocations that are released together. Zero is empty. */
typedef struct rt_arena {
    RT_ARRAY(void *) blocks;
} rt_arena;

/* Takes over memory from rt_allocate or an RT_ARRAY, and gives it back. */
void *rt_arena_keep(rt_arena *arena, void *memory);
#define RT_ARENA_NEW(arena, Type, count) ((Type *)rt_arena_keep((arena), RT_NEW(Type, (count))))
void rt_arena_free(rt_arena *arena);

#endif
