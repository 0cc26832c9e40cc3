/* Readying up, the countdown and the start, for a schema with `ready`. All that it knows lives in
 * the entities which that setting declares, so clients see it as they see any state. */
#include "room/parts.h"

enum { MATCHED_ARRIVE_WITHIN_MS = 10000 };

uint32_t rt_ready_type(const rt_schema *schema)
{
    return schema->countdown_s ? (uint32_t)rt_find_message_type(schema, "Ready") : UINT32_MAX;
}

rt_stage rt_room_stage_of(const rt_room *room)
{
    if (!room->schema->countdown_s)
        return RT_STAGE_PLAYING;
    const rt_pool *pool = &room->pools[rt_lobby_type(room->schema)];
    return pool->count ? (rt_stage)((const rt_lobby_entity *)pool->items)->stage : RT_STAGE_LOBBY;
}

static rt_lobby_entity *lobby_of(rt_room *room)
{
    rt_lobby_entity *found = rt_next(room, rt_lobby_type(room->schema), NULL);
    return found ? found : rt_spawn(room, rt_lobby_type(room->schema), RT_NO_SEAT);
}

static rt_member_entity *member_of(rt_room *room, rt_seat seat)
{
    rt_member_entity *found = rt_owned(room, rt_lobby_type(room->schema) + 1, seat);
    if (found)
        return found;
    found = rt_spawn(room, rt_lobby_type(room->schema) + 1, seat);
    RT_ASSERT(found, "leave spawning each Member to the engine");
    RT_SET_TEXT(found->name, room->seats[seat].name);
    found->bot = found->ready = found->loaded = rt_is_bot(room, seat);
    return found;
}

static bool is_starting(const rt_room *room)
{
    return rt_room_stage_of(room) == RT_STAGE_COUNTDOWN ||
           rt_room_stage_of(room) == RT_STAGE_LOADING;
}

void rt_ready_open(rt_room *room)
{
    if (room->schema->countdown_s)
        lobby_of(room);
}

void rt_ready_seat(rt_room *room, rt_seat seat)
{
    if (room->schema->countdown_s && (uint32_t)seat < room->schema->max_seats)
        member_of(room, seat);
}

void rt_ready_brief(rt_room *room, rt_seat seat)
{
    if (!room->schema->countdown_s || rt_room_stage_of(room) == RT_STAGE_LOBBY ||
        room->seats[seat].occupant != RT_PERSON)
        return;
    if ((uint32_t)seat < room->schema->max_seats)
        member_of(room, seat)->loaded = false;
    RT_CALL(room, brief, room, seat);
}

bool rt_is_loading(rt_room *room, rt_seat seat)
{
    return room->schema->countdown_s && rt_room_stage_of(room) == RT_STAGE_PLAYING &&
           !member_of(room, seat)->loaded;
}

void rt_ready_cancel(rt_room *room)
{
    if (!is_starting(room))
        return;
    lobby_of(room)->stage = RT_STAGE_LOBBY;
    RT_CALL(room, cancel, room);
}

void rt_return_to_lobby(rt_room *room)
{
    RT_ASSERT(room->schema->countdown_s, "declare `ready` in the schema");
    lobby_of(room)->stage = RT_STAGE_LOBBY;
    RT_EACH_SEAT(seat, room)
        member_of(room, seat)->ready = rt_is_bot(room, seat);
}

static bool can_count_down(rt_room *room)
{
    uint32_t people = room->players - room->bots;
    if (people == 0 || room->players < room->schema->min_seats ||
        (people < room->charter.expected && room->time_ms < MATCHED_ARRIVE_WITHIN_MS))
        return false;
    RT_EACH_SEAT(seat, room)
        if (!member_of(room, seat)->ready || room->seats[seat].away)
            return false;
    return true;
}

static bool have_all_loaded(rt_room *room)
{
    RT_EACH_SEAT(seat, room)
        if (!member_of(room, seat)->loaded)
            return false;
    return true;
}

static void start_in(rt_room *room, rt_stage stage, uint32_t ticks)
{
    rt_lobby_entity *shown = lobby_of(room);
    shown->stage = stage;
    shown->start_tick = (int32_t)RT_MIN((uint64_t)room->tick + ticks, INT32_MAX);
}

static void count_down(rt_room *room)
{
    start_in(room, RT_STAGE_COUNTDOWN, room->schema->countdown_s * room->schema->tick_hz);
    lobby_of(room)->round = lobby_of(room)->round % INT32_MAX + 1;
    RT_CALL(room, prepare, room);
    for (rt_seat seat = 0; seat < (rt_seat)rt_all_seats(room->schema); seat++)
        rt_ready_brief(room, seat);
}

void rt_ready_tick(rt_room *room)
{
    const rt_schema *schema = room->schema;
    if (rt_room_stage_of(room) == RT_STAGE_LOBBY && can_count_down(room))
        count_down(room);
    if (!is_starting(room))
        return;
    const rt_lobby_entity *shown = lobby_of(room);
    uint32_t left = (uint32_t)shown->start_tick - RT_MIN((uint32_t)shown->start_tick, room->tick);
    bool is_late = shown->stage == RT_STAGE_LOADING;
    /* After a wait, everyone gets half a second's notice. */
    if (is_late && left > schema->tick_hz / 2 && have_all_loaded(room)) {
        start_in(room, RT_STAGE_LOADING, schema->tick_hz / 2);
    } else if (left == 0 && !is_late && !have_all_loaded(room)) {
        start_in(room, RT_STAGE_LOADING, schema->loading_s * schema->tick_hz);
    } else if (left == 0) {
        start_in(room, RT_STAGE_PLAYING, 0);
        RT_CALL(room, start, room);
    }
}

enum { READY, LOADED, CHOOSE };

const char *rt_ready_refusal(const rt_room *room, uint32_t type)
{
    uint32_t which = room->schema->countdown_s ? type - rt_ready_type(room->schema) : LOADED;
    if (which == CHOOSE && rt_room_stage_of(room) != RT_STAGE_LOBBY)
        return "load-outs are locked";
    return which == READY && rt_room_stage_of(room) == RT_STAGE_PLAYING ? "the match has started"
                                                                        : NULL;
}

void rt_ready_take(rt_room *room, rt_seat from, uint32_t type, const void *message)
{
    const rt_schema *schema = room->schema;
    if (type < rt_ready_type(schema))
        return;
    uint32_t which = type - rt_ready_type(schema);
    rt_member_entity *sender = member_of(room, from);
    if (which == READY) {
        sender->ready = *(const bool *)message;
        if (!sender->ready)
            rt_ready_cancel(room);
    } else if (which == CHOOSE) {
        const rt_field *loadout =
            rt_find_field(schema->entities.items[rt_lobby_type(schema) + 1].record, "loadout");
        rt_value_copy(loadout->type, rt_at(sender, loadout->offset), message);
    } else if (*(const int32_t *)message == lobby_of(room)->round) {
        if (rt_is_loading(room, from))
            rt_value_reset(schema->input, rt_seat_input(room, from));
        sender->loaded = true;
    }
}
