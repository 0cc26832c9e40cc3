/* From the first blow to the end of the third stage on a hook. */
#include "rules.h"

enum { STAGES = 3, STAGE_S = 60, CARRY_S = 16, DYING_S = 240, STUN_S = 2, ALONE_TEMPO = 20 };

#define ATTACK_M 2.0F
#define ATTACK_HALF_ANGLE 0.8F
#define HIT_RECOVERY_S 2.7F
#define RUSH_S 1.8F

void put_at(rt_room *room, Figure *figure, Point point)
{
    figure->x = point.x;
    figure->y = point.y;
    figure->vault = 0;
    rt_teleport(room, figure);
}

void hold_for(Figure *figure, Hold hold, int32_t ticks)
{
    stop_work(figure);
    figure->hold = hold;
    figure->hold_ticks = ticks;
    figure->swing = 0;
}

static void rush(Figure *survivor)
{
    survivor->rush_ticks = TICKS(RUSH_S * trait(survivor, RUSHING));
}

void wound(rt_room *room, Figure *survivor)
{
    hold_for(survivor, Hold_free, 0);
    survivor->health++;
    survivor->healing = 0;
    rush(survivor);
    make_noise(room, Noise_wound, point_of(survivor));
}

static void set_free(Figure *survivor)
{
    hold_for(survivor, Hold_free, 0);
    survivor->health = Health_injured;
    survivor->healing = 0;
    rush(survivor);
}

void stun(rt_room *room, Figure *killer)
{
    if (killer->carrying) {
        Figure *carried = Figure_get(room, killer->partner);
        put_at(room, carried, point_of(killer));
        set_free(carried);
    }
    killer->carrying = false;
    killer->stance = Stance_upright;
    hold_for(killer, Hold_stunned, STUN_S * TICK_HZ);
}

static int32_t carry_ticks(const Figure *survivor)
{
    return TICKS(CARRY_S / trait(survivor, STRUGGLING));
}

void lift(Figure *killer, Figure *survivor)
{
    killer->carrying = true;
    killer->partner = survivor->id;
    killer->stance = Stance_upright;
    survivor->health = Health_dying;
    survivor->vault = 0;
    hold_for(survivor, Hold_carried, carry_ticks(survivor));
}

static void next_stage(rt_room *room, Figure *survivor)
{
    hold_for(survivor, Hold_hooked, STAGE_S * TICK_HZ);
    if (++survivor->stage > STAGES)
        take_out(room, survivor, Hold_lost);
    else
        make_noise(room, Noise_scream, point_of(survivor));
}

void hang(rt_room *room, Figure *killer, Prop *hook)
{
    Figure *survivor = Figure_get(room, killer->partner);
    killer->carrying = false;
    hook->occupant = survivor->id;
    put_at(room, survivor, place_of(hook));
    next_stage(room, survivor);
}

void rescue(rt_room *room, Figure *rescuer, Prop *hook)
{
    set_free(Figure_get(room, hook->occupant));
    hook->occupant = 0;
    raise_alarm(room, Noise_rescue, point_of(rescuer));
}

void take_out(rt_room *room, Figure *survivor, Hold fate)
{
    Figure *killer = figure_numbered(room, 0);
    killer->carrying &= survivor->hold != Hold_carried;
    RT_EACH(Prop, prop, room)
        if (prop->occupant == survivor->id) {
            prop->occupant = 0;
            break_hook(prop);
        }
    hold_for(survivor, fate, 0);
    (fate == Hold_escaped ? survivor : killer)->score += 2500;
    make_noise(room, fate == Hold_escaped ? Noise_escape : Noise_death, point_of(survivor));
}

/* The blow is judged by where the killer's screen showed the survivor. */
static bool is_struck(rt_room *room, const Figure *killer, const Figure *survivor)
{
    Figure seen;
    if (is_killer(survivor) || survivor->health == Health_dying || survivor->hold > Hold_snared ||
        !rt_rewind(room, killer->owner, survivor, &seen))
        return false;
    float gap = between(killer, &seen);
    return gap <= ATTACK_M && (gap < BODY_M || faces(killer, point_of(&seen), ATTACK_HALF_ANGLE)) &&
           is_in_line(State_of(room), point_of(killer), point_of(&seen));
}

void update_attack(rt_room *room, Figure *killer)
{
    if (killer->swing == 1)
        make_noise(room, Noise_swing, point_of(killer));
    RT_EACH(Figure, survivor, room)
        if (killer->swing >= SWING_TICKS && is_struck(room, killer, survivor)) {
            wound(room, survivor);
            killer->swing = 0;
            killer->recovery = TICKS(HIT_RECOVERY_S);
            killer->score += 300;
        }
}

static bool could_anyone_help(rt_room *room)
{
    RT_EACH(Figure, figure, room)
        if (!is_killer(figure) && figure->hold < Hold_hooked)
            return true;
    return false;
}

void update_hold(rt_room *room, Figure *figure)
{
    int32_t tempo = Options_of(room)->tempo;
    Figure *killer = figure_numbered(room, 0);
    count_down(&figure->rush_ticks, 1);
    if (figure->hold == Hold_hooked) {
        if (count_down(&figure->hold_ticks, could_anyone_help(room) ? tempo : ALONE_TEMPO))
            next_stage(room, figure);
    } else if (figure->hold == Hold_carried) {
        figure->x = killer->x;
        figure->y = killer->y;
        float left = (float)figure->hold_ticks / (float)carry_ticks(figure);
        figure->progress = DONE * (1 - left);
        if (killer->deed == Deed_hang)
            return;
        killer->progress = figure->progress;
        if (count_down(&figure->hold_ticks, 1))
            stun(room, killer);
    } else if (count_down(&figure->hold_ticks, 1)) {
        figure->hold = Hold_free;
    } else if (figure->health == Health_dying && is_inside(figure)) {
        figure->dying_ticks += tempo;
        if (figure->dying_ticks >= DYING_S * TICK_HZ)
            take_out(room, figure, Hold_lost);
    }
}
