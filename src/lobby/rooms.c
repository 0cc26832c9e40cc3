/* The lobby's record of each room, from the order that starts it to its end. */
#include "lobby/lobbying.h"

#include "base/text.h"
#include "lobby/catalogue.h"

#include "store/rating.h"

#include <sodium.h>
#include <stdlib.h>

enum { YOUNG_MATCH_MS = 60000 };

rt_lobby_room *rt_add_room(rt_lobby *lobby, uint64_t id, const rt_edition *edition,
                           const void *options, uint32_t route)
{
    rt_lobby_room *room = RT_NEW(rt_lobby_room, 1);
    *room = (rt_lobby_room){.edition = edition,
                            .entry = {.listing.id = id, .is_abroad = route >= RT_ROUTES},
                            .by_code.key = (uint32_t)id,
                            .rating = RT_FIRST_RATING};
    rt_index_add(&lobby->codes, &room->by_code);
    room->options = rt_duplicate(options, edition->schema->options->size);
    room->recorded = lobby->games.items[edition->game].recorded;
    rt_give_berth(lobby, room, route);
    rt_set_route(lobby, room, rt_is_here(room) ? route : 0);
    rt_relist(lobby, room,
              (rt_listing){.id = id, .options_hash = rt_match_key(lobby, edition, options)});
    return room;
}

rt_lobby_room *rt_find_room_by_code(const rt_lobby *lobby, uint32_t code)
{
    rt_indexed *found = rt_index_find(&lobby->codes, code);
    return found ? RT_CONTAINER(found, rt_lobby_room, by_code) : NULL;
}

bool rt_has_password(const rt_lobby_room *room)
{
    return !sodium_is_zero(room->charter.password, sizeof room->charter.password);
}

bool rt_takes_players(const rt_lobby_room *room)
{
    const rt_listing *listing = &room->entry.listing;
    return room->has_seats[0] && !room->charter.expected && listing->players < listing->seats;
}

/* It fits a JavaScript number. */
uint64_t rt_draw_room_id(rt_lobby *lobby)
{
    for (;;) {
        lobby->rooms_made++;
        uint64_t id = rt_lobby_hash(lobby, 'I', RT_BYTES_OF(lobby->rooms_made)) >> 16;
        if (id && !rt_find_room_by_code(lobby, (uint32_t)id))
            return id;
    }
}

/* Keeps the order, which may borrow from the one before it. */
static void set_order(rt_lobby_room *room, rt_memo order)
{
    rt_transit *transit = rt_transit_of(room);
    rt_queue before = transit->order;
    transit->order = (rt_queue){0};
    rt_memo_push(&transit->order, &order);
    free(before.data);
}

rt_lobby_room *rt_open_room(rt_lobby *lobby, const rt_edition *edition, const void *options,
                            rt_charter charter, uint32_t route)
{
    rt_lobby_room *room = rt_add_room(lobby, charter.id, edition, options, route);
    room->has_seats[0] = room->has_seats[1] = true;
    room->awaited = charter.expected;
    room->charter = charter;
    room->charter.created_ms = rt_lobby_unix_ms(lobby);
    if (!rt_is_here(room)) {
        rt_open_abroad(lobby, room);
        return room;
    }
    rt_put_on_probation(lobby, edition, route);
    rt_relist(lobby, room, room->entry.listing);
    lobby->scratch.bits = 0;
    rt_write_bytes(&lobby->scratch, &room->charter, sizeof room->charter);
    rt_write_bytes(&lobby->scratch, options, edition->schema->options->size);
    /* The id, which is public, tells nothing of the seed. */
    set_order(room, (rt_memo){RT_MEMO_CREATE,
                              .number = rt_lobby_hash(lobby, 'S', RT_BYTES_OF(charter.id)),
                              .body = rt_written(&lobby->scratch)});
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
    rt_free_asks(room);
    rt_free_berth(room);
    rt_free_bill(room);
    free((void *)room->facts.data);
    rt_forget_summary(room);
    free(room->vacated.items);
    free(room->options);
    free(room);
}

static void archive(const rt_lobby *lobby, rt_memo memo)
{
    lobby->desc.io.archive(lobby->desc.io.context, &memo);
}

static void end_archive(const rt_lobby *lobby, const rt_lobby_room *room, bool keeps_file)
{
    if (rt_is_here(room) && (room->recorded || room->from_disk || room->edition->schema->lasting_s))
        archive(lobby,
                (rt_memo){RT_MEMO_ENDED, .room = room->entry.listing.id, .number = keeps_file});
}

void rt_remove_room(rt_lobby *lobby, rt_lobby_room *room, bool keeps_file)
{
    rt_end_chore(lobby, room, NULL);
    rt_listing listing = room->entry.listing;
    listing.closed = true;
    rt_relist(lobby, room, listing);
    rt_settle_bill(lobby, room, true);
    rt_set_route(lobby, room, 0);
    rt_index_remove(&lobby->codes, &room->by_code);
    bool is_for_good = !keeps_file || !room->edition->schema->lasting_s;
    rt_end_berth(lobby, room, is_for_good);
    if (is_for_good)
        rt_end_asks(lobby, room);
    end_archive(lobby, room, keeps_file);
    if (room->transit)
        rt_answer_parked(lobby, &room->transit->parked);
    rt_free_room(room);
}

