/* A room on its way: to another worker, to a file, or to a replay.
 *
 *   u64 room, u64 code, u64 origin, blob schema, blob checkpoint, blob journal */
#ifndef RT_ROOM_IMAGE_H
#define RT_ROOM_IMAGE_H

#include "base/bits.h"

typedef struct rt_image {
    uint64_t room;
    uint64_t code;   /* the hash of the library that its journal runs on */
    uint64_t origin; /* ties its ticks to this machine's steady clock; 0 if they are not */
    rt_bytes schema; /* its text; may be empty where the reader knows the code */
    rt_bytes checkpoint, journal;
} rt_image;

void rt_image_write(rt_writer *out, const rt_image *image);
/* The image borrows from the bytes. False if they hold anything else. */
bool rt_image_read(rt_bytes bytes, rt_image *image);

#endif
