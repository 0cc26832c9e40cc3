/* Starting rooms again: from a dead worker's vault, after an examination, or from the disk. */
#include "lobby/lobbying.h"

#include "base/text.h"
#include "lobby/vault.h"
#include "room/journal.h"

#include <stdio.h>
#include <stdlib.h>

enum { FAULT_WINDOW_US = 60000000 };

/* The number of the event that would come next. */
static uint64_t events_in(const rt_image *image, rt_event *last)
{
    rt_checkpoint_head head;
    rt_checkpoint_read_head(image->checkpoint, &head);
    return head.events + rt_journal_count(image->journal, last);
}

static void close_room(rt_lobby *lobby, rt_lobby_room *room, const char *why)
{
    if (rt_give_back(lobby, room, why))
        return;
    rt_lobby_log(lobby, room, "it is closed, as %s", why);
    rt_end_chore(lobby, room, "the room failed, and is closed");
    rt_note_departure(lobby, (rt_departure){room->entry.listing.id, 0, true, RT_REASON_CRASHED});
    rt_remove_room(lobby, room, true);
}

static void count_fault(const rt_lobby *lobby, rt_lobby_room *room)
{
    if (room->faults == 0 || lobby->now_us > room->first_fault_us + FAULT_WINDOW_US) {
        room->faults = 0;
        room->first_fault_us = lobby->now_us;
    }
    room->faults++;
}

/* A room that was landing may be in the vault from this stay, from an earlier one, or not at all.
 */
static bool salvage_room(rt_lobby *lobby, rt_lobby_room *room, const rt_salvage *salvage)
{
    rt_image found;
    rt_image held;
    if (rt_salvage_find(salvage, room->entry.listing.id, &found) &&
        events_in(&found, NULL) > (rt_lobby_image(room, &held) ? events_in(&held, NULL) : 0))
        rt_set_image(lobby, room, &found);
    return room->transit && rt_queue_size(&room->transit->order) > 0;
}

static void interrupt_chore(rt_lobby *lobby, const rt_lobby_room *room, bool is_suspect)
{
    const rt_chore *chore = rt_running_chore(lobby, room->entry.listing.id);
    if (chore && chore->recodes && is_suspect)
        rt_end_chore(lobby, room, "the worker died while it carried the room over");
    else if (chore && room->stage != RT_ROOM_LANDING)
        lobby->chore_is_running = false;
}

void rt_lobby_recover(rt_lobby *lobby, uint64_t now_us, uint32_t route, rt_bytes vault,
                      uint64_t suspect, bool is_failure)
{
    lobby->now_us = now_us;
    rt_drop_waiters(lobby, route);
    rt_drop_watchers(lobby, route);
    rt_drop_passed_asks(lobby, route);
    rt_tell_neighbours(lobby, route);
    rt_salvage salvage = rt_salvage_open(vault);
    /* Landing a room answers joins, which may add rooms. */
    RT_ARRAY(uint64_t) ids = {0};
    RT_EACH_INDEXED(rt_lobby_room, room, &lobby->directory.rooms)
        if (room->route == route && room->stage != RT_ROOM_GROUNDED)
            RT_APPEND(ids) = room->entry.listing.id;
    for (uint32_t i = 0; i < ids.count; i++) {
        rt_lobby_room *room = rt_lobby_find_room(lobby, ids.items[i]);
        bool is_suspect = ids.items[i] == suspect;
        rt_image image;
        interrupt_chore(lobby, room, is_suspect && is_failure);
        if (is_suspect && is_failure)
            count_fault(lobby, room);
        if (!salvage_room(lobby, room, &salvage)) {
            close_room(lobby, room, "its worker's vault does not hold it");
        } else if (is_suspect && !lobby->stopping && rt_lobby_image(room, &image)) {
            room->stage = RT_ROOM_GROUNDED;
            lobby->desc.io.examine(lobby->desc.io.context, &image, room->edition->code);
        } else {
            rt_land(lobby, room);
        }
    }
    free(ids.items);
    rt_salvage_close(&salvage);
}

