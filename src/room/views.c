/* Which entities each seat sees. Views are part of the room, because rules can ask about them. */
#include "room/grid.h"
#include "room/parts.h"
#include "room/zone_watch.h"

#include <stdlib.h>

enum { MAX_LINKS = 4096, MOST_PREFETCHED = 256 };
static const uint32_t end_of_chain = UINT32_MAX;

typedef struct crossing {
    uint32_t type;
    bool enters;
    rt_seat seat;
    rt_id id;
} crossing;

typedef struct rt_view_scratch {
    rt_grid grid;
    rt_sighting found;
    uint32_t *first_owned, *next_owned; /* chains of slots, by seat */
    rt_ids fresh;
    RT_ARRAY(crossing) crossings;
    RT_ARRAY(rt_zone_watch *) watches; /* by type; NULL unless zones alone decide */
} rt_view_scratch;

void rt_view_scratch_free(rt_view_scratch *scratch)
{
    if (!scratch)
        return;
    for (uint32_t type = 0; type < scratch->watches.count; type++)
        rt_zone_watch_destroy(scratch->watches.items[type]);
    free((void *)scratch->watches.items);
    rt_grid_free(&scratch->grid);
    free(scratch->found.marks);
    free(scratch->found.arrivals.items);
    free(scratch->first_owned);
    free(scratch->fresh.items);
    free(scratch->crossings.items);
    free(scratch);
}

static rt_view_scratch *create_scratch(const rt_room *room)
{
    const rt_schema *schema = room->schema;
    uint32_t slots = 0;
    for (uint32_t type = 0; type < schema->entities.count; type++)
        slots = RT_MAX(slots, schema->entities.items[type].max);
    rt_view_scratch *scratch = RT_NEW(rt_view_scratch, 1);
    scratch->found.marks = RT_NEW(uint8_t, slots);
    scratch->first_owned = RT_NEW(uint32_t, rt_all_seats(schema) + slots);
    scratch->next_owned = scratch->first_owned + rt_all_seats(schema);
    for (uint32_t type = 0; type < schema->entities.count; type++) {
        bool goes_by_zone = schema->view == RT_VIEW_ZONES &&
                            schema->entities.items[type].dimensions &&
                            !room->rules->entities[type].sees;
        RT_APPEND(scratch->watches) = goes_by_zone ? rt_zone_watch_create(room, type) : NULL;
    }
    return scratch;
}

void rt_look_from(rt_room *room, rt_seat seat, rt_point eye)
{
    if (rt_taken_seat(room, seat)) {
        room->seats[seat].eye_kind = RT_EYE_FIXED;
        room->seats[seat].eye = eye;
    }
}

void rt_follow(rt_room *room, rt_seat seat, rt_id id)
{
    rt_seat_state *state = rt_taken_seat(room, seat);
    if (state) {
        state->eye_kind = state->eye_kind == RT_EYE_FIXED ? RT_EYE_FOLLOWS : state->eye_kind;
        state->followed = id;
    }
}

bool rt_link_zones(rt_room *room, rt_point from, rt_point to)
{
    RT_ASSERT(room->schema->view == RT_VIEW_ZONES, "declare `view zones` in the schema");
    rt_zone_link link = {rt_cell_of(room->schema, from), rt_cell_of(room->schema, to)};
    for (uint32_t i = 0; i < room->links.count; i++)
        if (rt_same_point(room->links.items[i].from, link.from) &&
            rt_same_point(room->links.items[i].to, link.to))
            return true;
    if (room->links.count == MAX_LINKS)
        return false;
    RT_APPEND(room->links) = link;
    return true;
}

bool rt_sees(const rt_room *room, rt_seat seat, rt_id id)
{
    uint32_t type;
    uint32_t slot;
    const rt_seat_state *state = rt_taken_seat(room, seat);
    if (!state || !rt_split_id(room->schema, id, &type, &slot))
        return false;
    if (!rt_has_views(room->rules, type))
        return room->pools[type].ids[slot] == id;
    const rt_ids *visible = state->visible ? &state->visible[type] : &(rt_ids){0};
    uint32_t low = 0;
    for (uint32_t high = visible->count; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        if (rt_slot_of(room->schema, room->pools[type].type, visible->items[middle]) < slot)
            low = middle + 1;
        else
            high = middle;
    }
    return low < visible->count && visible->items[low] == id;
}

