/* No file stays open: a room's parts wait in memory for a few seconds, and are then appended. */
#include "replay/recorder.h"

#include "base/index.h"
#include "base/text.h"
#include "net/files.h"
#include "net/now.h"
#include "replay/format.h"
#include "replay/quota.h"
#include "room/journal.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    MOST_WAITING_MS = 4000,
    MOST_WAITING_BYTES = 32768,
    SWEEP_US = 1000000,
    KEYFRAME_S = 30,
    KEYFRAME_TICKLESS_EVENTS = 4096,
    NAME_BYTES = RT_MAX_NAME_BYTES + 64,
};

typedef struct recording {
    rt_indexed by_room;
    char name[NAME_BYTES];
    bool stopped;
    uint64_t file_bytes;

    rt_writer waiting; /* parts */
    uint64_t waiting_since_ms, waiting_since_us;

    /* The last segment: enough to know it, or its successor, when it comes. */
    uint64_t code, start_hash, journal_hash, end_events;
    size_t journal_bytes;
    rt_checkpoint_head start;
    uint32_t tick_hz, keyframe_tick;
} recording;

struct rt_recorder {
    void (*log)(const char *format, ...);
    char *folder;
    rt_quota quota;
    rt_index recordings;
    ZSTD_CCtx *packer;
    uint64_t swept_us;
    bool has_complained; /* and no recording has begun well since */
};

static bool is_in_use(void *context, const char *name)
{
    const rt_recorder *recorder = context;
    const char *dash = strrchr(name, '-');
    const rt_indexed *found =
        dash ? rt_index_find(&recorder->recordings, strtoull(dash + 1, NULL, 10)) : NULL;
    return found && strcmp(RT_CONTAINER(found, recording, by_room)->name, name) == 0;
}

rt_recorder *rt_recorder_create(const rt_recorder_desc *desc)
{
    rt_recorder *recorder = RT_NEW(rt_recorder, 1);
    recorder->log = desc->log;
    recorder->folder = rt_duplicate(desc->folder, strlen(desc->folder));
    recorder->quota = (rt_quota){.folder = recorder->folder,
                                 .limit_bytes = desc->quota_bytes,
                                 .is_in_use = is_in_use,
                                 .context = recorder};
    recorder->packer = ZSTD_createCCtx();
    RT_ASSERT(recorder->packer, "out of memory");
    return recorder;
}

static void path_of(const rt_recorder *recorder, const char *name, char path[PATH_MAX])
{
    snprintf(path, PATH_MAX, "%s/%s", recorder->folder, name);
}

static void drop_waiting(recording *room)
{
    free(room->waiting.data);
    room->waiting = (rt_writer){0};
}

/* A full disk stops every room, and one line says it for all. */
static void stop(rt_recorder *recorder, recording *room, const char *why)
{
    if (recorder->log && !recorder->has_complained)
        recorder->log("recording stopped in %s/%s: %s; play goes on", recorder->folder, room->name,
                      why);
    recorder->has_complained = room->stopped = true;
    drop_waiting(room);
}

static bool append(const char *path, uint64_t offset, rt_bytes bytes)
{
    if (offset == 0)
        rt_make_folders(path);
    int file = open(path, O_WRONLY | O_CLOEXEC | O_NOFOLLOW | (offset ? 0 : O_CREAT), 0600);
    if (file < 0)
        return false;
    bool good = lseek(file, (off_t)offset, SEEK_SET) >= 0 && rt_write_all(file, bytes);
    int cause = errno;
    close(file);
    if (!good && offset == 0)
        unlink(path);
    errno = cause;
    return good;
}

/* Gives NULL, or why the parts are not in the file. */
static const char *write_block(rt_recorder *recorder, recording *room)
{
    if (room->waiting.bits / 8 > RT_MAX_BLOCK_BYTES)
        return "the room is too large for a replay";
    char path[PATH_MAX];
    const char *why = NULL;
    rt_writer block = {0};
    path_of(recorder, room->name, path);
    rt_block_write(&block, recorder->packer, room->file_bytes, rt_written(&room->waiting));
    rt_bytes bytes = rt_written(&block);
    if (room->file_bytes + bytes.size > RT_MAX_REPLAY_BYTES) {
        why = "a replay holds at most 2 GiB";
    } else if (!rt_quota_take(&recorder->quota, bytes.size)) {
        why = "the quota for replays is used up";
    } else if (!append(path, room->file_bytes, bytes)) {
        why = strerror(errno);
    } else {
        room->file_bytes += bytes.size;
    }
    free(block.data);
    drop_waiting(room);
    return why;
}

