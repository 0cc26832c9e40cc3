/* The clients that wait to be matched. Each game and set of options has a line. Those who give the
 * same party name gather first, and the line takes them together once their ratings are read. */
#include "lobby/question.h"

#include "base/text.h"
#include "lobby/matchmaker.h"
#include "store/rating.h"

#include <stdlib.h>
#include <strings.h>

enum {
    PASS_EVERY_US = 100000,
    PASS_US_PER_WAITER = 20,
    TELL_EVERY_US = 2000000,
    SHORT_AFTER_MS = 10000,
    RATINGS_WITHIN_US = 5000000,
    GATHER_WITHIN_US = 120000000,
    MAX_LINES = 4096
};

typedef struct line {
    rt_indexed by_match_key;
    const rt_edition *edition;
    void *options;
    rt_matchmaker *maker;
    rt_tenant *opener; /* NULL on this machine */
    uint32_t people;
    RT_ARRAY(rt_vacancy) vacancies;
} line;

typedef struct party {
    rt_indexed by_id;
    line *line;
    rt_party entry;
    uint64_t reading; /* tells the reading of its ratings from earlier ones; 0 if none is awaited */
    uint64_t changed_us; /* when a member last came or went */
    RT_ARRAY(struct waiter *) members;
} party;

typedef struct waiter {
    rt_indexed by_key, by_nonce, by_player;
    party *party;
    uint32_t route;
    rt_memo ask; /* which owns its body */
    uint64_t nonce;
    uint8_t roles;
    rt_queue_place place;
} waiter;

/* ---- A game's teams, as the matchmaker sees them ---- */

static bool has_teams(const rt_schema *schema)
{
    return schema->teams > 0 && schema->teams <= RT_MIN(schema->max_seats, RT_MAX_PLANNED_TEAMS);
}

static uint32_t team_count(const rt_schema *schema)
{
    return has_teams(schema) ? RT_MAX(schema->teams, 1) : 1;
}

static uint32_t team_size(const rt_schema *schema, uint32_t team)
{
    if (schema->planned_teams)
        return schema->team_plans[team].size;
    return RT_MIN(schema->max_seats, RT_MAX_MATCH_PLACES) / team_count(schema);
}

uint32_t rt_free_places(const rt_lobby_room *room, uint32_t team)
{
    const rt_schema *schema = room->edition->schema;
    const rt_listing *listing = &room->entry.listing;
    uint32_t taken = has_teams(schema) ? listing->team_people[team] + room->coming_to_team[team]
                                       : listing->players + room->coming[0];
    return team_size(schema, team) - RT_MIN(taken, team_size(schema, team));
}

/* Roles are numbered as they first appear. Those past the eighth share its bit. */
static uint8_t role_bit(const rt_schema *schema, uint32_t team)
{
    const char *role = team < schema->planned_teams ? schema->team_plans[team].role : "";
    const char *seen[RT_MAX_PLANNED_TEAMS];
    uint32_t count = 0;
    for (uint32_t i = 0; *role && strcasecmp(schema->team_plans[i].role, role) != 0; i++) {
        uint32_t at = 0;
        while (at < count && strcasecmp(seen[at], schema->team_plans[i].role) != 0)
            at++;
        if (at == count && *schema->team_plans[i].role)
            seen[count++] = schema->team_plans[i].role;
    }
    return *role ? (uint8_t)(1U << RT_MIN(count, RT_MAX_ROLES - 1)) : 0;
}

static rt_matchmaker *create_maker(const rt_schema *schema, rt_error *error)
{
    rt_team_shape teams[RT_MAX_PLANNED_TEAMS];
    rt_matchmaker_desc desc = {teams, team_count(schema),
                               .bots_after_ms = schema->bots_after_s * 1000};
    for (uint32_t team = 0; team < desc.team_count; team++)
        teams[team] = (rt_team_shape){team_size(schema, team), role_bit(schema, team)};
    if (!schema->bots_after_s && schema->min_seats < schema->max_seats)
        desc.bots_after_ms = SHORT_AFTER_MS;
    return rt_matchmaker_create(&desc, error);
}

/* ---- Coming and going ---- */

static void free_line_if_empty(rt_lobby *lobby, line *old)
{
    if (old->people > 0)
        return;
    rt_index_remove(&lobby->lines, &old->by_match_key);
    rt_tenants_remove(&lobby->lines_networks, &old->opener);
    rt_matchmaker_destroy(old->maker);
    free(old->vacancies.items);
    free(old->options);
    free(old);
}

