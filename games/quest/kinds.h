/* What there is in the world, by the numbers and the names that maps and clients use. */
#ifndef QUEST_KINDS_H
#define QUEST_KINDS_H

#include <stdbool.h>
#include <stdint.h>

enum { WARRIOR = 1, FIRST_MOB = 2, LAST_MOB = 14 };
enum { FIREFOX = 20, CLOTH, LEATHER, MAIL, PLATE, RED_ARMOR, GOLDEN_ARMOR };
enum { FLASK = 35, BURGER, CHEST, FIRE_POTION, CAKE };
enum { SWORD = 60, STEEL_SWORD, RED_SWORD, GOLDEN_SWORD, MORNING_STAR, AXE, BLUE_SWORD };
enum { MOST_DROPS = 5 };

typedef struct Breed {
    int32_t hp, armor_level, weapon_level;
    int32_t step_ms, swing_ms;
    int32_t aggro_tiles; /* 0 for one that only hits back */
    struct {
        int32_t kind, weight;
    } drops[MOST_DROPS];
} Breed;

/* 0 for an unknown name. Letter case makes no difference. */
int32_t kind_named(const char *name);
const Breed *breed_of(int32_t mob_kind);

/* From 1; 0 for a kind that is no such gear. */
int32_t armor_level(int32_t kind);
int32_t weapon_level(int32_t kind);
bool is_mob(int32_t kind);
bool is_item(int32_t kind);

/* A drop's roll goes from 0 to one less than this: 100, or the sum of the weights if that is more.
 */
int32_t drop_rolls(const Breed *breed);
/* 0 for nothing. */
int32_t drop_for(const Breed *breed, int32_t roll);

#endif
