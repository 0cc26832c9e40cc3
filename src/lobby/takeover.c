/* Rooms that outlive their node. The registry has each room's image and journal, and its asks wait
 * until it has the events that made them, so a room that is taken over makes the same asks again,
 * and the store's receipts know them. A room moves by resting in the registry for a moment. */
#include "lobby/clustering.h"

#include "base/text.h"
#include "lobby/vault.h"

#include <stdlib.h>

enum { MAX_HELD_ASKS = 65536, MAX_HELD_BYTES = 64 << 20, STRANDED_FOR_US = 600000000 };

/* ---- Keeping ---- */

void rt_ask_for_image(rt_lobby *lobby, rt_lobby_room *room)
{
    room->berth->image_order = 0;
    rt_note_card(lobby, room);
    if (room->stage <= RT_ROOM_RUNNING)
        rt_lobby_tell(lobby, room->route, (rt_memo){RT_MEMO_RELAY, .room = room->entry.listing.id});
}

void rt_take_relayed(rt_lobby *lobby, rt_lobby_room *room, const rt_memo *memo)
{
    rt_berth *berth = room->berth;
    bool is_image = memo->number;
    if (!berth || berth->is_released || !(is_image || berth->image_order))
        return;
    /* An image that play has gone on from must not pass for one at rest, or for other code's. */
    if (is_image && (berth->tenure.code != memo->key || !berth->tenure.has_landed)) {
        if (berth->tenure.code != memo->key)
            memset(berth->tenure.unfit_codes, 0, sizeof berth->tenure.unfit_codes);
        berth->tenure.code = memo->key;
        berth->tenure.rested_ms = 0;
        berth->tenure.can_carry = false;
        berth->tenure.has_landed = true;
        rt_note_card(lobby, room);
    }
    rt_send_card(lobby, room);
    uint64_t order = rt_give_order(lobby, (rt_order){is_image ? RT_ORDER_IMAGE : RT_ORDER_JOURNAL,
                                                     memo->room, .more = memo->body});
    berth->image_order = berth->image_order ? berth->image_order : order;
}

bool rt_hold_ask(rt_lobby *lobby, const rt_lobby_room *room, rt_memo ask)
{
    rt_cluster *cluster = lobby->cluster;
    if (!cluster) {
        rt_run_ask(lobby, &ask);
        return true;
    }
    if (cluster->stats.held_asks >= MAX_HELD_ASKS ||
        rt_queue_size(&cluster->held_asks) >= MAX_HELD_BYTES)
        return false;
    ask.key = cluster->stats.orders;
    ask.epoch = room->berth->tenure.term;
    rt_memo_push(&cluster->held_asks, &ask);
    cluster->stats.held_asks++;
    return true;
}

/* What a room asked before it left is asked again by its next owner. */
void rt_release_held_asks(rt_lobby *lobby)
{
    rt_cluster *cluster = lobby->cluster;
    rt_memo ask;
    for (size_t size; !rt_is_cut_off(lobby) && (size = rt_memo_peek(&cluster->held_asks, &ask));) {
        const rt_lobby_room *room = rt_lobby_find_anywhere(lobby, ask.room);
        bool has_left = room && (!rt_is_here(room) || room->berth->tenure.term != ask.epoch);
        uint64_t needed = RT_MAX(ask.key, cluster->round_order);
        if (!has_left &&
            (cluster->outcomes < needed ||
             (room && (!room->berth->image_order || cluster->outcomes < room->berth->image_order))))
            return;
        /* Running it may hold more. */
        ask.body.data = rt_duplicate(ask.body.data, ask.body.size);
        rt_queue_drop(&cluster->held_asks, size);
        cluster->stats.held_asks--;
        if (!has_left)
            rt_run_ask(lobby, &ask);
        free((void *)ask.body.data);
    }
}

/* ---- Letting go ---- */

