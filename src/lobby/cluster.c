/* A lobby's standing in its cluster: its lease, its rounds of catching up, and the news. */
#include "lobby/clustering.h"

#include "base/text.h"

#include <stdlib.h>

enum { TELL_EVERY_US = 1000000, OTHERS_WITHIN_US = 3000000, MAX_UNSENT_BAN_BYTES = 16 << 20 };

void rt_lobby_join_cluster(rt_lobby *lobby, const rt_cluster_desc *desc)
{
    rt_cluster *cluster = lobby->cluster = RT_NEW(rt_cluster, 1);
    cluster->desc = *desc;
    cluster->self.id = desc->node;
    RT_SET_TEXT(cluster->self.url, desc->url);
    RT_SET_TEXT(cluster->self.region, desc->region);
    for (uint32_t route = 1; route <= lobby->worker_count; route++)
        rt_tell_neighbours(lobby, route);
}

void rt_cluster_free(rt_lobby *lobby)
{
    rt_cluster *cluster = lobby->cluster;
    if (!cluster)
        return;
    rt_drop_passed_asks(lobby, 0);
    for (uint32_t i = 0; i < cluster->nodes.count; i++)
        free(cluster->nodes.items[i]);
    void *parts[] = {(void *)cluster->nodes.items, cluster->stale_cards.items,
                     cluster->orphans.items,       (void *)cluster->passed_asks.buckets,
                     cluster->held_asks.data,      cluster->unsent_bans.data,
                     cluster->news.data,           cluster->options.data,
                     cluster->spares.data,         cluster};
    for (size_t i = 0; i < RT_LENGTH(parts); i++)
        free(parts[i]);
}

bool rt_is_cut_off(const rt_lobby *lobby)
{
    return lobby->cluster && lobby->cluster->footing != RT_FOOTING_READY;
}

uint64_t rt_give_order(rt_lobby *lobby, rt_order order)
{
    rt_cluster *cluster = lobby->cluster;
    if (cluster->footing == RT_FOOTING_AWAY || cluster->footing == RT_FOOTING_LEFT)
        return 0;
    cluster->desc.order(cluster->desc.context, &order);
    cluster->stats.order_bytes += order.news.size + order.more.size;
    return ++cluster->stats.orders;
}

void rt_send_to_node(rt_lobby *lobby, uint64_t node)
{
    rt_give_order(lobby,
                  (rt_order){RT_ORDER_TELL, node, .news = rt_written(&lobby->cluster->news)});
}

/* ---- The lease ---- */

void rt_lobby_describe_node(const rt_lobby *lobby, rt_node_card *card)
{
    const rt_cluster *cluster = lobby->cluster;
    *card = cluster ? cluster->self : (rt_node_card){0};
    card->workers = lobby->worker_count;
    card->rooms = lobby->directory.rooms.count;
    card->players = lobby->players;
    card->load_us = rt_node_load_us(lobby);
    card->is_ready = !lobby->stopping && (!cluster || cluster->footing >= RT_FOOTING_WAITING);
    card->is_draining = rt_lobby_is_draining(lobby, 0);
    card->is_full = !rt_place_room_here(lobby, NULL, 0);
    card->game_count = lobby->games.count;
    for (uint32_t game = 0; game < lobby->games.count; game++) {
        RT_SET_TEXT(card->games[game].name, rt_lobby_game(lobby, game)->schema->game);
        card->games[game].code = rt_lobby_game(lobby, game)->code;
    }
}

/* Any change in this is news at once. */
static uint32_t state_of(const rt_lobby *lobby)
{
    return lobby->editions.count << 8 | lobby->cluster->footing << 3 | lobby->stopping << 2 |
           rt_lobby_is_draining(lobby, 0) << 1 | !rt_place_room_here(lobby, NULL, 0);
}

void rt_beat(rt_lobby *lobby)
{
    rt_cluster *cluster = lobby->cluster;
    bool is_news =
        state_of(lobby) != cluster->told_state || lobby->now_us >= cluster->told_us + TELL_EVERY_US;
    rt_node_card card;
    rt_lobby_describe_node(lobby, &card);
    rt_write_node_card(&cluster->news, &card);
    rt_give_order(lobby, (rt_order){RT_ORDER_BEAT, 0, rt_written(&cluster->news),
                                    rt_bytes_of_text(is_news ? "news" : "")});
    cluster->told_state = state_of(lobby);
    cluster->told_us = is_news ? lobby->now_us : cluster->told_us;
}

