/* The nodes of the cluster, and which of them does what. Where all must choose alike, each choice
 * goes to the node whose id hashes highest with its subject, so few choices change as nodes come
 * and go. */
#include "lobby/clustering.h"

#include "base/random.h"

#include <ctype.h>
#include <stdlib.h>
#include <strings.h>

rt_neighbour *rt_find_neighbour(const rt_lobby *lobby, uint64_t id)
{
    for (uint32_t i = 0; i < lobby->cluster->nodes.count; i++)
        if (lobby->cluster->nodes.items[i]->card.id == id)
            return lobby->cluster->nodes.items[i];
    return NULL;
}

rt_neighbour *rt_neighbour_at(const rt_lobby *lobby, uint32_t route)
{
    for (uint32_t i = 0; i < lobby->cluster->nodes.count; i++)
        if (lobby->cluster->nodes.items[i]->route == route)
            return lobby->cluster->nodes.items[i];
    return NULL;
}

const rt_node_card *rt_lobby_node(const rt_lobby *lobby, uint32_t index)
{
    const rt_cluster *cluster = lobby->cluster;
    return cluster && index < cluster->nodes.count ? &cluster->nodes.items[index]->card : NULL;
}

/* Letter case does not count. */
uint64_t rt_region_key(rt_bytes region)
{
    uint64_t key = 0;
    for (size_t i = 0; i < region.size; i++)
        key = rt_hash(key, (rt_bytes){&(uint8_t){(uint8_t)tolower(region.data[i])}, 1});
    return key;
}

static uint64_t region_of(const rt_node_card *card)
{
    return rt_region_key(rt_bytes_of_text(card->region));
}

static const rt_offered_game *offer_of(const rt_node_card *card, const char *game)
{
    for (uint32_t i = 0; card->is_ready && i < card->game_count; i++)
        if (strcasecmp(card->games[i].name, game) == 0)
            return &card->games[i];
    return NULL;
}

/* ---- Coming and going ---- */

void rt_tell_neighbours(const rt_lobby *lobby, uint32_t route)
{
    if (lobby->cluster)
        rt_lobby_tell(lobby, route,
                      (rt_memo){RT_MEMO_NEIGHBOURS, .body = rt_written(&lobby->cluster->spares)});
}

/* Those of this region come first. */
static void update_spares(rt_lobby *lobby)
{
    rt_cluster *cluster = lobby->cluster;
    rt_writer spares = {0};
    uint32_t count = 0;
    for (int is_far = 0; is_far <= (count < RT_MAX_SPARE_NODES); is_far++)
        for (uint32_t i = 0; i < cluster->nodes.count && count < RT_MAX_TOLD_NODES; i++) {
            const rt_node_card *card = &cluster->nodes.items[i]->card;
            if (card->is_draining || strcmp(card->url, cluster->self.url) == 0 ||
                is_far != (region_of(card) != region_of(&cluster->self)))
                continue;
            rt_write_blob(&spares, rt_bytes_of_text(card->url));
            count++;
        }
    bool is_same = spares.bits == cluster->spares.bits &&
                   (!count || memcmp(spares.data, cluster->spares.data, spares.bits / 8) == 0);
    free(cluster->spares.data);
    cluster->spares = spares;
    for (uint32_t route = 1; !is_same && route <= lobby->worker_count; route++)
        rt_tell_neighbours(lobby, route);
}

void rt_hear_node(rt_lobby *lobby, const rt_node_card *card)
{
    rt_cluster *cluster = lobby->cluster;
    rt_neighbour *node = rt_find_neighbour(lobby, card->id);
    if (!node && cluster->nodes.count == RT_MAX_NODES)
        return;
    bool is_change = !node || node->card.is_draining != card->is_draining;
    if (!node) {
        node = RT_APPEND(cluster->nodes) = RT_NEW(rt_neighbour, 1);
        node->route = RT_ROUTES + cluster->last_route++;
    }
    node->card = *card;
    node->round = card->is_ready ? cluster->round : 0;
    if (is_change)
        update_spares(lobby);
}

void rt_forget_node(rt_lobby *lobby, uint64_t id)
{
    rt_cluster *cluster = lobby->cluster;
    rt_neighbour *gone = rt_find_neighbour(lobby, id);
    if (!gone)
        return;
    for (uint32_t i = 0; i < cluster->nodes.count; i++)
        if (cluster->nodes.items[i] == gone)
            cluster->nodes.items[i] = cluster->nodes.items[--cluster->nodes.count];
    rt_drop_waiters(lobby, gone->route);
    free(gone);
    update_spares(lobby);
    RT_EACH_INDEXED(rt_lobby_room, room, &lobby->directory.abroad)
        if (room->berth->tenure.owner == id)
            rt_note_orphan(lobby, room);
    cluster->beat_us = 0;
}

/* ---- Choices. Each is the node with the highest score; 0 is no candidate. ---- */