static void release(rt_lobby *lobby, rt_lobby_room *room, rt_tenure tenure, rt_bytes record)
{
    tenure.owner = 0;
    tenure.term++;
    tenure.has_landed = false;
    room->stage = RT_ROOM_GROUNDED;
    room->berth->is_released = true;
    if (!rt_give_order(lobby, (rt_order){RT_ORDER_RELEASE, room->entry.listing.id,
                                         rt_card_of(lobby, room, &tenure), record})) {
        room->berth->is_released = false;
        rt_land(lobby, room);
    }
}

void rt_release_room(rt_lobby *lobby, rt_lobby_room *room, uint32_t heir_route)
{
    rt_neighbour *heir = rt_neighbour_at(lobby, heir_route);
    rt_tenure tenure = room->berth->tenure;
    rt_writer record = {0};
    rt_image image;
    tenure.heir = heir ? heir->card.id : 0;
    if (heir)
        heir->card.load_us += room->weight_us;
    /* One that has not run here is still in the registry as it was. */
    if ((tenure.has_landed || tenure.term == 1) && rt_lobby_image(room, &image)) {
        image.origin = 0;
        tenure.code = image.code;
        tenure.rested_ms = rt_lobby_unix_ms(lobby);
        tenure.can_carry = image.journal.size == 0;
        rt_vault_write_image(&record, &image);
    }
    release(lobby, room, tenure, rt_written(&record));
    free(record.data);
}

bool rt_give_back(rt_lobby *lobby, rt_lobby_room *room, const char *why)
{
    if (!room->berth || room->berth->tenure.has_landed || room->berth->tenure.term == 1 ||
        rt_is_cut_off(lobby))
        return false;
    rt_tenure tenure = room->berth->tenure;
    memmove(tenure.unfit_codes + 1, tenure.unfit_codes,
            sizeof tenure.unfit_codes - sizeof(uint64_t));
    tenure.unfit_codes[0] = room->edition->code;
    rt_lobby_log(lobby, room, "it is left to other nodes, as this one cannot run it: %s", why);
    release(lobby, room, tenure, (rt_bytes){0});
    return true;
}

void rt_give_up_room(rt_lobby *lobby, rt_lobby_room *room, uint64_t owner)
{
    rt_berth *berth = room->berth;
    const rt_neighbour *node = rt_find_neighbour(lobby, owner);
    if (berth->is_released) {
        lobby->cluster->stats.rooms_handed_over += berth->tenure.has_landed;
    } else {
        lobby->cluster->stats.rooms_lost++;
        rt_lobby_log(lobby, room, "it is given up, as another node has taken it over");
        rt_end_chore(lobby, room, "another node has taken the room over");
        rt_lobby_tell(lobby, room->route,
                      (rt_memo){RT_MEMO_DISOWN, .room = room->entry.listing.id,
                                .body = rt_bytes_of_text(node ? node->card.url : "")});
    }
    berth->is_released = false;
    berth->image_order = 0;
    berth->tenure.owner = owner;
    rt_send_room_abroad(lobby, room);
}

/* ---- Taking over ---- */

static bool is_orphan(const rt_lobby *lobby, const rt_lobby_room *room)
{
    uint64_t owner = room->berth->tenure.owner;
    return !rt_is_here(room) &&
           (owner == lobby->cluster->self.id || !rt_find_neighbour(lobby, owner));
}

static rt_tenure next_tenure(const rt_lobby *lobby, const rt_lobby_room *room)
{
    rt_tenure tenure = room->berth->tenure;
    tenure.owner = lobby->cluster->self.id;
    tenure.term++;
    tenure.heir = 0;
    tenure.region = rt_region_key(rt_bytes_of_text(lobby->cluster->self.region));
    tenure.has_landed = false;
    return tenure;
}

static void take(rt_lobby *lobby, rt_lobby_room *room)
{
    rt_tenure tenure = next_tenure(lobby, room);
    rt_writer head = {0};
    rt_write_card_head(&head, RT_NEWS_ROOM, &room->berth->tenure);
    rt_give_order(lobby, (rt_order){RT_ORDER_TAKE, room->entry.listing.id,
                                    rt_card_of(lobby, room, &tenure), rt_written(&head)});
    free(head.data);
    room->berth->is_being_taken = true;
    lobby->cluster->takes++;
}

