/* How bots find their way, and walk it. */
#include "rules.h"

#include <stdlib.h>
#include <string.h>

enum {
    STRAIGHT = 10,
    DIAGONAL = 14,
    KILLER_VAULT = 42, /* what each costs on top of crossing its cell */
    SMASH = 65,
    DROP_THREAT = 45,
    LEAD = 12, /* by which a figure must beat its rival to a cell */
    REPLAN_TICKS = 12,
    MOST_WAITING = 2048,
    CELL_BITS = 13,
};

static const Cell strides[8] = {{1, 0}, {0, 1},  {-1, 0},  {0, -1},
                                {1, 1}, {-1, 1}, {-1, -1}, {1, -1}};

/* ---- The search. Cells wait in a heap, each as its priority above its number. ---- */

typedef struct Search {
    const State *state;
    const Figure *figure;
    const Cell *goal; /* may be NULL */
    const Flood *rival;
    Flood *flood;
    bool has_pallet[SIDE_CELLS][SIDE_CELLS];
    uint32_t waiting[MOST_WAITING], count;
} Search;

static void push(Search *search, uint32_t entry)
{
    uint32_t at = search->count++;
    for (; at > 0 && search->waiting[(at - 1) / 2] > entry; at = (at - 1) / 2)
        search->waiting[at] = search->waiting[(at - 1) / 2];
    search->waiting[at] = entry;
}

static Cell pop(Search *search)
{
    uint32_t *waiting = search->waiting;
    int32_t number = (int32_t)(waiting[0] & ((1U << CELL_BITS) - 1));
    uint32_t last = waiting[--search->count];
    uint32_t at = 0;
    for (uint32_t child = 1; child < search->count; at = child, child = 2 * at + 1) {
        child += child + 1 < search->count && waiting[child + 1] < waiting[child];
        if (waiting[child] >= last)
            break;
        waiting[at] = waiting[child];
    }
    waiting[at] = last;
    return (Cell){number % SIDE_CELLS, number / SIDE_CELLS};
}

static bool is_open(const State *state, const Figure *figure, Cell cell)
{
    return footing_at(state, figure, cell) == OPEN;
}

/* Below 0 where there is no way. */
static int32_t cost_of_stride(const Search *search, Cell from, Cell to)
{
    const State *state = search->state;
    const Figure *figure = search->figure;
    if (from.x != to.x && from.y != to.y) {
        bool is_clear = is_open(state, figure, to) &&
                        is_open(state, figure, (Cell){from.x, to.y}) &&
                        is_open(state, figure, (Cell){to.x, from.y});
        return is_clear ? DIAGONAL : -1;
    }
    if (is_open(state, figure, to))
        return STRAIGHT + (search->has_pallet[to.y][to.x] ? DROP_THREAT : 0);
    if (search->goal && same_cell(to, *search->goal))
        return STRAIGHT;
    Ground ground = ground_at(state, to);
    if ((ground != WINDOW && ground != FALLEN_PALLET) || figure->carrying ||
        figure->health == Health_dying)
        return -1;
    return STRAIGHT + (!is_killer(figure) ? 0 : ground == WINDOW ? KILLER_VAULT : SMASH);
}

static void reach(Search *search, Cell cell, int32_t cost, uint8_t came_by)
{
    /* The rival is the killer, who takes 7 tenths of a cell for a survivor's 8. */
    if (cost >= search->flood->cost[cell.y][cell.x] || search->count == MOST_WAITING ||
        (search->rival && cost > STRAIGHT &&
         cost * 8 / 7 + LEAD > search->rival->cost[cell.y][cell.x]))
        return;
    search->flood->cost[cell.y][cell.x] = (uint16_t)cost;
    search->flood->came_by[cell.y][cell.x] = came_by;
    if (search->goal) {
        int32_t dx = abs(search->goal->x - cell.x);
        int32_t dy = abs(search->goal->y - cell.y);
        cost += STRAIGHT * (dx + dy) - (2 * STRAIGHT - DIAGONAL) * rt_min_int(dx, dy);
    }
    push(search, (uint32_t)cost << CELL_BITS | (uint32_t)(cell.y * SIDE_CELLS + cell.x));
}

static void run_search(Search *search, Cell from, int32_t limit)
{
    memset(search->flood->cost, 0xff, sizeof search->flood->cost);
    reach(search, from, 0, 0);
    while (search->count > 0) {
        Cell cell = pop(search);
        int32_t cost = search->flood->cost[cell.y][cell.x];
        if (cost > limit || (search->goal && same_cell(cell, *search->goal)))
            return;
        for (int32_t i = 0; i < COUNT(strides); i++) {
            Cell next = {cell.x + strides[i].x, cell.y + strides[i].y};
            int32_t stride = cost_of_stride(search, cell, next);
            if (stride > 0)
                reach(search, next, cost + stride, (uint8_t)i);
        }
    }
}

