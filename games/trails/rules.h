/* What the parts of the rules share. */
#ifndef TRAILS_RULES_H
#define TRAILS_RULES_H

#include "trails.h"

enum {
    CELLS_PER_S = 30,
    SHIELD_CELLS = 30, /* a new bike passes through trails this far */
    MAX_ODOMETER = 500000,
    MAX_SIZE = 255,
};

typedef struct Cell {
    int32_t x, y;
} Cell;

typedef enum Side { LEFT, RIGHT } Side;

/* ---- bike.c: also runs ahead of the server, on the owner's client ---- */

Heading turned(Heading heading, Side side);
Cell ahead_of(Cell cell, Heading heading, int32_t cells);
Cell bike_cell(const Bike *bike);
Heading bike_heading(const Bike *bike);

/* Asks for a turn after those that the bike still has to make. Past eight of them, does nothing. */
void tap(Input *input, const Bike *bike, Side side);
/* Moves one cell, and then makes one turn if any is waiting. */
void ride(Bike *bike, const Input *input, const Step *step);

/* ---- map.c ---- */

/* What a cell holds, if not the trail of a seat. */
enum { FREE = -1, WALL = -2 };

typedef struct Map {
    int8_t cells[MAX_SIZE + 1][MAX_SIZE + 1];
} Map;

/* Along the grid. */
int32_t distance(Cell from, Cell to);

/* Draws the walls, and each trail up to the cell behind its bike. */
void survey(rt_room *room, Map *map);
int32_t map_at(const Map *map, Cell cell);
void map_put(Map *map, Cell cell, int32_t content);
/* How many cells after this one are free. `cell` lies within the walls. */
int32_t free_run(const Map *map, Cell cell, Heading heading);
/* How many free cells can be reached from this one, itself included, counting up to OPEN_SPACE. */
enum { OPEN_SPACE = 900 };
int32_t free_space(Map *map, Cell cell);

/* ---- trails.c ---- */

void spawn_bike(rt_room *room, rt_seat seat);

/* ---- ranked.c: what is different for people in a ranked room ---- */

/* Of asks of storage. */
typedef enum Tag { SCORE_TAG, BALANCE_TAG, PAY_TAG, REFILL_TAG } Tag;

bool pays_to_ride(rt_room *room, rt_seat seat);
void admit_to_ranked(rt_room *room, const rt_applicant *applicant);
void open_purse(rt_room *room, rt_seat seat);
void pay(rt_room *room, rt_seat from, const Pay *message);
void refill(rt_room *room, rt_seat from, const Refill *message);
void settle_purse(rt_room *room, const rt_answer *answer);
/* After the bikes have moved. */
void update_player_states(rt_room *room);
/* Only a round that ends in a crash has a score. */
void end_round(rt_room *room, const Rider *rider, bool crashed);

/* ---- bots.c ---- */

const char *bot_name(rt_seat seat);
void think(rt_room *room, rt_seat seat, Input *input);

#endif
