/* A client: one seat in one room. It starts no thread: call `rt_client_poll` from the game's loop,
 * and every callback runs inside that call. After a drop it reclaims its seat by itself. */
#ifndef ROOMTICK_CLIENT_H
#define ROOMTICK_CLIENT_H

#include <roomtick/common.h>

RT_BEGIN_C

typedef struct rt_client rt_client;
struct rt_game;

typedef enum rt_transport {
    RT_TRANSPORT_ANY, /* UDP, or WebSocket where UDP gets no answer */
    RT_TRANSPORT_UDP,
    RT_TRANSPORT_WEBSOCKET,
} rt_transport;

typedef enum rt_status {
    RT_STATUS_CONNECTING,
    RT_STATUS_PLAYING,  /* the first state has arrived */
    RT_STATUS_RESUMING, /* the state coasts a moment, then stands still; messages are queued */
    RT_STATUS_CLOSED,
    RT_STATUS_WAITING, /* in the queue, or watching the list of rooms */
} rt_status;

typedef enum rt_join_mode {
    RT_JOIN_OR_CREATE,
    RT_JOIN_EXISTING,
    RT_JOIN_NEW,
    RT_JOIN_QUEUE,  /* waits to be matched by rating; rt_client_leave cancels */
    RT_WATCH_ROOMS, /* takes no seat, and is given the game's public rooms as they change */
} rt_join_mode;

typedef struct rt_room_info {
    uint64_t id;
    uint32_t players, bots, spectators, seats; /* `players` are people */
    bool is_open;                              /* a player who names it would get a seat */
    bool has_password;
    const char *json; /* all that /api/rooms says of it, such as its options and `listed` state */
} rt_room_info;

/* A worse network, added to the real one: for trying a game out. */
typedef struct rt_conditions {
    uint32_t rtt_ms;
    uint32_t jitter_ms;      /* each packet takes up to this much longer, so some overtake */
    float loss_percent;      /* each way; over WebSocket a loss is a stall of one round trip */
    float duplicate_percent; /* UDP only */
} rt_conditions;

/* Pointers given to a callback are good until it returns. A `type` is a generated `Name_TYPE`. */
typedef struct rt_client_callbacks {
    void (*status)(rt_client *client, rt_status status);
    void (*spawn)(rt_client *client, uint32_t type, const void *entity);
    void (*despawn)(rt_client *client, uint32_t type, const void *entity);
    /* A predicted launch was announced by `spawn` as `launched_as`, and now has the server's id. */
    void (*confirm)(rt_client *client, uint32_t type, const void *entity, rt_id launched_as);
    /* `fields` has the generated `Name_field_CHANGED` bits. Smooth motion is not reported, and
     * predicted fields are reported as they are predicted. */
    void (*change)(rt_client *client, uint32_t type, const void *entity, uint64_t fields);
    void (*state)(rt_client *client, const void *state, uint64_t fields);
    void (*message)(rt_client *client, uint32_t type, const void *message);
    void (*reply)(rt_client *client, uint32_t number, uint32_t type, const void *reply);
    /* The server refused the message or request that was given this number. */
    void (*refusal)(rt_client *client, uint32_t number, rt_reason reason, const char *detail);
    /* The room has new rules, and perhaps a new schema and options. The program keeps its own. */
    void (*reload)(rt_client *client);
    /* Own entities are interpolated, as the room's new steps are not the client's; or are predicted
     * again, as the old rules are back. */
    void (*prediction)(rt_client *client, bool predicts);
    /* The room has gone back to the earlier state that is now on show, and messages since then are
     * lost. Requests that it will now never answer are refused next, as RT_REASON_CRASHED. */
    void (*rollback)(rt_client *client);
    /* Every two seconds in the queue: how many wait for the same game and options. */
    void (*waiting)(rt_client *client, uint32_t people);
    /* With RT_WATCH_ROOMS: the whole list, of up to 5,000, at most four times a second. */
    void (*rooms)(rt_client *client, const rt_room_info *rooms, uint32_t count);
    /* The spawn, despawn, take or give with this number has been carried out on this entity. */
    void (*done)(rt_client *client, uint32_t number, rt_id id);
} rt_client_callbacks;

typedef struct rt_client_desc {
    const char *url;    /* http://HOST:PORT#key=..., as the server prints it */
    const char *schema; /* the generated NAME_SCHEMA; NULL takes the server's, for tools */
    const char *game;   /* the schema's game, unless given */
    const char *name;   /* the player's */
    /* "size=large,speed=2": joins a room with these options, or creates one. */
    const char *options;
    uint64_t room;      /* joins this room only */
    bool spectate;      /* watches without a player's seat */
    const char *ticket; /* reclaims the seat of an earlier client */
    rt_join_mode how;
    const char *code;     /* joins the room with this code, such as "km4t-9xwr" */
    const char *filter;   /* "mode=teams, players<4": joins any room that passes, whatever its other
                             options */
    const char *password; /* of the room that is named; otherwise it makes a room that has it */
    bool is_private;      /* makes a room that is not listed, and is found only by its code or id */
    const char *roles;    /* "hunter" or "hunter,runner", of the schema's `match` */
    const char *party;    /* in the queue: a secret name that `party_size` friends share */
    uint32_t party_size;
    /* Another client's ticket. Its seat is given up once this one has a seat, and only then. */
    const char *instead_of;
    /* A guest's from rt_client_token, or a JWT from the game's backend. NULL is a new guest. */
    const char *token;
    const char *token_file; /* keeps the guest's token from one run to the next */
    const char *content;    /* for the game's `content` option; the schema's default unless given */
    rt_transport transport;
    const struct rt_game *rules; /* with the game's rules linked in, own entities are predicted */
    rt_conditions conditions;
    rt_client_callbacks on;
    void *user;
    const char *region; /* in a cluster; that of the node at `url` unless given */
} rt_client_desc;

