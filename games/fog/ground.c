/* What each cell of the map lets through: feet, and sight. */
#include "rules.h"

#include <stdlib.h>

enum { RECENTRE_CELLS = 2 };

Ground ground_at(const State *state, Cell cell)
{
    if ((uint32_t)cell.x >= SIDE_CELLS || (uint32_t)cell.y >= SIDE_CELLS)
        return WALL;
    return (Ground)state->ground.items[cell.y * SIDE_CELLS + cell.x];
}

void set_ground(State *state, Cell cell, Ground ground)
{
    state->ground.items[cell.y * SIDE_CELLS + cell.x] = (uint8_t)ground;
}

static bool is_beyond_the_fence(Cell cell)
{
    return cell.x < MARGIN_CELLS || cell.y < MARGIN_CELLS || cell.x >= SIDE_CELLS - MARGIN_CELLS ||
           cell.y >= SIDE_CELLS - MARGIN_CELLS;
}

Footing footing_at(const State *state, const Figure *figure, Cell cell)
{
    switch (ground_at(state, cell)) {
    case GRASS:
    case REEDS:
        return is_killer(figure) && is_beyond_the_fence(cell) ? SOLID : OPEN;
    case TREE:
    case POST:
        return ROUND;
    case WINDOW:
        return VAULTABLE;
    case FALLEN_PALLET:
        return is_killer(figure) ? SOLID : VAULTABLE;
    default:
        return SOLID;
    }
}

static bool blocks_sight(const State *state, Point point)
{
    static const float trunk_m = 0.55F;
    Ground ground = ground_at(state, cell_at(point));
    return ground == WALL ||
           (ground == TREE && distance(point, centre_of(cell_at(point))) < trunk_m);
}

bool is_in_line(const State *state, Point from, Point to)
{
    static const float stride_m = 0.4F;
    int32_t strides = (int32_t)(distance(from, to) / stride_m) + 1;
    for (int32_t i = 1; i < strides; i++) {
        float share = (float)i / (float)strides;
        if (blocks_sight(
                state, (Point){from.x + (to.x - from.x) * share, from.y + (to.y - from.y) * share}))
            return false;
    }
    return true;
}

/* The centre moves long before the figure can reach the edge, so a client that has the rows a round
 * trip late still predicts the same steps. */
void update_nearby(const State *state, Figure *figure)
{
    Nearby *nearby = &figure->nearby;
    Cell here = cell_at(point_of(figure));
    if (abs(here.x - nearby->centre.x) >= RECENTRE_CELLS ||
        abs(here.y - nearby->centre.y) >= RECENTRE_CELLS)
        nearby->centre = here;
    nearby->rows.count = 0;
    for (int32_t y = -NEARBY_CELLS; y <= NEARBY_CELLS; y++) {
        int32_t row = 0;
        for (int32_t x = NEARBY_CELLS; x >= -NEARBY_CELLS; x--) {
            Cell cell = {nearby->centre.x + x, nearby->centre.y + y};
            row = row << 2 | (int32_t)footing_at(state, figure, cell);
        }
        nearby->rows.items[nearby->rows.count++] = row;
    }
}
