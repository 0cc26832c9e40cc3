/* The lobby knows every room of a node and which worker has it. It chooses a room for each join and
 * a worker for each room, and carries rooms through moves, new code and crashes. It does no I/O and
 * runs no game code: the supervisor drives it, or the simulator. */
#ifndef RT_LOBBY_LOBBY_H
#define RT_LOBBY_LOBBY_H

#include "link/noise.h"
#include "link/units.h"
#include "lobby/directory.h"
#include "lobby/memo.h"
#include "lobby/ticket.h"
#include "lobby/token.h"
#include "room/image.h"
#include "room/room.h"
#include "store/store.h"

enum {
    RT_MAX_WORKERS = RT_ROUTES - 1,
    RT_MAX_ROOMS = 30000,   /* for each worker */
    RT_FAULTS_TO_CLOSE = 3, /* a room, when they come within a minute */
};

typedef struct rt_lobby rt_lobby;

/* None of these may call the lobby. */
typedef struct rt_lobby_io {
    void *context;
    void (*tell)(void *context, uint32_t route, const rt_memo *memo);
    void (*archive)(void *context, const rt_memo *memo);
    /* Asks for the image to be run on `code` in a scratch process, and then rt_lobby_verdict. */
    void (*examine)(void *context, const rt_image *image, uint64_t code);
    /* One room of a move or a reload is done. `failure` is NULL if it went well. */
    void (*chore_done)(void *context, uint64_t task, uint64_t room, const char *failure);
    void (*log)(void *context, const char *line);
    /* A request for the backend, to be answered by rt_lobby_answer; here, that may be called at
     * once. */
    void (*call)(void *context, const rt_store_request *request);
} rt_lobby_io;

typedef struct rt_lobby_desc {
    rt_key_pair key;
    uint8_t
        seed[RT_KEY_BYTES]; /* secret, and new at each start: rooms' ids and seeds come from it */
    rt_store *store;        /* the lobby alone submits to it */
    const rt_jwt_verifier *jwt; /* may be NULL */
    bool refuses_guests;
    uint32_t most_busy_us; /* of each second: a worker that uses more gets no new rooms; 0 for no
                              limit */
    uint64_t ledger_quota_bytes; /* of which a network may fill a share; 0 for no shares */
    rt_lobby_io io;
} rt_lobby_desc;

/* One build of a game. It lasts until rt_lobby_forget_old_editions. */
typedef struct rt_edition {
    uint64_t code;
    rt_schema *schema;
    void *options; /* the defaults, with the operator's settings */
    uint16_t game;
} rt_edition;

typedef enum rt_room_stage {
    RT_ROOM_LANDING, /* its worker has been sent it, and has not answered */
    RT_ROOM_RUNNING,
    RT_ROOM_LEAVING,  /* its worker has been asked for it */
    RT_ROOM_GROUNDED, /* no worker has it: it is being examined, or the node is stopping */
} rt_room_stage;

/* Others only read this. */
typedef struct rt_lobby_room {
    rt_directory_entry entry;
    rt_indexed by_code;
    const rt_edition *edition;
    rt_charter charter;
    void *options;
    rt_bytes facts;   /* see room/facts.h; empty until its host has told them */
    rt_bytes summary; /* see lobby/catalogue.h; empty unless asked for since the last change */
    rt_room_stage stage;
    uint8_t route;
    bool recorded, from_disk;
    bool has_seats[2]; /* as its host says, for a player and for a spectator */
    uint16_t coming[2], coming_to_team[RT_MAX_PLANNED_TEAMS]; /* bookings */
    bool has_news, has_receipts;
    uint64_t news_hash; /* of what every watcher knows of it; 0 if they may differ */
    int32_t rating;     /* of those who were matched into it */
    uint32_t awaited;   /* how many of those have not arrived */
    RT_ARRAY(rt_claim)
    vacated; /* for each seat, the last stay that was given up for another room */
    RT_ARRAY(struct rt_open_ask) asks;
    size_t answer_bytes; /* in those */
    uint64_t settled;
    uint32_t weight_us; /* of a core each second, by estimate */
    uint32_t faults;
    uint64_t first_fault_us;
    struct rt_transit *transit; /* unless it is running */
    struct rt_berth *berth;     /* in a cluster */
    struct rt_bill *bill;       /* if it keeps a ledger */
} rt_lobby_room;

/* Or else it is the mirror of another node's. */
static inline bool rt_is_here(const rt_lobby_room *room)
{
    return !room->entry.is_abroad;
}

/* Whether anyone may know of it. One from the disk is unknown until it has landed. */
static inline bool rt_is_listed(const rt_lobby_room *room)
{
    return room->charter.id && !room->charter.is_private;
}

rt_lobby *rt_lobby_create(const rt_lobby_desc *desc);
void rt_lobby_destroy(rt_lobby *lobby);

/* Gives the new worker's route. They count from 1. */
uint32_t rt_lobby_add_worker(rt_lobby *lobby);
/* What the worker was measured to use in the last second. */
void rt_lobby_note_load(rt_lobby *lobby, uint32_t route, uint32_t busy_us);
/* By route, what ticks alone have taken of a second since the last call. Call it once a second, and
 * ten times while the lobby wants that, as JOINs may be waiting for it. */
void rt_lobby_note_ticking(rt_lobby *lobby, uint64_t now_us, const uint32_t ticking_us[RT_ROUTES]);
bool rt_lobby_wants_timing(const rt_lobby *lobby);
/* The worker to which a client that dials this place should go. */
uint32_t rt_lobby_route(const rt_lobby *lobby, uint32_t place);

/* ---- Games ---- */

