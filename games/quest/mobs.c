/* Mobs: whom they hate, the chase, and the blows given and taken. */
#include "rules.h"

enum { PROVOKED_HATE = 5, MOST_HATE = 1000000, MOST_KILLS = 1000000000, LEASH_TILES = 50 };
/* How long a mob's swing waits for a foreign client to report it, and one that is stuck rests. */
enum { REPORT_MS = 1000, RETRY_MS = 500 };

static void settle(rt_room *room, Mob *mob)
{
    mob->at = mob->goal = random_tile(room, map_of(room)->lairs[mob->lair].area);
    mob->home = mob->at;
    mob->spot = spot_of(mob->at);
    mob->hp = mob->max_hp;
    mob->facing = rt_random_int(room, 1, 4);
}

void spawn_mobs(rt_room *room)
{
    const Map *map = map_of(room);
    for (int32_t lair = 0; lair < map->lair_count; lair++) {
        Mob *mob = Mob_spawn(room, RT_NO_SEAT);
        mob->lair = lair;
        mob->kind = map->lairs[lair].kind;
        mob->max_hp = breed_of(mob->kind)->hp;
        settle(room, mob);
    }
}

void revive_mob(rt_room *room, Mob *mob)
{
    settle(room, mob);
    review_chest_areas(room, mob->home);
}

Mob *living_mob(rt_room *room, rt_id id)
{
    Mob *mob = id ? Mob_get(room, id) : NULL;
    return mob && mob->hp > 0 ? mob : NULL;
}

/* ---- Hate ---- */

static Grudge *grudge_against(Mob *mob, rt_id hero)
{
    for (uint32_t i = 0; i < mob->grudges.count; i++)
        if (mob->grudges.items[i].hero == hero)
            return &mob->grudges.items[i];
    return NULL;
}

static void drop_grudge(Mob *mob, Grudge *grudge)
{
    const Grudge *last = &mob->grudges.items[--mob->grudges.count];
    for (; grudge < last; grudge++)
        grudge[0] = grudge[1];
}

static void choose_target(Mob *mob)
{
    Grudge worst = {0, 0};
    for (uint32_t i = 0; i < mob->grudges.count; i++)
        if (mob->grudges.items[i].hate >= worst.hate)
            worst = mob->grudges.items[i];
    if (mob->target != worst.hero) {
        mob->target = worst.hero;
        mob->goal = mob->at;
        clear_route(&mob->route);
    }
}

/* A full list gives up its least hated. */
static void add_hate(rt_room *room, Mob *mob, const Hero *hero, int32_t hate)
{
    if (!grudge_against(mob, hero->id) && !RT_PUSH(mob->grudges, (Grudge){hero->id, 0})) {
        Grudge *least = mob->grudges.items;
        for (uint32_t i = 1; i < mob->grudges.count; i++)
            least = mob->grudges.items[i].hate < least->hate ? &mob->grudges.items[i] : least;
        drop_grudge(mob, least);
        mob->grudges.items[mob->grudges.count++] = (Grudge){hero->id, 0};
    }
    Grudge *grudge = grudge_against(mob, hero->id);
    grudge->hate = rt_min_int(grudge->hate + hate, MOST_HATE);
    mob->return_tick = 0;
    rt_id before = mob->target;
    choose_target(mob);
    if (mob->target != before)
        mob->swing_tick = rt_max_int(mob->swing_tick, now(room));
}

void provoke(rt_room *room, Mob *mob, const Hero *hero)
{
    if (!grudge_against(mob, hero->id))
        add_hate(room, mob, hero, PROVOKED_HATE);
}

static bool is_on_leash(const Mob *mob, const Hero *hero)
{
    return is_within(hero->at, mob->home, LEASH_TILES, LEASH_TILES);
}

void provoke_mobs_near(rt_room *room, const Hero *hero)
{
    RT_EACH(Mob, mob, room) {
        int32_t tiles = breed_of(mob->kind)->aggro_tiles;
        if (is_within(mob->at, hero->at, tiles, tiles) && tiles > 0 && mob->hp > 0 &&
            !mob->target && is_on_leash(mob, hero))
            provoke(room, mob, hero);
    }
}

void forget_hero(rt_room *room, const Hero *hero, int32_t return_ms)
{
    RT_EACH(Mob, mob, room) {
        Grudge *grudge = grudge_against(mob, hero->id);
        if (!grudge)
            continue;
        drop_grudge(mob, grudge);
        choose_target(mob);
        if (!mob->target)
            mob->return_tick = now(room) + ticks(return_ms);
    }
}

static void forget_everyone(Mob *mob)
{
    mob->grudges.count = 0;
    mob->target = 0;
    mob->return_tick = 0;
    clear_route(&mob->route);
}

