#include "server/archive.h"

#include "base/memory.h"
#include "net/files.h"
#include "replay/recorder.h"
#include "server/log.h"
#include "server/saved_room.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

enum { MAX_WAITING_BYTES = 256 << 20 };

struct rt_archive {
    const char *data_dir;
    char replays[PATH_MAX];
    rt_recorder *recorder;
    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t news;
    rt_queue waiting;
    bool stopping, is_dropping;
};

/* As one word for a shell. Release with free(). */
static char *quote(const char *text)
{
    char *quoted = RT_NEW(char, 4 * strlen(text) + sizeof "''");
    char *end = stpcpy(quoted, "'");
    for (; *text; text++)
        end = stpcpy(end, *text == '\'' ? "'\\''" : (char[]){*text, '\0'});
    *end = '\'';
    return quoted;
}

static void keep_fault(const rt_archive *archive, const rt_image *image)
{
    char path[PATH_MAX];
    rt_error error;
    if (rt_recorder_keep_fault(archive->recorder, image, path, sizeof path, &error) != RT_OK) {
        rt_log_line("room %" PRIu64 ": the fault's replay cannot be written: %s", image->room,
                    error.text);
        return;
    }
    char *file = quote(path);
    char *data_dir = quote(archive->data_dir);
    rt_log_line("room %" PRIu64
                ": to repeat the fault, run under gdb: roomtick replay %s --verify --data %s",
                image->room, file, data_dir);
    free(file);
    free(data_dir);
}

static void keep_code(const rt_archive *archive, const rt_memo *memo)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/code/%016" PRIx64 ".so", archive->data_dir, memo->key);
    if (!rt_replace_file(path, memo->body, true))
        rt_log_line("%s cannot be saved: %s", path, strerror(errno));
}

static void carry_out(const rt_archive *archive, const rt_memo *memo)
{
    rt_image image;
    if (memo->kind == RT_MEMO_SEGMENT && rt_image_read(memo->body, &image)) {
        rt_recorder_add(archive->recorder, &image);
    } else if (memo->kind == RT_MEMO_FAULT && rt_image_read(memo->body, &image)) {
        keep_fault(archive, &image);
    } else if (memo->kind == RT_MEMO_CODE) {
        keep_code(archive, memo);
    } else if (memo->kind == RT_MEMO_WORLD) {
        rt_save_room(archive->data_dir, memo->room, memo->body, RT_SAVED_IN_PLAY);
    } else if (memo->kind == RT_MEMO_RESUMED) {
        rt_mark_resumed(archive->data_dir, memo->room, memo->number);
    } else if (memo->kind == RT_MEMO_ENDED) {
        rt_recorder_end(archive->recorder, memo->room);
        if (!memo->number)
            rt_forget_saved_room(archive->data_dir, memo->room);
    }
}

static void *run(void *context)
{
    rt_archive *archive = context;
    for (bool stopping = false; !stopping;) {
        pthread_mutex_lock(&archive->lock);
        while (rt_queue_size(&archive->waiting) == 0 && !archive->stopping)
            pthread_cond_wait(&archive->news, &archive->lock);
        rt_queue batch = archive->waiting;
        archive->waiting = (rt_queue){0};
        stopping = archive->stopping;
        pthread_mutex_unlock(&archive->lock);
        rt_memo memo;
        for (size_t size; (size = rt_memo_peek(&batch, &memo)); rt_queue_drop(&batch, size))
            carry_out(archive, &memo);
        free(batch.data);
    }
    return NULL;
}

rt_archive *rt_archive_create(const char *data_dir, uint64_t replay_quota_bytes)
{
    rt_archive *archive = RT_NEW(rt_archive, 1);
    *archive =
        (rt_archive){data_dir, .lock = PTHREAD_MUTEX_INITIALIZER, .news = PTHREAD_COND_INITIALIZER};
    snprintf(archive->replays, sizeof archive->replays, "%s/replays", data_dir);
    archive->recorder =
        rt_recorder_create(&(rt_recorder_desc){archive->replays, replay_quota_bytes, rt_log_line});
    int cause = pthread_create(&archive->thread, NULL, run, archive);
    if (cause == 0)
        return archive;
    rt_recorder_destroy(archive->recorder);
    free(archive);
    errno = cause;
    return NULL;
}

void rt_archive_destroy(rt_archive *archive)
{
    if (!archive)
        return;
    pthread_mutex_lock(&archive->lock);
    archive->stopping = true;
    pthread_cond_signal(&archive->news);
    pthread_mutex_unlock(&archive->lock);
    pthread_join(archive->thread, NULL);
    rt_recorder_destroy(archive->recorder);
    free(archive);
}

void rt_archive_post(rt_archive *archive, const rt_memo *memo)
{
    pthread_mutex_lock(&archive->lock);
    bool drops = (memo->kind == RT_MEMO_SEGMENT || memo->kind == RT_MEMO_WORLD) &&
                 rt_queue_size(&archive->waiting) > MAX_WAITING_BYTES;
    if (!drops)
        rt_memo_push(&archive->waiting, memo);
    pthread_cond_signal(&archive->news);
    pthread_mutex_unlock(&archive->lock);
    if (drops && !archive->is_dropping)
        rt_log_line(
            "the disk does not keep up, so replays will have gaps and worlds are saved later");
    archive->is_dropping = drops;
}
