/* A lobby, its hosts and their clients in one process, on virtual time. They run the same code as
 * over sockets, encryption included; each client's `conditions` are its network. One seed gives one
 * run. */
#ifndef RT_SERVER_SIM_H
#define RT_SERVER_SIM_H

#include "base/heap.h"
#include "base/queue.h"
#include "dialects/dialect.h"
#include "ledger/notary.h"
#include "server/autoplay.h"
#include "server/usher.h"

typedef struct rt_sim rt_sim;

typedef struct rt_sim_client {
    rt_client *client;
    rt_sim *sim;

    /* These may be changed between runs. */
    bool autoplays;
    /* If not 0, it is updated this often and at no other time, like a game's loop. */
    uint32_t poll_us;
    /* If not 0, it is updated only when something arrives or after this long, like a hidden tab. */
    uint32_t throttle_us;
    bool frozen;      /* it is not updated; what arrives is still taken in */
    bool stalled;     /* its WebSocket takes no more from the server */
    uint32_t network; /* for rates; RT_THIS_MACHINE at first */
    uint32_t port;    /* where its datagrams come from; what goes to an earlier one is lost */

    rt_autoplay autoplay;
    rt_alarm alarm;
    uint32_t index;
    rt_transport transport; /* that is open, or RT_TRANSPORT_ANY for none */
    int stream;
    uint32_t place;
    bool is_blocked, is_cut;
    rt_updated_callback *updated; /* of a dialect's */
} rt_sim_client;

typedef struct rt_sim_stream {
    uint32_t client, route;
    rt_peer *peer;
} rt_sim_stream;

typedef struct rt_sim_worker {
    rt_sim *sim;
    uint32_t route;
    rt_host *host;
    rt_board *board;
    rt_queue to_host, to_lobby, vault;
    uint64_t vault_start;
    /* If not 0, it dies at its so-manieth output from now, which may be half a record. */
    uint32_t outputs_to_live;
    bool is_dead;
} rt_sim_worker;

typedef struct rt_sim_code {
    uint64_t hash;
    const rt_game *game;
} rt_sim_code;

typedef struct rt_sim_desc {
    uint64_t seed;
    uint32_t workers;            /* 1 unless given */
    uint32_t budget_bytes_per_s; /* 0 is the default */
    bool checks_determinism;
    const rt_jwt_verifier *jwt;
    bool refuses_guests;
} rt_sim_desc;

/* The calendar at `now_us` 0: a Monday, 00:00 UTC. */
#define RT_SIM_UNIX_MS 1767571200000ULL

struct rt_sim {
    rt_notary notary;
    rt_lobby *lobby;
    rt_sim_worker *workers; /* by route, from 1 */
    rt_host *host;          /* the first worker's */
    rt_host_stats *stats;   /* likewise */
    uint64_t now_us;
    RT_ARRAY(rt_sim_client *) clients;
    uint32_t crashes, chores_done, chores_failed;

    /* May be NULL. `filter` sees every datagram, message and opening (as no bytes), and loses those
     * for which it gives false; a WebSocket that has lost one hears nothing ever after. */
    bool (*filter)(rt_sim_client *client, bool to_server, rt_bytes bytes);
    void (*stray)(rt_sim *sim, const rt_address *to, rt_bytes bytes); /* sent where no client is */
    void (*log)(rt_sim *sim, const char *line);
    void (*archive)(rt_sim *sim, const rt_memo *memo);
    void (*overhear)(rt_sim *sim, const rt_memo *memo); /* what a host tells the lobby */
    /* Answer with rt_lobby_answer. Without it, every call to the backend fails. */
    void (*call)(rt_sim *sim, const rt_store_request *request);
    void *user;
    bool store_is_stalled; /* its answers wait */

    rt_store *store;
    rt_sim_desc desc;
    uint64_t random;
    rt_key_pair key;
    rt_usher usher;
    RT_ARRAY(rt_sim_code) codes;
    RT_ARRAY(const char *) settings;
    RT_ARRAY(uint64_t) examined;
    rt_queue worlds; /* the memos of lasting rooms' saves */
    rt_heap alarms;
    RT_ARRAY(rt_sim_stream) streams;
    rt_queue to_server;
};

rt_sim *rt_sim_create(const rt_sim_desc *desc);
void rt_sim_destroy(rt_sim *sim);
/* `game` must outlive the simulation. One whose name is known becomes that game's new code. */
rt_result rt_sim_add_game(rt_sim *sim, const rt_game *game, rt_error *error);
/* As rt_lobby_set_option, but it outlasts a restart. `setting` must outlive the simulation. */
rt_result rt_sim_set_option(rt_sim *sim, const char *setting, rt_error *error);
/* The client belongs to the simulation. NULL, and why, for a wrong `desc`. */
rt_sim_client *rt_sim_connect(rt_sim *sim, const rt_client_desc *desc, rt_error *error);
/* Gives a dialect clients of this simulation, over WebSocket. */
rt_client_source rt_sim_client_source(rt_sim *sim);
/* As when its program ends. `client->client` is NULL afterwards. */
void rt_sim_destroy_client(rt_sim_client *client);
/* Breaks its WebSocket, and tells both ends. */
void rt_sim_hang_up(rt_sim_client *client);
void rt_sim_run(rt_sim *sim, uint64_t duration_us);

/* These take effect in the next run. */
void rt_sim_crash(rt_sim *sim, uint32_t route);
/* Likewise at one of its next outputs, and so often in the middle of an event. */
void rt_sim_crash_soon(rt_sim *sim, uint32_t route, uint64_t *random);
void rt_sim_move(rt_sim *sim, uint64_t room, uint32_t route);
void rt_sim_reload(rt_sim *sim, const char *game);
/* Stops the node and starts it again with its newest code. If it `rolls_back` it gets no warning:
 * lasting rooms go on from their last save, and the others are lost. */
void rt_sim_restart(rt_sim *sim, bool rolls_back);

/* NULL if no host has it. */
rt_room *rt_sim_room(const rt_sim *sim, uint64_t id);
/* NULL if there are no rooms. */
const rt_lobby_room *rt_sim_pick_room(const rt_sim *sim, uint64_t *random);
/* The sum of rt_room_hash. */
uint64_t rt_sim_hash(const rt_sim *sim);
/* With `checks_determinism`: how many rooms have differed from their second run. */
uint64_t rt_sim_unrepeatable_rooms(const rt_sim *sim);
rt_address rt_sim_address(const rt_sim_client *client);

#endif
