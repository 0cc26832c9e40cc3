/* The input damages a real checkpoint, and its rest is the journal:
 *   byte    1 for a room without a tick, + 2 * the number of patches
 *   patch   u16 offset, and a byte that is XORed there
 * A room that this restores, or carries to another schema, must run on, replicate, and survive its
 * own checkpoint. The input is also read as an image. */
#include "../room/driver.h"
#include "base/rooms.h"
#include "room/carry.h"
#include "room/image.h"
#include "room/journal.h"
#include "sync/mirror.h"
#include "sync/snapshot.h"

#define COMMON                                                                                   \
    "game fuzz\nseats 3\nspectators 1\nteams 2\nbots 2\nview zones 8 by 8\n"                     \
    "options { size: int 1..3 }\n"                                                               \
    "state { words: map max 2 of text max 2 to bool; marks: map max 2 of ref Dot to ref Dot }\n" \
    "message Order from client { what: int 0..7 }\nmessage Note from server { n: int 0..7 }\n"

static const char *const sources[] = {
    COMMON
    "input { go: bool }\nrewind 50ms\n"
    "entity Dot max 4 near x, y rewind { x, y: float 0..40 step 1 smooth; hp: int 0..9 owner }",
    COMMON "tick none\nentity Dot max 4 near x, y { x, y: float 0..40 step 1; hp: int 0..9 owner }",
    /* What those two are carried to. */
    COMMON "input { go: int 0..1 }\nrewind 200ms\n"
           "entity Dot max 3 near x, y rewind { x, y: float 0..40 step 1 smooth; hp: int 0..5 }",
    COMMON "tick none\nentity Dot max 9 near x, y { x, y: float 0..40 step 2; hp: int 0..9 team }",
};

typedef struct dot {
    rt_entity entity;
    float x, y;
    int32_t hp;
} dot;

static void join(rt_room *room, rt_seat seat)
{
    RT_ASSERT((uint32_t)(*(const int32_t *)rt_options(room) - 1) < 3, "options are in range");
    rt_spawn(room, 0, seat);
}

static void tick(rt_room *room)
{
    for (dot *each = NULL, seen; (each = rt_next(room, 0, each));)
        if (rt_dt(room) == 0 || rt_rewind(room, each->entity.owner, each, &seen))
            each->x = rt_random_float(room, 0, 40);
}

static void timer(rt_room *room, int32_t tag, uint32_t subject)
{
    (void)tag;
    rt_despawn(room, rt_get(room, 0, subject));
}

static void enter(rt_room *room, rt_seat seat, rt_id id)
{
    rt_send(room, rt_to_viewers(id), 1, &seat);
}

static void on_order(rt_room *room, rt_seat from, const void *message)
{
    int32_t what = *(const int32_t *)message;
    const dot *own = rt_owned(room, 0, from);
    if (what == 0)
        rt_kick(room, rt_random_int(room, 0, 3), "out");
    if (what == 1)
        rt_cancel(room, rt_every(room, 200, 0, own ? own->entity.id : 0) - 2);
    if (what == 2)
        rt_link_zones(room, (rt_point){0}, (rt_point){30, 0, 0});
    if (what == 3)
        rt_look_from(room, from, (rt_point){1, 2, 3});
    if (what == 4)
        rt_close(room, "over");
    if (what == 5)
        join(room, from);
    tick(room);
}

static rt_rules *create_rules(const char *source)
{
    static const struct {
        rt_room_rules room;
        rt_entity_rules dot;
        rt_message_rule on_order;
    } callbacks = {{.join = join, .tick = tick, .timer = timer}, {.enter = enter}, on_order};
    return make_rules(source, &callbacks);
}

static rt_room *create_model(const char *source)
{
    rt_room *room = create_room(create_rules(source), 1, NULL, (rt_room_hooks){0});
    admit(room, "ada", false);
    admit(room, "bo", true);
    for (int32_t what = 1; what <= 3; what++)
        give_message(room, 0, 0, &what);
    run_ticks(room, 3);
    /* The timer's subject is an id, which is in the way of carrying if ids change. */
    rt_cancel(room, room->timers.last_id);
    rt_every(room, 200, 0, 0);
    rt_room_checkpoint(room);
    return room;
}

