/* A node as its supervisor knows it, and what the supervisor's files call in each other. */
#ifndef RT_SERVER_NODE_H
#define RT_SERVER_NODE_H

#include "dialects/dialect.h"
#include "net/channel.h"
#include "net/datagrams.h"
#include "net/listen.h"
#include "net/url.h"
#include "server/archive.h"
#include "server/backend.h"
#include "server/scratch.h"
#include "server/trunk.h"
#include "server/usher.h"

#include <jansson.h>
#include <stdio.h>

/* What a file in the supervisor's poller is. Its tag is this and a number. */
typedef enum rt_source {
    RT_SOURCE_SIGNALS,
    RT_SOURCE_TIMER,
    RT_SOURCE_DOOR,
    RT_SOURCE_DATAGRAMS,
    RT_SOURCE_WORKER,
    RT_SOURCE_GATEWAY,
    RT_SOURCE_TRIAL,
    RT_SOURCE_INSPECTION,
    RT_SOURCE_STORE,
    RT_SOURCE_BACKEND,
    RT_SOURCE_REGISTRY,
    RT_SOURCE_ADMIN,
} rt_source;

static inline uint64_t rt_tag(rt_source source, uint32_t number)
{
    return (uint64_t)source << 32 | number;
}

/* A WebSocket, or an end of a trunk, on its way to a worker. */
typedef struct rt_passing {
    int socket;
    bool is_trunk;
    rt_trunk_label label;
} rt_passing;

typedef struct rt_crew_member {
    rt_process process;
    rt_channel channel;
    int chute, vault;
    uint64_t timed_used_us, timed_ticks_us;
    rt_board *board;
    RT_ARRAY(rt_passing) to_pass; /* what the chute had no room for yet */
    bool watches_chute, is_gone;
    uint64_t used_us;
    rt_lag_watch lag;
} rt_crew_member;

/* A scratch process that examines a room, or tries a library for a reload. */
typedef struct rt_trial {
    rt_scratch scratch;
    uint64_t room, task;
    rt_library library;
    char *path;
    bool has_assets; /* if the game takes any */
} rt_trial;

/* A page of a leaderboard that the store owes to HTTP. So few leave its queue to the games. */
enum { RT_MAX_BOARD_QUERIES = 64 };
typedef struct rt_board_query {
    char game[RT_MAX_NAME_BYTES + 1], board[RT_MAX_NAME_BYTES + 1]; /* empty if the place is free */
} rt_board_query;

typedef struct rt_node {
    const rt_server_desc *desc;
    const char *data_dir;
    int data_lock, poller;
    uint64_t now_us;
    bool stopping;
    rt_listeners listeners;
    rt_datagrams *datagrams;
    rt_key_pair key;
    char admin_token[RT_KEY_TEXT_BYTES];
    rt_jwt_verifier *jwt; /* may be NULL */
    rt_proxies proxies;
    rt_backend *backend; /* may be NULL */
    rt_store *store;
    rt_lobby *lobby;
    struct rt_membership *membership; /* NULL if it is alone */
    struct rt_desk *desk;
    rt_usher usher;
    rt_archive *archive;
    struct rt_admin *admin;
    struct rt_http *http;
    rt_board_query board_queries[RT_MAX_BOARD_QUERIES];

    rt_crew_member *workers; /* by route, from 1 */
    uint32_t worker_count;
    struct rt_gateway *gateways;
    uint32_t gateway_count;
    uint64_t worker_deaths, dropped_packets, measured_us, timed_us;

    RT_ARRAY(rt_library) libraries; /* the newest of each game, and any that rooms still run */
    RT_ARRAY(uint64_t) archived_codes;
    char *paths[RT_MAX_GAMES]; /* from which each game was last loaded; NULL if it is linked in */
    RT_ARRAY(rt_trial) trials;
    RT_ARRAY(struct rt_inspection) inspections;
} rt_node;

static inline const char *rt_node_game_name(const rt_node *node, uint32_t game)
{
    return rt_lobby_game(node->lobby, game)->schema->game;
}

