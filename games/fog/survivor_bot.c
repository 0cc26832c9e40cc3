/* A survivor's bot: runs from the killer, helps the others, repairs, and leaves when it can. Like
 * people who talk, bots know where their fellows are. */
#include "rules.h"

enum {
    FEAR_TICKS = 3 * TICK_HZ,
    WARY_TICKS = 20 * TICK_HZ, /* it avoids the place for this long */
    FLEE_COST = 110,
    ERRAND_EVERY_TICKS = TICK_HZ,
    HEAL_M = 10,
    DETOUR_M = 9,
};

static void do_at(rt_room *room, Figure *survivor, const Prop *prop, Input *input)
{
    input->use = arrive_at(room, survivor, prop, input) && !survivor->pressing;
}

/* ---- Fleeing ---- */

/* To the cell where it is furthest ahead, by a way on which the killer cannot cut it off. */
static void plan_flight(rt_room *room, Figure *survivor, const Figure *killer)
{
    Flood theirs;
    Flood ours;
    flood_from(room, killer, cell_at(survivor->mind.lead), 3 * FLEE_COST, NULL, &theirs);
    Cell chosen = cell_at(point_of(survivor));
    flood_from(room, survivor, chosen, FLEE_COST, &theirs, &ours);
    int32_t best = INT32_MIN;
    for (int32_t y = MARGIN_CELLS; y < SIDE_CELLS - MARGIN_CELLS; y++)
        for (int32_t x = MARGIN_CELLS; x < SIDE_CELLS - MARGIN_CELLS; x++) {
            if (ours.cost[y][x] == UNREACHED)
                continue;
            int32_t behind = theirs.cost[y][x] < 3 * FLEE_COST ? theirs.cost[y][x] : 3 * FLEE_COST;
            int32_t worth = 3 * behind - 2 * ours.cost[y][x];
            if (worth > best) {
                best = worth;
                chosen = (Cell){x, y};
            }
        }
    take_path(survivor, &ours, chosen);
}

static bool has_pallet_between(rt_room *room, const Figure *survivor, Point killer)
{
    RT_EACH(Prop, pallet, room)
        if (pallet->kind == Kind_pallet && away_from(survivor, pallet) <= REACH_M)
            return distance(killer, place_of(pallet)) < distance(killer, point_of(survivor));
    return false;
}

static void flee(rt_room *room, Figure *survivor, const Figure *killer, Input *input)
{
    Mind *mind = &survivor->mind;
    float gap = distance(point_of(survivor), mind->lead);
    if (mind->path_ticks == 0 && survivor->vault == 0)
        plan_flight(room, survivor, killer);
    follow_path(room, survivor, input);
    mind->errand = 0;
    if (survivor->prompts.act == Deed_drop && gap < 5.5F - (float)mind->nerve / 50 &&
        has_pallet_between(room, survivor, mind->lead))
        input->act = !survivor->acting;
    input->secondary = survivor->item == Item_dressing && gap < 3.5F;
    if (survivor->item == Item_torch && gap > 4 && gap < 8 && mind->nerve > 50) {
        input->aim = bearing(point_of(survivor), mind->lead);
        input->primary = true;
    }
}

/* ---- Helping ---- */

static bool is_nearest_bot(rt_room *room, const Figure *survivor, const Figure *victim)
{
    RT_EACH(Figure, other, room)
        if (!is_killer(other) && is_able(other) && rt_is_bot(room, other->owner) &&
            other->mind.lead_ticks < WARY_TICKS - FEAR_TICKS &&
            between(other, victim) < between(survivor, victim))
            return false;
    return true;
}

static bool should_help(rt_room *room, const Figure *survivor, const Figure *other)
{
    const State *state = State_of(room);
    if (other == survivor || is_killer(other) || other->health == Health_healthy)
        return false;
    if (other->hold == Hold_hooked || (other->hold == Hold_free && other->health == Health_dying))
        return is_nearest_bot(room, survivor, other) &&
               (state->collapse_s < 0 || state->collapse_s > 110 - survivor->mind.nerve);
    /* Of two who are hurt, the one with the higher number is the patient first. */
    bool has_turn = survivor->health == Health_healthy || survivor->number < other->number;
    return has_turn && is_able(other) && survivor->dread < 3 && !state->powered &&
           other->gait != Gait_running && other->deed != Deed_heal &&
           between(survivor, other) < HEAL_M;
}

static bool help(rt_room *room, Figure *survivor, Input *input)
{
    RT_EACH(Figure, other, room) {
        if (other->deed == Deed_heal && other->partner == survivor->id)
            return true;
        if (!should_help(room, survivor, other))
            continue;
        Deed wanted = other->hold == Hold_hooked ? Deed_rescue : Deed_heal;
        if (between(survivor, other) > 1.3F)
            walk_to(room, survivor, point_of(other), input);
        else if (survivor->deed != Deed_none)
            input->moves = survivor->deed != wanted;
        else
            input->use = !survivor->pressing;
        return true;
    }
    return false;
}

/* ---- Errands ---- */

/* In metres of walking; NO_ERRAND for a prop that is of no use now. */
#define NO_ERRAND 1000.0F