/* ---- Catching up ---- */

static void list_from(rt_lobby *lobby, rt_bytes cursor)
{
    rt_give_order(lobby, (rt_order){RT_ORDER_LIST, .more = cursor});
}

void rt_list_cluster_again(rt_lobby *lobby)
{
    if (lobby->cluster && lobby->cluster->footing >= RT_FOOTING_WAITING)
        list_from(lobby, rt_bytes_of_text("0"));
}

/* Claims its rooms and hears of all others, again. */
static void begin_round(rt_lobby *lobby)
{
    rt_cluster *cluster = lobby->cluster;
    cluster->footing = RT_FOOTING_LISTING;
    cluster->round++;
    rt_beat(lobby);
    cluster->round_order = cluster->stats.orders;
    RT_EACH_INDEXED(rt_lobby_room, room, &lobby->directory.rooms)
        rt_ask_for_image(lobby, room);
    rt_send_cards(lobby);
    list_from(lobby, rt_bytes_of_text("0"));
    /* It may have missed any number of bans, and of their liftings. */
    if (cluster->round > 1) {
        rt_forget_bans(lobby);
        rt_lobby_load_bans(lobby);
    }
}

static bool awaits_others(const rt_lobby *lobby)
{
    const rt_cluster *cluster = lobby->cluster;
    for (uint32_t i = 0; lobby->now_us < cluster->waits_until_us && i < cluster->nodes.count; i++)
        if (cluster->nodes.items[i]->round != cluster->round)
            return true;
    return !rt_find_neighbour(lobby, cluster->self.id);
}

static void become_ready(rt_lobby *lobby)
{
    rt_cluster *cluster = lobby->cluster;
    cluster->footing = RT_FOOTING_READY;
    cluster->round_order = cluster->stats.orders;
    for (uint32_t i = cluster->nodes.count; i-- > 0;)
        if (cluster->nodes.items[i]->round != cluster->round)
            rt_forget_node(lobby, cluster->nodes.items[i]->card.id);
    RT_EACH_INDEXED(rt_lobby_room, room, &lobby->directory.abroad)
        if (room->berth->round != cluster->round)
            rt_drop_mirror(lobby, room);
        else
            rt_note_orphan(lobby, room);
    for (size_t at = 0; at < rt_queue_size(&cluster->unsent_bans);)
        rt_give_order(lobby,
                      (rt_order){RT_ORDER_TELL, .news = rt_queue_blob(&cluster->unsent_bans, &at)});
    rt_queue_clear(&cluster->unsent_bans);
    if (cluster->round > 1)
        lobby->desc.io.log(lobby->desc.io.context, "the node is back in its cluster");
}

void rt_lobby_reach_registry(rt_lobby *lobby, bool is_reached)
{
    rt_cluster *cluster = lobby->cluster;
    cluster->outcomes = cluster->stats.orders;
    cluster->takes = 0;
    if (cluster->footing == RT_FOOTING_LEFT)
        return;
    cluster->footing = RT_FOOTING_AWAY;
    RT_EACH_INDEXED(rt_lobby_room, room, &lobby->directory.abroad) {
        room->berth->is_being_taken = false;
        rt_end_chore(lobby, room, "Redis was lost while the room was on its way");
    }
    /* If such a room did get there, its claim will be refused. */
    RT_ARRAY(uint64_t) released = {0};
    RT_EACH_INDEXED(rt_lobby_room, room, &lobby->directory.rooms)
        if (room->berth->is_released)
            RT_APPEND(released) = room->entry.listing.id;
    for (uint32_t i = 0; i < released.count; i++) {
        rt_lobby_room *room = rt_lobby_find_room(lobby, released.items[i]);
        room->berth->is_released = false;
        rt_land(lobby, room);
    }
    free(released.items);
    if (is_reached)
        begin_round(lobby);
}

/* ---- Outcomes and news ---- */