/* NULL if it was refused. */
static line *line_for(const rt_question *asked, const void *options)
{
    rt_lobby *lobby = asked->lobby;
    const rt_edition *edition = asked->edition;
    uint64_t key = rt_match_key(lobby, edition, options);
    line *found = (line *)rt_index_find(&lobby->lines, key);
    if (found)
        return found;
    /* Odd options cannot crowd out those who ask for none. */
    uint64_t network = asked->memo->network;
    uint32_t places = MAX_LINES - RT_MIN(lobby->lines.count, MAX_LINES);
    bool has_room =
        asked->join.options.size == 0 ||
        (places > 0 && !rt_tenants_has_its_share(&lobby->lines_networks, network, places));
    rt_error error = {"too many different sets of options are waited for"};
    rt_matchmaker *maker = has_room ? create_maker(edition->schema, &error) : NULL;
    if (!maker) {
        rt_refuse(asked, has_room ? RT_REASON_REJECTED : RT_REASON_FULL, error.text);
        return NULL;
    }
    found = RT_NEW(line, 1);
    *found = (line){{.key = key},
                    edition,
                    rt_duplicate(options, edition->schema->options->size),
                    .maker = maker};
    if (network != RT_THIS_MACHINE)
        found->opener = rt_tenants_add(&lobby->lines_networks, network, 0);
    rt_index_add(&lobby->lines, &found->by_match_key);
    return found;
}

/* Its party goes back to gathering. The caller frees it, and its line if that is now empty. */
static void take_out(rt_lobby *lobby, waiter *gone)
{
    party *group = gone->party;
    rt_matchmaker_cancel(group->line->maker, group->by_id.key);
    rt_index_remove(&lobby->waiters, &gone->by_key);
    rt_index_remove(&lobby->waiting_nonces, &gone->by_nonce);
    rt_index_remove(&lobby->waiting_players, &gone->by_player);
    group->line->people--;
    group->changed_us = lobby->now_us;
    group->reading = 0;
    for (uint32_t i = 0; i < group->members.count; i++)
        if (group->members.items[i] == gone)
            group->members.items[i] = group->members.items[--group->members.count];
    if (group->members.count > 0)
        return;
    rt_index_remove(&lobby->parties, &group->by_id);
    free((void *)group->members.items);
    free(group);
}

static void free_waiter(waiter *gone)
{
    free((void *)gone->ask.body.data);
    free(gone);
}

static void remove_waiter(rt_lobby *lobby, waiter *gone)
{
    line *was_in = gone->party->line;
    take_out(lobby, gone);
    free_waiter(gone);
    free_line_if_empty(lobby, was_in);
}

/* If it dials again soon, its wait so far still counts. */
static void set_aside(rt_lobby *lobby, waiter *gone)
{
    rt_renew_booking(lobby, gone->nonce, &gone->place);
    remove_waiter(lobby, gone);
}

static void tell_refused(const rt_lobby *lobby, const waiter *who, rt_reason reason,
                         const char *detail)
{
    rt_lobby_tell(lobby, who->route,
                  (rt_memo){RT_MEMO_REFUSE, .key = who->by_key.key, .number = reason,
                            .body = rt_bytes_of_text(detail)});
}

void rt_leave_queue(rt_lobby *lobby, uint64_t key)
{
    waiter *found = (waiter *)rt_index_find(&lobby->waiters, key);
    if (found)
        set_aside(lobby, found);
}

void rt_drop_waiters(rt_lobby *lobby, uint32_t route)
{
    RT_EACH_INDEXED(waiter, each, &lobby->waiters)
        if (!route || each->route == route)
            set_aside(lobby, each);
}

void rt_recall_waiter(rt_lobby *lobby, uint64_t nonce)
{
    rt_indexed *found =
        rt_index_find(&lobby->waiting_nonces, rt_index_key(lobby, RT_BYTES_OF(nonce)));
    if (!found)
        return;
    waiter *earlier = RT_CONTAINER(found, waiter, by_nonce);
    /* Of one client's two connections, the newer may be the dead one: TIMEOUT lets it dial again.
     */
    tell_refused(lobby, earlier, RT_REASON_TIMEOUT, "the client has connected again");
    set_aside(lobby, earlier);
}

