/* A pass sorts the parties into kinds by size and roles, and each kind by rating. Whether a match
 * can be made then depends only on how many of each kind are in reach, which is quick to count and
 * the same for many parties, so a failure is remembered for the rest of the pass. */
#include "lobby/matchmaker.h"

#include "base/heap.h"
#include "base/index.h"
#include "base/random.h"
#include "base/text.h"
#include "lobby/matchmaker_teams.h"

#include <stdlib.h>

enum {
    ALL_ROLES = (1 << RT_MAX_ROLES) - 1,
    SEARCH_STEPS = 4096,
    SPARE_STEPS = 500000, /* once failures have used these, a search may hardly turn back */
    REMEMBERED_FAILURES = 4096,
};

typedef struct waiter {
    rt_indexed indexed;
    rt_party party;
    uint64_t serial;
    uint32_t unplaced; /* its size, or 0 once it is matched */
    uint32_t kind;
} waiter;

/* A party or a vacancy. It is gone once `*left` is below the size of its lane's kind. */
typedef struct entry {
    int64_t key;
    uint32_t index;
    uint32_t skip; /* how many from here on are known to be gone */
    const uint32_t *left;
} entry;

typedef RT_ARRAY(entry) lane;

/* Ratings upwards, and negated ratings upwards, so that either way the longest wait comes first. */
enum { UP, DOWN, WAYS };

typedef struct kind {
    rt_supply each; /* `count` is the most that one match could use */
    uint32_t waiting;
    uint32_t hopeless_teams; /* the whole queue cannot fill this many around one of this kind */
    lane parties[WAYS], vacancies[WAYS];
} kind;

struct rt_matchmaker {
    rt_matchmaker_desc desc;
    rt_team_shape teams[RT_MAX_MATCH_PLACES];
    uint8_t used_roles;
    rt_index waiters;
    uint64_t serial;
    RT_ARRAY(rt_match) matches;
    rt_placed *placed;
};

typedef struct pass {
    rt_matchmaker *maker;
    uint64_t now_ms;
    waiter **queue; /* longest wait first */
    uint32_t count, placed_count;
    RT_ARRAY(kind) kinds; /* the hardest to place first */
    lane all;
    uint32_t *players_before; /* each entry of `all` */
    rt_supply *supplies;      /* one for each kind */
    uint32_t spare_steps;
    uint64_t failures[REMEMBERED_FAILURES];
} pass;

rt_matchmaker *rt_matchmaker_create(const rt_matchmaker_desc *desc, rt_error *error)
{
    uint64_t places = 0;
    bool good = desc->team_count > 0 && desc->min_teams <= desc->team_count;
    for (uint32_t i = 0; i < desc->team_count; i++) {
        places += desc->teams[i].size;
        good = good && desc->teams[i].size && __builtin_popcount(desc->teams[i].role) <= 1;
    }
    if (!good || places > RT_MAX_MATCH_PLACES) {
        rt_fail(error, RT_ERROR_INVALID,
                "a match needs at least its fewest teams, each with a size and at most one role, "
                "and at most %d places in all",
                RT_MAX_MATCH_PLACES);
        return NULL;
    }
    rt_matchmaker *maker = RT_NEW(rt_matchmaker, 1);
    for (uint32_t i = 0; i < desc->team_count; i++) {
        maker->teams[i] = desc->teams[i];
        maker->used_roles |= desc->teams[i].role;
    }
    maker->desc = (rt_matchmaker_desc){
        .teams = maker->teams,
        .team_count = desc->team_count,
        .min_teams = desc->min_teams ? desc->min_teams : desc->team_count,
        .short_after_ms = desc->short_after_ms ? desc->short_after_ms : 10000,
        .bots_after_ms = desc->bots_after_ms,
        .window = desc->window ? desc->window : 100,
        .window_per_second = desc->window_per_second ? desc->window_per_second : 25,
        .max_window = desc->max_window ? desc->max_window : UINT32_MAX,
        .max_parties = desc->max_parties ? desc->max_parties : 100000};
    return maker;
}

