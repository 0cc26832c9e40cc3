/* A tick of a match, and the ways in which a match ends. */
#include "rules.h"

enum {
    COLLAPSE_S = 120,
    ENDING_TICKS = 2 * TICK_HZ, /* between the verdict and the lobby */
    MAX_SCORE = 99999,
    RUSH_PERCENT = 150,
    CARRY_PERCENT = 80,
    VEILED_PERCENT = 120,
    LAST_CALL_PERCENT = 112,
};

#define SURVIVOR_VAULT_S 0.5F
#define KILLER_VAULT_S 1.7F

static int32_t survivors_who(rt_room *room, Hold hold)
{
    int32_t count = 0;
    RT_EACH(Figure, figure, room)
        count += figure->hold == hold;
    return count;
}

int32_t survivors_inside(rt_room *room)
{
    return Figure_MAX - 1 - survivors_who(room, Hold_escaped) - survivors_who(room, Hold_lost);
}

void power_gates(rt_room *room)
{
    State_of(room)->powered = true;
    RT_EACH(Prop, prop, room)
        if (prop->kind == Kind_gate)
            prop->status = 1;
}

void start_collapse(rt_room *room)
{
    State *state = State_of(room);
    if (state->collapse_s < 0) {
        state->collapse_s = COLLAPSE_S;
        state->collapse_ticks = COLLAPSE_S * TICK_HZ;
    }
}

static float speed_percent_of(rt_room *room, const Figure *figure)
{
    if (figure->hold != Hold_free || (is_killer(figure) && figure->deed != Deed_none))
        return 0;
    if (is_killer(figure)) {
        bool is_called = State_of(room)->powered && is_cursed(room, Perk_last_call);
        float percent = is_called ? LAST_CALL_PERCENT : 100;
        return figure->carrying                  ? CARRY_PERCENT
               : figure->stance == Stance_veiled ? VEILED_PERCENT
                                                 : percent;
    }
    if (figure->health == Health_dying)
        return 100;
    if (figure->gait == Gait_crouching)
        return 100 * trait(figure, SNEAKING);
    if (figure->rush_ticks > 0)
        return RUSH_PERCENT;
    return figure->item == Item_none ? 100 : 100 * trait(figure, ITEM_SPEED);
}

/* What the figure's step reads. */
static void pace(rt_room *room, Figure *figure)
{
    float vault_s = is_killer(figure) ? KILLER_VAULT_S : SURVIVOR_VAULT_S;
    figure->vault_ticks = TICKS(vault_s / trait(figure, VAULTING));
    figure->speed_percent = (int32_t)(speed_percent_of(room, figure) + 0.5F);
    update_nearby(State_of(room), figure);
}

static bool has_passed_a_gate(const Figure *survivor)
{
    float edge_m = (MARGIN_CELLS - 1.5F) * CELL_M;
    float far_m = SIDE_CELLS * CELL_M - edge_m;
    return survivor->x < edge_m || survivor->y < edge_m || survivor->x > far_m ||
           survivor->y > far_m;
}

static void update_exits(rt_room *room, State *state)
{
    bool collapses = count_down(&state->collapse_ticks, Options_of(room)->tempo);
    if (state->collapse_s > 0)
        state->collapse_s = whole_seconds(state->collapse_ticks);
    RT_EACH(Figure, figure, room) {
        if (is_killer(figure) || !is_inside(figure))
            continue;
        if (has_passed_a_gate(figure))
            take_out(room, figure, Hold_escaped);
        else if (collapses)
            take_out(room, figure, Hold_lost);
    }
    Prop *hatch = survivors_inside(room) == 1 ? find_prop(room, Kind_hatch) : NULL;
    if (hatch && hatch->status == 0)
        hatch->status = 1;
}

static void update_card(Card *card, const Figure *figure, bool is_over)
{
    card->fate = figure->hold == Hold_hooked    ? Fate_hooked
                 : figure->hold == Hold_escaped ? Fate_escaped
                 : figure->hold == Hold_lost    ? Fate_lost
                                                : Fate_inside;
    card->stage = rt_min_int(figure->stage, 3);
    card->stage_s = figure->hold == Hold_hooked ? whole_seconds(figure->hold_ticks) : 0;
    card->health = figure->health;
    card->score = is_over ? figure->score : 0;
}

static void give_verdict(rt_room *room, State *state)
{
    int32_t lost = survivors_who(room, Hold_lost);
    state->verdict = lost > 2 ? Verdict_killer : lost == 2 ? Verdict_draw : Verdict_survivors;
    state->ending_ticks = ENDING_TICKS;
    if (rt_is_matched(room))
        rt_rate_teams(room, lost > 2 ? KILLERS : lost == 2 ? RT_NO_TEAM : SURVIVORS, 0);
}

/* The figures stay, for the documents, but belong to nobody. */
static void return_to_lobby(rt_room *room)
{
    RT_EACH(Figure, figure, room)
        figure->owner = RT_NO_SEAT;
    rt_return_to_lobby(room);
}

void play(rt_room *room)
{
    State *state = State_of(room);
    if (state->verdict != Verdict_undecided) {
        if (count_down(&state->ending_ticks, 1))
            return_to_lobby(room);
        return;
    }
    Figure *killer = figure_numbered(room, 0);
    update_attack(room, killer);
    RT_EACH(Figure, figure, room) {
        const Input *input = Input_of(room, figure->owner);
        update_work(room, figure, input);
        update_hold(room, figure);
        if (!is_killer(figure))
            update_item(room, figure, input);
    }
    update_power(room, killer);
    update_props(room);
    update_exits(room, state);
    update_senses(room);
    if (survivors_inside(room) == 0)
        give_verdict(room, state);
    RT_EACH(Figure, figure, room) {
        figure->score = rt_min_int(figure->score, MAX_SCORE);
        pace(room, figure);
    }
    RT_EACH(Card, card, room)
        update_card(card, figure_numbered(room, card->number), state->verdict != Verdict_undecided);
}
