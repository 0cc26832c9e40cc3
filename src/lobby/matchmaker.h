/* One queue of waiting parties, and the pass that turns it into matches. No I/O and no clock.
 *
 * A pass fills vacancies first. Then each party in turn, longest wait first, gathers a match from
 * the nearest ratings within its own window, so waiting always helps and nobody is passed over. */
#ifndef RT_LOBBY_MATCHMAKER_H
#define RT_LOBBY_MATCHMAKER_H

#include <roomtick/common.h>

enum { RT_MAX_MATCH_PLACES = 256, RT_MAX_ROLES = 8 };

typedef struct rt_matchmaker rt_matchmaker;

typedef struct rt_team_shape {
    uint32_t size;
    uint8_t role; /* one bit, which its members must accept; 0 takes anyone */
} rt_team_shape;

/* A free-for-all of 2..8 is eight teams of one, with a `min_teams` of 2. */
typedef struct rt_matchmaker_desc {
    const rt_team_shape *teams; /* copied; at most RT_MAX_MATCH_PLACES places in all */
    uint32_t team_count;
    uint32_t min_teams;         /* teams after the first this many may stay empty; 0 needs all */
    uint32_t short_after_ms;    /* the wait before they do; 10,000 */
    uint32_t bots_after_ms;     /* the wait before a match may have any places empty; 0 is never */
    uint32_t window;            /* how far from a party's rating it looks at first; 100 */
    uint32_t window_per_second; /* 25 */
    uint32_t max_window;        /* 0 is no limit */
    uint32_t max_parties;       /* 100,000 */
} rt_matchmaker_desc;

/* Players who stay together on one team. One player alone is a party too. */
typedef struct rt_party {
    uint64_t id; /* the caller's, and not one that a peer can choose */
    uint32_t size;
    int32_t rating;    /* the members' mean */
    uint8_t roles;     /* the bits that every member accepts; 0 accepts all */
    uint64_t since_ms; /* when it began to wait; keep it when a failed match puts a party back */
} rt_party;

/* Free places on one team of a running room. */
typedef struct rt_vacancy {
    uint64_t room; /* not 0 */
    uint32_t team, places;
    int32_t rating;
} rt_vacancy;

typedef struct rt_placed {
    rt_party party;
    uint32_t team;
} rt_placed;

typedef struct rt_match {
    uint64_t room;   /* a vacancy's, for one party; or 0, for a new room */
    int32_t rating;  /* the players' mean */
    bool wants_bots; /* for the places that its parties leave empty */
    const rt_placed *parties;
    uint32_t party_count;
} rt_match;

/* NULL, with an error, for an impossible shape. */
rt_matchmaker *rt_matchmaker_create(const rt_matchmaker_desc *desc, rt_error *error);
void rt_matchmaker_destroy(rt_matchmaker *maker);

/* RT_ERROR_INVALID if no team can take the party or its id is waiting already; or RT_ERROR_FULL. */
rt_result rt_matchmaker_add(rt_matchmaker *maker, const rt_party *party, rt_error *error);
/* In constant time. False if it is not waiting. */
bool rt_matchmaker_cancel(rt_matchmaker *maker, uint64_t id);

/* Takes the matched parties out of the queue, and gives how many matches there are. They are good
 * until the next pass. Vacancies are not remembered: offer those that are free at each pass. */
uint32_t rt_matchmaker_pass(rt_matchmaker *maker, uint64_t now_ms, const rt_vacancy *vacancies,
                            uint32_t vacancy_count, const rt_match **matches);

#endif
