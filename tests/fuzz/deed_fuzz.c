/* The input is blobs, each a byte that picks a seat and an event, and then a deed. Whatever they
 * are, nobody changes what is another's, and the journal makes the same room again. */
#include "base/rooms.h"
#include "room/room.h"

#include <stdlib.h>

static const rt_game game = {
    .abi = RT_GAME_ABI,
    .schema = "game fuzz\nseats 1..4\n"
              "entity Kart max 2 owned limit 1 speed 9 x, y {\n"
              "x, y: float 0..99 step 1/2 smooth; name: text max 4; hp: int 0..9 readonly }\n"
              "entity Ball max 2 owned free stays { marks: map max 2 of int 0..3 to float }\n"
              "entity Drone max 2 owned by host { on: bool }\n"
              "entity Rock max 1 {}\n"
              "state owned by host { round: int 0..5 }\n"};

enum { SEATS = 4, BYSTANDER = SEATS - 1 };

static void join(rt_room *room)
{
    rt_room_apply(room, (rt_event){RT_EVENT_JOIN, rt_room_free_seat(room, false), 1, {0}});
}

static void play(rt_room *room, rt_bytes step)
{
    rt_seat seat = step.data[0] % BYSTANDER;
    uint32_t choice = step.data[0] / BYSTANDER % 8;
    if (choice == 0)
        rt_room_apply(room, (rt_event){.kind = RT_EVENT_TICK});
    else if (choice == 1 && !rt_room_apply(room, (rt_event){.kind = RT_EVENT_LEAVE, .seat = seat}))
        join(room);
    else if (choice > 1)
        rt_room_apply(
            room, (rt_event){RT_EVENT_MESSAGE, seat, choice > 2, {step.data + 1, step.size - 1}});
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static rt_rules *rules;
    if (!rules)
        rules = rt_rules_create(&game, NULL);
    rt_room *room = create_room(rules, 1, NULL, (rt_room_hooks){0});
    for (int i = 0; i < SEATS; i++)
        join(room);
    const rt_type *record = rules->schema->entities.items[0].record;
    const rt_entity *kart = rt_spawn(room, 0, BYSTANDER);
    rt_room_checkpoint(room);

    for (rt_reader in = rt_reader_of((rt_bytes){data, size}); rt_bits_left(&in) > 0;) {
        rt_bytes step = rt_read_blob(&in);
        if (step.size > 0)
            play(room, step);
    }
    RT_ASSERT(rt_get(room, 0, kart->id) && kart->owner == BYSTANDER, "it stays its owner's");
    for (const rt_leaf *leaf = record->leaves; leaf < record->leaves + record->leaf_count; leaf++)
        RT_ASSERT(!leaf->writable || rt_value_same(leaf->type, rt_at(kart, leaf->offset),
                                                   rt_at(record->initial, leaf->offset)),
                  "only the owner writes");
    rt_room *again = rt_room_restore(rules, rt_written(&room->checkpoint),
                                     rt_written(&room->journal), (rt_room_hooks){0});
    RT_ASSERT(again && rt_room_hash(again) == rt_room_hash(room), "the journal makes it again");
    rt_room_destroy(again);
    rt_room_destroy(room);
    return 0;
}
