/* Quest for the BrowserQuest client: tells it, in its own messages, how its view has changed.
 *
 * Within one update, changes go out first, then the room's messages, and last what has come into
 * view or left it unexplained. That is the order which the client relies on. */
#include "../kinds.h"
#include "quest.h"

#include <roomtick/arrays.h>
#include <string.h>

enum { WORLDS = 5, MOST_CROSSINGS = 64, MOST_KNOWN = Hero_MAX + Mob_MAX + Thing_MAX };

typedef enum Knowledge {
    LISTED, /* it has the id, and may ask who that is */
    SHOWN,
    LOOTED, /* it has removed the item by itself */
} Knowledge;

typedef struct Known {
    rt_id id;
    uint8_t type, knowledge;
} Known;

typedef struct Visitor {
    bool has_greeted; /* ever */
    bool is_greeting; /* from its Hello until its death */
    bool is_playing;  /* from its Welcome until then */
    int32_t looks;
    int32_t claimed_armor, claimed_weapon;
    rt_id hero, last_despawned;
    Population population;
    /* What has come into view or left it in this update. Past the limit they are only counted. */
    uint32_t crossing_count;
    Known crossings[MOST_CROSSINGS];
    uint32_t known_count;
    Known known[MOST_KNOWN]; /* by id; its own hero is not among them */
} Visitor;

#define SEND(client, Type, ...) rt_arrays_send((client), Type##_TYPE, &(Type){__VA_ARGS__})

/* ---- What the client has been told ---- */

