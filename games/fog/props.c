/* What props do by themselves, and the killer's perks that act on them. */
#include "rules.h"

enum {
    HOOK_MENDS_S = 180,
    WINDOW_REOPENS_S = 30,
    CHASE_VAULTS = 3,
    CHASE_TICKS = 20 * TICK_HZ, /* vaults further apart belong to different chases */
    CHASE_M = 20,
    CROW_M = 4,
    CROW_SETTLES_S = 15,
};

#define REGRESSION_PER_S (DONE / 90 / 4)
#define PALLET_STUN_M 1.7F

Prop *find_prop(rt_room *room, Kind kind)
{
    RT_EACH(Prop, prop, room)
        if (prop->kind == kind)
            return prop;
    return NULL;
}

static void set_status_for(Prop *prop, int32_t status, int32_t seconds)
{
    prop->status = status;
    prop->ticks = seconds * TICK_HZ;
}

/* ---- Modifiers ---- */

bool has_modifier(const Prop *prop, Perk perk)
{
    for (uint32_t i = 0; i < prop->modifiers.count; i++)
        if (prop->modifiers.items[i] == perk)
            return true;
    return false;
}

bool is_cursed(rt_room *room, Perk curse)
{
    RT_EACH(Prop, prop, room)
        if (prop->lit && has_modifier(prop, curse))
            return true;
    return false;
}

static void modify(rt_room *room, Kind kind, Perk perk)
{
    RT_EACH(Prop, prop, room)
        if (prop->kind == kind && has_perk(figure_numbered(room, 0), perk))
            prop->modifiers.items[prop->modifiers.count++] = perk;
}

/* Any of the totems is as likely, so the manifest's order does not give it away. */
static bool curse_a_totem(rt_room *room, Perk curse)
{
    Prop *chosen = NULL;
    int32_t dull = 0;
    RT_EACH(Prop, prop, room)
        if (prop->kind == Kind_totem && !prop->lit && rt_random_int(room, 0, dull++) == 0)
            chosen = prop;
    if (!chosen || !has_perk(figure_numbered(room, 0), curse))
        return false;
    chosen->lit = true;
    return RT_PUSH(chosen->modifiers, curse);
}

void apply_modifiers(rt_room *room)
{
    curse_a_totem(room, Perk_last_call);
    if (curse_a_totem(room, Perk_blight))
        modify(room, Kind_generator, Perk_blight);
    modify(room, Kind_window, Perk_bramble);
    modify(room, Kind_crow, Perk_rookery);
    modify(room, Kind_gate, Perk_rust);
    modify(room, Kind_hook, Perk_rust);
    modify(room, Kind_locker, Perk_creak);
}

/* ---- What figures do to them ---- */

void break_hook(Prop *hook)
{
    if (hook->kind == Kind_hook)
        set_status_for(hook, -1, HOOK_MENDS_S);
}

/* A figure in the gap ends up on the side that it leans to, and the survivor on the side that it
 * is heading for. */
static void clear_the_gap(Figure *figure, const Prop *pallet, float lead_m)
{
    Point centre = place_of(pallet);
    if (away_from(figure, pallet) > CELL_M / 2 + BODY_M || figure->hold > Hold_snared)
        return;
    float heading = figure->facing;
    Point leaning = {figure->x + rt_cos(heading) * lead_m, figure->y + rt_sin(heading) * lead_m};
    bool runs_east = pallet->spot.r % 2 == 0;
    float offset = runs_east ? leaning.x - centre.x : leaning.y - centre.y;
    float shift = (offset < 0 ? -1.0F : 1.0F) * (CELL_M / 2 + BODY_M);
    figure->x = centre.x + (runs_east ? shift : 0);
    figure->y = centre.y + (runs_east ? 0 : shift);
}

void drop_pallet(rt_room *room, Figure *survivor, Prop *pallet)
{
    pallet->status = 1;
    set_ground(State_of(room), cell_of(pallet->spot), FALLEN_PALLET);
    make_noise(room, Noise_slam, place_of(pallet));
    Figure *killer = figure_numbered(room, 0);
    bool stuns = away_from(killer, pallet) < PALLET_STUN_M;
    float lead_m = survivor->gait == Gait_running ? 1 : 0;
    RT_EACH(Figure, figure, room)
        clear_the_gap(figure, pallet, figure == survivor ? lead_m : 0);
    if (stuns) {
        stun(room, killer);
        survivor->score += 400;
    }
}

