/* How many people are in each of a game's public rooms, from a client that watches the list. */
#ifndef RT_DIALECTS_CENSUS_H
#define RT_DIALECTS_CENSUS_H

#include "dialects/dialect.h"

typedef struct rt_headcount {
    uint64_t room;
    uint32_t people;
} rt_headcount;

/* Set `desc`, and zero the rest. It must not move. */
typedef struct rt_census {
    const rt_dialect_desc *desc;
    RT_ARRAY(rt_headcount) rooms; /* in the order in which they appeared */
    uint32_t everyone;
    rt_client *watcher;
    uint64_t due_us; /* for rt_census_run */
} rt_census;

void rt_census_run(rt_census *census);
void rt_census_free(rt_census *census);
uint32_t rt_census_people(const rt_census *census, uint64_t room);

#endif
