/* A JOIN's filter, such as "mode=teams, round<3, players>=1". A name is an option that clients may
 * set, a `listed` field of the state, or else players, bots or spectators. All must hold. */
#ifndef RT_LOBBY_FILTER_H
#define RT_LOBBY_FILTER_H

#include "lobby/lobby.h"

typedef enum rt_filter_source {
    RT_FILTER_OPTIONS,
    RT_FILTER_STATE,
    RT_FILTER_COUNTS
} rt_filter_source;

typedef struct rt_clause {
    rt_filter_source source;
    const rt_leaf *leaf;
    uint32_t count; /* which of the counts */
    bool if_less, if_equal, if_more;
    double number;
    char *text;
} rt_clause;

typedef struct rt_filter {
    RT_ARRAY(rt_clause) clauses;
    void *state; /* scratch space, if any clause reads the state */
} rt_filter;

/* Each OPTION=VALUE is also set in `options`, so that a room made with them passes. Free the filter
 * whatever the result. */
rt_result rt_filter_parse(rt_filter *filter, const rt_schema *schema, const char *text,
                          void *options, rt_error *error);
/* The room must have the filter's schema. Its counts include those who are on their way. */
bool rt_filter_passes(const rt_filter *filter, const rt_lobby_room *room);
/* By the clauses that name options alone. */
bool rt_filter_takes_options(const rt_filter *filter, const void *options);
void rt_filter_free(rt_filter *filter);

#endif
