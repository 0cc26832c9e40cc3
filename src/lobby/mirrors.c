/* One directory for all nodes: each sends a card when one of its rooms changes, and keeps a mirror
 * of every other room of the games that it runs. A mirror has this node's newest edition. */
#include "lobby/clustering.h"

#include "base/text.h"
#include "schema/value_named.h"

#include <stdlib.h>

static uint64_t own_region(const rt_lobby *lobby)
{
    return rt_region_key(rt_bytes_of_text(lobby->cluster->self.region));
}

void rt_give_berth(const rt_lobby *lobby, rt_lobby_room *room, uint32_t route)
{
    if (!lobby->cluster)
        return;
    const rt_neighbour *owner = rt_neighbour_at(lobby, route);
    room->berth = RT_NEW(rt_berth, 1);
    room->berth->round = lobby->cluster->round;
    room->berth->tenure =
        (rt_tenure){owner ? owner->card.id : lobby->cluster->self.id, rt_is_here(room),
                    .code = room->edition->code, .region = own_region(lobby), .is_current = true};
}

void rt_free_berth(rt_lobby_room *room)
{
    if (room->berth)
        free(room->berth->booked.items);
    free(room->berth);
}

bool rt_is_within_reach(const rt_lobby *lobby, const rt_lobby_room *room)
{
    const rt_berth *berth = room->berth;
    return rt_is_here(room) || (berth->tenure.is_current && !berth->is_stranded &&
                                berth->tenure.region == own_region(lobby));
}

void rt_weigh_mirror(const rt_lobby *lobby, const rt_lobby_room *room, uint32_t weight_us)
{
    rt_neighbour *owner =
        weight_us > room->weight_us ? rt_find_neighbour(lobby, room->berth->tenure.owner) : NULL;
    if (owner)
        owner->card.load_us += weight_us - room->weight_us;
}

/* ---- Sending ---- */

void rt_note_card(rt_lobby *lobby, rt_lobby_room *room)
{
    rt_berth *berth = room->berth;
    if (!berth || berth->is_stale || !rt_is_here(room))
        return;
    berth->is_stale = true;
    RT_APPEND(lobby->cluster->stale_cards) = room->entry.listing.id;
}

rt_bytes rt_card_of(rt_lobby *lobby, const rt_lobby_room *room, const rt_tenure *tenure)
{
    rt_cluster *cluster = lobby->cluster;
    const rt_berth *berth = room->berth;
    const rt_schema *schema = room->edition->schema;
    cluster->options.bits = 0;
    rt_value_write_named(&cluster->options, schema->options, room->options);
    rt_room_card card = {
        *tenure,
        .listing = room->entry.listing,
        .charter = room->charter,
        .recorded = room->recorded,
        .rating = room->rating,
        .awaited = room->awaited,
        .schema_hash = schema->hash,
        .options = rt_written(&cluster->options),
        .facts = room->facts,
        .booked = {(const uint8_t *)berth->booked.items, berth->booked.count * sizeof(uint64_t)}};
    RT_SET_TEXT(card.game, schema->game);
    memcpy(card.listing.open, room->has_seats, sizeof room->has_seats);
    if (rt_is_here(room) && tenure->owner) {
        memcpy(card.coming, room->coming, sizeof card.coming);
        memcpy(card.coming_to_team, room->coming_to_team, sizeof card.coming_to_team);
    }
    rt_write_room_card(&cluster->news, tenure->term ? RT_NEWS_ROOM : RT_NEWS_OPEN, &card);
    return rt_written(&cluster->news);
}

void rt_send_card(rt_lobby *lobby, rt_lobby_room *room)
{
    rt_berth *berth = room->berth;
    rt_tenure *tenure = &berth->tenure;
    if (!berth->is_stale)
        return;
    berth->is_stale = false;
    if (rt_is_here(room) && !berth->is_released) {
        tenure->is_current = room->edition->code == rt_lobby_game(lobby, room->edition->game)->code;
        rt_give_order(lobby, (rt_order){RT_ORDER_CARD, room->entry.listing.id,
                                        .news = rt_card_of(lobby, room, tenure)});
    } else if (tenure->term == 0) {
        rt_card_of(lobby, room, tenure);
        rt_send_to_node(lobby, tenure->owner);
    }
    berth->booked.count = 0;
}

void rt_send_cards(rt_lobby *lobby)
{
    rt_cluster *cluster = lobby->cluster;
    for (uint32_t i = 0; i < cluster->stale_cards.count; i++) {
        rt_lobby_room *room = rt_lobby_find_anywhere(lobby, cluster->stale_cards.items[i]);
        if (room)
            rt_send_card(lobby, room);
    }
    cluster->stale_cards.count = 0;
}

/* Its caller may still give it a rating, so the order waits for the next cards. */
void rt_open_abroad(rt_lobby *lobby, rt_lobby_room *room)
{
    room->berth->is_stale = true;
    RT_APPEND(lobby->cluster->stale_cards) = room->entry.listing.id;
    rt_relist(lobby, room, room->entry.listing);
}

static rt_bytes news_of_end(rt_lobby *lobby, uint64_t id, uint32_t term)
{
    rt_writer *news = &lobby->cluster->news;
    rt_begin_news(news, RT_NEWS_ROOM_GONE);
    rt_write_varint(news, id);
    rt_write_varint(news, term);
    rt_write_varint(news, rt_why_gone(lobby, id, NULL));
    return rt_written(news);
}

void rt_order_end(rt_lobby *lobby, uint64_t id, uint32_t term, bool is_for_good)
{
    rt_give_order(lobby, (rt_order){RT_ORDER_END, id, news_of_end(lobby, id, term),
                                    rt_bytes_of_text(is_for_good && term > 1 ? "moved" : "")});
}

