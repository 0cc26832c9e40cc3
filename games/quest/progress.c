/* Keeps a player's name, gear, checkpoint and kills in storage. A hero has one ask at a time, and
 * writes only over the version that it knows, so two tabs do not undo each other's finds. */
#include "rules.h"

enum { READ, WRITE };
static const char key[] = "progress";

static void await(Hero *hero, rt_ask ask, Saving saving)
{
    hero->ask = (int32_t)(ask & INT32_MAX);
    hero->saving = ask ? saving : Saving_idle;
}

static rt_ask read_record(rt_room *room, const Hero *hero)
{
    return RT_READ(room, Progress, rt_player(room, hero->owner), key, READ);
}

static rt_ask write_record(rt_room *room, const Hero *hero, uint64_t version)
{
    Progress progress = {"", hero->armor, hero->weapon, hero->checkpoint, hero->kills};
    RT_SET_TEXT(progress.name, hero->name);
    return RT_WRITE(room, Progress, rt_player(room, hero->owner), key, &progress, version, WRITE);
}

static void enter(rt_room *room, Hero *hero)
{
    if (hero->name[0] == '\0')
        name_hero(hero, rt_seat_name(room, hero->owner));
    bring_to_life(room, hero);
}

void load_progress(rt_room *room, Hero *hero)
{
    await(hero, read_record(room, hero), Saving_loading);
    if (hero->saving != Saving_loading)
        enter(room, hero);
}

void save_progress(rt_room *room, Hero *hero)
{
    if (hero->saving == Saving_idle)
        await(hero, write_record(room, hero, (uint64_t)hero->version), Saving_busy);
    else if (hero->saving == Saving_busy)
        hero->saving = Saving_behind;
}

/* A leaver cannot wait for the write that is under way, so this counts on its success. */
void save_last_progress(rt_room *room, Hero *hero)
{
    if (hero->saving == Saving_behind)
        write_record(room, hero, (uint64_t)hero->version + 1);
}

static void merge(Hero *hero, const Progress *stored)
{
    if (hero->name[0] == '\0')
        name_hero(hero, stored->name);
    if (hero->checkpoint < 0)
        hero->checkpoint = stored->checkpoint;
    if (weapon_level(stored->weapon) > weapon_level(hero->weapon))
        hero->weapon = stored->weapon;
    if (armor_level(stored->armor) > armor_level(hero->armor))
        wear(hero, stored->armor);
    hero->kills = rt_max_int(hero->kills, stored->kills);
}

static void take_answer(rt_room *room, Hero *hero, const rt_answer *answer)
{
    Saving was = hero->saving;
    hero->saving = Saving_idle;
    if (answer->outcome == RT_OUTCOME_CONFLICT) {
        await(hero, read_record(room, hero), Saving_busy);
        return;
    }
    bool failed = answer->outcome == RT_OUTCOME_FAILED;
    if (failed)
        rt_log(room, "a player's progress is not up to date: %s", answer->error);
    else
        hero->version = (int32_t)(answer->version & INT32_MAX);
    if (!failed && answer->tag == READ)
        merge(hero, answer->record);
    if (was == Saving_loading)
        enter(room, hero);
    if (!failed && (answer->tag == READ || was == Saving_behind))
        save_progress(room, hero);
}

void take_progress(rt_room *room, const rt_answer *answer)
{
    RT_EACH(Hero, hero, room)
        if (hero->saving != Saving_never && hero->saving != Saving_idle &&
            hero->ask == (int32_t)(answer->ask & INT32_MAX) && is_current(room))
            take_answer(room, hero, answer);
}