static void look_after(rt_lobby *lobby, rt_lobby_room *room)
{
    rt_berth *berth = room->berth;
    if (berth->is_being_taken || rt_is_cut_off(lobby) || lobby->stopping)
        return;
    const rt_neighbour *heir = rt_find_heir(lobby, room, &berth->tenure, false);
    if (berth->is_stranded != !heir) {
        berth->is_stranded = !heir;
        rt_relist(lobby, room, room->entry.listing);
        if (!heir) {
            rt_lobby_log(lobby, room,
                         "it waits in Redis for a node whose code can run it, such as %016llx",
                         (unsigned long long)berth->tenure.code);
            rt_end_chore(lobby, room, "no node can run the room");
        }
    }
    bool is_given_up = !heir && !room->edition->schema->lasting_s &&
                       lobby->now_us > berth->orphaned_us + STRANDED_FOR_US;
    if (is_given_up || (heir && heir->card.id == lobby->cluster->self.id))
        take(lobby, room);
}

void rt_note_orphan(rt_lobby *lobby, rt_lobby_room *room)
{
    if (!is_orphan(lobby, room))
        return;
    if (!room->berth->is_orphan) {
        room->berth->is_orphan = true;
        room->berth->orphaned_us = lobby->now_us;
        RT_APPEND(lobby->cluster->orphans) = room->entry.listing.id;
    }
    if (room->berth->tenure.term > 0)
        look_after(lobby, room);
}

void rt_look_after_orphans(rt_lobby *lobby)
{
    rt_cluster *cluster = lobby->cluster;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < cluster->orphans.count; i++) {
        rt_lobby_room *room = rt_lobby_find_anywhere(lobby, cluster->orphans.items[i]);
        if (!room)
            continue;
        if (!is_orphan(lobby, room)) {
            room->berth->is_orphan = room->berth->is_stranded = false;
            rt_relist(lobby, room, room->entry.listing);
        } else if (room->berth->tenure.term == 0) {
            rt_drop_mirror(lobby, room);
        } else {
            cluster->orphans.items[kept++] = cluster->orphans.items[i];
            look_after(lobby, room);
        }
    }
    cluster->orphans.count = kept;
}

void rt_finish_taking(rt_lobby *lobby, rt_lobby_room *room, const rt_order_outcome *outcome)
{
    rt_berth *berth = room->berth;
    uint64_t id = room->entry.listing.id;
    berth->is_being_taken = false;
    if (outcome->verdict == RT_VERDICT_FORGOTTEN)
        rt_drop_mirror(lobby, room);
    if (outcome->verdict != RT_VERDICT_DONE)
        return;
    rt_salvage salvage = rt_salvage_open(outcome->bytes);
    rt_image image;
    uint64_t now_ms = rt_lobby_unix_ms(lobby);
    uint64_t rested_ms = berth->tenure.rested_ms;
    berth->tenure = next_tenure(lobby, room);
    lobby->cluster->has_new_owners = true;
    if (berth->is_stranded || !rt_salvage_find(&salvage, id, &image)) {
        rt_lobby_log(lobby, room, "it is closed, as %s",
                     berth->is_stranded ? "no node has come that can run it"
                                        : "its node was lost before Redis had it");
        rt_order_end(lobby, id, berth->tenure.term, true);
        room->has_receipts = true;
        rt_remove_room(lobby, room, false);
    } else {
        lobby->cluster->stats.rooms_taken++;
        if (!rested_ms)
            rt_lobby_log(lobby, room, "it is taken over from a node that has gone");
        rt_forget_told_bookings(room);
        rt_bring_room_home(lobby, room);
        rt_start_image(lobby, room, &image, rested_ms ? now_ms - RT_MIN(rested_ms, now_ms) : 0,
                       rested_ms ? 0 : (uint32_t)(now_ms / 1000));
    }
    rt_salvage_close(&salvage);
}
