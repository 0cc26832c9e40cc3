/* Which room a JOIN gets: the one that it names, one that suits it, or a new one. */
#include "lobby/question.h"

#include "base/text.h"
#include "lobby/filter.h"
#include "lobby/room_code.h"

#include <sodium.h>
#include <stdlib.h>
#include <strings.h>

bool rt_names_role(const char *roles, const char *role)
{
    for (size_t size; *(roles += strspn(roles, ", ")); roles += size) {
        size = strcspn(roles, ", ");
        if (size == strlen(role) && strncasecmp(roles, role, size) == 0)
            return true;
    }
    return false;
}

bool rt_check_roles(const rt_question *asked, const rt_schema *schema)
{
    char roles[sizeof asked->texts[RT_JOIN_ROLES]];
    memcpy(roles, asked->texts[RT_JOIN_ROLES], sizeof roles);
    bool known = !*roles || roles[strspn(roles, ", ")];
    for (char *rest = roles, *role; known && (role = strsep(&rest, ", "));) {
        known = !*role;
        for (uint32_t team = 0; team < schema->planned_teams; team++)
            known |= strcasecmp(role, schema->team_plans[team].role) == 0;
    }
    if (!known)
        rt_refuse(asked, RT_REASON_REJECTED, "the game's `match` has no such role");
    return known;
}

int32_t rt_team_for_roles(const rt_question *asked, const rt_lobby_room *room)
{
    const rt_schema *schema = room->edition->schema;
    int32_t best = RT_NO_TEAM;
    uint32_t most = 0;
    for (uint32_t team = 0; !asked->join.spectate && team < schema->planned_teams; team++)
        if (rt_names_role(asked->texts[RT_JOIN_ROLES], schema->team_plans[team].role) &&
            rt_free_places(room, team) > most) {
            most = rt_free_places(room, team);
            best = (int32_t)team;
        }
    return best;
}

/* With the lasting key, as it is saved with the room. Zeros stand for no password. */
static void sign_password(const rt_question *asked, uint64_t room, uint8_t tag[RT_TAG_BYTES])
{
    rt_writer *out = &asked->lobby->scratch;
    out->bits = 0;
    rt_write_u64(out, room);
    rt_write_blob(out, asked->join.texts[RT_JOIN_PASSWORD]);
    rt_sign(asked->lobby->desc.key.secret, 'P', rt_written(out), tag);
}

static rt_lobby_room *refuse_guess(const rt_question *asked, rt_reason reason, const char *detail)
{
    return rt_spend(asked, RT_LIMIT_GUESSES, 0) ? rt_refuse(asked, reason, detail) : NULL;
}

/* False if it was refused. */
static bool check_password(const rt_question *asked, const rt_lobby_room *room)
{
    uint8_t tag[RT_TAG_BYTES];
    sign_password(asked, room->charter.id, tag);
    if (asked->join.texts[RT_JOIN_PASSWORD].size == 0)
        rt_refuse(asked, RT_REASON_WRONG_PASSWORD, "the room has a password");
    else if (sodium_memcmp(tag, room->charter.password, sizeof tag) == 0)
        return rt_may_spend(asked, RT_LIMIT_PASSWORDS, room->charter.id);
    else if (rt_spend(asked, RT_LIMIT_PASSWORDS, room->charter.id))
        refuse_guess(asked, RT_REASON_WRONG_PASSWORD, "that is not the room's password");
    return false;
}

static bool has_place_for_roles(const rt_question *asked, const rt_lobby_room *room)
{
    return !*asked->texts[RT_JOIN_ROLES] || asked->join.spectate ||
           rt_team_for_roles(asked, room) != RT_NO_TEAM;
}

static rt_lobby_room *named_room(const rt_question *asked)
{
    const rt_join *join = &asked->join;
    uint32_t code = 0;
    asked->booking->tries = RT_MAX_JOIN_TRIES;
    if (!join->room && !rt_room_code_read(asked->texts[RT_JOIN_CODE], &code))
        return rt_refuse(asked, RT_REASON_UNKNOWN_ROOM,
                         "that is not a room's code, which looks like KM4T-9XWR");
    if (!rt_may_spend(asked, RT_LIMIT_GUESSES, 0))
        return NULL;
    rt_lobby_room *room = join->room ? rt_lobby_find_room(asked->lobby, join->room)
                                     : rt_find_room_by_code(asked->lobby, code);
    if (!room || !room->charter.id ||
        (asked->edition && room->edition->game != asked->edition->game))
        return refuse_guess(asked, RT_REASON_UNKNOWN_ROOM,
                            join->room ? "the game has no room with that id"
                                       : "the game has no room with that code");
    if ((rt_has_password(room) && !check_password(asked, room)) ||
        !rt_check_bans(asked, room->edition) ||
        !rt_check_content(asked, room->edition, room->options) ||
        !rt_check_roles(asked, room->edition->schema))
        return NULL;
    if (room->charter.expected && !join->spectate)
        return rt_refuse(asked, RT_REASON_FULL, "the room's seats are given out by the queue");
    if (!has_place_for_roles(asked, room))
        return rt_refuse(asked, RT_REASON_FULL, "the room has no free seat for that role");
    return room;
}

static bool suits(const rt_question *asked, const rt_lobby_room *room)
{
    return room->entry.listing.id != asked->booking->instead_of.room &&
           has_place_for_roles(asked, room);
}

