/* What a game's rules can do. `roomtick gen` adds typed forms of the calls that take a `type`.
 *
 * A room is a deterministic function of its events. So rules keep everything that changes in the
 * schema's state and entities, and take time and random numbers from the room. Every call here is
 * safe from inside any callback or loop. docs/rules.md is the manual. */
#ifndef ROOMTICK_GAME_H
#define ROOMTICK_GAME_H

#include <roomtick/common.h>
#include <roomtick/storage.h>

RT_BEGIN_C

/* ---- The room ---- */

void *rt_state(rt_room *room);
const void *rt_options(const rt_room *room);
/* What `parse_asset` made of it, which all rooms share. */
const void *rt_asset(const rt_room *room, const char *name);

/* Ticks run so far, this one included, and the seconds in each. Without a tick, events and 0. */
uint32_t rt_tick(const rt_room *room);
float rt_dt(const rt_room *room);
/* The room's age. */
uint64_t rt_time_ms(const rt_room *room);

uint64_t rt_room_id(const rt_room *room);
/* When the room was created, in Unix time. */
uint64_t rt_created_ms(const rt_room *room);
/* Whether the queue made the room, for players that it matched. */
bool rt_is_matched(const rt_room *room);

/* Not cryptographic. From `low` to `high`, both included. */
int32_t rt_random_int(rt_room *room, int32_t low, int32_t high);
/* From `low` up to `high`. */
float rt_random_float(rt_room *room, float low, float high);
bool rt_random_chance(rt_room *room, float probability);

/* A locked room takes no new players, though spectators and bots still come. */
void rt_lock(rt_room *room, bool locked);
/* Ends the room after this event: `leave` runs for each seat, then `close`. Messages already sent
 * are delivered. Unless the schema says `lasting`, a room also ends when its last person has left.
 * `detail` may be NULL. */
void rt_close(rt_room *room, const char *detail);

/* With `ready` in the schema: ends the match, and everyone has to get ready again. Before the
 * start, `cancel` follows in the next tick. */
void rt_return_to_lobby(rt_room *room);

/* Inside `describe`: starts a JSON document with this file name, appends to it, and appends text as
 * a JSON string, quotes included. */
void rt_document(rt_room *room, const char *name);
__attribute__((format(printf, 2, 3))) void rt_print(rt_room *room, const char *format, ...);
void rt_print_text(rt_room *room, const char *text);

/* Writes a line to the server's log. */
__attribute__((format(printf, 2, 3))) void rt_log(rt_room *room, const char *format, ...);

/* ---- For rules that must keep pointers, such as a physics library's world ----
 *
 * Attach it in `create` and in `load`, write it out in `save`, and free it in `release`. */

void rt_attach(rt_room *room, void *pointer);
void *rt_attached(const rt_room *room);
/* Inside `save`: appends to the bytes that `load` will get, which are at most 256 MiB. */
void rt_save(rt_room *room, const void *bytes, size_t size);

/* ---- Timers: up to 65,536 in a room; past that, starting one gives 0 ---- */

typedef uint32_t rt_timer;

/* Calls the `timer` callback with `tag` and `subject`, which mean what the rules want them to.
 * Those due together run in the order they were started. */
rt_timer rt_after(rt_room *room, uint32_t delay_ms, int32_t tag, uint32_t subject);
rt_timer rt_every(rt_room *room, uint32_t period_ms, int32_t tag, uint32_t subject);
void rt_cancel(rt_room *room, rt_timer timer);

/* ---- Seats ---- */

/* Players and bots, without spectators. */
#define RT_EACH_SEAT(seat, room)                                                \
    for (rt_seat seat = rt_next_seat((room), RT_NO_SEAT); (seat) != RT_NO_SEAT; \
         (seat) = rt_next_seat((room), (seat)))
rt_seat rt_next_seat(const rt_room *room, rt_seat after);
uint32_t rt_seat_count(const rt_room *room);

/* What the player asked to be called; "" for a bot or an empty seat. */
const char *rt_seat_name(const rt_room *room, rt_seat seat);
/* Also for its Member and its next scores. It is cut at 32 bytes. */
void rt_set_seat_name(rt_room *room, rt_seat seat, const char *name);
/* The player's lasting id, such as "guest:1f..." or "user:42"; "" for a bot or an empty seat. It is
 * public. One player may have several seats. */
const char *rt_player(const rt_room *room, rt_seat seat);
bool rt_is_bot(const rt_room *room, rt_seat seat);
/* True while the seat is held for a player whose connection dropped. */
bool rt_is_away(const rt_room *room, rt_seat seat);
/* What the seat wants this tick. An input stands until the next arrives. Never NULL. */
const void *rt_input(const rt_room *room, rt_seat seat);

/* The person who owns the room's shared things, or RT_NO_SEAT: see docs/owned.md. It is also the
 * state's `host`, to which rules may assign. */
rt_seat rt_host_seat(const rt_room *room);

/* With `teams` or `match` in the schema, a new seat has its team before `join` runs: the one that
 * it was matched into or asked for by role, or else the one with most room. */
