#define RT_GAME_SYMBOL heat_game
#include "ready/heat_rules.h"

#include <stdio.h>

void (*deeds[MOMENT_COUNT])(rt_room *room, rt_seat seat);
bool may_lose_cancel;

const char *heat_schema_with(const char *part, const char *replacement)
{
    static char texts[4][sizeof HEAT_SCHEMA + 128];
    static uint32_t made;
    const char *source = HEAT_SCHEMA;
    const char *at = strstr(source, part);
    require(at, "the schema has no `%s`", part);
    char *text = texts[made++ % RT_LENGTH(texts)];
    snprintf(text, sizeof texts[0], "%.*s%s%s", (int)(at - source), source, replacement,
             at + strlen(part));
    return text;
}

const Lobby *lobby_in(rt_room *room)
{
    const Lobby *lobby = rt_next(room, Lobby_TYPE, NULL);
    require(lobby, "the room has no %s", "Lobby");
    return lobby;
}

static void act(moment now, rt_room *room, rt_seat seat)
{
    if (deeds[now])
        deeds[now](room, seat);
}

static void expect_open_matches(rt_room *room, int32_t count)
{
    const State *state = State_of(room);
    if (!may_lose_cancel)
        assert_int_equal(state->prepares - state->cancels - state->starts, count);
}

static void create(rt_room *room)
{
    rt_hold_seats(room, 20000, true);
    act(IN_CREATE, room, RT_NO_SEAT);
}

static void admit(rt_room *room, const rt_applicant *applicant)
{
    if (strcmp(applicant->name, "unwanted") == 0 && *applicant->player)
        rt_reject(room, applicant->is_spectator ? "not even to watch" : "not you");
    act(IN_ADMIT, room, RT_NO_SEAT);
}

static void join(rt_room *room, rt_seat seat)
{
    assert_non_null(Member_of(room, seat));
    act(IN_JOIN, room, seat);
}

static void leave(rt_room *room, rt_seat seat, rt_reason reason)
{
    (void)reason;
    act(IN_LEAVE, room, seat);
}

static void clear_racers(rt_room *room)
{
    RT_EACH(Racer, racer, room)
        rt_despawn(room, racer);
}

static void prepare(rt_room *room)
{
    expect_open_matches(room, 0);
    State_of(room)->prepares++;
    clear_racers(room);
    RT_EACH_SEAT(seat, room)
        Racer_spawn(room, seat)->boots = Member_of(room, seat)->loadout.boots;
    act(IN_PREPARE, room, RT_NO_SEAT);
}

static void brief(rt_room *room, rt_seat seat)
{
    Course_send(room, rt_to_seat(seat), &(Course){(int32_t)room->progress.round});
    act(IN_BRIEF, room, seat);
}

static void cancel(rt_room *room)
{
    expect_open_matches(room, 1);
    State_of(room)->cancels++;
    clear_racers(room);
    act(IN_CANCEL, room, RT_NO_SEAT);
}

static void start(rt_room *room)
{
    expect_open_matches(room, 1);
    State_of(room)->starts++;
    State_of(room)->started_tick = (int32_t)rt_tick(room);
    act(IN_START, room, RT_NO_SEAT);
}

static void tick(rt_room *room)
{
    RT_EACH(Racer, racer, room)
        racer->pace = Input_of(room, racer->owner)->pace;
    act(IN_TICK, room, RT_NO_SEAT);
}

static void think(rt_room *room, rt_seat seat, Input *input)
{
    (void)room, (void)seat;
    input->pace = -1;
}

static void on_ready(rt_room *room, rt_seat from, const Ready *message)
{
    (void)message;
    act(IN_READY, room, from);
}

static void on_choose(rt_room *room, rt_seat from, const Choose *message)
{
    (void)from;
    if (message->loadout.boots == 9)
        rt_reject(room, "those boots are not yours");
}

RT_GAME(.create = create, .admit = admit, .join = join, .leave = leave, .prepare = prepare,
        .brief = brief, .cancel = cancel, .start = start, .tick = tick, .think = think,
        .on_Ready = on_ready, .on_Choose = on_choose)
