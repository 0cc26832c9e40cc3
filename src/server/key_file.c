#include "server/key_file.h"

#include "base/memory.h"
#include "base/text.h"
#include "net/files.h"

#include <errno.h>
#include <limits.h>
#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

typedef struct secret_file {
    const char *name, *heading, *what;
} secret_file;

static const secret_file key_file = {"server.key", "roomtick-key 1", "key"};
static const secret_file token_file = {"admin.token", "roomtick-admin-token 1", "token"};

/* Written aside and linked into place, so that neither a crash nor a second server leaves half. */
static bool create(const char *path, const char *heading)
{
    rt_make_folders(path);
    char aside[PATH_MAX + 8];
    snprintf(aside, sizeof aside, "%s.XXXXXX", path);
    int file = mkstemp(aside);
    if (file < 0)
        return false;
    uint8_t secret[RT_KEY_BYTES];
    char text[RT_KEY_TEXT_BYTES];
    randombytes_buf(secret, sizeof secret);
    rt_key_to_text(secret, text);
    bool made = dprintf(file, "%s\n%s\n", heading, text) > 0 && fsync(file) == 0 &&
                (link(aside, path) == 0 || errno == EEXIST || rename(aside, path) == 0);
    int cause = errno;
    sodium_memzero(secret, sizeof secret);
    sodium_memzero(text, sizeof text);
    close(file);
    unlink(aside);
    errno = cause;
    return made;
}

static rt_result load(const char *data_dir, secret_file kind, uint8_t secret[RT_KEY_BYTES],
                      rt_error *error)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", data_dir, kind.name);
    FILE *file = fopen(path, "re");
    if (!file && errno == ENOENT && create(path, kind.heading))
        file = fopen(path, "re");
    if (!file)
        return rt_fail(error, RT_ERROR_SYSTEM, "%s: %s", path, strerror(errno));
    char text[256] = "";
    text[fread(text, 1, sizeof text - 1, file)] = '\0';
    fclose(file);

    const char *start = (const char *)rt_text_trimmed(rt_bytes_of_text(text)).data;
    const char *rest = start + strlen(kind.heading);
    bool good = strncmp(start, kind.heading, strlen(kind.heading)) == 0 &&
                rt_key_from_text(secret, rest, strlen(rest));
    sodium_memzero(text, sizeof text);
    return good ? RT_OK
                : rt_fail(error, RT_ERROR_INVALID,
                          "%s is damaged or from a newer Roomtick; restore it, or delete it for a "
                          "new %s",
                          path, kind.what);
}

static bool fits(const char *data_dir)
{
    char *whole = realpath(data_dir, NULL);
    size_t size = strlen(whole ? whole : data_dir);
    free(whole);
    return size > 0 && RT_MAX(size, strlen(data_dir)) <= RT_MAX_DATA_DIR_BYTES;
}

rt_result rt_load_key(const char *data_dir, rt_key_pair *key, rt_error *error)
{
    uint8_t secret[RT_KEY_BYTES];
    rt_result result = fits(data_dir) ? load(data_dir, key_file, secret, error) : RT_ERROR_INVALID;
    /* Only a folder that exists has a whole path. */
    if (!fits(data_dir))
        result = rt_fail(error, RT_ERROR_INVALID,
                         "the data folder's path must have 1 to %d bytes, counted from the root",
                         RT_MAX_DATA_DIR_BYTES);
    if (result == RT_OK)
        rt_key_pair_init(key, secret);
    sodium_memzero(secret, sizeof secret);
    return result;
}

rt_result rt_load_admin_token(const char *data_dir, char token[RT_KEY_TEXT_BYTES], rt_error *error)
{
    uint8_t secret[RT_KEY_BYTES];
    rt_result result = load(data_dir, token_file, secret, error);
    if (result == RT_OK)
        rt_key_to_text(secret, token);
    sodium_memzero(secret, sizeof secret);
    return result;
}

static rt_result adopt(const char *data_dir, secret_file kind, const uint8_t secret[RT_KEY_BYTES],
                       rt_error *error)
{
    uint8_t own[RT_KEY_BYTES];
    rt_result result = load(data_dir, kind, own, error);
    bool differs = result == RT_OK && sodium_memcmp(own, secret, sizeof own) != 0;
    sodium_memzero(own, sizeof own);
    if (!differs)
        return result;
    char path[PATH_MAX];
    char aside[PATH_MAX];
    char text[128];
    snprintf(path, sizeof path, "%s/%s", data_dir, kind.name);
    snprintf(aside, sizeof aside, "%s/%s.alone", data_dir, kind.name);
    rt_key_to_text(secret, stpcpy(stpcpy(text, kind.heading), "\n"));
    stpcpy(strchr(text, '\0'), "\n");
    if ((access(aside, F_OK) != 0 && rename(path, aside) != 0) ||
        !rt_replace_file(path, rt_bytes_of_text(text), true))
        result = rt_fail(error, RT_ERROR_SYSTEM, "%s: %s", path, strerror(errno));
    sodium_memzero(text, sizeof text);
    return result;
}

rt_result rt_adopt_secrets(const char *data_dir, const uint8_t key[RT_KEY_BYTES],
                           const uint8_t token[RT_KEY_BYTES], rt_error *error)
{
    rt_result result = adopt(data_dir, key_file, key, error);
    return result == RT_OK ? adopt(data_dir, token_file, token, error) : result;
}
