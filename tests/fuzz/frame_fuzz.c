/* The input is frames, each a byte of length and then its bytes. If the first byte is odd, they
 * follow a real room's first frame. Whatever they hold, the mirror stays safe to read. */
#include "../room/driver.h"
#include "base/rooms.h"
#include "sync/mirror.h"
#include "sync/snapshot.h"

static const char source[] =
    "game fuzz\nseats 2\nteams 2\n"
    "enum Suit { clubs, hearts, spades }\n"
    "struct Pack { label: text max 3; ranks: list max 3 of int 0..4 }\n"
    "state { raw: bytes max 9; packs: map max 3 of Suit to Pack; wind: angle bits 20 smooth }\n"
    "entity Hero max 3 {\n"
    "x: float -65536..65536 step 1/64 smooth; aim: angle bits 2 smooth owner; exact: float\n"
    "hand: list max 5 of Pack team; ally: ref Hero; on: bool; name: text max 4\n"
    "}\n"
    "entity Mite max 70 { y: float 0..1 step 0.3 smooth }\n";

static rt_writer write_first_frame(rt_rules *rules)
{
    rt_room *room = create_room(rules, 1, NULL, (rt_room_hooks){0});
    rt_seat seat = admit(room, "", false);
    uint64_t random = 1;
    rt_value_randomise(rules->schema->state, room->state, &random, 3);
    for (uint32_t i = 0; i < 4; i++) {
        rt_entity *entity = rt_spawn(room, i % 2, seat);
        rt_value_randomise(room->pools[i % 2].type->record, entity, &random, 3);
        entity->owner = seat;
    }
    run_ticks(room, 1);

    rt_encoder encoder;
    rt_snapshot snapshot;
    rt_viewer viewer = {0};
    rt_writer frame = {0};
    rt_encoder_init(&encoder, rules);
    rt_snapshot_init(&snapshot, &encoder, room);
    rt_snapshot_capture(&snapshot);
    rt_frame_write(&frame, &snapshot, &viewer, seat, 0);
    rt_viewer_reset(&snapshot, &viewer);
    rt_snapshot_free(&snapshot);
    rt_encoder_free(&encoder);
    rt_room_destroy(room);
    return frame;
}

static void inspect_layer(const rt_mirror *mirror, const rt_layer *layer, rt_slots known)
{
    const rt_table *table = &mirror->tables[layer->type];
    void *copy = rt_allocate(1, table->shape->record->size);
    for (uint32_t i = 0; i < known.count; i++) {
        uint32_t slot = known.items[i];
        RT_ASSERT(slot < table->shape->max && (i == 0 || known.items[i - 1] < slot),
                  "a list holds slots in order");
        RT_ASSERT(table->ids[slot] <= INT32_MAX, "an id is one that a room could give");
        for (uint32_t k = 0; k < layer->leaf_count; k++) {
            const rt_leaf *leaf = &layer->leaves[k];
            rt_value_copy(leaf->type, copy, rt_at(rt_table_value(table, slot), leaf->offset));
            if (k < layer->smooth_count)
                *(float *)copy =
                    rt_track_value(leaf->type, rt_table_tracks(table, layer, slot)[k], 0.5);
            RT_ASSERT(!rt_value_mend(leaf->type, copy), "a mirror's values are in range");
        }
    }
    free(copy);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static rt_rules *rules;
    static rt_writer first_frame;
    if (!rules) {
        rules = make_rules(source, NULL);
        first_frame = write_first_frame(rules);
    }
    rt_mirror mirror;
    rt_mirror_init(&mirror, rules->schema);
    if (size > 0 && data[0] % 2)
        RT_ASSERT(rt_mirror_apply(&mirror, rt_written(&first_frame)) == RT_FRAME_VERIFIED,
                  "a room's own frame is right");
    for (size_t at = 1; at < size; at += 1 + (size_t)data[at]) {
        rt_bytes frame = {data + at + 1, RT_MIN(data[at], size - at - 1)};
        if (rt_mirror_apply(&mirror, frame) == RT_FRAME_MALFORMED)
            break;
        for (uint32_t i = 0; i < mirror.shape.layers.count; i++)
            inspect_layer(&mirror, &mirror.shape.layers.items[i], mirror.known[i]);
        for (uint32_t i = 0; i < mirror.touches.count; i++)
            RT_ASSERT(mirror.touches.items[i].slot <
                          mirror.shape.tables[mirror.touches.items[i].type].max,
                      "a touch names a slot");
    }
    rt_mirror_free(&mirror);
    return 0;
}
