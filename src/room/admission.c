/* Which seat and which team a newcomer would get. Nothing here changes the room. */
#include "room/parts.h"

#include "base/text.h"

rt_seat rt_first_empty_seat(const rt_room *room, uint32_t from, uint32_t end)
{
    while (from < end && room->seats[from].occupant != RT_NOBODY)
        from++;
    return from < end ? (rt_seat)from : RT_NO_SEAT;
}

rt_seat rt_spare_bot(const rt_room *room)
{
    uint16_t bots[RT_MAX_TEAMS + 1] = {0};
    rt_seat chosen = RT_NO_SEAT;
    uint32_t most = 0;
    RT_EACH_SEAT(seat, room)
        if (rt_is_bot(room, seat) && ++bots[room->seats[seat].team + 1] >= most) {
            most = bots[room->seats[seat].team + 1];
            chosen = seat;
        }
    return chosen;
}

bool rt_room_takes_players(const rt_room *room)
{
    rt_stage stage = rt_room_stage_of(room);
    return !room->close_detail && !room->locked &&
           (!room->schema->countdown_s || stage == RT_STAGE_LOBBY ||
            (stage == RT_STAGE_PLAYING && room->schema->backfill));
}

rt_seat rt_room_free_seat(const rt_room *room, bool spectator)
{
    const rt_schema *schema = room->schema;
    if (spectator ? room->close_detail != NULL : !rt_room_takes_players(room))
        return RT_NO_SEAT;
    if (spectator)
        return rt_first_empty_seat(room, schema->max_seats, rt_all_seats(schema));
    if (room->bots > 0 && room->players >= room->bot_target)
        return rt_spare_bot(room);
    return room->players < schema->max_seats ? rt_first_empty_seat(room, 0, schema->max_seats)
                                             : RT_NO_SEAT;
}

rt_seat rt_room_seat_for(const rt_room *room, bool spectator, int32_t team)
{
    const rt_schema *schema = room->schema;
    rt_seat free_seat = rt_room_free_seat(room, spectator);
    if (spectator || team == RT_NO_TEAM || free_seat == RT_NO_SEAT)
        return free_seat;
    uint32_t members = 0;
    rt_seat bot = RT_NO_SEAT;
    RT_EACH_SEAT(seat, room) {
        members += room->seats[seat].team == team;
        bot = room->seats[seat].team == team && rt_is_bot(room, seat) ? seat : bot;
    }
    if ((uint32_t)team < schema->planned_teams && members >= schema->team_plans[team].size)
        return bot;
    return bot != RT_NO_SEAT && rt_is_bot(room, free_seat) ? bot : free_seat;
}

void rt_write_joiner(rt_writer *out, const rt_joiner *joiner)
{
    rt_write_bytes(out, joiner->name, strlen(joiner->name) + 1);
    rt_write_bits(out, (uint8_t)(joiner->team + 1), 8);
    rt_write_bytes(out, joiner->player, strlen(joiner->player));
}

static bool take_text(char *text, size_t capacity, const uint8_t *bytes, size_t size)
{
    bool fits = size < capacity && rt_text_valid_bytes((const char *)bytes, size) == size;
    if (fits && size > 0)
        memcpy(text, bytes, size);
    return fits;
}

bool rt_read_joiner(rt_bytes bytes, rt_joiner *joiner)
{
    *joiner = (rt_joiner){.team = RT_NO_TEAM};
    size_t size = bytes.size ? strnlen((const char *)bytes.data, bytes.size) : 0;
    if (!take_text(joiner->name, sizeof joiner->name, bytes.data, size) || size + 1 == bytes.size)
        return false;
    if (size == bytes.size)
        return true;
    joiner->team = bytes.data[size + 1] - 1;
    return take_text(joiner->player, sizeof joiner->player, bytes.data + size + 2,
                     bytes.size - size - 2);
}

int32_t rt_neediest_team(const rt_room *room)
{
    const rt_schema *schema = room->schema;
    if (schema->teams == 0)
        return RT_NO_TEAM;
    int32_t sizes[RT_MAX_TEAMS + 1] = {0};
    RT_EACH_SEAT(seat, room)
        sizes[room->seats[seat].team + 1]++;
    uint32_t empty_teams = 0;
    for (uint32_t team = 0; team < schema->planned_teams; team++)
        empty_teams += sizes[team + 1] == 0;
    /* The fewest players that may start a match should leave no side empty. */
    bool must_be_empty = empty_teams > 0 && room->players + empty_teams >= schema->min_seats;
    int32_t roomiest = 0, most_free = INT32_MIN;
    for (uint32_t team = 0; team < schema->teams; team++) {
        int32_t places = team < schema->planned_teams ? (int32_t)schema->team_plans[team].size : 0;
        if (places - sizes[team + 1] > most_free && !(must_be_empty && sizes[team + 1] > 0)) {
            most_free = places - sizes[team + 1];
            roomiest = (int32_t)team;
        }
    }
    return roomiest;
}
