/* How busy each worker is, and so where the next room goes.
 *
 * A room's weight is guessed from its clients and its tick, so that a burst of new rooms spreads at
 * once. What a worker is measured to use beyond its rooms' weights, for heavy rules, comes on top.
 */
#include "lobby/lobbying.h"

enum { CLIENT_TICK_US = 8, EMPTY_ROOM_CLIENTS = 2 };

static uint32_t weight_us(const rt_schema *schema, uint32_t clients)
{
    return (clients + EMPTY_ROOM_CLIENTS) * RT_MAX(schema->tick_hz, 1) * CLIENT_TICK_US;
}

uint32_t rt_lobby_add_worker(rt_lobby *lobby)
{
    RT_ASSERT(lobby->worker_count < RT_MAX_WORKERS, "a route is one byte");
    return ++lobby->worker_count;
}

void rt_lobby_note_load(rt_lobby *lobby, uint32_t route, uint32_t busy_us)
{
    rt_lobby_worker *worker = &lobby->workers[route];
    worker->busy_us = busy_us;
    worker->extra_us = busy_us - RT_MIN(worker->weight_us, busy_us);
}

void rt_lobby_drain(rt_lobby *lobby, uint32_t route, bool draining)
{
    lobby->workers[route].draining = draining;
}

bool rt_lobby_is_draining(const rt_lobby *lobby, uint32_t route)
{
    for (uint32_t each = 1; !route && each <= lobby->worker_count; each++)
        if (!lobby->workers[each].draining)
            return false;
    return !route || lobby->workers[route].draining;
}

static uint64_t load_us(const rt_lobby *lobby, uint32_t route)
{
    return lobby->workers[route].weight_us + lobby->workers[route].extra_us;
}

static bool takes_rooms(const rt_lobby *lobby, uint32_t route)
{
    return !lobby->workers[route].draining && lobby->workers[route].rooms < RT_MAX_ROOMS;
}

static bool takes_new_rooms(const rt_lobby *lobby, uint32_t route)
{
    const rt_lobby_worker *worker = &lobby->workers[route];
    uint32_t most_us = lobby->desc.most_busy_us;
    return takes_rooms(lobby, route) &&
           !(most_us && worker->rooms > 0 && worker->busy_us > most_us);
}

static uint32_t lightest_that(const rt_lobby *lobby, bool (*fits)(const rt_lobby *, uint32_t),
                              uint32_t except)
{
    uint32_t lightest = 0;
    for (uint32_t route = 1; route <= lobby->worker_count; route++)
        if (route != except && fits(lobby, route) &&
            (!lightest || load_us(lobby, route) < load_us(lobby, lightest)))
            lightest = route;
    return lightest;
}

uint32_t rt_lightest_worker(const rt_lobby *lobby, uint32_t except)
{
    return lightest_that(lobby, takes_rooms, except);
}

uint32_t rt_place_room_here(const rt_lobby *lobby, const rt_edition *edition, uint32_t preferred)
{
    uint32_t lightest = lightest_that(lobby, takes_new_rooms, 0);
    uint64_t least_us = load_us(lobby, lightest);
    bool is_near =
        preferred && preferred < RT_ROUTES &&
        load_us(lobby, preferred) < least_us + least_us / 16 + weight_us(edition->schema, 0);
    return is_near && takes_new_rooms(lobby, preferred) ? preferred : lightest;
}

uint32_t rt_place_room(const rt_lobby *lobby, const rt_edition *edition, uint32_t preferred)
{
    uint32_t here = rt_place_room_here(lobby, edition, preferred);
    uint32_t abroad = rt_place_room_abroad(lobby, edition, here != 0, preferred);
    return abroad ? abroad : here;
}

uint64_t rt_node_load_us(const rt_lobby *lobby)
{
    uint64_t sum_us = 0;
    for (uint32_t route = 1; route <= lobby->worker_count; route++)
        sum_us += lobby->workers[route].rooms ? load_us(lobby, route) : 0;
    return sum_us;
}

uint32_t rt_lobby_route(const rt_lobby *lobby, uint32_t place)
{
    uint32_t route = place < RT_ROUTES ? place : lobby->hinted_routes[place % RT_PLACES];
    if (route == 0 || route > lobby->worker_count)
        route = rt_lightest_worker(lobby, 0);
    return RT_MAX(route, 1);
}

void rt_set_route(rt_lobby *lobby, rt_lobby_room *room, uint32_t route)
{
    if (room->route) {
        lobby->workers[room->route].rooms--;
        lobby->workers[room->route].weight_us -= room->weight_us;
    }
    room->route = (uint8_t)route;
    if (route) {
        lobby->workers[route].rooms++;
        lobby->workers[route].weight_us += room->weight_us;
        lobby->hinted_routes[rt_hint_of(room->entry.listing.id >> 32)] = room->route;
    }
}

void rt_relist(rt_lobby *lobby, rt_lobby_room *room, rt_listing listing)
{
    const rt_schema *schema = room->edition->schema;
    uint32_t players = listing.players + room->coming[0];
    uint32_t spectators = listing.spectators + room->coming[1];
    listing.game = room->edition->game;
    listing.seats = (uint16_t)schema->max_seats;
    bool is_public =
        rt_is_listed(room) && !rt_has_password(room) && rt_is_within_reach(lobby, room);
    listing.open[0] =
        is_public && !room->charter.expected && room->has_seats[0] && players < schema->max_seats;
    listing.open[1] = is_public && room->has_seats[1] && spectators < schema->spectators;
    rt_note_news(lobby, room);
    rt_note_card(lobby, room);
    if (rt_is_here(room))
        lobby->players += (listing.closed ? 0U : listing.players) - room->entry.listing.players;
    else
        rt_weigh_mirror(lobby, room, weight_us(schema, players + spectators));
    rt_directory_set(&lobby->directory, &room->entry, &listing);

    lobby->workers[room->route].weight_us -= room->weight_us;
    room->weight_us = weight_us(schema, players + spectators);
    lobby->workers[room->route].weight_us += room->weight_us;
}