void rt_refuse_waiter(rt_lobby *lobby, const char *player, const char *game, rt_reason reason,
                      const char *detail)
{
    rt_indexed *found = rt_index_find(&lobby->waiting_players, rt_player_key(lobby, player, game));
    if (!found)
        return;
    waiter *refused = RT_CONTAINER(found, waiter, by_player);
    tell_refused(lobby, refused, reason, detail);
    remove_waiter(lobby, refused);
}

static void refuse_party(rt_lobby *lobby, const party *group, rt_reason reason, const char *detail)
{
    for (uint32_t left = group->members.count; left > 0; left--) {
        waiter *member = group->members.items[left - 1];
        tell_refused(lobby, member, reason, detail);
        remove_waiter(lobby, member);
    }
}

static void line_up(rt_lobby *lobby, party *group, int32_t rating)
{
    group->reading = 0;
    group->entry.rating = rating;
    rt_error error;
    rt_result result = rt_matchmaker_add(group->line->maker, &group->entry, &error);
    if (result != RT_OK)
        refuse_party(lobby, group, result == RT_ERROR_FULL ? RT_REASON_FULL : RT_REASON_REJECTED,
                     error.text);
}

/* Without its ratings, a party still gets a match. */
static void take_ratings(const rt_errand *errand, const rt_store_answer *ratings)
{
    rt_lobby *lobby = errand->context;
    party *group = (party *)rt_index_find(&lobby->parties, errand->subject);
    if (!group || group->reading != errand->number)
        return;
    int64_t sum = 0;
    for (uint32_t i = 0; i < ratings->row_count; i++)
        sum += ratings->rows[i].amount;
    line_up(lobby, group,
            ratings->row_count ? (int32_t)(sum / ratings->row_count) : RT_FIRST_RATING);
}

static void read_ratings(rt_lobby *lobby, party *group)
{
    uint8_t roles = UINT8_MAX;
    rt_store_row *rows = RT_NEW(rt_store_row, group->members.count);
    group->entry.since_ms = 0;
    for (uint32_t i = 0; i < group->members.count; i++) {
        const waiter *member = group->members.items[i];
        RT_SET_TEXT(rows[i].player, member->place.identity.player);
        roles &= member->roles;
        group->entry.since_ms = RT_MAX(group->entry.since_ms, member->place.since_ms);
    }
    rt_store_request request = {RT_STORE_RATINGS, .rows = rows, .row_count = group->members.count};
    RT_SET_TEXT(request.game, group->line->edition->schema->game);
    group->entry.roles = roles == UINT8_MAX ? 0 : roles;

    group->reading = ++lobby->readings;
    if (roles)
        rt_lobby_query(lobby, &request,
                       (rt_errand){take_ratings, lobby, group->by_id.key, group->reading});
    else
        refuse_party(lobby, group, RT_REASON_REJECTED,
                     "no role of the game's `match` suits everyone in the party");
    free(rows);
}

static void tell_waiting(rt_lobby *lobby, const waiter *who)
{
    lobby->scratch.bits = 0;
    rt_add_notice(&lobby->scratch,
                  (rt_notice){.kind = RT_NOTICE_WAITING, .number = who->party->line->people});
    rt_lobby_tell(
        lobby, who->route,
        (rt_memo){RT_MEMO_NOTIFY, .key = who->by_key.key, .body = rt_written(&lobby->scratch)});
}

static party *party_for(const rt_question *asked, line *into)
{
    rt_lobby *lobby = asked->lobby;
    rt_bytes name = asked->join.texts[RT_JOIN_PARTY];
    uint32_t size = RT_MAX(asked->join.party_size, 1);
    lobby->scratch.bits = 0;
    rt_write_u64(&lobby->scratch, into->by_match_key.key);
    rt_write_u64(&lobby->scratch, size > 1 ? size : asked->join.nonce);
    rt_write_blob(&lobby->scratch, name);
    uint64_t id = rt_index_key(lobby, rt_written(&lobby->scratch));
    party *found = (party *)rt_index_find(&lobby->parties, id);
    if (found)
        return found->members.count < size ? found : NULL;
    found = RT_NEW(party, 1);
    *found = (party){{.key = id}, into, .entry = {.id = id, .size = size}};
    rt_index_add(&lobby->parties, &found->by_id);
    return found;
}

