/* Counts the bits of one room's frames by the field that they carry. The encoder notes where each
 * field lies in its pieces, and the meter adds those up each time a piece goes into a frame. */
#ifndef RT_SYNC_METER_H
#define RT_SYNC_METER_H

#include "sync/frame.h"

typedef struct rt_meter_span {
    uint32_t start, bits, account;
} rt_meter_span;

/* Each layer has an account for each leaf, and then one for all of its bits. */
typedef struct rt_meter {
    uint32_t *first_account; /* by layer, and last the number of accounts */
    uint32_t account_count;
    uint64_t *sent_bits;
    /* Of this capture's shared layers, and how many frames have had those. */
    uint64_t *shared_bits, shared_frames;
    uint64_t *counting; /* one of the two */
    RT_ARRAY(rt_meter_span) spans;
    rt_writer scratch;
    void *extra; /* its owner's; released with free() */
} rt_meter;

rt_meter *rt_meter_create(const rt_shape *shape);
/* NULL is harmless. */
void rt_meter_destroy(rt_meter *meter);

/* What all clients have been sent of a leaf. For the leaf `leaf_count`, of the whole layer: the
 * rest of that says which entities and fields follow. */
uint64_t rt_meter_bits(const rt_meter *meter, uint32_t layer, uint32_t leaf);

/* ---- For the encoder ---- */

void rt_meter_begin_capture(rt_meter *meter);
/* What follows is counted once for each frame, and no longer once for each `shared_frames`. */
void rt_meter_end_capture(rt_meter *meter);
/* The leaf lies between these bits of the pieces, which are after all that was noted before. */
void rt_meter_note(rt_meter *meter, uint32_t layer, uint32_t leaf, size_t start, size_t end);
/* Likewise for every leaf of an entity that is written whole from `start` on. */
void rt_meter_note_whole(rt_meter *meter, const rt_table *table, const rt_layer *layer,
                         uint32_t index, uint32_t slot, size_t start);
void rt_meter_count_piece(rt_meter *meter, uint32_t start, uint32_t bits);
void rt_meter_count_layer(rt_meter *meter, uint32_t layer, size_t bits);

#endif
