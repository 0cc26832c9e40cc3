#include "room/zone_watch.h"

#include "room/grid.h"

#include <stdlib.h>

/* Beyond this, finding a seat's view anew is quicker than holding each move against it. */
enum { MOST_MOVES = 48 };

/* All of an entity that decides who sees it. An id of 0 is an empty slot. */
typedef struct presence {
    rt_id id;
    rt_seat owner;
    rt_point zone;
} presence;

/* So that what stands still costs no division. */
typedef uint32_t position_bits[3];

typedef struct move {
    presence from, to;
} move;

typedef struct outlook {
    rt_point zone;
    bool is_known, has_links;
} outlook;

struct rt_zone_watch {
    const rt_room *room;
    const rt_pool *pool;
    presence *slots;
    position_bits *positions;
    uint64_t *filled;  /* a bit for each slot that has an id */
    outlook *outlooks; /* by seat */
    uint32_t link_count;
    uint32_t move_count; /* of which the first MOST_MOVES are kept */
    move moves[MOST_MOVES];
};

rt_zone_watch *rt_zone_watch_create(const rt_room *room, uint32_t type)
{
    rt_zone_watch *watch = RT_NEW(rt_zone_watch, 1);
    watch->room = room;
    watch->pool = &room->pools[type];
    watch->slots = RT_NEW(presence, watch->pool->type->max);
    watch->positions = RT_NEW(position_bits, watch->pool->type->max);
    watch->filled = RT_NEW(uint64_t, watch->pool->words);
    watch->outlooks = RT_NEW(outlook, rt_all_seats(room->schema));
    return watch;
}

void rt_zone_watch_destroy(rt_zone_watch *watch)
{
    if (!watch)
        return;
    free(watch->slots);
    free(watch->positions);
    free(watch->filled);
    free(watch->outlooks);
    free(watch);
}

/* Copies the position, and says whether it differs from the one before. */
static bool follow_position(const rt_entity_type *type, const void *entity, position_bits position)
{
    uint32_t differences = 0;
    for (uint32_t i = 0; i < type->dimensions; i++) {
        uint32_t bits;
        memcpy(&bits, rt_at(entity, type->position[i]->offset), sizeof bits);
        differences |= bits ^ position[i];
        position[i] = bits;
    }
    return differences;
}

static bool changes_hands(const move *made)
{
    return made->from.id != made->to.id || made->from.owner != made->to.owner;
}

static void note_presence(rt_zone_watch *watch, presence *known, presence now)
{
    move made = {*known, now};
    if (!changes_hands(&made) && rt_same_point(known->zone, now.zone))
        return;
    *known = now;
    if (watch->move_count < MOST_MOVES)
        watch->moves[watch->move_count] = made;
    watch->move_count++;
}

void rt_zone_watch_look(rt_zone_watch *watch)
{
    const rt_pool *pool = watch->pool;
    if (watch->link_count != watch->room->links.count)
        memset(watch->outlooks, 0, rt_all_seats(watch->room->schema) * sizeof(outlook));
    watch->link_count = watch->room->links.count;
    watch->move_count = 0;
    for (uint32_t word = 0; word < pool->words; word++)
        watch->filled[word] |= pool->alive[word];
    RT_EACH_BIT(slot, watch->filled, pool->words) {
        presence *known = &watch->slots[slot];
        const rt_entity *entity = rt_pool_item(pool, slot);
        if (!rt_bit(pool->alive, slot))
            note_presence(watch, known, (presence){.owner = RT_NO_SEAT});
        else if (follow_position(pool->type, entity, watch->positions[slot]) ||
                 known->id != pool->ids[slot] || known->owner != entity->owner)
            note_presence(
                watch, known,
                (presence){pool->ids[slot], entity->owner,
                           rt_cell_of(watch->room->schema, rt_position(pool->type, entity))});
    }
    memcpy(watch->filled, pool->alive, pool->words * sizeof *watch->filled);
}

/* Whether anything has come into these zones, or has left them. */
static bool has_traffic(const rt_zone_watch *watch, rt_point zone, int reach)
{
    zone.z = watch->pool->type->dimensions == 3 ? zone.z : 0;
    for (const move *made = watch->moves; made < watch->moves + watch->move_count; made++) {
        rt_id before = rt_zone_is_within(made->from.zone, zone, reach) ? made->from.id : 0;
        rt_id now = rt_zone_is_within(made->to.zone, zone, reach) ? made->to.id : 0;
        if (before != now)
            return true;
    }
    return false;
}

static bool has_linked_traffic(const rt_zone_watch *watch, rt_point zone)
{
    const rt_zone_link *links = watch->room->links.items;
    for (uint32_t i = 0; i < watch->link_count; i++)
        if (rt_same_point(links[i].from, zone) && has_traffic(watch, links[i].to, 0))
            return true;
    return false;
}

static bool has_gained_or_lost(const rt_zone_watch *watch, rt_seat seat)
{
    for (const move *made = watch->moves; made < watch->moves + watch->move_count; made++)
        if ((made->from.owner == seat || made->to.owner == seat) && changes_hands(made))
            return true;
    return false;
}

static outlook find_outlook(const rt_zone_watch *watch, rt_point zone)
{
    outlook found = {zone, .is_known = true};
    for (uint32_t i = 0; i < watch->link_count; i++)
        found.has_links |= rt_same_point(watch->room->links.items[i].from, zone);
    return found;
}

bool rt_zone_watch_suspects(rt_zone_watch *watch, rt_seat seat)
{
    const rt_seat_state *state = &watch->room->seats[seat];
    outlook *known = &watch->outlooks[seat];
    if (state->eye_kind == RT_EYE_NONE) {
        known->is_known = false;
        return true;
    }
    rt_point zone = rt_cell_of(watch->room->schema, state->eye);
    if (!known->is_known || !rt_same_point(known->zone, zone)) {
        *known = find_outlook(watch, zone);
        return true;
    }
    return watch->move_count > MOST_MOVES ||
           (watch->move_count > 0 &&
            (has_traffic(watch, zone, 1) || has_gained_or_lost(watch, seat) ||
             (known->has_links && has_linked_traffic(watch, zone))));
}

void rt_zone_watch_forget(rt_zone_watch *watch, rt_seat seat)
{
    watch->outlooks[seat].is_known = false;
}