static void replicate(rt_room *room)
{
    rt_encoder encoder;
    rt_snapshot snapshot;
    rt_viewer viewer = {0};
    rt_mirror mirror;
    rt_writer frame = {0};
    rt_encoder_init(&encoder, room->rules);
    rt_snapshot_init(&snapshot, &encoder, room);
    rt_mirror_init(&mirror, room->schema);
    rt_snapshot_capture(&snapshot);
    rt_frame_write(&frame, &snapshot, &viewer, 0, 0);
    RT_ASSERT(rt_mirror_apply(&mirror, rt_written(&frame)) == RT_FRAME_VERIFIED, "it replicates");
    free(frame.data);
    rt_mirror_free(&mirror);
    rt_viewer_reset(&snapshot, &viewer);
    rt_snapshot_free(&snapshot);
    rt_encoder_free(&encoder);
}

static void run_on(rt_room *room)
{
    rt_room_checkpoint(room);
    give_message(room, 0, 0, &(int32_t){5});
    bool settled = room->schema->tick_hz ? happen(room, RT_EVENT_TICK, 0, 0)
                                         : admit(room, "cy", false) != RT_NO_SEAT;
    if (settled)
        replicate(room);
    rt_room *copy = restore_copy(room);
    RT_ASSERT(rt_room_hash(copy) == rt_room_hash(room), "it is the same room again");
    rt_room_destroy(copy);
}

static void read_image(rt_bytes bytes)
{
    rt_image image;
    rt_image again;
    if (!rt_image_read(bytes, &image))
        return;
    rt_writer out = {0};
    rt_image_write(&out, &image);
    RT_ASSERT(rt_image_read(rt_written(&out), &again) && again.origin == image.origin &&
                  rt_hash(0, again.journal) == rt_hash(0, image.journal),
              "an image survives");
    rt_checkpoint_read_head(image.checkpoint, &(rt_checkpoint_head){0});
    rt_checkpoint_hash(image.checkpoint);
    out.bits = 0;
    rt_journal_bury(&out, image.journal, 1);
    RT_ASSERT(rt_journal_count(rt_written(&out), NULL) == rt_journal_count(image.journal, NULL),
              "a tombstone takes its event's place");
    free(out.data);
}

static void carry(rt_rules *rules, const rt_schema *old, rt_bytes checkpoint)
{
    rt_error why = {""};
    rt_room *room = rt_room_carry(rules, rt_bytes_of_text(old->text), checkpoint, false,
                                  (rt_room_hooks){0}, &why);
    RT_ASSERT(!room != !why.text[0], "it is carried, or says why not");
    if (room)
        run_on(room);
    rt_room_destroy(room);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static rt_room *models[2];
    static rt_rules *successors[2];
    read_image((rt_bytes){data, size});
    rt_reader in = rt_reader_of((rt_bytes){data, size});
    uint64_t which = rt_read_bits(&in, 1);
    if (!models[which]) {
        models[which] = create_model(sources[which]);
        successors[which] = create_rules(sources[2 + which]);
    }
    rt_bytes model = rt_written(&models[which]->checkpoint);
    uint8_t *damaged = rt_duplicate(model.data, model.size);
    for (uint64_t patches = rt_read_bits(&in, 7); patches > 0; patches--) {
        size_t at = rt_read_bits(&in, 16) % model.size;
        damaged[at] ^= (uint8_t)rt_read_bits(&in, 8);
    }
    rt_room *room = rt_room_restore(models[which]->rules, (rt_bytes){damaged, model.size},
                                    rt_read_rest(&in), (rt_room_hooks){0});
    if (room) {
        run_on(room);
        carry(successors[which], room->schema, (rt_bytes){damaged, model.size});
        carry(successors[which], room->schema, rt_written(&room->checkpoint));
    }
    rt_room_destroy(room);
    free(damaged);
    return 0;
}
