/* A hash of cells, sorted again by counting each tick. Cells may share a bucket, so each search
 * still tests what it finds. */
#include "room/grid.h"

#include <stdlib.h>

inline rt_point rt_position(const rt_entity_type *type, const void *entity)
{
    float parts[3] = {0};
    for (uint32_t i = 0; i < type->dimensions; i++) {
        const void *value = rt_at(entity, type->position[i]->offset);
        parts[i] = type->position[i]->type->kind == RT_KIND_INT ? (float)*(const int32_t *)value
                                                                : *(const float *)value;
    }
    return (rt_point){parts[0], parts[1], parts[2]};
}

static float cell_number(float value, float side)
{
    /* Past this a float no longer tells neighbouring cells apart. Not a number counts as lowest. */
    const float furthest = 1 << 22;
    if (side == 0 || value == 0)
        return 0;
    float cells = value / side;
    cells = cells > furthest ? furthest : cells >= -furthest ? cells : -furthest;
    float whole = (float)(int32_t)cells;
    return whole - (float)(whole > cells);
}

inline rt_point rt_cell_of(const rt_schema *schema, rt_point point)
{
    float scale = schema->view == RT_VIEW_RADIUS ? RT_VIEW_SLACK : 1;
    const float *size = schema->view_size;
    return (rt_point){cell_number(point.x, size[0] * scale), cell_number(point.y, size[1] * scale),
                      cell_number(point.z, size[2] * scale)};
}

static uint32_t bucket_of(const rt_grid *grid, rt_point cell)
{
    uint32_t row =
        (uint32_t)(int32_t)cell.y * 0x9e3779b1U + (uint32_t)(int32_t)cell.z * 0x85ebca77U;
    return ((row >> 12) + (uint32_t)(int32_t)cell.x) & (grid->buckets - 1);
}

static uint32_t bucket_of_item(const rt_grid *grid, const rt_grid_item *item)
{
    bool zones = grid->schema->view == RT_VIEW_ZONES;
    return bucket_of(grid, zones ? item->place : rt_cell_of(grid->schema, item->place));
}

void rt_grid_fill(rt_grid *grid, const rt_schema *schema, const rt_pool *pool)
{
    grid->schema = schema;
    grid->dimensions = pool->type->dimensions;
    grid->buckets = 1U << rt_bits_for(pool->count / 4 | 15);
    if (4 * grid->buckets > grid->capacity) {
        grid->capacity = 4 * grid->buckets;
        grid->items = rt_reallocate(grid->items, grid->capacity * sizeof *grid->items);
        grid->starts =
            rt_reallocate(grid->starts, (2 * (size_t)grid->capacity + 2) * sizeof(uint32_t));
    }
    uint32_t *starts = grid->starts;
    uint32_t *buckets = starts + grid->capacity + 2;
    memset(starts, 0, (grid->buckets + 2) * sizeof *starts);
    grid->unsorted.count = 0;
    RT_EACH_BIT(slot, pool->alive, pool->words) {
        rt_grid_item item = {rt_position(pool->type, rt_pool_item(pool, slot)), slot};
        if (schema->view == RT_VIEW_ZONES)
            item.place = rt_cell_of(schema, item.place);
        uint32_t bucket = bucket_of_item(grid, &item);
        buckets[grid->unsorted.count] = bucket;
        starts[bucket + 2]++;
        RT_APPEND(grid->unsorted) = item;
    }
    for (uint32_t i = 0; i < grid->buckets; i++)
        starts[i + 2] += starts[i + 1];
    for (uint32_t i = 0; i < grid->unsorted.count; i++)
        grid->items[starts[buckets[i] + 1]++] = grid->unsorted.items[i];
}

/* The buckets of a cell and of those within `reach` of it: at most 27. */
static uint32_t list_buckets(const rt_grid *grid, rt_point cell, int reach, uint32_t *buckets)
{
    uint32_t count = 0;
    int depth = grid->dimensions == 3 && grid->schema->view_size[2] > 0 ? reach : 0;
    for (int z = -depth; z <= depth; z++)
        for (int y = -reach; y <= reach; y++)
            for (int x = -reach; x <= reach; x++)
                buckets[count++] = bucket_of(
                    grid, (rt_point){cell.x + (float)x, cell.y + (float)y, cell.z + (float)z});
    return count;
}

void rt_grid_find_near(const rt_grid *grid, rt_point eye, rt_sighting *found)
{
    enum { BATCH = 128 };
    eye.z = grid->dimensions == 3 ? eye.z : 0;
    float inner = grid->schema->view_size[0] * grid->schema->view_size[0];
    float outer = inner * RT_VIEW_SLACK * RT_VIEW_SLACK;
    uint32_t hits[BATCH] = {0};
    uint32_t buckets[27];
    uint32_t count = list_buckets(grid, rt_cell_of(grid->schema, eye), 1, buckets);
    for (uint32_t i = 0; i < count; i++)
        for (uint32_t at = grid->starts[buckets[i]], end = grid->starts[buckets[i] + 1];
             at < end;) {
            /* About a third are hits, which no branch predictor could guess. */
            uint32_t hit_count = 0;
            for (uint32_t stop = RT_MIN(end, at + BATCH); at < stop; at++) {
                float distance = rt_distance_squared(grid->items[at].place, eye);
                hits[hit_count] = grid->items[at].slot * 2 + (distance <= inner);
                hit_count += distance <= outer;
            }
            for (uint32_t k = 0; k < hit_count; k++)
                rt_sight(found, hits[k] / 2, hits[k] % 2);
        }
}

void rt_grid_find_in_zones(const rt_grid *grid, rt_point zone, int reach, rt_sighting *found)
{
    zone.z = grid->dimensions == 3 ? zone.z : 0;
    uint32_t buckets[27];
    uint32_t count = list_buckets(grid, zone, reach, buckets);
    for (uint32_t i = 0; i < count; i++)
        for (uint32_t at = grid->starts[buckets[i]]; at < grid->starts[buckets[i] + 1]; at++)
            if (rt_zone_is_within(grid->items[at].place, zone, reach))
                rt_sight(found, grid->items[at].slot, true);
}

void rt_grid_free(rt_grid *grid)
{
    free(grid->unsorted.items);
    free(grid->items);
    free(grid->starts);
}
