/* How a figure walks, vaults and swings. It knows the map only by its `nearby`. */
#include "rules.h"

enum { LUNGE_TICKS = 15 };

#define RUN_M_PER_S 4.0F
#define WALK_M_PER_S 2.26F
#define CROUCH_M_PER_S 1.13F
#define CRAWL_M_PER_S 0.7F
#define KILLER_M_PER_S 4.6F
#define LUNGE_M_PER_S 6.9F
#define RECOVERING_M_PER_S 1.2F
#define ROUND_M 0.6F

static Footing footing(const Figure *figure, Cell cell)
{
    const Nearby *nearby = &figure->nearby;
    uint32_t column = (uint32_t)(cell.x - nearby->centre.x + NEARBY_CELLS);
    uint32_t row = (uint32_t)(cell.y - nearby->centre.y + NEARBY_CELLS);
    if (column > 2 * NEARBY_CELLS || row >= nearby->rows.count)
        return SOLID;
    return (Footing)(nearby->rows.items[row] >> 2 * column & 3);
}

/* Pushes straight away from the cell's nearest point, so that the figure slides around corners. */
static void keep_out_of(Figure *figure, Cell cell)
{
    Footing kind = footing(figure, cell);
    if (kind == OPEN)
        return;
    Point centre = centre_of(cell);
    float half = kind == ROUND ? 0 : CELL_M / 2;
    float clearance = kind == ROUND ? BODY_M + ROUND_M : BODY_M;
    Point nearest = {rt_clamp(figure->x, centre.x - half, centre.x + half),
                     rt_clamp(figure->y, centre.y - half, centre.y + half)};
    float gap = distance(point_of(figure), nearest);
    if (gap > 0 && gap < clearance) {
        figure->x = nearest.x + (figure->x - nearest.x) * clearance / gap;
        figure->y = nearest.y + (figure->y - nearest.y) * clearance / gap;
    }
}

static void advance(Figure *figure, float heading, float metres)
{
    figure->x += rt_cos(heading) * metres;
    figure->y += rt_sin(heading) * metres;
    Cell here = cell_at(point_of(figure));
    keep_out_of(figure, here);
    /* The sides come first, or the seam between two cells of a wall would catch. */
    for (int32_t way = 0; way < 4; way++)
        keep_out_of(figure, beside(here, way, 1));
    for (int32_t way = 0; way < 4; way++)
        keep_out_of(figure, beside(beside(here, way, 1), way + 1, 1));
}

static bool has_free_hands(const Figure *figure)
{
    return is_able(figure) && figure->speed_percent > 0 && !figure->carrying &&
           figure->vault == 0 && figure->recovery == 0;
}

bool find_landing(const Figure *figure, Cell *landing)
{
    if (!has_free_hands(figure) || figure->swing > 0 || figure->check > 0)
        return false;
    Cell here = cell_at(point_of(figure));
    for (int32_t way = 0; way < 4; way++)
        for (int32_t aside = -1; aside <= 1; aside++) {
            Cell sill = beside(beside(here, way, 1), way + 1, aside);
            *landing = beside(sill, way, 1);
            if (footing(figure, sill) == VAULTABLE && footing(figure, *landing) == OPEN &&
                footing(figure, beside(sill, way, -1)) == OPEN &&
                distance(point_of(figure), centre_of(sill)) <= REACH_M)
                return true;
        }
    return false;
}

static void go_on_vaulting(Figure *figure)
{
    Point landing = centre_of(figure->landing);
    figure->x += (landing.x - figure->x) / (float)figure->vault;
    figure->y += (landing.y - figure->y) / (float)figure->vault;
    figure->vault--;
}

/* Holding the button draws a swing out into a lunge. Whether it hits is for the server to say. */
static void swing(Figure *figure, const Input *input)
{
    if (figure->swing == 0) {
        figure->swing = input->attack && has_free_hands(figure) && figure->stance == Stance_upright;
    } else if (figure->swing < SWING_TICKS ||
               (input->attack && figure->swing < SWING_TICKS + LUNGE_TICKS)) {
        figure->swing++;
    } else {
        figure->swing = 0;
        figure->recovery = MISS_TICKS;
    }
}

static Gait gait_of(const Figure *figure, const Input *input)
{
    bool is_nimble = !is_killer(figure) && is_able(figure);
    if (is_nimble && input->crouch)
        return Gait_crouching;
    if (!input->moves || figure->speed_percent == 0)
        return Gait_still;
    return is_nimble && input->run ? Gait_running : Gait_walking;
}

static float speed_of(const Figure *figure)
{
    if (is_killer(figure))
        return figure->recovery > 0 ? RECOVERING_M_PER_S : KILLER_M_PER_S;
    if (figure->health == Health_dying)
        return CRAWL_M_PER_S;
    if (figure->gait == Gait_crouching)
        return CROUCH_M_PER_S;
    return figure->gait == Gait_running ? RUN_M_PER_S : WALK_M_PER_S;
}

void steer(Figure *figure, const Input *input, const Step *step)
{
    figure->tapped = input->act && !figure->acting;
    figure->acting = input->act;
    count_down(&figure->recovery, 1);
    if (figure->check > 1)
        figure->check--;
    if (figure->vault > 0) {
        go_on_vaulting(figure);
        return;
    }
    Cell landing;
    if (figure->tapped && find_landing(figure, &landing)) {
        figure->landing = landing;
        figure->vault = figure->vault_ticks;
        figure->facing = bearing(point_of(figure), centre_of(landing));
        return;
    }

    figure->gait = gait_of(figure, input);
    if (figure->speed_percent == 0)
        return;
    if (is_killer(figure))
        swing(figure, input);
    if (is_killer(figure) || input->moves || (figure->item == Item_torch && input->primary))
        figure->facing = input->aim;
    if (figure->swing > SWING_TICKS)
        advance(figure, figure->facing, LUNGE_M_PER_S * step->dt);
    else if (input->moves)
        advance(figure, input->heading,
                speed_of(figure) * (float)figure->speed_percent / 100 * step->dt);
}
