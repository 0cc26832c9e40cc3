#include "studio.h"

#include <stdlib.h>

rt_image studio_image(const studio *set)
{
    return (rt_image){.room = set->id,
                      .code = set->code,
                      .schema = rt_bytes_of_text(set->room->schema->text),
                      .checkpoint = rt_written(&set->room->checkpoint),
                      .journal = rt_written(&set->room->journal)};
}

void studio_cut(studio *set)
{
    rt_image image = studio_image(set);
    if (set->recorder)
        rt_recorder_add(set->recorder, &image);
    rt_room_checkpoint(set->room);
}

void studio_join(studio *set, const char *name)
{
    rt_room_apply(set->room, (rt_event){RT_EVENT_JOIN, rt_room_free_seat(set->room, false), 0,
                                        rt_bytes_of_text(name)});
}

void studio_say(studio *set, const char *word, bool dropped)
{
    char text[64] = "";
    rt_writer post = {0};
    RT_SET_TEXT(text, word);
    rt_write_varint(&post, rt_post_tag(0, false));
    rt_value_write(&post, set->room->schema->messages.items[0].record, text, RT_WIRE);
    rt_room_apply(set->room, (rt_event){RT_EVENT_MESSAGE | (dropped ? RT_EVENT_DROPPED : 0), 0, 1,
                                        rt_written(&post)});
    free(post.data);
}

static void steer(studio *set, rt_seat seat)
{
    const rt_type *record = set->room->schema->input;
    void *input = rt_duplicate(set->room->inputs + (size_t)seat * record->size, record->size);
    rt_writer bytes = {0};
    bool changed = false;
    for (const rt_leaf *leaf = record->leaves; leaf < record->leaves + record->leaf_count; leaf++)
        if (rt_random_below(&set->random, 10) == 0) {
            rt_value_randomise(leaf->type, rt_at(input, leaf->offset), &set->random, 4);
            changed = true;
        }
    rt_value_write(&bytes, record, input, RT_WIRE);
    if (changed)
        rt_room_apply(set->room, (rt_event){RT_EVENT_INPUT, seat, 0, rt_written(&bytes)});
    free(bytes.data);
    free(input);
}

void studio_play(studio *set, uint32_t steps)
{
    rt_room *room = set->room;
    for (uint32_t step = 0; step < steps; step++) {
        for (rt_seat seat = 0; seat < (rt_seat)room->schema->max_seats; seat++) {
            rt_outbox *outbox = &room->seats[seat].outbox;
            rt_outbox_restart(outbox, outbox->confirmed + outbox->count);
            if (room->seats[seat].occupant == RT_PERSON && room->schema->tick_hz)
                steer(set, seat);
        }
        if (room->schema->tick_hz) {
            rt_room_apply(room, (rt_event){.kind = RT_EVENT_TICK});
        } else {
            rt_room_apply(room, (rt_event){.kind = RT_EVENT_TIME, .number = room->time_ms + 100});
            studio_say(set, "step", false);
        }
        if (rt_room_needs_checkpoint(room))
            studio_cut(set);
    }
}

void studio_end(studio *set)
{
    studio_cut(set);
    studio_cut(set);
    rt_recorder_end(set->recorder, set->id);
    rt_room_destroy(set->room);
    set->room = NULL;
}
