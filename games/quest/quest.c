/* The world: building it from the map, coming and going, and the tick. */
#include "rules.h"

enum { REGENERATION_TICKS = 101, REGENERATION_PARTS = 25, RETURN_AFTER_LEAVE_MS = 4000 };

bool is_current(rt_room *room)
{
    if (State_of(room)->map_hash == map_of(room)->hash)
        return true;
    rt_close(room, "the world has a new map");
    return false;
}

Hero *living_hero(rt_room *room, rt_seat seat)
{
    Hero *hero = Hero_of(room, seat);
    return is_current(room) && hero->life == Life_alive ? hero : NULL;
}

Tile random_tile(rt_room *room, Area area)
{
    Tile tile = area.at;
    int32_t count = count_free(map_of(room), area, -1, &tile);
    if (count > 0)
        count_free(map_of(room), area, rt_random_int(room, 0, count - 1), &tile);
    return tile;
}

int32_t roll_damage(rt_room *room, int32_t weapon, int32_t armor)
{
    int32_t dealt = weapon * rt_random_int(room, 5, 10);
    int32_t absorbed = armor * rt_random_int(room, 1, 3);
    return dealt > absorbed ? dealt - absorbed : rt_random_int(room, 0, 3);
}

bool take_swing(const rt_room *room, int32_t *due_tick, int32_t period_ms, int32_t early_ms)
{
    if (now(room) + ticks(early_ms) < *due_tick)
        return false;
    *due_tick = rt_max_int(*due_tick, now(room)) + ticks(period_ms);
    return true;
}

void announce_despawn(rt_room *room, rt_id id)
{
    Despawn_send(room, rt_to_viewers(id), &(Despawn){(int32_t)id});
}

static void create(rt_room *room)
{
    const Map *map = map_of(room);
    State_of(room)->map_hash = map->hash;
    for (uint32_t i = 0; i < map->chart.doors.count; i++) {
        const Door *door = &map->chart.doors.items[i];
        rt_link_zones(room, point_of(door->to), point_of(door->at));
    }
    spawn_mobs(room);
    spawn_fixtures(room);
}

static void leave(rt_room *room, rt_seat seat, rt_reason reason)
{
    (void)reason;
    Hero *hero = Hero_of(room, seat);
    save_last_progress(room, hero);
    State_of(room)->population -= hero->life != Life_outside;
    forget_hero(room, hero, RETURN_AFTER_LEAVE_MS);
    announce_despawn(room, hero->id);
}

static void regenerate(rt_room *room)
{
    RT_EACH(Hero, hero, room)
        heal_hero(room, hero, hero->max_hp / REGENERATION_PARTS, true);
    RT_EACH(Mob, mob, room)
        if (mob->hp > 0)
            mob->hp = rt_min_int(mob->hp + mob->max_hp / REGENERATION_PARTS, mob->max_hp);
}

static void tick(rt_room *room)
{
    if (!is_current(room))
        return;
    if (now(room) % REGENERATION_TICKS == 0)
        regenerate(room);
    RT_EACH(Hero, hero, room)
        tend_hero(room, hero);
    RT_EACH(Mob, mob, room)
        tend_mob(room, mob);
}

static void timer(rt_room *room, int32_t tag, uint32_t subject)
{
    if (!is_current(room))
        return;
    Mob *mob = Mob_get(room, subject);
    Thing *thing = Thing_get(room, subject);
    if (mob)
        revive_mob(room, mob);
    else if (thing)
        time_thing(room, tag, thing);
}

static void on_chart(rt_room *room, rt_seat seat, const Chart *request, ChartReply *reply)
{
    (void)seat, (void)request;
    *reply = map_of(room)->chart;
}

RT_GAME(.parse_asset = parse_map, .create = create, .join = seat_hero, .leave = leave, .tick = tick,
        .timer = timer, .answer = take_progress, .on_Chart = on_chart, .on_Enter = on_enter,
        .on_Move = on_move, .on_Attack = on_attack, .on_Take = on_take, .on_Chat = on_chat,
        .on_Hello = on_hello, .on_LootMove = on_loot_move, .on_Aggro = on_aggro, .on_Hit = on_hit,
        .on_Hurt = on_hurt, .on_Loot = on_loot, .on_Teleport = on_teleport, .on_Zone = on_zone,
        .on_Open = on_open, .on_Check = on_check)
