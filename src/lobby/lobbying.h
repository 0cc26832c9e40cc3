/* A lobby's insides, and what its files call in each other. */
#ifndef RT_LOBBY_LOBBYING_H
#define RT_LOBBY_LOBBYING_H

#include "base/heap.h"
#include "base/tenants.h"
#include "lobby/limiter.h"
#include "lobby/lobby.h"
#include "net/address.h"

enum { RT_REMEMBERED_DEPARTURES = 4096, RT_MAX_JOIN_TRIES = 4 };

/* A route from RT_ROUTES up stands for another node. This one stands for none in particular. */
#define RT_ABROAD UINT32_MAX

typedef enum rt_limit {
    RT_LIMIT_GUESTS,
    RT_LIMIT_ROOMS,
    RT_LIMIT_WAITERS,
    RT_LIMIT_GUESSES,
    RT_LIMIT_PASSWORDS,
    RT_LIMIT_COUNT
} rt_limit;

typedef struct rt_transit {
    rt_queue order;  /* the CREATE or ADOPT that starts the room, until a worker has it safe */
    rt_queue parked; /* memos for it; and ASKs that wait for it, with their route as `number` */
    uint32_t to;     /* while it is leaving */
} rt_transit;

/* The rooms that a worker was given between two timings of its ticks. */
typedef struct rt_intake {
    uint32_t rooms;
    uint64_t games;               /* a bit for each */
    uint64_t guess_us, before_us; /* of each second: their ticks, and the worker's without them */
} rt_intake;

typedef struct rt_lobby_worker {
    uint32_t rooms;
    uint64_t weight_us, extra_us; /* by estimate; and what measuring found on top */
    uint32_t busy_us;
    uint64_t ticking_us;
    rt_intake newest, timed;
    bool draining;
} rt_lobby_worker;

typedef struct rt_lobby_game_entry {
    rt_edition *edition;
    bool recorded;
    uint64_t room_us; /* what a new room's ticks take of each second; 0 until that is timed */
    uint32_t watchers;
    RT_ARRAY(uint64_t) news; /* the rooms that have changed */
    rt_writer list;          /* the notices for a new watcher, or empty */
} rt_lobby_game_entry;

typedef struct rt_departure {
    uint64_t room;
    uint32_t stay;
    bool is_everyone;
    rt_reason reason;
} rt_departure;

typedef struct rt_chore {
    uint64_t room, task;
    bool recodes;
    uint32_t route;
} rt_chore;

struct rt_lobby {
    rt_lobby_desc desc;
    uint8_t index_seed[RT_TAG_BYTES];
    uint64_t now_us, calendar_offset_ms, rooms_made, guests_made;
    bool stopping, has_full_ledger;
    RT_ARRAY(rt_lobby_game_entry) games;
    RT_ARRAY(rt_edition *) editions;
    RT_ARRAY(char *) settings;
    rt_lobby_worker workers[RT_ROUTES];
    uint32_t worker_count, players;
    struct rt_cluster *cluster; /* NULL if it is alone */
    rt_directory directory;
    rt_index codes;
    uint8_t hinted_routes[RT_PLACES];
    rt_writer scratch;

    rt_index bookings;
    struct rt_booking *oldest_booking, *newest_booking;
    /* So that a client which was not there to hear why it lost its seat can still be told. */
    rt_departure departures[RT_REMEMBERED_DEPARTURES];
    uint32_t departure_count;

    rt_index bans;
    rt_limiter *limiters[RT_LIMIT_COUNT], *ledger_shares;
    rt_tenants watching_networks, lines_networks;
    rt_queue awaiting_rooms; /* parked ASKs */
    rt_queue errands[2];     /* that wait for the store, in order, by rt_store_overtakes */
    rt_index lines, parties, waiters, waiting_nonces, waiting_players, watchers;
    uint64_t readings, pass_us, told_waiters_us, news_us;

    rt_queue chores;
    bool chore_is_running, chore_goes_abroad;
    uint64_t next_chore_us;
};

