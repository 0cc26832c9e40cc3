/* What the core uses of the C library, replaced by the smallest code that will do, to spare every
 * player 11 KB of download. Only errors need formatting, and web/src/format.ts does that. */
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */

__attribute__((import_module("host"), import_name("format"))) int
host_format(char *to, size_t capacity, const char *format, va_list arguments);

int vsnprintf(char *to, size_t capacity, const char *format, va_list arguments)
{
    return host_format(to, capacity, format, arguments);
}

int snprintf(char *to, size_t capacity, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int size = host_format(to, capacity, format, arguments);
    va_end(arguments);
    return size;
}

/* Blocks come in four sizes for each doubling, and a freed one waits for the next of its size. So
 * at most a fifth of a block is spare, and a client's few growing buffers settle quickly. */
enum { PAGE_BYTES = 65536, MOST_BYTES = 1 << 30, SIZES = 4 * 26 };

typedef struct block {
    _Alignas(8) uint32_t size_class;
    struct block *next_free;
} block;

static block *free_blocks[SIZES];
static char *unused, *unused_end;

static size_t class_bytes(uint32_t size_class)
{
    return (size_t)(4 + size_class % 4) << (3 + size_class / 4);
}

static block *take_fresh(size_t size)
{
    if (size > (size_t)(unused_end - unused)) {
        size_t pages = size / PAGE_BYTES + 1;
        size_t first_page = __builtin_wasm_memory_grow(0, pages);
        if (first_page == SIZE_MAX)
            return NULL;
        char *start = (char *)(first_page * PAGE_BYTES); /* NOLINT(performance-no-int-to-ptr) */
        unused = unused ? unused : start;
        unused_end = start + pages * PAGE_BYTES;
    }
    unused += size;
    return (block *)(void *)(unused - size);
}

/* Fresh pages are zero already, and cost the machine nothing until they are touched. */
void *calloc(size_t count, size_t item_size)
{
    uint64_t size = (uint64_t)count * item_size;
    if (size > MOST_BYTES)
        return NULL;
    uint32_t size_class = 0;
    while (class_bytes(size_class) < size)
        size_class++;
    block *taken = free_blocks[size_class];
    if (taken) {
        free_blocks[size_class] = taken->next_free;
        return memset(taken + 1, 0, (size_t)size);
    }
    taken = take_fresh(sizeof(block) + class_bytes(size_class));
    if (!taken)
        return NULL;
    taken->size_class = size_class;
    return taken + 1;
}

void *malloc(size_t size)
{
    return calloc(1, size);
}

void free(void *memory)
{
    if (!memory)
        return;
    block *freed = (block *)memory - 1;
    freed->next_free = free_blocks[freed->size_class];
    free_blocks[freed->size_class] = freed;
}

void *realloc(void *memory, size_t size)
{
    size_t had = memory ? class_bytes(((block *)memory - 1)->size_class) : 0;
    if (memory && size <= had)
        return memory;
    void *larger = calloc(1, size);
    if (larger && memory) {
        memcpy(larger, memory, had);
        free(memory);
    }
    return larger;
}

static void swap(char *a, char *b, size_t size)
{
    while (size-- > 0) {
        char held = a[size];
        a[size] = b[size];
        b[size] = held;
    }
}

/* A heapsort: the first passes build the heap, and each later one takes off its top. */
void qsort(void *first, size_t count, size_t size, int (*compare)(const void *, const void *))
{
    char *items = first;
    for (size_t unsifted = count / 2; count > 1;) {
        if (unsifted > 0)
            unsifted--;
        else
            swap(items, items + --count * size, size);
        for (size_t parent = unsifted, child; (child = 2 * parent + 1) < count; parent = child) {
            child +=
                child + 1 < count && compare(items + child * size, items + (child + 1) * size) < 0;
            if (compare(items + parent * size, items + child * size) >= 0)
                break;
            swap(items + parent * size, items + child * size, size);
        }
    }
}

size_t strnlen(const char *text, size_t most)
{
    size_t size = 0;
    while (size < most && text[size])
        size++;
    return size;
}

size_t strlen(const char *text)
{
    return strnlen(text, SIZE_MAX);
}

void *memchr(const void *bytes, int wanted, size_t size)
{
    for (const char *at = bytes; size-- > 0; at++)
        if (*at == (char)wanted)
            return (void *)at;
    return NULL;
}

char *strchr(const char *text, int wanted)
{
    return memchr(text, wanted, strlen(text) + 1);
}

size_t strspn(const char *text, const char *allowed)
{
    size_t size = 0;
    while (text[size] && strchr(allowed, text[size]))
        size++;
    return size;
}

int strncmp(const char *a, const char *b, size_t most)
{
    for (; most > 0; most--, a++, b++)
        if (*a != *b || !*a)
            return (uint8_t)*a - (uint8_t)*b;
    return 0;
}

int strcmp(const char *a, const char *b)
{
    return strncmp(a, b, SIZE_MAX);
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
