/* The list of replays. The folder may hold many thousands, so each of the supervisor's turns reads
 * only a part, and joins go on in between. */
#include "server/verbs.h"

#include "server/words.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

enum { FILES_PER_TURN = 256 };

typedef struct replay_file {
    char *name;
    int64_t bytes, written_s;
} replay_file;

typedef struct rt_replay_scan {
    uint64_t task;
    DIR *folder;
    char *find;
    uint32_t skip, count;
    RT_ARRAY(replay_file) files;
} rt_replay_scan;

bool rt_is_replay_name(const char *name)
{
    const char *dot = strchr(name, '.');
    return dot && dot > name && strcmp(dot, ".replay") == 0 && !strchr(name, '/');
}

void rt_verb_replays(const rt_verb_call *asked)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/replays", asked->node->data_dir);
    DIR *folder = opendir(path);
    if (!folder) {
        if (errno != ENOENT)
            rt_task_fail(asked->task, "%s: %s", path, strerror(errno));
        return;
    }
    asked->task->pending++;
    RT_APPEND(*rt_admin_replay_scans(asked->node)) =
        (rt_replay_scan){asked->task->id, folder, rt_duplicate(asked->find, strlen(asked->find)),
                         asked->skip, .count = asked->count};
}

/* False once the folder has ended. */
static bool read_part(rt_replay_scan *scan)
{
    for (int i = 0; i < FILES_PER_TURN; i++) {
        const struct dirent *entry = readdir(scan->folder);
        struct stat status;
        if (!entry)
            return false;
        if (rt_is_replay_name(entry->d_name) && strcasestr(entry->d_name, scan->find) &&
            fstatat(dirfd(scan->folder), entry->d_name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
            S_ISREG(status.st_mode))
            RT_APPEND(scan->files) =
                (replay_file){rt_duplicate(entry->d_name, strlen(entry->d_name)), status.st_size,
                              status.st_mtime};
    }
    return true;
}

static int newest_first(const void *a, const void *b)
{
    const replay_file *left = a;
    const replay_file *right = b;
    if (left->written_s != right->written_s)
        return left->written_s > right->written_s ? -1 : 1;
    return strcmp(left->name, right->name);
}

static void answer(rt_node *node, rt_replay_scan *scan)
{
    rt_task *task = rt_admin_task(node, scan->task);
    if (scan->files.count > 0)
        qsort(scan->files.items, scan->files.count, sizeof *scan->files.items, newest_first);
    uint32_t end = rt_page_end(task, scan->skip, scan->count, scan->files.count);
    for (uint32_t i = scan->skip; i < end; i++) {
        const replay_file *file = &scan->files.items[i];
        json_array_append_new(task->rows,
                              json_pack("{so sI so}", "file", rt_json_text(file->name), "bytes",
                                        (json_int_t)file->bytes, "written",
                                        rt_json_time((uint64_t)file->written_s * 1000)));
    }
    rt_admin_resume(node, scan->task);
}

static void release(rt_replay_scan *scan)
{
    closedir(scan->folder);
    for (uint32_t i = 0; i < scan->files.count; i++)
        free(scan->files.items[i].name);
    free(scan->files.items);
    free(scan->find);
}

uint64_t rt_run_replay_scans(rt_node *node)
{
    rt_replay_scans *scans = rt_admin_replay_scans(node);
    if (scans->count > 0 && !read_part(scans->items)) {
        rt_replay_scan ended = *scans->items;
        memmove(scans->items, scans->items + 1, --scans->count * sizeof ended);
        answer(node, &ended);
        release(&ended);
    }
    return scans->count > 0 ? node->now_us : RT_NEVER;
}

void rt_replay_scans_free(rt_replay_scans *scans)
{
    for (uint32_t i = 0; i < scans->count; i++)
        release(&scans->items[i]);
    free(scans->items);
}
