/* The killer's power, stance and placed items, and the items that survivors carry. What takes time
 * to do is in tasks.c. */
#include "rules.h"

enum {
    PLACED_AT_ONCE = 2,
    SNARE_TICKS = 4 * TICK_HZ,
    LAMP_M = 6,
    LISTEN_M = 36,
    SHOWN_TICKS = 3 * TICK_HZ,
    FIXATION_EVERY_TICKS = 30 * TICK_HZ,
    BEAM_M = 9,
    BLIND_TICKS = 4 * TICK_HZ,
    TONIC_CHARGE_S = 12,
    TONIC_TICKS = 2 * TICK_HZ,
};

#define SNARE_M 0.75F
#define BEAM_HALF_ANGLE 0.3F
#define DAZZLE_S 1.0F

/* ---- The killer ---- */

/* One too many takes the place of the oldest. */
void place_item(rt_room *room, Figure *killer, Cell cell)
{
    Prop *oldest = NULL;
    int32_t count = 0;
    RT_EACH(Prop, prop, room) {
        if (prop->kind <= Kind_hatch)
            continue;
        if (same_cell(cell_of(prop->spot), cell))
            return;
        count++;
        if (!oldest || prop->used_tick < oldest->used_tick)
            oldest = prop;
    }
    if ((float)count >= PLACED_AT_ONCE * trait(killer, PLACED_ITEMS))
        rt_despawn(room, oldest);
    Kind kind = killer->character == Character_gamekeeper ? Kind_snare : Kind_lamp;
    add_prop(room, kind, (Spot){cell.x, cell.y, 0})->used_tick = (int32_t)rt_tick(room);
}

/* Crouching gets past both kinds. */
static void spring(rt_room *room, Prop *item)
{
    RT_EACH(Figure, survivor, room) {
        if (is_killer(survivor) || !is_able(survivor) || survivor->gait == Gait_crouching)
            continue;
        float gap = away_from(survivor, item);
        if (item->kind == Kind_lamp && gap < LAMP_M) {
            survivor->shown_ticks = SHOWN_TICKS;
        } else if (item->kind == Kind_snare && gap < SNARE_M && survivor->vault == 0) {
            survivor->health = Health_injured;
            hold_for(survivor, Hold_snared, SNARE_TICKS);
            raise_alarm(room, Noise_snap, place_of(item));
            rt_despawn(room, item);
            return;
        }
    }
}

static void listen_for_survivors(rt_room *room, const Figure *killer)
{
    RT_EACH(Figure, survivor, room) {
        bool is_loud = survivor->gait == Gait_running || survivor->deed != Deed_none;
        if (survivor != killer && is_loud && between(killer, survivor) < LISTEN_M)
            survivor->shown_ticks = SHOWN_TICKS;
    }
}

static Use use_of(const Figure *killer)
{
    if (killer->deed == Deed_listen || killer->deed == Deed_set_lamp)
        return Use_secondary;
    bool is_primary = killer->deed == Deed_set_snare || killer->deed == Deed_veil ||
                      killer->stance == Stance_veiled;
    return is_primary ? Use_primary : Use_none;
}

void update_power(rt_room *room, Figure *killer)
{
    float recovered_s = rt_dt(room) * trait(killer, POWER_SPEED);
    killer->cooldown_s = killer->cooldown_s > recovered_s ? killer->cooldown_s - recovered_s : 0;
    if (killer->stance != Stance_veiled)
        killer->stance = killer->deed == Deed_listen ? Stance_listening : Stance_upright;
    killer->status = use_of(killer);
    if (killer->stance == Stance_listening)
        listen_for_survivors(room, killer);
    uint32_t played_ticks = rt_tick(room) - (uint32_t)lobby_of(room)->start_tick;
    if (has_perk(killer, Perk_fixation) && played_ticks > 0 &&
        played_ticks % FIXATION_EVERY_TICKS == 0)
        figure_numbered(room, State_of(room)->obsession)->shown_ticks = SHOWN_TICKS;
    killer->dazzle = rt_clamp(killer->dazzle - DONE / 4 * rt_dt(room), 0, DONE);
    RT_EACH(Prop, prop, room)
        if (prop->kind > Kind_hatch)
            spring(room, prop);
}

/* ---- Survivors ---- */

/* A beam in the killer's face blinds, and makes the killer let go of anyone carried. */
static void shine(rt_room *room, Figure *survivor)
{
    Figure *killer = figure_numbered(room, 0);
    if (killer->blind_ticks > 0 || !faces(survivor, point_of(killer), BEAM_HALF_ANGLE) ||
        !faces(killer, point_of(survivor), RT_PI / 2) ||
        !sees_point(room, survivor, point_of(killer), BEAM_M))
        return;
    float gain = DONE * rt_dt(room) * trait(survivor, ITEM_STRENGTH) / DAZZLE_S;
    killer->dazzle = rt_clamp(killer->dazzle + gain, 0, DONE);
    if (killer->dazzle < DONE)
        return;
    killer->dazzle = 0;
    killer->blind_ticks = BLIND_TICKS;
    if (killer->carrying || killer->stance == Stance_veiled)
        stun(room, killer);
    survivor->score += 300;
    make_noise(room, Noise_flare, point_of(killer));
}

static Use wanted_use(const Figure *survivor, const Input *input)
{
    Deed deed = survivor->deed;
    if (survivor->item == Item_none || !is_able(survivor))
        return Use_none;
    if (deed == Deed_sabotage || deed == Deed_unlock)
        return Use_secondary;
    switch (survivor->item) {
    case Item_dressing:
        if (input->secondary && survivor->rush_ticks == 0 && survivor->charge_s >= TONIC_CHARGE_S)
            return Use_secondary;
        return deed == Deed_mend ? Use_primary : Use_none;
    case Item_toolbox:
        return input->primary && deed == Deed_repair ? Use_primary : Use_none;
    case Item_torch:
        return input->primary ? Use_primary : input->secondary ? Use_secondary : Use_none;
    default:
        return input->primary ? Use_primary : Use_none;
    }
}

void update_item(rt_room *room, Figure *survivor, const Input *input)
{
    survivor->status = wanted_use(survivor, input);
    if (survivor->status == Use_none)
        return;
    float spent_s = rt_dt(room);
    if (survivor->item == Item_torch && survivor->status == Use_primary)
        shine(room, survivor);
    if (survivor->item == Item_dressing && survivor->status == Use_secondary) {
        survivor->rush_ticks = TONIC_TICKS;
        spent_s = TONIC_CHARGE_S;
    }
    survivor->charge_s -= spent_s;
    if (survivor->charge_s <= 0)
        give_item(survivor, Item_none);
}
