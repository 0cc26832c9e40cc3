/* What the parts of the rules share. Lengths are in metres, and progress runs from 0 to 100. */
#ifndef FOG_RULES_H
#define FOG_RULES_H

#include "fog.h"

#include <math.h>

enum { KILLERS, SURVIVORS }; /* the teams */
enum {
    TICK_HZ = 30,
    PLOTS = 7,      /* along a side */
    PLOT_CELLS = 9, /* a piece, and open ground around it */
    MARGIN_CELLS = 3,
    SIDE_CELLS = PLOTS * PLOT_CELLS + 2 * MARGIN_CELLS,
    NEARBY_CELLS = 7, /* from the centre of a `Nearby` to its edge */
    MAX_DREAD = 8,
};

#define CELL_M 1.5F
#define BODY_M 0.4F             /* a figure's radius */
#define REACH_M (1.5F + BODY_M) /* from centre to centre */
#define DONE 100.0F
#define TICKS(seconds) ((int32_t)((seconds)*TICK_HZ + 0.5F))
#define COUNT(array) ((int32_t)(sizeof(array) / sizeof *(array)))

static inline const Lobby *lobby_of(rt_room *room)
{
    return rt_next(room, Lobby_TYPE, NULL);
}

static inline Point point_of(const Figure *figure)
{
    return (Point){figure->x, figure->y};
}

static inline Cell cell_at(Point point)
{
    return (Cell){(int32_t)(point.x / CELL_M), (int32_t)(point.y / CELL_M)};
}

static inline Point centre_of(Cell cell)
{
    return (Point){((float)cell.x + 0.5F) * CELL_M, ((float)cell.y + 0.5F) * CELL_M};
}

static inline Cell cell_of(Spot spot)
{
    return (Cell){spot.x, spot.y};
}

static inline Point place_of(const Prop *prop)
{
    return centre_of(cell_of(prop->spot));
}

static inline bool same_cell(Cell a, Cell b)
{
    return a.x == b.x && a.y == b.y;
}

/* `way` is in quarter turns from east. */
static inline Cell beside(Cell cell, int32_t way, int32_t cells)
{
    static const Cell strides[] = {{1, 0}, {0, 1}, {-1, 0}, {0, -1}};
    return (Cell){cell.x + strides[way % 4].x * cells, cell.y + strides[way % 4].y * cells};
}

static inline float distance(Point a, Point b)
{
    return sqrtf((a.x - b.x) * (a.x - b.x) + (a.y - b.y) * (a.y - b.y));
}

static inline float between(const Figure *a, const Figure *b)
{
    return distance(point_of(a), point_of(b));
}

static inline float away_from(const Figure *figure, const Prop *prop)
{
    return distance(point_of(figure), place_of(prop));
}

static inline float bearing(Point from, Point to)
{
    return rt_wrap_angle(rt_atan2(to.y - from.y, to.x - from.x));
}

/* Whether the point lies within `angle` of straight ahead. */
static inline bool faces(const Figure *figure, Point point, float angle)
{
    return rt_cos(bearing(point_of(figure), point) - figure->facing) >= rt_cos(angle);
}

static inline bool is_killer(const Figure *figure)
{
    return figure->number == 0;
}

static inline bool is_inside(const Figure *figure)
{
    return figure->hold != Hold_escaped && figure->hold != Hold_lost;
}

/* On its feet, and free to act. */
static inline bool is_able(const Figure *figure)
{
    return figure->hold == Hold_free && figure->health != Health_dying;
}

/* True in the tick that brings it to 0. */
static inline bool count_down(int32_t *ticks, int32_t by)
{
    bool was_running = *ticks > 0;
    *ticks = *ticks > by ? *ticks - by : 0;
    return was_running && *ticks == 0;
}

static inline int32_t whole_seconds(int32_t ticks)
{
    return (ticks + TICK_HZ - 1) / TICK_HZ;
}

/* ---- body.c: also runs ahead of the server, on the owner's client ---- */

/* What a cell is to one figure. */
typedef enum Footing { OPEN, SOLID, ROUND, VAULTABLE } Footing;

enum { SWING_TICKS = 5, MISS_TICKS = 45 }; /* a longer swing is a lunge */

/* The cell beyond a window or a fallen pallet that the figure could vault now. */
bool find_landing(const Figure *figure, Cell *landing);
void steer(Figure *figure, const Input *input, const Step *step);

/* ---- ground.c ---- */

typedef enum Ground { GRASS, REEDS, WALL, TREE, RUBBLE, POST, WINDOW, FALLEN_PALLET } Ground;

/* Off the map is WALL. */
Ground ground_at(const State *state, Cell cell);
void set_ground(State *state, Cell cell, Ground ground);
Footing footing_at(const State *state, const Figure *figure, Cell cell);
/* Whether no wall or tree stands between the two. */
bool is_in_line(const State *state, Point from, Point to);
void update_nearby(const State *state, Figure *figure);

/* ---- map.c ---- */

/* Builds the ground and the props from the state's offerings, and gives each figure its spawn. */
void build_map(rt_room *room);
Prop *add_prop(rt_room *room, Kind kind, Spot spot);