void open_gate(rt_room *room, Prop *gate)
{
    for (int32_t aside = -1; aside <= 1; aside++)
        set_ground(State_of(room), beside(cell_of(gate->spot), gate->spot.r + 1, aside), GRASS);
    make_noise(room, Noise_gate, place_of(gate));
    start_collapse(room);
}

static void note_vault(rt_room *room, const Figure *figure, Prop *prop)
{
    make_noise(room, Noise_vault, place_of(prop));
    if (prop->kind != Kind_window)
        return;
    int32_t now = (int32_t)rt_tick(room);
    if (now - prop->used_tick > CHASE_TICKS)
        prop->vaults = 0;
    prop->used_tick = now;
    prop->vaults += !is_killer(figure) && between(figure, figure_numbered(room, 0)) < CHASE_M;
    if (prop->vaults == CHASE_VAULTS || (is_killer(figure) && has_modifier(prop, Perk_bramble))) {
        prop->vaults = 0;
        set_status_for(prop, -1, WINDOW_REOPENS_S);
        set_ground(State_of(room), cell_of(prop->spot), RUBBLE);
    }
}

/* ---- Each tick ---- */

static bool is_worked_on(rt_room *room, const Prop *prop)
{
    RT_EACH(Figure, figure, room)
        if (figure->target == prop->id && figure->deed != Deed_none && !is_killer(figure))
            return true;
    return false;
}

static void update_generator(rt_room *room, Prop *generator)
{
    if (has_modifier(generator, Perk_blight) && !is_cursed(room, Perk_blight))
        generator->modifiers.count = 0;
    if (is_worked_on(room, generator))
        generator->status = 1;
    else if (generator->progress == 0 || generator->progress == DONE)
        generator->status = 0;
    else if (generator->status >= 0)
        generator->status = has_modifier(generator, Perk_blight) ? -1 : 0;
    if (generator->status < 0) {
        float loss = REGRESSION_PER_S * rt_dt(room) * (float)Options_of(room)->tempo;
        generator->progress = rt_clamp(generator->progress - loss, 0, DONE);
    }
}

static void update_crow(rt_room *room, Prop *crow)
{
    RT_EACH(Figure, figure, room) {
        if (crow->status != 0 || away_from(figure, crow) > CROW_M || figure->hold != Hold_free ||
            figure->gait == Gait_crouching || figure->gait == Gait_still)
            continue;
        set_status_for(crow, 1, CROW_SETTLES_S);
        if (!is_killer(figure) && has_modifier(crow, Perk_rookery))
            raise_alarm(room, Noise_caw, place_of(crow));
        else
            make_noise(room, Noise_caw, place_of(crow));
    }
}

static void notice_vaults(rt_room *room, const Figure *figure)
{
    if (!figure->tapped || figure->vault != figure->vault_ticks)
        return;
    RT_EACH(Prop, prop, room)
        if ((prop->kind == Kind_window || prop->kind == Kind_pallet) &&
            distance(centre_of(figure->landing), place_of(prop)) <= CELL_M)
            note_vault(room, figure, prop);
}

void update_props(rt_room *room)
{
    RT_EACH(Figure, figure, room)
        notice_vaults(room, figure);
    RT_EACH(Prop, prop, room) {
        if (count_down(&prop->ticks, 1)) {
            prop->status = 0;
            if (prop->kind == Kind_window)
                set_ground(State_of(room), cell_of(prop->spot), WINDOW);
        }
        if (prop->kind == Kind_generator)
            update_generator(room, prop);
        else if (prop->kind == Kind_crow)
            update_crow(room, prop);
        else if (prop->kind == Kind_totem && prop->status >= 0)
            prop->status = is_worked_on(room, prop);
        prop->timer_s = whole_seconds(prop->ticks);
    }
}
