#include "server/library.h"

#include "base/memory.h"
#include "base/text.h"
#include "net/files.h"
#include "server/asset_files.h"
#include "server/log.h"

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <link.h>
#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

static uint64_t hash_code(rt_bytes file, rt_bytes key)
{
    uint64_t hash[2];
    crypto_generichash_state state;
    crypto_generichash_init(&state, NULL, 0, sizeof hash);
    crypto_generichash_update(&state, file.data, file.size);
    crypto_generichash_update(&state, key.data, key.size);
    crypto_generichash_final(&state, (uint8_t *)hash, sizeof hash);
    return RT_MAX(hash[0], 1);
}

/* Linkers put the table of sections last. Loading a file without its end may raise SIGBUS. */
static bool is_cut_short(rt_bytes file)
{
    ElfW(Ehdr) head;
    if (file.size < sizeof head || memcmp(file.data, ELFMAG, SELFMAG) != 0)
        return false;
    memcpy(&head, file.data, sizeof head);
    return head.e_ehsize == sizeof head &&
           head.e_shoff + (uint64_t)head.e_shnum * head.e_shentsize > file.size;
}

rt_result rt_library_read(rt_library *library, const rt_served_game *served, rt_error *error)
{
    RT_ASSERT(served->game || served->library, "give each rt_served_game a `game` or a `library`");
    *library = (rt_library){.linked = served->game};
    const char *path = served->game ? "/proc/self/exe" : served->library;
    rt_bytes file;
    if (!rt_read_file(path, RT_MAX_LIBRARY_BYTES, &file))
        return rt_fail(error, RT_ERROR_INVALID, "cannot load %s: %s", path, strerror(errno));
    if (is_cut_short(file)) {
        free((void *)file.data);
        return rt_fail(error, RT_ERROR_INVALID,
                       "cannot load %s: it is cut short, or still being written", path);
    }
    library->code = hash_code(file, rt_bytes_of_text(served->game ? served->game->schema : ""));
    if (served->game)
        free((void *)file.data);
    else
        library->bytes = file;
    return RT_OK;
}

void rt_library_append(rt_library *library, rt_bytes more)
{
    uint8_t *bytes = rt_reallocate((void *)library->bytes.data, library->bytes.size + more.size);
    memcpy(bytes + library->bytes.size, more.data, more.size);
    library->bytes = (rt_bytes){bytes, library->bytes.size + more.size};
    library->code = hash_code(library->bytes,
                              library->linked ? RT_BYTES_OF(library->code) : rt_bytes_of_text(""));
}

/* The caller knows the file by a better name than `path`. */
static const rt_game *open_unnamed(const char *path, rt_error *error)
{
    void *handle = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    const rt_game *game = handle ? dlsym(handle, "rt_this_game") : NULL;
    const char *cause = handle ? "it has no RT_GAME(...), so it is not a game" : dlerror();
    size_t named = strncmp(cause, path, strlen(path)) == 0 ? strlen(path) + strlen(": ") : 0;
    if (!game)
        rt_fail(error, RT_ERROR_INVALID, "%s", cause + named);
    return game;
}

const rt_game *rt_library_open(const rt_library *library, rt_error *error)
{
    if (library->linked)
        return rt_game_with_assets(library->linked, library->bytes);
    /* It stays open: debuggers find the symbols through it, and dlopen must not see its name twice.
     */
    int file = memfd_create("roomtick-game", MFD_CLOEXEC);
    if (file < 0 || !rt_write_all(file, library->bytes)) {
        rt_fail(error, RT_ERROR_SYSTEM, "%s", strerror(errno));
        return NULL;
    }
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/fd/%d", getpid(), file);
    return rt_game_with_assets(open_unnamed(path, error), library->bytes);
}

const rt_game *rt_library_open_file(const char *path, rt_error *error)
{
    /* Without a slash, dlopen would search the system's folders. */
    char local[PATH_MAX];
    snprintf(local, sizeof local, "%s%s", strchr(path, '/') ? "" : "./", path);
    rt_error cause;
    const rt_game *game = open_unnamed(local, &cause);
    if (!game)
        rt_fail(error, RT_ERROR_INVALID, "cannot load %s: %s", path, cause.text);
    rt_bytes file;
    if (game && rt_read_file(path, RT_MAX_LIBRARY_BYTES, &file)) {
        game = rt_game_with_assets(game, file);
        free((void *)file.data);
    }
    return game;
}

const void *rt_library_find(const rt_game *game, const char *symbol)
{
    Dl_info place;
    void *handle =
        dladdr(game->schema, &place) ? dlopen(place.dli_fname, RTLD_NOW | RTLD_NOLOAD) : NULL;
    return handle ? dlsym(handle, symbol) : NULL;
}

static bool exit_is_forbidden;

static void check_exit(void)
{
    if (!exit_is_forbidden)
        return;
    rt_log_line("roomtick: the rules called exit");
    abort();
}

void rt_forbid_exit(bool forbidden)
{
    exit_is_forbidden = forbidden;
    if (forbidden)
        atexit(check_exit);
}
