/* The server's half of replication. After each tick, rt_snapshot_capture finds what changed and
 * encodes it once; then each client's frame is put together from those pieces. */
#ifndef RT_SYNC_SNAPSHOT_H
#define RT_SYNC_SNAPSHOT_H

#include "room/room.h"
#include "sync/edit_log.h"
#include "sync/frame.h"
#include "sync/meter.h"

/* An entity in a client's list. */
typedef struct rt_known {
    rt_id id;
    uint32_t since; /* the tick that the client last had it right, or that it began to wait */
    bool waiting;   /* in view, but held back by the budget: not in the client's own list yet */
} rt_known;

typedef RT_ARRAY(rt_known) rt_known_list;

/* Some bits of the encoder's `pieces`. */
typedef struct rt_piece {
    uint32_t start, bits;
} rt_piece;

typedef struct rt_change {
    rt_change_kind kind;
    uint32_t layer;
    uint32_t place;      /* its rank in the old list, or an arrival's slot */
    uint32_t next_index; /* in the new list */
    rt_piece body;
    bool deferred;
} rt_change;

/* What has been encoded of one layer of an entity, for every client that needs it. */
typedef struct rt_entity_cache {
    rt_piece delta, whole, catch_up;
    uint64_t whole_capture, catch_up_capture; /* those that the pieces are of */
    uint32_t first_since, since_count;        /* of the clients that `catch_up` suits */
    uint32_t hash;                            /* of `whole` */
} rt_entity_cache;

/* What the rooms of one game share. One room's frames are all encoded before the next's capture. */
typedef struct rt_encoder {
    rt_shape shape;
    const rt_rules *rules;
    bool has_views;
    rt_writer pieces, section;
    RT_ARRAY(rt_change) changes;
    RT_ARRAY(int32_t) urgencies, costs; /* of each change: see budget.c */
    rt_known_list *next;                /* by layer */
    rt_entity_cache **caches;           /* by layer, then slot */
    uint32_t **plain_masks; /* by layer: the bytes of its leaves that are not smooth, or NULL */
    uint64_t captures;      /* of all its rooms, which would wrap 32 bits in a day */
    rt_ids chosen;
    rt_turn *turns;
    uint32_t skipped_at; /* of the viewer whose frame is being written */
} rt_encoder;

typedef struct rt_layer_state {
    uint32_t *changed_at;      /* by slot */
    uint32_t *changed_before;  /* by slot: the change before the latest */
    uint32_t *leaf_changed_at; /* by slot, then leaf */
    rt_motion *motions;        /* by slot, then smooth leaf */
    rt_edit_log **logs;        /* by slot, then leaf; NULL unless some leaf can grow long */
    /* Everyone sees all of a shared layer, so clients that are up to date get the same bits. */
    bool shared;
    rt_known_list known, known_before;
    rt_piece section;
    uint32_t hash;
    uint64_t hash_capture;
} rt_layer_state;

typedef struct rt_snapshot {
    rt_encoder *encoder;
    const rt_room *room;
    uint32_t tick;
    uint32_t shared_bits;
    rt_meter *meter; /* NULL unless it is being measured. The snapshot owns it. */
    rt_table *tables;
    rt_ids *alive; /* by type */
    rt_layer_state *layers;
} rt_snapshot;

/* What one client has been sent. Zero has been sent nothing. */
typedef struct rt_viewer {
    rt_known_list *known; /* by layer, once any is needed */
    uint32_t tick;        /* of its last frame; without a tick, the number of frames */
    uint32_t skipped_at;  /* the last capture for which it had no frame */
    bool started;
    bool in_step; /* its shared layers are the snapshot's own lists */
} rt_viewer;

void rt_encoder_init(rt_encoder *encoder, const rt_rules *rules);
void rt_encoder_free(rt_encoder *encoder);

void rt_snapshot_init(rt_snapshot *snapshot, rt_encoder *encoder, const rt_room *room);
void rt_snapshot_free(rt_snapshot *snapshot);
/* Once for each tick or, without a tick, once after any number of events. Every viewer must then
 * be given to rt_frame_write or rt_frame_skip. */
void rt_snapshot_capture(rt_snapshot *snapshot);

/* Past `budget_bytes`, what is far or unimportant waits for a later frame. A first frame, and
 * private fields, are never held back. Without a tick, a frame that would say nothing is not
 * written, and that gives false. */
bool rt_frame_write(rt_writer *out, rt_snapshot *snapshot, rt_viewer *viewer, rt_seat seat,
                    uint32_t budget_bytes);
void rt_frame_skip(rt_snapshot *snapshot, rt_viewer *viewer);
/* Its next frame is a first one. */
void rt_viewer_reset(const rt_snapshot *snapshot, rt_viewer *viewer);

/* These start to load what the next capture, or the viewer's next frame, will read. */
void rt_snapshot_prefetch(const rt_snapshot *snapshot);
void rt_viewer_prefetch(const rt_snapshot *snapshot, const rt_viewer *viewer, rt_seat seat);

/* Between this folder's files. */
void rt_encode_shared_layers(rt_snapshot *snapshot);
/* Defers those of the encoder's changes that do not fit, and says whether there were any. */
bool rt_keep_to_budget(rt_snapshot *snapshot, rt_seat seat, uint64_t budget_bits);

#endif