static void flush(rt_recorder *recorder, recording *room)
{
    if (room->waiting.bits == 0)
        return;
    bool is_new = room->file_bytes == 0;
    const char *why = write_block(recorder, room);
    if (why)
        stop(recorder, room, why);
    else if (is_new)
        recorder->has_complained = false;
}

/* Finds where an earlier recorder stopped, and takes off the block that it did not finish. */
static void take_over_file(rt_recorder *recorder, recording *room)
{
    char path[PATH_MAX];
    rt_bytes file;
    path_of(recorder, room->name, path);
    if (!rt_read_file(path, RT_MAX_REPLAY_BYTES, &file)) {
        if (errno != ENOENT)
            stop(recorder, room, strerror(errno));
        return;
    }
    uint32_t version;
    rt_writer parts = {0};
    ZSTD_DCtx *unpacker = ZSTD_createDCtx();
    rt_block_state state = rt_block_read_head(file, &version);
    size_t whole = state == RT_BLOCK_WHOLE ? RT_REPLAY_HEAD_BYTES : 0;
    while (state == RT_BLOCK_WHOLE)
        state = rt_block_read(file, &whole, unpacker, &parts);
    room->file_bytes = whole;
    if (state == RT_BLOCK_DAMAGED)
        stop(recorder, room, "a file of that name is damaged, or of another version");
    else if (whole < file.size && truncate(path, (off_t)whole) != 0)
        stop(recorder, room, strerror(errno));
    ZSTD_freeDCtx(unpacker);
    free(parts.data);
    free((void *)file.data);
}

/* Names the recording, if it has no name yet. */
static bool read_schema(recording *room, const rt_image *image, const char *ending)
{
    rt_error error;
    rt_schema *schema = rt_schema_parse(image->schema, "schema", &error);
    if (!schema)
        return false;
    if (!*room->name)
        snprintf(room->name, sizeof room->name, "%s-%" PRIu64 "%s.replay", schema->game,
                 image->room, ending);
    room->tick_hz = schema->tick_hz;
    rt_schema_destroy(schema);
    return true;
}

static void add_part(recording *room, rt_part part)
{
    rt_part_write(&room->waiting, &part);
}

static void add_code(recording *room, const rt_image *image)
{
    add_part(room, (rt_part){RT_PART_CODE, .room = image->room, .hash = image->code,
                             .bytes = image->schema});
}

static uint64_t journal_hash(rt_bytes journal, size_t size)
{
    return rt_hash(0, (rt_bytes){journal.data, size});
}

static void add_segment(recording *room, const rt_image *segment, rt_checkpoint_head head,
                        bool has_new_code)
{
    rt_bytes fresh = segment->journal;
    uint64_t hash = rt_checkpoint_hash(segment->checkpoint);
    uint32_t keyframe_ticks = room->tick_hz ? KEYFRAME_S * room->tick_hz : KEYFRAME_TICKLESS_EVENTS;
    bool repeats = !has_new_code && hash == room->start_hash && fresh.size >= room->journal_bytes &&
                   journal_hash(fresh, room->journal_bytes) == room->journal_hash;
    bool follows = !has_new_code && head.events == room->end_events &&
                   head.tick >= room->start.tick && head.time_ms >= room->start.time_ms;
    if (has_new_code)
        add_code(room, segment);
    if (repeats) {
        fresh.size -= room->journal_bytes;
        fresh.data = fresh.size ? fresh.data + room->journal_bytes : NULL;
    } else if (follows && head.tick - room->keyframe_tick < keyframe_ticks) {
        add_part(room, (rt_part){RT_PART_MARK, .ticks = head.tick - room->start.tick,
                                 .ms = head.time_ms - room->start.time_ms, .hash = hash});
    } else {
        add_part(room, (rt_part){RT_PART_KEYFRAME, .bytes = segment->checkpoint});
        room->keyframe_tick = head.tick;
    }
    if (fresh.size > 0)
        add_part(room, (rt_part){RT_PART_EVENTS, .bytes = fresh});
    room->code = segment->code;
    room->start = head;
    room->start_hash = hash;
    room->journal_bytes = segment->journal.size;
    room->journal_hash = journal_hash(segment->journal, segment->journal.size);
    room->end_events = head.events + rt_journal_count(segment->journal, NULL);
}

