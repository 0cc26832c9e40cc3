#include "replay/quota.h"

#include "net/now.h"

#include <dirent.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* People move and delete files too, so nothing is deleted on the word of an older listing. */
enum { LISTING_LIFE_US = 10000000 };

typedef struct rt_finished_file {
    char *name;
    uint64_t bytes, changed_ns;
} finished_file;

static int oldest_first(const void *left, const void *right)
{
    const finished_file *a = left, *b = right;
    if (a->changed_ns == b->changed_ns)
        return strcmp(a->name, b->name);
    return a->changed_ns < b->changed_ns ? -1 : 1;
}

static void forget_files(rt_quota *quota)
{
    while (quota->finished.count > 0)
        free(quota->finished.items[--quota->finished.count].name);
}

static void list_folder(rt_quota *quota)
{
    forget_files(quota);
    quota->used_bytes = quota->deleted_count = 0;
    quota->listed_us = rt_now_us();
    DIR *folder = opendir(quota->folder);
    if (!folder)
        return;
    for (const struct dirent *entry; (entry = readdir(folder));) {
        const char *name = entry->d_name;
        struct stat status;
        if (fnmatch("*.replay", name, 0) != 0 ||
            fstatat(dirfd(folder), name, &status, AT_SYMLINK_NOFOLLOW) != 0 ||
            !S_ISREG(status.st_mode))
            continue;
        quota->used_bytes += (uint64_t)status.st_size;
        if (!quota->is_in_use(quota->context, name))
            RT_APPEND(quota->finished) = (finished_file){
                rt_duplicate(name, strlen(name)), (uint64_t)status.st_size,
                (uint64_t)status.st_mtim.tv_sec * 1000000000 + (uint64_t)status.st_mtim.tv_nsec};
    }
    closedir(folder);
    if (quota->finished.count > 0)
        qsort(quota->finished.items, quota->finished.count, sizeof(finished_file), oldest_first);
}

static void delete_oldest(rt_quota *quota)
{
    const finished_file *oldest = &quota->finished.items[quota->deleted_count++];
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", quota->folder, oldest->name);
    if (!quota->is_in_use(quota->context, oldest->name) && unlink(path) == 0)
        quota->used_bytes -= RT_MIN(oldest->bytes, quota->used_bytes);
}

static bool fits(const rt_quota *quota, uint64_t bytes)
{
    return quota->used_bytes + bytes <= quota->limit_bytes;
}

bool rt_quota_take(rt_quota *quota, uint64_t bytes)
{
    if (bytes > quota->limit_bytes)
        return false;
    if (!quota->listed_us ||
        (!fits(quota, bytes) && rt_now_us() - quota->listed_us > LISTING_LIFE_US))
        list_folder(quota);
    while (!fits(quota, bytes) && quota->deleted_count < quota->finished.count)
        delete_oldest(quota);
    if (!fits(quota, bytes))
        return false;
    quota->used_bytes += bytes;
    return true;
}

void rt_quota_finish(rt_quota *quota, const char *name, uint64_t bytes)
{
    if (bytes > 0)
        RT_APPEND(quota->finished) = (finished_file){rt_duplicate(name, strlen(name)), bytes, 0};
}

void rt_quota_release(rt_quota *quota)
{
    forget_files(quota);
    free(quota->finished.items);
}