static bool hear_card(rt_lobby *lobby, rt_news_kind kind, rt_reader *in)
{
    rt_room_card card;
    if (rt_read_room_card(in, &card))
        (kind == RT_NEWS_OPEN ? rt_hear_open : rt_hear_card)(lobby, &card);
    return rt_reader_ok(in);
}

void rt_lobby_take_outcome(rt_lobby *lobby, const rt_order_outcome *outcome)
{
    rt_cluster *cluster = lobby->cluster;
    bool is_of_this_round = ++cluster->outcomes > cluster->round_order;
    rt_lobby_room *room = rt_lobby_find_anywhere(lobby, outcome->subject);
    if (cluster->footing == RT_FOOTING_LEFT)
        return;
    if (outcome->kind == RT_ORDER_TAKE) {
        cluster->takes--;
        if (room && room->berth->is_being_taken)
            rt_finish_taking(lobby, room, outcome);
    } else if (outcome->verdict == RT_VERDICT_FORGOTTEN && is_of_this_round) {
        lobby->desc.io.log(lobby->desc.io.context,
                           "Redis no longer knows this node, whose lease has run out");
        begin_round(lobby);
    } else if (outcome->verdict == RT_VERDICT_REFUSED && room && rt_is_here(room)) {
        if (!rt_lobby_hear(lobby, outcome->bytes))
            rt_hear_gone(lobby, outcome->subject, UINT32_MAX, RT_REASON_NONE);
    } else if (outcome->kind == RT_ORDER_LIST && outcome->bytes.size > 0) {
        list_from(lobby, outcome->bytes);
    }
}

void rt_spread_ban(rt_lobby *lobby, rt_bytes request)
{
    rt_cluster *cluster = lobby->cluster;
    if (!cluster)
        return;
    rt_begin_news(&cluster->news, RT_NEWS_BAN);
    rt_write_bytes(&cluster->news, request.data, request.size);
    if (!rt_is_cut_off(lobby))
        rt_send_to_node(lobby, 0);
    else if (rt_queue_size(&cluster->unsent_bans) < MAX_UNSENT_BAN_BYTES)
        rt_queue_push_blob(&cluster->unsent_bans, rt_bytes_of_text(""), rt_written(&cluster->news));
}

static bool hear_ban(rt_lobby *lobby, rt_bytes bytes)
{
    rt_store_request request;
    rt_store_rows rows = {0};
    bool is_good =
        rt_store_read_request(bytes, &request, &rows) && rt_store_request_valid(&request);
    if (is_good)
        rt_enforce_ban(lobby, &request, bytes);
    free(rows.items);
    return is_good;
}

static bool hear_of_end(rt_lobby *lobby, rt_reader *in)
{
    uint64_t room = rt_read_varint(in);
    uint32_t term = rt_read_bounded(in, UINT32_MAX);
    rt_reason reason = rt_read_bounded(in, UINT8_MAX);
    if (rt_reader_ok(in))
        rt_hear_gone(lobby, room, term, reason);
    return rt_reader_ok(in);
}

bool rt_lobby_hear(rt_lobby *lobby, rt_bytes news)
{
    rt_cluster *cluster = lobby->cluster;
    rt_reader in = rt_reader_of(news);
    rt_news_kind kind = (rt_news_kind)rt_read_bits(&in, 8);
    rt_node_card card;
    switch (kind) {
    case RT_NEWS_NODE:
        if (rt_read_node_card(&in, &card))
            rt_hear_node(lobby, &card);
        return rt_reader_ok(&in);
    case RT_NEWS_NODE_GONE:
        rt_forget_node(lobby, rt_read_hex(&in, RT_NODE_ID_DIGITS));
        return rt_reader_ok(&in);
    case RT_NEWS_ROOM:
    case RT_NEWS_OPEN:
        return hear_card(lobby, kind, &in);
    case RT_NEWS_ROOM_GONE:
        return hear_of_end(lobby, &in);
    case RT_NEWS_LIST_STANDS:
        if (cluster->footing == RT_FOOTING_LISTING) {
            cluster->footing = RT_FOOTING_WAITING;
            cluster->waits_until_us = lobby->now_us + OTHERS_WITHIN_US;
        }
        return true;
    case RT_NEWS_BAN:
        return hear_ban(lobby, rt_read_rest(&in));
    default:
        return rt_hear_of_ask(lobby, kind, &in);
    }
}

