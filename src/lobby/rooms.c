/* The lobby's record of each room, from the order that starts it to its end. */
#include "lobby/lobbying.h"

#include "base/text.h"

#include <stdlib.h>

rt_lobby_room *rt_add_room(rt_lobby *lobby, uint64_t id, const rt_edition *edition,
                           const void *options, uint32_t route)
{
    rt_lobby_room *room = RT_NEW(rt_lobby_room, 1);
    *room = (rt_lobby_room){.edition = edition, .entry.listing.id = id};
    room->options = rt_duplicate(options, edition->schema->options->size);
    room->recorded = lobby->games.items[edition->game].recorded;
    rt_set_route(lobby, room, route);
    rt_relist(lobby, room,
              (rt_listing){.id = id, .options_hash = rt_match_key(lobby, edition, options)});
    return room;
}

rt_lobby_room *rt_open_room(rt_lobby *lobby, const rt_edition *edition, const void *options,
                            uint32_t route)
{
    /* The id, which is public and fits a JavaScript number, tells nothing of the seed. */
    uint64_t drawn[2];
    do {
        lobby->rooms_made++;
        rt_sign(lobby->desc.seed, 'S', RT_BYTES_OF(lobby->rooms_made), (uint8_t *)drawn);
        drawn[0] >>= 16;
    } while (drawn[0] == 0 || rt_lobby_find_room(lobby, drawn[0]));
    rt_lobby_room *room = rt_add_room(lobby, drawn[0], edition, options, route);
    room->has_seats[0] = room->has_seats[1] = true;
    rt_set_order(room, (rt_memo){RT_MEMO_CREATE, .number = drawn[1],
                                 .body = {options, edition->schema->options->size}});
    rt_land(lobby, room);
    return room;
}

static void end_transit(rt_lobby_room *room)
{
    if (room->transit) {
        free(room->transit->order.data);
        free(room->transit->parked.data);
    }
    free(room->transit);
    room->transit = NULL;
}

void rt_free_room(rt_lobby_room *room)
{
    end_transit(room);
    free(room->options);
    free(room);
}

static void archive(const rt_lobby *lobby, rt_memo memo)
{
    lobby->desc.io.archive(lobby->desc.io.context, &memo);
}

void rt_remove_room(rt_lobby *lobby, rt_lobby_room *room, bool keeps_file)
{
    rt_end_chore(lobby, room, NULL);
    rt_listing listing = room->entry.listing;
    listing.closed = true;
    rt_relist(lobby, room, listing);
    rt_set_route(lobby, room, 0);
    if (room->recorded || room->from_disk || room->edition->schema->lasting_s)
        archive(lobby, (rt_memo){RT_MEMO_ENDED, .room = listing.id, .number = keeps_file});
    if (room->transit)
        rt_answer_parked(lobby, &room->transit->parked);
    rt_free_room(room);
}

rt_transit *rt_transit_of(rt_lobby_room *room)
{
    if (!room->transit)
        room->transit = RT_NEW(rt_transit, 1);
    return room->transit;
}

void rt_set_order(rt_lobby_room *room, rt_memo order)
{
    rt_transit *transit = rt_transit_of(room);
    rt_queue before = transit->order;
    transit->order = (rt_queue){0};
    rt_memo_push(&transit->order, &order);
    free(before.data);
}

void rt_set_image(rt_lobby *lobby, rt_lobby_room *room, const rt_image *image)
{
    rt_writer out = {0};
    rt_image_write(&out, image);
    const rt_edition *edition = rt_find_edition(lobby, image->code);
    room->edition = edition ? edition : room->edition;
    rt_set_order(room, (rt_memo){RT_MEMO_ADOPT, .body = rt_written(&out)});
    free(out.data);
}

bool rt_lobby_image(const rt_lobby_room *room, rt_image *image)
{
    rt_memo order;
    if (!room->transit || !rt_memo_peek(&room->transit->order, &order) ||
        order.kind != RT_MEMO_ADOPT || !rt_image_read(order.body, image))
        return false;
    if (image->schema.size == 0)
        image->schema = rt_bytes_of_text(room->edition->schema->text);
    return true;
}