static recording *next_recording(const rt_recorder *recorder, const recording *after)
{
    rt_indexed *next = rt_index_next(&recorder->recordings, after ? &after->by_room : NULL);
    return next ? RT_CONTAINER(next, recording, by_room) : NULL;
}

static recording *find_recording(const rt_recorder *recorder, uint64_t room)
{
    rt_indexed *found = rt_index_find(&recorder->recordings, room);
    return found ? RT_CONTAINER(found, recording, by_room) : NULL;
}

/* For the rooms that have fallen silent. */
static void sweep(rt_recorder *recorder, uint64_t now_us)
{
    if (now_us - recorder->swept_us < SWEEP_US)
        return;
    recorder->swept_us = now_us;
    for (recording *room = NULL; (room = next_recording(recorder, room));)
        if (now_us - room->waiting_since_us > 1000 * MOST_WAITING_MS + SWEEP_US)
            flush(recorder, room);
}

void rt_recorder_add(rt_recorder *recorder, const rt_image *segment)
{
    rt_checkpoint_head head;
    recording *room = find_recording(recorder, segment->room);
    bool is_new = !room, has_new_code = is_new || room->code != segment->code;
    if (is_new) {
        room = RT_NEW(recording, 1);
        room->by_room.key = segment->room;
        rt_index_add(&recorder->recordings, &room->by_room);
    }
    if (room->stopped)
        return;
    if (!rt_checkpoint_read_head(segment->checkpoint, &head) ||
        (has_new_code && !read_schema(room, segment, "")))
        stop(recorder, room, "the room's checkpoint or schema cannot be read");
    else if (is_new)
        take_over_file(recorder, room);
    if (room->stopped)
        return;
    uint64_t now_us = rt_now_us();
    if (room->waiting.bits == 0) {
        room->waiting_since_ms = head.time_ms;
        room->waiting_since_us = now_us;
    }
    add_segment(room, segment, head, has_new_code);
    /* A room without a tick may send nothing more for hours. */
    if (is_new || !room->tick_hz || head.time_ms - room->waiting_since_ms >= MOST_WAITING_MS ||
        room->waiting.bits / 8 >= MOST_WAITING_BYTES)
        flush(recorder, room);
    sweep(recorder, now_us);
}

void rt_recorder_end(rt_recorder *recorder, uint64_t room)
{
    recording *ended = find_recording(recorder, room);
    if (!ended)
        return;
    if (!ended->stopped)
        add_part(ended, (rt_part){.kind = RT_PART_END});
    flush(recorder, ended);
    rt_quota_finish(&recorder->quota, ended->name, ended->file_bytes);
    rt_index_remove(&recorder->recordings, &ended->by_room);
    free(ended);
}

void rt_recorder_destroy(rt_recorder *recorder)
{
    if (!recorder)
        return;
    for (recording *room = NULL; (room = next_recording(recorder, room));)
        flush(recorder, room);
    for (recording *room = next_recording(recorder, NULL), *next; room; room = next) {
        next = next_recording(recorder, room);
        free(room);
    }
    free((void *)recorder->recordings.buckets);
    rt_quota_release(&recorder->quota);
    ZSTD_freeCCtx(recorder->packer);
    free(recorder->folder);
    free(recorder);
}

rt_result rt_recorder_keep_fault(rt_recorder *recorder, const rt_image *image, char *path,
                                 size_t capacity, rt_error *error)
{
    rt_checkpoint_head head;
    recording fault = {0};
    char ending[32], whole_path[PATH_MAX];
    bool has_head = rt_checkpoint_read_head(image->checkpoint, &head);
    uint64_t events = head.events + rt_journal_count(image->journal, NULL);
    snprintf(ending, sizeof ending, "-fault-%" PRIu64, events - (events > 0));
    if (!has_head || !read_schema(&fault, image, ending))
        return rt_fail(error, RT_ERROR_INVALID, "the room's checkpoint or schema cannot be read");
    path_of(recorder, fault.name, whole_path);
    unlink(whole_path);
    add_segment(&fault, image, head, true);
    add_part(&fault, (rt_part){.kind = RT_PART_FAULT});
    const char *why = write_block(recorder, &fault);
    drop_waiting(&fault);
    if (why)
        return rt_fail(error, RT_ERROR_SYSTEM, "cannot write %s: %s", whole_path, why);
    rt_quota_finish(&recorder->quota, fault.name, fault.file_bytes);
    snprintf(path, capacity, "%s", whole_path);
    return RT_OK;
}