void flood_from(rt_room *room, const Figure *figure, Cell from, int32_t limit, const Flood *rival,
                Flood *flood)
{
    Search search = {.state = State_of(room), .figure = figure, .rival = rival, .flood = flood};
    RT_EACH(Prop, prop, room)
        if (is_killer(figure) && prop->kind == Kind_pallet && prop->status == 0)
            search.has_pallet[prop->spot.y][prop->spot.x] = true;
    run_search(&search, from, limit);
}

/* The path is the first few cells of the way, the next one last. */
void take_path(Figure *figure, const Flood *flood, Cell goal)
{
    Mind *mind = &figure->mind;
    Cell *cells = mind->path.items;
    mind->goal = goal;
    mind->path.count = 0;
    mind->path_ticks = REPLAN_TICKS;
    if (flood->cost[goal.y][goal.x] == UNREACHED)
        return;
    for (Cell cell = goal; flood->cost[cell.y][cell.x] > 0;) {
        if (mind->path.count == COUNT(mind->path.items))
            memmove(cells, cells + 1, --mind->path.count * sizeof *cells);
        cells[mind->path.count++] = cell;
        Cell stride = strides[flood->came_by[cell.y][cell.x]];
        cell = (Cell){cell.x - stride.x, cell.y - stride.y};
    }
}

/* ---- Walking ---- */

bool can_walk_straight(const State *state, const Figure *figure, Point to)
{
    static const float stride_m = 0.5F;
    static const float half_width_m = 0.3F;
    float length = distance(point_of(figure), to);
    for (int32_t i = 1; (float)i * stride_m < length; i++)
        for (int32_t side = -1; side <= 1; side += 2) {
            float along = (float)i * stride_m / length;
            float across = (float)side * half_width_m / length;
            Point way = {to.x - figure->x, to.y - figure->y};
            Point point = {figure->x + way.x * along - way.y * across,
                           figure->y + way.y * along + way.x * across};
            if (!is_open(state, figure, cell_at(point)))
                return false;
        }
    return true;
}

static void head_for(const Figure *figure, Point point, Input *input)
{
    input->moves = true;
    input->aim = input->heading = bearing(point_of(figure), point);
}

void follow_path(rt_room *room, Figure *figure, Input *input)
{
    enum { LOOKS_AHEAD = 4 };
    const State *state = State_of(room);
    Mind *mind = &figure->mind;
    const Cell *cells = mind->path.items;
    count_down(&mind->path_ticks, 1);
    for (uint32_t i = 0; i < mind->path.count; i++)
        if (same_cell(cells[i], cell_at(point_of(figure))))
            mind->path.count = i;
    if (mind->path.count == 0) {
        mind->path_ticks = rt_min_int(mind->path_ticks, 3);
        return;
    }
    uint32_t next = mind->path.count - 1;
    for (int32_t i = 0; i < LOOKS_AHEAD && next > 0 && is_open(state, figure, cells[next]) &&
                        is_open(state, figure, cells[next - 1]) &&
                        can_walk_straight(state, figure, centre_of(cells[next - 1]));
         i++)
        next--;
    head_for(figure, centre_of(cells[next]), input);
    bool is_crossing = figure->prompts.act == Deed_vault || figure->prompts.act == Deed_smash;
    input->act = is_crossing && !is_open(state, figure, cells[next]) && !figure->acting;
}

void walk_to(rt_room *room, Figure *figure, Point goal, Input *input)
{
    enum { DIRECT_M = 6 };
    Mind *mind = &figure->mind;
    Cell cell = cell_at(goal);
    if (distance(point_of(figure), goal) < DIRECT_M &&
        can_walk_straight(State_of(room), figure, goal)) {
        mind->path_ticks = 0;
        head_for(figure, goal, input);
        return;
    }
    bool has_moved = abs(cell.x - mind->goal.x) + abs(cell.y - mind->goal.y) > 2;
    if (figure->vault == 0 && (mind->path_ticks == 0 || has_moved)) {
        Flood flood;
        Search search = {.state = State_of(room), .figure = figure, .goal = &cell, .flood = &flood};
        run_search(&search, cell_at(point_of(figure)), UNREACHED);
        take_path(figure, &flood, cell);
    }
    follow_path(room, figure, input);
}

bool arrive_at(rt_room *room, Figure *figure, const Prop *prop, Input *input)
{
    bool is_there = away_from(figure, prop) < REACH_M - 0.2F;
    if (!is_there)
        walk_to(room, figure, place_of(prop), input);
    return is_there;
}
