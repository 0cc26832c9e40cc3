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
    return rt_spend(asked, RT_LIMIT_GUESSES) ? rt_refuse(asked, reason, detail) : NULL;
}

static rt_lobby_room *named_room(const rt_question *asked)
{
    const rt_join *join = &asked->join;
    uint32_t code = 0;
    asked->booking->tries = RT_MAX_JOIN_TRIES;
    if (!join->room && !rt_room_code_read(asked->texts[RT_JOIN_CODE], &code))
        return rt_refuse(asked, RT_REASON_UNKNOWN_ROOM,
                         "that is not a room's code, which looks like KM4T-9XWR");
    if (!rt_may_guess(asked))
        return NULL;
    rt_lobby_room *room = join->room ? rt_lobby_find_room(asked->lobby, join->room)
                                     : rt_find_room_by_code(asked->lobby, code);
    if (!room || !room->charter.id ||
        (asked->edition && room->edition->game != asked->edition->game))
        return refuse_guess(asked, RT_REASON_UNKNOWN_ROOM,
                            join->room ? "the game has no room with that id"
                                       : "the game has no room with that code");
    if (rt_has_password(room) && join->texts[RT_JOIN_PASSWORD].size == 0)
        return rt_refuse(asked, RT_REASON_WRONG_PASSWORD, "the room has a password");
    uint8_t tag[RT_TAG_BYTES];
    sign_password(asked, room->charter.id, tag);
    if (rt_has_password(room) && sodium_memcmp(tag, room->charter.password, sizeof tag) != 0)
        return refuse_guess(asked, RT_REASON_WRONG_PASSWORD, "that is not the room's password");
    if (room->charter.expected && !join->spectate)
        return rt_refuse(asked, RT_REASON_FULL, "the room's seats are given out by the queue");
    return rt_check_bans(asked, room->edition) &&
                   rt_check_content(asked, room->edition, room->options)
               ? room
               : NULL;
}

static bool suits(const rt_question *asked, const rt_lobby_room *room)
{
    return room->entry.listing.id != asked->booking->instead_of.room &&
           (!*asked->texts[RT_JOIN_ROLES] || asked->join.spectate ||
            rt_team_for_roles(asked, room) != RT_NO_TEAM);
}

/* Without a filter, the room that has been open longest; otherwise, the fullest. */
static rt_lobby_room *open_room(const rt_question *asked, const void *options,
                                const rt_filter *filter)
{
    rt_lobby *lobby = asked->lobby;
    const rt_edition *edition = asked->edition;
    uint64_t key = rt_match_key(lobby, edition, options);
    bool has_filter = filter->clauses.count > 0;
    rt_lobby_room *best =
        has_filter ? NULL
                   : (rt_lobby_room *)rt_directory_match(&lobby->directory, edition->game, key,
                                                         asked->join.spectate);
    if (!has_filter && (!best || suits(asked, best)))
        return best;
    best = NULL;
    RT_EACH_INDEXED(rt_lobby_room, room, &lobby->directory.rooms) {
        const rt_listing *listing = &room->entry.listing;
        if (room->edition->code == edition->code && listing->open[asked->join.spectate] &&
            (!best ||
             listing->players + room->coming[0] > best->entry.listing.players + best->coming[0]) &&
            (has_filter ? rt_filter_passes(filter, room) : listing->options_hash == key) &&
            suits(asked, room))
            best = room;
    }
    return best;
}

static rt_lobby_room *new_room(const rt_question *asked, const void *options, bool is_own)
{
    rt_lobby *lobby = asked->lobby;
    if (asked->join.spectate)
        return rt_refuse(asked, RT_REASON_UNKNOWN_ROOM, "no room has a seat for a spectator");
    if (asked->join.how == RT_JOIN_EXISTING)
        return rt_refuse(asked, RT_REASON_UNKNOWN_ROOM, "no room fits");
    /* Or anyone could fill the disk with them. */
    if (is_own && asked->edition->schema->lasting_s)
        return rt_refuse(asked, RT_REASON_REJECTED,
                         "a lasting world is made only when the others are full");
    uint32_t route = rt_place_room(lobby, asked->edition, asked->route);
    if (!route)
        return rt_refuse(asked, RT_REASON_FULL, "the server takes no more rooms");
    if (!rt_spend(asked, RT_LIMIT_ROOMS))
        return NULL;
    rt_charter charter = {rt_draw_room_id(lobby), .is_private = asked->join.is_private};
    if (asked->join.texts[RT_JOIN_PASSWORD].size > 0)
        sign_password(asked, charter.id, charter.password);
    /* Its room may go by bad luck, but may also be one that never takes anybody. */
    asked->booking->tries++;
    asked->booking->made_room = true;
    return rt_open_room(lobby, asked->edition, options, charter, route);
}

static bool knows_roles(const rt_question *asked)
{
    const rt_schema *schema = asked->edition->schema;
    bool known = !*asked->texts[RT_JOIN_ROLES];
    for (uint32_t team = 0; team < schema->planned_teams; team++)
        known |= rt_names_role(asked->texts[RT_JOIN_ROLES], schema->team_plans[team].role);
    return known;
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
    if (!knows_roles(asked))
        return rt_refuse(asked, RT_REASON_REJECTED, "the game's `match` has no such role");
    void *options = rt_wanted_options(asked);
    if (!options)
        return NULL;
    rt_filter filter;
    rt_error error;
    rt_lobby_room *room = NULL;
    bool is_own =
        join->how == RT_JOIN_NEW || join->is_private || join->texts[RT_JOIN_PASSWORD].size > 0;
    if (rt_filter_parse(&filter, asked->edition->schema, asked->texts[RT_JOIN_FILTER], options,
                        &error) != RT_OK)
        rt_refuse(asked, RT_REASON_REJECTED, error.text);
    else if (is_own || !(room = open_room(asked, options, &filter)))
        room = new_room(asked, options, is_own);
    rt_filter_free(&filter);
    free(options);
    return room;
}