/* With nothing to look from, a seat keeps its last eye. */
static void move_eye(rt_room *room, rt_seat seat)
{
    rt_seat_state *state = &room->seats[seat];
    for (int own = 0; own < 2 && state->eye_kind != RT_EYE_FIXED; own++)
        for (uint32_t type = 0; type < room->schema->entities.count; type++) {
            if (!room->pools[type].type->dimensions)
                continue;
            const void *entity =
                own ? rt_last_owned(room, type, seat) : rt_get(room, type, state->followed);
            if (entity) {
                state->eye = rt_position(room->pools[type].type, entity);
                state->eye_kind = RT_EYE_FOLLOWS;
                return;
            }
        }
}

static void find_candidates(rt_room *room, const rt_pool *pool, rt_seat seat)
{
    rt_view_scratch *scratch = room->view_scratch;
    const rt_seat_state *state = &room->seats[seat];
    bool has_eye = state->eye_kind != RT_EYE_NONE;
    if (!pool->type->dimensions || (!has_eye && (uint32_t)seat >= room->schema->max_seats)) {
        RT_EACH_BIT(slot, pool->alive, pool->words)
            rt_sight(&scratch->found, slot, true);
    } else if (has_eye && room->schema->view == RT_VIEW_RADIUS) {
        rt_grid_find_near(&scratch->grid, state->eye, &scratch->found);
    } else if (has_eye) {
        rt_point zone = rt_cell_of(room->schema, state->eye);
        rt_grid_find_in_zones(&scratch->grid, zone, 1, &scratch->found);
        for (uint32_t i = 0; i < room->links.count; i++)
            if (rt_same_point(room->links.items[i].from, zone))
                rt_grid_find_in_zones(&scratch->grid, room->links.items[i].to, 0, &scratch->found);
    }
    for (uint32_t slot = scratch->first_owned[seat]; slot != end_of_chain;
         slot = scratch->next_owned[slot])
        rt_sight(&scratch->found, slot, true);
}

static void note_crossing(rt_room *room, crossing crossed)
{
    const rt_entity_rules *rules = &room->rules->entities[crossed.type];
    if (crossed.enters ? rules->enter : rules->exit)
        RT_APPEND(room->view_scratch->crossings) = crossed;
}

static int ascending(const void *a, const void *b)
{
    uint32_t left = *(const uint32_t *)a;
    uint32_t right = *(const uint32_t *)b;
    return (left > right) - (left < right);
}

static bool passes_fog(rt_room *room, uint32_t type, rt_seat seat, uint32_t slot)
{
    const rt_entity *entity = rt_pool_item(&room->pools[type], slot);
    room->rules->watch->callback = RT_ENTITY_CALLBACK(type, sees);
    return entity->owner == seat || room->rules->entities[type].sees(room, seat, entity);
}

/* Leaves the arrivals that the seat may see, in order, and then `end_of_chain`. */
static void sift_arrivals(rt_room *room, uint32_t type, rt_seat seat)
{
    rt_sighting *found = &room->view_scratch->found;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < found->arrivals.count; i++) {
        uint32_t slot = found->arrivals.items[i];
        found->marks[slot] = RT_UNSEEN;
        if (!room->rules->entities[type].sees || passes_fog(room, type, seat, slot))
            found->arrivals.items[kept++] = slot;
    }
    if (kept > 1)
        qsort(found->arrivals.items, kept, sizeof(uint32_t), ascending);
    found->arrivals.count = kept;
    RT_APPEND(found->arrivals) = end_of_chain;
}

static void replace_view(rt_room *room, uint32_t type, rt_seat seat)
{
    rt_view_scratch *scratch = room->view_scratch;
    const rt_id *ids = room->pools[type].ids;
    const rt_entity_rules rules = room->rules->entities[type];
    const rt_ids old = room->seats[seat].visible[type];
    uint32_t mask = (1U << room->schema->slot_bits) - 1;
    uint32_t first_slot = room->pools[type].type->first_slot;
    uint8_t *marks = scratch->found.marks;
    for (uint32_t i = 0; i < old.count; i++) {
        uint32_t slot = (old.items[i] & mask) - first_slot;
        marks[slot] = ids[slot] == old.items[i] ? RT_WAS_SEEN : RT_UNSEEN;
    }
    scratch->found.arrivals.count = 0;
    find_candidates(room, &room->pools[type], seat);
    sift_arrivals(room, type, seat);

    const uint32_t *arrival = scratch->found.arrivals.items;
    rt_ids fresh = scratch->fresh;
    fresh.count = 0;
    for (uint32_t i = 0; i <= old.count; i++) {
        uint32_t slot = i < old.count ? (old.items[i] & mask) - first_slot : end_of_chain;
        for (; *arrival < slot; arrival++) {
            RT_APPEND(fresh) = ids[*arrival];
            note_crossing(room, (crossing){type, true, seat, ids[*arrival]});
        }
        if (i == old.count)
            break;
        if (marks[slot] == RT_IS_SEEN && (!rules.sees || passes_fog(room, type, seat, slot)))
            RT_APPEND(fresh) = old.items[i];
        else
            note_crossing(room, (crossing){type, false, seat, old.items[i]});
        marks[slot] = RT_UNSEEN;
    }
    room->seats[seat].visible[type] = fresh;
    scratch->fresh = old;
}

