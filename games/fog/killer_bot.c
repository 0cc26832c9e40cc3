/* The killer's bot: hangs whom it carries, chases whom it sees, follows leads, and else patrols. */
#include "rules.h"

enum { LEAD_TICKS = 8 * TICK_HZ, GUESS_M = 5, UNVEIL_M = 5, VEIL_M = 25, SUSPECT_LOCKER_M = 3 };

/* A button must come up between two deeds. */
static bool press(const Figure *killer)
{
    return !killer->pressing;
}

static void carry_to_hook(rt_room *room, Figure *killer, Input *input)
{
    const Prop *nearest = NULL;
    RT_EACH(Prop, hook, room)
        if ((hook->kind == Kind_hook || hook->kind == Kind_basement_hook) && hook->status == 0 &&
            !hook->occupant && (!nearest || away_from(killer, hook) < away_from(killer, nearest)))
            nearest = hook;
    killer->mind.lead_ticks = 0;
    killer->mind.errand = 0;
    input->use = nearest && arrive_at(room, killer, nearest, input) && press(killer);
}

/* The nearest, and rather one who is hurt. */
static const Figure *choose_prey(rt_room *room, const Figure *killer)
{
    static const float allure_m[Health_COUNT] = {0, 5, 9};
    const Figure *prey = NULL;
    float best = 0;
    RT_EACH(Figure, survivor, room) {
        float effort = between(killer, survivor) - allure_m[survivor->health];
        if (survivor != killer && survivor->hold <= Hold_snared && (!prey || effort < best) &&
            perceives_figure(room, killer, survivor)) {
            prey = survivor;
            best = effort;
        }
    }
    return prey;
}

/* It expects a runner to have gone on the same way. */
static void take_lead(rt_room *room, Figure *killer, const Track *track, bool runs)
{
    Mind *mind = &killer->mind;
    mind->lead = (Point){track->x, track->y};
    mind->lead_ticks = LEAD_TICKS;
    mind->known_tick = track->tick;
    for (int32_t metres = 0; runs && metres < GUESS_M; metres++) {
        Point next = {mind->lead.x + rt_cos(track->heading), mind->lead.y + rt_sin(track->heading)};
        if (footing_at(State_of(room), killer, cell_at(next)) == OPEN)
            mind->lead = next;
    }
}

static void chase(rt_room *room, Figure *killer, const Figure *prey, Input *input)
{
    float gap = between(killer, prey);
    Track seen = {
        .x = prey->x, .y = prey->y, .heading = prey->facing, .tick = (int32_t)rt_tick(room)};
    take_lead(room, killer, &seen, prey->gait == Gait_running);
    walk_to(room, killer, point_of(prey), input);
    input->aim = bearing(point_of(killer), point_of(prey));
    if (prey->health == Health_dying) {
        input->use = killer->prompts.use == Deed_lift && gap < 1.2F && press(killer);
    } else if (killer->stance == Stance_veiled) {
        input->primary = gap < UNVEIL_M && press(killer);
    } else {
        /* The bolder it is, the sooner it lunges, and the more it misses. */
        float lunge_m = 2.7F + (float)killer->mind.nerve / 150;
        input->attack =
            killer->swing > 0 || gap < 1.8F ||
            (gap < lunge_m && can_walk_straight(State_of(room), killer, point_of(prey)));
    }
}

static void read_tracks(rt_room *room, Figure *killer)
{
    const Track *freshest = NULL;
    RT_EACH(Track, track, room)
        if (track->tick > (freshest ? freshest->tick : killer->mind.known_tick) &&
            perceives_track(room, killer, track))
            freshest = track;
    if (freshest)
        take_lead(room, killer, freshest, true);
}

/* Where a lead goes cold, it tries a locker. */
static void follow_lead(rt_room *room, Figure *killer, Input *input)
{
    Mind *mind = &killer->mind;
    walk_to(room, killer, mind->lead, input);
    if (distance(point_of(killer), mind->lead) > 1.4F)
        return;
    mind->lead_ticks = 0;
    RT_EACH(Prop, locker, room)
        if (locker->kind == Kind_locker && away_from(killer, locker) < SUSPECT_LOCKER_M)
            mind->errand = locker->id;
}

static bool is_worth_a_visit(rt_room *room, const Figure *killer, const Prop *prop)
{
    if (away_from(killer, prop) < 8)
        return false;
    if (State_of(room)->powered)
        return prop->kind == Kind_gate;
    if (survivors_inside(room) == 1 && prop->kind == Kind_crow)
        return true; /* they are all over the map, as the hatch may be */
    return prop->kind == Kind_generator && prop->progress < DONE;
}

static const Prop *choose_errand(rt_room *room, Figure *killer)
{
    const Prop *chosen = NULL;
    float best = 0;
    RT_EACH(Prop, prop, room) {
        if (!is_worth_a_visit(room, killer, prop))
            continue;
        float effort = away_from(killer, prop) + rt_random_float(room, 0, 60);
        if (!chosen || effort < best) {
            chosen = prop;
            best = effort;
        }
    }
    killer->mind.errand = chosen ? chosen->id : 0;
    return chosen;
}

static void patrol(rt_room *room, Figure *killer, Input *input)
{
    const Prop *errand = Prop_get(room, killer->mind.errand);
    errand = errand ? errand : choose_errand(room, killer);
    if (!errand)
        return;
    const Prompts *prompts = &killer->prompts;
    if (!arrive_at(room, killer, errand, input)) {
        input->primary = prompts->primary == Deed_veil && away_from(killer, errand) > VEIL_M;
        input->aim += rt_sin((float)(rt_tick(room) % 63) / 10) * 0.6F;
    } else if (prompts->use == Deed_kick) {
        input->use = press(killer);
    } else if (press(killer)) {
        killer->mind.errand = 0;
        input->use = prompts->use == Deed_rummage;
        input->secondary = prompts->secondary == Deed_listen ||
                           (prompts->secondary == Deed_set_lamp && errand->kind == Kind_generator);
        input->primary = prompts->primary == Deed_set_snare && !input->secondary;
    }
}

void hunt(rt_room *room, Figure *killer, Input *input)
{
    if (killer->deed != Deed_none)
        return;
    if (killer->carrying) {
        carry_to_hook(room, killer, input);
        return;
    }
    const Figure *prey = choose_prey(room, killer);
    const Prop *hatch = survivors_inside(room) == 1 ? find_prop(room, Kind_hatch) : NULL;
    if (!prey && rt_tick(room) % 4 == 0)
        read_tracks(room, killer);
    if (prey)
        chase(room, killer, prey, input);
    else if (hatch && hatch->status > 0 && perceives_prop(room, killer, hatch))
        input->use = arrive_at(room, killer, hatch, input) && press(killer);
    else if (killer->mind.lead_ticks > 0)
        follow_lead(room, killer, input);
    else
        patrol(room, killer, input);
}
