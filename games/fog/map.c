/* Builds a map from the offerings: deals pieces to the plots, and spreads props over their sites.
 * Open ground surrounds each piece, which is why everything can be reached. */
#include "rules.h"

enum {
    PIECE_CELLS = PLOT_CELLS - 2,
    GENERATORS = 7,
    TOTEMS = 5,
    CROWS = 14,
    SPREAD_TRIES = 12,
    SPAWN_GAP_M = 32,
    FIRST_ITEM_GAP_M = 10, /* from any spawn, which a lamp would give away */
};

static const char pieces[][PIECE_CELLS][PIECE_CELLS + 1] = {
#include "pieces.txt"
};

/* How many plots get each piece. */
static const uint8_t decks[Realm_COUNT][COUNT(pieces)] = {
    [Realm_woods] = {1, 1, 0, 4, 4, 3, 5, 4, 17, 4, 6},
    [Realm_ruins] = {1, 1, 3, 6, 8, 7, 2, 3, 7, 3, 8},
    [Realm_marsh] = {1, 2, 1, 3, 4, 4, 5, 3, 6, 15, 5},
};

/* The marks of pieces.txt, for the whole map. A site that is taken loses its mark. */
typedef struct Plan {
    char marks[SIDE_CELLS][SIDE_CELLS];
} Plan;

Prop *add_prop(rt_room *room, Kind kind, Spot spot)
{
    Prop *prop = Prop_spawn(room, RT_NO_SEAT);
    prop->team = KILLERS;
    prop->kind = kind;
    prop->spot = spot;
    if (kind == Kind_generator || kind == Kind_chest)
        set_ground(State_of(room), cell_of(spot), POST);
    return prop;
}

/* ---- What the offerings decide ---- */

static int32_t within(int32_t value, int32_t low, int32_t high)
{
    return value < low ? low : value > high ? high : value;
}

/* Each offering for a realm is a lot in the draw. */
static Realm choose_realm(rt_room *room)
{
    static const Offering tokens[Realm_COUNT] = {Offering_acorn, Offering_roof_slate,
                                                 Offering_bulrush};
    Realm chosen = rt_random_int(room, 0, Realm_COUNT - 1);
    int32_t lots = 0;
    for (Realm realm = 0; realm < Realm_COUNT; realm++) {
        int32_t own = offered(State_of(room), tokens[realm]);
        lots += own;
        if (own > 0 && rt_random_int(room, 1, lots) <= own)
            chosen = realm;
    }
    return chosen;
}

static int32_t mist_of(const State *state)
{
    return within(2 + offered(state, Offering_damp_peat) - offered(state, Offering_dry_kindling), 0,
                  4);
}

static int32_t hooks_of(const State *state)
{
    return within(8 + 2 * offered(state, Offering_iron_nail) - offered(state, Offering_cut_rope), 6,
                  10);
}

/* With the basement's. */
static int32_t chests_of(const State *state)
{
    return 3 + 2 * offered(state, Offering_copper_coin) - 2 * offered(state, Offering_bent_key);
}

/* ---- The ground ---- */

static void deal_plots(rt_room *room, State *state)
{
    state->plots.count = 0;
    for (int32_t piece = 0; piece < COUNT(pieces); piece++)
        for (int32_t copy = 0; copy < decks[state->realm][piece]; copy++) {
            Plot plot = {piece, rt_random_int(room, 0, 7)};
            int32_t place = rt_random_int(room, 0, (int32_t)state->plots.count);
            state->plots.items[state->plots.count++] = state->plots.items[place];
            state->plots.items[place] = plot;
        }
}

static char mark_of(const State *state, Cell cell)
{
    int32_t x = cell.x - MARGIN_CELLS;
    int32_t y = cell.y - MARGIN_CELLS;
    if (x < 0 || y < 0 || x >= PLOTS * PLOT_CELLS || y >= PLOTS * PLOT_CELLS)
        return '#';
    Plot plot = state->plots.items[y / PLOT_CELLS * PLOTS + x / PLOT_CELLS];
    x = x % PLOT_CELLS - 1;
    y = y % PLOT_CELLS - 1;
    if (x < 0 || y < 0 || x == PIECE_CELLS || y == PIECE_CELLS)
        return x < 0 && y < 0 && cell.x > MARGIN_CELLS && cell.y > MARGIN_CELLS ? 'h' : '.';
    x = plot.turn & 1 ? PIECE_CELLS - 1 - x : x;
    y = plot.turn & 2 ? PIECE_CELLS - 1 - y : y;
    return pieces[plot.piece][plot.turn & 4 ? x : y][plot.turn & 4 ? y : x];
}

static Ground ground_of(char mark)
{
    static const char marks[] = ",#ToLW";
    static const Ground grounds[] = {REEDS, WALL, TREE, RUBBLE, RUBBLE, WINDOW};
    for (int32_t i = 0; i < COUNT(grounds); i++)
        if (marks[i] == mark)
            return grounds[i];
    return GRASS;
}

/* Turned to the first side that is open. */
static Spot facing_out(const State *state, Cell cell)
{
    int32_t way = 0;
    while (way < 3 && ground_at(state, beside(cell, way, 1)) > REEDS)
        way++;
    return (Spot){cell.x, cell.y, way};
}