/* Adds a game or, if `replaces`, makes this the code of the game's new rooms. The workers must get
 * the code before the next memo. NULL changes nothing. */
const rt_edition *rt_lobby_add_edition(rt_lobby *lobby, uint64_t code, const char *schema,
                                       bool replaces, rt_error *error);
/* Frees those that have been replaced, and that no room runs and nobody waits for. */
void rt_lobby_forget_old_editions(rt_lobby *lobby);
/* NULL if there is none. */
const rt_edition *rt_find_edition(const rt_lobby *lobby, uint64_t code);
/* "GAME.OPTION=VALUE": the default for new rooms, in later editions too. */
rt_result rt_lobby_set_option(rt_lobby *lobby, const char *setting, rt_error *error);
/* Which of the schema's assets "GAME.ASSET=FILE" names, or -1. The lobby passes over those. */
int32_t rt_asset_of_setting(const rt_schema *schema, const char *setting);
/* Games are numbered as they are added. These give the newest edition, or NULL. */
const rt_edition *rt_lobby_game(const rt_lobby *lobby, uint32_t game);
const rt_edition *rt_lobby_find_game(const rt_lobby *lobby, rt_bytes name);

/* ---- Running ---- */

void rt_lobby_take(rt_lobby *lobby, uint64_t now_us, uint32_t route, const rt_memo *memo);
void rt_lobby_run(rt_lobby *lobby, uint64_t now_us);
uint64_t rt_lobby_deadline(const rt_lobby *lobby);

/* Ties the steady clock to the calendar. */
void rt_lobby_set_calendar(rt_lobby *lobby, uint64_t now_us, uint64_t unix_ms);

const rt_directory *rt_lobby_directory(const rt_lobby *lobby);
/* NULL if this node has no such room; or for the second, if no node has. */
rt_lobby_room *rt_lobby_find_room(const rt_lobby *lobby, uint64_t id);
rt_lobby_room *rt_lobby_find_anywhere(const rt_lobby *lobby, uint64_t id);
/* Of the whole cluster. The body may add and remove none. */
#define RT_EACH_KNOWN_ROOM(room, lobby)                                        \
    for (rt_lobby_room *room = NULL;                                           \
         (room = (rt_lobby_room *)rt_directory_next(rt_lobby_directory(lobby), \
                                                    (rt_directory_entry *)room));)

/* ---- Storage ---- */

typedef struct rt_errand {
    void (*done)(const struct rt_errand *errand, const rt_store_answer *answer); /* may be NULL */
    void *context;
    uint64_t subject, number;
} rt_errand;

/* `done` is called once, perhaps before this returns. A ban or its lifting takes effect at once. */
void rt_lobby_query(rt_lobby *lobby, const rt_store_request *request, rt_errand errand);
/* Takes the store's answers. True if no more are awaited. */
bool rt_lobby_collect(rt_lobby *lobby, uint64_t now_us);
/* Before the first join; it is done once no answers are awaited. */
void rt_lobby_load_bans(rt_lobby *lobby);
/* For a `call`, by its request's `once`. */
void rt_lobby_answer(rt_lobby *lobby, uint64_t room, uint64_t number,
                     const rt_store_answer *answer);

/* ---- What an operator asks for ---- */

/* These two go one room at a time, so that the clients' handshakes do not all come at once. They
 * give how many times `chore_done` will be called with `task`. A route of 0 is the best other, on
 * another node if none here takes rooms. */
uint32_t rt_lobby_move(rt_lobby *lobby, uint64_t room, uint32_t route, uint64_t task);
/* Carries the game's rooms over to its newest edition. */
uint32_t rt_lobby_reload(rt_lobby *lobby, uint32_t game, uint64_t task);

/* A worker that is draining gets no more rooms. */
void rt_lobby_drain(rt_lobby *lobby, uint32_t route, bool draining);
/* A route of 0 is every worker. */
bool rt_lobby_is_draining(const rt_lobby *lobby, uint32_t route);

void rt_lobby_record_game(rt_lobby *lobby, uint32_t game);
void rt_lobby_record_room(rt_lobby *lobby, rt_lobby_room *room);
void rt_lobby_close_room(rt_lobby *lobby, const rt_lobby_room *room);
void rt_lobby_kick(rt_lobby *lobby, const rt_lobby_room *room, rt_seat seat);

/* ---- Crashes and restarts ---- */

/* Call once the dead worker's last memos are taken, and `tell` reaches its successor. `suspect` is
 * the room that ran last, or 0; `is_failure` says that nobody else killed the worker. */
void rt_lobby_recover(rt_lobby *lobby, uint64_t now_us, uint32_t route, rt_bytes vault,
                      uint64_t suspect, bool is_failure);
/* `failure` is where the scratch process was, and `how` what befell it; or NULL if it ran well. */
void rt_lobby_verdict(rt_lobby *lobby, uint64_t now_us, uint64_t room, const rt_watch *failure,
                      const char *how);

/* Starts a room that was saved `absent_ms` ago. An `epoch` other than 0 says that play went on
 * after that, and must be higher than any before it. */
rt_result rt_lobby_resume(rt_lobby *lobby, const rt_image *image, uint64_t absent_ms,
                          uint32_t epoch, rt_error *error);
/* Calls the rooms home. With `closing`, those that are not lasting end instead. When each worker
 * has gone and been recovered, rt_lobby_image gives what is to be saved. */
void rt_lobby_stop(rt_lobby *lobby, bool closing);
/* Of a room that is not running, with its schema. False if it was never created. */
bool rt_lobby_image(const rt_lobby_room *room, rt_image *image);

#endif
