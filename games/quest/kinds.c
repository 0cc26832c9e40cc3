#include "kinds.h"

#include <strings.h>

/* clang-format off */
static const char *const names[BLUE_SWORD + 1] = {
    [FIRST_MOB] = "rat", "skeleton", "goblin", "ogre", "spectre", "crab", "bat", "wizard", "eye",
        "snake", "skeleton2", "boss", "deathknight",
    [CLOTH] = "clotharmor", "leatherarmor", "mailarmor", "platearmor", "redarmor", "goldenarmor",
    [FLASK] = "flask", "burger", "chest", "firepotion", "cake",
        "guard", "king", "octocat", "villagegirl", "villager", "priest", "scientist", "agent", "rick",
        "nyan", "sorcerer", "beachnpc", "forestnpc", "desertnpc", "lavanpc", "coder",
    [SWORD] = "sword1", "sword2", "redsword", "goldensword", "morningstar", "axe", "bluesword",
};

/* In the order of the names. */
static const Breed breeds[LAST_MOB - FIRST_MOB + 1] = {
    { 25, 1, 1, 350,  800, 0, {{FLASK, 40}, {BURGER, 10}, {FIRE_POTION, 5}}},
    {110, 2, 2, 350, 1300, 1, {{FLASK, 40}, {MAIL, 10}, {AXE, 20}, {FIRE_POTION, 5}}},
    { 90, 2, 1, 150,  700, 1, {{FLASK, 50}, {LEATHER, 20}, {AXE, 10}, {FIRE_POTION, 5}}},
    {200, 3, 2, 300,  800, 1, {{BURGER, 10}, {FLASK, 50}, {PLATE, 20}, {MORNING_STAR, 20},
                               {FIRE_POTION, 5}}},
    {250, 2, 4, 150,  900, 1, {{FLASK, 30}, {RED_ARMOR, 40}, {RED_SWORD, 30}, {FIRE_POTION, 5}}},
    { 60, 2, 1, 200,  800, 1, {{FLASK, 50}, {AXE, 20}, {LEATHER, 10}, {FIRE_POTION, 5}}},
    { 80, 2, 1, 120,  800, 0, {{FLASK, 50}, {AXE, 10}, {FIRE_POTION, 5}}},
    {100, 2, 6, 200,  800, 1, {{FLASK, 50}, {PLATE, 20}, {FIRE_POTION, 5}}},
    {200, 3, 3, 200,  800, 1, {{FLASK, 50}, {RED_ARMOR, 20}, {RED_SWORD, 10}, {FIRE_POTION, 5}}},
    {150, 3, 2, 200,  800, 1, {{FLASK, 50}, {MAIL, 10}, {MORNING_STAR, 10}, {FIRE_POTION, 5}}},
    {200, 3, 3, 200, 1300, 1, {{FLASK, 60}, {PLATE, 15}, {BLUE_SWORD, 15}, {FIRE_POTION, 5}}},
    {700, 6, 7, 300, 2000, 3, {{GOLDEN_SWORD, 100}}},
    {250, 3, 3, 220,  800, 3, {{BURGER, 95}, {FIRE_POTION, 5}}},
};
/* clang-format on */

int32_t kind_named(const char *name)
{
    for (int32_t kind = 0; kind <= BLUE_SWORD; kind++)
        if (names[kind] && strcasecmp(names[kind], name) == 0)
            return kind;
    return 0;
}

const Breed *breed_of(int32_t mob_kind)
{
    return &breeds[mob_kind - FIRST_MOB];
}

int32_t armor_level(int32_t kind)
{
    return kind >= CLOTH && kind <= GOLDEN_ARMOR ? kind - CLOTH + 1 : 0;
}

int32_t weapon_level(int32_t kind)
{
    static const int32_t levels[] = {1, 2, 6, 7, 4, 3, 5};
    return kind >= SWORD && kind <= BLUE_SWORD ? levels[kind - SWORD] : 0;
}

bool is_mob(int32_t kind)
{
    return kind >= FIRST_MOB && kind <= LAST_MOB;
}

bool is_item(int32_t kind)
{
    return armor_level(kind) || weapon_level(kind) ||
           (kind >= FLASK && kind <= CAKE && kind != CHEST);
}

int32_t drop_rolls(const Breed *breed)
{
    int32_t sum = 0;
    for (int i = 0; i < MOST_DROPS; i++)
        sum += breed->drops[i].weight;
    return sum > 100 ? sum : 100;
}

int32_t drop_for(const Breed *breed, int32_t roll)
{
    for (int i = 0; i < MOST_DROPS; i++) {
        roll -= breed->drops[i].weight;
        if (roll < 0)
            return breed->drops[i].kind;
    }
    return 0;
}