/* ---- Blows ---- */

static void leave_drop(rt_room *room, const Mob *mob)
{
    const Breed *breed = breed_of(mob->kind);
    int32_t kind = drop_for(breed, rt_random_int(room, 0, drop_rolls(breed) - 1));
    const Thing *item = kind ? drop_thing(room, kind, mob->at) : NULL;
    if (!item)
        return;
    Drop drop = {.mob = mob->id, .item = item->id, .kind = kind};
    for (uint32_t i = 0; i < mob->grudges.count; i++)
        drop.hated.ids.items[drop.hated.ids.count++] = mob->grudges.items[i].hero;
    Drop_send(room, rt_to_viewers(mob->id), &drop);
}

void strike_mob(rt_room *room, Hero *hero, Mob *mob)
{
    count_round(&hero->swings);
    int32_t points =
        roll_damage(room, weapon_level(hero->weapon), breed_of(mob->kind)->armor_level);
    if (points == 0)
        return;
    mob->hp = rt_max_int(mob->hp - points, 0);
    add_hate(room, mob, hero, points);
    Damage_send(room, rt_to_seat(hero->owner), &(Damage){mob->id, points});
    if (mob->hp > 0)
        return;
    Kill_send(room, rt_to_seat(hero->owner), &(Kill){mob->kind});
    announce_despawn(room, mob->id);
    leave_drop(room, mob);
    forget_everyone(mob);
    mob->spot = out_of_play;
    rt_after(room, RESPAWN_MS, REVIVE_MOB, mob->id);
    review_chest_areas(room, mob->home);
    hero->kills = rt_min_int(hero->kills + 1, MOST_KILLS);
    save_progress(room, hero);
}

void strike_hero(rt_room *room, Mob *mob, Hero *hero)
{
    count_round(&mob->swings);
    if (now(room) >= hero->fiery_tick)
        hurt_hero(room, hero,
                  roll_damage(room, breed_of(mob->kind)->weapon_level, armor_level(hero->armor)));
}

/* ---- Each tick ---- */

static void go_home(Mob *mob)
{
    forget_everyone(mob);
    mob->goal = mob->home;
    count_round(&mob->walks);
}

static void walk(rt_room *room, Mob *mob)
{
    mob->facing = take_step(room, &mob->route, &mob->at, breed_of(mob->kind)->step_ms);
}

static void walk_home(rt_room *room, Mob *mob)
{
    if (has_steps(&mob->route) ||
        find_way(map_of(room), mob->at, mob->goal, 0, LONG_SEARCH, &mob->route).steps >= 0)
        walk(room, mob);
    else
        mob->at = mob->goal;
}

static void chase(rt_room *room, Mob *mob, const Hero *hero)
{
    if (!has_steps(&mob->route) || steps_between(mob->goal, hero->at) > 1) {
        Way way = find_way(map_of(room), mob->at, hero->at, 1, SHORT_SEARCH, &mob->route);
        if (way.steps < 0) {
            mob->route.due_tick = now(room) + ticks(RETRY_MS);
            return;
        }
        mob->goal = way.end;
    }
    walk(room, mob);
}

/* A swing that the client has not reported in time is dealt as of when it was due. */
static void swing(rt_room *room, Mob *mob, Hero *hero)
{
    int32_t wait = hero->reports ? ticks(REPORT_MS) : 0;
    mob->facing = facing_towards(mob->at, hero->at, mob->facing);
    if (now(room) < mob->swing_tick + wait)
        return;
    mob->swing_tick = now(room) - wait + ticks(breed_of(mob->kind)->swing_ms);
    strike_hero(room, mob, hero);
}

static void hunt(rt_room *room, Mob *mob, Hero *hero)
{
    if (!is_on_leash(mob, hero)) {
        go_home(mob);
    } else if (steps_between(mob->at, hero->at) <= 1) {
        swing(room, mob, hero);
    } else {
        mob->swing_tick = rt_max_int(mob->swing_tick, now(room));
        if (now(room) >= mob->route.due_tick)
            chase(room, mob, hero);
    }
}

void tend_mob(rt_room *room, Mob *mob)
{
    if (mob->hp == 0)
        return;
    Hero *hero = mob->target ? Hero_get(room, mob->target) : NULL;
    if (hero)
        hunt(room, mob, hero);
    else if (mob->return_tick && now(room) >= mob->return_tick)
        go_home(mob);
    else if (steps_between(mob->at, mob->goal) > 0 && now(room) >= mob->route.due_tick)
        walk_home(room, mob);
    mob->spot = spot_of(mob->at);
}