void rt_matchmaker_destroy(rt_matchmaker *maker)
{
    if (!maker)
        return;
    for (rt_indexed *at = rt_index_next(&maker->waiters, NULL), *next; at; at = next) {
        next = rt_index_next(&maker->waiters, at);
        free(RT_CONTAINER(at, waiter, indexed));
    }
    free((void *)maker->waiters.buckets);
    free(maker->matches.items);
    free(maker->placed);
    free(maker);
}

/* How many such parties one match has room for. */
static uint32_t room_for(const rt_matchmaker *maker, uint32_t size, unsigned roles)
{
    uint32_t count = 0;
    for (uint32_t i = 0; size && i < maker->desc.team_count; i++)
        count += rt_team_takes(maker->teams[i], size, roles) ? maker->teams[i].size / size : 0;
    return count;
}

rt_result rt_matchmaker_add(rt_matchmaker *maker, const rt_party *party, rt_error *error)
{
    uint8_t roles = party->roles ? party->roles : ALL_ROLES;
    if (!room_for(maker, party->size, roles))
        return rt_fail(error, RT_ERROR_INVALID, "no team takes a party of %u with these roles",
                       party->size);
    if (rt_index_find(&maker->waiters, party->id))
        return rt_fail(error, RT_ERROR_INVALID, "the party is waiting already");
    if (maker->waiters.count == maker->desc.max_parties)
        return rt_fail(error, RT_ERROR_FULL, "the queue is full");
    waiter *made = RT_NEW(waiter, 1);
    *made = (waiter){{.key = party->id}, *party, maker->serial++, .unplaced = party->size};
    made->party.roles = roles;
    rt_index_add(&maker->waiters, &made->indexed);
    return RT_OK;
}

bool rt_matchmaker_cancel(rt_matchmaker *maker, uint64_t id)
{
    rt_indexed *found = rt_index_find(&maker->waiters, id);
    if (!found)
        return false;
    rt_index_remove(&maker->waiters, found);
    free(RT_CONTAINER(found, waiter, indexed));
    return true;
}

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

static int by_wait(const void *left, const void *right)
{
    const waiter *a = *(waiter *const *)left, *b = *(waiter *const *)right;
    return a->party.since_ms != b->party.since_ms ? COMPARE(a->party.since_ms, b->party.since_ms)
                                                  : COMPARE(a->serial, b->serial);
}

static int by_key(const void *left, const void *right)
{
    const entry *a = left, *b = right;
    return a->key != b->key ? COMPARE(a->key, b->key) : COMPARE(a->index, b->index);
}

/* Negates the keys and sorts them: first for DOWN, and then for UP. */
static void turn(lane *entries)
{
    for (uint32_t i = 0; i < entries->count; i++)
        entries->items[i].key = -entries->items[i].key;
    if (entries->count)
        qsort(entries->items, entries->count, sizeof(entry), by_key);
}

