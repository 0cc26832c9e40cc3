#include "server/library.h"

#include "base/memory.h"
#include "base/text.h"
#include "net/files.h"
#include "schema/schema.h"
#include "server/asset_files.h"
#include "server/log.h"

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <link.h>
#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>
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

/* ---- A game without rules ---- */

static const char schema_mark[] = "# Roomtick code 1: a schema alone\n";

bool rt_is_schema_path(const char *path)
{
    const char *dot = strrchr(path, '.');
    return dot && strcasecmp(dot, ".schema") == 0;
}

static bool is_schema_code(rt_bytes code)
{
    return code.size > strlen(schema_mark) &&
           memcmp(code.data, schema_mark, strlen(schema_mark)) == 0;
}

/* Replaces the source with its code, so that neither comments nor line ends make other code. */
static bool compile_schema(rt_bytes *file, const char *path, rt_error *error)
{
    rt_schema *schema = rt_schema_parse(*file, path, error);
    free((void *)file->data);
    if (!schema)
        return false;
    rt_writer out = {0};
    rt_write_bytes(&out, schema_mark, strlen(schema_mark));
    rt_write_bytes(&out, schema->text, strlen(schema->text) + 1);
    *file = rt_written(&out);
    rt_schema_destroy(schema);
    return true;
}

/* ---- What an open game holds ---- */

typedef struct opened_game {
    const rt_game *game; /* as it was given out */
    const rt_game *bare; /* without its assets */
    void *handle;        /* NULL unless it is a library */
    int file;            /* -1 unless that was loaded from memory */
    bool is_schema;
} opened_game;

static RT_ARRAY(opened_game) opened_games;

static const rt_game *keep_open(opened_game opened, rt_bytes code)
{
    opened.game = rt_game_with_assets(opened.bare, code);
    RT_APPEND(opened_games) = opened;
    return opened.game;
}

static const rt_game *open_schema(rt_bytes code)
{
    const char *text = (const char *)code.data + strlen(schema_mark);
    rt_game *bare = RT_NEW(rt_game, 1);
    bare->abi = RT_GAME_ABI;
    bare->schema = rt_duplicate(text, strnlen(text, code.size - strlen(schema_mark)));
    return keep_open((opened_game){.bare = bare, .file = -1, .is_schema = true}, code);
}

enum { FILE_NAME_BYTES = 64 };

static void name_file(int file, char path[FILE_NAME_BYTES])
{
    snprintf(path, FILE_NAME_BYTES, "/proc/%d/fd/%d", getpid(), file);
}

/* Some libraries cannot be unloaded, as C++'s often cannot. The file of such a one stays open, or
 * dlopen would give it again for the next file with that number. */
static void unload(void *handle, int file)
{
    if (handle)
        dlclose(handle);
    if (file < 0)
        return;
    char path[FILE_NAME_BYTES];
    name_file(file, path);
    if (!handle || !dlopen(path, RTLD_LAZY | RTLD_NOLOAD))
        close(file);
}

void rt_library_close(const rt_game *game)
{
    for (uint32_t i = opened_games.count; i-- > 0;) {
        opened_game opened = opened_games.items[i];
        if (opened.game != game)
            continue;
        opened_games.items[i] = opened_games.items[--opened_games.count];
        if (opened.game != opened.bare)
            rt_free_game_with_assets(opened.game);
        if (opened.is_schema) {
            free((void *)opened.bare->schema);
            free((void *)opened.bare);
        }
        unload(opened.handle, opened.file);
        return;
    }
}

/* ---- Any game ---- */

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
    if (rt_is_schema_path(path) && !compile_schema(&file, path, error))
        return RT_ERROR_INVALID;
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
static const rt_game *open_unnamed(const char *path, int file, rt_bytes code, rt_error *error)
{
    void *handle = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    const rt_game *game = handle ? dlsym(handle, "rt_this_game") : NULL;
    const char *cause = handle ? "it has no RT_GAME(...), so it is not a game" : dlerror();
    size_t named = strncmp(cause, path, strlen(path)) == 0 ? strlen(path) + strlen(": ") : 0;
    if (game)
        return keep_open((opened_game){.bare = game, .handle = handle, .file = file}, code);
    rt_fail(error, RT_ERROR_INVALID, "%s", cause + named);
    unload(handle, file);
    return NULL;
}

const rt_game *rt_library_open(const rt_library *library, rt_error *error)
{
    if (library->linked)
        return keep_open((opened_game){.bare = library->linked, .file = -1}, library->bytes);
    if (is_schema_code(library->bytes))
        return open_schema(library->bytes);
    /* It stays open: debuggers find the symbols through it, and dlopen must not see its name twice.
     */
    int file = memfd_create("roomtick-game", MFD_CLOEXEC);
    if (file < 0 || !rt_write_all(file, library->bytes)) {
        rt_fail(error, RT_ERROR_SYSTEM, "%s", strerror(errno));
        unload(NULL, file);
        return NULL;
    }
    char path[FILE_NAME_BYTES];
    name_file(file, path);
    return open_unnamed(path, file, library->bytes, error);
}

const rt_game *rt_library_open_file(const char *path, rt_error *error)
{
    rt_library library;
    if (rt_library_read(&library, &(rt_served_game){.library = path}, error) != RT_OK)
        return NULL;
    /* Without a slash, dlopen would search the system's folders. */
    char local[PATH_MAX];
    snprintf(local, sizeof local, "%s%s", strchr(path, '/') ? "" : "./", path);
    rt_error cause;
    const rt_game *game = is_schema_code(library.bytes)
                              ? open_schema(library.bytes)
                              : open_unnamed(local, -1, library.bytes, &cause);
    if (!game)
        rt_fail(error, RT_ERROR_INVALID, "cannot load %s: %s", path, cause.text);
    free((void *)library.bytes.data);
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
