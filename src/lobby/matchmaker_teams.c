#include "lobby/matchmaker_teams.h"

#include "base/memory.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static void pick(rt_packing *packing, uint32_t supply, uint32_t team)
{
    packing->picks[packing->pick_count].supply = (uint16_t)supply;
    packing->picks[packing->pick_count++].team = (uint16_t)team;
}

static bool fill_from(rt_packing *packing, uint32_t team);

/* Fills `places` on a team from `supply` and those after it, and then the teams from `next` on. */
static bool fill_places(rt_packing *packing, uint32_t team, uint32_t places, uint32_t supply,
                        uint32_t next)
{
    if (places == 0)
        return fill_from(packing, next);
    rt_team_shape rest = {places, packing->teams[team].role};
    for (; supply < packing->supply_count && packing->steps_left; supply++) {
        rt_supply *from = &packing->supplies[supply];
        if (!from->count || !rt_team_takes(rest, from->size, from->roles))
            continue;
        packing->steps_left--;
        from->count--;
        pick(packing, supply, team);
        if (fill_places(packing, team, places - from->size, supply, next))
            return true;
        from->count++;
        packing->pick_count--;
    }
    return false;
}

static bool fill_from(rt_packing *packing, uint32_t team)
{
    for (; team < packing->team_count; team++) {
        if (team == packing->picks[0].team)
            continue;
        if (fill_places(packing, team, packing->teams[team].size, 0, team + 1))
            return true;
        if (team < packing->needed_teams)
            return false;
    }
    return true;
}

static bool same_shape(rt_team_shape a, rt_team_shape b)
{
    return a.size == b.size && a.role == b.role;
}

bool rt_teams_have_players(const rt_packing *packing, rt_supply party)
{
    for (unsigned role = 0; role < 1U << RT_MAX_ROLES; role = role ? role * 2 : 1) {
        int64_t lacking = 0;
        for (uint32_t team = 0; team < packing->needed_teams; team++)
            lacking += !role || packing->teams[team].role == role ? packing->teams[team].size : 0;
        for (uint32_t i = 0; lacking > 0 && i <= packing->supply_count; i++) {
            rt_supply from = i ? packing->supplies[i - 1] : party;
            lacking -= !role || from.roles & role ? from.size * from.count : 0;
        }
        if (lacking > 0)
            return false;
    }
    return true;
}

bool rt_teams_fill(rt_packing *packing, rt_supply party)
{
    if (!rt_teams_have_players(packing, party))
        return false;
    for (uint32_t team = 0; team < packing->team_count; team++) {
        rt_team_shape shape = packing->teams[team];
        if (!rt_team_takes(shape, party.size, party.roles) ||
            (team > 0 && same_shape(shape, packing->teams[team - 1])))
            continue;
        packing->pick_count = 0;
        pick(packing, 0, team);
        if (fill_places(packing, team, shape.size - party.size, 0, 0))
            return true;
    }
    return false;
}

/* Puts the party on the team with the most free places that takes it. */
static bool spread_one(rt_packing *packing, rt_team_shape *free, uint32_t supply, rt_supply party)
{
    rt_team_shape *best = NULL;
    for (rt_team_shape *team = free; team < free + packing->team_count; team++)
        if (rt_team_takes(*team, party.size, party.roles) && (!best || team->size > best->size))
            best = team;
    if (best) {
        best->size -= party.size;
        pick(packing, supply, (uint32_t)(best - free));
    }
    return best;
}

void rt_teams_spread(rt_packing *packing, rt_supply party)
{
    rt_team_shape free[RT_MAX_MATCH_PLACES];
    memcpy(free, packing->teams, packing->team_count * sizeof *free);
    packing->pick_count = 0;
    spread_one(packing, free, 0, party);
    for (uint32_t i = 0; i < packing->supply_count; i++)
        for (rt_supply *from = &packing->supplies[i];
             from->count && spread_one(packing, free, i, *from);)
            from->count--;
}

enum { MOVED_AT_ONCE = 10 };

typedef struct side {
    int64_t players, points;
} side;

/* Tries every way to share a few parties between two teams. */
typedef struct exchange {
    rt_placed *parties[MOVED_AT_ONCE];
    uint32_t count;
    uint32_t teams[2];
    const rt_team_shape *shapes;
    side sides[2];
    int64_t best_gap;
    unsigned best_choice; /* a bit for each party: which of the two teams */
} exchange;