void rt_send_room_abroad(rt_lobby *lobby, rt_lobby_room *room)
{
    rt_queue parked = room->transit ? room->transit->parked : (rt_queue){0};
    if (room->transit)
        room->transit->parked = (rt_queue){0};
    end_archive(lobby, room, false);
    end_transit(room);
    rt_free_asks(room);
    rt_set_route(lobby, room, 0);
    room->stage = RT_ROOM_RUNNING;
    room->from_disk = false;
    lobby->players -= room->entry.listing.players;
    rt_directory_move(&lobby->directory, &room->entry, true);
    rt_answer_parked(lobby, &parked);
}

void rt_bring_room_home(rt_lobby *lobby, rt_lobby_room *room)
{
    const rt_edition *edition = rt_lobby_game(lobby, room->edition->game);
    if (edition != room->edition)
        rt_set_edition(lobby, room, edition, edition->options);
    rt_directory_move(&lobby->directory, &room->entry, false);
    lobby->players += room->entry.listing.players;
    rt_set_route(lobby, room, rt_lobby_route(lobby, 0));
}

rt_transit *rt_transit_of(rt_lobby_room *room)
{
    if (!room->transit)
        room->transit = RT_NEW(rt_transit, 1);
    return room->transit;
}

void rt_set_facts(rt_lobby *lobby, rt_lobby_room *room, rt_bytes facts)
{
    free((void *)room->facts.data);
    room->facts = (rt_bytes){facts.size ? rt_duplicate(facts.data, facts.size) : NULL, facts.size};
    rt_note_news(lobby, room);
    rt_note_card(lobby, room);
}

/* Its options and facts have the edition's layout. */
void rt_set_edition(rt_lobby *lobby, rt_lobby_room *room, const rt_edition *edition,
                    const void *options)
{
    if (edition != room->edition)
        rt_set_facts(lobby, room, (rt_bytes){0});
    rt_forget_summary(room);
    room->edition = edition;
    free(room->options);
    room->options = rt_duplicate(options, edition->schema->options->size);
}

void rt_set_image(rt_lobby *lobby, rt_lobby_room *room, const rt_image *image)
{
    rt_writer out = {0};
    rt_image_write(&out, image);
    const rt_edition *edition = rt_find_edition(lobby, image->code);
    if (edition && edition != room->edition)
        rt_set_edition(lobby, room, edition, edition->options);
    set_order(room, (rt_memo){RT_MEMO_ADOPT, .body = rt_written(&out)});
    free(out.data);
}

void rt_start_image(rt_lobby *lobby, rt_lobby_room *room, const rt_image *image, uint64_t absent_ms,
                    uint32_t epoch)
{
    rt_image unbound = *image;
    unbound.origin = 0;
    lobby->scratch.bits = 0;
    rt_image_write(&lobby->scratch, &unbound);
    set_order(room, (rt_memo){RT_MEMO_ADOPT, .epoch = epoch, .number = absent_ms,
                              .body = rt_written(&lobby->scratch)});
    rt_land(lobby, room);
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

/* Bookings are not saved, so those who were on their way to a young match have queued again. */
static uint32_t awaited_after_restart(const rt_lobby *lobby, const rt_lobby_room *room)
{
    bool is_young = rt_lobby_unix_ms(lobby) < room->charter.created_ms + YOUNG_MATCH_MS;
    uint32_t expected = is_young ? room->charter.expected : 0;
    return expected - RT_MIN(room->entry.listing.players, expected);
}

static void take_landing(rt_lobby *lobby, rt_lobby_room *room, const rt_memo *memo)
{
    const rt_edition *edition = rt_find_edition(lobby, memo->key);
    if (!edition || memo->body.size != sizeof room->charter + edition->schema->options->size)
        return;
    memcpy(&room->charter, memo->body.data, sizeof room->charter);
    rt_set_edition(lobby, room, edition, memo->body.data + sizeof room->charter);
    rt_listing listing = room->entry.listing;
    listing.options_hash = rt_match_key(lobby, edition, room->options);
    rt_relist(lobby, room, listing);
    if (room->from_disk) {
        room->awaited = awaited_after_restart(lobby, room);
        archive(lobby, (rt_memo){RT_MEMO_RESUMED, .room = listing.id,
                                 .number = edition->schema->lasting_s > 0});
    }
    room->from_disk = false;
    room->stage = RT_ROOM_RUNNING;
    end_transit(room);
    rt_vacate_seats(lobby, room);
    rt_end_chore(lobby, room,
                 lobby->chore_goes_abroad ? "no other node could run the room, so it is back"
                                          : NULL);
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
    if (rt_give_back(lobby, room, error.text))
        return;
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
    set_order(room, (rt_memo){RT_MEMO_ADOPT, .body = image});
    if (room->stage == RT_ROOM_LEAVING && room->transit->to >= RT_ROUTES) {
        rt_release_room(lobby, room, room->transit->to);
        return;
    }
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
    case RT_MEMO_FACTS:
        if (memo->key == room->edition->code)
            rt_set_facts(lobby, room, memo->body);
        break;
    case RT_MEMO_QUERY:
        rt_take_query(lobby, room, memo);
        break;
    case RT_MEMO_ANSWERED:
        rt_take_answered(lobby, room, memo);
        break;
    case RT_MEMO_SEATED:
        rt_note_seat(lobby, memo->key, memo->room, memo->number);
        break;
    case RT_MEMO_PAYER:
        rt_note_payer(lobby, room, (uint32_t)memo->number, memo->network);
        break;
    case RT_MEMO_PLAYERS:
        rt_expel_banned(lobby, room, memo->body);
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
    case RT_MEMO_RELAYED:
        rt_take_relayed(lobby, room, memo);
        break;
    case RT_MEMO_SEGMENT:
    case RT_MEMO_WORLD:
        archive(lobby, *memo);
        break;
    default:
        break;
    }
}
