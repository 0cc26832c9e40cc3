/* Bots hunt: they race for the spot ahead of the nearest bike. Like people they only glance at the
 * road a few times a second, so a trail that is laid just in front of one gets it. */
#include "rules.h"

#include <math.h>

typedef struct Character {
    const char *name;
    int32_t glance_ticks; /* between two looks at the road, at most */
    float hunger;         /* what a way towards its prey is worth; an open road is worth 1 */
} Character;

static const Character characters[Rider_MAX] = {
    {"Vector", 8, 0.9F},  {"Glitch", 12, 1.0F}, {"Photon", 7, 0.5F},  {"Raster", 11, 0.7F},
    {"Cipher", 6, 0.9F},  {"Nibble", 13, 0.4F}, {"Quartz", 9, 0.8F},  {"Dynamo", 10, 1.0F},
    {"Sprite", 12, 0.6F}, {"Kernel", 7, 0.7F},  {"Jitter", 13, 0.9F}, {"Parity", 9, 0.5F},
};

enum {
    OPEN_ROAD_CELLS = 36,
    FORESIGHT_CELLS = 1,
    LEAD_CELLS = 14, /* how far ahead of its prey a bot aims */
    PERSON_APPEAL_CELLS = 25,
    FAIR_START_CELLS = 90,
};

const char *bot_name(rt_seat seat)
{
    return characters[seat].name;
}

/* People are worth a detour, so that the action comes to them, but not as soon as they start. */
static Cell choose_target(rt_room *room, const Bike *hunter)
{
    int32_t middle = Options_of(room)->size / 2;
    Cell target = {middle, middle};
    int32_t least = INT32_MAX;
    RT_EACH(Bike, prey, room) {
        if (prey == hunter || prey->odometer < FAIR_START_CELLS)
            continue;
        Cell ambush = ahead_of(bike_cell(prey), bike_heading(prey), LEAD_CELLS);
        int32_t cells = distance(bike_cell(hunter), ambush) -
                        (rt_is_bot(room, prey->owner) ? 0 : PERSON_APPEAL_CELLS);
        if (cells < least) {
            least = cells;
            target = ambush;
        }
    }
    return target;
}

/* Marks where the other bikes will soon be if they do not turn. */
static void foresee(rt_room *room, Map *map, const Bike *own)
{
    RT_EACH(Bike, bike, room)
        for (int32_t cells = 0; bike != own && cells <= FORESIGHT_CELLS; cells++) {
            Cell cell = ahead_of(bike_cell(bike), bike_heading(bike), cells);
            if (map_at(map, cell) != FREE)
                break;
            map_put(map, cell, bike->owner);
        }
}

/* How wide the way is a little further on: narrow ones tend to be dead ends. */
static float elbow_room(const Map *map, Cell cell, Heading heading, int32_t road_cells)
{
    Cell there = ahead_of(cell, heading, rt_min_int(road_cells, LEAD_CELLS));
    int32_t cells =
        free_run(map, there, turned(heading, LEFT)) + free_run(map, there, turned(heading, RIGHT));
    return fminf((float)cells / OPEN_ROAD_CELLS, 1);
}

/* The worth of leaving `cell` in this heading. Not being shut in counts for most. */
static float judge(Map *map, Cell cell, Heading heading, Cell target, float hunger)
{
    Cell next = ahead_of(cell, heading, 1);
    float space = (float)free_space(map, next) / OPEN_SPACE;
    int32_t road_cells = free_run(map, cell, heading);
    float road = fminf((float)road_cells / OPEN_ROAD_CELLS, 1);
    bool closes_in = distance(next, target) < distance(cell, target);
    return 4 * space + sqrtf(road) + elbow_room(map, cell, heading, road_cells) +
           (closes_in ? hunger * road : 0);
}

void think(rt_room *room, rt_seat seat, Input *input)
{
    Rider *rider = Rider_of(room, seat);
    const Bike *bike = Bike_of(room, seat);
    if (!bike || bike->odometer < 0)
        return;
    if (rider->glance_ticks > 0) {
        rider->glance_ticks--;
        return;
    }

    /* A tap turns the bike in the cell that it enters in this tick. */
    Map map;
    survey(room, &map);
    Heading straight = bike_heading(bike);
    Cell cell = ahead_of(bike_cell(bike), straight, 1);
    if (map_at(&map, cell) == WALL)
        return;
    map_put(&map, cell, seat);
    foresee(room, &map, bike);

    const Character *character = &characters[seat];
    Cell target = choose_target(room, bike);
    Heading chosen = straight;
    float best = judge(&map, cell, straight, target, character->hunger) + 0.25F;
    Side side = LEFT;
    for (Side other = LEFT; other <= RIGHT; other++) {
        float worth = judge(&map, cell, turned(straight, other), target, character->hunger) +
                      rt_random_float(room, 0, 0.27F);
        if (worth > best) {
            best = worth;
            side = other;
            chosen = turned(straight, other);
        }
    }
    if (chosen != straight)
        tap(input, bike, side);

    /* It looks again in time for what it has seen ahead. */
    int32_t ticks = rt_random_int(room, character->glance_ticks / 2, character->glance_ticks);
    int32_t road = free_run(&map, cell, chosen);
    rider->glance_ticks = road > ticks ? ticks : road / 2;
}
