/* From the lobby to the start of a match: sides, load-outs, the manifest, and who plays whom. */
#include "rules.h"

#include <string.h>

enum { HOLD_MS = 60000 };

/* ---- The lobby ---- */

static void create(rt_room *room)
{
    rt_hold_seats(room, HOLD_MS, true);
    State_of(room)->generators_left = Options_of(room)->generators;
}

/* A spectator sees everything, and could tell a friend. */
static void admit(rt_room *room, const rt_applicant *applicant)
{
    if (applicant->is_spectator && !Options_of(room)->watchable)
        rt_reject(room, "this room takes no spectators");
}

static void take_side(rt_room *room, rt_seat seat, int32_t team)
{
    rt_set_team(room, seat, team);
    Member_of(room, seat)->loadout = random_loadout(room, team);
}

/* The bot that fills the seat of one who has left also takes over the figure. */
static void join(rt_room *room, rt_seat seat)
{
    static const char *const bot_names[] = {"Alder", "Briar", "Sedge", "Tansy", "Yarrow"};
    if (rt_is_bot(room, seat))
        RT_SET_TEXT(Member_of(room, seat)->name, bot_names[seat]);
    take_side(room, seat, rt_team(room, seat));
    RT_EACH(Figure, figure, room)
        if (lobby_of(room)->stage != Stage_lobby && figure->owner == RT_NO_SEAT &&
            figure->team == rt_team(room, seat) && !Figure_of(room, seat))
            figure->owner = seat;
}

static void leave(rt_room *room, rt_seat seat, rt_reason reason)
{
    (void)reason;
    Figure *figure = Figure_of(room, seat);
    if (figure)
        figure->owner = RT_NO_SEAT;
}

static void choose(rt_room *room, rt_seat from, const Choose *message)
{
    const char *fault = fault_of_loadout(&message->loadout, rt_team(room, from));
    if (fault)
        rt_reject(room, fault);
}

/* Changes places with a bot, so that it stays one against four. */
static void swap_sides(rt_room *room, rt_seat from, const Swap *message)
{
    (void)message;
    int32_t team = rt_team(room, from);
    if (lobby_of(room)->stage != Stage_lobby) {
        rt_reject(room, "sides are locked");
        return;
    }
    RT_EACH_SEAT(seat, room)
        if (rt_is_bot(room, seat) && rt_team(room, seat) != team) {
            take_side(room, from, rt_team(room, seat));
            take_side(room, seat, team);
            return;
        }
    rt_reject(room, "the other side has no place free");
}

/* ---- The countdown ---- */

static void clear_match(rt_room *room)
{
    static const uint32_t types[] = {Chart_TYPE, Prop_TYPE, Track_TYPE, Figure_TYPE, Card_TYPE};
    for (int32_t i = 0; i < COUNT(types); i++)
        rt_despawn_all(room, types[i]);
    State *state = State_of(room);
    memset(state, 0, sizeof *state);
    state->generators_left = Options_of(room)->generators;
    state->collapse_s = -1;
}

static void cast(rt_room *room, rt_seat seat, int32_t number)
{
    const Member *member = Member_of(room, seat);
    Figure *figure = Figure_spawn(room, seat);
    figure->number = number;
    figure->loadout = member->loadout;
    figure->character = member->loadout.character;
    figure->skin = member->loadout.skin;
    figure->mind.nerve = rt_random_int(room, 0, 100);
    give_item(figure, member->loadout.item);
    Card *card = Card_spawn(room, RT_NO_SEAT);
    card->team = figure->team;
    card->number = number;
    RT_SET_TEXT(card->name, member->name);
}

static void draw_chart(rt_room *room, const State *state)
{
    Layout *layout = &Chart_spawn(room, RT_NO_SEAT)->layout;
    *layout = (Layout){.realm = state->realm, .mist = state->mist, .basement = state->basement};
    for (uint32_t i = 0; i < state->offerings.count; i++)
        layout->offerings.items[layout->offerings.count++] = state->offerings.items[i];
    for (uint32_t i = 0; i < state->plots.count; i++)
        layout->plots.items[layout->plots.count++] = state->plots.items[i];
    RT_EACH(Prop, prop, room)
        if (prop->kind < Kind_hatch)
            layout->placements.items[layout->placements.count++] =
                (Placement){prop->kind, prop->spot};
}

static void prepare(rt_room *room)
{
    clear_match(room);
    State *state = State_of(room);
    int32_t survivors = 0;
    RT_EACH_SEAT(seat, room)
        cast(room, seat, rt_team(room, seat) == KILLERS ? 0 : ++survivors);
    for (Offering offering = Offering_COUNT - 1; offering >= 0; offering--)
        RT_EACH(Figure, figure, room)
            if (figure->loadout.offering == offering)
                state->offerings.items[state->offerings.count++] = offering;
    state->obsession = rt_random_int(room, 1, survivors);
    state->prepared_s = (int32_t)(rt_time_ms(room) / 1000);
    build_map(room);
    apply_modifiers(room);
    draw_chart(room, state);
    RT_EACH(Figure, figure, room)
        update_nearby(state, figure);
}

static void brief(rt_room *room, rt_seat seat)
{
    const Figure *figure = Figure_of(room, seat);
    const Chart *chart = rt_next(room, Chart_TYPE, NULL);
    Manifest manifest = {
        .number = figure ? figure->number : -1,
        .obsession = figure && is_killer(figure) ? State_of(room)->obsession : 0,
        .layout = chart->layout,
    };
    Manifest_send(room, rt_to_seat(seat), &manifest);
}

/* ---- The match ---- */

static void think(rt_room *room, rt_seat seat, Input *input)
{
    Figure *figure = Figure_of(room, seat);
    *input = (Input){.aim = figure ? figure->facing : 0};
    if (!figure || lobby_of(room)->stage != Stage_playing || !is_inside(figure))
        return;
    if (is_killer(figure))
        hunt(room, figure, input);
    else
        survive(room, figure, input);
}

static void tick(rt_room *room)
{
    if (lobby_of(room)->stage == Stage_playing)
        play(room);
}

RT_GAME(.create = create, .admit = admit, .join = join, .leave = leave, .prepare = prepare,
        .brief = brief, .cancel = clear_match, .start = play, .tick = tick, .think = think,
        .describe = describe, .steer_Figure = steer, .sees_Figure = sees_figure,
        .sees_Chart = sees_chart, .sees_Prop = sees_prop, .sees_Track = sees_track,
        .on_Swap = swap_sides, .on_Choose = choose)