static uint64_t lot_of(const rt_node_card *card, uint64_t subject)
{
    return rt_hash(subject, RT_BYTES_OF(card->id)) >> 8 | 1;
}

static uint64_t lightness_of(const rt_node_card *card)
{
    return ((uint64_t)1 << 48) - RT_MIN(card->load_us / card->workers, UINT32_MAX);
}

const rt_neighbour *rt_find_clerk(const rt_lobby *lobby, const char *game, rt_bytes region)
{
    const rt_cluster *cluster = lobby->cluster;
    uint64_t wanted = region.size ? rt_region_key(region) : region_of(&cluster->self);
    uint64_t subject = rt_region_key(rt_bytes_of_text(game));
    const rt_neighbour *best = NULL;
    uint64_t best_score = 0;
    bool has_regions = false;
    for (uint32_t i = 0; i < cluster->nodes.count; i++) {
        const rt_node_card *card = &cluster->nodes.items[i]->card;
        uint64_t score = (uint64_t)(region_of(card) == wanted) << 62 |
                         (uint64_t)!card->is_draining << 61 | lot_of(card, subject);
        has_regions |= *card->region;
        if (score > best_score && offer_of(card, game)) {
            best = cluster->nodes.items[i];
            best_score = score;
        }
    }
    return region.size && has_regions && !(best_score >> 62) ? NULL : best;
}

bool rt_is_clerk(const rt_lobby *lobby, const rt_edition *edition)
{
    const rt_neighbour *clerk =
        lobby->cluster ? rt_find_clerk(lobby, edition->schema->game, (rt_bytes){0}) : NULL;
    return !clerk || clerk->card.id == lobby->cluster->self.id;
}

uint32_t rt_place_room_abroad(const rt_lobby *lobby, const rt_edition *edition, bool has_room_here,
                              uint32_t preferred)
{
    const rt_cluster *cluster = lobby->cluster;
    if (!cluster)
        return 0;
    rt_node_card self = {.workers = lobby->worker_count, .load_us = rt_node_load_us(lobby)};
    uint64_t best_score = has_room_here ? 2 * lightness_of(&self) + (preferred < RT_ROUTES) : 0;
    uint32_t best = 0;
    for (uint32_t i = 0; i < cluster->nodes.count; i++) {
        const rt_neighbour *node = cluster->nodes.items[i];
        const rt_node_card *card = &node->card;
        uint64_t score = 2 * lightness_of(card) + (node->route == preferred);
        if (score > best_score && card->id != cluster->self.id && !card->is_full &&
            region_of(card) == region_of(&cluster->self) && offer_of(card, edition->schema->game)) {
            best = node->route;
            best_score = score;
        }
    }
    return best;
}

static bool can_run(const rt_offered_game *offer, const rt_tenure *tenure)
{
    for (int i = 0; offer && i < RT_MAX_UNFIT_CODES; i++)
        if (tenure->unfit_codes[i] == offer->code)
            return false;
    return offer && (tenure->can_carry || offer->code == tenure->code);
}

rt_neighbour *rt_find_heir(const rt_lobby *lobby, const rt_lobby_room *room,
                           const rt_tenure *tenure, bool is_planned)
{
    const rt_cluster *cluster = lobby->cluster;
    rt_neighbour *best = NULL;
    uint64_t best_score = 0;
    for (uint32_t i = 0; i < cluster->nodes.count; i++) {
        const rt_node_card *card = &cluster->nodes.items[i]->card;
        /* Nobody else may take a room whose owner has a lease. */
        bool is_named = card->id == tenure->heir || card->id == tenure->owner;
        uint64_t score = (uint64_t)is_named << 63 | (uint64_t)!card->is_draining << 62 |
                         (uint64_t)(region_of(card) == tenure->region) << 61 |
                         (uint64_t)!card->is_full << 60 |
                         (is_planned ? lightness_of(card) : lot_of(card, room->entry.listing.id));
        if (score > best_score &&
            !(is_planned && (card->is_draining || card->id == cluster->self.id)) &&
            can_run(offer_of(card, room->edition->schema->game), tenure)) {
            best = cluster->nodes.items[i];
            best_score = score;
        }
    }
    return best;
}

uint32_t rt_heir_of(const rt_lobby *lobby, const rt_lobby_room *room)
{
    if (!lobby->cluster || rt_is_cut_off(lobby))
        return 0;
    rt_tenure tenure = room->berth->tenure;
    tenure.can_carry = true;
    const rt_neighbour *heir = rt_find_heir(lobby, room, &tenure, true);
    return heir ? heir->route : 0;
}

rt_bytes rt_url_at(const rt_lobby *lobby, uint32_t route)
{
    const rt_neighbour *node = route >= RT_ROUTES ? rt_neighbour_at(lobby, route) : NULL;
    return rt_bytes_of_text(node ? node->card.url : "");
}
