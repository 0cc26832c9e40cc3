#include "net/home.h"

#include <dlfcn.h>
#include <libgen.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static const char configured_home[] = RT_CONFIGURED_HOME;

static bool exists_in(const char *folder, const char *name, char path[PATH_MAX])
{
    return snprintf(path, PATH_MAX, "%s/%s", folder, name) < PATH_MAX && access(path, F_OK) == 0;
}

/* The mark keeps a folder of the user's own, such as `web` beside their program, from being served.
 */
static bool is_home(const char *folder)
{
    char mark[PATH_MAX];
    return exists_in(folder, "roomtick.version", mark);
}

static bool find_own_file(char file[PATH_MAX])
{
    Dl_info place;
    struct link_map *object = NULL;
    bool is_library =
        dladdr1(configured_home, &place, (void **)&object, RTLD_DL_LINKMAP) && *object->l_name;
    if (is_library)
        return realpath(object->l_name, file);
    /* Unlike realpath, this still answers once an upgrade has replaced the program. */
    ssize_t size = readlink("/proc/self/exe", file, PATH_MAX - 1);
    if (size > 0)
        file[size] = '\0';
    return size > 0;
}

bool rt_home_path(const char *inside, char path[PATH_MAX])
{
    const char *given = secure_getenv("ROOMTICK_HOME");
    if (given && *given)
        return exists_in(given, inside, path);
    char file[PATH_MAX];
    if (find_own_file(file)) {
        const char *folder = dirname(file);
        char below[PATH_MAX];
        if (is_home(folder))
            return exists_in(folder, inside, path);
        if (exists_in(folder, "roomtick", below) && is_home(below))
            return exists_in(below, inside, path);
    }
    return exists_in(configured_home, inside, path);
}
