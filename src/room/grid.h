/* Finds the entities of one type that lie around a point, in time that grows with their number. */
#ifndef RT_ROOM_GRID_H
#define RT_ROOM_GRID_H

#include "room/room.h"

/* What is seen stays seen until it is this much further than the radius, so it does not flicker. */
#define RT_VIEW_SLACK 1.1F

typedef struct rt_grid_item {
    rt_point place; /* with zones, the zone's numbers */
    uint32_t slot;
} rt_grid_item;

/* Zero is empty. */
typedef struct rt_grid {
    RT_ARRAY(rt_grid_item) unsorted;
    rt_grid_item *items; /* by bucket */
    uint32_t *starts;    /* of each bucket, and then the end */
    uint32_t buckets, capacity;
    uint32_t dimensions;
    const rt_schema *schema;
} rt_grid;

typedef enum rt_mark { RT_UNSEEN = 0, RT_WAS_SEEN = 1, RT_IS_SEEN = 3 } rt_mark;

/* One seat's search. Its old view is marked beforehand, so only what is new has to be sorted. */
typedef struct rt_sighting {
    uint8_t *marks; /* by slot */
    RT_ARRAY(uint32_t) arrivals;
} rt_sighting;

/* What is not `certain` is seen only if it was already. */
static inline void rt_sight(rt_sighting *found, uint32_t slot, bool certain)
{
    uint32_t mark = found->marks[slot];
    if (mark < certain) {
        RT_APPEND(found->arrivals) = slot;
        mark = RT_IS_SEEN;
    }
    found->marks[slot] = (uint8_t)(mark % 2 * RT_IS_SEEN);
}

static inline bool rt_same_point(rt_point a, rt_point b)
{
    return a.x == b.x && a.y == b.y && a.z == b.z;
}

static inline float rt_distance_squared(rt_point a, rt_point b)
{
    return (a.x - b.x) * (a.x - b.x) + (a.y - b.y) * (a.y - b.y) + (a.z - b.z) * (a.z - b.z);
}

/* Whether it is `centre` or, with `reach` 1, a neighbour. A corner's neighbour is at 3, and the
 * nearest zone that is no neighbour at 4. */
static inline bool rt_zone_is_within(rt_point zone, rt_point centre, int reach)
{
    return rt_distance_squared(zone, centre) <= (float)(3 * reach);
}

rt_point rt_position(const rt_entity_type *type, const void *entity);
/* The numbers of the zone, or of the grid's cell, that holds the point. */
rt_point rt_cell_of(const rt_schema *schema, rt_point point);

void rt_grid_fill(rt_grid *grid, const rt_schema *schema, const rt_pool *pool);
/* Adds what lies within the schema's radius. */
void rt_grid_find_near(const rt_grid *grid, rt_point eye, rt_sighting *found);
/* Adds what lies in the zone and, with `reach` 1, in its neighbours. */
void rt_grid_find_in_zones(const rt_grid *grid, rt_point zone, int reach, rt_sighting *found);
void rt_grid_free(rt_grid *grid);

#endif