static int64_t points_of(const rt_placed *placed)
{
    return (int64_t)placed->party.rating * placed->party.size;
}

/* The difference between the means, times both head counts. */
static int64_t gap_between(const side sides[2])
{
    return llabs(sides[0].points * sides[1].players - sides[1].points * sides[0].players);
}

static void share_out(exchange *trial, uint32_t at, uint32_t places[2], unsigned choice)
{
    if (at == trial->count) {
        if (gap_between(trial->sides) < trial->best_gap) {
            trial->best_gap = gap_between(trial->sides);
            trial->best_choice = choice;
        }
        return;
    }
    const rt_placed *placed = trial->parties[at];
    for (unsigned i = 0; i < 2 && trial->best_gap > 0; i++) {
        rt_team_shape rest = {places[i], trial->shapes[trial->teams[i]].role};
        if (!rt_team_takes(rest, placed->party.size, placed->party.roles))
            continue;
        places[i] -= placed->party.size;
        trial->sides[i].points += points_of(placed);
        share_out(trial, at + 1, places, choice | i << at);
        trial->sides[i].points -= points_of(placed);
        places[i] += placed->party.size;
    }
}

/* Starts from the party `first`, so that each round moves different ones of a large team. */
static void balance_pair(exchange trial, side *sides, rt_placed *parties, uint32_t count,
                         uint32_t first)
{
    uint32_t places[2] = {0}, taken[2] = {0};
    uint32_t most = count <= MOVED_AT_ONCE ? MOVED_AT_ONCE : MOVED_AT_ONCE / 2;
    for (int i = 0; i < 2; i++)
        trial.sides[i] = sides[trial.teams[i]];
    trial.best_gap = gap_between(trial.sides);
    for (uint32_t step = 0; step < count; step++) {
        rt_placed *placed = &parties[(first + step) % count];
        unsigned i = placed->team == trial.teams[1];
        if (placed->team != trial.teams[i] || taken[i] == most)
            continue;
        taken[i]++;
        places[i] += placed->party.size;
        trial.sides[i].points -= points_of(placed);
        trial.best_choice |= i << trial.count;
        trial.parties[trial.count++] = placed;
    }
    share_out(&trial, 0, places, 0);
    for (uint32_t at = 0; at < trial.count; at++) {
        rt_placed *placed = trial.parties[at];
        sides[placed->team].points -= points_of(placed);
        placed->team = trial.teams[trial.best_choice >> at & 1];
        sides[placed->team].points += points_of(placed);
    }
}

static uint32_t furthest_from(const side *sides, uint32_t team_count, uint32_t team)
{
    uint32_t furthest = team;
    double mean = (double)sides[team].points / (double)sides[team].players, widest = 0;
    for (uint32_t other = 0; other < team_count; other++) {
        if (!sides[other].players)
            continue;
        double gap = fabs((double)sides[other].points / (double)sides[other].players - mean);
        if (gap > widest) {
            widest = gap;
            furthest = other;
        }
    }
    return furthest;
}

void rt_teams_balance(const rt_team_shape *teams, uint32_t team_count, rt_placed *parties,
                      uint32_t party_count)
{
    side sides[RT_MAX_MATCH_PLACES];
    memset(sides, 0, team_count * sizeof *sides);
    uint32_t used_teams = 0;
    for (uint32_t i = 0; i < party_count; i++) {
        side *own = &sides[parties[i].team];
        used_teams += !own->players;
        own->players += parties[i].party.size;
        own->points += points_of(&parties[i]);
    }
    if (used_teams == party_count)
        return;
    uint32_t rounds = RT_MAX(team_count, party_count / 6);
    if (team_count == 2 && party_count <= MOVED_AT_ONCE)
        rounds = 1;
    for (uint32_t round = 0; round < rounds; round++) {
        uint32_t team = round % team_count;
        uint32_t other = sides[team].players ? furthest_from(sides, team_count, team) : team;
        if (other != team)
            balance_pair((exchange){.teams = {team, other}, .shapes = teams}, sides, parties,
                         party_count, round * party_count / rounds);
    }
}
