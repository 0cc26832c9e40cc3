/* Writes replay files, in one folder and under a quota. It blocks on the disk, so it runs on a
 * thread that does nothing urgent. */
#ifndef RT_REPLAY_RECORDER_H
#define RT_REPLAY_RECORDER_H

#include "room/image.h"

#include <roomtick/common.h>

typedef struct rt_recorder rt_recorder;

typedef struct rt_recorder_desc {
    const char *folder; /* made on first use */
    uint64_t quota_bytes;
    void (*log)(const char *format, ...);
} rt_recorder_desc;

rt_recorder *rt_recorder_create(const rt_recorder_desc *desc);
/* Writes out what it holds. A later recorder goes on with the files of rooms that had not ended. */
void rt_recorder_destroy(rt_recorder *recorder);

/* Takes a room's checkpoint and the journal that followed it, with the schema, about once a second.
 * After a crash, one may repeat or extend the one before, or some may be missing. */
void rt_recorder_add(rt_recorder *recorder, const rt_image *segment);
void rt_recorder_end(rt_recorder *recorder, uint64_t room);

/* Writes a replay of its own, whose last event is one that failed. Gives the file's path. */
rt_result rt_recorder_keep_fault(rt_recorder *recorder, const rt_image *image, char *path,
                                 size_t capacity, rt_error *error);

#endif
