#include "table.h"
#include "base/rooms.h"

static void forbid_log(void *context, const char *line)
{
    (void)context;
    fail_msg("the room logged: %s", line);
}

Loadout *loadout_of(rt_room *room, rt_seat seat)
{
    return &Member_of(room, seat)->loadout;
}

rt_room *open_lobby(uint64_t seed)
{
    rt_error error;
    rt_rules *rules = rt_rules_create(&rt_this_game, &error);
    require(rules, "%s", error.text);
    rt_room *room = create_room(rules, seed, NULL, (rt_room_hooks){.log = forbid_log});
    rt_fill_with_bots(room, 0);
    rt_writer bytes = {0};
    for (rt_seat seat = 0; seat < Figure_MAX; seat++) {
        bytes.bits = 0;
        rt_joiner joiner = {"P", {(char)('a' + seat)}, seat ? SURVIVORS : KILLERS};
        rt_write_joiner(&bytes, &joiner);
        assert_true(rt_room_apply(room, (rt_event){RT_EVENT_JOIN, seat, 0, rt_written(&bytes)}));
        *loadout_of(room, seat) =
            (Loadout){.character = seat ? Character_birder : Character_gamekeeper};
    }
    free(bytes.data);
    rt_fill_with_bots(room, Figure_MAX);
    return room;
}

void close_room(rt_room *room)
{
    rt_rules *rules = room->rules;
    rt_room_destroy(room);
    rt_rules_destroy(rules);
}

void run(rt_room *room, int32_t ticks)
{
    for (int32_t i = 0; i < ticks; i++)
        rt_room_apply(room, (rt_event){.kind = RT_EVENT_TICK});
}

void build_match(rt_room *room)
{
    RT_EACH(Member, member, room)
        member->ready = true;
    run(room, 1);
    assert_int_equal(rt_room_stage_of(room), RT_STAGE_COUNTDOWN);
}

void start_match(rt_room *room)
{
    build_match(room);
    RT_EACH(Member, member, room)
        member->loaded = true;
    run(room, 5 * TICK_HZ);
    assert_int_equal(rt_room_stage_of(room), RT_STAGE_PLAYING);
}

rt_room *start_apart(rt_room *room)
{
    static const Cell corners[] = {{65, 65}, {3, 3}, {65, 3}, {3, 65}, {3, 64}};
    start_match(room);
    RT_EACH(Prop, prop, room)
        if (prop->kind > Kind_hatch)
            rt_despawn(room, prop);
    RT_EACH_SEAT(seat, room)
        place(room, seat, centre_of(corners[seat]));
    run(room, 1);
    return room;
}

Input *input_of(rt_room *room, rt_seat seat)
{
    return (Input *)Input_of(room, seat);
}

void press(rt_room *room, bool *button)
{
    *button = true;
    run(room, 1);
    *button = false;
    run(room, 1);
}

Figure *place(rt_room *room, rt_seat seat, Point point)
{
    Figure *figure = Figure_of(room, seat);
    require(figure, "seat %d has no figure", seat);
    put_at(room, figure, point);
    update_nearby(State_of(room), figure);
    return figure;
}

Figure *place_by(rt_room *room, rt_seat seat, const Prop *prop)
{
    int32_t way = prop->kind == Kind_gate ? prop->spot.r + 2 : prop->spot.r;
    while (ground_at(State_of(room), beside(cell_of(prop->spot), way, 1)) > REEDS)
        way++;
    return place(room, seat, centre_of(beside(cell_of(prop->spot), way, 1)));
}

Point on_the_lane(float metres)
{
    return (Point){MARGIN_CELLS * CELL_M + metres, (MARGIN_CELLS + 3 * PLOT_CELLS - 0.5F) * CELL_M};
}
