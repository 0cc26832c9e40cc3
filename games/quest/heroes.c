/* Heroes: their lives, and the orders that the server carries out for them. */
#include "rules.h"

enum { RETURN_MS = 1000, AGGRO_EVERY_MS = 1000 };

static const rt_point nowhere = {MOST_SIDE, -128, 0};

void seat_hero(rt_room *room, rt_seat seat)
{
    Hero *hero = Hero_spawn(room, seat);
    hero->spot = out_of_play;
    hero->credit = MOST_STEPS;
    rt_look_from(room, seat, nowhere);
}

static const Checkpoint *random_start(rt_room *room)
{
    const ChartReply *chart = &map_of(room)->chart;
    const Checkpoint *chosen = NULL;
    int32_t seen = 0;
    for (uint32_t i = 0; i < chart->checkpoints.count; i++)
        if (chart->checkpoints.items[i].starts && rt_random_int(room, 0, seen++) == 0)
            chosen = &chart->checkpoints.items[i];
    return chosen;
}

void wear(Hero *hero, int32_t armor)
{
    hero->armor = armor;
    hero->hp = hero->max_hp = 80 + 30 * (armor_level(armor) - 1);
}

void stand_at(Hero *hero, Tile tile)
{
    hero->at = hero->goal = tile;
    clear_route(&hero->route);
}

void bring_to_life(rt_room *room, Hero *hero)
{
    const Checkpoint *checkpoint = checkpoint_by_id(map_of(room), hero->checkpoint);
    stand_at(hero, random_tile(room, area_of(checkpoint ? checkpoint : random_start(room))));
    State_of(room)->population += hero->life == Life_outside;
    if (hero->name[0] == '\0')
        name_hero(hero, "lorem ipsum");
    hero->life = Life_alive;
    hero->facing = rt_random_int(room, 1, 4);
    wear(hero, hero->armor);
    look_around(room, hero, true);
}

void look_around(rt_room *room, Hero *hero, bool forced)
{
    if (!forced && zones_between(hero->eye, hero->at) == 0)
        return;
    hero->eye = hero->at;
    count_round(&hero->looks);
    rt_look_from(room, hero->owner, point_of(hero->at));
}

static void halt(Hero *hero)
{
    stand_at(hero, hero->at);
    hero->target = hero->errand = 0;
}

bool send_hero(rt_room *room, Hero *hero, Tile to, int32_t gap)
{
    Way way = find_way(map_of(room), hero->at, to, gap, LONG_SEARCH, &hero->route);
    if (way.steps < 0)
        return false;
    hero->goal = way.end;
    hero->target = hero->errand = 0;
    return true;
}

void pass_door(rt_room *room, Hero *hero, const Door *door)
{
    Teleported_send(room, rt_to_viewers(hero->id), &(Teleported){hero->id, door->to.x, door->to.y});
    hero->at = door->to;
    halt(hero);
    forget_hero(room, hero, RETURN_MS);
    look_around(room, hero, true);
}

void hurt_hero(rt_room *room, Hero *hero, int32_t points)
{
    hero->hp -= points;
    Health_send(room, rt_to_seat(hero->owner), &(Health){.hp = hero->hp});
    if (hero->hp > 0)
        return;
    hero->life = Life_dead;
    hero->spot = out_of_play;
    hero->must_look = false;
    halt(hero);
    forget_hero(room, hero, RETURN_MS);
    announce_despawn(room, hero->id);
}

void heal_hero(rt_room *room, Hero *hero, int32_t points, bool regenerated)
{
    if (hero->life != Life_alive || hero->hp == hero->max_hp)
        return;
    hero->hp = rt_min_int(hero->hp + points, hero->max_hp);
    Health_send(room, rt_to_seat(hero->owner), &(Health){hero->hp, {regenerated, {1}}});
}

/* ---- Orders ---- */

void on_enter(rt_room *room, rt_seat seat, const Enter *enter)
{
    Hero *hero = Hero_of(room, seat);
    if (!is_current(room) || hero->life == Life_alive || hero->reports ||
        hero->saving == Saving_loading)
        return;
    name_hero(hero, enter->name);
    if (hero->life == Life_outside)
        load_progress(room, hero);
    else
        bring_to_life(room, hero);
}

void on_move(rt_room *room, rt_seat seat, const Move *move)
{
    Hero *hero = living_hero(room, seat);
    if (hero && send_hero(room, hero, (Tile){move->x, move->y}, 0))
        count_round(&hero->walks);
}