/* lobby.c */
void rt_lobby_tell(const rt_lobby *lobby, uint32_t route, rt_memo memo);
__attribute__((format(printf, 3, 4))) void
rt_lobby_log(const rt_lobby *lobby, const rt_lobby_room *room, const char *format, ...);
/* A keyed hash, which no client can aim. */
uint64_t rt_lobby_hash(const rt_lobby *lobby, char label, rt_bytes bytes);

/* Likewise but quicker, for keys that no client sees. */
uint64_t rt_index_key(const rt_lobby *lobby, rt_bytes bytes);
/* A game of "" is every game. */
uint64_t rt_player_key(const rt_lobby *lobby, const char *player, const char *game);

static inline uint64_t rt_lobby_unix_ms(const rt_lobby *lobby)
{
    return lobby->now_us / 1000 + lobby->calendar_offset_ms;
}

/* editions.c */
/* Rooms with the same one suit the same joins. */
uint64_t rt_match_key(rt_lobby *lobby, const rt_edition *edition, const void *options);
void rt_editions_free(rt_lobby *lobby);

/* placement.c */
/* The least loaded worker that takes rooms, other than `except`; 0 if there is none. */
uint32_t rt_lightest_worker(const rt_lobby *lobby, uint32_t except);
/* For a new room: likewise, but `preferred` if it is nearly as light, and none that is overloaded.
 * `edition` may be NULL. */
uint32_t rt_place_room_here(const rt_lobby *lobby, const rt_edition *edition, uint32_t preferred);
/* Or on a node that is lighter than this one. */
uint32_t rt_place_room(const rt_lobby *lobby, const rt_edition *edition, uint32_t preferred);
uint64_t rt_node_load_us(const rt_lobby *lobby);
/* Call when anything that the listing or the room's weight depends on has changed. */
void rt_relist(rt_lobby *lobby, rt_lobby_room *room, rt_listing listing);
void rt_set_route(rt_lobby *lobby, rt_lobby_room *room, uint32_t route);

/* probation.c */
void rt_put_on_probation(rt_lobby *lobby, const rt_edition *edition, uint32_t route);
/* Whether the rooms that the worker has just been given may be all that it can carry. */
bool rt_must_wait_for_room(const rt_lobby *lobby, const rt_edition *edition, uint32_t route);

/* ledger_shares.c */
void rt_note_payer(rt_lobby *lobby, rt_lobby_room *room, uint32_t seat, uint64_t network);
/* As a batch goes to the store; and as the store answers, or the room ends before that. */
void rt_bill_batch(const rt_lobby_room *room, rt_bytes batch);
void rt_settle_bill(rt_lobby *lobby, const rt_lobby_room *room, bool is_stored);
void rt_free_bill(rt_lobby_room *room);

/* rooms.c */
/* Its low half is the room's code. */
uint64_t rt_draw_room_id(rt_lobby *lobby);
rt_lobby_room *rt_open_room(rt_lobby *lobby, const rt_edition *edition, const void *options,
                            rt_charter charter, uint32_t route);
rt_lobby_room *rt_add_room(rt_lobby *lobby, uint64_t id, const rt_edition *edition,
                           const void *options, uint32_t route);
rt_lobby_room *rt_find_room_by_code(const rt_lobby *lobby, uint32_t code);
bool rt_has_password(const rt_lobby_room *room);
/* Whether a player who names it would get a seat. */
bool rt_takes_players(const rt_lobby_room *room);
void rt_remove_room(rt_lobby *lobby, rt_lobby_room *room, bool keeps_file);
void rt_free_room(rt_lobby_room *room);
/* A room becomes a mirror, or a mirror a room. */
void rt_send_room_abroad(rt_lobby *lobby, rt_lobby_room *room);
void rt_bring_room_home(rt_lobby *lobby, rt_lobby_room *room);
void rt_set_edition(rt_lobby *lobby, rt_lobby_room *room, const rt_edition *edition,
                    const void *options);