static void add_waiter(const rt_question *asked, party *group)
{
    rt_lobby *lobby = asked->lobby;
    const rt_schema *schema = asked->edition->schema;
    const char *roles = asked->texts[RT_JOIN_ROLES];
    const rt_queue_place *kept = asked->booking->place;
    waiter *added = RT_NEW(waiter, 1);
    *added = (waiter){
        .by_key.key = asked->memo->key,
        .by_nonce.key = rt_index_key(lobby, RT_BYTES_OF(asked->join.nonce)),
        .by_player.key = rt_player_key(lobby, asked->identity.player, schema->game),
        .party = group,
        .route = asked->route,
        .ask = *asked->memo,
        .nonce = asked->join.nonce,
        .roles = *roles ? 0 : UINT8_MAX,
        .place = {asked->identity, .since_ms = kept ? kept->since_ms : lobby->now_us / 1000}};
    memcpy(added->place.new_token, asked->new_token, sizeof asked->new_token);
    /* As it is parked. */
    added->ask.room = 0;
    added->ask.number = asked->route;
    added->ask.body.data = rt_duplicate(added->ask.body.data, added->ask.body.size);
    for (uint32_t team = 0; team < schema->planned_teams; team++)
        added->roles |=
            rt_names_role(roles, schema->team_plans[team].role) ? role_bit(schema, team) : 0;
    rt_index_add(&lobby->waiters, &added->by_key);
    rt_index_add(&lobby->waiting_nonces, &added->by_nonce);
    rt_index_add(&lobby->waiting_players, &added->by_player);
    RT_APPEND(group->members) = added;
    group->line->people++;
    group->changed_us = lobby->now_us;
    tell_waiting(lobby, added);
    lobby->pass_us = RT_MIN(lobby->pass_us, lobby->now_us + PASS_EVERY_US);
    if (group->members.count == group->entry.size)
        read_ratings(lobby, group);
}

/* False if it was refused. */
static bool may_queue(const rt_question *asked)
{
    const rt_schema *schema = asked->edition->schema;
    uint32_t largest = 0;
    for (uint32_t team = 0; team < team_count(schema); team++)
        largest = RT_MAX(largest, team_size(schema, team));
    if (schema->lasting_s)
        rt_refuse(asked, RT_REASON_REJECTED, "a lasting world has no queue");
    else if (asked->join.party_size > largest)
        rt_refuse(asked, RT_REASON_REJECTED, "the party is larger than any team");
    else
        return rt_check_roles(asked, schema) &&
               (asked->booking->place || rt_spend(asked, RT_LIMIT_WAITERS, 0));
    return false;
}

void rt_enter_queue(const rt_question *asked)
{
    void *options = may_queue(asked) ? rt_wanted_options(asked) : NULL;
    if (!options)
        return;
    /* Or a player could be matched against themselves. */
    rt_refuse_waiter(asked->lobby, asked->identity.player, asked->edition->schema->game,
                     RT_REASON_REPLACED, "the player has queued again from another client");
    line *into = line_for(asked, options);
    party *group = into ? party_for(asked, into) : NULL;
    if (group)
        add_waiter(asked, group);
    else if (into)
        rt_refuse(asked, RT_REASON_FULL, "the party is complete");
    free(options);
}

/* ---- Matching ---- */

/* Without `backfill`, a match is still made whole: while it readies up, or if someone never came.
 */
static bool wants_players(const rt_lobby_room *room)
{
    const rt_schema *schema = room->edition->schema;
    return room->charter.expected && room->has_seats[0] &&
           (schema->backfill || schema->countdown_s || room->awaited > room->coming[0]);
}

static void offer_vacancies(rt_lobby *lobby)
{
    RT_EACH_KNOWN_ROOM(room, lobby) {
        line *waiting = wants_players(room) && rt_is_within_reach(lobby, room)
                            ? (line *)rt_index_find(&lobby->lines, room->entry.listing.options_hash)
                            : NULL;
        for (uint32_t team = 0; waiting && team < team_count(room->edition->schema); team++)
            if (rt_free_places(room, team) > 0)
                RT_APPEND(waiting->vacancies) = (rt_vacancy){
                    room->entry.listing.id, team, rt_free_places(room, team), room->rating};
    }
}

/* NULL if the match has to wait. */
static rt_lobby_room *room_for(rt_lobby *lobby, const line *from, const rt_match *match)
{
    if (match->room)
        return rt_lobby_find_anywhere(lobby, match->room);
    const rt_schema *schema = from->edition->schema;
    rt_charter charter = {.wants_bots = match->wants_bots && schema->bots_after_s};
    for (uint32_t i = 0; i < match->party_count; i++)
        charter.expected += match->parties[i].party.size;
    uint32_t route = rt_place_room(lobby, from->edition, 0);
    if (!route || rt_must_wait_for_room(lobby, from->edition, route) ||
        (!charter.wants_bots && charter.expected < RT_MIN(schema->min_seats, RT_MAX_MATCH_PLACES)))
        return NULL;
    charter.id = rt_draw_room_id(lobby);
    rt_lobby_room *room = rt_open_room(lobby, from->edition, from->options, charter, route);
    room->rating = match->rating;
    return room;
}