static rt_lobby_room *oldest_room(const rt_question *asked, const void *options)
{
    rt_lobby *lobby = asked->lobby;
    uint64_t key = rt_match_key(lobby, asked->edition, options);
    rt_directory_entry *entry = NULL;
    do
        entry = rt_directory_match(&lobby->directory, asked->edition->game, key,
                                   asked->join.spectate, entry);
    while (entry && !suits(asked, (rt_lobby_room *)entry));
    return (rt_lobby_room *)entry;
}

static rt_lobby_room *fullest_room(const rt_question *asked, const rt_filter *filter)
{
    rt_lobby_room *best = NULL;
    for (rt_directory_entry *entry = NULL;
         (entry = rt_directory_next_open(&asked->lobby->directory, entry, asked->join.spectate));) {
        rt_lobby_room *room = (rt_lobby_room *)entry;
        if (room->edition->code == asked->edition->code &&
            (!best || entry->listing.players + room->coming[0] >
                          best->entry.listing.players + best->coming[0]) &&
            rt_filter_passes(filter, room) && suits(asked, room))
            best = room;
    }
    return best;
}

static rt_lobby_room *new_room(const rt_question *asked, const void *options,
                               const rt_filter *filter, bool is_own)
{
    rt_lobby *lobby = asked->lobby;
    if (asked->join.spectate)
        return rt_refuse(asked, RT_REASON_UNKNOWN_ROOM, "no room has a seat for a spectator");
    if (asked->join.how == RT_JOIN_EXISTING)
        return rt_refuse(asked, RT_REASON_UNKNOWN_ROOM, "no room fits");
    if (!rt_filter_takes_options(filter, options))
        return rt_refuse(asked, RT_REASON_UNKNOWN_ROOM,
                         "no room fits, and a new one's options would not pass the filter");
    /* Or anyone could fill the disk with them. */
    if (is_own && asked->edition->schema->lasting_s)
        return rt_refuse(asked, RT_REASON_REJECTED,
                         "a lasting world is made only when the others are full");
    uint32_t route = rt_place_room(lobby, asked->edition, asked->route);
    /* One that has missed a room already has only so many tries left. */
    bool waits =
        route && !asked->booking->room && rt_must_wait_for_room(lobby, asked->edition, route);
    if (waits && rt_park(asked, &lobby->awaiting_rooms))
        return NULL;
    if (waits || (!route && rt_lightest_worker(lobby, 0)))
        return rt_refuse(asked, RT_REASON_TRY_AGAIN,
                         "the server is too busy for another room; try again soon");
    if (!route)
        return rt_refuse(asked, RT_REASON_FULL, "the server takes no more rooms");
    if (!rt_spend(asked, RT_LIMIT_ROOMS, 0))
        return NULL;
    rt_charter charter = {rt_draw_room_id(lobby), .is_private = asked->join.is_private};
    if (asked->join.texts[RT_JOIN_PASSWORD].size > 0)
        sign_password(asked, charter.id, charter.password);
    /* Its room may go by bad luck, but may also be one that never takes anybody. */
    asked->booking->tries++;
    asked->booking->made_room = true;
    /* While it followed a redirect, others could fill this room too, or start its match. */
    if (asked->booking->tries >= RT_MAX_JOIN_TRIES && asked->route < RT_ROUTES &&
        !lobby->workers[asked->route].draining && lobby->workers[asked->route].rooms < RT_MAX_ROOMS)
        route = asked->route;
    return rt_open_room(lobby, asked->edition, options, charter, route);
}

rt_lobby_room *rt_choose_room(const rt_question *asked)
{
    const rt_join *join = &asked->join;
    rt_booking *booking = asked->booking;
    if (join->room || *asked->texts[RT_JOIN_CODE])
        return named_room(asked);
    if (booking->made_room && rt_why_gone(asked->lobby, booking->room, NULL) == RT_REASON_CRASHED)
        return rt_refuse(asked, RT_REASON_CRASHED, "the game failed in the new room");
    if (booking->room && booking->tries++ >= RT_MAX_JOIN_TRIES)
        return rt_refuse(asked, RT_REASON_ROOM_CLOSED, "the room closed before it could be joined");
    void *options = rt_check_roles(asked, asked->edition->schema) ? rt_wanted_options(asked) : NULL;
    if (!options)
        return NULL;
    rt_filter filter;
    rt_error error;
    rt_lobby_room *room = NULL;
    bool is_own =
        join->how == RT_JOIN_NEW || join->is_private || join->texts[RT_JOIN_PASSWORD].size > 0;
    bool has_missed_enough = booking->tries >= RT_MAX_JOIN_TRIES &&
                             join->how == RT_JOIN_OR_CREATE && !join->spectate &&
                             !asked->edition->schema->lasting_s;
    if (rt_filter_parse(&filter, asked->edition->schema, asked->texts[RT_JOIN_FILTER], options,
                        &error) != RT_OK)
        rt_refuse(asked, RT_REASON_REJECTED, error.text);
    else if (is_own || has_missed_enough ||
             !(room = filter.clauses.count ? fullest_room(asked, &filter)
                                           : oldest_room(asked, options)))
        room = new_room(asked, options, &filter, is_own);
    rt_filter_free(&filter);
    free(options);
    return room;
}