void rt_set_facts(rt_lobby *lobby, rt_lobby_room *room, rt_bytes facts);
/* On a worker, from an image whose ticks belong to no clock of this machine's. See rt_lobby_resume.
 */
void rt_start_image(rt_lobby *lobby, rt_lobby_room *room, const rt_image *image, uint64_t absent_ms,
                    uint32_t epoch);
rt_transit *rt_transit_of(rt_lobby_room *room);
void rt_set_image(rt_lobby *lobby, rt_lobby_room *room, const rt_image *image);
/* Sends the order to the room's worker, unless the node is stopping. */
void rt_land(rt_lobby *lobby, rt_lobby_room *room);
void rt_take_room_memo(rt_lobby *lobby, rt_lobby_room *room, const rt_memo *memo);

/* joins.c */
/* To its worker, once it has one. */
void rt_tell_room(rt_lobby *lobby, const rt_lobby_room *room, rt_memo memo);
void rt_answer_ask(rt_lobby *lobby, uint32_t route, const rt_memo *ask);
/* Answers them again, and empties the queue. */
void rt_answer_parked(rt_lobby *lobby, rt_queue *parked);

/* bookings.c */
void rt_note_arrival(rt_lobby *lobby, uint64_t nonce, bool is_seated);
/* That JOIN goes to this room if it comes again. */
void rt_note_seat(rt_lobby *lobby, uint64_t nonce, uint64_t room, bool is_spectator);
/* Again, for a room that has landed: its last worker may have died before it did so. */
void rt_vacate_seats(rt_lobby *lobby, const rt_lobby_room *room);
void rt_give_up_seat(rt_lobby *lobby, const rt_claim *claim);
/* The room's owner counts it from now on. */
void rt_hand_booking_over(rt_lobby *lobby, uint64_t nonce, uint64_t room);
void rt_note_departure(rt_lobby *lobby, rt_departure departure);
/* That JOIN is refused if it comes again. */
void rt_note_crashed_join(rt_lobby *lobby, uint64_t nonce);
/* Forgets those that are due by then. */
void rt_expire_bookings(rt_lobby *lobby, uint64_t now_us);
uint64_t rt_bookings_due_us(const rt_lobby *lobby);

/* identity.c: a game of "" is every game */
void rt_remember_ban(rt_lobby *lobby, const char *player, const char *game, uint64_t until_ms,
                     const char *detail);
void rt_forget_ban(rt_lobby *lobby, const char *player, const char *game);
/* `players` is the body of RT_MEMO_PLAYERS. */
void rt_expel_banned(rt_lobby *lobby, const rt_lobby_room *room, rt_bytes players);

void rt_forget_bans(rt_lobby *lobby);
void rt_identity_free(rt_lobby *lobby);

/* storage.c */
/* A ban or its lifting, and its bytes. */
void rt_enforce_ban(rt_lobby *lobby, const rt_store_request *request, rt_bytes bytes);
/* The request `body` for the ask `number` of a `room`. */
void rt_run_ask(rt_lobby *lobby, const rt_memo *ask);
void rt_take_query(rt_lobby *lobby, rt_lobby_room *room, const rt_memo *memo);
void rt_take_answered(rt_lobby *lobby, rt_lobby_room *room, const rt_memo *memo);
/* For a room that can never ask again. */
void rt_end_asks(rt_lobby *lobby, const rt_lobby_room *room);
void rt_free_asks(rt_lobby_room *room);

/* queue.c and watchers.c: a route of 0 is every route */
uint32_t rt_free_places(const rt_lobby_room *room, uint32_t team);
void rt_leave_queue(rt_lobby *lobby, uint64_t key);
void rt_drop_waiters(rt_lobby *lobby, uint32_t route);
void rt_refuse_waiter(rt_lobby *lobby, const char *player, const char *game, rt_reason reason,
                      const char *detail);