static void sort_pool(rt_room *room, const rt_pool *pool)
{
    rt_view_scratch *scratch = room->view_scratch;
    uint32_t seats = rt_all_seats(room->schema);
    memset(scratch->first_owned, 0xff, seats * sizeof *scratch->first_owned);
    RT_EACH_BIT(slot, pool->alive, pool->words) {
        uint32_t owner = (uint32_t)rt_pool_item(pool, slot)->owner;
        if (owner < seats) {
            scratch->next_owned[slot] = scratch->first_owned[owner];
            scratch->first_owned[owner] = slot;
        }
    }
    if (pool->type->dimensions)
        rt_grid_fill(&scratch->grid, room->schema, pool);
}

static void update_type(rt_room *room, uint32_t type)
{
    rt_zone_watch *watch = room->view_scratch->watches.items[type];
    bool is_sorted = false;
    if (watch)
        rt_zone_watch_look(watch);
    for (rt_seat seat = 0; seat < (rt_seat)rt_all_seats(room->schema); seat++) {
        if (room->seats[seat].occupant == RT_NOBODY ||
            (watch && !rt_zone_watch_suspects(watch, seat)))
            continue;
        if (!is_sorted)
            sort_pool(room, &room->pools[type]);
        is_sorted = true;
        const rt_ids *next =
            seat + 1 < (rt_seat)rt_all_seats(room->schema) ? room->seats[seat + 1].visible : NULL;
        if (next)
            rt_prefetch(next[type].items,
                        RT_MIN(next[type].count, MOST_PREFETCHED) * sizeof(rt_id));
        replace_view(room, type, seat);
    }
}

static void start_views(rt_room *room, rt_seat seat)
{
    room->seats[seat].visible = RT_NEW(rt_ids, room->schema->entities.count);
    for (uint32_t type = 0; type < room->schema->entities.count; type++)
        if (room->view_scratch->watches.items[type])
            rt_zone_watch_forget(room->view_scratch->watches.items[type], seat);
}

/* Rules that a room was carried to may have given up a type's views. */
static bool note_views(rt_room *room, uint32_t type)
{
    bool has_views = rt_has_views(room->rules, type);
    if (room->pools[type].has_views && !has_views)
        for (uint32_t seat = 0; seat < rt_all_seats(room->schema); seat++)
            if (room->seats[seat].visible)
                room->seats[seat].visible[type].count = 0;
    room->pools[type].has_views = has_views;
    return has_views;
}

bool rt_update_views(rt_room *room)
{
    const rt_schema *schema = room->schema;
    bool any = false;
    for (uint32_t type = 0; type < schema->entities.count; type++)
        any |= note_views(room, type);
    if (!any)
        return false;
    if (!room->view_scratch)
        room->view_scratch = create_scratch(room);
    for (uint32_t type = 0; type < schema->entities.count; type++)
        if (schema->entities.items[type].dimensions)
            rt_refresh_owned(room, type);
    for (rt_seat seat = 0; seat < (rt_seat)rt_all_seats(schema); seat++) {
        if (room->seats[seat].occupant == RT_NOBODY)
            continue;
        if (!room->seats[seat].visible)
            start_views(room, seat);
        move_eye(room, seat);
    }

    rt_view_scratch *scratch = room->view_scratch;
    scratch->crossings.count = 0;
    for (uint32_t type = 0; type < schema->entities.count; type++)
        if (rt_has_views(room->rules, type))
            update_type(room, type);
    for (uint32_t i = 0; i < scratch->crossings.count; i++) {
        const crossing *crossed = &scratch->crossings.items[i];
        const rt_entity_rules *rules = &room->rules->entities[crossed->type];
        if (rt_will_call(room, true, RT_ENTITY_CALLBACK(crossed->type, enter) + !crossed->enters))
            (crossed->enters ? rules->enter : rules->exit)(room, crossed->seat, crossed->id);
    }
    return scratch->crossings.count > 0;
}
