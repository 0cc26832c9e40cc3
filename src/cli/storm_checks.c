/* What must hold in a storm, whatever the game. */
#include "cli/storm_parts.h"

#include "base/text.h"

#include <stdio.h>

enum {
    /* The longest outage, a silence that is noticed late, and some attempts over a bad network. */
    SAFE_HOLD_MS = 25000,
    PATIENCE_MS = 40000,
    LONGEST_AWAITED_HOLD_MS = 120000,
    MOST_TICKS_BEHIND = 8,
    HASH_EVERY_US = 2000000, /* so that each client checks the state that the storm has left it */
};

void rt_storm_fail(rt_storm *storm, const char *format, ...)
{
    rt_error *failure = &storm->report->failure;
    if (failure->text[0])
        return;
    va_list arguments;
    va_start(arguments, format);
    rt_format_line(failure->text, sizeof failure->text, format, arguments);
    va_end(arguments);
}

static rt_seat_state *seat_of(const rt_storm *storm, const rt_storm_player *player)
{
    rt_room *room = rt_sim_room(storm->sim, rt_client_room(player->client));
    return room && player->client->was_seated ? &room->seats[rt_client_seat(player->client)] : NULL;
}

/* ---- Each client ---- */

void rt_storm_retire(rt_storm *storm, rt_storm_player *player)
{
    rt_tally *tally = &storm->report->tally;
    rt_client_stats stats = rt_client_get_stats(player->client);
    if (stats.desyncs)
        rt_storm_fail(storm, "%s held another state than the room's", player->name);
    if (stats.rollbacks)
        rt_storm_fail(storm, "%s saw its room go back", player->name);
    if (player->mail.skipped > player->orphaned_answers)
        rt_storm_fail(storm, "%s missed a message", player->name);
    if (player->mail.repeated)
        rt_storm_fail(storm, "%s was given a message twice", player->name);
    rt_tally_add(tally, player->client);
    rt_sim_destroy_client(player->in_sim);
    player->client = NULL;
}

static bool was_sent_away(const rt_storm *storm, const rt_storm_player *player)
{
    for (uint32_t i = 0; i < storm->departures.count; i++) {
        const rt_memo *departure = &storm->departures.items[i];
        if (player->stay ? departure->key == player->stay : departure->room == player->room)
            return true;
    }
    return false;
}

static bool is_fair(const rt_storm *storm, const rt_storm_player *player, rt_reason reason)
{
    const rt_client *client = player->client;
    bool is_new = !client->was_seated && !player->desc.ticket;
    switch (reason) {
    case RT_REASON_LEFT:
        return player->is_leaving;
    case RT_REASON_KICKED:
    case RT_REASON_ROOM_CLOSED:
        return true;
    case RT_REASON_REJECTED:
        return is_new;
    case RT_REASON_FULL:
    case RT_REASON_UNKNOWN_ROOM:
        return is_new && player->desc.spectate;
    case RT_REASON_BAD_TICKET:
        /* Why a seat has ended may be lost with the server that knew it. */
        return player->is_leaving || was_sent_away(storm, player) ||
               (client->was_seated && client->hold_ms < SAFE_HOLD_MS);
    default:
        return false;
    }
}

void rt_storm_watch(rt_storm *storm, rt_storm_player *player)
{
    if (player->client->was_seated)
        player->room = rt_client_room(player->client);
    const rt_seat_state *seat = player->stay ? NULL : seat_of(storm, player);
    if (seat && seat->occupant == RT_PERSON && seat->nonce == player->client->join.nonce)
        player->stay = rt_stay_of(seat->serial, seat->nonce);
    if (rt_client_status(player->client) != RT_STATUS_CLOSED)
        return;
    const char *detail;
    rt_reason reason = rt_client_reason(player->client, &detail);
    const char *colon = *detail ? ": " : "";
    rt_storm_tell(storm, "%s ends as %s%s%s", player->name, rt_reason_name(reason), colon, detail);
    if (reason == RT_REASON_REJECTED)
        rt_fail(&storm->report->rejection, RT_ERROR_INVALID, "%s", detail);
    if (!is_fair(storm, player, reason))
        rt_storm_fail(storm, "%s was dropped as %s%s%s", player->name, rt_reason_name(reason),
                      colon, detail);
    rt_storm_retire(storm, player);
}

/* ---- The calm ---- */

/* What is still amiss, or NULL. */
static const char *unsettled(const rt_storm *storm, const rt_storm_player *player)
{
    const rt_client *client = player->client;
    uint64_t now_us = storm->sim->now_us;
    if (player->is_leaving)
        return "has not finished leaving";
    if (rt_client_status(client) == RT_STATUS_WAITING)
        return NULL;
    if (rt_client_status(client) != RT_STATUS_PLAYING || now_us < player->deaf_until_us ||
        now_us < player->mute_until_us || now_us < player->hidden_until_us)
        return "is not playing";
    const rt_seat_state *seat = seat_of(storm, player);
    if (!seat || seat->occupant != RT_PERSON || seat->away)
        return "plays, but is not in its room";
    const rt_room *room = rt_sim_room(storm->sim, rt_client_room(client));
    if (room->schema->tick_hz && room->tick - client->newest_tick > MOST_TICKS_BEHIND)
        return "gets no updates";
    if (seat->received != client->outbox.confirmed + client->outbox.count)
        return "has sent other messages than its room has run";
    if (client->last_post != seat->outbox.confirmed + seat->outbox.count)
        return "has not been given all its messages";
    return NULL;
}