static void lay_ground(rt_room *room, State *state, Plan *plan)
{
    static const char marks[] = "WPLBC";
    static const Kind kinds[] = {Kind_window, Kind_pallet, Kind_locker, Kind_basement_hook,
                                 Kind_chest};
    state->ground.count = SIDE_CELLS * SIDE_CELLS;
    for (int32_t y = 0; y < SIDE_CELLS; y++)
        for (int32_t x = 0; x < SIDE_CELLS; x++) {
            plan->marks[y][x] = mark_of(state, (Cell){x, y});
            set_ground(state, (Cell){x, y}, ground_of(plan->marks[y][x]));
        }
    for (int32_t i = 0; i < COUNT(kinds); i++)
        for (int32_t y = 0; y < SIDE_CELLS; y++)
            for (int32_t x = 0; x < SIDE_CELLS; x++)
                if (plan->marks[y][x] == marks[i])
                    add_prop(room, kinds[i], facing_out(state, (Cell){x, y}));
    state->basement = find_prop(room, Kind_chest)->spot;
}

/* A gate is three cells of the fence, with a lane behind it. */
static void add_gate(rt_room *room, int32_t way)
{
    Cell middle = {SIDE_CELLS / 2, SIDE_CELLS / 2};
    Cell gate = beside(middle, way, SIDE_CELLS / 2 - MARGIN_CELLS + 1);
    gate = beside(gate, way + 1, rt_random_int(room, -2, 2) * PLOT_CELLS);
    for (int32_t depth = 1; depth < MARGIN_CELLS; depth++)
        for (int32_t aside = -1; aside <= 1; aside++)
            set_ground(State_of(room), beside(beside(gate, way, depth), way + 1, aside), GRASS);
    add_prop(room, Kind_gate, (Spot){gate.x, gate.y, way});
}

/* ---- Props and figures ---- */

static Cell random_site(rt_room *room, const Plan *plan, char mark)
{
    Cell cell;
    do {
        cell.x = rt_random_int(room, MARGIN_CELLS, SIDE_CELLS - MARGIN_CELLS - 1);
        cell.y = rt_random_int(room, MARGIN_CELLS, SIDE_CELLS - MARGIN_CELLS - 1);
    } while (plan->marks[cell.y][cell.x] != mark);
    return cell;
}

static float gap_to_kind(rt_room *room, Cell cell, Kind kind)
{
    float gap = SIDE_CELLS * CELL_M;
    RT_EACH(Prop, prop, room)
        if (prop->kind == kind && distance(centre_of(cell), place_of(prop)) < gap)
            gap = distance(centre_of(cell), place_of(prop));
    return gap;
}

/* Each goes to the loneliest of some random sites. Every deck has more sites than are needed. */
static void spread(rt_room *room, Plan *plan, Kind kind, char mark, int32_t count)
{
    for (int32_t i = 0; i < count; i++) {
        Cell chosen = {0};
        float widest = -1;
        for (int32_t attempt = 0; attempt < SPREAD_TRIES; attempt++) {
            Cell site = random_site(room, plan, mark);
            float gap = gap_to_kind(room, site, kind);
            if (gap > widest) {
                widest = gap;
                chosen = site;
            }
        }
        plan->marks[chosen.y][chosen.x] = ' ';
        add_prop(room, kind, (Spot){chosen.x, chosen.y, rt_random_int(room, 0, 3)});
    }
}

static void place_figures(rt_room *room, const Plan *plan)
{
    bool together = offered(State_of(room), Offering_red_thread) > 0;
    Cell lair = random_site(room, plan, '.');
    Cell site = lair;
    for (int32_t number = 0; number < Figure_MAX; number++) {
        if (number == 1 || (number > 1 && !together))
            do
                site = random_site(room, plan, '.');
            while (distance(centre_of(site), centre_of(lair)) < SPAWN_GAP_M);
        Figure *figure = figure_numbered(room, number);
        figure->spawn = site;
        put_at(room, figure, centre_of(site));
    }
}

static bool is_near_a_spawn(rt_room *room, Cell cell)
{
    RT_EACH(Figure, figure, room)
        if (distance(point_of(figure), centre_of(cell)) < FIRST_ITEM_GAP_M)
            return true;
    return false;
}

static void place_first_items(rt_room *room, State *state, Plan *plan)
{
    for (int32_t placed = 0; placed < COUNT(state->first_items.items);) {
        Cell site = random_site(room, plan, 'h');
        if (is_near_a_spawn(room, site))
            continue;
        plan->marks[site.y][site.x] = ' ';
        place_item(room, figure_numbered(room, 0), site);
        placed++;
    }
    RT_EACH(Prop, prop, room)
        if (prop->kind > Kind_hatch)
            state->first_items.items[state->first_items.count++] =
                (Placement){prop->kind, prop->spot};
}

void build_map(rt_room *room)
{
    State *state = State_of(room);
    state->realm = choose_realm(room);
    state->mist = mist_of(state);
    deal_plots(room, state);
    Plan plan;
    lay_ground(room, state, &plan);
    int32_t way = rt_random_int(room, 0, 3);
    add_gate(room, way);
    add_gate(room, (way + 2) % 4);
    spread(room, &plan, Kind_generator, 'g', GENERATORS);
    spread(room, &plan, Kind_hook, 'h', hooks_of(state));
    spread(room, &plan, Kind_totem, 's', TOTEMS);
    spread(room, &plan, Kind_chest, 's', chests_of(state) - 1);
    spread(room, &plan, Kind_crow, '.', CROWS);
    spread(room, &plan, Kind_hatch, '.', 1);
    place_figures(room, &plan);
    place_first_items(room, state, &plan);
}
