/* What Quest's files share. */
#ifndef QUEST_RULES_H
#define QUEST_RULES_H

#include "map.h"

#include <stdlib.h>

enum { TICK_MS = 20, STEP_MS = 120, SWING_MS = 800, RESPAWN_MS = 30000 };
enum { ZONE_WIDTH = 28, ZONE_HEIGHT = 12, SCREEN_WIDTH = 30, SCREEN_HEIGHT = 14 };
enum { MOST_STEPS = 128 };
/* A reported swing may come this much early, since a network bunches messages. */
enum { EARLY_MS = 400 };
enum { REVIVE_MOB, RESTORE_THING, BLINK_THING, EXPIRE_THING }; /* timers; the subject is an id */

static const Spot out_of_play = {-128, -128};

static inline const Map *map_of(const rt_room *room)
{
    return rt_asset(room, "map");
}

static inline int32_t now(const rt_room *room)
{
    return (int32_t)rt_tick(room);
}

static inline int32_t ticks(int32_t ms)
{
    return (ms + TICK_MS - 1) / TICK_MS;
}

/* For the counters by which clients notice that something has happened again. */
static inline void count_round(int32_t *counter)
{
    *counter = (*counter + 1) % 16;
}

static inline int32_t steps_between(Tile a, Tile b)
{
    return abs(a.x - b.x) + abs(a.y - b.y);
}

static inline bool is_within(Tile a, Tile b, int32_t across, int32_t down)
{
    return abs(a.x - b.x) <= across && abs(a.y - b.y) <= down;
}

static inline Spot spot_of(Tile tile)
{
    return (Spot){tile.x - 1, tile.y - 1};
}

static inline rt_point point_of(Tile tile)
{
    Spot spot = spot_of(tile);
    return (rt_point){(float)spot.x, (float)spot.y, 0};
}

/* 0 in the same zone, and 1 in neighbouring ones. */
static inline int32_t zones_between(Tile a, Tile b)
{
    return rt_max_int(abs((a.x - 1) / ZONE_WIDTH - (b.x - 1) / ZONE_WIDTH),
                      abs((a.y - 1) / ZONE_HEIGHT - (b.y - 1) / ZONE_HEIGHT));
}

/* ---- quest.c ---- */

/* False, and the room closes, if it was built from another map than today's. */
bool is_current(rt_room *room);
/* NULL unless the seat's hero is alive in a current world. */
Hero *living_hero(rt_room *room, rt_seat seat);
/* The area's corner if none of it is free. */
Tile random_tile(rt_room *room, Area area);
int32_t roll_damage(rt_room *room, int32_t weapon, int32_t armor);
/* Takes a swing whose time has come, or is within `early_ms`, and sets the next one's. */
bool take_swing(const rt_room *room, int32_t *due_tick, int32_t period_ms, int32_t early_ms);
void announce_despawn(rt_room *room, rt_id id);

/* ---- paths.c ---- */

/* How many tiles a search may visit before it gives up. */
enum { SHORT_SEARCH = 1024, LONG_SEARCH = 8192 };

typedef struct Way {
    int32_t steps; /* of a shortest way; -1 if none was found */
    Tile end;
} Way;

/* To within `gap` steps of `to`. A way that is found replaces `route`, if that is not NULL, with up
 * to MOST_STEPS of its start. */
Way find_way(const Map *map, Tile from, Tile to, int32_t gap, int32_t search_tiles, Route *route);
void clear_route(Route *route);
/* The route must have a step left. Gives the facing. */
int32_t take_step(const rt_room *room, Route *route, Tile *at, int32_t step_ms);
int32_t facing_towards(Tile from, Tile to, int32_t otherwise);

static inline bool has_steps(const Route *route)
{
    return route->done < route->steps;
}

/* ---- heroes.c ---- */

void seat_hero(rt_room *room, rt_seat seat);
/* At its checkpoint, with full health. */
void bring_to_life(rt_room *room, Hero *hero);
void wear(Hero *hero, int32_t armor);
/* Moves the hero's view to where it stands, if that is another zone or it is `forced`. */
void look_around(rt_room *room, Hero *hero, bool forced);
/* Forgets its target and its errand. False, with nothing changed, if there is no way. */
bool send_hero(rt_room *room, Hero *hero, Tile to, int32_t gap);
void stand_at(Hero *hero, Tile tile);
/* A hero stands on an item, but beside a chest or what lies on a blocked tile. */
int32_t gap_to(const rt_room *room, const Thing *thing);
void pass_door(rt_room *room, Hero *hero, const Door *door);
void hurt_hero(rt_room *room, Hero *hero, int32_t points);
void heal_hero(rt_room *room, Hero *hero, int32_t points, bool regenerated);
void tend_hero(rt_room *room, Hero *hero);
void on_enter(rt_room *room, rt_seat seat, const Enter *enter);
void on_move(rt_room *room, rt_seat seat, const Move *move);
void on_attack(rt_room *room, rt_seat seat, const Attack *attack);
void on_take(rt_room *room, rt_seat seat, const Take *take);

/* ---- reports.c ---- */

void on_hello(rt_room *room, rt_seat seat, const Hello *hello);
void on_loot_move(rt_room *room, rt_seat seat, const LootMove *move);
void on_aggro(rt_room *room, rt_seat seat, const Aggro *aggro);
void on_hit(rt_room *room, rt_seat seat, const Hit *hit);
void on_hurt(rt_room *room, rt_seat seat, const Hurt *hurt);
void on_loot(rt_room *room, rt_seat seat, const Loot *loot);
void on_teleport(rt_room *room, rt_seat seat, const Teleport *teleport);
void on_zone(rt_room *room, rt_seat seat, const Zone *zone);
void on_open(rt_room *room, rt_seat seat, const Open *open);
void on_check(rt_room *room, rt_seat seat, const Check *check);

/* ---- mobs.c ---- */

void spawn_mobs(rt_room *room);
void revive_mob(rt_room *room, Mob *mob);
Mob *living_mob(rt_room *room, rt_id id);
/* The mob has noticed the hero, if it had not already. */
void provoke(rt_room *room, Mob *mob, const Hero *hero);
void provoke_mobs_near(rt_room *room, const Hero *hero);
/* Those with nobody left to hate go home after `return_ms`. */
void forget_hero(rt_room *room, const Hero *hero, int32_t return_ms);
void strike_mob(rt_room *room, Hero *hero, Mob *mob);
void strike_hero(rt_room *room, Mob *mob, Hero *hero);
void tend_mob(rt_room *room, Mob *mob);

/* ---- things.c ---- */

void spawn_fixtures(rt_room *room);
/* One that vanishes by itself. NULL when the world is full of them. */
Thing *drop_thing(rt_room *room, int32_t kind, Tile at);
/* NULL for one that is gone, or waits to come back. */
Thing *present_thing(rt_room *room, rt_id id);
/* Opens a chest, or picks up an item. */
void take_thing(rt_room *room, Hero *hero, Thing *thing);
/* After a static mob has died or come back there. */
void review_chest_areas(rt_room *room, Tile home);
void time_thing(rt_room *room, int32_t timer, Thing *thing);

/* ---- talk.c ---- */

/* A name with nothing in it leaves the hero's as it is. */
void name_hero(Hero *hero, const char *name);
void on_chat(rt_room *room, rt_seat seat, const Chat *chat);

/* ---- progress.c ---- */

/* The hero comes to life once storage has answered. */
void load_progress(rt_room *room, Hero *hero);
void save_progress(rt_room *room, Hero *hero);
void save_last_progress(rt_room *room, Hero *hero);
void take_progress(rt_room *room, const rt_answer *answer);

#endif
