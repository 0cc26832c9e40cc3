/* A host's insides, and what its files call in each other. */
#ifndef RT_SERVER_HOSTING_H
#define RT_SERVER_HOSTING_H

#include "base/tenants.h"
#include "link/mail.h"
#include "lobby/directory.h"
#include "lobby/limiter.h"
#include "lobby/ticket.h"
#include "server/host.h"
#include "sync/snapshot.h"

enum { RT_SLICES = 32 }; /* of a tick's period: see hosted_room.c */

typedef struct rt_hosted_game {
    rt_rules *rules;
    rt_encoder encoder;
    uint64_t code;
    void *input; /* scratch space */
    uint32_t most_post_bytes;
} rt_hosted_game;

/* What the host keeps for a seat, beside the room and across connections. */
typedef struct rt_hosted_seat {
    rt_peer *peer;
    uint64_t heard_us; /* last, from the connection before this one */
    /* While it has no connection: when it counts as away, or if it is away, when it is given up. */
    uint64_t absent_until_us;
    uint64_t *spent_us; /* by message type, and then for refusals: see peer_posts.c */
    /* The last stretch of time in which the network was seen to hold up its client's messages. */
    uint64_t delay_start_us, delay_end_us;

    uint32_t predicted_hash;
} rt_hosted_seat;

typedef struct rt_hosted_room {
    rt_indexed by_id;
    rt_listing listed; /* as the lobby was last told */
    rt_host *host;
    rt_hosted_game *game;
    rt_room *room;
    rt_snapshot snapshot;
    rt_hosted_seat *seats;
    rt_alarm alarm;
    uint64_t born_us;
    uint64_t next_slice; /* of the next tick: see hosted_room.c */
    uint64_t tick_due_us, hold_ends_us;
    bool changed; /* without a tick: frames are owed */
    bool recorded, unrepeatable;

    /* In the vault: where its last image is, and its bytes from there on. */
    uint64_t kept_at, kept_bytes;
    struct rt_hosted_room *kept_before, *kept_after;
    uint64_t told_ask, facts_hash;
    /* A lasting room can go back to a save, and then make again the asks that were open in it. */
    uint64_t open_ask_at_saves[2];
    bool is_unrelayed, is_image_relayed; /* in a cluster */
    uint32_t relayed_bytes;              /* of its journal */
    uint64_t open_ask_at_relay;
    uint64_t saved_us, saved_events; /* of a lasting room's last save */
} rt_hosted_room;

/* The part of a peer that only UDP has. */
typedef struct rt_udp_peer {
    rt_indexed by_id;
    rt_peer *peer;
    rt_seal seal;
    rt_address address;
    rt_welcome_packet
        *welcome; /* kept for sending again until the client has shown that it has it */
    struct rt_new_path *new_path;
} rt_udp_peer;

typedef struct rt_hash_pair {
    uint32_t tick;
    uint16_t hashes[2]; /* the client's and the room's */
    bool known[2];
} rt_hash_pair;

typedef struct rt_teleport_note {
    rt_id id;
    uint32_t tick;
} rt_teleport_note;

typedef struct rt_peer_inputs {
    rt_queue queue;
    uint32_t last_tick, stated_lag;
    uint32_t switches;    /* of the input that stands */
    uint32_t agreed_tick; /* the last that the client predicted rightly */
    rt_teleport_note teleports[4];
    uint32_t teleport_count;
    bool mispredicted;
    uint64_t next_correction_us;
    rt_hash_pair *hashes; /* a ring by tick, once the client has sent a hash */
} rt_peer_inputs;

typedef struct rt_budget {
    uint32_t bytes_per_s, uncut_bytes_per_s, arriving_bytes_per_s;
    uint32_t sent_bytes, arrived_bytes, judged_bytes; /* of frames, ever; they wrap */
    /* The least time from a frame to its receipt: in this interval, on this route, and since the
     * last cut took effect. Each is 0 until known. */
    uint32_t delay_us, least_delay_us, drained_to_us;
    uint32_t calm_intervals, flat_intervals;
    uint32_t backlogs; /* intervals in a row that had one */
    bool draining, had_backlog;
    uint64_t judged_us, cut_us, sent_us;
    uint64_t seen_us; /* when the newest frame that has arrived was sent */
} rt_budget;

typedef enum rt_peer_stage {
    RT_PEER_NEW,    /* has not asked to join */
    RT_PEER_ASKING, /* the lobby has its JOIN */
    RT_PEER_SEATED,
    RT_PEER_CLOSING, /* its last words are on their way */
    RT_PEER_GONE,    /* it is freed at its next turn */
} rt_peer_stage;

