#include "replay/playback.h"

#include "base/text.h"
#include "room/journal.h"

#include <inttypes.h>

static const char causes[] = "the rules use a global, a clock or memory that was never set, or "
                             "they are not the code that was recorded";

static bool restore(rt_playback *playback, rt_bytes checkpoint)
{
    const rt_keyframe *keyframe = &playback->replay->keyframes.items[playback->keyframe];
    rt_room_destroy(playback->room);
    playback->room = rt_room_restore(playback->rules[keyframe->code], checkpoint, (rt_bytes){0},
                                     playback->hooks);
    playback->restores++;
    playback->agreed_tick = keyframe->tick;
    playback->journal = (rt_reader){0};
    playback->failed = !playback->room;
    if (playback->failed)
        rt_fail(&playback->error, RT_ERROR_INVALID,
                "the checkpoint of tick %u does not fit its schema", keyframe->tick);
    else
        playback->room->replaying = true;
    return !playback->failed;
}

static void reach_hash(rt_playback *playback, uint64_t hash)
{
    rt_room *room = playback->room;
    /* No client confirms anything here. */
    for (rt_seat_state *seat = room->seats; seat < room->seats + rt_all_seats(room->schema); seat++)
        rt_outbox_restart(&seat->outbox, seat->outbox.confirmed + seat->outbox.count);
    if (!playback->verifies)
        return;
    playback->hashes++;
    playback->failed = rt_room_hash(room) != hash;
    if (playback->failed)
        rt_fail(&playback->error, RT_ERROR_INVALID,
                "the room differs from the recording at tick %u, and last agreed at tick %u: %s",
                room->tick, playback->agreed_tick, causes);
    playback->agreed_tick = room->tick;
}

static void take_part(rt_playback *playback, const rt_part *part)
{
    if (part->kind == RT_PART_EVENTS)
        playback->journal = rt_reader_of(part->bytes);
    else if (part->kind == RT_PART_MARK)
        reach_hash(playback, part->hash);
    else if (part->kind != RT_PART_KEYFRAME)
        return;
    else if (playback->replay->keyframes.items[++playback->keyframe].follows)
        reach_hash(playback, rt_checkpoint_hash(part->bytes));
    else
        restore(playback, part->bytes);
}

static bool is_at_fault(const rt_playback *playback)
{
    const rt_replay *replay = playback->replay;
    return replay->ends_in_fault && playback->keyframe + 1 == replay->keyframes.count &&
           playback->room->events + 1 == replay->end_events;
}

bool rt_playback_peek(rt_playback *playback, rt_event *event)
{
    for (rt_part part; !playback->failed && rt_bits_left(&playback->journal) == 0;) {
        if (!rt_reel_next(&playback->reel, &part))
            return false;
        take_part(playback, &part);
    }
    if (playback->failed || (!playback->verifies && is_at_fault(playback)))
        return false;
    rt_reader ahead = playback->journal;
    *event = rt_journal_read(&ahead);
    return true;
}

bool rt_playback_step(rt_playback *playback)
{
    rt_event event;
    if (!rt_playback_peek(playback, &event))
        return false;
    rt_room *room = playback->room;
    uint64_t number = room->events;
    playback->failed = !rt_room_apply(room, rt_journal_read(&playback->journal));
    room->journal.bits = 0;
    playback->events++;
    if (playback->failed)
        rt_fail(&playback->error, RT_ERROR_INVALID,
                "event %" PRIu64 ", at tick %u, makes no sense in the room: %s", number, room->tick,
                causes);
    return !playback->failed;
}

static bool go_to_keyframe(rt_playback *playback, uint32_t index)
{
    rt_part part = {0};
    playback->keyframe = index;
    playback->reel.file = playback->replay->file;
    rt_reel_wind(&playback->reel, playback->replay->keyframes.items[index].place);
    rt_reel_next(&playback->reel, &part);
    return restore(playback, part.bytes);
}

bool rt_playback_rewind(rt_playback *playback)
{
    return go_to_keyframe(playback, 0);
}

/* A keyframe may have been made some events after its tick, so it serves for that tick only if
 * nothing else does. */
static bool leads_to(const rt_keyframe *keyframe, uint32_t tick)
{
    return keyframe->tick < tick || (keyframe->tick == tick && !keyframe->follows);
}

bool rt_playback_seek(rt_playback *playback, uint32_t tick)
{
    const rt_replay *replay = playback->replay;
    uint32_t index = replay->keyframes.count - 1;
    while (index > 0 && !leads_to(&replay->keyframes.items[index], tick))
        index--;
    bool is_on_the_way = playback->room && !playback->failed && playback->keyframe == index &&
                         playback->room->tick < tick;
    if (!is_on_the_way && !go_to_keyframe(playback, index))
        return false;
    /* Peeking may jump past the tick, and then no event must run. */
    for (rt_event next; playback->room->tick < tick || playback->room->events == 0;)
        if (!rt_playback_peek(playback, &next) ||
            (playback->room->tick >= tick && playback->room->events > 0) ||
            !rt_playback_step(playback))
            break;
    return !playback->failed;
}

void rt_playback_free(rt_playback *playback)
{
    rt_room_destroy(playback->room);
    rt_reel_free(&playback->reel);
}