void rt_land(rt_lobby *lobby, rt_lobby_room *room)
{
    room->stage = lobby->stopping ? RT_ROOM_GROUNDED : RT_ROOM_LANDING;
    if (lobby->stopping)
        return;
    rt_memo order;
    rt_memo_peek(&room->transit->order, &order);
    order.room = room->entry.listing.id;
    order.key = room->edition->code;
    order.flags = room->recorded ? RT_MEMO_IS_RECORDED : 0;
    rt_lobby_tell(lobby, room->route, order);
    rt_answer_parked(lobby, &room->transit->parked);
}

static void take_listing(rt_lobby *lobby, rt_lobby_room *room, rt_bytes body)
{
    rt_listing listing;
    if (body.size != sizeof listing)
        return;
    memcpy(&listing, body.data, sizeof listing);
    listing.id = room->entry.listing.id;
    listing.options_hash = room->entry.listing.options_hash;
    memcpy(room->has_seats, listing.open, sizeof room->has_seats);
    if (listing.closed)
        rt_remove_room(lobby, room, false);
    else
        rt_relist(lobby, room, listing);
}

static void take_landing(rt_lobby *lobby, rt_lobby_room *room, const rt_memo *memo)
{
    const rt_edition *edition = rt_find_edition(lobby, memo->key);
    if (!edition || memo->body.size != edition->schema->options->size)
        return;
    room->edition = edition;
    free(room->options);
    room->options = rt_duplicate(memo->body.data, memo->body.size);
    rt_listing listing = room->entry.listing;
    listing.options_hash = rt_match_key(lobby, edition, room->options);
    rt_relist(lobby, room, listing);
    if (room->from_disk)
        archive(lobby, (rt_memo){RT_MEMO_RESUMED, .room = listing.id,
                                 .number = edition->schema->lasting_s > 0});
    room->from_disk = false;
    room->stage = RT_ROOM_RUNNING;
    end_transit(room);
    rt_end_chore(lobby, room, NULL);
}

static void take_refusal(rt_lobby *lobby, rt_lobby_room *room, rt_bytes why)
{
    rt_error error;
    rt_fail(&error, RT_ERROR_INVALID, "%.*s", (int)why.size, why.data);
    rt_end_chore(lobby, room, error.text);
    if (room->stage == RT_ROOM_RUNNING) {
        rt_lobby_log(lobby, room, "it finishes on the old code: %s", error.text);
        return;
    }
    uint64_t id = room->entry.listing.id;
    rt_lobby_log(lobby, room, "%s: %s",
                 room->from_disk
                     ? "its file in the data folder's `rooms` is refused, and left as it is"
                     : "it cannot be restored, and is closed",
                 error.text);
    rt_note_departure(
        lobby,
        (rt_departure){id, 0, true, room->from_disk ? RT_REASON_INCOMPATIBLE : RT_REASON_CRASHED});
    rt_remove_room(lobby, room, true);
}

static void take_image(rt_lobby *lobby, rt_lobby_room *room, rt_bytes image)
{
    rt_set_order(room, (rt_memo){RT_MEMO_ADOPT, .body = image});
    if (room->stage == RT_ROOM_LEAVING)
        rt_set_route(lobby, room, room->transit->to);
    rt_land(lobby, room);
}

void rt_take_room_memo(rt_lobby *lobby, rt_lobby_room *room, const rt_memo *memo)
{
    switch (memo->kind) {
    case RT_MEMO_LISTING:
        take_listing(lobby, room, memo->body);
        break;
    case RT_MEMO_SEATED:
        rt_note_seat(lobby, memo->key, memo->room);
        break;
    case RT_MEMO_DEPARTED:
        rt_note_departure(
            lobby, (rt_departure){memo->room, (uint32_t)memo->key, false, (rt_reason)memo->number});
        break;
    case RT_MEMO_LANDED:
        take_landing(lobby, room, memo);
        break;
    case RT_MEMO_UNFIT:
        take_refusal(lobby, room, memo->body);
        break;
    case RT_MEMO_EVICTED:
        take_image(lobby, room, memo->body);
        break;
    case RT_MEMO_SEGMENT:
    case RT_MEMO_WORLD:
        archive(lobby, *memo);
        break;
    default:
        break;
    }
}
