/* The insides of a lobby's part in a cluster, and what its files call in each other. */
#ifndef RT_LOBBY_CLUSTERING_H
#define RT_LOBBY_CLUSTERING_H

#include "lobby/news.h"

typedef enum rt_footing {
    RT_FOOTING_AWAY,    /* the registry cannot be reached */
    RT_FOOTING_LISTING, /* it has claimed its rooms, and hears of all others */
    RT_FOOTING_WAITING, /* for the nodes that it knew to do the same */
    RT_FOOTING_READY,
    RT_FOOTING_LEFT,
} rt_footing;

typedef struct rt_neighbour {
    rt_node_card card;
    uint32_t route; /* RT_ROUTES or more: it stands for a worker's, where the node holds a JOIN */
    uint32_t round; /* in which it was last heard to be ready */
} rt_neighbour;

/* A room's place in the cluster, here or abroad. */
typedef struct rt_berth {
    rt_tenure tenure;
    uint32_t round;       /* in which its card was last heard */
    uint64_t image_order; /* from which on the registry has its image; 0 for none */
    bool is_stale;        /* its card is to be sent */
    bool is_being_taken, is_released, is_stranded, is_orphan;
    uint64_t orphaned_us;
    uint16_t coming[2], coming_to_team[RT_MAX_PLANNED_TEAMS]; /* as its owner counts them */
    RT_ARRAY(uint64_t) booked;
} rt_berth;

typedef struct rt_cluster {
    rt_cluster_desc desc;
    rt_node_card self;
    rt_footing footing;
    uint32_t round;                 /* counts the times that it has begun to list */
    uint64_t outcomes, round_order; /* of `stats.orders`; and the last before this stage began */
    uint64_t beat_us, told_us, waits_until_us;
    uint32_t told_state, last_route, takes;
    bool is_leaving, has_new_owners;
    RT_ARRAY(rt_neighbour *) nodes; /* with this one, as the others know it */
    RT_ARRAY(uint64_t) stale_cards;
    RT_ARRAY(uint64_t) orphans;
    rt_index passed_asks;
    rt_queue held_asks, unsent_bans;
    rt_writer news, options, spares;
    rt_cluster_stats stats;
} rt_cluster;

/* cluster.c */
/* Gives its number, or 0 if the registry is away and it was dropped. */
uint64_t rt_give_order(rt_lobby *lobby, rt_order order);
/* Sends what is in `news`, to all if `node` is 0. */
void rt_send_to_node(rt_lobby *lobby, uint64_t node);
void rt_beat(rt_lobby *lobby);

/* neighbours.c */
rt_neighbour *rt_find_neighbour(const rt_lobby *lobby, uint64_t id);
rt_neighbour *rt_neighbour_at(const rt_lobby *lobby, uint32_t route);
uint64_t rt_region_key(rt_bytes region);
void rt_hear_node(rt_lobby *lobby, const rt_node_card *card);
void rt_forget_node(rt_lobby *lobby, uint64_t id);
/* The node that fills the game's rooms in the region, and holds its queue; NULL if there is none.
 * An empty region is this node's own if the game runs there, or else any. */
const rt_neighbour *rt_find_clerk(const rt_lobby *lobby, const char *game, rt_bytes region);
/* The node that should take an orphan; or with `is_planned`, the other node that should be given a
 * room. NULL if none can. */
rt_neighbour *rt_find_heir(const rt_lobby *lobby, const rt_lobby_room *room,
                           const rt_tenure *tenure, bool is_planned);

/* mirrors.c */
/* In the cluster's `news`. */
rt_bytes rt_card_of(rt_lobby *lobby, const rt_lobby_room *room, const rt_tenure *tenure);
void rt_send_card(rt_lobby *lobby, rt_lobby_room *room);
void rt_send_cards(rt_lobby *lobby);
void rt_hear_card(rt_lobby *lobby, const rt_room_card *card);
void rt_hear_open(rt_lobby *lobby, const rt_room_card *card);
void rt_hear_gone(rt_lobby *lobby, uint64_t id, uint32_t term, rt_reason reason);
void rt_order_end(rt_lobby *lobby, uint64_t id, uint32_t term, bool is_for_good);
void rt_forget_told_bookings(rt_lobby_room *room);
void rt_drop_mirror(rt_lobby *lobby, rt_lobby_room *room);

/* takeover.c */
void rt_release_held_asks(rt_lobby *lobby);
/* It is another's now, so its clients are sent there. It becomes a mirror. */
void rt_give_up_room(rt_lobby *lobby, rt_lobby_room *room, uint64_t owner);
void rt_note_orphan(rt_lobby *lobby, rt_lobby_room *room);
void rt_look_after_orphans(rt_lobby *lobby);
void rt_finish_taking(rt_lobby *lobby, rt_lobby_room *room, const rt_order_outcome *outcome);

/* hops.c: false if it is malformed */
bool rt_hear_of_ask(rt_lobby *lobby, rt_news_kind kind, rt_reader *in);
/* Those that have had no answer, whose room has moved, or that wait on a node which has gone. */
void rt_ask_again(rt_lobby *lobby);

#endif
