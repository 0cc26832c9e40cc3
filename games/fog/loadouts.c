/* What characters, add-ons, perks and offerings there are for each side, and their numbers. A perk
 * without a trait is asked for by name where it acts. */
#include "rules.h"

enum { EITHER = -1 };

typedef struct Effect {
    int32_t team;
    Trait trait;
    int32_t percent;
} Effect;

static const Effect characters[Character_COUNT] = {
    [Character_tinker] = {SURVIVORS, REPAIRING, 8},
    [Character_orderly] = {SURVIVORS, HEALING, 40},
    [Character_courier] = {SURVIVORS, VAULTING, 25},
    [Character_birder] = {SURVIVORS, SNEAKING, 60},
    [Character_gamekeeper] = {KILLERS, PLACED_ITEMS, 100},
    [Character_ferryman] = {KILLERS, VAULTING, 15},
};

static const Effect addons[Addon_COUNT] = {
    [Addon_spares] = {SURVIVORS, ITEM_CHARGE, 50},
    [Addon_fine_make] = {SURVIVORS, ITEM_STRENGTH, 30},
    [Addon_light_frame] = {SURVIVORS, ITEM_SPEED, 3},
    [Addon_deep_sack] = {KILLERS, PLACED_ITEMS, 100},
    [Addon_oiled_gear] = {KILLERS, POWER_SPEED, 50},
    [Addon_soot] = {KILLERS, PLACED_GLINT, -50},
};

static const Effect perks[Perk_COUNT] = {
    [Perk_handy] = {SURVIVORS, REPAIRING, 8}, [Perk_herbalist] = {.team = SURVIVORS},
    [Perk_soft_soles] = {.team = SURVIVORS},  [Perk_second_wind] = {SURVIVORS, RUSHING, 70},
    [Perk_kinship] = {.team = SURVIVORS},     [Perk_gooseflesh] = {.team = SURVIVORS},
    [Perk_eel] = {SURVIVORS, STRUGGLING, 30}, [Perk_blight] = {.team = KILLERS},
    [Perk_last_call] = {.team = KILLERS},     [Perk_heavy_boot] = {KILLERS, BREAKING, 50},
    [Perk_hush] = {KILLERS, TERROR, -35},     [Perk_fixation] = {.team = KILLERS},
    [Perk_bramble] = {.team = KILLERS},       [Perk_rookery] = {.team = KILLERS},
    [Perk_rust] = {.team = KILLERS},          [Perk_creak] = {.team = KILLERS},
};

static const Effect offerings[Offering_COUNT] = {
    [Offering_none] = {.team = EITHER},           [Offering_damp_peat] = {.team = EITHER},
    [Offering_dry_kindling] = {.team = EITHER},   [Offering_acorn] = {.team = EITHER},
    [Offering_roof_slate] = {.team = EITHER},     [Offering_bulrush] = {.team = EITHER},
    [Offering_copper_coin] = {.team = SURVIVORS}, [Offering_cut_rope] = {.team = SURVIVORS},
    [Offering_red_thread] = {.team = SURVIVORS},  [Offering_bent_key] = {.team = KILLERS},
    [Offering_iron_nail] = {.team = KILLERS},
};

static const float charges_s[Item_COUNT] = {
    [Item_dressing] = 24, [Item_toolbox] = 24, [Item_torch] = 10, [Item_key] = 12};

static int32_t percent_of(const Effect *effect, Trait which)
{
    return effect->trait == which ? effect->percent : 0;
}

float trait(const Figure *figure, Trait which)
{
    const Loadout *loadout = &figure->loadout;
    int32_t percent = 100 + percent_of(&characters[loadout->character], which);
    for (uint32_t i = 0; i < loadout->addons.count; i++)
        percent += percent_of(&addons[loadout->addons.items[i]], which);
    for (uint32_t i = 0; i < loadout->perks.count; i++)
        percent += percent_of(&perks[loadout->perks.items[i]], which);
    return (float)percent / 100;
}

static int32_t occurrences(const int32_t *ids, uint32_t count, int32_t id)
{
    int32_t found = 0;
    for (uint32_t i = 0; i < count; i++)
        found += ids[i] == id;
    return found;
}

bool has_perk(const Figure *figure, Perk perk)
{
    return occurrences(figure->loadout.perks.items, figure->loadout.perks.count, perk) > 0;
}

int32_t offered(const State *state, Offering offering)
{
    return occurrences(state->offerings.items, state->offerings.count, offering);
}

void give_item(Figure *figure, Item item)
{
    figure->item = item;
    figure->charge_s = charges_s[item] * trait(figure, ITEM_CHARGE);
}

static bool suits(const Effect *effect, int32_t team)
{
    return effect->team == team || effect->team == EITHER;
}

static bool all_suit(const Effect *table, const int32_t *ids, uint32_t count, int32_t team)
{
    for (uint32_t i = 0; i < count; i++)
        if (!suits(&table[ids[i]], team) || occurrences(ids, count, ids[i]) > 1)
            return false;
    return true;
}

const char *fault_of_loadout(const Loadout *loadout, int32_t team)
{
    if (!suits(&characters[loadout->character], team))
        return "that character is of the other side";
    if (team == KILLERS && loadout->item != Item_none)
        return "the killer carries no item";
    if (!all_suit(addons, loadout->addons.items, loadout->addons.count, team))
        return "an add-on is of the other side, or taken twice";
    if (!all_suit(perks, loadout->perks.items, loadout->perks.count, team))
        return "a perk is of the other side, or taken twice";
    return suits(&offerings[loadout->offering], team) ? NULL : "that offering is of the other side";
}

/* Fills `ids` with different ones. */
static uint32_t draw(rt_room *room, const Effect *table, int32_t size, int32_t team, int32_t *ids,
                     uint32_t count)
{
    for (uint32_t i = 0; i < count; i++)
        do
            ids[i] = rt_random_int(room, 0, size - 1);
        while (!all_suit(table, ids, i + 1, team));
    return count;
}

Loadout random_loadout(rt_room *room, int32_t team)
{
    Loadout loadout = {0};
    draw(room, characters, Character_COUNT, team, &loadout.character, 1);
    loadout.skin.head = rt_random_int(room, 0, 3);
    loadout.skin.body = rt_random_int(room, 0, 3);
    loadout.skin.item = rt_random_int(room, 0, 3);
    loadout.item = team == KILLERS ? Item_none : rt_random_int(room, 1, Item_COUNT - 1);
    loadout.addons.count = draw(room, addons, Addon_COUNT, team, loadout.addons.items, 2);
    loadout.perks.count = draw(room, perks, Perk_COUNT, team, loadout.perks.items, 4);
    draw(room, offerings, Offering_COUNT, team, &loadout.offering, 1);
    return loadout;
}
