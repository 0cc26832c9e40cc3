/* Choosing which changes wait, when a client's frame cannot hold them all. */
#include "room/grid.h"
#include "sync/snapshot.h"

#include <math.h>

enum {
    CHANGE_HEAD_BITS = 12, /* about */
    /* An urgency is the upper bits of a float that is not negative, and these sort as floats do. */
    DROPPED_BITS = 15,
    INFINITE_URGENCY = 0x7f800000 >> DROPPED_BITS,
};

static float urgency(const rt_snapshot *snapshot, const rt_change *change, rt_seat seat)
{
    const rt_room *room = snapshot->room;
    uint32_t type = snapshot->encoder->shape.layers.items[change->layer].type;
    if (change->kind == RT_CHANGE_REMOVE || type == room->schema->entities.count)
        return INFINITY;
    const rt_known *known = &snapshot->encoder->next[change->layer].items[change->next_index];
    const rt_pool *pool = &room->pools[type];
    const rt_entity *entity = rt_pool_item(pool, rt_slot_of(room->schema, pool->type, known->id));
    float weight = pool->type->priority * (entity->owner == seat ? 64.0F : 1.0F);
    if (pool->type->dimensions && room->seats[seat].eye_kind != RT_EYE_NONE) {
        rt_point place = rt_position(pool->type, entity);
        rt_point eye = room->seats[seat].eye;
        float distance = sqrtf(rt_distance_squared(place, eye));
        weight /= 1 + 8 * fminf(distance / room->schema->view_size[0], 4);
    }
    /* Whatever waits gains, so nothing starves. */
    return weight * (float)(snapshot->tick - known->since + 1);
}

static uint64_t bits_above(const rt_encoder *encoder, int32_t level)
{
    uint64_t bits = 0;
    for (uint32_t i = 0; i < encoder->costs.count; i++)
        bits += (uint32_t)(encoder->costs.items[i] & -(encoder->urgencies.items[i] > level));
    return bits;
}

/* The lowest urgency for which all that is more urgent fits. A dozen passes that vectorise cost
 * less than a sort. */
static int32_t find_level(const rt_encoder *encoder, int32_t low, int32_t high,
                          uint64_t budget_bits)
{
    while (low < high) {
        int32_t middle = low + (high - low) / 2;
        if (bits_above(encoder, middle) <= budget_bits)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

bool rt_keep_to_budget(rt_snapshot *snapshot, rt_seat seat, uint64_t budget_bits)
{
    rt_encoder *encoder = snapshot->encoder;
    rt_change *changes = encoder->changes.items;
    uint32_t count = encoder->changes.count;
    uint64_t bits = 0;
    for (uint32_t i = 0; i < count; i++)
        bits += changes[i].body.bits + CHANGE_HEAD_BITS;
    if (bits <= budget_bits)
        return false;

    encoder->urgencies.count = encoder->costs.count = 0;
    int32_t low = INFINITE_URGENCY;
    int32_t high = -1;
    uint32_t most_urgent = 0;
    for (uint32_t i = 0; i < count; i++) {
        float weight = urgency(snapshot, &changes[i], seat);
        int32_t level;
        memcpy(&level, &weight, sizeof level);
        level >>= DROPPED_BITS;
        RT_APPEND(encoder->urgencies) = level;
        RT_APPEND(encoder->costs) = (int32_t)(changes[i].body.bits + CHANGE_HEAD_BITS);
        low = RT_MIN(low, level);
        if (level > high && level < INFINITE_URGENCY) {
            high = level;
            most_urgent = i;
        }
    }
    if (high < 0)
        return false;
    /* It always goes, however large it is. */
    encoder->urgencies.items[most_urgent] = INFINITE_URGENCY;

    int32_t level = find_level(encoder, low, high, budget_bits);
    bits = bits_above(encoder, level);
    bool deferred = false;
    for (uint32_t i = 0; i < count; i++) {
        int32_t own = encoder->urgencies.items[i];
        bits += own == level ? (uint32_t)encoder->costs.items[i] : 0;
        changes[i].deferred = own < level || (own == level && bits > budget_bits);
        deferred |= changes[i].deferred;
    }
    return deferred;
}