void rt_end_berth(rt_lobby *lobby, const rt_lobby_room *room, bool is_for_good)
{
    if (room->berth && rt_is_here(room))
        rt_order_end(lobby, room->entry.listing.id, room->berth->tenure.term, is_for_good);
}

/* ---- Hearing ---- */

/* Release with free(). */
static void *options_in(const rt_room_card *card, const rt_edition *edition)
{
    void *options = rt_duplicate(edition->options, edition->schema->options->size);
    rt_value_read_named(card->options, edition->schema->options, options);
    return options;
}

/* This node's own bookings stay on top of those that the owner counts. */
static void count_anew(uint16_t *counts, uint16_t *told, const uint16_t *now, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        counts[i] += now[i] - told[i];
        told[i] = now[i];
    }
}

void rt_forget_told_bookings(rt_lobby_room *room)
{
    static const uint16_t none[RT_MAX_PLANNED_TEAMS];
    count_anew(room->coming, room->berth->coming, none, 2);
    count_anew(room->coming_to_team, room->berth->coming_to_team, none, RT_MAX_PLANNED_TEAMS);
}

static void update_mirror(rt_lobby *lobby, rt_lobby_room *room, const rt_edition *edition,
                          const rt_room_card *card)
{
    rt_berth *berth = room->berth;
    lobby->cluster->has_new_owners |= card->tenure.term > RT_MAX(berth->tenure.term, 1);
    berth->is_stranded &= berth->tenure.term == card->tenure.term;
    berth->is_being_taken &= berth->tenure.term == card->tenure.term;
    berth->tenure = card->tenure;
    berth->round = lobby->cluster->round;
    room->charter = card->charter;
    room->recorded = card->recorded;
    room->rating = card->rating;
    room->awaited = card->awaited;
    memcpy(room->has_seats, card->listing.open, sizeof room->has_seats);
    count_anew(room->coming, berth->coming, card->coming, 2);
    count_anew(room->coming_to_team, berth->coming_to_team, card->coming_to_team,
               RT_MAX_PLANNED_TEAMS);
    for (rt_reader in = rt_reader_of(card->booked); rt_bits_left(&in) > 0;)
        rt_hand_booking_over(lobby, rt_read_u64(&in), card->listing.id);

    void *options = options_in(card, edition);
    rt_set_edition(lobby, room, edition, options);
    free(options);
    rt_set_facts(lobby, room,
                 card->schema_hash == edition->schema->hash ? card->facts : (rt_bytes){0});
    rt_listing listing = card->listing;
    listing.options_hash = rt_match_key(lobby, edition, room->options);
    rt_relist(lobby, room, listing);
    if (card->tenure.has_landed)
        rt_end_chore(lobby, room, NULL);
    rt_note_orphan(lobby, room);
}

void rt_hear_card(rt_lobby *lobby, const rt_room_card *card)
{
    const rt_cluster *cluster = lobby->cluster;
    const rt_tenure *tenure = &card->tenure;
    const rt_edition *edition = rt_lobby_find_game(lobby, rt_bytes_of_text(card->game));
    rt_lobby_room *room = rt_lobby_find_anywhere(lobby, card->listing.id);
    bool is_own = tenure->owner == cluster->self.id;
    bool is_listing = cluster->footing == RT_FOOTING_LISTING;
    if (!edition || (room && room->edition->game != edition->game))
        return;
    /* It ended while the registry was away. */
    if (is_own && !room && is_listing)
        rt_order_end(lobby, card->listing.id, tenure->term, true);
    /* Its own cards are old news, unless a take's outcome was lost. */
    if (is_own && (!room || rt_is_here(room) || room->berth->is_being_taken || !is_listing))
        return;
    /* Of two nodes that have resumed one saved room, the first to claim it keeps it. */
    if (room && tenure->term < room->berth->tenure.term &&
        (rt_is_here(room) || room->berth->round == cluster->round))
        return;
    if (room && rt_is_here(room))
        rt_give_up_room(lobby, room, tenure->owner);
    if (!room)
        room = rt_add_room(lobby, card->listing.id, edition, edition->options, RT_ABROAD);
    update_mirror(lobby, room, edition, card);
}

void rt_hear_open(rt_lobby *lobby, const rt_room_card *card)
{
    const rt_edition *edition = rt_lobby_find_game(lobby, rt_bytes_of_text(card->game));
    uint32_t route = edition && !lobby->stopping ? rt_place_room_here(lobby, edition, 0) : 0;
    if (!route || !card->charter.id || rt_find_room_by_code(lobby, (uint32_t)card->listing.id)) {
        /* The sender must know that this node is full before it chooses again. */
        rt_beat(lobby);
        news_of_end(lobby, card->listing.id, 0);
        rt_send_to_node(lobby, 0);
        return;
    }
    void *options = options_in(card, edition);
    rt_open_room(lobby, edition, options, card->charter, route)->rating = card->rating;
    free(options);
}

void rt_drop_mirror(rt_lobby *lobby, rt_lobby_room *room)
{
    room->has_receipts = false;
    rt_remove_room(lobby, room, false);
}

void rt_hear_gone(rt_lobby *lobby, uint64_t id, uint32_t term, rt_reason reason)
{
    rt_lobby_room *room = rt_lobby_find_anywhere(lobby, id);
    if (!room || term < room->berth->tenure.term + (uint64_t)rt_is_here(room))
        return;
    if (reason)
        rt_note_departure(lobby, (rt_departure){id, 0, true, reason});
    if (rt_is_here(room))
        rt_give_up_room(lobby, room, 0);
    rt_drop_mirror(lobby, room);
}
