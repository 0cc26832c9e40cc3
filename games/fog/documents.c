/* The match as JSON, for an operator: its setup, the state of its props, and each player. */
#include "rules.h"

#include <inttypes.h>
#include <stdio.h>

/* Each list is in the order of the schema's enum. */
static const char *const characters[] = {"tinker", "orderly",    "courier",
                                         "birder", "gamekeeper", "ferryman"};
static const char *const items[] = {NULL, "dressing", "toolbox", "torch", "key"};
static const char *const addons[] = {"spares",    "fine_make",  "light_frame",
                                     "deep_sack", "oiled_gear", "soot"};
static const char *const perks[] = {"handy",     "herbalist",  "soft_soles", "second_wind",
                                    "kinship",   "gooseflesh", "eel",        "blight",
                                    "last_call", "heavy_boot", "hush",       "fixation",
                                    "bramble",   "rookery",    "rust",       "creak"};
static const char *const offerings[] = {NULL,         "damp_peat", "dry_kindling", "acorn",
                                        "roof_slate", "bulrush",   "copper_coin",  "cut_rope",
                                        "red_thread", "bent_key",  "iron_nail"};
static const char *const realms[] = {"woods", "ruins", "marsh"};
static const char *const healths[] = {"healthy", "injured", "dying"};
static const char *const holds[] = {"free",    "stunned", "snared",  "hidden",
                                    "carried", "hooked",  "escaped", "lost"};
static const char *const stances[] = {"upright", "veiled", "listening"};
static const char *const uses[] = {NULL, "primary", "secondary"};
static const char *const verdicts[] = {NULL, "killer", "draw", "survivors"};

_Static_assert(COUNT(characters) == Character_COUNT && COUNT(items) == Item_COUNT &&
                   COUNT(addons) == Addon_COUNT && COUNT(perks) == Perk_COUNT &&
                   COUNT(offerings) == Offering_COUNT && COUNT(realms) == Realm_COUNT &&
                   COUNT(holds) == Hold_COUNT && COUNT(stances) == Stance_COUNT,
               "name each value of the schema's enums");

/* What the documents call each kind. */
static const char *const kinds[Kind_COUNT] = {
    "generator", "hook", "basement_hook", "gate",  "totem", "chest", "locker",
    "crow",      "wall", "pallet",        "hatch", "snare", "lamp"};

/* ---- Values ---- */

static void print_id(rt_room *room, const char *before, const char *id)
{
    rt_print(room, "%s", before);
    if (id)
        rt_print_text(room, id);
    else
        rt_print(room, "null");
}

/* Slots past `count` are null. */
static void print_ids(rt_room *room, const char *field, const char *const *names,
                      const int32_t *ids, uint32_t count, uint32_t slots)
{
    rt_print(room, ",\"%s\":[", field);
    for (uint32_t i = 0; i < slots; i++)
        print_id(room, i ? "," : "", i < count ? names[ids[i]] : NULL);
    rt_print(room, "]");
}

static void print_location(rt_room *room, const char *before, Point point, float radians)
{
    rt_print(room, "%s{\"x\":%.2f,\"y\":%.2f,\"z\":0,\"r\":%.0f}", before, point.x, point.y,
             radians * 180 / RT_PI);
}

static void print_spot(rt_room *room, const char *before, Spot spot)
{
    print_location(room, before, centre_of(cell_of(spot)), (float)spot.r * RT_PI / 2);
}

static void start_document(rt_room *room, const char *kind)
{
    char name[80];
    uint64_t time_ms = rt_created_ms(room) + (uint64_t)State_of(room)->prepared_s * 1000;
    snprintf(name, sizeof name, "%" PRIu64 "_%016" PRIx64 ".%s.json", time_ms, rt_room_id(room),
             kind);
    rt_document(room, name);
}

/* ---- The setup ---- */

static void print_loadout(rt_room *room, const Figure *figure)
{
    const Loadout *loadout = &figure->loadout;
    rt_print(room, "%s\"player_%d\":", figure->number ? "," : "", figure->number);
    print_id(room, "{\"character\":", characters[loadout->character]);
    rt_print(room, ",\"skin\":{\"head\":%d,\"body\":%d,\"item\":%d}", loadout->skin.head,
             loadout->skin.body, loadout->skin.item);
    if (is_killer(figure))
        rt_print(room, ",\"obsession\":%d", State_of(room)->obsession);
    else
        print_id(room, ",\"item\":", items[loadout->item]);
    print_ids(room, "addons", addons, loadout->addons.items, loadout->addons.count, 2);
    print_ids(room, "perks", perks, loadout->perks.items, loadout->perks.count, 4);
    print_id(room, ",\"offering\":", offerings[loadout->offering]);
    print_location(room, ",\"location\":", centre_of(figure->spawn), 0);
    rt_print(room, "}");
}

static void print_placements(rt_room *room, Kind kind)
{
    int32_t count = 0;
    rt_print(room, ",\"%ss\":[", kinds[kind]);
    RT_EACH(Prop, prop, room)
        if (prop->kind == kind)
            print_spot(room, count++ ? "," : "", prop->spot);
    rt_print(room, "]");
}

