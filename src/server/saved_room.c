#include "server/saved_room.h"

#include "base/text.h"
#include "net/files.h"
#include "net/now.h"
#include "server/log.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { FORMAT_VERSION = 1, SUM_BYTES = 16 };

static const char magic[] = "roomtick room\n";
static const char *const endings[] = {[RT_SAVED_AT_STOP] = ".room", [RT_SAVED_IN_PLAY] = ".world"};

typedef struct path {
    char text[PATH_MAX];
} path;

static path path_of(const char *data_dir, uint64_t room, rt_saving when)
{
    path made;
    snprintf(made.text, sizeof made.text, "%s/rooms/%" PRIu64 "%s", data_dir, room, endings[when]);
    return made;
}

bool rt_save_room(const char *data_dir, uint64_t room, rt_bytes image, rt_saving when)
{
    rt_writer out = {0};
    rt_write_bytes(&out, magic, strlen(magic));
    rt_write_bits(&out, FORMAT_VERSION, 8);
    rt_write_u64(&out, rt_unix_ms());
    rt_write_bytes(&out, image.data, image.size);
    uint8_t sum[SUM_BYTES];
    crypto_generichash(sum, sizeof sum, out.data, out.bits / 8, NULL, 0);
    rt_write_bytes(&out, sum, sizeof sum);
    path file = path_of(data_dir, room, when);
    bool saved = rt_replace_file(file.text, rt_written(&out), when == RT_SAVED_IN_PLAY);
    if (!saved)
        rt_log_line("%s cannot be saved: %s", file.text, strerror(errno));
    free(out.data);
    return saved;
}

void rt_sync_saved_rooms(const char *data_dir)
{
    int folder = open(data_dir, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0 || syncfs(folder) != 0)
        rt_log_line("the rooms in %s may not have reached the disk: %s", data_dir, strerror(errno));
    if (folder >= 0)
        close(folder);
}

void rt_mark_resumed(const char *data_dir, uint64_t room, bool is_lasting)
{
    path stopped = path_of(data_dir, room, RT_SAVED_AT_STOP);
    path in_play = path_of(data_dir, room, RT_SAVED_IN_PLAY);
    if (is_lasting)
        rename(stopped.text, in_play.text);
    else
        rt_forget_saved_room(data_dir, room);
}

void rt_forget_saved_room(const char *data_dir, uint64_t room)
{
    for (size_t when = RT_LENGTH(endings); when-- > 0;) {
        path file = path_of(data_dir, room, (rt_saving)when);
        unlink(file.text);
    }
}

rt_result rt_read_saved_room(rt_bytes file, rt_image *image, uint64_t *saved_ms, rt_error *error)
{
    rt_reader in = rt_reader_of((rt_bytes){file.data, file.size - RT_MIN(file.size, SUM_BYTES)});
    rt_bytes start = rt_read_span(&in, strlen(magic));
    if (!rt_reader_ok(&in) || memcmp(start.data, magic, start.size) != 0)
        return rt_fail(error, RT_ERROR_INVALID, "it is not a saved room");
    if (rt_read_bits(&in, 8) > FORMAT_VERSION)
        return rt_fail(error, RT_ERROR_INVALID, "it is from a newer Roomtick");
    *saved_ms = rt_read_u64(&in);
    uint8_t sum[SUM_BYTES];
    crypto_generichash(sum, sizeof sum, in.data, in.size, NULL, 0);
    return memcmp(sum, in.data + in.size, sizeof sum) == 0 &&
                   rt_image_read(rt_read_rest(&in), image)
               ? RT_OK
               : rt_fail(error, RT_ERROR_INVALID, "it is damaged");
}

/* A world that was stopped while Redis was away is newer than the one that the cluster has. */
static void supersede(const char *data_dir, uint64_t room, rt_saving when, bool is_lasting)
{
    path file = path_of(data_dir, room, when);
    char aside[sizeof file.text + sizeof ".superseded"];
    snprintf(aside, sizeof aside, "%s.superseded", file.text);
    if (is_lasting && when == RT_SAVED_AT_STOP && rename(file.text, aside) == 0)
        rt_log_line("the cluster has gone on with room %" PRIu64 "; this node's save is kept as %s",
                    room, aside);
    rt_forget_saved_room(data_dir, room);
}

static bool resume(const char *data_dir, const char *file, rt_saving when, rt_lobby *lobby)
{
    rt_bytes bytes = {0};
    rt_image image = {0};
    rt_error error;
    uint64_t saved_ms = 0;
    uint64_t now_ms = rt_unix_ms();
    rt_result result = rt_read_file(file, INT32_MAX, &bytes)
                           ? rt_read_saved_room(bytes, &image, &saved_ms, &error)
                           : rt_fail(&error, RT_ERROR_SYSTEM, "%s", strerror(errno));
    /* A copy under another name would start the room again at every start. */
    path own = path_of(data_dir, image.room, when);
    if (result == RT_OK && strcmp(file, own.text) != 0)
        result = rt_fail(&error, RT_ERROR_INVALID, "it holds room %" PRIu64, image.room);
    /* The cluster has gone on with it since. */
    const rt_lobby_room *known = result == RT_OK ? rt_lobby_find_anywhere(lobby, image.room) : NULL;
    if (known && !known->from_disk) {
        supersede(data_dir, image.room, when, known->edition->schema->lasting_s > 0);
        free((void *)bytes.data);
        return false;
    }
    /* How long a world's clients have been without it is unknown: they played on after the save. */
    if (result == RT_OK)
        result = when == RT_SAVED_AT_STOP
                     ? rt_lobby_resume(lobby, &image, now_ms - RT_MIN(saved_ms, now_ms), 0, &error)
                     : rt_lobby_resume(lobby, &image, 0, (uint32_t)(now_ms / 1000), &error);
    if (result != RT_OK)
        rt_log_line("%s is refused, and left as it is: %s", file, error.text);
    free((void *)bytes.data);
    return result == RT_OK;
}

static bool has_ending(const char *name, rt_saving when)
{
    const char *dot = strrchr(name, '.');
    return dot && strcmp(dot, endings[when]) == 0;
}

void rt_resume_saved_rooms(const char *data_dir, rt_lobby *lobby)
{
    char file[PATH_MAX + NAME_MAX];
    snprintf(file, sizeof file, "%s/rooms", data_dir);
    DIR *folder = opendir(file);
    uint32_t count = 0;
    for (const struct dirent *entry; folder && (entry = readdir(folder));) {
        uint64_t room = strtoull(entry->d_name, NULL, 10);
        rt_saving when =
            has_ending(entry->d_name, RT_SAVED_IN_PLAY) ? RT_SAVED_IN_PLAY : RT_SAVED_AT_STOP;
        path stopped = path_of(data_dir, room, RT_SAVED_AT_STOP);
        if (!has_ending(entry->d_name, when) ||
            (when == RT_SAVED_IN_PLAY && access(stopped.text, F_OK) == 0))
            continue;
        snprintf(file, sizeof file, "%s/rooms/%s", data_dir, entry->d_name);
        count += resume(data_dir, file, when, lobby);
    }
    if (folder)
        closedir(folder);
    if (count > 0)
        rt_log_line("resuming %u saved room%s", count, count == 1 ? "" : "s");
}