/* ---- loadouts.c ---- */

typedef enum Trait {
    NO_TRAIT,
    REPAIRING,
    HEALING,
    VAULTING,
    SNEAKING,
    RUSHING,
    STRUGGLING,
    BREAKING,
    TERROR,
    ITEM_CHARGE,
    ITEM_STRENGTH,
    ITEM_SPEED,
    POWER_SPEED,
    PLACED_ITEMS,
    PLACED_GLINT,
    TRAITS
} Trait;

/* 1, or what the figure's character, add-ons and perks make of it. */
float trait(const Figure *figure, Trait which);
bool has_perk(const Figure *figure, Perk perk);
int32_t offered(const State *state, Offering offering);
/* NULL if the team may take it. */
const char *fault_of_loadout(const Loadout *loadout, int32_t team);
Loadout random_loadout(rt_room *room, int32_t team);
void give_item(Figure *figure, Item item);

/* ---- senses.c ---- */

Figure *figure_numbered(rt_room *room, int32_t number);
bool sees_point(rt_room *room, const Figure *viewer, Point point, float range);
bool perceives_figure(rt_room *room, const Figure *viewer, const Figure *other);
bool perceives_prop(rt_room *room, const Figure *viewer, const Prop *prop);
bool perceives_track(rt_room *room, const Figure *viewer, const Track *track);
bool sees_chart(rt_room *room, rt_seat seat, const Chart *chart);
bool sees_figure(rt_room *room, rt_seat seat, const Figure *figure);
bool sees_prop(rt_room *room, rt_seat seat, const Prop *prop);
bool sees_track(rt_room *room, rt_seat seat, const Track *track);
/* Those in earshot hear it. */
void make_noise(rt_room *room, Noise noise, Point at);
/* So does the killer, from anywhere. */
void raise_alarm(rt_room *room, Noise noise, Point at);
void update_senses(rt_room *room);

/* ---- props.c ---- */

/* The first of its kind. */
Prop *find_prop(rt_room *room, Kind kind);
bool has_modifier(const Prop *prop, Perk perk);
/* Whether a totem still holds this curse. */
bool is_cursed(rt_room *room, Perk curse);
void apply_modifiers(rt_room *room);
void break_hook(Prop *hook);
void drop_pallet(rt_room *room, Figure *survivor, Prop *pallet);
void open_gate(rt_room *room, Prop *gate);
void update_props(rt_room *room);

/* ---- tasks.c ---- */

enum { CHECK_TICKS = 50, CHECK_OPENS = 16, CHECK_CLOSES = 7 }; /* as `check` counts down */

void stop_work(Figure *figure);
void update_work(rt_room *room, Figure *figure, const Input *input);

/* ---- harm.c ---- */

void put_at(rt_room *room, Figure *figure, Point point);
void hold_for(Figure *figure, Hold hold, int32_t ticks);
void wound(rt_room *room, Figure *survivor);
void stun(rt_room *room, Figure *killer);
void lift(Figure *killer, Figure *survivor);
void hang(rt_room *room, Figure *killer, Prop *hook);
void rescue(rt_room *room, Figure *rescuer, Prop *hook);
/* `fate` is Hold_escaped or Hold_lost. */
void take_out(rt_room *room, Figure *survivor, Hold fate);
void update_attack(rt_room *room, Figure *killer);
void update_hold(rt_room *room, Figure *figure);

/* ---- powers.c: the killer's power and the survivors' items ---- */

void place_item(rt_room *room, Figure *killer, Cell cell);
void update_power(rt_room *room, Figure *killer);
void update_item(rt_room *room, Figure *survivor, const Input *input);

/* ---- match.c ---- */

int32_t survivors_inside(rt_room *room);
void power_gates(rt_room *room);
void start_collapse(rt_room *room);
void play(rt_room *room);

/* ---- paths.c ---- */

/* For each cell, the time that a figure needs to get there, as tenths of a cell's crossing. */
typedef struct Flood {
    uint16_t cost[SIDE_CELLS][SIDE_CELLS];
    uint8_t came_by[SIDE_CELLS][SIDE_CELLS];
} Flood;
enum { UNREACHED = UINT16_MAX };

/* Up to the cost `limit`. With a `rival`, it keeps to the cells that the figure reaches first. */
void flood_from(rt_room *room, const Figure *figure, Cell from, int32_t limit, const Flood *rival,
                Flood *flood);
void take_path(Figure *figure, const Flood *flood, Cell goal);
bool can_walk_straight(const State *state, const Figure *figure, Point to);
/* These fill in the input. They vault, and break pallets, on the way. */
void follow_path(rt_room *room, Figure *figure, Input *input);
void walk_to(rt_room *room, Figure *figure, Point goal, Input *input);
/* Walks until the prop is in reach, and then gives true. */
bool arrive_at(rt_room *room, Figure *figure, const Prop *prop, Input *input);

/* ---- killer_bot.c, survivor_bot.c: they know what their figures perceive ---- */

void hunt(rt_room *room, Figure *killer, Input *input);
void survive(rt_room *room, Figure *survivor, Input *input);

/* ---- documents.c ---- */

void describe(rt_room *room);

#endif
