#include "cli/games.h"

#include "base/text.h"
#include "net/home.h"
#include "server/library.h"

#include <dirent.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

static char *join(rt_found_games *found, const char *folder, size_t folder_size, const char *name)
{
    size_t size = folder_size + strlen(name) + 2;
    char *path = RT_ARENA_NEW(&found->paths, char, size);
    snprintf(path, size, "%.*s/%s", (int)folder_size, folder, name);
    return path;
}

static char *beside(rt_found_games *found, const char *path, const char *name)
{
    const char *slash = strrchr(path, '/');
    return slash ? join(found, path, (size_t)(slash - path), name) : join(found, ".", 1, name);
}

static bool is_kind(const char *path, mode_t kind)
{
    struct stat status;
    return stat(path, &status) == 0 && (status.st_mode & S_IFMT) == kind;
}

static void add_library(rt_found_games *found, const char *path)
{
    const char *web = beside(found, path, "web");
    const char *built = beside(found, path, "build/web");
    if (is_kind(beside(found, path, "web/main.ts"), S_IFREG) && is_kind(built, S_IFDIR))
        web = built;
    RT_APPEND(found->list) =
        (rt_served_game){.library = path, .web_dir = is_kind(web, S_IFDIR) ? web : NULL};
}

static int is_library(const struct dirent *entry)
{
    const char *dot = strrchr(entry->d_name, '.');
    return dot && strcmp(dot, ".so") == 0;
}

static int is_schema(const struct dirent *entry)
{
    return entry->d_name[0] != '.' && rt_is_schema_path(entry->d_name);
}

static int is_rules(const struct dirent *entry)
{
    const char *dot = strrchr(entry->d_name, '.');
    return dot &&
           (strcasecmp(dot, ".c") == 0 || strcmp(dot, ".cc") == 0 || strcmp(dot, ".cpp") == 0);
}

static int is_visible(const struct dirent *entry)
{
    return entry->d_name[0] != '.';
}

/* The entries' paths, in order, ended by NULL. */
static const char **list_folder(rt_found_games *found, const char *folder,
                                int (*wanted)(const struct dirent *))
{
    struct dirent **entries = NULL;
    int count = scandir(folder, &entries, wanted, alphasort);
    const char **paths = RT_ARENA_NEW(&found->paths, const char *, (size_t)RT_MAX(count, 0) + 1);
    for (int i = 0; i < count; i++) {
        paths[i] = join(found, folder, strlen(folder), entries[i]->d_name);
        free(entries[i]);
    }
    free((void *)entries);
    return paths;
}

static const char *library_in(rt_found_games *found, const char *folder, bool *several)
{
    const char **libraries = list_folder(found, folder, is_library);
    /* A schema beside rules that are not built is not the whole game. */
    if (!libraries[0] && !*list_folder(found, folder, is_rules))
        libraries = list_folder(found, folder, is_schema);
    if (!libraries[0])
        libraries = list_folder(found, join(found, folder, strlen(folder), "build"), is_library);
    *several = libraries[0] && libraries[1];
    return libraries[0];
}

rt_result rt_find_games(rt_found_games *found, const char *name, rt_error *error)
{
    bool several = false;
    const char *library = !name                    ? NULL
                          : is_kind(name, S_IFREG) ? name
                                                   : library_in(found, name, &several);
    if (several)
        return rt_fail(error, RT_ERROR_INVALID, "%s holds several libraries or schemas; name one",
                       name);
    if (library) {
        add_library(found, library);
        return RT_OK;
    }

    char home[PATH_MAX];
    rt_home_path("games", home);
    char known[300] = "";
    uint32_t before = found->list.count;
    for (const char **folder = list_folder(found, home, is_visible); *folder; folder++) {
        const char *bundled = strrchr(*folder, '/') + 1;
        library = library_in(found, *folder, &several);
        if (library && (!name || strcasecmp(name, bundled) == 0))
            add_library(found, library);
        if (library)
            snprintf(known + strlen(known), sizeof known - strlen(known), "%s%s",
                     *known ? ", " : "", bundled);
    }
    if (found->list.count > before)
        return RT_OK;
    if (!name)
        return rt_fail(error, RT_ERROR_INVALID,
                       "no games are bundled with this program; name a game's folder or library");
    if (is_kind(name, S_IFDIR))
        return rt_fail(error, RT_ERROR_INVALID,
                       "%s holds no game's library (.so); build the game first", name);
    return rt_fail(error, RT_ERROR_INVALID,
                   "there is no game \"%s\"; give a folder, a library or one of: %s", name, known);
}

void rt_found_games_free(rt_found_games *found)
{
    free(found->list.items);
    rt_arena_free(&found->paths);
}