static float effort_of(rt_room *room, const Figure *survivor, const Prop *prop)
{
    const Mind *mind = &survivor->mind;
    bool is_powered = State_of(room)->powered;
    float effort = away_from(survivor, prop);
    bool is_at_hand = !is_powered && effort < DETOUR_M;
    if (mind->lead_ticks > 0 && distance(mind->lead, place_of(prop)) < 18)
        effort += 70;
    if (prop->id == mind->errand)
        effort -= 15;
    switch (prop->kind) {
    case Kind_hatch:
        return prop->status > 0 && perceives_prop(room, survivor, prop) ? -NO_ERRAND : NO_ERRAND;
    case Kind_gate:
        return !is_powered ? NO_ERRAND : prop->progress == DONE ? effort - 60 : effort;
    case Kind_generator:
        return is_powered || prop->progress == DONE ? NO_ERRAND : effort;
    case Kind_totem:
        return prop->lit && (prop->id == mind->errand || perceives_prop(room, survivor, prop))
                   ? effort - 40
                   : NO_ERRAND;
    case Kind_chest:
        return is_at_hand && prop->status == 0 && survivor->item == Item_none ? effort : NO_ERRAND;
    case Kind_lamp:
        return is_at_hand && perceives_prop(room, survivor, prop) ? effort - 30 : NO_ERRAND;
    case Kind_crow: /* the last survivor goes from one to the next, looking for the hatch */
        if (is_powered || survivors_inside(room) > 1 || away_from(survivor, prop) < 3)
            return NO_ERRAND;
        return prop->id == mind->errand ? -200 : rt_random_float(room, -100, -50);
    default:
        return NO_ERRAND;
    }
}

static const Prop *choose_errand(rt_room *room, Figure *survivor)
{
    const Prop *chosen = Prop_get(room, survivor->mind.errand);
    if (chosen && (rt_tick(room) + (uint32_t)survivor->number) % ERRAND_EVERY_TICKS != 0)
        return chosen;
    float least = NO_ERRAND;
    chosen = NULL;
    RT_EACH(Prop, prop, room) {
        float effort = effort_of(room, survivor, prop);
        if (effort < least) {
            least = effort;
            chosen = prop;
        }
    }
    survivor->mind.errand = chosen ? chosen->id : 0;
    return chosen;
}

static void run_errand(rt_room *room, Figure *survivor, Input *input)
{
    const Prop *errand = choose_errand(room, survivor);
    if (!errand)
        return;
    if (errand->kind == Kind_gate && errand->progress == DONE)
        walk_to(room, survivor, centre_of(beside(cell_of(errand->spot), errand->spot.r, 2)), input);
    else if (errand->kind == Kind_crow)
        walk_to(room, survivor, place_of(errand), input);
    else
        do_at(room, survivor, errand, input);
    if (survivor->deed == Deed_repair) {
        input->primary = survivor->item == Item_toolbox;
        input->act =
            survivor->check > 0 && survivor->check <= CHECK_OPENS && rt_random_chance(room, 0.25F);
    }
}

/* ---- What comes first ---- */

static bool sees_snare_ahead(rt_room *room, const Figure *survivor)
{
    RT_EACH(Prop, prop, room)
        if (prop->kind == Kind_snare && away_from(survivor, prop) < 1.3F)
            return survivor->mind.nerve < 60;
    return false;
}

/* A timid one hides when the heartbeat is loud and the killer has not shown. */
static bool hide(rt_room *room, Figure *survivor, Input *input)
{
    if (survivor->dread < 5 || survivor->mind.nerve > 30 || State_of(room)->powered)
        return false;
    RT_EACH(Prop, locker, room)
        if (locker->kind == Kind_locker && away_from(survivor, locker) < 5) {
            do_at(room, survivor, locker, input);
            return true;
        }
    return false;
}

static bool is_afraid(rt_room *room, Figure *survivor, const Figure *killer)
{
    Mind *mind = &survivor->mind;
    float comfort_m = 10 - (float)mind->nerve / 25;
    if (!killer->carrying && between(survivor, killer) < comfort_m &&
        perceives_figure(room, survivor, killer)) {
        if (mind->lead_ticks <= WARY_TICKS - FEAR_TICKS)
            mind->path_ticks = 0;
        mind->lead = point_of(killer);
        mind->lead_ticks = WARY_TICKS;
    }
    return mind->lead_ticks > WARY_TICKS - FEAR_TICKS;
}

/* With the way out this near, it makes a run for it. */
static bool is_nearly_out(rt_room *room, const Figure *survivor)
{
    const Prop *errand = Prop_get(room, survivor->mind.errand);
    return errand && away_from(survivor, errand) < 16 &&
           (errand->kind == Kind_hatch || (errand->kind == Kind_gate && errand->progress == DONE));
}

void survive(rt_room *room, Figure *survivor, Input *input)
{
    const Figure *killer = figure_numbered(room, 0);
    if (survivor->hold == Hold_hidden)
        input->use = survivor->dread < 4 && !survivor->pressing;
    if (survivor->hold != Hold_free)
        return;
    input->run = true;
    bool fears = is_afraid(room, survivor, killer);
    if (survivor->health == Health_dying) {
        if (choose_errand(room, survivor) && is_nearly_out(room, survivor))
            run_errand(room, survivor, input);
    } else if (fears && !is_nearly_out(room, survivor)) {
        flee(room, survivor, killer, input);
    } else if (fears || (!help(room, survivor, input) && !hide(room, survivor, input))) {
        bool is_calm = survivor->dread == 0 && !State_of(room)->powered;
        if (is_calm && survivor->prompts.primary == Deed_mend)
            input->primary = !survivor->pressing;
        else if (!is_calm || survivor->deed != Deed_mend)
            run_errand(room, survivor, input);
        input->crouch = input->moves && sees_snare_ahead(room, survivor);
    }
}