/* Starts to join. Blocks only to look up the host's name. On failure gives NULL and fills `error`;
 * what goes wrong later shows as RT_STATUS_CLOSED with a reason. */
rt_client *rt_connect(const rt_client_desc *desc, rt_error *error);
/* Sends, receives, runs callbacks and moves the state to the present. Never blocks. */
rt_status rt_client_poll(rt_client *client);
/* Sleeps until there is something to poll for, at most `timeout_ms`; then polls. */
rt_status rt_client_wait(rt_client *client, uint32_t timeout_ms);
/* Gives up the seat once the messages sent so far are delivered; poll until RT_STATUS_CLOSED. */
void rt_client_leave(rt_client *client);
/* Says goodbye if it still can, and frees the client. Not from inside a callback. */
void rt_client_destroy(rt_client *client);

rt_status rt_client_status(const rt_client *client);
/* Why it closed. `detail`, if not NULL, receives a sentence that lasts as long as the client. */
rt_reason rt_client_reason(const rt_client *client, const char **detail);
void *rt_client_user(const rt_client *client);
rt_seat rt_client_seat(const rt_client *client);
uint64_t rt_client_room(const rt_client *client);
/* These three are "" until seated: the room's code, the player's public id, and the secret that
 * makes a later client the same player. */
const char *rt_client_room_code(const rt_client *client);
const char *rt_client_player(const rt_client *client);
const char *rt_client_token(const rt_client *client);
/* The secret that reclaims this seat; "" until seated. It also marks the last message delivered, so
 * the newest one repeats none. */
const char *rt_client_ticket(const rt_client *client);

/* ---- The state as it should be drawn now: interpolated, or predicted for own entities.
 * Pointers are good until the next poll. All are NULL before the first state; the options may come
 * a little sooner. ---- */

#define RT_EACH_SEEN(Type, entity, client)                                               \
    for (const Type *entity = (const Type *)rt_client_next((client), Type##_TYPE, NULL); \
         (entity) != NULL;                                                               \
         (entity) = (const Type *)rt_client_next((client), Type##_TYPE, (entity)))

const void *rt_client_state(const rt_client *client);
const void *rt_client_options(const rt_client *client);
const void *rt_client_next(const rt_client *client, uint32_t type, const void *after);
const void *rt_client_get(const rt_client *client, uint32_t type, rt_id id);
/* The first entity of the type that this seat owns. */
const void *rt_client_owned(const rt_client *client, uint32_t type);
/* The server's tick that is on show, with its fraction. Predicted entities are ahead of it. */
double rt_client_tick(const rt_client *client);

/* ---- Sending ---- */

/* Sets what the seat wants from now on; values are clamped. A bool that became true
 * since the last tick counts as true for the next one, so a short press is never missed. */
void rt_client_input(rt_client *client, const void *input);
/* Sends a message or a request at the next poll. `number`, if not NULL, receives what `reply` and
 * `refusal` will call it. Fails if a field is out of range, or when 8 MiB are waiting. */
rt_result rt_client_send(rt_client *client, uint32_t type, const void *message, uint32_t *number);
/* What the last failed call found wrong. */
const char *rt_client_error(const rt_client *client);

/* ---- Entities that the schema lets clients own: docs/owned.md is the manual ---- */

/* RT_NO_SEAT before the first state, and in a game without the role. */
rt_seat rt_client_host(const rt_client *client);
/* A hidden client keeps its seat, but gives way as the host. */
void rt_client_set_hidden(rt_client *client, bool hidden);

/* The same entity or state, if this seat may write it, or else NULL. What is assigned to its fields
 * is clamped and sent within a tick. Good until the next poll. */
void *rt_client_edit(rt_client *client, const void *seen);

/* Each needs the first state, and is answered by `done` or `refusal`. `number` may be NULL. */
/* NULL `fields` are the defaults. */
rt_result rt_client_spawn(rt_client *client, uint32_t type, const void *fields, uint32_t *number);
rt_result rt_client_despawn(rt_client *client, rt_id id, uint32_t *number);
/* Takes what is `free` or has no owner. Otherwise this seat becomes its `asker`. */
rt_result rt_client_take(rt_client *client, rt_id id, uint32_t *number);
/* An `id` of 0 gives the host's role. */
rt_result rt_client_give(rt_client *client, rt_id id, rt_seat to, uint32_t *number);

/* ---- The network ---- */

typedef struct rt_client_stats {
    uint64_t bytes_down, bytes_up; /* UDP or TCP payload */
    uint32_t updates;              /* states received */
    uint32_t hashes_checked, desyncs;
    uint32_t predicted_ticks, corrections;
    uint32_t resumes, reloads, rollbacks;
    uint32_t longest_gap_ms; /* between two updates */
    float rtt_ms, loss_percent;
    float delay_ms; /* how far behind the newest state the picture runs */
    rt_transport transport;
} rt_client_stats;

rt_client_stats rt_client_get_stats(const rt_client *client);
void rt_client_set_conditions(rt_client *client, const rt_conditions *conditions);

RT_END_C
#endif
