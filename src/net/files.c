#include "net/files.h"

#include "base/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static bool close_with(int file, bool good)
{
    int cause = errno;
    close(file);
    errno = cause;
    return good;
}

bool rt_read_all(int file, uint64_t offset, void *bytes, size_t size)
{
    for (size_t at = 0; at < size;) {
        ssize_t got = pread(file, (char *)bytes + at, size - at, (off_t)(offset + at));
        if (got == 0)
            errno = EIO;
        if (got <= 0 && errno != EINTR)
            return false;
        at += (size_t)RT_MAX(got, 0);
    }
    return true;
}

bool rt_read_file(const char *path, size_t most_bytes, rt_bytes *bytes)
{
    struct stat status;
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0)
        return false;
    if (fstat(file, &status) != 0)
        return close_with(file, false);
    if (!S_ISREG(status.st_mode) || (size_t)status.st_size > most_bytes) {
        errno = S_ISDIR(status.st_mode) ? EISDIR : S_ISREG(status.st_mode) ? EFBIG : EINVAL;
        return close_with(file, false);
    }
    uint8_t *data = RT_NEW(uint8_t, (size_t)status.st_size + 1);
    bool good = rt_read_all(file, 0, data, (size_t)status.st_size);
    if (good)
        *bytes = (rt_bytes){data, (size_t)status.st_size};
    else
        free(data);
    return close_with(file, good);
}

bool rt_write_all(int file, rt_bytes bytes)
{
    for (size_t at = 0; at < bytes.size;) {
        ssize_t put = write(file, bytes.data + at, bytes.size - at);
        if (put < 0 && errno != EINTR)
            return false;
        at += (size_t)RT_MAX(put, 0);
    }
    return true;
}

void rt_make_folders(const char *path)
{
    char *copy = rt_duplicate(path, strlen(path));
    for (char *slash = strchr(copy + (*copy != '\0'), '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(copy, strchr(slash + 1, '/') ? 0777 : 0700);
        *slash = '/';
    }
    free(copy);
}

/* A rename lasts only once its folder does. Some file systems cannot say. */
static void sync_folder_of(const char *path)
{
    char *copy = rt_duplicate(path, strlen(path));
    int folder = open(dirname(copy), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    free(copy);
    if (folder >= 0)
        close_with(folder, fsync(folder) == 0);
}

bool rt_replace_file(const char *path, rt_bytes bytes, bool durable)
{
    char aside[PATH_MAX + 8];
    snprintf(aside, sizeof aside, "%s.part", path);
    rt_make_folders(path);
    int file = open(aside, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0600);
    if (file < 0)
        return false;
    bool good =
        rt_write_all(file, bytes) && (!durable || fsync(file) == 0) && rename(aside, path) == 0;
    int cause = errno;
    if (!good)
        unlink(aside);
    else if (durable)
        sync_folder_of(path);
    errno = cause;
    return close_with(file, good);
}
