/* Ways over the map, in steps of four directions. */
#include "rules.h"

#include <string.h>

enum { UP, DOWN, LEFT, RIGHT, DIRECTIONS };
static const Tile strides[DIRECTIONS] = {{0, -1}, {0, 1}, {-1, 0}, {1, 0}};

/* A tile, and the direction of the step onto it. */
typedef struct Lead {
    uint16_t x : 14, direction : 2;
    uint16_t y;
} Lead;

/* A* without a heap: a step towards the goal keeps the estimate and any other adds 2, so two stacks
 * hold every open lead in order. */
typedef struct Search {
    Lead leads[2][DIRECTIONS * LONG_SEARCH + 1];
    int32_t counts[2];
    uint8_t reached_by[MOST_TILES]; /* a direction plus 1 */
} Search;

static Tile stride(Tile tile, int direction, int32_t times)
{
    return (Tile){tile.x + times * strides[direction].x, tile.y + times * strides[direction].y};
}

static uint8_t *mark_of(const Map *map, Search *search, Tile tile)
{
    return &search->reached_by[tile.y * map->chart.width + tile.x];
}

/* The longer side is pushed last and so tried first, which makes a way run straight at its goal. */
static void open_leads(const Map *map, Search *search, int best, Tile tile, Tile to)
{
    int first = abs(to.x - tile.x) >= abs(to.y - tile.y) ? UP : LEFT;
    for (int i = 0; i < DIRECTIONS; i++) {
        int direction = (first + i) % DIRECTIONS;
        Tile next = stride(tile, direction, 1);
        if (!is_free(map, next) || *mark_of(map, search, next))
            continue;
        int stack = steps_between(next, to) < steps_between(tile, to) ? best : !best;
        search->leads[stack][search->counts[stack]++] =
            (Lead){(uint16_t)next.x, (uint16_t)direction, (uint16_t)next.y};
    }
}

static Way trace_back(const Map *map, Search *search, Tile from, Tile end, Route *route)
{
    int32_t steps = 0;
    for (Tile tile = end; steps_between(tile, from) > 0; steps++)
        tile = stride(tile, *mark_of(map, search, tile) - 1, -1);
    if (!route)
        return (Way){steps, end};
    clear_route(route);
    route->steps = rt_min_int(steps, MOST_STEPS);
    route->turns.count = (uint32_t)(route->steps + 3) / 4;
    memset(route->turns.items, 0, sizeof route->turns.items);
    Tile tile = end;
    for (int32_t step = steps - 1; step >= 0; step--) {
        int direction = *mark_of(map, search, tile) - 1;
        if (step < MOST_STEPS)
            route->turns.items[step / 4] |= (uint8_t)(direction << (step % 4 * 2));
        tile = stride(tile, direction, -1);
    }
    return (Way){steps, end};
}

Way find_way(const Map *map, Tile from, Tile to, int32_t gap, int32_t search_tiles, Route *route)
{
    if (gap == 0 && !is_free(map, to))
        return (Way){-1, from};
    Search search;
    memset(search.reached_by, 0, (size_t)map->chart.width * (size_t)map->chart.height);
    search.leads[0][0] = (Lead){(uint16_t)from.x, UP, (uint16_t)from.y};
    search.counts[0] = 1;
    search.counts[1] = 0;
    for (int best = 0; search_tiles > 0 && search.counts[0] + search.counts[1] > 0;) {
        best = search.counts[best] > 0 ? best : !best;
        Lead lead = search.leads[best][--search.counts[best]];
        Tile tile = {lead.x, lead.y};
        if (*mark_of(map, &search, tile))
            continue;
        *mark_of(map, &search, tile) = (uint8_t)(lead.direction + 1);
        if (steps_between(tile, to) <= gap)
            return trace_back(map, &search, from, tile, route);
        open_leads(map, &search, best, tile, to);
        search_tiles--;
    }
    return (Way){-1, from};
}

void clear_route(Route *route)
{
    route->steps = route->done = 0;
    route->turns.count = 0;
}

int32_t take_step(const rt_room *room, Route *route, Tile *at, int32_t step_ms)
{
    int direction = route->turns.items[route->done / 4] >> (route->done % 4 * 2) & 3;
    *at = stride(*at, direction, 1);
    route->done++;
    route->due_tick = now(room) + ticks(step_ms);
    return direction + 1;
}

int32_t facing_towards(Tile from, Tile to, int32_t otherwise)
{
    for (int direction = 0; direction < DIRECTIONS; direction++)
        if (steps_between(stride(from, direction, 1), to) == 0)
            return direction + 1;
    return otherwise;
}