void rt_match_waiters(rt_lobby *lobby);
bool rt_has_line_for(const rt_lobby *lobby, const rt_edition *edition);
void rt_stop_watching(rt_lobby *lobby, uint64_t key);
void rt_drop_watchers(rt_lobby *lobby, uint32_t route);
void rt_note_news(rt_lobby *lobby, rt_lobby_room *room);
void rt_send_news(rt_lobby *lobby);
/* As RT_MEMO_NOTIFY holds it. */
void rt_add_notice(rt_writer *out, rt_notice notice);

/* chores.c */
uint64_t rt_chores_due_us(const rt_lobby *lobby);
void rt_run_chores(rt_lobby *lobby);
/* NULL unless a chore for this room is under way. */
const rt_chore *rt_running_chore(const rt_lobby *lobby, uint64_t room);
void rt_end_chore(rt_lobby *lobby, const rt_lobby_room *room, const char *failure);

/* ---- The cluster's files, which clustering.h ties together. Each of these that is not given a
 * room abroad may be called in a lobby that is alone. ---- */

/* cluster.c */
bool rt_is_cut_off(const rt_lobby *lobby);
void rt_cluster_free(rt_lobby *lobby);
void rt_run_cluster(rt_lobby *lobby);
uint64_t rt_cluster_due_us(const rt_lobby *lobby);
/* So that the mirrors get a game's new edition. */
void rt_list_cluster_again(rt_lobby *lobby);
void rt_spread_ban(rt_lobby *lobby, rt_bytes request);

/* neighbours.c: these give routes, or 0 */
void rt_tell_neighbours(const rt_lobby *lobby, uint32_t route);
/* Whether this node fills the game's rooms, and holds its queue. */
bool rt_is_clerk(const rt_lobby *lobby, const rt_edition *edition);
uint32_t rt_place_room_abroad(const rt_lobby *lobby, const rt_edition *edition, bool has_room_here,
                              uint32_t preferred);
uint32_t rt_heir_of(const rt_lobby *lobby, const rt_lobby_room *room);
/* Empty for a route of this node's. */
rt_bytes rt_url_at(const rt_lobby *lobby, uint32_t route);

/* mirrors.c */
void rt_give_berth(const rt_lobby *lobby, rt_lobby_room *room, uint32_t route);
/* Unless it is for good, a saved file may start it again. */
void rt_end_berth(rt_lobby *lobby, const rt_lobby_room *room, bool is_for_good);
void rt_free_berth(rt_lobby_room *room);
void rt_note_card(rt_lobby *lobby, rt_lobby_room *room);
void rt_open_abroad(rt_lobby *lobby, rt_lobby_room *room);
/* Whether this node may send it players who have not named it. */
bool rt_is_within_reach(const rt_lobby *lobby, const rt_lobby_room *room);
void rt_weigh_mirror(const rt_lobby *lobby, const rt_lobby_room *room, uint32_t weight_us);

/* takeover.c */
void rt_ask_for_image(rt_lobby *lobby, rt_lobby_room *room);
void rt_take_relayed(rt_lobby *lobby, rt_lobby_room *room, const rt_memo *memo);
/* Runs it, at once or when the registry has what led to it. False if too many wait. */
bool rt_hold_ask(rt_lobby *lobby, const rt_lobby_room *room, rt_memo ask);
/* Leaves a room that no worker has to the registry, for `heir_route` or any node to take. */
void rt_release_room(rt_lobby *lobby, rt_lobby_room *room, uint32_t heir_route);
/* False unless the room has just been taken from the registry. */
bool rt_give_back(rt_lobby *lobby, rt_lobby_room *room, const char *why);

/* hops.c */
/* True if the memo was for another node. */
bool rt_answer_abroad(const rt_lobby *lobby, uint32_t route, const rt_memo *memo);
void rt_hang_up_abroad(rt_lobby *lobby, uint64_t key);
void rt_drop_passed_asks(rt_lobby *lobby, uint32_t route);
void rt_vacate_abroad(rt_lobby *lobby, const rt_lobby_room *room, const rt_claim *claim);

#endif
