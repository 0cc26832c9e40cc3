/* The Dimension dialect's insides, and what its files call in each other. */
#ifndef RT_DIALECTS_DIMENSION_PARTS_H
#define RT_DIALECTS_DIMENSION_PARTS_H

#include "base/heap.h"
#include "base/index.h"
#include "dialects/dimension_packet.h"

#include <roomtick/dimension.h>

#include <stdlib.h>

enum { RT_MAX_DIMENSION_STRANGERS = 1024, RT_DIMENSION_CODE_BYTES = 6 };

/* A newer packet on a topic replaces the one that still waits for its acknowledgement. */
typedef enum rt_topic {
    RT_TOPIC_NONE,
    RT_TOPIC_GREETING,
    RT_TOPIC_STATE,
    RT_TOPIC_REDIRECT, /* only the client's `join=` settles it */
} rt_topic;

typedef struct rt_unacknowledged {
    uint8_t *bytes;
    size_t size;
    uint8_t type;
    rt_topic topic;
    uint64_t stamp_ms, due_us, wait_us;
} rt_unacknowledged;

typedef struct rt_probe {
    uint64_t stamp_ms, sent_us;
} rt_probe;

/* Acknowledgements, resends and pings. */
typedef struct rt_dimension_link {
    uint64_t stamp_ms; /* the last that was sent */
    RT_ARRAY(rt_unacknowledged) waiting;
    uint64_t
        unanswered_us; /* since when nothing has been acknowledged; RT_NEVER if nothing waits */
    uint64_t heard_us, probe_due_us, rtt_us;
    rt_probe probes[8];
    uint32_t probe_count;
    uint64_t least_transit_ms; /* of its probes, by two clocks that need not agree */
    uint64_t seen[256];        /* hashes of its latest packets */
    uint32_t seen_count;
    uint32_t greetings; /* sent before the first was acknowledged */
    bool has_repeated;  /* it, or its network, has been seen to double a packet */
    bool has_overflowed;
} rt_dimension_link;

typedef struct rt_dimension_picture rt_dimension_picture;
typedef struct rt_dimension_party rt_dimension_party;
typedef struct rt_stand_in rt_stand_in;

/* One foreign client, known by its address. */
typedef struct rt_dimension_peer {
    rt_indexed by_address;
    rt_alarm alarm;
    rt_dimension *dimension;
    rt_address address;
    uint64_t network;
    bool is_stranger; /* it has not acknowledged a HiClient */
    uint32_t stranger_place;
    rt_dimension_link link;
    uint64_t guesses_paid_us;      /* when its wrong codes will have been forgiven */
    rt_stand_in *stand_in;         /* NULL outside a room */
    rt_dimension_picture *picture; /* NULL until it first enters a game */
} rt_dimension_peer;

struct rt_dimension {
    rt_dialect_desc desc;
    rt_dimension_io io;
    rt_dimension_adapter adapter;
    rt_index peers, parties_by_room, parties_by_code;
    rt_heap alarms;
    rt_dimension_peer *strangers[RT_MAX_DIMENSION_STRANGERS]; /* a ring: the oldest gives way */
    uint32_t next_stranger;
    uint64_t codes_drawn;
    rt_writer packet, fields;
    void *message;
};

static inline uint64_t rt_dimension_now_us(const rt_dimension_peer *peer)
{
    const rt_client_source *clients = &peer->dimension->desc.clients;
    return clients->now_us(clients->context);
}

/* Has the peer tended by then. */
static inline void rt_dimension_tend_by(rt_dimension_peer *peer, uint64_t due_us)
{
    if (!peer->alarm.place || due_us < peer->alarm.due)
        rt_heap_set(&peer->dimension->alarms, &peer->alarm, due_us);
}

/* ---- dimension_link.c ---- */

void rt_dimension_link_start(rt_dimension_peer *peer);
void rt_dimension_link_free(rt_dimension_peer *peer);
/* Sends it once, and gives its timestamp. */
uint64_t rt_dimension_send(rt_dimension_peer *peer, rt_dimension_packet packet);
/* Repeats it until it is acknowledged. */
void rt_dimension_insist(rt_dimension_peer *peer, rt_dimension_packet packet, rt_topic topic);
void rt_dimension_withdraw(rt_dimension_peer *peer, rt_topic topic);
/* When a packet that is sent now counts as lost. The peer is tended then. */
uint64_t rt_dimension_await(rt_dimension_peer *peer);
/* Whether it acknowledges something that was insisted on. */
bool rt_dimension_settle(rt_dimension_peer *peer, const rt_dimension_packet *validation);
/* Remembers the packet. */
bool rt_dimension_is_repeat(rt_dimension_peer *peer, rt_bytes packet);
void rt_dimension_take_ping(rt_dimension_peer *peer, const rt_dimension_packet *ping);
/* Does what is due. False once the peer must be dropped. */
bool rt_dimension_link_tend(rt_dimension_peer *peer);

/* ---- dimension_lobby.c ---- */

/* For a HiServer from a known peer. */
void rt_dimension_return_to_menu(rt_dimension_peer *peer);
void rt_dimension_take_event(rt_dimension_peer *peer, uint8_t kind, const char *text);
/* Whether a second copy of this move may be a key's edge of its own. */
bool rt_dimension_could_reverse(const rt_dimension_peer *peer, const rt_dimension_packet *move);
void rt_dimension_take_move(rt_dimension_peer *peer, const rt_dimension_packet *move);
void rt_dimension_take_message(rt_dimension_peer *peer, uint32_t type, const void *message);
void rt_dimension_give_up_seat(rt_dimension_peer *peer);
void rt_dimension_redraw_soon(const rt_dimension_peer *peer);
rt_dimension_peer *rt_dimension_peer_of(const rt_client *client);

/* ---- dimension_picture.c; a peer without a picture is harmless ---- */

void rt_picture_open(rt_dimension_peer *peer);
void rt_picture_free(rt_dimension_peer *peer);
/* Destroys all that `draw`, which may be NULL, does not show. */
void rt_picture_draw(rt_dimension_peer *peer, void (*draw)(rt_client *), rt_client *client);
/* `prefab` may be NULL. A NULL `scene` stops the sending of the last one. */
void rt_picture_set_scene(rt_dimension_peer *peer, const char *scene, const char *prefab);
void rt_picture_rename(rt_dimension_peer *peer, rt_id from, rt_id to);
void rt_picture_settle(rt_dimension_peer *peer, const rt_dimension_packet *validation);
/* The client may have discarded packets that it acknowledged. */
void rt_picture_distrust(rt_dimension_peer *peer);
void rt_picture_tend(rt_dimension_peer *peer);

#endif
