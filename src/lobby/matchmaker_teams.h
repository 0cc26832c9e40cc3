/* The matchmaker's arithmetic within one match: which parties fill the teams, and on which side. */
#ifndef RT_LOBBY_MATCHMAKER_TEAMS_H
#define RT_LOBBY_MATCHMAKER_TEAMS_H

#include "lobby/matchmaker.h"

/* Parties of one size and the same roles, any of which would do. */
typedef struct rt_supply {
    uint16_t size, roles, count;
} rt_supply;

typedef struct rt_packing {
    const rt_team_shape *teams;
    uint32_t team_count;
    uint32_t needed_teams; /* later ones are either full or empty */
    rt_supply *supplies;   /* in order of preference; the counts are used up */
    uint32_t supply_count;
    uint32_t steps_left; /* packing is NP-hard, so a search gives up when these run out */
    struct {
        uint16_t supply, team;
    } picks[RT_MAX_MATCH_PLACES];
    uint32_t pick_count;
} rt_packing;

static inline bool rt_team_takes(rt_team_shape team, uint32_t size, unsigned roles)
{
    return size <= team.size && (!team.role || team.role & roles);
}

/* Counts heads for each role, which rules out most hopeless searches. */
bool rt_teams_have_players(const rt_packing *packing, rt_supply party);
/* Both place a party beside those of the supplies, as the first pick. One fills teams exactly, or
 * fails; the other spreads whatever fits over the teams. */
bool rt_teams_fill(rt_packing *packing, rt_supply party);
void rt_teams_spread(rt_packing *packing, rt_supply party);

/* Exchanges parties to bring the teams' mean ratings together, keeping each team's head count. The
 * result is the best possible for two teams of up to ten parties in all. */
void rt_teams_balance(const rt_team_shape *teams, uint32_t team_count, rt_placed *parties,
                      uint32_t party_count);

#endif