static uint32_t place_of(const Visitor *visitor, rt_id id)
{
    uint32_t low = 0;
    for (uint32_t high = visitor->known_count; low < high;) {
        uint32_t middle = (low + high) / 2;
        if (visitor->known[middle].id < id)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static Known *find(Visitor *visitor, rt_id id)
{
    uint32_t place = place_of(visitor, id);
    return place < visitor->known_count && visitor->known[place].id == id ? &visitor->known[place]
                                                                          : NULL;
}

static void remember(Visitor *visitor, uint32_t type, rt_id id, Knowledge knowledge)
{
    Known *known = find(visitor, id);
    if (!known && visitor->known_count == MOST_KNOWN)
        return;
    if (!known) {
        uint32_t place = place_of(visitor, id);
        known = &visitor->known[place];
        memmove(known + 1, known, (visitor->known_count++ - place) * sizeof *known);
    }
    *known = (Known){id, (uint8_t)type, (uint8_t)knowledge};
}

static void forget(Visitor *visitor, Known *known)
{
    const Known *last = &visitor->known[--visitor->known_count];
    memmove(known, known + 1, (size_t)(last - known) * sizeof *known);
}

static bool knows(Visitor *visitor, rt_id id)
{
    const Known *known = find(visitor, id);
    return id == visitor->hero || (known && known->knowledge != LOOTED);
}

/* ---- Words ---- */

/* The client shows text as HTML. The schema leaves five bytes for each UTF-16 unit. */
static void escape(char *to, size_t capacity, const char *text)
{
    static const char special[] = "&<>\"";
    static const char *const entities[] = {"&amp;", "&lt;", "&gt;", "&#34;"};
    size_t size = 0;
    for (; *text; text++) {
        const char *found = strchr(special, *text);
        const char *piece = found ? entities[found - special] : text;
        size_t piece_size = found ? strlen(piece) : 1;
        if (size + piece_size >= capacity)
            break;
        memcpy(to + size, piece, piece_size);
        size += piece_size;
    }
    to[size] = '\0';
}

static int32_t look_of(const Hero *hero)
{
    return hero->fiery ? FIREFOX : hero->armor;
}

static bool is_walking(Tile at, Tile goal)
{
    return at.x != goal.x || at.y != goal.y;
}

static void send_walk(rt_client *client, rt_id id, Tile goal)
{
    SEND(client, Moved, (int32_t)id, goal.x, goal.y);
}

static void show_hero(rt_client *client, const Hero *hero)
{
    SpawnHero spawn = {.hero = hero->id,
                       .kind = WARRIOR,
                       .x = hero->at.x,
                       .y = hero->at.y,
                       .facing = hero->facing,
                       .armor = look_of(hero),
                       .weapon = hero->weapon,
                       .target = {hero->target != 0, {hero->target}}};
    escape(spawn.name, sizeof spawn.name, hero->name);
    rt_arrays_send(client, SpawnHero_TYPE, &spawn);
    if (!hero->target && is_walking(hero->at, hero->goal))
        send_walk(client, hero->id, hero->goal);
}

static void show_mob(rt_client *client, const Mob *mob)
{
    SEND(client, SpawnMob, mob->id, mob->kind, mob->at.x, mob->at.y, mob->facing,
         {mob->target != 0, {mob->target}});
    if (!mob->target && is_walking(mob->at, mob->goal))
        send_walk(client, mob->id, mob->goal);
}

static void show(rt_client *client, uint32_t type, const void *entity)
{
    const Thing *thing = entity;
    if (type == Hero_TYPE)
        show_hero(client, entity);
    else if (type == Mob_TYPE)
        show_mob(client, entity);
    else
        SEND(client, SpawnThing, thing->id, thing->kind, thing->at.x, thing->at.y);
    remember(rt_client_user(client), type, ((const rt_entity *)entity)->id, SHOWN);
}

/* ---- From the room ---- */

static void note_crossing(Visitor *visitor, uint32_t type, rt_id id)
{
    if (visitor->crossing_count++ < MOST_CROSSINGS)
        visitor->crossings[visitor->crossing_count - 1] = (Known){.id = id, .type = (uint8_t)type};
}

static void note_view(rt_client *client, uint32_t type, const void *entity)
{
    note_crossing(rt_client_user(client), type, ((const rt_entity *)entity)->id);
}

static void send_attack(rt_client *client, rt_id attacker, rt_id target)
{
    if (knows(rt_client_user(client), target))
        SEND(client, Attacking, (int32_t)attacker, (int32_t)target);
}

static void change_hero(rt_client *client, const Hero *hero, uint64_t fields)
{
    if (hero->target && fields & Hero_target_CHANGED)
        send_attack(client, hero->id, hero->target);
    const Thing *errand = fields & Hero_errand_CHANGED ? Thing_seen(client, hero->errand) : NULL;
    if (errand && errand->kind != CHEST)
        SEND(client, Fetching, hero->id, errand->id);
    else if (errand || (fields & Hero_walks_CHANGED && !hero->target && !hero->errand))
        send_walk(client, hero->id, hero->goal);
    if (fields & (Hero_armor_CHANGED | Hero_fiery_CHANGED))
        SEND(client, Equip, hero->id, look_of(hero));
    if (fields & Hero_weapon_CHANGED)
        SEND(client, Equip, hero->id, hero->weapon);
}

static void change_mob(rt_client *client, const Mob *mob, uint64_t fields)
{
    if (mob->target && fields & Mob_target_CHANGED)
        send_attack(client, mob->id, mob->target);
    if (!mob->target && fields & Mob_walks_CHANGED)
        send_walk(client, mob->id, mob->goal);
}

/* Most changes are steps, which the client works out for itself. */
static void change(rt_client *client, uint32_t type, const void *entity, uint64_t fields)
{
    uint64_t told = type == Hero_TYPE
                        ? Hero_target_CHANGED | Hero_errand_CHANGED | Hero_walks_CHANGED |
                              Hero_armor_CHANGED | Hero_fiery_CHANGED | Hero_weapon_CHANGED
                    : type == Mob_TYPE ? Mob_target_CHANGED | Mob_walks_CHANGED
                                       : Thing_blinking_CHANGED;
    if (!(fields & told))
        return;
    Visitor *visitor = rt_client_user(client);
    rt_id id = ((const rt_entity *)entity)->id;
    if (!visitor->is_playing || id == visitor->hero || !knows(visitor, id))
        return;
    if (type == Hero_TYPE)
        change_hero(client, entity, fields);
    else if (type == Mob_TYPE)
        change_mob(client, entity, fields);
    else
        SEND(client, Blink, id);
}

static void pass_despawn(rt_client *client, Visitor *visitor, const Despawn *despawn)
{
    rt_id id = (rt_id)despawn->id;
    if (knows(visitor, id)) {
        rt_arrays_send(client, Despawn_TYPE, despawn);
        visitor->last_despawned = id;
    }
    /* If frames were skipped, it may be back already. */
    Known *known = find(visitor, id);
    if (known) {
        note_crossing(visitor, known->type, id);
        forget(visitor, known);
    }
    if (id == visitor->hero)
        visitor->is_greeting = visitor->is_playing = false;
}

/* The client fails on chat from someone whom it has not been shown. */
static void pass_chat(rt_client *client, Visitor *visitor, const Said *said)
{
    const Known *known = find(visitor, said->hero);
    if (said->hero != visitor->hero && !(known && known->knowledge == SHOWN)) {
        const Hero *speaker = Hero_seen(client, said->hero);
        if (!speaker)
            return;
        show(client, Hero_TYPE, speaker);
    }
    Said escaped = {.hero = said->hero};
    escape(escaped.text, sizeof escaped.text, said->text);
    rt_arrays_send(client, Said_TYPE, &escaped);
}

/* The client puts a drop where it saw that mob die. If it did not, the item gets a spawn. */
static void pass_drop(rt_client *client, Visitor *visitor, const Drop *drop)
{
    if (drop->mob == visitor->last_despawned && !find(visitor, drop->item)) {
        rt_arrays_send(client, Drop_TYPE, drop);
        remember(visitor, Thing_TYPE, drop->item, SHOWN);
        note_crossing(visitor, Thing_TYPE, drop->item);
    }
}

static void pass_teleport(rt_client *client, Visitor *visitor, const Teleported *teleported)
{
    if (find(visitor, teleported->hero))
        rt_arrays_send(client, Teleported_TYPE, teleported);
}

static void pass_on(rt_client *client, uint32_t type, const void *message)
{
    Visitor *visitor = rt_client_user(client);
    if (!visitor->is_playing)
        return;
    if (type == Despawn_TYPE)
        pass_despawn(client, visitor, message);
    else if (type == Said_TYPE)
        pass_chat(client, visitor, message);
    else if (type == Drop_TYPE)
        pass_drop(client, visitor, message);
    else if (type == Teleported_TYPE)
        pass_teleport(client, visitor, message);
    else if (type == Refill_TYPE)
        rt_arrays_send_bare(client, type, message);
    else
        rt_arrays_send(client, type, message);
}

static void match_crossings(rt_client *client, Visitor *visitor)
{
    for (uint32_t i = 0; i < visitor->crossing_count; i++) {
        Known crossed = visitor->crossings[i];
        const void *entity = rt_client_get(client, crossed.type, crossed.id);
        Known *known = find(visitor, crossed.id);
        if (entity && !known && crossed.id != visitor->hero)
            show(client, crossed.type, entity);
        if (entity || !known)
            continue;
        if (known->knowledge != LOOTED)
            SEND(client, Destroy, (int32_t)known->id);
        forget(visitor, known);
    }
}

/* With `as_list` the client is left to drop what is missing, and to ask about what is new. */
static void match_view(rt_client *client, Visitor *visitor, bool as_list)
{
    uint32_t kept = 0;
    for (uint32_t i = 0; i < visitor->known_count; i++) {
        Known known = visitor->known[i];
        if (rt_client_get(client, known.type, known.id))
            visitor->known[kept++] = known;
        else if (!as_list && known.knowledge != LOOTED)
            SEND(client, Destroy, (int32_t)known.id);
    }
    visitor->known_count = kept;
    for (uint32_t type = Hero_TYPE; type <= Thing_TYPE; type++)
        for (const rt_entity *entity = rt_client_next(client, type, NULL); entity;
             entity = rt_client_next(client, type, entity)) {
            if (entity->id == visitor->hero || find(visitor, entity->id))
                continue;
            if (as_list)
                remember(visitor, type, entity->id, LISTED);
            else
                show(client, type, entity);
        }
}

static void send_list(rt_client *client, Visitor *visitor)
{
    match_view(client, visitor, true);
    List list = {.ids.count = visitor->known_count};
    for (uint32_t i = 0; i < visitor->known_count; i++)
        list.ids.items[i] = (int32_t)visitor->known[i].id;
    rt_arrays_send(client, List_TYPE, &list);
}

static void send_population(rt_client *client, Visitor *visitor)
{
    rt_population listed = rt_arrays_population(client);
    int32_t here = State_seen(client)->population;
    int32_t everywhere = here + (int32_t)(listed.everywhere - listed.here);
    if (here == visitor->population.here && everywhere == visitor->population.everywhere)
        return;
    visitor->population = (Population){here, everywhere};
    rt_arrays_send(client, Population_TYPE, &visitor->population);
}

static void welcome(rt_client *client, Visitor *visitor, const Hero *hero)
{
    Welcome welcome = {.hero = hero->id, .x = hero->at.x, .y = hero->at.y, .hp = hero->max_hp};
    escape(welcome.name, sizeof welcome.name, hero->name);
    rt_arrays_send_bare(client, Welcome_TYPE, &welcome);
    visitor->is_playing = true;
    visitor->hero = hero->id;
    visitor->known_count = 0;
    visitor->population = (Population){0, 0};
    send_population(client, visitor);
    send_list(client, visitor);
    if (visitor->claimed_armor != hero->armor)
        SEND(client, Equip, hero->id, hero->armor);
    if (visitor->claimed_weapon != hero->weapon)
        SEND(client, Equip, hero->id, hero->weapon);
}

static void updated(rt_client *client)
{
    Visitor *visitor = rt_client_user(client);
    const Hero *hero = visitor->is_playing ? Hero_seen(client, visitor->hero) : Hero_mine(client);
    /* New rules may have given every entity another id, which this client cannot be told. */
    if (!hero && Hero_mine(client))
        rt_arrays_close(client);
    if (!hero)
        return;
    bool has_looked = hero->looks != visitor->looks;
    visitor->looks = hero->looks;
    if (!visitor->is_playing) {
        if (visitor->is_greeting && hero->life == Life_alive)
            welcome(client, visitor, hero);
    } else {
        send_population(client, visitor);
        if (has_looked)
            send_list(client, visitor);
        else if (visitor->crossing_count > MOST_CROSSINGS)
            match_view(client, visitor, false);
        else
            match_crossings(client, visitor);
    }
    visitor->crossing_count = 0;
}

/* ---- From the client ---- */

static void answer_who(rt_client *client, Visitor *visitor, const Who *who)
{
    for (uint32_t i = 0; i < who->ids.count; i++) {
        const Known *known = find(visitor, (rt_id)who->ids.items[i]);
        const void *entity = known ? rt_client_get(client, known->type, known->id) : NULL;
        if (entity)
            show(client, known->type, entity);
    }
}

static bool is_in_turn(const Visitor *visitor, uint32_t type, const void *message)
{
    if (type == Hello_TYPE)
        return !visitor->is_greeting;
    return visitor->has_greeted && (type != Who_TYPE || ((const Who *)message)->ids.count > 0);
}

static bool take(rt_client *client, uint32_t type, void *message)
{
    Visitor *visitor = rt_client_user(client);
    if (!is_in_turn(visitor, type, message)) {
        rt_arrays_close(client);
        return false;
    }
    if (type == Hello_TYPE) {
        visitor->has_greeted = visitor->is_greeting = true;
        visitor->claimed_armor = ((const Hello *)message)->armor;
        visitor->claimed_weapon = ((const Hello *)message)->weapon;
    } else if (type == Who_TYPE && visitor->is_playing) {
        answer_who(client, visitor, message);
    } else if (type == Loot_TYPE) {
        const Thing *item = Thing_seen(client, ((const Loot *)message)->item);
        if (item && is_item(item->kind))
            remember(visitor, Thing_TYPE, item->id, LOOTED);
    }
    return type != Who_TYPE;
}

RT_ARRAYS_ADAPTER(.memory_bytes = sizeof(Visitor), .worlds = WORLDS, .take = take,
                  .updated = updated, .on.spawn = note_view, .on.despawn = note_view,
                  .on.change = change, .on.message = pass_on)
