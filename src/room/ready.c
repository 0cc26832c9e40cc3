/* Readying up, the countdown and the start, for a schema with `ready`. Clients learn of it through
 * the entities which that setting declares, as they learn of any state. */
#include "room/parts.h"

enum { MATCHED_ARRIVE_WITHIN_MS = 10000 };

uint32_t rt_ready_type(const rt_schema *schema)
{
    return schema->countdown_s ? (uint32_t)rt_find_message_type(schema, "Ready") : UINT32_MAX;
}

rt_stage rt_room_stage_of(const rt_room *room)
{
    return room->schema->countdown_s ? room->progress.stage : RT_STAGE_PLAYING;
}

static bool is_starting(const rt_room *room)
{
    return room->progress.stage == RT_STAGE_COUNTDOWN || room->progress.stage == RT_STAGE_LOADING;
}

/* ---- The Lobby and the Members, which the rules may have written over ---- */

static void show_progress(rt_room *room)
{
    rt_lobby_entity *lobby = rt_next(room, rt_lobby_type(room->schema), NULL);
    if (!lobby)
        lobby = rt_spawn(room, rt_lobby_type(room->schema), RT_NO_SEAT);
    lobby->entity.owner = RT_NO_SEAT;
    lobby->stage = room->progress.stage;
    lobby->round = (int32_t)room->progress.round;
    lobby->start_tick = (int32_t)RT_MIN(room->progress.start_tick, INT32_MAX);
}

static void despawn_stray_members(rt_room *room)
{
    uint32_t type = rt_lobby_type(room->schema) + 1;
    for (rt_entity *member = NULL; (member = rt_next(room, type, member));)
        if (!rt_taken_seat(room, member->owner) || rt_owned(room, type, member->owner) != member)
            rt_despawn(room, member);
}

static rt_member_entity *member_of(rt_room *room, rt_seat seat)
{
    uint32_t type = rt_lobby_type(room->schema) + 1;
    rt_member_entity *member = rt_owned(room, type, seat);
    if (member)
        return member;
    if (rt_count(room, type) == room->schema->max_seats)
        despawn_stray_members(room);
    member = rt_spawn(room, type, seat);
    RT_SET_TEXT(member->name, room->seats[seat].name);
    member->bot = rt_is_bot(room, seat);
    member->ready = member->loaded = member->bot || room->progress.stage != RT_STAGE_LOBBY;
    return member;
}

void rt_ready_mend(rt_room *room)
{
    if (!room->schema->countdown_s)
        return;
    show_progress(room);
    despawn_stray_members(room);
    RT_EACH_SEAT(seat, room) {
        rt_member_entity *member = member_of(room, seat);
        member->entity.team = rt_team(room, seat);
        member->bot = rt_is_bot(room, seat);
        member->ready |= member->bot;
        member->loaded = member->bot || (member->loaded && room->progress.stage != RT_STAGE_LOBBY);
    }
}

void rt_ready_seat(rt_room *room, rt_seat seat)
{
    if (room->schema->countdown_s && (uint32_t)seat < room->schema->max_seats)
        RT_SET_TEXT(member_of(room, seat)->name, room->seats[seat].name);
}

/* ---- The stages ---- */

void rt_ready_brief(rt_room *room, rt_seat seat)
{
    if (!room->schema->countdown_s || rt_room_stage_of(room) == RT_STAGE_LOBBY ||
        room->seats[seat].occupant != RT_PERSON)
        return;
    if ((uint32_t)seat < room->schema->max_seats)
        member_of(room, seat)->loaded = false;
    RT_CALL(room, brief, room, seat);
}

void rt_ready_brief_all(rt_room *room)
{
    for (rt_seat seat = 0; seat < (rt_seat)rt_all_seats(room->schema); seat++)
        rt_ready_brief(room, seat);
}

bool rt_is_loading(rt_room *room, rt_seat seat)
{
    return room->schema->countdown_s && rt_room_stage_of(room) == RT_STAGE_PLAYING &&
           !member_of(room, seat)->loaded;
}

