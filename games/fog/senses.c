/* What each figure sees and hears, which is all that its client is sent and its bot knows. */
#include "rules.h"

enum {
    TERROR_M = 28,
    CLOSE_M = 4,    /* the killer senses this far behind */
    FOOTFALL_M = 7, /* and hears a runner this far, through walls */
    KINSHIP_M = 36,
    GOOSEFLESH_M = 10,
    KEY_M = 32,
    VEILED_M = 6,
    HUM_M = 9, /* a generator or the open hatch is heard through walls */
    EVERYWHERE_M = 1000,
    TRACK_EVERY_TICKS = 10,
    TRACK_TICKS = 7 * TICK_HZ,
    LEAD_TICKS = 20 * TICK_HZ,
};

#define KILLER_HALF_VIEW 1.3F
#define GLINT_M 4.5F

Figure *figure_numbered(rt_room *room, int32_t number)
{
    RT_EACH(Figure, figure, room)
        if (figure->number == number)
            return figure;
    return NULL;
}

/* ---- Sight ---- */

bool sees_point(rt_room *room, const Figure *viewer, Point point, float range)
{
    float gap = distance(point_of(viewer), point);
    return gap <= range && gap <= viewer->sight &&
           (!is_killer(viewer) || gap <= CLOSE_M || faces(viewer, point, KILLER_HALF_VIEW)) &&
           is_in_line(State_of(room), point_of(viewer), point);
}

/* From how far it can be made out. */
static float showing_m(rt_room *room, const Figure *viewer, const Figure *figure)
{
    if (figure->stance == Stance_veiled)
        return VEILED_M;
    if (figure->gait != Gait_crouching || !is_killer(viewer))
        return EVERYWHERE_M;
    return ground_at(State_of(room), cell_at(point_of(figure))) == REEDS ? 2.5F : viewer->sight / 2;
}

static bool senses_through_walls(const Figure *viewer, const Figure *other)
{
    float gap = between(viewer, other);
    if (is_killer(viewer))
        return other->shown_ticks > 0 || other->hold >= Hold_carried ||
               other->hold == Hold_snared || (other->gait == Gait_running && gap < FOOTFALL_M);
    if (!is_killer(other))
        return !is_able(other) || (gap < KINSHIP_M && has_perk(viewer, Perk_kinship));
    if (viewer->item == Item_key && viewer->status == Use_primary)
        return gap < KEY_M * trait(viewer, ITEM_STRENGTH);
    return gap < GOOSEFLESH_M && other->stance != Stance_veiled &&
           has_perk(viewer, Perk_gooseflesh);
}

bool perceives_figure(rt_room *room, const Figure *viewer, const Figure *other)
{
    if (viewer == other)
        return true;
    if (!is_inside(other) || other->hold == Hold_hidden)
        return false;
    return senses_through_walls(viewer, other) ||
           sees_point(room, viewer, point_of(other), showing_m(room, viewer, other));
}

bool perceives_prop(rt_room *room, const Figure *viewer, const Prop *prop)
{
    float gap = away_from(viewer, prop);
    Point place = place_of(prop);
    switch (prop->kind) {
    case Kind_hatch:
        if (prop->status == 0)
            return false;
        return (prop->status > 0 && gap < HUM_M) || sees_point(room, viewer, place, EVERYWHERE_M);
    case Kind_snare:
    case Kind_lamp:
        return is_killer(viewer) || sees_point(room, viewer, place,
                                               (prop->kind == Kind_lamp ? 2 * GLINT_M : GLINT_M) *
                                                   trait(figure_numbered(room, 0), PLACED_GLINT));
    case Kind_generator:
        return prop->progress == DONE || gap < HUM_M ||
               sees_point(room, viewer, place, EVERYWHERE_M);
    case Kind_gate: /* it stands in the fence, so it is seen at the cell before it */
        place = centre_of(beside(cell_of(prop->spot), prop->spot.r, -1));
        return prop->progress == DONE || sees_point(room, viewer, place, EVERYWHERE_M);
    default:
        if (is_killer(viewer) && (prop->kind == Kind_hook || prop->lit))
            return true;
        return sees_point(room, viewer, place, EVERYWHERE_M);
    }
}

bool perceives_track(rt_room *room, const Figure *viewer, const Track *track)
{
    Point place = {track->x, track->y};
    return is_killer(viewer) && (distance(point_of(viewer), place) < FOOTFALL_M ||
                                 sees_point(room, viewer, place, EVERYWHERE_M));
}

static const Figure *eyes_of(rt_room *room, const Figure *figure)
{
    const Figure *watched = Figure_get(room, figure->watching);
    return watched ? watched : figure;
}

/* NULL unless the seat plays a match that has started. */
static const Figure *viewer_at(rt_room *room, rt_seat seat)
{
    const Figure *figure = Figure_of(room, seat);
    return figure && lobby_of(room)->stage == Stage_playing ? eyes_of(room, figure) : NULL;
}

static bool is_spectator(rt_room *room, rt_seat seat)
{
    return rt_team(room, seat) == RT_NO_TEAM;
}

bool sees_chart(rt_room *room, rt_seat seat, const Chart *chart)
{
    (void)chart;
    return is_spectator(room, seat);
}

