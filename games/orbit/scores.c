/* Pilots' names, their kills and deaths in this room, and those of their whole career. */
#include "rules.h"

#include <string.h>

enum { MOST_IN_A_CAREER = 1000000000 };

/* A player's two counters in storage, and the tags of their answers. */
enum { KILLS, DEATHS };
static const char *const counters[] = {"kills", "deaths"};

static const char *const call_signs[Ship_MAX] = {
    "Vega", "Rigel", "Altair",  "Mira",   "Deneb",   "Spica",   "Castor", "Pollux",
    "Lyra", "Atlas", "Electra", "Sirius", "Antares", "Capella", "Alcor",  "Maia",
};

Score *score_of(rt_room *room, const Ship *ship)
{
    RT_EACH(Score, score, room)
        if (strcmp(score->name, ship->name) == 0)
            return score;
    return NULL;
}

/* ---- Careers. Storage takes no ask for a bot, so a bot has none. ---- */

static void add_to_career(rt_room *room, const Ship *ship, int32_t counter, int64_t amount)
{
    rt_add_to_counter(room, rt_player(room, ship->owner), counters[counter], amount, counter);
}

void take_career(rt_room *room, const rt_answer *answer)
{
    int32_t total = answer->amount < MOST_IN_A_CAREER ? (int32_t)answer->amount : MOST_IN_A_CAREER;
    RT_EACH(Score, score, room)
        if (answer->outcome == RT_OUTCOME_DONE && strcmp(score->player, answer->player) == 0)
            *(answer->tag == KILLS ? &score->career_kills : &score->career_deaths) = total;
}

void count_kill(rt_room *room, const Ship *killer, const Ship *victim)
{
    score_of(room, killer)->kills++;
    score_of(room, victim)->deaths++;
    /* What a bot does with a dropped pilot's ship is no part of their career. */
    if (!killer->away)
        add_to_career(room, killer, KILLS, 1);
    if (!victim->away)
        add_to_career(room, victim, DEATHS, 1);
}

/* ---- Coming and going ---- */

/* A person who comes back takes up their row again, and nobody else can. */
static bool is_taken(rt_room *room, const Ship *ship)
{
    const Score *score = score_of(room, ship);
    return score && (score->present || strcmp(score->player, rt_player(room, ship->owner)) != 0);
}

static void name_with_number(Ship *ship, const char *name, int number)
{
    rt_text_copy(ship->name, sizeof ship->name - 3, name);
    char *end = ship->name + strlen(ship->name);
    *end++ = ' ';
    if (number >= 10)
        *end++ = (char)('0' + number / 10);
    *end++ = (char)('0' + number % 10);
    *end = '\0';
}

/* There are more rows than ships, so when all are in use some are those of leavers. */
static Score *add_row(rt_room *room)
{
    Score *weakest = NULL;
    RT_EACH(Score, score, room)
        if (!score->present && (!weakest || score->kills < weakest->kills))
            weakest = score;
    if (rt_count(room, Score_TYPE) == Score_MAX)
        rt_despawn(room, weakest);
    return Score_spawn(room, RT_NO_SEAT);
}

void enlist(rt_room *room, Ship *ship)
{
    const char *name = rt_seat_name(room, ship->owner);
    if (name[0] == '\0')
        name = rt_is_bot(room, ship->owner) ? call_signs[ship->owner] : "Pilot";
    RT_SET_TEXT(ship->name, name);
    for (int number = 2; is_taken(room, ship); number++)
        name_with_number(ship, name, number);

    Score *score = score_of(room, ship) ? score_of(room, ship) : add_row(room);
    RT_SET_TEXT(score->name, ship->name);
    RT_SET_TEXT(score->player, rt_player(room, ship->owner));
    score->present = true;
    add_to_career(room, ship, KILLS, 0);
    add_to_career(room, ship, DEATHS, 0);
}

void discharge(rt_room *room, const Ship *ship)
{
    Score *score = score_of(room, ship);
    score->present = false;
    if (rt_is_bot(room, ship->owner) || score->kills + score->deaths == 0)
        rt_despawn(room, score);
}
