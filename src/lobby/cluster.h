/* A lobby as one of a cluster's. It mirrors the other nodes' rooms, passes each JOIN to the node
 * that decides it, keeps its own rooms safe in the registry, and takes over those of a node that
 * has gone. It still does no I/O: orders for the registry go out, and their outcomes and the news
 * come in. All nodes hear the news in one order, so they need not agree on anything among
 * themselves. */
#ifndef RT_LOBBY_CLUSTER_H
#define RT_LOBBY_CLUSTER_H

#include "lobby/lobby.h"

enum {
    RT_CLUSTER_FORMAT = 1, /* of the news, and of all that the registry stores */
    RT_LEASE_MS = 2500,
    RT_BEAT_US = 250000,
    RT_MAX_REGION_BYTES = 32,
    RT_MAX_NODES = 1024,
    RT_NODE_ID_DIGITS = 16, /* in hex */
};

/* cluster/registry.lua says what each does. */
typedef enum rt_order_kind {
    RT_ORDER_BEAT,    /* `news` is the node's card; `more` is not empty if all should hear it */
    RT_ORDER_LEAVE,   /* give up the lease */
    RT_ORDER_LIST,    /* from the cursor in `more` -> the next, or none */
    RT_ORDER_CARD,    /* `news` is the room's card */
    RT_ORDER_IMAGE,   /* `more` is a record of a vault */
    RT_ORDER_JOURNAL, /* likewise */
    RT_ORDER_RELEASE, /* `news` is a card without an owner; `more` is its image, if that is new */
    RT_ORDER_TAKE,    /* `news` is its next card; `more` is the head of its last -> its records */
    RT_ORDER_END,     /* `news` says that it has gone; `more` is not empty if it has ever moved */
    RT_ORDER_TELL,    /* `news` for the node `subject`, or for all if that is 0 */
    RT_ORDER_COUNT
} rt_order_kind;

typedef struct rt_order {
    rt_order_kind kind;
    uint64_t subject; /* a room, or a node */
    rt_bytes news, more;
} rt_order;

typedef enum rt_verdict {
    RT_VERDICT_DONE,
    RT_VERDICT_REFUSED,   /* the room is another's; `bytes` is its card, unless it has ended */
    RT_VERDICT_FORGOTTEN, /* the registry does not know this node, or this room */
} rt_verdict;

typedef struct rt_order_outcome {
    rt_order_kind kind;
    uint64_t subject;
    rt_verdict verdict;
    rt_bytes bytes;
} rt_order_outcome;

typedef struct rt_offered_game {
    char name[RT_MAX_NAME_BYTES + 1];
    uint64_t code;
} rt_offered_game;

/* What each node tells the others of itself. */
typedef struct rt_node_card {
    uint64_t id;
    char url[RT_MAX_NODE_URL_BYTES + 1], region[RT_MAX_REGION_BYTES + 1];
    uint32_t workers, rooms, players;
    uint64_t load_us; /* of a core each second, over all its workers */
    bool is_ready;    /* the registry has all its rooms, and it has all the registry's */
    bool is_draining, is_full;
    uint32_t game_count;
    rt_offered_game games[RT_MAX_GAMES];
} rt_node_card;

typedef struct rt_cluster_desc {
    uint64_t node; /* random, and new at each start */
    const char *url, *region;
    /* Each has one outcome, in order, unless the registry is lost first. It may not call the lobby.
     */
    void (*order)(void *context, const rt_order *order);
    void *context;
} rt_cluster_desc;

typedef struct rt_cluster_stats {
    uint64_t orders, order_bytes;
    uint64_t rooms_taken, rooms_handed_over, rooms_lost; /* lost: taken while it was cut off */
    uint64_t rooms_abroad, held_asks;
    bool is_cut_off;
} rt_cluster_stats;

/* Before the first room. It is cut off until it has reached the registry, and heard all of it. */
void rt_lobby_join_cluster(rt_lobby *lobby, const rt_cluster_desc *desc);
void rt_lobby_reach_registry(rt_lobby *lobby, bool is_reached);
void rt_lobby_take_outcome(rt_lobby *lobby, const rt_order_outcome *outcome);
/* False if it is malformed, and was dropped. */
bool rt_lobby_hear(rt_lobby *lobby, rt_bytes news);

/* ---- These also answer for a lobby that is alone. ---- */

/* Whether it is hearing the registry out, or rooms are on their way from there. */
bool rt_lobby_is_catching_up(const rt_lobby *lobby);
/* Drains every worker, and starts to move the rooms to other nodes. Gives how many times
 * `chore_done` will be called with `task`. */
uint32_t rt_lobby_drain_node(rt_lobby *lobby, uint64_t task);
/* Whether a room is still on its way to another node, or could be. */
bool rt_lobby_is_handing_over(const rt_lobby *lobby);
/* Once it has stopped and its workers are gone: leaves its rooms to the registry. Those that are
 * still its own when rt_lobby_is_leaving is false must be saved. */
void rt_lobby_leave_cluster(rt_lobby *lobby);
bool rt_lobby_is_leaving(const rt_lobby *lobby);

void rt_lobby_describe_node(const rt_lobby *lobby, rt_node_card *card);
/* The nodes that have a lease, as they last described themselves; NULL after the last. */
const rt_node_card *rt_lobby_node(const rt_lobby *lobby, uint32_t index);
rt_cluster_stats rt_lobby_cluster_stats(const rt_lobby *lobby);

#endif