int32_t rt_team(const rt_room *room, rt_seat seat);
/* Moves the seat and the entities that it owns. */
void rt_set_team(rt_room *room, rt_seat seat, int32_t team);

/* Frees the seat after this event, and tells its client `detail`, which may be NULL. */
void rt_kick(rt_room *room, rt_seat seat, const char *detail);

/* From the first person on, bots join until `seats` are taken, and give way to people. The schema's
 * `bots` is the start. */
void rt_fill_with_bots(rt_room *room, uint32_t seats);

/* A dropped player's seat keeps its entities and queued messages for `hold_ms` (30 s at first);
 * then `leave` runs. Meanwhile its input is the default one or, with `bot_plays`, from `think`. */
void rt_hold_seats(rt_room *room, uint32_t hold_ms, bool bot_plays);

/* ---- Entities. A pointer is good until its entity is despawned; store ids. ---- */

#define RT_EACH(Type, entity, room)                                                   \
    for (Type *entity = (Type *)rt_next((room), Type##_TYPE, NULL); (entity) != NULL; \
         (entity) = (Type *)rt_next((room), Type##_TYPE, (entity)))

/* Fields start at their defaults. NULL when the type's `max` are alive. `owner` is a player's seat
 * or RT_NO_SEAT. What a seat still owns after its `leave` is despawned, unless it `stays`. */
void *rt_spawn(rt_room *room, uint32_t type, rt_seat owner);
/* Does nothing for NULL or an entity that is gone. */
void rt_despawn(rt_room *room, void *entity);
void *rt_get(rt_room *room, uint32_t type, rt_id id);
/* An entity of the type that the seat owns, or NULL: the same one for as long as it owns it. */
void *rt_owned(rt_room *room, uint32_t type, rt_seat seat);
void *rt_next(rt_room *room, uint32_t type, const void *after);
uint32_t rt_count(const rt_room *room, uint32_t type);

static inline void rt_despawn_all(rt_room *room, uint32_t type)
{
    for (void *entity = rt_next(room, type, NULL); entity; entity = rt_next(room, type, entity))
        rt_despawn(room, entity);
}

/* Clients show this tick's change of the entity's `smooth` fields as a jump, without blending. */
void rt_teleport(rt_room *room, const void *entity);

/* Copies an entity of a `rewind` type to `seen`, with its `smooth` fields as the seat's screen
 * showed them when it made this tick's input, at most the schema's `rewind` ago. False if the
 * entity had not appeared by then. */
bool rt_rewind(const rt_room *room, rt_seat seat, const void *entity, void *seen);

/* Finds a key in a map field, given as to the generated `_find`, `_put` and `_remove`. Maps are
 * sorted by key. `rt_map_put` adds a zeroed entry if needed, and gives NULL when the map is full.
 */
typedef struct rt_map_shape {
    uint32_t capacity, entry_bytes;
    uint32_t key_text_bytes; /* the size of a text key's array; 0 for a 32-bit key */
} rt_map_shape;
void *rt_map_find(const void *map, rt_map_shape shape, const void *key);
void *rt_map_put(void *map, rt_map_shape shape, const void *key);
bool rt_map_remove(void *map, rt_map_shape shape, const void *key);

/* Appends to a list field; false when it is full. RT_PUSH(bike->trail, (Point){x, y})
 * Items past `count` are not state: to raise it by hand, write the whole item. */
#define RT_PUSH(list, ...)                                            \
    ((list).count < sizeof((list).items) / sizeof((list).items[0]) && \
     ((list).items[(list).count] = (__VA_ARGS__), ++(list).count))

/* ---- Views. A seat looks from the first `near` entity that it owns, unless told otherwise. ----
 */

typedef struct rt_point {
    float x, y, z;
} rt_point;

void rt_look_from(rt_room *room, rt_seat seat, rt_point eye);
/* Looks from an entity, or with 0 from the seat's own again. */
void rt_follow(rt_room *room, rt_seat seat, rt_id id);
/* Whoever is in the zone around `from` also sees the zone around `to`. Up to 4,096 links. */
bool rt_link_zones(rt_room *room, rt_point from, rt_point to);
/* Whether the entity was in the seat's view at the end of the last tick. For a type that everyone
 * sees (no `near`, `sees_`, `enter_` or `exit_`), true from its spawn until its slot is reused. */
bool rt_sees(const rt_room *room, rt_seat seat, rt_id id);

/* ---- Messages ---- */

typedef enum rt_to_kind {
    RT_TO_ALL,
    RT_TO_SEAT,
    RT_TO_OTHERS,
    RT_TO_TEAM,
    RT_TO_VIEWERS,
} rt_to_kind;

typedef struct rt_to {
    rt_to_kind kind;
    uint32_t which;
} rt_to;

#define rt_to_all() ((rt_to){RT_TO_ALL, 0})
#define rt_to_seat(seat) ((rt_to){RT_TO_SEAT, (uint32_t)(seat)})
#define rt_to_others(seat) ((rt_to){RT_TO_OTHERS, (uint32_t)(seat)})
#define rt_to_team(team) ((rt_to){RT_TO_TEAM, (uint32_t)(team)})
#define rt_to_viewers(id) ((rt_to){RT_TO_VIEWERS, (id)})

/* The message reaches each client just after the state of the tick that sent it. A seat with more
 * than 8 MiB waiting is dropped as too slow. */
void rt_send(rt_room *room, rt_to to, uint32_t type, const void *message);

/* Inside `admit` or a message's or a request's callback: tells the sender no, in place of any
 * reply. */
void rt_reject(rt_room *room, const char *detail);

/* ---- Steps: the part of the rules that also runs ahead on the owner's client ---- */

/* All that `steer_` and `move_` callbacks may read besides their arguments. The generated `Step`
 * is this with typed options. */
typedef struct rt_step {
    float dt;
    uint32_t tick;
    const void *options;
    void *(*launch)(const struct rt_step *step, uint32_t type); /* see the generated `_launch` */
    void *context;
} rt_step;

/* ---- What RT_GAME defines ---- */

enum { RT_GAME_ABI = 2 };

typedef struct rt_applicant {
    const char *name, *player;
    bool is_spectator;
} rt_applicant;

/* The generated `Rules` starts with these. Then come `rt_entity_rules` for each type of entity and
 * one callback for each message or request from clients, in the schema's order; and last an
 * `rt_allow_rule` for each `owned` type, and for an `owned` state. All may be NULL. */
typedef struct rt_room_rules {
    void (*create)(rt_room *room);
    void (*join)(rt_room *room, rt_seat seat);
    void (*leave)(rt_room *room, rt_seat seat, rt_reason reason);
    void (*away)(rt_room *room, rt_seat seat); /* its connection dropped */
    void (*back)(rt_room *room, rt_seat seat);
    void (*watch)(rt_room *room, rt_seat spectator);
    void (*tick)(rt_room *room); /* after timers, `think`, `steer_` and `move_` */
    void (*timer)(rt_room *room, int32_t tag, uint32_t subject);
    /* Plays a bot's seat by changing its last input. Without a tick it runs after each event. */
    void (*think)(rt_room *room, rt_seat seat, void *input);
    void (*close)(rt_room *room);
    /* These three are no events, and must change nothing but what is attached. `load` runs once
     * the rest of the room is there; `release` whenever a room, or a copy of it, leaves memory. */
    void (*save)(rt_room *room);
    void (*load)(rt_room *room, const void *bytes, size_t size);
    void (*release)(rt_room *room);
    /* Before a person gets a seat; rt_reject turns them away. */
    void (*admit)(rt_room *room, const rt_applicant *applicant);
    void (*answer)(rt_room *room, const rt_answer *answer); /* see <roomtick/storage.h> */
    /* With `ready`. As the countdown begins, `prepare` builds the match, and `brief` sends one
     * person what they must load; it runs again for a client that comes later. Then either `cancel`
     * undoes `prepare`, or the match has its `start`. docs/ready.md is the manual. */
    void (*prepare)(rt_room *room);
    void (*brief)(rt_room *room, rt_seat seat);
    void (*cancel)(rt_room *room);
    void (*start)(rt_room *room);
    /* Writes documents for an operator, with rt_document. It runs on a copy, in another process. */
    void (*describe)(rt_room *room);
    /* Runs as the code loads, for each `asset`; `bytes` is NULL if the operator gave no file. Gives
     * one block from malloc, or NULL with the fault in `error->text`. */
    void *(*parse_asset)(const char *name, const void *bytes, size_t size, rt_error *error);
} rt_room_rules;

typedef struct rt_entity_rules {
    /* Each tick after the one that spawned it, for an entity that has an owner. */
    void (*steer)(void *entity, const void *input, const rt_step *step);
    /* Likewise for every entity, after its `steer`. */
    void (*move)(void *entity, const rt_step *step);
    /* Fog of war: narrows a view further. Owners always see their own. It must change nothing. */
    bool (*sees)(rt_room *room, rt_seat seat, const void *entity);
    /* At the end of a tick. A despawn is an exit; a seat that leaves has none. */
    void (*enter)(rt_room *room, rt_seat seat, rt_id id);
    void (*exit)(rt_room *room, rt_seat seat, rt_id id);
} rt_entity_rules;

typedef void (*rt_message_rule)(rt_room *room, rt_seat from, const void *message);
typedef void (*rt_request_rule)(rt_room *room, rt_seat from, const void *request, void *reply);

/* Whether a client may spawn (`was` is NULL), write, hand over (the `owner` differs) or despawn
 * (`wanted` is NULL). It may change `wanted`, which then replaces the entity. */
typedef bool (*rt_allow_rule)(rt_room *room, rt_seat from, const void *was, void *wanted);

typedef struct rt_asset_file {
    const char *name;
    const void *bytes;
    size_t size;
} rt_asset_file;

typedef struct rt_game {
    uint32_t abi;
    const char *schema;
    const void *rules;           /* the generated `Rules`; NULL for a game without code */
    const rt_asset_file *assets; /* NULL, or ended by one without a name; the server fills it */
} rt_game;

/* A game's library exports its rt_game under this name. */
#ifndef RT_GAME_SYMBOL
#define RT_GAME_SYMBOL rt_this_game
#endif

RT_END_C
#endif