struct rt_peer {
    rt_host *host;
    rt_hosted_room *room; /* while seated */
    rt_udp_peer *udp;
    struct rt_peer_channel *channel; /* once its client has offered WebRTC */
    rt_seat seat;
    int stream; /* -1 for none */
    rt_peer_stage stage;
    bool blocked; /* its stream is full, or its client has not used the handshake's keys yet */
    bool is_left_waiting; /* by the lobby */
    bool owes_frame, sending_first_frame;
    bool is_invited; /* to offer WebRTC */
    rt_alarm alarm;
    rt_link link;
    rt_inbox inbox;
    rt_viewer viewer;
    rt_peer_inputs inputs;
    rt_budget budget;
    uint32_t frame_end;     /* the link's `put_bytes` after the last frame */
    uint32_t released_post; /* the last that was sent by a tick whose frame has been put */
    uint64_t work;          /* in this second */
    uint64_t work_second_us, began_us;
    uint64_t progress_us; /* when it last had no backlog, or made headway with one */
    uint64_t resync_us;
    rt_indexed by_ask;
    uint64_t network;
    rt_tenant *tenant, *stranger; /* in the host's lists of those, or NULL */
    uint32_t place;               /* in the host's `peers` */
};

struct rt_host {
    rt_host_desc desc;
    rt_host_stats *stats;
    uint64_t now_us, rooms_made, last_ask;
    bool stopping, closing; /* see RT_MEMO_STOP */
    RT_ARRAY(rt_hosted_game *) games;
    RT_ARRAY(rt_peer *) peers;
    rt_index rooms, asking, udp_peers, used_hellos;
    struct rt_used_hello *oldest_hello, *newest_hello;
    rt_tenants tenants;   /* the peers from other machines */
    rt_tenants strangers; /* those from anywhere that have sent no JOIN */
    rt_limiter *networks_handshakes, *all_handshakes;
    rt_heap room_alarms, peer_alarms;
    uint32_t rooms_by_slice[RT_SLICES];
    rt_writer body, packet, record;
    uint64_t vault_bytes, kept_bytes; /* ever; and those that rooms still need */
    rt_hosted_room *first_kept, *last_kept;
    bool is_in_cluster;
    rt_bytes neighbours; /* its own copy of RT_MEMO_NEIGHBOURS's body */
    RT_ARRAY(uint64_t) unrelayed;
    uint64_t relay_us;
};

/* host.c */
rt_hosted_game *rt_host_find_game(const rt_host *host, uint64_t code);
void rt_host_tell(const rt_host *host, rt_memo memo);

static inline rt_hosted_room *rt_host_find_room(const rt_host *host, uint64_t id)
{
    return (rt_hosted_room *)rt_index_find(&host->rooms, id);
}

/* shares.c */
void rt_shares_init(rt_host *host);
void rt_shares_free(rt_host *host);
/* Why a new connection cannot have one of the places that are left, or NULL. */
const char *rt_shares_refusal(const rt_host *host, uint64_t network, uint32_t places);
/* Counts one, if the rates allow it. */
bool rt_shares_take_handshake(rt_host *host, uint64_t network);
/* Counts it against its network. Another that has sent no JOIN may be told to dial again. */
void rt_shares_enrol(rt_peer *peer, uint64_t network);

/* gate.c */
void rt_udp_peer_free(rt_host *host, rt_udp_peer *udp);
/* Forgets the HELLOs whose cookies have expired by then. */
void rt_forget_hellos(rt_host *host, uint64_t now_us);
void rt_udp_take_response(rt_peer *peer, rt_bytes body);

/* peer.c */
rt_peer *rt_peer_create(rt_host *host, bool datagrams);
void rt_peer_free(rt_peer *peer);
/* `after_loss` says that datagrams before this one are missing. */
void rt_peer_receive(rt_peer *peer, rt_bytes bytes, bool after_loss);
/* Keeps the board's note of it up to date. */
void rt_peer_note_on_board(const rt_peer *peer);
/* Checks its timeouts and sends what is due. It may free the peer, or unseat it. */
void rt_peer_serve(rt_peer *peer);
void rt_peer_flush(rt_peer *peer);
void rt_peer_schedule(rt_peer *peer);
/* Parts it from its seat, which stays as it is, and tells the client why. */
void rt_peer_dismiss(rt_peer *peer, rt_reason reason, const char *detail);
/* Likewise, but the client is to dial this route. */
void rt_peer_redirect(rt_peer *peer, uint32_t route);
/* At the node with this URL, unless it is empty. */
void rt_peer_redirect_to(rt_peer *peer, uint32_t route, rt_bytes url);
/* As the host stops: for good, or until it is back. */
void rt_peer_see_off(rt_peer *peer);
/* Also gives up its seat. */
void rt_peer_expel(rt_peer *peer, rt_reason reason, const char *detail);

/* admit.c */
void rt_admit(rt_peer *peer, rt_bytes body);
void rt_take_answer(rt_host *host, const rt_memo *memo);
/* Tells the lobby, if that has its JOIN. */
void rt_stop_asking(rt_peer *peer);

/* handover.c */
void rt_start_room(rt_host *host, const rt_memo *order);
/* Its clients go to the route, at the node with this URL unless that is empty. */
void rt_evict_room(rt_hosted_room *hosted, uint32_t route, rt_bytes url);
/* Likewise, but nobody wants its image. */
void rt_disown_room(rt_hosted_room *hosted, uint32_t route, rt_bytes url);
void rt_recode_room(rt_hosted_room *hosted, uint64_t code);

