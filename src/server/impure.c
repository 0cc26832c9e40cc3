#include "server/impure.h"

#include "base/memory.h"

#include <elf.h>
#include <stdio.h>

static const char *const impure[] = {
    "arc4random",     "arc4random_buf", "arc4random_uniform",
    "clock",          "clock_gettime",  "drand48",
    "ftime",          "getentropy",     "getpid",
    "getrandom",      "getrusage",      "gettid",
    "gettimeofday",   "lrand48",        "mrand48",
    "pthread_create", "rand",           "random",
    "thrd_create",    "time",           "times",
    "timespec_get",
};

/* Each also with `f` and `l`. */
static const char *const inexact[] = {
    "acos",  "acosh", "asin", "asinh", "atan",   "atan2", "atanh", "cbrt",   "cos",    "cosh",
    "erf",   "erfc",  "exp",  "exp10", "exp2",   "expm1", "hypot", "lgamma", "log",    "log10",
    "log1p", "log2",  "pow",  "sin",   "sincos", "sinh",  "tan",   "tanh",   "tgamma",
};

typedef struct symbol_table {
    rt_bytes symbols, names;
} symbol_table;

/* Empty unless all of it lies in the file. */
static rt_bytes part_of(rt_bytes file, uint64_t offset, uint64_t size)
{
    bool fits = offset < file.size && size <= file.size - offset;
    return fits ? (rt_bytes){file.data + offset, size} : (rt_bytes){0};
}

/* Copied, since the bytes need not be aligned. */
static bool read_entry(rt_bytes table, uint64_t index, void *entry, size_t size)
{
    rt_bytes found = part_of(table, index * size, size);
    if (found.data)
        memcpy(entry, found.data, size);
    return found.data;
}

static symbol_table find_dynamic_symbols(rt_bytes file)
{
    Elf64_Ehdr head;
    if (!read_entry(file, 0, &head, sizeof head) || memcmp(head.e_ident, ELFMAG, SELFMAG) != 0 ||
        head.e_ident[EI_CLASS] != ELFCLASS64 || head.e_ident[EI_DATA] != ELFDATA2LSB)
        return (symbol_table){0};
    rt_bytes sections = part_of(file, head.e_shoff, head.e_shnum * sizeof(Elf64_Shdr));
    Elf64_Shdr symbols;
    Elf64_Shdr names;
    for (uint32_t i = 0; read_entry(sections, i, &symbols, sizeof symbols); i++)
        if (symbols.sh_type == SHT_DYNSYM &&
            read_entry(sections, symbols.sh_link, &names, sizeof names))
            return (symbol_table){part_of(file, symbols.sh_offset, symbols.sh_size),
                                  part_of(file, names.sh_offset, names.sh_size)};
    return (symbol_table){0};
}

static bool imports(const symbol_table *table, const char *name)
{
    size_t size = strlen(name) + 1;
    Elf64_Sym symbol;
    for (uint64_t i = 0; read_entry(table->symbols, i, &symbol, sizeof symbol); i++) {
        rt_bytes found = part_of(table->names, symbol.st_name, size);
        if (symbol.st_shndx == SHN_UNDEF && found.data && memcmp(found.data, name, size) == 0)
            return true;
    }
    return false;
}

static bool list_if_imported(const symbol_table *table, const char *name, char *names,
                             size_t capacity)
{
    if (!imports(table, name))
        return false;
    size_t used = strlen(names);
    const char *comma = used ? ", " : "";
    if (used + strlen(comma) + strlen(name) < capacity)
        snprintf(names + used, capacity - used, "%s%s", comma, name);
    return true;
}

bool rt_find_impure_calls(rt_bytes library, char *names, size_t capacity)
{
    symbol_table table = find_dynamic_symbols(library);
    bool any = false;
    names[0] = '\0';
    for (size_t i = 0; i < RT_LENGTH(impure); i++)
        any |= list_if_imported(&table, impure[i], names, capacity);
    return any;
}

bool rt_find_inexact_calls(rt_bytes library, char *names, size_t capacity)
{
    static const char *const endings[] = {"", "f", "l"};
    symbol_table table = find_dynamic_symbols(library);
    bool any = false;
    names[0] = '\0';
    for (size_t i = 0; i < RT_LENGTH(inexact); i++)
        for (size_t ending = 0; ending < RT_LENGTH(endings); ending++) {
            char name[16];
            snprintf(name, sizeof name, "%s%s", inexact[i], endings[ending]);
            any |= list_if_imported(&table, name, names, capacity);
        }
    return any;
}
