/* The verbs that list what the supervisor itself knows. */
#include "server/verbs.h"

#include "lobby/room_code.h"
#include "net/now.h"
#include "server/words.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static json_t *code_of(const rt_edition *edition)
{
    return json_sprintf("%016" PRIx64, edition->code);
}

uint32_t rt_page_end(rt_task *task, uint32_t skip, uint32_t count, uint32_t total)
{
    task->total = total;
    return count ? (uint32_t)RT_MIN((uint64_t)skip + count, total) : total;
}

/* ---- Rooms ---- */

json_t *rt_join_code_json(uint64_t room)
{
    char code[RT_ROOM_CODE_BYTES + 1];
    rt_room_code_write((uint32_t)room, code);
    return json_string(code);
}

void rt_add_room_row(rt_task *task, const rt_lobby_room *room, const char *note)
{
    const rt_listing *listing = &room->entry.listing;

    uint64_t now_ms = rt_unix_ms();
    uint64_t age_ms =
        room->charter.created_ms ? now_ms - RT_MIN(room->charter.created_ms, now_ms) : 0;
    json_array_append_new(
        task->rows,
        json_pack("{sI ss si si si si si so sb sI so sb ss*}", "id", (json_int_t)listing->id,
                  "game", room->edition->schema->game, "worker", room->route, "players",
                  listing->players, "bots", listing->bots, "spectators", listing->spectators,
                  "seats", room->edition->schema->max_seats, "join_code",
                  rt_join_code_json(listing->id), "private", room->charter.is_private, "age_s",
                  (json_int_t)(age_ms / 1000), "code", code_of(room->edition), "recorded",
                  room->recorded, "note", note));
}

typedef enum order {
    BY_AGE,
    BY_ID,
    BY_GAME,
    BY_WORKER,
    BY_PLAYERS,
    BY_BOTS,
    BY_SPECTATORS,
    ORDERS
} order;

typedef struct ranked_room {
    int64_t rank;
    uint64_t id;
    const rt_lobby_room *room;
} ranked_room;

static int64_t rank_of(const rt_lobby_room *room, order by)
{
    const rt_listing *listing = &room->entry.listing;
    const int64_t ranks[ORDERS] = {-(int64_t)room->charter.created_ms,
                                   (int64_t)listing->id,
                                   room->edition->game,
                                   room->route,
                                   listing->players,
                                   listing->bots,
                                   listing->spectators};
    return ranks[by];
}

static int by_rank(const void *a, const void *b)
{
    const ranked_room *left = a;
    const ranked_room *right = b;
    if (left->rank != right->rank)
        return left->rank < right->rank ? -1 : 1;
    return (left->id > right->id) - (left->id < right->id);
}

static bool is_found(const rt_lobby_room *room, const char *find)
{
    if (!*find || strcasestr(room->edition->schema->game, find))
        return true;
    char text[24];
    rt_room_code_write((uint32_t)room->entry.listing.id, text);
    if (strcasestr(text, find))
        return true;
    snprintf(text, sizeof text, "%" PRIu64, room->entry.listing.id);
    return strstr(text, find) != NULL;
}

void rt_verb_rooms(const rt_verb_call *asked)
{
    static const char *const names[ORDERS] = {"age_s",   "id",   "game",      "worker",
                                              "players", "bots", "spectators"};
    bool descends = *asked->sort == '-';
    order by = BY_AGE;
    while (*asked->sort && by < ORDERS && strcmp(names[by], asked->sort + descends) != 0)
        by++;
    if (by == ORDERS) {
        rt_task_fail(asked->task, "rooms sort by id, game, worker, players, bots, spectators or "
                                  "age_s; a minus before it puts the highest first");
        return;
    }
    const rt_lobby_room *named = rt_lobby_find_room(asked->node->lobby, rt_number_in(asked->find));
    if (named) {
        if (rt_page_end(asked->task, asked->skip, asked->count, 1) > asked->skip)
            rt_add_room_row(asked->task, named, NULL);
        return;
    }

    uint32_t code;
    bool is_code = rt_room_code_read(asked->find, &code);
    const rt_index *rooms = &rt_lobby_directory(asked->node->lobby)->rooms;
    ranked_room *found = RT_NEW(ranked_room, rooms->count);
    uint32_t count = 0;
    RT_EACH_INDEXED(rt_lobby_room, room, rooms) {
        uint64_t id = room->entry.listing.id;
        if ((is_code && code == (uint32_t)id) || is_found(room, asked->find))
            found[count++] =
                (ranked_room){descends ? -rank_of(room, by) : rank_of(room, by), id, room};
    }
    qsort(found, count, sizeof *found, by_rank);
    for (uint32_t i = asked->skip, end = rt_page_end(asked->task, asked->skip, asked->count, count);
         i < end; i++)
        rt_add_room_row(asked->task, found[i].room, NULL);
    free(found);
}

/* ---- The node ---- */

void rt_verb_workers(const rt_verb_call *asked)
{
    const rt_node *node = asked->node;
    for (uint32_t route = 1; route <= node->worker_count; route++) {
        const rt_crew_member *worker = &node->workers[route];
        json_array_append_new(asked->task->rows,
                              json_pack("{si si sI sI sf sb}", "worker", route, "pid",
                                        worker->process.id, "rooms",
                                        (json_int_t)worker->board->stats.rooms, "connections",
                                        (json_int_t)worker->board->stats.connections, "load",
                                        rt_worker_load(node, route), "draining",
                                        rt_lobby_is_draining(node->lobby, route)));
    }
}

void rt_verb_nodes(const rt_verb_call *asked)
{
    json_t *nodes = rt_cluster_nodes(asked->node);
    json_array_extend(asked->task->rows, nodes);
    json_decref(nodes);
}

void rt_verb_games(const rt_verb_call *asked)
{
    const rt_node *node = asked->node;
    struct {
        int rooms, players, bots;
    } sums[RT_MAX_GAMES] = {0};
    RT_EACH_INDEXED(rt_lobby_room, room, &rt_lobby_directory(node->lobby)->rooms) {
        sums[room->edition->game].rooms++;
        sums[room->edition->game].players += room->entry.listing.players;
        sums[room->edition->game].bots += room->entry.listing.bots;
    }
    for (uint32_t game = 0; game < node->desc->game_count; game++) {
        const rt_edition *edition = rt_lobby_game(node->lobby, game);
        json_array_append_new(
            asked->task->rows,
            json_pack("{ss si si si si sb so}", "game", edition->schema->game, "rooms",
                      sums[game].rooms, "players", sums[game].players, "bots", sums[game].bots,
                      "tick_hz", edition->schema->tick_hz, "page",
                      node->desc->games[game].web_dir != NULL, "code", code_of(edition)));
    }
}