/* Each member's JOIN is parked in `seated`, to be answered by its booking. */
static void book_party(rt_lobby *lobby, const rt_placed *placed, rt_lobby_room *room,
                       rt_queue *seated)
{
    const party *group = (const party *)rt_index_find(&lobby->parties, placed->party.id);
    int32_t team = has_teams(room->edition->schema) ? (int32_t)placed->team : RT_NO_TEAM;
    for (uint32_t left = group->members.count; left > 0; left--) {
        waiter *member = group->members.items[left - 1];
        rt_book(lobby, rt_renew_booking(lobby, member->nonce, &member->place), room, false, team);
        rt_memo_push(seated, &member->ask);
        take_out(lobby, member);
        free_waiter(member);
    }
}

static void match_line(rt_lobby *lobby, line *from, rt_queue *seated)
{
    const rt_match *matches;
    uint32_t count = rt_matchmaker_pass(from->maker, lobby->now_us / 1000, from->vacancies.items,
                                        from->vacancies.count, &matches);
    RT_ARRAY(rt_party) put_back = {0};
    from->vacancies.count = 0;
    for (uint32_t m = 0; m < count; m++) {
        rt_lobby_room *room = room_for(lobby, from, &matches[m]);
        for (uint32_t i = 0; i < matches[m].party_count; i++)
            if (room)
                book_party(lobby, &matches[m].parties[i], room, seated);
            else
                RT_APPEND(put_back) = matches[m].parties[i].party;
    }
    for (uint32_t i = 0; i < put_back.count; i++)
        rt_matchmaker_add(from->maker, &put_back.items[i], NULL);
    free(put_back.items);
    free_line_if_empty(lobby, from);
}

bool rt_has_line_for(const rt_lobby *lobby, const rt_edition *edition)
{
    RT_EACH_INDEXED(line, each, &lobby->lines)
        if (each->edition == edition)
            return true;
    return false;
}

static bool is_outdated(const rt_lobby *lobby, const line *waiting)
{
    return waiting->edition->code != rt_lobby_game(lobby, waiting->edition->game)->code ||
           !rt_is_clerk(lobby, waiting->edition);
}

/* Those who waited for a game's old code, or at its old clerk, ask again, and so move to the new.
 */
static void take_outdated(rt_lobby *lobby, rt_queue *asks)
{
    bool any = false;
    RT_EACH_INDEXED(line, each, &lobby->lines)
        any |= is_outdated(lobby, each);
    if (!any)
        return;
    RT_EACH_INDEXED(waiter, each, &lobby->waiters)
        if (is_outdated(lobby, each->party->line)) {
            rt_memo_push(asks, &each->ask);
            set_aside(lobby, each);
        }
}

static void look_after_waiters(rt_lobby *lobby)
{
    lobby->told_waiters_us = lobby->now_us;
    RT_EACH_INDEXED(waiter, each, &lobby->waiters)
        tell_waiting(lobby, each);
    RT_EACH_INDEXED(party, each, &lobby->parties)
        if (each->reading && lobby->now_us >= each->changed_us + RATINGS_WITHIN_US)
            line_up(lobby, each, RT_FIRST_RATING);
        else if (each->members.count < each->entry.size &&
                 lobby->now_us >= each->changed_us + GATHER_WITHIN_US)
            refuse_party(lobby, each, RT_REASON_REJECTED, "the rest of the party has not come");
}

void rt_match_waiters(rt_lobby *lobby)
{
    rt_queue asks = {0};
    if (!rt_is_cut_off(lobby)) {
        take_outdated(lobby, &asks);
        offer_vacancies(lobby);
        RT_EACH_INDEXED(line, each, &lobby->lines)
            match_line(lobby, each, &asks);
    }
    rt_answer_parked(lobby, &asks);
    if (lobby->now_us >= lobby->told_waiters_us + TELL_EVERY_US)
        look_after_waiters(lobby);
    lobby->pass_us = lobby->waiters.count ? lobby->now_us + PASS_EVERY_US +
                                                (uint64_t)lobby->waiters.count * PASS_US_PER_WAITER
                                          : RT_NEVER;
}
