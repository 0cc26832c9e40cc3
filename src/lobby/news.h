/* What the nodes of a cluster tell each other, and the registry stores. Each begins with a letter.
 *
 *   N  a node    u64 id, texts url and region, varints workers, rooms, players and load,
 *                byte 1 if ready + 2 if draining + 4 if full, a count of (text game, u64 code)
 *   D  it is gone  its id, in 16 hex digits
 *   R  a room    its head: the owner in 16 hex digits (zeros for none) and the term in 8; then
 *                rt_room_card's fields in order
 *   O  open one  the same
 *   G  it ended  varints room, term and reason
 *   S  the list that this node asked for is whole
 *   B  a ban, or its lifting, as a request of the store's
 *   A  a JOIN    rt_hop's fields in order
 *   T  its answer  u64 the sender, u64 key, byte kind, varint number, and the memo's body
 *   H  its client has hung up  u64 key
 *   V  give up a seat  varints room, seat and stay
 *
 * A text is a blob. A later format may add at the end of all but B and T. */
#ifndef RT_LOBBY_NEWS_H
#define RT_LOBBY_NEWS_H

#include "lobby/cluster.h"
#include "lobby/question.h"

enum { RT_CARD_HEAD_BYTES = 1 + RT_NODE_ID_DIGITS + 8, RT_MAX_UNFIT_CODES = 4 };

typedef enum rt_news_kind {
    RT_NEWS_NODE = 'N',
    RT_NEWS_NODE_GONE = 'D',
    RT_NEWS_ROOM = 'R',
    RT_NEWS_OPEN = 'O',
    RT_NEWS_ROOM_GONE = 'G',
    RT_NEWS_LIST_STANDS = 'S',
    RT_NEWS_BAN = 'B',
    RT_NEWS_ASK = 'A',
    RT_NEWS_ANSWER = 'T',
    RT_NEWS_HUNG_UP = 'H',
    RT_NEWS_VACATE = 'V',
} rt_news_kind;

/* Who has a room, and who could. */
typedef struct rt_tenure {
    uint64_t owner;  /* 0 while it rests in the registry */
    uint32_t term;   /* rises with each owner; 0 until its first has heard of it */
    uint64_t heir;   /* that its last owner has chosen, or 0 */
    uint64_t code;   /* of its image */
    uint64_t region; /* a hash */
    uint64_t
        rested_ms;  /* when it was put to rest whole; 0 if play may have gone on after its image */
    bool can_carry; /* that image has no journal, so other code can take it */
    bool has_landed, is_current; /* on its owner; and on that node's newest code */
    uint64_t unfit_codes[RT_MAX_UNFIT_CODES];
} rt_tenure;

typedef struct rt_room_card {
    rt_tenure tenure;
    char game[RT_MAX_NAME_BYTES + 1];
    rt_listing listing; /* its id, counts, `locked`, and as `open` whether its host has seats */
    rt_charter charter;
    bool recorded;
    uint16_t coming[2], coming_to_team[RT_MAX_PLANNED_TEAMS];
    int32_t rating;
    uint32_t awaited;
    uint64_t schema_hash;
    rt_bytes options; /* with their names: see schema/value_named.h */
    rt_bytes facts;   /* for that schema */
    rt_bytes booked;  /* u64 nonces: other nodes' bookings that `coming` counts from now on */
} rt_room_card;

/* A JOIN on its way from the node that holds its connection. */
typedef struct rt_hop {
    uint64_t origin, key, network;
    uint64_t failed_room;
    uint64_t room; /* that it has been booked into, or 0 */
    int32_t team;
    uint32_t tries;
    bool has_place;
    rt_queue_place place; /* with, as `since_ms`, how long it has waited */
    rt_bytes join;
} rt_hop;

/* Empties `out` first, as do the writers below. */
void rt_begin_news(rt_writer *out, rt_news_kind kind);
void rt_write_node_card(rt_writer *out, const rt_node_card *card);
void rt_write_card_head(rt_writer *out, rt_news_kind kind, const rt_tenure *tenure);
void rt_write_room_card(rt_writer *out, rt_news_kind kind, const rt_room_card *card);
void rt_write_hop(rt_writer *out, const rt_hop *hop);

/* Each starts after the letter, and borrows from the reader. */
uint64_t rt_read_hex(rt_reader *in, uint32_t digits);
bool rt_read_node_card(rt_reader *in, rt_node_card *card);
bool rt_read_room_card(rt_reader *in, rt_room_card *card);
bool rt_read_hop(rt_reader *in, rt_hop *hop);

#endif