/* ---- Running ---- */

static bool can_hand_over(const rt_lobby *lobby, const rt_lobby_room *room)
{
    return room->stage == RT_ROOM_RUNNING && rt_heir_of(lobby, room);
}

uint32_t rt_lobby_drain_node(rt_lobby *lobby, uint64_t task)
{
    uint32_t count = 0;
    for (uint32_t route = 1; route <= lobby->worker_count; route++)
        rt_lobby_drain(lobby, route, true);
    RT_EACH_INDEXED(rt_lobby_room, room, &lobby->directory.rooms)
        if (lobby->cluster && (task || can_hand_over(lobby, room)))
            count += rt_lobby_move(lobby, room->entry.listing.id, 0, task);
    return count;
}

bool rt_lobby_is_handing_over(const rt_lobby *lobby)
{
    if (!lobby->cluster || rt_is_cut_off(lobby))
        return false;
    if (rt_queue_size(&lobby->chores) > 0)
        return true;
    RT_EACH_INDEXED(rt_lobby_room, room, &lobby->directory.rooms)
        if (rt_heir_of(lobby, room))
            return true;
    return false;
}

void rt_run_cluster(rt_lobby *lobby)
{
    rt_cluster *cluster = lobby->cluster;
    if (!cluster)
        return;
    bool is_due = lobby->now_us >= cluster->beat_us;
    if (cluster->footing == RT_FOOTING_WAITING && !awaits_others(lobby)) {
        become_ready(lobby);
        is_due = true;
    }
    if (is_due || state_of(lobby) != cluster->told_state)
        rt_beat(lobby);
    if (is_due) {
        cluster->beat_us = lobby->now_us + RT_BEAT_US;
        rt_look_after_orphans(lobby);
        if (!lobby->stopping && rt_lobby_is_draining(lobby, 0) &&
            rt_queue_size(&lobby->chores) == 0)
            rt_lobby_drain_node(lobby, 0);
    }
    if (is_due || cluster->has_new_owners)
        rt_ask_again(lobby);
    rt_send_cards(lobby);
    rt_release_held_asks(lobby);
    if (cluster->is_leaving && !rt_is_cut_off(lobby) && lobby->directory.rooms.count == 0 &&
        cluster->stats.held_asks == 0) {
        rt_give_order(lobby, (rt_order){.kind = RT_ORDER_LEAVE});
        cluster->footing = RT_FOOTING_LEFT;
    }
}

uint64_t rt_cluster_due_us(const rt_lobby *lobby)
{
    return lobby->cluster ? lobby->cluster->beat_us : RT_NEVER;
}

void rt_lobby_leave_cluster(rt_lobby *lobby)
{
    if (!lobby->cluster)
        return;
    lobby->cluster->is_leaving = true;
    lobby->cluster->beat_us = 0;
    RT_EACH_INDEXED(rt_lobby_room, room, &lobby->directory.rooms) {
        rt_image image;
        if (!rt_lobby_image(room, &image))
            rt_remove_room(lobby, room, true);
        else if (!room->berth->is_released)
            rt_release_room(lobby, room, 0);
    }
}

bool rt_lobby_is_leaving(const rt_lobby *lobby)
{
    const rt_cluster *cluster = lobby->cluster;
    return cluster &&
           (cluster->footing == RT_FOOTING_LEFT ? cluster->outcomes < cluster->stats.orders
                                                : !rt_is_cut_off(lobby));
}

bool rt_lobby_is_catching_up(const rt_lobby *lobby)
{
    return rt_is_cut_off(lobby) || (lobby->cluster && lobby->cluster->takes > 0);
}

rt_cluster_stats rt_lobby_cluster_stats(const rt_lobby *lobby)
{
    rt_cluster_stats stats = lobby->cluster ? lobby->cluster->stats : (rt_cluster_stats){0};
    stats.rooms_abroad = lobby->directory.abroad.count;
    stats.is_cut_off = rt_is_cut_off(lobby);
    return stats;
}