static void report_fault(rt_lobby *lobby, const rt_lobby_room *room, const rt_image *image,
                         const rt_watch *failure, const char *how)
{
    char callback[RT_CALLBACK_NAME_BYTES];
    rt_name_callback(room->edition->schema, failure->callback, callback);
    rt_lobby_log(lobby, room, "%s%s%s %s", *callback ? "`" : "",
                 *callback ? callback : "the engine", *callback ? "`" : "", how);
    rt_writer out = {0};
    rt_image_write(&out, image);
    lobby->desc.io.archive(lobby->desc.io.context, &(rt_memo){RT_MEMO_FAULT, .room = image->room,
                                                              .body = rt_written(&out)});
    free(out.data);
}

/* Gives why not, if it cannot. Only the last event can be dropped: clients have seen the others. */
static const char *drop_event(rt_lobby *lobby, rt_lobby_room *room, rt_image image,
                              const rt_watch *failure)
{
    rt_event last = {.kind = RT_EVENT_CREATE};
    if (failure->event == RT_NO_EVENT)
        return "it cannot be saved or loaded";
    if (failure->event + 1 != events_in(&image, &last))
        return "its rules do not repeat what they did before";
    if (last.kind == RT_EVENT_CREATE || last.kind & RT_EVENT_DROPPED)
        return "it cannot go on without that event";
    if (last.kind == RT_EVENT_JOIN || last.kind == RT_EVENT_APPLY)
        rt_note_crashed_join(lobby, last.number);
    rt_writer journal = {0};
    rt_journal_bury(&journal, image.journal, failure->timer);
    image.journal = rt_written(&journal);
    rt_set_image(lobby, room, &image);
    free(journal.data);
    return NULL;
}

void rt_lobby_verdict(rt_lobby *lobby, uint64_t now_us, uint64_t room, const rt_watch *failure,
                      const char *how)
{
    lobby->now_us = now_us;
    rt_lobby_room *examined = rt_lobby_find_room(lobby, room);
    rt_image image;
    if (!examined || !rt_lobby_image(examined, &image))
        return;
    const char *obstacle = NULL;
    if (failure) {
        report_fault(lobby, examined, &image, failure, how);
        obstacle = drop_event(lobby, examined, image, failure);
    }
    if (!obstacle && examined->faults >= RT_FAULTS_TO_CLOSE)
        obstacle = "it keeps failing";
    if (obstacle) {
        close_room(lobby, examined, obstacle);
        return;
    }
    if (failure)
        rt_lobby_log(lobby, examined, "that event is dropped, and the room goes on");
    rt_land(lobby, examined);
}

rt_result rt_lobby_resume(rt_lobby *lobby, const rt_image *image, uint64_t absent_ms,
                          uint32_t epoch, rt_error *error)
{
    rt_schema *schema = rt_schema_parse(image->schema, "its schema", error);
    if (!schema)
        return RT_ERROR_INVALID;
    const rt_edition *edition = rt_lobby_find_game(lobby, rt_bytes_of_text(schema->game));
    if (!edition)
        rt_fail(error, RT_ERROR_INVALID, "the server does not run its game, %s", schema->game);
    rt_schema_destroy(schema);
    if (!edition)
        return RT_ERROR_INVALID;
    uint32_t route = rt_lightest_worker(lobby, 0);
    if (image->room == 0 || rt_lobby_find_anywhere(lobby, image->room) || !route)
        return rt_fail(error, RT_ERROR_FULL,
                       route ? "that room is running already" : "the server takes no more rooms");

    rt_lobby_room *room = rt_add_room(lobby, image->room, edition, edition->options, route);
    room->from_disk = true;
    rt_start_image(lobby, room, image, absent_ms, epoch);
    return RT_OK;
}