static void print_setup(rt_room *room, const State *state)
{
    start_document(room, "setup");
    print_id(room, "{\"content\":", Options_of(room)->content);
    print_id(room, ",\"map\":{\"realm\":", realms[state->realm]);
    rt_print(room, ",\"plots\":[");
    for (uint32_t i = 0; i < state->plots.count; i++)
        rt_print(room, "%s{\"piece\":%d,\"turn\":%d}", i ? "," : "", state->plots.items[i].piece,
                 state->plots.items[i].turn);
    rt_print(room, "]},\"players\":{");
    for (int32_t number = 0; number < Figure_MAX; number++)
        print_loadout(room, figure_numbered(room, number));
    print_spot(room, "},\"basement\":", state->basement);
    for (Kind kind = Kind_generator; kind <= Kind_totem; kind++)
        print_placements(room, kind);
    print_ids(room, "offerings", offerings, state->offerings.items, state->offerings.count, 5);
    print_spot(room, ",\"hatch\":", find_prop(room, Kind_hatch)->spot);
    rt_print(room, ",\"killer_items\":[");
    for (uint32_t i = 0; i < state->first_items.count; i++) {
        print_id(room, i ? ",{\"kind\":" : "{\"kind\":", kinds[state->first_items.items[i].kind]);
        print_spot(room, ",\"location\":", state->first_items.items[i].spot);
        rt_print(room, "}");
    }
    rt_print(room, "],\"props\":{\"mist\":%d", state->mist);
    for (Kind kind = Kind_chest; kind <= Kind_pallet; kind++)
        print_placements(room, kind);
    rt_print(room, "}}");
}

/* ---- The gameplay ---- */

static void print_prop(rt_room *room, const Prop *prop)
{
    Kind kind = prop->kind;
    const Figure *occupant = Figure_get(room, prop->occupant);
    bool is_hook = kind == Kind_hook || kind == Kind_basement_hook;
    rt_print(room, "{\"status\":%d", kind == Kind_locker ? occupant != NULL : prop->status);
    if (kind == Kind_generator || kind == Kind_gate)
        rt_print(room, ",\"progress\":%.1f", prop->progress);
    if (is_hook)
        rt_print(room, ",\"progress\":%d", prop->status);
    if (is_hook || kind == Kind_window)
        rt_print(room, ",\"timer\":%d", prop->timer_s);
    if (occupant)
        rt_print(room, ",\"occupant\":%d", occupant->number);
    if (kind > Kind_hatch)
        print_spot(room, ",\"location\":", prop->spot);
    if (kind != Kind_pallet)
        print_ids(room, "modifiers", perks, prop->modifiers.items, prop->modifiers.count,
                  prop->modifiers.count);
    rt_print(room, "}");
}

static int32_t index_of(rt_room *room, const Prop *wanted)
{
    int32_t count = 0;
    for (const Prop *prop = NULL; (prop = rt_next(room, Prop_TYPE, prop)) != wanted;)
        count += prop->kind == wanted->kind;
    return count;
}

static void print_gameplay(rt_room *room, const State *state)
{
    start_document(room, "gameplay");
    rt_print(room, "{\"tick\":%" PRIu32, rt_tick(room));
    if (state->collapse_s >= 0)
        rt_print(room, ",\"collapse\":%d", state->collapse_s);
    else
        rt_print(room, ",\"collapse\":null");
    print_id(room, ",\"result\":", verdicts[state->verdict]);
    rt_print(room, ",\"hatch\":{\"status\":%d}", find_prop(room, Kind_hatch)->status);
    for (Kind kind = 0; kind < Kind_COUNT; kind++) {
        if (kind == Kind_hatch)
            continue;
        int32_t count = 0;
        rt_print(room, ",\"%ss\":{", kinds[kind]);
        RT_EACH(Prop, prop, room)
            if (prop->kind == kind) {
                rt_print(room, "%s\"%s_%d\":", count ? "," : "", kinds[kind], count);
                print_prop(room, prop);
                count++;
            }
        rt_print(room, "}");
    }
    rt_print(room, "}");
}

/* ---- The players ---- */

static int32_t action_of(const Figure *figure)
{
    if (is_killer(figure))
        return figure->deed == Deed_lift ? 3 : figure->swing > SWING_TICKS ? 2 : figure->swing > 0;
    return figure->deed ? 3 : figure->gait == Gait_crouching ? 2 : figure->gait == Gait_running;
}

static void print_player(rt_room *room, const Figure *figure)
{
    char kind[24];
    snprintf(kind, sizeof kind, "player_%d", figure->number);
    start_document(room, kind);
    rt_print(room, "{\"tick\":%" PRIu32, rt_tick(room));
    print_location(room, ",\"location\":", point_of(figure), figure->facing);
    rt_print(room, ",\"action\":%d", action_of(figure));
    print_id(room, ",\"status\":", uses[figure->status]);
    const Prop *prop = Prop_get(room, figure->target);
    const Figure *partner = Figure_get(room, figure->partner);
    if (prop)
        rt_print(room, ",\"target\":\"%s_%d\"", kinds[prop->kind], index_of(room, prop));
    else if (partner &&
             (figure->carrying || figure->deed == Deed_lift || figure->deed == Deed_heal))
        rt_print(room, ",\"target\":\"player_%d\"", partner->number);
    else
        rt_print(room, ",\"target\":null");
    rt_print(room, ",\"progress\":%.1f", figure->deed ? figure->progress : 0);
    print_id(room, ",\"hold\":", holds[figure->hold]);
    if (is_killer(figure)) {
        print_id(room, ",\"stance\":", stances[figure->stance]);
    } else {
        print_id(room, ",\"health\":", healths[figure->health]);
        print_id(room, ",\"item\":", items[figure->item]);
        rt_print(room, ",\"hook_stage\":%d", rt_min_int(figure->stage, 3));
    }
    rt_print(room, "}");
}

void describe(rt_room *room)
{
    if (Figure_count(room) == 0)
        return;
    print_setup(room, State_of(room));
    print_gameplay(room, State_of(room));
    for (int32_t number = 0; number < Figure_MAX; number++)
        print_player(room, figure_numbered(room, number));
}