void on_attack(rt_room *room, rt_seat seat, const Attack *attack)
{
    Hero *hero = living_hero(room, seat);
    const Mob *mob = living_mob(room, attack->mob);
    if (hero && mob && rt_sees(room, seat, mob->id) && send_hero(room, hero, mob->at, 1))
        hero->target = mob->id;
}

int32_t gap_to(const rt_room *room, const Thing *thing)
{
    return thing->kind == CHEST || !is_free(map_of(room), thing->at);
}

void on_take(rt_room *room, rt_seat seat, const Take *take)
{
    Hero *hero = living_hero(room, seat);
    const Thing *thing = present_thing(room, take->thing);
    if (hero && !hero->reports && thing && (is_item(thing->kind) || thing->kind == CHEST) &&
        send_hero(room, hero, thing->at, gap_to(room, thing)))
        hero->errand = thing->id;
}

/* ---- Each tick ---- */

static bool is_worth_taking(const Hero *hero, int32_t kind)
{
    return armor_level(kind)    ? armor_level(kind) > armor_level(hero->armor)
           : weapon_level(kind) ? weapon_level(kind) > weapon_level(hero->weapon)
                                : true;
}

static void note_checkpoint(rt_room *room, Hero *hero)
{
    const ChartReply *chart = &map_of(room)->chart;
    for (uint32_t i = 0; i < chart->checkpoints.count; i++) {
        const Checkpoint *checkpoint = &chart->checkpoints.items[i];
        if (!is_inside(area_of(checkpoint), hero->at))
            continue;
        if (hero->checkpoint != checkpoint->id) {
            hero->checkpoint = checkpoint->id;
            save_progress(room, hero);
        }
        return;
    }
}

/* What a reporting client would tell the server after a step, the server notices for the others. */
static void notice_step(rt_room *room, Hero *hero)
{
    look_around(room, hero, false);
    note_checkpoint(room, hero);
    provoke_mobs_near(room, hero);
    if (hero->target || hero->errand || steps_between(hero->at, hero->goal) > 0)
        return;
    const ChartReply *chart = &map_of(room)->chart;
    for (uint32_t i = 0; i < chart->doors.count; i++)
        if (steps_between(chart->doors.items[i].at, hero->at) == 0) {
            pass_door(room, hero, &chart->doors.items[i]);
            return;
        }
}

static void fight(rt_room *room, Hero *hero, Mob *mob)
{
    if (steps_between(hero->at, mob->at) <= 1) {
        stand_at(hero, hero->at);
        hero->facing = facing_towards(hero->at, mob->at, hero->facing);
        if (!hero->reports && take_swing(room, &hero->swing_tick, SWING_MS, 0))
            strike_mob(room, hero, mob);
    } else if (steps_between(hero->goal, mob->at) > 1) {
        if (!send_hero(room, hero, mob->at, 1))
            halt(hero);
        else
            hero->target = mob->id;
    }
}

static void finish_errand(rt_room *room, Hero *hero)
{
    Thing *thing = present_thing(room, hero->errand);
    hero->errand = 0;
    if (thing && is_worth_taking(hero, thing->kind))
        take_thing(room, hero, thing);
}

static void act(rt_room *room, Hero *hero)
{
    Mob *mob = living_mob(room, hero->target);
    if (mob)
        fight(room, hero, mob);
    else if (hero->target)
        halt(hero);
    /* A route holds only the start of a long way. */
    if (!has_steps(&hero->route) && steps_between(hero->at, hero->goal) > 0 &&
        find_way(map_of(room), hero->at, hero->goal, 0, LONG_SEARCH, &hero->route).steps < 0)
        halt(hero);
    if (has_steps(&hero->route)) {
        hero->facing = take_step(room, &hero->route, &hero->at, STEP_MS);
        if (!hero->reports)
            notice_step(room, hero);
        else if (zones_between(hero->eye, hero->at) > 1)
            look_around(room, hero, false);
        return;
    }
    if (hero->errand && !hero->reports)
        finish_errand(room, hero);
    if (hero->must_look)
        look_around(room, hero, false);
    hero->must_look = false;
    int32_t beat = now(room) + hero->owner;
    if (beat % ticks(STEP_MS) == 0)
        hero->credit = rt_min_int(hero->credit + 1, MOST_STEPS);
    if (beat % ticks(AGGRO_EVERY_MS) == 0)
        provoke_mobs_near(room, hero);
}

void tend_hero(rt_room *room, Hero *hero)
{
    if (hero->life != Life_alive)
        return;
    hero->fiery = now(room) < hero->fiery_tick;
    if (now(room) >= hero->route.due_tick)
        act(room, hero);
    hero->spot = spot_of(hero->at);
}
