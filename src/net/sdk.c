#include "net/sdk.h"

#include "base/memory.h"
#include "net/files.h"
#include "net/home.h"

#include <stdio.h>
#include <stdlib.h>

enum { MAX_FILE_BYTES = 16 << 20 };

bool rt_is_plain_sdk_file(const char *name)
{
    static const char *const names[] = {"index.js", "index.js.map", "kit.js.map", "wallet.js.map",
                                        "roomtick.wasm"};
    for (size_t i = 0; i < RT_LENGTH(names); i++)
        if (strcmp(name, names[i]) == 0)
            return true;
    return false;
}

/* A browser would find the package by its bare name only through an import map. */
static rt_bytes with_relative_imports(rt_bytes script)
{
    static const char bare[] = "from\"roomtick\"";
    static const char relative[] = "from\"./index.js\"";
    rt_writer out = {0};
    const uint8_t *at = script.data;
    const uint8_t *end = at + script.size;
    for (const uint8_t *found; (found = memmem(at, (size_t)(end - at), bare, strlen(bare)));) {
        rt_write_bytes(&out, at, (size_t)(found - at));
        rt_write_bytes(&out, relative, strlen(relative));
        at = found + strlen(bare);
    }
    rt_write_bytes(&out, at, (size_t)(end - at));
    return rt_written(&out);
}

bool rt_read_sdk_file(const char *name, rt_bytes *body)
{
    bool is_plain = rt_is_plain_sdk_file(name);
    if (!is_plain && strcmp(name, "kit.js") != 0 && strcmp(name, "wallet.js") != 0)
        return false;
    char inside[32];
    char path[PATH_MAX];
    snprintf(inside, sizeof inside, "web/%s", name);
    rt_bytes file;
    if (!rt_home_path(inside, path) || !rt_read_file(path, MAX_FILE_BYTES, &file))
        return false;
    *body = is_plain ? file : with_relative_imports(file);
    if (!is_plain)
        free((void *)file.data);
    return true;
}
