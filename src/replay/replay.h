/* A replay file, checked from end to end, and all that can be said of it without the game's code.
 * The file is held in memory, still packed, and is never written. */
#ifndef RT_REPLAY_REPLAY_H
#define RT_REPLAY_REPLAY_H

#include "replay/format.h"
#include "room/room.h"

enum { RT_MAX_REPLAY_CODES = 1024, RT_MAX_LISTED = 256 /* of names, and of tombstones */ };

/* Of a part: where its block starts in the file, and where it starts in the unpacked block. */
typedef struct rt_part_place {
    size_t block, at;
} rt_part_place;

/* Reads parts in order. Zero, with `file` set, is a new one. */
typedef struct rt_reel {
    rt_bytes file;
    ZSTD_DCtx *unpacker;
    rt_writer parts;
    size_t block, next_block, at;
    rt_part_place place; /* of the last part read */
    rt_block_state
        state; /* why there are no more; RT_BLOCK_WHOLE at a block's end that is the file's */
} rt_reel;

/* The part borrows from the reel until the next call. */
bool rt_reel_next(rt_reel *reel, rt_part *part);
/* To a place that a reel of the same file has given. */
void rt_reel_wind(rt_reel *reel, rt_part_place place);
void rt_reel_free(rt_reel *reel);

typedef struct rt_replay_code {
    uint64_t hash;
    char *schema;
    uint32_t first_tick;
} rt_replay_code;

typedef struct rt_keyframe {
    rt_part_place place;
    uint32_t code; /* its index */
    uint32_t tick;
    bool follows; /* what comes before it leads to it, so it serves only to seek */
} rt_keyframe;

typedef struct rt_tombstone {
    uint64_t event;
    uint32_t tick;
    rt_event_kind kind;
} rt_tombstone;

typedef struct rt_replay {
    rt_bytes file;
    char game[RT_MAX_NAME_BYTES + 1];
    uint64_t room;
    uint32_t tick_hz;
    uint32_t first_tick, last_tick; /* without a tick, the last that has a hash */
    uint64_t first_ms, last_ms;
    uint64_t events;     /* in the file */
    uint64_t end_events; /* the room's own count after the last */
    uint64_t hashes, gaps, rollbacks, tombstone_count;
    bool is_cut;        /* it ends before its room did, or the room is still being recorded */
    bool ends_in_fault; /* its last event crashed or hung the rules */
    RT_ARRAY(rt_replay_code) codes;
    RT_ARRAY(rt_keyframe) keyframes; /* at least one */
    RT_ARRAY(rt_tombstone) tombstones;
    RT_ARRAY(char *) names; /* of the people who played, made printable */
} rt_replay;

/* NULL, and a sentence that names the file, if it is damaged, of another version or no replay, or
 * if it is cut before anything can be played. */
rt_replay *rt_replay_open(const char *path, rt_error *error);
/* The same for a file's bytes, which it takes over. */
rt_replay *rt_replay_adopt(rt_bytes file, const char *name, rt_error *error);
void rt_replay_destroy(rt_replay *replay);

#endif