/* From the bot that may have stood in. A client sends its input only when that changes. */
static void take_back_input(rt_room *room, rt_seat seat)
{
    if (!rt_is_bot(room, seat))
        rt_value_copy(room->schema->input, rt_seat_input(room, seat), rt_own_input(room, seat));
}

static void enter_stage(rt_room *room, rt_stage stage, uint32_t ticks_to_start)
{
    room->progress.stage = stage;
    room->progress.start_tick = stage == RT_STAGE_LOBBY ? 0 : room->tick + ticks_to_start;
    show_progress(room);
}

static bool owes_cancel(const rt_room *room)
{
    return room->progress.is_prepared && room->progress.stage == RT_STAGE_LOBBY;
}

/* A dropped event leaves the call to the next tick. */
static void pay_cancel(rt_room *room)
{
    if (!owes_cancel(room) || room->muted)
        return;
    room->progress.is_prepared = false;
    RT_CALL(room, cancel, room);
}

void rt_ready_cancel(rt_room *room)
{
    if (is_starting(room))
        enter_stage(room, RT_STAGE_LOBBY, 0);
    pay_cancel(room);
}

/* `cancel` waits, as the caller may be `prepare` itself. */
void rt_return_to_lobby(rt_room *room)
{
    RT_ASSERT(room->schema->countdown_s, "declare `ready` in the schema");
    enter_stage(room, RT_STAGE_LOBBY, 0);
    RT_EACH_SEAT(seat, room) {
        member_of(room, seat)->ready = rt_is_bot(room, seat);
        take_back_input(room, seat);
    }
}

static bool can_count_down(rt_room *room)
{
    uint32_t people = room->players - room->bots;
    if (room->progress.stage != RT_STAGE_LOBBY || people == 0 ||
        room->players < room->schema->min_seats ||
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

static void count_down(rt_room *room)
{
    room->progress.round = room->progress.round % INT32_MAX + 1;
    room->progress.is_prepared = true;
    enter_stage(room, RT_STAGE_COUNTDOWN, room->schema->countdown_s * room->schema->tick_hz);
    RT_CALL(room, prepare, room);
    rt_ready_brief_all(room);
}

static void await_start(rt_room *room)
{
    const rt_schema *schema = room->schema;
    uint32_t left = room->progress.start_tick - RT_MIN(room->progress.start_tick, room->tick);
    uint32_t notice_ticks = (schema->tick_hz + 1) / 2;
    bool is_late = room->progress.stage == RT_STAGE_LOADING;
    if (is_late && left > notice_ticks && have_all_loaded(room)) {
        enter_stage(room, RT_STAGE_LOADING, notice_ticks);
    } else if (left == 0 && !is_late && !have_all_loaded(room)) {
        enter_stage(room, RT_STAGE_LOADING, schema->loading_s * schema->tick_hz);
    } else if (left == 0) {
        room->progress.is_prepared = false;
        enter_stage(room, RT_STAGE_PLAYING, 0);
        RT_CALL(room, start, room);
    }
}

void rt_ready_tick(rt_room *room)
{
    if (!room->schema->countdown_s)
        return;
    pay_cancel(room);
    if (is_starting(room))
        await_start(room);
    else if (!room->close_detail && can_count_down(room))
        count_down(room);
}

/* What was due would most likely fail again in the next tick, until the room was closed for it. */
void rt_ready_skip_tick(rt_room *room)
{
    if (!room->schema->countdown_s)
        return;
    if (owes_cancel(room))
        room->progress.is_prepared = false;
    else if (is_starting(room) ? room->tick >= room->progress.start_tick : can_count_down(room))
        rt_return_to_lobby(room);
}

/* ---- The messages ---- */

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
    } else if (*(const uint32_t *)message == room->progress.round) {
        take_back_input(room, from);
        sender->loaded = true;
    }
}
