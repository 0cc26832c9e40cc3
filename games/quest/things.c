/* Items and chests. */
#include "rules.h"

enum { BLINK_AFTER_MS = 10000, BLINK_MS = 4000, FIRE_MS = 15000, FLASK_HP = 40, BURGER_HP = 100 };

static Thing *place_thing(rt_room *room, int32_t kind, Tile at)
{
    Thing *thing = Thing_spawn(room, RT_NO_SEAT);
    if (thing) {
        thing->kind = kind;
        thing->at = at;
        thing->spot = spot_of(at);
    }
    return thing;
}

void spawn_fixtures(rt_room *room)
{
    const Map *map = map_of(room);
    for (int32_t i = 0; i < map->fixture_count; i++) {
        Thing *thing = place_thing(room, map->fixtures[i].kind, map->fixtures[i].at);
        thing->chest = map->fixtures[i].chest;
        thing->lasts = true;
    }
    State *state = State_of(room);
    while (state->cleared.count < (uint32_t)map->chest_area_count)
        state->cleared.items[state->cleared.count++] = false;
}

Thing *drop_thing(rt_room *room, int32_t kind, Tile at)
{
    Thing *thing = place_thing(room, kind, at);
    if (thing)
        rt_after(room, BLINK_AFTER_MS, BLINK_THING, thing->id);
    return thing;
}

Thing *present_thing(rt_room *room, rt_id id)
{
    Thing *thing = Thing_get(room, id);
    return thing && !thing->taken ? thing : NULL;
}

void time_thing(rt_room *room, int32_t timer, Thing *thing)
{
    if (timer == RESTORE_THING) {
        thing->taken = false;
        thing->spot = spot_of(thing->at);
    } else if (timer == BLINK_THING) {
        thing->blinking = true;
        rt_after(room, BLINK_MS, EXPIRE_THING, thing->id);
    } else {
        rt_despawn(room, thing);
    }
}

static void use_item(rt_room *room, Hero *hero, int32_t kind)
{
    if (kind == FLASK || kind == BURGER)
        heal_hero(room, hero, kind == FLASK ? FLASK_HP : BURGER_HP, false);
    if (kind == FIRE_POTION)
        hero->fiery_tick = now(room) + ticks(FIRE_MS);
    if (kind == FIRE_POTION || armor_level(kind)) {
        wear(hero, armor_level(kind) ? kind : hero->armor);
        Refill_send(room, rt_to_seat(hero->owner), &(Refill){hero->max_hp});
    }
    if (weapon_level(kind))
        hero->weapon = kind;
    if (weapon_level(kind) || armor_level(kind))
        save_progress(room, hero);
}

void take_thing(rt_room *room, Hero *hero, Thing *thing)
{
    const Thing taken = *thing;
    announce_despawn(room, thing->id);
    if (thing->lasts) {
        thing->taken = true;
        thing->spot = out_of_play;
        rt_after(room, RESPAWN_MS, RESTORE_THING, thing->id);
    } else {
        rt_despawn(room, thing);
    }
    if (taken.kind != CHEST) {
        use_item(room, hero, taken.kind);
        return;
    }
    const Chest *chest = &map_of(room)->chests[taken.chest];
    drop_thing(room, chest->items[rt_random_int(room, 0, chest->item_count - 1)], taken.at);
}

void review_chest_areas(rt_room *room, Tile home)
{
    const Map *map = map_of(room);
    for (int32_t i = 0; i < map->chest_area_count; i++) {
        const Chest *chest = &map->chests[i];
        if (!is_inside(chest->guarded, home))
            continue;
        int32_t guards = 0;
        int32_t living = 0;
        RT_EACH(Mob, mob, room)
            if (map->lairs[mob->lair].is_static && is_inside(chest->guarded, mob->home)) {
                guards++;
                living += mob->hp > 0;
            }
        uint8_t *cleared = &State_of(room)->cleared.items[i];
        if (living == guards) {
            *cleared = false;
        } else if (living == 0 && !*cleared) {
            *cleared = true;
            Thing *prize = drop_thing(room, CHEST, chest->at);
            if (prize)
                prize->chest = i;
        }
    }
}