bool sees_figure(rt_room *room, rt_seat seat, const Figure *figure)
{
    const Figure *viewer = viewer_at(room, seat);
    return viewer ? perceives_figure(room, viewer, figure) : is_spectator(room, seat);
}

/* A bot asks for itself, about the few props and tracks that it cares for. */
bool sees_prop(rt_room *room, rt_seat seat, const Prop *prop)
{
    const Figure *viewer = rt_is_bot(room, seat) ? NULL : viewer_at(room, seat);
    return viewer ? perceives_prop(room, viewer, prop) : is_spectator(room, seat);
}

bool sees_track(rt_room *room, rt_seat seat, const Track *track)
{
    const Figure *viewer = rt_is_bot(room, seat) ? NULL : viewer_at(room, seat);
    return viewer ? perceives_track(room, viewer, track) : is_spectator(room, seat);
}

/* ---- Hearing ---- */

static float earshot_m(Noise noise)
{
    switch (noise) {
    case Noise_scream:
    case Noise_death:
    case Noise_escape:
    case Noise_repaired:
    case Noise_gate:
    case Noise_curse:
        return EVERYWHERE_M;
    case Noise_wound:
    case Noise_slam:
    case Noise_splinter:
    case Noise_bell:
        return 24;
    case Noise_creak:
    case Noise_loot:
        return 6;
    default:
        return 14;
    }
}

static bool gives_a_survivor_away(Noise noise)
{
    return noise == Noise_rescue || noise == Noise_vault || noise == Noise_misfire ||
           noise == Noise_repaired || noise == Noise_creak || noise == Noise_caw ||
           noise == Noise_snap || noise == Noise_curse || noise == Noise_loot;
}

static void spread_noise(rt_room *room, Noise noise, Point at, bool reaches_killer)
{
    Sound sound = {noise, at.x, at.y};
    RT_EACH(Figure, figure, room) {
        float gap = distance(point_of(eyes_of(room, figure)), at);
        if (gap > earshot_m(noise) && !(reaches_killer && is_killer(figure)))
            continue;
        if (figure->owner != RT_NO_SEAT)
            Sound_send(room, rt_to_seat(figure->owner), &sound);
        Mind *mind = &figure->mind;
        bool is_better = mind->lead_ticks == 0 || gap < distance(point_of(figure), mind->lead);
        if (is_killer(figure) && gives_a_survivor_away(noise) && gap > CLOSE_M + 1 && is_better) {
            mind->lead = at;
            mind->lead_ticks = LEAD_TICKS;
        }
    }
}

void make_noise(rt_room *room, Noise noise, Point at)
{
    spread_noise(room, noise, at, false);
}

void raise_alarm(rt_room *room, Noise noise, Point at)
{
    spread_noise(room, noise, at, true);
}

/* ---- Each tick ---- */

static float sight_of(const State *state, const Figure *figure)
{
    if (figure->blind_ticks > 0)
        return 2;
    if (figure->hold == Hold_hidden)
        return 7;
    bool has_flare = figure->item == Item_torch && figure->status == Use_secondary;
    return 17 - 1.5F * (float)state->mist + (has_flare ? 6 * trait(figure, ITEM_STRENGTH) : 0);
}

static int32_t dread_of(const Figure *survivor, const Figure *killer)
{
    float nearness = 1 - between(survivor, killer) / (TERROR_M * trait(killer, TERROR));
    if (nearness <= 0 || killer->stance == Stance_veiled || !is_inside(survivor))
        return 0;
    return (int32_t)(nearness * (MAX_DREAD - 0.01F)) + 1;
}

static void leave_track(rt_room *room, const Figure *survivor)
{
    uint32_t period = TRACK_EVERY_TICKS * (has_perk(survivor, Perk_soft_soles) ? 4 : 1);
    bool is_due = survivor->gait == Gait_running && rt_tick(room) % period == 0;
    Track *track = is_due && is_able(survivor) ? Track_spawn(room, RT_NO_SEAT) : NULL;
    if (track) {
        track->x = survivor->x;
        track->y = survivor->y;
        track->heading = Input_of(room, survivor->owner)->heading;
        track->tick = (int32_t)rt_tick(room);
    }
}

/* One who is out watches the first survivor who is not. */
static void choose_whom_to_watch(rt_room *room, Figure *survivor)
{
    for (int32_t number = Figure_MAX - 1; number > 0; number--)
        if (is_inside(figure_numbered(room, number)))
            survivor->watching = figure_numbered(room, number)->id;
}

void update_senses(rt_room *room)
{
    const Figure *killer = figure_numbered(room, 0);
    RT_EACH(Track, track, room)
        if (rt_tick(room) - (uint32_t)track->tick > TRACK_TICKS)
            rt_despawn(room, track);
    RT_EACH(Figure, figure, room) {
        count_down(&figure->shown_ticks, 1);
        count_down(&figure->blind_ticks, 1);
        count_down(&figure->mind.lead_ticks, 1);
        figure->sight = sight_of(State_of(room), figure);
        if (is_killer(figure))
            continue;
        figure->dread = dread_of(figure, killer);
        leave_track(room, figure);
        if (!is_inside(figure))
            choose_whom_to_watch(room, figure);
    }
}