/* trust.c: the operator's keys, proxies and backend, from the desc */
rt_result rt_load_trust(rt_node *node, rt_error *error);
void rt_free_trust(rt_node *node);

/* membership.c: the node's part in a cluster. All of these suit a node that is alone. */
/* Checks the Redis, and takes on the cluster's key and admin token. */
rt_result rt_greet_cluster(rt_node *node, rt_store_desc *store, rt_error *error);
rt_result rt_join_cluster(rt_node *node, rt_error *error);
void rt_serve_cluster(rt_node *node);
void rt_flush_cluster(rt_node *node);
void rt_free_membership(rt_node *node);
/* Where clients reach it, without its key. */
void rt_node_url(const rt_node *node, char url[RT_MAX_NODE_URL_BYTES + 1]);
/* Whether a load balancer should send it clients. */
bool rt_node_is_ready(const rt_node *node);
/* An array of {id, url, region, rooms, players, load, draining, self}. */
json_t *rt_cluster_nodes(const rt_node *node);
void rt_cluster_write_metrics(const rt_node *node, FILE *out);

/* crew.c: the workers */
rt_result rt_crew_start(rt_node *node, rt_error *error);
void rt_crew_free(rt_node *node);
void rt_crew_tell(void *context, uint32_t route, const rt_memo *memo);
/* It takes the socket. */
void rt_crew_pass_socket(rt_node *node, uint32_t route, rt_passing passing);
/* Takes the worker's memos, and replaces it if it has died. */
void rt_crew_serve(rt_node *node, uint32_t route);
void rt_crew_flush(rt_node *node);
/* For endless loops. */
void rt_crew_look(rt_node *node);
/* Tells the lobby each worker's load, if that is due. Gives when it next is. */
uint64_t rt_crew_measure(rt_node *node);
/* Tells the lobby what their ticks take, as often as it needs. Gives when it next must, if ever. */
uint64_t rt_crew_time_ticks(rt_node *node);
rt_host_stats rt_crew_stats(const rt_node *node);

/* gateways.c: the dialects' processes */
rt_result rt_gateways_start(rt_node *node, rt_error *error);
/* Lays their trunks to a worker, which lets their clients in. */
void rt_gateways_lay_trunks(rt_node *node, uint32_t route);
void rt_gateways_replace(rt_node *node, uint32_t number);
void rt_gateways_look(rt_node *node);
void rt_gateways_stop(rt_node *node);
void rt_gateways_free(rt_node *node);
rt_dialect_stats rt_gateways_stats(const rt_node *node);

/* trials.c: the games' code, and scratch processes */
/* Waits until every game has been seen to load. */
rt_result rt_load_games(rt_node *node, rt_error *error);
/* NULL if no room runs it any more. */
const rt_library *rt_find_library(const rt_node *node, uint64_t code);
/* Starts to try the library, and then gives the outcome to rt_admin_loaded. */
rt_result rt_try_reload(rt_node *node, const char *path, uint64_t task, rt_error *error);
void rt_examine_room(void *context, const rt_image *image, uint64_t code);
void rt_end_trial(rt_node *node, int ended);
void rt_look_at_trials(rt_node *node);
/* The lobby's `archive`, which first sends the code that a replay will need. */
void rt_archive_with_code(void *context, const rt_memo *memo);
void rt_free_games(rt_node *node);

/* admin.c: the operator's socket */
void rt_admin_open(rt_node *node);
void rt_admin_close(rt_node *node);
void rt_admin_serve(rt_node *node, uint32_t number);
/* `edition` is NULL if it failed. */
void rt_admin_loaded(rt_node *node, uint64_t task, const rt_edition *edition, const char *failure);
/* For a verb that has waited. `resume` ends one wait, and answers if it was the last. */
struct rt_task *rt_admin_task(rt_node *node, uint64_t task);
void rt_admin_resume(rt_node *node, uint64_t task);
void rt_admin_chore_done(void *context, uint64_t task, uint64_t room, const char *failure);

#endif
