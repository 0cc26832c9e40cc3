/* What a foreign client says has happened. It walks and fights by itself, so the server's hero may
 * be a screen away from the client's. A report from that near is believed if the hero could have
 * walked there, and the steps come out of those that it has saved by standing still. */
#include "rules.h"

static Hero *reporter(rt_room *room, rt_seat seat)
{
    Hero *hero = living_hero(room, seat);
    return hero && hero->reports ? hero : NULL;
}

static bool is_on_screen(const Hero *hero, Tile tile)
{
    return is_within(hero->at, tile, SCREEN_WIDTH, SCREEN_HEIGHT) ||
           is_within(hero->goal, tile, SCREEN_WIDTH, SCREEN_HEIGHT);
}

static Way way_in_reach(rt_room *room, const Hero *hero, Tile tile, int32_t gap)
{
    if (!is_on_screen(hero, tile) || steps_between(hero->at, tile) - gap > hero->credit)
        return (Way){-1, tile};
    Way way = find_way(map_of(room), hero->at, tile, gap, LONG_SEARCH, NULL);
    return way.steps <= hero->credit ? way : (Way){-1, tile};
}

static bool catch_up(rt_room *room, Hero *hero, Tile tile, int32_t gap)
{
    Way way = way_in_reach(room, hero, tile, gap);
    if (way.steps < 0)
        return false;
    hero->credit -= way.steps;
    stand_at(hero, way.end);
    return true;
}

void on_hello(rt_room *room, rt_seat seat, const Hello *hello)
{
    Hero *hero = Hero_of(room, seat);
    if (!is_current(room) || hero->life == Life_alive || hero->saving != Saving_never)
        return;
    hero->reports = true;
    name_hero(hero, hello->name);
    if (Options_of(room)->trust_gear) {
        hero->armor = armor_level(hello->armor) ? hello->armor : hero->armor;
        hero->weapon = weapon_level(hello->weapon) ? hello->weapon : hero->weapon;
    }
    bring_to_life(room, hero);
}

/* The client has put a drop where it saw the mob die, which need not be where the server did. */
void on_loot_move(rt_room *room, rt_seat seat, const LootMove *move)
{
    Hero *hero = reporter(room, seat);
    const Thing *item = present_thing(room, move->item);
    if (hero && item && is_item(item->kind) && send_hero(room, hero, (Tile){move->x, move->y}, 0))
        hero->errand = item->id;
}

void on_aggro(rt_room *room, rt_seat seat, const Aggro *aggro)
{
    Hero *hero = reporter(room, seat);
    Mob *mob = living_mob(room, aggro->mob);
    if (hero && mob && way_in_reach(room, hero, mob->at, 1).steps >= 0)
        provoke(room, mob, hero);
}

void on_hit(rt_room *room, rt_seat seat, const Hit *hit)
{
    Hero *hero = reporter(room, seat);
    Mob *mob = living_mob(room, hit->mob);
    if (!hero || !mob)
        return;
    int32_t next_tick = hero->swing_tick;
    if (take_swing(room, &next_tick, SWING_MS, EARLY_MS) && catch_up(room, hero, mob->at, 1)) {
        hero->swing_tick = next_tick;
        strike_mob(room, hero, mob);
    }
}

void on_hurt(rt_room *room, rt_seat seat, const Hurt *hurt)
{
    Hero *hero = reporter(room, seat);
    Mob *mob = living_mob(room, hurt->mob);
    if (hero && mob && mob->target == hero->id &&
        take_swing(room, &mob->swing_tick, breed_of(mob->kind)->swing_ms, EARLY_MS))
        strike_hero(room, mob, hero);
}

static void take_reported(rt_room *room, rt_seat seat, rt_id id, bool is_chest)
{
    Hero *hero = reporter(room, seat);
    Thing *thing = present_thing(room, id);
    if (hero && thing && (is_chest ? thing->kind == CHEST : is_item(thing->kind)) &&
        catch_up(room, hero, thing->at, gap_to(room, thing))) {
        hero->errand = 0;
        take_thing(room, hero, thing);
    }
}

void on_loot(rt_room *room, rt_seat seat, const Loot *loot)
{
    take_reported(room, seat, loot->item, false);
}

void on_open(rt_room *room, rt_seat seat, const Open *open)
{
    take_reported(room, seat, open->chest, true);
}

void on_teleport(rt_room *room, rt_seat seat, const Teleport *teleport)
{
    Hero *hero = reporter(room, seat);
    const ChartReply *chart = &map_of(room)->chart;
    for (uint32_t i = 0; hero && i < chart->doors.count; i++) {
        const Door *door = &chart->doors.items[i];
        if (door->to.x == teleport->x && door->to.y == teleport->y &&
            catch_up(room, hero, door->at, 0)) {
            pass_door(room, hero, door);
            return;
        }
    }
}

/* The client has reached its screen's edge, which is where a walk ends. */
void on_zone(rt_room *room, rt_seat seat, const Zone *zone)
{
    (void)zone;
    Hero *hero = reporter(room, seat);
    if (!hero)
        return;
    hero->must_look = hero->target || !catch_up(room, hero, hero->goal, 0);
    look_around(room, hero, false);
}

void on_check(rt_room *room, rt_seat seat, const Check *check)
{
    Hero *hero = reporter(room, seat);
    const Checkpoint *checkpoint = checkpoint_by_id(map_of(room), check->checkpoint);
    if (!hero || !checkpoint)
        return;
    Tile corner = checkpoint->at;
    Tile nearest = {
        rt_min_int(rt_max_int(hero->at.x, corner.x), corner.x + checkpoint->width - 1),
        rt_min_int(rt_max_int(hero->at.y, corner.y), corner.y + checkpoint->height - 1)};
    if (!is_free(map_of(room), nearest))
        count_free(map_of(room), area_of(checkpoint), 0, &nearest);
    if (way_in_reach(room, hero, nearest, 0).steps >= 0)
        hero->checkpoint = checkpoint->id;
}