static uint32_t first_from(const lane *entries, int64_t key)
{
    uint32_t low = 0;
    for (uint32_t high = entries->count; low < high;) {
        uint32_t middle = (low + high) / 2;
        if (entries->items[middle].key < key)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static uint32_t first_present(lane *entries, uint32_t from, uint32_t size)
{
    uint32_t found = from;
    while (found < entries->count && *entries->items[found].left < size)
        found += RT_MAX(entries->items[found].skip, 1);
    for (uint32_t next; from < found; from = next) {
        next = from + RT_MAX(entries->items[from].skip, 1);
        entries->items[from].skip = found - from;
    }
    return found;
}

/* Goes outwards from a rating, nearest first. */
typedef struct search {
    lane *lanes;
    uint32_t size, at[WAYS];
    int64_t rating, window;
} search;

static uint64_t waited_ms(const pass *run, const waiter *own)
{
    return run->now_ms > own->party.since_ms ? run->now_ms - own->party.since_ms : 0;
}

static int64_t window_of(const pass *run, const waiter *own)
{
    const rt_matchmaker_desc *desc = &run->maker->desc;
    uint64_t growth = RT_MIN(waited_ms(run, own), UINT32_MAX) * desc->window_per_second / 1000;
    return (int64_t)RT_MIN(desc->window + growth, desc->max_window);
}

static search search_from(const pass *run, const waiter *own, lane lanes[WAYS], uint32_t size)
{
    int64_t rating = own->party.rating;
    return (search){lanes,
                    size,
                    {first_from(&lanes[UP], rating), first_from(&lanes[DOWN], 1 - rating)},
                    rating,
                    window_of(run, own)};
}

static const entry *next_nearest(search *near)
{
    const entry *best = NULL;
    int64_t best_distance = near->window;
    int best_way = UP;
    for (int way = UP; way < WAYS; way++) {
        near->at[way] = first_present(&near->lanes[way], near->at[way], near->size);
        if (near->at[way] == near->lanes[way].count)
            continue;
        const entry *next = &near->lanes[way].items[near->at[way]];
        int64_t distance = next->key + (way == UP ? -near->rating : near->rating);
        if (distance < best_distance ||
            (distance == best_distance && (!best || next->index < best->index))) {
            best = next;
            best_distance = distance;
            best_way = way;
        }
    }
    near->at[best_way] += best != NULL;
    return best;
}

/* Large parties first, and then those with few roles. */
static int64_t kind_key(const rt_matchmaker *maker, const rt_party *party)
{
    unsigned roles = party->roles & maker->used_roles;
    return (RT_MAX_MATCH_PLACES - party->size) << 16 | __builtin_popcount(roles) << 8 | roles;
}

static void find_kinds(pass *run)
{
    lane *sorted = &run->all;
    for (uint32_t i = 0; i < run->count; i++)
        RT_APPEND(*sorted) =
            (entry){.key = -kind_key(run->maker, &run->queue[i]->party), .index = i};
    turn(sorted);
    for (uint32_t i = 0; i < run->count; i++) {
        waiter *own = run->queue[sorted->items[i].index];
        if (i == 0 || sorted->items[i].key != sorted->items[i - 1].key)
            RT_APPEND(run->kinds) =
                (kind){.each = {own->party.size, own->party.roles,
                                room_for(run->maker, own->party.size, own->party.roles)}};
        own->kind = run->kinds.count - 1;
        run->kinds.items[own->kind].waiting++;
    }
    run->supplies = RT_NEW(rt_supply, run->kinds.count);
}

static void line_up(pass *run)
{
    uint32_t count = 0;
    const rt_index *waiters = &run->maker->waiters;
    for (rt_indexed *at = rt_index_next(waiters, NULL); at; at = rt_index_next(waiters, at))
        run->queue[count++] = RT_CONTAINER(at, waiter, indexed);
    qsort((void *)run->queue, count, sizeof *run->queue, by_wait);
    find_kinds(run);

    entry *all = run->all.items;
    for (uint32_t i = 0; i < count; i++)
        all[i] = (entry){run->queue[i]->party.rating, i, 0, &run->queue[i]->unplaced};
    for (int way = DOWN; way >= UP; way--) {
        turn(&run->all);
        for (uint32_t i = 0; i < count; i++)
            RT_APPEND(run->kinds.items[run->queue[all[i].index]->kind].parties[way]) = all[i];
    }
    run->players_before = RT_NEW(uint32_t, count + 1);
    for (uint32_t i = 0; i < count; i++)
        run->players_before[i + 1] = run->players_before[i] + *all[i].left;
}

static void place(pass *run, waiter *own, uint32_t team)
{
    own->unplaced = 0;
    run->kinds.items[own->kind].waiting--;
    run->maker->placed[run->placed_count++] = (rt_placed){own->party, team};
}

/* Makes a match of the parties that were placed last. */
static void add_match(pass *run, uint64_t room, uint32_t party_count, bool wants_bots)
{
    rt_matchmaker *maker = run->maker;
    rt_placed *parties = maker->placed + run->placed_count - party_count;
    rt_teams_balance(maker->teams, maker->desc.team_count, parties, party_count);
    int64_t players = 0, points = 0;
    for (uint32_t i = 0; i < party_count; i++) {
        players += parties[i].party.size;
        points += (int64_t)parties[i].party.rating * parties[i].party.size;
    }
    RT_APPEND(maker->matches) =
        (rt_match){room, (int32_t)(points / RT_MAX(players, 1)), wants_bots, parties, party_count};
}

static void backfill(pass *run, const rt_vacancy *vacancies, uint32_t count)
{
    const rt_matchmaker *maker = run->maker;
    uint32_t *places = RT_NEW(uint32_t, count);
    lane all = {0};
    for (uint32_t i = 0; i < count; i++) {
        places[i] = vacancies[i].places;
        if (vacancies[i].team < maker->desc.team_count)
            RT_APPEND(all) = (entry){vacancies[i].rating, i, 0, &places[i]};
    }
    for (int way = DOWN; way >= UP; way--) {
        turn(&all);
        for (uint32_t i = 0; i < all.count; i++) {
            const rt_vacancy *vacancy = &vacancies[all.items[i].index];
            rt_team_shape rest = {vacancy->places, maker->teams[vacancy->team].role};
            for (kind *sort = run->kinds.items; sort < run->kinds.items + run->kinds.count; sort++)
                if (rt_team_takes(rest, sort->each.size, sort->each.roles))
                    RT_APPEND(sort->vacancies[way]) = all.items[i];
        }
    }
    for (uint32_t i = 0; i < run->count; i++) {
        waiter *own = run->queue[i];
        search near = search_from(run, own, run->kinds.items[own->kind].vacancies, own->party.size);
        const entry *found = next_nearest(&near);
        if (!found)
            continue;
        places[found->index] -= own->party.size;
        place(run, own, vacancies[found->index].team);
        add_match(run, vacancies[found->index].room, 1, false);
    }
    free(all.items);
    free(places);
}

/* Counts the others of each kind in the party's window, as far as a match could use them. */
static void count_supplies(pass *run, const waiter *own)
{
    for (uint32_t i = 0; i < run->kinds.count; i++) {
        kind *sort = &run->kinds.items[i];
        search near = search_from(run, own, sort->parties, sort->each.size);
        uint32_t count = 0;
        for (const entry *found; count < sort->each.count && (found = next_nearest(&near));)
            count += found->left != &own->unplaced;
        run->supplies[i] = (rt_supply){sort->each.size, sort->each.roles, count};
    }
}

static rt_supply supply_of(const waiter *own)
{
    return (rt_supply){own->party.size, own->party.roles, 1};
}

static bool is_hopeless(pass *run, const waiter *own, const rt_packing *packing)
{
    kind *own_kind = &run->kinds.items[own->kind];
    if (own_kind->hopeless_teams == packing->needed_teams)
        return true;
    for (uint32_t i = 0; i < run->kinds.count; i++) {
        const kind *sort = &run->kinds.items[i];
        run->supplies[i] = sort->each;
        run->supplies[i].count = RT_MIN(sort->each.count, sort->waiting - (sort == own_kind));
    }
    if (rt_teams_have_players(packing, supply_of(own)))
        return false;
    own_kind->hopeless_teams = packing->needed_teams;
    return true;
}

static bool fill(pass *run, const waiter *own, rt_packing *packing)
{
    if (is_hopeless(run, own, packing))
        return false;
    count_supplies(run, own);
    uint64_t hash =
        rt_hash((uint64_t)own->kind << 48 | (uint64_t)packing->needed_teams << 32,
                (rt_bytes){(const uint8_t *)run->supplies, run->kinds.count * sizeof(rt_supply)});
    uint64_t *failure = &run->failures[hash % REMEMBERED_FAILURES];
    if (*failure == hash)
        return false;
    uint32_t steps = packing->steps_left = run->spare_steps ? SEARCH_STEPS : RT_MAX_MATCH_PLACES;
    if (rt_teams_fill(packing, supply_of(own)))
        return true;
    run->spare_steps -= RT_MIN(steps - packing->steps_left, run->spare_steps);
    *failure = hash;
    return false;
}

/* Counts those who were matched in this pass too, so it can only rule a match out. */
static bool crowd_is_near(const pass *run, const waiter *own, uint32_t team_count)
{
    int64_t window = window_of(run, own);
    int64_t players = run->players_before[first_from(&run->all, own->party.rating + window + 1)] -
                      run->players_before[first_from(&run->all, own->party.rating - window)];
    for (uint32_t team = 0; team < team_count; team++)
        players -= run->maker->teams[team].size;
    return players >= 0;
}

static void gather(pass *run, waiter *own)
{
    const rt_matchmaker_desc *desc = &run->maker->desc;
    bool may_be_short = waited_ms(run, own) >= desc->short_after_ms;
    rt_packing packing = {.teams = desc->teams,
                          .team_count = desc->team_count,
                          .needed_teams = may_be_short ? desc->min_teams : desc->team_count,
                          .supplies = run->supplies,
                          .supply_count = run->kinds.count};
    bool filled = crowd_is_near(run, own, packing.needed_teams) && fill(run, own, &packing);
    if (!filled) {
        if (!desc->bots_after_ms || waited_ms(run, own) < desc->bots_after_ms)
            return;
        count_supplies(run, own);
        rt_teams_spread(&packing, supply_of(own));
    }
    place(run, own, packing.picks[0].team);
    for (uint32_t i = 1; i < packing.pick_count; i++) {
        kind *sort = &run->kinds.items[packing.picks[i].supply];
        search near = search_from(run, own, sort->parties, sort->each.size);
        const entry *found = next_nearest(&near);
        RT_ASSERT(found, "pick only parties that were counted");
        place(run, run->queue[found->index], packing.picks[i].team);
    }
    add_match(run, 0, packing.pick_count, !filled);
}

static void end_pass(pass *run)
{
    for (uint32_t i = 0; i < run->placed_count; i++)
        rt_matchmaker_cancel(run->maker, run->maker->placed[i].party.id);
    for (uint32_t i = 0; i < run->kinds.count; i++)
        for (int way = UP; way < WAYS; way++) {
            free(run->kinds.items[i].parties[way].items);
            free(run->kinds.items[i].vacancies[way].items);
        }
    free(run->kinds.items);
    free(run->all.items);
    free(run->players_before);
    free(run->supplies);
    free((void *)run->queue);
}

uint32_t rt_matchmaker_pass(rt_matchmaker *maker, uint64_t now_ms, const rt_vacancy *vacancies,
                            uint32_t vacancy_count, const rt_match **matches)
{
    uint32_t count = maker->waiters.count;
    maker->matches.count = 0;
    if (count > 0) {
        maker->placed = rt_reallocate(maker->placed, count * sizeof *maker->placed);
        pass run = {maker, now_ms, RT_NEW(waiter *, count), count, .spare_steps = SPARE_STEPS};
        line_up(&run);
        if (vacancy_count > 0)
            backfill(&run, vacancies, vacancy_count);
        for (uint32_t i = 0; i < count; i++)
            if (run.queue[i]->unplaced)
                gather(&run, run.queue[i]);
        end_pass(&run);
    }
    *matches = maker->matches.items;
    return maker->matches.count;
}