static bool have_all_settled(rt_storm *storm, bool must)
{
    for (rt_storm_player *player = NULL; (player = rt_storm_next(storm, player));) {
        const char *amiss = unsettled(storm, player);
        if (amiss && must)
            rt_storm_fail(storm, "after the storm, %s %s", player->name, amiss);
        if (amiss)
            return false;
    }
    return true;
}

static uint32_t people_of(const rt_room *room)
{
    return room->players - room->bots + room->spectators;
}

/* What is still amiss, or NULL. */
static const char *astray(const rt_storm *storm, const rt_lobby_room *listed)
{
    const rt_listing *listing = &listed->entry.listing;
    const rt_room *room = rt_sim_room(storm->sim, listing->id);
    if (!room || listed->stage != RT_ROOM_RUNNING)
        return "is not running";
    if (listed->edition != rt_lobby_game(storm->sim->lobby, 0))
        return "has not been carried over to the new code";
    if ((uint32_t)listing->players + listing->spectators != people_of(room))
        return "is listed with other people than it has";
    uint32_t clients = 0;
    for (rt_storm_player *player = NULL; (player = rt_storm_next(storm, player));)
        clients += player->client->was_seated && rt_client_room(player->client) == listing->id;
    for (uint32_t seat = 0; seat < rt_all_seats(room->schema); seat++)
        clients += room->hold_ms > LONGEST_AWAITED_HOLD_MS && room->seats[seat].away;
    if (clients != people_of(room))
        return "keeps a seat that no client has";
    return clients == 0 && !room->schema->lasting_s ? "stays open with nobody in it" : NULL;
}

static bool are_rooms_in_order(rt_storm *storm, bool must)
{
    RT_EACH_KNOWN_ROOM(room, storm->sim->lobby) {
        const char *amiss = astray(storm, room);
        if (amiss && must)
            rt_storm_fail(storm, "after the storm, room %llu %s",
                          (unsigned long long)room->entry.listing.id, amiss);
        if (amiss)
            return false;
    }
    return true;
}

static bool are_hosts_clear(rt_storm *storm, bool must)
{
    uint64_t connections = 0;
    uint64_t rooms = 0;
    for (uint32_t route = 1; route <= storm->sim->desc.workers; route++) {
        connections += storm->sim->workers[route].board->stats.connections;
        rooms += storm->sim->workers[route].board->stats.rooms;
    }
    bool are_clear = !connections && rooms == rt_lobby_directory(storm->sim->lobby)->rooms.count;
    if (!are_clear && must)
        rt_storm_fail(storm, "when all had left, the workers kept %llu connections and %llu rooms",
                      (unsigned long long)connections, (unsigned long long)rooms);
    return are_clear;
}

static void await(rt_storm *storm, bool (*holds)(rt_storm *storm, bool must))
{
    uint32_t hold_ms = 0;
    RT_EACH_KNOWN_ROOM(listed, storm->sim->lobby) {
        const rt_room *room = rt_sim_room(storm->sim, listed->entry.listing.id);
        hold_ms = RT_MAX(hold_ms, room ? room->hold_ms : 0);
    }
    uint64_t end_us = storm->sim->now_us +
                      1000 * ((uint64_t)RT_MIN(hold_ms, LONGEST_AWAITED_HOLD_MS) + PATIENCE_MS);
    while (!storm->report->failure.text[0] && !holds(storm, storm->sim->now_us >= end_us))
        rt_storm_step(storm);
}

void rt_storm_check_calm(rt_storm *storm)
{
    for (rt_storm_player *player = NULL; (player = rt_storm_next(storm, player));)
        player->in_sim->autoplays = false;
    await(storm, have_all_settled);
    for (uint32_t i = 0; i < HASH_EVERY_US / RT_STORM_STEP_US; i++)
        rt_storm_step(storm);
    await(storm, are_rooms_in_order);
    storm->report->tally.state_hash += rt_sim_hash(storm->sim);

    rt_storm_tell(storm, "all leave");
    for (rt_storm_player *player = NULL; (player = rt_storm_next(storm, player));) {
        player->is_leaving = true;
        rt_client_leave(player->client);
    }
    await(storm, have_all_settled);
    await(storm, are_rooms_in_order);
    await(storm, are_hosts_clear);
    if (rt_sim_unrepeatable_rooms(storm->sim))
        rt_storm_fail(storm, "the rules depend on more than their room");
}