/* hosted_asks.c */
/* Tells the lobby of those that it has not been told of since the room came here. */
void rt_tell_asks(rt_hosted_room *hosted);
void rt_take_answer_to_ask(rt_hosted_room *hosted, const rt_memo *memo);
/* Call as a lasting room is saved. */
void rt_note_open_asks(rt_hosted_room *hosted);

uint64_t rt_first_open_ask(const rt_hosted_room *hosted);

/* relaying.c: outside a cluster these do nothing */
void rt_note_unrelayed(rt_hosted_room *hosted);
void rt_relay_room(rt_hosted_room *hosted);
/* False if no room is due. */
bool rt_relay_next(rt_host *host);
void rt_relay_again(rt_hosted_room *hosted);
void rt_take_neighbours(rt_host *host, rt_bytes urls);
void rt_tell_spare_nodes(rt_peer *peer);

/* keeping.c */
rt_image rt_image_of(const rt_hosted_room *hosted, bool with_schema);
void rt_keep_journal(void *context, rt_bytes entries);
/* Puts the checkpoint and the journal in the vault. No event may run between a checkpoint and this.
 */
void rt_keep_image(rt_hosted_room *hosted);
void rt_stop_keeping(rt_hosted_room *hosted);
/* Also shows a replay how the room stands at its end. */
void rt_end_segments(rt_hosted_room *hosted);
void rt_tell_image(rt_hosted_room *hosted, rt_memo_kind kind);
/* Takes a checkpoint and saves a world, if either is due. */
void rt_keep_up(rt_hosted_room *hosted);
uint64_t rt_world_due_us(const rt_hosted_room *hosted);
void rt_tidy_vault(rt_host *host);

/* hosted_room.c */
/* It is empty until a room moves in. */
rt_hosted_room *rt_hosted_room_create(rt_host *host, uint64_t id, rt_hosted_game *game);
rt_room_hooks rt_hooks_of(rt_hosted_room *hosted);
/* `origin` is an image's. */
void rt_hosted_room_move_in(rt_hosted_room *hosted, rt_room *room, uint64_t origin);
uint64_t rt_hosted_room_origin(const rt_hosted_room *hosted);
/* Gives each person time to dial, less the `absent_ms` that have gone already. */
void rt_hosted_room_await_clients(rt_hosted_room *hosted, uint64_t absent_ms);
/* These two need its seats to have no peers. */
void rt_hosted_room_move_out(rt_hosted_room *hosted);
void rt_hosted_room_free(rt_hosted_room *hosted);
/* Tells the lobby, if there is news. */
void rt_hosted_room_list(rt_hosted_room *hosted);
void rt_tell_facts(rt_hosted_room *hosted);
void rt_hosted_room_close(rt_hosted_room *hosted, rt_reason reason);
/* Without a tick: tells the room the time, short of its next timer. */
void rt_hosted_room_age(rt_hosted_room *hosted);
bool rt_hosted_room_apply(rt_hosted_room *hosted, rt_event event);
void rt_hosted_room_hold(rt_hosted_room *hosted, rt_seat seat);
/* Without a tick: frames are made again although no event has come. */
void rt_hosted_room_wake(rt_hosted_room *hosted);
void rt_hosted_room_serve(rt_hosted_room *hosted);

/* peer_frames.c */
void rt_peer_put_frame(rt_peer *peer);
bool rt_peer_has_backlog(const rt_peer *peer);
void rt_peer_take_receipt(rt_peer *peer, uint32_t age_ticks, uint32_t frame_bytes);

/* peer_inputs.c */
bool rt_peer_take_inputs(rt_peer *peer, rt_bytes body);
/* Before a tick. */
void rt_peer_apply_inputs(rt_peer *peer);
/* After a tick. */
void rt_hash_predictions(rt_hosted_room *hosted);
void rt_peer_put_correction(rt_peer *peer);

/* peer_posts.c */
/* What the client has sent since then may now arrive all at once, and still be within its rate. */
void rt_peer_note_delay(rt_peer *peer, uint64_t since_us);
bool rt_peer_take_post(rt_peer *peer, const rt_unit *unit);

static inline rt_seat_state *rt_peer_seat(const rt_peer *peer)
{
    return &peer->room->room->seats[peer->seat];
}

/* What sending to it, or hearing from it, touches besides the peer itself. */
static inline void rt_peer_prefetch(const rt_peer *peer)
{
    rt_prefetch(peer->udp, sizeof *peer->udp);
    rt_prefetch(peer->link.stream, sizeof *peer->link.stream);
    rt_prefetch(peer->link.outgoing.data, 128);
    rt_prefetch(peer->inputs.queue.data, 1);
    rt_prefetch(peer->viewer.known, 1);
    if (peer->room)
        rt_prefetch(rt_peer_seat(peer), sizeof(rt_seat_state));
}

#endif
